"""The input files as a tree of folders, and how paths find them."""

from __future__ import annotations

from collections.abc import Iterator

from function.starlark.errors import MissingFile, StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.utf8 import encode
from function.ytt.inputs import File, FileType, Options
from function.ytt.template.compiled import Compiled, compile_file

PRIVATE = "_ytt_lib"

_TYPES: dict[str, FileType] = {
    "yml": "yaml-template",
    "yaml": "yaml-template",
    "txt": "text-template",
    "star": "starlark",
}


class Source:
    """An input file in its folder. A module is a file that `load` accepts."""

    def __init__(self, file: File, folder: Folder, order: int) -> None:
        self.path = file.path
        self.content = file.content
        self.folder = folder
        self.order = order
        self.name = encode(file.path.rpartition("/")[2])
        pieces = self.name.split(".")
        self.type = file.type or (_TYPES.get(pieces[-1], "data") if pieces[1:] else "data")
        self.is_yaml = self.type.startswith("yaml")
        self.is_module = self.type == "starlark" or (len(pieces) > 2 and pieces[-2] == "lib")
        self.for_output = self.type not in ("starlark", "data") and bool(
            file.type or not self.is_module
        )
        if file.for_output is not None:
            self.for_output = file.for_output
        self._compiled: dict[Options, Compiled] = {}

    def compiled(self, options: Options) -> Compiled:
        if (found := self._compiled.get(options)) is None:
            assert self.type != "data"
            found = compile_file(self.path, self.content, self.type, options)
            self._compiled[options] = found
        return found


class Folder:
    """Names are byte strings, as templates give them."""

    def __init__(self) -> None:
        self.files: list[Source] = []
        self.by_name: dict[str, Source] = {}
        self.folders: dict[str, Folder] = {}

    def add(self, file: File, order: int) -> Source:
        folder = self
        for name in encode(file.path).split("/")[:-1]:
            folder = folder.folders.get(name) or folder.folders.setdefault(name, Folder())
        source = Source(file, folder, order)
        folder.files.append(source)
        folder.by_name.setdefault(source.name, source)
        return source

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Source]]:
        """Each file outside private libraries, with its path. A folder's own files come first."""
        for source in self.files:
            yield prefix + source.name, source
        for name, folder in self.folders.items():
            if name != PRIVATE:
                yield from folder.walk(f"{prefix}{name}/")

    def descend(self, names: list[str]) -> Folder:
        folder = self
        for depth, name in enumerate(names):
            if name not in folder.folders:
                raise MissingFile(f"Did not find '{'/'.join(names[:depth])}'")
            if name == PRIVATE:
                raise StarlarkError(
                    f"Encountered private library '{PRIVATE}'", 'load it as "@library:file"'
                )
            folder = folder.folders[name]
        return folder

    def file(self, path: str) -> Source:
        *names, name = path.split("/")
        try:
            folder = self.descend(names)
        except StarlarkError as error:
            hint = "a path cannot hold . or ..; start it with / to begin at the top"
            raise MissingFile(
                f"Expected to find file '{path}', but did not: {error.message}",
                hint if {".", ".."} & set(names) else error.hint,
            ) from None
        if name not in folder.by_name:
            raise MissingFile(
                f"Expected to find file '{path}'"
                " (hint: only files included via -f flag are available)",
                suggestion(name, folder.by_name),
            )
        return folder.by_name[name]

    def library(self, path: str) -> Folder:
        """A private library of this folder."""
        if PRIVATE not in self.folders:
            raise MissingFile(f"Could not find private library (directory '{PRIVATE}' missing?)")
        folder = self.folders[PRIVATE]
        names = path.split("/")
        for depth, name in enumerate(names):
            if name not in folder.folders:
                raise MissingFile(
                    f"Expected to find library '{path}',"
                    f" but did not find '{'/'.join(names[:depth])}'",
                    suggestion(name, folder.folders),
                )
            if name == PRIVATE:
                raise StarlarkError(
                    f"Could not load private library '{path}' since it's not accessible"
                )
            folder = folder.folders[name]
        return folder
