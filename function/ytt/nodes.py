"""The YAML tree that templates build and overlays edit.

A tree is made of `dict`, `list`, `str`, `int`, `float`, `bool` and `None`, so a node with no
annotation costs what a dict entry costs. Where annotations or positions matter, the container is a
`Map` or an `Array`, which keep a `Mark` beside each item.

As in ytt, a fragment that is used twice is one subtree in two places.

Strings are byte strings, as in Starlark: one character for each UTF-8 byte.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from types import NoneType
from typing import Any, NamedTuple

from function.errors import Position as Position

Tree = Any

UNSIGNED = range(2**63, 2**64)


@dataclass(frozen=True, slots=True)
class Key:
    """A map key other than a string, a written int, or one of the `UNSIGNED` ints.

    Python would take 1, 1.0 and True for one key. To ytt, even a computed 1 is not a written 1.
    """

    kind: type
    value: Tree


def to_key(value: Tree) -> Any:
    """The dict key that stands for a YAML key."""
    kind = type(value)
    return value if kind is str or kind is int else Key(kind, value)


def computed_key(value: Tree) -> Any:
    """`to_key` for a key that Starlark gave."""
    kind = type(value)
    return value if kind is str or (kind is int and value in UNSIGNED) else Key(kind, value)


def from_key(key: Any) -> Tree:
    """The YAML key that a dict key stands for."""
    return key.value if type(key) is Key else key


class Nearby(Position):
    """A position that prints as it does in ytt, with one that tells people more, `near`."""

    near: Position

    @staticmethod
    def of(shown: Position, near: Position) -> Position:
        position = Nearby(*shown)
        position.near = nearest_line(near)
        return position


def computed_within(position: Position) -> Position:
    """That of a computed document, or of an item of a computed overlay. To ytt it is unknown."""
    return Nearby.of(UNKNOWN.position, position) if position.line else position


def nearest_line(position: Position) -> Position:
    """For people, and never for text that a template can read."""
    return position.near if type(position) is Nearby else position


class Annotation(NamedTuple):
    """The evaluated arguments of one `#@name ...` comment."""

    position: Position
    args: tuple[Any, ...]
    kwargs: dict[str, Any]


class Mark(NamedTuple):
    """Where a document, map item or array item was written, and its annotations by name."""

    position: Position
    annotations: dict[str, Annotation]


NO_ANNOTATIONS: dict[str, Annotation] = {}
UNKNOWN = Mark(Position("?"), NO_ANNOTATIONS)


class Map(dict[Any, Tree]):
    """A map with a mark for some or all of its keys."""

    __slots__ = ("marks",)
    marks: dict[Any, Mark]


class Array(list[Tree]):
    """An array with a mark for each of its items."""

    __slots__ = ("marks",)
    marks: list[Mark]


class RawMap(Map):
    """A dict that a node took. It has no marks, and reads back as a dict until it is settled."""

    __slots__ = ()


class RawArray(Array):
    """A list that a node took. See `RawMap`."""

    __slots__ = ()


class Doc:
    """A document."""

    __slots__ = ("mark", "value")

    def __init__(self, value: Tree, mark: Mark) -> None:
        self.value = value
        self.mark = mark


class DocSet:
    """The documents of a file or of a function."""

    __slots__ = ("docs",)

    def __init__(self, docs: list[Doc]) -> None:
        self.docs = docs


SCALARS: frozenset[type] = frozenset((str, int, float, bool, NoneType))
WRITTEN: frozenset[type] = frozenset((dict, list, Map, Array))
GO_MAP, GO_ARRAY = "*orderedmap.Map", "[]interface {}"

_NOUNS = {
    str: "string",
    int: "integer",
    float: "float",
    bool: "boolean",
    NoneType: "null",
    dict: "map",
    Map: "map",
    list: "array",
    Array: "array",
    DocSet: "document set",
    RawMap: GO_MAP,
    RawArray: GO_ARRAY,
}


def noun(tree: Tree) -> str:
    """ytt's word for the type of a node's value."""
    return _NOUNS[type(tree)]


def marked_map(items: dict[Any, Tree], marks: dict[Any, Mark]) -> Map:
    result = Map(items)
    result.marks = marks.copy()
    return result


def marked_array(items: Iterable[Tree], marks: list[Mark]) -> Array:
    result = Array(items)
    result.marks = marks.copy()
    return result


def with_room_for_marks(tree: Tree) -> Tree:
    """A copy of a plain tree, in which an overlay can record what it sets."""
    if type(tree) is dict:
        return marked_map({key: with_room_for_marks(item) for key, item in tree.items()}, {})
    if type(tree) is list:
        return marked_array(map(with_room_for_marks, tree), [UNKNOWN] * len(tree))
    return tree


def is_empty(tree: Tree) -> bool:
    """Whether ytt leaves its document out: null, or an empty map or array that was not computed."""
    return not tree and (tree is None or type(tree) in WRITTEN)


def is_computed(tree: Tree) -> bool:
    """Whether it is all Starlark's data, with no map or array that was written as YAML."""
    kind = type(tree)
    if kind is RawMap or kind is RawArray:
        return all(type(item) in SCALARS or is_computed(item) for _, item in entries(tree))
    return kind in SCALARS


def mark_at(container: Tree, key: Any) -> Mark:
    """The mark of a map's key or an array's index."""
    if type(container) is Map:
        return container.marks.get(key, UNKNOWN)
    return container.marks[key] if type(container) is Array else UNKNOWN


def entries(container: Tree) -> Iterable[tuple[Any, Tree]]:
    """A map's keys or an array's indexes, with their values. A scalar has none."""
    if isinstance(container, dict):
        return container.items()
    return enumerate(container) if isinstance(container, list) else ()


def copy_tree(tree: Tree, copies: dict[int, Tree] | None = None) -> Tree:
    """A deep copy. With `copies`, a subtree that stands in several places is copied once."""
    kind = type(tree)
    if kind in SCALARS:
        return tree
    if kind is DocSet:
        return DocSet([Doc(copy_tree(doc.value, copies), doc.mark) for doc in tree.docs])
    if copies is not None and id(tree) in copies:
        return copies[id(tree)]
    result = kind(tree)
    for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if type(value) not in SCALARS:
            result[key] = copy_tree(value, copies)
    if kind is Map or kind is Array:
        result.marks = tree.marks.copy()
    if copies is not None:
        copies[id(tree)] = result
    return result


def settle_top(tree: Tree) -> None:
    """Turn a computed map or array into a written one, in place."""
    if type(tree) is RawMap:
        tree.__class__ = Map  # type: ignore[assignment]
        tree.marks = {}
    elif type(tree) is RawArray:
        tree.__class__ = Array  # type: ignore[assignment]
        tree.marks = [UNKNOWN] * len(tree)


def settle(tree: Tree) -> Tree:
    """`settle_top` at every depth, as an overlay does to both of its sides."""
    kind = type(tree)
    if kind is DocSet:
        for doc in tree.docs:
            settle(doc.value)
    elif kind not in SCALARS:
        if kind not in WRITTEN:
            settle_top(tree)
        for value in tree.values() if isinstance(tree, dict) else tree:
            if type(value) not in SCALARS:
                settle(value)
    return tree
