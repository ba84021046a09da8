"""A case's first document, with the fields that it takes from the files that it extends."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from function.errors import Place
from function.manifests.reader import Manifest, check, field, parse, read_bytes
from function.testing.errors import CaseError
from function.testing.model import ALPHA, BETA, NEWER_FIELDS, Beta


class Header:
    """`layers` has the case's own document first, then the one that it extends, and so on."""

    def __init__(self, first: Any, path: Path) -> None:
        if field(first, "kind") != "Case" and not field(first, "extends"):
            raise _not_a_case(path)
        self.layers = [first]
        while self.layers[-1].get("apiVersion") != ALPHA and (base := self._base()) is not None:
            self.layers.append(base)
        self.owners: Mapping[str, Manifest] = {
            name: layer for layer in reversed(self.layers) for name in layer
        }
        if not self.get("apiVersion") or not self.get("kind"):
            raise _not_a_case(path)
        self.is_beta = self.get("apiVersion") != ALPHA
        for layer in self.layers:
            validate(layer, self.is_beta)
        self.fields = Beta.model_validate({name: self.get(name) for name in self.owners})

    def __contains__(self, name: str) -> bool:
        return name in self.owners

    def get(self, name: str) -> Any:
        """A field as it is written, so that its maps know their lines."""
        return self.owner(name).get(name)

    def owner(self, name: str) -> Manifest:
        """The document in which a field is written."""
        return self.owners.get(name, self.layers[0])

    def where(self, name: str) -> Place:
        return self.owner(name).where(name)

    def beside(self, file: str, name: str, *below: str) -> Path:
        """The file that a field names."""
        return beside(self.owner(name), file, name, *below)

    def _base(self) -> Manifest | None:
        last = self.layers[-1]
        if (name := check(Beta, last).extends) is None:
            return None
        path = beside(last, name, "extends")
        if path.is_dir():
            raise CaseError(f"{path} is a folder; name a file", last.where("extends"))
        for index, layer in enumerate(self.layers):
            if path.samefile(layer.file):
                cycle = " -> ".join([*(each.file for each in self.layers[index:]), str(path)])
                raise CaseError(f"extends goes in a circle: {cycle}", last.where("extends"))
        base, *_ = parse(read_bytes(path), str(path)) or [None]
        if not isinstance(base, Manifest) or base.get("kind", "Case") != "Case":
            raise CaseError(f"{path} must begin with a case's fields", last.where("extends"))
        return base


def validate(document: Manifest, is_beta: bool = True) -> None:
    """Reports each mistake in one file's fields, with its line."""
    newer = [name for name in document if name in NEWER_FIELDS]
    if newer and (not is_beta or document.get("apiVersion") == ALPHA):
        raise CaseError(
            f"unknown field {newer[0]} in a v1alpha1 case; it needs apiVersion {BETA}",
            document.where(newer[0]),
        )
    check(Beta, document)


def beside(document: Manifest, name: str, *field_path: str | int) -> Path:
    """The file that a field of the document names."""
    path = Path(document.file).parent / name
    if not os.path.exists(path):
        raise CaseError(
            f"there is no {path}; paths are relative to the case file", document.where(*field_path)
        )
    return shortened(path)


def shortened(path: Path) -> Path:
    """Messages read better with no "..", but past a link that would name another file."""
    short = Path(os.path.normpath(path))
    return short if short.exists() and short.samefile(path) else path


def _not_a_case(path: Path) -> CaseError:
    return CaseError(
        f"a case begins with a document of apiVersion {BETA} and kind Case", Place(str(path))
    )
