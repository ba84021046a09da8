"""Whether an observed resource is ready.

A resource needs a sign that it works: a True `Ready` condition, or for the many kinds that have
none, one of their own. Then nothing may speak against it, such as a rollout that is under way.

Only what the resource says counts against it, so a fixture that has just the sign is ready.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.compose.protocol import wire
from function.compose.protocol.request import Conditions
from function.compose.protocol.structs import raw, raw_at, raw_text
from function.kube.objects import group_of


class _Resource:
    """With `autoReady` there is one for each resource in each call, so it parses little."""

    __slots__ = ("_resource", "_status", "conditions", "group", "kind")

    def __init__(self, struct: bytes) -> None:
        self._resource = top = wire.RawStruct.FromString(struct).fields
        self._status = raw(top["status"])
        self.group = group_of(raw_text(top["apiVersion"]))
        self.kind = raw_text(top["kind"])
        self.conditions = Conditions(self._status)

    @property
    def is_being_deleted(self) -> bool:
        return "deletionTimestamp" in raw(self._resource["metadata"]) and bool(
            self.field("metadata", "deletionTimestamp")
        )

    def field(self, *path: str) -> Any:
        return raw_at(self._resource, path)

    def status(self, *path: str) -> Any:
        return raw_at(self._status, path)

    def is_true(self, condition: str) -> bool:
        return self.conditions.text(condition) == "True"

    def denies(self, condition: str) -> bool:
        """Whether it has the condition, with any status but True."""
        return condition in self.conditions.types and not self.is_true(condition)

    @property
    def is_reported(self) -> bool:
        """Whether a controller wrote the status, which is then complete."""
        return bool(self.status("observedGeneration"))

    @property
    def replicas(self) -> int:
        wanted = self.field("spec", "replicas")
        return 1 if wanted is None else _whole(wanted)

    def count(self, name: str) -> int:
        return _whole(self.status(name))

    def lacks(self, wanted: int, *counts: str) -> bool:
        """A controller leaves out a count that is zero, and a fixture one that does not matter."""
        known = (name for name in counts if name in self._status or self.is_reported)
        return any(self.count(name) < wanted for name in known)


Check = Callable[[_Resource], bool]


def is_ready(struct: bytes) -> bool:
    resource = _Resource(struct)
    kind = resource.group, resource.kind
    # Each provider has these in a group of its own.
    sign = _exists if resource.kind in _PROVIDER_CONFIGS else _SIGNS.get(kind)
    if not (resource.is_true("Ready") or (sign and sign(resource))):
        return False
    objection = _OBJECTIONS.get(kind)
    return not (_is_changing(resource) or (objection and objection(resource)))


def has_own_rule(group: str, kind: str) -> bool:
    """Whether the kind can be ready without a True `Ready` condition."""
    return kind in _PROVIDER_CONFIGS or (group, kind) in _SIGNS


def _whole(value: Any) -> int:
    return value if isinstance(value, int) else 0


def _is_changing(resource: _Resource) -> bool:
    """What kstatus asks of every kind."""
    seen = resource.count("observedGeneration")
    return (
        resource.is_being_deleted
        or (seen != 0 and resource.field("metadata", "generation") not in (None, seen))
        or resource.is_true("Reconciling")
        or resource.is_true("Stalled")
    )


def _exists(resource: _Resource) -> bool:
    return not resource.denies("Ready")


def _has_address(resource: _Resource) -> bool:
    return bool(resource.status("loadBalancer", "ingress"))


def _has_pods(resource: _Resource) -> bool:
    return resource.count("availableReplicas") >= resource.replicas


def _has_a_pod_on_each_node(resource: _Resource) -> bool:
    # The API server writes zeros before the controller has looked.
    wanted = resource.count("desiredNumberScheduled")
    return bool(wanted or resource.is_reported) and resource.count("numberReady") >= wanted


def _has_other_pods_than_wanted(resource: _Resource, *counts: str) -> bool:
    # A fixture with no spec.replicas may have any number.
    has_extra = resource.count("replicas") > resource.replicas
    return resource.lacks(resource.replicas, "readyReplicas", *counts) or (
        has_extra and resource.field("spec", "replicas") is not None
    )


def _deployment_lags(resource: _Resource) -> bool:
    progress = resource.conditions.get("Progressing") or {}
    return (
        _has_other_pods_than_wanted(resource, "updatedReplicas", "availableReplicas")
        or resource.lacks(resource.count("replicas"), "updatedReplicas")
        or resource.denies("Available")
        or progress.get("status") == "False"
        or (resource.is_reported and progress.get("reason") in _ROLLING)
    )


def _replica_set_lags(resource: _Resource) -> bool:
    return (
        _has_other_pods_than_wanted(resource, "availableReplicas")
        or 0 < resource.count("fullyLabeledReplicas") < resource.replicas
        or resource.is_true("ReplicaFailure")
    )


def _stateful_set_lags(resource: _Resource) -> bool:
    """Old pods are no fault where the update strategy leaves them alone."""
    if _has_other_pods_than_wanted(resource):
        return True
    if resource.field("spec", "updateStrategy", "type") == "OnDelete":
        return False
    if partition := _whole(resource.field("spec", "updateStrategy", "rollingUpdate", "partition")):
        return resource.lacks(resource.replicas - partition, "updatedReplicas")
    revisions = {str(resource.status(name) or "") for name in ("currentRevision", "updateRevision")}
    return (
        len(revisions - {""}) > 1
        or resource.lacks(resource.replicas, "currentReplicas")
        or 0 < resource.count("updatedReplicas") < resource.replicas
    )


def _daemon_set_lags(resource: _Resource) -> bool:
    counts = "currentNumberScheduled", "updatedNumberScheduled", "numberReady", "numberAvailable"
    return resource.lacks(resource.count("desiredNumberScheduled"), *counts)


def _pod_lags(resource: _Resource) -> bool:
    runs_to_an_end = resource.field("spec", "restartPolicy") in ("Never", "OnFailure")
    phase = resource.status("phase")
    return runs_to_an_end if phase == "Running" else phase not in (None, "Succeeded")


def _last_job_failed(resource: _Resource) -> bool:
    if resource.field("spec", "suspend") or resource.status("active"):
        return False
    # The API server writes each time in UTC, so they sort as text.
    started, succeeded = resource.status("lastScheduleTime"), resource.status("lastSuccessfulTime")
    return str(started or "") > str(succeeded or "")


def _cannot_scale(resource: _Resource) -> bool:
    """ScalingDisabled only says that the target was scaled to zero."""
    is_off = resource.conditions.text("ScalingActive", "reason") == "ScalingDisabled"
    # The API server writes a zero before the controller has looked. v1 never has conditions.
    is_new = (
        resource.status("desiredReplicas") == 0
        and "ScalingActive" not in resource.conditions.types
        and resource.field("apiVersion") != "autoscaling/v1"
    )
    is_inactive = resource.denies("ScalingActive") and not is_off
    return is_new or is_inactive or resource.denies("AbleToScale")


_ROLLING = ("NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated")
_PROVIDER_CONFIGS = ("ProviderConfig", "ClusterProviderConfig")
_READY_ONCE_IT_EXISTS = {
    "": "ConfigMap Secret ServiceAccount Endpoints LimitRange Namespace PodTemplate ResourceQuota",
    "admissionregistration.k8s.io": "MutatingWebhookConfiguration ValidatingWebhookConfiguration "
    "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding "
    "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
    "apiextensions.crossplane.io": "Composition EnvironmentConfig",
    "autoscaling": "HorizontalPodAutoscaler",
    "batch": "CronJob",
    "coordination.k8s.io": "Lease",
    "discovery.k8s.io": "EndpointSlice",
    "flowcontrol.apiserver.k8s.io": "FlowSchema PriorityLevelConfiguration",
    "networking.k8s.io": "IngressClass NetworkPolicy",
    "node.k8s.io": "RuntimeClass",
    "pkg.crossplane.io": "ControllerConfig DeploymentRuntimeConfig ImageConfig",
    "policy": "PodDisruptionBudget",
    "rbac.authorization.k8s.io": "Role RoleBinding ClusterRole ClusterRoleBinding",
    "resource.k8s.io": "DeviceClass ResourceClaimTemplate",
    "scheduling.k8s.io": "PriorityClass",
    "secrets.crossplane.io": "StoreConfig",
    "storage.k8s.io": "CSIDriver CSINode StorageClass VolumeAttributesClass",
}

_SIGNS: dict[tuple[str, str], Check] = {
    **{
        (group, kind): _exists
        for group, kinds in _READY_ONCE_IT_EXISTS.items()
        for kind in kinds.split()
    },
    **{
        ("pkg.crossplane.io", kind): lambda r: r.is_true("Installed") and r.is_true("Healthy")
        for kind in ("Configuration", "Function", "Provider")
    },
    ("", "PersistentVolume"): lambda r: r.status("phase") in ("Available", "Bound"),
    ("", "PersistentVolumeClaim"): lambda r: r.status("phase") == "Bound",
    ("", "Pod"): lambda r: r.status("phase") == "Succeeded",
    ("", "ReplicationController"): _has_pods,
    ("", "Service"): lambda r: r.field("spec", "type") != "LoadBalancer" or _has_address(r),
    ("apiextensions.crossplane.io", "CompositeResourceDefinition"): (
        lambda r: r.is_true("Established")
    ),
    ("apiextensions.k8s.io", "CustomResourceDefinition"): lambda r: r.is_true("Established"),
    ("apiregistration.k8s.io", "APIService"): lambda r: r.is_true("Available"),
    ("apps", "DaemonSet"): _has_a_pod_on_each_node,
    ("apps", "Deployment"): lambda r: r.is_true("Available") or _has_pods(r),
    ("apps", "ReplicaSet"): _has_pods,
    ("apps", "StatefulSet"): lambda r: r.count("readyReplicas") >= r.replicas,
    ("batch", "Job"): lambda r: r.is_true("Complete"),
    ("networking.k8s.io", "Ingress"): _has_address,
    ("storage.k8s.io", "VolumeAttachment"): lambda r: r.status("attached") is True,
}

_OBJECTIONS: dict[tuple[str, str], Check] = {
    ("", "Namespace"): lambda r: r.status("phase") == "Terminating",
    ("", "Pod"): _pod_lags,
    ("", "ReplicationController"): _replica_set_lags,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): lambda r: r.denies("NamesAccepted"),
    ("apps", "DaemonSet"): _daemon_set_lags,
    ("apps", "Deployment"): _deployment_lags,
    ("apps", "ReplicaSet"): _replica_set_lags,
    ("apps", "StatefulSet"): _stateful_set_lags,
    ("autoscaling", "HorizontalPodAutoscaler"): _cannot_scale,
    ("batch", "CronJob"): _last_job_failed,
    ("batch", "Job"): lambda r: r.is_true("Failed") or r.is_true("Suspended"),
}
