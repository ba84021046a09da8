"""Renders a folder of templates that has no Composition, as `ytt -f FOLDER` would."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from function import ytt
from function.compose import Cause, ComposeError, Config
from function.compose.engines.base import ytt_file
from function.compose.engines.embedded import cause_of
from function.compose.sources.assemble import clean_text, is_test_case
from function.compose.sources.folder import Folders
from function.lsp import limits, problems, targets
from function.lsp.rendering import OPTIONS, PROBES, Directory, Files, bounded, workspace
from function.lsp.reports import Problem, Report, Unit
from function.lsp.steps import Steps
from function.lsp.targets import Folder, Pipeline
from function.lsp.text import Documents
from function.plan.masking import secret_values
from function.project import Project, settings

_XP = re.compile(rb"^(?:#@ *)?load\(.@crossplane:", re.MULTILINE)

_tops: dict[str, str] = {}
"""For each folder, the top with which it last rendered."""


def stages(report: Report, documents: Documents, target: Folder) -> Iterator[Report]:
    """Nothing says which folder `ytt -f` is given, so each is tried, from the nearest up."""

    def directory(top: str, files: Files) -> Directory:
        otherwise = documents[report.files[0]].whole.whole(0)
        return Directory(files, {it: (f"{top}/{it}", "") for it in files}, documents, otherwise)

    attempts: list[_Attempt] = []
    settled = _tops.get(target.key)
    for top in sorted(target.tops, key=lambda each: each != settled):
        try:
            found = Folders(Config(), workspace(documents)).read(top).files
            files = {path: clean_text(path, found[path]) for path in sorted(found)}
        except ComposeError:  # It is too large, or has links that lead out of it.
            break
        if any(_XP.search(content) for content in files.values()):
            if attempts:
                break
            owner, project = targets.made_up(top), Project(settings.blank(Path(top)))
            yield from Steps(report, documents, Pipeline(top, project, owner, {}), None).stages()
            return
        files = {path: it for path, it in files.items() if not is_test_case(path, it)}
        tried = directory(top, files)
        if not attempts:
            yield replace(report, units={"": tried.unit})
        attempts.append(last := _attempt(top, tried))
        lacks_values = not last.unit.schema and any(b"data.values" in it for it in files.values())
        if last.is_final or (last.renders and not lacks_values):
            break
    if not attempts:
        alone = directory("", {it.lstrip("/"): documents.texts[it].encode() for it in report.files})
        attempts.append(_Attempt("", alone.unit, list(alone.without_running())))
    best = min(attempts, key=lambda each: each.rank(settled))
    if best.renders:
        _tops[target.key] = best.top
    secrets = set(secret_values([data for _, data in best.unit.rendered or ()]))
    yield replace(
        report, stage="whole", units={"": best.unit}, problems=best.problems, secrets=secrets
    )


def _attempt(top: str, directory: Directory) -> _Attempt:
    unit, is_final, lacks_files = directory.unit, False, False
    found: list[Problem] = []
    given = [ytt_file(path, content) for path, content in directory.files.items()]
    for options in OPTIONS, replace(OPTIONS, skip_validation=True):
        try:
            with bounded():
                documents = ytt.compile(given, options).run().documents
                unit.rendered, unit.resources = [(it.file, it.data) for it in documents], {}
        except ytt.ValuesError as error:
            found += _failures(error, directory)
            continue
        except ytt.Error as error:
            # Flags and files of values may give what the folder lacks.
            has_none = error.absent_value is not None and unit.schema is None
            lacks_files = has_none or error.lacks_file or bool(error.unmatched)
            own = directory.error(cause_of(error))
            found += [problems.guess(each, "values") for each in own] if found or has_none else own
        except limits.Stopped as error:
            found, is_final = [directory.stopped(error)], True
        break
    unit.seen = PROBES.take()
    if unit.rendered is None:
        static = list(directory.without_running())
        is_final |= any(each.severity == "Error" for each in static)
    else:
        static = list(directory.unknown_annotations())
    return _Attempt(top, unit, static + found, is_final, lacks_files)


class _Attempt(NamedTuple):
    top: str
    unit: Unit
    problems: list[Problem]

    is_final: bool = False
    """Whether it would fail alike from any folder further up."""

    lacks_files: bool = False
    """Whether it failed for want of a file, a value or a document that may lie further up."""

    @property
    def renders(self) -> bool:
        return self.unit.rendered is not None

    def rank(self, settled: str | None) -> tuple[bool, ...]:
        """The least is the likeliest to be what the user runs."""
        has_values = self.unit.schema is not None
        if self.renders:
            return False, not has_values
        return True, self.top != settled, self.lacks_files and not has_values


def _failures(error: ytt.ValuesError, directory: Directory) -> Iterator[Problem]:
    for path, message, _, position in error.failures:
        cause = Cause(f"data.values.{'.'.join(map(str, path))}: {message}")
        yield directory.at(*(position or ("", 0)), cause)._replace(severity="Warning")
