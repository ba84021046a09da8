"""Spells values as YAML, the same on every machine, and each file as a readable block if it can."""

from __future__ import annotations

import json
import re
from typing import Any

from function.ytt.yaml.scalars import resolve

# What YAML refuses in a file, or may take for a line break or a byte order mark.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"(?:[A-Za-z_/]|[0-9](?=.*/))[\w./@-]*(?::[\w./@-]+)*", re.ASCII)


def entry(key: str, value: Any, indent: int) -> str:
    """A block map's entry, from its key to its last line's end. The key stands at `indent`."""
    head, inner = f"{_scalar(key)}:", " " * (indent + 2)
    if isinstance(value, dict) and value:
        return f"{head}\n" + "".join(inner + entry(k, v, indent + 2) for k, v in value.items())
    if isinstance(value, str) and (block := _literal(value, inner)):
        return f"{head} {block}"
    return f"{head} {_scalar(value)}\n"


def flow(value: Any, indent: int | None = None) -> str:
    """JSON that is also YAML."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return _NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _scalar(value: Any) -> str:
    is_plain = isinstance(value, str) and _PLAIN.fullmatch(value) and resolve(value) == value
    return str(value) if is_plain else flow(value)


def _literal(text: str, margin: str) -> str | None:
    """None if a block cannot hold the text exactly, or would be no easier to read."""
    if _NEEDS_ESCAPE.search(text) or not text.strip(" \t\n") or not {"\n", '"'} & {*text}:
        return None
    header = "|"
    if text.lstrip("\n")[0] in " \t":
        header += "2"
    if not text.endswith("\n"):
        header += "-"
    elif text.endswith("\n\n"):
        header += "+"
    lines = text.removesuffix("\n").split("\n")
    return header + "\n" + "".join(f"{line and margin + line}\n" for line in lines)
