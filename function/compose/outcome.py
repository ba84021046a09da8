"""What running one request gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Label = Literal["success", "waiting", "fatal"]


class ExplainedValue(NamedTuple):
    """A leaf of `data.values`, such as `image.tag`, and the layer that set it."""

    path: str
    value: Any
    layer: str


@dataclass(frozen=True, slots=True)
class Outcome:
    """A response, and what logs and metrics say of it. None of that holds a secret."""

    response: bytes

    label: Label
    """`waiting` while Crossplane has yet to deliver a requirement."""

    xr: str = ""
    """`Kind/name` or `Kind/namespace/name`. Empty in an Operation."""

    tag: str = ""

    message: str = ""
    """The text of the Fatal result."""

    prints: tuple[str, ...] = ()

    cache_hits: int = 0
    cache_misses: int = 0
    """Whether the templates were already compiled. Both are 0 if the request ended before that."""

    values: tuple[ExplainedValue, ...] = ()

    remains: object = field(default=None, repr=False, compare=False)
    """What the render built, so that it is freed after the response has left, and not before."""
