"""Cuts YAML into pieces without parsing it. The pieces, in their order, are the whole text."""

from __future__ import annotations

import re
from collections.abc import Iterator

_ITEMS = re.compile(r"^items:\r?\n(?=( *)- )", re.MULTILINE)
_AFTER_ITEMS = re.compile(r"\n(?=[^\s#])(?!- )|\Z")


def documents(text: str) -> Iterator[str]:
    """Each begins with its `---`, if it has one."""
    return _cut(text, r"---(?:\s|\Z)", 0, len(text))


def list_items(document: str) -> tuple[str, Iterator[str], str]:
    """Of a List, as `kubectl get` prints it: the text above its items, each item, and the rest.

    Any other document is all above. An item is no YAML alone if it uses another's anchor.
    """
    if not (key := _ITEMS.search(document)):
        return document, iter(()), ""
    start, end = key.end(), next(_AFTER_ITEMS.finditer(document, key.end())).end()
    return document[:start], _cut(document, f"{key[1]}- ", start, end), document[end:]


def _cut(text: str, line_start: str, start: int, end: int) -> Iterator[str]:
    for found in re.compile(rf"\n(?={line_start})").finditer(text, start, end):
        yield text[start : found.end()]
        start = found.end()
    yield text[start:end]
