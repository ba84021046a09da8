"""A RunFunctionResponse: built up by the steps of a render, then written as bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from function.compose.protocol import wire
from function.compose.protocol.request import Request
from function.compose.protocol.structs import canonical
from function.compose.protocol.wire import delimited, prefix

CROSSPLANES_CONDITIONS = ("Ready", "Synced", "Healthy", "UpToDate", "Responsive")
"""Crossplane drops these from a response, and says nothing."""

OUR_CONDITIONS = ("ResourcesWaiting", "OverrideValuesInUse")
"""ResourcesKept is ours too, but released Compositions may set it themselves."""

Details = tuple[tuple[str, bytes], ...]

_RESOURCE_FIELDS = ("resource", "connection_details", "ready")
_STATE_FIELDS = ("composite", "resources")


class Resource(NamedTuple):
    """A desired resource. `struct` is its Struct, and `details` its sorted connection details.

    `other` holds, as they came, the fields that a newer Crossplane has and we do not read.
    """

    struct: bytes = b""
    ready: int = fnv1.READY_UNSPECIFIED
    details: Details = ()
    other: bytes = b""

    @classmethod
    def passed_on(cls, resource: Any) -> Resource:
        """What an earlier step desired."""
        details = resource.connection_details
        pairs = tuple(sorted(details.items())) if details else ()
        return cls(
            canonical(resource.resource),
            resource.ready,
            pairs,
            _other_fields(resource, _RESOURCE_FIELDS),
        )

    def serialize(self) -> bytes:
        return (
            delimited(b"\x0a", self.struct) + _after_struct(self.ready, self.details) + self.other
        )


@dataclass(slots=True)
class Response:
    tag: str = ""
    ttl: float | None = 0
    composite: Resource = field(default_factory=Resource)
    resources: dict[str, Resource] = field(default_factory=dict)
    other_state: bytes = b""
    """The desired state's fields that we do not read."""
    context: bytes = b""
    has_context: bool = False
    output: bytes = b""
    results: list[fnv1.Result] = field(default_factory=list)
    conditions: list[fnv1.Condition] = field(default_factory=list)
    requirements: fnv1.Requirements | None = None

    @classmethod
    def to(cls, request: Request) -> Response:
        """A response that changes nothing. Each one replaces desired state and context whole."""
        desired = request.desired
        return cls(
            tag=request.tag,
            composite=Resource.passed_on(request.message.desired.composite),
            resources={name: Resource.passed_on(desired[name]) for name in sorted(desired)},
            other_state=_other_fields(request.message.desired, _STATE_FIELDS),
            context=canonical(request.context),
            has_context=request.message.HasField("context"),
        )

    def set_condition(self, condition_type: str, status: bool, reason: str, message: str) -> None:
        """One of this function's own. Crossplane keeps a condition until it is set again."""
        condition = fnv1.Condition(
            type=condition_type,
            status=fnv1.STATUS_CONDITION_TRUE if status else fnv1.STATUS_CONDITION_FALSE,
            reason=reason,
            message=message or None,
            target=fnv1.TARGET_COMPOSITE_AND_CLAIM,
        )
        self.conditions.append(condition)

    def warn(self, reason: str, message: str, target: fnv1.Target | None = None) -> None:
        severity = fnv1.SEVERITY_WARNING
        self.results.append(
            fnv1.Result(severity=severity, reason=reason, message=message, target=target)
        )

    def fatal(self) -> fnv1.Result | None:
        return next((r for r in self.results if r.severity == fnv1.SEVERITY_FATAL), None)

    def serialize(self) -> bytes:
        tag = delimited(b"\x0a", self.tag.encode()) if self.tag else b""
        parts = [delimited(b"\x0a", tag + _ttl(self.ttl))]
        if self.results or self.conditions or self.requirements is not None:
            message = fnv1.RunFunctionResponse(
                results=self.results, conditions=self.conditions, requirements=self.requirements
            )
            # Crossplane v1 keeps unknown parts of the requirements as bytes, and compares them.
            parts.append(message.SerializeToString(deterministic=True))
        parts.append(delimited(b"\x12", self._desired()))
        if self.context or self.has_context:
            parts.append(delimited(b"\x22", self.context))
        if self.output:
            parts.append(delimited(b"\x3a", self.output))
        return b"".join(parts)

    def _desired(self) -> bytes:
        parts = [delimited(b"\x0a", self.composite.serialize())] if any(self.composite) else []
        for name, (struct, ready, details, other) in self.resources.items():
            key = name.encode()
            rest = _after_struct(ready, details) + other if ready or details else other
            before, between = _entry_prefixes(len(key), len(struct), len(rest))
            parts += before, key, between, struct, rest
        parts.append(self.other_state)
        return b"".join(parts)


def _other_fields(message: Any, known: tuple[str, ...]) -> bytes:
    """A message less the named fields. What remains is new to us, or to the SDK as well."""
    if len(message.DESCRIPTOR.fields) == len(known) and not len(UnknownFieldSet(message)):
        return b""
    rest = type(message)()
    rest.CopyFrom(message)
    for name in known:
        rest.ClearField(name)
    return bytes(rest.SerializeToString(deterministic=True))


@lru_cache(maxsize=64)
def _ttl(seconds: float | None) -> bytes:
    """That field of a response's meta."""
    meta = fnv1.ResponseMeta()
    if seconds is not None:
        meta.ttl.seconds, meta.ttl.nanos = divmod(round(seconds * 1e9), 10**9)
    return bytes(meta.SerializeToString())


def _after_struct(ready: int, details: Details) -> bytes:
    """A resource's other fields."""
    if not details:
        return _readiness(ready)
    message = wire.Resource(ready=ready, connection_details=dict(details))
    return bytes(message.SerializeToString(deterministic=True))


@lru_cache(maxsize=8)
def _readiness(ready: int) -> bytes:
    return bytes(wire.Resource(ready=ready).SerializeToString())


@lru_cache(maxsize=4096)
def _entry_prefixes(key_size: int, struct_size: int, rest_size: int) -> tuple[bytes, bytes]:
    """What precedes the key, and the Struct, in an entry of the desired resources."""
    struct = prefix(b"\x0a", struct_size)
    value_size = len(struct) + struct_size + rest_size
    key, value = prefix(b"\x0a", key_size), prefix(b"\x12", value_size)
    return prefix(b"\x12", len(key) + key_size + len(value) + value_size) + key, value + struct


def fatal_result(message: str) -> fnv1.Result:
    return fnv1.Result(severity=fnv1.SEVERITY_FATAL, message=message)


def fatal_response(request: bytes, message: str) -> bytes:
    """A response that stops the pipeline, and so changes nothing in the cluster."""
    try:
        tag = wire.Header.FromString(request).meta.tag
    except DecodeError:
        tag = ""
    return Response(tag=tag, results=[fatal_result(message)]).serialize()
