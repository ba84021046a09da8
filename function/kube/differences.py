"""The fields in which an object differs after an apply.

`apply` stores what it is sent, but a built-in kind passes through Go's types. So `cpu: 1000m` over
`cpu: "1"` is no difference, and neither is a `paused: false` that was sent before and never stored.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from function.kube import stored
from function.kube.definitions import with_defaults
from function.kube.fieldsets import Place, Schema, owners
from function.kube.objects import ABSENT, Object, field, same

MAY_BE_DEFAULT = "unless that is its default; give the kind's CRD to tell"


class Item(NamedTuple):
    """A step of a path that names an array's item by its keys."""

    keys: tuple[tuple[str, Any], ...]

    def __str__(self) -> str:
        return ",".join(f"{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in self.keys)


class Difference(NamedTuple):
    """`before` or `after` may be `ABSENT`."""

    path: tuple[str | int | Item, ...]
    before: Any
    after: Any

    in_secret: bool = False
    """Whether it is within a Secret's data, also of a Secret that another object wraps."""

    note: str = ""


def differences(
    before: Object, after: Object, manager: str, schema: Schema | None = None
) -> list[Difference]:
    """In all but the status, the controller and the API server's own metadata."""
    is_built_in = stored.is_built_in(after["apiVersion"])
    was_sent, is_sent = (owners(each, manager)[0] for each in (before, after))
    old = _content(before if is_built_in else with_defaults(before, schema))
    return list(_walk(Place(was_sent, is_sent, schema or {}, is_built_in), old, _content(after)))


def status_differences(
    before: Object, after: Object, manager: str, schema: Schema | None = None
) -> list[Difference]:
    """In the status, but for its conditions."""
    was_sent, is_sent = (owners(each, manager, "status")[0] for each in (before, after))
    old, new = (
        {"status": {k: v for k, v in (each.get("status") or {}).items() if k != "conditions"}}
        for each in (with_defaults(before, schema), with_defaults(after, schema))
    )
    return list(_walk(Place(was_sent, is_sent, schema or {}, False), old, new))


def leaves(found: Object) -> list[Difference]:
    """Each field of a new object."""
    return list(_leaves((), _content(found)))


def _content(found: Object) -> Object:
    metadata = found.get("metadata") or {}
    metadata = {k: v for k, v in metadata.items() if k not in (*stored.SERVERS_OWN, "generateName")}
    listed = metadata.get("ownerReferences") or ()
    metadata["ownerReferences"] = [owner for owner in listed if not field(owner, "controller")]
    content = {key: value for key, value in found.items() if key != "status"}
    content["metadata"] = {key: value for key, value in metadata.items() if value}
    return stored.with_string_data(content) if stored.is_secret(found) else content


def _walk(at: Place, old: Any, new: Any) -> Iterator[Difference]:
    """`at.ours` is what the manager owned before, and `at.theirs` what it owns after."""
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _map(at, old, new)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _array(at, old, new)
    elif old is ABSENT:
        if isinstance(new, dict) and new:
            yield from _map(at, {}, new)
        elif new or not _is_never_stored(at, new):
            yield Difference(at.path, old, new)
    elif new is ABSENT:
        yield from _removed(at, old)
    elif not _is_same(at, old, new):
        is_default = at.ours == {} and at.theirs is None and "default" in at.schema
        yield Difference(at.path, old, new, note="its default" * is_default)


def _map(at: Place, old: Object, new: Object) -> Iterator[Difference]:
    for key in new | old:
        one, other = old.get(key, ABSENT), new.get(key, ABSENT)
        if one is not other and not (type(one) is str and one == other):
            yield from _under(key, (old, new), _walk(at.below(f"f:{key}"), one, other))


def _under(key: str, maps: Iterable[Object], found: Iterator[Difference]) -> Iterator[Difference]:
    """Marks those in a Secret's data, which has no defaults."""
    if key not in ("data", "stringData") or not any(map(stored.is_secret, maps)):
        return found
    return (it._replace(in_secret=True, note=it.note.replace(MAY_BE_DEFAULT, "")) for it in found)


def _array(at: Place, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    had, has = at.members(old), at.members(new)
    if had is None or has is None or not all(name[0] == "k" for name in had | has):
        yield from _by_index(at, old, new)
        return
    items = {name: Item(tuple(json.loads(name[2:]).items())) for name in has | had}
    for name, item in items.items():
        if name in had and name in has:
            yield from _walk(at.below(name, item), had[name], has[name])
        else:
            path = *at.path, item
            yield Difference(path, had.get(name, ABSENT), has.get(name, ABSENT))
    before = [str(items[name]) for name in had if name in has]
    if before != (after := [str(items[name]) for name in has if name in had]):
        yield Difference(at.path, before, after, note="the items' order")


def _by_index(at: Place, old: list[Any], new: list[Any]) -> Iterator[Difference]:
    whole = [Difference(at.path, old, new)]
    if len(old) != len(new):
        return iter(whole)
    within = [
        difference
        for index, pair in enumerate(zip(old, new, strict=True))
        for difference in _walk(at.below("i:", index), *pair)
    ]
    return iter(within if any(isinstance(it, dict) for it in (*old, *new)) else within and whole)


def _removed(at: Place, old: Any) -> Iterator[Difference]:
    if isinstance(old, list) and old and at.ours:
        yield from _array(at, old, [])
    elif at.ours is not None or at.path[0] == "metadata":
        for each in _leaves(at.path, old):
            yield each._replace(before=each.after, after=ABSENT)
    # It went with something that was replaced whole, and comes back if it is a default.
    elif not (at.is_go and stored.is_built_in_default(at.path[-1], old)):
        is_sure = at.is_go or at.schema
        yield Difference(at.path, old, ABSENT, note="" if is_sure else MAY_BE_DEFAULT)


def _leaves(path: tuple[Any, ...], value: Any) -> Iterator[Difference]:
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from _under(key, [value], _leaves((*path, key), item))
    elif path != ("metadata",):
        yield Difference(path, ABSENT, value)


def _is_same(at: Place, old: Any, new: Any) -> bool:
    return (
        same(old, new)
        or stored.is_same_quantity(at.path, old, new, at.is_go and at.path[0] != "metadata")
        or (at.is_go and stored.is_filled_in(at.path[-1], new))
    )


def _is_never_stored(at: Place, empty: Any) -> bool:
    """An empty value that was sent before, and is not there, is one that the API server drops."""
    if empty is None or not at.is_go:
        return empty is None and at.ours is not None
    if at.path[0] == "metadata":
        return False
    is_collection = empty == [] or (empty == {} and "additionalProperties" in at.schema)
    return is_collection or at.ours is not None or at.theirs is None
