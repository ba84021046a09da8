"""Tells the function's checks which values a simulation made up.

A placeholder for an ARN fits no ARN's pattern. That is not the template's fault, so it must be no
finding, nor a Fatal result under the input's `checks`. No request has a field to say so in.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from function.compose.config import Excuse

_excuse: ContextVar[Excuse | None] = ContextVar("excuse", default=None)


@contextmanager
def excusing(excuse: Excuse) -> Iterator[None]:
    token = _excuse.set(excuse)
    try:
        yield
    finally:
        _excuse.reset(token)


def is_excused(value: Any, is_mistyped: bool) -> bool:
    """For `Config.excuse`. Outside a simulation, nothing is."""
    excuse = _excuse.get()
    return excuse is not None and excuse(value, is_mistyped)
