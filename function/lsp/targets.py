"""What must run for an open file: each Composition that renders it, or else its folder."""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from function.compose.sources.assemble import CASE_SUFFIXES, is_test_case
from function.compose.sources.folder import is_within
from function.errors import UserError
from function.kube.objects import field, identity
from function.local.compositions import OPERATIONS
from function.local.scenario import Scenario
from function.lsp.text import Document, Documents
from function.manifests.reader import Manifest, objects, parse
from function.project import Project, pairing, settings, templates
from function.testing import cases

_LEVELS = 4
"""How far above a file its Composition, or the top of its ytt folder, is looked for."""

_CODE = re.compile(r"(?:^|\s)#@|\(@[-= ]")


@dataclass(frozen=True)
class Folder:
    """Plain ytt. `tops` are the folders that `ytt -f` may be given, the nearest first."""

    tops: tuple[str, ...]

    @property
    def key(self) -> str:
        return self.tops[0]

    def reads(self, file: str) -> bool:
        return any(is_within(file, top) for top in self.tops)


@dataclass(frozen=True)
class Pipeline:
    """A Composition or an Operation, as it is in the editor."""

    key: str
    project: Project
    owner: Manifest
    samples: Mapping[str, Scenario]

    def reads(self, file: str) -> bool:
        """A sample, an XRD or a template of its own is such a file."""
        runs = self.samples.values()
        named = [self.owner, *self.project.contents.xrds]
        named += (each for run in runs for each in (*run.xr, *run.xrd))
        return any(file == os.path.realpath(each.file) for each in named) or any(
            is_within(file, folder) for folder in self.folders
        )

    @functools.cached_property
    def folders(self) -> list[str]:
        found = self.project.folders(self.owner)
        mounts = [local for run in self.samples.values() for _, local in run.mounts]
        return [os.path.realpath(each) for each in (*(it.path for it in found), *mounts) if each]


class Finder:
    """It reads each thing on the disk once, so make a new one after files change."""

    def __init__(self, roots: Sequence[str]) -> None:
        self._roots = roots
        self._settings = functools.cache(lambda folder: settings.find(Path(folder)))
        self._projects: dict[Path, Project] = {}
        self._cases = functools.cache(_cases)
        self._users = functools.cache(self._find_users)

    def targets(self, document: Document, documents: Documents) -> list[Pipeline | Folder]:
        """Raises UserError if the project's file, or a Composition's, cannot be read."""
        file = document.file
        found: list[Pipeline] = []
        if document.may_own:
            objects(document.owners or parse(document.text, file), file)
        own = self._settings(os.path.dirname(file))
        is_code = file.endswith(".star") or _CODE.search(document.text)
        if not (own or is_code or settings.API_VERSION.partition("/")[0] in document.text):
            return []  # Any YAML is opened here, and a search of its folders is not cheap.
        for each in [own] if own else (settings.blank(Path(it)) for it in self._above(file)):
            project = self._projects.setdefault(each.root, Project(each))
            owners = document.owners or [fresh(it, documents) for it in self._users(project, file)]
            pipelines = [self._pipeline(project, owner) for owner in owners]
            if any(pipeline.samples for pipeline in pipelines):
                return list(pipelines)
            found = found or pipelines
        if found:
            return list(found)
        is_case = is_test_case(file, document.text.encode())
        # A private library is run by the folder that holds it.
        tops = self._above("".join(file.partition("/_ytt_lib/")[:2]))
        return [Folder(tuple(tops))] if is_code and not is_case else []

    def _find_users(self, project: Project, file: str) -> list[Manifest]:
        """The Compositions that render a template, or whose sample or XRD is in the file."""
        found = project.compositions_of(Path(file))
        for pair in project.pairs:
            if file in (os.path.realpath(each.file) for each in (pair.sample, pair.xrd) if each):
                found.append(pair.composition)
        for run in self._cases(project).values() if not found else ():
            if any(is_within(file, os.path.realpath(local)) for _, local in run.mounts):
                found += run.operation or run.composition
        distinct = {(os.path.realpath(each.file), each.line): each for each in found}
        return [each for each in distinct.values() if templates.ytt_steps(each)]

    def _pipeline(self, project: Project, owner: Manifest) -> Pipeline:
        name = identity(owner).name
        runs = {
            label: run
            for label, run in self._cases(project).items()
            if any(_is_same(each, owner) for each in run.operation or run.composition)
        }
        found: list[tuple[tuple[int, ...], str, Scenario]] = []
        for sample in _samples(project, owner):
            # A case knows what the Composition needs, such as credentials.
            own = [run for run in runs.values() if run.xr and _is_same(run.xr[0], sample)]
            run = next(iter(own or runs.values()), Scenario())
            file = os.path.relpath(sample.file, project.settings.root)
            rank = not own, len(file), len(found)
            found.append((rank, f"{file} ({identity(sample).name})", replace(run, xr=[sample])))
        samples = {label: replace(run, observed_resources=()) for _, label, run in sorted(found)}
        return Pipeline(f"{os.path.realpath(owner.file)}:{name}", project, owner, samples | runs)

    def _above(self, file: str) -> Iterator[str]:
        for level, folder in enumerate(map(str, Path(file).parents[:_LEVELS])):
            is_inside = any(is_within(folder, root) for root in self._roots)
            if not (level == 0 or is_inside or (level == 1 and _is_beside_composition(folder))):
                return
            yield folder


