"""The flags of the commands that play Crossplane, and what they are turned into."""

from __future__ import annotations

import contextlib
import json
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from function import project
from function.cli import crossplane_cli, flags
from function.cli.console import notice, say, styled
from function.compose import Config, Finding, Inspection, Outcome, Workspace
from function.local import output, runners
from function.local.compositions import OPERATIONS, Step
from function.local.pipeline import Functions
from function.local.scenario import Scenario
from function.manifests.reader import Manifest, parse_value, read_bytes, read_objects
from function.project import Project, scenarios
from function.wording import did_you_mean, is_slip

Given = Mapping[str, Any]
"""A command's keyword arguments."""

LOCAL_ONLY = ("mount", "overrides", "ytt_binary", "explain_values")


def objects_flag(*names: str, help: str) -> flags.Decorator:
    """A repeatable flag that names a file or a folder of objects. Its value is the objects."""

    def read(context: click.Context, flag: click.Parameter, given: Sequence[str]) -> list[Manifest]:
        return [
            found
            for path in crossplane_cli.paths(context, flag, given)
            for found in read_objects(path)
        ]

    return click.option(*names, metavar="PATH", multiple=True, callback=read, help=help)


running_flags = flags.together(
    flags.pairs_flag(
        "--mount", "DIRPATH=FOLDER", "Read a pod's folder, or an artifact, from a local folder."
    ),
    click.option(
        "--overrides", type=flags.FILE, help="The operator's overrides, as for the server."
    ),
    flags.pairs_flag(
        "--function", "NAME=HOST:PORT", "Call another function, which runs with --insecure."
    ),
    click.option(
        "-s",
        "--schemas",
        "--required-schemas",
        metavar="PATH",
        multiple=True,
        callback=crossplane_cli.paths,
        help="CRDs, XRDs, OpenAPI documents or .xpkg files, to check the resources against.",
    ),
    flags.registries,
    flags.ytt_binary,
    flags.timeout,
    flags.render_memory,
)
"""What `read_settings` and `open_functions` read."""

function_flags = flags.together(
    running_flags,
    click.option("--strict", is_flag=True, help="Exit with status 1 if there is a finding."),
)

surroundings_flags = flags.together(
    objects_flag(
        "-e",
        "--required-resources",
        "--extra-resources",
        help="Objects that requirements can find.",
    ),
    objects_flag("--function-credentials", help="The Secrets that the steps' credentials name."),
    crossplane_cli.context_flag(
        "--context-files", "KEY=FILE", "A context value, from a YAML or JSON file."
    ),
    crossplane_cli.context_flag(
        "--context-values", "KEY=VALUE", "A context value, as YAML or JSON. Beats a file."
    ),
)

render_flags = flags.together(
    click.argument("xr", type=flags.FILE),
    click.argument("composition", type=flags.FILE, required=False),
    click.argument("functions", type=flags.FILE_OR_FOLDER, required=False),
    objects_flag("-o", "--observed-resources", help="Composed resources that already exist."),
    surroundings_flags,
    objects_flag("--connection-secrets", help="The Secrets that observed resources write."),
    objects_flag(
        "--desired-resources", help="What earlier steps of other functions would compose."
    ),
    objects_flag("-w", "--watched-resource", help="The object that started a WatchOperation."),
    objects_flag("--xrd", help="An XRD, for the XR's defaults and schema, or a claim's XR."),
    objects_flag("--compositions", help="Compositions and XRDs of the XRs that it composes."),
    click.option("-r", "--include-function-results", is_flag=True, help="Print the results too."),
    click.option("-c", "--include-context", is_flag=True, help="Print the final context too."),
    click.option(
        "-x",
        "--include-full-xr",
        "--include-full-operation",
        is_flag=True,
        help="Print the XR's spec and metadata too.",
    ),
    click.option(
        "--include-connection-details", is_flag=True, help="Print the XR's connection details too."
    ),
    click.option(
        "--explain-values", is_flag=True, help="Show each data value and the layer that set it."
    ),
    click.option("--address", metavar="HOST:PORT", help="Call a server that runs with --insecure."),
    function_flags,
    crossplane_cli.ignored_flags,
)
"""What `read_scenario`, `read_include` and `open_functions` read."""


def read_settings(given: Given) -> dict[str, Any]:
    """The fields of a `Scenario` that say where its templates and functions are."""
    return {
        "overrides": runners.read_overrides(given["overrides"], os.environ),
        "mounts": runners.mounts(given["mount"], Path()),
        "functions": given["function"],
    }


