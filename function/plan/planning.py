"""Plans a whole fleet: sorts its XRs into trees, and plans these in turn or on several cores."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from function import schemas
from function.compose import Finding
from function.compose.outcome import Unchecked
from function.errors import UserError
from function.forking import workers
from function.kube.definitions import XRD, Definition, with_defaults
from function.kube.objects import Identity, Object, field, identity
from function.local import findings, pipeline
from function.local.compositions import NAME_LABEL, Composition, machinery, mismatch
from function.local.errors import NotAtHand
from function.local.pipeline import Functions
from function.local.store import MAX_DEPTH
from function.manifests.reader import Manifest
from function.plan import edits
from function.plan.errors import Forbidden, NotSaved, PlanError
from function.plan.fleet import GROUP, Fleet, Scope, Target
from function.plan.model import Plan, XRPlan
from function.plan.provenance import Before
from function.plan.sources.base import Files, Source
from function.plan.sources.saved import Recorder, Saved
from function.plan.tree import Lineage, Shared, TreePlanner, parent_of
from function.wording import did_you_mean

_DEFINITION_TYPES = (
    (f"{GROUP}/v2", XRD),
    (f"{GROUP}/v1", XRD),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
)
_DEFINITIONS = {kind for _, kind in _DEFINITION_TYPES}

FEWEST_TO_SHARE = 16
"""Trees, for workers to be worth their start."""

Tree = Sequence[tuple[Target, Lineage]]


@dataclass(frozen=True)
class Proposal:
    """What the user means to apply."""

    compositions: Sequence[Composition]

    documents: Sequence[Manifest] = ()
    """All the objects in their files."""

    xrs: Sequence[Manifest] = ()


class Planned(NamedTuple):
    plan: Plan
    findings: Sequence[Finding]

    notices: Sequence[str]
    """How the plan was made: which steps did not run, and what had no schema."""


class Planning:
    def __init__(self, proposal: Proposal, source: Source, scope: Scope, save: Path | None) -> None:
        self._proposal, self._scope, self._save = proposal, scope, save
        self._saved = source.header if isinstance(source, Saved) else None
        self._recorder = Recorder(source, scope.namespace, scope.selector.text) if save else None
        self.source: Source = self._recorder or source
        xrds = [found for found in proposal.documents if found["kind"] == XRD]
        self._fleet = Fleet(self.source, proposal.compositions, xrds)
        if self._saved:
            if save:
                raise PlanError("that plan is saved already; copy its file, and drop --save")
            if self._saved.namespace and scope.namespace not in ("", self._saved.namespace):
                raise PlanError(f"{source.origin}, has only the namespace {self._saved.namespace}")

    def catalog(self, paths: Sequence[Path]) -> schemas.Catalog:
        """The schemas that the user gave win over the cluster's. Files may hold CRDs and XRDs."""
        given = [found for found in self._proposal.documents if found["kind"] in _DEFINITIONS]
        if not self.source.is_partial:
            return schemas.Catalog(paths, given, self.source.schema)
        listed = self.source.at_hand(_DEFINITION_TYPES)
        return schemas.Catalog(paths, given, schemas.Catalog((), listed).get if listed else None)

    def run(
        self,
        functions: Functions,
        catalog: schemas.Catalog,
        progress: Callable[[str], None],
        jobs: int,
    ) -> Planned:
        proposal, fleet = self._proposal, self._fleet
        for each in proposal.compositions:
            try:
                functions.check(each.steps)
            except NotAtHand:
                raise PlanError(
                    f'no step of the Composition "{each.name}" has an input of kind YTT, so there'
                    " is nothing to plan; leave it out, or run its functions and give --function"
                ) from None
        targets = self._targets(catalog)
        opaque = self._saved.opaque if self._saved else ()
        before = Before(self.source)
        planner = Planner(self.source, fleet, functions, catalog, before, opaque)
        plans = []
        trees = planner.trees(targets)
        # A connection cannot be shared with a fork, and what a fork reads would not be saved.
        is_local = isinstance(self.source, Saved | Files) and not functions.called
        for done, planned in planner.plan_all(trees, jobs if is_local else 1):
            progress(f"Planning XR {done:,} of {len(trees):,}")
            plans += planned
        notes = list(dict.fromkeys(self._notes(targets, functions)))
        steps = [step for each in proposal.compositions for step in each.steps]
        steps += planner.steps.values()
        unchecked = schemas.notices(planner.unchecked) if catalog else []
        notices = *pipeline.notices(steps, functions), *unchecked
        unmatched = _unmatched(self.source, fleet, _used(targets), self._scope.namespace)
        if self._recorder:
            self._read_ahead(fleet, self._recorder)
        found = [*_refusals(proposal, targets, fleet, before, catalog), *planner.findings.values()]
        plan = Plan(self.source.origin, plans, notes, unmatched, bool(fleet.unread))
        return Planned(plan, found, list(dict.fromkeys(notices)))

    def delete(self, functions: Functions, catalog: schemas.Catalog, wanted: Identity) -> Planned:
        """Plan the deletion of one XR, and no edit. `wanted` has no group."""
        versions = self._fleet.api_versions(wanted.kind)
        if not versions:
            raise PlanError(
                f"no XRD or Composition for the kind {wanted.kind} is in {self.source.origin};"
                " correct the kind, or give one of them"
            )
        home = wanted.namespace or self._scope.namespace or "default"
        xrs = [
            it for each in versions if (it := self.source.get(each, wanted.kind, home, wanted.name))
        ]
        if len(xrs) != 1:
            what = f"the kind is in {' and '.join(versions)}; give its XRD" if xrs else None
            raise PlanError(what or f"there is no {wanted} in {self.source.origin}")
        planner = Planner(self.source, self._fleet, functions, catalog, Before(self.source))
        plan = Plan(self.source.origin, planner.delete(xrs[0]))
        return Planned(plan, list(planner.findings.values()), ())

    def save(self) -> None:
        """Write what `run` read."""
        if self._recorder and self._save:
            self._recorder.write(self._save)

    def _targets(self, catalog: schemas.Catalog) -> list[Target]:
        targets = {identity(target.xr): target for target in self._fleet.targets(self._scope)}
        for given in self._proposal.xrs:
            target = edits.edited(given, self._fleet, self._scope.namespace)
            earlier = targets.get(address := identity(target.xr))
            if earlier and earlier.edit:
                where = earlier.edit.where()
                raise PlanError(f"{given.where()}: the {address} is already given at {where}")
            targets[address] = target
        return [_with_defaults(targets[address], catalog) for address in sorted(targets)]

    def _read_ahead(self, fleet: Fleet, recorder: Recorder) -> None:
        """What the next edit is likely to need of a saved plan, as far as the user may read it."""
        with suppress(Forbidden, NotSaved):
            self.source.of_kind(f"{GROUP}/v1beta1", "EnvironmentConfig")
        with suppress(Forbidden):
            for composition in fleet.compositions:
                fleet.installed(*composition.type)
        for kind, of in fleet.kinds().items():
            xrs = fleet.xrs(*kind, self._scope.namespace, of)
            recorder.note_if_whole(*kind, [xr for xr in xrs if self._scope.has(xr)])

    def _notes(self, targets: Sequence[Target], functions: Functions) -> Iterator[str]:
        used = _used(targets)
        for each in self._proposal.compositions:
            if each.name in used:
                yield from (
                    f'The skipped step "{step.step}" may add, change or remove any resource. To'
                    f" plan it too, give --function {step.functionRef.name}=HOST:PORT."
                    for step in each.steps
                    if functions.how(step) is None
                )
                continue
            xrs = self._fleet.xrs_of(each, self._scope.namespace)
            names = {name for xr in xrs if (name := machinery(xr, "compositionRef", "name"))}
            is_narrowed = self._scope.namespace or self._scope.selector.text
            among = " among those that -n and -l select" if is_narrowed else ""
            advice = "" if each.name in names else did_you_mean(each.name, sorted(names - used))
            yield f'No {each.kind}{among} uses the Composition "{each.name}"{advice}.'
            yield from (line for xr in xrs for line in mismatch(xr, each) if not names)
        for name in self._fleet.unread:
            yield f"The saved plan may lack XRs that the XRD {name} reaches; save it with that XRD."
        if kinds := sorted(
            {it["kind"] for it in self._proposal.documents} - _DEFINITIONS - {"Composition"}
        ):
            yield f"Ignored in the Compositions' files: {', '.join(kinds)}."
        if self._saved and (self._saved.namespace or self._saved.selector):
            flags = {"-n": self._saved.namespace, "-l": self._saved.selector}
            given = " ".join(f"{flag} {value}" for flag, value in flags.items() if value)
            yield f"The saved plan has only the XRs of {given}."


