"""Puts an edited or a new XR, or claim, in the place of what the cluster has."""

from __future__ import annotations

import copy
import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from function.errors import UserError
from function.kube.definitions import Definition
from function.kube.objects import Object, field, group_of, identity, merged, patched
from function.local import cluster
from function.local.claims import composite_of
from function.local.compositions import NotAtHand, machinery
from function.local.pipeline import Fatal
from function.manifests.reader import Manifest
from function.plan import shapes
from function.plan.fleet import Fleet, Target
from function.plan.masking import LAST_APPLIED

# Crossplane writes these into an XR's spec, so no user's apply had them.
_MACHINERY = (
    *("claimRef", "resourceRefs", "writeConnectionSecretToRef"),
    *("compositionRef", "compositionRevisionRef", "compositionUpdatePolicy"),
)


def edited(given: Manifest, fleet: Fleet, namespace: str) -> Target:
    if not identity(given).name:
        raise UserError(f"the {given['kind']} needs a metadata.name", given.where("metadata"))
    shapes.check_xr(given, str(given.where()))
    kinds = fleet.kinds()
    for (api_version, kind), of in kinds.items():
        if pair := _place(given, (api_version, kind, of), fleet, namespace):
            xr, existing = pair
            if existing:
                xr = _applied(existing, xr)
            else:
                xr = cluster.start({key: xr[key] for key in xr if key != "status"})
            return _with_composition(fleet.target(xr, existing, given), given, fleet)
    types = " or ".join(f"{kind} ({api_version})" for api_version, kind in kinds)
    raise UserError(
        f"expected an XR of kind {types}, or its claim, but found"
        f" {given['kind']} ({given['apiVersion']}); a new claim needs its XRD among the files",
        given.where(),
    )


def _with_composition(target: Target, given: Manifest, fleet: Fleet) -> Target:
    """The cluster's revision will do for a Composition that the user did not give."""
    try:
        if not target.composition:
            with suppress(Fatal):
                fleet.composition_of(target.xr, target.existing)
    except NotAtHand:
        uses = machinery(target.xr, "compositionRef", "name") or "another Composition"
        raise UserError(
            f"this {given['kind']} uses {uses}; give that one too", given.where()
        ) from None
    return target


def _place(
    given: Manifest, of: tuple[str, str, str], fleet: Fleet, namespace: str
) -> tuple[Object, Object | None] | None:
    """The XR that `given` is or claims, and the one that exists. None if it is of another type."""
    api_version, kind, composition = of
    group, _, version = given["apiVersion"].rpartition("/")
    if group != group_of(api_version):
        return None
    if given["apiVersion"] != api_version:
        xrd = fleet.definition(api_version, kind)
        if not xrd or version not in xrd.served:
            return None
        given = copy.copy(given)
        given["apiVersion"] = api_version
    _, _, home, name = identity(given)
    home = home or namespace or "default"
    xrs = fleet.xrs(api_version, kind, namespace and home, composition)
    if given["kind"] != kind:
        return _claimed(given, home, xrs, kind, fleet.definition(api_version, kind))
    for xr in xrs:
        if identity(xr).name == name and identity(xr).namespace in ("", home):
            return given, xr
    if definition := fleet.definition(api_version, kind):
        scope = definition.scope
    elif identity(given).namespace or any(identity(xr).namespace for xr in xrs):
        scope = "Namespaced"
    else:
        scope = "LegacyCluster"
    metadata = {key: value for key, value in given["metadata"].items() if key != "namespace"}
    new = given | {"metadata": metadata | ({"namespace": home} if scope == "Namespaced" else {})}
    return new if scope == "LegacyCluster" else merged(new, {"spec": {"crossplane": {}}}), None


def _claimed(
    claim: Manifest, home: str, xrs: Sequence[Object], kind: str, xrd: Definition | None
) -> tuple[Object, Object | None] | None:
    wanted = {"kind": claim["kind"], "namespace": home, "name": identity(claim).name}.items()
    existing = next(
        (xr for xr in xrs if wanted <= (field(xr, "spec", "claimRef") or {}).items()), None
    )
    if not existing and not (xrd and xrd.spec("claimNames", "kind") == claim["kind"]):
        return None
    claim = copy.copy(claim)
    claim["metadata"] = claim["metadata"] | {"namespace": home}
    return composite_of(claim, kind), existing


def _applied(existing: Object, given: Object) -> Object:
    """An apply sets what the file has, and removes what only the apply before it had."""
    content = {"spec": given.get("spec") or {}}
    content["metadata"] = {
        part: found
        for part in ("labels", "annotations")
        if (found := field(given, "metadata", part))
    }
    result: Object = patched(
        patched(existing, _removals(existing, _last(existing), content)), content
    )
    # The file may be kubectl's output from some time ago.
    if machinery(given, "resourceRefs") is not None:
        references = machinery(existing, "resourceRefs") or []
        result = cluster.with_machinery(result, {"resourceRefs": references})
    return result


def _last(existing: Object) -> Object:
    """What the user last applied. With no record, it is all that Crossplane did not write."""
    last = None
    with suppress(TypeError, ValueError):
        last = json.loads(field(existing, "metadata", "annotations", LAST_APPLIED))
    spec = {key: it for key, it in (existing.get("spec") or {}).items() if key not in _MACHINERY}
    if isinstance(last, dict) and not field(existing, "spec", "claimRef"):
        metadata = {part: field(last, "metadata", part) for part in ("labels", "annotations")}
        # kubectl removes a map whole, but Crossplane soon puts its own label back.
        removed = {
            part: _Each(found) for part, found in metadata.items() if isinstance(found, dict)
        }
        return {"spec": last.get("spec") or {}, "metadata": removed}
    if isinstance(own := spec.get("crossplane"), dict):
        spec["crossplane"] = _Each({key: own[key] for key in own if key not in _MACHINERY})
    last = {"spec": spec}
    for entry in field(existing, "metadata", "managedFields") or ():
        if entry.get("operation") == "Apply" and "crossplane.io" not in str(entry.get("manager")):
            last = _with_owned(last, entry.get("fieldsV1") or {})
    return last


class _Each(dict[str, Any]):
    """A map of which only these keys go, and not what others have put there."""


def _with_owned(last: Object, fields: Object) -> Object:
    """Adds the fields that a server-side apply owns."""
    result = _Each(last)
    for name, below in fields.items():
        if name.startswith("f:") and name != "f:status":
            within = last.get(name[2:])
            is_map = any(each.startswith("f:") for each in below)
            result[name[2:]] = _with_owned(within or {}, below) if is_map else within
    return result


def _removals(existing: Object, last: Object, given: Object) -> Object:
    """As a merge patch."""
    patch: Object = {}
    for key in last.keys() & existing.keys():
        was, had, now = existing[key], last[key], given.get(key)
        is_shared = isinstance(had, _Each) or (isinstance(had, dict) and isinstance(now, dict))
        if is_shared and isinstance(was, dict):
            below = _removals(was, had, now or {})
            patch[key] = below if key in given or patched(was, below) else None
        elif key not in given:
            patch[key] = None
    return patch
