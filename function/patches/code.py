"""Starlark as text: values that may be missing, and the names that a template gives to some.

Whether a value needs a name is known only when the whole template is written. Until then code
holds a mark in its place. `Names.finish` turns the mark into a variable if a condition tests the
value, and otherwise into the value's own code, which then stands where it is used.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from function.starlark.builtins import UNIVERSE
from function.starlark.scanner import KEYWORDS, RESERVED

WIDTH = 80
HELPERS = "helpers.star"

_MARK = re.compile("\0([?!@])([^\0]+)\0")
_MODULES = {
    "xp": "@crossplane:crossplane.star",
    **{
        name: f"@ytt:{name}"
        for name in ("base64", "data", "json", "overlay", "regexp", "sha256", "template", "yaml")
    },
}
_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t"}
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"' + r"|'[^']*'")


@dataclass(frozen=True)
class Value:
    """What a patch gives. `code` may be evaluated only where all the `guards` hold."""

    code: str
    guards: tuple[str, ...] = ()

    type: str | None = None
    """As in OpenAPI, or `int64` for a number that Go holds as one, or `strings` for such a list."""

    is_total: bool = False
    """Whether `code` needs no guard, and is None exactly when the value is missing."""

    lookup: str | None = None
    """For a plain read, the call up to its last argument, which is the default."""

    text: str | None = None
    """For a format of several lines, the same as a templated string."""

    has_nulls: bool = False
    """Whether it may be null or hold nulls, which the resource must get."""

    is_filled: bool = False
    """Whether it is a string that cannot be empty."""

    is_status: bool = False
    """Whether it comes from a status, which can be lost."""

    def giving(self, code: str, type: str | None, **facts: Any) -> Value:
        """What a transform makes of it."""
        return Value(code, self.guards, type, is_status=self.is_status, **facts)

    def or_else(self, fallback: str, known: Iterable[str] = ()) -> str:
        """An expression that is always valid. `known` has the guards that hold already."""
        guards = [guard for guard in self.guards if guard not in known]
        if not guards or (self.is_total and fallback == "None"):
            return self.code
        if self.lookup:
            return f"{self.lookup}, {fallback})"
        return f"{self.code} if {' and '.join(guards)} else {fallback}"


def use(name: str) -> str:
    """The name of a module or a helper, which the template then loads."""
    return f"\0@{name}\0"


XP = use("xp")


def call(name: str, *arguments: str) -> str:
    return f"{use(name)}({', '.join(arguments)})"


def operand(code: str) -> str:
    """In brackets if it has an operator outside of all brackets."""
    bare = _STRING.sub("", code)
    while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", "", bare)) != bare:
        bare = shorter
    return f"({code})" if " " in bare else code


def width(code: str) -> int:
    """Roughly, since a mark's text is not known yet."""
    return len(_MARK.sub(lambda mark: mark[2] if mark[1] == "@" else " " * 20, code))


