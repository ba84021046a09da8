"""`function-ytt check`: everything in a project, with one command."""

from __future__ import annotations

import re
from typing import Any

import click
from pydantic.alias_generators import to_camel

from function import project
from function.check import Report, check
from function.cli import console, flags, problems
from function.cli.console import say, styled
from function.errors import Position, Problem, UserError
from function.testing.running import Settings
from function.wording import count, plural


@click.command("check", short_help="Check a whole project.")
@problems.output_flag
@click.option("--strict", is_flag=True, help="Also fail if something could not be checked.")
@flags.jobs
@flags.registries
@flags.timeout
@flags.render_memory
def command(output: str, strict: bool, jobs: int, **given: Any) -> None:
    """Simulate each Composition with each of its sample XRs, check the XRDs, and run all cases.

    The project is that of the function-ytt.yaml in this folder or above it. Any problem exits with
    status 1, and so does a project in which nothing can be run.
    """
    try:
        found = project.require()
        with console.progress() as progress:
            report = check(found, Settings(project=found, **given), jobs, progress)
    except UserError as error:
        if output == "text":
            raise
        report = Report(Problem.all_of(error, Position(project.settings.NAME)))
    has_failed = bool(report.problems or (strict and report.unchecked))
    if output == "json":
        _print_json(report, has_failed)
    else:
        _print(report)
    if output == "github":
        problems.annotate(report.problems)
        problems.annotate(report.unchecked, "warning")
    if has_failed:
        raise SystemExit(1)


def _print(report: Report) -> None:
    for each in report.unchecked:
        say(styled(f"Not checked: {each}", fg="yellow"))
    for each in report.problems:
        message = re.sub(r"\n(?=.)", "\n    ", each.message)
        say(f"{each.place}: ", styled(each.name, fg="red", bold=True), f": {message}")
    if report.checked:
        *most, last = (count(number, noun) for noun, number in report.checked.items())
        found = count(len(report.problems), "problem") if report.problems else "no problems"
        gaps = f", {len(report.unchecked):,} not checked" * bool(report.unchecked)
        say(styled(f"Checked {', '.join(most)} and {last}: {found}{gaps}.", bold=True))


def _print_json(report: Report, has_failed: bool) -> None:
    counts = {to_camel(plural(k.lower()).replace(" ", "_")): n for k, n in report.checked.items()}
    unchecked = [problems.as_data(each) for each in report.unchecked]
    problems.print_json(
        {
            "passed": not has_failed,
            "checked": counts,
            "problems": [problems.as_data(each) for each in report.problems],
            "notChecked": [{k: v for k, v in each.items() if k != "name"} for each in unchecked],
        }
    )
