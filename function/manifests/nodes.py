"""Turns a YAML or JSON file into nodes, each with its place in the file."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

PLAIN = "?"
"""The tag of a scalar with no quotes and no tag of its own, whose type follows from its text."""

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[{}\[\]\n]|[^\s,:{}\[\]]+')
_COMMENT = re.compile(r"#.*")
_SPACE = re.compile(r"\s*")
_STARTS = {yaml.MappingStartEvent: yaml.MappingNode, yaml.SequenceStartEvent: yaml.SequenceNode}


class Alias(yaml.Node):
    """Where an alias stands. Its value is the anchor's node, which otherwise stands there too."""


def compose(text: str, *, keeps_aliases: bool = False) -> Iterator[yaml.Node]:
    """Each document's root. As for kubectl, JSON objects may follow one another with no `---`."""
    # libyaml is what Kubernetes' parser descends from.
    events: Any = _json_events(text) if json_values(text) else yaml.parse(text, yaml.CBaseLoader)
    # PyYAML's own composer refuses an anchor that is defined again, and Kubernetes' does not.
    anchors: dict[str, yaml.Node] = {}
    open_nodes: list[yaml.Node] = []
    node: yaml.Node
    for event in events:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            tag = event.tag or (PLAIN if event.implicit[0] else "")
            node = yaml.ScalarNode(tag, event.value, event.start_mark, event.end_mark, event.style)
            if event.anchor:
                anchors[event.anchor] = node
        elif kind in _STARTS:
            open_nodes.append(_STARTS[kind]("", [], event.start_mark, None, event.flow_style))
            if event.anchor:
                anchors[event.anchor] = open_nodes[-1]
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            node = open_nodes.pop()
            node.end_mark = event.end_mark
            if kind is yaml.MappingEndEvent:
                node.value = list(zip(node.value[::2], node.value[1::2], strict=True))
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise yaml.MarkedYAMLError(None, None, "found undefined alias", event.start_mark)
            node = anchors[event.anchor]
            if keeps_aliases:
                node = Alias("", node, event.start_mark, event.end_mark)
        else:
            anchors.clear()
            continue
        if open_nodes:
            open_nodes[-1].value.append(node)
        else:
            yield node


def find_comments(text: str) -> list[re.Match[str]]:
    """They lie between the tokens, and on the first line of a block scalar."""
    found: list[re.Match[str]] = []
    position = 0
    for token in yaml.scan(text, yaml.CBaseLoader):
        start, end = token.start_mark.index, token.end_mark.index
        if getattr(token, "style", None) in ("|", ">"):
            start += len(text[start:end].partition("\n")[0])
        found += _COMMENT.finditer(text, position, start)
        position = max(position, end)
    return found


def json_values(text: str) -> list[Any]:
    """Empty unless it is JSON, of which libyaml refuses some, such as an escaped emoji."""
    text, decoder, end, values = text.strip(" \t\n"), json.JSONDecoder(), 0, []
    try:
        while text.startswith(("{", "[")) and end < len(text) and (gap := _SPACE.match(text, end)):
            value, end = decoder.raw_decode(text, gap.end())
            values.append(value)
    except (ValueError, RecursionError):
        return []
    return values


def _json_events(text: str) -> Iterator[yaml.Event]:
    line = line_start = 0
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line, line_start = line + 1, match.end()
            continue
        marks: list[Any] = [
            yaml.Mark("", index, line, index - line_start, None, 0) for index in match.span()
        ]
        if token == "{":
            yield yaml.MappingStartEvent(None, None, True, marks[0], marks[1], True)
        elif token == "[":
            yield yaml.SequenceStartEvent(None, None, True, marks[0], marks[1], True)
        elif token in "}]":
            yield (yaml.MappingEndEvent if token == "}" else yaml.SequenceEndEvent)(*marks)
        elif token[0] == '"':
            # Half of a surrogate pair is no character.
            value = json.loads(token).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            yield yaml.ScalarEvent(None, None, (False, True), value, marks[0], marks[1], '"')
        else:
            yield yaml.ScalarEvent(None, None, (True, False), token, marks[0], marks[1])
