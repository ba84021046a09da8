"""The formats of strings that are checked. Each passes at least what the API server passes."""

from __future__ import annotations

import datetime
import ipaddress
import re
from collections.abc import Callable
from typing import NamedTuple

_BASE64 = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)"
_UUID = "-?".join(f"[0-9a-f]{{{count}}}" for count in (8, 4, 4, 4, 12))
_QUANTITY = r"\s*(?=\S)[+-]?\d*\.?\d*(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?\s*"


class Format(NamedTuple):
    passes: Callable[[str], bool]
    description: str
    remedy: str = "correct it"


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.DOTALL) is not None


def _parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def passes(text: str) -> bool:
        try:
            return bool(parse(text))
        except ValueError:
            return False

    return passes


def _date(text: str) -> object:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and datetime.date.fromisoformat(text)


def _date_time(text: str) -> object:
    date, time, *_ = text.lower().split("t")
    return _date(date) and re.fullmatch(_TIME, time)


def _unpadded(address: str) -> str:
    """Kubernetes still takes 010.0.0.1."""
    return re.sub(r"\b0+(?=\w)", "", address)


_DATE_TIME = Format(_parses(_date_time), "a time such as 2030-01-31T12:00:00Z")
_ENCODE = "encode it with @ytt:base64"
FORMATS = {
    "byte": Format(_matches(f"(?=.){_BASE64}"), "base64", _ENCODE),
    "date": Format(_parses(_date), "a date such as 2030-01-31"),
    "date-time": _DATE_TIME,
    "datetime": _DATE_TIME,
    "duration": Format(_matches(r"[+-]?0|.*\d\.?\s*[^\W\d].*"), "a duration such as 90s"),
    "ipv4": Format(
        _parses(lambda text: "." in text and ipaddress.ip_address(_unpadded(text))),
        "an IPv4 address",
    ),
    "ipv6": Format(_parses(ipaddress.IPv6Address), "an IPv6 address"),
    "cidr": Format(
        _parses(lambda text: "/" in text and ipaddress.ip_interface(_unpadded(text))),
        "a CIDR such as 10.0.0.0/16",
    ),
    "uuid": Format(_matches(f"(?i){_UUID}"), "a UUID"),
    "uri": Format(_matches(r"\*|/.*|[A-Za-z][A-Za-z0-9+.-]*:.*"), "a URI"),
    "email": Format(_matches(".+@.+"), "an email address"),
    # These two are what Go's own types read, in the built-in kinds.
    "go-bytes": Format(
        lambda text: re.fullmatch(_BASE64, re.sub("[\r\n]", "", text)) is not None,
        "base64",
        _ENCODE,
    ),
    "go-quantity": Format(_matches(_QUANTITY), "a quantity such as 500m or 1Gi"),
}
