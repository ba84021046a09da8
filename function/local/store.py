"""One store of objects, and one queue of the XRs among them that are due for a reconcile.

    for xr in store.due():                  # one round: each XR whose inputs have changed
        turn = store.begin(xr)              # what it observes, and its Composition's steps
        store.apply(turn, turn.attempt(functions))

An XR is due when an object that its last reconcile read has been written since, as in Crossplane
2.4, which watches them. A composed resource that is itself an XR joins the queue, so values flow
down and statuses flow up with no more than that. `render` takes the first turn. `simulate` runs
rounds while providers act, and `plan` runs them on top of a cluster. Both stop when no XR is due.
"""

from __future__ import annotations

import copy
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from function.errors import UserError
from function.kube.objects import Identity, Object, group_of, identity, with_metadata
from function.local import cluster, composed, usages
from function.local.cluster import Applied
from function.local.compositions import Composition
from function.local.pipeline import Fatal
from function.local.reconcile import Reconciled, Turn
from function.local.state import (
    Labelled,
    Memo,
    Objects,
    State,
    Surroundings,
    connection_secret,
    secret_data,
)
from function.local.teardown import Doomed, Teardown, is_namespace
from function.manifests.reader import Manifest

MAX_DEPTH = 8
MAX_XRS = 1000
"""In one tree."""


class Ground(Protocol):
    """What a store lies on: a user's files, or a cluster. It is only ever read."""

    def surroundings(self, xr: Object) -> Surroundings: ...

    def is_xr(self, found: Object) -> bool: ...

    def composed(self, xr: Object) -> Mapping[str, Object]:
        """What the XR composed before the run, by key."""

    def composition_of(self, xr: Object) -> Composition:
        """Raises `NotAtHand`."""


@dataclass(frozen=True)
class Entry:
    """What is kept of an XR between its reconciles."""

    parent: Identity | None = None

    keys: tuple[str, ...] = ()
    """Those of the resources that lead to it from the top of its tree."""

    members: Mapping[str, Identity] | None = None
    """What it composes. None until that is first needed."""

    last: State | None = None

    reads: frozenset[Any] = frozenset()
    """Identities, and the group and kind of each list."""

    clock: int = 0
    """When it last read them. It is negative if the XR is due in any case."""


