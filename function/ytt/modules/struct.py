"""`@ytt:struct` and `@ytt:module`, which make values with named fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.starlark.arguments import check_count, string_argument
from function.starlark.calls import call
from function.starlark.errors import StarlarkError
from function.starlark.structs import Namespace, Struct, make_struct
from function.starlark.values import Dict, List, Set, dict_key, elements, is_callable, mapping_items
from function.ytt.convert import not_a_field_name, to_tree
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import Function, Stateless, exported
from function.ytt.nodes import SCALARS

_Entries = list[tuple[Any, Any]]


@exported("struct.make", None, keywords=True, repeated="last")
def _make(fields: dict[str, Any], *args: Any) -> Struct:
    if args:
        raise StarlarkError(
            "unexpected positional arguments (structs are made from keyword arguments only)"
        )
    return make_struct(fields)


@exported("struct.encode", 1)
def _encode(value: Any) -> Any:
    return _rebuild(value, _as_struct)


@exported("struct.decode", 1)
def _decode(value: Any) -> Any:
    return _rebuild(value, _as_dict)


def _rebuild(value: Any, make: Callable[[_Entries], Any]) -> Any:
    """A deep copy, with lists for sequences and `make`'s result for dicts and structs."""
    kind = type(value)
    if kind is str:
        return value
    if kind is List or kind is tuple or kind is Set:
        return List([_rebuild(item, make) for item in elements(value) or ()])
    if kind is Struct and make is _as_dict:
        fields = value.__dict__.items()
        return Dict({k[1:]: v if type(v) is str else _rebuild(v, make) for k, v in fields})
    if kind is Dict or (isinstance(value, Struct) and not hasattr(kind, "as_tree")):
        return make([(key, _rebuild(item, make)) for key, item in mapping_items(value) or ()])
    tree = to_tree(value)
    if type(tree) not in SCALARS:
        raise Refusal(
            "struct.encode and struct.decode take no YAML fragment",
            hint="convert it with yaml.decode(yaml.encode(fragment))",
        )
    return tree


def _as_struct(entries: _Entries) -> Struct:
    for key, _ in entries:
        if type(key) is not str:
            raise not_a_field_name(key)
    return make_struct(dict(entries))


def _as_dict(entries: _Entries) -> Dict:
    # ytt turns a tuple key into a list, and drops the entry when it cannot hash that.
    return Dict({dict_key(to_tree(key)): item for key, item in entries if type(key) is not tuple})


@exported("struct.bind", None)
def _bind(*args: Any) -> Function:
    if len(args) < 2:
        raise StarlarkError("expected at least two arguments")
    return _bound(*args)


@exported("struct.make_and_bind", None, keywords=True, repeated="last")
def _make_and_bind(fields: dict[str, Any], *args: Any) -> Struct:
    if len(args) != 1:
        raise StarlarkError("expected at exactly one argument")
    return make_struct(
        {name: _bound(item, *args) if is_callable(item) else item for name, item in fields.items()}
    )


def _bound(function: Any, *leading: Any) -> Function:
    @exported("struct.bind_result", None, keywords=True, repeated="")
    def bound(kwargs: dict[str, Any], *args: Any) -> Any:
        return call(function, *leading, *args, **kwargs)

    return bound


@exported("module.make", None, keywords=True, repeated="last")
def _make_module(members: dict[str, Any], *args: Any) -> Namespace:
    check_count("module.make: ", len(args), 1, 1)
    return Namespace(string_argument("module.make", 1, args[0]), members)


STRUCT = Stateless("struct", _make, _encode, _decode, _bind, _make_and_bind)
MODULE = Stateless("module", _make_module)
