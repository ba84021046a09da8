"""A local folder's schema, for tools that describe a Composition's API."""

from __future__ import annotations

from collections.abc import Mapping

from function.compose import sources
from function.compose.config import Config
from function.compose.embedded import EmbeddedProgram
from function.compose.engine import Schema
from function.compose.folders import Folders
from function.compose.request import Request
from function.compose.requirements import Lookups
from function.compose.xp import Facts


def folder_schema(folder: str, libraries: Mapping[str, str]) -> Schema | None:
    """The schema of `data.values` in a folder, which is read as a FileSystem source is."""
    folders = Folders(Config())
    shared = {name: folders.read(path).files for name, path in libraries.items()}
    files = sources.with_libraries(folders.read(folder).files, shared)
    request = Request(b"")
    program = EmbeddedProgram(sources.Directory(files, ()))
    return program.complete_schema(Facts(request, Lookups(request)))
