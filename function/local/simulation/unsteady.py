"""The findings `unsettled` and `order-dependent`: there is no end state, or there are several."""

from __future__ import annotations

import math
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from hashlib import sha256

from function.compose import Finding, Inspection, Outcome
from function.compose.observed.marks import usage_pair
from function.kube.objects import Identity
from function.local import findings
from function.local.pipeline import Functions
from function.local.simulation import rounds
from function.local.simulation.rounds import Progress, Round, Run, changed_fields, changed_status
from function.local.store import Store
from function.wording import some

_MAX_TURNS = 20
"""With more resources than this to put in order, several turn ready in each round."""

_FEW = 6
"""So many resources are cheap enough to try in a second pair of orders."""


def unsettled(run: Run, played: Sequence[Round]) -> Iterator[Finding]:
    """One finding for each document of an XR whose resources still changed in the last rounds."""
    if not run.tree.store.is_due(played[-1].xr):
        return
    changes: dict[str | None, str] = {}
    for each in played[-2:]:
        before, after = each.before, each.applied.state
        for key in each.applied.updated:
            found = changed_fields(before.observed[key], after.observed[key])
            changes[key] = f"still changes in {found}"
        for key in (*each.applied.created, *each.applied.deleted):
            changes[key] = "is still created or deleted"
        if found := changed_status(before.xr, after.xr):
            changes[None] = f"still changes in {found}"
    remedy = "look for a value that is made from its own observed value"
    if not run.ended:
        remedy += "; if it only needs longer, give --rounds, or rounds in a case"
    changes = {key: f"{text} after {run.length} rounds" for key, text in changes.items()}
    changes = changes or {None: f"still changes its conditions after {run.length} rounds"}
    yield from _findings("unsettled", changes, remedy, played)


def order_dependent(
    start: Store, first: int, run: Run, progress: Progress | None
) -> Iterator[tuple[Identity, Finding]]:
    """Each shuffle is also tried backwards, so that of any two resources each comes first once.

    Every XR of the tree has its own orders, and they are tried side by side. One that has fewer
    than another repeats its last, whose renders are remembered.
    """
    ours = run.by_xr
    orders = {xr: _orders(played) for xr, played in ours.items()}
    total = max(map(len, orders.values()), default=0)
    quick = _remembering(run.tree.functions.quick())
    for count in range(total):
        if progress:
            progress(f"Trying other orders {count + 1}/{total}")
        # With no trace, it cannot learn a path that templates read only in this order.
        for functions in quick, run.tree.functions:
            turns = {xr: _Turns(each[: count + 1][-1]) for xr, each in orders.items() if each}
            other = rounds.run(
                replace(run.tree, store=start.copy(), functions=functions),
                first=first,
                limit=2 * run.length + _MAX_TURNS + rounds.MAX_ROUNDS,
                schedules=turns,
            )
            theirs = other.by_xr
            changes = {
                xr: found
                for xr in ours
                if xr in theirs and (found := _compare(ours[xr][-1], theirs[xr][-1], other))
            }
            if not changes:
                break
        # What differs in an XR shows above it too, as its status.
        above = {run.tree.store.xrs[xr].parent for xr in changes}
        for xr in (xr for xr in changes if xr not in above):
            providers = run.tree.providers
            done = turns[xr].done if xr in turns else []
            names = [providers[xr].name_of(key) for key in done]
            names = names or [providers[it].path_of(k) for it in turns for k in turns[it].done]
            when = f"if resources turn ready in the order {some(names, 5)}"
            remedy = "it keeps what it saw early; let it wait for that with needs or depends_on"
            texts = {key: f"{text} {when}" for key, text in changes[xr].items()}
            for finding in _findings("order-dependent", texts, remedy, [*theirs[xr], *ours[xr]]):
                yield xr, finding
        if changes:
            return


def _remembering(functions: Functions) -> Functions:
    outcomes: dict[bytes, Outcome] = {}

    def ytt(request: bytes, asked: Inspection) -> Outcome:
        if (digest := sha256(request).digest()) not in outcomes:
            outcomes[digest] = functions.ytt(request, asked)
        return outcomes[digest]

    return replace(functions, ytt=ytt)


def _orders(played: Sequence[Round]) -> list[tuple[str, ...]]:
    last = played[-1]
    if "order-dependent" in findings.allowed(last.world.steps):
        return []
    waited = {name for each in played for it in each.traced.values() for name in it.awaited}
    heeded = {seen.key for each in played for seen in each.seen}
    heeded |= set(map(last.world.providers.key_of, waited))
    if any(answer.how == "called" for answer in last.result.answers):
        heeded |= last.applied.state.observed.keys()
    new = sorted(heeded & {key for each in played for key in each.applied.created})
    seeds = range(1 + (2 < len(new) <= _FEW)) if new else ()
    shuffles = [random.Random(seed).sample(new, len(new)) for seed in seeds]
    return list(dict.fromkeys(tuple(o) for each in shuffles for o in (each, each[::-1])))


class _Turns:
    """Lets resources turn ready one by one. Each is first observed with no status."""

    def __init__(self, order: Sequence[str]) -> None:
        self._order = order
        self._each_round = math.ceil(len(order) / _MAX_TURNS)
        self._observed: Collection[str] = ()
        self.done: list[str] = []

    def __call__(self, keys: Collection[str]) -> Collection[str]:
        pending = [key for key in self._order if key in keys and key not in self.done]
        self.done += [key for key in pending if key in self._observed][: self._each_round]
        self._observed = keys
        return set(keys) - (set(pending) - set(self.done))


def _compare(last: Round, other: Round, run: Run) -> dict[str | None, str]:
    """How an XR's end differs in the other run, by key. The XR's own key is None."""
    if other.fatal:
        return {None: f"stays Fatal ({other.fatal.headline})"}
    if run.tree.store.is_due(other.xr):
        return {None: "never settles"}
    ours, theirs = last.applied.state.applied, other.applied.state.applied
    changes: dict[str | None, str] = {}
    for key in sorted(ours.keys() | theirs.keys()):
        if key not in ours or key not in theirs:
            changes[key] = "does not exist in the end" if key in ours else "exists in the end only"
        elif found := changed_fields(ours[key], theirs[key]):
            changes[key] = f"ends with another {found}"
    if found := changed_status(last.applied.state.xr, other.applied.state.xr):
        changes[None] = f"ends with another {found}"
    return changes


def _findings(
    name: str, changes: dict[str | None, str], remedy: str, played: Sequence[Round]
) -> Iterator[Finding]:
    world = played[-1].world
    documents = {key: document for each in played for key, document in each.traced.items()}
    groups: dict[object, list[str | None]] = {}
    # Our Usages only follow the resources that they name.
    for key in [key for key in changes if not usage_pair(key or "")] or changes:
        document = documents.get(key or "")
        groups.setdefault(document.place if document else key, []).append(key)
    for key, *rest in groups.values():
        resource = world.providers.name_of(key) if key else ""
        message = f"{resource or 'the XR'} {changes[key]}"
        if rest:
            message += f" (likewise {some([world.providers.name_of(str(each)) for each in rest])})"
        if document := documents.get(key or ""):
            yield document.finding(name, message, remedy)
        else:
            step = next((each.input for each in reversed(world.steps) if each.is_ytt), None)
            file, line = (step.file, step.line) if step else ("", 0)
            yield Finding(name, message, remedy, file, line, resource)
