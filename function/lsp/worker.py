"""The process that runs templates. It reads jobs on standard input and writes reports."""

from __future__ import annotations

import hashlib
import os
import pickle
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from function.lsp import limits, plain, problems
from function.lsp.reports import HEAD, Job, Planned, Report, catalog, packed
from function.lsp.steps import Steps
from function.lsp.targets import Finder, Folder, Pipeline
from function.lsp.text import Documents


def serve() -> None:
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    finder, generation = Finder(()), -1
    while True:
        job: Job = pickle.loads(_read(int.from_bytes(_read(HEAD))))
        if limits.is_outdated():
            continue
        if job.generation != generation:
            finder, generation = Finder(job.roots), job.generation
            catalog.cache_clear()
        with suppress(limits.Outdated):
            for message in _work(job, finder):
                output.write(packed(message))
                output.flush()


def _work(job: Job, finder: Finder) -> Iterator[Planned | Report]:
    documents = Documents(job.texts)
    reports: dict[str, Report] = {}
    runs: dict[str, Iterator[Report]] = {}
    for file in job.texts:
        try:
            for target in finder.targets(documents[file], documents):
                if (key := target.key) not in reports:
                    read = [(it, job.texts[it]) for it in sorted(job.texts) if target.reads(it)]
                    chosen = job.chosen.get(key)
                    reports[key] = Report(key, _digest((read, job.generation, chosen)), [])
                    runs[key] = _stages(reports[key], documents, target, chosen)
                reports[key].files.append(file)
        except Exception as error:
            found = problems.of_error(error, file, documents)
            reports[file] = Report(file, _digest(found), [file], "whole", problems=found)
            runs[file] = iter([reports[file]])
    yield Planned(job.number, reports)
    due = [run for key, run in runs.items() if job.skipped.get(key) != reports[key].fingerprint]
    # Each is rendered before any is simulated.
    for last in "rendered", "whole":
        for run in due:
            for report in run:
                yield report
                if report.stage == last:
                    break


def _stages(
    report: Report, documents: Documents, target: Pipeline | Folder, chosen: str | None
) -> Iterator[Report]:
    try:
        if isinstance(target, Folder):
            yield from plain.stages(report, documents, target)
        else:
            yield from Steps(report, documents, target, chosen).stages()
    except Exception as error:
        found = problems.of_error(error, report.files[0], documents)
        yield replace(report, stage="whole", problems=[*report.problems, *found])


def _digest(inputs: object) -> str:
    return hashlib.sha256(ascii(inputs).encode()).hexdigest()


def _read(size: int) -> bytes:
    """With no buffer, in which a newer job could hide from `is_outdated`."""
    content = bytearray()
    while len(content) < size:
        content += os.read(0, size - len(content)) or sys.exit()
    return bytes(content)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    serve()
