"""The steps from a request to a response, and the one place where errors become a Fatal result."""

from __future__ import annotations

import os
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from google.protobuf.message import DecodeError

from function.compose.admission import check_scope
from function.compose.config import Config
from function.compose.desired import meta
from function.compose.desired.documents import NAME, Composed, Mistakes, describe
from function.compose.desired.earlier import apply_overlaid, earlier_documents
from function.compose.desired.lifecycle import Lifecycle
from function.compose.desired.routing import sort_documents
from function.compose.engines.base import InvalidValues, Program, Rendering
from function.compose.errors import ComposeError
from function.compose.limits import MAX_PRINTS, MAX_RESPONSE_BYTES, MIB
from function.compose.outcome import ExplainedValue, Label, Outcome
from function.compose.programs import Programs
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response, fatal_response, fatal_result
from function.compose.redaction import Redactor
from function.compose.step.input import Input
from function.compose.step.requirements import Lookups
from function.compose.values.layers import (
    Layer,
    check_layers,
    describe_failures,
    explain,
    gather_layers,
)
from function.compose.values.overrides import override_layer, overrides_for, report_overrides
from function.compose.xp.facts import Facts
from function.ytt.inputs import Values

_MALFORMED = "the request is not a valid RunFunctionRequest"


@dataclass(slots=True)
class _Call:
    """One request, and what is kept of it whether or not its render succeeds."""

    request: Request
    lookups: Lookups
    response: Response = field(default_factory=Response)
    composed: Mapping[str, Composed] = field(default_factory=dict)
    waiting: bool = False
    was_compiled: bool | None = None
    prints: list[str] = field(default_factory=list)
    values: Sequence[ExplainedValue] = ()

    def print(self, text: str) -> None:
        if len(self.prints) < MAX_PRINTS:
            self.prints.append(text)


