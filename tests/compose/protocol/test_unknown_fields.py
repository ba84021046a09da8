import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.unknown_fields import UnknownFieldSet

from function.compose.protocol import wire
from tests.compose.harness import OVERLAY, XP, made, request, thing, xr_document

EDIT = XP + OVERLAY + '#@overlay/match by=xp.composed("old")\n---\nsize: 2\n'


def add_future_field(message, text):
    """As field 15, which today's protocol does not have."""
    message.MergeFromString(wire.delimited(b"\x7a", text))


def future_fields(message):
    return [(field.field_number, field.data) for field in UnknownFieldSet(message)]


@pytest.mark.parametrize(
    ("template", "step"),
    [
        (thing("new") + xr_document("status: {a: 1}"), {}),
        (EDIT, {"overlayDesired": True}),
        (thing("new", hold="later"), {}),
        (thing("new", "x: #@ fail('no')"), {}),
    ],
    ids=["passed on", "edited", "held", "fatal"],
)
def test_fields_of_a_newer_crossplane_pass_through(run, template, step):
    message = request(template, desired={"old": made(size=1)}, **step)
    add_future_field(message.desired, b"state")
    add_future_field(message.desired.composite, b"xr")
    add_future_field(message.desired.resources["old"], b"resource")
    desired = run(message).message.desired
    assert future_fields(desired) == [(15, b"state")]
    assert future_fields(desired.composite) == [(15, b"xr")]
    assert future_fields(desired.resources["old"]) == [(15, b"resource")]


def test_a_required_schema_arrives_as_bytes():
    message = fnv1.RunFunctionRequest()
    schema = message.required_schemas["key"].openapi_v3
    schema.update({"type": "object"})
    shallow = wire.Request.FromString(message.SerializeToString())
    assert shallow.required_schemas["key"].openapi_v3 == schema.SerializeToString()
