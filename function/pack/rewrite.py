"""Gives a YAML file new values, and leaves every other line of it as it is.

    source: FileSystem  # why              source: Inline  # why
    fileSystem:                            # Mounted.
      # Mounted.                  ->       files:
      dirPath: /templates                    a.yml: |
    ttl: 5m                                    ...
                                           ttl: 5m

A block map is edited entry by entry. Anything else that changes is written anew, with its comments
above it. A new key takes the place of a removed one. An alias whose anchor has changed is written
out. In the end the text is read again, and must give exactly the new values.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import yaml

from function.manifests.errors import ManifestError
from function.manifests.reader import Manifest, parse
from function.pack import yaml_text
from function.pack.errors import PackError

_COMMENT = re.compile(r"(?<!\S)#.*")
_REST_OF_LINE = re.compile(r".*\n")
_IDLE_LINES = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")


@dataclass
class _Node:
    """`children` are a list's items, or a map's keys and values in turn."""

    event: Any
    start: int
    end: int
    children: list[_Node] = field(default_factory=list)

    def is_block(self, kind: type[yaml.Event]) -> bool:
        return isinstance(self.event, kind) and not getattr(self.event, "flow_style", False)

    def walk(self) -> Iterator[_Node]:
        yield self
        for child in self.children:
            yield from child.walk()


class _Edit(NamedTuple):
    start: int
    end: int
    text: str


def rewrite(text: str, file: str, old: Sequence[Any], new: Sequence[Any]) -> str:
    """`old` is what the reader makes of `text`, which ends in a line feed."""
    if list(old) == list(new):
        return text
    if _is_json(text):
        return "".join(yaml_text.flow(document, indent=2) + "\n" for document in new)
    roots = [root for root in _roots(text) if isinstance(root.event, yaml.MappingStartEvent)]
    editor = _Editor(text)
    for root, before, after in zip(roots, old, new, strict=True):
        editor.document(root, before, after)
    result = editor.result()
    with suppress(ManifestError):
        if parse(result.encode(), file) == list(new):
            return result
    raise PackError(
        f"{file}: cannot change a step's input and keep the rest as it is; write the input as "
        "a plain block of YAML, with no anchors or tags"
    )


def _is_json(text: str) -> bool:
    """One value or several, with nothing of YAML's between them, such as a comment."""
    try:
        while text := text.lstrip():
            text = text[json.JSONDecoder().raw_decode(text)[1] :]
    except ValueError:
        return False
    return True


def _roots(text: str) -> list[_Node]:
    open_nodes = [_Node(None, 0, 0)]
    for event in yaml.parse(text, yaml.CBaseLoader):
        assert event.start_mark and event.end_mark
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, yaml.NodeEvent):
            node = _Node(event, start, end)
            open_nodes[-1].children.append(node)
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append(node)
        elif isinstance(event, yaml.CollectionEndEvent):
            node = open_nodes.pop()
            # A block's end is reported only at the next token, past any comments.
            node.end = end if node.event.flow_style else node.children[-1].end
    return open_nodes[0].children


