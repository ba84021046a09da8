"""Server-side apply with force: what it does to an object, and to its `managedFields`.

A manager that applied `{a: 1, b: 2}` and now applies `{a: 3}` changes `a` and removes `b`, unless
another manager owns `b` too. Fields that it never applied stay.

The API server learns from a kind's schema which arrays merge by key. Here an array is replaced
whole, unless it is one of `metadata`'s or the object's `managedFields` show that it has keys.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from function.local.objects import Object, with_metadata
from function.manifests.reader import field

FieldSet = dict[str, Any]
"""Kubernetes' FieldsV1: "f:" names a map's key, and "k:" and "v:" an array's item."""

_UNOWNED = ("name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp")
_METADATA: FieldSet = {
    "f:metadata": {"f:ownerReferences": {'k:{"uid":""}': {}}, "f:finalizers": {'v:""': {}}}
}


def apply(live: Object, applied: Object, manager: str, subresource: str | None = None) -> Object:
    """The object after the apply."""
    ours, others = _entries(live, manager, subresource)
    before, theirs = _union(ours), _union(others)
    content = {key: value for key, value in applied.items() if key not in ("apiVersion", "kind")}
    if "metadata" in content:
        metadata = content["metadata"]
        content["metadata"] = {
            key: metadata[key] for key in metadata if key not in (*_UNOWNED, "managedFields")
        }
    shapes = _unite(_unite(_METADATA, before), theirs)
    owned = _fields(content, shapes)
    result = _merge(live, content, before, theirs, shapes)
    kept = [
        entry | {"fieldsV1": fields}
        for entry in others
        if (fields := _unchanged(entry.get("fieldsV1") or {}, live, result))
    ]
    entry = {"manager": manager, "operation": "Apply", "apiVersion": applied["apiVersion"]}
    entry |= {"fieldsType": "FieldsV1", "fieldsV1": owned}
    if subresource:
        entry["subresource"] = subresource
    result = with_metadata(result, managedFields=[entry, *kept])
    return result | {"apiVersion": applied["apiVersion"]}


def is_entry(entry: Any) -> bool:
    """Whether an item of `managedFields` is well formed."""

    def is_set(fields: Any) -> bool:
        return isinstance(fields, dict) and all(
            is_field_name(name) and is_set(below) for name, below in fields.items()
        )

    return isinstance(entry, dict) and is_set(entry.get("fieldsV1") or {})


def is_field_name(name: str) -> bool:
    """In a FieldSet, "k:" is followed by a JSON object, and "v:" by any JSON."""
    if not name.startswith(("k:", "v:")):
        return True
    try:
        return isinstance(json.loads(name[2:]), dict) or name.startswith("v:")
    except ValueError:
        return False


def owners(live: Object, manager: str, subresource: str | None = None) -> tuple[FieldSet, FieldSet]:
    """The fields that a manager has applied, and those that the others own."""
    ours, others = _entries(live, manager, subresource)
    return _union(ours), _union(others)


def _entries(
    live: Object, manager: str, subresource: str | None
) -> tuple[list[Object], list[Object]]:
    """Crossplane ends a manager's name in a digest, which is no part of the comparison."""
    family = "/".join(manager.split("/")[:2])
    entries = [e for e in field(live, "metadata", "managedFields") or () if isinstance(e, dict)]
    ours: list[Object] = []
    others: list[Object] = []
    for entry in entries:
        is_ours = (
            str(entry.get("manager")).startswith(family) and entry.get("operation") != "Update"
        )
        (ours if is_ours and entry.get("subresource") == subresource else others).append(entry)
    return ours, others


def _union(entries: Sequence[Object]) -> FieldSet:
    fields: FieldSet = {}
    for entry in entries:
        fields = _unite(fields, entry.get("fieldsV1") or {})
    return fields


def _unite(one: FieldSet, other: FieldSet) -> FieldSet:
    if not one or not other:
        return one or other
    return one | {key: _unite(one.get(key, {}), below) for key, below in other.items()}


def _members(value: Any, shape: FieldSet) -> dict[str, Any] | None:
    """A container's members by their names in a FieldSet, or None if it is owned whole."""
    if isinstance(value, dict):
        return {f"f:{key}": item for key, item in value.items()}
    sample = next((name for name in shape if name[:2] in ("k:", "v:")), None)
    if not isinstance(value, list) or sample is None:
        return None
    if sample.startswith("v:"):
        return {f"v:{_json(item)}": item for item in value}
    # A key that an item leaves out has a default, which is taken to be that of a known item.
    keys = json.loads(sample[2:])
    members = {
        f"k:{_json({key: item.get(key, keys[key]) for key in keys})}": item
        for item in value
        if isinstance(item, dict)
    }
    return members if len(members) == len(value) else None


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)


def _fields(value: Any, shape: FieldSet) -> FieldSet:
    fields = {}
    for name, member in (_members(value, shape) or {}).items():
        below = _fields(member, shape.get(name, {})) if isinstance(member, dict | list) else {}
        if name.startswith("k:"):
            # An owner reference is atomic.
            below = {} if name.startswith('k:{"uid":') else {".": {}} | below
        fields[name] = below
    return fields


def _merge(live: Any, applied: Any, before: FieldSet, theirs: FieldSet, shape: FieldSet) -> Any:
    old, new = _members(live, shape), _members(applied, shape)
    if old is None or new is None or isinstance(live, dict) != isinstance(applied, dict):
        return applied
    members = {}
    for name, member in old.items():
        below = before.get(name, {}), theirs.get(name, {}), shape.get(name, {})
        if name in new:
            members[name] = _merge(member, new[name], *below)
        elif name not in before:
            members[name] = member
        elif isinstance(member, dict | list) and below[0] and _members(member, below[2]):
            rest = _merge(member, {} if isinstance(member, dict) else [], *below)
            # An item goes whole, with its defaults, unless someone else has a part of it.
            if name in theirs or (rest and name.startswith("f:")):
                members[name] = rest
        elif name in theirs:
            members[name] = member
    members |= {name: member for name, member in new.items() if name not in old}
    if isinstance(live, dict):
        return {name[2:]: member for name, member in members.items()}
    return [members[name] for name in dict.fromkeys([*new, *members])]


def _unchanged(fields: FieldSet, live: Any, result: Any) -> FieldSet:
    """Another manager's fields, less those that the apply has changed and so taken from it."""
    old, new = _members(live, fields) or {}, _members(result, fields) or {}
    kept = {}
    for name, below in fields.items():
        if name not in old or old[name] == new.get(name):
            kept[name] = below
        elif name in new and (rest := _unchanged(below, old[name], new[name])):
            kept[name] = rest
    return kept
