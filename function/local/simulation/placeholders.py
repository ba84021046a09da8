"""Makes up a value for each path that templates read.

With `status.atProvider.id` and `status.zones[0]` read of `vpc`, its status becomes

    {atProvider: {id: "vpc.status.atProvider.id"}, zones: ["vpc.status.zones[0]"]}

A schema gives a value its type. With none it is a string, unless a template has shown that it
needs another shape.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from function.kube.definitions import PRESERVE
from function.kube.fieldpath import format_path
from function.local.conditions import TRANSITION_TIME

Path = tuple[str, ...]
Shape = Literal["string", "name", "base64", "cidr", "integer", "array", "object", "probe"]
"""A probe is a map that is not empty, so that `x or {}` keeps it, and what is read of it shows."""

MAX_INDEX = 100
_ANYTHING: dict[str, Any] = {}


def text(key: str, path: Path) -> str:
    return format_path((key, *(int(step) if step.isdecimal() else step for step in path)))


def below(schema: Mapping[str, Any] | None, step: str) -> Mapping[str, Any] | None:
    """The schema of a member. An empty one allows anything, and None says that there is none."""
    if not schema:
        return schema
    if schema.get("type") == "array":
        return (schema.get("items") or _ANYTHING) if step.isdecimal() else None
    if step in (properties := schema.get("properties") or {}):
        return dict(properties[step])
    if isinstance(more := schema.get("additionalProperties"), dict):
        return more
    is_free = schema.get(PRESERVE) or more
    return _ANYTHING if is_free or (not properties and schema.get("type") == "object") else None


def schema_at(schema: Mapping[str, Any] | None, path: Iterable[str]) -> Mapping[str, Any] | None:
    for step in path:
        schema = below(schema, step)
    return schema


def fill(key: str, shapes: Mapping[Path, Shape], schema: Mapping[str, Any], path: Path) -> Any:
    """The value at `path`, which holds all the paths of `shapes` that begin with it."""
    deeper = [each for each in shapes if len(each) > len(path) and each[: len(path)] == path]
    steps = sorted({each[len(path)] for each in deeper})
    members = {
        step: fill(key, shapes, inner, (*path, step))
        for step in steps
        if (inner := below(schema, step)) is not None
    }
    if not members and len(path) > 1:
        return leaf(key, path, shapes.get(path, "string"), schema)
    is_array = members and all(step.isdecimal() for step in members)
    if schema.get("type") == "object" or not is_array or len(path) == 1:
        return members
    size = min(max(map(int, members)) + 1, MAX_INDEX)
    item = schema.get("items") or _ANYTHING
    return [
        members[str(index)]
        if str(index) in members
        else leaf(key, (*path, str(index)), "string", item)
        for index in range(size)
    ]


def leaf(key: str, path: Path, shape: Shape, schema: Mapping[str, Any] = _ANYTHING) -> Any:
    """The value at a path below which nothing is read."""
    if schema.get("enum"):
        return schema["enum"][0]
    match schema.get("type") or ("object" if path[-1] == "atProvider" else shape):
        case "object" | "probe":
            return _map(key, path, schema)
        case "array":
            return [leaf(key, (*path, "0"), "string", schema.get("items") or _ANYTHING)]
        case "integer" | "number":
            return schema.get("minimum") or 1
        case "boolean":
            return True
    if schema.get("format") == "date-time":
        return TRANSITION_TIME
    if shape == "base64" or schema.get("format") == "byte":
        return base64.b64encode(text(key, path).encode()).decode()
    if shape == "name":
        return "-".join(re.findall("[a-z0-9]+", text(key, path).lower()))
    return "10.0.0.0/16" if shape == "cidr" else text(key, path)


def is_in(value: Any, key: str, path: Path, shape: Shape, schema: Mapping[str, Any]) -> bool:
    """Whether a value is a path's placeholder, or holds its text in any case and punctuation."""
    if schema.get("enum") or isinstance(value, bool) or not isinstance(value, str | int | float):
        return False
    made = leaf(key, path, shape, schema)
    if value == made and not isinstance(made, bool):
        return True
    return _letters(text(key, path)) in _letters(str(value))


def _letters(words: str) -> str:
    return "".join(re.findall("[a-z0-9]+", words.lower()))


def _map(key: str, path: Path, schema: Mapping[str, Any]) -> dict[str, Any]:
    """It is not empty, since templates take an empty map for one that has yet to be reported."""
    scalars = {
        name: leaf(key, (*path, name), "string", member)
        for name, member in (schema.get("properties") or {}).items()
        if member.get("type") not in ("object", "array")
    }
    values = schema.get("additionalProperties")
    if isinstance(values, dict) and values.get("type"):
        return scalars or {"placeholder": leaf(key, path, "string", values)}
    return scalars or {"placeholder": text(key, path)}
