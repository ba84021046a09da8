"""Chooses the XRs on which two Compositions are compared, and sums up what came of them."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from function.compose import Outcome
from function.compose.protocol import wire
from function.compose.protocol.request import ENVIRONMENT
from function.errors import UserError
from function.kube import definitions
from function.kube.objects import Object, identity, is_subdomain
from function.local import cluster, standins
from function.local.compositions import COMPOSITIONS, Composition, read_composition
from function.local.pipeline import Functions
from function.local.scenario import Scenario
from function.local.standins import environment_configs
from function.manifests.reader import Manifest, parse_value
from function.migrate import reads
from function.migrate.comparison import SIDES, Difference, Verdict, check_answered, compare
from function.migrate.samples import filled, samples
from function.schemas import check_xr
from function.wording import count

MAX_MADE_UP = 200


@dataclass
class Report:
    verdicts: dict[str, Verdict] = field(default_factory=dict)
    """By what the XR is called."""

    notices: list[str] = field(default_factory=list)

    failure: str = ""
    """Why the two could not be compared, if they could not."""

    def differences(self) -> dict[Difference, list[tuple[str, int]]]:
        """Each with the XRs that show it, and in which round."""
        found: dict[Difference, list[tuple[str, int]]] = {}
        for label, verdict in self.verdicts.items():
            for difference, number in verdict.differences.items():
                found.setdefault(difference, []).append((label, number))
        return found


def only_composition(documents: Sequence[Manifest], file: str) -> Manifest:
    found = [each for each in documents if each["kind"] in COMPOSITIONS]
    if len(found) != 1:
        raise UserError(f"{file}: expected one Composition, but found {len(found)}")
    return found[0]


def diff(
    old: Manifest,
    new: Manifest,
    scenario: Scenario,
    functions: Functions,
    progress: Callable[[str], None],
) -> Report:
    """`scenario` has the XRs that were given, and all else that the two sides share."""
    report, sides = Report(), [old, new]
    read = [read_composition(each) for each in sides]
    if read[0].type != read[1].type:
        raise UserError(
            "the two Compositions are for different"
            " types of XR, so no XR can move from one to the other",
            new.where("spec", "compositeTypeRef"),
        )
    for each in read:
        check_answered(each.steps, functions)
    wanted = reads.of_inputs(step.input for each in read for step in each.steps)
    scenario, functions = _with_environment(scenario, functions, read, wanted, report)
    scenario = replace(scenario, schemas=scenario.catalog)  # It is made once.

    def scenarios(xr: Manifest) -> list[Scenario]:
        return [replace(scenario, xr=[xr], composition=[each]) for each in sides]

    given = {}
    for xr in _of_kind(scenario, read[0]):
        pair = scenarios(xr)
        if refusal := _refusal(pair[0].subject.resource, scenario):
            report.notices.append(f"{xr.where()}: left out, since no cluster takes it: {refusal}")
        else:
            given[f"the XR {identity(xr).name} ({xr.where()})"] = pair
    first = next((each.subject.resource for each, _ in given.values()), None)
    made = {label: scenarios(xr) for label, xr in _made(scenario, read[0], wanted, first).items()}
    if len(made) == MAX_MADE_UP:
        report.notices.append(
            f"It stops at {MAX_MADE_UP} made-up XRs, so some fields are not varied."
        )
    if not given and not made:
        raise UserError(
            "\n".join([*report.notices, "there is no XR that the XRD allows; give one"])
        )
    for label, pair in (given | made).items():
        progress(f"XR {len(report.verdicts) + 1} of {len(given) + len(made)}")
        report.verdicts[label] = compare(pair[0], pair[1], functions, wanted)
    _sum_up(report, list(given))
    return report


def _made(
    scenario: Scenario, composition: Composition, wanted: reads.Reads, given: Object | None
) -> dict[str, Manifest]:
    if not scenario.xrd:
        return {}
    api_version, kind = composition.type
    definition = definitions.find({"apiVersion": api_version, "kind": kind}, scenario.xrd)
    if definition is None:
        raise UserError(f"it does not define {kind} of {api_version}", scenario.xrd[0].where())
    made = samples(definition, api_version, wanted.xr, given, lambda it: not _refusal(it, scenario))
    return {label: parse_value(json.dumps(xr), label) for label, xr in islice(made, MAX_MADE_UP)}


def _of_kind(scenario: Scenario, composition: Composition) -> Sequence[Manifest]:
    """The XRs and claims among the objects that were given. With none, the first is refused."""
    kinds = {composition.kind}
    kinds |= {definitions.Definition(each).spec("claimNames", "kind") for each in scenario.xrd}
    return [each for each in scenario.xr if each["kind"] in kinds] or scenario.xr[:1]


def _refusal(xr: Object, scenario: Scenario) -> str:
    if not is_subdomain(name := identity(xr).name):
        return f'"{name}" is not a valid name'
    stored = cluster.admitted(xr, definitions.find(xr, scenario.xrd))
    return next((each.message for each in check_xr(stored, scenario.catalog, None)), "")


def _idle(content: bytes) -> Outcome:
    request = wire.Request.FromString(content)
    response = wire.Response(desired=request.desired, context=request.context)
    return Outcome(response.SerializeToString(), "success")


def _with_environment(
    scenario: Scenario,
    functions: Functions,
    read: Sequence[Composition],
    wanted: reads.Reads,
    report: Report,
) -> tuple[Scenario, Functions]:
    """If the user gives no environment, make one up, in place of the step that selects it."""
    has_configs = any(each["kind"] == "EnvironmentConfig" for each in scenario.required_resources)
    if has_configs or ENVIRONMENT in scenario.context or not wanted.environment:
        return scenario, functions
    old, new = (
        [step for step in each.steps if standins.find(step) == standins.ENVIRONMENT_CONFIGS]
        for each in read
    )
    if [step.input for step in old] != [step.input for step in new]:
        return scenario, functions
    report.notices.append("The environment is made up, since no EnvironmentConfig is given.")
    context = {
        **scenario.context,
        ENVIRONMENT: filled(wanted.environment, environment_configs.TYPE, "env"),
    }
    idle = {step.functionRef.name: _idle for step in (*old, *new)}
    called = {**functions.called, **idle}
    return replace(scenario, context=context), replace(functions, called=called)


def _sum_up(report: Report, given: Sequence[str]) -> None:
    """A made-up XR may be one that no Composition can serve, but the user's own must run."""
    verdicts = report.verdicts
    failed = [label for label, verdict in verdicts.items() if verdict.fails_on_both]
    idle = [side for side in SIDES if not any(side in each.ran for each in verdicts.values())]
    needed = [label for label in failed if label in given or len(failed) == len(verdicts)]
    if needed or idle:
        label = needed[0] if needed else next(iter(verdicts))
        reasons = (f"{side}: {it.message}" for side, it in verdicts[label].failures.items())
        report.failure = "\n".join([f"could not run both Compositions, for {label}", *reasons])
    elif failed:
        reason = verdicts[failed[0]].failures[SIDES[0]].message
        report.notices.append(
            f"Both Compositions fail for {count(len(failed), 'made-up XR')}, such as {failed[0]}:"
            f" {reason}"
        )