class _Apart(NamedTuple):
    """What a worker sends back of one tree: its plans, and what a `Planner` gathers."""

    plans: list[XRPlan]
    findings: dict[tuple[object, ...], Finding]
    unchecked: set[Unchecked]
    steps: set[object]
    made: dict[Identity, Object]


class Planner(Shared):
    def trees(self, targets: Sequence[Target]) -> list[list[tuple[Target, Lineage]]]:
        by_top: dict[Identity, list[tuple[Target, Lineage]]] = {}
        for target in targets:
            lineage = self._lineage(target.existing or target.xr)
            by_top.setdefault(identity(lineage[0]), []).append((target, lineage))
        return list(by_top.values())

    def plan_all(self, trees: Sequence[Tree], jobs: int) -> Iterator[tuple[int, list[XRPlan]]]:
        """The same as planning them in turn. Each item has how many are done by then."""
        if jobs < 2 or len(trees) < FEWEST_TO_SHARE:
            yield from enumerate(map(self.plan, trees), 1)
            return
        yield 1, self.plan(trees[0])  # The workers get its templates compiled.
        rest = range(1, len(trees))
        with workers(partial(self._apart, trees), jobs) as run:
            for number, apart in zip(rest, run(rest), strict=True):
                yield number + 1, self._adopt(apart) or self.plan(trees[number])

    def _apart(self, trees: Sequence[Tree], number: int) -> _Apart | None:
        """As if it were the only one. None leaves it to the main process to raise the error."""
        own = replace(self, findings={}, unchecked=set(), steps={}, made={})
        with suppress(UserError):
            return _Apart(
                own.plan(trees[number]), own.findings, own.unchecked, set(own.steps), own.made
            )
        return None

    def _adopt(self, apart: _Apart | None) -> list[XRPlan] | None:
        """None if it makes an object that an earlier tree made, or runs a step that none ran."""
        if apart is None or apart.made.keys() & self.made.keys() or apart.steps - self.steps.keys():
            return None
        self.made |= apart.made
        self.findings |= {key: it for key, it in apart.findings.items() if key not in self.findings}
        self.unchecked |= apart.unchecked
        return apart.plans

    def plan(self, tree: Tree) -> list[XRPlan]:
        planned = TreePlanner(self, tree)
        planned.run()
        plans = planned.plans()
        if isinstance(self.source, Recorder):
            (planned if planned.is_flat() else TreePlanner(self, tree)).hide_in(self.source)
        for target, lineage in tree:
            plan = plans.get(identity(target.xr))
            if (
                plan
                and target.composition
                and not plan.is_deleting
                and identity(target.xr) in planned.idle
            ):
                plan.notes += self._once_it_follows(target, lineage[-1:])
        return list(plans.values())

    def delete(self, xr: Object) -> list[XRPlan]:
        """What deleting an XR with kubectl takes along."""
        planned = TreePlanner(self, [(Target(xr, xr, None), self._lineage(xr))])
        planned.delete(xr)
        return list(planned.plans().values())

    def _once_it_follows(self, target: Target, lineage: Lineage) -> Iterator[str]:
        """Nothing happens to it now, but whoever lets it go on should know what will."""
        apart = replace(self, findings={}, made={})
        later = TreePlanner(apart, [(target, lineage)], follows=True)
        with suppress(NotSaved):
            later.run()
            doomed = [
                "/".join(filter(None, (plan.path, each.name)))
                for plan in later.plans().values()
                for each in plan.changes
                if each.action == "delete"
            ]
            if isinstance(self.source, Recorder):
                TreePlanner(apart, [(target, lineage)], follows=True).hide_in(self.source)
            if doomed:
                yield f"Once it follows the edit, Crossplane deletes {', '.join(doomed)}."

    def _lineage(self, xr: Object) -> Lineage:
        lineage = [xr]
        with suppress(Forbidden, NotSaved):
            while len(lineage) <= MAX_DEPTH and (owner := parent_of(lineage[0])):
                if not (parent := self.source.get(*owner)):
                    break
                lineage.insert(0, parent)
        return lineage


