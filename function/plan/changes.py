"""Sets what the store holds in the end against what exists, and words each difference."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from function.compose.observed import marks
from function.compose.observed.managed_fields import COMPOSED_MANAGER
from function.compose.observed.marks import NAME
from function.errors import Position
from function.kube import fieldsets, stored
from function.kube.differences import Difference, differences, leaves, status_differences
from function.kube.fieldpath import format_path
from function.kube.objects import ABSENT, Object, field, identity
from function.local import conditions, places
from function.local.claims import CLAIM_NAME, CLAIM_NAMESPACE
from function.local.cluster import COMPOSITE_MANAGER, Applied, is_orphan
from function.local.composed import COMPOSITE, RESOURCE_NAME, is_kept, name_in
from function.local.reconcile import Reconciled, Turn
from function.local.simulation.providers import is_ready_at_once
from function.local.state import State, connection_secret, secret_in
from function.local.teardown import cloud_stays
from function.plan.model import (
    ACTIONS,
    CONNECTION_DETAILS,
    STATUS,
    Action,
    Change,
    Condition,
    Field,
    XRPlan,
    object_name,
)
from function.plan.secrecy import Screen
from function.wording import some
from function.ytt.convert import to_plain

UNKNOWN_REMOVALS = (
    "Removals of fields are unknown: some objects have no managedFields of Crossplane's."
    " kubectl prints them only with --show-managed-fields."
)
_LABELS = CLAIM_NAME, CLAIM_NAMESPACE, COMPOSITE
_FROM_CROSSPLANE = {
    ("apiVersion",),
    ("kind",),
    ("metadata", "annotations", RESOURCE_NAME),
    *(("metadata", "labels", name) for name in _LABELS),
}
# A composed XR's own reconciles write these.
_REFERENCES = ("spec", "resourceRefs"), ("spec", "crossplane", "resourceRefs")

_ALIKE = 0.5
"""The share of a new resource's fields that an old object must have, to look like it renamed."""


class Reconcile(NamedTuple):
    """One whose pipeline ran to its end."""

    turn: Turn
    done: Reconciled
    applied: Applied


def removal(action: Action, found: Object, key: str, screen: Screen, note: str) -> Change:
    """Of an object that the templates no longer render."""
    shown = name_in(found, key), found["apiVersion"], found["kind"], screen.name(found)
    return Change(action, *shown, note=note, cloud_stays=action == "delete" and cloud_stays(found))


