"""A simulation as it is told: its rounds and its end in words, or its order as a flowchart."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.observed import marks
from function.compose.observed.readiness import is_ready
from function.compose.protocol.response import CROSSPLANES_CONDITIONS
from function.kube.fieldpath import lookup
from function.kube.objects import Identity, identity
from function.local import conditions
from function.local.composed import is_kept, name_in
from function.local.reconcile import Reconciled
from function.local.references import Index
from function.local.simulation import Simulation
from function.local.simulation.rounds import Round, changed_fields, changed_status
from function.local.simulation.wiring import Deletion
from function.local.state import connection_secret
from function.local.teardown import cloud_stays
from function.wording import count, plural, some

_TOLD_OTHERWISE = (*CROSSPLANES_CONDITIONS, "ResourcesWaiting")


class Event(NamedTuple):
    verb: str
    text: str


def rounds(simulation: Simulation) -> dict[int, list[Event]]:
    """By the round's number. What only goes on from an XR's last reconcile is told once."""
    told: dict[int, list[Event]] = {}
    waited: dict[Identity, Mapping[str, str]] = {}
    standing: dict[Identity, list[Event]] = {}
    paths = simulation.run.paths
    for each in simulation.run.rounds:
        xr, results = each.xr, list(_results(each))
        events = [event for event in results if event not in standing.get(xr, ())]
        standing[xr] = results
        events += _resources(simulation, each)
        if not each.fatal:
            reasons = _reasons(each, paths)
            events += _waits(each, reasons, waited.get(xr, {}))
            events += _xr(each)
            waited[xr] = reasons
        if events:
            told.setdefault(each.number, []).extend(events)
    return told


def ending(simulation: Simulation) -> str:
    if not simulation.settled:
        how = f"Still changing after {_count(simulation.run.length, 'round')}"
    elif simulation.fatal:
        how = "Stopped by a Fatal result"
    else:
        how = f"Settled after {_count(max(rounds(simulation), default=1), 'round')}"
    parts = [_count(len(simulation.resources), "resource")]
    if not simulation.fatal and (waiting := sum(len(last.waiting) for last in simulation.lasts)):
        parts.append(f"{waiting} waiting")
    parts.append("the XR is ready" if simulation.ready else "the XR is not ready")
    return f"{how}: {', '.join(parts)}, {_count(len(simulation.findings), 'finding')}."


def why_unready(simulation: Simulation) -> str | None:
    """None unless the XR came to rest unready with nothing waiting. The deepest cause is told."""
    lasts = simulation.lasts
    if simulation.ready or not simulation.settled or any(last.waiting for last in lasts):
        return None
    last = next(each for each in reversed(lasts) if not each.ready)
    result, state = last.result, last.applied.state
    if not isinstance(result, Reconciled):
        return None
    unready = conditions.unready(result.desired)
    if not unready:
        return f"A step marks {_subject(last)} unready."
    unmarked = [
        key
        for key in unready
        if not result.desired.resources[key].ready
        and key in state.observed
        and is_ready(state.memo.struct(state.observed[key]))
    ]
    names = some([last.path_of(key) for key in unmarked or unready])
    if not unmarked:
        return f"Not ready: {names}."
    if result.skipped:
        return f"No step that ran marks {names} ready; a skipped one may."
    return f"No step marks {names} ready; set autoReady: true in the step's input."


def _subject(each: Round) -> str:
    return each.world.providers.path or "the XR"


def _results(each: Round) -> Iterator[Event]:
    within = f"{path}: " if (path := each.world.providers.path) else ""
    if each.fatal:
        yield Event("fatal", within + each.fatal.headline)
    for answer in each.result.answers:
        for result in answer.response.results:
            if result.severity == fnv1.SEVERITY_WARNING:
                yield Event("warning", within + result.message)


def _resources(simulation: Simulation, each: Round) -> Iterator[Event]:
    before, after = each.before.observed, each.applied.state.observed
    for key in each.applied.deleted:
        yield Event("delete", f"{_name(each, key)} ({before[key]['kind']})")
    if gone := each.teardown:
        for it in (it for it in gone.turns if gone.doomed[it].cause):
            yield Event("delete", f"{simulation.run.tree.path(gone, it)} ({it.kind})")
    for key in each.applied.created:
        yield Event("create", f"{_name(each, key)} ({after[key]['kind']})")
    for key in each.applied.updated:
        old, new = name_in(before[key], key), name_in(after[key], key)
        if old != new:
            yield Event("rename", " to ".join(map(each.world.providers.within, (old, new))))
        if is_kept(after[key]) and not is_kept(before[key]):
            yield Event("keep", f"{_name(each, key)}, which is no longer rendered")
        if found := changed_fields(before[key], after[key]):
            yield Event("update", f"{_name(each, key)}: {found}")


def _name(each: Round, key: str) -> str:
    return " uses ".join(each.path_of(it) for it in marks.usage_pair(key) or [key])


def _reasons(each: Round, paths: Mapping[Identity, str]) -> dict[str, str]:
    """Why each resource waits."""
    reasons = {}
    for key, targets in each.unresolved.items():
        names = some(sorted({paths.get(it, it.name) for it in targets}))
        reasons[key] = (
            f"its provider waits for {names}" if targets else "its selector finds nothing"
        )
    for key, document in each.traced.items():
        if document.awaited:
            names = ", ".join(map(each.world.providers.within, document.awaited))
            reasons[key] = f"waiting for {names}"
        elif document.waits:
            reasons[key] = document.hold or document.waits
    return reasons


def _waits(each: Round, reasons: Mapping[str, str], waited: Mapping[str, str]) -> Iterator[Event]:
    """Each reason once, with those that newly wait for it."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in sorted(reasons.items()):
        if waited.get(key) != reason:
            by_reason.setdefault(reason, []).append(each.path_of(key))
    for reason, names in by_reason.items():
        yield Event("wait", f"{some(names, 5)}: {reason}")


