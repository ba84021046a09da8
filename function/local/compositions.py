"""Reads a Composition's steps, and chooses the Composition of an XR as Crossplane does."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, NamedTuple

import pydantic
from pydantic import BaseModel, InstanceOf

from function.errors import Position, UserError
from function.kube.definitions import Definition
from function.kube.objects import Object, identity
from function.local.state import to_struct
from function.manifests.reader import Manifest, check, field
from function.patches import legacy

COMPOSITIONS = ("Composition", "CompositionRevision")
OPERATIONS = ("Operation", "CronOperation", "WatchOperation")
INPUT_GROUP = "ytt.fn.crossplane.io/"
NAME_LABEL = "crossplane.io/composition-name"


class NotAtHand(UserError):
    """A composed XR cannot be reconciled here. The message says what to give."""


class Reference(BaseModel, defer_build=True):
    name: str
    namespace: str = ""


class Credential(BaseModel, defer_build=True):
    name: str
    source: str = "Secret"
    secretRef: Reference | None = None


class RequiredSchema(BaseModel, defer_build=True):
    requirementName: str
    apiVersion: str
    kind: str


class RequiredResource(RequiredSchema):
    name: str | None = None
    namespace: str | None = None
    matchLabels: dict[str, str] | None = None


class Requirements(BaseModel, defer_build=True):
    requiredResources: list[RequiredResource] = []
    requiredSchemas: list[RequiredSchema] = []


class Step(BaseModel, defer_build=True):
    step: str
    functionRef: Reference
    input: InstanceOf[Manifest] | None = None
    credentials: list[Credential] = []
    requirements: Requirements = Requirements()

    _where: Position = Position("")

    @property
    def where(self) -> Position:
        """`file:line` of its pipeline."""
        return self._where

    @property
    def is_ytt(self) -> bool:
        """Any one sign is enough, so that a slip in the input is reported and not skipped."""
        return (
            field(self.input, "kind") == "YTT"
            or str(field(self.input, "apiVersion")).startswith(INPUT_GROUP)
            or "ytt" in self.functionRef.name.split("-")
        )

    @cached_property
    def input_struct(self) -> bytes:
        return to_struct(self.input or {})


class _Pipeline(BaseModel, defer_build=True):
    pipeline: Annotated[list[Step], pydantic.Field(min_length=1)]


class _Type(BaseModel, defer_build=True):
    apiVersion: str
    kind: str


class _CompositionSpec(_Pipeline):
    compositeTypeRef: _Type
    writeConnectionSecretsToNamespace: str | None = None


class _Composition(BaseModel, defer_build=True):
    spec: _CompositionSpec


class _Operation(BaseModel, defer_build=True):
    spec: _Pipeline


class Composition(NamedTuple):
    name: str
    labels: Mapping[str, str]
    api_version: str
    kind: str
    steps: Sequence[Step] = ()

    secrets_namespace: str = ""
    """Its `writeConnectionSecretsToNamespace`."""

    @property
    def type(self) -> tuple[str, str]:
        """Of the XRs that it is for."""
        return self.api_version, self.kind


def read_composition(document: Manifest) -> Composition:
    """A CompositionRevision has the name of its Composition."""
    if legacy.has_resources(document.get("spec")):
        document = legacy.as_pipeline(document)
    if field(document, "spec", "mode") not in (None, "Pipeline"):
        raise UserError("functions need mode: Pipeline", document.where("spec", "mode"))
    spec = check(_Composition, document).spec
    labels = field(document, "metadata", "labels") or {}
    return Composition(
        labels.get(NAME_LABEL) or identity(document).name,
        labels,
        spec.compositeTypeRef.apiVersion,
        spec.compositeTypeRef.kind,
        _distinct(spec.pipeline, document),
        spec.writeConnectionSecretsToNamespace or "",
    )


def operation_steps(operation: Manifest) -> list[Step]:
    return _distinct(check(_Operation, operation).spec.pipeline, operation)


def _distinct(steps: list[Step], owner: Manifest) -> list[Step]:
    names: set[str] = set()
    for index, step in enumerate(steps):
        if step.step in names:
            where = owner.where("spec", "pipeline", index)
            raise UserError(f"two steps are named {step.step!r}; rename one", where)
        names.add(step.step)
        step._where = owner.where("spec", "pipeline")
    return steps


def machinery(xr: Object, *path: str) -> Any:
    """One of Crossplane's own fields, which v2 keeps in `spec.crossplane` and v1 in `spec`."""
    holder = field(xr, "spec", "crossplane")
    return field(holder if isinstance(holder, dict) else xr.get("spec"), *path)


def chosen_name(xr: Object, xrd: Definition | None) -> str | None:
    """The Composition that the XR or its XRD names. With none, labels decide."""
    name = xrd and xrd.spec("enforcedCompositionRef", "name")
    name = name or machinery(xr, "compositionRef", "name")
    if not name and xrd and machinery(xr, "compositionSelector", "matchLabels") is None:
        name = xrd.spec("defaultCompositionRef", "name")
    return str(name) if name else None


def incompatible(composition: Composition, xrd: Definition) -> str:
    return (
        f'the Composition "{composition.name}" is for {composition.api_version}, and the'
        f" XRD's referenceable version is {xrd.referenceable}; its compositeTypeRef cannot change,"
        " so move the XRs to a new Composition for that version"
    )


def mismatch(xr: Object, composition: Composition) -> list[str]:
    """A line if the XR's own selector would not choose this Composition."""
    wanted = machinery(xr, "compositionSelector", "matchLabels")
    if not isinstance(wanted, dict) or wanted.items() <= composition.labels.items():
        return []
    return [f'The XR\'s compositionSelector does not match the Composition "{composition.name}".']


def candidates(
    xr: Object, compositions: Iterable[Composition], xrd: Definition | None
) -> list[Composition]:
    """Those that Crossplane may choose. Of several, it takes one at random."""
    return [
        each
        for each in compositions
        if each.type == (xr["apiVersion"], xr["kind"])
        and may_choose(xr, xrd, each.name, each.labels)
    ]


def may_choose(xr: Object, xrd: Definition | None, name: str, labels: Mapping[str, str]) -> bool:
    """Of a Composition for the XR's kind."""
    if chosen := chosen_name(xr, xrd):
        return name == chosen
    wanted = machinery(xr, "compositionSelector", "matchLabels")
    return not isinstance(wanted, dict) or wanted.items() <= labels.items()
