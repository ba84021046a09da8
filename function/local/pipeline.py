"""Runs a pipeline's steps as Crossplane does: builds each request and answers its requirements."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose import Cause, Inspection, Outcome
from function.compose.config import Mounts
from function.compose.protocol import wire
from function.compose.xp.facts import WATCHED
from function.errors import UserError
from function.kube.fieldpath import lookup
from function.kube.objects import Object
from function.local import artifacts, places, standins
from function.local.artifacts import check_mounts, idle_mounts
from function.local.compositions import NotAtHand, Step
from function.local.state import State, Surroundings, secret_in, select, to_struct
from function.manifests.reader import Manifest

MAX_CALLS = 6
CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)

How = Literal["ytt", "called", "stand-in"]
Runner = Callable[[bytes], Outcome]
Inspected = Callable[[bytes, Inspection], Outcome]
Listener = Callable[[Step, Outcome | None], None]
"""Hears of each step's last call. The outcome is None for a step that is skipped."""


@dataclass(frozen=True)
class Functions:
    """Who answers each step."""

    ytt: Inspected
    asked: Inspection

    called: Mapping[str, Runner] = field(default_factory=dict)
    """Running servers, by the name of their Function."""

    stand_ins: Inspected | None = None
    """If they may play: the embedded engine with none of our safe defaults, for that of patches."""

    tracer: Inspected | None = None
    """The embedded engine, if `ytt` is one that cannot tell what templates read."""

    mounts: Mounts = ()
    """Those of `ytt`."""

    def quick(self) -> Functions:
        """With no trace and no findings, for reconciles of which only the result counts."""
        return replace(self, asked=Inspection(), tracer=None)

    def check(self, steps: Sequence[Step]) -> None:
        """Raises `NotAtHand` unless a step that may compose resources is answered."""
        hows = ((self.how(step), step) for step in steps)
        if not any(how and (how != "stand-in" or standins.composes(step)) for how, step in hows):
            other = next((step for step in steps if not self.how(step)), steps[0])
            raise NotAtHand(
                f"no step has an input of kind YTT, so there is nothing to run;"
                " start the function with --insecure, and give"
                f" --function {other.functionRef.name}=HOST:PORT",
                other.where,
            )

    def runner(self, step: Step, context: Mapping[str, Any]) -> Runner:
        if self.how(step) == "stand-in" and (unguarded := self.stand_ins):
            # A finding would be about a template that the user does not have.
            traced = Inspection(trace=self.asked.trace)
            return standins.runner(step, context, lambda it: unguarded(it, traced))
        return self.called.get(step.functionRef.name) or (lambda it: self.ytt(it, self.asked))

    def how(self, step: Step) -> How | None:
        if step.functionRef.name in self.called:
            return "called"
        if step.is_ytt:
            return "ytt"
        return "stand-in" if self.stand_ins and standins.find(step) else None


@dataclass(frozen=True)
class Answer:
    """A step's last call. The response is a `wire.Response`, whose Structs are bytes."""

    step: Step
    how: How
    outcome: Outcome
    request: bytes
    response: Any
    mounts: Mounts


class Fatal(UserError):
    """The reconcile stopped, and applied nothing. `reason` is what Crossplane would put on the XR.

    With no `step`, it is Crossplane that refused what the pipeline gave.
    """

    def __init__(
        self,
        step: Step | None,
        reason: str,
        answers: Sequence[Answer] = (),
        causes: Sequence[Cause] = (),
        within: str = "",
        advice: str = "",
    ) -> None:
        """`within` names a nested XR, and `advice` is about a simulation's placeholders."""
        self.step, self.reason, self.answers, self.advice = step, reason, answers, advice
        self.causes = causes or (Cause(reason),)

        self.hints: list[str] = []
        """The lines of the message that follow the reason."""

        head = "Crossplane would refuse this"
        if step is not None:
            head = f'pipeline step "{step.step}" returned a fatal result'
            mounts = answers[-1].mounts if answers and answers[-1].how == "ytt" else None
            self.hints = places.hints(step.input, reason, mounts) + [advice] * bool(advice)
        super().__init__("\n".join([f"{within}{head}: {reason}", *self.hints]))

    @property
    def headline(self) -> str:
        """The reason on one line. It may come from any function."""
        first, *rest = self.reason.split("\n", 2)
        return f"{first} {rest[0].lstrip('- ')}" if rest and first.endswith(":") else first

    @property
    def refuses_values(self) -> bool:
        return self.causes[0].value is not None


def run(
    steps: Sequence[Step],
    state: State,
    around: Surroundings,
    functions: Functions,
    listener: Listener | None = None,
) -> list[Answer]:
    """Run the steps in order. Each gets the desired state and the context of the one before."""
    check_mounts(_ytt_inputs(steps), functions.mounts)
    base = _first_request(state, around)
    answers: list[Answer] = []
    for step in steps:
        if (how := functions.how(step)) is None:
            if listener:
                listener(step, None)
            continue
        first = _request(base, step, state, around)
        answer, reason = _call_until_stable(step, how, first, state, around, functions)
        answers.append(answer)
        if listener:
            listener(step, answer.outcome)
        if reason is not None:
            stop = answer.outcome.trace.stop
            raise Fatal(step, reason, answers, stop.causes if stop else ())
        base.desired.CopyFrom(answer.response.desired)
        base.context = answer.response.context
    return answers


