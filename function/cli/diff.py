"""`function-ytt diff`: what two Compositions do differently, with no cluster."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from function import project
from function.cli import console, flags, reconciling
from function.cli.console import notice, say, styled
from function.compose import Inspection
from function.errors import UserError
from function.local.compositions import read_composition
from function.local.scenario import Scenario
from function.local.simulation.providers import read_providers
from function.manifests.reader import parse_value, read_bytes, read_objects
from function.migrate import diff
from function.wording import and_more, count

DIFFERENT = 3
_SHOWN = 50


@click.command("diff", short_help="Compare two Compositions over a whole life.")
@click.argument("old", type=flags.FILE)
@click.argument("new", type=flags.FILE)
@click.argument("xrs", metavar="[XR]...", type=flags.FILE_OR_FOLDER, nargs=-1)
@reconciling.objects_flag("--xrd", help="The XRD, from which more XRs are made.")
@click.option("--providers", type=flags.FILE, help="What providers report, as for simulate.")
@reconciling.surroundings_flags
@reconciling.running_flags
def command(
    old: Path, new: Path, xrs: Sequence[Path], providers: Path | None, **given: Any
) -> None:
    """Run the Compositions OLD and NEW through the same life, and print what differs in any round:
    resources, readiness, the XR's status and its connection details.

    With --xrd it also tries XRs of its own. Give each other function with --function. The exit
    status is 0 if nothing differs, 3 if something does, and 1 if it could not run both.
    """
    if not xrs and not given["xrd"]:
        raise click.UsageError("give an XR, or --xrd to have XRs made")
    sides = [diff.only_composition(read_objects(path), str(path)) for path in (old, new)]
    steps = (step for each in sides for step in read_composition(each).steps)
    reconciling.check_function_names(given, steps, project.find())
    content = parse_value(read_bytes(providers), str(providers)) if providers else None
    scenario = Scenario(
        xr=[found for path in xrs for found in read_objects(path)],
        providers=read_providers(content, str(providers)),
        **reconciling.read_fields(given),
    )
    with (
        reconciling.open_functions(given, scenario, stand_ins=True) as functions,
        console.progress() as show,
    ):
        traced = replace(functions, asked=Inspection(trace=True))
        report = diff.diff(sides[0], sides[1], scenario, traced, show)
    for line in report.notices:
        notice(line)
    if report.failure:
        raise UserError(report.failure)
    _tell(report)
    if report.differences():
        raise SystemExit(DIFFERENT)


def _tell(report: diff.Report) -> None:
    """A difference is told once, under the first XR that shows it."""
    differences = list(report.differences().items())
    for (label, number), found in groupby(differences[:_SHOWN], lambda each: each[1][0]):
        say(styled(f"With {label}, in round {number}", bold=True))
        for (subject, text), places in found:
            also = f"  (and {count(len(places) - 1, 'other XR')})" * (len(places) > 1)
            say(f"{subject}: {text}{also}", indent=2)
    for line in and_more(len(differences) - _SHOWN):
        say(line)
    verdicts = report.verdicts.values()
    compared = [each for each in verdicts if each.differences or not each.fails_on_both]
    tried = count(len(compared), "XR")
    if differing := sum(bool(each.differences) for each in verdicts):
        say(
            styled(
                f"{count(len(differences), 'difference')}, in {differing} of {tried}.", bold=True
            )
        )
    else:
        reconciles = count(sum(each.reconciles for each in compared), "reconcile")
        say(styled(f"No differences, in {reconciles} of {tried}.", bold=True))
