"""Code points within byte strings, classed and mapped as ytt does."""

import re
import unicodedata
from bisect import bisect
from itertools import accumulate

from function.starlark.unicode_table import ADDED, PRINTABLE_RUNS
from function.starlark.utf8 import decode, encode

_PRINTABLE_EDGES = list(accumulate(map(int, PRINTABLE_RUNS.split())))

REPLACEMENT = "\ufffd"
SPACES = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)


def code_points(text: str) -> str:
    """The code points of a byte string, with U+FFFD for each invalid byte."""
    return text if text.isascii() else re.sub("[\udc80-\udcff]", REPLACEMENT, decode(text))


def from_code_point(number: int) -> str:
    return encode(REPLACEMENT if 0xD800 <= number <= 0xDFFF else chr(number))


def is_letter(point: str) -> bool:
    return category(point)[0] == "L"


def is_digit(point: str) -> bool:
    return category(point) == "Nd"


def is_printable(point: str) -> bool:
    return bisect(_PRINTABLE_EDGES, ord(point)) % 2 == 1


def category(point: str) -> str:
    """The general category, which is right for letters and digits."""
    if not is_printable(point):
        return "Cn"
    found = unicodedata.category(point)
    if found == "Cn":
        for name, ranges in ADDED.items():
            if any(low <= ord(point) <= high for low, high in ranges):
                return name
    return found


def is_cased(point: str) -> bool:
    """Whether another code point differs from this one only in case."""
    if point in "\u0130\u0131":  # The Turkish dotted and dotless i map to ASCII, but not back.
        return False
    return point == "\xdf" or to_upper(point) != point or to_lower(point) != point


def to_upper(point: str) -> str:
    upper = point.upper()
    return _if_known(upper, point) if len(upper) == 1 else to_title(point)


def to_title(point: str) -> str:
    title = point.title()
    return _if_known(title, point) if len(title) == 1 else point


def to_lower(point: str) -> str:
    return _if_known(point.lower()[0], point)


def _if_known(mapped: str, point: str) -> str:
    """`mapped`, unless the pair comes from a later Unicode than ytt's."""
    return mapped if mapped == point or (is_printable(mapped) and is_printable(point)) else point
