"""Finds the fields in which an object differs from what a case expects of it, and shows them."""

from __future__ import annotations

import difflib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from function.kube.objects import ABSENT, field, same
from function.local.composed import key_of
from function.wording import count, did_you_mean

FieldPath = tuple[str | int, ...]

WIDEST_VALUE = 300


class Line(NamedTuple):
    """Of a report. A terminal can show the role of its text in colour."""

    text: str
    role: Literal["plain", "heading", "title", "left", "right"] = "plain"
    aside: str = ""

    def __str__(self) -> str:
        return self.text + self.aside


def by_title(documents: Iterable[Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """Give each document a title that is its own, and that survives a change of its content."""
    titled = {}
    seen: Counter[str] = Counter()
    for document in documents:
        if name := key_of(document):
            title = f'resource "{name}"'
        else:
            place = filter(None, (field(document, "metadata", k) for k in ("namespace", "name")))
            title = f"{document['kind']} {'/'.join(place)}".strip()
        seen[title] += 1
        titled[title if seen[title] == 1 else f"{title} #{seen[title]}"] = document
    return titled


def compare(
    expected: Any, got: Any, *, subset: bool, path: FieldPath = ()
) -> Iterator[tuple[FieldPath, list[Line]]]:
    """As a `subset`, a map may have more keys than are expected, and null means absent.

    An array has the expected number of items either way.
    """
    if isinstance(expected, dict) and isinstance(got, dict):
        for key in expected if subset else expected | got:
            wanted: Any = expected.get(key, ABSENT)
            wanted = ABSENT if subset and wanted is None else wanted
            if key in got:
                yield from compare(wanted, got[key], subset=subset, path=(*path, key))
            elif not (subset and _only_absences(wanted)):
                advice = did_you_mean(key, got.keys() - expected.keys()) if subset else ""
                yield (*path, key), show(wanted, ABSENT, advice)
    elif isinstance(expected, list) and isinstance(got, list) and len(expected) == len(got):
        for index, pair in enumerate(zip(expected, got, strict=True)):
            yield from compare(*pair, subset=subset, path=(*path, index))
    elif not same(expected, got):
        yield path, show(expected, got)


def absences(expected: Any, path: FieldPath = ()) -> Iterator[FieldPath]:
    """The fields that are expected to be absent."""
    if isinstance(expected, dict):
        for key, item in expected.items():
            yield from [(*path, key)] if item is None else absences(item, (*path, key))
    elif isinstance(expected, list):
        for index, item in enumerate(expected):
            yield from absences(item, (*path, index))


def _only_absences(expected: Any) -> bool:
    """Whether it holds of a field that is not there."""
    if isinstance(expected, dict):
        return bool(expected) and all(map(_only_absences, expected.values()))
    return expected is None or expected is ABSENT


def show(expected: Any, got: Any, advice: str = "") -> list[Line]:
    """The lines under a failure's title. Of a text of several lines, only those that differ."""
    if isinstance(expected, str) and isinstance(got, str) and "\n" in expected and "\n" in got:
        changed = list(difflib.unified_diff(expected.split("\n"), got.split("\n"), n=0))
        return [
            (expected_line if line[0] == "-" else got_line)(_json(line[1:]))
            for line in changed[2:]
            if line[0] in "-+"
        ]
    return [expected_line(_value(expected)), got_line(_value(got), advice)]


def expected_line(text: str) -> Line:
    return Line(f"  expected: {text}", "left")


def got_line(text: str, advice: str = "") -> Line:
    return Line(f"  got:      {text}", "right", advice)


def _value(value: Any) -> str:
    if value is ABSENT:
        return "absent"
    text = _json(value)
    if isinstance(value, dict | list) and len(text) > WIDEST_VALUE:
        text = f"{text[:WIDEST_VALUE]}..."
    if isinstance(value, list) and value:
        text = f"{count(len(value), 'item')}, {text}"
    return text


def _json(value: Any) -> str:
    """JSON tells "1" from 1. Crossplane's numbers are doubles, so a whole one loses its `.0`."""
    whole = json.loads(json.dumps(value), parse_float=lambda text: _whole(float(text)))
    return json.dumps(whole, ensure_ascii=False)


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
