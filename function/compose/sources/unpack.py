"""Unpacks an artifact's layers in memory, within the limits of a folder.

Nothing touches the disk. The layers build a tree of dicts, in which a link is only a name for
another place in that tree.
"""

from __future__ import annotations

import gzip
import io
import tarfile
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from function.compose.errors import ComposeError
from function.compose.limits import MAX_ARTIFACT_BYTES, MAX_FOLDER_DEPTH
from function.compose.sources.base import TOO_DEEP, TOO_LARGE, Count
from function.oci.artifact import Artifact
from function.wording import did_you_mean

_WHITEOUT, _OPAQUE = ".wh.", ".wh..wh..opq"
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_PIECE = 64 * 1024
_MAX_LINKS = 40
_MAX_PATH = 4096


class _Link(NamedTuple):
    target: str
    is_hard: bool


_Folder: TypeAlias = "dict[str, _Entry]"
_Entry: TypeAlias = "bytes | _Link | _Folder"


def unpack(artifact: Artifact, folder: str) -> dict[str, bytes]:
    """The visible files under one folder of the artifact, with links followed."""
    root: _Folder = {}
    count = Count()
    room = MAX_ARTIFACT_BYTES
    for layer in artifact:
        entries: list[tuple[list[str], _Entry]]
        if layer.file:
            count.add(len(layer.content))
            entries = [(_names(layer.file), layer.content)]
        else:
            archive = _decompress(layer.content, room)
            room -= len(archive)
            entries = list(_members(archive, count))
        _apply(root, entries)
    parents, found = _resolve([root], _names(folder), f"oci.path {folder}")
    if not isinstance(found, dict):
        raise ComposeError(f"oci.path {folder} is a file; name the folder that holds it")
    return dict(_files([*parents, found], "", (), Count()))


def _decompress(content: bytes, room: int) -> bytes:
    if content.startswith(_ZSTD):
        raise ComposeError("a layer is compressed with zstd; push it with gzip")
    if content.startswith(_GZIP):
        # One read of `room` bytes would claim them all from the memory limit, for any layer.
        packed, unpacked = gzip.GzipFile(fileobj=io.BytesIO(content)), io.BytesIO()
        try:
            while unpacked.tell() <= room and (piece := packed.read(_PIECE)):
                unpacked.write(piece)
            content = unpacked.getvalue()
        except (OSError, EOFError, zlib.error):
            raise ComposeError("a layer's gzip data is damaged; push it again") from None
    if len(content) > room:
        raise ComposeError(TOO_LARGE)
    return content


def _members(archive: bytes, count: Count) -> Iterator[tuple[list[str], _Entry]]:
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:", encoding="utf-8") as tar:
            for member in tar:
                count.add(max(member.size, 0))
                if not (member.isdir() and member.name in ("", ".")):
                    yield _names(member.name), _content(tar, member)
            # tarfile takes a damaged header for the archive's end, which would lose files.
            if archive[tar.offset :].strip(b"\0"):
                raise tarfile.ReadError
    except (tarfile.TarError, ValueError, OverflowError, RecursionError):
        raise ComposeError(
            "a layer is neither a whole tar archive nor a file with a title; push the folder "
            "with function-ytt pack --push, Flux, ORAS or imgpkg"
        ) from None


def _content(tar: tarfile.TarFile, member: tarfile.TarInfo) -> _Entry:
    if member.isdir():
        return {}
    if member.issym() or member.islnk():
        return _Link(member.linkname, member.islnk())
    if member.isreg() and (file := tar.extractfile(member)):
        return file.read()
    raise ComposeError(f"{member.name} is not a regular file")


def _names(path: str) -> list[str]:
    names = [name for name in path.split("/") if name not in ("", ".")]
    if len(path) > _MAX_PATH:
        raise ComposeError(f"the path {path[:60]}... has more than {_MAX_PATH} characters")
    if path.startswith("/") or ".." in names:
        raise ComposeError(f"the path {path} leads outside the artifact")
    if len(names) > MAX_FOLDER_DEPTH + 1:
        raise ComposeError(TOO_DEEP)
    return names


def _apply(root: _Folder, entries: Sequence[tuple[list[str], _Entry]]) -> None:
    """A whiteout removes only what earlier layers gave, wherever it stands in its own."""
    for names, entry in sorted(entries, key=lambda each: not _is_whiteout(each[0])):
        if not names:
            if isinstance(entry, dict):
                continue
            raise ComposeError("it holds a file that has no name")
        folder, name = root, names[-1]
        for parent in names[:-1]:
            inner = folder.setdefault(parent, {})
            if not isinstance(inner, dict):
                if not _is_whiteout(names):
                    raise ComposeError(f"{'/'.join(names)} lies under a file or a link")
                inner = {}
            folder = inner
        if name == _OPAQUE:
            folder.clear()
        elif name.startswith(_WHITEOUT):
            folder.pop(name.removeprefix(_WHITEOUT), None)
        elif isinstance(entry, _Link) and entry.is_hard:
            folder[name] = _hard_link(root, "/".join(names), entry.target)
        elif not (isinstance(entry, dict) and isinstance(folder.get(name), dict)):
            folder[name] = entry


def _is_whiteout(names: list[str]) -> bool:
    return bool(names) and names[-1].startswith(_WHITEOUT)


def _hard_link(root: _Folder, path: str, target: str) -> bytes:
    found = _resolve([root], _names(target), f"the link {path}")[1]
    if not isinstance(found, bytes):
        raise ComposeError(f"the link {path} leads to no file")
    return found


def _resolve(start: list[_Folder], names: list[str], shown: str) -> tuple[list[_Folder], _Entry]:
    """What is at a path, and the folders above it. `start` runs from the root to the path's."""
    trail: list[_Entry] = list(start)
    left, links = names[::-1], 0
    while left:
        name, here = left.pop(), trail[-1]
        if not isinstance(here, dict):
            raise ComposeError(f"{shown} leads through a file")
        if name == "..":
            trail.pop()
        elif name in here:
            trail.append(here[name])
        elif name not in ("", "."):
            advice = did_you_mean(name, here) or f" (found {', '.join(sorted(here)[:10])})"
            raise ComposeError(f'{shown} leads to nothing: there is no "{name}"{advice}')
        if trail and isinstance(link := trail[-1], _Link):
            if (links := links + 1) > _MAX_LINKS or len(link.target) > _MAX_PATH:
                raise ComposeError(f"{shown} leads through too many links")
            trail = [] if link.target.startswith("/") else trail[:-1]
            left += link.target.split("/")[::-1]
        if not trail:
            raise ComposeError(f"{shown} leads outside the artifact; copy its target in")
    return [folder for folder in trail[:-1] if isinstance(folder, dict)], trail[-1]


def _files(
    trail: list[_Folder], prefix: str, visiting: tuple[int, ...], count: Count
) -> Iterator[tuple[str, bytes]]:
    """Links can show one file many times, so what they give is counted too."""
    if id(trail[-1]) in visiting:
        raise ComposeError(f"{prefix[:-1]} is a link to a folder that holds it; remove the link")
    if len(visiting) > MAX_FOLDER_DEPTH:
        raise ComposeError(TOO_DEEP)
    for name in sorted(trail[-1]):
        if name.startswith("."):
            continue
        parents, entry = _resolve(trail, [name], f"the link {prefix}{name}")
        count.add(len(entry) if isinstance(entry, bytes) else 0)
        if isinstance(entry, bytes):
            yield prefix + name, entry
        elif isinstance(entry, dict):
            inner = (*visiting, id(trail[-1]))
            yield from _files([*parents, entry], f"{prefix}{name}/", inner, count)
