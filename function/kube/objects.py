"""An object's identity, and the ways to read and to patch one."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from enum import Enum
from typing import Any, NamedTuple

Object = dict[str, Any]
"""A Kubernetes object as plain data. Nothing changes one in place."""

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""In the place of a field that is not there, where a null is a value."""


class Identity(NamedTuple):
    """What makes two objects the same one. The version is no part of it."""

    group: str
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}".replace(" /", " ", 1)


def field(value: Any, *path: str) -> Any:
    """A nested field, or None at any gap."""
    for key in path:
        if not isinstance(value, dict):
            return None
        value = value.get(key)
    return value


def group_of(api_version: Any) -> str:
    return str(api_version or "").rpartition("/")[0]


def is_subdomain(name: str) -> bool:
    """By RFC 1123, as most objects' names and the prefixes of labels must be."""
    return len(name) <= 253 and _SUBDOMAIN.fullmatch(name) is not None


def identity(found: Object) -> Identity:
    metadata = found.get("metadata")
    metadata = metadata if isinstance(metadata, dict) else {}
    return Identity(
        group_of(found.get("apiVersion")),
        found.get("kind") or "",
        metadata.get("namespace") or "",
        metadata.get("name") or "",
    )


def controller(found: Object) -> Object | None:
    owners = field(found, "metadata", "ownerReferences")
    owners = owners if isinstance(owners, list) else []
    return next((owner for owner in owners if field(owner, "controller")), None)


def has_labels(found: Object, labels: Iterable[tuple[str, Any]]) -> bool:
    own = (field(found, "metadata", "labels") or {}).items()
    return all(pair in own for pair in labels)


def with_metadata(found: Object, **fields: Any) -> Object:
    return {**found, "metadata": {**(found.get("metadata") or {}), **fields}}


def merged(base: Any, patch: Any) -> Any:
    """`patch` over `base`: maps merge, and anything else replaces."""
    if not isinstance(base, dict) or not isinstance(patch, dict):
        return patch
    return base | {key: merged(base.get(key), value) for key, value in patch.items()}


def patched(base: Any, patch: Any) -> Any:
    """A JSON merge patch (RFC 7386): as `merged`, and a null removes a field."""
    if not isinstance(patch, dict):
        return patch
    result = dict(base) if isinstance(base, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        else:
            result[key] = patched(result.get(key), value)
    return result


def same(left: Any, right: Any) -> bool:
    """Equality as in JSON, where 1 is 1.0 and is not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def has_null(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_null, value.values() if isinstance(value, dict) else value))
    return value is None


def copied(value: Any) -> Any:
    return json.loads(json.dumps(value))
