"""Keeps credentials and connection details out of everything that people and logs see."""

from __future__ import annotations

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from function.compose.limits import MAX_MESSAGE_LENGTH
from function.compose.protocol import structs
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response

REDACTED = "[redacted]"

# A shorter secret, such as a port, is hidden only where it is a whole word.
_LONG = 6
# A template can take a secret apart: a line of a key, a field of JSON, the password in a URL.
_PIECE = re.compile(r"""[^\s"'\\,{}\[\]=\x00-\x1f\x7f\ufffd]{8,}""")
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s@]+)@")


class Redactor:
    """Most responses have no message, so the secrets are gathered only when there is one."""

    def __init__(self, request: Request, response: Response) -> None:
        self._request = request
        self._response = response

    def text(self, text: str) -> str:
        """Also cut to the length that a condition can hold."""
        hidden = bytearray(len(text))
        for form in self._forms:
            if form in text:
                pattern = re.escape(form)
                if len(form) < _LONG:
                    pattern = rf"(?<![^\W_]){pattern}(?![^\W_])"
                for found in re.finditer(pattern, text):
                    hidden[found.start() : found.end()] = b"\1" * len(form)
        shown = [
            text[run.start() : run.end()] if run[1] else REDACTED
            for run in re.finditer(b"(\0+)|\1+", hidden)
        ]
        text = "".join(shown).encode(errors="replace").decode()
        return text if len(text) <= MAX_MESSAGE_LENGTH else text[:MAX_MESSAGE_LENGTH] + "..."

    def data(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.data(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.data(item) for item in value]
        return self.text(value) if isinstance(value, str) else value

    @cached_property
    def _forms(self) -> set[str]:
        secrets = {*dict(self._response.composite.details).values(), *_secrets(self._request)}
        return {form for secret in secrets for form in _forms(secret) if form.strip()}


def _secrets(request: Request) -> Iterator[bytes]:
    message = request.message
    for credentials in message.credentials.values():
        yield from credentials.credential_data.data.values()
    resources = [message.observed.composite, message.desired.composite]
    resources += (*request.observed.values(), *request.desired.values())
    for answers in (*message.required_resources.values(), *message.extra_resources.values()):
        resources += answers.items
    for resource in resources:
        if details := resource.connection_details:
            yield from details.values()
        yield from _secret_data(resource.resource)


def _secret_data(struct: bytes) -> Iterator[bytes]:
    """A v2 XR's connection details are a composed Secret."""
    if (
        b"\x06Secret" not in struct
        or structs.text(top := structs.fields(struct), "kind") != "Secret"
    ):
        return
    for value in structs.child(top, "stringData").values():
        yield value.string_value.encode()
    for value in structs.child(top, "data").values():
        with suppress(ValueError):
            yield b64decode(value.string_value)


def _forms(secret: bytes) -> Iterator[str]:
    """The ways in which a secret can show in a message."""
    text = secret.decode(errors="replace")
    for whole in text, text.strip(), secret.decode("latin-1"):
        yield whole
        yield (quoted := json.dumps(whole, ensure_ascii=False)[1:-1])
        yield re.sub("[<>&]", lambda found: f"\\u{ord(found[0]):04x}", quoted)  # as Go's JSON
    yield json.dumps(text)[1:-1]
    yield repr(secret)[2:-1]
    yield from _PIECE.findall(text)
    yield from _URL_PASSWORD.findall(text)
    yield b64encode(secret).decode()
    # Within longer base64, such as that of "user:password", it can start at any of three offsets.
    for offset in range(3):
        encoded = b64encode(bytes(offset) + secret).decode()
        core = encoded[(offset * 4 + 2) // 3 : (offset + len(secret)) * 4 // 3]
        if len(core) >= _LONG:
            yield core
            yield core.replace("+", "-").replace("/", "_")
