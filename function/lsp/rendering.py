"""What the run of a pipeline and that of a plain folder have in common."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

from function import ytt
from function.compose import Workspace
from function.compose.engines.base import values_schema, ytt_file
from function.compose.engines.embedded import cause_of
from function.compose.findings.templates import Templates
from function.compose.sources.assemble import MODULES, XP_LIBRARY
from function.local import places
from function.lsp import limits
from function.lsp.problems import Placer
from function.lsp.reports import Problem, Report, Unit
from function.lsp.targets import Finder
from function.lsp.text import Documents, Home, Span
from function.ytt.probes import Probes

PROBES = Probes(places.is_users)
OPTIONS = ytt.Options(probes=PROBES)
Files = Mapping[str, bytes]


@dataclass
class Rendering:
    report: Report
    documents: Documents
    finder: Finder

    tops: dict[str, str]
    """For each plain folder, the top with which it last rendered."""

    is_outdated: Callable[[float], bool]
    """It waits for a newer edit for so many seconds."""

    @property
    def workspace(self) -> Workspace:
        texts = self.documents.texts.items()
        unsaved = tuple((file, text.encode()) for file, text in texts)
        return Workspace(engine=OPTIONS, unsaved=unsaved)

    def bounded(self) -> AbstractContextManager[None]:
        PROBES.take()
        return limits.bounded(lambda: self.is_outdated(0))

    def unit(self, files: Files, homes: dict[str, Home | None]) -> Unit:
        opened = (home for home in homes.values() if home and home[0] in self.documents.texts)
        texts = {home: it.text for home in opened if (it := self.documents.template(home))}
        return Unit(homes, texts, self._schema(files))

    def without_running(self, files: Files, unit: Unit, placer: Placer) -> Iterator[Problem]:
        """A render stops at its first error, and this shows one in each open file."""
        for path, home in unit.homes.items():
            if home in unit.texts:
                try:
                    ytt.compile([ytt_file(path.rpartition("_ytt_lib/")[2], files[path])]).check()
                except ytt.Error as error:
                    line = error.position.line if error.position else 1
                    yield placer.at(path, line, cause_of(error))
        yield from unknown_annotations(files, placer)

    def _schema(self, files: Files) -> dict[str, Any] | None:
        """From the files of values alone, so that a broken template does not hide it."""
        wanted = [
            ytt_file(path, content)
            for path, content in files.items()
            if b"#@data/values" in content or path.endswith(MODULES) or "_ytt_lib/" in path
        ]
        with suppress(ytt.Error, limits.Stopped), self.bounded():
            program = ytt.compile(wanted, replace(OPTIONS, skip_validation=True))
            if (document := program.schema()) and (schema := values_schema(document.data)):
                return schema
            return _schema_of(values) if (values := program.values().data) else None
        return None

    def placer(self, unit: Unit, otherwise: Span | None = None) -> Placer:
        top = self.documents[self.report.files[0]].whole.whole(0)
        return Placer(unit.homes, self.documents, otherwise or top)


def _schema_of(value: Any) -> dict[str, Any]:
    """For values that have no schema."""
    if isinstance(value, dict):
        return {"type": "object", "properties": {str(k): _schema_of(value[k]) for k in value}}
    if isinstance(value, list):
        return {"type": "array", "items": _schema_of(value[0]) if value else {}}
    names = {str: "string", bool: "boolean", int: "integer", float: "number"}
    return {"type": names[type(value)]} if type(value) in names else {}


def unknown_annotations(files: Files, placer: Placer) -> Iterator[Problem]:
    own = {path: files[path] for path in files if not path.endswith(XP_LIBRARY)}
    for flaw in Templates(own).unknown_annotations:
        yield placer.finding(flaw.finding(flaw.place))
