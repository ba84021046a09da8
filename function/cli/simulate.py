"""`function-ytt simulate`: a Composition's whole life, with no cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from function import project
from function.cli import console, flags, reconciling
from function.cli.console import notice, say, styled, write
from function.compose import Finding
from function.errors import UserError
from function.local import output
from function.local.simulation import Simulation, simulate, story, wiring
from function.local.simulation.providers import read_providers
from function.local.simulation.rounds import MAX_ROUNDS
from function.manifests import writer
from function.manifests.reader import parse_value, read_bytes
from function.wording import did_you_mean

COLOURS = {"create": "green", "update": "yellow", "delete": "red", "fatal": "red", "wait": "cyan"}


@click.command("simulate", short_help="Reconcile an XR until nothing changes, with no cluster.")
@click.option(
    "--providers",
    type=flags.FILE,
    help="What providers report, by a resource's name or a glob, in place of placeholders.",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, 10_000),
    metavar="N",
    help=f"Stop after this many reconciles.  [default: {MAX_ROUNDS}]",
)
@click.option("--delete", is_flag=True, help="In the end, delete the XR and tell its teardown.")
@click.option("--graph", "as_graph", is_flag=True, help="Print the order of creation as Mermaid.")
@click.option("--yaml", "as_yaml", is_flag=True, help="Print the objects as they are in the end.")
@reconciling.render_flags
def command(
    providers: Path | None,
    rounds: int | None,
    delete: bool,
    as_graph: bool,
    as_yaml: bool,
    **given: Any,
) -> None:
    """Reconcile an XR again and again, playing Crossplane and the providers, and tell the story.

    Then try what happens in real clusters, such as a lost status, and print the findings. A
    resource turns ready once it is applied, and gets a placeholder at each path of its status that
    templates read. A Fatal result that lasts exits with status 1.
    """
    include = reconciling.read_include(given)
    as_yaml = as_yaml or include != output.Include()
    if as_graph and as_yaml:
        raise click.UsageError(
            "--graph prints only the graph; drop it, or the flag that prints YAML"
        )
    if delete and (as_graph or as_yaml):
        raise click.UsageError(
            "--delete adds to the story; drop it, or the flag that replaces that"
        )
    if given["composition"] is None and not project.find():
        raise click.UsageError("give an XR and then its Composition; an Operation has only render")
    content = parse_value(read_bytes(providers), str(providers)) if providers else None
    listing = read_providers(content, str(providers))
    scenario = reconciling.read_scenario(given, providers=listing, rounds=rounds)
    with (
        reconciling.open_functions(given, scenario, stand_ins=True) as run,
        console.progress() as show,
    ):
        result = simulate(scenario, run, progress=show)

    for line in result.notices:
        notice(line)
    for line in result.prints:
        say(line, err=True)
    for answer in (answer for last in result.lasts for answer in last.result.answers):
        reconciling.show_values(answer.step, answer.outcome)
    if as_graph:
        console.report(story.mermaid(result))
    elif not as_yaml:
        _tell(result)
    elif not result.fatal:
        write("".join(f"---\n{writer.dump(each)}" for each in result.objects(include)))
    findings = [*result.findings, *(_tear_down(result) if delete else ())]
    reconciling.show_findings(findings)
    if result.fatal:
        raise result.fatal
    if content and result.unmatched and result.settled:
        name = result.unmatched[0]
        advice = did_you_mean(name, result.known)
        raise UserError(f'{content.where(name)}: no resource is named "{name}"{advice}')
    reconciling.exit_if_strict(given, findings)


def _tear_down(result: Simulation) -> list[Finding]:
    deletion = wiring.delete(result.run)
    say("")
    _tell_events("Deletion", story.teardown(deletion))
    say(styled(story.teardown_ending(deletion), bold=True))
    return deletion.findings


def _tell_events(title: str, told: Mapping[int, Sequence[story.Event]]) -> None:
    for number, events in told.items():
        say(styled(f"{title} {number}", bold=True))
        for verb, text in events:
            say("  ", styled(f"{verb:7}", fg=COLOURS.get(verb)), f" {text}")
    say("")


def _tell(result: Simulation) -> None:
    _tell_events("Round", story.rounds(result))
    say(styled(story.ending(result), bold=True))
    if why := story.why_unready(result):
        say(why)
