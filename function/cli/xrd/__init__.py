"""`function-ytt xrd`: a CompositeResourceDefinition from the templates' schema."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import click

from function.cli import flags
from function.cli.console import CommandError, notice, write
from function.cli.xrd import openapi
from function.cli.xrd.definition import KIND as XRD
from function.cli.xrd.definition import Definition, read_definition
from function.cli.xrd.merge import Merger
from function.compose import ComposeError
from function.compose.engines.schemas import folder_schema
from function.manifests import writer
from function.manifests.reader import field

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
    "--base",
    metavar="XRD",
    type=flags.FILE,
    help="Print this XRD, with only the spec's fields of one version replaced.",
)
@click.option("--group", callback=_like(GROUP, "example.org"), help="The XR's API group.")
@click.option("--kind", callback=_like(KIND, "WebApp"), help="The XR's kind.")
@click.option(
    "--api-version",
    callback=_like(LABEL, "v1alpha1"),
    help="The XR's version.  [default: v1alpha1, or the base's referenceable one]",
)
@click.option("--plural", callback=_like(LABEL, "webapps"), help="The plural, if irregular.")
@click.option(
    "--crossplane",
    type=click.Choice(["v1", "v2"]),
    help="The Crossplane to write for.  [default: v2]",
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
def command(**given: Any) -> None:
    """Print a CompositeResourceDefinition whose spec is the schema of the templates in DIR.

    Give --group and --kind for a new one, or --base for one that you have. It gets no defaults: the
    API server would copy them into the XR, where they would beat the lower layers of values.
    """
    options = SimpleNamespace(**given)
    write(_updated(options) if options.base else _new(options))


def _new(options: Any) -> str:
    for name in "group", "kind":
        if not getattr(options, name):
            raise click.UsageError(f"Missing option '--{name}'. Give it, or an XRD with --base.")
    kind, claim_kind = options.kind, options.claim_kind
    scope = options.scope or ("LegacyCluster" if options.crossplane == "v1" else "Namespaced")
    legacy = scope == "LegacyCluster"
    if options.crossplane == "v1" and not legacy:
        raise click.UsageError(f"Crossplane v1 has no scope {scope}; drop --scope")
    if claim_kind and not legacy:
        raise click.UsageError("--claim-kind needs --scope LegacyCluster or --crossplane v1")
    if claim_kind == kind:
        raise click.UsageError(f"--claim-kind must differ from --kind; name the XR X{kind}")

    spec = openapi.structural(_exported(options))
    plural = options.plural or _plural(kind)
    body: dict[str, Any] = {"group": options.group, "names": {"kind": kind, "plural": plural}}
    if not legacy:
        body = {"scope": scope} | body
    if claim_kind:
        body["claimNames"] = {"kind": claim_kind, "plural": _plural(claim_kind)}
    body["versions"] = [
        {
            "name": options.api_version or "v1alpha1",
            "served": True,
            "referenceable": True,
            "schema": {"openAPIV3Schema": _root({}, spec, options)},
        }
    ]
    definition = {
        # On Crossplane v2 too, the v1 API is how an XRD asks for the legacy scope.
        "apiVersion": f"apiextensions.crossplane.io/{'v1' if legacy else 'v2'}",
        "kind": XRD,
        "metadata": {"name": f"{plural}.{options.group}"},
        "spec": body,
    }
    return writer.dump(definition, sort=False, fold=False)


def _updated(options: Any) -> str:
    base = read_definition(options.base, options.kind, options.api_version)
    _check_agreement(base, options)
    spec = {"type": "object"} | base.spec
    takes_anything = openapi.is_free(spec) and not spec.get("properties")
    merger = Merger(base.machinery)
    if exported := _exported(options, is_optional=takes_anything):
        spec = merger.merge(spec, exported)
    root = field(base.version, "schema", "openAPIV3Schema") or {}
    text = base.with_schema(_root(root, spec, options))
    for line in merger.notices + _empty_columns(base, merger.removed):
        notice(line)
    return text


def _check_agreement(base: Definition, options: Any) -> None:
    """The flags that describe a new XRD may be repeated beside --base, but change nothing."""
    spec = base.xrd["spec"]
    found = {
        "group": spec["group"],
        "plural": spec["names"].get("plural"),
        "scope": base.scope,
        "claim_kind": field(spec, "claimNames", "kind"),
        # Crossplane v2 takes v1's XRDs too.
        "crossplane": options.crossplane if base.xrd["apiVersion"].endswith("/v1") else "v2",
    }
    for name, value in found.items():
        if (given := getattr(options, name)) not in (None, value):
            raise click.UsageError(
                f"--{name.replace('_', '-')} is {given}, but {options.base} has {value or 'none'};"
                " --base changes only the spec's fields, so drop the flag or edit the XRD"
            )


def _empty_columns(base: Definition, removed: list[str]) -> list[str]:
    columns = base.version.get("additionalPrinterColumns")
    return [
        f"the printer column {field(column, 'name')} shows {path}, and will be empty"
        for column in (columns if isinstance(columns, list) else ())
        for path in removed
        if re.match(rf"\.{re.escape(path)}(?![\w-])", str(field(column, "jsonPath")))
    ]


def _exported(options: Any, is_optional: bool = False) -> openapi.Schema:
    """The templates' schema as ytt describes it, less the omitted keys."""
    try:
        schema = folder_schema(str(options.folder), options.library)
    except ComposeError as error:
        raise CommandError(str(error)) from None
    if schema is None:
        if is_optional:
            return {}
        raise CommandError(
            f"the templates in {options.folder} have no schema; add a document that begins"
            " with #@data/values-schema, and holds a map"
        )
    exported = {key: value for key, value in schema.items() if key != "nullable"}
    for path in dict.fromkeys(options.omit):
        openapi.omit(exported, path)
    return exported


def _root(base: openapi.Schema, spec: openapi.Schema, options: Any) -> openapi.Schema:
    """An XR's whole schema: the base's, with this spec, and what --require and --status add."""
    properties = {**(base.get("properties") or {}), "spec": spec}
    root = copy.deepcopy({**base, "type": "object", "properties": properties})
    for path in options.require:
        openapi.require(root["properties"]["spec"], path)
    if options.status:
        status = root["properties"].setdefault("status", {"type": "object"})
        declared = status["properties"] = status.get("properties") or {}
        for key in options.status:
            # Crossplane drops the marker from `status` itself, so each key needs its own.
            declared.setdefault(key, {openapi.PRESERVE: True})
    return root


def _plural(kind: str) -> str:
    word = kind.lower()
    if re.search("[^aeiou]y$", word):
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")
