"""What an XRD does before any function is called: it gives defaults, and makes a claim's XR."""

from __future__ import annotations

import copy
import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from function.local.objects import Object, identity
from function.manifests.reader import Manifest, field
from function.scopes import default_xr_scope

CLAIM_NAME = "crossplane.io/claim-name"
CLAIM_NAMESPACE = "crossplane.io/claim-namespace"
_CLAIM_ONLY = (
    "compositeDeletePolicy",
    "publishConnectionDetailsTo",
    "resourceRef",
    "writeConnectionSecretToRef",
)


class Definition(NamedTuple):
    """One version of an XRD."""

    xrd: Object
    schema: Any

    @property
    def scope(self) -> str:
        return str(field(self.xrd, "spec", "scope") or default_xr_scope(self.xrd["apiVersion"]))


def find(found: Object, xrds: Sequence[Object], names: str = "names") -> Definition | None:
    """The definition of an XR. With `claimNames` for `names`, that of a claim."""
    for xrd in xrds:
        versions = field(xrd, "spec", "versions")
        if field(xrd, "spec", names, "kind") == found["kind"] and isinstance(versions, list):
            for version in versions:
                if f"{field(xrd, 'spec', 'group')}/{field(version, 'name')}" == found["apiVersion"]:
                    return Definition(xrd, field(version, "schema", "openAPIV3Schema"))
    return None


def composite_of(claim: Manifest, kind: str) -> Manifest:
    """The XR that Crossplane makes for a claim. Its fields keep the claim's lines."""
    _, _, namespace, name = identity(claim)
    namespace = namespace or "default"
    # Crossplane's five characters are random.
    suffix = hashlib.sha256(f"{namespace}/{name}".encode()).hexdigest()[:5]
    metadata: Object = {
        "name": field(claim, "spec", "resourceRef", "name") or (name and f"{name[:57]}-{suffix}"),
        "labels": _passed_on(claim, "labels") | {CLAIM_NAME: name, CLAIM_NAMESPACE: namespace},
    }
    if annotations := _passed_on(claim, "annotations"):
        metadata["annotations"] = annotations
    spec: Any = copy.copy(claim["spec"]) if isinstance(claim.get("spec"), dict) else {}
    for key in _CLAIM_ONLY:
        spec.pop(key, None)
    spec["claimRef"] = {key: claim[key] for key in ("apiVersion", "kind")}
    spec["claimRef"] |= {"name": name, "namespace": namespace}
    xr = copy.copy(claim)
    xr.update(kind=kind, metadata=metadata, spec=spec)
    return xr


def _passed_on(claim: Manifest, name: str) -> dict[str, str]:
    """Kubernetes' own labels and annotations stay on the claim."""
    return {
        key: value
        for key, value in (field(claim, "metadata", name) or {}).items()
        if not key.partition("/")[0].endswith(("kubernetes.io", "k8s.io"))
    }


def copied(value: Any) -> Any:
    return json.loads(json.dumps(value))


def apply_defaults(value: Any, schema: Any) -> None:
    """Fill in an XRD's defaults, as the API server does before Crossplane sees the XR."""
    if isinstance(value, list):
        for item in value:
            apply_defaults(item, field(schema, "items"))
    elif isinstance(value, dict):
        properties = field(schema, "properties")
        for key in properties if isinstance(properties, dict) else ():
            unset = key not in value or (
                value[key] is None and not field(properties, key, "nullable")
            )
            if unset and field(properties, key, "default") is not None:
                value[key] = copied(properties[key]["default"])
        for key, item in value.items():
            apply_defaults(item, field(properties, key) or field(schema, "additionalProperties"))
