"""Runs calls on worker processes, so that no render can harm another.

Ordinary calls run on up to `workers` processes. A render that passes `slow_after` counts as slow,
and while there are slow calls the pool keeps one process more. A call known to be slow never takes
the last one. If renders that turned slow hold them all, one starts again later. Renders change
nothing, so that is safe.
"""

from __future__ import annotations

import asyncio
import math
import pickle
import time
from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import attrgetter

from crossplane.function import logging

from function import memory
from function.compose import Config, fatal_response
from function.compose.artifacts import Fetched
from function.compose.limits import MIB
from function.compose.outcome import Label, Outcome
from function.errors import UserError
from function.server.backlog import Backlog, Call
from function.server.channel import Kind, outcome_of
from function.server.metrics import Metrics
from function.server.process import Nursery, Worker
from function.server.settings import Settings

SLOW_SECONDS = 1.0
SPARE_SECONDS = 60.0
RESPAWN_SECONDS = 1.0
CACHE_CUT, MAX_CACHE_CUTS = 0.7, 4

QUEUE_FULL = "the function's queue is full; raise --workers or add replicas"
RUNNING_AWAY = (
    "this Composition's renders keep passing the function's time or memory limit, "
    "so only a few of its calls may wait"
)

_warmth = attrgetter("renders")


@dataclass(slots=True)
class Render:
    call: Call
    started: float
    known_slow: bool
    timeout: asyncio.TimerHandle | None = None
    """Set once it is overdue, which is when it has passed `slow_after`."""

    @property
    def overdue(self) -> bool:
        return self.timeout is not None


