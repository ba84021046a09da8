"""Writes the engine's trees as protobuf Structs, in one walk that drops nulls and checks the rest.

A tree's strings hold one character for each UTF-8 byte, so the Struct is put together as such a
string too. What precedes a value depends only on its key, its kind and its size. Those recur from
one resource and one render to the next, so that part is remembered.
"""

from __future__ import annotations

import json
import sys
from functools import lru_cache
from struct import Struct
from typing import Any

from function.compose.errors import ComposeError
from function.compose.limits import MAX_DEPTH, MAX_RESPONSE_BYTES
from function.compose.protocol.wire import delimited, prefix
from function.kube.fieldpath import format_path
from function.starlark.utf8 import decode
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree, from_key

_MEMO_ENTRIES = 20_000
_MEMO_KEY_BYTES = 256
_DOUBLE = Struct("<d")

# The kinds of value, and their tags. A null, a boolean or a number comes with its own.
_STRING, _MAP, _ARRAY, _TAGGED = range(4)
_TAGS = b"\x1a", b"\x2a", b"\x32", b""

# What precedes a value in a map, by kind, key and size.
_memo: list[dict[str, dict[int, str]]] = [{} for _ in _TAGS]
_memo_entries = 0


NULL = object()
"""Stands in a tree for a null that is to be sent."""


class Encoded(str):
    """Stands in a tree for a map that is encoded already."""

    __slots__ = ()

    @classmethod
    def of(cls, struct: bytes) -> Encoded:
        return cls(struct, "latin-1")


class EncodingError(ComposeError):
    """Something that a Struct cannot hold."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.keys: list[object] = []

    def __str__(self) -> str:
        keys = [to_text(key) if isinstance(key, str) else key for key in reversed(self.keys)]
        shown = format_path(keys[:20]) + ("..." if keys[20:] else "")
        return f"{shown or 'it'} {self.reason}"


def encode(tree: dict[Any, Tree]) -> bytes:
    """The Struct of a map."""
    return _map(tree, 1).encode("latin-1")


def encode_plain(data: dict[str, Any]) -> bytes:
    """The Struct of a map whose strings are ordinary ones."""
    return encode(from_plain(data))


def with_nulls(tree: Tree) -> Any:
    """A copy whose nulls will all be sent."""
    if isinstance(tree, dict):
        return {key: with_nulls(value) for key, value in tree.items()}
    if isinstance(tree, list):
        return [with_nulls(item) for item in tree]
    return NULL if tree is None else tree


def to_text(string: str) -> str:
    """An ordinary string for one of a tree's."""
    return string if string.isascii() else decode(string, "replace")


def _map(tree: dict[Any, Tree], depth: int) -> str:
    if depth > MAX_DEPTH:
        raise _too_deep()
    parts = []
    try:
        for key in tree:
            value = tree[key]
            if type(value) is str and value.isascii():
                kind = _STRING
            elif isinstance(value, dict):
                kind, value = _MAP, _map(value, depth + 1)
            elif isinstance(value, list):
                kind, value = _ARRAY, _array(value, depth + 1)
            elif type(value) is bool or type(value) is int:
                kind, value = _TAGGED, _tagged(value)
            elif value is None:
                continue
            else:
                kind, value = _scalar(value)
            try:
                parts.append(_memo[kind][key][len(value)])
            except KeyError:
                parts.append(_entry_head(kind, key, len(value)))
            parts.append(value)
    except EncodingError as error:
        if type(key) is str:
            error.keys.append(key)
        raise
    return "".join(parts)


def _array(items: list[Tree], depth: int) -> str:
    if depth > MAX_DEPTH:
        raise _too_deep()
    parts: list[str] = []
    size = 0
    try:
        for item in items:
            if isinstance(item, dict):
                kind, body = _MAP, _map(item, depth + 1)
            elif isinstance(item, list):
                kind, body = _ARRAY, _array(item, depth + 1)
            else:
                kind, body = _scalar(item)
            parts.append(entry := _item_head(kind, len(body)) + body)
            size += len(entry)
            if size > MAX_RESPONSE_BYTES:
                break
    except EncodingError as error:
        error.keys.append(len(parts))
        raise
    _check_size(size)
    return "".join(parts)


def _scalar(value: Tree) -> tuple[int, str]:
    """Its kind and its content."""
    if type(value) is Encoded:
        return _MAP, value
    if isinstance(value, str):
        if not value.isascii():
            _utf8(value)
        return _STRING, value
    return _TAGGED, _tagged(value)


@lru_cache(maxsize=4096, typed=True)
def _tagged(value: Tree) -> str:
    if value is None or value is NULL:
        return "\x08\x00"
    if isinstance(value, bool):
        return "\x20\x01" if value else "\x20\x00"
    if not isinstance(value, int | float):
        raise EncodingError("is not a string, number, boolean, map or array")
    if not abs(value) <= sys.float_info.max or float(value) != value:
        raise EncodingError(
            f"is {value}, which Crossplane cannot carry, as its numbers are finite doubles; "
            "write it as a string"
        )
    # -0.0 equals 0.0, so both get the same bytes.
    return "\x11" + _DOUBLE.pack(value + 0.0).decode("latin-1")


def _value_head(field: bytes, kind: int, size: int) -> bytes:
    """What precedes `size` bytes of content, in a field that holds a Value."""
    head = b"" if kind == _TAGGED else prefix(_TAGS[kind], size)
    return prefix(field, len(head) + size) + head


@lru_cache(maxsize=4096)
def _item_head(kind: int, size: int) -> str:
    return _value_head(b"\x0a", kind, size).decode("latin-1")


def _entry_head(kind: int, key: Any, size: int) -> str:
    global _memo_entries
    _check_size(size)
    inner = _key(key) + _value_head(b"\x12", kind, size)
    head = (prefix(b"\x0a", len(inner) + size) + inner).decode("latin-1")
    if len(key) <= _MEMO_KEY_BYTES:
        if _memo_entries >= _MEMO_ENTRIES:
            for heads in _memo:
                heads.clear()
            _memo_entries = 0
        _memo[kind].setdefault(key, {})[size] = head
        _memo_entries += 1
    return head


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


def _check_size(size: int) -> None:
    if size > MAX_RESPONSE_BYTES:
        raise EncodingError("alone is larger than the 4 MiB that Crossplane accepts in a response")


def _too_deep() -> EncodingError:
    return EncodingError(f"nests more than {MAX_DEPTH} levels deep")
