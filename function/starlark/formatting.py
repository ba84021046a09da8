"""`text.format(...)` and `text % values`."""

import re
from functools import lru_cache
from typing import Any

from function.starlark import unicode, utf8
from function.starlark.errors import MissingKey, StarlarkError
from function.starlark.floats import float_text, shortest
from function.starlark.numbers import truncate, widen
from function.starlark.text import int_text, quote, to_repr, to_str
from function.starlark.values import MISSING, Dict, is_mapping, type_name

Field = tuple[str, int | str | None, str]
"""Literal text, then the argument's index or keyword, then "s", "r" or else an error message.

With no argument, the error comes at once. With one, a missing argument is the earlier error.
"""

_CACHED_LENGTH = 2_000
_PIECE = re.compile(r"[^{}]+|\{\{|\}\}|\{[^}]*\}|[{}]")
_NO_WIDTH = "ytt's formats have no width, precision or flags"


def format_string(text: str, /, *args: Any, **kwargs: Any) -> str:
    fields, tail = _cached_fields(text) if len(text) < _CACHED_LENGTH else parse_fields(text)
    parts: list[str] = []
    for literal, key, conversion in fields:
        if key is None:
            raise StarlarkError(conversion)
        if isinstance(key, str):
            if key not in kwargs:
                raise MissingKey(f"format: {_unknown_keyword(key)}", key)
            value = kwargs[key]
        elif key < len(args):
            value = args[key]
        else:
            raise StarlarkError("format: tuple index out of range")
        if conversion not in ("s", "r"):
            raise StarlarkError(conversion, _NO_WIDTH)
        parts += (literal, to_str(value) if conversion == "s" else to_repr(value))
    parts.append(tail)
    return "".join(parts)


def parse_fields(text: str) -> tuple[list[Field], str]:
    """The fields of a format, and the text after them. A malformed field is the last."""
    fields: list[Field] = []
    literal, automatic, manual = "", 0, False
    for piece in _PIECE.findall(text):
        if piece in ("{", "}"):
            problem = "unmatched '{'" if piece == "{" else "single '}'"
            return [*fields, ("", None, f"format: {problem} in format")], ""
        if piece[0] != "{" or piece == "{{":
            literal += piece[0] if piece[0] in "{}" else piece
            continue
        name, bang, conversion = piece[1:-1].partition("!")
        if bang:
            conversion, _, spec = conversion.partition(":")
        else:
            name, _, spec = name.partition(":")
            conversion = "s"
        key = _index(name) if name else automatic
        automatic += not name
        manual |= bool(name) and key is not None
        if automatic and manual:
            modes = ("automatic field numbering", "manual field specification")
            before, after = modes if name else modes[::-1]
            return [*fields, ("", None, f"format: cannot switch from {before} to {after}")], ""
        if spec:
            conversion = f"format spec features not supported in replacement fields: {spec}"
        elif conversion not in ("s", "r"):
            conversion = f"format: unknown conversion {quote(conversion)}"
        fields.append((literal, name if key is None else key, conversion))
        literal = ""
    return fields, literal


_cached_fields = lru_cache(maxsize=512)(parse_fields)


def _index(name: str) -> int | None:
    """A field's number. ytt adds it up in 64 bits, and on overflow takes it for a keyword."""
    number = 0
    for digit in name:
        if digit not in "0123456789":
            return None
        number = (number * 10 + int(digit)) % (1 << 64)
        if number >= 1 << 63:
            return None
    return number


def _unknown_keyword(name: str) -> str:
    if "." in name:
        return f"attribute syntax x.y is not supported in replacement fields: {name}"
    if "[" in name:
        return f"element syntax a[i] is not supported in replacement fields: {name}"
    return "nested replacement fields not supported" if "{" in name else f"keyword {name} not found"


_CONVERSION = re.compile(r"%(?:%()|(?:\(([^)]*)(\)?))?(.?))", re.DOTALL)


def interpolate(text: str, values: Any) -> str:
    args = values if type(values) is tuple else (values,)
    pieces = _CONVERSION.split(text)
    parts = [pieces[0]]
    used = 0
    for start in range(1, len(pieces), 5):
        percent, key, closed, letter, literal = pieces[start : start + 5]
        if percent is None:
            if key is not None:
                value = _keyed(values, key, closed)
            elif used < len(args):
                value = args[used]
            else:
                raise StarlarkError("not enough arguments for format string")
            used += 1
        parts += ("%" if percent is not None else _convert(letter, value), literal)
    if used < len(args):
        raise StarlarkError("too many arguments for format string")
    return "".join(parts)


def _keyed(values: Any, key: str, closed: str) -> Any:
    if not closed:
        raise StarlarkError("incomplete format key")
    if not is_mapping(values):
        raise StarlarkError("format requires a mapping")
    try:
        value = values.get(key, MISSING) if type(values) is Dict else values.lookup(key)
    except StarlarkError:
        value = MISSING
    if value is MISSING:
        raise MissingKey(f"key not found: {key}", key)
    return value


def _convert(letter: str, value: Any) -> str:
    if letter == "s":
        return to_str(value)
    if letter == "r":
        return to_repr(value)
    if not letter:
        raise StarlarkError("incomplete format")
    if letter in "dioxX":
        number = truncate(value, f"%{letter} format requires integer: ")
        return int_text(number) if letter in "di" else format(number, letter)
    if letter in "efgEFG":
        if type(value) not in (int, float):
            raise StarlarkError(f"%{letter} format requires float, not {type_name(value)}")
        return _float(widen(value), letter)
    if letter == "c":
        return _character(value)
    if letter == "%":
        return letter
    raise StarlarkError(f"unknown conversion %{utf8.encode(letter)}", _NO_WIDTH)


def _float(number: float, letter: str) -> str:
    if letter not in "gG":
        return float_text(number, letter)
    return shortest(number) if letter == "g" else shortest(number).replace("e", "E")


def _character(value: Any) -> str:
    if type(value) is int:
        if not 0 <= value <= 0x10FFFF:
            message = f"%c format requires a valid Unicode code point, got {int_text(value)}"
            raise StarlarkError(message)
        return unicode.from_code_point(value)
    if type(value) is not str:
        message = f"%c format requires int or single-character string, not {type_name(value)}"
        raise StarlarkError(message)
    if len(points := unicode.code_points(value)) != 1:
        raise StarlarkError("%c format requires a single-character string")
    return utf8.encode(points)
