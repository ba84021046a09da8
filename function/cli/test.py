"""`function-ytt test`: render each case, and compare it with what the case expects."""

from __future__ import annotations

import dataclasses
import textwrap
from collections import Counter
from pathlib import Path

import click

from function.cli import cases, flags, pipeline
from function.cli.cases import Case
from function.cli.console import CommandError, say
from function.cli.pipeline import Fatal
from function.compose import Outcome
from function.local import output as rendered
from function.local import runners
from function.local.output import Document
from function.local.scenario import Step
from function.manifests.editing import expect_error, expect_output
from function.testing import diff

Rendering = list[Document] | Fatal
COLOURS = {"PASS": "green", "FAIL": "red", "UPDATED": "yellow"}


@click.command("test", short_help="Run test cases.")
@click.argument("paths", type=flags.FILE_OR_FOLDER, nargs=-1)
@click.option("--update", is_flag=True, help="Rewrite the expectations that do not hold.")
@click.option(
    "--compare",
    metavar="PATH",
    callback=flags.program,
    help="Run each case on this official ytt too, and fail if the engines differ.",
)
@flags.ytt_binary
@flags.timeout
def command(
    paths: tuple[Path, ...],
    update: bool,
    compare: str | None,
    ytt_binary: str | None,
    timeout: float,
) -> None:
    """Run the cases (*.test.yaml) under each folder of PATHS, or under the current one.

    \b
    A case begins like this, and --update appends the expected output:
      apiVersion: test.ytt.fn.crossplane.io/v1alpha1
      kind: Case
      xr: xr.yaml
      composition: composition.yaml

    To expect a Fatal result, add `error:` with a part of its message.
    """
    paths = paths or (Path(),)
    files = cases.find(paths)
    if not files:
        raise CommandError(
            f"there is no *.test.yaml under {', '.join(map(str, paths))};"
            " `function-ytt test --help` shows how to write one"
        )
    verdicts: Counter[str] = Counter()
    for path in files:
        remarks: list[str] = []
        try:
            case = cases.load(path)
            got = _render(case, ytt_binary, timeout, remarks)
            if compare:
                _compare_engines(got, _render(case, compare, timeout, []))
            verdict = _judge(case, got, update)
        except CommandError as error:
            verdict = "FAIL"
            remarks.append(error.message)
        verdicts[verdict] += 1
        say(f"{click.style(verdict, fg=COLOURS[verdict], bold=True)} {path}")
        if verdict == "FAIL":
            say(textwrap.indent("\n".join(remarks), "    "))
    failed = verdicts["FAIL"]
    say(click.style(f"{len(files) - failed} passed, {failed} failed", bold=True))
    if failed:
        raise SystemExit(1)


def _render(case: Case, ytt_binary: str | None, timeout: float, remarks: list[str]) -> Rendering:
    def listen(step: Step, outcome: Outcome | None) -> None:
        remarks.extend(outcome.prints if outcome else [pipeline.skipped(step)])

    runner = runners.local(dataclasses.replace(case.config, ytt_binary=ytt_binary), timeout)
    try:
        answers = pipeline.run(case.scenario, runner, listen)
    except Fatal as fatal:
        return fatal
    return rendered.documents(case.scenario, answers, case.include)


def _compare_engines(ours: Rendering, official: Rendering) -> None:
    """The engines word their errors differently, so two Fatal results count as equal."""
    if isinstance(ours, Fatal):
        if not isinstance(official, Fatal):
            raise CommandError(f"only the official ytt renders this case:\n{ours.message}")
    elif isinstance(official, Fatal):
        raise CommandError(f"only the official ytt fails on this case:\n{official.message}")
    elif lines := diff.differences(official, ours, ("from the official ytt", "from this engine")):
        raise CommandError("\n".join(["the engines differ:", *lines]))


def _judge(case: Case, got: Rendering, update: bool) -> str:
    """--update never turns output into an error or back: a slip would wipe every expectation."""
    if isinstance(got, Fatal):
        if case.error is None:
            raise got
        wanted = " ".join(case.error.split())
        if wanted and wanted in " ".join(got.reason.split()):
            return "PASS"
        if not update:
            ask = f"expected an error that holds: {wanted}" if wanted else "`error` is empty"
            raise CommandError(f"{ask}\n{got.message}\nIf this one is right, run with --update.")
        expect_error(case.path, got.reason)
        return "UPDATED"
    if case.error is not None:
        raise CommandError(
            "expected an error, but the render succeeded; if it should, remove the case's `error`"
        )
    lines = diff.differences(case.expected, got, ("expected", "rendered"))
    if not lines:
        return "PASS"
    if not update:
        advice = "the case has no expected output yet; run with --update, then read what it wrote"
        raise CommandError("\n".join(lines) if case.expected else advice)
    expect_output(case.path, got)
    return "UPDATED"
