"""Which source reads what an input names, and the two sources that lie in the request itself."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

from function.compose.artifacts import NOTHING, Fetched, NotFetched, Wanted
from function.compose.caching import Cache
from function.compose.config import Config, Workspace
from function.compose.errors import ComposeError
from function.compose.limits import MIB
from function.compose.protocol.request import Request
from function.compose.protocol.structs import plain
from function.compose.sources import assemble
from function.compose.sources.base import Files, Snapshot, Source, digest, encoded
from function.compose.sources.folder import Folders
from function.compose.sources.oci import Artifacts, mounted
from function.compose.step.input import Input, Library, Oci
from function.wording import did_you_mean

_ATTEMPTS = 20
_RESTLESS = attrgetter("restless")

_Place = tuple[Source[Any], Any]


class Templates(NamedTuple):
    """What a step's sources held at one moment."""

    step: Input
    snapshots: Sequence[Snapshot]
    """The step's own source, and then each of its libraries."""

    digest: str
    """Of all the files. It is the same by whichever source they came."""

    @property
    def artifact(self) -> str:
        """The reference of the step's own artifact, if that is its source."""
        return self.step.oci.ref if self.step.source == "OCI" and self.step.oci else ""

    @property
    def restless(self) -> float:
        """The seconds until all its folders are believed to be whole."""
        return float(max(map(_RESTLESS, self.snapshots)))

    def directory(self) -> assemble.Directory:
        return assemble.assemble(self.step, *_files(self.step, self.snapshots))


class Sources:
    def __init__(self, config: Config, workspace: Workspace) -> None:
        self._inline = Inline()
        self._environment = Environment()
        self._folders = Folders(config, workspace)
        self._artifacts = Artifacts(config)
        self._mounts = workspace.mounts
        self._digests: Cache[Hashable, str] = Cache(MIB)

    def read(self, step: Input, input_key: bytes, request: Request, fetched: Fetched) -> Templates:
        """`input_key` is the same only for equal inputs."""
        places = [self._own(step, fetched)]
        places += (self._library(library, fetched) for library in step.libraries.values())
        previous = None
        for _ in range(_ATTEMPTS):
            snapshots = _read_all(places, request)
            key = input_key, *(snapshot.version for snapshot in snapshots)
            if digest := self._digests.get(key):
                return Templates(step, snapshots, digest)
            # One ConfigMap can hold several of the folders, and be updated between two of them.
            if key == previous or sum(source is self._folders for source, _ in places) < 2:
                digest = assemble.identify(step, *_files(step, snapshots))
                self._digests.put(key, digest, 512)
                return Templates(step, snapshots, digest)
            previous = key
        raise ComposeError("the step's folders keep changing; the next reconcile will try again")

    def _own(self, step: Input, fetched: Fetched) -> _Place:
        if step.source == "OCI" and step.oci:
            return self._artifact(step.oci, fetched)
        if step.source == "FileSystem" and step.file_system:
            return self._folders, step.file_system.dir_path
        if step.source == "Environment" and step.environment:
            return self._environment, step.environment.key
        return self._inline, {} if step.inline is None else {"inline.yml": step.inline}

    def _library(self, library: str | Library, fetched: Fetched) -> _Place:
        if isinstance(library, str):
            return self._folders, library
        if library.oci:
            return self._artifact(library.oci, fetched)
        return self._inline, library.files

    def _artifact(self, oci: Oci, fetched: Fetched) -> _Place:
        if self._mounts and (folder := mounted(oci.ref, oci.path, self._mounts)):
            return self._folders, folder
        return self._artifacts, (oci, fetched)


def local_directory(step: Input, workspace: Workspace) -> assemble.Directory:
    """For a command that runs nothing. Raises `NotFetched` for an artifact with no mount."""
    return Sources(Config(), workspace).read(step, b"", Request(b""), NOTHING).directory()


def _read_all(places: Sequence[_Place], request: Request) -> list[Snapshot]:
    """Asks for all the missing artifacts at once, so that they are fetched side by side."""
    snapshots = []
    wanted: list[Wanted] = []
    for source, place in places:
        try:
            snapshots.append(source.read(place, request))
        except NotFetched as error:
            wanted += error.wanted
    if wanted:
        raise NotFetched(wanted)
    return snapshots


def _files(step: Input, snapshots: Sequence[Snapshot]) -> tuple[Files, dict[str, Files]]:
    own, *libraries = (snapshot.files for snapshot in snapshots)
    return own, dict(zip(step.libraries, libraries, strict=True))


class Inline:
    def read(self, texts: Mapping[str, str], request: Request) -> Snapshot:
        return Snapshot(_Encoded(texts), "")


class _Encoded(Mapping[str, bytes]):
    """Encodes a text when it is read, which a call whose templates are compiled never does."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def __getitem__(self, path: str) -> bytes:
        return self._texts[path].encode()

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)


class Environment:
    def read(self, key: str, request: Request) -> Snapshot:
        environment = request.environment_fields()
        found: Any = plain(environment[key]) if key in environment else None
        if found is None:
            raise ComposeError(
                f'the environment has no key "{key}"{did_you_mean(key, environment)}; an earlier '
                "step, such as function-environment-configs, must put the templates there"
            )
        texts = {"environment.yml": found} if isinstance(found, str) else found
        if not isinstance(texts, dict) or not all(isinstance(text, str) for text in texts.values()):
            raise ComposeError(
                f'the environment\'s "{key}" must be a template or a map of path to text'
            )
        files = encoded(texts)
        return Snapshot(files, digest(files))
