"""`test --watch`: which cases a saved file affects."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import watchfiles

from function.errors import UserError
from function.kube.objects import identity
from function.local.places import local_folder, sources
from function.manifests.reader import Manifest
from function.project import Project, packages
from function.testing.cases import Case
from function.testing.running import Ending, Settings
from function.testing.suite import Verdict, run_case

_SOURCES = (".yaml", ".yml", ".json", ".star", ".lock")
_PAUSE_MS = 200


class Watcher:
    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = set(map(_real, roots))
        self._sources: dict[Path, set[Path] | None] = {}
        """What each case has read. None if it could not be run, so that any file may mend it."""
        self._outline: Any = None

    def changes(self) -> Iterator[set[Path]]:
        """The files that have changed. The first set is empty, and comes once they are watched."""
        is_first = True
        while True:
            folders = self._folders()
            for found in watchfiles.watch(
                *folders,
                rust_timeout=_PAUSE_MS,
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                if found or is_first:
                    is_first = False
                    yield {_real(path) for _, path in found}
                if folders != self._folders():
                    break

    def affected(
        self, files: Sequence[Path], changed: set[Path], project: Project | None
    ) -> list[Path]:
        """Of the case files that there are now."""
        before, self._outline = self._outline, _outline(project)
        if before != self._outline or _touches(changed, _shared(project)):
            self._sources.clear()
        self._sources = {path: self._sources[path] for path in files if path in self._sources}
        may_mend = _may_mend(changed)
        return [
            path
            for path in files
            if path not in self._sources
            or (may_mend if (read := self._sources[path]) is None else _touches(changed, read))
        ]

    def fail(self, changed: set[Path]) -> bool:
        """No case could be run, so all are due. Gives whether that is news, unlike after a log."""
        self._sources.clear()
        return not changed or _may_mend(changed)

    def run(self, path: Path, settings: Settings) -> Verdict:
        """Run a case, and note what it reads."""
        self._sources[path] = None
        return run_case(path, settings, self._note)

    def _note(self, case: Case, endings: Sequence[Ending]) -> None:
        self._sources[case.path] = set(map(_real, _sources(case, endings)))

    def _folders(self) -> list[Path]:
        """Editors save by renaming, so a file is watched through its folder."""
        read = {path for each in self._sources.values() for path in each or ()}
        found = {path if path.is_dir() else path.parent for path in (*self._roots, *read)}
        return sorted(each for each in found if each.is_dir() and found.isdisjoint(each.parents))


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _may_mend(changed: set[Path]) -> bool:
    return any(path.suffix in _SOURCES or path.is_dir() for path in changed)


def _touches(changed: set[Path], sources: set[Path]) -> bool:
    """A source may be a folder, and so may what was moved or deleted."""
    above = {folder for each in sources for folder in each.parents}
    return any(
        not sources.isdisjoint((path, *path.parents)) or (path in above and not path.exists())
        for path in changed
    )


def _outline(project: Project | None) -> Any:
    """A new or a renamed API may be what any case composes."""
    found = [*project.contents.xrds, *project.contents.compositions] if project else []
    return project and project.file, [(each.file, identity(each)) for each in found]


def _shared(project: Project | None) -> set[Path]:
    if project is None:
        return set()
    files = [project.file, project.settings.path(packages.LOCK), *project.contents.package_files]
    return set(map(_real, [*files, *project.schema_paths, *filter(None, [project.overrides])]))


def _sources(case: Case, endings: Sequence[Ending]) -> Iterator[Path | str]:
    for layer in case.layers:
        yield layer.file
        named = (Path(layer.file).parent / name for name in _paths(layer))
        yield from filter(os.path.exists, named)
    for scenario, ending in zip((each.scenario for each in case.stages), endings, strict=False):
        steps = [*scenario.subject.steps]
        steps += (answer.step for answers in ending.beneath.values() for answer in answers)
        for written in (step.input for step in steps if step.is_ytt and step.input):
            yield written.file
            folders = (local_folder(each, scenario.mounts) for each in sources(written))
            yield from (each for each in folders if each and os.path.isdir(each))
        for found in ending.xr, *ending.resources.values():
            try:
                yield from (
                    each.file for each in scenario.at_hand(found["apiVersion"], found["kind"])
                )
            except UserError:
                continue


def _paths(fields: Manifest) -> Iterator[str]:
    """Every text that may be a path. Of a mount, only the folders that steps read count."""
    for name, value in fields.items():
        if name not in ("mounts", "expect", "providers", "error", "env", "contextValues"):
            items = value.values() if name == "contextFiles" else [value]
            for item in value if isinstance(value, list) else items:
                if isinstance(item, str):
                    yield item
                elif name == "then":
                    yield from _paths(item)
