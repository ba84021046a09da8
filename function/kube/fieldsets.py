"""`managedFields`: which manager owns which of an object's fields."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from function.kube.objects import Object, field, merged

FieldSet = dict[str, Any]
"""Kubernetes' FieldsV1: "f:" names a map's key, and "k:" and "v:" an array's item."""

Schema = Mapping[str, Any]

_NOTHING: dict[str, Any] = {}
_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode
_METADATA: Schema = {
    "properties": {
        "finalizers": {"x-kubernetes-list-type": "set"},
        "ownerReferences": {
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["uid"],
            "items": {"x-kubernetes-map-type": "atomic"},
        },
    }
}


class Place(NamedTuple):
    """A field, with its schema, and what two sets of fields have at and below it."""

    ours: FieldSet | None
    theirs: FieldSet | None
    schema: Schema

    is_go: bool
    """Whether the API server reads it into a Go type, as it does built-in kinds and metadata."""

    path: tuple[Any, ...] = ()

    def below(self, name: str, step: Any = None) -> Place:
        """`name` is a member's in a FieldSet. `step` stands for an array's item in the path."""
        schema: Any = self.schema
        if name[0] != "f":
            schema = schema.get("items")
        elif (step := name[2:]) == "metadata" and not self.path:
            schema = _METADATA
        elif schema:
            schema = field(schema, "properties", step) or schema.get("additionalProperties")
        return Place(
            _member(self.ours, name),
            _member(self.theirs, name),
            schema if isinstance(schema, dict) else _NOTHING,
            self.is_go or schema is _METADATA,
            (*self.path, step),
        )

    def members(self, value: Any) -> dict[str, Any] | None:
        """By their names in a FieldSet. None for an array that is replaced whole, or a scalar."""
        if isinstance(value, dict):
            return {f"f:{key}": item for key, item in value.items()}
        names = self.names(value) if isinstance(value, list) else None
        if names is None or "" in names or len(set(names)) < len(names):
            return None
        return dict(zip(names, value, strict=True))

    def names(self, items: list[Any]) -> list[str] | None:
        """Each item's name in a FieldSet, or "" if it can have none."""
        owned = [*(self.ours or ()), *(self.theirs or ())]
        known = [json.loads(name[2:]) for name in owned if name[:2] == "k:"]
        merges = self.schema.get("x-kubernetes-list-type")
        if known or merges == "map":
            keys = set().union(*known) or self.schema.get("x-kubernetes-list-map-keys", ())
            return [self._name(it, keys, known) if isinstance(it, dict) else "" for it in items]
        if merges == "set" or any(name[:2] == "v:" for name in owned):
            return [f"v:{_json(item)}" for item in items]
        return None

    def _name(self, item: Object, keys: Iterable[str], known: Sequence[Object]) -> str:
        """A key that an item leaves out has a default: the schema's, or that of a known item."""
        given = {key: item[key] for key in keys if item.get(key) is not None}
        missing = set(keys) - given.keys()
        for key in missing if missing and given not in known else ():
            default = field(self.schema, "items", "properties", key, "default")
            alike = (each.get(key) for each in known if given.items() <= each.items())
            usual = "TCP" if self.is_go and key == "protocol" else next(alike, None)
            if (value := default or usual) is not None:
                given[key] = value
        return f"k:{_json(given)}"


def extracted(value: Any, ours: FieldSet, theirs: FieldSet) -> Any:
    """What a manager applied. A field with nothing below it is owned whole, or was applied empty.

    The two look alike. But nobody else can own a part of what is owned whole.
    """
    if not ours and not theirs.keys() - {"."}:
        return value
    if isinstance(value, dict):
        return {
            key: extracted(item, ours[name], theirs.get(name, _NOTHING))
            for key, item in value.items()
            if (name := f"f:{key}") in ours
        }
    return list(_extracted_items(value, ours, theirs)) if isinstance(value, list) else value


def _extracted_items(items: list[Any], ours: FieldSet, theirs: FieldSet) -> Iterator[Any]:
    written = {canonical(name): name for name in ours}
    names = Place(ours, None, _NOTHING, False).names(items) or [""] * len(items)
    for index, item in enumerate(items):
        if name := written.get(f"i:{index}") or written.get(names[index]):
            below, others = ours[name], theirs.get(name, _NOTHING)
            if name[0] == "k" and (below or others.keys() - {"."}):
                # If any of its keys was applied, the others were defaults, and will be again.
                keys: FieldSet = {f"f:{key}": {} for key in json.loads(name[2:])}
                below = below if keys.keys() & below.keys() else keys | below
            yield extracted(item, below, others)


def _member(fields: FieldSet | None, name: str) -> FieldSet | None:
    if not fields or name[0] == "f" or name in fields:
        return fields.get(name) if fields else None
    return next((below for other, below in fields.items() if canonical(other) == name), None)


def canonical(name: str) -> str:
    """Go and Python escape different characters in JSON."""
    return name[:2] + _json(json.loads(name[2:])) if name[:2] in ("k:", "v:") else name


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
    ours, others = by_manager(live, manager, subresource)
    return union(ours), union(others)


def by_manager(
    live: Object, manager: str, subresource: str | None
) -> tuple[list[Object], list[Object]]:
    """A manager's entries, and the rest. A digest after a second slash is no part of its name."""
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


def union(entries: Sequence[Object]) -> FieldSet:
    return reduce(merged, (entry.get("fieldsV1") or {} for entry in entries)) if entries else {}
