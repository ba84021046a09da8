"""Splits a text template at its `(@ ... @)` tags."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from function.starlark.unicode import SPACES
from function.starlark.utf8 import decode, encode
from function.ytt.errors import Refusal
from function.ytt.nodes import Position

_DELIMITER = re.compile(r"\(@|@\)")
_MARKS = re.compile(r"-?(=?)-?")


class Piece(NamedTuple):
    kind: Literal["text", "value", "code"]
    content: str
    line: int


def has_tags(string: str) -> bool:
    return "(@" in string or "@)" in string


def split(string: str, path: str, first_line: int, count_lines: bool = True) -> list[Piece]:
    """Text and tags by turns, starting and ending with text."""
    parts = _DELIMITER.split(string)
    lines = [first_line]
    for part in parts:
        lines.append(lines[-1] + count_lines * part.count("\n"))
    for number, delimiter in enumerate(_DELIMITER.findall(string)):
        if delimiter != ("@)" if number % 2 else "(@"):
            problem = "opening '(@' inside a tag" if number % 2 else "closing '@)' outside a tag"
            raise Refusal(f"unexpected code {problem}", Position(path, lines[number + 1]))
    if len(parts) % 2 == 0:
        raise Refusal("missing code closing '@)'", Position(path, lines[-2]))

    pieces = []
    for number, part in enumerate(parts):
        if number % 2:
            marks = _MARKS.match(part)
            assert marks
            code = part[marks.end() :].removesuffix("-")
            pieces.append(Piece("value" if marks[1] else "code", code, lines[number]))
            continue
        if number and parts[number - 1].endswith("-"):
            part = encode(decode(part).lstrip(SPACES))
        if number + 1 < len(parts) and parts[number + 1].startswith("-"):
            part = encode(decode(part).rstrip(SPACES))
        pieces.append(Piece("text", part, lines[number]))
    return pieces
