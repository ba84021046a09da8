"""Runs the files of one library with its data values, and answers their `load` statements."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from function.starlark.errors import StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.utf8 import encode
from function.ytt import modules
from function.ytt.errors import Refusal
from function.ytt.folders import Folder, Source
from function.ytt.host import from_host
from function.ytt.modules.arguments import Stateless, distinct_copy
from function.ytt.references import References
from function.ytt.state import State
from function.ytt.template.builder import FileRun

if TYPE_CHECKING:
    from function.ytt.library import Library

Exports = Mapping[str, Any]

# ytt makes these anew for each file, so their functions differ from another file's under `==`.
_PER_FILE = ("assert", "math")
# This one holds the state of a run, and yet is the same in all of its files.
_PER_RUN = "@ytt:overlay"


class Place(NamedTuple):
    """One run of a file, as a module such as `@ytt:data` knows it.

    `folder` holds the file, and a path with a leading / starts at `root`.
    """

    evaluation: Evaluation
    run: FileRun
    root: Folder
    folder: Folder

    def file(self, path: str) -> Source:
        source = self.root.file(path[1:]) if path[:1] == "/" else self.folder.file(path)
        self.evaluation.state.used.append(source.path)
        return source


class Evaluation:
    """Runs the files of a library once.

    `values` is `data.values`. `references` holds what is addressed to its private libraries.
    With `marked`, every node that these files build has a mark.
    """

    def __init__(
        self, state: State, library: Library, values: Any, references: References, marked: bool
    ) -> None:
        self.state = state
        self.library = library
        self.values = values
        self.references = references
        self._marked = marked
        self._running: list[Source] = []

    def run(self, source: Source, root: Folder | None = None) -> tuple[Exports, Any]:
        """A file's exported names and its output. Each `load` of a file runs it anew."""
        if source in self._running:
            cycle = [*self._running[self._running.index(source) :], source]
            raise Refusal(encode(f"load cycle: {' -> '.join(file.path for file in cycle)}"))
        library = self.library
        run = FileRun(self.state, library.options.implicit_map_key_overrides)
        place = Place(self, run, root or library.folder, source.folder)
        self._running.append(source)
        try:
            compiled = source.compiled(library.options)
            return compiled.run(run, partial(self._load, place, {}), self._marked)
        finally:
            self._running.pop()

    def _load(self, place: Place, builtins: dict[str, Exports], name: str) -> Exports:
        """`builtins` holds the `@ytt` modules that this run of the file has loaded."""
        state = self.state
        state.loaded.append(name)
        if name in state.host:
            if name not in state.modules:
                members = state.host[name].items()
                state.modules[name] = {encode(key): from_host(value) for key, value in members}
            return state.modules[name]
        try:
            if name.startswith("@ytt:"):
                made = state.modules if name == _PER_RUN else builtins
                if name not in made:
                    made[name] = _builtin(name[5:], place)
                return made[name]
            source, root = _find(name, place)
        except StarlarkError as error:
            raise StarlarkError(f"cannot load {name}: {error.message}", error.hint) from None
        return self.run(source, root)[0]


def _builtin(name: str, place: Place) -> Exports:
    if name not in modules.NAMES:
        message = f"builtin ytt library does not have module '{name}'"
        raise StarlarkError(message, suggestion(name, modules.NAMES))
    found = _import(name)
    module = found if type(found) is Stateless else found(place)
    return {name: distinct_copy(module) if name in _PER_FILE else module}


@cache
def _import(name: str) -> Any:
    """A module, or the function that makes it."""
    file = importlib.import_module(f"{modules.__name__}.{modules.FILES.get(name, name)}")
    return vars(file).get(name.upper()) or file.module_at


def _find(name: str, place: Place) -> tuple[Source, Folder]:
    """The file that `load` names, and the top of the library that holds it."""
    path = name
    if name.startswith("@"):
        library, colon, path = name[1:].partition(":")
        if not colon:
            raise StarlarkError("Expected library path to be in format '@name:path'")
        folder = place.folder.library(library)
        place = Place(place.evaluation, place.run, folder, folder)
    source = place.file(path)
    if not source.is_module or source.type == "data":
        raise StarlarkError(
            f"Expected file '{encode(source.path)}' to be a library file, but was not",
            "name it *.star, *.lib.yml or *.lib.txt, or read its text with data.read(...)",
        )
    return source, place.root