@dataclass
class Store:
    ground: Ground

    as_written: bool = False
    """As in `crossplane render`, objects stay as the user wrote them, even with no name or with
    one name twice. They are filed by key, so no lookup finds them, and nothing can be applied."""

    xrs: dict[Identity, Entry] = field(default_factory=dict)

    _objects: dict[tuple[str, str], dict[Identity, Object | None]] = field(default_factory=dict)
    """By group and kind. None hides an object of the ground that has been deleted."""

    _written: dict[Any, int] = field(default_factory=dict)
    _clock: int = 0
    _memo: Memo = field(default_factory=Memo)

    def copy(self, ground: Ground | None = None) -> Store:
        """To go on from here in another way."""
        other = copy.copy(self)
        other.ground = ground or self.ground
        other.xrs, other._written = dict(self.xrs), dict(self._written)
        other._objects = {kind: dict(each) for kind, each in self._objects.items()}
        return other

    def __getitem__(self, it: Identity) -> Object | None:
        return self._objects.get(it[:2], {}).get(it)

    def objects(self) -> Iterator[Object]:
        return (found for each in self._objects.values() for found in each.values() if found)

    def put(self, found: Object) -> None:
        """Whoever has read the object is then due, unless only its managers have changed."""
        it = identity(found)
        old = self[it]
        self._objects.setdefault(it[:2], {})[it] = found
        if old is not found and (old is None or _content(old) != _content(found)):
            self._touch(it)

    def add(self, xr: Object, parent: Identity | None = None, key: str = "") -> Identity:
        """Take on an XR. It is not due until it is woken, or something writes it."""
        it = self._file(xr, key)
        keys = (*self.xrs[parent].keys, key) if parent else ()
        if parent and (len(keys) > MAX_DEPTH or len(self.xrs) >= MAX_XRS):
            limit = f"{MAX_DEPTH} levels" if len(keys) > MAX_DEPTH else f"{MAX_XRS:,} XRs"
            raise UserError(
                f"the XRs nest to more than {limit}, at {'/'.join(keys)} ({it.kind}); look for a"
                " Composition that composes its own kind, or one that leads back to it"
            )
        self.xrs.setdefault(it, Entry(parent, keys, reads=frozenset([it])))
        if parent and not (above := self.xrs[parent]).last:
            secret = connection_secret(xr) or ("", "")
            reads = above.reads | {it, Identity("", "Secret", *reversed(secret))}
            self.xrs[parent] = replace(above, reads=reads)
        return it

    def wake(self, xr: Identity) -> None:
        self.xrs[xr] = replace(self.xrs[xr], clock=-1)

    def rest(self, xr: Identity) -> None:
        """Take it off the queue without a reconcile."""
        self.xrs[xr] = replace(self.xrs[xr], clock=self._clock)

    def is_due(self, xr: Identity) -> bool:
        entry = self.xrs[xr]
        return any(self._written.get(each, 0) > entry.clock for each in entry.reads)

    def due(self) -> Iterator[Identity]:
        """One round. A parent comes before its children, and a new XR waits for the next."""
        return (xr for xr in list(self.xrs) if xr in self.xrs and self.is_due(xr))

    def members(self, xr: Identity) -> dict[str, Object]:
        """What the XR composes, by key."""
        entry = self.xrs[xr]
        if entry.members is None:
            owner = self[xr]
            assert owner
            members = {
                key: self._file(given if self.as_written else _placed(given, key, owner), key)
                for key, given in self.ground.composed(owner).items()
            }
            self.xrs[xr] = entry = replace(entry, members=members)
        return {key: now for key, it in (entry.members or {}).items() if (now := self[it])}

    def children(self, xr: Identity) -> list[Identity]:
        """Takes on the XRs among what it composes."""
        members = self.members(xr).items()
        return [self.add(found, xr, key) for key, found in members if self.ground.is_xr(found)]

    def state(self, xr: Identity) -> State:
        found, observed = self[xr], self.members(xr)
        assert found
        secrets = {}
        for name, namespace in filter(None, map(connection_secret, (found, *observed.values()))):
            if secret := self[Identity("", "Secret", namespace, name)]:
                secrets[name, namespace] = secret_data(secret)
        last = self.xrs[xr].last or State(found, memo=self._memo)
        return replace(last, xr=found, observed=observed, secrets=secrets)

    def begin(self, xr: Identity) -> Turn:
        """Raises `NotAtHand` if its Composition is not."""
        state = self.state(xr)
        composition = self.ground.composition_of(state.xr)
        answers: dict[Any, Any] = {}
        around = self.surroundings(state.xr, answers)
        if self.xrs[xr].parent and not cluster.has_machinery(state.xr):
            self.put(cluster.selected(state.xr, composition, around.definition()))
            state = self.state(xr)
        return Turn(composition.steps, state, around, answers)

    def surroundings(self, xr: Object, answers: dict[Any, Any] | None = None) -> Surroundings:
        """The ground's, with the store's own objects on top."""
        ground, own = self.ground.surroundings(xr), self._objects
        answers = {} if answers is None else answers

        def holding(doomed: Sequence[Object]) -> Iterable[Object]:
            found = {identity(it): it for it in usages.around(ground, doomed)}
            for api_version, kind in usages.TYPES:
                found |= own.get((group_of(api_version), kind), {})  # type: ignore[arg-type]
            return filter(None, found.values())

        return replace(
            ground,
            required=_Lookups(own, ground.required, answers),
            credentials=_Lookups(own, ground.credentials, answers),
            connection_secrets=_Lookups(own, ground.connection_secrets, answers),
            existing=_Lookups(own, ground.existing or ground.required, {}),
            usages=holding,
        )

    def apply(self, turn: Turn, result: Reconciled | Fatal) -> tuple[Applied, Teardown | None]:
        """Do what Crossplane does with the result. The teardown is of what it deleted."""
        before, xr = turn.state, identity(turn.state.xr)
        self._write(before)  # Providers may have changed it since `begin`.
        clock = self._clock
        applied = cluster.apply(before, result, turn.around)
        after = applied.state
        gone = {key: before.observed[key] for key in applied.deleted}
        teardown = self.delete(gone, xr, foreground=True) if gone else None
        for key in applied.created:
            self.put(after.observed[key])
        self._write(after)
        reads = {xr, *map(identity, after.observed.values())}
        reads |= {each for _, each in turn.answers}
        if isinstance(result, Reconciled):
            reads |= {identity(result.resources[key]) for key in applied.rejected}
        self.xrs[xr] = replace(self.xrs[xr], last=after, reads=frozenset(reads), clock=clock)
        for key in *applied.created, *applied.updated:
            if self.ground.is_xr(after.observed[key]):
                self.add(after.observed[key], xr, key)
        return applied, teardown

    def delete(
        self, gone: Mapping[str, Object], owner: Identity | None, foreground: bool
    ) -> Teardown:
        """Delete objects, given by key, and all that they take along."""
        teardown = self.teardown(gone, owner, foreground)
        for it in teardown.doomed:
            self.xrs.pop(it, None)
        for it in teardown.turns:
            self._objects[it[:2]][it] = None
            self._touch(it)
        return teardown

    def teardown(
        self, gone: Mapping[str, Object], owner: Identity | None, foreground: bool
    ) -> Teardown:
        """What `delete` would do."""
        listed = [Doomed(found, owner, key) for key, found in gone.items()]
        doomed: dict[Identity, Doomed] = {}
        for each in listed:
            if doomed.setdefault(it := identity(each.object), each) is not each:
                continue
            if it in self.xrs or self.ground.is_xr(each.object):
                self.add(each.object, each.owner, each.key)
                listed += (Doomed(found, it, key, it) for key, found in self.members(it).items())
            elif is_namespace(it):
                listed += (
                    Doomed(found, xr, key, it)
                    for xr in list(self.xrs)
                    for key, found in self.members(xr).items()
                    if identity(found).namespace == it.name
                )
        objects = [each.object for each in doomed.values()]
        around = self.surroundings(self[owner] or objects[0] if owner else objects[0])
        return Teardown(doomed, usages.around(around, objects), foreground)

    def _file(self, found: Object, key: str) -> Identity:
        """Take in an object of the ground, unless the store has its own by now."""
        it = Identity("", "", "", key) if self.as_written else identity(found)
        self._objects.setdefault(it[:2], {}).setdefault(it, found)
        return it

    def _write(self, state: State) -> None:
        xr = identity(state.xr)
        members = {key: identity(found) for key, found in state.observed.items()}
        for key, it in (self.xrs[xr].members or {}).items():
            if key not in members and (found := self[it]) and _is_terminating(found):
                self.delete({key: found}, xr, foreground=True)
        self.xrs[xr] = replace(self.xrs[xr], members=members)
        self.put(state.xr)
        for key, found in state.observed.items():
            if self._objects.get(members[key][:2], {}).get(members[key], found) is not None:
                self.put(found)
        for (name, namespace), details in state.secrets.items():
            old = self[Identity("", "Secret", namespace, name)]
            if old is None or secret_data(old) != details:
                metadata = {"name": name, "namespace": namespace}
                new = old or {"apiVersion": "v1", "kind": "Secret", "metadata": metadata}
                self.put(new | {"data": {k: b64encode(v).decode() for k, v in details.items()}})

    def _touch(self, it: Identity) -> None:
        self._clock += 1
        self._written[it] = self._written[it[:2]] = self._clock


