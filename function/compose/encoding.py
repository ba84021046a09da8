"""Writes the engine's trees as protobuf Structs, in one walk that drops nulls and checks the rest.

A tree's strings hold one character for each UTF-8 byte. Most entries, and most sizes of a nested
map, recur from one resource and one render to the next, so their bytes are remembered.
"""

from __future__ import annotations

import json
import sys
from functools import lru_cache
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
# Below this length of key and string together, each size in their entry is one byte.
_SHORT = 120
_DOUBLE = Struct("<d")
_STRUCT_TAG, _LIST_TAG = b"\x2a", b"\x32"

# For each key, its entries by string or by (scalar, type), and what precedes its maps by their size
# and its arrays by the complement of theirs.
_memo: dict[str, dict[object, bytes]] = {}
_memo_entries = 0
_UNSEEN: dict[object, bytes] = {}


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
    try:
        for key in tree:
            value = tree[key]
            known = _memo.get(key, _UNSEEN)
            if type(value) is str:
                parts.append(known.get(value) or _scalar_entry(key, value, value))
            elif isinstance(value, dict):
                if depth >= MAX_DEPTH:
                    raise _too_deep()
                body = encode(value, depth + 1)
                size = len(body)
                parts.append(known.get(size) or _container_head(key, _STRUCT_TAG, size, size))
                parts.append(body)
            elif isinstance(value, list):
                body = _encode_list(value, depth + 1)
                size = len(body)
                parts.append(known.get(~size) or _container_head(key, _LIST_TAG, size, ~size))
                parts.append(body)
            elif value is not None:
                typed = value, type(value)
                parts.append(known.get(typed) or _scalar_entry(key, value, typed))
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
    return string if string.isascii() else decode(string, "replace")


def _encode_list(items: list[Tree], depth: int) -> bytes:
    if depth > MAX_DEPTH:
        raise _too_deep()
    parts: list[bytes] = []
    size = 0
    try:
        for item in items:
            if isinstance(item, dict):
                if depth >= MAX_DEPTH:
                    raise _too_deep()
                body = encode(item, depth + 1)
                entry = _item_head(_STRUCT_TAG, len(body)) + body
            elif isinstance(item, list):
                body = _encode_list(item, depth + 1)
                entry = _item_head(_LIST_TAG, len(body)) + body
            else:
                entry = delimited(b"\x0a", _scalar(item))
            parts.append(entry)
            size += len(entry)
            if size > MAX_RESPONSE_BYTES:
                break
    except EncodingError as error:
        error.keys.append(len(parts))
        raise
    _check_size(size)
    return b"".join(parts)


@lru_cache(maxsize=4096)
def _item_head(tag: bytes, size: int) -> bytes:
    head = prefix(tag, size)
    return prefix(b"\x0a", len(head) + size) + head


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


def _scalar_entry(key: Any, value: Tree, slot: object) -> bytes:
    if type(value) is str and type(key) is str and len(key) + len(value) < _SHORT:
        text = f"\x0a{chr(len(key))}{key}\x12{chr(len(value) + 2)}\x1a{chr(len(value))}{value}"
        if text.isascii():
            return _remember(key, slot, b"\x0a%c%b" % (len(text), text.encode()))
    entry = delimited(b"\x0a", _key(key) + delimited(b"\x12", _scalar(value)))
    return _remember(key, slot, entry)


def _container_head(key: Any, tag: bytes, size: int, slot: object) -> bytes:
    _check_size(size)
    head = prefix(tag, size)
    head = _key(key) + prefix(b"\x12", len(head) + size) + head
    return _remember(key, slot, prefix(b"\x0a", len(head) + size) + head)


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


def _remember(key: str, slot: object, content: bytes) -> bytes:
    global _memo_entries
    if len(content) <= _MEMO_ENTRY_BYTES:
        if _memo_entries >= _MEMO_ENTRIES:
            _memo.clear()
            _memo_entries = 0
        _memo.setdefault(key, {})[slot] = content
        _memo_entries += 1
    return content


def _check_size(size: int) -> None:
    if size > MAX_RESPONSE_BYTES:
        raise EncodingError("alone is larger than the 4 MiB that Crossplane accepts in a response")


def _too_deep() -> EncodingError:
    return EncodingError(f"nests more than {MAX_DEPTH} levels deep")
