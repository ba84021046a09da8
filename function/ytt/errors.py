"""The engine's errors: those that callers get, and those that it raises inside."""

from __future__ import annotations

from copy import copy
from typing import Any, NamedTuple, NoReturn

from function.starlark.errors import CompileError, LimitError, StarlarkError
from function.starlark.values import FIELD, Value
from function.wording import Advice
from function.ytt.nodes import Position


class Unmatched(NamedTuple):
    """What an overlay document looked for, when it found the wrong number of documents.

    `subsets` holds the arguments of its `overlay.subset` matchers. `functions` holds, for each
    function that it matches by, the file and the strings in the tuples and dicts that it closes
    over. `documents` are those that it looked at. All are plain Python data.
    """

    subsets: list[Any]
    functions: list[tuple[str, list[str]]]
    documents: list[Any]


class Error(Exception):
    """Why files did not render. `str()` adds the source lines, the call stack and any hint.

    A host that knows more than the engine can give a better hint, from `absent_value`, a top-level
    key that a template read and `data.values` lacks, and from `unmatched`.
    """

    absent_value: str | None = None
    unmatched: Unmatched | None = None

    is_deliberate = False
    """Whether a template called `fail`."""

    missing_key: str | None = None
    """The one that a dict or a format lacked."""

    uses_none = False
    """Whether None stood where another value had to."""

    advice = ""
    """An `Advice`, if one word is at fault."""

    lacks_file = False
    """Whether a template named a file or a library that was not given."""

    stack: tuple[Position, ...] = ()
    """The calls that led to it, innermost first."""

    notes: tuple[str, ...] = ()
    """Such as `hint: did you mean "size"?`."""

    def __init__(self, message: str, position: Position | None = None, quoted: str = "") -> None:
        super().__init__(message, position, quoted)
        self.message = message
        self.position = position
        self._quoted = quoted

    def __str__(self) -> str:
        where = f"{self.position}: " if self.position else ""
        below = filter(None, (self._quoted, *(f"    {note}" for note in self.notes)))
        return "\n".join((where + self.message, *below)).rstrip()

    def with_hint(self, hint: str) -> Error:
        """The same error, with this hint ahead of any that it has."""
        hinted = copy(self)
        hinted.notes = (f"hint: {hint}", *self.notes)
        hinted.advice = hint if isinstance(hint, Advice) else self.advice
        return hinted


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

    unmatched: tuple[Any, list[Any]] | None = None
    """An overlay document's matcher, and the trees in which it found the wrong number."""

    def __init__(self, message: str, position: Position | None, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.position = position


class Refusal(LimitError):
    """An error in our own wording, which templates therefore cannot catch."""

    passed_try_to = False

    is_in_run = False
    """Whether one call added its node with others, and so has the line of the first of them."""

    def __init__(
        self, message: str, position: Position | None = None, hint: str | None = None
    ) -> None:
        super().__init__(message, hint)
        self.position = position

    @staticmethod
    def of(error: StarlarkError) -> Refusal:
        position = error.position if isinstance(error, Mistake) else None
        if isinstance(error, CompileError):
            position = Position(error.path, error.line)
        return Refusal(error.message, position, error.hint)


OUR_WORDING = "\u0127"
"""Stands in the message of an error that a template can catch, but whose text we cannot give as ytt
does, and so in any message that quotes it. No byte string holds this character."""


class UnreadableText(Value):
    """Stands for such a message. It is true and it is not None. Any other use of it is refused.

    value, error = assert.try_to(lambda: toml.decode(text))
    if error: ...               the same as in ytt
    message: #@ error           refused, since ytt's TOML parser words it differently
    """

    __slots__ = ("_message",)

    def __init__(self, message: str) -> None:
        self._message = message

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise Refusal(
            f"{self._message}\nytt words this error differently, so its text cannot be read",
            hint="test it with `if error:` or `error != None`, and write a message of your own",
        )

    text = key = attr_names = length = iterate = index = contains = as_tree = _refuse
    # An operation that fails on this value names its type, and so is refused too.
    type_name = property(_refuse)

    def __getattr__(self, name: str) -> Any:
        return self._refuse() if name[:1] == FIELD else object.__getattribute__(self, name)

    def __eq__(self, other: object) -> bool:
        return self._refuse() if type(other) is str else self is other

    __hash__ = Value.__hash__
