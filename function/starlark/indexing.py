"""Reads and writes the elements of sequences and dicts."""

from itertools import islice
from typing import Any

from function.starlark.arguments import bound_index, int32, is_int32, span
from function.starlark.errors import MissingKey, StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.text import to_repr
from function.starlark.values import (
    FROZEN,
    Dict,
    List,
    Range,
    Value,
    dict_key,
    elements,
    length,
    locked_error,
    type_name,
)

_SEQUENCES = (str, List, tuple, Range)


def index(value: Any, key: Any) -> Any:
    kind = type(value)
    if kind is Dict:
        try:
            return value[key if type(key) is str else dict_key(key)]
        except KeyError:
            value.get(key if type(key) is str else None)  # tells a host that watches this dict
            hint = suggestion(key, value)
            raise MissingKey(f"key {to_repr(key)} not in dict", key, hint) from None
    if type(key) is int and (kind is List or kind is tuple or kind is str):
        try:
            return value[key]
        except IndexError:
            pass
    if kind in _SEQUENCES:
        sequence = value.numbers if kind is Range else value
        return sequence[position(value, int32(key, f"{type_name(value)} index: "), len(sequence))]
    if isinstance(value, Value):
        return value.index(key)
    raise StarlarkError(f"unhandled index operation {type_name(value)}[{type_name(key)}]")


def position(sequence: Any, number: int, size: int, prefix: str = "") -> int:
    """`number`, if it is an index of `sequence`."""
    if -size <= number < size:
        return number
    name = type_name(sequence)
    if not size:
        raise StarlarkError(f"{prefix}index {number} out of range: empty {name}")
    raise StarlarkError(f"{prefix}{name} index {number} out of range [{-size}:{size - 1}]")


def set_index(item: Any, container: Any, key: Any) -> None:
    """`container[key] = item`, with the arguments in their order of evaluation."""
    kind = type(container)
    if kind is Dict:
        if container.lock:
            raise locked_error(container, "insert into")
        container[key if type(key) is str else dict_key(key)] = item
    elif kind is List:
        number = position(container, int32(key), len(container))
        if container.lock:
            raise locked_error(container, "assign to element of")
        container[number] = item
    else:
        if isinstance(container, Value):
            container.refuse_assignment()
        raise StarlarkError(f"{type_name(container)} value does not support item assignment")


def set_entry(comprehension: Dict, key: Any, item: Any) -> None:
    comprehension[key if type(key) is str else dict_key(key)] = item


def add_entry(display: Dict, key: Any, item: Any) -> None:
    """Adds to a dict literal, in which no key may come twice."""
    stored = dict_key(key)
    if stored in display:
        raise StarlarkError(f"duplicate key: {to_repr(key)}")
    display[stored] = item


def take_slice(value: Any, start: Any, stop: Any, step: Any) -> Any:
    kind = type(value)
    if kind not in _SEQUENCES:
        if isinstance(value, Value):
            value.refuse_slice()
        raise StarlarkError(f"invalid slice operand {type_name(value)}")
    size = len(value.numbers if kind is Range else value)
    if step is None:
        step = 1
    elif not is_int32(step):
        raise StarlarkError(f"got {type_name(step)} for slice step, want int")
    elif not step:
        raise StarlarkError("zero is not a valid slice step")
    if step > 0:
        first, last = span(start, stop, size)
    else:
        first = min(bound_index(start, size, size - 1, "invalid start"), size - 1)
        last = max(bound_index(stop, size, -1, "invalid end"), -1)
        first = max(first, last)
    if kind is Range:
        origin, stride = value.numbers.start, value.numbers.step
        return Range(range(origin + stride * first, origin + stride * last, stride * step))
    part = value[start:stop:step]
    return List(part) if kind is List else part


def unpack(value: Any, count: int) -> tuple[Any, ...]:
    """The elements of `value`, for an assignment to `count` targets."""
    if type(value) is tuple and len(value) == count:
        return value
    items = elements(value)
    if items is None:
        raise StarlarkError(f"got {type_name(value)} in sequence assignment")
    taken = tuple(islice(items, count + 1))
    if len(taken) < count:
        raise StarlarkError(f"too few values to unpack (got {len(taken)}, want {count})")
    if len(taken) > count:
        if type(value) in (List, Dict) and value.lock != FROZEN:
            value.lock += 1  # ytt forgets to end its loop, which shows after `assert.try_to`.
        raise StarlarkError(f"too many values to unpack (got {length(value) or -1}, want {count})")
    return taken
