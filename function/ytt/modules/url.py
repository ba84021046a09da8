"""`@ytt:url`. Python's urllib accepts more URLs than ytt, and prints them otherwise.

A URL is split by RFC 3986's grammar, and then each part is checked. `assert.try_to` lets a
template read the first fault, so the checks have the wording and the precedence seen in ytt.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from ipaddress import ip_address
from typing import Any
from urllib import parse as urllib

from function.starlark.errors import StarlarkError
from function.starlark.text import quote
from function.starlark.values import Dict, List, Set, elements, mapping_items
from function.ytt.convert import to_tree
from function.ytt.errors import Refusal
from function.ytt.fragment import go_data_type
from function.ytt.modules.arguments import Parsed, Stateless, exported, method, string
from function.ytt.nodes import GO_ARRAY, GO_MAP

# After appendix B of the RFC. To ytt, three slashes with no scheme before them begin a path.
_PARTS = re.compile(
    r"""(?: (?P<scheme> [A-Za-z][A-Za-z0-9+.-]* ) : )?
        (?: (?!\A///) // (?: (?P<user> [^/?#]* ) @ )? (?P<host> [^/?#]* ) )?
        (?P<path> [^?#]* ) (?P<query> (?: \? [^#]* )? ) \#? (?P<fragment> .* )""",
    re.VERBOSE | re.DOTALL,
)
_HOST = re.compile(r"(?:\[(?P<literal>.*)\]|(?P<name>.*(?=:)|.*))(?P<port>.*)", re.DOTALL)
_BAD_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2}).{0,2}", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_USER = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=%@:-]*")
_PORT = re.compile(r"(:[0-9]*)?")
_HOST_MARKS = "!$&'()*+,;=:[]<>\""
_HOST_CHARACTER = f"[A-Za-z0-9._~{re.escape(_HOST_MARKS)}-]"
_NAME_ESCAPES = re.compile("[%\x80-\xff]")
_ZONE_ESCAPES = re.compile(f"[% ]|{_HOST_CHARACTER}")
_HOST_UNIT = re.compile(r"%.{0,2}|[\x00-\x7f]", re.DOTALL)
# A path or fragment of only these characters is printed as it was written.
_WELL_ESCAPED = re.compile(r"[A-Za-z0-9._~!$&'()*+,;=:@\[\]%/?-]*")


def _escape(text: str, safe: str) -> str:
    """A byte string with `%XX` for all but letters, digits, `-._~` and the `safe` characters."""
    return urllib.quote(text, safe, encoding="latin-1")


def _unescape(text: str) -> str:
    """The bytes that a string's `%XX` stand for."""
    for fault in _escape_faults(text):
        raise StarlarkError(fault)
    return urllib.unquote(text, "latin-1")


@dataclass
class _Url:
    """`tail` is the query and fragment with their marks. It and `path` are escaped."""

    scheme: str = ""
    user: tuple[str, str | None] | None = None
    host: str = ""
    path: str = ""
    tail: str = ""
    has_authority: bool = False

    def user_text(self) -> str:
        return ":".join(_escape(part, "$&+,;=") for part in self.user or () if part is not None)

    def hostname(self) -> str:
        name = re.sub(r":[0-9]*\Z", "", self.host)
        return name[1:-1] if name.startswith("[") and name.endswith("]") else name

    def text(self) -> str:
        start = self.scheme and self.scheme + ":"
        if self.host or self.user or (self.has_authority and self.scheme and self.path):
            user = self.user_text() + "@" if self.user else ""
            start += f"//{user}{_escape(self.host, _HOST_MARKS)}"
        elif not start and ":" in self.path.partition("/")[0]:
            start = "./"
        return start + self.path + self.tail


def _parse_url(text: str) -> _Url:
    """A byte string's parts, or ytt's error."""
    scheme, user, host, path, query, fragment = _split(_PARTS, text)
    # The path of mailto:a%b is nobody's to check or to escape.
    opaque = bool(scheme) and host is None and not path.startswith("/")
    reference = text.partition("#")[0]
    for fault in _faults(reference, user, host, "" if opaque else path):
        raise StarlarkError(f"parse {quote(reference)}: {fault}")
    for fault in _escape_faults(fragment):
        raise StarlarkError(f"parse {quote(text)}: {fault}")
    name, colon, password = (user or "").partition(":")
    return _Url(
        scheme=(scheme or "").lower(),
        user=None if user is None else (_unescape(name), _unescape(password) if colon else None),
        host=_unescape(host or ""),
        path=path if opaque else _escaped(path, "$&+,/:;=@"),
        tail=query + (fragment and "#" + _escaped(fragment, "$&+,/:;=?@!()*")),
        has_authority=host is not None,
    )


def _split(pattern: re.Pattern[str], text: str) -> tuple[Any, ...]:
    match = pattern.fullmatch(text)
    assert match, "every text has these parts"
    return match.groups()


def _escaped(text: str, safe: str) -> str:
    return text if _WELL_ESCAPED.fullmatch(text) else _escape(_unescape(text), safe)


