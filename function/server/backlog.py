"""The calls that wait for a worker, and whose turn it is.

Compositions share the workers' time equally. A call is *slow* if its XR's last render was, or if
the last renders of two XRs of its Composition were. The pool gives those only some of its workers.
"""

from __future__ import annotations

import asyncio
from dataclasses import dataclass
from functools import cached_property

from cachetools import LRUCache, TTLCache

from function.compose import Outcome
from function.compose.artifacts import Fetched
from function.server.origin import Origin, read_origin

MAX_CALLS = 256
MAX_BYTES = 256 * 1024 * 1024
RUNAWAY_CALLS = 8
STRIKES = 2
REMEMBERED = 10_000
REMEMBERED_SECONDS = 600


@dataclass(eq=False)
class Call:
    request: bytes
    answer: asyncio.Future[Outcome]
    fetched: Fetched | None = None
    interrupted: bool = False
    """It had to give up its worker once, and will not have to again."""
    cut_caches: bool = False
    """It ran out of memory beside full caches, so later workers got smaller ones."""

    @cached_property
    def origin(self) -> Origin:
        """Never read while workers are free and nothing is slow."""
        return read_origin(self.request)

    def finish(self, outcome: Outcome) -> None:
        """Its caller may have given up."""
        if not self.answer.done():
            self.answer.set_result(outcome)


class Backlog:
    def __init__(self) -> None:
        self.size = 0
        self._bytes = 0
        self._lines: dict[int, list[Call]] = {}
        self._slow_jobs: TTLCache[int, bool] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._strikes: TTLCache[int, int] = TTLCache(REMEMBERED, REMEMBERED_SECONDS)
        self._any_slow = False
        self._spent: LRUCache[int, float] = LRUCache(REMEMBERED)
        self._clock = 0.0

    def add(self, call: Call) -> list[Call]:
        """Queue a call, and give the calls that no longer fit: the newest of the longest line."""
        self._lines.setdefault(call.origin.composition, []).append(call)
        self.size += 1
        self._bytes += len(call.request)
        dropped = []
        while self.size > MAX_CALLS:
            dropped.append(max(reversed(self._lines.values()), key=len)[-1])
            self.remove(dropped[-1])
        while self._bytes > MAX_BYTES and self.size > 1:
            heaviest = max(self._lines.values(), key=lambda line: sum(len(c.request) for c in line))
            dropped.append(heaviest[-1])
            self.remove(dropped[-1])
        return dropped

    def remove(self, call: Call) -> None:
        """Forget a call, if it is waiting."""
        line = self._lines.get(call.origin.composition, [])
        if call in line:
            line.remove(call)
            self.size -= 1
            self._bytes -= len(call.request)
            if not line:
                del self._lines[call.origin.composition]

    def first_ordinary(self) -> Call | None:
        """The next call of the Composition that has had the least of the workers' time."""
        for composition in sorted(self._lines, key=self._due):
            if not self._is_marked(composition):
                for call in self._lines[composition]:
                    if not self._has_record(call):
                        return call
        return None

    def first_slow(self) -> Call | None:
        """Here Compositions simply take turns."""
        for composition, line in self._lines.items() if self._any_slow else ():
            if self._is_marked(composition):
                # An XR with a clean record may yet clear its Composition's.
                return min(line, key=self._has_record)
            for call in filter(self._has_record, line):
                return call
        return None

    def take(self, call: Call) -> None:
        """Remove a call that is about to run, and send its Composition to the back."""
        composition = call.origin.composition
        if not self.is_slow(call):
            self._clock = self._due(composition)
        self.remove(call)
        if line := self._lines.pop(composition, None):
            self._lines[composition] = line

    def charge(self, call: Call, seconds: float) -> None:
        """Count a render's time against its Composition, if it kept others waiting."""
        if self.size:
            self._spent[call.origin.composition] = self._due(call.origin.composition) + seconds

    def is_slow(self, call: Call) -> bool:
        if not self._any_slow:
            return False
        return self._has_record(call) or self._is_marked(call.origin.composition)

    def note_slow(self, call: Call) -> None:
        composition, job = call.origin[:2]
        # One XR that is retried again and again says nothing about the others.
        first_time = job not in self._slow_jobs
        self._strikes[composition] = self._strikes.get(composition, 0) + first_time
        self._slow_jobs[job] = self._any_slow = True

    def note_quick(self, call: Call) -> None:
        if self._any_slow:
            self._slow_jobs.pop(call.origin.job, None)
            self._strikes.pop(call.origin.composition, None)
            self._any_slow = bool(self._slow_jobs or self._strikes)

    def shed_like(self, runaway: Call) -> list[Call]:
        """Remove and give all but a few of the slow calls of this call's Composition.

        Each would hold one of Crossplane's reconcilers for minutes, only to fail.
        """
        line = self._lines.get(runaway.origin.composition, [])
        dropped = [call for call in line if self.is_slow(call)][RUNAWAY_CALLS:]
        for call in dropped:
            self.remove(call)
        return dropped

    def _due(self, composition: int) -> float:
        """Start-time fair queueing: a Composition that was idle has saved nothing up."""
        return max(self._spent.get(composition, 0), self._clock)

    def _is_marked(self, composition: int) -> bool:
        return self._any_slow and self._strikes.get(composition, 0) >= STRIKES

    def _has_record(self, call: Call) -> bool:
        return self._any_slow and call.origin.job in self._slow_jobs
