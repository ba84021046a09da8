"""Why Kubernetes would refuse a schema: it takes only those that it calls structural.

Crossplane stores such an XRD all the same. It then cannot make or change the CRD, and says so only
in an event.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from function.compose.findings.validation.problems import Path, Problem
from function.compose.findings.validation.validator import InvalidSchema, Validator
from function.kube.definitions import PRESERVE
from function.kube.objects import field
from function.patterns import PatternError, compile_pattern
from function.ytt.convert import from_plain

_TYPES = ("array", "boolean", "integer", "number", "object", "string")
_UNSUPPORTED = ("$ref", "additionalItems", "definitions", "dependencies", "id", "patternProperties")
_LIST_TYPE = "x-kubernetes-list-type"
_KEYS = "x-kubernetes-list-map-keys"


def problems(schema: Any, path: Path) -> Iterator[Problem]:
    """Of one field's schema, and of those below it."""
    if not isinstance(schema, dict):
        yield Problem("type", path, "must be a schema, which is a map", "give it a type")
        return
    found = [Problem("rule", path, text, remedy) for text, remedy in _flaws(schema)]
    properties = schema.get("properties")
    for name, below in properties.items() if isinstance(properties, dict) else ():
        found += problems(below, (*path, "properties", name))
    for keyword in "items", "additionalProperties":
        if schema.get(keyword) is not None and not isinstance(schema[keyword], bool):
            found += problems(schema[keyword], (*path, keyword))
    yield from found or _of_default(schema, path)


def _flaws(schema: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    kind = schema.get("type")
    if not kind and not (schema.get(PRESERVE) or schema.get("x-kubernetes-int-or-string")):
        yield "has no type", f"give it one, or {PRESERVE}: true"
    elif kind and kind not in _TYPES:
        yield f"has the type {kind}", f"use one of {', '.join(_TYPES)}"
    if kind == "array" and schema.get("items") is None:
        yield "is an array with no items", "give the schema of its items"
    if schema.get("properties") and schema.get("additionalProperties") not in (None, True):
        yield "has both properties and additionalProperties", "keep one of them"
    if schema.get("uniqueItems"):
        yield "has uniqueItems", f"use {_LIST_TYPE}: set"
    if schema.get(PRESERVE) is False:
        yield f"has {PRESERVE}: false", "leave it out"
    for keyword in _UNSUPPORTED:
        if schema.get(keyword):
            yield f"has {keyword}, which Kubernetes does not support", "spell the schema out"
    try:
        compile_pattern(str(schema.get("pattern") or ""))
    except PatternError:
        yield "has a pattern that is not RE2's", "do without lookarounds and backreferences"
    yield from _of_list(schema)


def _of_list(schema: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    merges, keys, items = schema.get(_LIST_TYPE), schema.get(_KEYS), schema.get("items")
    is_atomic = field(items, "x-kubernetes-map-type") == "atomic"
    if merges and schema.get("type") != "array":
        yield f"has {_LIST_TYPE}, and is no array", "leave it out"
    elif (merges == "map") != bool(keys):
        yield f"has only one of {_LIST_TYPE}: map and {_KEYS}", "give both"
    elif merges == "set" and field(items, "type") == "object" and not is_atomic:
        yield "is a set of maps", "give its items x-kubernetes-map-type: atomic"
    for key in keys if merges == "map" and isinstance(keys, list) else ():
        declared = field(items, "properties", str(key))
        if field(declared, "type") in (None, "array", "object"):
            yield f"has the key {key}, which is no scalar field of its items", "declare it"
        elif key not in (field(items, "required") or ()) and declared.get("default") is None:
            yield f"has the key {key}, which an item may lack", "require it, or give it a default"


def _of_default(schema: Mapping[str, Any], path: Path) -> Iterator[Problem]:
    if schema.get("default") is None:
        return
    try:
        validator = Validator({"properties": {"default": schema}}, "example.org/v1", "Default")
    except InvalidSchema as error:
        yield Problem("rule", path, f"is not valid: {error}", "correct it")
        return
    for problem in validator.check(from_plain({"default": schema["default"]})).problems:
        yield problem._replace(path=(*path, *problem.path))
