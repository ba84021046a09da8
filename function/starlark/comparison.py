"""Equality and order."""

import math
import operator
from collections.abc import Callable, Iterator
from functools import cmp_to_key
from typing import Any

from function.starlark.errors import LimitError, StarlarkError
from function.starlark.values import MISSING, Dict, List, Value, type_name

_MAX_DEPTH = 10
"""ytt gives up on comparing values that nest this deep."""

_NATIVE: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def equal(left: Any, right: Any, depth: int = _MAX_DEPTH) -> bool:
    kind = type(left)
    if depth and (kind is str or (kind is int and type(right) is int)):
        return left == right  # type: ignore[no-any-return]
    return compare("==", left, right, depth)


def compare(op: str, left: Any, right: Any, depth: int = _MAX_DEPTH) -> bool:
    """`left op right`, where `op` is one of == != < <= > >=."""
    if not depth:
        raise StarlarkError("comparison exceeded maximum recursion depth")
    kind, other = type(left), type(right)
    if kind is other:
        if kind is int or kind is str or kind is float or kind is bool:
            return _NATIVE[op](left, right)
        if kind is List or kind is tuple:
            return _compare_sequences(op, left, right, depth - 1)
        if left is None:
            return _NATIVE[op](0, 0)
        if kind is Dict and op in ("==", "!="):
            return _equal_dicts(left, right, depth - 1) is (op == "==")
    elif (kind is int and other is float) or (kind is float and other is int):
        # Two slips of ytt's: an infinity on the left of an int has the wrong sign, and between
        # an int and NaN even != is false.
        if kind is float and math.isinf(left):
            left = -left
        return left == left and right == right and _NATIVE[op](left, right)
    if isinstance(left, Value) and isinstance(right, Value) and left.type_name == right.type_name:
        return left.compare(op, right)
    if op in ("==", "!="):
        # A string is asked, so that a host's stand-in for one has its say.
        return (left == right if kind is str or other is str else left is right) is (op == "==")
    raise StarlarkError(f"{type_name(left)} {op} {type_name(right)} not implemented")


def _compare_sequences(op: str, left: Any, right: Any, depth: int) -> bool:
    ordering = op not in ("==", "!=")
    if ordering or len(left) == len(right):
        for a, b in zip(left, right, strict=False):
            if not equal(a, b, depth):
                return compare(op, a, b, depth) if ordering else op == "!="
    return _NATIVE[op](len(left), len(right))


def _equal_dicts(left: Dict, right: Dict, depth: int) -> bool:
    if len(left) != len(right):
        return False
    for key, value in left.items():
        found = right.get(key, MISSING)
        if found is MISSING or not equal(value, found, depth):
            return False
    return True


def sorted_positions(keys: list[Any], reverse: bool) -> list[int]:
    """The positions of `keys`, in the stable order of the keys.

    Every stable sort gives the same result for keys that have an order. For keys that have none,
    the result, or the pair that an error names, depends on the algorithm. So those are refused.
    """
    positions = range(len(keys))
    if len(keys) < 2 or _python_agrees(keys):
        return sorted(positions, key=keys.__getitem__, reverse=reverse)
    _refuse_unordered_numbers(keys)
    # Python's sort only ever asks whether one key is less than another.
    ordered = list(map(cmp_to_key(lambda left, right: -compare("<", left, right)), keys))
    try:
        return sorted(positions, key=ordered.__getitem__, reverse=reverse)
    except StarlarkError as error:
        kinds = set(map(type, keys))
        if len(keys) == 2 or (len(kinds) == 1 and kinds.isdisjoint((List, tuple))):
            raise
        raise LimitError(f"sorted: the keys have no order: {error.message}") from None


def _python_agrees(keys: list[Any]) -> bool:
    shapes = {tuple(map(type, key)) if type(key) is tuple else type(key) for key in keys}
    if len(shapes) != 1:
        return False
    shape = shapes.pop()
    return {*(shape if isinstance(shape, tuple) else (shape,))} <= {int, str}


def _refuse_unordered_numbers(keys: list[Any]) -> None:
    """In ytt an infinity is both less and greater than an int."""
    numbers = [number for key in keys for number in _numbers(key, ())]
    ints = {place for place, number in numbers if type(number) is int}
    for place, number in numbers:
        if number != number:
            raise LimitError("sorted: the keys have no order, since one is NaN")
        if number in (math.inf, -math.inf) and place in ints:
            raise LimitError(
                "sorted: the keys have no order, since ytt cannot compare an infinity with an int;"
                " make each key a float"
            )


def _numbers(key: Any, place: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], float]]:
    if type(key) in (int, float):
        yield place, key
    elif type(key) in (List, tuple) and len(place) < _MAX_DEPTH:
        for index, item in enumerate(key):
            yield from _numbers(item, (*place, index))
