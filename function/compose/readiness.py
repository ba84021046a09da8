"""Whether an observed resource is ready. Many built-in kinds have no Ready condition."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.compose.protocol.request import conditions_of
from function.compose.protocol.structs import Fields, at, fields, text

Check = Callable[[Fields], bool]


def is_ready(struct: bytes) -> bool:
    resource = fields(struct)
    group = text(resource, "apiVersion").rpartition("/")[0]
    check = _BUILT_IN.get((group, text(resource, "kind")))
    return _is_true(resource, "Ready") or (check is not None and check(resource))


def _is_true(resource: Fields, condition: str) -> bool:
    return conditions_of(resource).get(condition, {}).get("status") == "True"


def _status(resource: Fields, *path: str) -> Any:
    return at(resource, ("status", *path))


def _reaches(count: Any, wanted: Any) -> bool:
    count = count or 0
    return isinstance(count, int) and isinstance(wanted, int) and count >= wanted


def _has_replicas(resource: Fields, field: str) -> bool:
    wanted = at(resource, ("spec", "replicas"))
    return _reaches(_status(resource, field), 1 if wanted is None else wanted)


def _deployment(resource: Fields) -> bool:
    if "Available" in conditions_of(resource):
        return _is_true(resource, "Available")
    return _has_replicas(resource, "availableReplicas")


def _daemon_set(resource: Fields) -> bool:
    # The API server writes zeros before the controller has looked.
    wanted = _status(resource, "desiredNumberScheduled")
    has_looked = bool(wanted or _status(resource, "observedGeneration"))
    return has_looked and _reaches(_status(resource, "numberReady"), wanted)


def _has_address(resource: Fields) -> bool:
    return bool(_status(resource, "loadBalancer", "ingress"))


_READY_ONCE_IT_EXISTS = {
    "": "ConfigMap Secret ServiceAccount Endpoints LimitRange ResourceQuota",
    "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration "
    "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
    "autoscaling": "HorizontalPodAutoscaler",
    "batch": "CronJob",
    "networking.k8s.io": "IngressClass NetworkPolicy",
    "policy": "PodDisruptionBudget",
    "rbac.authorization.k8s.io": "Role RoleBinding ClusterRole ClusterRoleBinding",
    "scheduling.k8s.io": "PriorityClass",
    "storage.k8s.io": "StorageClass",
}

_BUILT_IN: dict[tuple[str, str], Check] = {
    **{
        (group, kind): lambda _: True
        for group, kinds in _READY_ONCE_IT_EXISTS.items()
        for kind in kinds.split()
    },
    ("", "Namespace"): lambda r: _status(r, "phase") != "Terminating",
    ("", "PersistentVolume"): lambda r: _status(r, "phase") in ("Available", "Bound"),
    ("", "PersistentVolumeClaim"): lambda r: _status(r, "phase") == "Bound",
    ("", "Pod"): lambda r: _status(r, "phase") == "Succeeded",
    ("", "Service"): lambda r: at(r, ("spec", "type")) != "LoadBalancer" or _has_address(r),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): lambda r: _is_true(r, "Established"),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _deployment,
    ("apps", "ReplicaSet"): lambda r: _has_replicas(r, "availableReplicas"),
    ("apps", "StatefulSet"): lambda r: _has_replicas(r, "readyReplicas"),
    ("batch", "Job"): lambda r: _is_true(r, "Complete"),
    ("networking.k8s.io", "Ingress"): _has_address,
}
