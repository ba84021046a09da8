"""The documents that `crossplane render` 2.2 prints for a finished pipeline."""

from __future__ import annotations

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.protocol import structs
from function.kube.objects import Object
from function.local import composed, conditions
from function.local.pipeline import Answer
from function.local.reconcile import Reconciled
from function.local.scenario import OUTPUT_GROUPS
from function.local.state import State
from function.manifests.reader import field

API_VERSION, OWN_API_VERSION = f"{OUTPUT_GROUPS[0]}/v1beta1", f"{OUTPUT_GROUPS[1]}/v1alpha1"


@dataclass(frozen=True)
class Include:
    """What to print beyond the XR's status and the resources."""

    results: bool = False
    context: bool = False
    full_xr: bool = False
    connection_details: bool = False


def documents(
    state: State, done: Reconciled, include: Include, published: Mapping[str, bytes] | None = None
) -> list[Object]:
    """The XR or the Operation, the resources by key, then whatever else is included."""
    subject = state.xr
    if state.is_operation:
        resources = list(done.resources.values())
        head = _operation(subject, resources, done.answers)
    else:
        desired = done.desired.resources
        resources = [
            composed.adopted(
                structs.decode(desired[key].resource), key, subject, state.observed.get(key)
            )
            for key in done.resources
        ]
        head = _composite(subject, done)
    if include.full_xr:
        head |= {key: subject[key] for key in ("metadata", "spec") if key in subject}
    printed = [head, *resources]
    if include.results:
        printed += [
            {
                "apiVersion": API_VERSION,
                "kind": "Result",
                "step": answer.step.step,
                "severity": fnv1.Severity.Name(result.severity),
                "message": result.message,
            }
            for answer in done.answers
            for result in answer.response.results
        ]
    context = done.answers[-1].response.context
    if include.context and (context or not state.is_operation):
        printed.append(
            {"apiVersion": API_VERSION, "kind": "Context", "fields": structs.decode(context)}
        )
    if include.connection_details:
        details = done.connection_details if published is None else published
        printed.append(
            {
                "apiVersion": OWN_API_VERSION,
                "kind": "ConnectionDetails",
                "data": {key: base64.b64encode(value).decode() for key, value in details.items()},
            }
        )
    return printed


def _composite(xr: Object, done: Reconciled) -> Object:
    result = structs.decode(done.desired.composite.resource)
    result |= {"apiVersion": xr["apiVersion"], "kind": xr["kind"]}
    metadata = result.setdefault("metadata", {})
    for key in "name", "namespace":
        metadata.pop(key, None)
        if value := field(xr, "metadata", key):
            metadata[key] = value
    written = conditions.listed(done.status)
    status = done.status | {"conditions": conditions.set_in_turn([*written, *done.conditions])}
    return result | {"status": status}


def _operation(
    operation: Mapping[str, Any], resources: Sequence[Object], answers: Sequence[Answer]
) -> Object:
    applied = [
        {"apiVersion": resource["apiVersion"], "kind": resource["kind"]}
        | {"name": field(resource, "metadata", "name") or ""}
        | ({"namespace": ns} if (ns := field(resource, "metadata", "namespace")) else {})
        for resource in resources
    ]
    outputs = [
        {"step": answer.step.step, "output": structs.decode(answer.response.output)}
        for answer in answers
        if answer.response.HasField("output")
    ]
    head = {key: operation[key] for key in ("apiVersion", "kind", "metadata")}
    return head | {"status": {"appliedResourceRefs": applied, "pipeline": outputs}}
