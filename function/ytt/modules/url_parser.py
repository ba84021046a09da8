"""Parses and prints URLs as ytt does. Python's urllib accepts more, and prints them otherwise."""

from __future__ import annotations

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib import parse as urllib

from function.starlark import StarlarkError, quote
from function.ytt.errors import Refusal

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]*):")
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2}).{0,2}", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_USER = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=%@:-]*")
_PORT = re.compile(r"(:[0-9]*)?")
_HOST_MARKS = "!$&'()*+,;=:[]<>\""
_HOST_CHARACTER = re.compile(f"[A-Za-z0-9._~{re.escape(_HOST_MARKS)}-]")
_HOST_UNIT = re.compile(r"%.{0,2}|[\x00-\x7f]", re.DOTALL)
# A path or fragment of only these characters is printed as it was written.
_WELL_ESCAPED = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=:@\[\]%/?-]*")


def escape(text: str, safe: str) -> str:
    """A byte string with `%XX` for all but letters, digits, `-._~` and the `safe` characters."""
    return urllib.quote(text, safe, encoding="latin-1")


def unescape(text: str) -> str:
    """The bytes that a string's `%XX` stand for."""
    if bad := _BAD_ESCAPE.search(text):
        raise StarlarkError(f"invalid URL escape {quote(bad[0])}")
    return urllib.unquote(text, "latin-1")


@dataclass
class Url:
    """`tail` is the query and fragment with their marks. It and `path` are escaped."""

    scheme: str = ""
    user: tuple[str, str | None] | None = None
    host: str = ""
    path: str = ""
    tail: str = ""
    has_authority: bool = False

    def user_text(self) -> str:
        return ":".join(escape(part, "$&+,;=") for part in self.user or () if part is not None)

    def hostname(self) -> str:
        name = re.sub(r":[0-9]*\Z", "", self.host)
        return name[1:-1] if name.startswith("[") and name.endswith("]") else name

    def text(self) -> str:
        start = self.scheme and self.scheme + ":"
        if self.host or self.user or (self.has_authority and self.scheme and self.path):
            user = self.user_text() + "@" if self.user else ""
            start += f"//{user}{escape(self.host, _HOST_MARKS)}"
        elif not start and ":" in self.path.partition("/")[0]:
            start = "./"
        return start + self.path + self.tail


def parse_url(text: str) -> Url:
    """A byte string's parts, or ytt's error."""
    subject, _, fragment = text.partition("#")
    try:
        url = _parse_reference(subject)
        subject = text
        if fragment:
            url.tail += "#" + _escaped(fragment, "$&+,/:;=?@!()*")
    except StarlarkError as error:
        raise StarlarkError(f"parse {quote(subject)}: {error.message}") from None
    return url


def _parse_reference(text: str) -> Url:
    if _CONTROL.search(text):
        raise StarlarkError("net/url: invalid control character in URL")
    if text.startswith(":"):
        raise StarlarkError("missing protocol scheme")
    rest, mark, query = text.partition("?")
    url = Url(tail=mark + query)
    if scheme := _SCHEME.match(rest):
        url.scheme, rest = scheme[1].lower(), rest[scheme.end() :]
        if not rest.startswith("/"):
            url.path = rest
            return url
    if ":" in rest.partition("/")[0]:
        raise StarlarkError("first path segment in URL cannot contain colon")
    if rest.startswith("//") and (url.scheme or not rest.startswith("///")):
        authority, slash, rest = rest[2:].partition("/")
        rest = slash + rest
        user, at, host = authority.rpartition("@")
        url.has_authority, url.host = True, _parse_host(host)
        if at:
            if not _USER.fullmatch(user):
                raise StarlarkError("net/url: invalid userinfo")
            name, colon, password = user.partition(":")
            url.user = unescape(name), unescape(password) if colon else None
    url.path = _escaped(rest, "$&+,/:;=@")
    return url


def _escaped(text: str, safe: str) -> str:
    plain = unescape(text)
    return text if _WELL_ESCAPED.fullmatch(text) else escape(plain, safe)


def _parse_host(text: str) -> str:
    if "[" in text[1:]:
        raise StarlarkError("invalid IP-literal")
    if not text.startswith("["):
        _check_port(text[text.rfind(":") :] if ":" in text else "")
        return _unescape_host(text)
    literal, bracket, port = text[1:].rpartition("]")
    if not bracket:
        raise StarlarkError("missing ']' in host")
    _check_port(port)
    address, mark, zone = literal.partition("%25")
    address = _unescape_host(address)
    literal = address + _unescape_host(mark + zone, in_zone=True)
    try:
        version = ip_address(address + (mark and "%" + (zone and "zone"))).version
    except ValueError:
        if re.search("[.:%]", literal):  # ytt says more than we can of what is wrong with it.
            raise Refusal(f"url.parse: the host [{literal}] is not an IPv6 address") from None
        message = f"invalid host: ParseAddr({quote(literal)}): unable to parse IP"
        raise StarlarkError(message) from None
    if version == 4:
        raise StarlarkError("invalid IP-literal")
    return f"[{literal}]{port}"


def _check_port(port: str) -> None:
    if not _PORT.fullmatch(port):
        raise StarlarkError(f"invalid port {quote(port)} after host")


def _unescape_host(text: str, in_zone: bool = False) -> str:
    for unit in _HOST_UNIT.findall(text):
        plain = unescape(unit)
        if plain == unit:
            if not _HOST_CHARACTER.match(unit):
                raise StarlarkError(f"invalid character {quote(unit)} in host name")
        elif plain != "%" and not (
            (plain == " " or _HOST_CHARACTER.match(plain)) if in_zone else plain >= "\x80"
        ):
            raise StarlarkError(f"invalid URL escape {quote(unit)}")
    return unescape(text)
