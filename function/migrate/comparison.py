"""Compares two Compositions over an XR's whole life.

One side lives the life, in a simulation. In each of its states the other side is asked too, so
both get the same providers, and a difference in one round does not spread into the next. That is
also the question that matters for a live XR: what would change if it moved right now?
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.protocol.response import OUR_CONDITIONS
from function.errors import UserError
from function.kube import objects, stored
from function.kube.fieldpath import format_path
from function.kube.objects import ABSENT, Object, same
from function.local import cluster, standins
from function.local.compositions import Step
from function.local.pipeline import Fatal, Functions
from function.local.reconcile import Reconciled
from function.local.scenario import Provider, Scenario
from function.local.simulation import Round, simulate
from function.local.simulation.providers import CONNECTION
from function.local.state import State
from function.manifests.writer import flow
from function.migrate.reads import Reads, Wanted
from function.migrate.samples import filled
from function.patches.model import Path

SIDES = ("OLD", "NEW")
_SHOWN = 120


class Difference(NamedTuple):
    subject: str
    text: str


@dataclass
class Verdict:
    differences: dict[Difference, int] = field(default_factory=dict)
    """Each with the round in which it first shows."""

    failures: dict[str, Fatal] = field(default_factory=dict)
    """Why a side stopped, if it did."""

    ran: set[str] = field(default_factory=set)
    """The sides that got through a reconcile."""

    reconciles: int = 0

    @property
    def fails_on_both(self) -> bool:
        return len(self.failures) == len(SIDES)


def check_answered(steps: Sequence[Step], functions: Functions) -> None:
    """The stand-in for patches is the translation itself, and so would prove nothing."""
    for step in steps:
        how = functions.how(step)
        if how is None or (how == "stand-in" and standins.composes(step)):
            name = step.functionRef.name
            raise UserError(
                f'step "{step.step}" needs the real {name}; start it with'
                f" --insecure, and give --function {name}=HOST:PORT",
                step.where,
            )


def compare(old: Scenario, new: Scenario, functions: Functions, reads: Reads) -> Verdict:
    """The scenarios differ only in their Composition. `reads` learns what templates read."""
    verdict = Verdict()
    sides = dict(zip(SIDES, (old, new), strict=True))
    namespaces = [each.subject.composition.secrets_namespace or ABSENT for each in sides.values()]
    for text in _changes(("writeConnectionSecretsToNamespace",), *namespaces):
        verdict.differences[Difference("the Composition", text)] = 1
    # Providers fill in what templates read, so each side that has any leads once.
    leaders = [name for name, it in sides.items() if any(s.is_ytt for s in it.subject.steps)]
    for leader in leaders or SIDES[:1]:
        for played in _life(sides[leader], functions, reads):
            states = [played.before]
            if played.applied.created:  # Before their providers have said anything.
                states.append(played.applied.state)
            for state in states:
                given = _with_late_fields(state, reads)
                results = {
                    name: played.result
                    if name == leader and given is played.before
                    else _attempt(played, given, each.subject.steps)
                    for name, each in sides.items()
                }
                _judge(verdict, results, played)
    return verdict


def _life(scenario: Scenario, functions: Functions, reads: Reads) -> Sequence[Round]:
    """A resource that is listed gets no placeholders, so its listing must hold all that is read."""
    while True:
        listing = _listing(reads)
        given = replace(scenario, providers={**listing, **scenario.providers})
        simulation = simulate(given, functions, checks=False)
        for seen in (seen for played in simulation.rounds for seen in played.seen):
            if seen.key not in listing or len(seen.path) < 2:
                continue
            if seen.path[0] == CONNECTION:
                reads.details.setdefault(seen.key, set()).add(seen.path[1])
            elif _is_reported(seen.path):
                path = tuple(int(key) if key.isdecimal() else key for key in seen.path)
                reads.resources[seen.key].setdefault(path, [])
        if _listing(reads) == listing:
            break
    if not simulation.settled and not simulation.fatal:
        raise UserError("the XR never settles, so it has no whole life; simulate it to see why")
    return simulation.rounds


def _is_reported(path: Path) -> bool:
    return path[0] == "status" and path[1:2] not in ((), ("conditions",))


def _listing(reads: Reads) -> dict[str, Provider]:
    listing = {}
    for name, wanted in reads.resources.items():
        reported = {path: values for path, values in wanted.items() if _is_reported(path)}
        details = {key: f"{name}-{key}" for key in reads.details.get(name, ())}
        if reported or details:
            status = filled(reported, {}, name).get("status")
            listing[name] = Provider(status=status, connectionDetails=details)
    return listing


def _with_late_fields(state: State, reads: Reads) -> State:
    """Providers also write outside the status, as they do the external name."""
    observed = dict(state.observed)
    for name, found in state.observed.items():
        wanted: Wanted = reads.resources.get(name, {})
        late = {p: v for p, v in wanted.items() if p[0] != "status" and len(p) > 2}
        if late and found.get("status"):
            observed[name] = filled(late, found, name)
    return state if observed == state.observed else replace(state, observed=observed)


def _attempt(played: Round, state: State, steps: Sequence[Step]) -> Reconciled | Fatal:
    world = played.world.quick()
    return replace(world, turn=world.turn._replace(steps=steps)).attempt(state)


def _judge(verdict: Verdict, results: dict[str, Reconciled | Fatal], played: Round) -> None:
    verdict.reconciles += 1
    failures = {name: each for name, each in results.items() if isinstance(each, Fatal)}
    verdict.ran |= results.keys() - failures.keys()
    old, new = results.values()
    if isinstance(old, Reconciled) and isinstance(new, Reconciled):
        found = list(_differences(old, new, played))
    else:
        verdict.failures = verdict.failures or failures
        found = [Difference(f"only {name} fails", it.message) for name, it in failures.items()]
        found = found if len(found) == 1 else []
    for difference in found:
        verdict.differences.setdefault(difference, played.number)


def _differences(old: Reconciled, new: Reconciled, played: Round) -> Iterator[Difference]:
    both = old, new
    # While a resource is withheld, ours also marks another as unready, for older Crossplanes.
    is_waiting = all(each.desired.composite.ready == fnv1.READY_FALSE for each in both)
    for key in sorted(old.resources.keys() | new.resources.keys()):
        subject = f'the resource "{key}"'
        if key not in old.resources or key not in new.resources:
            yield Difference(subject, f"only {SIDES[key in new.resources]} composes it")
            continue
        texts = list(_changes((), *(_content(each.resources[key]) for each in both)))
        if not is_waiting:
            ready = (each.desired.resources[key].ready == fnv1.READY_TRUE for each in both)
            texts += _changes(("ready",), *ready)
        yield from (Difference(subject, text) for text in texts)
    parts = (_of_the_xr(each, played) for each in both)
    yield from (Difference("the XR", text) for text in _changes((), *parts))


def _content(resource: Object) -> Object:
    """Crossplane adds labels and annotations to each resource, so empty ones say nothing."""
    metadata = {k: v for k, v in resource["metadata"].items() if v not in (None, {})}
    content = {key: value for key, value in resource.items() if key != "status"}
    return content | {"metadata": metadata}


def _of_the_xr(result: Reconciled, played: Round) -> Object:
    ready, *conditions = result.conditions
    is_published = cluster.is_legacy(played.before.xr)
    details = cluster.publishable(result, played.world.around) if is_published else {}
    return {
        "ready": ready["status"] == "True",
        "status": objects.patched({}, result.status),
        "conditions": {
            each["type"]: each for each in conditions if each["type"] not in OUR_CONDITIONS
        },
        CONNECTION: {key: value.hex() for key, value in details.items()},
    }


def _changes(
    path: tuple[Any, ...], old: Any, new: Any, *, is_secret: bool = False
) -> Iterator[str]:
    if same(old, new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        hidden = ["data", "stringData"] * (stored.is_secret(old) or stored.is_secret(new))
        hidden += [CONNECTION] * (not path)
        for key in old | new:
            pair = old.get(key, ABSENT), new.get(key, ABSENT)
            yield from _changes((*path, key), *pair, is_secret=is_secret or key in hidden)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes((*path, index), *pair, is_secret=is_secret)
    else:
        yield f"{format_path(path)}: {' -> '.join(_shown(old, new, is_secret))}"


def _shown(old: Any, new: Any, is_secret: bool) -> list[str]:
    """A long value is cut to the part where the two begin to differ."""
    texts = [
        "(none)" if it is ABSENT else "(hidden)" if is_secret else flow(it) for it in (old, new)
    ]
    alike = next((i for i, (a, b) in enumerate(zip(*texts, strict=False)) if a != b), 0)
    start = max(0, alike - _SHOWN // 2)
    return [
        "..." * bool(start) + t[start : start + _SHOWN] + "..." * bool(t[start + _SHOWN :])
        for t in texts
    ]
