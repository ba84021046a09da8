"""Checks a whole project: its XRDs and Compositions, its cases, and each sample XR.

The cases run first. One that runs a sample lends it the objects and the findings that it allows,
so that no second place says what that XR needs.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from function.check import runs
from function.check.definitions import of_composition, of_xrd
from function.check.results import Result
from function.errors import Problem, UserError
from function.forking import workers
from function.kube.objects import identity
from function.local.scenario import Scenario
from function.local.simulation.rounds import Progress
from function.manifests.reader import Manifest
from function.project import Project, packages, scenarios
from function.testing.running import Settings
from function.wording import count, did_you_mean, question


@dataclass
class Report:
    problems: list[Problem]
    unchecked: list[Problem] = field(default_factory=list)

    checked: dict[str, int] = field(default_factory=dict)
    """How many of each thing, by its noun."""


def check(project: Project, settings: Settings, jobs: int, progress: Progress) -> Report:
    contents, total = project.contents, Result()
    _of_project(project, total)
    pairs, alone = project.pairs, _unpaired(project, total)
    first = [partial(_of_case, path, settings) for path in contents.cases]
    first += (partial(_caught, xrd, of_xrd, xrd) for xrd in contents.xrds)
    first += (partial(_caught, it, runs.of_unpaired, project, it) for it in alone)
    later = [partial(_caught, it, of_composition, project, it) for it in contents.compositions]
    later += (partial(_caught, it.sample, runs.of_pair, project, settings, it) for it in pairs)
    tasks = first + later

    def work(order: tuple[Any, ...]) -> Result:
        """Forked workers have the tasks. An order is a task's place, and what cases lend it."""
        task: Callable[..., Result] = tasks[order[0]]
        return task(*order[1:])

    with workers(work, min(jobs, len(contents.cases) + len(pairs))) as run:
        for result in _counted(run((n,) for n in range(len(first))), len(tasks), progress):
            total.update(result)
        lent: list[Any] = [identity(each).name in total.fed for each in contents.compositions]
        keys = (runs.key_of(it.sample, identity(it.composition).name) for it in pairs)
        lent += map(total.lenders.get, keys)
        done = list(_counted(run(enumerate(lent, len(first))), len(later), progress))
    for result in done:
        total.update(result)
    for composition, result in zip(contents.compositions, done, strict=False):
        _note_unrun(project, composition, result, total)
    return _report(project, total, len(alone))


def _of_project(project: Project, total: Result) -> None:
    """What fails here would fail in every task, so any other error stops the check."""
    total.add(*project.problems)
    total.unchecked += project.passed_over
    total.unchecked += packages.unfetched(project.contents.package_files)
    if missing := project.missing_packages:
        total.add(missing)
    scenarios.with_settings(project, Scenario(), os.environ)
    project.catalog  # noqa: B018  The workers share it.
    for name in project.functions:
        if name not in project.function_names:
            text = f'no step calls a Function "{name}"{did_you_mean(name, project.function_names)}'
            total.add(Problem.at(project.settings.written.where("functions", name), text))


def _unpaired(project: Project, total: Result) -> list[Manifest]:
    """The samples that get none of the project's own Compositions."""
    paired, alone = {id(pair.sample) for pair in project.pairs}, []
    for sample in project.contents.samples:
        if not project.apis.knows(sample):
            if meant := project.apis.meant(sample):
                text = f"no XRD defines the kind {sample['kind']} ({question('', meant)})"
                total.add(Problem.at(sample.where("kind"), text))
        elif id(sample) not in paired:
            alone.append(sample)
    return alone


def _note_unrun(project: Project, composition: Manifest, own: Result, total: Result) -> None:
    if identity(composition).name in total.ran:
        if not total.problems:
            text = "xrd-drift is not looked for, since the schema cannot be read without an XR"
            total.unchecked += (each._replace(message=text) for each in own.latent)
        return
    total.add(*own.latent)
    if not own.problems:
        why = scenarios.why_unrunnable(composition, project.functions)
        why = why or "no sample XR or case runs this Composition"
        total.unchecked.append(Problem.at(composition.where(), why))


def _report(project: Project, total: Result, alone: int) -> Report:
    contents, file = project.contents, str(project.file)
    problems, unchecked = total.distinct(), sorted(set(total.unchecked))
    if total.kinds:
        text = f"there is no schema of {', '.join(sorted(total.kinds))}"
        unchecked.append(Problem(file, 0, "", f"{text}; list providers under packages"))
    if total.rules:
        text = f"{count(len(total.rules), 'CEL rule')} that only the API server can evaluate"
        unchecked.append(Problem(file, 0, "", text))
    if not total.ran and not problems:
        text = "nothing could be run, so no Composition is checked; add a sample XR or a case"
        problems.append(Problem(file, 0, "error", text))
    checked = {
        "Composition": len({identity(each).name for each in contents.compositions} & total.ran),
        "XRD": len(contents.xrds),
        "sample XR": len({id(pair.sample) for pair in project.pairs}) + alone,
        "case": len(contents.cases),
    }
    return Report(problems, unchecked, checked)


def _of_case(path: Path, settings: Settings) -> Result:
    return runs.of_case(path, settings)[1]


def _caught(about: Manifest, work: Callable[..., Result], *arguments: Any) -> Result:
    try:
        return work(*arguments)
    except UserError as error:
        result = Result()
        result.add(*Problem.all_of(error, about.where()))
        return result


def _counted(done: Iterator[Result], due: int, progress: Progress) -> Iterator[Result]:
    for number, each in enumerate(done, 1):
        progress(f"Checking: {due - number:,} to go")
        yield each