def fresh(found: Manifest, documents: Documents) -> Manifest:
    """The object as it is in the editor. Raises UserError if that text cannot be read."""
    file = os.path.realpath(found.file)
    if file not in documents.texts or file.endswith(CASE_SUFFIXES):
        return found
    written = objects(parse(documents.texts[file], file), file)
    alike = [each for each in written if each["kind"] == found["kind"]]
    named = [each for each in alike if identity(each).name == identity(found).name]
    return next(iter(named or alike), found)


def made_up(folder: str) -> Manifest:
    """A Composition for templates that load `xp`, and that have none at hand."""
    given = {"apiVersion": settings.API_VERSION, "kind": "YTT", "source": "FileSystem"}
    step = {"step": "ytt", "functionRef": {"name": "function-ytt"}}
    step["input"] = given | {"fileSystem": {"dirPath": folder}}
    spec = {"compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "XR"}, "pipeline": [step]}
    return as_manifest({"apiVersion": "v1", "kind": "Composition", "spec": spec})


def bare_xr(composition: Manifest) -> Manifest:
    """For a Composition with no sample."""
    wanted = field(composition, "spec", "compositeTypeRef")
    kind = {key: str(field(wanted, key)) for key in ("apiVersion", "kind")}
    return as_manifest(kind | {"metadata": {"name": "sample", "namespace": "default"}, "spec": {}})


def as_manifest(data: object) -> Manifest:
    manifest: Manifest = parse(json.dumps(data), "")[0]
    return manifest


def _is_beside_composition(folder: str) -> bool:
    with suppress(OSError):
        return any("composition" in name.lower() for name in os.listdir(folder))
    return False


def _samples(project: Project, owner: Manifest) -> Iterator[Manifest]:
    """The Composition may be new, or one of two by its name, so the project may not pair it."""
    others = [it for it in project.compositions if identity(it).name != identity(owner).name]
    apis = pairing.Apis(project.xrds, [owner, *others])
    for sample in project.contents.samples if owner["kind"] not in OPERATIONS else ():
        with suppress(UserError):
            yield from (it.sample for it in apis.pairs(sample) if it.composition is owner)


def _cases(project: Project) -> dict[str, Scenario]:
    """Those that expect no error, by their paths. Those that start from nothing come first."""
    found = {}
    for path in project.contents.cases:
        with suppress(UserError):
            if (case := cases.load(path)).stages[0].error is None:
                found[os.path.relpath(path, project.settings.root)] = case.scenario
    return dict(sorted(found.items(), key=lambda entry: bool(entry[1].observed_resources)))


def _is_same(one: Manifest, other: Manifest) -> bool:
    is_beside = os.path.realpath(one.file) == os.path.realpath(other.file)
    return is_beside and identity(one) == identity(other)
