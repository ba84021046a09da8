"""What to send for a held resource, so that applying it changes nothing.

Crossplane applies with force, so a field that is left out is removed, and one that is added is
taken from its owner. `managedFields` says which fields Crossplane last applied.
"""

from __future__ import annotations

import json
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from function.compose.fieldpath import lookup
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain, to_text
from function.ytt.nodes import Tree

_MANAGER = "apiextensions.crossplane.io/composed"

# Crossplane adds these to whatever a function sends.
_ADDED = (
    ("annotations", "crossplane.io/composition-resource-name"),
    ("labels", "crossplane.io/composite"),
    ("labels", "crossplane.io/claim-name"),
    ("labels", "crossplane.io/claim-namespace"),
    ("generateName",),
)

FieldSet = dict[str, Any]
"""Kubernetes' FieldsV1: "f:" names a map's key, and "k:", "v:" and "i:" an array's item."""


def held_struct(document: dict[Any, Tree], observed_struct: bytes) -> bytes:
    observed = structs.decode(observed_struct)
    if (observed.get("apiVersion"), observed.get("kind")) == ("v1", "Secret"):
        observed["stringData"] = _string_data(observed.get("data"))
    owned = _owned_fields(observed) or _document_fields(document)
    observed.pop("status", None)
    held: dict[str, Any] = _extract(observed, owned)
    held |= {key: observed.get(key) or to_text(document[key]) for key in ("apiVersion", "kind")}
    metadata = held.setdefault("metadata", {})
    for key in "name", "namespace":
        if key in document["metadata"]:
            metadata[key] = lookup(observed, ("metadata", key))
    _drop_additions(metadata, document["metadata"])
    return encode_plain(held)


def _owned_fields(observed: dict[str, Any]) -> FieldSet:
    owned: FieldSet = {}
    for entry in lookup(observed, ("metadata", "managedFields")) or ():
        is_ours = str(lookup(entry, ["manager"])).startswith(_MANAGER)
        if is_ours and not entry.get("subresource") and entry.get("operation") != "Update":
            _unite(owned, entry.get("fieldsV1") or {})
    return owned


def _unite(into: FieldSet, other: FieldSet) -> None:
    for key, below in other.items():
        _unite(into.setdefault(key, {}), below)


def _document_fields(tree: Tree) -> FieldSet:
    """A null counts, since it is what a held document has where a value went missing."""
    if not isinstance(tree, dict):
        return {}
    return {".": {}} | {f"f:{to_text(str(k))}": _document_fields(v) for k, v in tree.items()}


def _extract(value: Any, owned: FieldSet) -> Any:
    """With nothing below it, a field is owned whole."""
    if not owned:
        return value
    if isinstance(value, dict):
        return {k: _extract(v, owned[f"f:{k}"]) for k, v in value.items() if f"f:{k}" in owned}
    return list(_extract_items(value, owned)) if isinstance(value, list) else value


def _extract_items(items: list[Any], owned: FieldSet) -> Iterator[Any]:
    members = [(k[0], json.loads(k[2:]), v) for k, v in owned.items() if k[0] in "kvi"]
    for index, item in enumerate(items):
        for form, identity, below in members:
            if _is_member(form, identity, index, item):
                keys = identity if form == "k" and below else ()
                yield _extract(item, {f"f:{key}": {} for key in keys} | below)
                break


def _is_member(form: str, identity: Any, index: int, item: Any) -> bool:
    if form == "k":
        return isinstance(item, dict) and all(item.get(k, v) == v for k, v in identity.items())
    return bool(identity == (item if form == "v" else index))


def _drop_additions(metadata: dict[str, Any], written: dict[Any, Tree]) -> None:
    for path in _ADDED:
        parent = lookup(metadata, path[:-1])
        if parent and lookup(written, path) is None:
            parent.pop(path[-1], None)
    if "ownerReferences" not in written:
        owners = metadata.get("ownerReferences") or []
        metadata["ownerReferences"] = [owner for owner in owners if not owner.get("controller")]
    for key in "annotations", "labels", "ownerReferences":
        if not metadata.get(key) and key not in written:
            metadata.pop(key, None)


def _string_data(data: Any) -> dict[str, str]:
    """A Secret's stringData is applied and owned under that name, but stored in data."""
    decoded = {}
    for key, encoded in (data or {}).items():
        with suppress(ValueError):
            decoded[key] = b64decode(encoded).decode()
    return decoded