class _Editor:
    def __init__(self, text: str) -> None:
        self._text = text
        self._edits: list[_Edit] = []
        self._changed_anchors: set[str] = set()

    def result(self) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += self._text[done:start], text
            done = max(done, end)
        return "".join(pieces) + self._text[done:]

    def document(self, root: _Node, old: Any, new: Any) -> None:
        self._changed_anchors.clear()
        if not self._edit_inside(root, old, new):
            self._replace_in_line(root, new)

    def _edit_inside(self, node: _Node, old: Any, new: Any) -> bool:
        """False if the node has to be written anew."""
        if old == new and not self._has_stale_alias(node):
            self._changed_anchors -= self._anchors(node)
            return True
        if node.is_block(yaml.MappingStartEvent) and isinstance(new, dict) and new:
            self._edit_map(node, old, new)
        elif node.is_block(yaml.SequenceStartEvent) and len(old) == len(new):
            for item, before, after in zip(node.children, old, new, strict=True):
                if not self._edit_inside(item, before, after):
                    self._replace_in_line(item, after)
        else:
            return False
        if old != new and node.event.anchor:
            self._changed_anchors.add(node.event.anchor)
        return True

    def _edit_map(self, node: _Node, old: Manifest, new: dict[str, Any]) -> None:
        names = {_place(key.start_mark): name for name, (key, _) in old.nodes.items()}
        pairs = list(zip(node.children[::2], node.children[1::2], strict=True))
        own = [names.get(_place(key.event.start_mark)) for key, _ in pairs]
        merged = [name for name in old if name not in own]
        added = {name: value for name, value in new.items() if name not in old}
        is_merge_stale = any(name not in new or new[name] != old[name] for name in merged) or any(
            name is None and self._has_stale_alias(value)
            for name, (_, value) in zip(own, pairs, strict=True)
        )
        # Without its own entry, a key that the merge also has would come back.
        is_merge_stale |= None in own and any(name not in new for name in old)
        if is_merge_stale:
            added = {name: new[name] for name in merged if name in new} | added
        for name, (key, value) in zip(own, pairs, strict=True):
            if name is None and not is_merge_stale:
                continue
            if name is None or name not in new:
                self._replace_entry(key, value, added)
                added = {}
            elif not self._edit_inside(value, old[name], new[name]):
                self._replace_entry(key, value, {name: new[name]})
        if added:
            indent = pairs[0][0].event.start_mark.column
            end = self._line_end(node.end)
            self._add_lines(end, end, _entries(added, indent), indent)

    def _replace_entry(self, key: _Node, value: _Node, entries: dict[str, Any]) -> None:
        self._changed_anchors |= self._anchors(key) | self._anchors(value)
        indent, end = key.event.start_mark.column, self._line_end(value.end)
        margin, lines = " " * indent, _entries(entries, indent)
        comments = self._comments(key.start, end, [key, value])
        if len(comments) == lines.count("\n") == 1 and "\n" not in self._text[key.start : end - 1]:
            lines = lines[:-1] + self._text[value.end : end]
        else:
            lines = "".join(f"{margin}{comment}\n" for comment in comments) + lines
        start = key.start - indent
        if before := self._text[start : key.start].rstrip():  # The dash of a list's item.
            lines = before + (lines[len(before) :] or "\n")
        self._add_lines(start, end, lines, indent)

    def _add_lines(self, start: int, end: int, lines: str, indent: int) -> None:
        """A block would take the blank lines and the deeper comments after it for its own."""
        idle = _IDLE_LINES.match(self._text, end)
        assert idle
        following = re.sub(r"(?m)^[ \t]+$", "", idle[0])
        following = re.sub(rf"(?m)^ {{{indent + 1},}}(?=#)", " " * indent, following)
        if lines.endswith("\n\n"):
            following = following.lstrip("\n")
        if following == idle[0]:
            self._edits.append(_Edit(start, end, lines))
        else:
            self._edits.append(_Edit(start, idle.end(), lines + following))

    def _replace_in_line(self, node: _Node, new: Any) -> None:
        self._changed_anchors |= self._anchors(node)
        margin = " " * node.event.start_mark.column
        comments = "".join(f"{c}\n{margin}" for c in self._comments(node.start, node.end, [node]))
        self._edits.append(_Edit(node.start, node.end, comments + yaml_text.flow(new)))

    def _comments(self, start: int, end: int, nodes: list[_Node]) -> list[str]:
        scalars = [n for node in nodes for n in node.walk() if type(n.event) is yaml.ScalarEvent]
        comments = []
        for scalar in scalars:
            comments += _COMMENT.findall(self._text[start : scalar.start])
            if scalar.event.style in ("|", ">"):
                comments += _COMMENT.findall(
                    self._text, scalar.start, self._line_end(scalar.start + 1)
                )
            start = scalar.end
        return comments + _COMMENT.findall(self._text[start:end])

    def _line_end(self, index: int) -> int:
        """A block scalar already ends with its line."""
        rest = _REST_OF_LINE.match(self._text, index - 1)
        assert rest
        return rest.end()

    def _has_stale_alias(self, node: _Node) -> bool:
        return bool(self._changed_anchors) and any(
            type(each.event) is yaml.AliasEvent and each.event.anchor in self._changed_anchors
            for each in node.walk()
        )

    @staticmethod
    def _anchors(node: _Node) -> set[str]:
        events = (each.event for each in node.walk())
        return {e.anchor for e in events if e.anchor and type(e) is not yaml.AliasEvent}


def _entries(entries: dict[str, Any], indent: int) -> str:
    return "".join(" " * indent + yaml_text.entry(k, v, indent) for k, v in entries.items())


def _place(mark: Any) -> tuple[int, int]:
    return mark.line, mark.column
