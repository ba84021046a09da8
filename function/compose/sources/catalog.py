"""Which source reads what an input names, and the two sources that lie in the request itself."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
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
from function.compose.sources.base import Files, Snapshot, digest, encoded
from function.compose.sources.folder import Folders
from function.compose.sources.oci import Artifacts, mounted
from function.compose.step.input import Environment, Input, Oci
from function.wording import did_you_mean

_ATTEMPTS = 20
_RESTLESS = attrgetter("restless")

_IN_THE_INPUT = Snapshot({}, "")

_Place = str | Oci | Environment | dict[str, str]
"""A folder, an artifact, a key of the environment, or texts by their paths."""


class Templates(NamedTuple):
    """What a step's sources held at one moment."""

    step: Input
    snapshots: Sequence[Snapshot]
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
    """They are read in every call, so each remembers what was slow to get."""

    def __init__(self, config: Config, workspace: Workspace) -> None:
        self._folders = Folders(config, workspace)
        self._artifacts = Artifacts(config)
        self._mounts = workspace.mounts
        self._digests: Cache[Hashable, str] = Cache(MIB)

    def read(self, step: Input, input_key: bytes, request: Request, fetched: Fetched) -> Templates:
        """`input_key` is the same only for equal inputs."""
        places = list(_places(step))
        if mounts := self._mounts:
            places = [
                (isinstance(it, Oci) and mounted(it.ref, it.path, mounts)) or it for it in places
            ]
        previous = None
        for _ in range(_ATTEMPTS):
            snapshots = self._read_all(places, request, fetched)
            key = input_key, *(snapshot.version for snapshot in snapshots)
            if digest := self._digests.get(key):
                return Templates(step, snapshots, digest)
            # One ConfigMap can hold several of the folders, and be updated between two of them.
            if key == previous or sum(isinstance(place, str) for place in places) < 2:
                digest = assemble.identify(step, *_files(step, snapshots))
                self._digests.put(key, digest, 512)
                return Templates(step, snapshots, digest)
            previous = key
        raise ComposeError("the step's folders keep changing; the next reconcile will try again")

    def _read_all(
        self, places: Sequence[_Place], request: Request, fetched: Fetched
    ) -> list[Snapshot]:
        """Asks for all the missing artifacts at once, so that they are fetched side by side."""
        snapshots = []
        wanted: list[Wanted] = []
        for place in places:
            if isinstance(place, dict):
                snapshots.append(_IN_THE_INPUT)
            elif isinstance(place, str):
                snapshots.append(self._folders.read(place))
            elif isinstance(place, Environment):
                snapshots.append(_from_environment(place.key, request))
            else:
                try:
                    snapshots.append(self._artifacts.read(place, fetched, request))
                except NotFetched as error:
                    wanted += error.wanted
        if wanted:
            raise NotFetched(wanted)
        return snapshots


def local_directory(step: Input, workspace: Workspace) -> assemble.Directory:
    """For a command that runs nothing. Raises `NotFetched` for an artifact with no mount."""
    return Sources(Config(), workspace).read(step, b"", Request(b""), NOTHING).directory()


def _places(step: Input) -> Iterator[_Place]:
    """The step's own source, and then each of its libraries."""
    if step.source == "OCI" and step.oci:
        yield step.oci
    elif step.source == "FileSystem" and step.file_system:
        yield step.file_system.dir_path
    elif step.source == "Environment" and step.environment:
        yield step.environment
    else:
        yield {} if step.inline is None else {"inline.yml": step.inline}
    for library in step.libraries.values():
        yield library if isinstance(library, str) else library.oci or library.files or {}


def _files(step: Input, snapshots: Sequence[Snapshot]) -> tuple[Files, dict[str, Files]]:
    """A call whose templates are compiled never comes here, and so encodes no text."""
    own, *libraries = (
        encoded(place) if isinstance(place, dict) else snapshot.files
        for place, snapshot in zip(_places(step), snapshots, strict=True)
    )
    return own, dict(zip(step.libraries, libraries, strict=True))


def _from_environment(key: str, request: Request) -> Snapshot:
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
