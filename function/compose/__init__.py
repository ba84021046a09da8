"""One RunFunction request to one response, both as bytes. v1 and v1beta1 share the wire format.

The server's main process renders nothing, so the input model and the engine are imported only
when a name that needs them is first used.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from function.compose.config import Config, Inspection, Mode, Override, Workspace
from function.compose.errors import Cause, ComposeError
from function.compose.outcome import Finding, Outcome, Rendered
from function.compose.protocol.response import fatal_response

if TYPE_CHECKING:
    from function.compose.composer import Composer
    from function.compose.values.overrides import load_overrides

__all__ = [
    "Cause",
    "ComposeError",
    "Composer",
    "Config",
    "Finding",
    "Inspection",
    "Mode",
    "Outcome",
    "Override",
    "Rendered",
    "Workspace",
    "fatal_response",
    "load_overrides",
]

_HEAVY = {"Composer": "composer", "load_overrides": "values.overrides"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HEAVY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HEAVY[name]}"), name)
