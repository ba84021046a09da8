"""Reads whose request this is, without parsing its megabytes of observed resources."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.message import DecodeError
from google.protobuf.struct_pb2 import Struct

from function.compose.outcome import Label, Outcome
from function.compose.protocol.request import Composite

_META = fnv1.RunFunctionRequest.META_FIELD_NUMBER
_OBSERVED = fnv1.RunFunctionRequest.OBSERVED_FIELD_NUMBER
_INPUT = fnv1.RunFunctionRequest.INPUT_FIELD_NUMBER
_COMPOSITE = fnv1.State.COMPOSITE_FIELD_NUMBER
_RESOURCE = fnv1.Resource.RESOURCE_FIELD_NUMBER
_LENGTH_DELIMITED = 2
# Encoders write fields in order, so the ones we want come first.
_FIELDS_SEARCHED = 16


class Origin(NamedTuple):
    composition: int
    """The same for all requests with one input and one kind of XR."""

    job: int
    """The same for as long as, besides, the XR and its spec are."""

    xr: str
    tag: str
    composition_name: str = ""

    def outcome(self, label: Label, message: str, response: bytes = b"") -> Outcome:
        """For a call that no worker answered."""
        composition = self.composition_name
        return Outcome(response, label, self.xr, self.tag, message, composition=composition)


def _field(message: memoryview, number: int) -> memoryview:
    """One field of a message whose fields are all messages. Empty if absent or malformed."""
    at = 0
    with suppress(IndexError):
        for _ in range(_FIELDS_SEARCHED):
            found, wire_type = divmod(message[at], 8)
            if wire_type != _LENGTH_DELIMITED or found > 15:
                break
            size = 0
            for shift in range(0, 35, 7):
                at += 1
                size |= (message[at] & 0x7F) << shift
                if message[at] < 0x80:
                    break
            at += 1 + size
            if found == number:
                return message[at - size : at]
    return message[:0]


def _fingerprint(struct: bytes) -> int:
    """Go writes a map's entries in a new order each time, so the bytes as they came won't do."""
    try:
        return hash(Struct.FromString(struct).SerializeToString(deterministic=True))
    except DecodeError:
        return len(struct)  # It is too deep to parse whole.


def read_origin(request: bytes) -> Origin:
    """What cannot be read is left empty. The worker is the one to judge a malformed request."""
    view = memoryview(request)
    tag, kind, name, composition_name, spec = "", "", "", "", b""
    with suppress(DecodeError):
        tag = fnv1.RequestMeta.FromString(bytes(_field(view, _META))).tag
        xr = Composite.parse(bytes(_field(_field(_field(view, _OBSERVED), _COMPOSITE), _RESOURCE)))
        kind, name, composition_name = xr.kind, str(xr), xr.composition
        if "spec" in xr.fields:
            spec = xr.fields["spec"].struct_value
    composition = hash((kind, _fingerprint(bytes(_field(view, _INPUT)))))
    job = hash((composition, name, _fingerprint(spec)))
    return Origin(composition, job, name, tag, composition_name)
