"""`@ytt:base64`."""

import binascii
import re
from typing import Any

from function.starlark.errors import StarlarkError
from function.ytt.modules.arguments import Stateless, exported, string, switch

_DIGITS = {False: re.compile(r"[A-Za-z0-9+/\r\n]*"), True: re.compile(r"[A-Za-z0-9_\r\n-]*")}


@exported("base64.encode", 1, keywords=True)
def _encode(options: dict[str, Any], text: Any) -> str:
    encoded = binascii.b2a_base64(string(text).encode("latin-1"), newline=False).decode()
    if switch(options, "url"):
        encoded = encoded.replace("+", "-").replace("/", "_")
    return encoded.rstrip("=") if switch(options, "raw") else encoded


@exported("base64.decode", 1, keywords=True)
def _decode(options: dict[str, Any], text: Any) -> str:
    string(text)
    match = _DIGITS[switch(options, "url")].match(text)
    assert match
    digits = match[0].replace("\n", "").replace("\r", "")
    fault = _fault(text, match.end(), len(digits) % 4, switch(options, "raw"))
    if fault is not None:
        raise StarlarkError(f"illegal base64 data at input byte {fault}")
    return binascii.a2b_base64(digits.replace("-", "+").replace("_", "/") + "==").decode("latin-1")


def _fault(text: str, end: int, spare: int, raw: bool) -> int | None:
    """Where ytt finds fault with what follows the digits, which leave `spare` after their fours."""
    if end == len(text):
        return end - spare if spare == 1 or (spare and not raw) else None
    if raw or spare < 2 or text[end] != "=":
        return end
    rest = text[end + 1 :].lstrip("\r\n")
    if spare == 2:
        if not rest.startswith("="):
            return len(text) - len(rest) - bool(rest)
        rest = rest[1:].lstrip("\r\n")
    return len(text) - len(rest) if rest else None


BASE64 = Stateless("base64", _encode, _decode)
