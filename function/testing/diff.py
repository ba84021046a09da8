"""Compares two outputs document by document, whatever their order and their YAML style."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import click

from function.local.scenario import RESOURCE_NAME
from function.manifests import writer as stream
from function.manifests.reader import field

CONTEXT_LINES = 3
COLOURS = {"-": "red", "+": "green"}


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


def same(left: Any, right: Any) -> bool:
    """Equality as in JSON, where 1 is 1.0 and is not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(v, right[k]) for k, v in left.items())
    if isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(map(same, left, right))
    return bool(left == right) and isinstance(left, bool) == isinstance(right, bool)


def differences(
    left: Iterable[Mapping[str, Any]], right: Iterable[Mapping[str, Any]], names: tuple[str, str]
) -> list[str]:
    """The lines of a report, or none if the outputs are equal. `names` says what each side is."""
    before, after = by_title(left), by_title(right)
    lines = []
    for title in before | after:
        old, new = before.get(title), after.get(title)
        if same(old, new):
            continue
        state = "differs" if old and new else f"is only {names[0] if old else names[1]}"
        lines.append(click.style(f"{title} {state}", bold=True))
        lines += (
            click.style(t, fg=COLOURS[t[0]]) if t[0] in COLOURS else t for t in _diff(old, new)
        )
    legend = f"{click.style('- ' + names[0], fg='red')}  {click.style('+ ' + names[1], fg='green')}"
    return [legend, *lines] if lines else []


def _diff(old: Any, new: Any) -> list[str]:
    """Changed lines, with a few neighbours and every parent key, so that the field is plain."""
    sides = [stream.dump(side, fold=False).splitlines() if side else [] for side in (old, new)]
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
