"""The wire format that we write, as protobuf itself reads it."""

import pytest
from google.protobuf import json_format, struct_pb2

from function.compose.protocol import encoding


def read_back(data):
    return json_format.MessageToDict(struct_pb2.Struct.FromString(encoding.encode_plain(data)))


@pytest.mark.parametrize("letter", ["x", "é"])
def test_strings_on_each_side_of_a_one_byte_size(letter):
    for size in range(140):
        data = {"k": letter * size, letter * size: "v", "map": {"k": letter * size}}
        assert read_back(data) == data


@pytest.mark.parametrize("room", [3, 20_000])
def test_what_is_remembered_of_a_key_never_stands_for_another_value(room, monkeypatch):
    monkeypatch.setattr(encoding, "_MEMO_ENTRIES", room)
    values = [0, False, "", {}, [], 1, True, "1", -1, 1.5, {"a": "b"}, ["abcde"], 10, -11]
    for value in values * 2:
        found = read_back({"key": value})["key"]
        assert found == value and isinstance(found, bool) == isinstance(value, bool)
