"""Templates in a folder, which may be changing.

The kubelet writes a ConfigMap's files to a new folder, points `..data` at that, mends the visible
links, and then removes the old folder:

    ..2026_01_02/a.yml
    ..data -> ..2026_01_02
    a.yml -> ..data/a.yml

So a `Walk` resolves `..data` once and reads that folder alone. It stamps each file under its path
through the links, and holds the folder open, so that no later version can be given its inode. If
the stamps still hold afterwards, the link has not moved, and the removal has not begun. The same
goes for a folder that is itself a link, as git-sync's is.

Any other writer goes file by file, and nothing says when it has finished.
So until such a folder has been still for `Config.folder_rest`, it is *restless*: no resource is
deleted, and if a file has gone or is empty, the last version stands.
"""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from function.compose.caching import Cache
from function.compose.config import POD, Config, Mounts, Workspace
from function.compose.errors import ComposeError
from function.compose.limits import MAX_FOLDER_DEPTH
from function.compose.sources.base import TOO_DEEP, Count, Snapshot, digest

# In seconds.
_CLOCK_TICK = 2.0
"""A file can change twice within one tick of the file system's clock, which stat cannot show."""
_PATIENCE = 0.5
"""How long a folder that keeps changing is read again."""
_QUIET = 0.025
"""A writer pauses between two parts of a file, or between two files, for less than this."""

_CHANGING = "it keeps changing; the next reconcile will try again"

# Where Crossplane mounts the TLS key, and Kubernetes the service account's token.
_POD_SECRETS = ("/tls", "/var/run/secrets", "/run/secrets")
_SYSTEM_FOLDERS = ("/proc", "/sys", "/dev")
_KUBELET_LINK = "..data"

Stamps = list[tuple[str, tuple[int, ...]]]


@dataclass(frozen=True)
class _Reading:
    snapshot: Snapshot
    stamps: Stamps
    settled: bool
    """Whether any later change is sure to show in the stamps."""

    believed: float
    """The time on the monotonic clock from which it is no longer restless."""

    meanwhile: Snapshot
    """What stands until then."""


