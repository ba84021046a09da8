"""A RunFunctionRequest, converted only as far as something asks."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.protocol import structs, wire
from function.compose.protocol.structs import Fields, child, text

ENVIRONMENT = "apiextensions.crossplane.io/environment"


class Composite(NamedTuple):
    """The observed XR."""

    api_version: str
    kind: str
    name: str
    namespace: str
    fields: Fields
    spec: Fields

    @classmethod
    def parse(cls, struct: bytes) -> Composite:
        top = structs.fields(struct)
        metadata = child(top, "metadata")
        return cls(
            text(top, "apiVersion"),
            text(top, "kind"),
            text(metadata, "name"),
            text(metadata, "namespace"),
            top,
            child(top, "spec"),
        )

    def __str__(self) -> str:
        return "/".join(filter(None, (self.kind, self.namespace, self.name)))

    @property
    def is_v2(self) -> bool:
        """Whether it is neither a v1 XR nor a v2 one of scope LegacyCluster."""
        return bool(self.namespace) or "crossplane" in self.spec

    @property
    def is_stored(self) -> bool:
        """Whether an API server gave it. The renders of a sample XR make up one field, not both."""
        metadata = child(self.fields, "metadata")
        return bool(text(metadata, "resourceVersion") and text(metadata, "creationTimestamp"))

    @property
    def composition(self) -> str:
        """The name of its Composition, which Crossplane writes before it calls a function."""
        return text(child(child(self.spec, "crossplane") or self.spec, "compositionRef"), "name")

    @property
    def claim_namespace(self) -> str:
        labels = child(child(self.fields, "metadata"), "labels")
        reference = {} if self.is_v2 else child(self.spec, "claimRef")
        return text(reference, "namespace") or text(labels, "crossplane.io/claim-namespace")


class Request:
    """`observed` and `desired` map names to `wire.Resource`. Reading an absent name adds it."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.message = message = wire.Request.FromString(content)
        self.tag: str = message.meta.tag
        self.context: bytes = message.context
        self.observed = message.observed.resources
        self.desired = message.desired.resources
        self._xr: bytes = message.observed.composite.resource
        self.xr = Composite.parse(self._xr) if self._xr else None
        self.delivered_keys: set[str] = {*message.required_resources, *message.extra_resources}

    @property
    def knows_required_resources(self) -> bool:
        return fnv1.CAPABILITY_REQUIRED_RESOURCES in self.message.meta.capabilities

    def environment(self) -> dict[str, Any]:
        """The pipeline's environment, less the apiVersion and kind that it carries."""
        level = self.environment_fields()
        return {key: structs.plain(level[key]) for key in sorted(level)}

    def environment_fields(self) -> Fields:
        level = child(structs.fields(self.context), ENVIRONMENT) if self.context else {}
        return {key: value for key, value in level.items() if key not in ("apiVersion", "kind")}

    def delivered(self, key: str) -> list[bytes] | None:
        """The objects that Crossplane fetched for a requirement; None until it has looked."""
        for answers in self.message.required_resources, self.message.extra_resources:
            if key in answers:
                return [item.resource for item in answers[key].items]
        return None

    def condition(self, condition_type: str) -> dict[str, Any] | None:
        """One of the observed XR's conditions. Most XRs have none of ours."""
        return self.conditions.get(condition_type) if condition_type.encode() in self._xr else None

    @cached_property
    def conditions(self) -> Conditions:
        """The observed XR's."""
        return Conditions.of(self._xr)


class Conditions:
    """An object's conditions, by type. Only what is asked for is converted."""

    __slots__ = ("types",)

    def __init__(self, status: structs.Raw) -> None:
        items = wire.RawItems.FromString(status.get("conditions", b"")).list_value.values
        levels = [item.struct_value.fields for item in items]
        self.types = {structs.raw_text(each["type"]): each for each in levels if each}

    @classmethod
    def of(cls, struct: bytes) -> Conditions:
        return cls(structs.raw(wire.RawStruct.FromString(struct).fields["status"]))

    def text(self, type: str, key: str = "status") -> str:
        """Its status or its reason. It is empty if there is no such condition."""
        found = self.types.get(type)
        return structs.raw_text(found[key]) if found else ""

    def get(self, type: str) -> dict[str, Any] | None:
        found = self.types.get(type)
        return found and {key: structs.raw_at(found, [key]) for key in found}
