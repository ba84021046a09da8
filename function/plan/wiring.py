"""What a plan finds about references and teardowns, in one tree of XRs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from function.compose import Finding
from function.kube.objects import Identity, Object, identity
from function.local import findings, references, teardown
from function.local.composed import name_in
from function.local.pipeline import Fatal
from function.local.reconcile import Reconciled
from function.local.references import Index, Wire
from function.local.store import Store
from function.local.teardown import Teardown
from function.schemas import Catalog


def find(
    store: Store,
    teardowns: Sequence[Teardown],
    lasts: Mapping[Identity, Reconciled],
    schemas: Catalog,
    path_in: Callable[..., str],
) -> Iterator[tuple[Identity | None, Finding]]:
    """Each with its XR. `lasts` has the last reconcile of each XR that had one.

    `path_in` gives the path of an XR, or with a name that of its resource.
    """

    def wired(found: Object) -> list[Wire]:
        return references.wires(found, lambda: schemas.get(found["apiVersion"], found["kind"]))

    def told(
        xr: Identity | None, key: str, name: str, path: str, message: str, remedy: str
    ) -> Iterator[tuple[Identity | None, Finding]]:
        done = lasts.get(xr) if xr else None
        if not done or name not in findings.allowed([answer.step for answer in done.answers]):
            finding = findings.at(
                done.traced.get(key) if done else None, name, path, message, remedy
            )
            yield xr, findings.on_this_machine(finding) if "/" in path else finding

    doomed = {it: each.doomed[it] for each in teardowns for it in each.doomed}
    # Any XR of the tree may refer to what is deleted.
    xrs = list(store.xrs if doomed else lasts.keys() & store.xrs.keys())
    members = {}
    for xr in xrs:
        with suppress(Fatal):
            members[xr] = store.members(xr)
            xrs += (child for child in (store.children(xr) if doomed else ()) if child not in xrs)
    paths = {
        it: path_in(xr, name_in(found, key)) if xr else ""
        for it, (found, xr, key, _) in doomed.items()
    }
    paths |= {xr: path_in(xr) for xr in xrs}
    index, deleted = Index(store.objects()), Index(each.object for each in doomed.values())
    for xr, resources in members.items():
        done = lasts.get(xr)
        is_whole = bool(
            done and not done.skipped and not any(it.waits for it in done.traced.values())
        )
        for key, found in resources.items():
            path = paths[identity(found)] = path_in(xr, name_in(found, key))
            faults = references.dangling(found, wired, index, deleted, is_whole, paths.__getitem__)
            for message, remedy in faults:
                yield from told(xr, key, "dangling-reference", path, f"{path} {message}", remedy)
    for each in teardowns:
        for it, message, remedy in teardown.faults(each, wired, paths):
            _, owner, key, _ = each.doomed[it]
            yield from told(owner, key, "deletion-order", paths[it], message, remedy)
