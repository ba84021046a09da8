"""The structure of a schema, and the walk that makes an object what the API server validates.

The server validates its own kinds, and every object's metadata, in Go. So a null or an empty string
there means "unset", and some of the fields that its OpenAPI schemas publish as required are not.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from function.compose.findings.validation.problems import Path, Problem
from function.compose.protocol.encoding import NULL, to_text
from function.kube.definitions import PRESERVE, apply_defaults
from function.wording import nearest, question
from function.ytt.nodes import Tree

_LISTED_FIELDS = 12
_AS_THEY_ARE = (bool, int)

# By the name of the field that holds them, or by kind. Kubernetes 1.34 had no new complaint when
# one of these was left out of an object.
_NOT_REQUIRED = {
    "CSIDriver": {"spec"},
    "CSINode": {"spec"},
    "ControllerRevision": {"revision"},
    "DeviceClass": {"spec"},
    "EndpointSlice": {"endpoints"},
    "Event": {"involvedObject", "metadata"},
    "PriorityClass": {"value"},
    "ResourceClaim": {"spec"},
    "ResourceClaimTemplate": {"spec"},
    "capacity": {"value"},
    "clusterTrustBundle": {"path"},
    "configMap": {"kubeletConfigKey", "name", "namespace"},
    "consumesCounters": {"counterSet", "counters"},
    "counters": {"value"},
    "exitCodes": {"operator"},
    "fileKeyRef": {"key", "path", "volumeName"},
    "forZones": {"name"},
    "httpHeaders": {"value"},
    "iscsi": {"lun"},
    "limited": {"limitResponse"},
    "onPodConditions": {"status"},
    "podCertificate": {"keyType", "signerName"},
    "podFailurePolicy": {"rules"},
    "pool": {"generation"},
    "preferredDuringSchedulingIgnoredDuringExecution": {"preference"},
    "restartPolicyRules": {"action"},
    "roleRef": {"apiGroup"},
    "scaleIO": {"secretRef"},
    "series": {"count"},
    "sharedCounters": {"counters", "name"},
    "sleep": {"seconds"},
    "spec": {"drivers", "limits", "spec"},
    "sysctls": {"value"},
    "tokenRequests": {"audience"},
    "validRange": {"min"},
    "versions": {"served"},
}

_STRING = {"type": "string"}
_STRINGS = {"type": "object", "additionalProperties": _STRING}
_OWNER = {
    "type": "object",
    "required": ["apiVersion", "kind", "name", "uid"],
    "properties": dict.fromkeys(("apiVersion", "kind", "name", "uid"), _STRING)
    | {key: {"type": "boolean"} for key in ("blockOwnerDeletion", "controller")},
}
_METADATA: dict[str, Any] = {
    "type": "object",
    "properties": {
        **dict.fromkeys(("name", "generateName", "namespace", "uid", "selfLink"), _STRING),
        **dict.fromkeys(("resourceVersion", "creationTimestamp", "deletionTimestamp"), _STRING),
        **{key: {"type": "integer"} for key in ("generation", "deletionGracePeriodSeconds")},
        "labels": _STRINGS,
        "annotations": _STRINGS,
        "finalizers": {"type": "array", "items": _STRING, "x-kubernetes-list-type": "set"},
        "ownerReferences": {"type": "array", "items": _OWNER},
        "managedFields": {"type": "array", "items": {"type": "object"}},
    },
}
"""A CRD leaves this out."""


@dataclass(slots=True)
class Field:
    """One place in a schema."""

    schema: Mapping[str, Any]
    is_built_in: bool = False
    properties: dict[str, Field] = field(default_factory=dict)
    required: list[str] = field(default_factory=list)
    defaults: dict[str, Any] = field(default_factory=dict)

    others: Field | None = None
    """Of the keys that are not among `properties`. With None, such a key is refused."""

    items: Field | None = None

    keys: list[str] | None = None
    """The fields that tell an array's items apart; none for a set, and None if they may repeat."""

    has_rules: bool = False

    def child(self, key: str | int) -> Field | None:
        if self.items and str(key).isdecimal():
            return self.items
        return self.properties.get(str(key), self.others)


ANYTHING = Field({})
ANYTHING.others = ANYTHING.items = ANYTHING

_EMBEDDED = {
    "apiVersion": Field({"type": "string", "minLength": 1, "pattern": "^[^/]*/?[^/]*$"}),
    "kind": Field({"type": "string", "pattern": "^[A-Za-z]([-A-Za-z0-9]*[A-Za-z0-9])?$"}),
}
# What Go makes of a null item, in a built-in kind.
_ZEROS: dict[Any, Any] = {"string": "", "integer": 0, "object": {}}


def read_kind(schema: Mapping[str, Any], kind: str, is_built_in: bool) -> Field:
    root = read_field(schema, kind, is_built_in)
    _add_object_fields(root)
    return root


def read_field(
    schema: Mapping[str, Any], name: str = "", is_built_in: bool = False, is_open: bool = False
) -> Field:
    """Anywhere below a field that preserves unknown fields, the API server lets them through."""
    is_open = is_open or bool(schema.get(PRESERVE))
    result = Field(schema, is_built_in, has_rules=bool(schema.get("x-kubernetes-validations")))
    for key, below in (schema.get("properties") or {}).items():
        result.properties[key] = read_field(below, key, is_built_in, is_open)
    if result.properties and not is_built_in:
        apply_defaults(result.defaults, schema)
    waived = _NOT_REQUIRED.get(name, ()) if is_built_in else ()
    result.required = [key for key in schema.get("required") or () if key not in waived]
    others = schema.get("additionalProperties")
    if isinstance(others, dict):
        result.others = read_field(others, name, is_built_in, is_open)
    elif others or is_open or not result.properties:
        result.others = ANYTHING
    if "items" in schema:
        result.items = read_field(schema["items"], name, is_built_in, is_open)
        if schema.get("x-kubernetes-list-type") in ("map", "set"):
            result.keys = list(schema.get("x-kubernetes-list-map-keys") or ())
    if schema.get("x-kubernetes-embedded-resource"):
        _add_object_fields(result)
        result.properties |= _EMBEDDED
        result.required = list(dict.fromkeys((*result.required, "apiVersion", "kind")))
    return result


