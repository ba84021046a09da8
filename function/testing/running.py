"""Runs a case, and gives the state in which each of its stages ends."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as default
from typing import Any

from function import memory, ytt
from function.compose import Config, Finding, Inspection, Workspace
from function.errors import UserError
from function.kube.objects import Object, field
from function.local import findings, output, pipeline, runners
from function.local.pipeline import Answer, Fatal, Functions
from function.local.scenario import Scenario
from function.local.simulation import Simulation, simulate, wiring
from function.local.simulation.wiring import Deletion
from function.oci.registries import Registries
from function.project import Project, scenarios
from function.testing.cases import Case, Stage
from function.testing.coverage import Tally


@dataclass(frozen=True)
class Settings:
    timeout: float
    update: bool = False
    ytt_binary: str | None = None

    compare: str | None = None
    """An official ytt that must give the same output."""

    tally: Tally | None = None
    registries: Registries = default(default_factory=Registries)
    memory_limit: int = memory.DEFAULT_LIMIT
    project: Project | None = None


@dataclass(frozen=True)
class Ending:
    """Resources go by their paths, of the names that templates use."""

    xr: Object
    answers: Sequence[Answer]
    """Of the last reconcile."""

    findings: Sequence[Finding]
    remarks: Sequence[str]
    output: Callable[[], list[Object]] = list
    fatal: Fatal | None = None
    resources: Mapping[str, Object] = default(default_factory=dict)
    deleted: Collection[str] = ()

    known: Collection[str] = ()
    """Every name that was rendered or observed so far."""

    beneath: Mapping[str, Sequence[Answer]] = default(default_factory=dict)
    """The last reconcile of each composed XR, by its path."""

    deletion: Deletion | None = None

    simulation: Simulation | None = None
    """None for a case that runs only once."""


def run(case: Case, settings: Settings, checks: bool = True) -> list[Ending]:
    """One for each stage, up to a Fatal result that the case does not expect."""
    endings: list[Ending] = []
    with contextlib.ExitStack() as stack:
        opened = open_functions(case.scenario, settings, case.manner.simulates)
        functions = stack.enter_context(opened)
        if case.is_once:
            return [_once(case, _counted(functions, case.scenario, settings))]
        last: Simulation | None = None
        for stage in case.stages:
            if "mounts" in stage.changes:
                functions = stack.enter_context(open_functions(stage.scenario, settings))
            counted = _counted(functions, stage.scenario, settings)
            if last and stage.get("delete"):
                return [*endings, _deleted(endings[-1], wiring.delete(last.run))]
            if last is None:
                last = simulate(stage.scenario, counted, checks)
            else:
                last = _then(case, stage, last, counted)
            endings.append(_ending(case, last))
            if last.fatal and stage.error is not None and settings.project:
                endings[-1] = _without_refusal(case, endings[-1])
            if last.fatal and stage.error is None:
                break
    return endings


def _without_refusal(case: Case, ending: Ending) -> Ending:
    """That the project's XRD refuses an XR too does not fail a case which expects it to fail."""
    if case.fields.model_fields_set & {"xrd", "schemas"}:
        return ending
    found = [each for each in ending.findings if not each.is_of_xr]
    return replace(ending, findings=found)


def open_functions(
    scenario: Scenario, settings: Settings, simulates: bool = True
) -> contextlib.AbstractContextManager[Functions]:
    tally = settings.tally
    engine = ytt.Options(keep_positions=True, coverage=tally.coverage if tally else None)
    return runners.functions(
        Config(overrides=scenario.overrides, ytt_binary=settings.ytt_binary),
        settings.timeout,
        scenario.functions,
        workspace=Workspace(scenario.mounts, engine=engine),
        asked=Inspection(True, True, scenario.catalog) if simulates else Inspection(trace=True),
        registries=settings.registries,
        memory_limit=settings.memory_limit,
        stand_ins=simulates,
    )


