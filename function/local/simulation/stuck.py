"""The finding `stuck`: at rest, something still waits, or a read is nearly right.

The trace has each read. One that found nothing is a gap, and the gap nearest to a document that
waits is told as its cause, with what the template may have meant.
"""

from __future__ import annotations

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from function.compose import Finding
from function.compose.protocol.request import Request
from function.compose.step.requirements import written_key
from function.kube.fieldpath import format_path, lookup
from function.local import conditions, places
from function.local.reconcile import Traced
from function.local.simulation import placeholders
from function.local.simulation.providers import CONNECTION, OUTSIDE, Seen
from function.local.simulation.rounds import Round
from function.local.state import connection_secret
from function.wording import Advice, is_slip, nearest, question, some

_GIVE = "give it with --providers, or in a case under providers"
_GIVE_OBJECTS = "with --required-resources, or in a case as requiredResources"


class _Gap(NamedTuple):
    seen: Seen | None
    """The read, unless something else is why a document waits."""

    what: str
    remedy: str

    is_slip: bool = False
    """Whether it is so near to something that is there that it was surely meant for that."""


def find(last: Round) -> Iterator[Finding]:
    """One finding for each document that waits, but for those that only wait for such a one."""
    waiting = [last.traced[key] for key in last.waiting]
    withheld = last.waiting.keys() - last.before.observed.keys()
    missing = {id(seen): gap for seen in last.seen if (gap := _gap(seen, last, withheld))}
    groups: dict[tuple[str, str, int], list[Traced]] = {}
    for each in waiting:
        groups.setdefault(each.place, []).append(each)

    found, followers = [], []
    for group in groups.values():
        if group[0].awaited:
            cause = _unready(group, {each.name for each in waiting}, last)
        else:
            cause = _held(group[0], missing, withheld, last)
        if cause:
            found.append((group, cause))
        else:
            followers.append(group)
    if followers and not found:
        circle = "they wait for each other" if len(waiting) > 1 else "it waits for itself"
        circle += ", so drop one need"
        head = None if followers[0][0].awaited else _held(followers[0][0], missing, (), last)
        if head and head.seen:
            remedy = f"{head.remedy}; if it does not need that, {circle}"
            found = [(followers.pop(0), head._replace(remedy=remedy))]
        else:
            found, followers = [(group, _Gap(None, "", circle)) for group in followers], []

    behind = sorted(each.name for group in followers for each in group)
    for index, ((first, *rest), cause) in enumerate(found):
        others = [each.name for each in rest] + behind * (index == 0)
        message = f"{first.name} {first.waits}" + f", and {cause.what}" * bool(cause.what)
        message += f" (also waiting: {some(others)})" if others else ""
        yield first.finding("stuck", message, cause.remedy)
    yield from _slips(last, missing.values(), [cause.seen for _, cause in found if cause.seen])


def _unready(group: Sequence[Traced], waiting: Collection[str], last: Round) -> _Gap | None:
    names = sorted({name for each in group for name in each.awaited} - set(waiting))
    if not names:
        return None
    what = f"{some(names)} never turn{'s' * (len(names) == 1)} ready"
    return _Gap(None, what, _why_unready(last.world.providers.key_of(names[0]), last))


def _held(
    document: Traced, missing: Mapping[int, _Gap], withheld: Collection[str], last: Round
) -> _Gap | None:
    """None if it only needs a resource that is waiting too."""
    ranked: list[tuple[tuple[int, ...], int, _Gap | None]] = []
    for seen in last.seen:
        gap = missing.get(id(seen)) or _unexpected(seen, last)
        if gap or seen.key in withheld:
            # Most of what an XR lacks is optional, and a status that is there is seldom at fault.
            is_likely = not gap or gap.is_slip or (id(seen) in missing and seen.key != OUTSIDE)
            is_own = not gap and seen.read.name == document.name
            place = _distance(seen, document, last)
            ranked.append(((is_own, place[0] > 0, not is_likely, *place), len(ranked), gap))
    if not ranked:
        return _Gap(None, "", "look at what gives it the hold annotation")
    return min(ranked)[2]


