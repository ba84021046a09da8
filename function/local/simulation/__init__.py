"""A Composition's whole life with no cluster: reconciles to the end, then what a cluster may do.

`rounds` runs the store's queue until nothing changes, while `providers` reports on each resource.
`stuck`, `lost_status`, `unsteady` and `wiring` then judge the end state of each XR in the tree.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from function.compose import Finding
from function.errors import UserError
from function.kube.objects import Identity, Object, group_of, identity, with_metadata
from function.local import cluster, findings, output, pipeline
from function.local.pipeline import Fatal, Functions
from function.local.reconcile import Reconciled
from function.local.scenario import OUTPUT_GROUPS, Scenario
from function.local.simulation import lost_status, placeholders, providers, stuck, unsteady, wiring
from function.local.simulation.providers import matches, read_providers
from function.local.simulation.rounds import MAX_ROUNDS, Progress, Round, Run, Tree, run
from function.local.state import State, connection_secret
from function.local.store import Store
from function.wording import some

__all__ = ["Round", "Simulation", "read_providers", "simulate"]


@dataclass(frozen=True)
class Simulation:
    """How a run went. Resources go by their paths, of the names that templates use."""

    run: Run
    findings: Sequence[Finding]
    checks: bool
    earlier: Simulation | None = None

    def then(
        self,
        xr_patch: Mapping[str, Any] | None = None,
        functions: Functions | None = None,
        **changes: Any,
    ) -> Simulation:
        """Patch the XR, change fields of the scenario, and go on from here.

        `providers` is merged with those so far, and `rounds` counts from here. Other mounts take
        other `functions`.
        """
        listing = providers.updated(self.scenario.providers, changes.get("providers") or {})
        changes |= {"providers": listing, "rounds": changes.get("rounds")}
        scenario = replace(self.scenario, **changes)
        tree, xr = self.run.tree.changed(scenario, functions or self.run.tree.functions), self.xr
        given = cluster.patched_xr(xr, xr_patch) if xr_patch else xr
        if xr_patch or "xrd" in changes:
            xr = cluster.admitted(given, scenario.definition(xr))
            if identity(xr) != tree.root:
                raise UserError("a change to an XR cannot give it another kind or name")
        # A new revision of the Composition is written into the XR's spec too.
        if "composition" in changes or xr.get("spec") != self.xr.get("spec"):
            xr = with_metadata(xr, generation=xr["metadata"]["generation"] + 1)
        tree.store.put(xr)
        return _simulate(given | {"status": None}, tree, self.checks, None, self)

    @property
    def scenario(self) -> Scenario:
        return self.run.tree.scenario

    @property
    def lasts(self) -> list[Round]:
        return [played[-1] for played in self.run.by_xr.values()]

    @property
    def rounds(self) -> Sequence[Round]:
        """Those of the XR at the top."""
        return self.run.by_xr[self.run.tree.root]

    @cached_property
    def state(self) -> State:
        return self.run.tree.store.state(self.run.tree.root)

    @property
    def xr(self) -> Object:
        return self.state.xr

    @cached_property
    def resources(self) -> dict[str, Object]:
        """A name with a slash in it wins over the path that reads the same."""
        tree = self.run.tree
        return {
            tree.providers[xr].path_of(key): found
            for xr in reversed(self.run.by_xr)
            for key, found in tree.store.members(xr).items()
        }

    @property
    def ready(self) -> bool:
        return self.rounds[-1].ready

    @property
    def settled(self) -> bool:
        return self.run.settled

    @property
    def connection_details(self) -> dict[str, bytes]:
        done, around = self.rounds[-1].result, self.rounds[-1].world.around
        return cluster.publishable(done, around) if isinstance(done, Reconciled) else {}

    @cached_property
    def fatal(self) -> Fatal | None:
        """What stopped an XR's last reconcile. It says so if a made-up value may be the cause."""
        last = next((each for each in self.lasts if each.fatal), None)
        if last is None or (fatal := last.fatal) is None:
            return None
        played = last.world.providers
        texts = [
            placeholders.text(played.label(seen.key), seen.path)
            for seen in last.seen
            if seen.path in played.shapes.get(seen.key, ())
            and seen.key in last.before.observed.keys() - played.nested
            and played.listed(seen.key) is None
        ]
        within = f"in {played.path} ({last.before.xr['kind']}): " * bool(played.path)
        advice = (
            f"hint: the template was given placeholders ({some(sorted(set(texts)))}); if it"
            " needs real values, give them with --providers, or in a case under providers"
        ) * bool(fatal.step and texts)
        return Fatal(fatal.step, fatal.reason, fatal.answers, fatal.causes, within, advice)

    @property
    def created(self) -> dict[str, int]:
        """The round in which each resource was first created, also before a `then`.

        One that has references counts from the round in which its provider can resolve them.
        """
        created: dict[str, int] = {}
        for each in self._all_rounds():
            for key in each.applied.created:
                created.setdefault(self._path(each, key), each.number)
            paths = (self._path(each, key) for key in each.unresolved)
            created |= {path: each.number for path in paths if path in created}
        return created

    @property
    def deleted(self) -> list[str]:
        """Since the last `then`. One that another kind has taken the place of is not deleted."""
        run = self.run
        return sorted({run.tree.path(each, it) for each in run.teardowns for it in each.turns})

    @cached_property
    def known(self) -> set[str]:
        """Every path that was ever rendered or observed."""
        return {
            self._path(each, key)
            for each in self._all_rounds()
            for key in (*each.traced, *each.before.observed, *each.applied.created)
        } | {
            each.world.providers.within(document.name)
            for each in self._all_rounds()
            for document in each.traced.values()
        }

    @property
    def unmatched(self) -> list[str]:
        """The providers' names and globs that no resource has answered to."""
        listing = self.scenario.providers
        return [each for each in listing if not any(matches(name, each) for name in self.known)]

    @property
    def prints(self) -> list[str]:
        """What templates printed in their last reconcile."""
        answers = (answer for last in self.lasts for answer in last.result.answers)
        return [line for answer in answers for line in answer.outcome.prints]

    @property
    def notices(self) -> list[str]:
        tree, lines = self.run.tree, pipeline.idleness(self.xr) + self.scenario.notices
        steps = [step for last in self.lasts for step in last.world.steps]
        lines += [*pipeline.notices(steps, tree.functions), *tree.notices]
        is_traced = any(each.traced for each in self._all_rounds())
        if tree.functions.tracer and self.state.observed and not is_traced:
            lines.append(
                "The templates cannot be rendered in this process, so what they read is unknown:"
                " no resource gets placeholders, and findings may be missing."
            )
        for last in self.lasts:
            for key, found in last.applied.state.observed.items():
                listed = last.world.providers.listed(key)
                if listed and listed.connectionDetails and not connection_secret(found):
                    lines.append(
                        f"No function gets the connection details of {last.path_of(key)},"
                        " which has no spec.writeConnectionSecretToRef."
                    )
        answers = (answer for each in self.run.rounds for answer in each.result.answers)
        return list(dict.fromkeys(lines + findings.unchecked(answers, self.scenario.catalog)))

    def _path(self, reconcile: Round, key: str) -> str:
        """By the names that the resource and the XRs above it have in the end."""
        return self.run.tree.providers[reconcile.xr].path_of(key)

    def documents(self, include: output.Include) -> list[Object]:
        """What `render` would print of the last reconcile of the XR at the top."""
        last = self.rounds[-1]
        if isinstance(last.result, Fatal):
            raise last.result
        return output.documents(last.before, last.result, include, self.connection_details)

    def objects(self, include: output.Include) -> list[Object]:
        """The XR and all beneath it as a cluster has them, then whatever else is included."""
        members = map(self.run.tree.store.members, self.run.by_xr)
        extras = [d for d in self.documents(include) if group_of(d["apiVersion"]) in OUTPUT_GROUPS]
        return [self.xr, *(each[key] for each in members for key in sorted(each)), *extras]

    def _all_rounds(self) -> Iterator[Round]:
        if self.earlier:
            yield from self.earlier._all_rounds()
        yield from self.run.rounds


