"""The named rules, which validations and `@ytt:assert` share. A check returns True or raises."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.starlark.calls import mismatch
from function.starlark.comparison import compare
from function.starlark.errors import StarlarkError
from function.starlark.operators import is_in
from function.starlark.text import to_repr, to_str
from function.starlark.values import (
    Dict,
    List,
    Value,
    dict_key,
    elements,
    key_value,
    length,
    type_name,
)
from function.ytt.convert import to_tree
from function.ytt.errors import Refusal
from function.ytt.nodes import DocSet, Tree, from_key

Check = Callable[[Any], bool]


class NamedCheck(Value):
    """A rule as `@ytt:assert` gives it. ytt wrote these in Starlark, which shows in their type
    and their errors. `parts` holds the template's values that the rule reads."""

    __slots__ = ("check", "parameter", "parts")
    type_name = "function"

    def __init__(self, parameter: str, check: Check, *parts: Any) -> None:
        self.parameter = parameter
        self.check = check
        self.parts = parts

    def text(self) -> str:
        return "<function lambda>"

    def key(self) -> Any:
        return self

    def __call__(self, /, *args: Any, **kwargs: Any) -> bool:
        if problem := mismatch(f"lambda({self.parameter})", len(args), tuple(kwargs)):
            raise StarlarkError(*problem)
        return self.check(*args, *kwargs.values())


def _as_read(value: Any) -> Any:
    """What writing a value as YAML and reading it back gives, which is what ytt compares."""
    kind = type(value)
    return value if kind is str or kind is int else _read_back(to_tree(value))


def _read_back(tree: Tree) -> Any:
    if isinstance(tree, dict):
        return Dict({dict_key(from_key(key)): _read_back(item) for key, item in tree.items()})
    if isinstance(tree, list):
        return List([_read_back(item) for item in tree])
    if type(tree) is DocSet:
        raise Refusal("a rule cannot compare sets of documents")
    return int(tree) if type(tree) is float and abs(tree) < 1e6 and tree.is_integer() else tree


def bound(op: str, limit: Any) -> Check:
    """`op` is ">=" or "<="."""

    def check(value: Any) -> bool:
        if (
            type(value) is int
            and type(limit) is int
            and (value >= limit if op == ">=" else value <= limit)
        ):
            return True
        plain = _as_read(limit)
        if compare(op, _as_read(value), plain):
            return True
        raise StarlarkError(f"fail: value {'<' if op == '>=' else '>'} {to_str(plain)}")

    return check


def length_bound(op: str, limit: int) -> Check:
    def check(value: Any) -> bool:
        size = length(value)
        if size is None:
            raise StarlarkError(f"len: value of type {type_name(value)} has no len")
        if size >= limit if op == ">=" else size <= limit:
            return True
        raise StarlarkError(f"fail: length = {size}")

    return check


def not_null(value: Any) -> bool:
    if value is None:
        raise StarlarkError("fail: value is null")
    return True


def _are_strings(value: Any) -> bool:
    return type(value) is List and set(map(type, value)) == {str}


def one_of(choices: Any) -> Check:
    def check(value: Any) -> bool:
        if is_in(_as_read(value), choices if _are_strings(choices) else _as_read(choices)):
            return True
        raise StarlarkError("fail: not one of allowed values")

    return check


def one_not_null(keys: Any) -> Check:
    """`keys` is a sequence, or True for all of them."""

    def check(value: Any) -> bool:
        items = _as_read(value)
        if type(items) is not Dict:
            kind = type_name(items)
            raise StarlarkError(f"check: value must be a map or dict, but was '{kind}'")
        if not items:
            raise StarlarkError("check: value is empty")
        names = map(key_value, items) if keys is True else elements(keys) or ()
        present = List([name for name in names if items.get(dict_key(name)) is not None])
        if not present:
            raise StarlarkError("check: all values are null")
        if len(present) > 1:
            raise StarlarkError(f"check: {to_repr(present)} are not null")
        return True

    return check


def is_sequence(value: Any) -> bool:
    return length(value) is not None and elements(value) is not None


def as_length(value: Any) -> int | None:
    """A length limit, which may be given as a float."""
    is_number = type(value) is int or (type(value) is float and value - value == 0)
    return int(value) if is_number else None