def _distance(seen: Seen, document: Traced, last: Round) -> tuple[int, int]:
    """A trace tells where a read stands, and not where its value went. The nearest one is named.

    It is within the document, or else before it in its file, or else anywhere.
    """
    here = document.step.step, document.file
    lines = [line for file, line in seen.lines if (seen.step.step, file) == here]
    later = (it.line for it in last.traced.values() if it.place[:2] == here)
    end = min((line for line in later if line > document.line), default=math.inf)
    if not lines or lines[-1] >= end:
        return 2, 0
    return int(lines[-1] < document.line), abs(lines[-1] - document.line)


def _slips(last: Round, missing: Collection[_Gap], blamed: Sequence[Seen]) -> Iterator[Finding]:
    """A misspelt read under a plain `if` holds nothing, and still waits for ever."""
    told = {aspect for seen in blamed for aspect in _aspects(seen)}
    for seen, what, remedy, is_misspelt in missing:
        if seen and is_misspelt and seen.key != OUTSIDE and told.isdisjoint(_aspects(seen)):
            told |= _aspects(seen)
            finding = Finding("stuck", what, remedy, *seen.lines[-1])
            yield places.located(finding, seen.step, last.world.functions.mounts)


def _aspects(seen: Seen) -> set[object]:
    """One finding will do for a line in a loop, and for one thing that several lines read."""
    return {tuple(seen.lines), (seen.key, seen.path)}


def _gap(seen: Seen, last: Round, withheld: Collection[str]) -> _Gap | None:
    """None if the read found something, or is of a resource that is itself waiting."""
    if seen.key == OUTSIDE:
        return _outside(seen, last)
    if seen.key in withheld:
        return None
    if seen.key not in last.before.observed:
        return _resource(seen, last, withheld)
    if seen.read.section == "connection":
        return _connection(seen, last)
    if seen.read.section == "ready":
        listed = last.world.providers.listed(seen.key)
        if listed is None or listed.ready:
            return None
        what = f"{seen.read.name}, read at {seen.place}, never turns ready"
        return _Gap(seen, what, _why_unready(seen.key, last))
    return _field(seen, last)


def _unexpected(seen: Seen, last: Round) -> _Gap | None:
    """For a status that is there, since a template may wait for it to have a certain value."""
    found = last.before.observed.get(seen.key)
    if found is None or seen.path[:1] != ("status",) or len(seen.path) < 2:
        return None
    if seen.path[1] == "conditions":
        types = [str(each.get("type")) for each in conditions.listed(found.get("status"))]
        what = f"the conditions of {seen.read.name}, read at {seen.place}, are {some(types, 5)}"
        return _Gap(seen, what, f"if its provider sets another, {_GIVE}")
    if isinstance(value := lookup(found, seen.path), dict | list | None):
        return None
    path = format_path(seen.read.path)
    what = f"{path} of {seen.read.name}, read at {seen.place}, stays {json.dumps(value)}"
    return _Gap(seen, what, f"if the template waits for another value, {_GIVE}")


def _why_unready(key: str, last: Round) -> str:
    providers = last.world.providers
    name, listed = providers.name_of(key), providers.listed(key)
    if key in providers.nested:
        return f"look at what is not ready beneath {name}"
    if key in last.unresolved:
        return f"look at the references of {name}"
    if listed and (not listed.ready or "conditions" in (listed.status or ())):
        return f"providers says so of {name}; if that is meant, allow this finding"
    remedy = f"look at the ready annotation of {name}"
    gaps = (_unexpected(seen, last) for seen in last.seen if seen.key == key)
    if gap := next(filter(None, gaps), None):
        remedy += f": {gap.what}; {gap.remedy}"
    return remedy


def _resource(seen: Seen, last: Round, withheld: Collection[str]) -> _Gap:
    name, world = seen.read.name, last.world
    close = nearest(name, map(world.providers.name_of, (*last.before.observed, *withheld)))
    remedy = question(name, close, "compose it, or correct the name")
    if skipped := [each.step for each in world.steps if world.functions.how(each) is None]:
        more = f'If the skipped step "{skipped[0]}" composes it, give --function'
        remedy = remedy.within(f"{remedy}{'' if close else '.'} {more}")
    what = f'the resource "{name}", read at {seen.place}, is never composed'
    return _Gap(seen, what, remedy, _is_slip(name, close))


