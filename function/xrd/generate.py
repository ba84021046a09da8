"""An XRD whose spec is the templates' schema: a new one, or a user's own, updated."""

from __future__ import annotations

import copy
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from function import memory, wording
from function.compose.engines.embedded import folder_schema
from function.errors import UserError
from function.kube.definitions import PRESERVE, XRD
from function.kube.objects import Object, field
from function.xrd import openapi
from function.xrd.base import Base
from function.xrd.merge import Merger
from function.xrd.openapi import Schema


@dataclass(frozen=True)
class Fields:
    """Where an XR's fields come from, by the flags' names. `omit` and `require` are dotted keys."""

    folder: Path
    library: Mapping[str, str]
    omit: Sequence[str]
    require: Sequence[str]
    status: Sequence[str]
    memory_limit: int


def new_xrd(
    fields: Fields,
    group: str,
    kind: str,
    version: str,
    scope: str,
    plural: str | None,
    claim_kind: str | None,
) -> Object:
    root = _root({}, openapi.structural(_exported(fields)), fields)
    plural = plural or wording.plural(kind.lower())
    is_legacy = scope == "LegacyCluster"
    spec: dict[str, Any] = {} if is_legacy else {"scope": scope}
    spec |= {"group": group, "names": {"kind": kind, "plural": plural}}
    if claim_kind:
        spec["claimNames"] = {"kind": claim_kind, "plural": wording.plural(claim_kind.lower())}
    served = {"name": version, "served": True, "referenceable": True}
    return {
        # On Crossplane v2 too, the v1 API is how an XRD asks for the legacy scope.
        "apiVersion": f"apiextensions.crossplane.io/{'v1' if is_legacy else 'v2'}",
        "kind": XRD,
        "metadata": {"name": f"{plural}.{group}"},
        "spec": spec | {"versions": [served | {"schema": {"openAPIV3Schema": root}}]},
    }


def updated_xrd(fields: Fields, base: Base) -> tuple[str, list[str]]:
    """The text of the base's file, and lines that say what changed or still disagrees."""
    spec = {"type": "object"} | base.spec
    takes_anything = openapi.is_free(spec) and not spec.get("properties")
    merger = Merger(base.machinery)
    if exported := _exported(fields, is_optional=takes_anything):
        spec = merger.merge(spec, exported)
    text = base.with_schema(_root(base.root, spec, fields))
    return text, merger.notices + _empty_columns(base, merger.removed)


def _empty_columns(base: Base, removed: list[str]) -> list[str]:
    columns = base.version.get("additionalPrinterColumns")
    return [
        f"the printer column {field(column, 'name')} shows {path}, and will be empty"
        for column in (columns if isinstance(columns, list) else ())
        for path in removed
        if re.match(rf"\.{re.escape(path)}(?![\w-])", str(field(column, "jsonPath")))
    ]


def _exported(fields: Fields, is_optional: bool = False) -> Schema:
    """The templates' schema as ytt describes it, less the omitted keys."""
    with memory.limited(fields.memory_limit):
        schema = folder_schema(str(fields.folder), fields.library)
    if schema is None:
        if is_optional:
            return {}
        raise UserError(
            f"the templates in {fields.folder} have no schema; add a document that begins"
            " with #@data/values-schema, and holds a map"
        )
    exported = {key: value for key, value in schema.items() if key != "nullable"}
    for path in dict.fromkeys(fields.omit):
        openapi.omit(exported, path)
    return exported


def _root(base: Schema, spec: Schema, fields: Fields) -> Schema:
    """An XR's whole schema: the base's, with this spec, and what --require and --status add."""
    properties = {**(base.get("properties") or {}), "spec": spec}
    root = copy.deepcopy({**base, "type": "object", "properties": properties})
    for path in fields.require:
        openapi.require(root["properties"]["spec"], path)
    if fields.status:
        status = root["properties"].setdefault("status", {"type": "object"})
        declared = status["properties"] = status.get("properties") or {}
        for key in fields.status:
            # Crossplane drops the marker from `status` itself, so each key needs its own.
            declared.setdefault(key, {PRESERVE: True})
    return root
