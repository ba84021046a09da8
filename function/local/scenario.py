"""What a render needs: a pipeline, an XR, and the objects that stand in for a cluster."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default
from typing import Annotated, Any

import pydantic
from pydantic import BaseModel, InstanceOf

from function.cli.console import CommandError
from function.manifests.reader import Manifest, check, field

RESOURCE_NAME = "crossplane.io/composition-resource-name"
OPERATIONS = ("Operation", "CronOperation", "WatchOperation")
INPUT_GROUP = "ytt.fn.crossplane.io/"


class Reference(BaseModel):
    name: str
    namespace: str = ""


class Credential(BaseModel):
    name: str
    source: str = "Secret"
    secretRef: Reference | None = None


class RequiredResource(BaseModel):
    requirementName: str
    apiVersion: str
    kind: str
    name: str | None = None
    namespace: str | None = None
    matchLabels: dict[str, str] | None = None


class Requirements(BaseModel):
    requiredResources: list[RequiredResource] = []


class Step(BaseModel):
    step: str
    functionRef: Reference
    input: InstanceOf[Manifest] | None = None
    credentials: list[Credential] = []
    requirements: Requirements = Requirements()

    @property
    def is_ytt(self) -> bool:
        """Any one sign is enough, so that a slip in the input is reported and not skipped."""
        return (
            field(self.input, "kind") == "YTT"
            or str(field(self.input, "apiVersion")).startswith(INPUT_GROUP)
            or "ytt" in self.functionRef.name.split("-")
        )


class _Pipeline(BaseModel):
    pipeline: Annotated[list[Step], pydantic.Field(min_length=1)]


class _Type(BaseModel):
    apiVersion: str
    kind: str


class _CompositionSpec(_Pipeline):
    compositeTypeRef: _Type


class _Composition(BaseModel):
    spec: _CompositionSpec


class _Operation(BaseModel):
    spec: _Pipeline


class _Secret(BaseModel):
    data: dict[str, str] | None = None
    stringData: dict[str, str] | None = None


@dataclass(frozen=True)
class Subject:
    """An XR with its Composition's steps, or an Operation with its own."""

    resource: dict[str, Any]
    steps: Sequence[Step]
    is_operation: bool = False


@dataclass(frozen=True)
class Scenario:
    subject: Subject
    observed: Sequence[Manifest] = ()
    required: Sequence[Manifest] = ()
    credentials: Sequence[Manifest] = ()
    connection_secrets: Sequence[Manifest] = ()
    desired: Sequence[Manifest] = ()
    watched: Sequence[Manifest] = ()
    context: Mapping[str, Any] = default(default_factory=dict)


def composition_subject(
    xrs: Sequence[Manifest], compositions: Sequence[Manifest], xrds: Sequence[Manifest] = ()
) -> Subject:
    """Pick the XR and the Composition for it. Their files may hold other objects too."""
    candidates = [found for found in compositions if found["kind"] == "Composition"]
    if not candidates:
        swapped = any(found["kind"] == "Composition" for found in xrs)
        raise _absent(
            "a Composition", compositions, "; the XR comes first, then the Composition" * swapped
        )
    types = [_composite_type(candidate) for candidate in candidates]
    pairs = [
        (xr, candidate)
        for xr in xrs
        for candidate, wanted in zip(candidates, types, strict=True)
        if (xr["apiVersion"], xr["kind"]) == wanted
    ]
    if not pairs:
        where = candidates[0].where("spec", "compositeTypeRef")
        raise _absent(f"an XR of kind {types[0][1]} ({types[0][0]}), as {where} says", xrs)
    if len(pairs) > 1:
        both = [f"the XR at {xr.where()} with the Composition at {c.where()}" for xr, c in pairs]
        raise CommandError(f"there is more than one thing to render; keep one: {'; '.join(both)}")
    xr, composition = pairs[0]
    if not field(xr, "metadata", "name"):
        raise CommandError(f"{xr.where('metadata')}: the XR needs a metadata.name")
    if xrds:
        _apply_defaults(xr, _schema_for(xr, xrds))
    return Subject(xr, _checked(check(_Composition, composition).spec.pipeline, composition))