def _used(targets: Sequence[Target]) -> set[str]:
    return {target.composition.name for target in targets if target.composition}


def _with_defaults(target: Target, catalog: schemas.Catalog) -> Target:
    """The XRD may be among the schemas alone."""
    schema = catalog.get(target.xr["apiVersion"], target.xr["kind"]) or {}
    return replace(target, xr=with_defaults(target.xr, schema))


def _refusals(
    proposal: Proposal,
    targets: Sequence[Target],
    fleet: Fleet,
    before: Before,
    catalog: schemas.Catalog,
) -> Iterator[Finding]:
    """What the API server would refuse in the edit's own manifests."""
    steps = [step for each in proposal.compositions for step in each.steps]
    if "schema" in findings.allowed(steps):
        return
    users = {
        machinery(it.existing, "compositionRef", "name"): it.existing
        for it in targets
        if it.existing
    }
    for found in proposal.documents:
        old: Mapping[str, Any] | None = None
        if found["kind"] == XRD:
            xrd = Definition(found)
            live = fleet.installed(f"{xrd.group}/", xrd.kind)
            old = live.document if live else None
        elif user := users.get(identity(found).name):
            old = before.revision(user)[0]
        yield from schemas.check_definition(found, old)
    for target in targets:
        if target.edit:
            old = target.existing and fleet.target(target.existing, target.existing).xr
            yield from schemas.check_xr(target.edit, catalog, old)


