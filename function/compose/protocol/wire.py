"""Shallow views of Crossplane's messages, in which every nested Struct is still bytes.

Parsing a request through them costs one copy. A Struct is parsed when something asks for it, a
level at a time, which also avoids protobuf's limit of some 32 nested maps.
"""

from __future__ import annotations

from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    duration_pb2,
    message_factory,
    struct_pb2,
)

_Field = descriptor_pb2.FieldDescriptorProto
_Message = descriptor_pb2.DescriptorProto
_NESTED = (".google.protobuf.Struct", ".google.protobuf.ListValue")


def _shallow(module: Any) -> descriptor_pb2.FileDescriptorProto:
    """A module's own definitions, with bytes in the place of each Struct and ListValue."""
    file = descriptor_pb2.FileDescriptorProto.FromString(module.DESCRIPTOR.serialized_pb)
    for message in file.message_type:
        for field in message.field:
            if field.type_name in _NESTED:
                field.type = _Field.TYPE_BYTES
                field.ClearField("type_name")
        if message.name == "Struct":
            # A list of entries is quicker to read than a map, and keeps its order when written.
            message.nested_type[0].options.map_entry = False
    return file


def _view(name: str, field: str, number: int, held: str, *, is_list: bool = False) -> _Message:
    """A message of one field, which holds another view, or else bytes."""
    kind: Any = {"type_name": f".google.protobuf.{held}"} if held else {"type": _Field.TYPE_BYTES}
    label = _Field.LABEL_REPEATED if is_list else _Field.LABEL_OPTIONAL
    return _Message(name=name, field=[_Field(name=field, number=number, label=label, **kind)])


def _map_view(name: str, field: str, number: int, held: str) -> _Message:
    entry = _view(f"{field.title()}Entry", "value", 2, held)
    entry.field.insert(0, _Field(name="key", number=1, type=_Field.TYPE_STRING))
    entry.options.map_entry = True
    view = _view(name, field, number, f"{name}.{entry.name}", is_list=True)
    view.nested_type.append(entry)
    return view


# A RawStruct's Values are bytes too, which is the quickest way to a key or two. `RawValue` holds
# one, `RawItems` a list of them, and `Tops` one for each of a request's observed resources.
_RAW_VIEWS = (
    _map_view("RawStruct", "fields", 1, ""),
    _view("RawValue", "struct_value", 5, "RawStruct"),
    _view("RawList", "values", 1, "RawValue", is_list=True),
    _view("RawItems", "list_value", 6, "RawList"),
    _view("RawResource", "resource", 1, "RawStruct"),
    _map_view("RawState", "resources", 2, "RawResource"),
    _view("Tops", "observed", 2, "RawState"),
)


def _classes() -> dict[str, Any]:
    protocol = _shallow(fnv1)
    request = next(each for each in protocol.message_type if each.name == "RunFunctionRequest")
    protocol.message_type.add(name="Header", field=[f for f in request.field if f.name == "meta"])
    values = _shallow(struct_pb2)
    values.message_type.extend(_RAW_VIEWS)
    files = [values, _shallow(duration_pb2), protocol]
    classes = message_factory.GetMessages(files, descriptor_pool.DescriptorPool())
    return {name.rpartition(".")[2]: each for name, each in classes.items()}


_CLASSES = _classes()
Request = _CLASSES["RunFunctionRequest"]
Response = _CLASSES["RunFunctionResponse"]
Header = _CLASSES["Header"]
State = _CLASSES["State"]
Resource = _CLASSES["Resource"]
Struct = _CLASSES["Struct"]
RawStruct = _CLASSES["RawStruct"]
RawValue = _CLASSES["RawValue"]
RawItems = _CLASSES["RawItems"]
Tops = _CLASSES["Tops"]
Value = _CLASSES["Value"]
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
