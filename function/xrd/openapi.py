"""Turns ytt's OpenAPI export of a schema into one that Kubernetes accepts for an XR's spec.

A rule stays only if it can judge the XR's value alone. Other layers fill in what the XR leaves
out, so there are no defaults, and a rule about a map's keys is left to the function.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from function.errors import UserError
from function.kube.definitions import PRESERVE
from function.wording import did_you_mean

Schema = dict[str, Any]

KEPT = ("type", "title", "description", "nullable", "example", "enum")
BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
_RANGE = {"enum": "one_of", "minimum": "min", "maximum": "max"}
_RULES = {
    "string": {
        "pattern": "matches",
        "enum": "one_of",
        "minLength": "min_len",
        "maxLength": "max_len",
    },
    "integer": _RANGE,
    "number": _RANGE,
    "boolean": {"enum": "one_of"},
    "array": {"minItems": "min_len", "maxItems": "max_len"},
}


def is_free(schema: Schema) -> bool:
    """Whether ytt has no type but `any` for all that an XRD's field takes."""
    kind = schema.get("type")
    if not kind or schema.get("x-kubernetes-int-or-string"):
        return True
    if kind == "object":
        keywords = PRESERVE, "x-kubernetes-embedded-resource"
        has_free_keys = schema.get("additionalProperties") not in (None, False)
        return has_free_keys or any(map(schema.get, keywords))
    return kind == "array" and (not schema.get("items") or bool(schema.get(PRESERVE)))


def sayable_rules(schema: Schema) -> dict[str, str]:
    """The keywords of an XRD's field that `@schema/validation` can say, with its names for them."""
    names = {} if is_free(schema) else _RULES.get(schema["type"], {})
    return {key: name for key, name in names.items() if schema.get(key) not in (None, [])}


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
                raise UserError(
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
        parent["required"] = list(dict.fromkeys([*(parent.get("required") or ()), key]))
        child = parent["properties"][key]
        if child.pop("nullable", False) and child.get("enum"):
            child["enum"] = [value for value in child["enum"] if value is not None]


def _trail(spec: Schema, path: str) -> list[tuple[Schema, str]]:
    """Each map on a dotted path, with the key taken from it. A path passes through arrays."""
    trail = []
    schema = spec
    for key in path.split("."):
        while schema.get("items"):
            schema = schema["items"]
        known = schema.get("properties") or {}
        if key not in known:
            raise UserError(f"the schema has no key {key} in {path}{did_you_mean(key, known)}")
        trail.append((schema, key))
        schema = known[key]
    return trail
