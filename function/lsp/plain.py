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
from function.lsp.problems import Placer
from function.lsp.rendering import (
    OPTIONS,
    PROBES,
    Files,
    Rendering,
    unknown_annotations,
)
from function.lsp.reports import Problem, Report, Unit
from function.lsp.steps import Steps
from function.lsp.targets import Folder, Pipeline
from function.plan.masking import secret_values
from function.project import Project, settings

_XP = re.compile(rb"^(?:#@ *)?load\(.@crossplane:", re.MULTILINE)


def stages(rendering: Rendering, target: Folder) -> Iterator[Report]:
    """Nothing says which folder `ytt -f` is given, so each is tried, from the nearest up."""
    attempts: list[_Attempt] = []
    settled = rendering.tops.get(target.key)
    for top in sorted(target.tops, key=lambda each: each != settled):
        try:
            found = Folders(Config(), rendering.workspace).read(top).files
            files = {path: clean_text(path, found[path]) for path in sorted(found)}
        except ComposeError:  # It is too large, or has links that lead out of it.
            break
        if any(_XP.search(content) for content in files.values()):
            if attempts:
                break
            owner, project = targets.made_up(top), Project(settings.blank(Path(top)))
            yield from Steps(rendering, Pipeline(top, project, owner, {}), None).stages()
            return
        files = {path: it for path, it in files.items() if not is_test_case(path, it)}
        unit = rendering.unit(files, {path: (f"{top}/{path}", "") for path in files})
        if not attempts:
            yield replace(rendering.report, units={"": unit})
        attempts.append(last := _attempt(rendering, top, files, unit))
        lacks_values = not unit.schema and any(b"data.values" in it for it in files.values())
        if last.is_final or (last.renders and not lacks_values):
            break
    best = min(attempts, key=lambda each: each.rank(settled), default=None)
    if best and best.renders:
        rendering.tops[target.key] = best.top
    yield replace(best.report if best else _alone(rendering), stage="whole")


def _alone(rendering: Rendering) -> Report:
    texts = dict(rendering.workspace.unsaved)
    files = {file.lstrip("/"): texts[file] for file in rendering.report.files}
    unit = rendering.unit(files, {path: (f"/{path}", "") for path in files})
    found = list(rendering.without_running(files, unit, rendering.placer(unit)))
    return replace(rendering.report, units={"": unit}, problems=found)


def _attempt(rendering: Rendering, top: str, files: Files, unit: Unit) -> _Attempt:
    placer, is_final, lacks_files = rendering.placer(unit), False, False
    found: list[Problem] = []
    given = [ytt_file(path, content) for path, content in files.items()]
    for options in OPTIONS, replace(OPTIONS, skip_validation=True):
        try:
            with rendering.bounded():
                documents = ytt.compile(given, options).run().documents
                unit.rendered, unit.resources = [(it.file, it.data) for it in documents], {}
        except ytt.ValuesError as error:
            found += _failures(error, placer)
            continue
        except ytt.Error as error:
            # Flags and files of values may give what the folder lacks.
            has_none = error.absent_value is not None and unit.schema is None
            lacks_files = has_none or error.lacks_file or bool(error.unmatched)
            own = placer.error(cause_of(error))
            found += [problems.guess(each, "values") for each in own] if found or has_none else own
        except limits.Stopped as error:
            found, is_final = [placer.stopped(error)], True
        break
    unit.seen = PROBES.take()
    if unit.rendered is None:
        static = list(rendering.without_running(files, unit, placer))
        is_final |= any(each.severity == "Error" for each in static)
    else:
        static = list(unknown_annotations(files, placer))
    secrets = set(secret_values([data for _, data in unit.rendered or ()]))
    report = replace(rendering.report, units={"": unit}, problems=static + found, secrets=secrets)
    return _Attempt(top, report, unit, is_final, lacks_files)


class _Attempt(NamedTuple):
    top: str
    report: Report
    unit: Unit

    is_final: bool
    """Whether it would fail alike from any folder further up."""

    lacks_files: bool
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


def _failures(error: ytt.ValuesError, placer: Placer) -> Iterator[Problem]:
    for path, message, _, position in error.failures:
        cause = Cause(f"data.values.{'.'.join(map(str, path))}: {message}")
        yield placer.at(*(position or ("", 0)), cause)._replace(severity="Warning")
