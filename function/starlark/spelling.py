"""Finds the name that a misspelt one was meant to be."""

from collections.abc import Iterable

from function.wording import Advice

_LONGEST = 200
"""Longer names get no suggestion, because comparing two takes the product of their lengths."""


def nearest(name: str, candidates: Iterable[str]) -> str | None:
    """The first closest candidate within half the name's length, ignoring case and underscores.

    ytt puts this in messages that templates can read, so the rule is ytt's.
    """
    if len(name) > _LONGEST:
        return None
    name = _fold(name)
    best, least = None, (len(name) + 1) // 2
    for candidate in candidates:
        folded = _fold(candidate)
        if abs(len(folded) - len(name)) < least and (edits := _distance(name, folded)) < least:
            best, least = candidate, edits
    return best


def suggestion(name: object, candidates: Iterable[object]) -> Advice | None:
    """A hint that names the nearest candidate. It is empty if none is near."""
    if type(name) is not str:
        return None
    found = nearest(name, (each for each in candidates if type(each) is str))
    return Advice("" if found is None else f"did you mean {found}?", name, found)


def _fold(name: str) -> str:
    return name.replace("_", "").lower()


def _distance(left: str, right: str) -> int:
    above = list(range(len(right) + 1))
    for i, a in enumerate(left, 1):
        row = [i]
        for j, b in enumerate(right):
            row.append(min(above[j] + (a != b), above[j + 1] + 1, row[j] + 1))
        above = row
    return above[-1]