def read_fields(given: Given) -> dict[str, Any]:
    """Those of a `Scenario` that flags give."""
    fields = {name: given[name] for name in Scenario.__dataclass_fields__ if name in given}
    context = {
        key: parse_value(read_bytes(Path(file)), file)
        for key, file in given["context_files"].items()
    }
    for key, text in given["context_values"].items():
        context[key] = parse_value(os.fsencode(text), f"--context-values {key}")
    return fields | read_settings(given) | {"context": context}


def read_scenario(given: Given, **more: Any) -> Scenario:
    fields = read_fields(given)
    firsts = read_objects(given["xr"])
    seconds = read_objects(given["composition"]) if given["composition"] else []
    if here := project.find():
        here.require_packages()
    # `crossplane operation render` takes the Operation, then the functions.
    if given["composition"] and {found["kind"] for found in seconds} != {"Function"}:
        fields |= {"xr": firsts, "composition": seconds}
    elif here and firsts and not any(found["kind"] in OPERATIONS for found in firsts):
        fields["xr"], fields["composition"] = scenarios.only_pair(here, firsts)
    else:
        fields |= {"xr": (), "composition": (), "operation": firsts}
    scenario = Scenario(**fields | more)
    scenario = scenarios.for_command(here, scenario) if here else scenario
    check_function_names(given, scenario.steps, here)
    _note_idle_overrides(scenario)
    return scenario


def _note_idle_overrides(scenario: Scenario) -> None:
    """An entry for another kind is usual, but one that nearly names this XR's is a slip."""
    xr = scenario.subject.resource
    wanted = f"{xr['apiVersion']} {xr['kind']}"
    entries = [f"{it.group}/{it.version} {it.kind}" for it in scenario.overrides]
    for named in entries if wanted not in entries else ():
        if is_slip(unicodedata.normalize("NFKC", named), wanted):
            notice(f"The overrides for {named} do not apply to this XR, which is of {wanted}.")


def read_include(given: Given) -> output.Include:
    return output.Include(
        results=given["include_function_results"],
        context=given["include_context"],
        full_xr=given["include_full_xr"],
        connection_details=given["include_connection_details"],
    )


def check_function_names(given: Given, steps: Iterable[Step], here: Project | None) -> None:
    """With a misspelt --function, the step would be skipped."""
    names = sorted(
        {step.functionRef.name for step in steps}.union(here.function_names if here else ())
    )
    for name in given["function"]:
        if name not in names:
            advice = did_you_mean(name, names) or f" (the functions are {', '.join(names)})"
            raise click.UsageError(f"--function {name}: no step runs that function{advice}")


def open_functions(
    given: Given, scenario: Scenario, *, stand_ins: bool = False
) -> contextlib.AbstractContextManager[Functions]:
    if given.get("address"):
        for name in LOCAL_ONLY:
            if given[name]:
                flag = "--" + name.replace("_", "-")
                raise click.UsageError(f"{flag} cannot reach a running server; drop --address")
        if given["strict"] or scenario.catalog:
            notice("A running server looks only for the findings that the input's checks ask for.")
    values = given.get("explain_values", False)
    return runners.functions(
        Config(overrides=scenario.overrides, ytt_binary=given["ytt_binary"]),
        given["timeout"],
        scenario.functions,
        workspace=Workspace(scenario.mounts),
        asked=Inspection(trace=True, findings=True, schemas=scenario.catalog, values=values),
        registries=given["registries"],
        memory_limit=given["memory_limit"],
        stand_ins=stand_ins,
        server=given.get("address"),
    )


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        place = f"{finding.file}:{finding.line}: " if finding.file else ""
        name = styled(finding.name, fg="yellow", bold=True)
        say(place, name, f": {finding.text}{finding.aside}", err=True)


def exit_if_strict(given: Given, findings: Sequence[Finding]) -> None:
    if findings and given["strict"]:
        raise SystemExit(1)


def show_values(step: Step, outcome: Outcome) -> None:
    """What --explain-values asks for."""
    if not outcome.values:
        return
    say(styled(f'data.values in step "{step.step}"', bold=True), err=True)
    settings = [f"{v.path}: {json.dumps(v.value, ensure_ascii=False)}" for v in outcome.values]
    width = min(max(map(len, settings)), 60)
    for setting, value in zip(settings, outcome.values, strict=True):
        say(f"  {setting:{width}}  ", styled(f"# {value.layer}", fg="cyan"), err=True)
