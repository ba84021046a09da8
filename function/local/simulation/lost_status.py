"""The finding `lost-status`: a status goes missing, and a resource is deleted or changed for it.

A ytt step prevents that by itself (see `compose.doubt`), so there one loss of every status is the
whole check. What another function reads cannot be told, so then each status is lost in turn too.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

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


def find(last: Round, progress: Progress | None) -> Iterator[Finding]:
    state, quick = last.applied.state, last.world.quick()
    having = [key for key, found in state.observed.items() if found.get("status")]
    damages = _damages(quick, replace(_without(state, having), xr=_bare(state.xr)))
    others = (answer for answer in last.result.answers if not answer.step.is_ytt)
    if any(each.how == "called" or standins.composes(each.step) for each in others):
        losses = having
    else:
        read = {seen.key for seen in last.seen} if damages else ()
        losses = [key for key in having if key in read]

    causes: dict[str, list[str]] = {}
    for count, lost in enumerate(losses, 1):
        if progress:
            progress(f"Losing statuses {count}/{len(losses)}")
        for key, changes in _damages(quick, _without(state, [lost])).items():
            if key not in causes:
                damages[key] = changes
            causes.setdefault(key, []).append(lost)
    # The resources of one loop share a finding.
    groups: dict[object, list[str]] = {}
    for key, changes in damages.items():
        place = last.traced[key].place if key in last.traced else key
        groups.setdefault((place, bool(changes)), []).append(key)
    for key, *alike in groups.values():
        yield _finding(last, key, damages[key], causes.get(key, ()), alike)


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


def _damages(world: World, state: State) -> dict[str, str]:
    """By key, the fields that change. They are empty for a resource that is deleted.

    A value can reach a resource by way of the XR's status, which takes a reconcile more.
    """
    for _ in range(_MAX_RECONCILES):
        applied = world.apply(state, world.attempt(state))
        after = applied.state
        damages = dict.fromkeys(applied.deleted, "")
        for key in (*applied.updated, *applied.created):
            if key in state.observed and (
                changes := changed_fields(state.observed[key], after.observed[key])
            ):
                damages.setdefault(key, changes)
        # Our Usages only follow the resources that they name, and a transient one is meant to go.
        damages = {
            key: changes
            for key, changes in damages.items()
            if not usage_pair(key)
            and not field(state.observed[key], "metadata", "annotations", TRANSIENT)
        }
        # With a refusal, only a Usage stands in the way, and the reconcile fails.
        if damages or applied.refusal or not changed_status(state.xr, after.xr):
            return damages
        state = after
    return {}


def _finding(
    last: Round, key: str, changes: str, lost: Sequence[str], alike: Sequence[str]
) -> Finding:
    name_of = last.world.providers.name_of
    name, document = name_of(key), last.traced.get(key)
    if lost:
        message = f"if {name_of(lost[0])} loses its status, "
    else:
        message = "if every status is lost, the XR's too, as after a restore, "
    if changes:
        message += f"{name} is changed in {changes}"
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
