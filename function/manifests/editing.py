"""Gives a YAML file new values, and leaves every other line of it as it is.

    source: FileSystem  # why              source: Inline  # why
    fileSystem:                            # Mounted.
      # Mounted.                  ->       files:
      dirPath: /templates                    a.yml: |
    ttl: 5m                                    ...
                                           ttl: 5m

A YAML library would write the whole document again, and refold every long description. So a block
map is edited entry by entry, and only an entry whose scalar, flow collection or number of items
changes is written anew. Its comments go above it if they have no place left. A new key takes the
place of a removed one. An alias whose anchor has changed is written out. In the end the text is
read again, and must give exactly the new values.
"""

from __future__ import annotations

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import ruamel.yaml
import yaml
from ruamel.yaml.error import YAMLError
from ruamel.yaml.util import load_yaml_guess_indent
from yaml import Node

from function.errors import UserError
from function.kube.objects import same
from function.manifests import writer
from function.manifests.nodes import Alias, compose, find_comments, json_values
from function.manifests.reader import Manifest, parse

Entries = dict[str, Any]
_Edit = tuple[int, int, str]
"""Where a part of the text starts and ends, and what takes its place."""

_IDLE_LINES = re.compile(r"(?:[ \t]*(?:#.*)?\n)*")
_dump = partial(writer.dump, sort=False, fold=False)


def edit(text: str, file: str, new: Sequence[Any], *, keeps_style: bool = True) -> str:
    """`new` has a value for each document that `parse` finds in the decoded `text`.

    Unless a changed entry keeps its quotes and its style, `writer.entries` spells it. JSON stays
    JSON. The result ends with a line feed.
    """
    # This changes a block scalar that ends the file, and the edit then changes it back.
    text += "" if text.endswith("\n") else "\n"
    old = parse(text, file)
    if same(old, list(new)):
        return text
    if json_values(text):
        return "".join(writer.flow(document, indent=2) + "\n" for document in new)
    editor = _Editor(text, keeps_style)
    roots = [it for it in compose(text, keeps_aliases=True) if isinstance(it, yaml.CollectionNode)]
    for root, before, after in zip(roots, old, new, strict=True):
        editor.change(root, before, after)
    if _holds(result := editor.result(), list(new)):
        return result
    raise UserError(
        f"{file}: cannot change a part of it and keep the rest as it is; write it as plain "
        "blocks of YAML, with no anchors or tags"
    )


def replaced(value: Any, replacements: dict[int, Any]) -> Any:
    """A copy for `edit`, with other values in place of those whose `id` is given."""
    if id(value) in replacements:
        return replacements[id(value)]
    if isinstance(value, dict):
        return {key: replaced(item, replacements) for key, item in value.items()}
    return [replaced(item, replacements) for item in value] if isinstance(value, list) else value


def comments(text: str) -> list[str]:
    return [found[0] for found in find_comments(text)]


def _holds(text: str, documents: list[Any]) -> bool:
    with suppress(UserError):
        return same(parse(text, ""), documents)
    return False


