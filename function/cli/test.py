"""`function-ytt test`: run each case, and compare the result with what the case expects."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from function import project
from function.cli import flags, outputs, problems
from function.cli.console import complain, notice, say, styled
from function.errors import UserError
from function.testing import cases, reports
from function.testing.coverage import Tally, shares, table
from function.testing.diff import Line
from function.testing.running import Settings
from function.testing.suite import Verdict, run_case

COLOURS = {"PASS": "green", "FAIL": "red", "UPDATED": "yellow"}
STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True},
    "left": {"fg": "red"},
    "right": {"fg": "green"},
}
REPORT = click.Path(dir_okay=False, writable=True, path_type=Path)
REPORT_START = rb"<\?xml [^>]*>\n<(testsuites|coverage) "


@flags.parsed
def _percent(value: float) -> float:
    if not 0 <= value <= 100:
        raise ValueError(f"expected a number from 0 to 100, not {value:g}")
    return value


@click.command("test", short_help="Run test cases.")
@click.argument("paths", type=flags.FILE_OR_FOLDER, nargs=-1)
@click.option("--update", is_flag=True, help="Rewrite snapshots, and fill an empty `error`.")
@click.option("--junit", "junit_file", type=REPORT, help="Write the results as JUnit XML.")
@click.option("--coverage", is_flag=True, help="Show which lines and branches no case ran.")
@click.option("--coverage-report", type=REPORT, help="Also write the coverage as Cobertura XML.")
@click.option(
    "--fail-under",
    type=float,
    metavar="PERCENT",
    callback=_percent,
    help="Fail if the cases run less than this share of the lines and branches.",
)
@click.option(
    "--compare",
    metavar="PATH",
    callback=flags.program,
    help="Run each case on this official ytt too, and fail if the engines differ.",
)
@click.option("--watch", is_flag=True, help="Go on, and run again what a saved file affects.")
@problems.output_flag
@flags.registries
@flags.ytt_binary
@flags.timeout
@flags.render_memory
def command(
    paths: tuple[Path, ...],
    junit_file: Path | None,
    coverage: bool,
    coverage_report: Path | None,
    fail_under: float | None,
    watch: bool,
    output: str,
    **given: Any,
) -> None:
    """Run the cases (*.test.yaml) under each folder of PATHS, or under the current one.

    \b
    A case simulates an XR until nothing changes, and says what must hold then:
      apiVersion: test.ytt.fn.crossplane.io/v1beta1
      kind: Case
      xr: xr.yaml
      composition: composition.yaml
      expect:
        ready: true
        resources:
          bucket: {spec: {forProvider: {region: eu-west-1}}}

    To expect a Fatal result, add `error:` with a part of its message.
    """
    tally = Tally() if coverage or coverage_report or fail_under is not None else None
    settings = Settings(tally=tally, **given)
    if tally and settings.ytt_binary:
        raise click.UsageError("only the embedded engine measures coverage; drop --ytt-binary")
    targets = [path for path in (junit_file, coverage_report) if path]
    outputs.watch(*targets)
    outputs.check(targets, REPORT_START)
    if watch:
        if tally or targets or output != "text":
            raise click.UsageError(
                "--watch prints only text; drop the flags for reports and coverage"
            )
        return _watch(paths, settings)
    files, settings = _find(paths, settings)
    if output == "text":
        verdicts = [_show(run_case(path, settings)) for path in files]
    else:
        verdicts = _run_for_a_program(files, settings, output)
    if tally:
        say("\n" + "\n".join(table(tally.files)) + "\n", err=output == "json")
    failed = _sum_up(verdicts, err=output == "json")
    written = {junit_file: reports.junit(verdicts)} if junit_file else {}
    if tally and coverage_report:
        written[coverage_report] = reports.cobertura(tally.files)
    outputs.save(written, REPORT_START)
    if tally and fail_under is not None:
        covered = shares(tally.files.values())[2]
        if 100 * covered.ran < fail_under * covered.total:
            raise UserError(f"the coverage is {covered.percent}, which is under {fail_under:g}%")
    if failed:
        raise SystemExit(1)


def _find(paths: Sequence[Path], settings: Settings) -> tuple[list[Path], Settings]:
    """With no paths, what a project excludes is left out."""
    files = cases.find(paths or [Path()])
    if here := project.find():
        here.require_packages()
        own = set(here.contents.cases)
        files = [file for file in files if paths or file in own]
    if not files:
        raise UserError(
            f"there is no *.test.yaml under {', '.join(map(str, paths)) or '.'};"
            " `function-ytt test --help` shows how to write one"
        )
    return files, dataclasses.replace(settings, project=here)


def _run_for_a_program(files: Sequence[Path], settings: Settings, output: str) -> list[Verdict]:
    from function.check import results, runs  # Slow to import.

    verdicts, listed, total = [], [], results.Result()
    for path in files:
        verdict, result = runs.of_case(path, settings)
        verdicts.append(verdict if output == "json" else _show(verdict))
        total.update(result)
        found = [problems.as_data(each) for each in result.distinct()]
        listed.append({"file": str(path), "result": verdict.label, "problems": found})
    if output == "json":
        problems.print_json({"passed": not total.problems, "cases": listed})
    else:
        problems.annotate(total.distinct())
    return verdicts


def _watch(paths: Sequence[Path], settings: Settings) -> None:
    from function.testing.watching import Watcher  # Slow to import.

    here = project.find()
    watcher = Watcher([*(paths or [Path()]), *([here.settings.root] if here else [])])
    with contextlib.suppress(KeyboardInterrupt):
        for changed in watcher.changes():
            try:
                files, now = _find(paths, settings)
                if not (files := watcher.affected(files, changed, now.project)):
                    continue
                _sum_up([_show(watcher.run(path, now)) for path in files])
            except UserError as error:
                if not watcher.fail(changed):
                    continue
                complain(error.message)
            notice("Watching for changes. Ctrl-C ends it.")


def _sum_up(verdicts: Sequence[Verdict], err: bool = False) -> int:
    """Gives how many failed."""
    failed = sum(verdict.label == "FAIL" for verdict in verdicts)
    say(styled(f"{len(verdicts) - failed} passed, {failed} failed", bold=True), err=err)
    return failed


def _show(verdict: Verdict) -> Verdict:
    say(styled(verdict.label, fg=COLOURS[verdict.label], bold=True), f" {verdict.path}")
    if verdict.reasons:
        for line in (*map(Line, verdict.remarks), *verdict.reasons):
            text = styled(line.text, **STYLES[line.role]) if line.role in STYLES else line.text
            say(text, line.aside, indent=4)
    return verdict
