"""The fields that the commands rely on. An API server sees to their types, and a file does not."""

from __future__ import annotations

from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, StrictBool

from function.kube.definitions import DEFINITIONS
from function.kube.objects import field


class _Owner(BaseModel, defer_build=True):
    apiVersion: str = ""
    kind: str = ""
    name: str = ""
    uid: str | None = None


class Metadata(BaseModel, defer_build=True):
    name: str | None = None
    generateName: str | None = None
    namespace: str | None = None
    uid: str | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    ownerReferences: list[_Owner] | None = None


class Object(BaseModel, defer_build=True):
    apiVersion: str
    kind: str
    metadata: Metadata | None = None


class _Names(BaseModel, defer_build=True):
    kind: str


class _Schema(BaseModel, strict=True, defer_build=True):
    """The keywords that are read without a validator."""

    type: Literal["object", "array", "string", "integer", "number", "boolean"] | None = None
    title: str | None = None
    description: str | None = None
    nullable: bool | None = None
    properties: dict[str, _Schema] | None = None
    required: list[str] | None = None
    items: _Schema | None = None
    enum: list[Any] | None = None
    pattern: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    minLength: float | None = None
    maxLength: float | None = None
    minItems: float | None = None
    maxItems: float | None = None


class _Validation(BaseModel, defer_build=True):
    openAPIV3Schema: _Schema | None = None


class _Version(BaseModel, defer_build=True):
    name: str
    served: StrictBool | None = None
    referenceable: StrictBool | None = None
    validation: _Validation | None = Field(None, alias="schema")


class _Defined(BaseModel, defer_build=True):
    group: str
    names: _Names
    claimNames: _Names | None = None
    scope: Literal["Namespaced", "Cluster", "LegacyCluster"] | None = None
    versions: list[_Version] | None = None


class XRDOrCRD(BaseModel, defer_build=True):
    spec: _Defined


def is_definition(document: Any) -> bool:
    """A Kustomize patch of a CRD has its kind too, but neither a group nor names."""
    spec = field(document, "spec")
    is_patch = isinstance(spec, dict) and not {"group", "names"} & spec.keys()
    return field(document, "kind") in DEFINITIONS and spec is not None and not is_patch


def written_steps(owner: Any) -> list[Any]:
    """Those of a Composition or an Operation that has yet to be checked."""
    steps = field(field(owner, "spec", "operationTemplate") or owner, "spec", "pipeline")
    return steps if isinstance(steps, list) else []


def written_templates(holder: Any) -> dict[str, yaml.Node]:
    """Those of an input or a library whose lines are the file's, as only a literal block's are."""
    nodes = {"inline.yml": getattr(holder, "nodes", {}).get("inline", (None, None))}
    nodes |= getattr(field(holder, "files"), "nodes", {})
    return {name: node for name, (_, node) in nodes.items() if getattr(node, "style", None) == "|"}
