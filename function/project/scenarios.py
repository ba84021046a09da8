"""What a project adds to the description of a run. Flags and a case's fields come first."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from function.compose import Config, Inspection
from function.compose.config import Mounts
from function.errors import Mistake, Problem, UserError
from function.kube.definitions import XRD
from function.kube.objects import field, group_of, identity
from function.local import runners
from function.local.compositions import NotAtHand, Step, read_composition
from function.local.scenario import Objects, Scenario
from function.manifests.reader import Manifest, located_copy
from function.project import Project, templates
from function.schemas import Catalog
from function.wording import did_you_mean


def with_settings(project: Project, scenario: Scenario, environ: Mapping[str, str]) -> Scenario:
    """Only the mounts and the overrides. `environ` is what the overrides see."""
    mounts = project.mounts(*scenario.composition, given=scenario.mounts)
    overrides = scenario.overrides or runners.read_overrides(project.overrides, environ)
    return replace(scenario, mounts=tuple(mounts.items()), overrides=overrides)


def filled(project: Project, scenario: Scenario, environ: Mapping[str, str]) -> Scenario:
    schemas: Any = project.catalog
    has_xrd = scenario.xrd or any(each["kind"] == XRD for each in scenario.compositions)
    if not isinstance(scenario.schemas, Catalog) and (scenario.schemas or has_xrd):
        schemas = [*scenario.schemas, *project.schema_paths, *project.xrds]
    # What stands in for this Composition's /templates does not for that of one beneath it.
    used = {it.named for each in scenario.composition for it in templates.folders(each, {})}
    others = tuple(mount for mount in scenario.mounts if mount[0] not in used)
    given = {identity(each).name for each in (*scenario.composition, *scenario.compositions)}
    return replace(
        with_settings(project, scenario, environ),
        schemas=schemas,
        functions={**project.functions, **scenario.functions},
        at_hand=functools.cache(functools.partial(_of_kind, project, others, given)),
    )


def for_command(project: Project, scenario: Scenario) -> Scenario:
    """For a run that no case describes. A case may test the lack of an EnvironmentConfig."""
    scenario = filled(project, scenario, os.environ)
    return replace(scenario, required_resources=scenario.required_resources or project.environment)


def to_the_end(scenario: Scenario) -> Scenario:
    """A case's, for another run. If it stops early, its providers may never finish either."""
    return replace(scenario, rounds=None, providers={}) if scenario.rounds else scenario


def for_plan(
    project: Project, scenario: Scenario, given: Objects, whole: bool
) -> tuple[Scenario, list[Manifest], list[Problem]]:
    """The settings, the objects to plan, and with `whole` those of its own that cannot be run."""
    left_out, flags = [], scenario.mounts
    scenario = with_settings(project, scenario, os.environ)
    scenario = replace(scenario, functions={**project.functions, **scenario.functions})
    if whole:
        given, left_out = [*project.contents.xrds], [*project.passed_over]
        for each in project.all_compositions():
            if reason := why_unrunnable(each, scenario.functions):
                left_out.append(Problem.at(each.where(), reason))
            else:
                given.append(each)
        if len(given) == len(project.contents.xrds):
            raise UserError("\n".join(map(str, left_out)))
    return scenario, [localized(project, each, flags) for each in given], left_out


def why_unrunnable(composition: Manifest, addresses: Mapping[str, str]) -> str | None:
    steps = read_composition(composition).steps
    with runners.functions(Config(), 1, addresses, asked=Inspection(), stand_ins=True) as functions:
        try:
            functions.check(steps)
        except NotAtHand:
            name = next((it for it in steps if not functions.how(it)), steps[0]).functionRef.name
            return f"this Composition needs {name}; run that, and give its address under functions"
    return None


def localized(project: Project, composition: Manifest, given: Mounts = ()) -> Manifest:
    """A copy that names the folders beside it, for a run in which several may say `/templates`."""
    stated = project.mounts(given=given)
    if not (beside := templates.nearby(composition, stated, project.settings.root)):
        return composition
    located: Manifest = located_copy(composition)
    for step in templates.ytt_steps(located):
        for holder in field(step, "input", "fileSystem"), field(step, "input", "libraries"):
            for key, name in holder.items() if isinstance(holder, dict) else ():
                holder[key] = beside.get(name, name) if isinstance(name, str) else name
    return located


@functools.lru_cache(maxsize=1)
def steps(project: Project) -> list[Step]:
    """All its ytt steps, as they run beneath another XR. With coverage, each case asks."""
    found = []
    for each in project.contents.compositions:
        for step in templates.ytt_steps(localized(project, each)):
            with suppress(ValueError):
                found.append(Step.model_validate(step))
    return found


def _of_kind(
    project: Project, mounts: Mounts, given: set[str], api_version: str, kind: str
) -> list[Manifest]:
    found = project.apis.of_kind((group_of(api_version), kind))
    found = [each for each in found if each["kind"] == XRD or identity(each).name not in given]
    project.require_single(found)
    return [localized(project, each, mounts) for each in found]


def only_pair(project: Project, given: Objects) -> tuple[Objects, Objects]:
    """The XR among the objects of a file, and the Composition that it would get."""
    pairs = [pair for each in given for pair in project.apis.pairs(each)]
    if len(pairs) > 1:
        both = (f"{it.sample.where()} with {it.composition.where()}" for it in pairs)
        raise UserError(
            f"there is more than one thing to run: {'; '.join(both)}. Give one XR, and then its"
            " Composition"
        )
    if not pairs:
        kind = given[0]["kind"]
        advice = did_you_mean(kind, filter(None, [project.apis.meant(given[0])]))
        text = f"the project has no Composition for the kind {kind}{advice}"
        others = (Mistake(each.message, each.place) for each in project.contents.problems)
        raise UserError.of(Mistake(text, given[0].where(), advice), *others)
    project.require_single([pairs[0].composition])
    return [pairs[0].xr], [pairs[0].composition]