def _counted(functions: Functions, scenario: Scenario, settings: Settings) -> Functions:
    if settings.tally is None:
        return functions
    beneath = scenarios.steps(settings.project) if settings.project else ()
    counting = settings.tally.counting(functions.ytt, [*scenario.steps, *beneath], functions.mounts)
    return replace(functions, ytt=counting)


def _then(case: Case, stage: Stage, last: Simulation, functions: Functions) -> Simulation:
    where = case.where(*stage.place)
    try:
        after = last.then(stage.get("xr"), functions, **stage.changes)
    except UserError as error:
        raise UserError(error.message, where) from None
    names_a_change = any(map(stage.get, ("xr", "composition", "compositions", "mounts")))
    expects = stage.get("expect") if names_a_change else "deleted" in (stage.get("expect") or ())
    started = after.rounds[0].before.xr
    if expects and last.settled and _inputs(last, last.xr) == _inputs(after, started):
        raise UserError(
            "this step changes nothing, so what it expects of the change cannot fail;"
            " if both Compositions read one folder, give the next templates under mounts",
            where,
        )
    return after


def _inputs(simulation: Simulation, xr: Object) -> Any:
    """Two files that hold their own templates differ, since the next edit may part them."""
    scenario = simulation.scenario
    steps = [
        (step.model_dump(exclude={"input"}), step.input)
        if step.input is None or field(step.input, "source") != "Inline"
        else (os.path.realpath(step.input.file), step.input.line, step.input)
        for step in scenario.steps
    ]
    mounts = {name: os.path.realpath(folder) for name, folder in scenario.mounts}
    xrds = [scenario.definition(found) for found in (xr, *simulation.resources.values())]
    xr = xr | {"metadata": xr["metadata"] | {"generation": None}}
    return xr, steps, mounts, scenario.providers, [each.document for each in xrds if each]


def _ending(case: Case, simulation: Simulation) -> Ending:
    return Ending(
        simulation.xr,
        simulation.rounds[-1].result.answers,
        simulation.findings,
        [*simulation.notices, *simulation.prints],
        functools.partial(simulation.documents, _include(case)),
        simulation.fatal,
        simulation.resources,
        simulation.deleted,
        simulation.known,
        {last.world.providers.path: last.result.answers for last in simulation.lasts[1:]},
        simulation=simulation,
    )


def _include(case: Case) -> output.Include:
    context, details = case.fields.includeContext, case.fields.includeConnectionDetails
    return output.Include(results=True, context=context, connection_details=details)


def _deleted(before: Ending, deletion: Deletion) -> Ending:
    left = deletion.left
    return replace(
        before,
        findings=deletion.findings,
        fatal=None,
        resources={path: found for path, found in before.resources.items() if path in left},
        deleted=deletion.deleted,
        deletion=deletion,
    )


def _once(case: Case, functions: Functions) -> Ending:
    start, scenario = case.stages[0], case.scenario
    expect: Any = start.get("expect") or {}
    places = {name: case.where(name) for name in ("providers", "then") if start.get(name)}
    places |= {name: expect.where(name) for name in expect.keys() - {"resources", "absent", "xr"}}
    for name, where in places.items():
        raise UserError(f"an Operation runs only once, so its case cannot have {name}", where)
    turn = scenario.first_turn()
    done = turn.attempt(functions)
    remarks = pipeline.notices(turn.steps, functions)
    remarks += (line for answer in done.answers for line in answer.outcome.prints)
    if isinstance(done, Fatal):
        return Ending(turn.state.xr, done.answers, (), remarks, fatal=done)
    remarks += findings.unchecked(done.answers, scenario.catalog)
    documents = output.documents(turn.state, done, _include(case))
    return Ending(
        documents[0],
        done.answers,
        done.findings if case.manner.simulates else (),
        remarks,
        lambda: documents,
        resources=done.resources,
        known=done.resources,
    )
