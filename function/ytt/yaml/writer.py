"""Writes a tree as YAML or JSON, byte for byte as ytt does: people hash the result."""

from __future__ import annotations

import binascii
import math
import re
from collections.abc import Callable
from json.encoder import encode_basestring
from typing import Any

from function.starlark.floats import shortest
from function.ytt.nodes import Tree, from_key
from function.ytt.yaml.scalars import WORDS, is_timestamp, resolve
from function.ytt.yaml.syntax import YamlError

# Most strings match this, and then need no quotes unless they are a word such as `yes`.
_is_ordinary = re.compile(r"[A-Za-z/_][-A-Za-z0-9/_.=]{0,127}").fullmatch
_JSON_UNSAFE = re.compile("[\u2028\u2029\udc80-\udcff]")
_NOT_FINITE = {"NaN": ".nan", "+Inf": ".inf", "-Inf": "-.inf"}
_CONSTANTS = {None: "null", True: "true", False: "false"}

_Write = Callable[[str], None]
# ytt's emitter counts tabs, U+0085 and all beyond U+FFFF as unprintable.
_UNPRINTABLE = "\x00-\x09\x0b-\x1f\x7f-\x9f\ufeff\ufffe-\U0010ffff"
_BREAKS = "\n\u2028\u2029"
_NEEDS_ESCAPES = re.compile(f"[{_UNPRINTABLE}]| [{_BREAKS}]")
_ESCAPED = re.compile(f'[{_UNPRINTABLE}{_BREAKS}"\\\\]')
_CLASHES = re.compile(r"""\A(?:[ #,\[\]{}&*!|>'"%@`]|[-?](?: |\Z)|---|\.\.\.)|: | #|[: ]\Z""")
_SEXAGESIMAL = re.compile(r"[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+(?:\.[0-9_]*)?")
_BREAK = re.compile(f"[\r\x85{_BREAKS}]")
_BREAK_SPACE = re.compile(f"[{_BREAKS}] ")
_LINE_START = re.compile(f"(?<=[{_BREAKS}])(?=[^{_BREAKS}])")
_ESCAPES = dict(zip('\0\a\b\t\n\v\f\r\x1b"\\\x85\xa0\u2028\u2029', '0abtnvfre"\\N_LP', strict=True))
_MAX_SIMPLE_KEY = 128
_BINARY_WIDTH = 70


def write_yaml(tree: Tree) -> bytes:
    """One document, with no separator."""
    return yaml_text(tree).encode("latin-1")


def yaml_text(tree: Tree) -> str:
    """`write_yaml` as a byte string."""
    if type(tree) is str:
        return _string_line(tree, "  ")
    parts: list[str] = []
    _node(tree, "", "", parts.append)
    return "".join(parts)


def _node(value: Tree, lead: str, indent: str, write: _Write) -> None:
    """Write `lead`, then the value, whose further lines start with `indent`."""
    kind = type(value)
    if kind is str:
        if _is_ordinary(value) and value not in WORDS:
            write(f"{lead}{value}\n")
        else:
            write(lead + _string_line(value, indent))
    elif isinstance(value, dict):
        if value:
            _map(value, lead, indent, write)
        else:
            write(lead + "{}\n")
    elif isinstance(value, (list, tuple)):
        if not value:
            write(lead + "[]\n")
        inner = indent + "  "
        for item in value:
            _node(item, lead + "- ", inner, write)
            lead = indent
    elif kind is int:
        write(f"{lead}{value}\n")
    else:
        write(f"{lead}{_yaml_float(value) if kind is float else _CONSTANTS[value]}\n")


def _yaml_float(value: float) -> str:
    text = shortest(value)
    return _NOT_FINITE.get(text, text)


def _map(items: dict[Any, Tree], lead: str, indent: str, write: _Write) -> None:
    inner = indent + "  "
    for key, value in items.items():
        if type(key) is str and _is_ordinary(key) and key not in WORDS:
            name: str | None = key
        else:
            name = _simple_key(from_key(key))
        if name is None:
            _node(from_key(key), lead + "? ", inner, write)
            _node(value, indent + ": ", inner, write)
        elif type(value) is str or not value or not isinstance(value, (dict, list, tuple)):
            _node(value, f"{lead}{name}: ", inner, write)
        elif isinstance(value, dict):
            _map(value, f"{lead}{name}:\n{inner}", inner, write)
        else:
            write(f"{lead}{name}:\n")
            _node(value, indent, indent, write)
        lead = indent


def _simple_key(key: Tree) -> str | None:
    """A key's text, or None if it needs the `? ` form."""
    if isinstance(key, dict | list | tuple) and key:
        return None
    return yaml_text(key)[:-1] if type(key) is not str or _is_simple_key(key) else None


