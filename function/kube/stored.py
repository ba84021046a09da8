"""Where the API server stores something other than what it is sent.

A custom resource is stored as it comes, with its schema's defaults. A built-in kind passes through
Go's types, which drop empty values, respell quantities and have defaults that no schema states.
"""

from __future__ import annotations

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from function.kube.objects import Object, group_of

SERVERS_OWN = (
    *("name", "namespace", "uid", "resourceVersion", "generation", "managedFields"),
    *("creationTimestamp", "deletionTimestamp"),
)
"""The metadata that no apply changes."""

_GROUPS = {"", "apps", "autoscaling", "batch", "policy"} | {
    f"{name}.k8s.io"
    for name in (
        *("admissionregistration", "apiextensions", "apiregistration", "authentication"),
        *("authorization", "certificates", "coordination", "discovery", "events"),
        *("flowcontrol.apiserver", "internal.apiserver", "networking", "node"),
        *("rbac.authorization", "resource", "scheduling", "storage", "storagemigration"),
    )
}

_QUANTITY = re.compile(
    r"(?P<number>[+-]?(?:\d{1,99}\.?\d{0,99}|\.\d{1,99}))"
    r"(?:(?P<unit>[KMGTPE]i|[numkMGTPE])|(?P<exponent>[eE][+-]?\d{1,3}))?"
)
_UNITS = {unit: Fraction(1000) ** power for power, unit in enumerate([*"num", "", *"kMGTPE"], -3)}
_UNITS |= {f"{unit}i": Fraction(1024) ** power for power, unit in enumerate("KMGTPE", 1)}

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


def is_built_in(api_version: str) -> bool:
    return group_of(api_version) in _GROUPS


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


def string_data(secret: Object) -> dict[str, str]:
    """The `stringData` that could have given a Secret its `data`."""
    decoded = {}
    for key, encoded in (secret.get("data") or {}).items():
        with suppress(ValueError):
            decoded[key] = b64decode(encoded).decode()
    return decoded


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
    amount = quantity(str(one))
    return amount is not None and amount == quantity(str(other))


def quantity(text: str) -> Fraction | None:
    """The number that `500m` or `1Gi` stands for. None if the text is no quantity."""
    if not (found := _QUANTITY.fullmatch(text)):
        return None
    return Fraction(found["number"] + (found["exponent"] or "")) * _UNITS[found["unit"] or ""]