def _add_object_fields(into: Field) -> None:
    metadata = read_field(_METADATA, "metadata", is_built_in=True)
    if given := into.properties.get("metadata"):
        # All that a CRD may say of the metadata is what its names must look like.
        for key in given.properties.keys() & {"name", "generateName"}:
            metadata.properties[key] = replace(given.properties[key], is_built_in=True)
    into.properties["metadata"] = metadata
    for key in "apiVersion", "kind":
        into.properties.setdefault(key, Field({"type": "string", "minLength": 1}))


class Walk:
    """Makes plain data of one of the engine's trees, and notes what JSON Schema cannot say."""

    def __init__(self, root: Field) -> None:
        self.problems: list[Problem] = []
        self.ruled: list[tuple[Field, Path, Any]] = []
        """The values that have CEL rules."""
        self.has_nulls = False
        self._root = root

    def value(self, tree: Tree, at: Field, path: Path) -> Any:
        value = tree
        if isinstance(tree, dict):
            value = self._map(tree, at, path)
        elif isinstance(tree, list):
            value = self._array(tree, at, path)
        elif isinstance(tree, str):
            value = to_text(tree)
        elif type(tree) is float and tree.is_integer() and abs(tree) < 2**63:
            value = int(tree)  # Crossplane has only doubles, and sends 1.0 as 1.
        elif tree is None or tree is NULL:
            self.has_nulls = True
            takes_default = not at.schema.get("nullable") and not at.is_built_in
            value = at.schema.get("default") if takes_default else None
        if at.has_rules and value is not None:
            self.ruled.append((at, path, value))
        return value

    def _map(self, tree: dict[Any, Tree], at: Field, path: Path) -> dict[str, Any]:
        result = {}
        properties, others = at.properties, at.others
        for key, item in tree.items():
            if item is None:
                continue
            below = properties.get(key)
            if below is None:
                key = to_text(str(key))
                below = properties.get(key, others)
            if below is None:
                self.problems.append(unknown_field(self._root, at, (*path, key)))
            elif below.has_rules:
                result[key] = self.value(item, below, (*path, key))
            elif (type(item) is str and item.isascii()) or type(item) in _AS_THEY_ARE:
                result[key] = item
            elif isinstance(item, dict):
                result[key] = self._map(item, below, (*path, key))
            elif item is not NULL or not below.is_built_in:
                result[key] = self.value(item, below, (*path, key))
        return at.defaults | result if at.defaults else result

    def _array(self, tree: list[Tree], at: Field, path: Path) -> list[Any]:
        below = at.items or ANYTHING
        if below.is_built_in and at.keys is None and (None in tree or NULL in tree):
            zero = _ZEROS.get(below.schema.get("type"), "")
            tree = [zero if item is None or item is NULL else item for item in tree]
        items = [self.value(item, below, (*path, index)) for index, item in enumerate(tree)]
        if at.keys is not None and len(items) > 1:
            self._check_distinct(items, at.keys, below, path)
        return items

    def _check_distinct(self, items: list[Any], keys: list[str], at: Field, path: Path) -> None:
        defaults = {key: (at.child(key) or ANYTHING).schema.get("default") for key in keys}
        seen: dict[str, int] = {}
        for index, item in enumerate(items):
            if keys and not (isinstance(item, dict) and item.keys() & keys):
                continue
            identity = [item.get(key, defaults[key]) for key in keys] if keys else item
            first = seen.setdefault(json.dumps(identity, sort_keys=True), index)
            if first != index:
                text = f"has the same {' and '.join(keys) or 'value'} as item {first}"
                self.problems.append(
                    Problem("duplicate", (*path, index), text, "change or remove one of them")
                )


def unknown_field(root: Field, parent: Field, path: Path) -> Problem:
    key = str(path[-1])
    close = nearest(key, parent.properties)
    is_typo = close is not None and abs(len(close) - len(key)) <= 2
    if not is_typo and (home := _home(root, path)):
        remedy = f"it belongs in {home}"
    elif close:
        remedy = question(key, close)
    elif len(parent.properties) <= _LISTED_FIELDS:
        remedy = f"the fields there are {', '.join(sorted(parent.properties))}"
    else:
        remedy = "remove it, or add it to the schema"
    return Problem("unknown", path, "", remedy)


def _home(root: Field, path: Path) -> str:
    """Where a field goes that is indented one level too little or too much."""
    *parents, key = path
    chain = [root]
    for step in parents:
        chain.append(chain[-1].child(step) or ANYTHING)
    names = [step for step in parents if isinstance(step, str)]
    for name, below in sorted(chain[-1].properties.items()):
        if key in below.properties and name != "status":
            return _dotted((*names, name))
    if above := [at for at in chain[:-1] if at.properties][-1:]:
        return _dotted(names[:-1]) if key in above[0].properties else ""
    return ""


def _dotted(names: Iterable[str]) -> str:
    return ".".join(names) or "the top level"
