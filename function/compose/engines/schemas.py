"""A local folder's schema, for tools that describe a Composition's API."""

from __future__ import annotations

from collections.abc import Mapping

from function.compose.config import Config, Mounts, Workspace
from function.compose.engines.base import Schema
from function.compose.engines.embedded import EmbeddedProgram
from function.compose.observed.names import Names
from function.compose.protocol.request import Request
from function.compose.sources import assemble
from function.compose.sources.catalog import local_directory
from function.compose.sources.folder import Folders
from function.compose.step.input import Input
from function.compose.step.requirements import Lookups
from function.compose.xp.facts import Facts


def folder_schema(folder: str, libraries: Mapping[str, str]) -> Schema | None:
    """The schema of `data.values` in a folder, which is read as a FileSystem source is."""
    folders = Folders(Config())
    shared = {name: folders.read(path).files for name, path in libraries.items()}
    files = assemble.with_libraries(folders.read(folder).files, shared)
    return _schema(assemble.Directory(files, ()))


def step_schema(step: Input, mounts: Mounts) -> Schema | None:
    """The same for a step's templates. Raises `NotFetched` for an artifact with no mount."""
    return _schema(local_directory(step, Workspace(mounts)))


def _schema(directory: assemble.Directory) -> Schema | None:
    request = Request(b"")
    return EmbeddedProgram(directory).complete_schema(Facts(Names(request), Lookups(request)))