def _unmatched(source: Source, fleet: Fleet, used: Collection[str], namespace: str) -> list[str]:
    """The Compositions that reach no XR, as one does whose name or kind is misspelt."""
    given = {each.name for each in fleet.compositions}
    names = []
    for each in fleet.compositions:
        if each.name in used:
            continue
        in_use = {machinery(xr, "compositionRef", "name") for xr in fleet.xrs_of(each, namespace)}
        # A new one stands for no other if its XRD is new too, or if all those in use are given.
        is_new = in_use <= given if in_use else _is_of_new_kind(source, fleet, each)
        if not (is_new or each.name in in_use or _is_installed(source, each)):
            names.append(each.name)
    return names


def _is_of_new_kind(source: Source, fleet: Fleet, composition: Composition) -> bool:
    api_version, kind = composition.type
    return not source.serves(api_version, kind) and fleet.definition(api_version, kind) is not None


def _is_installed(source: Source, composition: Composition) -> bool:
    """Its revisions tell, so that the user needs no right to read Compositions."""
    if isinstance(source, Saved):
        return composition.name in source.header.installed
    if isinstance(source, Recorder):
        if is_installed := _is_installed(source.source, composition):
            source.header.installed.add(composition.name)
        return is_installed
    found: list[Object] = []
    with suppress(Forbidden):
        found += (
            revision
            for revision in source.of_kind(f"{GROUP}/v1", "CompositionRevision")
            if field(revision, "metadata", "labels", NAME_LABEL) == composition.name
        )
    if source.is_partial:
        found += filter(None, [source.single(f"{GROUP}/v1", "Composition", "", composition.name)])
    kinds = {field(each, "spec", "compositeTypeRef", "kind") for each in found}
    return composition.kind in kinds