def write_json(tree: Tree) -> bytes:
    """JSON with sorted keys and no final newline, or a YamlError for what JSON cannot hold."""
    return json_text(tree).encode("latin-1")


def json_text(tree: Tree, indent: int = 0, *, escape_html: bool = True) -> str:
    """`write_json` as a byte string."""
    text = _json(tree, "\n" if indent else "", " " * indent)
    if escape_html:
        text = text.replace("<", "\\u003c").replace(">", "\\u003e").replace("&", "\\u0026")
    if text.isascii():
        return text
    text = text.encode("latin-1").decode(errors="surrogateescape")
    text = _JSON_UNSAFE.sub(lambda m: f"\\u{ord(m[0]):x}" if m[0] < "\udc80" else "\\ufffd", text)
    return text.encode().decode("latin-1")


def _json(value: Tree, newline: str, step: str) -> str:
    kind = type(value)
    if kind is str:
        return encode_basestring(value)
    if kind is int:
        return str(value)
    inner = newline + step
    if isinstance(value, dict):
        for key in value:
            if type(key) is not str:
                raise YamlError(f"JSON keys must be strings, but found {_describe(key)}")
        colon = ": " if step else ":"
        pairs = [encode_basestring(k) + colon + _json(value[k], inner, step) for k in sorted(value)]
        return f"{{{inner}{(',' + inner).join(pairs)}{newline}}}" if pairs else "{}"
    if isinstance(value, (list, tuple)):
        items = [_json(item, inner, step) for item in value]
        return f"[{inner}{(',' + inner).join(items)}{newline}]" if items else "[]"
    return _json_float(value) if kind is float else _CONSTANTS[value]


def _describe(key: Any) -> str:
    return yaml_text(from_key(key)).strip().replace("\n", " ")


def _json_float(value: float) -> str:
    text = shortest(value, 1e-6, 1e21)
    if text in _NOT_FINITE:
        raise YamlError(f"JSON cannot hold {text}", wording=f"json: unsupported value: {text}")
    return text.replace("e-0", "e-")


def _string_line(value: str, indent: str) -> str:
    """A byte string as YAML, to the end of its last line. Further lines start with `indent`."""
    if value.isascii():
        return _text_line(value, indent)
    raw = value.encode("latin-1")
    try:
        return _text_line(raw.decode(), indent).encode().decode("latin-1")
    except UnicodeDecodeError:
        encoded = binascii.b2a_base64(raw, newline=False).decode()
    if len(encoded) < _BINARY_WIDTH:
        return f"!!binary {encoded}\n"
    starts = range(0, len(encoded), _BINARY_WIDTH)
    return "!!binary |\n" + "".join(f"{indent}{encoded[i : i + _BINARY_WIDTH]}\n" for i in starts)


def _is_simple_key(value: str) -> bool:
    """Whether a byte string can stand before a colon, with no `?`."""
    try:
        text = value.encode("latin-1").decode()
    except UnicodeDecodeError:
        return math.ceil(len(value) / 3) * 4 < _BINARY_WIDTH
    return len(value) <= _MAX_SIMPLE_KEY and not _BREAK.search(text)


def _text_line(text: str, indent: str) -> str:
    if _NEEDS_ESCAPES.search(text):
        return _double_quoted(text)
    if "\n" in text:
        return _double_quoted(text) if text[-1] == " " else _literal(text, indent)
    if type(resolve(text)) is not str or is_timestamp(text) or _SEXAGESIMAL.fullmatch(text):
        return _double_quoted(text)
    if "\u2028" in text or "\u2029" in text:
        if _BREAK_SPACE.search(text):
            return _double_quoted(text)
        text = _LINE_START.sub(indent, text)
    elif not _CLASHES.search(text):
        return text + "\n"
    return "'" + text.replace("'", "''") + "'\n"


def _literal(text: str, indent: str) -> str:
    header = "|2" if text[0] == " " or text[0] in _BREAKS else "|"
    if text[-1] not in _BREAKS:
        header += "-"
        text += "\n"
    elif len(text) == 1 or text[-2] in _BREAKS:
        header += "+"
    if text.isascii():
        return "\n".join([header, *[line and indent + line for line in text.split("\n")]])
    return header + _LINE_START.sub(indent, "\n" + text)


def _double_quoted(text: str) -> str:
    if text.startswith("\ufeff"):  # ytt then escapes every character
        return '"' + "".join(map(_escape, text)) + '"\n'
    return '"' + _ESCAPED.sub(lambda match: _escape(match[0]), text) + '"\n'


def _escape(character: str) -> str:
    if character in _ESCAPES:
        return "\\" + _ESCAPES[character]
    code = ord(character)
    if code <= 0xFF:
        return f"\\x{code:02X}"
    return f"\\u{code:04X}" if code <= 0xFFFF else f"\\U{code:08X}"
