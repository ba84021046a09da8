"""Opens the edit and the source that the user named."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from function.errors import UserError
from function.kube.objects import Object, field
from function.manifests import reader, splitting
from function.manifests.reader import Manifest
from function.plan import shapes
from function.plan.sources.base import Address, Archive, Files, Source, compact
from function.plan.sources.saved import SAVED, SAVED_START, Saved

_EDITED = ("Composition", "CompositeResourceDefinition", "CustomResourceDefinition")
_NAMES_EDITED = re.compile(rf"""kind["']?\s*:\s*["']?({"|".join(_EDITED)})\b""".encode())
_SIGN = re.compile(r"\s*(\S)\s*")


def read_edit(path: Path) -> list[Manifest]:
    """Subfolders also hold templates and test cases, so only definitions are taken from them."""
    if not (files := list(reader.files_below(path, reader.SUFFIXES, links=True))):
        raise UserError(f"{path} holds no .yaml, .yml or .json file")
    found = []
    for file in map(Path, files):
        if path in (file, file.parent):
            found += reader.read_objects(file)
            continue
        try:
            found += (it for it in reader.read_objects(file) if it["kind"] in _EDITED)
        except UserError:
            if _NAMES_EDITED.search(reader.read_bytes(file)):
                raise
    return found


def open_cluster(context: str | None, namespace: str, progress: Callable[[str], None]) -> Source:
    # The client is slow to import, and a plan from files has no use for it.
    from function.plan.sources.cluster import Client, Cluster

    return Cluster(Client(context), bool(namespace), progress)


def open_files(paths: Sequence[Path]) -> Source:
    """One saved plan, or any number of files and folders of objects."""
    archive = Archive()
    files = [file for path in paths for file in reader.files_in(path)]
    for file in files:
        items, header = _read(file)
        for address, content in items.items():
            archive.put(address, content)
        if header.get("kind") == SAVED:
            if len(files) > 1:
                raise UserError(f"{file} is a saved plan, which is whole; give it to --from alone")
            return Saved(file, header, archive)
    origin = ", ".join(map(str, paths))
    if not archive.kinds:
        raise UserError(f"{origin} holds no objects; did the command that wrote it fail?")
    return Files(origin, archive)


def _read(path: Path) -> tuple[dict[Address, bytes], Object]:
    """A file's objects, and the fields beside them if it is one JSON object with `items`.

    All of them as dicts could take gigabytes. The quick readers pack one at a time, but know only
    kubectl's output, and the reader of manifests judges all else.
    """
    content, text = reader.read_bytes(path), ""
    try:
        text, content = content.decode("utf-8-sig"), b""  # One copy of a large file is enough.
        if re.match(r"\s*\{", text):
            return _json(text)
        return {_address(it): compact(it) for it in _yaml(text, str(path))}, {}
    except (ValueError, RecursionError, UserError):
        content = content or text.encode()
    if re.match(SAVED_START, content):
        raise UserError(f"{path} is a saved plan that was cut short or damaged; save it again")
    objects = reader.objects(reader.parse(content, str(path)), str(path))
    for found in objects:
        if found["kind"] == SAVED:
            raise UserError(f"{path} is a saved plan, but no longer the JSON that --save wrote")
        reader.check(shapes.of(found), found)
    return {Address.of(found): compact(found) for found in objects}, {}


def _json(text: str) -> tuple[dict[Address, bytes], Object]:
    decode = json.JSONDecoder().raw_decode
    header: Object = {}
    items: dict[Address, bytes] = {}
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
                items[_address(found)] = text[at:end].encode() if is_compact else compact(found)
                sign, at = _sign(text, end, ",]")
        sign, at = _sign(text, at, ",}")
    if at < len(text) or "items" not in header or header.get("kind") not in ("List", SAVED):
        raise ValueError("not one List")
    del header["items"]
    return items, header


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
