"""`function-ytt plan`: what an edit does to every XR, before it is applied."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import click

from function import project
from function.cli import console, flags, outputs, reconciling
from function.cli.console import report, say, styled
from function.errors import Problem, UserError
from function.kube.objects import Identity
from function.kube.selectors import Selector
from function.local.scenario import Scenario
from function.manifests.reader import Manifest, read_objects
from function.plan.fleet import Scope, read_compositions
from function.plan.model import Plan
from function.plan.planning import Planning, Proposal
from function.plan.reports import data, outline
from function.plan.reports.markdown import markdown
from function.plan.sources.opening import open_cluster, open_files, read_edit
from function.plan.sources.saved import SAVED_START
from function.project import scenarios

FAILED_ON = 3
COLOURS = {"delete": "red", "unknown": "magenta", "fatal": "red", "keep": "blue"}
COLOURS |= {"create": "green", "update": "yellow", "wait": "cyan", "unprotect": "red"}


@flags.parsed
def _doomed(text: str) -> Identity:
    kind, *names = parts = text.split("/")
    if len(names) not in (1, 2) or not all(parts):
        raise ValueError(f"expected KIND/NAME or KIND/NAMESPACE/NAME, not {text!r}")
    return Identity("", kind, "".join(names[:-1]), names[-1])


@click.command("plan", short_help="Show what an edited Composition would do to every XR.")
@click.argument("compositions", metavar="[COMPOSITION]...", type=flags.FILE_OR_FOLDER, nargs=-1)
@click.option("--context", metavar="NAME", help="A kubeconfig context.  [default: the current one]")
@click.option(
    "--from",
    "paths",
    type=flags.FILE_OR_FOLDER,
    multiple=True,
    help="Read a saved plan, or kubectl's output, in place of a cluster. Repeatable.",
)
@click.option(
    "-n", "--namespace", default="", metavar="NAME", help="Only the XRs and claims of a namespace."
)
@click.option(
    "-l",
    "--selector",
    default="",
    metavar="SELECTOR",
    callback=flags.parsed(Selector),
    help="Only the XRs with these labels.",
)
@click.option(
    "--xr",
    "xrs",
    type=flags.FILE_OR_FOLDER,
    multiple=True,
    help="An edited or a new XR or claim, to put in place. Repeatable.",
)
@click.option(
    "--delete",
    metavar="KIND/[NAMESPACE/]NAME",
    callback=_doomed,
    help="Plan the deletion of this XR, in place of an edit.",
)
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write what was read, for --from. Secrets' values become digests.",
)
@click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    show_default=True,
)
@click.option(
    "--fail-on",
    type=click.Choice(["delete", "change"]),
    help=f"Exit with status {FAILED_ON} if anything may be deleted, or changed at all.",
)
@reconciling.function_flags
@flags.jobs
def command(output: str, fail_on: str | None, **given: Any) -> None:
    """Say what Crossplane would do to every XR that uses these Compositions.

    In a project, they are all of its Compositions unless you name some.

    It reads the XRs and their resources from the cluster, with get and list alone, and changes
    nothing. An error, or an XR whose reconcile would fail, exits with status 1.
    """
    if given["paths"] and given["context"]:
        raise click.UsageError("--from takes the place of a cluster; drop it, or --context")
    if given["delete"] and (given["xrs"] or given["save"]):
        raise click.UsageError("--delete plans no edit and saves nothing; drop --xr and --save")
    outputs.watch(given["save"])
    here = project.find()
    scenario = Scenario(**reconciling.read_settings(given))
    documents = [found for path in given["compositions"] for found in read_edit(path)]
    left_out: list[Problem] = []
    if here:
        scenario, documents, left_out = scenarios.for_plan(
            here, scenario, documents, whole=not given["compositions"]
        )
    elif not (given["compositions"] or given["delete"]):
        raise click.UsageError("give a COMPOSITION, or run this in a project")
    for each in left_out:
        console.notice(f"Not planned: {each}")
    proposal = _read_proposal(given, documents, here)
    _check_destination(given)
    scope = Scope(given["namespace"], given["selector"])
    with console.progress() as progress:
        if given["paths"]:
            progress("Reading the files")
            source = open_files(given["paths"])
        else:
            source = open_cluster(given["context"], scope.namespace, progress)
        planning = Planning(proposal, source, scope, given["save"])
        schemas = [*given["schemas"]]
        if here and source.is_partial:  # A cluster knows its own schemas better than a lock does.
            here.require_packages()
            schemas += here.schema_paths
        catalog = planning.catalog(schemas)
        scenario = dataclasses.replace(scenario, schemas=catalog)
        with reconciling.open_functions(given, scenario, stand_ins=True) as run:
            plan, findings, notices = (
                planning.delete(run, catalog, given["delete"])
                if given["delete"]
                else planning.run(run, catalog, progress, given["jobs"])
            )
    if given["save"]:
        outputs.check([given["save"]], SAVED_START)
        planning.save()

    for line in notices:
        console.notice(line)
    reconciling.show_findings(findings)
    if output == "json":
        for piece in data.pieces(plan):
            report(piece)
    elif output == "markdown":
        report(markdown(plan))
    else:
        _print(plan)
    if plan.summary["fatal"]:
        raise SystemExit(1)
    reconciling.exit_if_strict(given, findings)
    if fail_on and (left_out or plan.fails(fail_on)):
        for name in plan.unmatched:
            console.notice(
                f'--fail-on {fail_on} checked nothing of the Composition "{name}": no XR uses it,'
                f" and it is not in {plan.origin}. Correct its name, or leave it out if it is new."
            )
        raise SystemExit(FAILED_ON)


def _read_proposal(
    given: reconciling.Given, documents: list[Manifest], here: project.Project | None
) -> Proposal:
    compositions = read_compositions(documents) if documents or not given["delete"] else []
    steps = [step for each in compositions for step in each.steps]
    reconciling.check_function_names(given, steps, here)
    xrs = []
    for path in given["xrs"]:
        if not (found := read_objects(path)):
            raise UserError(f"{path}: expected an XR or a claim, but the file is empty")
        xrs += found
    return Proposal(compositions, documents, xrs)


def _check_destination(given: reconciling.Given) -> None:
    if not (save := given["save"]):
        return
    if not save.parent.is_dir():
        raise UserError(f"cannot write {save}: there is no folder {save.parent}")
    if save.exists() and not save.is_file():
        raise UserError(f"--save would replace {save}; name another file")


def _print(plan: Plan) -> None:
    for name, title, entries in outline.sections(plan):
        colour = COLOURS.get(name)
        say(styled(title, fg=colour, bold=True, reverse=name == "delete"))
        for head, details in entries:
            say(styled(f"  {outline.SIGNS[name]} {head}", fg=colour))
            for line in details:
                say(styled(f"      {line}"))
        say("")
    say(styled(outline.summary(plan), fg="red" if plan.may_delete else None, bold=True))
