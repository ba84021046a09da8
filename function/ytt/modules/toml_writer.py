"""Writes a tree as TOML, byte for byte as ytt does."""

from __future__ import annotations

import math
import re
from typing import Any

from function.starlark import StarlarkError
from function.starlark.floats import shortest
from function.ytt.errors import Refusal
from function.ytt.nodes import Tree

_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(0x20), 0x7F]} | {
    ord(character): "\\" + letter
    for character, letter in zip('\b\t\n\f\r"\\', 'btnfr"\\', strict=True)
}


def write_toml(tree: Tree, step: str) -> str:
    """A map as a TOML byte string. Each level of tables is indented by `step`."""
    if tree is None:
        raise Refusal("toml.encode: expected a dict, but was None")
    if not isinstance(tree, dict):
        raise StarlarkError("toml: top-level values must be Go maps or structs")
    lines: list[str] = []
    _table(tree, [], step, lines)
    return "".join(line + "\n" for line in lines).removeprefix("\n")


def _table(table: dict[Any, Tree], path: list[str], step: str, lines: list[str]) -> None:
    indent = step * len(path)
    values, tables = _sorted_keys(table)
    for key in values:
        if table[key] is not None:
            lines.append(f"{indent}{_key(key)} = {_inline(table[key])}")
    for key in tables:
        inner = [*path, _key(key)]
        name = ".".join(inner)
        if isinstance(table[key], dict):
            lines += [f"{indent}[{name}]"] if path else ["", f"[{name}]"]
            _table(table[key], inner, step, lines)
        else:
            for row in table[key]:
                lines += ["", f"{indent}[[{name}]]"]
                _table(row, inner, step, lines)


def _sorted_keys(table: dict[Any, Tree]) -> tuple[list[str], list[str]]:
    """The keys of plain values, and those of tables and arrays of tables, which come after."""
    if any(type(key) is not str for key in table):
        raise Refusal("toml.encode: TOML keys must be strings")
    groups: tuple[list[str], list[str]] = [], []
    for key in sorted(table):
        value = table[key]
        rows = value if isinstance(value, list) and value else [value]
        groups[all(isinstance(row, dict) for row in rows)].append(key)
    return groups


def _key(key: str) -> str:
    return key if _BARE_KEY.fullmatch(key) else _inline(key)


def _inline(value: Tree) -> str:
    if value is None:
        raise StarlarkError("toml: cannot encode array with nil element")
    if isinstance(value, str):
        return f'"{value.translate(_ESCAPES)}"'
    if isinstance(value, list):
        return f"[{', '.join([_inline(item) for item in value])}]"
    if isinstance(value, dict):
        values, tables = _sorted_keys(value)
        keys = values + tables
        # ytt leaves out a null, but not the comma before a last one.
        pairs = [f"{_key(key)} = {_inline(value[key])}" for key in keys if value[key] is not None]
        return "{" + ", ".join(pairs + [""] * (bool(keys) and value[keys[-1]] is None)) + "}"
    if not isinstance(value, float):
        return str(value).lower()
    if not math.isfinite(value):
        return "nan" if math.isnan(value) else f"{value:+}"
    text = shortest(value, 0, math.inf)
    return text if "." in text else text + ".0"
