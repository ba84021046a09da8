"""The process that runs templates. It reads jobs on standard input and writes reports."""

from __future__ import annotations

import hashlib
import os
import pickle
import select
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from function.compose.composer import locate
from function.errors import UserError
from function.lsp import limits, plain, problems
from function.lsp.rendering import Rendering
from function.lsp.reports import HEAD, Job, Planned, Problem, Report, packed
from function.lsp.steps import Steps
from function.lsp.targets import Finder, Folder, Pipeline
from function.lsp.text import Documents


class Worker:
    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._finder, self._generation = Finder(()), -1
        self._tops: dict[str, str] = {}

    def serve(self) -> None:
        while True:
            job = _receive()
            if not _has_input(0):
                with suppress(limits.Outdated):
                    self._work(job)

    def _work(self, job: Job) -> None:
        if job.generation != self._generation:
            self._finder, self._generation = Finder(job.roots), job.generation
        documents = Documents(job.texts)
        plans = self._plan(job, documents)
        reports = {key: report for key, (report, _) in plans.items()}
        fingerprints = {key: report.fingerprint for key, report in reports.items()}
        self._send(Planned(job.number, fingerprints, {k: it.files for k, it in reports.items()}))
        runs = [
            self._stages(report, target, documents, job.chosen.get(key))
            for key, (report, target) in plans.items()
            if job.skipped.get(key) != report.fingerprint
        ]
        # Each is rendered before any is simulated.
        for last in "rendered", "whole":
            for run in runs:
                for report in run:
                    self._send(report)
                    if report.stage == last:
                        break

    def _plan(
        self, job: Job, documents: Documents
    ) -> dict[str, tuple[Report, Pipeline | Folder | None]]:
        plans: dict[str, tuple[Report, Pipeline | Folder | None]] = {}
        for file in job.texts:
            try:
                for target in self._finder.targets(documents[file], documents):
                    if target.key not in plans:
                        read = [(it, job.texts[it]) for it in sorted(job.texts) if target.reads(it)]
                        inputs = read, job.generation, job.chosen.get(target.key)
                        plans[target.key] = Report(target.key, _digest(inputs), []), target
                    plans[target.key][0].files.append(file)
            except Exception as error:
                found = _problems(error, file, documents)
                plans[file] = Report(file, _digest(found), [file], "whole", problems=found), None
        return plans

    def _stages(
        self,
        report: Report,
        target: Pipeline | Folder | None,
        documents: Documents,
        chosen: str | None,
    ) -> Iterator[Report]:
        if target is None:
            yield report
            return
        try:
            rendering = Rendering(report, documents, self._finder, self._tops, _has_input)
            if isinstance(target, Folder):
                yield from plain.stages(rendering, target)
            else:
                yield from Steps(rendering, target, chosen).stages()
        except Exception as error:
            found = _problems(error, report.files[0], documents)
            yield replace(report, stage="whole", problems=[*report.problems, *found])

    def _send(self, message: Planned | Report) -> None:
        self._output.write(packed(message))
        self._output.flush()


def _problems(error: Exception, file: str, documents: Documents) -> list[Problem]:
    if isinstance(error, UserError):
        return problems.of_user_error(error, file, documents)
    # Its text may hold a secret.
    text = f"internal error, please report it: {locate(error)}"
    return [Problem(documents[file].whole.whole(0), text)]


def _digest(inputs: object) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _has_input(seconds: float) -> bool:
    return bool(select.select([0], [], [], seconds)[0])


def _receive() -> Job:
    job: Job = pickle.loads(_read(int.from_bytes(_read(HEAD))))
    return job


def _read(size: int) -> bytes:
    """With no buffer, in which a newer job could hide from `_has_input`."""
    content = bytearray()
    while len(content) < size:
        content += os.read(0, size - len(content)) or sys.exit()
    return bytes(content)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    Worker().serve()
