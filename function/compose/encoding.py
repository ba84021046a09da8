"""Writes the engine's trees as protobuf Structs, in one walk that drops nulls and checks the rest.

A tree's strings hold one character for each UTF-8 byte. Most entries, and most sizes of a nested
map, recur from one resource and one render to the next, so their bytes are remembered.
"""

from __future__ import annotations

import json
import sys
from struct import Struct
from typing import Any

from function.compose.errors import ComposeError
from function.compose.limits import MAX_DEPTH, MAX_RESPONSE_BYTES
from function.compose.paths import format_path
from function.compose.wire import delimited, prefix
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree, from_key
from function.ytt.strings import decode

_MEMO_ENTRIES = 20_000
_MEMO_ENTRY_BYTES = 256
_DOUBLE = Struct("<d")
_STRUCT_TAG, _LIST_TAG = b"\x2a", b"\x32"

# Keyed by (key, string), (key, scalar, type), and (key, size, tag) for what precedes a container.
_memo: dict[tuple[Any, ...], bytes] = {}


class EncodingError(ComposeError):
    """Something that a Struct cannot hold."""

    def __init__(self, reason: str) -> None:
        self.reason = reason
        self.keys: list[object] = []

    def __str__(self) -> str:
        keys = [to_text(key) if isinstance(key, str) else key for key in reversed(self.keys)]
        shown = format_path(keys[:20]) + ("..." if keys[20:] else "")
        return f"{shown or 'it'} {self.reason}"


def encode(tree: dict[Any, Tree], depth: int = 1) -> bytes:
    """The Struct of a map."""
    parts = []
    for key, value in tree.items():
        try:
            if type(value) is str:
                parts.append(_memo.get((key, value)) or _scalar_entry(key, value, (key, value)))
                continue
            if isinstance(value, dict):
                if depth >= MAX_DEPTH:
                    raise _too_deep()
                body, tag = encode(value, depth + 1), _STRUCT_TAG
            elif isinstance(value, list):
                body, tag = _encode_list(value, depth + 1), _LIST_TAG
            else:
                if value is not None:
                    memo_key = key, value, type(value)
                    parts.append(_memo.get(memo_key) or _scalar_entry(key, value, memo_key))
                continue
            parts.append(_memo.get((key, len(body), tag)) or _container_head(key, len(body), tag))
            parts.append(body)
        except EncodingError as error:
            if type(key) is str:
                error.keys.append(key)
            raise
    return b"".join(parts)


def encode_plain(data: dict[str, Any]) -> bytes:
    """The Struct of a map whose strings are ordinary ones."""
    return encode(from_plain(data))


def to_text(string: str) -> str:
    """An ordinary string for one of a tree's."""
    return decode(string, "replace")


def _encode_list(items: list[Tree], depth: int) -> bytes:
    if depth > MAX_DEPTH:
        raise _too_deep()
    parts = []
    size = 0
    for index, item in enumerate(items):
        try:
            if isinstance(item, dict):
                if depth >= MAX_DEPTH:
                    raise _too_deep()
                value = delimited(_STRUCT_TAG, encode(item, depth + 1))
            elif isinstance(item, list):
                value = delimited(_LIST_TAG, _encode_list(item, depth + 1))
            else:
                value = _scalar(item)
        except EncodingError as error:
            error.keys.append(index)
            raise
        size += len(value)
        _check_size(size)
        parts.append(delimited(b"\x0a", value))
    return b"".join(parts)


def _scalar(value: Tree) -> bytes:
    if isinstance(value, str):
        return delimited(b"\x1a", _utf8(value))
    if value is None:
        return b"\x08\x00"
    if isinstance(value, bool):
        return b"\x20\x01" if value else b"\x20\x00"
    if not isinstance(value, int | float):
        raise EncodingError("is not a string, number, boolean, map or array")
    if not abs(value) <= sys.float_info.max or float(value) != value:
        raise EncodingError(
            f"is {value}, which Crossplane cannot carry, as its numbers are finite doubles; "
            "write it as a string"
        )
    return b"\x11" + _DOUBLE.pack(value + 0.0)  # -0.0 equals 0.0, so both get the same bytes


def _scalar_entry(key: Any, value: Tree, memo_key: tuple[Any, ...]) -> bytes:
    entry = delimited(b"\x0a", _key(key) + delimited(b"\x12", _scalar(value)))
    return _remember(memo_key, entry)


def _container_head(key: Any, size: int, tag: bytes) -> bytes:
    _check_size(size)
    head = prefix(tag, size)
    head = _key(key) + prefix(b"\x12", len(head) + size) + head
    return _remember((key, size, tag), prefix(b"\x0a", len(head) + size) + head)


def _key(key: Any) -> bytes:
    if type(key) is not str:
        shown = json.dumps(from_key(key), default=str)
        raise EncodingError(
            f"has the key {shown}, which is not a string; quote it "
            "(YAML reads y, n, yes, no, on and off as booleans)"
        )
    return delimited(b"\x0a", _utf8(key))


def _utf8(string: str) -> bytes:
    content = string.encode("latin-1")
    try:
        content.decode()
    except UnicodeDecodeError:
        raise EncodingError("is not valid UTF-8; encode it with @ytt:base64") from None
    return content


def _remember(memo_key: tuple[Any, ...], content: bytes) -> bytes:
    if len(content) <= _MEMO_ENTRY_BYTES:
        if len(_memo) >= _MEMO_ENTRIES:
            _memo.clear()
        _memo[memo_key] = content
    return content


def _check_size(size: int) -> None:
    if size > MAX_RESPONSE_BYTES:
        raise EncodingError("alone is larger than the 4 MiB that Crossplane accepts in a response")


def _too_deep() -> EncodingError:
    return EncodingError(f"nests more than {MAX_DEPTH} levels deep")
