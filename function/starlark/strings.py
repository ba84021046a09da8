"""The methods of strings.

Python's own methods agree with ytt's on ASCII, apart from white space. Other text is decoded first.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any

from function.starlark import unicode
from function.starlark.arguments import (
    int_argument,
    iterable_argument,
    span,
    string_argument,
    wrong_type,
)
from function.starlark.errors import StarlarkError
from function.starlark.formatting import format_string
from function.starlark.text import quote
from function.starlark.unicode import SPACES, code_points
from function.starlark.utf8 import decode, encode
from function.starlark.values import List, Value, type_name

Method = Callable[..., Any]


class _View(Value):
    """What `elems`, `elem_ords`, `codepoints` and `codepoint_ords` give."""

    __slots__ = ("method", "string", "type_name")

    def __init__(self, string: str, method: str) -> None:
        self.string, self.method = string, method
        self.type_name = "elems" if method.startswith("elem") else "codepoints"

    def text(self) -> str:
        return f"{quote(self.string)}.{self.method}()"

    def key(self) -> Any:
        raise StarlarkError(f"unhashable: {self.type_name}")

    def __eq__(self, other: object) -> bool:
        return type(other) is _View and (self.string, self.method) == (other.string, other.method)

    def iterate(self) -> Iterable[Any]:
        if self.method == "codepoints":
            return map(encode, decode(self.string))
        if self.method == "elems":
            return iter(self.string)
        return map(ord, self.string if self.method == "elem_ords" else code_points(self.string))


def _view(name: str) -> Method:
    return lambda text: _View(text, name)


def lower(text: str) -> str:
    return text.lower() if text.isascii() else _mapped(unicode.to_lower, text)


def upper(text: str) -> str:
    return text.upper() if text.isascii() else _mapped(unicode.to_upper, text)


def _mapped(convert: Callable[[str], str], text: str) -> str:
    return encode("".join(map(convert, code_points(text))))


def capitalize(text: str) -> str:
    points = code_points(text)
    return points and encode(unicode.to_title(points[0])) + lower(encode(points[1:]))


def title(text: str) -> str:
    points, in_word = [], False
    for point in code_points(text):
        points.append(unicode.to_lower(point) if in_word else unicode.to_title(point))
        in_word = unicode.is_cased(points[-1])
    return encode("".join(points))


def _every(test: Callable[[str], bool]) -> Method:
    return lambda text: text != "" and all(map(test, code_points(text)))


def _unchanged_by(convert: Callable[[str], str]) -> Method:
    return lambda text: convert(text) == text and any(map(unicode.is_cased, code_points(text)))


def istitle(text: str) -> bool:
    cased = in_word = False
    for point in code_points(text):
        kind = unicode.category(point)
        starts_word = "A" <= point <= "Z" or kind == "Lt"
        if in_word if starts_word else kind == "Lu" or (kind == "Ll" and not in_word):
            return False
        in_word = starts_word or kind == "Ll"
        cased |= in_word
    return cased


def count(text: str, part: Any, start: Any = None, end: Any = None) -> int:
    string_argument("count", 1, part)
    low, high = span(start, end, len(text), "count: ")
    return text.count(part, low, high) if part else len(decode(text[low:high])) + 1


def _finder(name: str) -> Method:
    search = str.rfind if name[0] == "r" else str.find

    def find(text: str, part: Any, start: Any = None, end: Any = None) -> int:
        string_argument(name, 1, part)
        found = search(text, part, *span(start, end, len(text), f"{name}: "))
        if found < 0 and name.endswith("index"):
            raise StarlarkError(f"{name}: substring not found")
        return found

    return find


def _affix_test(name: str, test: Callable[[str, str], bool]) -> Method:
    def has_affix(text: str, affix: Any, start: Any = None, end: Any = None) -> bool:
        if start is not None or end is not None:
            text = text[slice(*span(start, end, len(text), f"{name}: "))]
        if type(affix) is str:
            return test(text, affix)
        if type(affix) is not tuple:
            raise StarlarkError(f"{name}: got {type_name(affix)}, want string or tuple of string")
        for number, choice in enumerate(affix):
            if type(choice) is not str:
                message = f"{name}: want string, got {type_name(choice)}, for element {number}"
                raise StarlarkError(message)
            if test(text, choice):
                return True
        return False

    return has_affix


def join(separator: str, parts: Any) -> str:
    items = parts if type(parts) is List else list(iterable_argument("join", parts))
    try:
        return separator.join(items)
    except TypeError:
        kind = next(type_name(item) for item in items if type(item) is not str)
        hint = "convert the items with [str(x) for x in ...]"
        raise StarlarkError(f"join: in list, want string, got {kind}", hint) from None


def _stripper(name: str, native: Callable[[str, str], str]) -> Method:
    def strip(text: str, characters: Any = "") -> str:
        cut = code_points(string_argument(name, 1, characters)) or SPACES
        if text.isascii():
            return native(text, cut)
        if unicode.REPLACEMENT in cut:  # Each invalid byte counts as U+FFFD.
            cut += "".join(map(chr, range(0xDC80, 0xDD00)))
        return encode(native(decode(text), cut))

    return strip


def _partitioner(name: str, native: Callable[[str, str], tuple[str, str, str]]) -> Method:
    def partition(text: str, separator: Any) -> tuple[str, str, str]:
        if not string_argument(name, 1, separator):
            raise StarlarkError(f"{name}: empty separator")
        return native(text, separator)

    return partition


def replace(text: str, old: Any, new: Any, limit: Any = -1) -> str:
    string_argument("replace", 1, old)
    string_argument("replace", 2, new)
    int_argument("replace", 3, limit)
    if old:
        return text.replace(old, new, limit)
    return encode(decode(text).replace("", decode(new), limit))


def split(text: str, separator: Any = None, limit: Any = -1) -> List:
    if type(separator) is str and separator and type(limit) is int and limit == -1:
        return List(text.split(separator))
    _check_split("split", separator, limit)
    if separator:
        return List(text.split(separator, limit))
    return List(map(encode, _words(decode(text), limit)))


def rsplit(text: str, separator: Any = None, limit: Any = -1) -> List:
    _check_split("rsplit", separator, limit)
    if not separator:
        return List([encode(word[::-1]) for word in _words(decode(text)[::-1], limit)][::-1])
    # ytt finds the separators from the left, which shows when they overlap.
    parts = text.split(separator)
    if 0 <= limit < len(parts):
        excess = len(parts) - limit
        parts[:excess] = [separator.join(parts[:excess])]
    return List(parts)


def _check_split(name: str, separator: Any, limit: Any) -> None:
    int_argument(name, 2, limit)
    if separator == "":
        raise StarlarkError("split: empty separator")
    if separator is not None and type(separator) is not str:
        raise StarlarkError(f"split: got {type_name(separator)} for separator, want string")


def _words(points: str, limit: int) -> list[str]:
    words: list[str] = []
    for match in re.finditer(f"[^{SPACES}]+", points):
        if len(words) == limit:
            return [*words, points[match.start() :]]
        words.append(match[0])
    return words


def splitlines(text: str, keep_ends: Any = False) -> List:
    if type(keep_ends) is not bool:
        raise wrong_type("splitlines", 1, keep_ends, "bool")
    *ended, last = text.split("\n")
    lines = List([line + "\n" for line in ended] if keep_ends else ended)
    if last:
        lines.append(last)
    return lines


METHODS: dict[str, Method] = {
    **{name: _view(name) for name in ("elems", "elem_ords", "codepoints", "codepoint_ords")},
    **{name: _finder(name) for name in ("find", "rfind", "index", "rindex")},
    "capitalize": capitalize,
    "count": count,
    "endswith": _affix_test("endswith", str.endswith),
    "format": format_string,
    "isalnum": _every(lambda point: unicode.is_letter(point) or unicode.is_digit(point)),
    "isalpha": _every(unicode.is_letter),
    "isdigit": _every(unicode.is_digit),
    "islower": _unchanged_by(lower),
    "isspace": _every(SPACES.__contains__),
    "istitle": istitle,
    "isupper": _unchanged_by(upper),
    "join": join,
    "lower": lower,
    "lstrip": _stripper("lstrip", str.lstrip),
    "partition": _partitioner("partition", str.partition),
    "replace": replace,
    "rpartition": _partitioner("rpartition", str.rpartition),
    "rsplit": rsplit,
    "rstrip": _stripper("rstrip", str.rstrip),
    "split": split,
    "splitlines": splitlines,
    "startswith": _affix_test("startswith", str.startswith),
    "strip": _stripper("strip", str.strip),
    "title": title,
    "upper": upper,
}
