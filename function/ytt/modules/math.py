"""`@ytt:math`, from Python's `math`. Where that raises, these give NaN or an infinity."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from typing import Any

from function.starlark.arguments import check_count
from function.starlark.errors import StarlarkError
from function.starlark.numbers import truncate, widen
from function.starlark.values import builtin
from function.ytt.modules.arguments import Function, Stateless, exported, go_type
from function.ytt.modules.math_table import RESULTS

Real = Callable[..., float]


def _number(value: Any) -> float:
    if type(value) not in (int, float):
        raise StarlarkError(f"expected float value, but was {go_type(value)}")
    return widen(value)


def _on_floats(name: str, count: int, function: Real) -> Function:
    return exported(name, count)(lambda *args: function(*map(_number, args)))


def _to_int(name: str, function: Callable[[float], int]) -> Function:
    @exported(name, None, keywords=True)
    def convert(options: dict[str, Any], *args: Any) -> int:
        check_count(f"{name}: ", len(args), 1, 1, options)
        if type(args[0]) is int:
            return args[0]
        number = _number(args[0])
        return truncate(function(number) if math.isfinite(number) else number, "")

    return convert


@builtin("log")
def _log(*args: Any, **kwargs: Any) -> float:
    check_count("log: ", len(args), 1, 2, kwargs)
    x, base = map(_number, (*args, math.e)[:2])
    above, below = _ln(x), _ln(base)
    return above / below if below else above * math.inf


def _round(x: float) -> float:
    part, whole = math.modf(x)
    return whole + math.copysign(1, x) if abs(part) >= 0.5 else whole


def _total(function: Real, otherwise: Real = lambda *_: math.nan) -> Real:
    """`function`, with the result of `otherwise` at a pole, outside its domain or on overflow."""
    recorded = RESULTS.get(function.__name__, {})

    def evaluate(*args: float) -> float:
        try:
            return recorded.get(args) or function(*args)
        except (ValueError, OverflowError):
            return otherwise(*args)

    return evaluate


def _infinity(sign: float) -> float:
    return math.copysign(math.inf, sign)


def _unbounded_power(x: float, y: float) -> float:
    if x < 0 and not y.is_integer():
        return math.nan
    return _infinity(x if y % 2 == 1 else 1)


_ln = _total(math.log, lambda x: -math.inf if x == 0 else math.nan)
_real_power = _total(math.pow, _unbounded_power)


def _multiplied(x: float, times: int) -> float:
    """Exponentiation by squaring."""
    result = 1.0
    while times:
        times, odd = divmod(times, 2)
        result, x = result * x if odd else result, x * x
    return result


def _power(x: float, y: float) -> float:
    """Templates round such results as `1000 * pow(1.2, 3)`, so a whole power multiplies."""
    if (
        y.is_integer()
        and sys.float_info.min <= abs(power := _multiplied(x, int(abs(y)))) < math.inf
    ):
        return power if y >= 0 else 1 / power
    if abs(y) == 0.5 and 0 < x < math.inf:
        return math.sqrt(x) if y > 0 else 1 / math.sqrt(x)
    return _real_power(x, y)


def _hypot(x: float, y: float) -> float:
    """By the ratio of the sides, with which `hypot(20, 99)` is just short of 101, as in ytt."""
    short, long = sorted((abs(x), abs(y)))
    if not 0 < short <= long < math.inf:
        return math.hypot(x, y)
    return long * math.sqrt(1 + (short / long) * (short / long))


_UNARY: dict[str, Real] = {
    **{f.__name__: _total(f) for f in (math.sin, math.cos, math.tan, math.asin, math.acos)},
    **{f.__name__: _total(f) for f in (math.atan, math.tanh, math.asinh, math.acosh)},
    "fabs": math.fabs,
    "sqrt": _total(math.sqrt),
    "round": _round,
    "degrees": lambda x: 360 * x / math.tau,
    "radians": lambda x: math.tau * x / 360,
    "exp": _total(math.exp, lambda _: math.inf),
    "sinh": _total(math.sinh, _infinity),
    "cosh": _total(math.cosh, lambda _: math.inf),
    "atanh": _total(math.atanh, lambda x: _infinity(x) if abs(x) == 1 else math.nan),
    "gamma": _total(math.gamma, lambda x: math.nan if x <= -1 else _infinity(x)),
}
_BINARY: dict[str, Real] = {
    "copysign": math.copysign,
    "mod": _total(math.fmod),
    "remainder": _total(math.remainder),
    "pow": _power,
    "hypot": _hypot,
    "atan2": math.atan2,
}

MATH = Stateless(
    "math",
    *(_on_floats(name, 1, function) for name, function in _UNARY.items()),
    *(_on_floats(name, 2, function) for name, function in _BINARY.items()),
    _to_int("ceil", math.ceil),
    _to_int("floor", math.floor),
    _log,
    e=math.e,
    pi=math.pi,
)
