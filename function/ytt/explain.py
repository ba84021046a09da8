"""Turns what went wrong inside the engine into the `Error` that a person reads."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import groupby

from function.starlark import CompileError, Frame, LimitError, frames, translate
from function.ytt.convert import to_plain
from function.ytt.errors import Error, Failure, Refusal, ValuesError
from function.ytt.nodes import Position, from_key
from function.ytt.schema.problems import InvalidValues, Problem
from function.ytt.utf8 import decode
from function.ytt.yaml.syntax import YamlError

_MOST_FRAMES = 20
_WIDEST_LINE = 200


def explain(
    exception: Exception, sources: Mapping[str, bytes], layers: Collection[str]
) -> Error | None:
    """None if it is not the fault of the files or values. `layers` names the `Values` given."""
    hint = None
    position = None
    if isinstance(exception, YamlError):
        message = exception.message
        position = Position(exception.path, exception.line) if exception.path else None
    else:
        mistake = translate(exception)
        problem = Refusal.of(mistake) if mistake else exception
        if not isinstance(problem, LimitError):
            return None
        message = _text(problem.message).rstrip()
        if isinstance(problem, Refusal):
            position, hint = problem.position, problem.hint

    stack = frames(exception)
    lines = list(_stack_lines(stack, sources))
    innermost = Position(stack[-1].path, stack[-1].line) if stack else None
    if position and position.line and position != innermost:
        is_syntax = isinstance(exception, CompileError | YamlError)
        lines[:0] = _excerpt(position, sources, is_syntax)
    if hint:
        lines.append(f"    hint: {_text(hint)}")
    if not isinstance(exception, InvalidValues):
        return Error(message, position or innermost, "\n".join(lines))
    error = ValuesError(message)
    error.failures = [_failure(problem, layers) for problem in exception.problems]
    return error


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


def _text(string: str) -> str:
    return decode(string, "replace")
