"""What every source of templates gives: all its files, or an error, and never a part of them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping
from dataclasses import dataclass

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


def digest(files: Files) -> str:
    content = hashlib.sha256()
    for path in sorted(files):
        content.update(os.fsencode(f"{path}\0{len(files[path])}\0"))
        content.update(files[path])
    return f"sha256:{content.hexdigest()}"


def encoded(texts: Mapping[str, str]) -> dict[str, bytes]:
    return {path: text.encode() for path, text in texts.items()}