def _field(seen: Seen, last: Round) -> _Gap | None:
    found = last.before.observed[seen.key]
    if lookup(found, seen.path) is not None:
        return None
    what = f"{format_path(seen.read.path)} of {seen.read.name}, read at {seen.place}, never appears"
    schema = last.world.providers.schema(found)
    if gap := _misspelt(seen, what, found, schema):
        return gap
    if placeholders.schema_at(schema, seen.path) is None:
        return _Gap(seen, what, f"the schema of {found['kind']} has no such field")
    if seen.key in last.world.providers.nested:
        return _Gap(seen, what, f"the Composition of {seen.read.name} must write it")
    if seen.path[0] == "status":
        return _Gap(seen, what, f"if the provider reports it, {_GIVE}")
    return _Gap(seen, what, "a provider reports under status, and nothing else sets this field")


def _misspelt(seen: Seen, what: str, found: Any, schema: Any) -> _Gap | None:
    """Compares the first key that neither the object nor its schema has with those that they do."""
    path, written = seen.path, seen.read.path
    size = next(n for n in range(len(path)) if lookup(found, path[: n + 1]) is None)
    while size + 1 < len(path) and placeholders.schema_at(schema, path[: size + 1]):
        size += 1
    parent = lookup(found, path[:size])
    known = [*(parent if isinstance(parent, dict) else ())]
    known += (placeholders.schema_at(schema, path[:size]) or {}).get("properties") or ()
    close = nearest(path[size], known)
    if close in (None, path[size]):
        return None
    right = format_path((*written[:size], close, *written[size + 1 :]))
    return _Gap(
        seen, what, Advice(question("", right), path[size], close), _is_slip(path[size], close)
    )


def _connection(seen: Seen, last: Round) -> _Gap | None:
    name, found = seen.read.name, last.before.observed[seen.key]
    what = f"the connection details of {name}, read at {seen.place}, never appear"
    if connection_secret(found) is None:
        remedy = f"give {name} a spec.writeConnectionSecretToRef"
        return _Gap(seen._replace(path=(CONNECTION,)), what, remedy, is_slip=True)
    details = last.before.connection_details(found, last.world.around)
    remedy = f"{_GIVE}, as {CONNECTION}"
    if seen.key in last.world.providers.nested:
        remedy = f"the Composition of {name} must publish it"
    if seen.path == (CONNECTION,):
        return None if details else _Gap(seen, what, remedy)
    if (detail := seen.path[1]) in details:
        return None
    close = nearest(detail, details)
    what = f'the connection detail "{detail}" of {name}, read at {seen.place}, never appears'
    return _Gap(seen, what, question(detail, close, remedy), _is_slip(detail, close))


def _outside(seen: Seen, last: Round) -> _Gap | None:
    """A field of the XR or of the environment, or a requirement."""
    request = Request(next(a.request for a in last.result.answers if a.step is seen.step))
    name = seen.read.name
    if seen.read.section == "required":
        keys = [key for key in request.delivered_keys if name in (key, written_key(key))]
        if any(map(request.delivered, keys)):
            return None
        what = f'the requirement "{name}", read at {seen.place}, finds nothing'
        return _Gap(seen, what, f"give the object {_GIVE_OBJECTS}")
    found = last.before.xr if name == "xr" else request.environment()
    if lookup(found, seen.path) is not None:
        return None
    holder, remedy = "the environment", f"give its EnvironmentConfig {_GIVE_OBJECTS}"
    if name == "xr":
        holder = "the XR"
        remedy = "no template writes it" if seen.path[0] == "status" else "set it in the XR"
    what = f"{format_path(seen.read.path)} of {holder}, read at {seen.place}, never appears"
    return _misspelt(seen, what, found, {}) or _Gap(seen, what, remedy)


def _is_slip(word: str, close: str | None) -> bool:
    """A template may well ask after what is not there, such as `subnet-c` beside `subnet-b`."""
    if close is None or not is_slip(word, close):
        return False
    is_other_word = len(word) == len(close) < 5 and sorted(word.lower()) != sorted(close.lower())
    stems = {re.sub(r"\d+|[-_.].\b", "", each) for each in (word, close)}
    return len(stems) > 1 and not is_other_word  # as nat is beside net
