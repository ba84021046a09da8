"""The engine's errors: those that callers get, and those that it raises inside."""

from __future__ import annotations

from typing import NamedTuple

from function.starlark import CompileError, LimitError, StarlarkError
from function.ytt.nodes import Position


class Error(Exception):
    """Why files did not render. `str()` adds the source lines, the call stack and any hint."""

    def __init__(self, message: str, position: Position | None = None, details: str = "") -> None:
        super().__init__(message, position, details)
        self.message = message
        self.position = position
        self.details = details

    def __str__(self) -> str:
        where = f"{self.position}: " if self.position else ""
        return f"{where}{self.message}\n{self.details}".rstrip()


class Failure(NamedTuple):
    """A data value that the schema or a validation refuses.

    `layer` names the `Values` that gave it, and `position` is where the broken rule is written.
    """

    path: tuple[str | int, ...]
    message: str
    layer: str | None
    position: Position | None


class ValuesError(Error):
    """Every data value that has the wrong type, or else every one that fails a validation."""

    failures: list[Failure]


class HostError(Exception):
    """Raised by a host module's function when a template calls it wrongly."""


class Mistake(StarlarkError):
    """An error in ytt's wording, which `assert.try_to` can catch, that belongs to a YAML node."""

    def __init__(self, message: str, position: Position | None, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.position = position


class Refusal(LimitError):
    """An error in our own wording, which templates therefore cannot catch."""

    def __init__(
        self, message: str, position: Position | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message)
        self.position = position
        self.hint = hint

    @staticmethod
    def of(error: StarlarkError) -> Refusal:
        position = error.position if isinstance(error, Mistake) else None
        if isinstance(error, CompileError):
            position = Position(error.path, error.line)
        return Refusal(error.message, position, error.hint)
