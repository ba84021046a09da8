"""Reads files of objects without ever holding all of them as dicts, which could take gigabytes."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from function.kube.objects import Object, field
from function.manifests import reader, splitting
from function.manifests.errors import ManifestError
from function.plan import shapes
from function.plan.errors import PlanError
from function.plan.sources.base import Address, Packed, compact

SAVED = "SavedPlan"
SAVED_START = rb'\{"apiVersion":"[^"]*","kind":"SavedPlan"'

_SIGN = re.compile(r"\s*(\S)\s*")


@dataclass(frozen=True)
class Dump:
    """A file's objects."""

    items: list[Packed]

    header: Object | None = None
    """Of a JSON file, the fields beside its `items`."""


def read(path: Path) -> Dump:
    """The quick readers know only kubectl's output. The reader of manifests judges all else."""
    content, text = reader.read_bytes(path), ""
    try:
        text, content = content.decode("utf-8-sig"), b""  # One copy of a large file is enough.
        if re.match(r"\s*\{", text):
            return _json(text)
        return Dump([Packed(_address(it), compact(it)) for it in _yaml(text, str(path))])
    except (ValueError, RecursionError, ManifestError):
        content = content or text.encode()
    if re.match(SAVED_START, content):
        raise PlanError(f"{path} is a saved plan that was cut short or damaged; save it again")
    objects = reader.objects(reader.parse(content, str(path)), str(path))
    for found in objects:
        if found["kind"] == SAVED:
            raise PlanError(f"{path} is a saved plan, but no longer the JSON that --save wrote")
        reader.check(shapes.of(found), found)
    return Dump([Packed.of(found) for found in objects])


def _json(text: str) -> Dump:
    """An object with `items`, which are decoded one at a time."""
    decode = json.JSONDecoder().raw_decode
    header: Object = {}
    items: list[Packed] = []
    sign, at = _sign(text, 0, "{")
    while sign != "}":
        key, at = decode(text, at)
        _, at = _sign(text, at, ":")
        if key != "items":
            header[str(key)], at = decode(text, at)
        else:
            header[key] = None
            sign, at = _sign(text, at, "[")
            if text.startswith("]", at):
                sign, at = _sign(text, at, "]")
            while sign != "]":
                found, end = decode(text, at)
                is_compact = text.find("\n", at, end) < 0
                content = text[at:end].encode() if is_compact else compact(found)
                items.append(Packed(_address(found), content))
                sign, at = _sign(text, end, ",]")
        sign, at = _sign(text, at, ",}")
    if at < len(text) or "items" not in header or header.get("kind") not in ("List", SAVED):
        raise ValueError("not one List")
    del header["items"]
    return Dump(items, header)


def _sign(text: str, at: int, expected: str) -> tuple[str, int]:
    """The next punctuation mark, and where what follows it begins."""
    found = _SIGN.match(text, at)
    if not found or found[1] not in expected:
        raise ValueError(f"expected one of {expected}")
    return found[1], found.end()


def _address(found: Any) -> Address:
    shapes.of(found).model_validate(found)
    return Address.of(found)


def _yaml(text: str, file: str) -> Iterator[Object]:
    for document in splitting.documents(text):
        above, items, rest = splitting.list_items(document)
        for item in items:
            yield from reader.objects(reader.parse(item, file)[0], file)
        others = reader.parse(above + rest, file)
        # kubectl writes `kind: List` last, so a file that was cut short fails here.
        if above != document and [field(each, "kind") for each in others] != ["List"]:
            raise ValueError("not a List")
        yield from reader.objects(others, file)