def simulate(
    scenario: Scenario, functions: Functions, checks: bool = True, progress: Progress | None = None
) -> Simulation:
    """Reconcile until nothing changes, or for the scenario's `rounds`. `functions` must trace."""
    subject = scenario.subject
    if subject.is_operation:
        raise UserError("an Operation runs only once, so there is nothing to simulate; render it")
    cluster.check_stored(subject.resource)
    xr = cluster.admitted(subject.resource, scenario.definition(subject.resource))
    observed = scenario.observed.values()
    store = Store(scenario)
    root = store.add(cluster.start(xr, observed, subject.composition.secrets_namespace))
    tree = Tree(scenario, store, root, functions)
    return _simulate(subject.resource, tree, checks, progress, None)


def _simulate(
    given: Object, tree: Tree, checks: bool, progress: Progress | None, earlier: Simulation | None
) -> Simulation:
    scenario = tree.scenario
    start, first = tree.store.copy(), earlier.run.rounds[-1].number + 1 if earlier else 1
    played = run(tree, first=first, limit=scenario.rounds or MAX_ROUNDS, progress=progress)
    old = earlier.xr if earlier else scenario.earlier
    found = [(tree.root, finding) for finding in scenario.refusals(given, old)]
    for each in played.rounds:
        found += ((each.xr, finding) for finding in findings.of_steps(each.result.answers))
        if isinstance(each.result, Reconciled):
            updates = findings.of_updates(each.result, each.applied, each.world.around)
            found += ((each.xr, finding) for finding in updates)
    for teardown in played.teardowns:
        found += ((tree.root, finding) for finding in wiring.Deletion(played, teardown).findings)
    is_fatal = any(rounds[-1].fatal for rounds in played.by_xr.values())
    if checks and (played.ended or scenario.rounds is None) and not (played.settled and is_fatal):
        for xr, rounds in played.by_xr.items():
            found += ((xr, finding) for finding in _judged(played, rounds, progress))
        if played.settled:
            found += wiring.dangling(played)
            found += unsteady.order_dependent(start, first, played, progress)
    return Simulation(played, _placed(found, tree), checks, earlier)


def _judged(played: Run, rounds: Sequence[Round], progress: Progress | None) -> Iterator[Finding]:
    """One XR's end state."""
    last = rounds[-1]
    allowed = findings.allowed(last.world.steps)
    if not played.settled:
        if "unsettled" not in allowed:
            yield from unsteady.unsettled(played, rounds)
        return
    if "stuck" not in allowed:
        yield from stuck.find(last)
    if "lost-status" not in allowed:
        yield from lost_status.find(last, progress)


def _placed(found: Sequence[tuple[Identity, Finding]], tree: Tree) -> list[Finding]:
    """A finding beneath the top names its XR, and the file as it lies here. Each is told once."""
    paths: dict[Finding, dict[str, None]] = {}
    for xr, finding in found:
        paths.setdefault(finding, {})[tree.providers[xr].path] = None
    return [findings.beneath(finding, list(each)) for finding, each in paths.items()]
