"""Looks for a case's `error` in the message of a Fatal result.

A message quotes the template's lines, and a line such as `x.sise or fail("size is required")` holds
the text of an error that did not happen. So text that is only quoted is no match.
"""

from __future__ import annotations

import re
from typing import Literal

from function.local.pipeline import Fatal
from function.ytt.explain import quoted_source


def mismatch(wanted: str | None, got: Fatal | None) -> str | None:
    """Why a result is not what a case's `error` asks for. Without `error`, `wanted` is None."""
    if wanted is None:
        return got.message if got else None
    if got is None:
        return (
            "expected an error, but the render succeeded; if it should, remove the case's `error`"
        )
    wanted = " ".join(wanted.split())
    found = _find(wanted, got.reason)
    if found == "said":
        return None
    ask = f"expected an error that holds: {wanted}" if wanted else "`error` is empty"
    if found == "quoted":
        ask += "\nbut that text is only in a line of the template that this error quotes:"
    return f"{ask}\n{got.message}"


def _find(wanted: str, message: str) -> Literal["said", "quoted", "absent"]:
    """Where the message holds the text, white space aside."""
    quoted = quoted_source(message)
    words = list(re.finditer(r"\S+", message))
    text = " ".join(word[0] for word in words)
    # A letter for each character of `text`: "s" if the message itself says it.
    voices = " ".join(("q" if word.start() in quoted else "s") * len(word[0]) for word in words)
    if not wanted or wanted not in text:
        return "absent"
    starts = (found.start() for found in re.finditer(f"(?={re.escape(wanted)})", text))
    return "said" if any("s" in voices[at : at + len(wanted)] for at in starts) else "quoted"
