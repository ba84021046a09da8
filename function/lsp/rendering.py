"""What the run of a pipeline and that of a plain folder have in common."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from function import ytt
from function.compose import Cause, Finding, Workspace
from function.compose.engines.base import values_schema, ytt_file
from function.compose.engines.embedded import cause_of
from function.compose.findings.templates import Templates
from function.compose.sources.assemble import MODULES, XP_LIBRARY
from function.local import places
from function.lsp import limits, symbols
from function.lsp.problems import at_place, placed
from function.lsp.reports import Problem, Unit
from function.lsp.text import Documents, Home, Span, Template
from function.manifests.reader import Manifest
from function.ytt.probes import Probes

PROBES = Probes(places.is_users)
OPTIONS = ytt.Options(probes=PROBES)
Files = Mapping[str, bytes]


def workspace(documents: Documents) -> Workspace:
    unsaved = tuple((file, text.encode()) for file, text in documents.texts.items())
    return Workspace(engine=OPTIONS, unsaved=unsaved)


def bounded() -> AbstractContextManager[None]:
    PROBES.take()
    return limits.bounded()


class Directory:
    """One ytt directory. It places problems in its files, or else at `otherwise`."""

    def __init__(
        self, files: Files, homes: dict[str, Home | None], documents: Documents, otherwise: Span
    ) -> None:
        self.files, self._documents, self._otherwise = files, documents, otherwise
        opened = (home for home in homes.values() if home and home[0] in documents.texts)
        texts = {home: it.text for home in opened if (it := documents.template(home))}
        self.unit = Unit(homes, texts, _schema(files))

    def without_running(self) -> Iterator[Problem]:
        """A render stops at its first error, and this shows one in each open file."""
        for path, content in self.files.items():
            if self.unit.homes[path] in self.unit.texts:
                try:
                    ytt.compile([ytt_file(path.rpartition("_ytt_lib/")[2], content)]).check()
                except ytt.Error as error:
                    line = error.position.line if error.position else 1
                    yield self.at(path, line, cause_of(error))
        yield from self.unknown_annotations()

    def unknown_annotations(self) -> Iterator[Problem]:
        own = {path: it for path, it in self.files.items() if not path.endswith(XP_LIBRARY)}
        for flaw in Templates(own).unknown_annotations:
            yield self.finding(flaw.finding(flaw.place))

    def template(self, path: str) -> Template | None:
        return self._documents.template(self.unit.homes.get(path))

    def at(self, path: str, line: int, cause: Cause) -> Problem:
        if template := self.template(path):
            return placed(template, line - 1, cause)
        message = f"{path}:{line}: {cause.text}" if path else cause.text
        return Problem(self._otherwise, message, cause.finding)

    def finding(self, finding: Finding) -> Problem:
        return self.at(finding.file, finding.line, finding.cause)._replace(severity="Warning")

    def stopped(self, error: limits.Stopped) -> Problem:
        own = (frame for frame in reversed(error.stack) if self.template(frame.path))
        path, line, _ = next(own, ("", 0, ""))
        return self.at(path, line, Cause(error.message))

    def error(self, cause: Cause) -> Iterator[Problem]:
        """It also shows in each file that led to it."""
        lines: dict[str, int] = {}
        for path, line in cause.places:
            if self.template(path):
                lines.setdefault(path, line)
        first = next(iter(cause.places), None)
        elsewhere = f"{first[0]}:{first[1]}: {cause.text}" if first else cause.text
        if not lines:
            yield Problem(self._otherwise, elsewhere, cause.finding)
        for place in lines.items():
            yield self.at(*place, cause if place == first else cause._replace(text=elsewhere))

    def invalid_values(self, causes: Iterable[Cause], xr: Manifest) -> Iterator[Problem]:
        """Each shows in the sample XR, and where the schema declares the value."""
        templates = [found for path in self.files if (found := self.template(path))]
        for cause in causes:
            path = cause.value or ("",)
            declared = symbols.declaration(templates, [*map(str, path[path[0] == "spec" :])])
            if declared:
                yield placed(declared[0], declared[1].line - 1, cause)
            if xr.file and path[0] == "spec":
                yield at_place(xr.where(*path), cause, self._documents)
            elif not declared:
                yield Problem(self._otherwise, cause.text)


def _schema(files: Files) -> dict[str, Any] | None:
    """From the files of values alone, so that a broken template does not hide it."""
    wanted = [
        ytt_file(path, content)
        for path, content in files.items()
        if b"#@data/values" in content or path.endswith(MODULES) or "_ytt_lib/" in path
    ]
    with suppress(ytt.Error, limits.Stopped), bounded():
        program = ytt.compile(wanted, replace(OPTIONS, skip_validation=True))
        if (document := program.schema()) and (schema := values_schema(document.data)):
            return schema
        return _schema_of(values) if (values := program.values().data) else None
    return None


def _schema_of(value: Any) -> dict[str, Any]:
    """For values that have no schema."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {str(k): _schema_of(value[k]) for k in value}}
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of(value[0]) if value else {}}
    names = {str: "string", bool: "boolean", int: "integer", float: "number"}
    return {"type": names[type(value)]} if type(value) in names else {}
