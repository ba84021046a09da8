"""Runs the files of one library with its data values, and answers their `load` statements."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from function.starlark import StarlarkError
from function.ytt import modules
from function.ytt.errors import Refusal
from function.ytt.folders import Folder, Source
from function.ytt.host import from_host
from function.ytt.nodes import Tree
from function.ytt.references import References
from function.ytt.state import CURRENT
from function.ytt.utf8 import encode

if TYPE_CHECKING:
    from function.ytt.library import Library


class Loader:
    """`references` holds the values and schemas that are addressed to private libraries."""

    def __init__(self, library: Library, values: Tree, references: References) -> None:
        self.library = library
        self.values = values
        self.references = references
        self._running: list[Source] = []

    def run(self, source: Source, root: Folder | None = None) -> tuple[Mapping[str, Any], Any]:
        """A file's exported names and its output. Each `load` of a file runs it anew."""
        if source in self._running:
            cycle = [*self._running[self._running.index(source) :], source]
            raise Refusal(encode(f"load cycle: {' -> '.join(file.path for file in cycle)}"))
        place = Place(self, root or self.library.folder, source.folder)
        self._running.append(source)
        try:
            return source.compiled(self.library.options).run(CURRENT.get(), place.load)
        finally:
            self._running.pop()


class Place(NamedTuple):
    """Where a running file is: `folder` holds it, and a path with a leading / starts at `root`."""

    loader: Loader
    root: Folder
    folder: Folder

    def file(self, path: str) -> Source:
        source = self.root.file(path[1:]) if path[:1] == "/" else self.folder.file(path)
        CURRENT.get().used.append(source.path)
        return source

    def load(self, name: str) -> Mapping[str, Any]:
        state = CURRENT.get()
        state.loaded.append(name)
        if name in state.host:
            if name not in state.host_modules:
                members = state.host[name].items()
                state.host_modules[name] = {encode(key): from_host(value) for key, value in members}
            return state.host_modules[name]
        try:
            if name.startswith("@ytt:"):
                return modules.load(name[5:], self)
            place, source = self._module(name)
        except StarlarkError as error:
            raise StarlarkError(f"cannot load {name}: {error.message}", error.hint) from None
        return self.loader.run(source, place.root)[0]

    def _module(self, name: str) -> tuple[Place, Source]:
        place, path = self, name
        if name.startswith("@"):
            library, colon, path = name[1:].partition(":")
            if not colon:
                raise StarlarkError("Expected library path to be in format '@name:path'")
            folder = self.folder.library(library)
            place = Place(self.loader, folder, folder)
        source = place.file(path)
        if not source.is_module or source.type == "data":
            raise StarlarkError(
                f"Expected file '{encode(source.path)}' to be a library file, but was not",
                "name it *.star, *.lib.yml or *.lib.txt, or read its text with data.read(...)",
            )
        return place, source
