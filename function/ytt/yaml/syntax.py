"""A YAML file as written: its items, their lines and their comments.

Scalars and comments are byte strings, as in `function.ytt.nodes`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from function.errors import Position


class YamlError(Exception):
    """YAML that cannot be read or written. `line` is 0 when no line is at fault.

    `wording` is how ytt puts it, for a template that reads the error as data. It is None where
    ytt would panic or go on, and then no template may catch the error.
    """

    def __init__(
        self, message: str, path: str = "", line: int = 0, wording: str | None = None
    ) -> None:
        super().__init__(message, path, line, wording)
        self.wording = wording
        self.message = message
        self.path = path
        self.line = line

    def __str__(self) -> str:
        where = str(Position(self.path, self.line))
        return f"{where}: {self.message}" if where else self.message


class Comment(NamedTuple):
    """The text after a `#`, to the end of its line."""

    text: str
    line: int


@dataclass(slots=True)
class Item:
    """A document, map item or array item. `value` is a scalar, a `MapNode` or an `ArrayNode`.

    The comments that follow a file's last item belong to an added document, whose line is 0.
    """

    line: int
    key: Any = None
    value: Any = None
    comments: Sequence[Comment] = ()


@dataclass(slots=True)
class MapNode:
    """A map's items in order. A repeated key is a repeated item."""

    items: list[Item]


@dataclass(slots=True)
class ArrayNode:
    """An array's items."""

    items: list[Item]


def walk(items: Sequence[Item]) -> list[Item]:
    """These items and all below them, each before those that it holds."""
    found = []
    for item in items:
        found.append(item)
        if type(item.value) is MapNode or type(item.value) is ArrayNode:
            found += walk(item.value.items)
    return found
