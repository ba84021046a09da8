"""`function-ytt xrd`: a CompositeResourceDefinition from the templates' schema."""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

import click

from function.cli import flags
from function.cli.console import notice, write
from function.manifests import writer
from function.xrd.base import Base, read_base
from function.xrd.generate import Fields, new_xrd, updated_xrd

LABEL = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
KIND = r"[A-Z][A-Za-z0-9]{0,62}"
GROUP = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)+"


def _like(pattern: str, example: str) -> Any:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"Kubernetes would refuse {text!r}; write it like {example}")
        return text

    return flags.parsed(check)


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
@flags.pairs_flag(
    "--library", "NAME=FOLDER", "A library that the schema loads, as in the input's `libraries`."
)
@flags.render_memory
def command(**given: Any) -> None:
    """Print a CompositeResourceDefinition whose spec is the schema of the templates in DIR.

    Give --group and --kind for a new one, or --base for one that you have. It gets no defaults: the
    API server would copy them into the XR, where they would beat the lower layers of values.
    """
    options = SimpleNamespace(**given)
    fields = Fields(**{name: given[name] for name in Fields.__dataclass_fields__})
    write(_updated(fields, options) if options.base else _new(fields, options))


def _new(fields: Fields, options: Any) -> str:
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
    version = options.api_version or "v1alpha1"
    xrd = new_xrd(fields, options.group, kind, version, scope, options.plural, claim_kind)
    return writer.dump(xrd, sort=False, fold=False)


def _updated(fields: Fields, options: Any) -> str:
    base = read_base(options.base, options.kind, options.api_version)
    _check_agreement(base, options)
    text, notices = updated_xrd(fields, base)
    for line in notices:
        notice(line)
    return text


def _check_agreement(base: Base, options: Any) -> None:
    """The flags that describe a new XRD may be repeated beside --base, but change nothing."""
    xrd = base.xrd
    found = {
        "group": xrd.group,
        "plural": xrd.spec("names", "plural"),
        "scope": xrd.scope,
        "claim_kind": xrd.spec("claimNames", "kind"),
        # Crossplane v2 takes v1's XRDs too.
        "crossplane": options.crossplane if xrd.document["apiVersion"].endswith("/v1") else "v2",
    }
    for name, value in found.items():
        if (given := getattr(options, name)) not in (None, value):
            raise click.UsageError(
                f"--{name.replace('_', '-')} is {given}, but {options.base} has {value or 'none'};"
                " --base changes only the spec's fields, so drop the flag or edit the XRD"
            )