def operation_subject(documents: Sequence[Manifest]) -> Subject:
    """Pick the Operation, or the template of a CronOperation or a WatchOperation."""
    candidates = [found for found in documents if found["kind"] in OPERATIONS]
    if not candidates:
        raise _absent("an Operation", documents, "; to render an XR, give its Composition too")
    if len(candidates) > 1:
        raise CommandError(f"{candidates[1].where()}: a second Operation; keep one in the file")
    template = owner = candidates[0]
    if owner["kind"] != "Operation":
        template = field(owner, "spec", "operationTemplate")
        if not isinstance(template, Manifest):
            raise CommandError(f"{owner.where('spec')}: spec.operationTemplate is missing")
    steps = check(_Operation, template).spec.pipeline
    metadata = {**(template.get("metadata") or {}), "name": field(owner, "metadata", "name")}
    operation = {
        "apiVersion": owner["apiVersion"],
        "kind": "Operation",
        "metadata": metadata,
        "spec": template["spec"],
    }
    return Subject(operation, _checked(steps, template), is_operation=True)


def _absent(wanted: str, found: Sequence[Manifest], advice: str = "") -> CommandError:
    if not found:
        return CommandError(f"expected {wanted}, but its file is empty")
    kinds = ", ".join(dict.fromkeys(f"{o['kind']} ({o['apiVersion']})" for o in found))
    return CommandError(f"{found[0].where()}: expected {wanted}, but found {kinds}{advice}")


def _composite_type(composition: Manifest) -> tuple[str, str]:
    if field(composition, "spec", "mode") not in (None, "Pipeline"):
        raise CommandError(f"{composition.where('spec', 'mode')}: functions need mode: Pipeline")
    wanted = check(_Composition, composition).spec.compositeTypeRef
    return wanted.apiVersion, wanted.kind


def _checked(steps: list[Step], owner: Manifest) -> list[Step]:
    names: set[str] = set()
    for index, step in enumerate(steps):
        if step.step in names:
            where = owner.where("spec", "pipeline", index)
            raise CommandError(f"{where}: two steps are named {step.step!r}; rename one")
        names.add(step.step)
    if not any(step.is_ytt for step in steps):
        raise CommandError(
            f"{owner.where('spec', 'pipeline')}: no step has an input of kind YTT,"
            " so there is nothing to run"
        )
    return steps


def _schema_for(xr: Manifest, xrds: Sequence[Manifest]) -> Any:
    for xrd in xrds:
        versions = field(xrd, "spec", "versions")
        if field(xrd, "spec", "names", "kind") == xr["kind"] and isinstance(versions, list):
            for version in versions:
                if f"{field(xrd, 'spec', 'group')}/{field(version, 'name')}" == xr["apiVersion"]:
                    return field(version, "schema", "openAPIV3Schema")
    raise _absent(f"an XRD that defines {xr['kind']} ({xr['apiVersion']})", xrds)


def _apply_defaults(value: Any, schema: Any) -> None:
    """Fill in an XRD's defaults, as the API server does before Crossplane sees the XR."""
    if isinstance(value, list):
        for item in value:
            _apply_defaults(item, field(schema, "items"))
    elif isinstance(value, dict):
        properties = field(schema, "properties")
        for key in properties if isinstance(properties, dict) else ():
            unset = key not in value or (
                value[key] is None and not field(properties, key, "nullable")
            )
            if unset and field(properties, key, "default") is not None:
                value[key] = properties[key]["default"]
        for key, item in value.items():
            _apply_defaults(item, field(properties, key) or field(schema, "additionalProperties"))


def by_resource_name(resources: Sequence[Manifest]) -> dict[str, Manifest]:
    """Composed resources, keyed as Crossplane keys them."""
    named: dict[str, Manifest] = {}
    for resource in resources:
        name = field(resource, "metadata", "annotations", RESOURCE_NAME)
        if not name:
            raise CommandError(
                f"{resource.where('metadata')}: this {resource['kind']} needs the annotation"
                f" {RESOURCE_NAME}, which says which composed resource it is"
            )
        if name in named:
            raise CommandError(
                f"{resource.where()}: the composed resource {name!r} is already given"
                f" at {named[name].where()}"
            )
        named[name] = resource
    return named


def secret_data(secrets: Sequence[Manifest], name: str, namespace: str) -> dict[str, bytes] | None:
    """The decoded content of a Secret, or None if it is not among those given."""
    for secret in secrets:
        place = field(secret, "metadata", "name"), field(secret, "metadata", "namespace") or ""
        if secret["kind"] != "Secret" or place != (name, namespace):
            continue
        content = check(_Secret, secret)
        data = {}
        for key, text in (content.data or {}).items():
            try:
                data[key] = base64.b64decode("".join(text.split()), validate=True)
            except (binascii.Error, ValueError):
                raise CommandError(
                    f"{secret.where('data', key)}: data.{key} is not base64;"
                    " plain text goes under stringData"
                ) from None
        return data | {key: text.encode() for key, text in (content.stringData or {}).items()}
    return None
