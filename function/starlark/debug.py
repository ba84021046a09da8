"""Turns Python's exceptions and tracebacks back into a template's terms."""

import re
import sys
from collections.abc import Iterable
from traceback import walk_stack, walk_tb
from types import FrameType
from typing import Any, NamedTuple

from function.starlark.attributes import no_attribute
from function.starlark.calls import RENAMED, Signature, mismatch, not_callable
from function.starlark.errors import LimitError, StarlarkError
from function.starlark.pyast import INLINE
from function.starlark.values import FIELD, TEMPLATE, TYPE_NAMES
from function.wording import Advice

CAPTURED = "$captured"
"""In a file's Python globals: the names of the variables, globals aside, that closures hold."""


class Frame(NamedTuple):
    path: str
    line: int
    function: str
    """A byte string: the function's name, "lambda" or "<toplevel>"."""


def frames(error: BaseException) -> list[Frame]:
    """The template calls that were under way, outermost first."""
    return _template_frames(walk_tb(error.__traceback__))


def current_frames() -> list[Frame]:
    """The template calls that are under way now, outermost first."""
    return _template_frames(reversed(list(walk_stack(sys._getframe()))))


def _template_frames(python_frames: Iterable[tuple[FrameType, int]]) -> list[Frame]:
    stack: list[Frame] = []
    for frame, line in python_frames:
        if TEMPLATE in frame.f_globals:
            code = frame.f_code
            name = code.co_name.partition("(")[0]
            if name.startswith(INLINE) and stack:
                name = stack.pop().function
            stack.append(Frame(code.co_filename, line, name))
    return stack


def translate(error: BaseException) -> StarlarkError | None:
    """The template error that `error` is or stands for. None if templates must not catch it."""
    if isinstance(error, StarlarkError):
        return error
    translated = None
    if isinstance(error, AttributeError):
        if error.name and error.name[0] == FIELD:
            translated = no_attribute(error.obj, error.name[1:])
    elif isinstance(error, TypeError) and _raising_file(error):
        translated = _bad_call(str(error))
    elif isinstance(mistake := unassigned(error), StarlarkError):
        translated = mistake
    return translated and translated.with_traceback(error.__traceback__)


def _raising_file(error: BaseException) -> dict[str, Any] | None:
    """The Python globals of the template whose own code raised it."""
    names = [frame.f_globals for frame, _ in walk_tb(error.__traceback__)]
    return names[-1] if names and TEMPLATE in names[-1] else None


def unassigned(error: BaseException) -> StarlarkError | LimitError | None:
    """The error for reading a variable too early, if that is what happened.

    If a closure holds the variable, ytt goes on with no value, so no template may catch that.
    """
    file = _raising_file(error) if isinstance(error, NameError) else None
    match = file and re.search(f"(?:local|free) variable '([^':{RENAMED}]+)(:global)?", str(error))
    if not file or not match:
        return None
    kind = LimitError if not match[2] and match[1] in file[CAPTURED] else StarlarkError
    scope = "global" if match[2] else "local"
    return kind(f"{scope} variable {match[1]} referenced before assignment", Advice("", match[1]))


def _bad_call(message: str) -> StarlarkError | None:
    """Only a call with no keywords fails natively, so the count of arguments tells all."""
    for kind, name in TYPE_NAMES.items():
        if message == f"'{kind.__name__}' object is not callable":
            return not_callable(name)
    match = re.search(r"\.([^.]+\))\(\) (?:takes .* but (\d+)|missing (\d+) required (.))", message)
    if not match:
        return None
    text, given, missing, sort = match.groups()
    signature = Signature(text)
    required = list(signature.named.values())[: signature.positional].count(False)
    count = int(given) if given else required - (int(missing) if sort == "p" else 0)
    problem = mismatch(text, count, ())
    return StarlarkError(*problem) if problem else None
