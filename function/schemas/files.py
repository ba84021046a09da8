"""Reads files of schemas: YAML, JSON and Crossplane's packages.

A provider's CRDs can be 100 MB of YAML, which is slow to parse. So a file is only checked for its
syntax and searched for the kinds that it names. A document, or an item of a List, is parsed once
one of its kinds is needed, and never again.
"""

from __future__ import annotations

import functools
import json
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from function.errors import Position, UserError
from function.kube.definitions import DEFINITIONS
from function.kube.objects import copied, field
from function.manifests import shapes, splitting
from function.manifests.nodes import json_values
from function.manifests.reader import Manifest, check, decoded, parse, read_bytes
from function.schemas.openapi import KINDS

Document = tuple[Any, Position | str]
"""With the place where it stands."""

_KIND = re.compile(r"""kind["']?\s*:\s*["']?([A-Z]\w*)""")
# A file so small may be written by hand, and a slip in its kind's name would hide it for good.
_CHECKED_AT_ONCE = 8 * 1024
_PARSED_WHOLE = 256 * 1024
_MAX_PACKAGE_BYTES = 512 * 1024 * 1024


def kinds_named(file: Path) -> list[str]:
    """The kinds that a file may have schemas of. Raises an error if it cannot be read."""
    text = _text(file)
    if not _json(text, str(file)):
        try:
            yaml.CBaseLoader(text).raw_parse()
        except yaml.YAMLError:
            parse(text, str(file))  # for its message
    if not any(sign in text for sign in (*DEFINITIONS, KINDS)):
        return []
    if len(text) < _CHECKED_AT_ONCE:
        _ = _Part(str(file), 0, text).documents
    return sorted(set(_KIND.findall(text)))


class SchemaFile:
    def __init__(self, file: str) -> None:
        text = _text(Path(file))
        self._whole = _Part(file, 0, text)
        is_split = len(text) > _PARSED_WHOLE and not text.lstrip().startswith(("{", "["))
        self._parts = list(_split(self._whole)) if is_split else [self._whole]

    def kinds(self, group: str) -> set[str]:
        """Those that it names beside a group."""
        named = re.compile(rf"""group["']?\s*:\s*["']?{re.escape(group)}(?![\w.])""")
        found = {kind for part in self._parts if named.search(part.text) for kind in part.kinds}
        return found - set(DEFINITIONS)

    def documents(self, group: str, kind: str) -> list[Document]:
        """Those that may have a kind's schema."""
        # Only an OpenAPI document has a kind of the core group.
        parts = [
            part for part in self._parts if kind in part.kinds and (group or KINDS) in part.text
        ]
        with suppress(UserError):  # An item can have an alias to another's anchor.
            return [document for part in parts for document in part.documents]
        self._parts = [self._whole]
        return self._whole.documents


@dataclass
class _Part:
    file: str
    lines_above: int
    text: str

    @functools.cached_property
    def kinds(self) -> set[str]:
        return set(_KIND.findall(self.text))

    @functools.cached_property
    def documents(self) -> list[Document]:
        if values := list(_flattened(_json(self.text, self.file))):
            with suppress(ValidationError):  # The reader is slow, but knows the mistake's line.
                for each in filter(shapes.is_definition, values):
                    shapes.XRDOrCRD.model_validate(each)
                return [(each, Position(self.file)) for each in values]
        found = list(_flattened(parse("\n" * self.lines_above + self.text, self.file)))
        for each in filter(shapes.is_definition, found):
            check(shapes.XRDOrCRD, each)
        # A copy lacks the fields' places, which take most of the memory.
        return [(copied(each), each.where()) for each in found if isinstance(each, Manifest)]


def _split(whole: _Part) -> Iterator[_Part]:
    lines = 0
    for above, items, rest in map(splitting.list_items, splitting.documents(whole.text)):
        for text in above, *items, rest:
            yield _Part(whole.file, lines, text)
            lines += text.count("\n")


def _flattened(values: Iterable[Any]) -> Iterator[Any]:
    """An array or a List gives its items."""
    for value in values:
        items = value if isinstance(value, list) else field(value, "items")
        yield from _flattened(items) if isinstance(items, list) else [value]


def _json(text: str, file: str) -> list[Any]:
    """Its values if it is JSON, which is much quicker to read as such."""
    values = json_values(text)
    try:
        return values or ([json.loads(text)] if file.endswith(".json") else [])
    except json.JSONDecodeError as error:
        raise UserError(f"not valid JSON: {error.msg}", Position(file, error.lineno)) from None
    except (RecursionError, ValueError):
        raise UserError(f"{file}: a value is too deep or too long for a schema") from None


def _text(file: Path) -> str:
    content = _package_yaml(file) if file.suffix.lower() == ".xpkg" else read_bytes(file)
    return decoded(content, str(file)).text


def _package_yaml(file: Path) -> bytes:
    """A package is an image as `docker save` writes it. Its last package.yaml holds the CRDs."""
    try:
        with tarfile.open(file) as image:
            [manifest] = json.loads(_member(image, "manifest.json", file))
            for name in reversed(manifest["Layers"]):
                with closing(tarfile.open(fileobj=image.extractfile(name))) as layer:
                    for entry in layer:
                        if entry.name.removeprefix("./") == "package.yaml":
                            return _member(layer, entry, file)
        reason = "it has no package.yaml"
    except OSError as error:
        reason = error.strerror or "it is damaged"
    except (tarfile.TarError, zlib.error, EOFError, KeyError, TypeError, ValueError):
        reason = "it is damaged, or is not an image"
    raise UserError(
        f"cannot read the package {file}: {reason}; give what `crossplane xpkg build` writes"
    )


def _member(archive: tarfile.TarFile, entry: str | tarfile.TarInfo, file: Path) -> bytes:
    entry = archive.getmember(entry) if isinstance(entry, str) else entry
    if entry.size > _MAX_PACKAGE_BYTES:
        raise UserError(f"{file}: its {entry.name} is larger than 512 MiB; give the CRDs alone")
    content = archive.extractfile(entry)
    return content.read() if content else b""
