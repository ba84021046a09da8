"""What the files of one render share."""

from __future__ import annotations

from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from function.ytt.shared_items import Twins


class State:
    """Reached through `CURRENT`, since a cached schema's functions outlive the render."""

    __slots__ = ("host", "host_modules", "loaded", "replacement", "running", "twins", "used")

    def __init__(self, host: Mapping[str, Mapping[str, Any]]) -> None:
        self.host = host
        self.host_modules: dict[str, Mapping[str, Any]] = {}
        # The names that `load` was given, and the files that were rendered, loaded or read.
        self.loaded: list[str] = []
        self.used: list[str] = []
        # The files whose top level has not ended, outermost first.
        self.running: list[Any] = []
        # A result of `template.replace` that no node has taken yet.
        self.replacement: Any = None
        self.twins = Twins()


CURRENT: ContextVar[State] = ContextVar("render")
