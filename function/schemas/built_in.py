"""The schemas of Kubernetes' own kinds, which hatch_build.py puts into our distribution."""

from __future__ import annotations

import json
from functools import cache
from typing import Any

from function.errors import UserError
from function.kube.stored import is_built_in
from function.schemas.openapi import KINDS, Schema, from_definitions
from function.wording import is_slip

_DEFINITIONS = "extra_metadata/kubernetes/definitions.json"

_PROTOCOLS = "SCTP TCP UDP"
_EFFECTS = "NoExecute NoSchedule PreferNoSchedule"
_ACCESS_MODES = "ReadOnlyMany ReadWriteMany ReadWriteOnce ReadWriteOncePod"
_HOST_PATHS = "BlockDevice CharDevice Directory DirectoryOrCreate File FileOrCreate Socket"
_PROFILES = "Localhost RuntimeDefault Unconfined"
_RECLAIM_POLICIES = "Delete Recycle Retain"

# That data has no enums, since only a running API server publishes them. These are the settled
# ones, and `make e2e` compares them with the server's.
ENUMS = {
    "apps.v1.DaemonSetUpdateStrategy.type": "OnDelete RollingUpdate",
    "apps.v1.DeploymentStrategy.type": "Recreate RollingUpdate",
    "apps.v1.StatefulSetSpec.podManagementPolicy": "OrderedReady Parallel",
    "batch.v1.CronJobSpec.concurrencyPolicy": "Allow Forbid Replace",
    "batch.v1.JobSpec.completionMode": "Indexed NonIndexed",
    "batch.v1.JobSpec.podReplacementPolicy": "Failed TerminatingOrFailed",
    "core.v1.AppArmorProfile.type": _PROFILES,
    "core.v1.Container.imagePullPolicy": "Always IfNotPresent Never",
    "core.v1.Container.terminationMessagePolicy": "FallbackToLogsOnError File",
    "core.v1.ContainerPort.protocol": _PROTOCOLS,
    "core.v1.HTTPGetAction.scheme": "HTTP HTTPS",
    "core.v1.HostPathVolumeSource.type": _HOST_PATHS,
    "core.v1.NodeSelectorRequirement.operator": "DoesNotExist Exists Gt In Lt NotIn",
    "core.v1.PersistentVolumeClaimSpec.accessModes": _ACCESS_MODES,
    "core.v1.PersistentVolumeClaimSpec.volumeMode": "Block Filesystem",
    "core.v1.PersistentVolumeSpec.accessModes": _ACCESS_MODES,
    "core.v1.PersistentVolumeSpec.persistentVolumeReclaimPolicy": _RECLAIM_POLICIES,
    "core.v1.PersistentVolumeSpec.volumeMode": "Block Filesystem",
    "core.v1.PodSecurityContext.fsGroupChangePolicy": "Always OnRootMismatch",
    "core.v1.PodSpec.dnsPolicy": "ClusterFirst ClusterFirstWithHostNet Default None",
    "core.v1.PodSpec.preemptionPolicy": "Never PreemptLowerPriority",
    "core.v1.PodSpec.restartPolicy": "Always Never OnFailure",
    "core.v1.SeccompProfile.type": _PROFILES,
    "core.v1.ServicePort.protocol": _PROTOCOLS,
    "core.v1.ServiceSpec.externalTrafficPolicy": "Cluster Local",
    "core.v1.ServiceSpec.internalTrafficPolicy": "Cluster Local",
    "core.v1.ServiceSpec.ipFamilyPolicy": "PreferDualStack RequireDualStack SingleStack",
    "core.v1.ServiceSpec.sessionAffinity": "ClientIP None",
    "core.v1.ServiceSpec.type": "ClusterIP ExternalName LoadBalancer NodePort",
    "core.v1.Toleration.effect": _EFFECTS,
    "core.v1.TopologySpreadConstraint.whenUnsatisfiable": "DoNotSchedule ScheduleAnyway",
    "core.v1.VolumeMount.mountPropagation": "Bidirectional HostToContainer None",
    "networking.v1.HTTPIngressPath.pathType": "Exact ImplementationSpecific Prefix",
    "networking.v1.NetworkPolicyPort.protocol": _PROTOCOLS,
    "networking.v1.NetworkPolicySpec.policyTypes": "Egress Ingress",
    "policy.v1.PodDisruptionBudgetSpec.unhealthyPodEvictionPolicy": "AlwaysAllow IfHealthyBudget",
    "storage.v1.StorageClass.reclaimPolicy": _RECLAIM_POLICIES,
    "storage.v1.StorageClass.volumeBindingMode": "Immediate WaitForFirstConsumer",
}

# Nor has it defaults. These two tell ports apart.
_DEFAULTS = {"core.v1.ContainerPort.protocol": "TCP", "core.v1.ServicePort.protocol": "TCP"}


def built_in_schema(api_version: str, kind: str) -> Schema | None:
    return from_definitions(_definitions(), api_version, kind)


def built_in_kinds() -> list[tuple[str, str]]:
    """Each with its API version first."""
    return [
        (f"{each['group']}/{each['version']}".removeprefix("/"), each["kind"])
        for definition in _definitions().values()
        for each in definition.get(KINDS, ())
    ]


def built_in_meant(api_version: str, kind: str) -> tuple[str, str] | None:
    """The kind that an unknown one stands for, unless some Kubernetes may serve it."""
    group = api_version.rpartition("/")[0]
    known = built_in_kinds()
    versions = sorted((version for version, name in known if name == kind), key=len)
    siblings = [name for version, name in known if version == api_version]
    # A kind moves through its group's versions, and a cluster may be older or newer than this data.
    if is_built_in(api_version) and (
        not siblings or any(version.rpartition("/")[0] == group for version in versions)
    ):
        return None
    if versions:
        return versions[0], kind
    return next(((api_version, name) for name in siblings if is_slip(kind, name)), None)


def property_at(definitions: dict[str, Any], name: str) -> Schema:
    """The schema that a key of `ENUMS` names. For an array it is that of the items."""
    definition, _, key = name.rpartition(".")
    schema: Schema = definitions["io.k8s.api." + definition]["properties"][key]
    return schema.get("items") or schema


@cache
def _definitions() -> dict[str, Any]:
    from importlib.metadata import distribution  # slow to import

    if not (text := distribution("function-ytt").read_text(_DEFINITIONS)):
        raise UserError("the built-in kinds' schemas are missing; install function-ytt again")
    definitions: dict[str, Any] = json.loads(text)["$defs"]
    # The data pins these two, but the API server takes any in an object within another.
    for definition in definitions.values():
        for key in ("apiVersion", "kind") if KINDS in definition else ():
            definition.get("properties", {}).get(key, {}).pop("enum", None)
    for name, values in ENUMS.items():
        property_at(definitions, name)["enum"] = values.split()
    for name, default in _DEFAULTS.items():
        property_at(definitions, name)["default"] = default
    return definitions