def _children(node: Node) -> list[Node]:
    if isinstance(node, yaml.MappingNode):
        return [each for pair in node.value for each in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in _children(node):
        yield from _walk(child)


def _is_block(node: Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _end(node: Node) -> int:
    """A block's own end is reported only at the next token, past any comments."""
    return _end(_children(node)[-1]) if _is_block(node) else int(node.end_mark.index)


class _Editor:
    def __init__(self, text: str, keeps_style: bool) -> None:
        self._keeps_style = keeps_style
        self._text = text
        self._edits: list[_Edit] = []
        self._idle: dict[int, _Edit] = {}
        self._changed: set[Node] = set()

    def result(self) -> str:
        pieces: list[str] = []
        done = 0
        for start, end, text in sorted(
            [*self._edits, *self._idle.values()], key=lambda edit: edit[:2]
        ):
            pieces += self._text[done:start], text
            done = max(done, end)
        return "".join(pieces) + self._text[done:]

    def change(self, node: Node, old: Any, new: Any) -> None:
        """A document, or a list's item."""
        if self._edit_inside(node, old, new):
            return
        self._changed.update(_walk(node))
        margin = " " * node.start_mark.column
        start, end = node.start_mark.index, _end(node)
        written = self._text[start:end]
        above = "".join(f"{comment}\n{margin}" for comment in comments(margin + written))
        ending = "\n" * written.endswith("\n")
        self._edits.append((start, end, above + writer.flow(new) + ending))

    def _edit_inside(self, node: Node, old: Any, new: Any) -> bool:
        """False if the node has to be written anew."""
        if same(old, new) and not self._has_stale_alias(node):
            return True
        if _is_block(node) and isinstance(old, Manifest) and isinstance(new, dict) and new:
            self._edit_map(node, old, new)
        elif _is_block(node) and isinstance(old, list) and _has_same_shape(old, new):
            for item, before, after in zip(node.value, old, new, strict=True):
                self.change(item, before, after)
        else:
            return False
        if not same(old, new):
            self._changed.add(node)
        return True

    def _edit_map(self, node: Node, old: Manifest, new: dict[str, Any]) -> None:
        names = {key.start_mark.index: name for name, (key, _) in old.nodes.items()}
        own = [names.get(key.start_mark.index) for key, _ in node.value]
        merged = [name for name in old if name not in own]
        added = {name: value for name, value in new.items() if name not in old}
        is_merge_stale = any(name not in new or not same(new[name], old[name]) for name in merged)
        is_merge_stale |= any(
            name is None and self._has_stale_alias(value)
            for name, (_, value) in zip(own, node.value, strict=True)
        )
        # Without its own entry, a key that the merge also has would come back.
        is_merge_stale |= None in own and any(name not in new for name in old)
        if is_merge_stale:
            added = {name: new[name] for name in merged if name in new} | added
        for name, (key, value) in zip(own, node.value, strict=True):
            if name is None and not is_merge_stale:
                continue
            if name is None or name not in new:
                self._replace_entry(key, value, {}, added)
                added = {}
            elif not self._edit_inside(value, old[name], new[name]):
                self._replace_entry(key, value, {name: old[name]}, {name: new[name]})
        if added:
            indent = node.value[0][0].start_mark.column
            end = self._line_end(node)
            self._add_lines(end, end, self._lines(added, indent), indent)

    def _replace_entry(self, key: Node, value: Node, old: Entries, new: Entries) -> None:
        self._changed.update(_walk(key), _walk(value))
        indent, at, end = key.start_mark.column, key.start_mark.index, self._line_end(value)
        margin, is_one_line = " " * indent, "\n" not in self._text[at : end - 1]
        written = self._text[at : _end(value) if is_one_line else end]
        keeps_style = old and self._keeps_style
        restyled = _restyled(margin + written, indent, old, new) if keeps_style else ""
        lines = self._lines(new, indent, restyled)
        left = Counter(comments(lines))
        lost = []
        for comment in comments(margin + self._text[at:end]):
            left[comment] -= 1
            lost += [comment] * (left[comment] < 0)
        if is_one_line and len(lost) == lines.count("\n") == 1:
            lines = lines[:-1] + re.sub(r"^(?=#)", " ", self._text[_end(value) : end].lstrip(":"))
        else:
            lines = "".join(f"{margin}{comment}\n" for comment in lost) + lines
        start = at - indent
        if before := self._text[start:at].rstrip():  # The dash of a list's item.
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
        self._edits.append((start, end, lines))
        if idle[0]:
            self._idle[end] = end, idle.end(), following

    def _lines(self, entries: Entries, indent: int, preferred: str = "") -> str:
        if not entries:
            return ""
        spell = _dump if self._keeps_style else writer.entries
        for text in preferred, spell(entries):
            lines = re.sub(r"(?m)^(?=.)", " " * indent, text)
            # libyaml leaves U+2028 as it is, and then takes it for the end of a line.
            if not writer.NEEDS_ESCAPE.search(lines) and _holds(lines, [entries]):
                return lines
        flow = writer.flow
        return "".join(f"{' ' * indent}{flow(k)}: {flow(v)}\n" for k, v in entries.items())

    def _line_end(self, node: Node) -> int:
        """A block scalar already ends with its line."""
        return self._text.index("\n", _end(node) - 1) + 1

    def _has_stale_alias(self, node: Node) -> bool:
        return any(isinstance(each, Alias) and each.value in self._changed for each in _walk(node))


def _has_same_shape(old: list[Any], new: Any) -> bool:
    """Whether each item is as it was, or is a map that stays one."""
    return (
        isinstance(new, list)
        and len(old) == len(new)
        and all(
            same(a, b) or (isinstance(a, dict) and isinstance(b, dict) and a and b)
            for a, b in zip(old, new, strict=True)
        )
    )


def _restyled(written: str, indent: int, old: Entries, new: Entries) -> str:
    """An entry with its new value, in its old style and with its items' comments, or nothing."""
    written = re.sub(rf"(?m)^ {{0,{indent}}}", "", written)
    editor = ruamel.yaml.YAML()
    editor.preserve_quotes = True
    editor.width = 2**30
    editor.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    output = io.StringIO()
    try:
        with warnings.catch_warnings(action="ignore"):
            _, sequence, offset = load_yaml_guess_indent(written)
            editor.indent(sequence=sequence, offset=offset)
            styled = editor.load(_dump(new))
            editor.dump(_merge(editor.load(written), old, styled, new), output)
    except (YAMLError, AttributeError, LookupError, TypeError, ValueError):
        # It has an alias, or a spelling that Kubernetes reads otherwise, such as a numeric key.
        # ruamel.yaml also fails at a dash with a line to itself, and at some comments of a block.
        return ""
    return output.getvalue().removesuffix("...\n")


def _merge(written: Any, old: Any, styled: Any, new: Any) -> Any:
    """Change `written`, which means `old`, to mean `new`. New values are taken from `styled`."""
    if same(old, new):
        return written
    if isinstance(old, dict) and isinstance(new, dict) and old and new:
        for key in old.keys() - new.keys():
            del written[key]
        position = 0
        for key in styled:
            if key in old:
                if not same(old[key], new[key]):
                    written[key] = _merge(written[key], old[key], styled[key], new[key])
                position = list(written).index(key) + 1
            else:
                written.insert(position, key, styled[key])
                position += 1
        return written
    if isinstance(old, list) and isinstance(new, list) and old and new:
        # Items that still hold at the end keep their comments when an earlier one comes or goes.
        shared, tail = min(len(old), len(new)), 0
        while tail < shared and same(old[-1 - tail], new[-1 - tail]):
            tail += 1
        for index in range(shared - tail):
            written[index] = _merge(written[index], old[index], styled[index], new[index])
        for _ in range(len(old) - shared):
            del written[shared - tail]
        for index in range(shared - tail, len(new) - tail):
            written.insert(index, styled[index])
        return written
    return styled
