"""References in a simulation: what waits for them, and what is found about them and a teardown."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from function.compose import Finding
from function.kube.objects import Identity, field
from function.local import claims, findings, references, teardown
from function.local.references import Index
from function.local.simulation.rounds import Run
from function.local.teardown import Teardown

_DANGLING = "dangling-reference"


def dangling(run: Run) -> Iterator[tuple[Identity, Finding]]:
    """In the end state. Each finding comes with its XR."""
    tree = run.tree
    gone = {
        it: (each.doomed[it].object, tree.path(each, it))
        for each in run.teardowns
        for it in each.turns
    }
    index, deleted = Index(tree.store.objects()), Index(found for found, _ in gone.values())
    for xr, (*_, last) in run.by_xr.items():
        if _DANGLING in findings.allowed(last.world.steps):
            continue
        for key, found in tree.store.members(xr).items():
            faults = references.dangling(
                found, tree.wires, index, deleted, last.is_whole, lambda it: gone[it][1]
            )
            name, document = last.world.providers.name_of(key), last.traced.get(key)
            for text, remedy in faults:
                yield xr, findings.at(document, _DANGLING, name, f"{name} {text}", remedy)


def delete(run: Run) -> Deletion:
    """Delete the XR at the top, or its claim, as kubectl does."""
    scenario, store = run.tree.scenario, run.tree.store.copy()
    xr = store[run.tree.root]
    assert xr
    reference = field(xr, "spec", "claimRef")
    claim = next((each for each in scenario.xr if each["kind"] == field(reference, "kind")), None)
    foreground = bool(reference) and claims.is_foreground(claim, scenario.definition(xr))
    return Deletion(run, store.teardown({"": xr}, None, foreground))


@dataclass(frozen=True)
class Deletion:
    """A teardown at the end of a run. Resources go by their paths."""

    run: Run
    teardown: Teardown

    @cached_property
    def paths(self) -> Mapping[Identity, str]:
        return {it: self.run.tree.path(self.teardown, it) for it in self.teardown.doomed}

    @property
    def deleted(self) -> list[str]:
        return sorted(filter(None, (self.paths[it] for it in self.teardown.turns)))

    @property
    def left(self) -> list[str]:
        return sorted(filter(None, (self.paths[it] for it in self.teardown.left)))

    def precedes(self, first: str, second: str) -> bool:
        """Whether the first is surely gone before the deletion of the second starts."""
        found = {path: it for it, path in reversed(list(self.paths.items()))}
        return self.teardown.precedes(found[first], found[second])

    @cached_property
    def findings(self) -> list[Finding]:
        tree, lasts = self.run.tree, {each.xr: each for each in self.run.rounds}
        found = []
        for it, message, remedy in teardown.faults(self.teardown, tree.wires, self.paths):
            path, (_, owner, key, _) = self.paths[it], self.teardown.doomed[it]
            last = lasts.get(owner if owner in tree.providers else tree.root)
            if last and "deletion-order" not in findings.allowed(last.world.steps):
                finding = findings.at(last.traced.get(key), "deletion-order", path, message, remedy)
                found.append(findings.on_this_machine(finding) if "/" in path else finding)
        return found