def literal(value: Any) -> str:
    """Plain data as Starlark, whose strings are bytes and have no `\\u`."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if not isinstance(value, str):
        return repr(value)
    if '"' in value and value.isprintable() and not {"'", "\\"} & set(value):
        return f"'{value}'"
    return '"' + "".join(map(_escaped, value)) + '"'


def _escaped(letter: str) -> str:
    if letter in _ESCAPES or letter.isprintable():
        return _ESCAPES.get(letter, letter)
    return "".join(f"\\x{byte:02x}" for byte in letter.encode())


def listed(opening: str, items: Sequence[str], closing: str) -> str:
    """On one line if it fits, and otherwise with a line for each item."""
    line = opening + ", ".join(items) + closing
    if width(line) <= WIDTH - 10 and "\n" not in line:
        return line
    lines = "".join("  " + item.replace("\n", "\n  ") + ",\n" for item in items)
    return f"{opening}\n{lines}{closing}"


def spread(value: Any) -> str:
    """A literal for a variable, which may take several lines."""
    if isinstance(value, dict):
        return listed("{", [f"{literal(k)}: {spread(v)}" for k, v in value.items()], "}")
    return listed("[", list(map(spread, value)), "]") if isinstance(value, list) else literal(value)


def is_identifier(name: str) -> bool:
    is_word = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) is not None
    return is_word and name not in KEYWORDS and name not in RESERVED and name != "end"


def _snake_case(words: Sequence[str]) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", " ".join(words))
    return "_".join(re.findall(r"[a-z0-9]+", spaced.lower()))


@cache
def _helpers() -> dict[str, str]:
    """Each function of the file, with the comment above it."""
    text = resources.files(__package__).joinpath(HELPERS).read_text()
    found = re.finditer(r"^(?:#.*\n)*def (\w+)\((?:.*\n)*?end\n", text, re.MULTILINE)
    return {each[1]: each[0] for each in found}


class _Variable(NamedTuple):
    words: Sequence[str]
    """What it could be called. The last word is tried first, then the last two, and so on."""

    code: str
    """The statements that define it, in which `SELF` is its name."""


SELF = "\0\0"
_ASSIGN = f"{SELF} = "


class Names:
    def __init__(self) -> None:
        self._variables: list[_Variable] = []
        self._marks_by_code: dict[str, str] = {}

    def reserve(self, words: Sequence[str], statements: str = "") -> str:
        """A name of its own. With no statements, the caller writes what it names."""
        self._variables.append(_Variable(words, statements))
        return f"\0!{len(self._variables) - 1}\0"

    def define(self, words: Sequence[str], statements: str) -> str:
        """The same statements get the same name."""
        if statements not in self._marks_by_code:
            self._marks_by_code[statements] = self.reserve(words, statements)
        return self._marks_by_code[statements]

    def variable(self, words: Sequence[str], code: str) -> str:
        return self.define(words, _ASSIGN + code)

    def optional(self, words: Sequence[str], code: str, **facts: Any) -> Value:
        """A value from code that gives None when it is missing."""
        name = self.variable(words, code)
        mark = name if "\n" in code else name.replace("!", "?")
        return Value(mark, (f"{name} != None",), is_total=True, **facts)

    def lookup(self, words: Sequence[str], call: str, **facts: Any) -> Value:
        """The same for a plain read. `call` lacks only its default, and its closing bracket."""
        return self.optional(words, f"{call})", lookup=call, **facts)

    def _marks(self, text: str) -> Iterator[re.Match[str]]:
        """Those of a text, and of the variables that it needs."""
        texts, seen = [text], set()
        while texts:
            for mark in _MARK.finditer(texts.pop().replace(SELF, "")):
                yield mark
                if mark[1] != "@" and mark[2] not in seen:
                    seen.add(mark[2])
                    texts.append(self._variables[int(mark[2])].code)

    def finish(self, heading: str, sections: Sequence[str]) -> tuple[str, str]:
        """The template, and the file of the helpers that it loads, which may be empty.

        A variable stands above the one section that needs it, or else at the top.
        """
        marks = [list(self._marks(section)) for section in sections]
        loaded = {mark[2] for each in marks for mark in each if mark[1] == "@"}
        named = sorted({int(mark[2]) for each in marks for mark in each if mark[1] == "!"})
        taken = {*_MODULES, *loaded, *UNIVERSE, "value", "item"}
        order = sorted(named, key=lambda number: bool(self._variables[number].code))
        names = {number: _free_name(self._variables[number].words, taken) for number in order}

        def resolved(text: str) -> str:
            return _MARK.sub(resolve, text)

        def resolve(mark: re.Match[str]) -> str:
            if mark[1] == "@":
                return mark[2]
            number = int(mark[2])
            return names.get(number) or resolved(self._variables[number].code.removeprefix(_ASSIGN))

        needs = [{int(mark[2]) for mark in each if mark[1] != "@"} for each in marks]
        shared, above = "", [""] * len(sections)
        for number in named:
            code = self._variables[number].code.replace(SELF, names[number])
            code = "".join(f"#@ {line}\n" for line in code.split("\n") if line)
            users = [index for index, each in enumerate(needs) if number in each]
            if len(users) == 1:
                above[users[0]] += code
            else:
                shared += code
        loads = "".join(f"#@ {line}\n" for line in _loads(loaded))
        parts = [heading, loads, shared, *map(str.__add__, above, sections)]
        return resolved("\n".join(filter(None, parts))), _library(loaded)


def _free_name(words: Sequence[str], taken: set[str]) -> str:
    names = [_snake_case(words[-count:]) for count in range(1, len(words) + 1)]
    last = names[-1] if is_identifier(names[-1]) else f"the_{names[-1]}".rstrip("_")
    names += [f"the_{last}"] * (last in UNIVERSE) + [last]
    names += [f"{last}_{number}" for number in range(2, len(taken) + 3)]
    name = next(name for name in names if is_identifier(name) and name not in taken)
    taken.add(name)
    return name


def _loads(loaded: set[str]) -> list[str]:
    lines = [f'load("{path}", "{name}")' for name, path in _MODULES.items() if name in loaded]
    if helpers := sorted(loaded & _helpers().keys()):
        lines.append(f"load({', '.join(map(literal, [HELPERS, *helpers]))})")
    return lines


def _library(loaded: set[str]) -> str:
    """The helpers that are loaded, and those that they call."""
    helpers = _helpers()
    waiting, needed = list(loaded & helpers.keys()), set()
    while waiting:
        if (name := waiting.pop()) not in needed:
            needed.add(name)
            waiting += set(re.findall(r"(?<![.\w])(\w+)\(", helpers[name])) & helpers.keys()
    functions = [text for name, text in helpers.items() if name in needed]
    modules = set(re.findall(r"\b(\w+)\.\w+\(", "".join(functions))) & _MODULES.keys()
    return "\n".join(filter(None, ["".join(f"{line}\n" for line in _loads(modules)), *functions]))
