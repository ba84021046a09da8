"""What Crossplane adds to a resource that a pipeline desires, and what it refuses."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

from function.compose.config import Excuse
from function.compose.observed import marks
from function.kube.objects import Object, identity, is_subdomain, with_metadata
from function.local.claims import CLAIM_NAME, CLAIM_NAMESPACE
from function.local.state import Surroundings
from function.manifests.reader import field

RESOURCE_NAME = "crossplane.io/composition-resource-name"
COMPOSITE = "crossplane.io/composite"

KEPT = ("name", "generateName", "namespace")
"""Once a resource exists, these stay as they are, whatever a function sends."""

_RBAC = "rbac.authorization.k8s.io"


def malformation(resource: Object) -> str | None:
    """Why a resource cannot be adopted. Our own steps never send such a one, but others may."""
    for name in "apiVersion", "kind":
        if not resource.get(name) or not isinstance(resource[name], str):
            return f"has no {name}"
    if not isinstance(resource.get("metadata") or {}, dict):
        return "has a metadata that is not a map"
    for name, kind in ("annotations", dict), ("labels", dict), ("ownerReferences", list):
        if not isinstance(field(resource, "metadata", name) or kind(), kind):
            return f"has a metadata.{name} of the wrong type"
    return None


def adopted(resource: Object, key: str, xr: Object, observed: Object | None) -> Object:
    """The resource with the metadata that Crossplane gives it, but for a generated name."""
    metadata = dict(resource.get("metadata") or {})
    if observed is not None:
        for name in KEPT:
            metadata.pop(name, None)
            if value := field(observed, "metadata", name):
                metadata[name] = value
    xr_labels = field(xr, "metadata", "labels") or {}
    root = xr_labels.get(COMPOSITE) or xr["metadata"]["name"]
    if not metadata.get("name") and not metadata.get("generateName"):
        metadata["generateName"] = f"{root}-"
    if namespace := xr["metadata"].get("namespace"):
        metadata["namespace"] = namespace
    metadata["annotations"] = (metadata.get("annotations") or {}) | {RESOURCE_NAME: key}
    labels = metadata["labels"] = (metadata.get("labels") or {}) | {COMPOSITE: root}
    if xr_labels.get(CLAIM_NAME) and xr_labels.get(CLAIM_NAMESPACE):
        labels |= {name: xr_labels[name] for name in (CLAIM_NAME, CLAIM_NAMESPACE)}
    # `crossplane render` reads every XR as a v2 one, so spec.claimRef adds no label.

    uid = xr["metadata"].get("uid") or ""
    owners = [o for o in metadata.get("ownerReferences") or [] if (field(o, "uid") or "") != uid]
    controller = {
        "apiVersion": xr["apiVersion"],
        "kind": xr["kind"],
        "name": xr["metadata"]["name"],
        "uid": uid,
        "controller": True,
        "blockOwnerDeletion": True,
    }
    metadata["ownerReferences"] = [*owners, controller]
    return {**resource, "metadata": metadata}


def named(resource: Object, key: str, xr: Object) -> Object:
    """The resource with a name. Crossplane v2 derives one from the XR's uid and the key."""
    metadata = resource["metadata"]
    if metadata.get("name"):
        return resource
    digest = hashlib.sha256(((xr["metadata"].get("uid") or "") + key).encode()).hexdigest()[:12]
    prefix = str(metadata["generateName"]).removesuffix("-")[:50]
    return with_metadata(resource, name=f"{prefix.removesuffix('-')}-{digest}")


def refusal(
    resource: Object, xr: Object, around: Surroundings, excuse: Excuse | None
) -> str | None:
    """Why an adopted resource ends the reconcile, if it does."""
    group, kind, _, name = identity(resource)
    if any(field(owner, "controller") for owner in resource["metadata"]["ownerReferences"][:-1]):
        return "names a controller in metadata.ownerReferences, but the XR must be its only one"
    is_namespaced = around.is_namespaced(xr)
    if is_namespaced is None:
        is_namespaced = bool(identity(xr).namespace)
    if is_namespaced and around.is_namespaced(resource) is False:
        return (
            f"is of the cluster-scoped kind {kind}, which a namespaced XR cannot compose;"
            " compose a namespaced kind, or give the XRD scope: Cluster"
        )
    plain = str(name).replace(":", "-") if group == _RBAC else str(name)
    if name and not is_subdomain(plain) and not (excuse and excuse(name, False)):
        return (
            f'has the name "{name}", which is not valid; use at most 253 lower-case letters,'
            ' digits, "-" and ".", as xp.name does'
        )
    return None


def unserved(found: Object) -> str:
    return f"is of the kind {found['kind']} ({found['apiVersion']}), which is not installed"


def key_of(found: Mapping[str, Any]) -> str:
    """Under which its XR composes it. It is empty if none does."""
    return field(found, "metadata", "annotations", RESOURCE_NAME) or ""


def is_kept(found: Object) -> bool:
    return bool(field(found, "metadata", "annotations", marks.KEPT))


def name_in(found: Object, key: str) -> str:
    """The name that an object remembers from its last rename."""
    return marks.name_of(key, field(found, "metadata", "annotations") or {})
