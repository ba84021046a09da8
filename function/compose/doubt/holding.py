"""Decides what a doubt holds. Each of these is looked into only if the render gives a cause:

a `needs` that is False or empty      is unmet, if only a missing status makes it so
an object that is not rendered        is held, if some status would have it rendered
an object that would change           keeps the fields that some status would make differ
the context                           gets a note, for later steps, of what is in doubt in it
an earlier step's note                has its fields put back, after this step's overlays
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from function.compose.desired.documents import (
    PREVIOUSLY,
    UNMET,
    Composed,
    annotations_of,
    group_kind,
    position,
)
from function.compose.desired.keeping import copy_of
from function.compose.desired.lifecycle import Lifecycle
from function.compose.doubt import fields
from function.compose.doubt.sources import AWAITING_STATUS, CATCHING_UP, Doubt
from function.compose.doubt.worlds import Parts, Question, Worlds
from function.compose.engines.base import Document, Rendering
from function.compose.observed import marks
from function.compose.observed.managed_fields import applied_fields, is_surely_applied
from function.compose.observed.marks import KEPT, NAME, PREFIX, PROTECT, TRANSIENT, split_names
from function.compose.observed.notes import DOUBTS, write_note
from function.compose.protocol import structs
from function.compose.protocol.encoding import to_text
from function.compose.protocol.request import Conditions
from function.compose.xp.facts import Facts
from function.kube.fieldpath import format_path, lookup
from function.wording import some
from function.ytt.convert import from_plain, to_plain
from function.ytt.nodes import Tree
from function.ytt.what_if import Origin, Undecided, is_rest, is_unknown, known_start

_WAYS_OUT = (
    "What a status holds goes ahead once that status is back. To go ahead now, remove the "
    "resource's document, or give it transient=True."
)
_MAX_OWN_DOUBTS = 8


def hold(worlds: Worlds, rendering: Rendering, lifecycle: Lifecycle) -> None:
    """Before the resources are placed. It changes them, and tells `lifecycle` of others."""
    step, request = worlds.step, worlds.names.request
    if request.xr is None:
        return
    if not request.observed and not any(each.unmet for each in lifecycle.composed.values()):
        return
    facts = worlds.reads()
    if facts.asked or step.values or step.requirements or DOUBTS.encode() in request.context:
        _Holding(worlds, Parts(rendering, worlds.names), lifecycle).run(facts)


class _Change(NamedTuple):
    """A resource that would change, as it is to be sent, and the fields that keep their values."""

    resource: Composed
    applied: dict[Any, Tree]
    tree: dict[Any, Tree]
    paths: tuple[fields.Path, ...] = ()
    origins: tuple[Origin, ...] = ()


class _Holding:
    def __init__(self, worlds: Worlds, real: Parts, lifecycle: Lifecycle) -> None:
        self._worlds, self._real, self._lifecycle = worlds, real, lifecycle
        self._composed, self._response = lifecycle.composed, lifecycle.response
        self._doubts, self._names, self._request = worlds.doubts, worlds.names, worlds.names.request
        self._note = dict(self._doubts.note)

    def run(self, facts: Facts) -> None:
        doubts = self._doubts
        doubts.desired.update(self._composed, self._names.desired, self._lifecycle.waiting)
        indirect = set(self._indirect_reads())
        reads_status = ("request", "xr") in indirect or self._worlds.program.may_read_xr_status
        doubts.may_read_others = reads_status and bool(self._dropped or self._names.desired)
        if ("request", "xr") in facts.asked | indirect:
            self._compare_status()

        def met(reads: set[tuple[str, str]]) -> Doubt | None:
            return next(doubts.read_by(sorted(reads | indirect)), None)

        if facts.gaps and any(each.unmet for each in self._composed.values()):
            self._hold_for_needs()
        if not self._request.observed:
            return
        if self._dropped and (doubt := met(facts.asked)):
            self._hold_dropped(doubt)
        if doubt := met(facts.gaps):
            self._keep_fields(doubt)
        may_write = self._worlds.program.names_context or self._real.context
        if may_write and (doubt := met(facts.asked)):
            self._note_context(doubt)
        if doubts.note:
            self._follow_earlier_steps()
        if absent := {*self._note.pop("absent", ()), *facts.absent()} - doubts.desired:
            self._note["absent"] = sorted(absent)
        write_note(self._response, DOUBTS, self._note)

    def _indirect_reads(self) -> Iterator[tuple[str, str]]:
        """What the layers of values read, and what a requirement's selector does."""
        for layer in self._worlds.layers:
            if layer.source == "Environment":
                yield "request", "environment"
            elif layer.origin[:1] == ("status",):
                yield ("required", layer.requirement) if layer.requirement else ("request", "xr")
        if self._doubts.selected_by_status:
            yield "request", "xr"

    def _compare_status(self) -> None:
        """What the templates read of the XR's status is what the last reconcile wrote."""
        xr, doubts = self._request.xr, self._doubts
        assert xr
        written = structs.child(structs.fields(self._response.composite.struct), "status")
        observed = structs.child(xr.fields, "status")
        doubts.written_status.update(self._real.status)
        for key, value in written.items():
            if key != "conditions" and observed.get(key) != value:
                new, old = structs.plain(value), structs.at(observed, [key])
                for path, there in fields.differences(old, new, ("status", key)):
                    if there is not None:
                        doubts.of_status.append(CATCHING_UP._replace(path=path))

    @cached_property
    def _dropped(self) -> dict[str, str]:
        """The keys of the objects that no step has rendered until now, by name."""
        names, sent = self._names, {each.key for each in self._composed.values()}
        keys = set(self._request.observed).difference(sent, self._response.resources, names.usages)
        return {
            names.current_name(key): key
            for key in sorted(keys)
            if not (names.is_marked(key, TRANSIENT) or names.is_marked(key, KEPT))
        }

    def _hold_for_needs(self) -> None:
        """A need is unmet if it is False or empty only for want of a status."""
        pending = {name: each for name, each in self._composed.items() if each.unmet}

        def hold(each: Composed, others: Any) -> None:
            unmet = [to_text(k) for k, n in (each.unmet or {}).items() if lookup(others, [k]) != n]
            if unmet:
                each.hold = f"{each.hold + ',' if each.hold else 'waiting for'} {', '.join(unmet)}"

        with suppress(Undecided):
            for world in self._worlds.explore("needs", self._real):
                for name in pending.keys() & world.named.keys():
                    hold(pending.pop(name), annotations_of(world.named[name].tree).get(UNMET))
                if not pending:
                    break
        for each in pending.values():
            hold(each, None)

    def _hold_dropped(self, doubt: Doubt) -> None:
        dropped = dict(self._dropped)
        try:
            for world in self._worlds.explore("deletion", self._real):
                for document, name in self._matches(world, dropped):
                    named = annotations_of(document.tree).get(NAME, document.tree)
                    origins = self._worlds.origins(named, world, document)
                    self._hold(dropped.pop(name), _because(origins, doubt))
                if not dropped:
                    break
        except Undecided:
            for key in dropped.values():
                self._hold(key, _cannot_tell(doubt))

    def _matches(self, world: Parts, dropped: Mapping[str, str]) -> Iterator[tuple[Document, str]]:
        """Each document of a world with the names of the dropped objects that it could be for."""
        previous: Tree = None
        for document in world.documents:
            tree, annotations = document.tree, annotations_of(document.tree)
            # After a document that stands for any number of them, a rest adds nothing.
            is_more = is_rest(tree) and bool(previous) and is_unknown(_name(previous))
            previous, name = tree, _name(tree)
            if is_more or name is None or annotations.get(TRANSIENT) in (True, "true", "True"):
                continue
            if not is_unknown(name):
                aliases = name, *split_names(to_text(str(annotations.get(PREVIOUSLY) or "")))
                yield from ((document, alias) for alias in aliases if alias in dropped)
                continue
            kind = tree.get("kind") if isinstance(tree, dict) else name
            for other in [each for each in dropped if each.startswith(known_start(name))]:
                if is_unknown(kind) or self._names.header(dropped[other]).kind in (kind, ""):
                    yield document, other

    def _hold(self, key: str, because: str) -> None:
        name = self._names.current_name(key)
        self._doubts.desired.add(name)
        self._lifecycle.hold(key, f"is held: it is not rendered {because}")
        self._note_fields(name, [()], because)

    def _note_fields(self, name: str, paths: Iterable[fields.Path], because: str) -> None:
        noted = to_plain([list(path) for path in sorted(set(map(fields.before_lists, paths)))])
        self._note["fields"] = self._note.get("fields", {}) | {name: noted}
        self._lifecycle.advise(_WAYS_OUT, AWAITING_STATUS if CATCHING_UP.why in because else "")

    def _applied(self, each: Composed) -> Tree | None:
        """None if it has no object, or is sent as it was applied anyway."""
        observed = self._request.observed.get(each.key)
        if observed is None or each.hold or TRANSIENT in annotations_of(each.tree):
            return None
        if marks.is_of_another_kind(observed.resource, group_kind(each.tree)):
            return None
        return from_plain(applied_fields(observed.resource, each.tree, {}, or_all=True))

    def _keep_fields(self, doubt: Doubt) -> None:
        observed = self._request.observed
        changed = {
            name: _Change(each, applied, each.tree)
            for name, each in self._composed.items()
            if each.key in observed
            and not is_surely_applied(observed[each.key].resource, each.tree)
            and (applied := self._applied(each))
            and _alters(each.tree, applied)
        }
        details = dict(self._request.message.observed.composite.connection_details)
        sent = dict(self._response.composite.details)
        if all(sent.get(key) == value for key, value in details.items()):
            details = {}
        if not changed and not details:
            return
        try:
            kept = self._restore(changed, details)
            own = [
                name
                for name, change in kept.items()
                if any(getattr(source, "subject", "") == name for source, _ in change.origins)
                and not self._has_only_lost_its_status(change.resource)
            ]
            for name in own[:_MAX_OWN_DOUBTS]:
                del kept[name]
                kept |= self._restore({name: changed[name]}, {}, believed=name)
        except Undecided:
            self._keep_details(details, list(details))
            for name, (each, *_) in changed.items():
                each.hold = f"it would change {_cannot_tell(doubt)}"
                self._note_fields(name, [()], each.hold)
            return
        for name, (each, _, tree, paths, origins) in kept.items():
            shown, because = some(list(map(_path_text, paths))), _because(origins, doubt)
            each.tree, each.keeps = tree, f"keeps its {shown} {because}"
            self._note_fields(name, paths, because)

    def _restore(
        self, changed: Mapping[str, _Change], details: Mapping[str, bytes], believed: str = ""
    ) -> dict[str, _Change]:
        """Those of which a field keeps its value."""
        kept: dict[str, _Change] = {}
        pending = dict(changed)
        for world in self._worlds.explore("fields", self._real, believed):
            for name, document in _counterparts(world, changed, self._worlds.program.tells_reads):
                if name not in pending:
                    continue
                each, applied, tree, paths, origins = kept.get(name) or pending[name]
                found: dict[fields.Path, Any] = {}
                tree = fields.restored(tree, _as_sent(document.tree, tree), applied, found)
                if found:
                    more = [
                        o for value in found.values() for o in self._worlds.origins(value, world)
                    ]
                    kept[name] = _Change(each, applied, tree, (*paths, *found), (*origins, *more))
                    if not _alters(tree, applied):
                        del pending[name]
            if details:
                differ = dict(fields.differences(self._real.details, world.details))
                self._keep_details(details, [k for k in details if (k,) in differ or () in differ])
            elif not pending:
                break
        return dict(sorted(kept.items()))

    def _keep_details(self, observed: Mapping[str, bytes], keys: Iterable[str]) -> None:
        response = self._response
        details = dict(response.composite.details) | {key: observed[key] for key in keys}
        response.composite = response.composite._replace(details=tuple(sorted(details.items())))

    def _has_only_lost_its_status(self, each: Composed) -> bool:
        """One that never started must take an edit of what it falls back on, or it never will."""
        struct = self._request.observed[each.key].resource
        has_started = marks.Header.parse(struct).annotation(marks.CREATED)
        return bool(has_started) and not Conditions.of(struct).types

    def _note_context(self, doubt: Doubt) -> None:
        found: dict[tuple[str, ...], Doubt] = {}
        question: Question
        for question in "deletion", "fields":
            try:
                for world in self._worlds.explore(question, self._real):
                    for each in self._worlds.dependent(self._real.context, world.context, world):
                        found[each.path] = each._replace(is_missing=question == "fields")
            except Undecided:
                found[()] = doubt._replace(path=(), is_missing=question == "fields")
        noted = [
            {"subject": subject, "why": why, "path": list(path), "isMissing": is_missing}
            for subject, why, path, is_missing in found.values()
        ]
        if noted:
            self._note["context"] = [*self._note.get("context", ()), *noted]

    def _follow_earlier_steps(self) -> None:
        """What they hold has the overlays' edits already. And they may have been misled.

        A step cannot know that a later one renders a resource of which it finds no object. So
        while that is created, or takes its new name, nothing goes and their resources stay.
        """
        names, note, resources = self._names, self._doubts.note, self._response.resources
        for name, paths in note.get("fields", {}).items():
            each = self._composed.get(name)
            if each and each.earlier and (applied := self._applied(each)):
                each.keeps = self._lifecycle.waiting.get(name, "")
                for path in map(from_plain, paths):
                    each.tree = _put_back(each.tree, applied, path)
        late = [name for name in note.get("absent", ()) if name in self._composed]
        if not late:
            return
        because = f"while an earlier step cannot see {some(late)}"
        for name, key in self._dropped.items():
            if name not in self._lifecycle.waiting:
                self._hold(key, because)
        if all(self._lifecycle.withholds(self._composed[name]) for name in late):
            return
        for name in sorted(names.desired):
            key, each = names.desired_key(name), self._composed.get(name)
            if key not in self._request.observed or names.is_marked(key, TRANSIENT):
                continue
            if each and each.earlier:
                each.hold = each.hold or f"it takes no edits {because}"
            elif key in resources and not each:
                resources[key] = resources[key]._replace(struct=copy_of(names, key, False).struct)


