"""The order that `sorted` gives.

Keys that have no consistent order (NaN) or none at all (mixed types) show which pairs a sort
compares, in its result or in its error. For those we compare the pairs that ytt does: insertion
sort on runs of 20, then Kim and Kutzner's SymMerge.
"""

from collections.abc import Callable
from typing import Any

from function.starlark.comparison import compare
from function.starlark.errors import StarlarkError

_RUN = 20

_Less = Callable[[int, int], bool]


def sorted_positions(keys: list[Any], reverse: bool) -> list[int]:
    """The positions of `keys`, in the stable order of the keys."""
    order = list(range(len(keys)))
    if _python_agrees(keys):
        return sorted(order, key=keys.__getitem__, reverse=reverse)
    failures: list[StarlarkError] = []

    def less(i: int, j: int) -> bool:
        if reverse:
            i, j = j, i
        try:
            return compare("<", keys[order[i]], keys[order[j]])
        except StarlarkError as error:
            failures[:] = [error]
            return False

    for start in range(len(order)):
        while start % _RUN and less(start, start - 1):
            order[start - 1], order[start] = order[start], order[start - 1]
            start -= 1
    width = _RUN
    while width < len(order):
        for start in range(0, len(order) - width, 2 * width):
            _merge(order, less, start, start + width, min(start + 2 * width, len(order)))
        width *= 2
    if failures:
        raise failures[0]
    return order


def _python_agrees(keys: list[Any]) -> bool:
    shapes = {tuple(map(type, key)) if type(key) is tuple else type(key) for key in keys}
    if len(shapes) != 1:
        return False
    shape = shapes.pop()
    return {*(shape if isinstance(shape, tuple) else (shape,))} <= {int, str}


def _search(low: int, high: int, goes_right: Callable[[int], bool]) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if goes_right(middle) else (low, middle)
    return low


def _merge(order: list[int], less: _Less, low: int, split: int, high: int) -> None:
    if split - low == 1:
        place = _search(split, high, lambda i: less(i, low))
        order[low:place] = [*order[split:place], order[low]]
    elif high - split == 1:
        place = _search(low, split, lambda i: not less(split, i))
        order[place:high] = [order[split], *order[place:split]]
    else:
        middle = (low + high) // 2
        mirror = middle + split
        bounds = (mirror - high, middle) if split > middle else (low, split)
        start = _search(*bounds, lambda i: not less(mirror - 1 - i, i))
        end = mirror - start
        order[start:end] = order[split:end] + order[start:split]
        if low < start < middle:
            _merge(order, less, low, start, middle)
        if middle < end < high:
            _merge(order, less, middle, end, high)
