"""The schemas in CRDs and XRDs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from function.compose.values.layers import CROSSPLANE_FIELDS
from function.manifests.reader import field
from function.schemas.errors import SchemaError
from function.schemas.openapi import Schema
from function.scopes import default_xr_scope

XRD = "CompositeResourceDefinition"
DEFINITIONS = ("CustomResourceDefinition", "ManagedResourceDefinition", XRD)

_ANYTHING = {"x-kubernetes-preserve-unknown-fields": True}


class Definition(NamedTuple):
    versions: Mapping[str, Schema]
    """Those that are served."""

    is_namespaced: bool | None = None


def defines(document: Any, group: str, kind: str) -> bool:
    spec = field(document, "spec")
    named = field(spec, "group"), field(spec, "names", "kind")
    return field(document, "kind") in DEFINITIONS and named == (group, kind)


def read_definition(document: Mapping[str, Any], where: str) -> Definition:
    spec = document["spec"]
    versions = spec.get("versions")
    if not isinstance(versions, list) or not all(field(each, "name") for each in versions):
        raise SchemaError(f"{where}: spec.versions must be a list of versions, each with a name")
    scope = spec.get("scope")
    if document["kind"] == XRD and scope is None:
        scope = default_xr_scope(str(document.get("apiVersion")))
    served = {}
    for version in versions:
        if version.get("served") is False:
            continue
        schema = field(version, "schema", "openAPIV3Schema")
        is_xrd = document["kind"] == XRD
        if schema is None and is_xrd:  # Such a one can still make a claim's XR.
            schema = _ANYTHING
        if not isinstance(schema, dict):
            raise SchemaError(
                f"{where}: the version {version['name']} has no schema.openAPIV3Schema; add one"
            )
        served[version["name"]] = _composite(schema, scope) if is_xrd else schema
    return Definition(served, scope == "Namespaced")


def _composite(schema: Schema, scope: str) -> Schema:
    """An XR's own schema, with the fields that Crossplane adds to it."""
    added = {"spec": ["crossplane"], "status": ["conditions", "crossplane"]}
    if scope == "LegacyCluster":
        status = ["conditions", "connectionDetails", "claimConditionTypes"]
        added = {"spec": sorted(CROSSPLANE_FIELDS - {"crossplane"}), "status": status}
    properties = dict(field(schema, "properties") or {})
    for part, names in added.items():
        given = properties.get(part) or {}
        own = field(given, "properties") or {}
        properties[part] = {
            **given,
            "type": "object",
            "properties": {**own, **dict.fromkeys(names, _ANYTHING)},
        }
    return {**schema, "properties": properties}
