"""Stops a render that takes too long or too much memory, or that a newer edit has outdated."""

from __future__ import annotations

import contextlib
import select
import signal
import time
from collections.abc import Iterator
from traceback import walk_stack
from types import FrameType

from function import memory
from function.starlark.debug import Frame, current_frames, frames
from function.starlark.values import TEMPLATE

SECONDS = 5
"""Of CPU, so that a busy machine makes no render fail."""

_LAST_SECONDS = 60
"""Then the system ends the worker, even inside one long operation."""

_TICK = 0.05
_DELICATE = ("importlib", "_frozen_importlib", "cachetools", "weakref")


class Outdated(BaseException):
    """Not an Exception, so that neither a template nor `compose` can catch it."""


class Stopped(BaseException):
    def __init__(self, message: str, stack: list[Frame]) -> None:
        self.message = message
        self.stack = stack


def is_outdated(seconds: float = 0) -> bool:
    """Whether a newer job is on the worker's standard input, or comes within the seconds."""
    return bool(select.select([0], [], [], seconds)[0])


@contextlib.contextmanager
def bounded() -> Iterator[None]:
    """Around one render, in the main thread."""
    if is_outdated():
        raise Outdated
    deadline = time.process_time() + SECONDS

    def tick(_: int, frame: FrameType | None) -> None:
        is_late = time.process_time() > deadline
        if (is_late or is_outdated()) and _may_stop(frame):
            if not is_late:
                raise Outdated
            message = f"the render took more than {SECONDS}s; look for an endless loop"
            raise Stopped(message, current_frames())
        signal.setitimer(signal.ITIMER_REAL, _TICK)

    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, _TICK)
    signal.setitimer(signal.ITIMER_PROF, _LAST_SECONDS)
    stack: list[Frame] = []
    try:
        with memory.limited():
            try:
                yield
            except MemoryError as error:
                stack = frames(error)
                raise
    except memory.OutOfMemory:
        raise Stopped(memory.passed(memory.DEFAULT_LIMIT), stack) from None
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.setitimer(signal.ITIMER_PROF, 0)


def _may_stop(innermost: FrameType | None) -> bool:
    """Only a template is stopped, and not while it changes something that outlasts it."""
    for frame, _ in walk_stack(innermost):
        if TEMPLATE in frame.f_globals:
            return True
        if frame.f_globals.get("__name__", "").startswith(_DELICATE):
            break
    return False