def _faults(reference: str, user: str | None, host: str | None, path: str) -> Iterator[str]:
    if _CONTROL.search(reference):
        yield "net/url: invalid control character in URL"
    if path.startswith(":"):
        yield "missing protocol scheme"
    if ":" in path.partition("/")[0]:
        yield "first path segment in URL cannot contain colon"
    yield from _host_faults(host or "")
    if not _USER.fullmatch(user or ""):
        yield "net/url: invalid userinfo"
    for part in (*(user or "").split(":", 1), path):
        yield from _escape_faults(part)


def _escape_faults(text: str) -> Iterator[str]:
    return (f"invalid URL escape {quote(bad[0])}" for bad in _BAD_ESCAPE.finditer(text))


def _host_faults(host: str) -> Iterator[str]:
    if "[" in host[1:]:
        yield "invalid IP-literal"
    if host.startswith("[") and "]" not in host:
        yield "missing ']' in host"
    literal, name, port = _split(_HOST, host)
    if not _PORT.fullmatch(port):
        yield f"invalid port {quote(port)} after host"
    if literal is None:
        yield from _character_faults(name + port, _NAME_ESCAPES)
    else:
        address = literal.partition("%25")[0]
        zone = literal.removeprefix(address)
        yield from _character_faults(address, _NAME_ESCAPES)
        yield from _character_faults(zone, _ZONE_ESCAPES)
        yield from _address_faults(_unescape(address), _unescape(zone))


def _character_faults(text: str, may_be_escaped: re.Pattern[str]) -> Iterator[str]:
    for unit in _HOST_UNIT.findall(text):
        if not unit.startswith("%"):
            if not re.match(_HOST_CHARACTER, unit):
                yield f"invalid character {quote(unit)} in host name"
        elif _BAD_ESCAPE.match(unit) or not may_be_escaped.match(_unescape(unit)):
            yield f"invalid URL escape {quote(unit)}"


def _address_faults(address: str, zone: str) -> Iterator[str]:
    """What stands in brackets is an IPv6 address. `zone` is empty, or begins with its `%`."""
    try:
        if ip_address(address + (zone if len(zone) < 2 else "%zone")).version == 4:
            yield "invalid IP-literal"
    except ValueError:
        literal = address + zone
        if re.search("[.:%]", literal):  # ytt says more than we can of what is wrong with it.
            raise Refusal(f"url.parse: the host [{literal}] is not an IPv6 address") from None
        yield f"invalid host: ParseAddr({quote(literal)}): unable to parse IP"


def _escape_query(text: str) -> str:
    return _escape(text, " ").replace(" ", "+")


def _unescape_query(text: str) -> str:
    _unescape(text)  # An error quotes the text as it was written.
    return _unescape(text.replace("+", " "))


@exported("url.path_segment_encode", 1)
def _path_segment_encode(text: Any) -> str:
    return _escape(string(text), "$&+:=@")


@exported("url.path_segment_decode", 1)
def _path_segment_decode(text: Any) -> str:
    return _unescape(string(text))


@exported("url.query_param_value_encode", 1)
def _query_param_value_encode(text: Any) -> str:
    return _escape_query(string(text))


@exported("url.query_param_value_decode", 1)
def _query_param_value_decode(text: Any) -> str:
    return _unescape_query(string(text))


@exported("url.query_params_encode", 1)
def _query_params_encode(params: Any) -> str:
    to_tree(params)  # It refuses what is not data.
    _expect(params, GO_MAP, "argument to be a map")
    pairs = []
    for key, values in mapping_items(params) or ():
        _expect(key, "string", "map key to be string")
        _expect(values, GO_ARRAY, "map value to be array")
        for value in elements(values) or ():
            _expect(value, "string", "array value to be string")
            pairs.append((key, value))
    pairs.sort(key=lambda pair: pair[0])
    return "&".join(f"{_escape_query(key)}={_escape_query(value)}" for key, value in pairs)


def _expect(value: Any, wanted: str, description: str) -> None:
    found = GO_ARRAY if type(value) is Set else go_data_type(value)
    if found != wanted:
        raise StarlarkError(f"expected {description}, but was {found}")


@exported("url.query_params_decode", 1)
def _query_params_decode(text: Any) -> Dict:
    params: dict[str, List] = {}
    for pair in filter(None, re.split("[&;]", string(text))):
        key, _, value = pair.partition("=")
        params.setdefault(_unescape_query(key), List()).append(_unescape_query(value))
    return Dict(sorted(params.items()))


@exported("url.parse", 1)
def _parse(text: Any) -> Parsed:
    return _url_value(_parse_url(string(text)))


def _url_value(url: _Url) -> Parsed:
    user = url.user and Parsed(
        "url.user", name=url.user[0], password=url.user[1], string=method("string", url.user_text)
    )
    return Parsed(
        "url.value",
        user=user,
        without_user=method("url.value.without_user", lambda: _url_value(replace(url, user=None))),
        string=method("url.value.string", url.text),
        hostname=method("url.value.hostname", url.hostname),
    )


URL = Stateless(
    "url",
    _path_segment_encode,
    _path_segment_decode,
    _query_param_value_encode,
    _query_param_value_decode,
    _query_params_encode,
    _query_params_decode,
    _parse,
)
