"""The files that commands write. None may take the place of a file that the run reads.

    outputs.watch(report)                # before anything is read
    ...
    outputs.save({report: content})      # refuses before it writes any

A case leads to a Composition, that to folders, and so on, so no command can list what it will read.
Python tells us instead, of each file that is opened.
"""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from function.errors import UserError

_SOURCES = (".yaml", ".yml", ".star", ".xpkg")
_opened: list[set[str | bytes]] = []
"""A set for each command that is watching."""


def watch(*targets: Path | str | None) -> None:
    """Note what is read until the command ends. `targets` are its output files or folders."""
    if any(target and os.path.exists(target) for target in targets):
        _listen()
        _opened.append(set())
        click.get_current_context().call_on_close(_opened.pop)


def check(paths: Iterable[Path], report: bytes | None = None) -> None:
    """Refuse to write over what has been read.

    `report` is a pattern for the start of such an output. Last run's may lie among the templates,
    and is no source. Nor does a report replace a YAML file that a failed run never came to read.
    """
    read = {_identity(path) for opened in _opened for path in list(opened)}
    for path in filter(os.path.isfile, paths):
        if report and re.match(report, _start(path)):
            continue
        if _identity(path) in read:
            raise UserError(f"will not overwrite {path}, which this run reads; write elsewhere")
        if report and path.suffix.lower() in _SOURCES and path.stat().st_size:
            raise UserError(f"will not overwrite {path}, which is no report; write elsewhere")


def save(files: Mapping[Path, bytes], report: bytes | None = None) -> None:
    check(files, report)
    _write(files, "wb")


def create(files: Mapping[Path, bytes]) -> None:
    """Overwrites nothing. It writes every file or none, unless the disk fails."""
    for path in files:
        blocked = [each for each in path.parents if os.path.lexists(each) and not each.is_dir()]
        if os.path.lexists(path) or blocked:
            raise UserError(
                f"{(*blocked, path)[0]} is already there, and this command overwrites nothing;"
                " move it, or name another folder"
            )
    _write(files, "xb")


def _write(files: Mapping[Path, bytes], mode: str) -> None:
    for path, content in files.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(content)
        except OSError as error:
            raise UserError(f"cannot write {path}: {error.strerror}") from None


@functools.cache
def _listen() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _opened:
            path, mode, flags = arguments  # `os.open` gives no mode.
            if mode and not isinstance(path, int) and not flags & os.O_WRONLY:
                _opened[-1].add(os.fspath(path))

    sys.addaudithook(note)


def _identity(path: Path | str | bytes) -> tuple[int, int] | None:
    """The same for every link to a file."""
    with suppress(OSError, ValueError):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return None


def _start(path: Path) -> bytes:
    """This look is not one of the run's readings."""
    with open(os.open(path, os.O_RDONLY), "rb") as file:
        return file.read(256)
