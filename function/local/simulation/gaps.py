"""Says what a template read and did not find, and what it may have meant."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from function.compose.protocol.request import Request
from function.compose.step.requirements import written_key
from function.kube.fieldpath import format_path, lookup
from function.local import conditions
from function.local.objects import connection_secret, secret_in
from function.local.simulation import placeholders
from function.local.simulation.providers import CONNECTION, OUTSIDE, Seen
from function.local.simulation.rounds import Round
from function.local.simulation.world import World
from function.wording import Advice, nearest, question, some

_GIVE = "give it with --providers, or in a case under providers"
_GIVE_OBJECTS = "with --required-resources, or in a case as requiredResources"


class Gap(NamedTuple):
    seen: Seen
    what: str
    remedy: str

    is_slip: bool = False
    """Whether it is so near to something that is there that it was surely meant for that."""


def find(seen: Seen, world: World, last: Round, withheld: Collection[str]) -> Gap | None:
    """None if the read found something, or is of a resource that is itself waiting."""
    if seen.key == OUTSIDE:
        return _outside(seen, last)
    if seen.key in withheld:
        return None
    if seen.key not in last.before.observed:
        return _resource(seen, world, (*last.before.observed, *withheld))
    if seen.read.section == "connection":
        return _connection(seen, world, last)
    if seen.read.section == "ready":
        listed = world.providers.listed(seen.key)
        if listed is None or listed.ready:
            return None
        what = f"{seen.read.name}, read at {seen.place}, never turns ready"
        return Gap(seen, what, why_unready(seen.key, world, last))
    return _field(seen, world, last)


def unexpected(seen: Seen, last: Round) -> Gap | None:
    """For a status that is there, since a template may wait for it to have a certain value."""
    found = last.before.observed.get(seen.key)
    if found is None or seen.path[:1] != ("status",) or len(seen.path) < 2:
        return None
    if seen.path[1] == "conditions":
        types = [str(each.get("type")) for each in conditions.listed(found.get("status"))]
        what = f"the conditions of {seen.read.name}, read at {seen.place}, are {some(types, 5)}"
        return Gap(seen, what, f"if its provider sets another, {_GIVE}")
    if isinstance(value := lookup(found, seen.path), dict | list | None):
        return None
    path = format_path(seen.read.path)
    what = f"{path} of {seen.read.name}, read at {seen.place}, stays {json.dumps(value)}"
    return Gap(seen, what, f"if the template waits for another value, {_GIVE}")


def why_unready(key: str, world: World, last: Round) -> str:
    name, listed = world.providers.name_of(key), world.providers.listed(key)
    if key in world.providers.nested:
        return f"look at what is not ready beneath {name}"
    if key in last.unresolved:
        return f"look at the references of {name}"
    if listed and (not listed.ready or "conditions" in (listed.status or ())):
        return f"providers says so of {name}; if that is meant, allow this finding"
    remedy = f"look at the ready annotation of {name}"
    gaps = (unexpected(seen, last) for seen in last.seen if seen.key == key)
    if gap := next(filter(None, gaps), None):
        remedy += f": {gap.what}; {gap.remedy}"
    return remedy


def _resource(seen: Seen, world: World, keys: Iterable[str]) -> Gap:
    name = seen.read.name
    close = nearest(name, map(world.providers.name_of, keys))
    remedy = question(name, close, "compose it, or correct the name")
    if skipped := [each.step for each in world.steps if world.functions.how(each) is None]:
        more = f'If the skipped step "{skipped[0]}" composes it, give --function'
        remedy = remedy.within(f"{remedy}{'' if close else '.'} {more}")
    what = f'the resource "{name}", read at {seen.place}, is never composed'
    return Gap(seen, what, remedy, _is_slip(name, close))


def _field(seen: Seen, world: World, last: Round) -> Gap | None:
    found = last.before.observed[seen.key]
    if lookup(found, seen.path) is not None:
        return None
    what = f"{format_path(seen.read.path)} of {seen.read.name}, read at {seen.place}, never appears"
    schema = world.providers.schema(found)
    if gap := _misspelt(seen, what, found, schema):
        return gap
    if placeholders.schema_at(schema, seen.path) is None:
        return Gap(seen, what, f"the schema of {found['kind']} has no such field")
    if seen.key in world.providers.nested:
        return Gap(seen, what, f"the Composition of {seen.read.name} must write it")
    if seen.path[0] == "status":
        return Gap(seen, what, f"if the provider reports it, {_GIVE}")
    return Gap(seen, what, "a provider reports under status, and nothing else sets this field")


def _misspelt(seen: Seen, what: str, found: Any, schema: Any) -> Gap | None:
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
    return Gap(
        seen, what, Advice(question("", right), path[size], close), _is_slip(path[size], close)
    )


def _connection(seen: Seen, world: World, last: Round) -> Gap | None:
    name, state = seen.read.name, last.before
    secret = connection_secret(state.observed[seen.key])
    what = f"the connection details of {name}, read at {seen.place}, never appear"
    if secret is None:
        remedy = f"give {name} a spec.writeConnectionSecretToRef"
        return Gap(seen._replace(path=(CONNECTION,)), what, remedy, is_slip=True)
    details = state.secrets.get(secret) or secret_in(world.around.connection_secrets, *secret)
    remedy = f"{_GIVE}, as {CONNECTION}"
    if seen.key in world.providers.nested:
        remedy = f"the Composition of {name} must publish it"
    if seen.path == (CONNECTION,):
        return None if details else Gap(seen, what, remedy)
    if (detail := seen.path[1]) in (details or ()):
        return None
    close = nearest(detail, details or ())
    what = f'the connection detail "{detail}" of {name}, read at {seen.place}, never appears'
    return Gap(seen, what, question(detail, close, remedy), _is_slip(detail, close))


def _outside(seen: Seen, last: Round) -> Gap | None:
    """A field of the XR or of the environment, or a requirement."""
    request = Request(next(a.request for a in last.result.answers if a.step is seen.step))
    name = seen.read.name
    if seen.read.section == "required":
        keys = [key for key in request.delivered_keys() if name in (key, written_key(key))]
        if any(map(request.delivered, keys)):
            return None
        what = f'the requirement "{name}", read at {seen.place}, finds nothing'
        return Gap(seen, what, f"give the object {_GIVE_OBJECTS}")
    found = last.before.xr if name == "xr" else request.environment()
    if lookup(found, seen.path) is not None:
        return None
    holder, remedy = "the environment", f"give its EnvironmentConfig {_GIVE_OBJECTS}"
    if name == "xr":
        holder = "the XR"
        remedy = "no template writes it" if seen.path[0] == "status" else "set it in the XR"
    what = f"{format_path(seen.read.path)} of {holder}, read at {seen.place}, never appears"
    return _misspelt(seen, what, found, {}) or Gap(seen, what, remedy)


def _is_slip(word: str, close: str | None) -> bool:
    """A template may well ask after what is not there, such as `subnet-c` beside `subnet-b`."""
    if close is None:
        return False
    if sorted(word.lower()) == sorted(close.lower()) and not re.search(r"\d", word):
        return True
    stems = [re.sub(r"\d+|[-_.].\b", "", each) for each in (word, close)]
    is_near = abs(len(word) - len(close)) <= 1 and SequenceMatcher(None, word, close).ratio() >= 0.8
    return is_near and stems[0] != stems[1]
