"""What the API server would refuse in the user's own manifests, and what went unchecked.

The schemas of a Composition, an Operation and an XRD have the fields of every Crossplane since
1.14, so a field that only some versions know passes. A step's input is the function's to judge.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from function.compose import Finding
from function.compose.findings.validation.fields import Walk, read_kind
from function.compose.findings.validation.problems import Problem
from function.compose.outcome import Unchecked
from function.compose.values.layers import CROSSPLANE_FIELDS
from function.kube.definitions import XRD, Definition
from function.kube.objects import field, merged
from function.manifests.reader import Manifest
from function.schemas.catalog import Catalog
from function.schemas.openapi import ANYTHING, Schema
from function.wording import count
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


def check_xr(
    xr: Mapping[str, Any], catalog: Catalog, old: Mapping[str, Any] | None = None
) -> list[Finding]:
    """What the API server would refuse in an XR, or in a change to the `old` one.

    Its nulls are dropped, as kubectl's are.
    """
    validator = catalog.validator(xr["apiVersion"], xr["kind"]) if catalog else None
    if validator is None:
        return []
    problems = validator.check(from_plain(xr), lambda: old, True).problems
    # A field that has left the XRD is pruned from the XR, and refused once that is applied again.
    is_same = old and _is_same(xr.get("spec") or {}, old.get("spec") or {})
    new = (it for it in problems if not (is_same and it.kind == "unknown" and it.path[0] == "spec"))
    return [each._replace(is_of_xr=True) for each in _findings("XR", xr, new)]


def _is_same(spec: Mapping[str, Any], stored: Mapping[str, Any]) -> bool:
    """But for what Crossplane has added."""
    lacking = stored.keys() - spec.keys() - CROSSPLANE_FIELDS
    return not lacking and bool(merged(stored, spec) == stored)


def check_definition(
    found: Mapping[str, Any], old: Mapping[str, Any] | None = None
) -> list[Finding]:
    """The same for a Composition, an Operation or an XRD. Any other kind has no findings."""
    if (kind := found["kind"]) not in _SPECS:
        return []
    root = read_kind(_map("status", spec=_SPECS[kind]), kind, is_built_in=False)
    walk = Walk(root)
    walk.value(from_plain(found), root, ())
    problems = walk.problems
    for name in _IMMUTABLE.get(kind, ()):
        before, now = field(old, "spec", name), field(found, "spec", name)
        if before and now and before != now:
            remedy = f"leave it as it was, or make a new {kind}"
            problems.append(Problem("rule", ("spec", name), "cannot be changed", remedy))
    if kind == XRD:
        problems += _of_versions(Definition(found))
    return _findings("XRD" if kind == XRD else kind, found, problems)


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


def _findings(noun: str, found: Mapping[str, Any], problems: Iterable[Problem]) -> list[Finding]:
    findings = []
    for problem in problems:
        where = found.where(*problem.path) if isinstance(found, Manifest) else ("", 0)
        # The way to a field of an XRD's schema is long, and the line says where it is.
        path = problem.path
        if "openAPIV3Schema" in path:
            path = tuple(
                it for it in path[path.index("openAPIV3Schema") + 1 :] if it != "properties"
            )
        message = f"the {noun}: {problem._replace(path=path).message()}"
        findings.append(Finding("schema", message, problem.remedy, *where))
    return sorted(findings, key=lambda finding: finding.line)


def notices(unchecked: Collection[Unchecked]) -> list[str]:
    """A line for the kinds that had no schema, and one for the rules that were not checked."""
    lines = []
    if kinds := {kind for each in unchecked for kind in each.kinds}:
        lines.append(f"Not checked, for lack of a schema: {', '.join(sorted(kinds))}.")
    if rules := {rule for each in unchecked for rule in each.rules}:
        counted = count(len(rules), "CEL rule")
        lines.append(f"Not checked: {counted} that only the API server can evaluate.")
    return lines
