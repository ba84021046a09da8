"""Values as text: `str` and `repr`."""

import re
from types import FunctionType
from typing import Any

from function.starlark import unicode, utf8
from function.starlark.floats import float_text
from function.starlark.values import TEMPLATE, Dict, List, Set, Value, key_value, type_name

_NOT_PLAIN = re.compile(r"[^ !#-\[\]-~]")
_ESCAPES = {
    point: "\\" + letter for point, letter in zip('\a\b\f\n\r\t\v"\\', 'abfnrtv"\\', strict=True)
}
_DIGITS_AT_ONCE = 600
"""CPython may be set to refuse conversions of an int with over 640 digits."""
_LARGE = 10**_DIGITS_AT_ONCE


def to_str(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return value  # type: ignore[no-any-return]
    if kind is int and -_LARGE < value < _LARGE:
        return str(value)
    return to_repr(value)


def to_repr(value: Any) -> str:
    parts: list[str] = []
    _write(value, parts, set())
    return "".join(parts)


def quote(text: str) -> str:
    """A string in double quotes, as Go's `%q` writes it."""
    if _NOT_PLAIN.search(text):
        text = utf8.encode(_NOT_PLAIN.sub(_escape, utf8.decode(text)))
    return f'"{text}"'


def _escape(match: re.Match[str]) -> str:
    point = match[0]
    number = ord(point)
    if point in _ESCAPES:
        return _ESCAPES[point]
    if number < 0x80 or 0xDC80 <= number <= 0xDCFF:
        return f"\\x{number & 0xFF:02x}"
    if unicode.is_printable(point):
        return point
    return f"\\u{number:04x}" if number < 0x10000 else f"\\U{number:08x}"


def int_text(number: int) -> str:
    if -_LARGE < number < _LARGE:
        return str(number)
    if number < 0:
        return "-" + int_text(-number)
    digits = number.bit_length() * 3 // 20
    high, low = divmod(number, 10**digits)
    return int_text(high) + int_text(low).zfill(digits)


def parse_digits(digits: str, base: int) -> int:
    """The number that `digits` spell, however many there are."""
    if len(digits) <= _DIGITS_AT_ONCE:
        return int(digits, base)
    half = len(digits) // 2
    scale: int = base**half
    return parse_digits(digits[:-half], base) * scale + parse_digits(digits[-half:], base)


def _write(value: Any, parts: list[str], open_ids: set[int]) -> None:
    # Recursion here stays within Python frames, so deep data cannot exhaust the C stack.
    kind = type(value)
    if kind is List or kind is Dict:
        opening, closing = "[]" if kind is List else "{}"
        parts.append(opening)
        if id(value) in open_ids:
            parts.append("...")
        else:
            open_ids.add(id(value))
            for position, item in enumerate(value):
                if position:
                    parts.append(", ")
                if kind is Dict:
                    _write(key_value(item), parts, open_ids)
                    parts.append(": ")
                    item = value[item]
                _write(item, parts, open_ids)
            open_ids.remove(id(value))
        parts.append(closing)
    elif kind is tuple:
        parts.append("(")
        for position, item in enumerate(value):
            if position:
                parts.append(", ")
            _write(item, parts, open_ids)
        parts.append(",)" if len(value) == 1 else ")")
    elif kind is Set:
        parts.append(f"set({to_repr(List(value.iterate()))})")
    else:
        parts.append(_leaf_text(value))


def _leaf_text(value: Any) -> str:
    kind = type(value)
    if kind is str:
        return quote(value)
    if kind is int:
        return int_text(value)
    if kind is float:
        return float_text(value)
    if kind is FunctionType:
        if TEMPLATE in value.__globals__:
            return f"<function {value.__name__.partition('(')[0]}>"
        return f"<built-in function {value.__name__}>"
    if isinstance(value, Value):
        return value.text()
    return str(value) if kind is bool or value is None else type_name(value)
