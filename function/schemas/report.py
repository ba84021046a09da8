"""What the commands say of schemas, besides the steps' findings."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from function.compose import Finding
from function.compose.findings.validation.problems import Problem
from function.compose.outcome import Unchecked
from function.compose.values.layers import CROSSPLANE_FIELDS
from function.kube.definitions import XRD
from function.kube.objects import merged
from function.manifests.reader import Manifest
from function.schemas import crossplane
from function.schemas.catalog import Catalog
from function.wording import count
from function.ytt.convert import from_plain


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
    """The same for a Composition, an Operation or an XRD."""
    noun = "XRD" if found["kind"] == XRD else found["kind"]
    return _findings(noun, found, crossplane.problems(found, old))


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
