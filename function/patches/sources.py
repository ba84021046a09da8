"""How a template reads what a patch reads: the XR, a composed resource or the environment.

Later patches read what earlier ones wrote to the environment, so those writes are kept here.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from function.compose.protocol.request import ENVIRONMENT
from function.kube import objects
from function.kube.definitions import PRESERVE
from function.kube.fieldpath import format_path
from function.patches.code import XP, Names, Value, is_identifier, literal, use
from function.patches.model import Path
from function.patches.transforms import SCALARS
from function.patches.tree import ANY, Map, Node, Patched, Trees, Write, overlap, words_of

_STRING = {"type": "string"}
_STRINGS = {"type": "object", "additionalProperties": _STRING}
_METADATA = {
    "type": "object",
    "properties": {
        **dict.fromkeys(
            ["name", "namespace", "uid", "creationTimestamp"], _STRING | {"minLength": 1}
        ),
        **dict.fromkeys(["labels", "annotations"], _STRINGS),
    },
}
_MACHINERY = dict.fromkeys(["claimRef", "compositionRef", "writeConnectionSecretToRef"], _STRINGS)
_OBJECT = {"apiVersion": _STRING, "kind": _STRING, "metadata": _METADATA}


def _follow(schema: Any, path: Path) -> tuple[dict[str, Any], bool]:
    """A field's schema, and whether the API server sees to it that every object has the field."""
    is_sure = True
    for key in path:
        if isinstance(key, int):
            inner, is_there = schema.get("items"), key < schema.get("minItems", 0)
        else:
            inner = objects.field(schema, "properties", key) or schema.get("additionalProperties")
            has_default = objects.field(schema, "properties", key, "default") is not None
            is_there = has_default or key in (schema.get("required") or ())
        if not isinstance(inner, dict):
            return {PRESERVE: schema.get(PRESERVE)}, False
        schema, is_sure = inner, is_sure and is_there and not inner.get("nullable")
    return schema, is_sure


def _type(schema: dict[str, Any]) -> str | None:
    kind: str | None = schema.get("type")
    return "strings" if objects.field(schema, "items", "type") == "string" else kind


def _can_hold_null(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    inner = [schema.get("items"), schema.get("additionalProperties")]
    inner += (schema.get("properties") or {}).values()
    is_free = schema.get(PRESERVE) or schema.get("nullable")
    return bool(is_free) or any(map(_can_hold_null, inner))


def _path(path: Path) -> str:
    """As `xp.get` takes it."""
    is_odd = any(isinstance(key, str) and (not key or key.isdecimal()) for key in path)
    return literal(path if is_odd else format_path(path))


@dataclass
class Sources:
    names: Names
    schema: Any
    """The XRD's, or None."""

    environment_writes: list[Write] = field(default_factory=list)

    def __post_init__(self) -> None:
        declared = objects.field(self.schema, "properties") or {}
        spec = declared.get("spec") or {}
        spec = spec | {"properties": _MACHINERY | (spec.get("properties") or {})}
        properties = declared | _OBJECT | {"spec": spec}
        self._xr = {"properties": properties, "required": ["apiVersion", "kind", "spec"]}

    def xr(self, path: Path, *, with_nulls: bool = False) -> Value:
        """`with_nulls` is for a value that is copied as it is, since `data.values` has no nulls."""
        schema, is_sure = _follow(self._xr, path)
        kind = _type(schema)
        if path in (("metadata", "name"), ("metadata", "uid")):
            return Value(f"{XP}.xr_{path[1]}", type=kind, is_filled=True)
        has_nulls = with_nulls and kind not in SCALARS and (not kind or _can_hold_null(schema))
        facts: dict[str, Any] = {"type": kind, "has_nulls": has_nulls}
        facts["is_status"] = path[0] == "status"
        facts["is_filled"] = bool(schema.get("minLength")) or "" not in schema.get("enum", [""])
        if path[0] == "spec" and not has_nulls:
            root, rest = f"{use('data')}.values", path[1:]
        else:
            root, rest = f"{XP}.xr", path
        if is_sure:
            is_struct = root.endswith("values")
            steps = (
                f".{key}" if is_struct and is_identifier(str(key)) else f"[{literal(key)}]"
                for key in rest
            )
            return Value(root + "".join(steps), **facts)
        words = ["xr", *words_of(path)]
        value = self.names.lookup(words, f"{XP}.get({root}, {_path(rest)}", **facts)
        if with_nulls and schema.get("nullable") and isinstance(path[-1], str):
            is_set = f"{literal(path[-1])} in {XP}.get({XP}.xr, {_path(path[:-1])}, {{}})"
            return Value(value.code, (is_set,), kind, has_nulls=True)
        return value

    def is_free_form(self, path: Path) -> bool:
        """Whether the XRD lets a field of the XR's spec hold nulls."""
        return path[0] == "spec" and _can_hold_null(_follow(self._xr, path)[0])

    def resource(self, name: str, path: Path) -> Value:
        kind = _type(_follow({"properties": _OBJECT}, path)[0])
        words = words_of(path)
        call = f"{XP}.observed({literal(name)}, {_path(path)}"
        if re.search("(^a|A)(rn|RN)$", str(path[-1])):
            kind = "string"
        if words[-1].islower() and not name.lower().endswith(words[-1]):
            words[-1] = f"{name} {words[-1]}"
        return self.names.lookup([name, *words], call, type=kind, is_status=True)

    def environment(self, path: Path) -> Value:
        """As the patches so far have left it."""
        words = ["environment", *words_of(path)]
        given = self.names.lookup(words, f"{XP}.get({XP}.environment, {_path(path)}")
        writes = [write for write in self.environment_writes if overlap(write.path, path)]
        if not writes:
            return given
        shared = min(len(path), *(len(write.path) for write in writes))
        code = Trees(self.names, "environment").short(self.written(path[:shared]), path[:shared])
        is_status = any(write.value.is_status for write in writes)
        if shared < len(path):
            call = f"{XP}.get({code}, {_path(path[shared:])}"
            return self.names.lookup(words, call, is_status=is_status)
        return self.names.optional(words, code, is_status=is_status)

    def written(self, path: Path) -> Node:
        """The environment's value at a path, after the patches to it and below it."""
        call = f"{XP}.get({XP}.environment, {_path(path)}"
        node: Node = Patched(self.names.lookup(["given", *words_of(path)], call))
        for write in self.environment_writes:
            if overlap(write.path, path):
                node = Trees(self.names, "environment").put(node, replace(write, comments=()), path)
        return node

    def context(self) -> Map:
        """The context is merged, so only a patch that builds on the environment has to read it."""
        writes = self.environment_writes
        trees, root = Trees(self.names, "environment"), Map(is_given=False)
        for key in dict.fromkeys(write.path[0] for write in writes):
            own = [write for write in writes if write.path[0] == key]
            if all(_only_sets(write, own) for write in own):
                for write in own:
                    trees.put(root, write)
            else:
                root.items[str(key)] = self.written((key,))
                root.items[str(key)].comments += [line for w in own for line in w.comments]
        root.is_given = True
        trees.settled(root)
        return Map({ENVIRONMENT: root})


def _only_sets(write: Write, others: Sequence[Write]) -> bool:
    has_keys = all(isinstance(key, str) and key != ANY for key in write.path)
    is_alone = not any(overlap(o.path, write.path) and o.path != write.path for o in others)
    return has_keys and is_alone and write.policy == "Replace"