class Composer:
    """Answers requests, one at a time, and keeps the compiled templates between them."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._programs = Programs(config)

    def run(self, request: bytes) -> Outcome:
        """Raises nothing for a bad request or template. MemoryError passes through."""
        try:
            parsed = Request(request)
            call = _Call(parsed, Lookups(parsed))
            try:
                self._compose(call)
            except (DecodeError, MemoryError):
                raise
            except Exception as error:
                call.response.results = [fatal_result(_explain_error(error))]
                call.response.conditions = []
            return _conclude(call)
        except DecodeError:
            return Outcome(fatal_response(request, _MALFORMED), "fatal", message=_MALFORMED)

    def _compose(self, call: _Call) -> None:
        request, lookups = call.request, call.lookups
        check_scope(request.xr, self._config)
        step, key = self._programs.input(request)
        check_layers(step, request)
        call.response = response = Response.to(request)

        lookups.add_input(step.requirements)
        if lookups.is_waiting():
            call.waiting = True
            return
        lookups.check_matches(step.requirements)

        program, call.was_compiled = self._programs.program(step, key, request)
        facts = Facts(request, lookups)
        layers = gather_layers(step, request, lookups, program.schema(facts))
        if overrides := overrides_for(request.xr, self._config.overrides):
            layers.append(override_layer(overrides))
        earlier = earlier_documents(request) if step.overlay_desired else {}
        rendering = self._render(program, layers, earlier, call)
        if lookups.is_waiting():
            call.waiting = True
            return

        _apply(rendering, earlier, step, call)
        report_overrides(overrides, layers, request, response)
        response.ttl = step.ttl_seconds(self._config.ttl)

    def _render(
        self, program: Program, layers: list[Layer], earlier: dict[str, Any], call: _Call
    ) -> Rendering:
        values = [Values(layer.data, layer.name) for layer in layers]
        facts = Facts(call.request, call.lookups)
        try:
            while True:
                call.prints.clear()
                rendering = program.render(values, facts, earlier, call.print)
                # Only the render tells a template's selectors. Each key can narrow but once.
                if not meta.add_lookups(rendering.documents, call.lookups):
                    break
            if self._config.explain_values:
                call.values = list(explain(program.values(values, facts), layers))
        except InvalidValues as error:
            raise ComposeError(describe_failures(error.failures, layers)) from None
        return rendering


def _apply(rendering: Rendering, earlier: dict[str, Any], step: Input, call: _Call) -> None:
    """Turns the documents into desired state."""
    request, response = call.request, call.response
    if rendering.unread:
        raise ComposeError(
            f"{', '.join(rendering.unread)} holds the annotation {NAME}, but is neither rendered "
            "nor read; end a template's name in .yml, .yaml or .tmpl, or remove the file"
        )
    mistakes = Mistakes()
    lifecycle = Lifecycle(request, response, step.auto_ready)
    edited, inserted = apply_overlaid(earlier, rendering.overlaid, request, response, mistakes)
    rendered = sort_documents((*inserted, *rendering.documents), request, response, mistakes)
    if response.fatal():
        return
    call.composed = composed = {resource.name: resource for resource in edited} | rendered
    if not mistakes:
        lifecycle.check_dependencies(composed, mistakes)
    lifecycle.place(composed, mistakes)
    mistakes.check()
    lifecycle.report()


def _conclude(call: _Call) -> Outcome:
    request, response = call.request, call.response
    redactor = Redactor(request, response)
    for message in (*response.results, *response.conditions):
        for name in "message", "reason":
            if text := getattr(message, name):
                setattr(message, name, redactor.text(text))
    response.requirements = call.lookups.message()

    content = b"" if response.fatal() else response.serialize()
    if len(content) > MAX_RESPONSE_BYTES:
        response.results = [fatal_result(redactor.text(_explain_size(len(content), call)))]
    label: Label = "waiting" if call.waiting else "success"
    if fatal := response.fatal():
        label, content = "fatal", _refusal(request, response)
    return Outcome(
        content,
        label,
        xr=str(request.xr or ""),
        tag=request.tag,
        message=fatal.message if fatal else "",
        prints=tuple(map(redactor.text, call.prints)),
        cache_hits=int(call.was_compiled is True),
        cache_misses=int(call.was_compiled is False),
        values=tuple(each._replace(value=redactor.data(each.value)) for each in call.values),
        remains=call,
    )


def _refusal(request: Request, draft: Response) -> bytes:
    """A Fatal response has no part of the render, and its ttl of 0 keeps it out of the cache.

    It keeps the requirements, since Crossplane 1.15 and 1.16 would take their absence for a change.
    """
    with suppress(ComposeError):
        response = Response.to(request)
        response.results, response.conditions = draft.results, draft.conditions
        response.requirements = draft.requirements
        if len(content := response.serialize()) <= MAX_RESPONSE_BYTES:
            return content
    fatal = draft.fatal()
    return Response(tag=request.tag, results=[fatal] if fatal else []).serialize()


def _explain_error(error: Exception) -> str:
    """Even a bug's text can hold a secret, so it too goes out as a Fatal result, redacted."""
    text = str(error)
    if not isinstance(error, ComposeError):
        frame = traceback.extract_tb(error.__traceback__, limit=-1)[0]
        where = f"{os.path.basename(frame.filename)}:{frame.lineno}"
        text = f"internal error, please report it: {type(error).__name__} at {where}: {text}"
    return text.encode(errors="replace").decode()


def _explain_size(size: int, call: _Call) -> str:
    response = call.response
    sizes = {name: len(each.struct) for name, each in response.resources.items()}
    sizes |= {"the context": len(response.context), "the XR": len(response.composite.struct)}
    largest = max(sizes, key=sizes.__getitem__)
    what = describe(call.composed[largest].document) if largest in call.composed else largest
    return (
        f"the response takes {size / MIB:.1f} MiB, and Crossplane accepts 4 MiB; compose fewer or "
        f"smaller resources (the largest part is {what}, at {sizes[largest] // 1024} KiB)"
    )
