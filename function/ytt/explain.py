"""Turns what went wrong inside the engine into the `Error` that a person reads."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import groupby
from types import FunctionType
from typing import Any

from function.starlark.debug import Frame, frames, translate, unassigned
from function.starlark.errors import (
    CompileError,
    Failed,
    LimitError,
    MissingFile,
    MissingKey,
    StarlarkError,
)
from function.starlark.utf8 import decode
from function.starlark.values import Dict, held_by
from function.wording import Advice
from function.ytt.convert import to_plain, to_tree
from function.ytt.errors import (
    OUR_WORDING,
    Error,
    Failure,
    Mistake,
    Refusal,
    Unmatched,
    ValuesError,
)
from function.ytt.nodes import UNKNOWN, Position, Tree, from_key, nearest_line
from function.ytt.overlay.matchers import Combination, Subset
from function.ytt.schema.problems import InvalidValues, Problem
from function.ytt.yaml.syntax import YamlError

NOT_CAUGHT = "assert.try_to does not catch this, because ytt would give the template other text"
_MOST_FRAMES = 20
_WIDEST_LINE = 200
_QUOTED = re.compile(
    # A line of a call stack, as `_source_line` and the official ytt write it.
    r"^[ \t]+.+?:\d+ (\|(?: .*)?)$"
    # The official ytt's schema errors put the line, as `  3 | a: 1`, below a lone bar.
    r"|(?<= \|\n) *\d+ (\|(?: .*)?)$"
    # In its call stacks, a line of a .star file has no file name.
    r"|^ +in \S+\n +\d+ (\|(?: .*)?)$"
    # It also quotes a comment that it refuses.
    r"|Failed to parse line \d+: ('.*'):$",
    re.MULTILINE,
)


def explain(
    exception: Exception, sources: Mapping[str, bytes], layers: Collection[str], values: Any = None
) -> Error | None:
    """None if it is not the fault of the files or values.

    `layers` names the `Values` given, and `values` is the templates' `data.values`.
    """
    if isinstance(exception, InvalidValues):
        refused = ValuesError(_text(exception.message).rstrip())
        refused.failures = [_failure(each, layers) for each in exception.problems]
        return refused
    hint = mistake = position = None
    if isinstance(exception, YamlError):
        message = exception.message
        position = Position(exception.path, exception.line) if exception.path else None
    else:
        mistake = translate(exception)
        problem = Refusal.of(mistake) if mistake else unassigned(exception) or exception
        if not isinstance(problem, LimitError):
            return None
        message = _text(problem.message).rstrip()
        hint = None if problem.hint is None else _text(problem.hint)
        if isinstance(problem, Refusal):
            position = problem.position and nearest_line(problem.position)
            position = None if position == UNKNOWN.position else position

    stack = frames(exception)
    if isinstance(exception, Refusal) and exception.is_in_run and position:
        stack[-1] = stack[-1]._replace(line=position.line)
    lines = list(_stack_lines(stack, sources))
    innermost = Position(stack[-1].path, stack[-1].line) if stack else None
    if position and position.line and position != innermost:
        is_syntax = isinstance(exception, CompileError | YamlError)
        lines[:0] = _excerpt(position, sources, is_syntax)
    notes = [f"hint: {hint}"] if hint else []
    if isinstance(exception, Refusal) and exception.passed_try_to:
        notes.append(f"note: {NOT_CAUGHT}")
    error = Error(message, position or innermost, "\n".join(lines))
    error.notes, error.advice = tuple(notes), "" if hint is None else hint
    error.uses_none = bool(mistake and mistake.uses_none)
    error.stack = tuple(dict.fromkeys(Position(it.path, it.line) for it in reversed(stack)))
    error.lacks_file = isinstance(mistake, MissingFile)
    if mistake and mistake.subject and values is not None and mistake.subject[0] is values:
        error.absent_value = _text(mistake.subject[1])
    error.is_deliberate = isinstance(mistake, Failed)
    if isinstance(mistake, MissingKey) and isinstance(mistake.key, str):
        error.missing_key = _text(mistake.key)
    if isinstance(mistake, Mistake) and mistake.unmatched:
        with suppress(RecursionError):  # A document can hold itself.
            error.unmatched = _unmatched(*mistake.unmatched)
    return error


def _unmatched(matcher: Any, trees: list[Tree]) -> Unmatched:
    unmatched = Unmatched([], [], [to_plain(tree) for tree in trees])
    pending = [matcher]
    while pending:
        part = pending.pop()
        if type(part) is Subset:
            with suppress(Refusal, StarlarkError):  # With no documents, nothing has read it yet.
                unmatched.subsets.append(to_plain(to_tree(part.parts[0])))
        elif type(part) is Combination:
            pending += part.parts
        elif type(part) is FunctionType:
            groups = [held for held in held_by(part) if type(held) in (tuple, Dict)]
            strings = [_text(item) for group in groups for item in group if type(item) is str]
            unmatched.functions.append((part.__code__.co_filename, strings))
    return unmatched


def _failure(problem: Problem, layers: Collection[str]) -> Failure:
    source, line = problem.origin
    path = tuple(to_plain(from_key(step)) for step in problem.path)
    layer = source if source in layers and not line else None
    return Failure(path, _text(problem.message), layer, problem.rule)


def _stack_lines(stack: list[Frame], sources: Mapping[str, bytes]) -> Iterator[str]:
    """Innermost first. A frame that repeats is shown once."""
    distinct = [(frame, len(list(same))) for frame, same in groupby(reversed(stack))]
    for frame, count in distinct[:_MOST_FRAMES]:
        yield f"    in {_text(frame.function)}" + (f" ({count} times)" if count > 1 else "")
        yield _source_line(Position(frame.path, frame.line), sources)
    if distinct[_MOST_FRAMES:]:
        yield "    ..."


def _excerpt(position: Position, sources: Mapping[str, bytes], is_syntax: bool) -> Iterator[str]:
    """A syntax error is often noticed a line away from its cause, so its neighbours show too."""
    if position.file not in sources:
        return
    lines = sources[position.file].split(b"\n")
    filled = [n for n, line in enumerate(lines, 1) if line.strip() and is_syntax]
    before = [n for n in filled if n < position.line][-1:]
    after = [n for n in filled if n > position.line][:1]
    for number in (*before, position.line, *after):
        line = _source_line(Position(position.file, number), sources)
        yield "    >" + line[5:] if number == position.line else line


def _source_line(position: Position, sources: Mapping[str, bytes]) -> str:
    lines = sources.get(position.file, b"").split(b"\n", position.line)
    text = b"".join(lines[position.line - 1 : position.line]).decode(errors="replace").rstrip()
    return f"      {position} | {text[:_WIDEST_LINE]}{'...' if text[_WIDEST_LINE:] else ''}"


def quoted_source(message: str) -> set[int]:
    """The offsets at which an error quotes its template. A server or ytt itself gives only text."""
    return {at for it in _QUOTED.finditer(message) for at in range(*it.span(it.lastindex or 0))}


def _text(string: str) -> str:
    text = decode(string.replace(OUR_WORDING, ""), "replace")
    if isinstance(string, Advice):
        return Advice(text, _text(string.word), _text(string.meant))
    return text
