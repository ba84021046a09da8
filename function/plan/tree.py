"""Plans one tree of XRs: runs the store's queue on top of the cluster until nothing changes."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose import Finding
from function.compose.outcome import Unchecked
from function.errors import UserError
from function.kube import objects
from function.kube.objects import Identity, Object, controller, identity
from function.local import claims, findings, pipeline
from function.local.composed import key_of, name_in
from function.local.compositions import NotAtHand, Step, machinery, mismatch
from function.local.pipeline import Fatal, Functions
from function.local.places import missing_folders
from function.local.reconcile import Reconciled, Turn
from function.local.state import State
from function.local.store import Store
from function.local.teardown import Teardown
from function.plan import wiring
from function.plan.changes import Changes, Reconcile, removal
from function.plan.fleet import Fleet, Target, is_unsynced
from function.plan.model import CONNECTION_DETAILS, RESOURCES, STATUS, Change, XRPlan
from function.plan.observing import Live
from function.plan.provenance import Before, Provenance
from function.plan.secrecy import Screen, Secrecy
from function.plan.sources.base import Address, Forbidden, NotSaved, Source
from function.plan.sources.saved import Recorder
from function.schemas import Catalog

MAX_RECONCILES = 20
"""Of one XR."""

_OPAQUE = (
    "the templates depend on the values of secrets, and the saved plan has only their digests;"
    " plan against the cluster"
)


@dataclass
class Shared:
    """What the trees of one plan share."""

    source: Source
    fleet: Fleet
    functions: Functions
    schemas: Catalog
    before: Before

    findings: dict[tuple[object, ...], Finding] = field(default_factory=dict)
    """A mistake in a template shows in every XR, so only its first finding is kept."""

    unchecked: set[Unchecked] = field(default_factory=set)

    steps: dict[object, Step] = field(default_factory=dict)
    """Of every Composition that ran."""

    made: dict[Identity, Object] = field(default_factory=dict)
    """The head of each new object, which no other XR can then have."""


def parent_of(xr: Object) -> Address | None:
    owner = controller(xr)
    if not owner or not key_of(xr):
        return None
    return Address.referred(owner, identity(xr).namespace)


@dataclass
class _History:
    """Of one XR."""

    plan: XRPlan
    reconciles: list[Reconcile] = field(default_factory=list)

    secrecies: list[Secrecy] = field(default_factory=list)
    """Of the same, and of the one that failed."""

    fatal: str | None = None

    unknown: str = ""
    """Why it could not be planned to its end."""


class TreePlanner:
    def __init__(self, shared: Shared, targets: Sequence[Target], follows: bool = False) -> None:
        """With `follows`, the targets take the edit even if they are paused or pinned."""
        self._shared, self._follows = shared, follows
        self._live = live = Live(shared.source, shared.fleet, shared.schemas, shared.made)
        self._store = store = Store(live)
        self._histories: dict[Identity, _History] = {}

        self._teardowns: list[Teardown] = []
        self._targets: set[Identity] = set()
        self.held_back: list[Target] = []
        """The XRs of an edited Composition that are paused or pinned."""

        for target in targets:
            parent = None
            for xr in target.lineage:
                if target.existing:
                    live.before.setdefault(identity(xr), xr)
                parent = store.add(xr, parent, key_of(xr))
        for target in targets:
            self._take(target)

    def _take(self, target: Target) -> None:
        it, live, composition = identity(target.xr), self._live, target.composition
        history, revision = self._history(it, target.xr), None
        self._targets.add(it)
        try:
            if composition and not self._follows:
                revision = live.fleet.pinned(target.xr, composition, target.existing)
        except Fatal as fatal:
            live.failed[it] = fatal
        was = machinery(target.existing or {}, "compositionRevisionRef", "name")
        is_reached = not revision or revision != was or target.is_changed
        if composition and is_reached:
            if not (chosen := live.fleet.revision(revision) if revision else composition):
                raise UserError(
                    f"the edited XR is pinned to the CompositionRevision {revision},"
                    f" which is not in {live.source.origin}"
                )
            live.required.add(it)
            live.chosen[it] = chosen
        if composition:
            history.plan.composition, history.plan.pinned = composition.name, revision
            history.plan.notes += mismatch(target.xr, composition)
        self._store.put(target.xr)
        if self._is_idle(target.xr) or not is_reached:
            self._store.rest(it)
            if composition and not history.plan.is_deleting:
                self.held_back.append(target)
        else:
            self._store.wake(it)

    def _is_idle(self, xr: Object) -> bool:
        return bool(pipeline.idleness(xr)) and not self._follows

    def _history(self, it: Identity, xr: Object) -> _History:
        if it not in self._histories:
            entry, claim = self._store.xrs.get(it), objects.field(xr, "spec", "claimRef")
            plan = XRPlan(
                xr["apiVersion"],
                *it[1:],
                machinery(xr, "compositionRef", "name") or "",
                claim=f"{claim.get('namespace')}/{claim.get('name')}"
                if isinstance(claim, dict)
                else None,
                parent=entry.parent if entry else None,
                path=self._path(it),
                is_new=it not in self._live.before,
                is_paused=pipeline.is_paused(xr),
                is_deleting=bool(objects.field(xr, "metadata", "deletionTimestamp")),
                is_unsynced=is_unsynced(xr),
            )
            self._histories[it] = _History(plan)
        return self._histories[it]

    def _path(self, xr: Identity, *names: str) -> str:
        """The names that lead from the top of the tree to an XR, and then these."""
        entry, found = self._store.xrs.get(xr), self._store[xr]
        if entry and entry.parent and found:
            return self._path(entry.parent, name_in(found, entry.keys[-1]), *names)
        history = self._histories.get(xr)  # An XR that is deleted has left the store.
        return "/".join(filter(None, (history.plan.path if history else "", *names)))

    def run(self) -> None:
        store = self._store
        while next(store.due(), None):
            for it in store.due():
                xr = store[it]
                assert xr
                history = self._history(it, xr)
                if len(history.secrecies) >= MAX_RECONCILES:
                    history.unknown = f"it still changes after {MAX_RECONCILES} reconciles"
                elif Address.of(xr) in self._shared.before.opaque:
                    history.unknown = _OPAQUE
                    store.members(it)
                elif not self._is_idle(xr) and self._reconcile(it, history):
                    continue
                store.rest(it)

    def delete(self, xr: Object) -> None:
        it = identity(xr)
        self._live.required.add(it)
        plan = self._histories[it].plan
        plan.notes.append("The XR is deleted.")
        if owner := parent_of(xr):
            plan.notes.append(f"The {owner} composes it, and will make it anew.")
        foreground = False
        if reference := objects.field(xr, "spec", "claimRef"):
            with suppress(Forbidden, NotSaved):
                claim = self._live.source.single(*Address.referred(reference))
                xrd = self._live.fleet.definition(xr["apiVersion"], xr["kind"])
                foreground = claims.is_foreground(claim, xrd)
        self._teardowns.append(self._store.delete({key_of(xr): xr}, plan.parent, foreground))

    def _reconcile(self, it: Identity, history: _History) -> bool:
        """Whether it went through."""
        history.fatal, history.unknown = None, ""
        if not (tried := self._attempt(it, history)):
            return False
        turn, done = tried
        applied, teardown = self._store.apply(turn, done)
        self._teardowns += filter(None, [teardown])
        is_repeat = history.reconciles and done.answers is history.reconciles[-1].done.answers
        if not is_repeat or applied.created or applied.deleted:
            history.reconciles.append(Reconcile(turn, done, applied))
        if applied.refusal:
            history.fatal = f"Crossplane {applied.refusal}, and applies nothing while that lasts"
        elif failure := applied.failure(done):
            history.fatal = f"Crossplane {failure.reason}"
        return not applied.refusal

    def _attempt(self, it: Identity, history: _History) -> tuple[Turn, Reconciled] | None:
        functions, turn = self._shared.functions, None
        try:
            turn = self._store.begin(it)
            # Connection details come through the lookups, where a second render can mask them.
            turn = turn._replace(state=replace(turn.state, secrets={}))
            history.plan.composition = history.plan.composition or self._live.chosen[it].name
            if it not in self._live.required:
                self._check_folders(turn.steps)
            played = [step for step in turn.steps if functions.how(step)]
            self._live.check_credentials(played)
            # A later reconcile mostly repeats the one before, and then that one's trace serves.
            last = history.reconciles[-1].done if history.reconciles else None
            again = last and turn.reconcile(functions.quick())
            if last and again and _is_same(again, last):
                return turn, replace(last, deleted=again.deleted)
            done = turn.reconcile(functions)
        except (NotAtHand, Forbidden, NotSaved) as error:
            if it in self._live.required:
                raise
            history.unknown = error.message
            return None
        except Fatal as fatal:
            history.fatal, done = fatal.message, None
        if turn:
            history.secrecies.append(self._secrecy(it, turn, done))
            self._shared.steps |= {
                (it.step, it.functionRef.name, hash(it.input_struct)): it for it in turn.steps
            }
        return (turn, done) if turn and done else None

    def _check_folders(self, steps: Sequence[Step]) -> None:
        """The function's pod has the folders of a Composition that the user did not give."""
        for step in filter(lambda step: step.is_ytt, steps):
            for folder in missing_folders(step.input, self._shared.functions.mounts):
                raise NotAtHand(f"its templates are not here; give --mount {folder}=FOLDER")

    def plans(self) -> dict[Identity, XRPlan]:
        live = self._live
        # The renders with other secrets will ask for more, which Crossplane would not.
        absences = {it: dict.fromkeys(live.notes[it]) for it in self._histories}
        for it, history in list(self._histories.items()):
            plan, screen = history.plan, self._screen(it)
            if history.reconciles:
                xr = live.before.get(it) or history.reconciles[0].turn.state.xr
                state = State(xr, live.observed.get(it, {}))
                Changes(plan, state, history.reconciles, screen).write()
                self._claim(history.reconciles[-1])
            for each in history.reconciles:
                self._gather(plan, each, screen)
            plan.fatal = history.fatal and screen.text(history.fatal)
            plan.notes += map(screen.absence, absences[it])
        for teardown in self._teardowns:
            self._beneath(teardown)
        self._gather_wiring()
        for it, history in list(self._histories.items()):
            self._mark_unknown(it, history)
            history.plan.notes = list(dict.fromkeys(history.plan.notes))
        plans = {it: history.plan for it, history in self._histories.items()}
        shown = [
            it
            for it, plan in plans.items()
            if it in self._targets or plan.changes or plan.fatal or plan.conditions
        ]
        for it in shown:
            if (parent := plans[it].parent) in plans and parent not in shown:
                shown.append(parent)
        return {it: plans[it] for it in sorted(shown, key=lambda it: plans[it].path.split("/"))}

    def _claim(self, last: Reconcile) -> None:
        for found in last.applied.state.observed.values():
            metadata = found["metadata"]
            if identity(found) not in self._live.before and not metadata.get("generateName"):
                head = {key: found[key] for key in ("apiVersion", "kind")}
                kept = {key: metadata.get(key) for key in ("name", "namespace", "ownerReferences")}
                self._shared.made[identity(found)] = head | {"metadata": kept}

    def _beneath(self, teardown: Teardown) -> None:
        """Lists what a deletion takes along, under the XR that composes each object."""
        for it, (found, owner, key, cause) in teardown.doomed.items():
            if not cause or not owner or it not in self._live.before:
                continue
            above = teardown.doomed.get(owner)
            plan = self._history(owner, self._live.before[owner]).plan
            if above and above.owner:
                self._history(above.owner, self._live.before[above.owner])
                plan.parent = above.owner
                plan.path = self._path(above.owner, name_in(above.object, above.key))
            note = "" if above else f"it goes with the {cause}"
            change = removal("delete", found, key, self._screen(owner), note)
            if it not in teardown.turns and teardown.holders(it):
                note = f"its deletion hangs, since the {teardown.holders(it)[0]} holds it"
                change = replace(change, note=note)
            plan.changes = [change, *(each for each in plan.changes if each.name != change.name)]
            plan.changes.sort(key=lambda each: (each.action != "delete", each.name))
        for it, each in teardown.doomed.items():
            if it in self._live.unread and each.owner in self._histories:
                note = f"What {name_in(each.object, each.key)} composes is deleted too"
                self._histories[each.owner].plan.notes.append(f"{note}: {self._live.unread[it]}.")

    def _mark_unknown(self, it: Identity, history: _History) -> None:
        """An XR that could not be planned is not called safe, if anything reaches it."""
        plan, xr = history.plan, self._live.before.get(it)
        if xr and not plan.parent and (owner := parent_of(xr)) and _tells(plan):
            note = f"the {owner} composes this XR, and is not in {self._live.source.origin}"
            plan.changes.insert(0, Change("unknown", "(parent)", *owner[:2], note=note))
        if not history.unknown:
            return
        if history.unknown is _OPAQUE:
            plan.notes.append(f"Not planned: {_OPAQUE}.")
            plan.changes = [
                Change("unknown", name_in(it, key), it["apiVersion"], it["kind"], note=_OPAQUE)
                for key, it in sorted(self._live.observed.get(identity(xr or {}), {}).items())
            ]
            return
        note = self._screen(it).text(f"what it composes cannot be planned: {history.unknown}")
        above = self._histories[plan.parent].plan.changes if plan.parent in self._histories else []
        for index, change in enumerate(above):
            is_it = change.name == plan.path.rpartition("/")[2] and change.kind == plan.kind
            if is_it and (change.action in ("create", "update") or change.fields):
                del above[index]
                above.insert(0, replace(change, action="unknown", note=note))
                return
        below = (each.plan for each in self._histories.values() if each.plan.parent == it)
        if history.reconciles or it in self._targets or any(map(_tells, below)):
            plan.changes.insert(0, Change("unknown", RESOURCES, plan.api_version, "", note=note))

    def _secrecy(self, it: Identity, turn: Turn, done: Reconciled | None) -> Secrecy:
        @cache
        def above() -> list[Secrecy]:
            entry = self._store.xrs.get(it)
            return self._all_secrecies(entry.parent) if entry and entry.parent else []

        def is_secret_above(value: object) -> bool:
            return any(each.hides(value) for each in above())

        # Only an XR's first reconcile has seen what the cluster holds.
        existing = None if self._secrecies(it) else self._live.before.get(it)
        turn = turn._replace(answers=dict(turn.answers))  # Later lookups are not the reconcile's.
        cluster, functions = self._shared.before, self._shared.functions
        return Secrecy(Provenance(turn, done, cluster, existing, functions, is_secret_above))

    def _secrecies(self, it: Identity) -> list[Secrecy]:
        return self._histories[it].secrecies if it in self._histories else []

    def _all_secrecies(self, it: Identity) -> list[Secrecy]:
        """An XR whose steps have not run may still hold secrets, and have passed them down."""
        if self._secrecies(it) or not (xr := self._live.before.get(it)):
            return self._secrecies(it)
        with suppress(Fatal):
            self._store.members(it)
        state = State(xr, self._live.observed.get(it, {}))
        return [self._secrecy(it, Turn((), state, self._store.surroundings(xr)), None)]

    def _screen(self, it: Identity) -> Screen:
        own = self._secrecies(it)
        if len(self._histories) == 1:
            return Screen(own)
        return Screen([*own, *(each for each in self._with_secrets if each not in own)])

    @cached_property
    def _with_secrets(self) -> list[Secrecy]:
        return [it for each in self._histories.values() for it in each.secrecies if it.has_secrets]

    def is_flat(self) -> bool:
        observed = (it for each in self._live.observed.values() for it in each.values())
        return len(self._store.xrs) == 1 and not any(map(self._live.is_xr, observed))

    def hide_in(self, recorder: Recorder) -> None:
        """Reads the whole tree into a saved plan, and masks each XR's secrets in all of it."""
        xrs = list(self._store.xrs)
        for it in xrs:
            xr = self._store[it]
            assert xr
            history = self._history(it, xr)
            if it in self._live.before:
                recorder.keep(self._live.before[it])
            if not history.secrecies and not history.fatal:
                self._attempt(it, history)
            with suppress(Fatal):
                xrs += (child for child in self._store.children(it) if child not in xrs)
        for it in xrs:
            own = {it, *map(identity, self._live.observed.get(it, {}).values())}
            others = [found for each, found in self._live.before.items() if each not in own]
            for secrecy in self._all_secrecies(it)[:1]:
                secrecy.hide_in(recorder, others)

    def _gather_wiring(self) -> None:
        histories = self._histories
        lasts = {it: each.reconciles[-1].done for it, each in histories.items() if each.reconciles}
        found = wiring.find(self._store, self._teardowns, lasts, self._live.schemas, self._path)
        for xr, finding in found:
            it = xr if xr in histories else next(iter(histories))
            self._keep(finding, histories[it].plan, self._screen(it))

    def _keep(self, finding: Finding, plan: XRPlan, secrecy: Screen) -> None:
        key = finding._replace(message="", gist="")
        if key not in self._shared.findings:
            shown = finding.redacted(secrecy.text)
            self._shared.findings[key] = shown._replace(
                message=f"{shown.message} (in {plan.label})"
            )

    def _gather(self, plan: XRPlan, each: Reconcile, secrecy: Screen) -> None:
        turn, done, applied = each
        for finding in *done.findings, *findings.of_updates(done, applied, turn.around):
            self._keep(findings.beneath(finding, [plan.path]), plan, secrecy)
        for answer in done.answers:
            self._shared.unchecked.add(answer.outcome.unchecked)
            plan.notes += (
                f'Step "{answer.step.step}" warns: {secrecy.text(result.message)}'
                for result in answer.response.results
                if result.severity == fnv1.SEVERITY_WARNING
            )


def _is_same(one: Reconciled, other: Reconciled) -> bool:
    return bool(one.desired == other.desired and one.conditions == other.conditions)


def _tells(plan: XRPlan) -> bool:
    """Whether the XR's parent sees a change in it."""
    return bool(plan.conditions) or any(
        change.name in (STATUS, CONNECTION_DETAILS) for change in plan.changes
    )
