"""Which of a folder's files name which kinds. For a large folder that is kept between runs."""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from function import __version__
from function.errors import UserError
from function.manifests.reader import SUFFIXES, files_below
from function.manifests.writer import save
from function.schemas.files import kinds_named

# Less than this is read in a few hundredths of a second.
_KEPT_FROM_BYTES = 1024 * 1024


def index(path: Path) -> dict[str, list[str]]:
    """The files that may have each kind's schema, for a file or a folder."""
    try:
        stamps = {file: _stamp(file) for file in files_below(path, (*SUFFIXES, ".xpkg"))}
    except OSError as error:
        raise UserError(f"cannot read {error.filename}: {error.strerror}") from None
    store = _store(path) if sum(size for size, _ in stamps.values()) >= _KEPT_FROM_BYTES else None
    kept = _load(store) if store else {}
    entries = {}
    files: dict[str, list[str]] = {}
    for file, stamp in stamps.items():
        match kept.get(file):
            case [known, list(kinds)] if known == stamp:
                pass
            case _:
                kinds = kinds_named(Path(file))
        entries[file] = [stamp, kinds]
        for kind in kinds:
            files.setdefault(kind, []).append(file)
    if not files:
        raise UserError(
            f"{path} holds no schema; give CRDs, XRDs, OpenAPI v3 documents or .xpkg files"
        )
    if store and entries != kept:
        with suppress(OSError, UserError):  # Then the next run is only slower.
            store.parent.mkdir(parents=True, exist_ok=True)
            save(store, [json.dumps(entries).encode()])
    return files


def _stamp(file: str) -> list[int]:
    """No tool can set the time of the last change back, as it can that of the last write."""
    status = os.stat(file)
    return [status.st_size, status.st_ctime_ns]


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "function-ytt")


def _store(path: Path) -> Path:
    key = os.fsencode(f"{__version__}\0{path.absolute()}\0{path}")
    return cache_folder() / "schemas" / f"{hashlib.sha256(key).hexdigest()[:32]}.json"


def _load(store: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(store.read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}