def _content(found: Object) -> Object:
    """A Secret's managers count: the next apply removes a key that has changed hands."""
    return found if found.get("kind") == "Secret" else with_metadata(found, managedFields=None)


def _is_terminating(found: Object) -> bool:
    return bool(found["metadata"].get("deletionTimestamp"))


def _placed(found: Object, key: str, xr: Object) -> Object:
    """An object that `render` printed has no name yet, and one in a case may lack more."""
    if isinstance(found, Manifest):
        cluster.check_stored(found)
    it, home = identity(found), identity(xr).namespace
    if not it.name:
        named = composed.named(composed.adopted(found, key, xr, found), key, xr)
        found = with_metadata(found, name=identity(named).name)
    return with_metadata(found, namespace=home) if home and not it.namespace else found


class _Lookups(NamedTuple):
    own: Mapping[tuple[str, str], Mapping[Identity, Object | None]]
    beneath: Objects
    answers: dict[Any, Any]

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        it = Identity(group_of(api_version), kind, namespace, name)
        own = self.own.get(it[:2], {})
        if it not in own and it._replace(namespace="") in own:
            it = it._replace(namespace="")
        if (question := ((id(self.beneath), api_version), it)) not in self.answers:
            found = own.get(it)
            if it not in own or (found and found["apiVersion"] != api_version):
                found = self.beneath.get(api_version, kind, namespace, name)
            self.answers[question] = found
        answer: Object | None = self.answers[question]
        return answer

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        of = group_of(wanted.api_version), wanted.kind
        if (question := (wanted, of)) not in self.answers:
            listed = self.beneath.labelled(wanted)
            both = {**{identity(found): found for found in listed}, **self.own.get(of, {})}
            self.answers[question] = [
                found
                for found in both.values()
                if found and found["apiVersion"] == wanted.api_version and wanted.fits(found)
            ]
        answer: list[Object] = self.answers[question]
        return answer
