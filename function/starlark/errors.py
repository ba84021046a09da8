"""What a template can get wrong, and how far it may go."""

import re
from typing import Any

MAX_NESTING = 1_000
"""Levels of a syntax tree. Each bracket, block, `elif` and operator in a chain is one."""

MAX_FRAMES = 210_000
"""Python frames in a run: 100,000 recursive calls, with a comprehension between each two."""

MAX_CALLBACKS = 1_000
"""Nested loads, calls by builtins, and calls with `*` or `**`. Each of these takes C stack."""

MAX_KEY_DEPTH = 9
"""Tuples within tuples in a dict key. ytt cannot compare deeper ones, so it never finds them."""

# Templates can read these words, so they are ytt's, and fixed.
_USES_NONE = re.compile(
    r"operation NoneType\[|operand NoneType|NoneType (?:value is not|has no)|(?: in|got) NoneType"
)


class StarlarkError(Exception):
    """A template's mistake. `assert.try_to` gives templates `message`, so it has ytt's wording.

    `hint` is our own advice, for people only. Both are byte strings.
    """

    subject: tuple[Any, Any] | None = None
    """A value and what it lacked, for a host that can give a better hint."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    @property
    def uses_none(self) -> bool:
        """Whether None was indexed, iterated or searched, or given for another type."""
        return bool(_USES_NONE.search(self.message))


class Failed(StarlarkError):
    """What a template raises on purpose."""


class MissingFile(StarlarkError):
    """A file or a library that a template names, and that was not given."""


class MissingKey(StarlarkError):
    def __init__(self, message: str, key: Any, hint: str | None = None) -> None:
        super().__init__(message, hint)
        self.key = key


class CompileError(StarlarkError):
    """A mistake found before the file runs. `column` counts from 1, and is 0 when unknown."""

    def __init__(
        self, message: str, path: str, line: int, column: int = 0, hint: str | None = None
    ) -> None:
        super().__init__(message, hint)
        self.path = path
        self.line = line
        self.column = column


class LimitError(Exception):
    """A run went past one of our limits. ytt has none, so templates must not catch this."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
