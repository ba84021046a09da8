"""Spells a step's input as YAML, and each template in it as a readable block if it can.

A YAML library would quote a whole template for one tab, or a space at a line's end. And
`pack --check` compares texts, so the spelling must not depend on a library's version.
"""

from __future__ import annotations

import re
from typing import Any

from function.manifests.writer import NEEDS_ESCAPE, flow
from function.ytt.yaml.scalars import resolve

_PLAIN = re.compile(r"(?:[A-Za-z_/]|[0-9](?=.*/))[\w./@-]*(?::[\w./@-]+)*", re.ASCII)


def entries(values: dict[str, Any], indent: int = 0) -> str:
    return "".join(" " * indent + _entry(key, value, indent) for key, value in values.items())


def _entry(key: str, value: Any, indent: int) -> str:
    """A block map's entry, from its key to its last line's end. The key stands at `indent`."""
    head, inner = f"{_scalar(key)}:", " " * (indent + 2)
    if isinstance(value, dict) and value:
        return f"{head}\n" + entries(value, indent + 2)
    if isinstance(value, str) and _is_for_a_block(value):
        return f"{head} {block(value, inner)}\n"
    return f"{head} {_scalar(value)}\n"


def _scalar(value: Any) -> str:
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and resolve(value) == value
    return str(value) if is_plain else flow(value)


def _is_for_a_block(text: str) -> bool:
    """Whether a block holds the text exactly, and is easier to read."""
    return bool(not NEEDS_ESCAPE.search(text) and text.strip(" \t\n") and {"\n", '"'} & {*text})


def block(text: str, margin: str) -> str:
    """A literal block, from its header on. `margin` is two spaces more than its key has."""
    header = "|"
    if text.lstrip("\n")[0] in " \t":
        header += "2"
    if not text.endswith("\n"):
        header += "-"
    elif text.endswith("\n\n"):
        header += "+"
    lines = text.removesuffix("\n").split("\n")
    return "\n".join([header, *(line and margin + line for line in lines)])
