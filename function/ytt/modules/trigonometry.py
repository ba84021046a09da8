"""The circular functions, rounded as the official ytt rounds them. See `elementary`."""

from __future__ import annotations

import math
from functools import cache
from math import copysign, isfinite, nan, pi

from function.ytt.modules.elementary import divide, polynomial, small_gamma, sqrt, stirling

_QUARTER_PI = (7.85398125648498535156e-1, 3.77489470793079817668e-8, 2.69515142907905952645e-15)
_SIN = (
    1.58962301576546568060e-10,
    -2.50507477628578072866e-8,
    2.75573136213857245213e-6,
    -1.98412698295895385996e-4,
    8.33333333332211858878e-3,
    -1.66666666666666307295e-1,
)
_COS = (
    -1.13585365213876817300e-11,
    2.08757008419747316778e-9,
    -2.75573141792967388112e-7,
    2.48015872888517045348e-5,
    -1.38888888888730564116e-3,
    4.16666666666665929218e-2,
)
_TAN_P = (-1.30936939181383777646e4, 1.15351664838587416140e6, -1.79565251976484877988e7)
_TAN_Q = (
    1.0,
    1.36812963470692954678e4,
    -1.32089234440210967447e6,
    2.50083801823357915839e7,
    -5.38695755929454629881e7,
)
_ATAN_P = (
    -8.750608600031904122785e-01,
    -1.615753718733365076637e01,
    -7.500855792314704667340e01,
    -1.228866684490136173410e02,
    -6.485021904942025371773e01,
)
_ATAN_Q = (
    1.0,
    2.485846490142306297962e01,
    1.650270098316988542046e02,
    4.328810604912902668951e02,
    4.853903996359136964868e02,
    1.945506571482613964425e02,
)
_HALF_PI_LOW = 6.123233995736765886130e-17
_BITS = 1280


@cache
def _scaled_quarter_pi() -> int:
    """pi / 4 * 2 ** _BITS, by Machin's formula."""

    def arccotangent(n: int) -> int:
        terms = ((1 << _BITS) // n**k // k for k in range(1, _BITS // 2, 2))
        return sum(-term if index % 2 else term for index, term in enumerate(terms))

    return 4 * arccotangent(5) - arccotangent(239)


def _reduce(x: float) -> tuple[int, float]:
    """The nearest quarter turn to a positive angle, from 0 to 3, and the angle that is left."""
    if x < 2**29:
        eighths = int(x * (4 / pi))
        eighths += eighths % 2
        for part in _QUARTER_PI:
            x -= eighths * part
        return eighths // 2 % 4, x
    numerator, denominator = x.as_integer_ratio()
    scaled = (numerator << (_BITS + 128)) // (denominator * _scaled_quarter_pi())
    eighths, rest = divmod(scaled, 1 << 128)
    dropped = max(0, rest.bit_length() - 53)
    fraction = math.ldexp(rest >> dropped, dropped - 128)
    return (eighths + 1) // 2 % 4, (fraction - eighths % 2) * (pi / 4)


def _sine(quarter: int, angle: float) -> float:
    square = angle * angle
    if quarter % 2:
        result = 1 - 0.5 * square + square * square * polynomial(square, _COS)
    else:
        result = angle + angle * square * polynomial(square, _SIN)
    return -result if quarter % 4 > 1 else result


def sin(x: float) -> float:
    return _sine(*_reduce(abs(x))) * copysign(1, x) if isfinite(x) else nan


def cos(x: float) -> float:
    if not isfinite(x):
        return nan
    quarter, angle = _reduce(abs(x))
    return _sine(quarter + 1, angle)


def tan(x: float) -> float:
    if not isfinite(x):
        return nan
    quarter, result = _reduce(abs(x))
    if (square := result * result) > 1e-14:
        result += result * (square * polynomial(square, _TAN_P) / polynomial(square, _TAN_Q))
    return (divide(-1, result) if quarter % 2 else result) * copysign(1, x)


def _small_atan(x: float) -> float:
    square = x * x
    return x * (square * polynomial(square, _ATAN_P) / polynomial(square, _ATAN_Q)) + x


def atan(x: float) -> float:
    size = abs(x)
    if size <= 0.66:
        return _small_atan(x) if x else x
    if size > 2.41421356237309504880:
        return copysign(pi / 2 - _small_atan(1 / size) + _HALF_PI_LOW, x)
    return copysign(pi / 4 + _small_atan((size - 1) / (size + 1)) + 0.5 * _HALF_PI_LOW, x)


def asin(x: float) -> float:
    size, other = abs(x), sqrt(1 - x * x)
    return copysign(pi / 2 - atan(other / size) if size > 0.7 else atan(size / other), x)


def acos(x: float) -> float:
    return pi / 2 - asin(x)


def atan2(y: float, x: float) -> float:
    if not (isfinite(x) and isfinite(y) and x and y):
        return math.atan2(y, x)
    angle = atan(y / x)
    return angle if x > 0 else angle + pi if angle <= 0 else angle - pi


def gamma(x: float) -> float:
    """It lives here because a large negative argument is reflected through the sine."""
    if x == 0 or x == math.inf:
        return copysign(math.inf, x)
    if not isfinite(x) or (x < 0 and x.is_integer()):
        return nan
    if abs(x) <= 33:
        return small_gamma(x)
    first, second = stirling(abs(x))
    if x > 0:
        return first * second
    part, whole = math.modf(-x)
    reflection = abs(x * sin(pi * (part - 1 if part > 0.5 else part)))
    signed_pi, product = pi if whole % 2 else -pi, reflection * first * second
    return signed_pi / product if isfinite(product) else signed_pi / reflection / first / second
