"""The default engine: function.ytt, in this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from function import ytt
from function.compose.config import Config, Mounts, Workspace
from function.compose.engines.base import (
    EARLIER,
    Document,
    Emptied,
    InvalidValues,
    Print,
    Program,
    Rendering,
    Schema,
    values_schema,
    ytt_file,
)
from function.compose.engines.hints import hinted
from function.compose.engines.host import RequestModule
from function.compose.errors import Cause, ComposeError, Stop
from function.compose.observed.names import Names
from function.compose.protocol.request import Request
from function.compose.sources.assemble import XP_LIBRARY, Directory, with_libraries
from function.compose.sources.catalog import local_directory
from function.compose.sources.folder import Folders
from function.compose.step.input import Input
from function.compose.step.requirements import Lookups
from function.compose.xp.facts import Facts
from function.ytt.inputs import Values
from function.ytt.nodes import Tree
from function.ytt.what_if import Undecided, Unknowns, World


class EmbeddedProgram(Program):
    def __init__(self, directory: Directory, options: ytt.Options | None = None) -> None:
        super().__init__(directory.files)
        self._strays = directory.strays
        self._uses_xp = any(path.endswith(XP_LIBRARY) for path in directory.files)
        self._schema: Schema | None = None
        self._schema_is_known = False
        files = [ytt_file(path, content, self._strays) for path, content in directory.files.items()]
        try:
            self._program = ytt.compile(files, options)
        except ytt.Error as error:
            raise _translate(error) from None

    def schema(self, facts: Facts) -> Schema | None:
        if self._schema_is_known:
            return self._schema
        reads = facts.reads
        self._schema = self.export(facts)
        self._schema_is_known = facts.reads == reads
        return self._schema

    def export(self, facts: Facts, complete: bool = False) -> Schema | None:
        """`complete` adds the named rules that ytt's own export leaves out."""
        try:
            document = self._program.schema(
                host=self._host(RequestModule(facts)), complete=complete
            )
        except ytt.Error as error:
            raise _translate(error) from None
        return values_schema(document.data) if document else None

    def values(self, layers: Sequence[Values], facts: Facts) -> Any:
        try:
            return self._program.values(layers, host=self._host(RequestModule(facts))).data
        except ytt.Error as error:
            raise _translate(error) from None

    def render(
        self, layers: Sequence[Values], facts: Facts, earlier: Mapping[str, Any], print: Print
    ) -> Rendering:
        given = {EARLIER + name: data for name, data in earlier.items()}
        request = self._request(facts)
        try:
            result = self._program.run(
                layers, documents=given, host=self._host(request), print=print
            )
        except ytt.Error as error:
            raise _translate(hinted(error, request.answers())) from None
        for overlay, emptied in result.emptied:
            if emptied.file not in given:
                text = (
                    f"this overlay gives nothing, so it empties the document at {emptied};"
                    " put it under an `if`, or use overlay/remove to remove the document"
                )
                raise _translate(ytt.Error(text, overlay), Emptied)
        unread = [path for path in self._strays if path not in result.used]
        if not earlier:
            return Rendering(result.documents, {}, unread)
        documents: list[Document] = []
        overlaid: dict[str, list[Document]] = {name: [] for name in earlier}
        for document in result.documents:
            if document.file in given:
                overlaid[document.file.removeprefix(EARLIER)].append(document)
            else:
                documents.append(document)
        return Rendering(documents, overlaid, unread)

    def _request(self, facts: Facts) -> RequestModule:
        return RequestModule(facts)

    def _host(self, request: RequestModule) -> dict[str, dict[str, Any]]:
        if not self._uses_xp:
            return {}
        return {"crossplane-request.star": request.members()}


class WhatIfProgram(EmbeddedProgram):
    """The same templates, compiled to take unknown values. Under either engine it is this one."""

    def __init__(self, directory: Directory) -> None:
        self.unknowns = Unknowns(is_opaque=lambda path: path.endswith(XP_LIBRARY))
        # Two keys may be one unknown, and no validation can be asked about one.
        options = ytt.Options(
            implicit_map_key_overrides=True, skip_validation=True, unknowns=self.unknowns
        )
        super().__init__(directory, options)

    def explore(
        self,
        layers: Sequence[Values],
        blur: Callable[[Tree], Tree],
        facts: Facts,
        earlier: Mapping[str, Any],
    ) -> Iterator[World[Rendering]]:
        """Raises Undecided. `blur` puts the unknowns into the data values."""

        def run() -> Rendering:
            self.unknowns.blur_values = blur
            try:
                return self.render(layers, facts, earlier, lambda _: None)
            except ComposeError as error:
                raise Undecided(str(error)) from None
            finally:
                self.unknowns.blur_values = None

        return self.unknowns.explore(run)

    def _request(self, facts: Facts) -> RequestModule:
        return RequestModule(facts, self.unknowns.member)


def folder_schema(folder: str, libraries: Mapping[str, str]) -> Schema | None:
    """The schema of `data.values` in a folder, which is read as a FileSystem source is."""
    folders = Folders(Config())
    shared = {name: folders.read(path).files for name, path in libraries.items()}
    return _complete_schema(Directory(with_libraries(folders.read(folder).files, shared), ()))


def step_schema(step: Input, mounts: Mounts) -> Schema | None:
    """The same for a step's templates. Raises `NotFetched` for an artifact with no mount."""
    return _complete_schema(local_directory(step, Workspace(mounts)))


def _complete_schema(directory: Directory) -> Schema | None:
    request = Request(b"")
    return EmbeddedProgram(directory).export(Facts(Names(request), Lookups(request)), complete=True)


def _translate(error: ytt.Error, kind: type[ComposeError] = ComposeError) -> ComposeError:
    if isinstance(error, ytt.ValuesError):
        return InvalidValues(error.failures)
    stop = Stop((cause_of(error),), error.is_deliberate, error.missing_key)
    return kind(str(error)).at(stop)


def cause_of(error: ytt.Error) -> Cause:
    places = tuple((at.file, at.line) for at in (error.position, *error.stack) if at)
    text = "\n".join((error.message, *error.notes))
    return Cause(text, places, advice=error.advice, gist=error.message)
