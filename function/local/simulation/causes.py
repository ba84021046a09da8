"""Guesses which of the templates' reads a document uses.

A trace tells the line of each read, but not where its value went. A read is likelier the nearer it
stands to the document, and the more words it shares with the document's name and with its `needs`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable

from function.local.reconcile import Traced
from function.local.simulation.providers import OUTSIDE, Seen
from function.local.simulation.rounds import Round

_WAITS_FOR = "waits for "
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def dependencies(waits: str) -> list[str]:
    """The names in the reason of a resource that waits by `depends-on`."""
    return waits.removeprefix(_WAITS_FOR).split(", ") if waits.startswith(_WAITS_FOR) else []


class Nearness:
    """Of reads to one document."""

    def __init__(self, document: Traced, last: Round) -> None:
        self._document = document
        self._place = place = document.step.step, document.file
        starts = [
            each.line for each in last.traced.values() if (each.step.step, each.file) == place
        ]
        self._end = min((line for line in starts if line > document.line), default=math.inf)
        self._words = _words(f"{document.name} {document.waits}")

    def sorted(self, reads: Iterable[Seen]) -> list[Seen]:
        def distance(seen: Seen) -> tuple[int, ...]:
            lines = min(
                abs(line - self._document.line) for line in self._lines(seen) or [seen.read.line]
            )
            return not self.precedes(seen), -self.shared_words(seen), lines

        return sorted(reads, key=distance)

    def precedes(self, seen: Seen) -> bool:
        """Whether the read stands in the document, or before it in its file."""
        return any(line < self._end for line in self._lines(seen)[-1:])

    def _lines(self, seen: Seen) -> list[int]:
        """Those of the read and of its calls that are in the document's file."""
        return [line for file, line in seen.lines if (seen.step.step, file) == self._place]

    def shared_words(self, seen: Seen) -> int:
        is_field = seen.key == OUTSIDE and seen.path
        return len(self._words & _words(seen.path[-1] if is_field else seen.read.name))


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}
