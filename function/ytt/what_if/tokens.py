"""The strings that stand for unknown values, and where each came from.

A list or a map whose size is not known is *open*: it has a *rest* token as an item or a key, which
stands for any number of further ones. In a map, those may have replaced the keys before it.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable, Iterator
from typing import Any, NamedTuple

from function.starlark.structs import Struct
from function.ytt.fragment import Fragment

# Only letters and digits, which no encoder escapes.
_START = "unknown7f3a"
_TOKEN = re.compile(rf"{_START}(\d+)([xr])")
_MAX_PATH = 16


class Origin(NamedTuple):
    """The host's name for something unknown, and the keys that a template looked up in it."""

    source: Hashable
    path: tuple[str | int, ...] = ()


class Entry(NamedTuple):
    origins: frozenset[Origin]

    question: int
    """Tokens that differ only by `not` have one, so that a run answers them alike."""

    is_negated: bool = False


class Tokens:
    """Equal operations on equal operands give one token."""

    def __init__(self) -> None:
        self._entries: list[Entry] = []
        self._numbers: dict[Hashable, int] = {}

    def new(self, origin: Origin) -> str:
        return self._token(origin, frozenset([origin]))

    def derived(self, operation: Hashable, texts: Iterable[str]) -> str:
        """The result of an operation on strings that hold tokens."""
        texts = tuple(texts)
        return self._token((operation, texts), self.origins(texts))

    def below(self, text: str, key: Any) -> str:
        step = () if is_unknown(key) or type(key) not in (str, int) else (key,)
        origins = frozenset(
            Origin(source, (*path, *step)[:_MAX_PATH]) for source, path in self.origins([text])
        )
        return self._token(("below", text, repr(key)), origins)

    def called(self, text: str, args: tuple[Any, ...]) -> str:
        """The result of a method. Only `get` leads further down a path."""
        key = args[:1] if args and type(args[0]) is str and not is_unknown(args[0]) else ()
        origins = frozenset(
            Origin(source, (*path[:-1], *(key if path[-1:] == ("get",) else ())))
            for source, path in self.origins([text])
        )
        return self._token(("called", text, *(repr(each)[:80] for each in args)), origins)

    def negated(self, text: str) -> str:
        entry = self.entry(text)
        assert entry
        key = "not", entry.question, entry.is_negated
        return self._add(key, entry._replace(is_negated=not entry.is_negated))

    def rest(self, text: str) -> str:
        return self.derived("rest", [text])[:-1] + "r"

    def entry(self, text: str) -> Entry | None:
        """None unless the text is one token and no more."""
        found = _TOKEN.fullmatch(text)
        return self._entry(found[1]) if found else None

    def origins(self, texts: Iterable[str]) -> frozenset[Origin]:
        entries = (self._entry(number) for text in texts for number, _ in _TOKEN.findall(text))
        return frozenset().union(*(entry.origins for entry in entries if entry))

    def _entry(self, digits: str) -> Entry | None:
        """A user's own text can look like a token."""
        number = int(digits[:12])
        return self._entries[number] if number < len(self._entries) else None

    def _token(self, key: Hashable, origins: frozenset[Origin]) -> str:
        return self._add(key, Entry(origins, len(self._entries)))

    def _add(self, key: Hashable, entry: Entry) -> str:
        number = self._numbers.setdefault(key, len(self._entries))
        if number == len(self._entries):
            self._entries.append(entry)
        return f"{_START}{number}x"


def is_unknown(value: Any) -> bool:
    """Whether it is a string of which some part is not known."""
    return type(value) is str and _START in value


def is_rest(value: Any) -> bool:
    return type(value) is str and value.startswith(_START) and value.endswith("r")


def known_start(text: str) -> str:
    return text.partition(_START)[0]


def rest_of(value: Any) -> str | None:
    """The token that makes a container open. Any unknown key does so for a map."""
    if (keys := keys_of(value)) is not None:
        return next(filter(is_unknown, keys), None)
    items = value.tree if type(value) is Fragment else value
    return next(filter(is_rest, items), None) if isinstance(items, list | tuple) else None


def key_over(entries: Iterable[Any], key: Any) -> str | None:
    """The unknown key of a map that may be this key, and so have given it its value."""
    found = None
    for each in entries:
        if is_unknown(each):
            found = each
        elif each == key:
            found = None
    return found


def keys_of(value: Any) -> Iterable[Any] | None:
    """None unless it is a map of some kind."""
    if type(value) is Fragment:
        value = value.tree
    if type(value) is Struct:
        return value.attr_names()
    return value if isinstance(value, dict) else None


def unknowns_in(value: Any) -> Iterator[str]:
    """At any depth of a template's value, or of a tree."""
    pending, seen = [value], set()
    while pending:
        value = pending.pop()
        if type(value) is str:
            if _START in value:
                yield value
        elif id(value) not in seen:
            seen.add(id(value))
            if type(value) is Fragment:
                pending.append(value.tree)
            elif type(value) is Struct:
                pending.append(vars(value))
            elif isinstance(value, dict):
                pending += (*value, *value.values())
            elif isinstance(value, list | tuple):
                pending += value
