"""A store with the providers that act on it, whose queue runs until nothing changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

from function.compose.observed import marks
from function.compose.observed.managed_fields import COMPOSED_MANAGER
from function.kube.differences import Difference, differences, status_differences
from function.kube.fieldpath import format_path
from function.kube.objects import Identity, Object, identity
from function.local import conditions, references
from function.local.cluster import COMPOSITE_MANAGER, Applied
from function.local.composed import name_in
from function.local.compositions import NotAtHand
from function.local.pipeline import Fatal, Functions
from function.local.reconcile import Reconciled, Traced, traced
from function.local.references import Index, Wire
from function.local.scenario import Scenario
from function.local.simulation.discovery import Discovery, World
from function.local.simulation.providers import Link, Providers, Seen, is_ready_at_once
from function.local.state import State
from function.local.store import Store
from function.local.teardown import Teardown
from function.wording import some

MAX_ROUNDS = 100
MAX_RESTLESS_ROUNDS = 10
"""How many rounds in a row may change something while they create nothing new."""

Progress = Callable[[str], None]
"""Hears what is being done."""

Schedule = Callable[[Collection[str]], Collection[str]]
"""Of the keys of an XR's resources, gives those that their controllers have seen to by now."""


@dataclass(frozen=True)
class Tree:
    """An XR and all that lies beneath it."""

    scenario: Scenario
    store: Store
    root: Identity
    functions: Functions

    providers: dict[Identity, Providers] = field(default_factory=dict)
    """By XR, also of those that are gone."""

    notices: dict[str, None] = field(default_factory=dict)
    _wires: dict[int, tuple[Any, list[Wire]]] = field(default_factory=dict)

    def changed(self, scenario: Scenario, functions: Functions) -> Tree:
        """A copy to go on with, which leaves this one as it is."""
        copies: dict[int, Providers] = {}
        for each in self.providers.values():
            copies[id(each)] = each.copy(scenario.providers, copies.get(id(each.parent)))
        providers = {xr: copies[id(each)] for xr, each in self.providers.items()}
        return Tree(scenario, self.store.copy(scenario), self.root, functions, providers)

    def providers_of(self, xr: Identity) -> Providers:
        if xr not in self.providers:
            entry, found = self.store.xrs[xr], self.store[xr]
            assert found
            parent = entry.parent and self.providers_of(entry.parent)
            self.providers[xr] = Providers(
                self.scenario.providers,
                self.scenario.composed(found),
                self.scenario.surroundings(found),
                parent,
                "".join(entry.keys[-1:]),
            )
        return self.providers[xr]

    def path(self, teardown: Teardown, it: Identity) -> str:
        """Of an object that is deleted. The XR at the top has none."""
        found, owner, key, _ = teardown.doomed[it]
        if owner in self.providers:
            return self.providers[owner].path_of(key)
        return f"{self.path(teardown, owner)}/{name_in(found, key)}" if owner else ""

    def nest(self, xr: Identity, observed: Mapping[str, Object]) -> None:
        """Settle which of an XR's resources have a Composition that runs, and not a provider."""
        providers, nested = self.providers_of(xr), set()
        for key, found in observed.items():
            if identity(found) not in self.store.xrs or providers.entries(key):
                continue
            try:
                self.functions.check(self.scenario.composition_of(found).steps)
                nested.add(key)
            except NotAtHand as error:
                said = f"Nothing beneath {providers.path_of(key)} is simulated: {error.message}."
                self.notices[said] = None
        providers.nested = nested

    def wires(self, found: Object) -> list[Wire]:
        """An object's spec seldom changes from one round to the next."""
        if id(spec := found.get("spec")) not in self._wires:
            schema = partial(self.providers_of(self.root).schema, found)
            self._wires[id(spec)] = spec, references.wires(found, schema)
        return self._wires[id(spec)][1]

    def link(self, xr: Identity, index: Index, is_whole: bool) -> None:
        """Resolve the references of an XR's resources, as far as their targets are ready."""
        links = {}
        for key, found in self.store.members(xr).items():
            waits: list[Identity] = []
            is_stuck, fields = False, []
            for wire in self.wires(found):
                targets = index.targets(found, wire)
                unready = [each for each in targets if not _has_id(each)]
                if wire.path[1] in ("of", "by") or not unready:
                    fields.append((wire, references.resolved(wire, targets)))
                elif not (wire.has_value or wire.is_optional):
                    waits += map(identity, unready)
                is_stuck |= is_whole and references.matches_nothing(found, wire, index)
            is_late = (waits or is_stuck) and not conditions.is_true(found, "Ready")
            if is_late or fields:
                links[key] = Link(waits if is_late else None, [it for it in fields if it[1]])
        self.providers_of(xr).link(links)

    def has_made_up(self, state: State, value: Any, is_mistyped: bool) -> bool:
        """A placeholder can travel from any XR to any other."""
        own = identity(state.xr)
        return any(
            each.has_made_up(
                state.observed if xr == own else self.store.members(xr), value, is_mistyped
            )
            for xr, each in self.providers.items()
            if xr == own or xr in self.store.xrs
        )


def _has_id(found: Object) -> bool:
    return conditions.is_true(found, "Ready") or is_ready_at_once(found)