def teardown(deletion: Deletion) -> dict[int, list[Event]]:
    """By the step's number. What goes in one step may go in any order."""
    told: dict[int, list[Event]] = {}
    doomed, turns = deletion.teardown.doomed, deletion.teardown.turns
    last = max(turns.values(), default=1)
    for it in sorted(
        doomed, key=lambda it: (turns.get(it, last), it not in turns, deletion.paths[it])
    ):
        pair = marks.usage_pair(doomed[it].key)
        path = deletion.paths[it].removesuffix(doomed[it].key) if pair else deletion.paths[it]
        text = " uses ".join(path + each for each in pair) if pair else path
        text = f"{text} ({it.kind})" if text else "the XR"
        if it in turns and cloud_stays(doomed[it].object):
            text += "; the cloud's resource stays"
        told.setdefault(turns.get(it, last), []).append(
            Event("delete" if it in turns else "left", text)
        )
    return told


def teardown_ending(deletion: Deletion) -> str:
    gone = f"{_count(len(deletion.deleted), 'resource')} deleted"
    left = f", {len(deletion.left)} left" if deletion.left else ""
    return f"Torn down: {gone}{left}, {_count(len(deletion.findings), 'finding')}."


def _xr(each: Round) -> Iterator[Event]:
    before, after = each.before, each.applied.state
    xr = _subject(each)
    if found := changed_status(before.xr, after.xr):
        yield Event("update", f"{xr}: {found}")
    old = conditions.listed(before.xr.get("status"))
    for condition in conditions.listed(after.xr.get("status")):
        if condition not in old and condition.get("type") not in _TOLD_OTHERWISE:
            said = f"{condition.get('type')} is {condition.get('status')}"
            detail = condition.get("message") or condition.get("reason")
            yield Event("update", f"{xr}: {said} ({detail})" if detail else f"{xr}: {said}")
    secret = connection_secret(after.xr)
    if secret and (details := after.secrets.get(secret)) != before.secrets.get(secret):
        yield Event("publish", f"{xr}'s connection details: {some(sorted(details or ()), 5)}")
    if each.ready != conditions.is_true(before.xr, "Ready"):
        yield Event("ready" if each.ready else "unready", xr)


def _count(number: int, noun: str) -> str:
    return count(number, noun) if number else f"no {plural(noun)}"


def mermaid(simulation: Simulation) -> str:
    """A box for each round. A solid arrow is a `depends-on`, and a dotted one a status value.

    A thick arrow is a reference, and a plain line joins a composed XR to its resources.
    """
    created = {name: n for name, n in simulation.created.items() if marks.USAGE not in name}
    boxes: dict[str, list[str]] = {}
    for name in sorted(simulation.resources.keys() - created.keys()):
        if marks.USAGE not in name:
            boxes.setdefault("Observed", []).append(name)
    for name in sorted(created, key=lambda name: (created[name], name)):
        boxes.setdefault(f"Round {created[name]}", []).append(name)
    arrows: dict[tuple[str, str], str] = {}
    tree, paths = simulation.run.tree, simulation.run.paths
    index = Index(tree.store.objects())
    for last in simulation.lasts:
        observed, providers = last.applied.state.observed, last.world.providers
        for key in sorted(last.waiting.keys() - observed.keys()):
            boxes.setdefault("Waiting", []).append(providers.path_of(key))
        arrows |= {(providers.path, providers.path_of(key)): "---" for key in observed}
        for key, found in observed.items():
            targets = [it for wire in tree.wires(found) for it in index.targets(found, wire)]
            for target in filter(None, (*targets, index.provider_config(found))):
                arrows[paths.get(identity(target), ""), providers.path_of(key)] = "==>"
        arrows |= dict.fromkeys(_values(last), "-.->") | dict.fromkeys(_dependencies(last), "-->")

    ids: dict[str, str] = {}
    lines = ["flowchart LR"]
    for title, names in boxes.items():
        lines.append(f'  subgraph {title.lower().replace(" ", "")}["{title}"]')
        for name in names:
            lines.append(f'    {ids.setdefault(name, f"r{len(ids) + 1}")}["{_escaped(name)}"]')
        lines.append("  end")
    lines += [
        f"  {ids[source]} {arrow} {ids[target]}"
        for (source, target), arrow in sorted(arrows.items())
        if source in ids and target in ids
    ]
    return "\n".join(lines) + "\n"


def _escaped(name: str) -> str:
    return re.sub(r"[^\w ./-]", lambda found: f"#{ord(found[0])};", name)


def _dependencies(last: Round) -> Iterator[tuple[str, str]]:
    within = last.world.providers.within
    for document in last.traced.values():
        yield from ((within(name), within(document.name)) for name in document.depends_on)


def _values(last: Round) -> Iterator[tuple[str, str]]:
    """Each resource that holds a string which a template read in another's status."""
    state, path_of = last.applied.state, last.path_of
    texts = {
        (seen.key, json.dumps(value)[1:-1])
        for seen in last.seen
        if seen.path[:1] == ("status",) and seen.path[1:2] != ("conditions",)
        if isinstance(value := lookup(state.observed.get(seen.key), seen.path), str) and value
    }
    for key, resource in state.applied.items() if texts else ():
        content = json.dumps(resource)
        for source, text in texts:
            is_held = text in content and re.search(rf"(?<![\w-]){re.escape(text)}(?!\w)", content)
            if is_held and source != key:
                yield path_of(source), path_of(key)
