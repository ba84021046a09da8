"""function-auto-ready: marks the resources that are observed to be ready.

The checks are those that its README lists at v0.7.0. They know fewer kinds than `autoReady` does:
a Role, say, has no check and no Ready condition, so it keeps the XR unready.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import BaseModel

from function.compose.protocol import structs
from function.kube.objects import Object
from function.local.conditions import is_true
from function.manifests.reader import Manifest, check, field


class _Input(BaseModel, extra="forbid", defer_build=True):
    apiVersion: str = ""
    kind: str = ""
    metadata: dict[str, Any] = {}
    ttl: str = ""


def run(step_input: Manifest | None, request: Any, response: Any, _: Mapping[str, Any]) -> None:
    if step_input is not None:
        check(_Input, step_input)
    observed = request.observed.resources
    for key, desired in response.desired.resources.items():
        if not desired.ready and key in observed and _is_ready(observed[key].resource):
            desired.ready = fnv1.READY_TRUE


def _is_ready(struct: bytes) -> bool:
    found = structs.decode(struct)
    spec, status = _section(found, "spec"), _section(found, "status")
    replicas = spec.get("replicas", 1)
    match found.get("apiVersion"), found.get("kind"):
        case "v1", "ConfigMap" | "Namespace" | "Secret" | "ServiceAccount":
            return True
        case "v1", "PersistentVolumeClaim":
            return status.get("phase") == "Bound"
        case "v1", "Pod":
            restarts = spec.get("restartPolicy") in (None, "Always")
            serves = restarts and status.get("phase") == "Running"
            return status.get("phase") == "Succeeded" or (serves and is_true(found, "Ready"))
        case "v1", "Service" if spec.get("type") != "LoadBalancer":
            return True
        case ("v1", "Service") | ("networking.k8s.io/v1", "Ingress"):
            return bool(field(status, "loadBalancer", "ingress"))
        case "apps/v1", "Deployment":
            has_pods = _all_are(replicas, status, "availableReplicas", "updatedReplicas")
            return has_pods and is_true(found, "Available")
        case "apps/v1", "StatefulSet":
            is_current = status.get("currentRevision") == status.get("updateRevision")
            return is_current and _all_are(replicas, status, "readyReplicas", "currentReplicas")
        case "apps/v1", "DaemonSet":
            counts = "numberReady", "updatedNumberScheduled", "numberAvailable"
            return _all_are(status.get("desiredNumberScheduled"), status, *counts)
        case "apps/v1", "ReplicaSet":
            available = status.get("availableReplicas", 0)
            return (
                status.get("observedGeneration") == field(found, "metadata", "generation")
                and isinstance(available, int)
                and isinstance(replicas, int)
                and available >= replicas
                and not is_true(found, "ReplicaFailure")
            )
        case "batch/v1", "Job":
            is_stopped = is_true(found, "Failed") or is_true(found, "Suspended")
            return is_true(found, "Complete") and not is_stopped
        case "batch/v1", "CronJob":
            started, succeeded = status.get("lastScheduleTime"), status.get("lastSuccessfulTime")
            has_succeeded = started and succeeded and str(succeeded) >= str(started)
            return bool(spec.get("suspend") or status.get("active") or has_succeeded)
        case "autoscaling/v2", "HorizontalPodAutoscaler":
            return is_true(found, "ScalingActive") or is_true(found, "ScalingLimited")
    return is_true(found, "Ready")


def _section(found: Object, name: str) -> Object:
    section = found.get(name)
    return section if isinstance(section, dict) else {}


def _all_are(wanted: Any, status: Object, *counts: str) -> bool:
    """Kubernetes leaves out a count that is zero, so a workload with no pods is never ready."""
    return wanted is not None and all(status.get(name) == wanted for name in counts)
