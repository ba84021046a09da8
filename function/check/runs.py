"""Runs one case or one sample XR, and gives what came of it as problems."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from function.check.results import Key, Lender, Result
from function.compose.protocol.request import ENVIRONMENT
from function.errors import Position, Problem, UserError
from function.kube.definitions import Definition, apply_defaults
from function.kube.objects import identity
from function.local import standins
from function.local.compositions import NotAtHand
from function.local.scenario import Scenario
from function.local.simulation import Simulation, simulate
from function.manifests.reader import Manifest
from function.project import Pair, Project, pairing, scenarios
from function.schemas import check_definition, check_xr
from function.testing import cases, running
from function.testing.cases import Case
from function.testing.running import Ending, Settings
from function.testing.suite import Verdict, run_case


def key_of(xr: Manifest, composition: str) -> Key:
    return os.path.realpath(xr.file), xr.line, composition


def of_case(path: Path, settings: Settings) -> tuple[Verdict, Result]:
    result, told, where = Result(), set[str](), Position(str(path), 1)

    def listen(case: Case, endings: Sequence[Ending]) -> None:
        nonlocal where
        scenario, where = case.scenario, case.layers[0].where("expect")
        subject = scenario.subject.resource
        xr = subject if isinstance(subject, Manifest) else case.layers[0]
        name = scenario.subject.composition.name
        named = [each for each in scenario.composition if identity(each).name == name]
        result.ran.add(name)
        if ENVIRONMENT in scenario.context:
            result.fed.add(name)
        is_partial = bool(case.is_once or scenario.rounds or scenario.observed_resources)
        lender = Lender(case.stages[0].error is not None, is_partial, path)
        result.lenders[key_of(xr, name)] = lender
        for stage, ending in zip(case.stages, endings, strict=False):
            if ending.simulation:
                _note_gaps(ending.simulation, [xr, *named][-1], result)
            found = [each for each in ending.findings if each.name not in case.fields.allow]
            result.add_findings(found, xr, *named)
            told.update(map(str, found))
            if ending.fatal and stage.error is None:
                result.add_fatal(ending.fatal, xr)
                told.add(ending.fatal.message)

    verdict = run_case(path, settings, listen)
    lines = [line for line in verdict.reasons if str(line) not in told]
    if verdict.error and not result.lenders:
        result.add(*Problem.all_of(verdict.error, Position(str(path))))
    elif any(line.role != "heading" for line in lines):
        result.add(Problem.at(where, "\n".join(map(str, lines)), "test"))
    return verdict, result


def of_pair(project: Project, settings: Settings, pair: Pair, lender: Lender | None) -> Result:
    """As `simulate --strict` does it."""
    result, name = Result(), identity(pair.composition).name
    if (lender and lender.expects_error) or check_definition(pair.composition):
        return result
    scenario, allow = Scenario(), []
    with suppress(UserError):  # The case reports its own mistakes.
        if case := lender and cases.load(lender.path, project):
            scenario, allow = scenarios.to_the_end(case.scenario), list(case.fields.allow)
    xr = pair.xr
    scenario = replace(scenario, xr=[xr], composition=[pair.composition], observed_resources=())
    scenario = scenarios.for_command(project, scenario)
    with running.open_functions(scenario, settings) as functions:
        try:
            functions.check(scenario.subject.steps)
        except NotAtHand:
            return of_sample(project, pair.sample)
        simulation = simulate(scenario, functions)
    result.ran.add(name)
    _note_gaps(simulation, pair.composition, result)
    found = (each for each in simulation.findings if each.name not in allow)
    result.add_findings(found, xr, pair.composition)
    # The API server would have refused such an XR before any function saw it.
    is_refused = any(each.file == xr.file and each.name == "schema" for each in simulation.findings)
    if simulation.fatal and not is_refused:
        result.add_fatal(simulation.fatal, xr)
    return result


def of_unpaired(project: Project, sample: Manifest) -> Result:
    """It raises the reason why no Composition fits, if the project has some for its kind."""
    pairs = project.apis.pairs(sample)
    result = of_sample(project, sample)
    if not pairs:
        text = f"the project has no Composition for {sample['kind']}"
        result.unchecked.append(Problem.at(sample.where(), text))
    return result


def of_sample(project: Project, sample: Manifest) -> Result:
    """Only against its XRD, for one whose Composition cannot be run."""
    result = Result()
    if xrd := project.apis.xrd_of(sample):
        xr = pairing.as_xr(sample, xrd)
        apply_defaults(xr, Definition(xrd).schema(xr["apiVersion"]))
        result.add_findings(check_xr(xr, project.catalog), sample)
    return result


def _note_gaps(simulation: Simulation, about: Manifest, result: Result) -> None:
    tree = simulation.run.tree
    for answer in (answer for each in simulation.run.rounds for answer in each.result.answers):
        result.kinds |= answer.outcome.unchecked.kinds
        result.rules |= answer.outcome.unchecked.rules
    result.unchecked += (Problem.at(about.where(), line) for line in tree.notices)
    for last in simulation.lasts:
        result.ran.add(simulation.scenario.composition_of(last.before.xr).name)
        for step in last.world.steps:
            how, where = tree.functions.how(step), (step.input or about).where()
            if how is None:
                text = f"is skipped; run {step.functionRef.name}, and list it under functions"
            elif how == "called" or (how == "stand-in" and standins.composes(step)):
                text = "is not ytt, so what it composes is not compared with schemas"
            else:
                continue
            result.unchecked.append(Problem.at(where, f'step "{step.step}" {text}'))
