"""Conversions to and between int and float."""

import math
import re
from typing import Any

from function.starlark.arguments import is_int32
from function.starlark.errors import StarlarkError
from function.starlark.text import parse_digits, quote
from function.starlark.values import MISSING, type_name

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_PREFIXES = {"0b": 2, "0o": 8, "0x": 16}
_RUN = r"[0-9]+(?:_[0-9]+)*"
_HEX_RUN = r"[0-9a-f]+(?:_[0-9a-f]+)*"
_DECIMAL = rf"[-+]?(?:{_RUN}(?:\.(?:{_RUN})?)?|\.{_RUN})(?:e[-+]?{_RUN})?"
_HEXADECIMAL = rf"[-+]?0x(?:_?{_HEX_RUN}(?:\.(?:{_HEX_RUN})?)?|\.{_HEX_RUN})p[-+]?{_RUN}"


def widen(number: int | float) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def truncate(value: Any, prefix: str) -> int:
    if type(value) is int:
        return value
    if type(value) is not float:
        raise StarlarkError(f"{prefix}cannot convert {type_name(value)} to int")
    if not math.isfinite(value):
        name = "infinity" if math.isinf(value) else "NaN"
        raise StarlarkError(f"{prefix}cannot convert float {name} to integer")
    return int(value)


def to_int(value: Any, base: Any = MISSING) -> int:
    if type(value) is str:
        if base is MISSING:
            plain = len(value) < 20 and value.isascii() and value.isdigit()
            return int(value) if plain else _parse_int(value, 10)
        if not is_int32(base) or not (base == 0 or 2 <= base <= 36):
            raise StarlarkError("int: base must be an integer >= 2 && <= 36")
        return _parse_int(value, base)
    if base is not MISSING:
        raise StarlarkError("int: can't convert non-string with explicit base")
    return int(value) if type(value) is bool else truncate(value, "int: ")


def _parse_int(text: str, base: int) -> int:
    digits = (text[1:] if text.startswith(("+", "-")) else text).lower()
    prefixed = _PREFIXES.get(digits[:2]) if len(digits) > 2 else None
    if prefixed:
        base, digits = base or prefixed, digits[2:]
        valid = base == prefixed
    elif base == 0 and len(digits) > 1 and digits[0] == "0":
        valid, digits = not digits.strip("0"), "0"
    else:
        base, valid = base or 10, True
    if not valid or not digits or digits.strip(_DIGITS[: base or 10]):
        raise StarlarkError(f"int: invalid literal with base {base}: {text}")
    number = parse_digits(digits, base or 10)
    return -number if text[0] == "-" else number


def to_float(value: Any = 0.0) -> float:
    if type(value) in (int, float, bool):
        return widen(value)
    if type(value) is not str:
        raise StarlarkError(f"float got {type_name(value)}, want number or string")
    text, problem = value.lower(), "value out of range"
    if re.fullmatch("[-+]?inf(?:inity)?|nan", text):
        return float(text)
    try:
        if re.fullmatch(_DECIMAL, text):
            if math.isfinite(number := float(text)):
                return number
        elif re.fullmatch(_HEXADECIMAL, text):
            return float.fromhex(text.replace("_", ""))
        else:
            problem = "invalid syntax"
    except OverflowError:
        pass
    raise StarlarkError(f"float: strconv.ParseFloat: parsing {quote(value)}: {problem}")
