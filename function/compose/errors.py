"""The error of this layer."""

import difflib
from collections.abc import Iterable


class ComposeError(Exception):
    """A mistake in a request, a template or a setting. Its text says where, and what to do."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A suggestion to append to a message, or nothing if no choice is close."""
    folded = {choice.lower(): choice for choice in sorted(choices)}
    close = difflib.get_close_matches(word.lower(), folded, n=1)
    return f' (did you mean "{folded[close[0]]}"?)' if close else ""
