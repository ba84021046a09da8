"""Shallow views of Crossplane's messages, in which every nested Struct is still bytes.

Parsing a request through them costs one copy. A Struct is parsed when something asks for it, a
level at a time, which also avoids protobuf's limit of some 32 nested maps.
"""

from __future__ import annotations

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto

# Each field is "number name type", with "[]" before a repeated type and "{}" before a map's values.
_MESSAGES = {
    "Request": [
        "1 meta Meta",
        "2 observed State",
        "3 desired State",
        "4 input bytes",
        "5 context []bytes",  # repeated, to tell an empty one from none
        "6 extra_resources {}Resources",
        "7 credentials {}Credentials",
        "8 required_resources {}Resources",
    ],
    "Header": ["1 meta Meta"],
    "Meta": ["1 tag string", "2 capabilities []int32"],
    "State": ["1 composite Resource", "2 resources {}Resource"],
    "Resource": ["1 resource bytes", "2 connection_details {}bytes", "3 ready int32"],
    "Resources": ["1 items []Resource"],
    "Credentials": ["1 credential_data CredentialData"],
    "CredentialData": ["1 data {}bytes"],
    "Struct": ["1 fields []Entry"],
    "Entry": ["1 key string", "2 value Value"],
    "ListValue": ["1 values []Value"],
    "Value": [
        "1 null_value int32",
        "2 number_value double",
        "3 string_value string",
        "4 bool_value bool",
        "5 struct_value bytes",
        "6 list_value bytes",
    ],
}


def _add_field(message: descriptor_pb2.DescriptorProto, number: int, name: str, kind: str) -> None:
    repeated = kind.startswith(("[]", "{}"))
    if kind.startswith("{}"):
        entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry")
        entry.options.map_entry = True
        _add_field(entry, 1, "key", "string")
        _add_field(entry, 2, "value", kind[2:])
        kind = f"{message.name}.{entry.name}"
    kind = kind.removeprefix("[]")
    field = message.field.add(name=name, number=number)
    field.label = _Field.LABEL_REPEATED if repeated else _Field.LABEL_OPTIONAL
    if kind.islower():
        field.type = getattr(_Field, f"TYPE_{kind.upper()}")
    else:
        field.type, field.type_name = _Field.TYPE_MESSAGE, f".shallow.{kind}"
    if message.oneof_decl:
        field.oneof_index = 0


def _classes() -> dict[str, Any]:
    file = descriptor_pb2.FileDescriptorProto(name="shallow", package="shallow", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        if name == "Value":
            message.oneof_decl.add(name="kind")
        for number, field_name, kind in map(str.split, fields):
            _add_field(message, int(number), field_name, kind)
    classes = message_factory.GetMessages([file], descriptor_pool.DescriptorPool())
    return {name: classes[f"shallow.{name}"] for name in _MESSAGES}


_CLASSES = _classes()
Request = _CLASSES["Request"]
Header = _CLASSES["Header"]
Resource = _CLASSES["Resource"]
Struct = _CLASSES["Struct"]
ListValue = _CLASSES["ListValue"]


def prefix(tag: bytes, size: int) -> bytes:
    """What goes before a length-delimited field: its tag, and its size as a varint."""
    out = bytearray(tag)
    while size > 0x7F:
        out.append(size & 0x7F | 0x80)
        size >>= 7
    out.append(size)
    return bytes(out)


def delimited(tag: bytes, body: bytes) -> bytes:
    """A length-delimited field."""
    size = len(body)
    return b"%b%c%b" % (tag, size, body) if size < 0x80 else prefix(tag, size) + body
