"""What is searched for findings, and what a search gives."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from function.compose.desired.documents import Composed, nameless, with_kept_nulls
from function.compose.desired.state import DesiredState
from function.compose.engines.base import Document, Rendering
from function.compose.errors import ComposeError
from function.compose.observed.marks import KEPT, is_marked
from function.compose.observed.names import Names
from function.compose.outcome import Finding, FindingName, Read
from function.compose.protocol.encoding import to_text
from function.compose.protocol.request import Composite
from function.compose.protocol.response import Response
from function.compose.step.requirements import Lookups
from function.compose.values.layers import Layer, as_values
from function.compose.xp.facts import Facts
from function.ytt.nodes import Position, Tree

if TYPE_CHECKING:
    from function.compose.findings.templates import Templates

Path = tuple[str | int, ...]


class Flaw(NamedTuple):
    """A finding whose line may not be known yet."""

    name: FindingName
    text: str
    remedy: str
    place: Document | Position
    path: Path = ()

    resource: str = ""
    gist: str = ""
    incomplete: bool = False
    value: Any = None
    is_mistyped: bool = False

    is_fatal: bool = False
    """Whether it is so without `checks.strict`."""

    may_be_allowed: bool = True

    def of(self, kind: str, resource: str) -> Flaw:
        """As a flaw in this composed resource."""
        text, gist = f'{kind} "{resource}": {self.text}', f"{kind}: {self.text}"
        return self._replace(text=text, resource=resource, gist=gist)

    def finding(self, at: Document | Position) -> Finding:
        about = self.resource, self.incomplete, self.gist
        return Finding(self.name, self.text, self.remedy, at.file, at.line, *about)


class Resource(NamedTuple):
    """One of this step's composed resources."""

    composed: Composed

    tree: dict[Any, Tree]
    """With NULL for each null that is meant."""

    waits: bool
    """If so, any value in it may stand for one that has yet to come."""

    @property
    def kind(self) -> tuple[str, str]:
        return to_text(self.tree["apiVersion"]), to_text(self.tree["kind"])

    def flaw(
        self, name: FindingName, path: Path, text: str, remedy: str, value: Any = None
    ) -> Flaw:
        own = self.composed
        return Flaw(name, text, remedy, own.document, path, value=value).of(self.kind[1], own.name)


@dataclass
class Render:
    """A render that succeeded, and what became of it."""

    templates: Templates
    rendering: Rendering
    layers: Sequence[Layer]
    state: DesiredState
    lookups: Lookups
    response: Response
    reads: Sequence[Read]

    @property
    def names(self) -> Names:
        return self.state.names

    @property
    def xr(self) -> Composite | None:
        return self.names.request.xr

    def again(self, reads: list[Read] | None = None) -> Rendering | None:
        """By the embedded engine, with every field's line. It notes its reads in the list."""
        values = as_values(self.layers)
        facts, earlier = Facts(self.names, self.lookups, reads), self.state.earlier
        try:
            return self.templates.with_positions.render(values, facts, earlier, lambda _: None)
        except ComposeError:  # Only if the first render was the official ytt's.
            return None

    @cached_property
    def resources(self) -> list[Resource]:
        waits = self.state.waits
        return [
            Resource(each, with_kept_nulls(each), name in waits)
            for name, each in self.state.composed.items()
        ]

    @cached_property
    def xr_documents(self) -> list[Document]:
        xr = self.xr
        return nameless(self.state.documents, xr.api_version, xr.kind) if xr else []

    def observed(self, resource: Resource) -> bytes:
        """The Struct of the object that Crossplane has under the resource's key, if any."""
        found = self.names.request.observed.get(resource.composed.key)
        return found.resource if found else b""

    @cached_property
    def earlier(self) -> dict[str, str]:
        """The name of each resource that only an earlier step rendered, by key."""
        names, sent = self.names, self.response.resources
        own = {each.key for each in self.state.composed.values()} if names.desired else set()
        return {
            key: name
            for name in sorted(names.desired)
            if (key := self.state.renames.key(name)) not in own
            and key in sent
            and not (names.may_be_protected and self._is_copy(key, name))
        }

    def _is_copy(self, key: str, name: str) -> bool:
        """As of a protected resource that an overlay removed."""
        given = self.names.desired[name].resource
        return is_marked(self.response.resources[key].struct, KEPT) and not is_marked(given, KEPT)


def may_be_awaited(value: Any) -> bool:
    """Whether a template could have made this value of one that is missing."""
    return not value or (isinstance(value, str) and "none" in value.lower())
