"""Reads template folders: whole or not at all, and never past their bounds."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from contextlib import suppress
from dataclasses import dataclass

from cachetools import LRUCache

from function.compose.config import Config
from function.compose.errors import ComposeError
from function.compose.limits import MAX_FILES, MAX_FOLDER_DEPTH, MAX_TEMPLATE_BYTES, MIB

# Where Crossplane mounts the TLS key, and Kubernetes the service account's token.
_POD_SECRETS = ("/tls", "/var/run/secrets", "/run/secrets")
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev")

# The kubelet writes a ConfigMap's files to a new folder, points this link at it, and only then
# adds and removes the visible links.
_KUBELET_LINK = "..data"

# A file can change twice within one tick of the file system's clock, which stat cannot show.
_CLOCK_TICK_NS = 2 * 10**9
_ATTEMPTS = 5

_Stamp = tuple[int, int, int, int, int]


@dataclass(frozen=True)
class Snapshot:
    """A folder's files at one moment."""

    files: dict[str, bytes]
    digest: bytes
    stamps: list[tuple[str, _Stamp]]
    settled: bool
    """Whether any later change is sure to show in the stamps."""


class Folders:
    """Remembers the folders that it has read, and checks them by stat alone."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._snapshots: LRUCache[str, Snapshot] = LRUCache(2 * MAX_TEMPLATE_BYTES, _weight)

    def read(self, folder: str) -> Snapshot:
        snapshot = self._snapshots.get(folder)
        if not (snapshot and snapshot.settled and _unchanged(snapshot.stamps)):
            snapshot = self._snapshots[folder] = self._read_steadily(folder)
        return snapshot

    def _read_steadily(self, folder: str) -> Snapshot:
        if "\0" in folder:
            raise ComposeError("a folder's path cannot hold a NUL character")
        local = _unmount(folder, self._config.mounts)
        problem = "it keeps changing; the next reconcile will try again"
        for _ in range(_ATTEMPTS):
            walk = _Walk(local, self._config)
            try:
                snapshot = walk.snapshot()
            except OSError as error:
                problem = _explain(error, walk.root)
            except ComposeError as error:
                problem = str(error)
            else:
                if _unchanged(walk.stamps):
                    return snapshot
                continue
            if _unchanged(walk.stamps):
                break
        raise ComposeError(f"cannot read the folder {local}: {problem}")


class _Walk:
    def __init__(self, folder: str, config: Config) -> None:
        self.folder = folder
        self.root = os.path.realpath(folder)
        self.stamps: list[tuple[str, _Stamp]] = []
        self._config = config
        self._files: dict[str, bytes] = {}
        self._size = 0
        secrets = [os.path.realpath(path) for path in (*_POD_SECRETS, *config.secret_paths)]
        self._forbidden = [*secrets, *_SYSTEM_FOLDERS]
        self._secret_files = {identity for path in secrets for identity in _identities(path)}

    def snapshot(self) -> Snapshot:
        roots = self._config.template_roots
        if roots and not any(_is_within(self.root, os.path.realpath(root)) for root in roots):
            raise ComposeError(
                f"it is outside --template-root ({', '.join(roots)}); mount the templates there"
            )
        started = time.time_ns()
        self._visit(self.folder, "", ())
        digest = hashlib.sha256()
        for name, content in sorted(self._files.items()):
            digest.update(os.fsencode(f"{name}\0{len(content)}\0") + content)
        newest = max(max(stamp[3:]) for _, stamp in self.stamps)
        return Snapshot(
            self._files, digest.digest(), self.stamps, newest < started - _CLOCK_TICK_NS
        )

    def _visit(self, path: str, name: str, parents: tuple[str, ...]) -> None:
        """`path` still has its links, so that its stamp changes when one of them does."""
        real = os.path.realpath(path)
        shown = name or "it"
        if not _is_within(real, self.root):
            raise ComposeError(
                f"{shown} is a link that leads outside the folder; copy its target in"
            )
        if any(_is_within(real, forbidden) for forbidden in self._forbidden):
            raise ComposeError(f"{shown} leads to the function's own secrets or system files")
        status = os.stat(real)
        self.stamps.append((path, _stamp(status)))
        if len(self.stamps) > MAX_FILES:
            raise ComposeError(f"it holds more than {MAX_FILES} files and folders")
        if not stat.S_ISDIR(status.st_mode):
            self._read_file(real, name, status)
        elif real in parents:
            raise ComposeError(f"{shown} is a link to a folder that holds it; remove the link")
        elif len(parents) > MAX_FOLDER_DEPTH:
            raise ComposeError(f"it nests more than {MAX_FOLDER_DEPTH} folders deep")
        else:
            for entry, entry_path in sorted(_entries(path).items()):
                self._visit(entry_path, f"{name}/{entry}" if name else entry, (*parents, real))

    def _read_file(self, real: str, name: str, status: os.stat_result) -> None:
        if not name:
            raise ComposeError("it is a file; name the folder that holds it")
        if not stat.S_ISREG(status.st_mode):
            raise ComposeError(f"{name} is not a regular file")
        if (status.st_dev, status.st_ino) in self._secret_files:
            raise ComposeError(f"{name} leads to the function's own secrets or system files")
        self._size += status.st_size
        if self._size > MAX_TEMPLATE_BYTES:
            raise ComposeError(f"it holds more than {MAX_TEMPLATE_BYTES // MIB} MiB")
        with open(real, "rb") as file:
            self._files[name] = file.read(status.st_size)


def _entries(folder: str) -> dict[str, str]:
    """The paths of a folder's visible entries, by name."""
    names = os.listdir(folder)
    entries = {name: os.path.join(folder, name) for name in names}
    if _KUBELET_LINK in names:
        data = entries[_KUBELET_LINK]
        entries = {name: path for name, path in entries.items() if not _is_kubelet_link(path)}
        entries |= {name: os.path.join(data, name) for name in os.listdir(data)}
    return {name: path for name, path in entries.items() if not name.startswith(".")}


def _is_kubelet_link(path: str) -> bool:
    return os.path.islink(path) and os.readlink(path).startswith(_KUBELET_LINK + "/")


def _identities(path: str) -> list[tuple[int, int]]:
    """The files at or below a path, whatever other names links and mounts give them."""
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    identities = []
    for file in (path, *paths):
        with suppress(OSError):
            identities.append(_stamp(os.stat(file))[:2])
    return identities


def _stamp(status: os.stat_result) -> _Stamp:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _unchanged(stamps: list[tuple[str, _Stamp]]) -> bool:
    try:
        return all(_stamp(os.stat(path)) == stamp for path, stamp in stamps)
    except OSError:
        return False


def _is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")


def _unmount(folder: str, mounts: tuple[tuple[str, str], ...]) -> str:
    path = os.path.normpath(folder)
    for mounted, local in sorted(mounts, key=lambda mount: -len(mount[0])):
        if _is_within(path, os.path.normpath(mounted)):
            return os.path.normpath(os.path.join(local, os.path.relpath(path, mounted)))
    return folder


def _explain(error: OSError, root: str) -> str:
    if isinstance(error, FileNotFoundError) and error.filename == root:
        return "it does not exist; mount it in the function's pod with a DeploymentRuntimeConfig"
    return f"{error.filename}: {error.strerror}"


def _weight(snapshot: Snapshot) -> int:
    return sum(map(len, snapshot.files.values())) + 1024 * len(snapshot.stamps) + 32 * 1024
