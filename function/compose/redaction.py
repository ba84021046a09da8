"""Keeps credentials and connection details out of everything that people and logs see.

A template can encode a secret, and an error can quote the result, so `a'b: c` may arrive as
`"'a''b: c'\\n"` or as `a%27b%3A+c`. There are too many combinations to list. The message is decoded
instead, one layer after another, and what gave rise to a secret is hidden.
"""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from typing import Any
from urllib.parse import unquote_to_bytes

from function.compose.limits import MAX_MESSAGE_LENGTH
from function.compose.protocol import structs, wire
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response
from function.wording import Advice

REDACTED = "[redacted]"
_SECRET = b"\x06Secret"

# A shorter secret, such as a port, is hidden only where it is a whole word.
_LONG = 6
# Encodings within each other, as in a quoted URL that holds JSON.
_LAYERS = 3
# How much of a message is searched. The rest is dropped.
_SEARCHED = 8 * MAX_MESSAGE_LENGTH
# A template can take a secret apart: a line of a key, a field of JSON, the password in a URL.
_PIECE = re.compile(r"""[^\s"'\\,{}\[\]=\x00-\x1f\x7f\ufffd]{8,}""")
_KEY_OF_MAP = re.compile(rb'"[^"]*"\s*:\s*\{')
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s@]+)@")
_BACKSLASH = re.compile(
    rb"\\(?:x[0-9a-fA-F]{2}|(?:u[dD][89abAB][0-9a-fA-F]{2}\\)?u[0-9a-fA-F]{4}"
    rb"|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4}|[0abtnvfre\"'/\\N_LP])"
)
_LETTERS = dict(zip("0abtnvfreN_LP", "\0\a\b\t\n\v\f\r\x1b\x85\xa0\u2028\u2029", strict=True))

Span = tuple[int, int]
Decoder = tuple[re.Pattern[bytes], Callable[[re.Match[bytes]], bytes]]


class Secrets:
    """Finds given secrets in any text."""

    def __init__(self, secrets: Iterable[bytes]) -> None:
        forms = {form for secret in set(secrets) for form in _forms(secret) if form.strip()}
        self.longest = max(map(len, forms), default=0)
        self._by_start: dict[bytes, list[bytes]] = {}
        for form in forms:
            if len(form) >= _LONG:
                self._by_start.setdefault(form[:_LONG], []).append(form)
        short = sorted((form for form in forms if len(form) < _LONG), key=len, reverse=True)
        words = b"|".join(map(re.escape, short)) or b"(?!)"
        self._words = re.compile(rb"(?<![^\W_])(?:%s)(?![^\W_])" % words)

    def holds(self, text: str) -> bool:
        return any(self._find(text.encode(errors="replace")))

    def text(self, text: str, shown: int | None = None) -> str:
        """The text, or its first `shown` bytes, with a mark in place of each secret."""
        data = text.encode(errors="replace")
        hidden = bytearray(len(data))
        for start, end in self._find(data):
            hidden[start:end] = b"\1" * (end - start)
        runs = re.finditer(b"(\0+)|\1+", hidden[:shown])
        return "".join(
            data[run.start() : run.end()].decode(errors="replace") if run[1] else REDACTED
            for run in runs
        )

    def _find(self, data: bytes, layers: int = _LAYERS) -> Iterator[Span]:
        if not self.longest:
            return
        yield from (found.span() for found in self._words.finditer(data))
        for start in range(len(data) - _LONG + 1):
            for form in self._by_start.get(data[start : start + _LONG], ()):
                if data.startswith(form, start):
                    yield start, start + len(form)
        for decoded, decoder in _decodings(data).items() if layers else ():
            if spans := set(self._find(decoded, layers - 1)):
                origins = _origins(data, decoder)
                yield from ((origins[start][0], origins[end - 1][1]) for start, end in spans)


class Redactor:
    """Most responses have no message, so the secrets are gathered only when there is one."""

    def __init__(self, request: Request, response: Response) -> None:
        self._request = request
        self._response = response

    def text(self, text: str) -> str:
        """Also cut to the length that a condition can hold."""
        # An encoded secret that starts in the searched part ends within this margin.
        margin = 16 * self._secrets.longest
        shown = self._secrets.text(text[: _SEARCHED + margin], _SEARCHED)
        whole = len(shown) <= MAX_MESSAGE_LENGTH and len(text) <= _SEARCHED
        shown = shown if whole else shown[:MAX_MESSAGE_LENGTH] + "..."
        if isinstance(text, Advice) and all(self.text(it) == it for it in (text.word, text.meant)):
            return text.within(shown)
        return shown

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    @cached_property
    def _secrets(self) -> Secrets:
        return Secrets(
            [*dict(self._response.composite.details).values(), *secrets_in(self._request)]
        )


