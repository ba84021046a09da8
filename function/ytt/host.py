"""Turns what a caller offers as a module into values that templates can use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from function.starlark.debug import current_frames
from function.starlark.errors import StarlarkError
from function.starlark.structs import LazyStruct
from function.starlark.utf8 import decode, encode
from function.starlark.values import (
    FROZEN,
    Dict,
    List,
    builtin,
    dict_key,
    is_callable,
    mapping_items,
)
from function.ytt.convert import to_plain, to_tree
from function.ytt.errors import HostError
from function.ytt.inputs import Lazy, Record, Shared
from function.ytt.nodes import SCALARS, Position


class Native:
    """A function that takes a template's values as they are, such as a template's own."""

    __slots__ = ("function",)

    def __init__(self, function: Any) -> None:
        self.function = function


def call_stack() -> list[Position]:
    """For a host function or a `Lazy`: the template lines that led to it, innermost first."""
    return [Position(frame.path, frame.line) for frame in reversed(current_frames())]


def from_host(value: Any) -> Any:
    """Dicts and lists come out frozen."""
    kind = type(value)
    if kind is str:
        return value if value.isascii() else encode(value)
    if kind in SCALARS:
        return value
    if kind is Native:
        return value.function
    if kind is Shared:
        if value.converted is None:
            value.converted = from_host(value.data)
            if value.on_lookup:
                _watch(value.converted, (), value.on_lookup)
        return value.converted
    if kind is Lazy:
        return from_host(value.compute())
    if kind is Record:
        fields = {encode(name): field for name, field in value.fields.items()}
        return LazyStruct(fields, lambda name: from_host(fields[name]))
    result: Dict | List
    if kind is dict or isinstance(value, Mapping):
        result = Dict({dict_key(from_host(key)): from_host(item) for key, item in value.items()})
    elif isinstance(value, list | tuple):
        result = List([from_host(item) for item in value])
    elif callable(value):
        return _function(value)
    else:
        raise TypeError(f"a host module cannot hold a {kind.__name__}")
    result.lock = FROZEN
    return result


def _watch(value: Any, path: tuple[Any, ...], on_lookup: Callable[[tuple[Any, ...]], None]) -> None:
    """Gives each dict a `get` of its own, so that dicts which nobody watches pay nothing."""
    if type(value) is List:
        for index, item in enumerate(value):
            _watch(item, (*path, index), on_lookup)
    if type(value) is not Dict:
        return

    def below(key: Any) -> tuple[Any, ...]:
        return *path, decode(key) if type(key) is str else key

    def get(key: Any, default: Any = None) -> Any:
        if type(key) in (str, int):
            on_lookup(below(key))
            if key not in value and type(default) is Dict and not default and not default.lock:
                _watch(default, below(key), on_lookup)
        return dict.get(value, key, default)

    vars(value)["get"] = get
    for key, item in value.items():
        _watch(item, below(key), on_lookup)


def _to_host(value: Any) -> Any:
    kind = type(value)
    if kind is str:
        return decode(value)
    if kind is Dict:
        return {_to_host(key): _to_host(item) for key, item in mapping_items(value) or ()}
    if kind is List:
        return [_to_host(item) for item in value]
    if kind is tuple:
        return tuple([_to_host(item) for item in value])
    return Native(value) if is_callable(value) else to_plain(to_tree(value))


def _function(function: Callable[..., Any]) -> Any:
    @builtin("host function")
    def call(*args: Any, **kwargs: Any) -> Any:
        keywords = {decode(name): _to_host(value) for name, value in kwargs.items()}
        try:
            return from_host(function(*[_to_host(arg) for arg in args], **keywords))
        except HostError as error:
            raise StarlarkError(encode(str(error))) from None

    return call
