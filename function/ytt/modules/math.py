"""`@ytt:math`. Where Python raises, these give NaN or an infinity."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from function.starlark import StarlarkError, builtin
from function.ytt.modules import elementary, trigonometry
from function.ytt.modules.arguments import Function, exported, exports, go_type


def _number(value: Any) -> float:
    if type(value) not in (int, float):
        raise StarlarkError(f"expected float value, but was {go_type(value)}")
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _on_floats(name: str, count: int, function: Callable[..., float]) -> Function:
    return exported(name, count)(lambda *args: function(*map(_number, args)))


def _to_int(name: str, function: Callable[[float], int]) -> Function:
    @exported(name, None, keywords=True)
    def convert(options: dict[str, Any], *args: Any) -> int:
        if options:
            raise StarlarkError(f"{name}: unexpected keyword arguments")
        if len(args) != 1:
            raise StarlarkError(f"{name}: got {len(args)} arguments, want 1")
        if type(args[0]) is int:
            return args[0]
        number = _number(args[0])
        if not math.isfinite(number):
            kind = "NaN" if math.isnan(number) else "infinity"
            raise StarlarkError(f"cannot convert float {kind} to integer")
        return function(number)

    return convert


@builtin("log")
def _log(*args: Any, **kwargs: Any) -> float:
    if kwargs:
        raise StarlarkError("log: unexpected keyword arguments")
    if not 1 <= len(args) <= 2:
        wanted = "at most 2" if args else "at least 1"
        raise StarlarkError(f"log: got {len(args)} arguments, want {wanted}")
    x, base = map(_number, (*args, math.e)[:2])
    return elementary.divide(elementary.log(x), elementary.log(base))


def _round(x: float) -> float:
    part, whole = math.modf(x)
    return whole + math.copysign(1, x) if abs(part) >= 0.5 else whole


def _or_nan(function: Callable[[float, float], float]) -> Callable[[float, float], float]:
    return lambda x, y: math.nan if y == 0 or math.isinf(x) else function(x, y)


_UNARY: dict[str, Callable[[float], float]] = {
    "fabs": math.fabs,
    "round": _round,
    "degrees": lambda x: 360 * x / math.tau,
    "radians": lambda x: math.tau * x / 360,
    "exp": elementary.exp,
    "sqrt": elementary.sqrt,
    "sinh": elementary.sinh,
    "cosh": elementary.cosh,
    "tanh": elementary.tanh,
    "asinh": elementary.asinh,
    "acosh": elementary.acosh,
    "atanh": elementary.atanh,
    "sin": trigonometry.sin,
    "cos": trigonometry.cos,
    "tan": trigonometry.tan,
    "asin": trigonometry.asin,
    "acos": trigonometry.acos,
    "atan": trigonometry.atan,
    "gamma": trigonometry.gamma,
}
_BINARY: dict[str, Callable[[float, float], float]] = {
    "copysign": math.copysign,
    "mod": _or_nan(math.fmod),
    "remainder": _or_nan(math.remainder),
    "pow": elementary.power,
    "hypot": elementary.hypot,
    "atan2": trigonometry.atan2,
}

EXPORTS = exports(
    "math",
    *(_on_floats(name, 1, function) for name, function in _UNARY.items()),
    *(_on_floats(name, 2, function) for name, function in _BINARY.items()),
    _to_int("ceil", math.ceil),
    _to_int("floor", math.floor),
    _log,
    e=math.e,
    pi=math.pi,
)
