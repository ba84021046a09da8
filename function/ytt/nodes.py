"""The YAML tree that templates build and overlays edit.

A tree is made of `dict`, `list`, `str`, `int`, `float`, `bool` and `None`, so a node with no
annotation costs what a dict entry costs. Where annotations or positions matter, the container is a
`Map` or an `Array`, which keep a `Mark` beside each item.

Strings are byte strings, as in Starlark: one character for each UTF-8 byte.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

Tree = Any


@dataclass(frozen=True, slots=True)
class Key:
    """A map key that is neither a string nor an int. Python would take 1, 1.0 and True for one."""

    kind: type
    value: Tree


def to_key(value: Tree) -> Any:
    """The dict key that stands for a YAML key."""
    kind = type(value)
    return value if kind is str or kind is int else Key(kind, value)


def from_key(key: Any) -> Tree:
    """The YAML key that a dict key stands for."""
    return key.value if type(key) is Key else key


class Position(NamedTuple):
    """A line of a file, or, with line 0, a source that has no lines, such as a flag."""

    file: str
    line: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Annotation(NamedTuple):
    """The evaluated arguments of one `#@name ...` comment."""

    position: Position
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Mark(NamedTuple):
    """Where a document, map item or array item was written, and its annotations by name."""

    position: Position
    annotations: dict[str, Annotation]


class Map(dict[Any, Tree]):
    """A map with a mark for some or all of its keys."""

    __slots__ = ("marks",)
    marks: dict[Any, Mark]


class Array(list[Tree]):
    """An array with a mark, or None, for each of its items."""

    __slots__ = ("marks",)
    marks: list[Mark | None]


class Doc:
    """A document. One that is `hidden` is left out of the output."""

    __slots__ = ("hidden", "mark", "value")

    def __init__(self, value: Tree, mark: Mark, hidden: bool = False) -> None:
        self.value = value
        self.mark = mark
        self.hidden = hidden


class DocSet:
    """The documents of a file or of a function."""

    __slots__ = ("docs",)

    def __init__(self, docs: list[Doc]) -> None:
        self.docs = docs
