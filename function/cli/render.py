"""`function-ytt render`: what a Composition makes of an XR, with no cluster."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import click

from function.cli import crossplane_cli, reconciling
from function.cli.console import notice, say, write
from function.compose import Outcome
from function.kube.objects import with_metadata
from function.local import cluster, findings, output, pipeline
from function.local.compositions import Step
from function.manifests import writer


@click.command(
    "render",
    cls=crossplane_cli.RenderCommand,
    short_help="Print what a Composition makes of an XR.",
)
@reconciling.render_flags
def command(**given: Any) -> None:
    """Run a Composition's ytt steps once, and print the XR and the composed resources.

    In a project, give the XR alone. For an Operation, give its file alone.

    FUNCTIONS is not read: it is accepted, as is every flag
    of `crossplane render`, so that such a command line can be used here. Each PATH is a file or a
    folder of files, and its flag can be repeated. Findings go to standard error. A Fatal result
    exits with status 1.
    """
    scenario = reconciling.read_scenario(given)
    catalog, xr = scenario.catalog, scenario.stored
    # Templates get the uid that a cluster would give. The output has the XR as it was given.
    turn = scenario.first_turn(
        with_metadata(xr, uid=cluster.uid_of(xr, scenario.observed.values()))
    )
    steps = turn.steps
    of_xr = scenario.refusals(scenario.subject.resource, scenario.earlier)
    reconciling.show_findings(of_xr)
    # Beside a step that runs, the others are skipped, as their output may be given by a flag.
    is_alone = not scenario.functions and not any(step.is_ytt for step in steps)
    with reconciling.open_functions(given, scenario, stand_ins=is_alone) as functions:
        answered = list(filter(functions.how, steps))  # `_report` tells of the others in turn.
        for line in scenario.notices + pipeline.notices(answered, functions):
            notice(line)
        done = turn.reconcile(functions, _report)
    documents = output.documents(replace(turn.state, xr=xr), done, reconciling.read_include(given))
    write("".join(f"---\n{writer.dump(document)}" for document in documents))
    reconciling.show_findings(done.findings)
    for line in pipeline.idleness(xr) + findings.unchecked(done.answers, catalog):
        notice(line)
    reconciling.exit_if_strict(given, [*of_xr, *done.findings])


def _report(step: Step, outcome: Outcome | None) -> None:
    if outcome is None:
        notice(pipeline.skipped(step))
        return
    for line in outcome.prints:
        say(line, err=True)
    reconciling.show_values(step, outcome)
