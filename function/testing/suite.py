"""Judges a case. A mistake in one fails that case alone."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from function.compose import Finding
from function.errors import UserError
from function.testing import cases, names, running
from function.testing.cases import Case, Stage
from function.testing.diff import Line
from function.testing.expectations import Reached, error_mismatch
from function.testing.model import Expect
from function.testing.running import Ending, Settings
from function.testing.update import expect_error, expect_output

Listener = Callable[[Case, Sequence[Ending]], None]
"""Hears how a case's stages ended, if it could be run."""


@dataclass
class Verdict:
    path: Path

    reasons: list[Line] = field(default_factory=list)
    """Why it failed, if it did. A heading only names the change that the next ones are about."""

    remarks: list[str] = field(default_factory=list)
    """What its templates printed, and the notices about steps that did not run as they would."""

    error: UserError | None = None
    """The last reason, if it kept the case from being judged."""

    was_updated: bool = False
    seconds: float = 0

    @property
    def label(self) -> Literal["PASS", "FAIL", "UPDATED"]:
        return "FAIL" if self.reasons else "UPDATED" if self.was_updated else "PASS"

    def fail(self, reason: str) -> None:
        self.reasons.append(Line(reason))


def run_case(path: Path, settings: Settings, listener: Listener | None = None) -> Verdict:
    verdict, started = Verdict(path), time.monotonic()
    try:
        case = cases.load(path, settings.project)
        runs = running.run(case, settings)
        if listener:
            listener(case, runs)
        _judge(case, runs, settings, verdict)
    except UserError as error:
        verdict.error = UserError.of(*error.mistakes)  # Its traceback would keep the whole run.
        verdict.fail(error.message)
    verdict.seconds = time.monotonic() - started
    return verdict


def _judge(case: Case, runs: Sequence[Ending], settings: Settings, verdict: Verdict) -> None:
    remarks = (line for run in runs for line in run.remarks)
    verdict.remarks += dict.fromkeys(remarks)
    if settings.compare:
        other = replace(settings, ytt_binary=settings.compare, tally=None)
        official = running.run(case, other, checks=False)
        for ours, theirs in zip(runs, official, strict=False):
            _compare_engines(ours, theirs, verdict)
            if verdict.reasons:
                return
    # An error that nobody expected hides the names that would have been rendered.
    is_cut_short = runs[-1].fatal and case.stages[len(runs) - 1].error is None
    if not is_cut_short and (doubts := list(names.doubts(case, runs))):
        verdict.fail("\n".join(doubts))
        return
    told: list[Finding] = []
    for stage, run in zip(case.stages, runs, strict=False):
        before = len(verdict.reasons)
        _judge_stage(case, stage, run, settings, verdict)
        for finding in run.findings:
            if finding.name not in case.fields.allow and finding not in told:
                told.append(finding)
                verdict.fail(str(finding))
        if stage.place and verdict.reasons[before:]:
            heading = Line(f"After the change at {case.where(*stage.place)}:", "heading")
            verdict.reasons.insert(before, heading)


def _compare_engines(ours: Ending, official: Ending, verdict: Verdict) -> None:
    """The engines word their errors differently, so two Fatal results count as equal."""
    if ours.fatal:
        if not official.fatal:
            verdict.fail(f"only the official ytt renders this case:\n{ours.fatal.message}")
    elif official.fatal:
        verdict.fail(f"only the official ytt fails on this case:\n{official.fatal.message}")
    else:
        reached = Reached(ours)
        lines = list(
            reached.against_snapshot(official.output(), ours.output(), "the official output")
        )
        for path in official.resources.keys() | ours.resources.keys() if ours.beneath else ():
            pair = (each.resources.get(path) for each in (official, ours))
            lines += reached.fields(f'resource "{path}"', path, *pair, subset=False)
        if lines:
            verdict.reasons += [Line("the engines differ; expected is the official ytt:"), *lines]


def _judge_stage(
    case: Case, stage: Stage, run: Ending, settings: Settings, verdict: Verdict
) -> None:
    if complaint := error_mismatch(stage.error, run.fatal):
        is_fixed = stage.error is None or (stage.error.strip() and not case.manner.is_recording)
        if is_fixed or not run.fatal:
            verdict.fail(complaint)
            return
        if stage.written["error"].file != str(case.path):
            verdict.fail(f"{complaint}\n--update does not edit a file that a case extends.")
        elif settings.update:
            expect_error(case.path, run.fatal.reason, stage.place)
            verdict.was_updated = True
        else:
            verdict.fail(f"{complaint}\nIf this one is right, run with --update.")
    reached = Reached(run)
    verdict.reasons += reached.against(Expect.model_validate(stage.get("expect") or {}))
    if not stage.place and not run.fatal:
        _judge_snapshot(case, reached, settings, verdict)


def _judge_snapshot(case: Case, reached: Reached, settings: Settings, verdict: Verdict) -> None:
    """--update gives a first snapshot only to a case that expects nothing else."""
    is_bare = "expect" not in case.stages[0].written and len(case.stages) == 1
    if not case.snapshot and not (settings.update and is_bare):
        if case.manner.is_recording:
            verdict.fail(
                "the case has no expected output yet; run with --update, then read what it wrote"
            )
        return
    documents = reached.ending.output()
    lines = list(reached.against_snapshot(case.snapshot, documents))
    if lines and settings.update:
        expect_output(case.path, documents)
        verdict.was_updated = True
    else:
        verdict.reasons += lines
