"""Reads YAML as ytt does, from the events of libyaml, which ytt's own parser descends from."""

from __future__ import annotations

import re
from typing import Any

import yaml
from yaml._yaml import CParser
from yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    StreamEndEvent,
)

from function.gc_pause import no_collection
from function.ytt.nodes import Tree, to_key
from function.ytt.yaml.comments import BREAKS, attach_comments, find_comments, split_lines
from function.ytt.yaml.scalars import TAG_PREFIX, resolve, resolve_strictly, resolve_tagged
from function.ytt.yaml.source import Source
from function.ytt.yaml.syntax import ArrayNode, Comment, Item, MapNode, YamlError

__all__ = ["ArrayNode", "Comment", "Item", "MapNode", "YamlError", "load", "parse", "to_tree"]

MAX_DEPTH = 200
# What the aliases of one file may add to it, in items. Each 100 bytes of text count as an item.
MAX_ALIAS_ITEMS = 500_000

_PROPERTIES = re.compile(f"(?>&[-0-9A-Za-z_]+|![^ \t{BREAKS}]*|#[^{BREAKS}]*|[ \t{BREAKS}]+)*+")
_DIRECTIVE = re.compile(f"(?<![^{BREAKS}])%[^{BREAKS}]*")
_ABSENT = object()
_TOO_DEEP = f"maps and arrays nest more than {MAX_DEPTH} levels deep"


def parse(content: bytes, path: str, *, strict: bool = False, comments: bool = True) -> list[Item]:
    """A file's documents, with aliases and `<<` expanded.

    Unless the file starts with `---`, its first document starts at line 1, even if it is empty.
    """
    source = Source(content, path)
    reader = _Reader(source, strict)
    try:
        with no_collection():
            documents = reader.documents()
            if comments and b"#" in content:
                found = find_comments(source.text, reader.opaque, source.first_line)
                attach_comments(documents, found)
    except yaml.MarkedYAMLError as error:
        if "nesting depth" in str(
            error.problem
        ):  # A newer libyaml looks ahead, and has a limit too.
            raise YamlError(_TOO_DEEP, path, source.syntax_error(error).line) from None
        raise source.syntax_error(error) from None
    documents[0].line = documents[0].line or 1
    return documents


def load(content: bytes, path: str, *, strict: bool = False) -> list[Tree]:
    """The value of each document."""
    return [to_tree(item.value) for item in parse(content, path, strict=strict, comments=False)]


def to_tree(node: Any) -> Tree:
    """An item's value as a plain tree. A repeated key keeps its first place and its last value."""
    if type(node) is MapNode:
        return {to_key(item.key): to_tree(item.value) for item in node.items}
    if type(node) is ArrayNode:
        return [to_tree(item.value) for item in node.items]
    return node


