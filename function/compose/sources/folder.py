"""Templates in a folder, which may be changing. Only a finished version of it is ever given."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass

from function.compose.caching import Cache
from function.compose.config import Config
from function.compose.errors import ComposeError
from function.compose.protocol.request import Request
from function.compose.sources.base import Snapshot, digest
from function.compose.sources.walk import Bounds, Stamps, Walk, is_within, unchanged

# In seconds.
_CLOCK_TICK = 2.0
"""A file can change twice within one tick of the file system's clock, which stat cannot show."""
_PATIENCE = 0.5
"""How long a folder that keeps changing is read again."""
_QUIET = 0.025
"""A writer pauses between two parts of a file, or between two files, for less than this."""
_NEWLY_EMPTY = 1.0
"""How long an empty file that was never seen before is given to fill."""
_EMPTIED = 2.0
"""How long a file that had content must stay empty to be believed."""

_CHANGING = "it keeps changing; the next reconcile will try again"


@dataclass(frozen=True)
class _Reading:
    snapshot: Snapshot
    stamps: Stamps
    settled: bool
    """Whether any later change is sure to show in the stamps."""


class Folders:
    """Remembers the folders that it has read, and checks them by stat alone."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._readings: Cache[str, _Reading] = Cache(config.cache_bytes // 8)

    def read(self, folder: str, request: Request | None = None) -> Snapshot:
        reading = self._readings.get(folder)
        if not (reading and reading.settled and unchanged(reading.stamps)):
            reading = self._read_steadily(folder, reading.snapshot if reading else None)
            size = sum(map(len, reading.snapshot.files.values())) + 1024 * len(reading.stamps)
            self._readings.put(folder, reading, size)
        return reading.snapshot

    def _read_steadily(self, folder: str, before: Snapshot | None) -> _Reading:
        if "\0" in folder:
            raise ComposeError("a folder's path cannot hold a NUL character")
        local = unmount(folder, self._config.mounts)
        bounds = Bounds(self._config)
        deadline = time.monotonic() + _PATIENCE
        problem = failure = ""
        # A large folder can use up the patience in one reading.
        attempts = 0
        while (attempts := attempts + 1) <= 3 or time.monotonic() < deadline:
            with Walk(local, bounds) as walk:
                try:
                    walk.read()
                except ComposeError as error:
                    # Once could be a version that was removed during the walk.
                    problem = str(error)
                    if problem == failure and unchanged(walk.stamps):
                        break
                    failure = problem
                    continue
                snapshot = Snapshot(walk.files, digest(walk.files))
                if not (problem := _doubt(walk, snapshot, before)):
                    settled = walk.age() > _CLOCK_TICK
                    return _Reading(snapshot, walk.stamps, settled)
        raise ComposeError(f"cannot read the folder {local}: {problem}")


def _doubt(walk: Walk, snapshot: Snapshot, before: Snapshot | None) -> str:
    """Why what was read may not be a finished version. This waits where waiting can tell."""
    is_known = before is not None and before.version == snapshot.version
    if not is_known and walk.in_place:
        waits = {"": _QUIET}
        for name in walk.in_place:
            if walk.files.get(name) != b"":
                continue
            earlier = before.files.get(name) if before else None
            if earlier is None:
                waits[name] = _NEWLY_EMPTY
            elif earlier and walk.age(name) < _EMPTIED:
                time.sleep(_QUIET)
                return (
                    f"{name} was emptied a moment ago, as happens while a file is rewritten; "
                    "the next reconcile will try again"
                )
        until = time.monotonic() + max(wait - walk.age(name) for name, wait in waits.items())
        while (left := until - time.monotonic()) > 0 and unchanged(walk.stamps):
            time.sleep(min(left, _QUIET))
    return "" if unchanged(walk.stamps) else _CHANGING


def unmount(folder: str, mounts: tuple[tuple[str, str], ...]) -> str:
    """The local folder that stands in for one of the pod's."""
    path = os.path.normpath(folder)
    for mounted, local in sorted(mounts, key=lambda mount: -len(mount[0])):
        if is_within(path, os.path.normpath(mounted)):
            return os.path.normpath(os.path.join(local, os.path.relpath(path, mounted)))
    return folder