def _name(tree: Tree) -> str | None:
    """A document's name, which is unknown if its annotations are. None if it has none."""
    for key in "metadata", "annotations", NAME:
        if not isinstance(tree, dict):
            break
        tree = tree.get(key) or next(filter(is_unknown, tree), None)
    else:
        return to_text(tree) if type(tree) is str else None
    return tree if is_unknown(tree) else None


def _counterparts(
    world: Parts, resources: Mapping[str, _Change], knows_lines: bool
) -> Iterator[tuple[str, Document]]:
    """A document whose name is unknown may be any that the same lines rendered."""
    for name, document in world.named.items():
        if name in resources:
            yield name, document
        elif is_unknown(name):
            for other, (each, *_) in resources.items():
                if (
                    position(each.document) == position(document)
                    if knows_lines
                    else other.startswith(known_start(name))
                ):
                    yield other, document


def _as_sent(tree: Tree, real: dict[Any, Tree]) -> Tree:
    """A world's document, with the marks of the real one in the place of our annotations."""
    given = annotations_of(tree)
    annotations = {key: given[key] for key in given if not str(key).startswith(PREFIX)}
    annotations |= {k: v for k, v in annotations_of(real).items() if str(k).startswith(PREFIX)}
    if PROTECT in given and PROTECT not in annotations:
        annotations[PROTECT] = given[PROTECT]
    is_absent = not annotations and "annotations" not in real["metadata"]
    return {
        **tree,
        "metadata": {**tree["metadata"], "annotations": None if is_absent else annotations},
    }


def _alters(tree: dict[Any, Tree], applied: dict[Any, Tree]) -> bool:
    """Crossplane keeps an object's name, whatever it is sent."""
    names = {key: applied["metadata"].get(key) for key in ("name", "namespace")}
    return not fields.is_same({**tree, "metadata": {**tree["metadata"], **names}}, applied)


def _put_back(tree: Tree, applied: Tree, path: list[str]) -> Tree:
    if not path:
        return applied
    level = tree if isinstance(tree, dict) else {}
    return {**level, path[0]: _put_back(level.get(path[0]), lookup(applied, path[:1]), path[1:])}


def _because(origins: Iterable[Origin], otherwise: Doubt) -> str:
    """Such as `while vpc has no status (the templates read its status.id)`."""
    source, path = next(iter(origins), Origin(otherwise))
    assert isinstance(source, Doubt)
    read = f" (the templates read {_path_text(path)})" if path else ""
    return f"while {source.subject} {source.why}{read}"


def _path_text(path: fields.Path) -> str:
    return format_path(to_plain(list(path)))


def _cannot_tell(doubt: Doubt) -> str:
    return f"while {doubt.subject} {doubt.why}, and the function cannot tell whether that is why"
