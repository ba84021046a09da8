"""exp, log, pow and their kin, rounded as the official ytt rounds them on amd64.

C's library differs from Go's in the last digit for many arguments, and that digit is printed, or
decides a `floor`. So these use the approximations that Go uses: fdlibm's logarithm, Shibata's
exponential, and Cephes for the rest. The order of operations decides the rounding: keep it.
"""

from __future__ import annotations

import math
from fractions import Fraction
from math import copysign, inf, isfinite, isinf, isnan, nan

LN2 = math.log(2)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_LOG_ODD = (
    1.479819860511658591e-01,
    1.818357216161805012e-01,
    2.857142874366239149e-01,
    6.666666666666735130e-01,
)
_LOG_EVEN = (1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)
_SINH_P = (
    -0.2630563213397497062819489e2,
    -0.2894211355989563807284660366e4,
    -0.8991272022039509355398013511e5,
    -0.6307673640497716991184787251e6,
)
_SINH_Q = (
    1.0,
    -0.173678953558233699533450911e3,
    0.1521517378790019070696485176e5,
    -0.6307673640497716991212077277e6,
)
_TANH_P = (-9.64399179425052238628e-1, -9.92877231001918586564e1, -1.61468768441708447952e3)
_TANH_Q = (1.0, 1.12811678491632931402e2, 2.23548839060100448583e3, 4.84406305325125486048e3)
_GAMMA_P = (
    1.60119522476751861407e-04,
    1.19135147006586384913e-03,
    1.04213797561761569935e-02,
    4.76367800457137231464e-02,
    2.07448227648435975150e-01,
    4.94214826801497100753e-01,
    9.99999999999999996796e-01,
)
_GAMMA_Q = (
    -2.31581873324120129819e-05,
    5.39605580493303397842e-04,
    -4.45641913851797240494e-03,
    1.18139785222060435552e-02,
    3.58236398605498653373e-02,
    -2.34591795718243348568e-01,
    7.14304917030273074085e-02,
    1.0,
)
_STIRLING = (
    7.87311395793093628397e-04,
    -2.29549961613378126380e-04,
    -2.68132617805781232825e-03,
    3.47222221605458667310e-03,
    8.33333333333482257126e-02,
)
_TINY, _HUGE = 2.0**-28, 2.0**28


def polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    """Horner's rule, with the highest power first."""
    total = coefficients[0]
    for coefficient in coefficients[1:]:
        total = total * x + coefficient
    return total


def divide(a: float, b: float) -> float:
    """IEEE division, which gives an infinity or NaN where Python raises."""
    return a / b if b else a * copysign(inf, b)


def sqrt(x: float) -> float:
    return nan if x < 0 else math.sqrt(x)


def _scale(x: float, exponent: int) -> float:
    try:
        return math.ldexp(x, exponent)
    except OverflowError:
        return copysign(inf, x)


def _fused(a: float, b: float, c: float) -> float:
    """a * b + c with one rounding."""
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def exp(x: float) -> float:
    if not -746 < x < 710:
        return x if isnan(x) else inf if x > 0 else 0.0
    twos = round(x * (1 / LN2))
    if twos > 1023:
        return inf
    x = _fused(-twos, 0.69314718055966295651160180568695068359375, x)
    x = _fused(-twos, 0.28235290563031577122588448175013436025525412068e-12, x) / 16
    series = 0.0
    for term in range(8, 0, -1):
        series = _fused(series, x, 1 / math.factorial(term))
    x *= series
    for _ in range(3):
        x *= x + 2
    return _scale(_fused(x, x + 2, 1), twos)


def _log_parts(f: float) -> tuple[float, float]:
    """Half of f squared, and the rest of the difference between log(1 + f) and f."""
    s = f / (2 + f)
    square, half = s * s, 0.5 * f * f
    fourth = square * square
    rest = square * polynomial(fourth, _LOG_ODD) + fourth * polynomial(fourth, _LOG_EVEN)
    return half, s * (half + rest)


def log(x: float) -> float:
    if not 0 < x < inf:
        return -inf if x == 0 else inf if x > 0 else nan
    fraction, twos = math.frexp(x)
    if twos < -1021:  # ytt reads a subnormal number's bits as a normal one's.
        fraction, twos = 0.5 + math.ldexp(x, 1021), -1022
    if fraction <= math.sqrt(0.5):
        fraction, twos = fraction * 2, twos - 1
    half, rest = _log_parts(fraction - 1)
    return twos * _LN2_HIGH - ((half - (rest + twos * _LN2_LOW)) - (fraction - 1))


