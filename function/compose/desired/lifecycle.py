"""Decides which composed resources to send now. One that exists is always sent."""

from __future__ import annotations

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired.documents import Composed, Mistakes, to_struct
from function.compose.errors import ComposeError, did_you_mean
from function.compose.observed.managed_fields import held_struct
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Request
from function.compose.protocol.response import Resource, Response
from function.compose.readiness import is_ready

CONDITION = "ResourcesWaiting"

# A withheld resource is invisible to later steps, so the context names it for those that are ours.
_CONTEXT_KEY = "ytt.fn.crossplane.io/waiting"
_SHOWN_REASONS = 20


class Lifecycle:
    def __init__(self, request: Request, response: Response, auto_ready: bool) -> None:
        self._request = request
        self._response = response
        self._auto_ready = auto_ready
        self._notes: Any = {}
        if _CONTEXT_KEY.encode() in request.context:
            self._notes = structs.at(structs.fields(request.context), (_CONTEXT_KEY,)) or {}
        self._waiting: dict[str, str] = dict(self._notes.get("resources", {}))
        self._readiness: dict[str, bool] = {}
        self._take_back_mark()

    def check_dependencies(self, composed: Mapping[str, Composed], mistakes: Mistakes) -> None:
        graph = {name: each.depends_on for name, each in composed.items() if each.depends_on}
        if not graph:
            return
        known = composed.keys() | self._response.resources.keys() | self._waiting.keys()
        for name, dependencies in graph.items():
            for unknown in (other for other in dependencies if other not in known):
                mistakes.add(
                    composed[name].document,
                    f'it depends on "{unknown}", which neither this step nor an earlier one '
                    f"composes{did_you_mean(unknown, known - {name})}",
                )
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            mistakes.add(
                composed[cycle[0]].document, f"depends-on has a cycle: {' -> '.join(cycle)}"
            )

    def place(self, composed: Mapping[str, Composed], mistakes: Mistakes) -> None:
        """Puts each resource into the response, or notes why it waits."""
        request, resources = self._request, self._response.resources
        for name, each in composed.items():
            if self._waiting:
                self._waiting.pop(name, None)
            if each.hold:
                self._waiting[name] = f"is held: {each.hold}"
                if name not in request.observed:
                    continue
            elif each.depends_on and name not in request.observed:
                unready = [
                    other for other in each.depends_on if not self._is_ready(other, composed)
                ]
                if unready:
                    self._waiting[name] = f"waits for {', '.join(unready)}"
                    continue
            try:
                if each.hold:
                    struct = held_struct(each.tree, request.observed[name].resource)
                else:
                    struct = to_struct(each, request.xr)
            except ComposeError as error:
                mistakes.add(each.document, error)
                continue
            details = each.earlier.details if each.earlier else ()
            resources[name] = Resource(struct, self._ready_to_send(each), details)

    def report(self) -> None:
        """Crossplane judges the XR only by the resources that it is sent."""
        response = self._response
        if self._notes:
            response.context = structs.without(response.context, _CONTEXT_KEY)
        if not self._waiting:
            if self._request.condition(CONDITION):
                response.set_condition(CONDITION, False, "NothingWaits", "")
            return
        response.composite = response.composite._replace(ready=fnv1.READY_FALSE)
        reasons = [f"{name} {reason}" for name, reason in sorted(self._waiting.items())]
        if len(reasons) > _SHOWN_REASONS:
            reasons[_SHOWN_REASONS:] = [f"and {len(reasons) - _SHOWN_REASONS} more"]
        response.set_condition(CONDITION, True, "Waiting", "; ".join(reasons))
        notes = {"resources": self._waiting, "marked": self._mark_one_unready()}
        response.context = structs.merge(response.context, encode_plain({_CONTEXT_KEY: notes}))

    def _ready_to_send(self, composed: Composed) -> int:
        if composed.ready is not None:
            return composed.ready
        if composed.earlier:
            return self._response.resources[composed.name].ready
        if self._auto_ready and self._is_observed_ready(composed.name):
            return fnv1.READY_TRUE
        return fnv1.READY_UNSPECIFIED

    def _is_ready(self, name: str, composed: Mapping[str, Composed]) -> bool:
        each, earlier = composed.get(name), self._response.resources.get(name)
        stated = each.ready if each else None
        if stated is None and earlier and (each is None or each.earlier):
            stated = earlier.ready
        if stated:
            return stated == fnv1.READY_TRUE and name in self._request.observed
        return self._is_observed_ready(name)

    def _is_observed_ready(self, name: str) -> bool:
        if name not in self._readiness:
            observed = self._request.observed.get(name)
            self._readiness[name] = observed is not None and is_ready(observed.resource)
        return self._readiness[name]

    def _mark_one_unready(self) -> dict[str, Any] | None:
        """Before 1.18 Crossplane ignores the XR's own readiness, and only a resource's can stop it.

        A request does not give the version. One that old has no capabilities, and a v1 XR.
        """
        request, resources = self._request, self._response.resources
        if request.message.meta.capabilities or not request.xr:
            return None
        if "compositionRef" not in request.xr.spec or not resources:
            return None
        for name, resource in resources.items():
            if resource.ready == fnv1.READY_FALSE:
                return None
            if not resource.ready and not self._is_observed_ready(name):
                return None
        name = min(resources.keys() & self._waiting.keys() or resources)
        mark = {"name": name, "ready": resources[name].ready}
        resources[name] = resources[name]._replace(ready=fnv1.READY_FALSE)
        return mark

    def _take_back_mark(self) -> None:
        """An earlier step's mark must not keep this step's resources waiting."""
        mark, resources = self._notes.get("marked"), self._response.resources
        if mark and mark["name"] in resources:
            resources[mark["name"]] = resources[mark["name"]]._replace(ready=mark["ready"])
