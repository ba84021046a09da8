"""The server's side of the worker: sends it each edit, and keeps its latest reports."""

from __future__ import annotations

import asyncio
import pickle
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from function.lsp.reports import HEAD, Job, Planned, Problem, Report, catalog, packed
from function.lsp.text import Documents, Template
from function.lsp.view import View

_STAGES = ("read", "rendered", "whole")
_PATIENCE = 10
"""The seconds after which a render that has not yielded to a newer edit loses its process."""


class Session:
    def __init__(self, on_news: Callable[[], None]) -> None:
        self.texts: dict[str, str] = {}
        self.documents = Documents(self.texts)
        self.roots: Sequence[str] = ()
        self.chosen: dict[str, str] = {}
        self.reports: dict[str, Report] = {}
        self._on_news = on_news
        self._number = self._generation = 0
        self._planned = Planned(0, {})
        self._news = asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._process: asyncio.subprocess.Process | None = None
        self._has_planned = False

    def changed(self, on_disk: bool = False) -> None:
        self._number += 1
        if on_disk:
            self._generation += 1
            catalog.cache_clear()
        if self._process:
            self._send()
        elif not self._task or self._task.done():
            self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        """It waits for the worker's end, of which asyncio would otherwise complain at exit."""
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    @property
    def is_planned(self) -> bool:
        return self._planned.number == self._number

    def has_reached(self, file: str, stage: str) -> bool:
        """Whether all that the file needs has come so far, with the texts as they are now."""
        return self.is_planned and all(
            self._has_come(each, stage)
            for each in self._planned.reports.values()
            if file in each.files
        )

    def _has_come(self, planned: Report, stage: str) -> bool:
        report = self.reports.get(planned.key)
        if not report or report.fingerprint != planned.fingerprint:
            return False
        return _STAGES.index(report.stage) >= _STAGES.index(stage)

    async def reach(self, file: str, stage: str, seconds: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not self.has_reached(file, stage):
                    await self._news.wait()

    def reports_on(self, file: str) -> list[Report]:
        """The one whose sample was chosen last comes first."""
        keys = [key for key, each in self._planned.reports.items() if file in each.files]
        keys = [*(key for key in reversed(self.chosen) if key in keys), *keys]
        return [self.reports[key] for key in dict.fromkeys(keys) if key in self.reports]

    def views(self, template: Template) -> list[View]:
        """There is always one."""
        reports = self.reports_on(template.home[0])
        own = [it for it in reports if any(template.home in u.texts for u in it.units.values())]
        return [View(template, self.documents, it) for it in own or reports or [Report("", "", [])]]

    def _send(self) -> None:
        assert self._process and self._process.stdin
        whole = {key: it.fingerprint for key, it in self.reports.items() if it.stage == "whole"}
        texts = dict(reversed(self.texts.items()))
        job = Job(self._number, texts, self._generation, self.roots, self.chosen, whole)
        self._process.stdin.write(packed(job))
        asyncio.get_running_loop().call_later(_PATIENCE, self._insist, job.number)

    def _insist(self, number: int) -> None:
        if self._process and self._planned.number < number and self._unfinished():
            with suppress(ProcessLookupError):
                self._process.kill()

    async def _run(self) -> None:
        """With -P, no module is taken from the folder that the editor has opened."""
        command = sys.executable, "-P", "-m", "function.lsp.worker"
        while True:
            pipe = asyncio.subprocess.PIPE
            process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
            assert process.stdout
            self._process, self._has_planned = process, False
            try:
                self._send()
                while True:
                    size = int.from_bytes(await process.stdout.readexactly(HEAD))
                    self._hear(pickle.loads(await process.stdout.readexactly(size)))
            except asyncio.IncompleteReadError:
                pass
            finally:
                self._process = None
                with suppress(ProcessLookupError):
                    process.kill()
                await process.wait()
            if not (report := self._unfinished()):  # The next edit starts another.
                return
            if self.is_planned:  # As it is, this render is not tried again.
                span = self.documents[report.files[0]].whole.whole(0)
                text = "the render ended its process; look for a value that grows without end"
                self._hear(replace(report, stage="whole", problems=[Problem(span, text)]))

    def _unfinished(self) -> Report | None:
        """The first that this worker has taken on, and has yet to send whole."""
        planned = self._planned.reports.values() if self._has_planned else ()
        return next((each for each in planned if not self._has_come(each, "whole")), None)

    def _hear(self, message: Planned | Report) -> None:
        if isinstance(message, Planned):
            self._planned, self._has_planned = message, True
            self.reports = {k: it for k, it in self.reports.items() if k in message.reports}
        else:
            if earlier := self.reports.get(message.key):
                _carry_over(earlier, message)
            self.reports[message.key] = message
        self._news.set()
        self._news = asyncio.Event()
        self._on_news()


def _carry_over(earlier: Report, report: Report) -> None:
    """While a line is being typed nothing renders, so what was last known still serves."""
    if not report.units:
        report.units = {k: replace(it, texts={}, rendered=None) for k, it in earlier.units.items()}
        report.schemas = earlier.schemas
    if report.stage != "whole" or any(unit.rendered is None for unit in report.units.values()):
        report.secrets |= earlier.secrets
    if report.stage == "read":
        report.problems = earlier.problems
    for name, unit in report.units.items():
        if (before := earlier.units.get(name)) and unit.rendered is None:
            unit.schema = unit.schema or before.schema
            unit.resources = before.resources
            unit.known = before.known if before.rendered is None else before.seen | before.later
