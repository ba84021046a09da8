"""Plans a whole fleet: sorts its XRs into trees, and plans these in turn or on several cores."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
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
from function.local.compositions import NAME_LABEL, Composition, NotAtHand, machinery, mismatch
from function.local.pipeline import Functions
from function.local.store import MAX_DEPTH
from function.manifests.reader import Manifest
from function.plan import edits
from function.plan.fleet import GROUP, Fleet, Scope, Target
from function.plan.model import Plan, XRPlan
from function.plan.provenance import Before
from function.plan.sources.base import Files, Forbidden, NotSaved, Source
from function.plan.sources.saved import Recorder, Saved
from function.plan.tree import Shared, TreePlanner, parent_of
from function.wording import did_you_mean

_DEFINITION_TYPES = (
    (f"{GROUP}/v2", XRD),
    (f"{GROUP}/v1", XRD),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition"),
)
_DEFINITIONS = {kind for _, kind in _DEFINITION_TYPES}

FEWEST_TO_SHARE = 16
"""Trees, for workers to be worth their start."""

Tree = Sequence[Target]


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
        self._before = Before(self.source)
        if self._saved:
            if save:
                raise UserError("that plan is saved already; copy its file, and drop --save")
            if self._saved.namespace and scope.namespace not in ("", self._saved.namespace):
                raise UserError(f"{source.origin}, has only the namespace {self._saved.namespace}")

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
                raise UserError(
                    f'no step of the Composition "{each.name}" has an input of kind YTT, so there'
                    " is nothing to plan; leave it out, or run its functions and give --function"
                ) from None
        targets = self._targets(catalog)
        planner = Planner(self.source, fleet, functions, catalog, self._before)
        plans = []
        trees = planner.trees(targets)
        # A connection cannot be shared with a fork, and what a fork reads would not be saved.
        is_local = isinstance(self.source, Files) and not functions.called
        for done, planned in enumerate(planner.plan_all(trees, jobs if is_local else 1), 1):
            progress(f"Planning XR {done:,} of {len(trees):,}")
            plans += planned
        used = {target.composition.name for target in targets if target.composition}
        notes = list(dict.fromkeys(self._notes(used, functions)))
        steps = [step for each in proposal.compositions for step in each.steps]
        unchecked = schemas.notices(planner.unchecked) if catalog else []
        notices = *pipeline.notices([*steps, *planner.steps.values()], functions), *unchecked
        unused = (each for each in proposal.compositions if each.name not in used)
        unmatched = [each.name for each in unused if self._may_be_misspelt(each)]
        if self._recorder:
            self._read_ahead(fleet, self._recorder)
        refusals = () if "schema" in findings.allowed(steps) else self._refusals(targets, catalog)
        plan = Plan(self.source.origin, plans, notes, unmatched, bool(fleet.unread))
        return Planned(plan, [*refusals, *planner.findings.values()], list(dict.fromkeys(notices)))

    def delete(self, functions: Functions, catalog: schemas.Catalog, wanted: Identity) -> Planned:
        """Plan the deletion of one XR, and no edit. `wanted` has no group."""
        versions = self._fleet.api_versions(wanted.kind)
        if not versions:
            raise UserError(
                f"no XRD or Composition for the kind {wanted.kind} is in {self.source.origin};"
                " correct the kind, or give one of them"
            )
        home = wanted.namespace or self._scope.namespace or "default"
        xrs = [
            it for each in versions if (it := self.source.get(each, wanted.kind, home, wanted.name))
        ]
        if len(xrs) != 1:
            what = f"the kind is in {' and '.join(versions)}; give its XRD" if xrs else None
            raise UserError(what or f"there is no {wanted} in {self.source.origin}")
        planner = Planner(self.source, self._fleet, functions, catalog, self._before)
        tree = TreePlanner(planner, planner.trees([Target(xrs[0], xrs[0], None)])[0])
        tree.delete(xrs[0])
        plan = Plan(self.source.origin, list(tree.plans().values()))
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
                raise UserError(f"the {address} is already given at {where}", given.where())
            targets[address] = target
        return [_with_defaults(targets[address], catalog) for address in sorted(targets)]

    def _refusals(self, targets: Sequence[Target], catalog: schemas.Catalog) -> Iterator[Finding]:
        """What the API server would refuse in the edit's own manifests."""
        existing = (target.existing for target in targets if target.existing)
        users = {machinery(xr, "compositionRef", "name"): xr for xr in existing}
        for found in self._proposal.documents:
            old: Mapping[str, Any] | None = None
            if found["kind"] == XRD:
                xrd = Definition(found)
                live = self._fleet.installed(f"{xrd.group}/", xrd.kind)
                old = live.document if live else None
            elif user := users.get(identity(found).name):
                old = self._before.revision(user)[0]
            yield from schemas.check_definition(found, old)
        for target in targets:
            if target.edit:
                old = target.existing and self._fleet.target(target.existing, target.existing).xr
                yield from schemas.check_xr(target.edit, catalog, old)

    def _may_be_misspelt(self, composition: Composition) -> bool:
        """Of one that reaches no XR: whether its name or its kind may be the reason."""
        fleet, kind = self._fleet, composition.type
        xrs = fleet.xrs_of(composition, self._scope.namespace)
        # A new one stands for no other if all those in use are given, or if its XRD is new too.
        if in_use := {machinery(xr, "compositionRef", "name") for xr in xrs}:
            is_new = in_use <= {each.name for each in fleet.compositions}
        else:
            is_new = not self.source.serves(*kind) and fleet.definition(*kind) is not None
        return not (is_new or composition.name in in_use or _is_installed(self.source, composition))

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

    def _notes(self, used: set[str], functions: Functions) -> Iterator[str]:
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
    def trees(self, targets: Sequence[Target]) -> list[list[Target]]:
        by_top: dict[Identity, list[Target]] = {}
        for target in map(self._placed, targets):
            by_top.setdefault(identity(target.lineage[0]), []).append(target)
        return list(by_top.values())

    def _placed(self, target: Target) -> Target:
        """With the XRs above it."""
        lineage = target.lineage
        with suppress(Forbidden, NotSaved):
            while len(lineage) <= MAX_DEPTH and (owner := parent_of(lineage[0])):
                if not (parent := self.source.get(*owner)):
                    break
                lineage.insert(0, parent)
        return replace(target, above=lineage[:-1])

    def plan_all(self, trees: Sequence[Tree], jobs: int) -> Iterator[list[XRPlan]]:
        """The same as planning them in turn."""
        if jobs < 2 or len(trees) < FEWEST_TO_SHARE:
            yield from map(self.plan, trees)
            return
        yield self.plan(trees[0])  # The workers get its templates compiled.
        with workers(partial(self._apart, trees), jobs) as run:
            for tree, apart in zip(trees[1:], run(range(1, len(trees))), strict=True):
                yield self._adopt(apart) or self.plan(tree)

    def _apart(self, trees: Sequence[Tree], number: int) -> _Apart | None:
        """As if it were the only one. None leaves it to the main process to raise the error."""
        own = replace(self, findings={}, unchecked=set(), steps={}, made={})
        with suppress(UserError):
            plans = own.plan(trees[number])
            return _Apart(plans, own.findings, own.unchecked, set(own.steps), own.made)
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
        for target in planned.held_back:
            plans[identity(target.xr)].notes += self._once_it_follows(target)
        return list(plans.values())

    def _once_it_follows(self, target: Target) -> Iterator[str]:
        """Nothing happens to it now, but whoever lets it go on should know what will."""
        apart, alone = replace(self, findings={}, made={}), [replace(target, above=())]
        later = TreePlanner(apart, alone, follows=True)
        with suppress(NotSaved):
            later.run()
            doomed = [
                "/".join(filter(None, (plan.path, each.name)))
                for plan in later.plans().values()
                for each in plan.changes
                if each.action == "delete"
            ]
            if isinstance(self.source, Recorder):
                TreePlanner(apart, alone, follows=True).hide_in(self.source)
            if doomed:
                yield f"Once it follows the edit, Crossplane deletes {', '.join(doomed)}."


def _with_defaults(target: Target, catalog: schemas.Catalog) -> Target:
    """The XRD may be among the schemas alone."""
    schema = catalog.get(target.xr["apiVersion"], target.xr["kind"])
    return replace(target, xr=with_defaults(target.xr, schema))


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
