"""Reads and merges protobuf Structs that are held as bytes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import dropwhile
from operator import not_
from typing import Any

from google.protobuf import struct_pb2
from google.protobuf.message import DecodeError, EncodeError

from function.compose.errors import ComposeError
from function.compose.limits import MAX_DEPTH
from function.compose.protocol import wire
from function.kube.fieldpath import lookup

Fields = dict[str, Any]
"""One level of a Struct. The values are `wire`'s shallow Value messages."""

Raw = Mapping[str, bytes]
"""One level of a Struct, with nothing parsed below it. It is the quickest way to a key or two."""


def fields(struct: bytes) -> Fields:
    return {entry.key: entry.value for entry in wire.Struct.FromString(struct).fields}


def child(parent: Fields, key: str) -> Fields:
    """The next level down, which is empty unless `key` holds a map."""
    return fields(parent[key].struct_value) if key in parent else {}


def text(parent: Fields, key: str) -> str:
    """The string at `key`, or an empty one."""
    return parent[key].string_value if key in parent else ""


def raw(value: bytes) -> Raw:
    """The next level down from one of a `Raw`'s values, which is empty unless that is a map."""
    level: Raw = wire.RawValue.FromString(value).struct_value.fields
    return level


def raw_at(level: Raw, path: Sequence[str]) -> Any:
    """As `at`."""
    value = level.get(path[0])
    return at({path[0]: wire.Value.FromString(value)}, path) if value else None


def type_of(struct: bytes) -> tuple[str, str]:
    """An object's apiVersion and kind. What it lacks is empty."""
    top = wire.RawStruct.FromString(struct).fields
    return raw_text(top["apiVersion"]), raw_text(top["kind"])


def decode(struct: bytes, depth: int = 0) -> dict[str, Any]:
    """Plain data, with keys in sorted order and whole numbers as ints."""
    data = {}
    for entry in wire.Struct.FromString(struct).fields:
        data[entry.key] = plain(entry.value, depth + 1)
    return dict(sorted(data.items())) if len(data) > 1 else data


def plain(value: Any, depth: int = 0) -> Any:
    """The plain data of one of the values in `Fields`."""
    if string := value.string_value:
        return string
    kind = value.WhichOneof("kind")
    if kind == "string_value":
        return ""
    if kind == "number_value":
        number = value.number_value
        return int(number) if number.is_integer() and abs(number) < 2**63 else number
    if kind == "struct_value":
        _check_depth(depth)
        return decode(value.struct_value, depth)
    if kind == "list_value":
        _check_depth(depth)
        items = wire.ListValue.FromString(value.list_value).values
        return [plain(item, depth + 1) for item in items]
    return value.bool_value if kind == "bool_value" else None


def at(parent: Fields, path: Sequence[str]) -> Any:
    """The plain data at a path, or None. Nothing beside the path is converted."""
    value = parent.get(path[0])
    if value is None:
        return None
    if len(path) > 1 and value.HasField("struct_value"):
        return at(fields(value.struct_value), path[1:])
    return lookup(plain(value), path[1:])


def canonical(struct: bytes, depth: int = 0) -> bytes:
    """The same bytes for equal Structs. Go writes a map's entries in a new order each time."""
    if not struct:
        return struct
    try:
        return struct_pb2.Struct.FromString(struct).SerializeToString(deterministic=True)
    except (DecodeError, EncodeError):  # too deep for protobuf
        level = fields(struct)
        for value in level.values():
            _make_canonical(value, depth + 1)
        return from_fields(level)


def merge(*structs: bytes) -> bytes:
    """Each over those before it: maps merge, and anything else replaces."""
    first, *later = list(dropwhile(not_, structs)) or [b""]
    if not later:
        return first
    level = fields(first)
    maps: dict[str, list[bytes]] = {}
    for struct in later:
        for key, value in fields(struct).items():
            if key in level and value.HasField("struct_value"):
                maps.setdefault(key, [level[key].struct_value]).append(value.struct_value)
            else:
                maps.pop(key, None)
            level[key] = value
    for key, parts in maps.items():
        level[key].struct_value = merge(*parts)
    return from_fields(level)


@lru_cache(maxsize=256)
def raw_text(value: bytes) -> str:
    """For the few strings that recur, such as kinds. Any other value gives an empty one."""
    return str(wire.Value.FromString(value).string_value)


def _make_canonical(value: Any, depth: int) -> None:
    if value.HasField("struct_value"):
        _check_depth(depth)
        value.struct_value = canonical(value.struct_value, depth)
    elif value.HasField("list_value"):
        _check_depth(depth)
        items = wire.ListValue.FromString(value.list_value)
        for item in items.values:
            _make_canonical(item, depth + 1)
        value.list_value = items.SerializeToString()


def from_fields(level: Fields) -> bytes:
    struct = wire.Struct(fields=[{"key": key, "value": level[key]} for key in sorted(level)])
    return bytes(struct.SerializeToString())


def _check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise ComposeError(
            f"the request holds an object that nests more than {MAX_DEPTH} levels deep; flatten it"
        )
