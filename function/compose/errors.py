"""The error of this layer."""

from typing import NamedTuple

from function.errors import UserError


class Cause(NamedTuple):
    """One of the mistakes that an error's text lists, without its place or the quoted source."""

    text: str

    places: tuple[tuple[str, int], ...] = ()
    """Its template and line, and then those of the calls that led there."""

    finding: str = ""
    """Its name, if it is one."""

    value: tuple[str | int, ...] | None = None
    """The path of a value that was refused, from the top of the object that gave it."""

    advice: str = ""
    """An `Advice`, if one word is at fault."""

    gist: str = ""
    """The text without its hints, which depend on who ran the template, if it may have some."""


class Stop(NamedTuple):
    """Where and how a render failed, as far as that is known."""

    causes: tuple[Cause, ...] = ()
    is_deliberate: bool = False
    missing_key: str | None = None


class ComposeError(UserError):
    """A mistake in a request, a template or a setting. Its text says where, and what to do."""

    stop = Stop()

    def __init__(self, message: str, advice: str = "", field: tuple[str | int, ...] = ()) -> None:
        """`field` is the path of what is wrong in the step's input, if something is."""
        super().__init__(message, advice=advice)
        self.field = field

    @property
    def advice(self) -> str:
        return self.mistakes[0].advice

    def at(self, stop: Stop) -> "ComposeError":
        self.stop = stop
        return self
