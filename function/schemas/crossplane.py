"""What the API server would refuse in a Composition, an Operation or an XRD.

The schemas have the fields of every Crossplane since 1.14, so a field that only some versions know
passes. A step's input is the function's to judge.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from function.compose.findings.validation.fields import Walk, read_kind
from function.compose.findings.validation.problems import Problem
from function.kube.definitions import XRD, Definition
from function.kube.objects import field
from function.schemas.openapi import ANYTHING, Schema
from function.ytt.convert import from_plain

_IMMUTABLE = {
    "Composition": ("compositeTypeRef",),
    XRD: ("group", "names", "scope", "claimNames", "enforcedCompositionRef"),
}


def _map(names: str, /, **known: Schema) -> Schema:
    """The named fields may hold anything, unless `known` says what."""
    return {"properties": dict.fromkeys(names.split(), ANYTHING) | known}


_NAME = _map("name")
_KIND = "requirementName apiVersion kind"
_STEP = _map(
    "step input",
    functionRef=_NAME,
    credentials={"items": _map("name source", secretRef=_map("name namespace"))},
    requirements=_map(
        "",
        requiredResources={"items": _map(f"{_KIND} name namespace matchLabels")},
        requiredSchemas={"items": _map(_KIND)},
    ),
)
_NAMES = _map("kind plural categories listKind shortNames singular")
_VERSION = _map(
    "name referenceable served additionalPrinterColumns deprecated deprecationWarning subresources",
    schema=_map("openAPIV3Schema"),
)
_SPECS = {
    "Composition": _map(
        "mode writeConnectionSecretsToNamespace publishConnectionDetailsWithStoreConfigRef"
        " environment patchSets resources",
        compositeTypeRef=_map("apiVersion kind"),
        pipeline={"items": _STEP},
    ),
    "Operation": _map("mode retryLimit", pipeline={"items": _STEP}),
    XRD: _map(
        "group scope connectionSecretKeys conversion defaultCompositeDeletePolicy"
        " defaultCompositionRevisionSelector defaultCompositionUpdatePolicy",
        names=_NAMES,
        claimNames=_NAMES,
        defaultCompositionRef=_NAME,
        enforcedCompositionRef=_NAME,
        metadata=_map("annotations labels"),
        versions={"items": _VERSION},
    ),
}


def problems(found: Mapping[str, Any], old: Mapping[str, Any] | None = None) -> Iterator[Problem]:
    """`old` is what the cluster has under that name. Any other kind has no problems."""
    if (kind := found["kind"]) not in _SPECS:
        return
    root = read_kind(_map("status", spec=_SPECS[kind]), kind, is_built_in=False)
    walk = Walk(root)
    walk.value(from_plain(found), root, ())
    yield from walk.problems
    for name in _IMMUTABLE.get(kind, ()):
        before, now = field(old, "spec", name), field(found, "spec", name)
        if before and now and before != now:
            remedy = f"leave it as it was, or make a new {kind}"
            yield Problem("rule", ("spec", name), "cannot be changed", remedy)
    if kind == XRD:
        yield from _of_versions(Definition(found))


def _of_versions(xrd: Definition) -> Iterator[Problem]:
    """Crossplane takes only the fields of `spec` and `status` into the CRD."""
    from function.schemas import structural  # Its libraries are slow to import.

    marks = [each.get("referenceable") for each in xrd.versions.values()]
    if None not in marks and marks.count(True) != 1:
        text = "must have exactly one that is referenceable"
        yield Problem("rule", ("spec", "versions"), text, "mark the one that Compositions name")
    for index, version in enumerate(xrd.versions):
        for part in "spec", "status":
            path = "properties", part, "properties"
            fields = field(xrd.schema(version), *path)
            for name, schema in fields.items() if isinstance(fields, dict) else ():
                where = "spec", "versions", index, "schema", "openAPIV3Schema", *path, name
                yield from structural.problems(schema, where)
