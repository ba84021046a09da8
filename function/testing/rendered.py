"""Judges a v1alpha1 case: one reconcile, whose whole output the case holds."""

from __future__ import annotations

from function.compose import Outcome
from function.local import output, pipeline
from function.local.output import Document
from function.local.pipeline import Fatal
from function.local.scenario import Step
from function.testing import diff, fatal, running
from function.testing.cases import Case
from function.testing.diff import Piece
from function.testing.errors import CaseError
from function.testing.running import Settings
from function.testing.update import expect_error, expect_output
from function.testing.verdict import Verdict

Rendering = list[Document] | Fatal


def judge(case: Case, settings: Settings, verdict: Verdict) -> None:
    """--update never turns output into an error or back: a slip would wipe every expectation."""
    got = _render(case, settings, verdict.remarks)
    if settings.compare:
        compare_engines(got, _render(case, settings.official(), []), verdict)
        if verdict.reasons:
            return
    [stage] = case.stages
    if complaint := fatal.mismatch(stage.error, got if isinstance(got, Fatal) else None):
        if not isinstance(got, Fatal) or stage.error is None:
            raise CaseError(complaint)
        if not settings.update:
            raise CaseError(f"{complaint}\nIf this one is right, run with --update.")
        expect_error(case.path, got.reason)
        verdict.was_updated = True
    if isinstance(got, Fatal):
        return
    lines = diff.differences(case.snapshot, got, ("expected", "rendered"))
    if lines and settings.update:
        expect_output(case.path, got)
        verdict.was_updated = True
    elif lines and not case.snapshot:
        raise CaseError(
            "the case has no expected output yet; run with --update, then read what it wrote"
        )
    else:
        verdict.reasons += lines


def _render(case: Case, settings: Settings, remarks: list[str]) -> Rendering:
    def listen(step: Step, outcome: Outcome | None) -> None:
        remarks.extend(outcome.prints if outcome else [pipeline.skipped(step)])

    with running.functions(case, settings) as functions:
        try:
            return output.render(case.scenario, functions, case.include, listen)
        except Fatal as result:
            return result


def compare_engines(ours: Rendering, official: Rendering, verdict: Verdict) -> None:
    """The engines word their errors differently, so two Fatal results count as equal."""
    if isinstance(ours, Fatal):
        if not isinstance(official, Fatal):
            verdict.fail(f"only the official ytt renders this case:\n{ours.message}")
    elif isinstance(official, Fatal):
        verdict.fail(f"only the official ytt fails on this case:\n{official.message}")
    elif lines := diff.differences(official, ours, ("from the official ytt", "from this engine")):
        verdict.reasons += [[Piece("the engines differ:")], *lines]
