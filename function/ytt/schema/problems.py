"""Data values that a schema or a validation refuses."""

from __future__ import annotations

from typing import Any, NamedTuple

from function.starlark.text import to_str
from function.starlark.utf8 import encode
from function.ytt.errors import Refusal
from function.ytt.nodes import UNKNOWN, Array, Doc, Map, Position, from_key, mark_at

Path = tuple[Any, ...]


class Problem(NamedTuple):
    """`origin` is where the value was given, and `rule` where it was declared."""

    path: Path
    message: str
    origin: Position
    rule: Position | None


class InvalidValues(Refusal):
    def __init__(self, message: str, problems: list[Problem]) -> None:
        super().__init__(message)
        self.problems = problems


class WrongTypes(InvalidValues):
    def __init__(self, problems: list[Problem]) -> None:
        lines = ["One or more data values were invalid:"]
        for path, message, source, rule in problems:
            by = f" (by: {encode(str(rule))})" if rule else ""
            lines += [heading(path, source), f"    - {message}{by}"]
        super().__init__("\n".join(lines), problems)


class FailedValidations(InvalidValues):
    """Its message is in ytt's wording, since a template can catch it from a library."""


def heading(path: Path, source: Position) -> str:
    return f"  {path_text(path)}\n    from: {encode(str(source))}"


def path_text(path: Path) -> str:
    steps = [f"[{step}]" if type(step) is int else f".{to_str(from_key(step))}" for step in path]
    return "".join(steps).removeprefix(".") or "(document)"


def origin(doc: Doc, path: Path, exact: bool = False) -> Position:
    """Where a value was given: the position of its item, or of the nearest one around it.

    With `exact`, the position of a computed item stays unknown, as it is to ytt.
    """
    position, tree = doc.mark.position, doc.value
    for step in path:
        mark = mark_at(tree, step)
        if mark.position != UNKNOWN.position or (exact and type(tree) in (Map, Array)):
            position = mark.position
        tree = tree[step]
    return position
