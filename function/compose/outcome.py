"""What running one request gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple

from function.compose.artifacts import Wanted
from function.compose.errors import Cause, Stop
from function.errors import Position

Label = Literal[
    "success",
    "waiting",
    "fatal",
    # Only the server gives these.
    "timeout",
    "memory",
    "crash",
    "overloaded",
    "rate_limited",
    "cancelled",
]

FindingName = Literal[
    "schema",
    "null-item",
    "unknown-annotation",
    "unknown-requirement",
    "duplicate-object",
    "invalid-label",
    "foreign-annotation",
    "ignored-field",
    "changed-kind",
    "unrendered-file",
    "forgotten-rename",
    "no-namespace",
    "deprecated-version",
    # Only `check` finds this.
    "xrd-drift",
    # Only a simulation finds these.
    "stuck",
    "unsettled",
    "lost-status",
    "order-dependent",
    "dangling-reference",
    "deletion-order",
    "immutable-field",
]


class ExplainedValue(NamedTuple):
    """A leaf of `data.values`, such as `image.tag`, and the layer that set it."""

    path: str
    value: Any
    layer: str


class Finding(NamedTuple):
    """A likely mistake in something that renders."""

    name: str
    message: str
    remedy: str
    file: str = ""
    line: int = 0
    resource: str = ""
    """The name of the composed resource that it is about, if any."""

    incomplete: bool = False
    """Whether a later step could still supply what is missing."""

    gist: str = ""
    """The message without the names of the resource and the XR, if it has them."""

    place: Position | None = None
    """On the user's machine, if a command knows where the template lies."""

    is_inline: bool = False
    """Whether `place` is in the Composition itself."""

    is_of_xr: bool = False
    """Whether it says that the API server would refuse the XR."""

    @property
    def text(self) -> str:
        return f"{self.message}; {self.remedy}"

    @property
    def aside(self) -> str:
        """Follows the text wherever the template's name stands before it."""
        return f" ({self.file}:{self.line} is {self.place})" if self.is_inline else ""

    @property
    def cause(self) -> Cause:
        return Cause(self.text, ((self.file, self.line),), self.name, advice=self.remedy)

    def redacted(self, hide: Callable[[str], str]) -> Finding:
        message, remedy, gist = map(hide, (self.message, self.remedy, self.gist))
        return self._replace(message=message, remedy=remedy, gist=gist)

    def __str__(self) -> str:
        place = str(Position(self.file, self.line))
        return ": ".join(filter(None, (place, self.name, self.text + self.aside)))


class Unchecked(NamedTuple):
    """What the check of schemas had to pass over."""

    kinds: frozenset[str] = frozenset()
    """Those with no schema, each as `Bucket (example.org/v1)`."""

    rules: frozenset[str] = frozenset()
    """The CEL rules that could not be evaluated."""


@dataclass(frozen=True)
class Rendered:
    """A composed resource's document, whether it was sent or withheld."""

    key: str
    """What Crossplane knows the resource by."""

    file: str
    line: int

    waits: str = ""
    """Such as `waits for vpc`, or `is held: waiting for the VPC's ID`."""

    hold: str = ""
    depends_on: tuple[str, ...] = ()

    awaited: tuple[str, ...] = ()
    """Those of `depends_on` that keep it from being created."""


class Read(NamedTuple):
    """Something that a template asked of `xp`, whether or not it was there."""

    section: str
    name: str
    path: tuple[str | int, ...]
    file: str
    line: int

    explicit: bool
    """Whether `xp` was given the whole path. If not, the template went on from what `xp` gave."""

    callers: tuple[tuple[str, int], ...] = ()
    """For a read in a template's own function: the places of the calls, innermost first."""


@dataclass(frozen=True, slots=True)
class Trace:
    """What a render did, for the commands that explain it."""

    resources: Mapping[str, Rendered] = field(default_factory=dict)

    reads: Sequence[Read] = ()
    """The official ytt cannot tell these."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    """The templates, by their paths in the ytt directory."""

    documents: Sequence[Any] = ()
    """All that the templates rendered. Under the embedded engine each is a `ytt.Document`."""

    stop: Stop | None = None
    """Of the error that made the result Fatal, if one did."""


ALL_CHECKED, _UNTRACED = Unchecked(), Trace()


@dataclass(slots=True)  # It is filled in as the call goes.
class Outcome:
    """A response, and what logs and metrics say of it. None of that holds a secret.

    A worker tells the server `wanted`, and the fields that are not keyword-only.
    """

    response: bytes

    label: Label
    """`waiting` while Crossplane has yet to deliver a requirement."""

    xr: str = ""
    """`Kind/name` or `Kind/namespace/name`. Empty in an Operation."""

    tag: str = ""

    message: str = ""
    """The text of the Fatal result."""

    prints: tuple[str, ...] = ()

    was_cached: bool | None = None
    """Whether the templates were already compiled. None if the request ended before that."""

    composition: str = ""
    """The name of the Composition, if the XR says."""

    templates: str = ""
    """The digest of the step's templates and libraries. Empty if the request ended before that."""

    artifact: str = ""
    """The reference of the artifact that they came from, if any."""

    warning: str = ""
    """For the operator's log."""

    _: KW_ONLY

    wanted: tuple[Wanted, ...] = ()
    """Artifacts to fetch and run the request again with. Until then the response is Fatal."""

    values: tuple[ExplainedValue, ...] = ()

    remains: object = field(default=None, repr=False, compare=False)
    """What the render built, so that it is freed after the response has left, and not before."""

    findings: tuple[Finding, ...] = ()

    unchecked: Unchecked = ALL_CHECKED

    trace: Trace = _UNTRACED
