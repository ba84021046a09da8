"""Turns ytt's OpenAPI export of a schema into one that Kubernetes accepts for an XR's spec.

A rule stays only if it can judge the XR's value alone. Other layers fill in what the XR leaves
out, so there are no defaults, and a rule about a map's keys is left to the function.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from function.cli.console import CommandError
from function.manifests.reader import suggestion

Schema = dict[str, Any]

PRESERVE = "x-kubernetes-preserve-unknown-fields"
KEPT = ("type", "title", "description", "nullable", "example", "enum")
BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def structural(exported: Mapping[str, Any], path: str = "spec") -> Schema:
    schema = {key: exported[key] for key in KEPT if key in exported}
    # ytt also orders strings by min and max, which OpenAPI cannot.
    schema |= {key: exported[key] for key in BOUNDS if type(exported.get(key)) in (int, float)}
    if exported.get("deprecated"):
        schema["description"] = f"Deprecated. {schema.get('description', '')}".strip()
    if "enum" in schema and schema.get("nullable") and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    if "type" not in schema:
        schema[PRESERVE] = True
    if "items" in exported:
        schema["items"] = structural(exported["items"], f"{path}[]")
    if "properties" in exported:
        schema["properties"] = {}
        for key, child in exported["properties"].items():
            if not isinstance(key, str):
                raise CommandError(
                    f"{path} has the key {str(key).lower()}, which is not a string; put it in"
                    " quotes in the schema (YAML reads y, n, yes, no, on and off as booleans)"
                )
            schema["properties"][key] = structural(child, f"{path}.{key}")
    return schema


def omit(spec: Schema, path: str) -> None:
    """Leave a key out, so that an XR cannot set it."""
    parent, key = _trail(spec, path)[-1]
    del parent["properties"][key]


def require(spec: Schema, path: str) -> None:
    """Make an XR set a key, and so everything that leads to it."""
    for parent, key in _trail(spec, path):
        parent["required"] = list(dict.fromkeys([*parent.get("required", ()), key]))
        child = parent["properties"][key]
        if child.pop("nullable", False) and "enum" in child:
            child["enum"] = [value for value in child["enum"] if value is not None]


def _trail(spec: Schema, path: str) -> list[tuple[Schema, str]]:
    """Each map on a dotted path, with the key taken from it. A path passes through arrays."""
    trail = []
    schema = spec
    for key in path.split("."):
        while "items" in schema:
            schema = schema["items"]
        known = schema.get("properties", {})
        if key not in known:
            raise CommandError(f"the schema has no key {key} in {path}{suggestion(key, known)}")
        trail.append((schema, key))
        schema = known[key]
    return trail
