"""`yamlfragment`: how Starlark sees a map, an array or documents that were written as YAML."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.text import to_repr
from function.starlark.values import MISSING, Dict, List, Value, dict_key, is_callable, type_name
from function.ytt.errors import OUR_WORDING, Refusal
from function.ytt.nodes import (
    GO_ARRAY,
    GO_MAP,
    SCALARS,
    DocSet,
    RawArray,
    RawMap,
    Tree,
    computed_key,
    from_key,
)

_GO_TYPES = {
    type(None): "<nil>",
    bool: "bool",
    int: "int64",
    float: "float64",
    str: "string",
    List: GO_ARRAY,
    tuple: GO_ARRAY,
    Dict: GO_MAP,
    RawArray: GO_ARRAY,
    RawMap: GO_MAP,
}


def go_data_type(value: Any) -> str:
    """How ytt's messages name the type of a value, once it is data, or of a fragment's content."""
    if type(value) is Fragment:
        return go_data_type(value.tree)
    if type(value) in _GO_TYPES:
        return _GO_TYPES[type(value)]
    if isinstance(value, dict | list):
        return "*yamlmeta.Map" if isinstance(value, dict) else "*yamlmeta.Array"
    return "*yamlmeta.DocumentSet" if type(value) is DocSet else GO_MAP


class Fragment(Value):
    """A read-only view of a tree. A function that made no nodes gives one of None."""

    __slots__ = ("tree",)
    type_name = "yamlfragment"

    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    def __bool__(self) -> bool:
        return self.length() > 0

    def text(self) -> str:
        return f"yamlfragment({go_data_type(self.tree)})"

    def compare(self, op: str, other: Any) -> bool:
        raise StarlarkError(
            "yamlfragment.CompareSameType: Not implemented",
            "compare yaml.encode() of the two fragments",
        )

    def length(self) -> int:
        return len(self._items())

    def iterate(self) -> Iterable[Any]:
        if isinstance(self.tree, dict):
            return [from_key(key) for key in self.tree]
        return [view(item) for item in self._items()]

    def loop(self) -> Iterable[Any]:
        """As in ytt it counts through the items, whatever an overlay does to them meanwhile."""
        tree = self.tree
        if isinstance(tree, dict):
            return _current_keys(tree)
        if type(tree) is DocSet:
            return (view(doc.value) for doc in tree.docs)
        return map(view, self._items())

    def items(self) -> list[tuple[Any, Any]] | None:
        if self.tree is not None and not isinstance(self.tree, dict):
            raise Refusal("only a fragment that is a map has keys and values")
        return [(from_key(key), view(value)) for key, value in (self.tree or {}).items()]

    def lookup(self, key: Any) -> Any:
        tree = self.tree
        if type(key) not in SCALARS and (is_callable(key) or type_name(key) in ("module", "range")):
            raise Refusal(f"a value of type {type_name(key)} cannot be a fragment's key or index")
        if isinstance(tree, dict):
            if type(key) is not str:
                key = computed_key(key) if type(key) in SCALARS else MISSING
            return view(tree[key]) if key in tree else MISSING
        if tree is None:
            return MISSING
        items = self._items()
        if type(key) is not int:
            subject = "yamlfragment.Get: Expected array"
            if type(tree) is DocSet:  # ytt puts the key where the type's name belongs.
                name = key if type(key) is str else f"{OUR_WORDING}yamlfragment"
                subject = f"{name}.Get: Expected document set"
            raise StarlarkError(f"{subject} index to be an int64, but was {go_data_type(key)}")
        return view(items[key]) if 0 <= key < len(items) else MISSING

    def index(self, key: Any) -> Any:
        found = self.lookup(key)
        if found is MISSING:
            hint = suggestion(key, self.iterate())
            raise StarlarkError(f"key {to_repr(key)} not in yamlfragment", hint)
        return found

    def refuse_slice(self) -> None:
        raise Refusal("a YAML fragment cannot be sliced", hint="slice list(fragment)")

    def refuse_assignment(self) -> None:
        hint = "copy it with dict(**fragment) or list(fragment), or use overlay.apply"
        raise StarlarkError("yamlfragment.SetKey: Not implemented", hint)

    def _items(self) -> Any:
        tree = self.tree
        if type(tree) is DocSet:
            return [doc.value for doc in tree.docs]
        if tree is not None and type(tree) in SCALARS:
            raise Refusal("overlay.apply was given a scalar, and its result has no items")
        return tree or ()


class Overlays:
    """Counts those that have begun, so that a loop can tell when to read a map's keys again."""

    begun = 0


OVERLAYS = Overlays()


def _current_keys(tree: dict[Any, Tree]) -> Iterator[Any]:
    keys, begun, number = list(tree), OVERLAYS.begun, 0
    while number < len(keys):
        yield from_key(keys[number])
        number += 1
        if begun != OVERLAYS.begun:
            keys, begun = list(tree), OVERLAYS.begun


def view(tree: Tree) -> Any:
    """A node's value as a template reads it."""
    kind = type(tree)
    if kind in SCALARS:
        return tree
    if kind is RawMap:
        return Dict({dict_key(from_key(key)): view(value) for key, value in tree.items()})
    if kind is RawArray:
        return List([view(item) for item in tree])
    return Fragment(tree)