@dataclass(frozen=True)
class Changes:
    """Of one XR. `state` has it and its resources as the cluster does."""

    plan: XRPlan
    state: State
    reconciles: Sequence[Reconcile]
    secrecy: Screen

    def write(self) -> None:
        """Into the plan, with what is said beside the changes."""
        last = self.reconciles[-1]
        found = list(self._removed())
        if last.applied.refusal:
            left = last.applied.state.observed.keys() & self.state.observed.keys()
            found += (self._refused(key) for key in last.done.deleted if key in left)
        if self._applied:
            found += (*self._resources(), *self._status(), *self._connection_details())
            self.plan.conditions = self._conditions()
            self._note_what_is_to_come()
        for key in self.reconciles[0].done.deleted:
            if is_orphan(orphan := self.state.observed.get(key, {})):
                name = name_in(orphan, key)
                self.plan.notes.append(
                    f"The XR does not control {name}, so Crossplane leaves that object alone."
                )
        self.plan.changes = sorted(
            self._with_renames(found), key=lambda it: (ACTIONS.index(it.action), it.name)
        )

    @cached_property
    def _applied(self) -> list[Reconcile]:
        return [each for each in self.reconciles if not each.applied.refusal]

    @property
    def done(self) -> Reconciled:
        return (self._applied or self.reconciles)[-1].done

    @property
    def _end(self) -> State:
        return self.reconciles[-1].applied.state

    @cached_property
    def _gone(self) -> dict[str, str]:
        """The key of each object that goes, and anything that is special about it."""
        gone: dict[str, str] = {}
        for index, (_, done, applied) in enumerate(self.reconciles):
            for key in *(done.deleted if done.skipped else ()), *applied.deleted:
                note = "in a later reconcile" * bool(index)
                if key in done.resources:
                    note = "its Usage goes and replays an earlier deletion; it is then made anew"
                if key in self.state.observed:
                    gone.setdefault(key, note)
        return gone

    def _removed(self) -> Iterator[Change]:
        skipped = ", ".join(f'"{step.step}"' for step in self.done.skipped)
        for key, note in self._gone.items():
            note = f"deleted, unless {skipped} composes it" if skipped else note
            action: Action = "unknown" if skipped else "delete"
            yield removal(action, self.state.observed[key], key, self.secrecy, note)

    def _refused(self, key: str) -> Change:
        """Crossplane takes its labels off an object, and only then tries to delete it."""
        labels = field(live := self.state.observed[key], "metadata", "labels") or {}
        fields = [
            Field(format_path(("metadata", "labels", name)), labels[name], ABSENT)
            for name in _LABELS
            if name in labels
        ]
        note = "Crossplane tries to delete it, and a Usage refuses that"
        return replace(removal("keep", live, key, self.secrecy, note), fields=fields)

    def _resources(self) -> Iterator[Change]:
        """What is created, updated and kept, and what waits."""
        done, observed = self.done, self.state.observed
        for key, desired in done.resources.items():
            live = observed.get(key)
            if live is None or identity(live)[:2] != identity(desired)[:2]:
                yield self._created(key, desired, live)
            elif key in self._gone:
                if any(key in each.done.deleted for each in self.reconciles):
                    yield self._created(key, desired, None)
            elif change := self._updated(key, desired, live):
                yield change
        for key, traced in done.traced.items():
            if traced.waits and key not in done.resources:
                yield self._of_desired("wait", key, self._withheld(key), note=traced.waits)

    def _with_renames(self, changes: Iterable[Change]) -> Iterator[Change]:
        done, observed = self.done, self.state.observed
        new = {key: found for key, found in done.resources.items() if key not in observed}
        kept = [key for key in done.resources if key in observed and is_kept(done.resources[key])]
        old = {key: observed[key] for key in (*self._gone, *kept) if not marks.usage_pair(key)}
        for key in done.traced.keys() - done.resources.keys() if old else ():
            new[key] = self._withheld(key)
        names = {
            name_in(observed[before], before): done.name_of(after)
            for before, after in _renames(old, new).items()
        }
        for change in changes:
            is_other = names.get(change.name, change.name) != change.name
            goes = change.action in ("delete", "unknown", "keep") and is_other
            yield replace(change, renamed_to=names[change.name]) if goes else change

    def _status(self) -> Iterator[Change]:
        xr = self.state.xr
        found = status_differences(xr, self._end.xr, COMPOSITE_MANAGER, self._schema(xr))
        has_status = set(xr.get("status") or ()) - {"conditions"}
        if has_status and not any(fieldsets.owners(xr, COMPOSITE_MANAGER, "status")):
            found = self._without_removals(found)
        if fields := self._fields(STATUS, found):
            shown = xr["apiVersion"], xr["kind"], object_name(xr)
            yield Change("update", STATUS, *shown, fields=fields)

    def _connection_details(self) -> Iterator[Change]:
        secret = connection_secret(self._end.xr)
        published = [each.applied.state.secrets.get(secret or ("", "")) for each in self._applied]
        if not secret or not (details := next(filter(None, reversed(published)), None)):
            return
        before = secret_in(self.reconciles[0].turn.around.connection_secrets, *secret) or {}
        keys = [key for key in details if before.get(key) != details[key]]
        texts = {key: value.decode("latin-1") for key, value in before.items()}
        found = [
            Difference(("data", key), texts.get(key, ABSENT), details[key].decode("latin-1"), True)
            for key in keys
        ]
        if fields := self._fields(CONNECTION_DETAILS, found):
            name = f"{secret[1]}/{secret[0]}"
            yield Change("update", CONNECTION_DETAILS, "v1", "Secret", name, fields=fields)

    def _conditions(self) -> list[Condition]:
        """Those that turn. Any of them may be up to a skipped step."""
        listed = conditions.listed(self.state.xr.get("status"))
        before = {str(each.get("type")): each.get("status") for each in listed}
        return [
            Condition(each["type"], before[each["type"]], each["status"])
            for each in self.done.conditions
            if not self.done.skipped and before.get(each["type"]) not in (None, each["status"])
        ]

    def _note_what_is_to_come(self) -> None:
        """No provider acts in a plan, so it ends where the templates wait for one."""
        reads = (read for answer in self.done.answers for read in answer.outcome.trace.reads)
        read = {it.name for it in reads if it.section in ("observed", "ready", "connection")}
        new = self._end.observed.keys() - self.state.observed.keys()
        silent = (key for key in new if not is_ready_at_once(self._end.observed[key]))
        if names := sorted(read.intersection(map(self.done.name_of, silent))):
            self.plan.notes.append(
                f"The templates read {some(names)}; more may follow once that has a status."
            )

    def _created(self, key: str, desired: Object, replaced: Object | None) -> Change:
        note, name = "", self.done.name_of(key)
        if replaced:
            note = (
                f"the kind changes: Crossplane forgets the {identity(replaced)}"
                f" ({replaced['apiVersion']}), which lives on until the XR is deleted"
            )
        taken = (each.applied.taken.get(key) for each in self.reconciles)
        if reason := self._applied[-1].applied.rejected.get(key):
            note = f"will fail: {reason}"
        elif identity(desired) in (identity(self.state.observed[old]) for old in self._gone):
            note = "made anew, once the deleted object of that name is gone"
        elif existing := next(filter(None, taken), None):
            note = "takes over the object that has this name" + f"; {note}" * bool(note)
            fields = self._fields(name, self._differences(existing, key), is_foreign=True)
            return self._of_desired("update", key, desired, fields, note)
        found = [each for each in leaves(desired) if each.path not in _FROM_CROSSPLANE]
        change = self._of_desired("create", key, desired, self._fields(name, found), note)
        is_generated = not replaced and field(desired, "metadata", "generateName")
        return replace(change, object="") if is_generated else change

    def _differences(self, live: Object, key: str) -> list[Difference]:
        end = self._end.observed.get(key, live)
        found = [] if end is live else differences(live, end, COMPOSED_MANAGER, self._schema(end))
        return [it for it in found if not any(it.path[: len(at)] == at for at in _REFERENCES)]

    def _without_removals(self, found: Iterable[Difference]) -> list[Difference]:
        self.plan.notes.append(UNKNOWN_REMOVALS)
        return [each for each in found if each.after is not ABSENT]

    def _updated(self, key: str, desired: Object, live: Object) -> Change | None:
        found = self._differences(live, key)
        if not fieldsets.owners(live, COMPOSED_MANAGER)[0]:
            found = self._without_removals(found)
        if self.done.skipped:
            found = [
                it._replace(note="unless a skipped step sets it") if it.after is ABSENT else it
                for it in found
            ]
        name, traced = self.done.name_of(key), self.done.traced.get(key)
        fields = self._fields(name, found)
        if is_kept(desired):
            is_protected = field(desired, "metadata", "annotations", marks.PROTECT)
            why = "it is protected" if is_protected else "a protected resource or a Usage needs it"
            note = f"no longer rendered, and kept because {why}"
            return replace(removal("keep", live, key, self.secrecy, note), fields=fields)
        first = self.reconciles[0].done.traced.get(key)
        if traced and traced.waits and (not fields or (first and first.waits)):
            return self._of_desired("wait", key, desired, fields, traced.waits)
        if not fields:
            return None
        before = name_in(live, key)
        note = f'renamed from "{before}"; the object stays' if traced and before != name else ""
        if field(live, "metadata", "deletionTimestamp"):
            note = "the object is being deleted, and will then be made anew"
        return self._of_desired("update", key, desired, fields, note)

    def _of_desired(
        self, action: Action, key: str, found: Object, fields: Sequence[Field] = (), note: str = ""
    ) -> Change:
        source = location = ""
        if traced := self.done.traced.get(key):
            source = str(Position(traced.file, traced.line))
            location = str(places.in_composition(traced.step.input, traced.file, traced.line) or "")
        kind = str(found.get("apiVersion") or ""), str(found.get("kind") or "")
        name = self.secrecy.name(found)
        note = self.secrecy.text(note)
        return Change(action, self.done.name_of(key), *kind, name, source, location, fields, note)

    def _withheld(self, key: str) -> Object:
        """The document of a resource that was not sent."""
        traced = self.done.traced[key]
        for answer in self.done.answers:
            for document in answer.outcome.trace.documents if answer.step is traced.step else ():
                name = field(document.tree, "metadata", "annotations", NAME)
                if name == traced.name:
                    found: Object = to_plain(document.tree)
                    return found
        return {}

    def _schema(self, found: Object) -> Mapping[str, Any] | None:
        return self.reconciles[0].turn.around.schema(found["apiVersion"], found["kind"])

    def _fields(
        self, name: str, found: Iterable[Difference], is_foreign: bool = False
    ) -> Sequence[Field]:
        fields = []
        for each in found:
            if shown := self.secrecy.field(each, is_foreign):
                fields.append(shown)
            else:
                self.plan.uncompared.append((name, self.secrecy.path(each.path)))
        return sorted(fields, key=lambda each: each.path)