@dataclass(frozen=True)
class Round:
    """One reconcile of one XR. Resources go by their keys."""

    number: int
    world: World
    before: State
    result: Reconciled | Fatal
    traced: Mapping[str, Traced]
    seen: Sequence[Seen]
    applied: Applied

    teardown: Teardown | None
    """Of what it deleted, with all beneath that."""

    unresolved: Mapping[str, Sequence[Identity]]
    """The resources that their providers cannot create yet, with what their references await."""

    @property
    def xr(self) -> Identity:
        return identity(self.before.xr)

    def path_of(self, key: str) -> str:
        return self.world.providers.path_of(key)

    @property
    def is_whole(self) -> bool:
        """Whether the XR has composed all that it will."""
        result = self.result
        return isinstance(result, Reconciled) and not result.skipped and not self.waiting

    @property
    def fatal(self) -> Fatal | None:
        if isinstance(self.result, Fatal):
            return self.result
        return self.applied.failure(self.result)

    @property
    def ready(self) -> bool:
        return conditions.is_true(self.applied.state.xr, "Ready")

    @property
    def waiting(self) -> dict[str, str]:
        return {key: each.waits for key, each in self.traced.items() if each.waits}


@dataclass(frozen=True)
class Run:
    tree: Tree

    rounds: Sequence[Round]
    """Of all XRs, in order."""

    settled: bool

    ended: bool
    """False if it was cut short, and might have settled with more rounds."""

    @property
    def paths(self) -> dict[Identity, str]:
        """Of the resources that are there in the end."""
        store, providers = self.tree.store, self.tree.providers
        return {
            identity(found): providers[xr].path_of(key)
            for xr in self.by_xr
            for key, found in store.members(xr).items()
        }

    @property
    def length(self) -> int:
        return self.rounds[-1].number - self.rounds[0].number + 1

    @property
    def teardowns(self) -> list[Teardown]:
        return [each.teardown for each in self.rounds if each.teardown]

    @cached_property
    def by_xr(self) -> dict[Identity, list[Round]]:
        """Of the XRs that are there in the end. A parent precedes its children."""
        found: dict[Identity, list[Round]] = {}
        for each in self.rounds:
            found.setdefault(each.xr, []).append(each)
        return {xr: rounds for xr, rounds in found.items() if xr in self.tree.store.xrs}


def run(
    tree: Tree,
    *,
    first: int = 1,
    limit: int = MAX_ROUNDS,
    schedules: Mapping[Identity, Schedule] = {},
    progress: Progress | None = None,
) -> Run:
    """Providers see to nothing before the very first round, and with no schedule to all at once."""
    store, rounds = tree.store, []
    provided: dict[Identity, Collection[str]] = {}
    for xr in _whole(tree):
        store.wake(xr)
        provided[xr] = store.members(xr) if first > 1 else ()
    index = Index(store.objects())
    for xr in provided:
        tree.link(xr, index, is_whole=False)
    lasts: dict[Identity, Round] = {}
    known, restless = _milestones(store), 0
    for number in range(first, first + limit):
        if progress:
            progress(f"Round {number}")
        for xr in store.due():
            parent, keys = store.xrs[xr].parent, store.xrs[xr].keys
            if parent and not (
                parent in store.xrs and keys[-1] in tree.providers_of(parent).nested
            ):
                store.rest(xr)
            elif not parent or keys[-1] in provided.get(parent, ()):
                lasts[xr] = _reconcile(tree, xr, number, provided.get(xr, ()))
                rounds.append(lasts[xr])
                observed = lasts[xr].applied.state.observed
                provided[xr] = schedules[xr](observed) if xr in schedules else observed
        is_pending, index = False, Index(store.objects())
        for xr in provided.keys() & store.xrs.keys():
            tree.link(xr, index, xr in lasts and lasts[xr].is_whole)
            state = store.state(xr)
            is_late = not state.observed.keys() <= set(provided[xr])
            if is_late or tree.providers_of(xr).play(state, provided[xr]) is not state:
                store.wake(xr)
            is_pending |= is_late
        if next(store.due(), None) is None:
            return Run(tree, rounds, settled=True, ended=True)
        there = _milestones(store)
        restless = 0 if is_pending or not known.issuperset(there) else restless + 1
        known |= there
        # A status takes a round for each level that it climbs.
        if restless > MAX_RESTLESS_ROUNDS + 2 * max(len(each.keys) for each in store.xrs.values()):
            return Run(tree, rounds, settled=False, ended=True)
    return Run(tree, rounds, settled=False, ended=False)


def _milestones(store: Store) -> set[tuple[Identity, bool]]:
    """A run gets on as long as objects are created or turn ready for the first time."""
    return {(identity(found), conditions.is_true(found, "Ready")) for found in store.objects()}


def _whole(tree: Tree) -> list[Identity]:
    xrs = [tree.root]
    for xr in xrs:
        children = tree.store.children(xr)
        tree.nest(xr, tree.store.members(xr))
        nested = tree.providers_of(xr).nested
        xrs += (child for child in children if tree.store.xrs[child].keys[-1] in nested)
    return xrs


def _reconcile(tree: Tree, xr: Identity, number: int, provided: Collection[str]) -> Round:
    turn = tree.store.begin(xr)
    world = World(turn, tree.functions, tree.providers_of(xr), tree.has_made_up)
    before, tried, seen = Discovery(world, provided).run()
    result = world.attempt(before) if tree.functions.tracer else tried
    applied, teardown = tree.store.apply(turn._replace(state=before), result)
    tree.nest(xr, applied.state.observed)
    links = world.providers.links.items()
    unresolved = {key: it.waits for key, it in links if it.waits is not None and key in provided}
    documents = traced(tried.answers)
    return Round(number, world, before, result, documents, seen, applied, teardown, unresolved)


def changed_fields(old: Object, new: Object) -> str:
    """Empty if only the status, the API server's own metadata or this function's marks differ."""
    found = differences(old, new, COMPOSED_MANAGER)
    return _paths(each for each in found if not str(each.path[-1]).startswith(marks.PREFIX))


def changed_status(old: Object, new: Object) -> str:
    return _paths(status_differences(old, new, COMPOSITE_MANAGER))


def _paths(found: Iterable[Difference]) -> str:
    return some(sorted(format_path(each.path) for each in found))
