"""How ytt writes one scalar: plain, quoted, as a block or as binary."""

from __future__ import annotations

import binascii
import math
import re

from function.ytt.yaml.scalars import is_timestamp, resolve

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


def string_line(value: str, indent: str) -> str:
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


def is_simple_key(value: str) -> bool:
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
