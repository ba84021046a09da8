"""`function-ytt render`: what a Composition makes of an XR, with no cluster."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from function.cli import flags, pipeline
from function.cli.console import notice, say
from function.compose import Config, ExplainedValue, Outcome
from function.local import output as rendered
from function.local import runners
from function.local.scenario import Scenario, Step, composition_subject, operation_subject
from function.manifests import writer as stream
from function.manifests.reader import Manifest, parse_value, read_bytes, read_objects

LOCAL_ONLY = ("mount", "overrides", "ytt_binary", "explain_values")


def _objects_flag(*names: str, help: str) -> Callable[[Any], Any]:
    """A repeatable flag that names a file or a folder of objects. Its value is the objects."""

    def read(_: click.Context, __: click.Parameter, paths: Sequence[Path]) -> list[Manifest]:
        return [found for path in paths for found in read_objects(path)]

    return click.option(*names, type=flags.FILE_OR_FOLDER, multiple=True, callback=read, help=help)


def _pairs_flag(name: str, metavar: str, help: str) -> Callable[[Any], Any]:
    return click.option(name, metavar=metavar, multiple=True, callback=flags.pairs, help=help)


@click.command("render", short_help="Print what a Composition makes of an XR.")
@click.argument("xr", type=flags.FILE)
@click.argument("composition", type=flags.FILE, required=False)
@click.argument("functions", type=flags.FILE_OR_FOLDER, required=False)
@_objects_flag("-o", "--observed-resources", help="Composed resources that already exist.")
@_objects_flag(
    "-e", "--required-resources", "--extra-resources", help="Objects that requirements can find."
)
@_objects_flag("--function-credentials", help="The Secrets that the steps' credentials name.")
@_objects_flag("--connection-secrets", help="The Secrets that observed resources write.")
@_objects_flag("--desired-resources", help="What earlier steps of other functions would compose.")
@_objects_flag("-w", "--watched-resource", help="The object that started a WatchOperation.")
@_objects_flag("--xrd", help="An XRD, whose defaults are applied to the XR.")
@_pairs_flag("--context-files", "KEY=FILE", "A context value, from a YAML or JSON file.")
@_pairs_flag("--context-values", "KEY=VALUE", "A context value, as YAML or JSON. Beats a file.")
@click.option("-r", "--include-function-results", is_flag=True, help="Print the results too.")
@click.option("-c", "--include-context", is_flag=True, help="Print the final context too.")
@click.option("-x", "--include-full-xr", is_flag=True, help="Print the XR's spec and metadata too.")
@click.option(
    "--include-connection-details", is_flag=True, help="Print the XR's connection details too."
)
@_pairs_flag("--mount", "DIRPATH=FOLDER", "Read a folder of the function's pod from a local one.")
@click.option("--overrides", type=flags.FILE, help="The operator's overrides, as for the server.")
@click.option(
    "--explain-values", is_flag=True, help="Show each data value and the layer that set it."
)
@click.option("--address", metavar="HOST:PORT", help="Call a server that runs with --insecure.")
@flags.ytt_binary
@flags.timeout
def command(xr: Path, composition: Path | None, **given: Any) -> None:
    """Run a Composition's ytt steps, and print the XR and the composed resources.

    For an Operation, give its file alone. FUNCTIONS is not read: it is accepted so that a
    `crossplane render` command line works unchanged. Each PATH is a file or a folder of files,
    and its flag can be repeated. A Fatal result exits with status 1.
    """
    scenario = _scenario(xr, composition, given)
    with _runner(given) as runner:
        answers = pipeline.run(scenario, runner, _report)
    include = rendered.Include(
        results=given["include_function_results"],
        context=given["include_context"],
        full_xr=given["include_full_xr"],
        connection_details=given["include_connection_details"],
    )
    text = "".join(f"---\n{stream.dump(d)}" for d in rendered.documents(scenario, answers, include))
    sys.stdout.buffer.write(text.encode())


def _scenario(first: Path, second: Path | None, given: dict[str, Any]) -> Scenario:
    firsts = read_objects(first)
    seconds = read_objects(second) if second else []
    # `crossplane alpha render op` takes the Operation, then the functions.
    if second is None or {found["kind"] for found in seconds} == {"Function"}:
        subject = operation_subject(firsts)
    else:
        subject = composition_subject(firsts, seconds, given["xrd"])
    context = {
        key: parse_value(read_bytes(Path(file)), file)
        for key, file in given["context_files"].items()
    }
    for key, text in given["context_values"].items():
        context[key] = parse_value(os.fsencode(text), f"--context-values {key}")
    return Scenario(
        subject,
        observed=given["observed_resources"],
        required=given["required_resources"],
        credentials=given["function_credentials"],
        connection_secrets=given["connection_secrets"],
        desired=given["desired_resources"],
        watched=given["watched_resource"],
        context=context,
    )


def _runner(given: dict[str, Any]) -> contextlib.AbstractContextManager[pipeline.Runner]:
    if given["address"]:
        for name in LOCAL_ONLY:
            if given[name]:
                flag = "--" + name.replace("_", "-")
                raise click.UsageError(f"{flag} cannot reach a running server; drop --address")
        return runners.remote(given["address"], given["timeout"])
    config = Config(
        overrides=runners.read_overrides(given["overrides"], os.environ),
        mounts=runners.mounts(given["mount"], Path()),
        ytt_binary=given["ytt_binary"],
        explain_values=given["explain_values"],
    )
    return contextlib.nullcontext(runners.local(config, given["timeout"]))


def _report(step: Step, outcome: Outcome | None) -> None:
    if outcome is None:
        notice(pipeline.skipped(step))
        return
    for line in outcome.prints:
        say(line, err=True)
    if outcome.values:
        say(click.style(f'data.values in step "{step.step}"', bold=True), err=True)
        say(_table(outcome.values), err=True)


def _table(values: Sequence[ExplainedValue]) -> str:
    settings = [f"{v.path}: {json.dumps(v.value, ensure_ascii=False)}" for v in values]
    width = min(max(map(len, settings)), 60)
    return "\n".join(
        f"  {setting:{width}}  {click.style('# ' + value.layer, fg='cyan')}"
        for setting, value in zip(settings, values, strict=True)
    )
