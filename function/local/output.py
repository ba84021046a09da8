"""The documents that `crossplane render` 2.2 prints for a finished pipeline."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import struct_pb2

from function.cli.console import CommandError
from function.cli.pipeline import Answer
from function.local.scenario import RESOURCE_NAME, Scenario
from function.manifests.reader import field

Document = dict[str, Any]

API_VERSION = "render.crossplane.io/v1beta1"
COMPOSITE = "crossplane.io/composite"
CLAIM_NAME = "crossplane.io/claim-name"
CLAIM_NAMESPACE = "crossplane.io/claim-namespace"
RESERVED_CONDITIONS = ("Ready", "Synced", "Healthy")
STATUSES = {fnv1.STATUS_CONDITION_TRUE: "True", fnv1.STATUS_CONDITION_FALSE: "False"}
# A condition must have a time, and the real one would make every render differ.
TRANSITION_TIME = "2024-01-01T00:00:00Z"


@dataclass(frozen=True)
class Include:
    """What to print beyond the XR's status and the resources."""

    results: bool = False
    context: bool = False
    full_xr: bool = False
    connection_details: bool = False


def documents(scenario: Scenario, answers: Sequence[Answer], include: Include) -> list[Document]:
    """The XR or the Operation, the resources by name, then whatever else is included."""
    subject = scenario.subject.resource
    last = answers[-1].response
    resources = {name: _plain(r.resource) for name, r in sorted(last.desired.resources.items())}
    if scenario.subject.is_operation:
        head = _operation(subject, list(resources.values()), answers)
    else:
        head = _composite(subject, answers)
        observed = {
            field(found, "metadata", "annotations", RESOURCE_NAME): found
            for found in scenario.observed
        }
        for name, resource in resources.items():
            _adopt(resource, name, subject, observed.get(name))
    if include.full_xr:
        head |= {key: subject[key] for key in ("metadata", "spec") if key in subject}
    printed = [head, *resources.values()]
    if include.results:
        printed += [
            {
                "apiVersion": API_VERSION,
                "kind": "Result",
                "step": answer.step,
                "severity": fnv1.Severity.Name(result.severity),
                "message": result.message,
            }
            for answer in answers
            for result in answer.response.results
        ]
    if include.context and (last.context.fields or not scenario.subject.is_operation):
        printed.append(
            {"apiVersion": API_VERSION, "kind": "Context", "fields": _plain(last.context)}
        )
    if include.connection_details:
        details = last.desired.composite.connection_details
        printed.append(
            {
                "apiVersion": "render.ytt.fn.crossplane.io/v1alpha1",
                "kind": "ConnectionDetails",
                "data": {key: base64.b64encode(value).decode() for key, value in details.items()},
            }
        )
    return printed


def _plain(value: Any) -> Any:
    if isinstance(value, struct_pb2.Struct):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, struct_pb2.ListValue):
        return [_plain(item) for item in value.items()]
    return value


def _composite(xr: Mapping[str, Any], answers: Sequence[Answer]) -> Document:
    desired = answers[-1].response.desired
    result: Document = _plain(desired.composite.resource)
    result |= {"apiVersion": xr["apiVersion"], "kind": xr["kind"]}
    _copy_metadata(xr, result, "name", "namespace")
    status = result.setdefault("status", {})
    earlier = status.get("conditions")
    conditions = {field(c, "type"): c for c in earlier} if isinstance(earlier, list) else {}
    conditions["Ready"] = _readiness(desired)
    for answer in answers:
        for given in answer.response.conditions:
            if given.type not in RESERVED_CONDITIONS:
                conditions[given.type] = _condition(
                    given.type, STATUSES.get(given.status, "Unknown"), given.reason, given.message
                )
    status["conditions"] = list(conditions.values())
    return result


def _condition(kind: str, status: str, reason: str, message: str = "") -> Document:
    condition = {"type": kind, "status": status, "reason": reason}
    condition["lastTransitionTime"] = TRANSITION_TIME
    return condition | {"message": message} if message else condition


def _readiness(desired: fnv1.State) -> Document:
    if desired.composite.ready == fnv1.READY_FALSE:
        return _condition("Ready", "False", "Creating")
    unready = sorted(name for name, r in desired.resources.items() if r.ready != fnv1.READY_TRUE)
    if desired.composite.ready == fnv1.READY_TRUE or not unready:
        return _condition("Ready", "True", "Available")
    if len(unready) > 3:
        unready[3:] = [f"{len(unready) - 3} more"]
    if len(unready) > 2:
        unready[-1] = f"and {unready[-1]}"
    return _condition("Ready", "False", "Creating", f"Unready resources: {', '.join(unready)}")


def _copy_metadata(source: Mapping[str, Any], target: Document, *keys: str) -> None:
    metadata = target.setdefault("metadata", {})
    for key in keys:
        metadata.pop(key, None)
        if value := field(source, "metadata", key):
            metadata[key] = value


def _adopt(
    resource: Document, name: str, xr: Mapping[str, Any], observed: Mapping[str, Any] | None
) -> None:
    """Add the metadata that Crossplane gives a composed resource."""
    metadata = resource["metadata"] = resource.get("metadata") or {}
    if observed is not None:
        _copy_metadata(observed, resource, "name", "generateName", "namespace")
    xr_labels = field(xr, "metadata", "labels") or {}
    root = xr_labels.get(COMPOSITE) or xr["metadata"]["name"]
    if not metadata.get("name") and not metadata.get("generateName"):
        metadata["generateName"] = f"{root}-"
    if namespace := xr["metadata"].get("namespace"):
        metadata["namespace"] = namespace
    metadata["annotations"] = (metadata.get("annotations") or {}) | {RESOURCE_NAME: name}
    labels = metadata["labels"] = (metadata.get("labels") or {}) | {COMPOSITE: root}
    if xr_labels.get(CLAIM_NAME) and xr_labels.get(CLAIM_NAMESPACE):
        labels |= {key: xr_labels[key] for key in (CLAIM_NAME, CLAIM_NAMESPACE)}
    # `crossplane render` reads every XR as a v2 one, so spec.claimRef adds no label.

    uid = xr["metadata"].get("uid") or ""
    owners = [o for o in metadata.get("ownerReferences") or [] if (field(o, "uid") or "") != uid]
    if any(field(owner, "controller") for owner in owners):
        raise CommandError(
            f"the composed resource {name!r} names a controller in metadata.ownerReferences,"
            " but the XR must be its only one"
        )
    controller = {
        "apiVersion": xr["apiVersion"],
        "kind": xr["kind"],
        "name": xr["metadata"]["name"],
        "uid": uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }
    metadata["ownerReferences"] = [*owners, controller]


def _operation(
    operation: Mapping[str, Any], resources: Sequence[Document], answers: Sequence[Answer]
) -> Document:
    applied = [
        {"apiVersion": resource["apiVersion"], "kind": resource["kind"]}
        | {"name": field(resource, "metadata", "name") or ""}
        | ({"namespace": ns} if (ns := field(resource, "metadata", "namespace")) else {})
        for resource in resources
    ]
    outputs = [
        {"step": answer.step, "output": _plain(answer.response.output)}
        for answer in answers
        if answer.response.HasField("output")
    ]
    head = {key: operation[key] for key in ("apiVersion", "kind", "metadata")}
    return head | {"status": {"appliedResourceRefs": applied, "pipeline": outputs}}
