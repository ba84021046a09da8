"""Decides which composed resources to send now. One that exists is always sent."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired import immutable
from function.compose.desired.documents import (
    Composed,
    Mistakes,
    annotations_of,
    group_kind,
    to_struct,
)
from function.compose.desired.keeping import copy_of, may_linger
from function.compose.errors import ComposeError
from function.compose.observed.managed_fields import held_struct
from function.compose.observed.marks import (
    KEPT,
    NAMES,
    PROTECT,
    TRANSIENT,
    GroupKind,
    is_of_another_kind,
)
from function.compose.observed.names import Names
from function.compose.observed.notes import WAITING, read_note, write_note
from function.compose.observed.readiness import is_ready
from function.compose.observed.shared_condition import SharedCondition, listed
from function.compose.protocol.encoding import to_text
from function.compose.protocol.response import Resource, Response
from function.wording import did_you_mean

CONDITION = "ResourcesWaiting"


class Lifecycle:
    def __init__(self, names: Names, response: Response, auto_ready: bool) -> None:
        self._names = names
        self._observed = names.request.observed
        self.response = response
        self._auto_ready = auto_ready
        self._notes: dict[str, Any] = read_note(names.request, WAITING) or {}

        self.waiting: dict[str, str] = dict(self._notes.get("resources", {}))
        """Why each resource of this step or an earlier one waits, by name."""

        self._advice: str = self._notes.get("advice", "")
        self._reason: str = self._notes.get("reason", "Waiting")
        self._unrendered: list[str] = []
        self.composed: Mapping[str, Composed] = {}
        self._keys: dict[str, str] = {}
        self._readiness: dict[str, bool] = {}
        self._take_back_mark()

    def take(self, composed: Mapping[str, Composed], keys: Mapping[str, str]) -> None:
        """`keys` has the resources of this step and earlier ones whose key is not their name."""
        self.composed, self._keys = composed, dict(keys)

    def hold(self, key: str, reason: str) -> None:
        """Has an object that is not rendered sent as it was applied."""
        name = self._names.current_name(key)
        self.waiting[name], self._keys[name] = reason, key
        self._unrendered.append(key)

    def advise(self, advice: str, reason: str = "") -> None:
        """Gives `ResourcesWaiting` a last sentence, and perhaps another reason."""
        self._advice, self._reason = advice, reason or self._reason

    def withholds(self, each: Composed) -> bool:
        return each.key not in self._observed and bool(self._reason_to_wait(each))

    def place(self, mistakes: Mistakes) -> None:
        """Puts each resource into the response, or notes why it waits."""
        if not mistakes:
            self._check_dependencies(mistakes)
        xr, resources = self._names.request.xr, self.response.resources
        for name, each in self.composed.items():
            if self.waiting:
                self.waiting.pop(name, None)
            if each.keeps:
                self.waiting[name] = each.keeps
            reason = self._reason_to_wait(each) if each.hold or each.depends_on else ""
            if reason:
                self.waiting[name] = reason
                if each.key not in self._observed:
                    continue
            try:
                struct = self._held(each) if reason else to_struct(each, xr)
                if each.immutable and not reason:
                    exists = self._exists(name)
                    immutable.check(
                        each, struct, self._observed[each.key].resource if exists else None
                    )
            except ComposeError as error:
                mistakes.add(each.document, error)
                continue
            ready = self._ready_to_send(each)
            if each.earlier:
                resources[each.key] = each.earlier._replace(struct=struct, ready=ready)
            else:
                resources[each.key] = Resource(struct, ready)
        if self._unrendered:
            self._place_unrendered()

    def _place_unrendered(self) -> None:
        names, response = self._names, self.response
        staying = set(may_linger(names, self._unrendered, response))
        for key in self._unrendered:
            if key in staying:
                is_ready_now = self._auto_ready and is_ready(self._observed[key].resource)
                ready = fnv1.READY_TRUE if is_ready_now else fnv1.READY_UNSPECIFIED
                response.resources[key] = copy_of(names, key, marked=False, ready=ready)
            else:
                del self.waiting[names.current_name(key)]

    def dependencies(self) -> Iterator[tuple[str, str]]:
        """The graph: the keys of each of this step's resources and of one that it depends on."""
        for each in self.composed.values():
            for other in each.depends_on:
                yield each.key, self._key(other)
        if self._unrendered:
            yield from (pair for pair in self._names.usages.values() if pair[0] in self._unrendered)

    def report(self) -> None:
        """Crossplane judges the XR only by the resources that it is sent."""
        response = self.response
        if not (self.waiting or self._notes or self._names.request.condition(CONDITION)):
            return
        reasons = [f"{name} {reason}" for name, reason in sorted(self.waiting.items())]
        condition = SharedCondition(self._names.request, CONDITION, (self._reason, "NothingWaits"))
        advice = f". {self._advice}" if reasons and self._advice else ""
        condition.set(response, listed(reasons) + advice)
        notes: dict[str, Any] = {}
        if self.waiting:
            response.composite = response.composite._replace(ready=fnv1.READY_FALSE)
            notes = {"resources": self.waiting, "marked": self._mark_one_unready()}
            notes |= {"advice": self._advice, "reason": self._reason} if self._advice else {}
        write_note(response, WAITING, notes)

    def _key(self, name: str) -> str:
        return self._keys.get(name, name)

    def _check_dependencies(self, mistakes: Mistakes) -> None:
        composed = self.composed
        graph = {name: each.depends_on for name, each in composed.items() if each.depends_on}
        if not graph:
            return
        earlier = {n for n in self._names.desired if self._key(n) in self.response.resources}
        known = composed.keys() | earlier | self.waiting.keys()
        advice: dict[str, str] = {}
        for name, dependencies in graph.items():
            for unknown in (other for other in dependencies if other not in known):
                if mistakes.are_shown and unknown not in advice:
                    advice[unknown] = self._advise(unknown, known - {name})
                mistakes.add(
                    composed[name].document,
                    f'it depends on "{unknown}", which neither this step nor an earlier one '
                    f"composes{advice.get(unknown, '')}",
                    advice.get(unknown, ""),
                )
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            mistakes.add(
                composed[cycle[0]].document, f"depends-on has a cycle: {' -> '.join(cycle)}"
            )

    def _advise(self, unknown: str, known: set[str]) -> str:
        marked = (annotations_of(each.tree).get(NAMES, "") for each in self.composed.values())
        histories = [to_text(mark).split(",") for mark in marked]
        for history in *histories, *self._names.desired_histories.values():
            if unknown in history[:-1]:
                return f' (it is now named "{history[-1]}")'
        return did_you_mean(unknown, known)

    def _reason_to_wait(self, each: Composed) -> str:
        if each.hold:
            return f"is held: {each.hold}"
        if self._exists(each.name):
            return ""
        each.awaited = tuple(other for other in each.depends_on if not self._is_ready(other))
        return f"waits for {', '.join(each.awaited)}" if each.awaited else ""

    def _held(self, each: Composed) -> bytes:
        """Only the marks follow the document."""
        annotations = annotations_of(each.tree)
        marks = {
            mark: to_text(annotations.get(mark, "")) or None for mark in (PROTECT, TRANSIENT, NAMES)
        }
        document = each.tree if self._exists(each.name) else None
        return held_struct(self._observed[each.key].resource, document, marks | {KEPT: None})

    def _ready_to_send(self, composed: Composed) -> int:
        if composed.ready is not None:
            return composed.ready
        if self._auto_ready and self._is_observed_ready(composed.name):
            return fnv1.READY_TRUE
        return fnv1.READY_UNSPECIFIED

    def _is_ready(self, name: str) -> bool:
        each = self.composed.get(name) or self.response.resources.get(self._key(name))
        if each and each.ready:
            return each.ready == fnv1.READY_TRUE and self._exists(name)
        return self._is_observed_ready(name)

    def _is_observed_ready(self, name: str) -> bool:
        if name not in self._readiness:
            observed = self._observed.get(self._key(name))
            self._readiness[name] = (
                observed is not None and is_ready(observed.resource) and self._exists(name)
            )
        return self._readiness[name]

    def _exists(self, name: str) -> bool:
        """Whether its own object is observed, and not one of another kind that it replaces."""
        key = self._key(name)
        if key not in self._observed:
            return False
        if each := self.composed.get(name):
            kind = group_kind(each.tree)
        elif earlier := self.response.resources.get(key):
            kind = GroupKind.parse(earlier.struct)
        else:
            return False
        return not is_of_another_kind(self._observed[key].resource, kind)

    def _mark_one_unready(self) -> dict[str, Any] | None:
        """Only a resource's readiness is sure to reach Crossplane, and the XR's own is not.

        Crossplane ignores the XR's before 1.18, and a later step on the Go SDK drops it. The mark
        goes where it misleads later steps least: on what is unready anyway, or on what waits.
        """
        resources = self.response.resources
        if not resources or any(each.ready == fnv1.READY_FALSE for each in resources.values()):
            return None
        keys = sorted(resources)
        unready = (
            key
            for key in keys
            if not resources[key].ready
            and not (key in self._observed and is_ready(self._observed[key].resource))
        )
        waiting = resources.keys() & set(map(self._key, self.waiting))
        key = next(unready, None) or min(waiting or keys)
        mark = {"name": key, "ready": resources[key].ready}
        resources[key] = resources[key]._replace(ready=fnv1.READY_FALSE)
        return mark

    def _take_back_mark(self) -> None:
        """An earlier step's mark must not keep this step's resources waiting."""
        mark, resources = self._notes.get("marked"), self.response.resources
        marked = resources.get(mark["name"]) if mark else None
        if mark and marked and marked.ready == fnv1.READY_FALSE:
            resources[mark["name"]] = marked._replace(ready=mark["ready"])
