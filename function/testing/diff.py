"""Compares two outputs document by document, whatever their order and their YAML style."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from function.local.scenario import RESOURCE_NAME
from function.manifests import writer
from function.manifests.editing import same
from function.manifests.reader import field

CONTEXT_LINES = 3


class Piece(NamedTuple):
    """A part of a report's line. A terminal can show its role in colour."""

    text: str
    role: Literal["plain", "title", "left", "right"] = "plain"


Line = Sequence[Piece]
ROLES: dict[str, Literal["left", "right"]] = {"-": "left", "+": "right"}


def by_title(documents: Iterable[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """Give each document a title that is its own, and that survives a change of its content."""
    titled = {}
    seen: Counter[str] = Counter()
    for document in documents:
        if name := field(document, "metadata", "annotations", RESOURCE_NAME):
            title = f'resource "{name}"'
        else:
            place = filter(None, (field(document, "metadata", k) for k in ("namespace", "name")))
            title = f"{document['kind']} {'/'.join(place)}".strip()
        seen[title] += 1
        titled[title if seen[title] == 1 else f"{title} #{seen[title]}"] = document
    return titled


def differences(
    left: Iterable[Mapping[str, Any]], right: Iterable[Mapping[str, Any]], names: tuple[str, str]
) -> list[Line]:
    """The lines of a report, or none if the outputs are equal. `names` says what each side is."""
    before, after = by_title(left), by_title(right)
    lines: list[Line] = []
    for title in before | after:
        old, new = before.get(title), after.get(title)
        if same(old, new):
            continue
        state = "differs" if old and new else f"is only {names[0] if old else names[1]}"
        lines.append([Piece(f"{title} {state}", "title")])
        lines += ([Piece(text, ROLES.get(text[0], "plain"))] for text in _diff(old, new))
    legend = [Piece(f"- {names[0]}", "left"), Piece("  "), Piece(f"+ {names[1]}", "right")]
    return [legend, *lines] if lines else []


def _diff(old: Any, new: Any) -> list[str]:
    """Changed lines, with a few neighbours and every parent key, so that the field is plain."""
    sides = [writer.dump(side, fold=False).splitlines() if side else [] for side in (old, new)]
    marked = []
    for tag, i1, i2, j1, j2 in difflib.SequenceMatcher(a=sides[0], b=sides[1]).get_opcodes():
        marked += [(" " if tag == "equal" else "-", text) for text in sides[0][i1:i2]]
        marked += [("+", text) for text in sides[1][j1:j2] if tag != "equal"]
    shown: set[int] = set()
    parents: list[tuple[int, int]] = []
    for index, (mark, text) in enumerate(marked):
        # An array is not indented under its key, so "- " counts as half a level.
        indent = 2 * (len(text) - len(text.lstrip())) + text.lstrip().startswith("- ")
        while parents and parents[-1][0] >= indent:
            parents.pop()
        if mark != " ":
            shown.update(line for _, line in parents)
            shown.update(range(index - CONTEXT_LINES, index + CONTEXT_LINES + 1))
        parents.append((indent, index))
    lines = []
    for index, (mark, text) in enumerate(marked):
        if index in shown:
            lines.append(f"{mark} {text}")
        elif index - 1 in shown:
            lines.append("  ...")
    return lines
