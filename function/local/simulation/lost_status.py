"""The finding `lost-status`: a status goes missing, and a resource is deleted or changed for it.

A ytt step prevents that by itself (see `compose.doubt`), so there one loss of every status is the
whole check. What another function reads cannot be told, so then each status is lost in turn too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from function.compose import Finding
from function.compose.observed.marks import CREATED, TRANSIENT, usage_pair
from function.kube.objects import Object, field, merged
from function.local import standins
from function.local.conditions import TRANSITION_TIME
from function.local.simulation.discovery import World
from function.local.simulation.rounds import Progress, Round, changed_fields, changed_status
from function.local.state import State
from function.wording import some

_MAX_RECONCILES = 4


class _Damage(NamedTuple):
    key: str

    changes: str = ""
    """The fields. Empty if the resource is deleted."""


def find(world: World, last: Round, progress: Progress | None) -> Iterator[Finding]:
    state, quick = last.applied.state, world.quick()
    having = [key for key, found in state.observed.items() if found.get("status")]
    restored = _damages(quick, replace(_without(state, having), xr=_bare(state.xr)))
    others = (answer for answer in last.result.answers if not answer.step.is_ytt)
    if any(each.how == "called" or standins.composes(each.step) for each in others):
        losses = having
    else:
        read = {seen.key for seen in last.seen} if restored else ()
        losses = [key for key in having if key in read]

    found: dict[str, tuple[_Damage, list[str]]] = {}
    for count, lost in enumerate(losses, 1):
        if progress:
            progress(f"Losing statuses {count}/{len(losses)}")
        for damage in _damages(quick, _without(state, [lost])):
            found.setdefault(damage.key, (damage, []))[1].append(lost)
    # The resources of one loop share a finding.
    groups: dict[object, list[tuple[_Damage, list[str]]]] = {}
    for damage, lost_keys in ({each.key: (each, []) for each in restored} | found).values():
        document = last.traced.get(damage.key)
        place = document.place if document else damage.key
        groups.setdefault((place, bool(damage.changes)), []).append((damage, lost_keys))
    for (damage, lost_keys), *alike in groups.values():
        yield _finding(world, last, damage, lost_keys, [each.key for each, _ in alike])


def _bare(found: Object) -> Object:
    """A provider notes on a managed resource that it has created it, and a backup has that."""
    found = {name: value for name, value in found.items() if name != "status"}
    if field(found, "spec", "forProvider") is not None:
        found = merged(found, {"metadata": {"annotations": {CREATED: TRANSITION_TIME}}})
    return found


def _without(state: State, keys: Collection[str]) -> State:
    return replace(
        state, observed={**state.observed, **{k: _bare(state.observed[k]) for k in keys}}
    )


def _damages(world: World, state: State) -> list[_Damage]:
    """A value can reach a resource by way of the XR's status, which takes a reconcile more."""
    for _ in range(_MAX_RECONCILES):
        applied = world.apply(state, world.attempt(state))
        after = applied.state
        damages = [_Damage(key) for key in applied.deleted]
        for key in (*applied.updated, *applied.created):
            if key in state.observed and (
                changes := changed_fields(state.observed[key], after.observed[key])
            ):
                damages.append(_Damage(key, changes))
        # Our Usages only follow the resources that they name, and a transient one is meant to go.
        damages = [
            each
            for each in damages
            if not usage_pair(each.key)
            and not field(state.observed[each.key], "metadata", "annotations", TRANSIENT)
        ]
        # With a refusal, only a Usage stands in the way, and the reconcile fails.
        if damages or applied.refusal or not changed_status(state.xr, after.xr):
            return damages
        state = after
    return []


def _finding(
    world: World, last: Round, damage: _Damage, lost: Sequence[str], alike: Sequence[str]
) -> Finding:
    name_of = world.providers.name_of
    name, document = name_of(damage.key), last.traced.get(damage.key)
    if lost:
        message = f"if {name_of(lost[0])} loses its status, "
    else:
        message = "if every status is lost, the XR's too, as after a restore, "
    if damage.changes:
        message += f"{name} is changed in {damage.changes}"
    else:
        message += f"{name} is deleted"
    remarks = [f"likewise {some(sorted(map(name_of, alike)))}"] * bool(alike)
    remarks += [f"also with the status of {some(list(map(name_of, lost[1:])))}"] * bool(lost[1:])
    message += f" ({'; '.join(remarks)})" if remarks else ""
    if document is None or not document.step.is_ytt:
        remedy = "compose it in a ytt step, where a missing status changes nothing"
        return Finding("lost-status", message, remedy, resource=name)
    remedy = (
        "read the status in this step, from another resource, or give its xp.annotations "
        "needs={...} with the value, or transient=True if this is meant"
    )
    return document.finding("lost-status", message, remedy)
