"""Suggests the word that a misspelt one was meant to be.

Templates can read some of the engine's suggestions, so `starlark.spelling` keeps ytt's own rule.
"""

import difflib
from collections.abc import Iterable


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The closest choice in any case, if one is close."""
    folded = {choice.lower(): choice for choice in sorted(choices)}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return folded[close[0]] if close else None


def is_slip(word: str, meant: str) -> bool:
    """Whether they differ only by case, by one letter, or by two that changed places."""
    one, other = word.lower(), meant.lower()
    for _ in "start", "end":
        while one and one[0] == other[:1]:
            one, other = one[1:], other[1:]
        one, other = one[::-1], other[::-1]
    return max(len(one), len(other)) <= 1 or (len(one) == 2 and one == other[::-1])


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing if no choice is close."""
    found = nearest(word, choices)
    return "" if found is None else f' (did you mean "{found}"?)'