def _renames(gone: Mapping[str, Object], new: Mapping[str, Object]) -> dict[str, str]:
    """The new key for each old one that has a look-alike. The closest pairs are taken first."""
    if not gone or not new:
        return {}
    had, has = ({key: _Traits(found) for key, found in each.items()} for each in (gone, new))
    counts = Counter(traits.kind for traits in (*had.values(), *has.values()))
    scores = [
        (-score, old, key)
        for old, before in had.items()
        for key, after in has.items()
        if before.kind == after.kind
        and (score := after.likeness(before, is_only_pair=counts[after.kind] == 2)) >= _ALIKE
    ]
    pairs: dict[str, str] = {}
    for _, old, key in sorted(scores):
        if old not in pairs and key not in pairs.values():
            pairs[old] = key
    return pairs


class _Traits:
    def __init__(self, found: Object) -> None:
        self.kind = identity(found)[:2]
        external = field(found, "metadata", "annotations", marks.EXTERNAL_NAME)
        self.names = {("name", identity(found).name), ("external", external or "")}
        self.names -= {("name", ""), ("external", "")}
        content = stored.with_string_data(found) if stored.is_secret(found) else found
        self.fields = {
            leaf
            for key in content.keys() - {"apiVersion", "kind", "metadata", "status"}
            for leaf in _scalars(key, content[key])
        }

    def likeness(self, old: _Traits, is_only_pair: bool) -> float:
        if not self.fields:
            share = _ALIKE * is_only_pair
        else:
            share = len(self.fields & old.fields) / len(self.fields)
        return share + bool(self.names & old.names)


def _scalars(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _scalars(f"{path}.{key}", item)
    else:
        yield path, value
