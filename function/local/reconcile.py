"""One reconcile, up to the moment at which Crossplane would change the cluster."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from function.compose import Cause, Finding, Rendered
from function.compose.config import Excuse, Mounts
from function.compose.protocol import structs
from function.kube.objects import Object, field, identity
from function.local import composed, conditions, findings, pipeline, places
from function.local.compositions import Step, machinery
from function.local.pipeline import Answer, Fatal, Functions, Listener
from function.local.state import Labelled, State, Surroundings


@dataclass(frozen=True, kw_only=True)
class Traced(Rendered):
    """With its name, and the step that rendered it."""

    name: str
    step: Step
    mounts: Mounts

    def finding(self, name: str, message: str, remedy: str) -> Finding:
        finding = Finding(name, message, remedy, self.file, self.line, self.name)
        return places.located(finding, self.step, self.mounts)

    @property
    def place(self) -> tuple[str, str, int]:
        """The resources that one loop renders have the same."""
        return self.step.step, self.file, self.line


@dataclass(frozen=True)
class Reconciled:
    """What the pipeline wants of the cluster."""

    answers: Sequence[Answer]
    skipped: Sequence[Step]

    resources: Mapping[str, Object]
    """By key, as Crossplane applies them."""

    deleted: Sequence[str]
    """The keys that are observed and not desired. A skipped step may compose any of them."""

    @property
    def desired(self) -> Any:
        """The last step's `wire.State`."""
        return self.answers[-1].response.desired

    @cached_property
    def status(self) -> Object:
        """What the pipeline writes in the XR's status."""
        status = structs.at(structs.fields(self.desired.composite.resource), ("status",))
        return status if isinstance(status, dict) else {}

    @cached_property
    def conditions(self) -> list[Object]:
        """Ready, and then those that the steps set."""
        given = conditions.from_steps(answer.response for answer in self.answers)
        return [conditions.readiness(self.desired), *given]

    @property
    def connection_details(self) -> dict[str, bytes]:
        return dict(sorted(self.desired.composite.connection_details.items()))

    @cached_property
    def traced(self) -> dict[str, Traced]:
        """By key. It is empty unless the steps ran with `Inspection.trace`."""
        return traced(self.answers)

    def name_of(self, key: str) -> str:
        """What templates call a resource. After a rename, that is not its key."""
        return self.traced[key].name if key in self.traced else key

    @cached_property
    def findings(self) -> list[Finding]:
        return list(findings.of_steps(self.answers))


class Turn(NamedTuple):
    """All that one reconcile of an XR starts from."""

    steps: Sequence[Step]
    state: State
    around: Surroundings

    answers: Mapping[Any, Any] = {}
    """What a store has looked up in `around`. Asked again, it gives the same."""

    def reconcile(self, functions: Functions, listener: Listener | None = None) -> Reconciled:
        """Run the pipeline. Raises `Fatal` where Crossplane would stop and apply nothing."""
        steps, state, around, _ = self
        functions.check(steps)
        _check_references(state.xr, around)
        answers = pipeline.run(steps, state, around, functions, listener)
        resources = _resources(answers, state, around, functions.asked.excuse)
        skipped = [step for step in steps if functions.how(step) is None]
        deleted = sorted(state.observed.keys() - resources.keys())
        return Reconciled(answers, skipped, resources, deleted)

    def attempt(self, functions: Functions) -> Reconciled | Fatal:
        try:
            return self.reconcile(functions)
        except Fatal as fatal:
            return fatal

    @property
    def asked(self) -> Iterator[str]:
        """The names and the labels' values by which objects were looked up."""
        for how, what in self.answers:
            yield from dict(how.labels).values() if isinstance(how, Labelled) else [what.name]

    @property
    def looked_up(self) -> list[Object]:
        lists = (each if isinstance(each, list) else [each] for each in self.answers.values())
        return [found for each in lists for found in each if found]


def _check_references(xr: Object, around: Surroundings) -> None:
    references = machinery(xr, "resourceRefs")
    for each in references if isinstance(references, list) else ():
        if field(each, "apiVersion") and field(each, "kind") and not around.serves(each):
            raise Fatal(
                None,
                f"{each.get('name')}, in the XR's resourceRefs, {composed.unserved(each)};"
                " no Composition can mend that, so correct the reference or serve the version",
            )


def traced(answers: Sequence[Answer]) -> dict[str, Traced]:
    return {
        each.key: Traced(**vars(each), name=name, step=answer.step, mounts=answer.mounts)
        for answer in answers
        for name, each in answer.outcome.trace.resources.items()
    }


def _resources(
    answers: Sequence[Answer], state: State, around: Surroundings, excuse: Excuse | None
) -> dict[str, Object]:
    desired = answers[-1].response.desired.resources
    if state.is_operation:
        return {key: structs.decode(desired[key].resource) for key in sorted(desired)}
    xr, known = state.xr, state.memo.resources
    owner = repr([xr["metadata"].get(name) for name in ("name", "namespace", "uid", "labels")])
    resources = {}
    for key in sorted(desired):
        struct, observed = desired[key].resource, state.observed.get(key)
        kept = observed and tuple(map((observed.get("metadata") or {}).get, composed.KEPT))
        inputs = key, struct, owner, kept
        if inputs not in known:
            resource = structs.decode(struct)
            if not (reason := composed.malformation(resource)):
                resource = composed.adopted(resource, key, xr, observed)
                reason = composed.refusal(resource, xr, around, excuse)
                # Crossplane looks whether the name that it makes up is free.
                if not identity(resource).name and not around.serves(resource):
                    reason = composed.unserved(resource)
            if reason:
                found = traced(answers).get(key)
                text = f"the composed resource {found.name if found else key!r} {reason}"
                if not found:
                    raise Fatal(None, text, answers)
                cause = Cause(text, ((found.file, found.line),))
                raise Fatal(None, f"{found.file}:{found.line}: {text}", answers, [cause])
            known[inputs] = composed.named(resource, key, xr)
        resources[key] = known[inputs]
    return resources
