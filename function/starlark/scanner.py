"""Splits source text into tokens.

ytt ignores indentation. `end` closes a block, and so does an `else` or `elif` that starts a line.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from function.starlark import unicode, utf8
from function.starlark.errors import CompileError
from function.starlark.nodes import HOST_PREFIX
from function.starlark.text import parse_digits, quote


class Token(NamedTuple):
    """The `kind` of a keyword or an operator is its own text."""

    kind: str
    value: Any
    line: int
    column: int


NAME, NEWLINE, OUTDENT, EOF = "identifier", "newline", "outdent", "end of file"
INT, FLOAT, STRING = "int literal", "float literal", "string literal"

KEYWORDS = frozenset(
    "and break continue def elif else for if in lambda load not or return while".split()  # noqa: SIM905
)
RESERVED = frozenset(
    "as class del except finally from global import is nonlocal pass raise try with yield".split()  # noqa: SIM905
)

_TOKEN = re.compile(
    rf"""[ \t]*+(?:\#[^\n\0]*+)?(?:
      (r?(?:"{{3}}(?>[^"\\]++|\\.|"(?!""))*+"{{3}} | '{{3}}(?>[^'\\]++|\\.|'(?!''))*+'{{3}}
          | "(?!"")(?>[^"\\\n]++|\\.)*+" | '(?!'')(?>[^'\\\n]++|\\.)*+'))
    | ((?:[A-Za-z_{HOST_PREFIX}]|[^\0-\x7f])(?>[A-Za-z0-9_]++|[^\0-\x7f])*+)
    | (0[xX][0-9a-fA-F]*|0[oO][0-7]*|0[bB][01]*|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]*)?)
    | (\*\*|(?://|<<|>>|[-+*/%&|^<>=])=?|!=|[][(){{}},.:;~])
    | (\\?\n)
    | (.|\Z))""",
    re.VERBOSE | re.DOTALL,
)
_STRING, _WORD, _NUMBER, _OPERATOR, _LINE_END = range(1, 6)
_INDENT = re.compile("^(?:{})+".format("|".join(map(utf8.encode, unicode.SPACES))))
_ESCAPE = re.compile(r"\\(?:([0-7]{1,3})|(x.{0,2})|(.))", re.DOTALL)
_SIMPLE_ESCAPES = dict(zip("abfnrtv\\'\"", "\a\b\f\n\r\t\v\\'\"", strict=True)) | {"\n": ""}
_BASES = {"x": (16, "hex"), "o": (8, "octal"), "b": (2, "binary")}


class _Invalid(Exception):
    """A bad token, whose position `scan` adds."""


def scan(lines: Sequence[tuple[str, int]], path: str) -> list[Token]:
    source, numbers = _join(lines)
    tokens: list[Token] = []
    add = tokens.append
    row = row_start = brackets = 0
    line, starts_line = numbers[0], True
    for match in _TOKEN.finditer(source):
        group: Any = match.lastindex
        text = match[group]
        column = match.start(group) - row_start + 1
        try:
            if group == _OPERATOR:
                if text in "([{":
                    brackets += 1
                elif text in ")]}":
                    if not brackets:
                        raise _Invalid(f"unexpected '{text}'")
                    brackets -= 1
                add(Token(text, None, line, column))
            elif group == _WORD:
                if text == "end":
                    add(Token(OUTDENT, text, line, column))
                    continue
                if text in KEYWORDS or text in RESERVED:
                    if starts_line and text in ("else", "elif"):
                        add(Token(OUTDENT, text, line, column))
                    add(Token(text, None, line, column))
                else:
                    add(Token(NAME, text if text.isascii() else _name(text), line, column))
            elif group == _LINE_END:
                if text == "\n" and not brackets and not starts_line:
                    add(Token(NEWLINE, None, line, column))
                    starts_line = True
                row += 1
                line, row_start = numbers[row], match.end()
                continue
            elif group == _STRING:
                add(Token(STRING, _string(text), line, column))
                if "\n" in text:
                    row += text.count("\n")
                    line, row_start = numbers[row], match.start(group) + text.rindex("\n") + 1
            elif group == _NUMBER:
                number = _number(text)
                add(Token(INT if type(number) is int else FLOAT, number, line, column))
            elif text:
                raise _Invalid(_stray(source[match.start(group) :]))
            else:
                break
        except _Invalid as error:
            raise CompileError(error.args[0], path, line, column) from None
        starts_line = False
    tokens += [Token(EOF, None, line, 0)] * 2  # The parser looks one token ahead.
    return tokens


def spans(source: str) -> Iterator[tuple[int, int]]:
    """Where each token lies. It refuses nothing, so it serves for code that is being typed."""
    for match in _TOKEN.finditer(source):
        group: Any = match.lastindex
        if match[group] and group != _LINE_END:
            yield match.span(group)


def _join(lines: Sequence[tuple[str, int]]) -> tuple[str, list[int]]:
    """The text that ytt scans, and the file's line number for each of its rows."""
    rows: list[str] = []
    numbers: list[int] = []
    continued = False
    for text, number in lines:
        row = text if continued else _INDENT.sub("", text, 1)
        continued = text.endswith("\\")
        if "\r" in row:
            row = row.removesuffix("\r").replace("\r", "\n")
        rows.append(row)
        numbers += [number] * (row.count("\n") + 1)
    return "\n".join(rows), numbers or [1]


def _name(text: str) -> str:
    if text[0] != HOST_PREFIX:
        for point in unicode.code_points(text):
            if not point.isascii() and not unicode.is_letter(point):
                raise _Invalid(_unexpected(point))
    return text


def _unexpected(point: str) -> str:
    return f"unexpected input character '{quote(utf8.encode(point))[1:-1]}'"


def _stray(rest: str) -> str:
    if rest[0] == "\\":
        return "stray backslash in program"
    if rest[0] in "\"'":
        at_end = rest.startswith(rest[0] * 3) or "\n" not in rest
        return f"unexpected {'EOF' if at_end else 'newline'} in string"
    return _unexpected(rest[0])


def _string(text: str) -> str:
    raw = text[0] == "r"
    quotes = 3 if text.startswith(text[-1] * 3, raw) else 1
    body = text[raw + quotes : -quotes]
    return body if raw or "\\" not in body else _ESCAPE.sub(_unescape, body)


def _unescape(match: re.Match[str]) -> str:
    octal, hexadecimal, other = match.groups()
    if other:
        return _SIMPLE_ESCAPES.get(other, match[0])
    if octal and int(octal, 8) < 256:
        return chr(int(octal, 8))
    if hexadecimal and len(hexadecimal) < 3:
        raise _Invalid(f"truncated escape sequence {match[0]}")
    if hexadecimal and re.fullmatch("x[0-9a-fA-F]{2}", hexadecimal):
        return chr(int(hexadecimal[1:], 16))
    raise _Invalid(f"invalid escape sequence {match[0]}")


def _number(text: str) -> int | float:
    if text.isdigit():
        if text[0] == "0" and text.strip("0"):
            if "8" in text or "9" in text:
                raise _Invalid("invalid int literal")
            raise _Invalid(f"obsolete form of octal literal; use 0o{text[1:]}")
        return parse_digits(text, 10)
    if text[1].lower() in _BASES:
        base, name = _BASES[text[1].lower()]
        if len(text) == 2:
            raise _Invalid(f"invalid {name} literal")
        number = int(text[2:], base)
        if base != 16 and number >= 1 << 63:
            raise _Invalid("invalid int literal")
        return number
    if text[-1] in "eE+-" or float(text) == float("inf"):
        raise _Invalid("invalid float literal")
    return float(text)
