"""Finds a file's comments, and gives each to the item that ytt gives it to.

    #! a            above an item: it goes to the outermost item of the next line, the `-`
    - name: x #! b  beside an item: it goes to the innermost item of its line, `name`
    #! c            below the last item: it goes to an empty document at the end of the file

libyaml drops comments, so we find them in the gaps between the scalars that it reports.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterable

from function.ytt.yaml.syntax import Comment, Item, walk

BREAKS = "\r\n\x85\u2028\u2029"
LINE_BREAK = re.compile(f"\r\n|[{BREAKS}]")
_COMMENT = re.compile(f"#([^{BREAKS}]*)")


def split_lines(text: str) -> list[str]:
    """Python's other line breaks are control characters, which a YAML file cannot hold."""
    lines = (text + " ").splitlines()
    lines[-1] = lines[-1][:-1]
    return lines


def find_comments(text: str, opaque: Iterable[tuple[int, int]], line: int) -> list[Comment]:
    """The comments outside the `opaque` spans, in a text that starts at `line`."""
    comments = []
    position = counted = 0
    for start, end in [*opaque, (len(text), len(text))]:
        for found in _COMMENT.finditer(text, position, start):
            line += len(split_lines(text[counted : found.start()])) - 1
            counted = found.end()
            comments.append(Comment(found[1].encode().decode("latin-1"), line))
        position = end
    return comments


def attach_comments(documents: list[Item], comments: list[Comment]) -> None:
    """A comment goes to the last item of its line, or else to the first of the next line with one.

    An alias repeats its anchor's lines, so "last" may be a copy far below. What follows every item
    goes to a new document.
    """
    items = walk(documents)
    first = {item.line: item for item in reversed(items)}
    last = {item.line: item for item in items}
    lines = sorted(first)
    trailer = Item(0)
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