def _log1p(x: float) -> float:
    """log(1 + x), for a finite x that is not negative."""
    if x < 2.0**-29:
        return x - x * x * 0.5
    f, twos, lost = x, 0, 0.0
    if x >= math.sqrt(2) - 1:
        whole = 1 + x
        fraction, twos = math.frexp(whole)
        if x < 2.0**53:
            lost = (1 - (whole - x) if twos > 1 else x - (whole - 1)) / whole
        if fraction < math.sqrt(0.5):
            fraction, twos = fraction * 2, twos - 1
        f = fraction - 1
    s, half = f / (2 + f), 0.5 * f * f
    mixed = (*(c for pair in zip(_LOG_ODD, _LOG_EVEN, strict=False) for c in pair), _LOG_ODD[-1])
    rest = s * (half + s * s * polynomial(s * s, mixed))
    if twos == 0:
        return f - (half - rest)
    return twos * _LN2_HIGH - ((half - (rest + (twos * _LN2_LOW + lost))) - f)


def power(x: float, y: float) -> float:
    if x == 0 and y < 0:
        return copysign(inf, x) if y % 2 == 1 else inf
    if x in (0, 1) or y in (0, 1) or not (isfinite(x) and isfinite(y)):
        return math.pow(x, y)
    if abs(y) == 0.5:
        return sqrt(x) if y > 0 else 1 / sqrt(x)
    part, whole = math.modf(abs(y))
    if part and x < 0:
        return nan
    if whole >= 2.0**63:
        return 1.0 if x == -1 else 0.0 if (abs(x) < 1) == (y > 0) else inf
    if part > 0.5:
        part, whole = part - 1, whole + 1
    result, twos = exp(part * log(x)) if part else 1.0, 0
    square, square_twos = math.frexp(x)
    for bit in reversed(f"{int(whole):b}"):
        if bit == "1":
            result, twos = result * square, twos + square_twos
        square, carried = math.frexp(square * square)
        square_twos = 2 * square_twos + carried
    return _scale(result, twos) if y > 0 else _scale(1 / result, -twos)


def hypot(x: float, y: float) -> float:
    if not (isfinite(x) and isfinite(y) and x and y):
        return math.hypot(x, y)
    small, large = sorted((abs(x), abs(y)))
    ratio = small / large
    return large * math.sqrt(1 + ratio * ratio)


def sinh(x: float) -> float:
    if abs(x) > 0.5:
        grown = exp(abs(x))
        return copysign((grown - 1 / grown) * 0.5, x)
    return polynomial(x * x, _SINH_P) * x / polynomial(x * x, _SINH_Q)


def cosh(x: float) -> float:
    grown = exp(abs(x))
    return (grown + 1 / grown) * 0.5


def tanh(x: float) -> float:
    if abs(x) >= 0.625:
        return copysign(1 - 2 / (exp(2 * abs(x)) + 1), x)
    square = x * x
    return x and x + x * square * polynomial(square, _TANH_P) / polynomial(square, _TANH_Q)


def asinh(x: float) -> float:
    size = abs(x)
    if not _TINY <= size < inf:
        return x
    if size > _HUGE:
        return copysign(log(size) + LN2, x)
    if size > 2:
        return copysign(log(2 * size + 1 / (sqrt(x * x + 1) + size)), x)
    return copysign(_log1p(size + x * x / (1 + sqrt(1 + x * x))), x)


def acosh(x: float) -> float:
    if not x >= 1:
        return nan
    if x >= _HUGE:
        return log(x) + LN2
    if x > 2:
        return log(2 * x - 1 / (x + sqrt(x * x - 1)))
    above = x - 1
    return _log1p(above + sqrt(2 * above + above * above))


def atanh(x: float) -> float:
    size = abs(x)
    if not size < 1:
        return copysign(inf, x) if size == 1 else nan
    if size < _TINY:
        return x
    twice = size + size
    ratio = twice + twice * size / (1 - size) if size < 0.5 else twice / (1 - size)
    return copysign(0.5 * _log1p(ratio), x)


def stirling(x: float) -> tuple[float, float]:
    """Two factors of gamma(x) for a large x, whose product may overflow."""
    if x > 200:
        return inf, 1.0
    series = 2.506628274631000502417 * (1 + 1 / x * polynomial(1 / x, _STIRLING))
    if x > 143.01608:
        root = power(x, 0.5 * x - 0.25)
        return root, root / exp(x) * series
    return power(x, x - 0.5) / exp(x), series


def small_gamma(x: float) -> float:
    """gamma(x) up to 33 either way, where x is not a pole."""
    product = 1.0
    while x >= 3:
        x -= 1
        product *= x
    while x < 2:
        if abs(x) < 1e-9:
            return divide(product, (1 + 0.5772156649015329 * x) * x)
        product /= x
        x += 1
    if x == 2 or isinf(product):
        return product
    return product * polynomial(x - 2, _GAMMA_P) / polynomial(x - 2, _GAMMA_Q)