class Folders:
    """Remembers the folders that it has read, and checks them by stat alone."""

    def __init__(self, config: Config, workspace: Workspace = POD) -> None:
        self._config = config
        self._workspace = workspace
        self._readings: Cache[str, _Reading] = Cache(config.cache_bytes // 8)

    def read(self, folder: str) -> Snapshot:
        reading = self._readings.get(folder)
        if not (reading and reading.settled and unchanged(reading.stamps)):
            reading = self._read_steadily(folder, reading)
            size = sum(map(len, reading.snapshot.files.values())) + 1024 * len(reading.stamps)
            self._readings.put(folder, reading, size)
        if (restless := reading.believed - time.monotonic()) > 0:
            return replace(reading.meanwhile, restless=restless)
        return reading.snapshot

    def _read_steadily(self, folder: str, before: _Reading | None) -> _Reading:
        if "\0" in folder:
            raise ComposeError("a folder's path cannot hold a NUL character")
        local = unmount(folder, self._workspace.mounts)
        deadline = time.monotonic() + _PATIENCE
        problem = failure = ""
        # A large folder can use up the patience in one reading.
        attempts = 0
        while (attempts := attempts + 1) <= 3 or time.monotonic() < deadline:
            with Walk(local, self._config) as walk:
                try:
                    walk.read()
                except ComposeError as error:
                    # Once could be a version that was removed during the walk.
                    problem = str(error)
                    if problem == failure and unchanged(walk.stamps):
                        break
                    failure = problem
                    continue
                if self._config.folder_rest and walk.in_place and walk.age() < _QUIET:
                    time.sleep(_QUIET - walk.age())
                if unchanged(walk.stamps):
                    walk.add(self._workspace.unsaved)
                    return self._reading(walk, before)
                problem = _CHANGING
        raise ComposeError(f"cannot read the folder {local}: {problem}")

    def _reading(self, walk: Walk, before: _Reading | None) -> _Reading:
        meanwhile = snapshot = Snapshot(walk.files, digest(walk.files))
        now, is_swapped = time.monotonic(), walk.files and not walk.in_place
        believed = now if is_swapped else now + self._config.folder_rest - walk.age()
        if before and (before.stamps, before.snapshot) == (walk.stamps, snapshot):
            # The file system's clock may be ahead of ours, so its ages may never grow.
            believed, meanwhile = before.believed, before.meanwhile
        elif before and believed > now:
            last = before.meanwhile if before.believed > now - walk.age() else before.snapshot
            if any(content and not walk.files.get(name) for name, content in last.files.items()):
                meanwhile = last
        return _Reading(snapshot, walk.stamps, walk.age() > _CLOCK_TICK, believed, meanwhile)


def unmount(folder: str, mounts: Mounts) -> str:
    """The local folder that stands in for one of the pod's."""
    path = os.path.normpath(folder)
    for mounted, local in sorted(mounts, key=lambda mount: -len(mount[0])):
        if is_within(path, os.path.normpath(mounted)):
            return os.path.normpath(os.path.join(local, os.path.relpath(path, mounted)))
    return folder


class Walk(ExitStack):
    """Compare its `stamps` before leaving its block."""

    def __init__(self, folder: str, config: Config) -> None:
        super().__init__()
        self.files: dict[str, bytes] = {}
        self.stamps: Stamps = []
        self.in_place = False
        """Whether a writer can change a file while it is visible. The kubelet does not."""
        self._folder = folder
        self._root = os.path.realpath(folder)
        self._roots = config.template_roots
        secrets = [os.path.realpath(path) for path in (*_POD_SECRETS, *config.secret_paths)]
        self._forbidden = [*secrets, *_SYSTEM_FOLDERS]
        self._secret_files = {identity for path in secrets for identity in _identities(path)}
        self._count = Count()
        self._started = time.time()
        self._changed: dict[str, float] = {}

    def read(self) -> None:
        roots = self._roots
        if roots and not any(is_within(self._root, os.path.realpath(root)) for root in roots):
            raise ComposeError(
                f"it is outside --template-root ({', '.join(roots)}); mount the templates there"
            )
        try:
            self._visit(self._folder, self._root, "", ())
        except OSError as error:
            if isinstance(error, FileNotFoundError) and error.filename == self._root:
                raise ComposeError(
                    "it does not exist; mount it in the function's pod with a "
                    "DeploymentRuntimeConfig"
                ) from None
            raise ComposeError(f"{error.filename}: {error.strerror}") from None

    def add(self, unsaved: Iterable[tuple[str, bytes]]) -> None:
        for path, content in unsaved:
            name = path.removeprefix(self._root.rstrip("/"))
            if is_within(path, self._root) and "/." not in name:
                self.files[name[1:]] = content

    def age(self) -> float:
        """The seconds from the last change of anything to the start of the walk."""
        return max(0, self._started - max(self._changed.values()))

    def _visit(self, path: str, real: str, name: str, parents: tuple[str, ...]) -> None:
        """`path` still has its links, so that its stamp changes when one of them does."""
        shown = name or "it"
        real = self._resolve(real, shown)
        status = os.stat(real)
        if not name and stat.S_ISDIR(status.st_mode):
            status = self._hold(real)
        self.stamps.append((path, _stamp(status)))
        self._changed[name] = status.st_ctime
        if not stat.S_ISDIR(status.st_mode):
            self._read_file(real, name, status)
        elif real in parents:
            raise ComposeError(f"{shown} is a link to a folder that holds it; remove the link")
        elif len(parents) > MAX_FOLDER_DEPTH:
            raise ComposeError(TOO_DEEP)
        else:
            self._count.add(0)
            for entry, paths in sorted(self._entries(path, real).items()):
                self._visit(*paths, f"{name}/{entry}" if name else entry, (*parents, real))

    def _resolve(self, path: str, shown: str) -> str:
        """Only the path's last name can be a link."""
        real = os.path.realpath(path) if os.path.islink(path) else path
        if not is_within(real, self._root):
            raise ComposeError(
                f"{shown} is a link that leads outside the folder; copy its target in"
            )
        if any(is_within(real, forbidden) for forbidden in self._forbidden):
            raise ComposeError(f"{shown} leads to the function's own secrets or system files")
        return real

    def _hold(self, folder: str) -> os.stat_result:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        self.callback(os.close, descriptor)
        return os.fstat(descriptor)

    def _entries(self, path: str, real: str) -> dict[str, tuple[str, str]]:
        """A folder's visible entries by name, each with its path through links and its real one."""
        names = os.listdir(real)
        entries = {name: (f"{path}/{name}", f"{real}/{name}") for name in names}
        if _KUBELET_LINK in names:
            link, real_link = entries[_KUBELET_LINK]
            version = self._resolve(real_link, _KUBELET_LINK)
            self.stamps.append((link, _stamp(self._hold(version))))
            entries = {n: paths for n, paths in entries.items() if _is_own_entry(paths[1])}
            entries |= {n: (f"{link}/{n}", f"{version}/{n}") for n in os.listdir(version)}
        return {name: paths for name, paths in entries.items() if not name.startswith(".")}

    def _read_file(self, real: str, name: str, status: os.stat_result) -> None:
        if not name:
            raise ComposeError("it is a file; name the folder that holds it")
        if not stat.S_ISREG(status.st_mode):
            raise ComposeError(f"{name} is not a regular file")
        if (status.st_dev, status.st_ino) in self._secret_files:
            raise ComposeError(f"{name} leads to the function's own secrets or system files")
        self._count.add(status.st_size)
        with open(real, "rb") as file:
            self.files[name] = file.read(status.st_size)
        if len(self.files[name]) != status.st_size and unchanged(self.stamps[-1:]):
            raise ComposeError(f"{name} is shorter than its size, as while a file is rewritten")
        self.in_place |= "/.." not in real


def _is_own_entry(path: str) -> bool:
    """Whether it stands beside the kubelet's links, as another mount does."""
    try:
        return not os.readlink(path).startswith(_KUBELET_LINK + "/")
    except OSError as error:
        return not isinstance(error, FileNotFoundError)


def _identities(path: str) -> list[tuple[int, ...]]:
    """The files at or below a path, whatever other names links and mounts give them."""
    paths = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    identities = []
    for file in (path, *paths):
        with suppress(OSError):
            identities.append(_stamp(os.stat(file))[:2])
    return identities


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def unchanged(stamps: Stamps) -> bool:
    try:
        return all(_stamp(os.stat(path)) == stamp for path, stamp in stamps)
    except OSError:
        return False


def is_within(path: str, folder: str) -> bool:
    return (path + "/").startswith(folder.rstrip("/") + "/")
