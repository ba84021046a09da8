"""Makes XRs from an XRD: the smallest, the fullest, and the fullest with one field changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from function.kube.definitions import EMPTY, SCALAR_TYPES, Definition
from function.kube.fieldpath import format_path, lookup
from function.kube.objects import ABSENT, Object, copied, field, merged
from function.manifests.writer import flow
from function.migrate.reads import Wanted, matching
from function.patches.model import Path

_FORMATS = {
    "byte": "c2FtcGxl",
    "cidr": "10.0.0.0/16",
    "date": "2024-01-01",
    "date-time": "2024-01-01T00:00:00Z",
    "duration": "1h",
    "email": "someone@example.org",
    "ipv4": "10.0.0.1",
    "uri": "https://example.org",
    "uuid": "00000000-0000-4000-8000-000000000000",
}
_MAPS = ("labels", "annotations", "tags", "matchLabels")
_DEPTH = 6
_SPEC = ("spec",)


class Sample(NamedTuple):
    label: str
    xr: Object


def made_up(path: Path, wanted: Wanted, owner: str = "") -> Any:
    """A value for a field that has no schema. A string differs by its path, and is a valid name."""
    if wanted.get(path):
        return wanted[path][0]
    if path[-1] in _MAPS:
        return {"example.org/sample": "sample"}
    if path[-1] == "conditions":
        return [{"type": "Ready", "status": "True"}]
    words = re.findall("[a-z0-9]+", f"{owner} {format_path(path[-2:])}".lower())
    return "-".join(words)[-40:].strip("-")


def filled(wanted: Wanted, start: Any, owner: str = "") -> Any:
    """`start`, with a value at each path where it has none. A longer path beats a shorter."""
    for path in sorted(wanted, key=len, reverse=True):
        if lookup(start, path, ABSENT) is ABSENT:
            with suppress(TypeError):  # The path leads through a value of another type.
                start = _with(start, path, made_up(path, wanted, owner))
    return start


def _with(value: Any, path: Path, new: Any) -> Any:
    """A copy with a field set, or removed."""
    if not path:
        return new
    key = path[0]
    if isinstance(key, int) and isinstance(value, list | None):
        items = list(value or [])
        item = _with(items[key] if key < len(items) else None, path[1:], new)
        return [*items[:key], *[item] * max(1, min(key, 1024) + 1 - len(items)), *items[key + 1 :]]
    if isinstance(key, int) or not isinstance(value, dict | None):
        raise TypeError
    fields = dict(value or {})
    fields[key] = _with(fields.get(key), path[1:], new)
    return {name: item for name, item in fields.items() if item is not ABSENT}


def _properties(schema: Any) -> dict[str, Any]:
    return {k: v for k, v in (schema.get("properties") or {}).items() if isinstance(v, dict)}


def _choices(schema: Any, path: Path, wanted: Wanted) -> list[Any]:
    """The values of a field that are worth a try. The first is the likeliest to work."""
    asked = wanted.get(path, [])
    if enum := schema.get("enum"):
        return sorted(enum, key=lambda value: value not in asked)
    return [value for value in asked if type(value) in SCALAR_TYPES.get(schema.get("type"), ())]


def _value(schema: Any, path: Path, wanted: Wanted, *, is_full: bool) -> Any:
    if choices := _choices(schema, path, wanted):
        return choices[0]
    # A provider's whole schema is often pasted into an XRD, and copied by one patch.
    is_full &= len(path) < _DEPTH or any(each[: len(path)] == path for each in wanted)
    if schema.get("type") == "object":
        made = {
            key: _value(inner, (*path, key), wanted, is_full=is_full)
            for key, inner in _properties(schema).items()
            if is_full or key in (schema.get("required") or ())
        }
        if is_full and not made:
            inner = schema.get("additionalProperties")
            inner = inner if isinstance(inner, dict) else {}
            made["sample"] = _value(inner, (*path, "sample"), wanted, is_full=True)
        return made
    if schema.get("type") == "array":
        read = [each[len(path)] for each in wanted if each[: len(path)] == path and each != path]
        # Two items in each of ten nested lists would be a thousand.
        last = int(not any(isinstance(key, int) for key in path))
        most = max([last, *(index for index in read if isinstance(index, int))]) + 1
        size = max(schema.get("minItems", 0), min(most * is_full, schema.get("maxItems", 20)))
        items = schema.get("items") or {}
        return [_value(items, (*path, index), wanted, is_full=is_full) for index in range(size)]
    if schema.get("type") == "boolean":
        return True
    if schema.get("type") in ("integer", "number"):
        least = schema.get("minimum", 0) + bool(schema.get("exclusiveMinimum"))
        own = 2 + sum(format_path(path).encode()) % 97
        return min(least + own * schema.get("multipleOf", 1), schema.get("maximum", 2**31))
    if "pattern" in schema:
        return schema.get("default") or matching(schema["pattern"])
    text = _FORMATS.get(schema.get("format")) or str(made_up((*path[-2:-1], f"{path[-1]} "), {}))
    return text.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]


def _changes(schema: Any, path: Path, wanted: Wanted) -> Iterator[tuple[Path, Any]]:
    """Each other value that a field can take, in turn. Of a list, the first item stands for all."""
    inner: list[tuple[str | int, Any]] = [*_properties(schema).items(), (0, schema.get("items"))]
    for key, each in inner if isinstance(schema.get("items"), dict) else inner[:-1]:
        if isinstance(key, str) and key not in (schema.get("required") or ()):
            yield (*path, key), ABSENT
        yield from (((*path, key), value) for value in _choices(each, (*path, key), wanted))
        if each.get("type") in EMPTY and "enum" not in each and not each.get("required"):
            yield (*path, key), copied(EMPTY[each["type"]])
        yield from _changes(each, (*path, key), wanted)


def samples(
    definition: Definition,
    api_version: str,
    wanted: Wanted,
    given: Object | None,
    allows: Callable[[Object], bool],
) -> Iterator[Sample]:
    """Those that the XRD `allows`. They have the values of the XR that is `given`.

    The fields that patches read come first, and then the outer ones.
    """
    schema = field(definition.schema(api_version), "properties", "spec") or {}
    schema = {"type": "object"} | schema
    metadata = {"name": "sample", **({"namespace": "default"} if definition.is_namespaced else {})}
    bare = {"apiVersion": api_version, "kind": definition.kind, "metadata": metadata}
    own = field(given, "spec") or {}
    least = merged(_value(schema, _SPEC, wanted, is_full=False), own)
    marks = {key: made_up((key,), {}) for key in ("labels", "annotations")}
    spec = merged(_value(schema, _SPEC, wanted, is_full=True), own)
    fullest = merged(bare, {"metadata": marks, "spec": spec})
    fullest = filled({k: v for k, v in wanted.items() if _is_the_owners(k)}, fullest)
    if not allows(fullest):
        fullest = _grown(fullest | {"spec": least}, fullest, schema, _SPEC, allows)
    made = [
        Sample("the fullest XR", fullest),
        Sample("the smallest XR", bare | {"spec": _narrowed(least, schema)}),
    ]
    for path, value in sorted(
        _changes(schema, _SPEC, wanted), key=lambda each: (each[0] not in wanted, len(each[0]))
    ):
        old = lookup(fullest, path, ABSENT)
        if old is not ABSENT and (old, type(old)) != (value, type(value)):
            name = format_path(path)
            change = f"no {name}" if value is ABSENT else f"{name}: {flow(value)}"
            made.append(Sample(f"the fullest XR with {change}", _with(fullest, path, value)))
    return (each for each in made if allows(each.xr))


def _grown(
    xr: Object, fullest: Object, schema: Any, path: Path, allows: Callable[[Object], bool]
) -> Object:
    """With each field of the fullest that the XRD's rules let it have, or a value from a rule."""
    for key, inner in _properties(schema).items():
        place = *path, key
        if lookup(xr, place, ABSENT) is ABSENT:
            rules = " ".join(
                str(it.get("rule")) for it in inner.get("x-kubernetes-validations", ())
            )
            values = [lookup(fullest, place, ABSENT), *re.findall("'([^']*)'", rules)]
            values += [
                *map(int, re.findall(r"\d+", rules)),
                _value(inner, place, {}, is_full=False),
            ]
            xr = next(filter(allows, (_with(xr, place, value) for value in values)), xr)
        if isinstance(lookup(xr, place), dict):
            xr = _grown(xr, fullest, inner, place, allows)
    return xr


def _is_the_owners(path: Path) -> bool:
    """Whether it is for the XR's author to set, or for its claim."""
    return path[0] == "spec" or path[:2] in (("metadata", "labels"), ("metadata", "annotations"))


def _narrowed(value: Any, schema: Any) -> Any:
    """With only the fields that are required."""
    if isinstance(value, list):
        return [_narrowed(item, schema.get("items") or {}) for item in value]
    if not isinstance(value, dict) or not _properties(schema):
        return value
    kept = (key for key in value if key in (schema.get("required") or ()))
    return {key: _narrowed(value[key], _properties(schema).get(key, {})) for key in kept}
