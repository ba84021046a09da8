"""The documents that are not composed resources: the XR's own, and the meta kinds."""

from __future__ import annotations

from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import Field, field_validator

from function.compose.desired.documents import (
    READY,
    Mistakes,
    annotations_of,
    check_ours,
    less_xr_marks,
    read_ready,
)
from function.compose.engines.base import Document
from function.compose.errors import ComposeError
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode, to_text
from function.compose.protocol.request import Composite, Request
from function.compose.protocol.response import CROSSPLANES_CONDITIONS, OUR_CONDITIONS, Response
from function.compose.step.input import M, Model, Name, Selection, validate
from function.compose.step.requirements import Lookups
from function.kube.fieldpath import lookup
from function.validation import describe_type
from function.wording import did_you_mean
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree

GROUP = "meta.ytt.fn.crossplane.io/"
API_VERSION = GROUP + "v1alpha1"

_KINDS = "CompositeConnectionDetails, ClaimConditions, Context, ExtraResources, Results, Output"
_Target = Literal["Composite", "CompositeAndClaim"]
_TARGETS = {
    "Composite": fnv1.TARGET_COMPOSITE,
    "CompositeAndClaim": fnv1.TARGET_COMPOSITE_AND_CLAIM,
}


@dataclass(slots=True)
class Parts:
    """What documents add to a response. It is merged in at the end, since a merge copies it all."""

    response: Response
    status: list[bytes] = field(default_factory=list)
    context: list[bytes] = field(default_factory=list)
    output: list[bytes] = field(default_factory=list)
    details: dict[str, bytes] | None = None

    def merge(self) -> None:
        response = self.response
        if self.status:
            struct = structs.merge(response.composite.struct, *self.status)
            response.composite = response.composite._replace(struct=struct)
        if self.details:
            details = tuple(sorted(self.details.items()))
            response.composite = response.composite._replace(details=details)
        if self.context:
            response.context = structs.merge(response.context, *self.context)
        if self.output:
            response.output = structs.merge(response.output, *self.output)


class _Meta(Model):
    api_version: Literal["meta.ytt.fn.crossplane.io/v1alpha1"]
    kind: str
    metadata: Any = None


class _Data(_Meta):
    data: dict[str, Any] = Field(default_factory=dict)


class _ConnectionDetails(_Meta):
    data: dict[str, str] = Field(default_factory=dict)
    string_data: dict[str, str] = Field(default_factory=dict)


class _Condition(Model):
    type: Name
    status: Literal["True", "False", "Unknown"]
    reason: str = ""
    message: str | None = None
    target: _Target = "Composite"

    @field_validator("status", mode="before")
    @classmethod
    def _may_be_unquoted(cls, given: Any) -> Any:
        return str(given) if isinstance(given, bool) else given

    @field_validator("type")
    @classmethod
    def _is_not_reserved(cls, given: str) -> str:
        if given in (*CROSSPLANES_CONDITIONS, *OUR_CONDITIONS):
            raise ValueError(f"{given} is reserved; for readiness use the ready annotation")
        return given

    def sent(self) -> fnv1.Condition:
        return fnv1.Condition(
            type=self.type,
            status=f"STATUS_CONDITION_{self.status.upper()}",
            reason=self.reason,
            message=self.message,
            target=_TARGETS[self.target],
        )


class _Conditions(_Meta):
    conditions: list[_Condition] = Field(default_factory=list)


class _Result(Model):
    severity: Literal["Normal", "Warning", "Fatal"]
    message: Name
    reason: str | None = None
    target: _Target = "Composite"

    def sent(self) -> fnv1.Result:
        return fnv1.Result(
            severity=f"SEVERITY_{self.severity.upper()}",
            message=self.message,
            reason=self.reason,
            target=_TARGETS[self.target],
        )


class _Results(_Meta):
    results: list[_Result] = Field(default_factory=list)


class _ExtraResources(_Meta):
    requirements: dict[str, Selection] = Field(default_factory=dict)


def add_lookups(documents: Sequence[Document], lookups: Lookups) -> None:
    """Notes what the ExtraResources documents ask for."""
    mistakes = Mistakes()
    for document in documents:
        tree = document.tree
        if not isinstance(tree, dict) or tree.get("kind") != "ExtraResources":
            continue
        try:
            if tree.get("apiVersion") == API_VERSION:
                for key, selection in _read(_ExtraResources, tree).requirements.items():
                    _check_no_label_was_dropped(tree, key)
                    lookups.add_selection(key, selection)
        except ComposeError as error:
            mistakes.add(document, error)
    mistakes.check()


def apply_meta(tree: dict[Any, Tree], request: Request, parts: Parts) -> None:
    check_ours(annotations_of(tree), ())
    kind = to_text(tree["kind"])
    match kind:
        case "CompositeConnectionDetails":
            _connection_details(_read(_ConnectionDetails, tree), request, parts)
        case "ClaimConditions":
            parts.response.conditions += (it.sent() for it in _read(_Conditions, tree).conditions)
        case "Results":
            parts.response.results += (it.sent() for it in _read(_Results, tree).results)
        case "Context" | "Output":
            _read(_Data, tree)
            (parts.context if kind == "Context" else parts.output).append(
                encode(tree.get("data") or {})
            )
        case "ExtraResources":  # `add_lookups` has taken it, unless it is of another version.
            _read(_ExtraResources, tree)
        case _:
            advice = did_you_mean(kind, _KINDS.split(", ")) or f" (the kinds are {_KINDS})"
            raise ComposeError(f"{API_VERSION} has no such kind{advice}", advice)


def apply_composite(tree: dict[Any, Tree], xr: Composite, parts: Parts) -> None:
    """Crossplane applies only the status of a desired XR."""
    annotations, response = annotations_of(tree), parts.response
    check_ours(less_xr_marks(annotations, xr), [READY])
    if (ready := annotations.get(READY)) is not None:
        response.composite = response.composite._replace(ready=read_ready(ready))
    if (status := tree.get("status")) is not None:
        if not isinstance(status, dict):
            raise ComposeError(f"status must be a map, not {describe_type(status)}")
        parts.status.append(encode({"status": status}))


def _connection_details(body: _ConnectionDetails, request: Request, parts: Parts) -> None:
    if request.xr is None:
        raise ComposeError("an Operation has no XR to publish them; compose a Secret")
    if parts.details is None:
        parts.details = dict(parts.response.composite.details)
        if request.xr.is_v2:
            parts.response.warn(
                "ConnectionDetailsIgnored",
                "CompositeConnectionDetails has no effect: a Crossplane v2 XR cannot publish "
                "connection details. Compose a Secret instead.",
            )
    details = parts.details
    for key, encoded in body.data.items():
        try:
            details[key] = b64decode("".join(encoded.split()), validate=True)
        except ValueError:
            raise ComposeError(f"data.{key} is not base64; put plain text in stringData") from None
    details |= {key: text.encode() for key, text in body.string_data.items()}


def _read(model: type[M], tree: dict[Any, Tree]) -> M:
    return validate(model, structs.decode(encode(tree)))


def _check_no_label_was_dropped(tree: dict[Any, Tree], key: str) -> None:
    """Null map values are left out, which here would widen the selector."""
    labels = lookup(tree, ("requirements", from_plain(key), "matchLabels")) or {}
    for label, value in labels.items():
        if value is None:
            raise ComposeError(
                f'requirements.{key}.matchLabels has no value for "{to_text(str(label))}"; '
                "leave the requirement out until there is one"
            )
