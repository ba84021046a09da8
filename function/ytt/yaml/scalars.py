"""What a YAML scalar means to ytt: YAML 1.1 booleans, Go's numbers, tags and strict mode."""

from __future__ import annotations

import binascii
import math
import re
from typing import Any

TAG_PREFIX = "tag:yaml.org,2002:"
INT_MIN, INT_MAX, UINT_MAX = -(2**63), 2**63 - 1, 2**64 - 1

WORDS: dict[str, Any] = {
    spelling: value
    for value, spellings in [
        (True, "y Y yes Yes YES true True TRUE on On ON"),
        (False, "n N no No NO false False FALSE off Off OFF"),
        (None, "~ null Null NULL "),
        (math.nan, ".nan .NaN .NAN"),
        (math.inf, ".inf .Inf .INF +.inf +.Inf +.INF"),
        (-math.inf, "-.inf -.Inf -.INF"),
    ]
    for spelling in spellings.split(" ")
}
NUMBER_STARTS = frozenset("+-.0123456789")

_INT = re.compile(r"([-+]?)(0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9][0-9]{0,19})")
_SIGNED_BINARY = re.compile(r"0b[-+][01]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(_[0-9]+)*([eE][-+]?[0-9]+(_[0-9]+)*)?")
_CLOCK = r"(?:[01]?[0-9]|2[0-3]):[0-5]?[0-9]:[0-5]?[0-9](?:[.,][0-9]+)?"
_ZONE = r"(?:Z|[-+](?:[01][0-9]|2[0-4]):(?:[0-5][0-9]|60))"
_TIMESTAMP = re.compile(
    rf"([0-9]{{4}})-(0?[1-9]|1[0-2])-([0-9]{{1,2}})(?:[Tt]{_CLOCK}{_ZONE}| +{_CLOCK})?"
)
_STRICT_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)((?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)")
_BASE64 = re.compile(r"(?>[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")
_KINDS = {bool: "bool", int: "int", float: "float", str: "str", type(None): "null"}


def resolve(text: str) -> Any:
    """The value of a plain scalar with no tag. Timestamps stay strings."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in NUMBER_STARTS:
        return text
    bare = text.replace("_", "")
    if text[0] == ".":
        return _finite(bare, text) if _FRACTION.fullmatch(text) else text
    if match := _INT.fullmatch(bare):
        sign, digits = match.groups()
        number = int(bare, 8 if digits[0] == "0" and digits.isdigit() else 0)
        if INT_MIN <= number <= (INT_MAX if sign else UINT_MAX):
            return number
    elif _SIGNED_BINARY.fullmatch(bare) and INT_MIN <= int(bare[2:], 2) <= INT_MAX:
        return int(bare[2:], 2)
    return _finite(bare, text) if _FLOAT.fullmatch(bare) else text


def _finite(digits: str, otherwise: str) -> float | str:
    number = float(digits)
    return otherwise if math.isinf(number) else number


def is_timestamp(text: str) -> bool:
    """Whether ytt's parser takes the text for a date or a time."""
    match = _TIMESTAMP.fullmatch(text)
    if not match:
        return False
    year, month, day = map(int, match.groups())
    leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    return 1 <= day <= (31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)[month - 1]


def resolve_tagged(text: str, tag: str) -> Any:
    """The value of a scalar with a tag, or a ValueError. An unknown tag leaves a string."""
    wanted = tag[len(TAG_PREFIX) :] if tag.startswith(TAG_PREFIX) else ""
    if wanted == "binary":
        encoded = text.replace("\n", "").replace("\r", "")
        if not _BASE64.fullmatch(encoded):
            raise ValueError("!!binary value contains invalid base64 data")
        return binascii.a2b_base64(encoded).decode("latin-1")
    if wanted not in ("bool", "int", "float", "null", "timestamp"):
        return text
    value = resolve(text)
    found = _KINDS[type(value)]
    if found == wanted or (wanted == "timestamp" and is_timestamp(text)):
        return value
    if (found, wanted) == ("int", "float") and value <= INT_MAX:
        return float(value)
    raise ValueError(f"cannot decode !!{found} `{text}` as a !!{wanted}")


def resolve_strictly(text: str) -> Any:
    """The value of a plain scalar under `--strict`, or a ValueError if it is ambiguous."""
    value = resolve(text)
    if text in ("", "true", "false"):
        return value
    if match := _STRICT_NUMBER.fullmatch(text):
        if type(value) is (float if match[1] else int):
            return value
        problem = f"Parsing {'float' if match[1] else 'int'} '{text}': value out of range"
    elif type(value) is not str or is_timestamp(text):
        kind = "timestamp" if type(value) is str else _KINDS[type(value)]
        problem = f"Found '{text}' ambigious (could be !!str or !!{kind})"
    elif any(map(str.isspace, text.encode("latin-1").decode())):
        problem = f"Strings with whitespace must be explicitly quoted: '{text}'"
    elif ":" in text:
        problem = f"Strings with colon must be explicitly quoted: '{text}'"
    elif "---" in text:
        problem = f"Strings with triple-dash must be explicitly quoted: '{text}'"
    else:
        return value
    raise ValueError(f"Strict parsing: {problem}")
