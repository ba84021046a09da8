"""Writes YAML. `dump` does so as Kubernetes' tools do, so that it can be diffed against theirs."""

from __future__ import annotations

import json
import re
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from function.errors import UserError
from function.starlark.floats import shortest
from function.wording import CI_COMMAND, inert
from function.ytt.yaml.scalars import TAG_PREFIX, is_timestamp, resolve

FOLD_AT = 80
_STRING = TAG_PREFIX + "str"
_SEXAGESIMAL = re.compile(r"[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?")
_KEY_PART = re.compile(r"([0-9]+)|(.)", re.DOTALL)
_PLAIN = re.compile(r"(?:[A-Za-z_/]|[0-9](?=.*/))[\w./@-]*(?::[\w./@-]+)*", re.ASCII)
# What YAML refuses in a file, or may take for a line break or a byte order mark.
NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def dump(document: Any, *, sort: bool = True, fold: bool = True) -> str:
    """One document of JSON's types, with no `---`."""
    node, width = _node(document, sort), FOLD_AT if fold else -1
    text: str = yaml.serialize(node, Dumper=yaml.CBaseDumper, allow_unicode=True, width=width)
    # libyaml ends the stream with a marker after a block that keeps its blank lines.
    return inert(text[:-4] if text.endswith("\n...\n") else text)


def flow(value: Any, indent: int | None = None) -> str:
    """JSON that is also YAML."""
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return NEEDS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def scalar_text(value: str | float | None) -> str:
    """A scalar with no quotes. It is also what a key that is not a string becomes in JSON."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, float):
        return str(value)
    if value.is_integer() and -(2**63) <= value < 2**64:
        return str(int(value))
    return shortest(value)


def _node(value: Any, sort: bool) -> yaml.Node:
    """Every scalar has the tag of a string, so that only its style puts it in quotes."""
    if isinstance(value, dict):
        pairs = []
        for key in sorted(value, key=_natural) if sort else value:
            style = '"' if key == "<<" else _style(key)
            pairs.append((yaml.ScalarNode(_STRING, key, style=style), _node(value[key], sort)))
        return yaml.MappingNode(TAG_PREFIX + "map", pairs)
    if isinstance(value, list):
        return yaml.SequenceNode(TAG_PREFIX + "seq", [_node(item, sort) for item in value])
    style = _style(value) if isinstance(value, str) else None
    return yaml.ScalarNode(_STRING, scalar_text(value), style=style)


def _style(text: str) -> str | None:
    if CI_COMMAND.search(f"{text} "):
        return '"'
    if "\n" in text:
        return "|"
    if not isinstance(resolve(text), str) or is_timestamp(text) or _SEXAGESIMAL.fullmatch(text):
        return '"'
    return None


def _natural(key: str) -> list[tuple[bool, int, int, str]]:
    """Punctuation, then numbers by their value, then letters."""
    return [
        (other.isalpha(), int(digits[:100] or 0), len(digits), other)
        for digits, other in _KEY_PART.findall(key)
    ]


def entries(values: dict[str, Any], margin: str = "") -> str:
    """A step's input, with each template in it as a readable block if it can be one.

    A YAML library would quote a whole template for one tab, or a space at a line's end. And
    `pack --check` compares texts, so the spelling must not depend on a library's version.
    """
    lines = ""
    for key, value in values.items():
        head = f"{margin}{_scalar(key)}:"
        if isinstance(value, dict) and value:
            lines += f"{head}\n{entries(value, margin + '  ')}"
        elif isinstance(value, str) and _is_for_a_block(value):
            lines += f"{head} {block(value, margin + '  ')}\n"
        else:
            lines += f"{head} {_scalar(value)}\n"
    return lines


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


def save(path: Path, pieces: Iterable[bytes], *, is_private: bool = False) -> None:
    """Whole or not at all. A file keeps its mode, unless it is for its owner alone to read."""
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            with (draft := Path(folder, "draft")).open("wb") as file:
                file.writelines(pieces)
            if is_private:
                draft.chmod(0o600)
            elif path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None
