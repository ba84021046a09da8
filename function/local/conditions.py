"""The conditions that Crossplane puts on an XR."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.protocol.response import CROSSPLANES_CONDITIONS
from function.kube.objects import Object
from function.manifests.reader import field

STATUSES = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
# A condition must have a time, and the real one would make every run differ.
TRANSITION_TIME = "2024-01-01T00:00:00Z"
_SAID = ("status", "reason", "message")


def condition(kind: str, status: str, reason: str, message: str = "") -> Object:
    found = {"type": kind, "status": status, "reason": reason}
    found["lastTransitionTime"] = TRANSITION_TIME
    return found | {"message": message} if message else found


def listed(status: Any) -> list[Object]:
    found = field(status, "conditions")
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def is_true(resource: Object, kind: str) -> bool:
    found = listed(resource.get("status"))
    return any(each.get("type") == kind and each.get("status") == "True" for each in found)


def set_in_turn(conditions: Iterable[Object]) -> list[Object]:
    """The last of each type, in the place of the first. One that says the same keeps its time."""
    found: dict[str, Object] = {}
    for each in conditions:
        earlier = found.get(kind := str(each.get("type")))
        if not earlier or any(earlier.get(key) != each.get(key) for key in _SAID):
            found[kind] = each
    return list(found.values())


def from_steps(responses: Iterable[Any]) -> list[Object]:
    return set_in_turn(
        condition(given.type, STATUSES.get(given.status, "Unknown"), given.reason, given.message)
        for response in responses
        for given in response.conditions
        if given.type not in CROSSPLANES_CONDITIONS
    )


def unready(desired: Any) -> list[str]:
    """The keys in a `wire.State` that no step marked ready."""
    return sorted(key for key, each in desired.resources.items() if each.ready != fnv1.READY_TRUE)


def readiness(desired: Any) -> Object:
    if desired.composite.ready == fnv1.READY_FALSE:
        return condition("Ready", "False", "Creating")
    keys = unready(desired)
    if desired.composite.ready == fnv1.READY_TRUE or not keys:
        return condition("Ready", "True", "Available")
    if len(keys) > 3:
        keys[3:] = [f"{len(keys) - 3} more"]
    if len(keys) > 2:
        keys[-1] = f"and {keys[-1]}"
    return condition("Ready", "False", "Creating", f"Unready resources: {', '.join(keys)}")
