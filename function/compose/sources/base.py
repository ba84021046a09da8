"""What every source of templates gives: all its files, or an error, and never a part of them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass

from function.compose.errors import ComposeError
from function.compose.limits import MAX_FILES, MAX_FOLDER_DEPTH, MAX_TEMPLATE_BYTES, MIB

TOO_LARGE = f"it holds more than {MAX_TEMPLATE_BYTES // MIB} MiB"
TOO_DEEP = f"it nests more than {MAX_FOLDER_DEPTH} folders deep"

Files = Mapping[str, bytes]
"""Contents, by relative path."""


@dataclass(frozen=True, slots=True)
class Snapshot:
    """A source's files at one moment."""

    files: Files

    version: str
    """Differs whenever the same input gets other files. Empty if the input alone decides them."""

    restless: float = 0
    """The seconds until a folder that may be half rewritten is believed."""


class Count:
    """Holds a folder or an artifact to the limits, while its entries are read."""

    def __init__(self) -> None:
        self._entries = self._bytes = 0

    def add(self, size: int) -> None:
        self._entries += 1
        self._bytes += size
        if self._entries > MAX_FILES:
            raise ComposeError(f"it holds more than {MAX_FILES} files and folders")
        if self._bytes > MAX_TEMPLATE_BYTES:
            raise ComposeError(TOO_LARGE)


def digest(files: Files) -> str:
    content = hashlib.sha256()
    for path in sorted(files):
        content.update(os.fsencode(f"{path}\0{len(files[path])}\0"))
        content.update(files[path])
    return f"sha256:{content.hexdigest()}"


def encoded(texts: Mapping[str, str]) -> dict[str, bytes]:
    return {path: text.encode() for path, text in texts.items()}
