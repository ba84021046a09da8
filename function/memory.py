"""The limit on a render's memory in a command, which has no worker process to put it on."""

import contextlib
import gc
import sys
import traceback
from collections.abc import Iterator

from function.errors import UserError

if sys.platform == "linux":  # No other system enforces the limit, and Windows lacks the module.
    import resource

DEFAULT_LIMIT = 512 * 2**20


class OutOfMemory(UserError):
    def __init__(self, limit: int) -> None:
        super().__init__(passed(limit, " (--render-memory)"))


def passed(limit: int, setting: str = "") -> str:
    return (
        f"the render passed its memory limit of {limit // 2**20}Mi{setting}; "
        "look for a string or list that grows without end"
    )


@contextlib.contextmanager
def limited(limit: int = DEFAULT_LIMIT) -> Iterator[None]:
    """On Linux the process may grow by `limit` within. What it holds already does not count."""
    size = _size()
    before = _allow(size + limit) if size else None
    try:
        try:
            yield
        finally:
            if before is not None:
                _allow(before)
    except MemoryError as error:
        # Or else what the render built would stay, and the next would add to it.
        cause: BaseException | None = error
        while cause:
            traceback.clear_frames(cause.__traceback__)
            cause = cause.__context__
        gc.collect()
        raise OutOfMemory(limit) from None


@contextlib.contextmanager
def exempt() -> Iterator[None]:
    """Within `limited`: what is taken here is not the render's."""
    size = _size()
    before = _allow(resource.RLIM_INFINITY) if size else None
    try:
        yield
    finally:
        if before is not None:
            _allow(before if before == resource.RLIM_INFINITY else before + _size() - size)


def _allow(size: int) -> int:
    """As far as the hard limit lets it. Gives what was allowed before."""
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    is_within = hard == resource.RLIM_INFINITY or 0 <= size < hard
    resource.setrlimit(resource.RLIMIT_DATA, (size if is_within else hard, hard))
    return soft


def _size() -> int:
    """What the limit counts, or 0 where it is not enforced."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError), open("/proc/self/statm", "rb", buffering=0) as statm:
            return int(statm.read().split()[5]) * resource.getpagesize()
    return 0