def skipped(step: Step) -> str:
    return f'Skipped step "{step.step}": it runs {step.functionRef.name}, not ytt.'


def is_paused(xr: Object) -> bool:
    return bool(lookup(xr, ("metadata", "annotations", "crossplane.io/paused")) == "true")


def idleness(xr: Object) -> list[str]:
    """A line if Crossplane would call no function for this XR as it stands."""
    if lookup(xr, ("metadata", "deletionTimestamp")):
        return ["Crossplane calls no function for an XR that is being deleted, as this one is."]
    if is_paused(xr):
        return ["Crossplane calls no function for this XR until crossplane.io/paused is removed."]
    return []


def notices(steps: Sequence[Step], functions: Functions) -> list[str]:
    """A line for each idle mount, and for each step that its own function does not answer."""
    played = (step for step in steps if functions.how(step) == "stand-in")
    return [
        *idle_mounts(_ytt_inputs(steps), functions.mounts),
        *(f'A stand-in for {standins.find(step)} plays step "{step.step}".' for step in played),
        *(skipped(step) for step in steps if functions.how(step) is None),
    ]


def _ytt_inputs(steps: Sequence[Step]) -> Iterator[Manifest]:
    return (step.input for step in steps if step.input and step.is_ytt)


def _first_request(state: State, around: Surroundings) -> Any:
    request = wire.Request(meta={"capabilities": CAPABILITIES}, context=to_struct(around.context))
    request.desired.SetInParent()
    for key, resource in around.desired.items():
        request.desired.resources[key].resource = state.memo.struct(resource)
    if not state.is_operation:
        _observe(request.observed.composite, state.xr, state, around)
        observed = request.observed.resources
        for key, resource in state.observed.items():
            _observe(observed[key], resource, state, around)
    if around.watched:
        request.required_resources[WATCHED].items.add(resource=to_struct(around.watched))
    return request


def _observe(into: Any, resource: Object, state: State, around: Surroundings) -> None:
    into.resource = state.memo.struct(resource)
    if details := state.connection_details(resource, around):
        into.connection_details.update(details)


def _request(base: Any, step: Step, state: State, around: Surroundings) -> Any:
    request = wire.Request()
    request.CopyFrom(base)
    if step.input is not None:
        request.input = step.input_struct
    for credential in step.credentials:
        secret = credential.secretRef
        if credential.source != "Secret" or secret is None:
            continue
        data = secret_in(around.credentials, secret.name, secret.namespace)
        if data is None and credential.name in artifacts.credential_names(step.input):
            data = {}  # The user's Docker login stands in for it.
        if data is None:
            raise UserError(
                f'pipeline step "{step.step}" needs the Secret {secret.namespace}/{secret.name};'
                " give it with --function-credentials, or in a case as functionCredentials"
            )
        request.credentials[credential.name].credential_data.SetInParent()
        request.credentials[credential.name].credential_data.data.update(data)
    _deliver(request, _declared(step), state, around)
    return request


def _declared(step: Step) -> Any:
    """The requirements that the Composition gives a step, as if its function had asked for them."""
    asked = wire.Response().requirements
    for each in step.requirements.requiredResources:
        selector = asked.resources[each.requirementName]
        selector.Clear()
        selector.api_version, selector.kind = each.apiVersion, each.kind
        selector.namespace = each.namespace or ""
        if each.name:
            selector.match_name = each.name
        else:
            selector.match_labels.labels.update(each.matchLabels or {})
    for wanted in step.requirements.requiredSchemas:
        selector = asked.schemas[wanted.requirementName]
        selector.api_version, selector.kind = wanted.apiVersion, wanted.kind
    return asked


def _call_until_stable(
    step: Step, how: How, first: Any, state: State, around: Surroundings, functions: Functions
) -> tuple[Answer, str | None]:
    """The last call, and why it stops the pipeline if it does.

    From 2.4 on, the first call has answers to what the step asked for in the last good reconcile.
    """
    asked = state.seeds.get(step.step) or wire.Response().requirements
    runner, context = functions.runner(step, around.context), first.context
    for _ in range(MAX_CALLS):
        request = wire.Request()
        request.CopyFrom(first)
        request.context = context
        _deliver(request, asked, state, around)
        outcome = runner(sent := request.SerializeToString(deterministic=True))
        response = wire.Response.FromString(outcome.response)
        answer = Answer(step, how, outcome, sent, response, functions.mounts)
        fatal = next((r for r in response.results if r.severity == fnv1.SEVERITY_FATAL), None)
        if fatal is not None or response.requirements == asked:
            return answer, None if fatal is None else fatal.message
        asked, context = response.requirements, response.context
    return answer, (
        f"the requirements still changed after {MAX_CALLS} calls, where Crossplane gives up;"
        " a chain of lookups must end sooner"
    )


def _deliver(request: Any, asked: Any, state: State, around: Surroundings) -> None:
    """Answer requirements. What is not found, like an unknown kind, gets an empty answer."""
    for selectors, delivered in (
        (asked.resources, request.required_resources),
        (asked.extra_resources, request.extra_resources),
    ):
        for key, selector in selectors.items():
            delivered[key].Clear()
            for found in select(around.required, selector):
                delivered[key].items.add(resource=state.memo.struct(found))
    for key, selector in asked.schemas.items():
        request.required_schemas[key].SetInParent()
        if schema := around.schema(selector.api_version, selector.kind):
            request.required_schemas[key].openapi_v3 = state.memo.struct(schema)
