"""Reconciles, lets the providers act, and goes on until nothing changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from function.local import conditions
from function.local.cluster import Applied
from function.local.pipeline import Fatal
from function.local.reconcile import Reconciled, Traced, traced
from function.local.simulation import discovery
from function.local.simulation.providers import Seen
from function.local.simulation.world import World
from function.local.state import State

MAX_ROUNDS = 100
MAX_RESTLESS_ROUNDS = 10
"""How many rounds in a row may change something while they create nothing new."""

Progress = Callable[[str], None]
"""Hears what is being done."""

Schedule = Callable[[State], Collection[str]]
"""Gives the keys of the resources that providers have seen to by now."""


@dataclass(frozen=True)
class Round:
    """One reconcile. Resources go by their keys."""

    number: int
    before: State
    applied: Applied
    result: Reconciled | Fatal
    traced: Mapping[str, Traced]
    seen: Sequence[Seen]

    changed: bool
    """Whether the next reconcile starts from anything else than this one did."""

    @property
    def fatal(self) -> Fatal | None:
        if isinstance(self.result, Fatal):
            return self.result
        return Fatal(None, self.applied.refusal) if self.applied.refusal else None

    @property
    def ready(self) -> bool:
        return conditions.is_true(self.applied.state.xr, "Ready")

    @property
    def waiting(self) -> dict[str, str]:
        return {key: each.waits for key, each in self.traced.items() if each.waits}


class Run(NamedTuple):
    rounds: Sequence[Round]
    state: State

    ended: bool
    """False if it was cut short, and might have settled with more rounds."""

    @property
    def settled(self) -> bool:
        return not self.rounds[-1].changed


def at_once(state: State) -> Collection[str]:
    return state.observed


def run(
    world: World,
    state: State,
    *,
    first: int = 1,
    limit: int = MAX_ROUNDS,
    schedule: Schedule = at_once,
    provided: Collection[str] = (),
    progress: Progress | None = None,
) -> Run:
    """`provided` has the keys that providers see to before the first round."""
    rounds: list[Round] = []
    known, restless = set(state.observed), 0
    for number in range(first, first + limit):
        if progress:
            progress(f"Round {number}")
        before, result, answers, seen = discovery.reconcile(world, state, provided)
        applied = world.apply(before, result)
        provided = schedule(applied.state)
        state = applied.state
        is_pending = len(provided) < len(state.observed)
        is_same = _is_same(before, state) and not (applied.created or applied.deleted)
        changed = is_pending or not is_same or world.providers.play(state, provided) is not state
        rounds.append(Round(number, before, applied, result, traced(answers), seen, changed))
        restless = 0 if is_pending or not known.issuperset(applied.created) else restless + 1
        known.update(applied.created)
        if not changed or restless > MAX_RESTLESS_ROUNDS:
            return Run(rounds, state, ended=True)
    return Run(rounds, state, ended=False)


def _is_same(one: State, other: State) -> bool:
    return (one.xr, one.observed, one.secrets) == (other.xr, other.observed, other.secrets)