class _Reader:
    """One pass over a file's events."""

    def __init__(self, source: Source, strict: bool) -> None:
        self.source = source
        self.first_line = source.first_line
        self.lines = split_lines(source.text)
        self.next_event: Any = CParser(source.parsable).get_event
        self.resolve = resolve_strictly if strict else resolve
        # Most plain scalars, keys above all, occur many times.
        self.plain: dict[str, Any] = {}
        self.anchors: dict[str, list[Any]] = {}
        self.alias_budget = MAX_ALIAS_ITEMS
        # The spans of text in which a `#` starts no comment.
        self.opaque: list[tuple[int, int]] = []
        self.last_quoted_line = 0
        # ytt reports a document's bad syntax before its bad values.
        self.faults: list[YamlError] = []

    def documents(self) -> list[Item]:
        documents = []
        self.next_event()
        while type(start := self.next_event()) is not StreamEndEvent:
            if start.version not in (None, (1, 1)):
                raise self.refusal("found incompatible YAML document: ytt reads YAML 1.1", start)
            if start.version or start.tags:
                span = start.start_mark.index, start.end_mark.index
                self.opaque += [m.span() for m in _DIRECTIVE.finditer(self.source.text, *span)]
            self.anchors = {}
            line = start.start_mark.line + self.first_line
            documents.append(Item(line, None, self.node(self.next_event(), 0, False)))
            self.next_event()
            if self.faults:
                raise self.faults[0]
        self.source.check_line(_last_line(documents[-1]))
        return documents

    def node(self, event: Any, depth: int, in_flow: bool) -> Any:
        kind = type(event)
        if kind is ScalarEvent and not (event.style or event.tag or event.anchor):
            value = self.plain.get(event.value, _ABSENT)
            if value is _ABSENT:
                value = self.scalar(event, in_flow)
                if "#" not in event.value and "?" not in event.value:
                    self.plain[event.value] = value
            return value
        if kind is AliasEvent:
            return self.alias(event, depth)
        if event.anchor is not None:
            # A cell, since an anchor of the same name inside this node takes over from this one.
            cell = self.anchors[event.anchor] = [_ABSENT]
        if kind is ScalarEvent:
            value = self.scalar(event, in_flow)
        elif depth >= MAX_DEPTH:
            raise self.refusal(_TOO_DEEP, event)
        elif kind is MappingStartEvent:
            value = self.map(depth + 1, event.flow_style)
        else:
            value = self.array(depth + 1, event.flow_style)
        if event.anchor is not None:
            cell[0] = value
        return value

    def scalar(self, event: Any, in_flow: bool) -> Any:
        text, style = event.value, event.style
        if "#" in text or style == "|" or style == ">":
            # ytt drops a comment on the header of a block scalar.
            properties = _PROPERTIES.match(self.source.text, event.start_mark.index)
            assert properties
            self.opaque.append((properties.end(), event.end_mark.index))
            self.last_quoted_line = event.end_mark.line if in_flow else 0
        try:
            if not text.isascii():
                text = self.source.restore(event).encode().decode("latin-1")
            if in_flow and not style and "?" in text:
                raise self.refusal("a string with a '?' needs quotes inside [] or {}", event)
            if event.tag is not None:
                if in_flow and self.ends_in_comma(event):
                    raise self.refusal("a comma follows a tag: put a value between them", event)
                return resolve_tagged(text, event.tag)
            return text if style else self.resolve(text)
        except ValueError as error:
            self.faults.append(self.error(str(error).encode("latin-1").decode(), event))
            return None

    def ends_in_comma(self, event: Any) -> bool:
        """Whether a bare tag touches a comma, which ytt would read as part of the tag."""
        return not (event.value or event.style) and self.source.text.startswith(
            ",", event.end_mark.index
        )

    def map(self, depth: int, in_flow: bool) -> MapNode:
        items: list[Item] = []
        next_event, node = self.next_event, self.node
        while type(event := next_event()) is not MappingEndEvent:
            key = node(event, depth, in_flow)
            if type(key) is not str and isinstance(key, MapNode | ArrayNode):
                raise self.refusal(
                    "a map or an array cannot be a key: if this is text, such as {{ x }}, quote it",
                    event,
                )
            value = node(next_event(), depth, in_flow)
            if key != "<<" or not _is_merge(event):
                items.append(Item(event.start_mark.line + self.first_line, key, value))
            elif type(value) is MapNode:
                items += value.items
            elif value != ArrayNode([]):
                problem = "map merge requires map or sequence of maps as the value"
                self.faults.append(self.refusal(f"{problem}; `<<` takes one map", event, problem))
        return MapNode(items)

    def array(self, depth: int, in_flow: bool) -> ArrayNode:
        items = []
        while type(event := self.next_event()) is not SequenceEndEvent:
            line = self.indicator_line(event.start_mark)
            items.append(Item(line + self.first_line, None, self.node(event, depth, in_flow)))
        return ArrayNode(items)

    def indicator_line(self, mark: Any) -> int:
        """The line of the `-`, `[` or `,` before an array item, which ytt takes for the item's."""
        line: int = mark.line
        text = self.lines[line]
        if mark.column > len(text) - len(text.lstrip(" \t")):
            return line
        line -= 1
        while line > self.last_quoted_line and self.lines[line].lstrip(" \t")[:1] in ("", "#"):
            line -= 1
        return line

    def alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise self.error(f"unknown anchor '{event.anchor}' referenced", event)
        [value] = self.anchors[event.anchor]
        if value is _ABSENT:
            self.faults.append(self.error(f"anchor '{event.anchor}' value contains itself", event))
            return None
        return self.copy(value, depth, event)

    def copy(self, value: Any, depth: int, alias: Any) -> Any:
        kind = type(value)
        self.alias_budget -= 1 + len(value) // 100 if kind is str else 1
        if self.alias_budget < 0:
            raise self.refusal(f"aliases expand to more than {MAX_ALIAS_ITEMS:,} items", alias)
        if kind is not MapNode and kind is not ArrayNode:
            return value
        if depth >= MAX_DEPTH:
            raise self.refusal(_TOO_DEEP, alias)
        items = []
        for item in value.items:
            if type(item.key) is str:
                self.alias_budget -= len(item.key) // 100
            items.append(Item(item.line, item.key, self.copy(item.value, depth + 1, alias)))
        return kind(items)

    def error(self, message: str, event: Any) -> YamlError:
        """A fault that ytt reports in the same words."""
        return self.refusal(message, event, message)

    def refusal(self, message: str, event: Any, wording: str | None = None) -> YamlError:
        line = event.start_mark.line + self.first_line
        return YamlError(message, self.source.path, line, wording)


def _is_merge(key: Any) -> bool:
    return type(key) is ScalarEvent and (key.implicit[0] or key.tag == TAG_PREFIX + "merge")


def _last_line(item: Item) -> int:
    if isinstance(item.value, MapNode | ArrayNode) and item.value.items:
        return max(item.line, _last_line(item.value.items[-1]))
    return item.line
