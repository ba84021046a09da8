"""`function-ytt xrd`: a CompositeResourceDefinition from the templates' schema."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from function.cli import flags
from function.cli.console import CommandError
from function.cli.xrd import openapi
from function.compose import ComposeError
from function.compose.engines.schemas import folder_schema
from function.manifests import writer as stream

LABEL = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
KIND = r"[A-Z][A-Za-z0-9]{0,62}"
GROUP = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+"


def _like(pattern: str, example: str) -> Callable[[Any, Any, str | None], str | None]:
    def check(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
        if text is not None and not re.fullmatch(pattern, text):
            raise click.BadParameter(f"Kubernetes would refuse {text!r}; write it like {example}")
        return text

    return check


@click.command("xrd", short_help="Write an XRD from the templates' schema.")
@click.argument("folder", metavar="DIR", type=flags.FOLDER)
@click.option(
    "--group", required=True, callback=_like(GROUP, "example.org"), help="The XR's API group."
)
@click.option("--kind", required=True, callback=_like(KIND, "WebApp"), help="The XR's kind.")
@click.option(
    "--api-version",
    default="v1alpha1",
    show_default=True,
    callback=_like(LABEL, "v1alpha1"),
    help="The XR's version.",
)
@click.option("--plural", callback=_like(LABEL, "webapps"), help="The plural, if irregular.")
@click.option(
    "--crossplane",
    type=click.Choice(["v1", "v2"]),
    default="v2",
    show_default=True,
    help="The Crossplane to write for.",
)
@click.option(
    "--scope",
    type=click.Choice(["Namespaced", "Cluster", "LegacyCluster"]),
    help="Namespaced by default. v1 has only LegacyCluster.",
)
@click.option(
    "--claim-kind", callback=_like(KIND, "WebApp"), help="Offer a claim (LegacyCluster only)."
)
@click.option(
    "--omit", metavar="KEY", multiple=True, help="Leave out a dotted key that the platform sets."
)
@click.option("--require", metavar="KEY", multiple=True, help="Make every XR set a dotted key.")
@click.option(
    "--status", metavar="KEY", multiple=True, help="Declare a key that templates set in the status."
)
@click.option(
    "--library",
    metavar="NAME=FOLDER",
    multiple=True,
    callback=flags.pairs,
    help="A library that the schema loads, as in the input's `libraries`.",
)
def command(
    folder: Path,
    group: str,
    kind: str,
    api_version: str,
    plural: str | None,
    crossplane: str,
    scope: str | None,
    claim_kind: str | None,
    omit: tuple[str, ...],
    require: tuple[str, ...],
    status: tuple[str, ...],
    library: dict[str, str],
) -> None:
    """Print a CompositeResourceDefinition whose spec is the schema of the templates in DIR.

    It has no defaults: the API server would copy them into the XR, where they would beat the
    lower layers of values.
    """
    scope = scope or ("LegacyCluster" if crossplane == "v1" else "Namespaced")
    legacy = scope == "LegacyCluster"
    if crossplane == "v1" and not legacy:
        raise click.UsageError(f"Crossplane v1 has no scope {scope}; drop --scope")
    if claim_kind and not legacy:
        raise click.UsageError("--claim-kind needs --scope LegacyCluster or --crossplane v1")
    if claim_kind == kind:
        raise click.UsageError(f"--claim-kind must differ from --kind; name the XR X{kind}")

    spec = _spec(folder, library)
    for path in dict.fromkeys(omit):
        openapi.omit(spec, path)
    for path in require:
        openapi.require(spec, path)
    root: dict[str, Any] = {"type": "object", "properties": {"spec": spec}}
    if status:
        # Crossplane drops the marker from `status` itself, so each key needs its own.
        keys = {key: {openapi.PRESERVE: True} for key in status}
        root["properties"]["status"] = {"type": "object", "properties": keys}
    plural = plural or _plural(kind)
    body: dict[str, Any] = {"group": group, "names": {"kind": kind, "plural": plural}}
    if not legacy:
        body = {"scope": scope} | body
    if claim_kind:
        body["claimNames"] = {"kind": claim_kind, "plural": _plural(claim_kind)}
    body["versions"] = [
        {
            "name": api_version,
            "served": True,
            "referenceable": True,
            "schema": {"openAPIV3Schema": root},
        }
    ]
    definition = {
        # On Crossplane v2 too, the v1 API is how an XRD asks for the legacy scope.
        "apiVersion": f"apiextensions.crossplane.io/{'v1' if legacy else 'v2'}",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": body,
    }
    sys.stdout.buffer.write(stream.dump(definition, sort=False, fold=False).encode())


def _spec(folder: Path, libraries: dict[str, str]) -> openapi.Schema:
    try:
        schema = folder_schema(str(folder), libraries)
    except ComposeError as error:
        raise CommandError(str(error)) from None
    if schema is None:
        raise CommandError(
            f"the templates in {folder} have no schema; add a document that begins"
            " with #@data/values-schema"
        )
    spec = openapi.structural(schema)
    if spec.setdefault("type", "object") != "object":
        raise CommandError(f"the schema in {folder} must be a map, since an XR's spec is one")
    spec.pop("nullable", None)
    return spec


def _plural(kind: str) -> str:
    word = kind.lower()
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")
