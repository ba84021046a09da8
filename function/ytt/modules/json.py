"""`@ytt:json`. Decoding gives floats for numbers, sorts keys, and has ytt's words for errors."""

from __future__ import annotations

import json
import math
import re
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.text import quote
from function.starlark.unicode import code_points
from function.starlark.utf8 import encode
from function.starlark.values import Dict, List
from function.ytt.convert import take
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import (
    Stateless,
    check_names,
    exported,
    indent,
    string,
    switch,
)
from function.ytt.yaml.syntax import YamlError
from function.ytt.yaml.writer import json_text

_MAX_DEPTH = 10_000
_SPACE = re.compile(r"[ \t\r\n]*")
_STRING_START = re.compile(r'"(?>[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+')
_ESCAPE_START = re.compile(r"\\(u[0-9a-fA-F]*)?")
_NUMBER_START = re.compile(
    r"-?(?:(?:0|[1-9][0-9]*)(?:\.(?![0-9])|(?:\.[0-9]+)?([eE][-+]?[0-9]*)?))?"
)
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_LITERALS = {"t": ("true", True), "f": ("false", False), "n": ("null", None)}


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.position = 0
        self.overflow = ""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self.text, self.position)
        assert match
        self.position = match.end()
        return match

    def peek(self) -> str:
        """The next character that is no space, or "" at the end."""
        character = self.text[self.position : self.position + 1]
        if character <= " ":
            self.take(_SPACE)
            return self.text[self.position : self.position + 1]
        return character

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self.position += found
        return found

    def value(self, depth: int) -> Any:
        first = self.peek()
        if first == '"':
            return self.string()
        if first == "-" or "0" <= first <= "9":
            return self.number()
        if first in _LITERALS:
            return self.literal(*_LITERALS[first])
        if first not in ("[", "{"):
            raise self.unexpected("looking for beginning of value")
        if depth > _MAX_DEPTH:
            raise self.unexpected("exceeded max depth")
        self.position += 1
        return self.array(depth + 1) if first == "[" else self.object(depth + 1)

    def array(self, depth: int) -> List:
        items = List()
        while not self.skip("]"):
            if items and not self.skip(","):
                raise self.unexpected("after array element")
            items.append(self.value(depth))
        return items

    def object(self, depth: int) -> Dict:
        fields: dict[str, Any] = {}
        while not self.skip("}"):
            if fields and not self.skip(","):
                raise self.unexpected("after object key:value pair")
            if self.peek() != '"':
                raise self.unexpected("looking for beginning of object key string")
            key = self.string()
            if not self.skip(":"):
                raise self.unexpected("after object key")
            fields[key] = self.value(depth)
        return Dict(sorted(fields.items()))

    def string(self) -> str:
        start = self.take(_STRING_START)[0]
        following = self.text[self.position : self.position + 1]
        if following == "\\":
            unicode = self.take(_ESCAPE_START)[1]
            place = "\\u hexadecimal character escape" if unicode else "string escape code"
            raise self.unexpected(f"in {place}", at_end=" ")
        if following != '"':
            raise self.unexpected("in string literal")
        self.position += 1
        if start.isascii() and "\\" not in start:
            return start[1:]
        return encode(_LONE_SURROGATE.sub("\ufffd", json.loads(code_points(start) + '"')))

    def number(self) -> float:
        text, exponent = self.take(_NUMBER_START).group(0, 1)
        if not text[-1].isdigit():
            part = (
                "in exponent of" if exponent else "in" if text == "-" else "after decimal point in"
            )
            raise self.unexpected(f"{part} numeric literal", at_end=" ")
        number = float(text)
        if math.isinf(number):
            self.overflow = self.overflow or text
        return number

    def literal(self, word: str, value: bool | None) -> bool | None:
        for letter in word:
            if not self.text.startswith(letter, self.position):
                raise self.unexpected(f"in literal {word} (expecting '{letter}')", at_end=" ")
            self.position += 1
        return value

    def unexpected(self, place: str, at_end: str = "") -> StarlarkError:
        character = self.text[self.position : self.position + 1] or at_end
        if not character:
            return StarlarkError("unexpected end of JSON input")
        shown = {"'": "\\'", '"': '"'}.get(character) or quote(encode(character))[1:-1]
        hint = f"at byte {self.position + 1} of the JSON text"
        return StarlarkError(f"invalid character '{shown}' {place}", hint)


@exported("json.encode", 1, keywords=True)
def _encode(options: dict[str, Any], value: Any) -> str:
    check_names(options, "indent", "escape_html")
    tree = take(value)
    try:
        return json_text(tree, indent(options), escape_html=switch(options, "escape_html", True))
    except YamlError as error:
        if error.wording is None:
            raise Refusal(f"json.encode: {error.message}") from None
        raise StarlarkError(error.wording) from None


@exported("json.decode", 1)
def _decode(text: Any) -> Any:
    reader = _Reader(string(text))
    value = reader.value(1)
    if reader.peek():
        raise reader.unexpected("after top-level value")
    if reader.overflow:
        raise StarlarkError(
            f"json: cannot unmarshal number {reader.overflow} into Go value of type float64"
        )
    return value


JSON = Stateless("json", _encode, _decode)
