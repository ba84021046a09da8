"""Looks at the calls under way, for the rare things that depend on which functions are open.

A function that holds YAML nodes or text is a collector. ytt keeps a stack of the open collectors
of each file. One that returns above its first node, or fails under `assert.try_to`, stays on that
stack. If another of the same file is open around it, that one then loses its nodes or crashes.
Templates would pay for such a stack on every call, so we read Python's when we need it.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from traceback import walk_tb
from types import FrameType
from typing import Any

from function.ytt.errors import Refusal
from function.ytt.template.builder import Builder, FileRun, no_node_to_replace

COLLECTORS = "h_collectors"
"""In a file's Python globals: each collector's name, and the line from which it may have nodes."""

_FILE, _BUILDER = "h_file", "h_nodes"


def current_builder(run: FileRun) -> Builder:
    """The builder of a file's innermost open collector, which may be its top level."""
    for frame in _collectors(_callers()):
        variables = frame.f_locals
        if variables.get(_FILE) is run:
            if type(builder := variables.get(_BUILDER)) is Builder:
                return builder
            break
    raise no_node_to_replace()


def early_return(run: FileRun, value: Any = None) -> Any:
    """What a `return` above a collector's first node gives."""
    frame: FrameType | None = sys._getframe(1)
    own, of_this_file = sys._getframe(1).f_globals, []
    while frame:
        if frame.f_globals is own:
            of_this_file.append(frame)
        frame = frame.f_back
    if len(of_this_file) == 1:
        return value
    _, *outer = _collectors(of_this_file)
    if any(_has_begun(caller) and caller.f_locals.get(_FILE) is run for caller in outer):
        raise Refusal(
            "ytt crashes or loses nodes when a function returns before its first YAML node or text,"
            " and its caller in the same file has some",
            hint="put the nodes in an `if`, and leave out the `return`",
        )
    return value


def check_caught(exception: Exception, message: str) -> None:
    """Refuses to let a template go on from this error, if ytt could not."""
    for failed in _collectors(frame for frame, _ in walk_tb(exception.__traceback__)):
        run = failed.f_locals.get(_FILE)
        for frame in _collectors(_callers()) if run else ():
            if frame.f_locals.get(_FILE) is run and (_has_begun(frame) or _has_begun(failed)):
                raise Refusal(
                    f"{message}\nytt crashes when it catches an error from a function that"
                    " holds YAML or text and is in the same file",
                    hint="move that function to a .lib.yml or .lib.txt file of its own",
                ).with_traceback(exception.__traceback__) from None


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe().f_back
    while frame:
        yield frame
        frame = frame.f_back


def _collectors(frames: Iterable[FrameType]) -> Iterator[FrameType]:
    for frame in frames:
        if COLLECTORS in frame.f_globals and _name(frame) in frame.f_globals[COLLECTORS]:
            yield frame


def _name(frame: FrameType) -> str:
    return frame.f_code.co_name.partition("(")[0]


def _has_begun(frame: FrameType) -> bool:
    first_line: int = frame.f_globals[COLLECTORS][_name(frame)]
    return frame.f_lineno >= first_line
