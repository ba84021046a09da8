"""The order that `sorted` gives.

Every stable sort gives the same result for keys that have an order. For keys that have none, the
result, or the pair that an error names, depends on the algorithm. So those are refused.
"""

import math
from collections.abc import Iterator
from functools import cmp_to_key
from typing import Any

from function.starlark.comparison import MAX_DEPTH, compare
from function.starlark.errors import LimitError, StarlarkError
from function.starlark.values import List


def sorted_positions(keys: list[Any], reverse: bool) -> list[int]:
    """The positions of `keys`, in the stable order of the keys."""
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
    elif type(key) in (List, tuple) and len(place) < MAX_DEPTH:
        for index, item in enumerate(key):
            yield from _numbers(item, (*place, index))
