"""What is in doubt: composed and required objects, parts of the context, and the XR's status."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

from function.compose.observed.marks import KEPT, is_marked
from function.compose.observed.names import Names
from function.compose.observed.notes import DOUBTS, read_note
from function.compose.observed.readiness import has_own_rule, is_ready
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain
from function.compose.protocol.request import Conditions
from function.compose.step.input import Requirement
from function.compose.step.requirements import Lookups
from function.kube.fieldpath import lookup, parse_path
from function.kube.objects import group_of, identity

AWAITING_STATUS = "AwaitingStatus"
"""The reason of `ResourcesWaiting` in the one reconcile that the XR's status gets to catch up."""

Path = tuple[str, ...]

_AT_PROVIDER = "status", "atProvider"
# In the spec of a managed resource or an XR, both of which always get a Ready condition.
_SIGNS_OF_CROSSPLANE = ("forProvider", "crossplane", "compositionRef", "resourceRefs")


class Doubt(NamedTuple):
    """Such as `vpc`, `is not ready`, and the part of it that cannot be believed."""

    subject: str
    why: str
    path: Path = ("status",)

    is_missing: bool = False
    """Whether a value that is there counts as missing too, since it was made from one that is."""


CATCHING_UP = Doubt("the XR's status", "has yet to catch up")


def doubt_of(subject: str, struct: bytes) -> Doubt | None:
    top = structs.fields(struct)
    spec, status = structs.child(top, "spec"), structs.child(top, "status")
    if is_ready(struct):
        has_lost_it = "forProvider" in spec and not structs.child(status, "atProvider")
        return Doubt(subject, "reports nothing", _AT_PROVIDER) if has_lost_it else None
    if _is_empty(status):
        return Doubt(subject, "has no status")
    api_version, kind = structs.type_of(struct)
    can_be_ready = (
        Conditions.of(struct).types.keys() & {"Ready", "Synced"}
        or has_own_rule(group_of(api_version), kind)
        or spec.keys() & _SIGNS_OF_CROSSPLANE
    )
    return Doubt(subject, "is not ready") if can_be_ready else None


def _is_empty(status: structs.Fields) -> bool:
    return all(structs.plain(value) in (None, [], {}) for value in status.values())


class Doubts:
    """For one step of one reconcile. Each is worked out when it is first asked for."""

    def __init__(self, names: Names, lookups: Lookups, given: Mapping[str, Requirement]) -> None:
        self._names, self._lookups = names, lookups
        self._request = names.request
        self._of_resources: dict[str, Doubt | None] = {}
        self.note: dict[str, Any] = read_note(self._request, DOUBTS) or {}

        self.desired: set[str] = set()
        """The names that a step renders, or would if it were not for a doubt."""

        self.may_read_others = True
        """Whether it may read what another step wrote in the XR's status. Few need pay for that."""

        self.of_status: list[Doubt] = []
        """The parts of the XR's status that differ from what is being written to them."""

        self.written_status: set[str] = set()
        """The keys of the XR's status that this step writes, and so can trace to a doubt."""

        self.of_selectors: dict[str, Doubt] = {}
        """The templates' lookups that would select something else if it were not for a doubt."""

        self.selected_by_status = {
            key
            for key, requirement in given.items()
            if any(parse_path(path)[0] == "status" for path in requirement.xr_paths)
        }
        """The input's requirements that select by a field of the XR's status."""

    def of_resource(self, name: str) -> Doubt | None:
        """One that exists counts as desired, since a later step may render it.

        If an edit removed it, it is gone in the next reconcile, and is then believed.
        """
        observed = self._names.observed.get(name)
        if observed is None:
            return Doubt(name, "does not exist", ()) if name in self.desired else None
        if name not in self._of_resources:
            struct = observed.resource
            doubt = doubt_of(name, struct)
            is_kept = doubt and name not in self.desired and is_marked(struct, KEPT)
            self._of_resources[name] = None if is_kept else doubt
        return self._of_resources[name]

    def of_connection(self, name: str) -> Doubt | None:
        if (doubt := self.of_resource(name)) and doubt.path != _AT_PROVIDER:
            return doubt
        observed = self._names.observed.get(name)
        if observed is None or observed.connection_details:
            return None
        spec = structs.child(structs.fields(observed.resource), "spec")
        is_due = spec.keys() & {"writeConnectionSecretToRef", "publishConnectionDetailsTo"}
        return Doubt(name, "has no connection details") if is_due else None

    def of_selector(self, key: str) -> Doubt | None:
        if key in self.selected_by_status:
            for doubt in self.read_by([("request", "xr")]):
                return doubt._replace(path=())
        return self.of_selectors.get(key)

    def of_required(self, key: str) -> list[Doubt | None]:
        """For each of its objects."""
        doubts = []
        for found in self._lookups.objects(key) or ():
            # Its data and its managedFields can be large, and say nothing of its readiness.
            head = {part: found.get(part) for part in ("apiVersion", "kind", "spec", "status")}
            head["metadata"] = {
                part: lookup(found, ("metadata", part))
                for part in ("generation", "deletionTimestamp")
            }
            doubts.append(doubt_of(str(identity(found)), encode_plain(head)))
        return doubts

    @cached_property
    def of_context(self) -> list[Doubt]:
        return [
            Doubt(each["subject"], each["why"], tuple(each["path"]), each["isMissing"])
            for each in self.note.get("context", ())
        ]

    @cached_property
    def of_xr(self) -> Doubt | None:
        """Of the part of the XR's status that only another step can be writing.

        That is a reconcile behind the resources. So when the last of them has recovered, it gets
        one more reconcile. It cannot wait for the XR to be ready, as a hold prevents that.
        """
        xr = self._request.xr
        if xr is None or not self._request.observed:
            return None
        conditions = self._request.conditions
        if not conditions.types and _is_empty(structs.child(xr.fields, "status")):
            return Doubt("the XR", "has no status")
        is_ready = conditions.text("Ready") == "True"
        if not conditions.types or (is_ready and not self.may_read_others):
            return None
        # It stays ready while a resource reports nothing, or is marked ready whatever it reports.
        for name, why, *_ in filter(None, map(self.of_resource, sorted(self._names.observed))):
            return Doubt("the XR", f"composes {name}, which {why}" if is_ready else "is not ready")
        has_waited = conditions.text("ResourcesWaiting", "reason") == AWAITING_STATUS
        return None if is_ready or has_waited else CATCHING_UP

    def read_by(self, asked: Iterable[tuple[str, str]]) -> Iterator[Doubt]:
        """The doubts that some of a render's reads met."""
        for section, name in asked:
            doubts: Iterable[Doubt | None] = ()
            if section in ("observed", "ready"):
                doubts = [self.of_resource(name)]
            elif section == "connection":
                doubts = [self.of_connection(name)]
            elif section == "required":
                doubts = [self.of_selector(name), *self.of_required(name)]
            elif section == "names":
                doubts = map(self.of_resource, self.desired.difference(self._names.observed))
            elif name == "xr":
                doubts = self.of_status or [self.of_xr]
            elif name in ("context", "environment"):
                doubts = self.of_context
            yield from filter(None, doubts)
