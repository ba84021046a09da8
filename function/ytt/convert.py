"""Between Starlark values, YAML trees and plain Python data."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from function.starlark.structs import Struct, struct_fields
from function.starlark.text import to_repr
from function.starlark.utf8 import decode, encode
from function.starlark.values import FIELD, Dict, List, Set, key_value, type_name
from function.ytt.errors import Refusal
from function.ytt.fragment import Fragment
from function.ytt.nodes import (
    SCALARS,
    DocSet,
    Position,
    RawArray,
    RawMap,
    Tree,
    computed_key,
    from_key,
    to_key,
)

_INTS = range(-(2**63), 2**64)


def to_tree(value: Any) -> Tree:
    """A Starlark value as YAML. Lists and dicts are copied, and a fragment gives its own tree."""
    return value.tree if type(value) is Fragment else take(value)


def take(value: Any) -> Tree:
    """`to_tree` for the value of a node, which documents cannot be."""
    kind = type(value)
    if kind is Fragment:
        tree = value.tree
        if type(tree) is DocSet:
            raise Refusal(
                "a node can only contain arrays, maps, or scalars; this is a document set",
                hint="add documents with `--- #@ template.replace(documents)`",
            )
        return tree
    if kind is Dict:
        result = RawMap()
        for key, item in value.items():
            name = key if type(key) is str else _computed_key(key_value(key))
            result[name] = item if type(item) is str else take(item)
        return result
    if kind in SCALARS:
        if kind is int and value not in _INTS:
            raise Refusal("an integer in YAML must fit in 64 bits", hint="use str() for it")
        return value
    if kind is List or kind is tuple or kind is Set:
        items = value.iterate() if kind is Set else value
        return RawArray([item if type(item) is str else take(item) for item in items])
    if hasattr(kind, "as_tree"):
        return value.as_tree()
    if isinstance(value, Struct):
        return RawMap({name: take(item) for name, item in struct_fields(value).items()})
    hint = "call it" if "function" in type_name(value) else None
    if type_name(value) == "range":
        hint = "use list() for it"
    raise Refusal(f"a value of type {type_name(value)} cannot be written as YAML", hint=hint)


def _computed_key(value: Any) -> Any:
    take(value)
    check_key(value)
    return computed_key(value)


def check_key(key: Any, position: Position | None = None) -> None:
    """To ytt a NaN is never the same key twice, and -0.0 is the key 0.0 but prints otherwise."""
    if type(key) is float and repr(key) in ("nan", "-0.0"):
        raise Refusal(f"the float {key} cannot be a map's key", position, "use a string")


def to_struct(tree: Tree) -> Any:
    """A tree as structs and lists, the form of `data.values`."""
    if isinstance(tree, dict):
        struct = Struct()
        fields = struct.__dict__
        for key, value in tree.items():
            if type(key) is not str:
                raise not_a_field_name(key)
            fields[FIELD + key] = value if type(value) in SCALARS else to_struct(value)
        return struct
    if isinstance(tree, list):
        return List([item if type(item) in SCALARS else to_struct(item) for item in tree])
    return tree


def not_a_field_name(key: Any) -> Refusal:
    return Refusal(
        f"the key {to_repr(from_key(key))} is not a string, so it cannot name a struct's field",
        hint="quote it; YAML reads y, n, yes, no, on and off as booleans",
    )


def to_plain(tree: Tree) -> Any:
    """A tree as plain Python data. Bytes that are not UTF-8 become surrogate escapes."""
    if type(tree) is str:
        return decode(tree)
    if isinstance(tree, dict):
        return {to_plain(from_key(key)): to_plain(value) for key, value in tree.items()}
    return [to_plain(item) for item in tree] if isinstance(tree, list) else tree


def from_plain(data: Any) -> Tree:
    """Plain Python data as a new tree."""
    kind = type(data)
    if kind is str:
        return data if data.isascii() else encode(data)
    if kind in SCALARS:
        return data
    if kind is dict or (kind is not list and isinstance(data, Mapping)):
        tree = {}
        for key, item in data.items():
            name = key if type(key) is str and key.isascii() else to_key(from_plain(key))
            tree[name] = item if type(item) is str and item.isascii() else from_plain(item)
        return tree
    if isinstance(data, (list, tuple)):
        return [from_plain(item) for item in data]
    raise Refusal(f"a Python {kind.__name__} is not YAML data")
