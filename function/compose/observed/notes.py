"""What one ytt step tells the later ones, under keys of its own in the pipeline's context."""

from __future__ import annotations

from typing import Any

from function.compose.observed.marks import PREFIX
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response

WAITING = PREFIX + "waiting"
"""The resources that wait. One that is withheld is otherwise invisible to later steps."""

DOUBTS = PREFIX + "doubts"
"""What of the context is in doubt, the fields that are kept, and the objects that were missed."""

COPIES = PREFIX + "renaming"
"""The copies of objects that are sent for a moment, and so have no mark."""

CONDITION = PREFIX + "condition/"
"""With a condition's type: each step's view of that condition."""

UNDO = PREFIX + "undo"
"""For the same step's next call: how to take back what this call wrote to the context."""


def read_note(request: Request, key: str) -> Any:
    """None if there is none."""
    if key.encode() not in request.context:
        return None
    return structs.at(structs.fields(request.context), (key,))


def write_note(response: Response, key: str, note: Any) -> None:
    """Replaces it. An empty one is removed."""
    if key.encode() in response.context:
        others = {k: v for k, v in structs.fields(response.context).items() if k != key}
        response.context = structs.from_fields(others)
    if note:
        response.context = structs.merge(response.context, encode_plain({key: note}))
