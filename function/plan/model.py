"""A plan, as data. No secret is left in it, so a report may print all of it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from function.kube.objects import Identity, Object, identity

Action = Literal["delete", "unknown", "keep", "create", "update", "wait"]
ACTIONS: tuple[Action, ...] = ("delete", "unknown", "keep", "create", "update", "wait")
"""The gravest first."""

STATUS = "(status)"
CONNECTION_DETAILS = "(connection details)"
"""The names of changes to the XR itself."""

RESOURCES = "(resources)"
"""Stands for all that an XR composes, where that cannot be planned."""

SECRET = "(secret)"

HIDDEN = "(hidden)"
"""In place of an old value that may have come from a secret."""


class Field(NamedTuple):
    """`before` and `after` may be `ABSENT`. A secret one is `SECRET`."""

    path: str
    before: Any
    after: Any
    is_secret: bool = False
    note: str = ""


@dataclass(frozen=True, slots=True)
class Change:
    action: Action

    name: str
    """What the templates call the resource."""

    api_version: str
    kind: str

    object: str = ""
    """`namespace/name` or `name`. Empty if Crossplane has yet to make one up."""

    source: str = ""
    """`file:line` of its template."""

    location: str = ""
    """The same line in the Composition's own file, if the template is written there."""

    fields: Sequence[Field] = ()
    note: str = ""

    renamed_to: str = ""
    """The name of a new resource that looks like this one."""

    cloud_stays: bool = False
    """Whether the policies of an object that is deleted leave the cloud's resource."""


def object_name(found: Object) -> str:
    """As a `Change` has it."""
    _, _, namespace, name = identity(found)
    return f"{namespace}/{name}" if namespace and name else str(name)


class Condition(NamedTuple):
    type: str
    before: str | None
    after: str


@dataclass(slots=True)
class XRPlan:
    api_version: str
    kind: str
    namespace: str
    name: str
    composition: str

    claim: str | None = None
    """`namespace/name`."""

    parent: Identity | None = None
    """The XR that composes it."""

    path: str = ""
    """The names of the resources that lead to it from the top of its tree, with slashes."""

    is_new: bool = False
    is_paused: bool = False
    is_deleting: bool = False
    is_unsynced: bool = False

    pinned: str | None = None
    """The revision that the XR stays on."""

    fatal: str | None = None
    changes: list[Change] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    uncompared: list[tuple[str, str]] = field(default_factory=list)
    """The name and path of each field that a saved plan has only a digest of."""

    notes: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        label = str(Identity("", self.kind, self.namespace, self.name))
        return f"{label} (claim {self.claim})" if self.claim else label


@dataclass(frozen=True)
class Plan:
    origin: str
    xrs: Sequence[XRPlan]
    notes: Sequence[str] = ()

    unmatched: Sequence[str] = ()
    """The Compositions that reach no XR, and may be meant to."""

    is_partial: bool = False
    """Whether the edit may reach XRs that a saved plan does not hold."""

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(change.action for xr in self.xrs for change in xr.changes)
        actions: tuple[Action, ...] = "create", "update", "delete", "keep", "wait", "unknown"
        return {
            "xrs": len(self.xrs),
            **{action: counts[action] for action in actions},
            "fatal": sum(xr.fatal is not None for xr in self.xrs),
        }

    @property
    def may_delete(self) -> bool:
        summary = self.summary
        return bool(summary["delete"] or summary["unknown"])

    def fails(self, on: str) -> bool:
        """For `--fail-on`. What a plan could not check counts as a failure."""
        if self.may_delete or self.unmatched or self.is_partial:
            return True
        changes = (change for xr in self.xrs for change in xr.changes)
        may_change = any(each.fields or each.action not in ("keep", "wait") for each in changes)
        return on == "change" and (may_change or any(xr.uncompared for xr in self.xrs))