class Pool:
    """Everything here runs on the event loop, so nothing needs a lock."""

    def __init__(
        self, settings: Settings, config: Config, metrics: Metrics, nursery: Nursery
    ) -> None:
        self._nursery = nursery
        self._settings = settings
        self._config = config
        self._cache_cuts = 0
        self._metrics = metrics
        self._log = logging.get_logger()
        self._loop = asyncio.get_running_loop()
        self._slow_after = min(SLOW_SECONDS, settings.render_timeout / 4)
        self._slow_share = math.ceil(settings.workers / 2)
        self._backlog = Backlog()
        self._starting: set[Worker] = set()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, Render] = {}
        self._slow: set[Worker] = set()
        self._spare: asyncio.TimerHandle | None = None
        self._watch: asyncio.TimerHandle | None = None
        self._may_spawn = True
        self._started: asyncio.Future[None] = self._loop.create_future()
        metrics.queue_depth.set_function(lambda: self._backlog.size)
        metrics.workers.labels("idle").set_function(lambda: len(self._idle))
        metrics.workers.labels("busy").set_function(lambda: len(self._busy) - len(self._slow))
        metrics.workers.labels("slow").set_function(lambda: len(self._slow))

    async def start(self) -> None:
        self._advance()
        await self._started

    def close(self) -> None:
        self._may_spawn = False
        self._started.cancel()
        for worker in (*self._starting, *self._idle, *self._busy):
            self._end(worker)

    async def run(self, request: bytes, fetched: Fetched) -> Outcome:
        """A call that was turned away has the label `overloaded`."""
        call = Call(request, self._loop.create_future(), fetched)
        backlog = self._backlog
        if not backlog.size and self._has_room() and not backlog.is_slow(call):
            self._begin(call, slow=False)
        else:
            self._enqueue(call)
            self._advance()
        try:
            return await call.answer
        except asyncio.CancelledError:
            self._abandon(call)
            raise

    def _has_room(self) -> bool:
        return bool(self._idle) and len(self._busy) - len(self._slow) < self._settings.workers

    def _has_slow_room(self) -> bool:
        others = len(self._idle) + len(self._busy) - len(self._slow)
        return bool(self._idle) and others > 1 and len(self._slow) < self._slow_share

    def _advance(self) -> None:
        """Start every call that may start, and keep the right number of processes."""
        backlog = self._backlog
        while backlog.size:
            if self._has_slow_room() and (call := backlog.first_slow()):
                backlog.take(call)
                self._begin(call, slow=True)
            elif self._has_room() and (call := backlog.first_ordinary()):
                backlog.take(call)
                self._begin(call, slow=False)
            else:
                break
        if len(self._slow) > self._settings.workers and backlog.first_ordinary():
            self._interrupt()
        wanted = self._settings.workers + (self._spare is not None)
        while self._may_spawn and len(self._starting) + len(self._idle) + len(self._busy) < wanted:
            self._spawn()

    def _enqueue(self, call: Call) -> None:
        if not call.answer.done():
            if self._backlog.is_slow(call):
                self._keep_spare()
            self._refuse(self._backlog.add(call), QUEUE_FULL)

    def _begin(self, call: Call, *, slow: bool) -> None:
        # A slow call is likely to end its worker, so it gets the one with the least in its caches.
        worker = (min if slow else max)(self._idle, key=_warmth)
        self._idle.remove(worker)
        self._busy[worker] = Render(call, time.monotonic(), slow)
        self._watch = self._watch or self._loop.call_later(self._slow_after, self._find_overdue)
        if slow:
            self._slow.add(worker)
        fetched = pickle.dumps(call.fetched) if call.fetched else b""
        try:
            worker.channel.send(Kind.REQUEST, call.request, fetched)
        except OSError as error:
            if isinstance(error, ConnectionError):
                self._retry(worker, "crash")
            else:
                self._fail(worker, "crash", f"the request could not reach a worker: {error}")
            self._loop.call_soon(self._advance)

    def _on_message(self, worker: Worker) -> None:
        try:
            kind, body, trailer = worker.channel.receive()
        except (EOFError, OSError) as error:
            # A reset says that the worker died with the request still unread.
            self._on_death(worker, innocent=isinstance(error, ConnectionResetError))
        else:
            if kind == Kind.RESPONSE:
                self._on_response(worker, outcome_of(body, trailer))
            elif kind == Kind.READY:
                worker.pid = int(body)
                self._starting.remove(worker)
                self._idle.append(worker)
                if not self._starting and not self._started.done():
                    self._started.set_result(None)
            elif worker not in self._busy:
                self._end(worker, "crash")
            elif kind == Kind.CROWDED:
                self._cut_caches(self._busy[worker].call)
                self._retry(worker, "memory")
            elif kind == Kind.OUT_OF_MEMORY:
                # If it fails in a fresh worker too, the caches were not to blame.
                self._cache_cuts -= self._busy[worker].call.cut_caches
                passed = memory.OutOfMemory(self._settings.render_memory)
                self._fail(worker, "memory", passed.message)
            else:
                self._fail(worker, "crash", f"a bug in function-ytt: {body.decode()}; report it")
        self._advance()

    def _cut_caches(self, call: Call) -> None:
        """Later workers keep less, or each would fill up again and lose all that it had."""
        if not call.cut_caches and self._cache_cuts < MAX_CACHE_CUTS:
            call.cut_caches = True
            self._cache_cuts += 1
            detail = "a worker ran out of memory with its caches full; raise --render-memory"
            self._log.warning("Compile cache too small", detail=detail)

    def _on_response(self, worker: Worker, outcome: Outcome) -> None:
        render = self._release(worker)
        worker.renders += 1
        self._idle.append(worker)
        # Asking for an artifact is quick even if the render is not.
        if not render.overdue and not outcome.wanted:
            self._backlog.note_quick(render.call)
            self._backlog.charge(render.call, time.monotonic() - render.started)
        elif outcome.was_cached is False and not render.known_slow:
            # It may have been slow to compile only, and a slow call would get a colder worker.
            self._backlog.note_quick(render.call)
        render.call.finish(outcome)

    def _on_death(self, worker: Worker, *, innocent: bool) -> None:
        if worker in self._starting:
            self._end(worker, "crash")
            self._cannot_spawn("it exited at once")
        elif worker not in self._busy:
            self._end(worker, "crash")
        elif innocent:
            self._retry(worker, "crash")
        else:
            self._fail(
                worker,
                "crash",
                "the worker process died during the render; if this repeats, check that the pod "
                f"has --render-memory ({self._settings.render_memory // MIB}Mi) for each worker, "
                "and one to spare",
            )

    def _find_overdue(self) -> None:
        """One timer watches every render, since most end long before it rings."""
        self._watch = None
        # The renders are in the order of their starts.
        for worker, render in list(self._busy.items()):
            if not render.overdue:
                if (left := render.started + self._slow_after - time.monotonic()) > 0:
                    self._watch = self._loop.call_later(left, self._find_overdue)
                    break
                self._on_overdue(worker, render)
        self._advance()

    def _on_overdue(self, worker: Worker, render: Render) -> None:
        left = render.started + self._settings.render_timeout - time.monotonic()
        render.timeout = self._loop.call_later(left, self._on_timeout, worker)
        self._slow.add(worker)
        self._backlog.note_slow(render.call)
        self._keep_spare()
        if render.call.answer.cancelled():
            self._end(worker, "cancelled")

    def _on_timeout(self, worker: Worker) -> None:
        self._fail(
            worker,
            "timeout",
            f"the render passed its time limit of {self._settings.render_timeout:g}s "
            "(--render-timeout); look for a loop or a recursion that never ends, or raise the "
            "limit if there are megabytes of templates to compile",
        )
        self._advance()

    def _abandon(self, call: Call) -> None:
        """Free a cancelled call's place. A quick render may finish, which spares its worker."""
        self._backlog.remove(call)
        for worker, render in list(self._busy.items()):
            if render.call is call and render.overdue:
                self._end(worker, "cancelled")
        self._advance()

    def _interrupt(self) -> None:
        """Take a worker back from the slow render that has the least to lose."""
        renders = self._busy
        if candidates := [w for w in self._slow if not renders[w].call.interrupted]:
            worker = max(candidates, key=lambda w: (renders[w].known_slow, renders[w].started))
            renders[worker].call.interrupted = True
            self._retry(worker, "interrupted")

    def _retry(self, worker: Worker, reason: str) -> None:
        call = self._busy[worker].call
        self._end(worker, reason)
        self._enqueue(call)

    def _fail(self, worker: Worker, label: Label, message: str) -> None:
        call = self._busy[worker].call
        self._end(worker, label)
        self._backlog.note_slow(call)
        self._keep_spare()
        call.finish(call.origin.outcome(label, message, fatal_response(call.request, message)))
        self._refuse(self._backlog.shed_like(call), RUNNING_AWAY)

    @staticmethod
    def _refuse(calls: Iterable[Call], message: str) -> None:
        for call in calls:
            call.finish(call.origin.outcome("overloaded", message))

    def _release(self, worker: Worker) -> Render:
        render = self._busy.pop(worker)
        if render.timeout:
            render.timeout.cancel()
        self._slow.discard(worker)
        return render

    def _spawn(self) -> None:
        cache_bytes = int(self._config.cache_bytes * CACHE_CUT**self._cache_cuts)
        config = replace(self._config, cache_bytes=cache_bytes)
        setup = pickle.dumps((config, self._settings.render_memory, self._settings.debug))
        try:
            worker = Worker(self._nursery, setup, scratch=self._settings.ytt_binary is not None)
        except OSError as error:
            self._cannot_spawn(str(error))
        else:
            self._starting.add(worker)
            self._loop.add_reader(worker.channel.link, self._on_message, worker)

    def _cannot_spawn(self, reason: str) -> None:
        self._may_spawn = False
        if self._started.done():
            self._log.error("Cannot start a worker", reason=reason)
            self._loop.call_later(RESPAWN_SECONDS, self._spawn_again)
        else:
            self._started.set_exception(UserError(f"cannot start a worker process: {reason}"))

    def _spawn_again(self) -> None:
        self._may_spawn = True
        self._advance()

    def _end(self, worker: Worker, reason: str | None = None) -> None:
        """Kill a worker. With a reason, `_advance` is to replace it."""
        if worker in self._busy:
            self._release(worker)
        elif worker in self._idle:
            self._idle.remove(worker)
        self._starting.discard(worker)
        self._loop.remove_reader(worker.channel.link)
        worker.kill()
        self._loop.run_in_executor(None, worker.reap)
        if reason:
            self._metrics.restarts.labels(reason).inc()

    def _keep_spare(self) -> None:
        if self._spare:
            self._spare.cancel()
        self._spare = self._loop.call_later(SPARE_SECONDS, self._drop_spare)

    def _drop_spare(self) -> None:
        if self._slow or self._starting or not self._idle or self._backlog.first_slow():
            self._keep_spare()
            return
        self._spare = None
        if len(self._idle) + len(self._busy) > self._settings.workers:
            self._end(min(self._idle, key=_warmth))
