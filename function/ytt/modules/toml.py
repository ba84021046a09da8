"""`@ytt:toml`."""

from __future__ import annotations

import math
import re
import tomllib
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.floats import shortest
from function.starlark.utf8 import encode
from function.starlark.values import Dict, List
from function.ytt.convert import take
from function.ytt.errors import OUR_WORDING, Refusal
from function.ytt.modules.arguments import Stateless, check_names, exported, indent, string
from function.ytt.nodes import Tree

_STRING_OR_COMMENT = re.compile(
    r"""#[^\n]*|'''(.*?'{0,2})'''(?!')|"{3}(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'""",
    re.DOTALL,
)
_BACKSLASH_RETURN = re.compile(r"\0[ \t]*\r\Z")
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_ESCAPES = {code: f"\\u{code:04x}" for code in [*range(0x20), 0x7F]} | {
    ord(character): "\\" + letter
    for character, letter in zip('\b\t\n\f\r"\\', 'btnfr"\\', strict=True)
}


def _table(table: dict[Any, Tree], path: list[str], step: str, lines: list[str]) -> None:
    """Each level of tables is indented by `step`."""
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


@exported("toml.encode", 1, keywords=True)
def _encode(options: dict[str, Any], value: Any) -> str:
    check_names(options, "indent")
    tree, step = take(value), " " * (indent(options) or 2)
    if tree is None:
        raise Refusal("toml.encode: expected a dict, but was None")
    if not isinstance(tree, dict):
        raise StarlarkError("toml: top-level values must be Go maps or structs")
    lines: list[str] = []
    _table(tree, [], step, lines)
    return "".join(line + "\n" for line in lines).removeprefix("\n")


@exported("toml.decode", 1)
def _decode(text: Any) -> Any:
    try:
        source = string(text).encode("latin-1").decode()
        if "'''" in source or '"""' in source:
            source = _STRING_OR_COMMENT.sub(_multi_line_string, source)
        return _to_value(tomllib.loads(source, parse_float=_parse_float))
    except ValueError as error:
        raise StarlarkError(f"toml: {OUR_WORDING}{encode(str(error))}") from None


def _multi_line_string(token: re.Match[str]) -> str:
    """The token, written so that tomllib reads it as ytt does."""
    if token[0].startswith('"""'):
        lines = token[0].replace("\\\\", "\0").split("\n")[:-1]
        continued = [line.rstrip(" \t\r").endswith("\\") for line in lines]
        if continued != sorted(continued) or any(map(_BACKSLASH_RETURN.search, lines)):
            raise Refusal(
                "toml.decode: ytt misreads a string's line breaks after a line that ends in \\",
                hint="write those line breaks as \\n",
            )
    if token[1] is None:
        return token[0]
    # ytt keeps CRLF in a literal string. tomllib does only if the CR is an escape.
    escaped = re.sub(r'["\\]', r"\\\g<0>", re.sub(r"\A\r\n", "\n", token[1]))
    return '"""' + escaped.replace("\r\n", "\\r\n") + '"""'


def _parse_float(text: str) -> float:
    number = float(text)
    if math.isinf(number) and "inf" not in text:
        raise ValueError(f"{text} is out of range for float64")
    return number


def _to_value(data: Any) -> Any:
    if isinstance(data, str):
        return encode(data)
    if isinstance(data, dict):
        return Dict({encode(key): _to_value(data[key]) for key in sorted(data)})
    if isinstance(data, list):
        return List([_to_value(item) for item in data])
    if not isinstance(data, int | float):
        raise Refusal(f"toml.decode: ytt has no type for the date or time {data}", hint="quote it")
    if isinstance(data, int) and not -(2**63) <= data < 2**63:
        raise ValueError(f"{data} is out of range for int64")
    return data


TOML = Stateless("toml", _encode, _decode)