def secrets_in(request: Request) -> Iterator[bytes]:
    message = request.message
    for credentials in message.credentials.values():
        for key, value in credentials.credential_data.data.items():
            # The registries' names are no secret, and a failed fetch has to say them.
            yield _KEY_OF_MAP.sub(b"{", value) if key == ".dockerconfigjson" else value
    resources = [message.observed.composite, message.desired.composite]
    resources += (*request.observed.values(), *request.desired.values())
    for answers in (*message.required_resources.values(), *message.extra_resources.values()):
        resources += answers.items
    for resource in resources:
        if details := resource.connection_details:
            yield from details.values()
        yield from _secret_data(resource.resource)
    yield from _secret_data(request.context)  # where function-extra-resources puts what it fetches


def _secret_data(struct: bytes) -> Iterator[bytes]:
    """Of each Secret at any depth, such as the one that provider-kubernetes' Object wraps."""
    pending = [wire.Value(struct_value=struct)] if _SECRET in struct else []
    while pending:
        value = pending.pop()
        if _SECRET in value.list_value:
            pending += wire.ListValue.FromString(value.list_value).values
        elif _SECRET in value.struct_value:
            level = structs.fields(value.struct_value)
            pending += level.values()
            if structs.text(level, "kind") != "Secret":
                continue
            for each in structs.child(level, "stringData").values():
                yield each.string_value.encode()
            for each in structs.child(level, "data").values():
                with suppress(ValueError):
                    yield b64decode(each.string_value)


def _forms(secret: bytes) -> Iterator[bytes]:
    """What a template can make of a secret, and no decoding of a message undoes."""
    for data in secret, *_decodings(secret):
        text = data.decode(errors="replace")
        # Go's JSON replaces each byte that is not UTF-8, and Python each broken sequence.
        each_replaced = re.sub("[\udc80-\udcff]", "\ufffd", data.decode(errors="surrogateescape"))
        texts = [text, text.strip(), each_replaced, data.decode("latin-1")]
        texts += _PIECE.findall(text) + _URL_PASSWORD.findall(text)
        texts += [line for line in map(str.strip, text.splitlines()) if len(line) >= _LONG]
        yield data
        yield from map(str.encode, texts)
    yield b64encode(secret)
    yield b64encode(secret, b"-_").rstrip(b"=")
    yield b64encode(secret).rstrip(b"=")
    # Within longer base64, such as that of "user:password", it can start at any of three offsets.
    for offset in range(3):
        for alphabet in b"+/", b"-_":
            encoded = b64encode(bytes(offset) + secret, alphabet)
            core = encoded[(offset * 4 + 2) // 3 : (offset + len(secret)) * 4 // 3]
            if len(core) >= _LONG:
                yield core


def _unescape(found: re.Match[bytes], *, hex_is_byte: bool) -> bytes:
    """`\\xe9` is a byte in Starlark's strings, and a character in YAML's."""
    escape = found[0].decode()
    if len(escape) == 2:
        return _LETTERS.get(escape[1], escape[1]).encode()
    if escape[1] == "x" and hex_is_byte:
        return bytes.fromhex(escape[2:])
    units = found[0].decode("unicode_escape").encode("utf-16", "surrogatepass")
    return units.decode("utf-16", "replace").encode()


def _base64_text(found: re.Match[bytes]) -> bytes:
    """Most long words are not base64, and would decode to something that is not text."""
    try:
        return b64decode(found[0] + b"==", b"-_").decode().encode()
    except ValueError:
        return found[0]


_DECODERS: tuple[Decoder, ...] = (
    (_BACKSLASH, partial(_unescape, hex_is_byte=True)),
    (_BACKSLASH, partial(_unescape, hex_is_byte=False)),
    (re.compile(rb"%[0-9a-fA-F]{2}"), lambda found: unquote_to_bytes(found[0])),
    (
        re.compile(rb"%[0-9a-fA-F]{2}|\+"),
        lambda found: unquote_to_bytes(found[0].replace(b"+", b" ")),
    ),
    (re.compile(b"''"), lambda _: b"'"),
    # YAML indents the lines of a text, and breaks those of `!!binary`.
    (re.compile(b"(?:\n|\xe2\x80[\xa8\xa9]) *"), lambda _: b""),
    (re.compile(rb"[A-Za-z0-9+/_-]{8,}"), _base64_text),
)


def _decodings(data: bytes) -> dict[bytes, Decoder]:
    """What else `data` may stand for, and the decoder that says so."""
    found = {pattern.sub(decode, data): (pattern, decode) for pattern, decode in _DECODERS}
    found.pop(data, None)
    return found


def _origins(data: bytes, decoder: Decoder) -> list[Span]:
    """For each byte that the decoder gives, the part of `data` that it came from."""
    pattern, decode = decoder
    origins: list[Span] = []
    done = 0
    for found in pattern.finditer(data):
        if (decoded := decode(found)) != found[0]:
            origins += ((index, index + 1) for index in range(done, found.start()))
            origins += [found.span()] * len(decoded)
            done = found.end()
    return origins + [(index, index + 1) for index in range(done, len(data))]
