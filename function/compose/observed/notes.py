"""What one ytt step tells the later ones, under keys of its own in the pipeline's context."""

from __future__ import annotations

from typing import Any

from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response


def read_note(request: Request, key: str) -> Any:
    """None if there is none."""
    if key.encode() not in request.context:
        return None
    return structs.at(structs.fields(request.context), (key,))


def write_note(response: Response, key: str, note: Any) -> None:
    """Replaces it. An empty one is removed."""
    if key.encode() in response.context:
        response.context = structs.without(response.context, key)
    if note:
        response.context = structs.merge(response.context, encode_plain({key: note}))
