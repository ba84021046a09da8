"""The comments of a Composition, to be handed out once each."""

from __future__ import annotations

import re
from typing import Any

import yaml

from function.manifests.nodes import find_comments, json_values
from function.manifests.reader import Manifest


class Comments:
    """Lines count from 0, as the marks of YAML's nodes do."""

    def __init__(self, text: str = "") -> None:
        self.lines = text.split("\n")
        self.columns: dict[int, int] = {}
        """Where each line's comment begins, until it is taken."""
        line = counted = 0
        for found in () if json_values(text) else find_comments(text):
            line += text.count("\n", counted, found.start())
            self.columns[line], counted = len(self.lines[line]) - len(found[0]), found.start()

    def _take(self, number: int) -> str:
        """As a comment of ytt's. It is cut from `lines`."""
        line, column = self.lines[number], self.columns.pop(number)
        self.lines[number] = line[:column].rstrip()
        return "#!" + re.sub(r"^#!?", "", line[column:]).rstrip()

    def _is_alone(self, number: int) -> bool:
        return not self.lines[number][: self.columns.get(number)].strip()

    def above(self, number: int) -> list[str]:
        """Those on lines of their own, since the last line that has more."""
        first = min(number, len(self.lines))
        while first > 0 and self._is_alone(first - 1):
            first -= 1
        return self.between(first, number - 1)

    def between(self, first: int, last: int) -> list[str]:
        return [self._take(number) for number in range(first, last + 1) if number in self.columns]

    def within(self, written: Manifest) -> list[str]:
        """What is left of those above a map and in it."""
        return self.above(written.line - 1) + self.between(written.line - 1, last_line(written))


def last_line(written: Any) -> int:
    """Where the last value of a map or a node begins. A block's own end lies past any comments."""
    if isinstance(written, Manifest):
        ends = (last_line(node) for pair in written.nodes.values() for node in pair)
        return max(ends, default=written.line - 1)
    if isinstance(written, yaml.ScalarNode) or written.flow_style or not written.value:
        is_block = getattr(written, "style", None) in ("|", ">")
        return int(written.end_mark.line - (is_block and written.end_mark.column == 0))
    last = written.value[-1]
    return max(map(last_line, last if isinstance(last, tuple) else [last]))
