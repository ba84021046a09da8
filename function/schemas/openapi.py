"""One kind's schema from an OpenAPI document, with its references inlined as Crossplane does."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from function.kube.definitions import PRESERVE
from function.kube.objects import field

Schema = dict[str, Any]

KINDS = "x-kubernetes-group-version-kind"
ANYTHING: Schema = {PRESERVE: True}


def from_openapi(document: Mapping[str, Any], api_version: str, kind: str) -> Schema | None:
    """For what the API server publishes under /openapi/v3."""
    return from_definitions(field(document, "components", "schemas") or {}, api_version, kind)


def from_definitions(definitions: Mapping[str, Any], api_version: str, kind: str) -> Schema | None:
    group, _, version = api_version.rpartition("/")
    wanted = {"group": group, "version": version, "kind": kind}
    for name, schema in definitions.items():
        if wanted in (field(schema, KINDS) or ()):
            return _inline(schema, definitions, (name,))
    return None


def _inline(schema: Schema, definitions: Mapping[str, Any], within: tuple[str, ...]) -> Schema:
    result = dict(schema)
    # Only a provider's descriptions tell anything: what a field refers to, and if it can change.
    if len(within) > 1 or within[0].startswith("io.k8s."):
        result.pop("description", None)
    # OpenAPI 3.0 ignores whatever stands beside a reference, so Kubernetes wraps it in allOf.
    if len(wrapped := result.get("allOf", ())) == 1 and "$ref" in wrapped[0]:
        result |= result.pop("allOf")[0]
    if reference := result.pop("$ref", None):
        name = reference.rpartition("/")[2]
        if name in within:
            return {"type": "object"}
        return _inline(definitions[name], definitions, (*within, name)) | result
    if isinstance(types := result.get("type"), list):  # JSON Schema's way to allow null
        result["type"] = types[0]
    for key in "items", "additionalProperties":
        if isinstance(result.get(key), dict):
            result[key] = _inline(result[key], definitions, within)
    if "oneOf" in result:
        result["oneOf"] = [_inline(form, definitions, within) for form in result["oneOf"]]
    if "properties" in result:
        below = result["properties"].items()
        result["properties"] = {key: _inline(each, definitions, within) for key, each in below}
    return result
