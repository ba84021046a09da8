"""Where the API server stores something other than what it is sent.

A custom resource is stored as it comes, with its schema's defaults. A built-in kind passes through
Go's types, which drop empty values, respell quantities and have defaults that no schema states.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Mapping, Sequence
from typing import Any

from function.local import definitions
from function.local.objects import Object

_RESOURCE_LISTS = ("limits", "requests")
_BUILT_IN_RESOURCE_LISTS = (
    *_RESOURCE_LISTS,
    *("capacity", "default", "defaultRequest", "hard", "max", "maxLimitRequestRatio", "min"),
    *("overhead", "podFixed"),
)
_BUILT_IN_QUANTITIES = ("averageValue", "divisor", "sizeLimit")

# Only defaults within something atomic matter: elsewhere, managedFields show that no one set them.
_DEFAULTS: dict[str, tuple[Any, ...]] = {
    "apiGroup": ("rbac.authorization.k8s.io", ""),
    "apiVersion": ("v1",),
    "creationTimestamp": (None,),
    "divisor": ("0",),
    "expirationSeconds": (3600,),
    "kind": ("PersistentVolumeClaim",),
    "protocol": ("TCP",),
    "scope": ("*",),
    "status": ({"phase": "Pending"},),
    "volumeMode": ("Filesystem",),
}
_FILLED_IF_EMPTY = ("clusterIP", "nodePort", "targetPort", "volumeName")


def with_defaults(value: Any, schema: Mapping[str, Any]) -> Any:
    if not schema:
        return value
    value = definitions.copied(value)
    definitions.apply_defaults(value, schema)
    return value


def is_secret(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and value.get("kind") == "Secret"
        and value.get("apiVersion") == "v1"
    )


def with_string_data(secret: Object) -> Object:
    """A Secret's `stringData` is stored in its `data`."""
    texts = secret.get("stringData")
    if not isinstance(texts, dict) or not isinstance(data := secret.get("data") or {}, dict):
        return secret
    encoded = {key: b64encode(str(text).encode()).decode() for key, text in texts.items()}
    return {key: secret[key] for key in secret if key != "stringData"} | {"data": data | encoded}


def is_built_in_default(key: str, value: Any) -> bool:
    return value in _DEFAULTS.get(key, ()) or value == {}


def is_filled_in(key: Any, value: Any) -> bool:
    """Whether the API server takes this empty value as leave to choose one."""
    return not value and key in _FILLED_IF_EMPTY


def is_same_quantity(path: Sequence[Any], one: Any, other: Any, built_in: bool) -> bool:
    """`1000m` is `1` for a CPU, but not in a ConfigMap or a variable."""
    *_, grandparent, parent, key = None, None, *path
    if built_in:
        is_quantity = parent in _BUILT_IN_RESOURCE_LISTS or key in _BUILT_IN_QUANTITIES
        is_quantity |= (parent, key) == ("target", "value")
    else:
        is_quantity = grandparent == "resources" and parent in _RESOURCE_LISTS
    if not is_quantity or not {type(one), type(other)} <= {str, int, float}:
        return False
    from kubernetes.utils import parse_quantity  # Slow to import, and seldom needed.

    try:
        return bool(parse_quantity(str(one)) == parse_quantity(str(other)))
    except (ValueError, ArithmeticError):
        return False
