"""What to send for a held or kept resource, so that applying it changes nothing.

Crossplane applies with force, so a field that is left out is removed, and one that is added is
taken from its owner. `managedFields` says which fields Crossplane last applied.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from function.compose.protocol import structs, wire
from function.compose.protocol.encoding import encode, to_text, with_nulls
from function.kube.fieldpath import lookup
from function.kube.fieldsets import FieldSet, by_manager, extracted, union
from function.kube.stored import is_secret, string_data
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree

COMPOSED_MANAGER = "apiextensions.crossplane.io/composed"

# Crossplane adds these to whatever a function sends.
_ADDED = (
    ("annotations", "crossplane.io/composition-resource-name"),
    ("labels", "crossplane.io/composite"),
    ("labels", "crossplane.io/claim-name"),
    ("labels", "crossplane.io/claim-namespace"),
    ("generateName",),
)

# The metadata that a document can give. The rest is the API server's, or a controller's.
_WRITTEN = ("annotations", "generateName", "labels", "name", "namespace", "ownerReferences")
_WRITTEN_FIELDS = {".", *(f"f:{key}" for key in _WRITTEN)}
_HEAD = ("apiVersion", "kind", "metadata", "status")
# What to assume of a document that is gone.
_UNKNOWN = dict.fromkeys(("generateName", "name", "namespace"), "")


def held_struct(
    observed_struct: bytes, document: dict[Any, Tree] | None, marks: Mapping[str, str | None]
) -> bytes:
    """`marks` are the annotations that do change. None removes one."""
    return encode(with_nulls(from_plain(applied_fields(observed_struct, document, marks))))


def applied_fields(
    observed_struct: bytes,
    document: dict[Any, Tree] | None,
    marks: Mapping[str, str | None],
    or_all: bool = False,
) -> dict[str, Any]:
    """Without `managedFields`, those that the document has, `or_all` that one could have."""
    top = structs.fields(observed_struct)
    observed = {key: structs.plain(top[key], 1) for key in sorted(top) if key != "status"}
    ours, theirs = owned_fields(observed)
    if is_secret(observed) and (ours or (document and "stringData" in document)):
        observed["stringData"] = string_data(observed)  # It is applied and owned under that name.
    held: dict[str, Any]
    if ours or (document and not or_all):
        held = extracted(observed, ours or _document_fields(document), theirs)
    else:
        given = observed.get("metadata") or {}
        held = observed | {"metadata": {key: given[key] for key in _WRITTEN if key in given}}
    for key in "apiVersion", "kind":
        held[key] = observed.get(key) or to_text((document or {}).get(key, ""))

    metadata = held.setdefault("metadata", {})
    written = document["metadata"] if document else _UNKNOWN
    for key in "name", "namespace":
        if key in written and (value := lookup(observed, ("metadata", key))) is not None:
            metadata[key] = value
    for mark, value in marks.items():
        if value is not None:
            metadata["annotations"] = (metadata.get("annotations") or {}) | {mark: value}
        elif metadata.get("annotations"):
            metadata["annotations"].pop(mark, None)
    _drop_additions(metadata, written)
    return held


def is_surely_applied(observed_struct: bytes, document: dict[Any, Tree]) -> bool:
    """Whether Crossplane last applied just this. It decodes next to nothing, and may not know."""
    top = wire.RawStruct.FromString(observed_struct).fields
    metadata = structs.raw(top["metadata"])
    entries = wire.RawItems.FromString(metadata.get("managedFields", b"")).list_value.values
    levels = (entry.struct_value.fields for entry in entries)
    ours = [each for each in levels if COMPOSED_MANAGER.encode() in each["manager"]]
    if len(ours) != 1 or ours[0]["subresource"]:
        return False
    owned, written = structs.raw(ours[0]["fieldsV1"]), document["metadata"]
    of_metadata = structs.raw(owned.get("f:metadata", b""))
    body = {key: document[key] for key in document if key not in _HEAD}
    return (
        written.keys() <= {"annotations", "labels", "name", "namespace"}
        and of_metadata.keys() <= _WRITTEN_FIELDS
        and _has_just(body, top, owned, _HEAD)
        and all(
            _has_just(
                written.get(part) or {},
                structs.raw(metadata.get(part, b"")),
                structs.raw(of_metadata.get(f"f:{part}", b"")),
                [path[-1] for path in _ADDED if path[0] == part],
            )
            for part in ("annotations", "labels")
        )
    )


def _has_just(
    tree: Tree, level: structs.Raw, owned: structs.Raw, but: Collection[str] = ()
) -> bool:
    if not isinstance(tree, dict):
        return False
    left = set(owned) - {".", *(f"f:{key}" for key in but)}
    for key, value in tree.items():
        if value is None:
            continue
        if (name := f"f:{key}") not in left or key not in level:
            return False
        left.remove(name)
        if type(value) is str:
            is_same = level[key] == wire.delimited(b"\x1a", value.encode("latin-1"))
        elif isinstance(value, dict) and (below := structs.raw(owned[name])):
            is_same = _has_just(value, structs.raw(level[key]), below)
        else:  # As text, since Python takes True for 1.
            is_same = repr(from_plain(structs.raw_at(level, [key]))) == repr(value)
        if not is_same:
            return False
    return not left


def owned_fields(observed: dict[str, Any]) -> tuple[FieldSet, FieldSet]:
    """What Crossplane applied, and what all others own."""
    ours, others = by_manager(observed, COMPOSED_MANAGER, None)
    return union(ours), union([it for it in others if it.get("subresource") != "status"])


def _document_fields(tree: Tree) -> FieldSet:
    """A null counts, since it is what a held document has where a value went missing."""
    if not isinstance(tree, dict):
        return {}
    return {".": {}} | {f"f:{to_text(str(k))}": _document_fields(v) for k, v in tree.items()}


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
