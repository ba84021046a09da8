"""The operators, for operands of any type."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from function.starlark.arguments import int32, is_int32
from function.starlark.comparison import compare, equal
from function.starlark.errors import StarlarkError
from function.starlark.formatting import interpolate
from function.starlark.numbers import widen
from function.starlark.text import int_text
from function.starlark.values import (
    MISSING,
    Dict,
    List,
    Set,
    Value,
    dict_key,
    elements,
    locked_error,
    type_name,
)

SHIFT_LIMIT = 512
_REPEAT_LIMIT = 1 << 30
_NUMBERS = (int, float)
_SEQUENCES = (str, List, tuple)


def _unknown(left: Any, op: str, right: Any) -> StarlarkError:
    kinds = {type(left), type(right)}
    hint = None
    if op == "+" and str in kinds:
        hint = 'convert with str(...), or use "{}".format(...)'
    elif op in "+|" and kinds == {Dict}:
        hint = "merge with dict(a, **b), or a.update(b)"
    elif op in "&|" and bool in kinds:
        hint = "the logical operators are `and` and `or`"
    return StarlarkError(f"unknown binary op: {type_name(left)} {op} {type_name(right)}", hint)


def _floats(left: Any, op: str, right: Any) -> tuple[float, float]:
    if type(left) in _NUMBERS and type(right) in _NUMBERS:
        return widen(left), widen(right)
    raise _unknown(left, op, right)


def add(left: Any, right: Any) -> Any:
    kind = type(left)
    if kind is type(right):
        if kind is str or kind is int or kind is tuple:
            return left + right
        if kind is List:
            return List(left + right)
    a, b = _floats(left, "+", right)
    return a + b


def add_in_place(left: Any, right: Any) -> Any:
    kind = type(left)
    if (kind is int or kind is str) and kind is type(right):
        return left + right
    if kind is not List or (items := elements(right)) is None:
        return add(left, right)
    if left.lock:
        raise locked_error(left, "apply += to")
    left.extend(items)
    return left


def subtract(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int:
        return left - right
    a, b = _floats(left, "-", right)
    return a - b


def multiply(left: Any, right: Any) -> Any:
    if type(right) is int:
        if type(left) is int:
            return left * right
        if type(left) in _SEQUENCES:
            return _repeat(left, right)
    elif type(left) is int and type(right) in _SEQUENCES:
        return _repeat(right, left)
    a, b = _floats(left, "*", right)
    return a * b


def _repeat(sequence: Any, count: int) -> Any:
    if not sequence:
        count = 0
    elif not is_int32(count):
        raise StarlarkError(f"repeat count {int_text(count)} too large")
    elif (size := len(sequence) * count) >= _REPEAT_LIMIT:
        raise StarlarkError(f"excessive repeat ({size} elements)")
    if type(sequence) is not List:
        return sequence * count
    repeated = List(sequence)
    repeated *= count
    return repeated


def divide(left: Any, right: Any) -> float:
    a, b = _floats(left, "/", right)
    if not b:
        raise StarlarkError("real division by zero")
    return a / b


def floor_divide(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and right:
        return left // right
    a, b = _floats(left, "//", right)
    if not b:
        raise StarlarkError("floored division by zero")
    quotient = a / b
    return float(math.floor(quotient)) if quotient and math.isfinite(quotient) else quotient


def modulo(left: Any, right: Any) -> Any:
    if type(left) is str:
        return interpolate(left, right)
    if type(left) is int and type(right) is int:
        if not right:
            raise StarlarkError("integer modulo by zero")
        return left % right
    a, b = _floats(left, "%", right)
    if not b:
        raise StarlarkError("float modulo by zero")
    return math.nan if math.isinf(a) else math.fmod(a, b)


def _bitwise(
    op: str, on_ints: Callable[[int, int], int], on_sets: Callable[[Any, Any], Any]
) -> Callable[[Any, Any], Any]:
    def apply(left: Any, right: Any) -> Any:
        if type(left) is int and type(right) is int:
            return on_ints(left, right)
        if type(left) is Set and type(right) is Set:
            return Set(on_sets(left.keys, right.keys))
        raise _unknown(left, op, right)

    return apply


def _intersection(left: dict[Any, None], right: dict[Any, None]) -> list[Any]:
    smaller, larger = (right, left) if len(left) > len(right) else (left, right)
    return [key for key in smaller if key in larger]


def _symmetric_difference(left: dict[Any, None], right: dict[Any, None]) -> list[Any]:
    return [key for key in left | right if (key in left) != (key in right)]


def _shift_count(left: Any, op: str, right: Any) -> int:
    if type(left) is not int:
        raise _unknown(left, op, right)
    if (count := int32(right)) < 0:
        raise StarlarkError(f"negative shift count: {count}")
    return count


def shift_left(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and 0 <= right < SHIFT_LIMIT:
        return left << right
    if (count := _shift_count(left, "<<", right)) >= SHIFT_LIMIT:
        raise StarlarkError(f"shift count too large: {count}")
    return left << count


def shift_right(left: Any, right: Any) -> Any:
    if type(left) is int and type(right) is int and 0 <= right < SHIFT_LIMIT:
        return left >> right
    return left >> _shift_count(left, ">>", right)


def is_in(item: Any, container: Any) -> bool:
    kind = type(container)
    if type(item) is str:
        if kind is Dict:  # `get` tells a host that watches this dict
            return container.get(item, MISSING) is not MISSING
        if kind is List or kind is str or kind is tuple:
            return item in container
    if kind is List or kind is tuple:
        return any(equal(element, item) for element in container)
    if kind is Dict:
        try:
            return dict_key(item) in container
        except StarlarkError:
            return False
    if kind is str:
        raise StarlarkError(f"'in <string>' requires string as left operand, not {type_name(item)}")
    if isinstance(container, Value):
        return container.contains(item)
    raise _unknown(item, "in", container)


def unary(op: str, operand: Any) -> Any:
    kind = type(operand)
    if kind is int or (kind is float and op != "~"):
        return -operand if op == "-" else operand if op == "+" else ~operand
    raise StarlarkError(f"unknown unary op: {op} {type_name(operand)}")


BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": add,
    "+=": add_in_place,
    "-": subtract,
    "*": multiply,
    "/": divide,
    "//": floor_divide,
    "%": modulo,
    "&": _bitwise("&", operator.and_, _intersection),
    "|": _bitwise("|", operator.or_, operator.or_),
    "^": _bitwise("^", operator.xor, _symmetric_difference),
    "<<": shift_left,
    ">>": shift_right,
    "in": is_in,
    "==": equal,
    **{op: partial(compare, op) for op in ("!=", "<", "<=", ">", ">=")},
}
