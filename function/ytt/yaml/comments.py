"""Finds a file's comments, and gives each to the item that ytt gives it to."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from function.ytt.yaml.syntax import ArrayNode, Comment, Item, MapNode

BREAKS = "\r\n\x85\u2028\u2029"
LINE_BREAK = re.compile(f"\r\n|[{BREAKS}]")
_COMMENT_OR_BREAK = re.compile(f"#[^{BREAKS}]*|\r\n|[{BREAKS}]")


def find_comments(text: str, opaque: Iterable[tuple[int, int]], line: int) -> list[Comment]:
    """The comments outside the `opaque` spans, in a text that starts at `line`."""
    comments = []
    position = 0
    for start, end in [*opaque, (len(text), len(text))]:
        for found in _COMMENT_OR_BREAK.findall(text, position, start):
            if found[0] == "#":
                comments.append(Comment(found[1:].encode().decode("latin-1"), line))
            else:
                line += 1
        line += len(LINE_BREAK.findall(text, start, end))
        position = end
    return comments


def attach_comments(documents: list[Item], comments: list[Comment]) -> None:
    """A comment goes to the last item of its line, or else to the first of the next line with one.

    An alias repeats its anchor's lines, so "last" may be a copy far below. What follows every item
    goes to a new document.
    """
    first: dict[int, Item] = {}
    last: dict[int, Item] = {}
    pending = documents[::-1]
    while pending:
        item = pending.pop()
        last[item.line] = item
        first.setdefault(item.line, item)
        if type(item.value) is MapNode or type(item.value) is ArrayNode:
            pending += item.value.items[::-1]

    lines = sorted(first)
    trailer = Item(0, injected=True)
    for comment in comments:
        owner = last.get(comment.line)
        if owner is None:
            following = bisect_left(lines, comment.line)
            owner = first[lines[following]] if following < len(lines) else trailer
        if isinstance(owner.comments, list):
            owner.comments.append(comment)
        else:
            owner.comments = [comment]
    if trailer.comments:
        documents.append(trailer)
