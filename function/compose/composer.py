"""The steps from a request to a response, and the one place where errors become a Fatal result."""

from __future__ import annotations

import os
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from google.protobuf.message import DecodeError

from function.compose import passes
from function.compose.artifacts import NOTHING, Fetched, NotFetched
from function.compose.config import POD, Config, Inspection, Workspace
from function.compose.desired import keeping
from function.compose.desired.documents import describe
from function.compose.desired.state import DesiredState
from function.compose.doubt.holding import hold
from function.compose.doubt.worlds import Worlds
from function.compose.engines.base import InvalidValues, Rendering
from function.compose.engines.cache import Programs
from function.compose.errors import ComposeError, Stop
from function.compose.findings.checker import Check
from function.compose.findings.required_schemas import SchemaMemory
from function.compose.limits import MAX_PRINTS, MAX_RESPONSE_BYTES, MIB
from function.compose.outcome import ExplainedValue, Outcome, Read, Rendered, Trace
from function.compose.protocol.request import Composite, Request
from function.compose.protocol.response import Response, fatal_response, fatal_result
from function.compose.redaction import Redactor
from function.compose.sources.catalog import Sources
from function.compose.step.requirements import Lookups
from function.compose.values.layers import as_values, check_layers, explain, gather_layers, refusal
from function.compose.values.overrides import override_layer, overrides_for, report_overrides
from function.compose.xp.facts import Facts, distinct
from function.errors import UserError

_UNINSPECTED = Inspection()
_MALFORMED = "the request is not a valid RunFunctionRequest"


@dataclass(slots=True)
class _Call:
    """One request, and what is kept of it whether or not its render succeeds."""

    request: Request
    lookups: Lookups
    fetched: Fetched
    asked: Inspection
    response: Response = field(default_factory=Response)
    state: DesiredState | None = None
    stop: Stop | None = None
    prints: list[str] = field(default_factory=list)
    values: Sequence[ExplainedValue] = ()
    reads: list[Read] | None = None
    """None unless the call is traced or checked."""
    files: Mapping[str, bytes] = field(default_factory=dict)
    check: Check | None = None

    def print(self, text: str) -> None:
        if len(self.prints) < MAX_PRINTS:
            self.prints.append(text)


class Composer:
    """Answers requests, one at a time, and keeps the compiled templates between them."""

    def __init__(self, config: Config, workspace: Workspace = POD) -> None:
        self._config = config
        self._guards = workspace.guards
        self._sources = Sources(config, workspace)
        self._programs = Programs(config, workspace)
        self._schemas = SchemaMemory()
        self._waiting = keeping.Waiting()

    def run(
        self, request: bytes, fetched: Fetched = NOTHING, asked: Inspection = _UNINSPECTED
    ) -> Outcome:
        """Raises nothing for a bad request or template. MemoryError passes through."""
        try:
            parsed = Request(request)
            call = _Call(parsed, Lookups(parsed), fetched, asked, reads=[] if asked.trace else None)
            outcome = Outcome(b"", "waiting", tag=parsed.tag, remains=call)
            try:
                self._compose(call, outcome)
                self._waiting.keep(parsed, call.response, outcome.label == "waiting")
            except (DecodeError, MemoryError):
                raise
            except Exception as error:
                call.response.results = [fatal_result(_explain_error(error))]
                call.response.conditions = []
                call.stop = error.stop if isinstance(error, ComposeError) else None
                outcome.wanted = error.wanted if isinstance(error, NotFetched) else ()
            _conclude(call, outcome)
            return outcome
        except DecodeError:
            return Outcome(fatal_response(request, _MALFORMED), "fatal", message=_MALFORMED)

    def _compose(self, call: _Call, outcome: Outcome) -> None:
        """A call that returns early is waiting for Crossplane."""
        request, lookups = call.request, call.lookups
        _check_scope(request.xr, self._config)
        step, key = self._programs.input(request)
        check_layers(step, request)
        passes.undo(request)
        call.response = response = Response.to(request)

        call.check = check = Check(
            step.checks, key, request, lookups, call.asked, self._schemas, self._guards
        )
        if check.is_thorough:
            call.reads = []
        lookups.add_input(step.requirements)
        if lookups.is_waiting() or check.is_waiting():
            return
        lookups.check_matches(step.requirements)

        templates = self._sources.read(step, key, request, call.fetched)
        outcome.templates, outcome.artifact = templates.digest, templates.artifact
        program, outcome.was_cached = self._programs.compiled(templates)
        outcome.warning, call.files = self._programs.warning(), program.files
        call.state = state = DesiredState(request, step, self._guards)
        schema = program.schema(Facts(state.names, lookups))
        layers = gather_layers(step, request, lookups, schema)
        if overrides := overrides_for(request.xr, self._config.overrides):
            layers.append(override_layer(overrides))
        facts = Facts(state.names, lookups, call.reads)
        what_if = partial(self._programs.what_if, templates)
        worlds = Worlds(step, state.names, lookups, layers, state.earlier, program, what_if, facts)
        rendering = _render(worlds, state, call)
        if rendering is None:
            return

        state.apply(rendering, response, partial(hold, worlds) if self._guards else None)
        if not response.fatal():
            check.run(program, rendering, layers, state, response, call.reads or ())
            if check.is_waiting():
                call.response = Response.to(request)
                return
        report_overrides(overrides, layers, request, response)
        response.ttl = step.ttl_seconds(self._config.ttl)
        if templates.restless:
            keeping.keep_while_rewriting(state.names, templates.restless, response)
        if lookups.has_stale_answers():
            passes.keep_undo(request, response)
        outcome.label = "success"


def _render(worlds: Worlds, state: DesiredState, call: _Call) -> Rendering | None:
    program, layers, facts = worlds.program, worlds.layers, worlds.facts
    values = as_values(layers)

    def render() -> Rendering:
        call.prints.clear()
        if call.reads:
            call.reads.clear()
        return program.render(values, facts, state.earlier, call.print)

    try:
        named = partial(state.renames.render, render, worlds)
        rendering = passes.render_settled(named, call.lookups)
        if rendering and call.asked.values:
            call.values = list(explain(program.values(values, facts), layers))
    except InvalidValues as error:
        raise refusal(error.failures, layers) from None
    return rendering


def _check_scope(xr: Composite | None, config: Config) -> None:
    """The operator may let this function serve only some requests."""
    if config.mode == ("operation" if xr else "composition"):
        raise ComposeError(
            f"this function runs with --mode={config.mode}, so it does not serve "
            + ("Compositions" if xr else "Operations")
        )
    if xr and config.target_namespaces:
        namespace = xr.namespace or xr.claim_namespace
        if namespace not in config.target_namespaces:
            where = (
                f'is in the namespace "{namespace}"' if namespace else "has no namespace or claim"
            )
            raise ComposeError(
                f"{xr} {where}, and this function serves only "
                f"--target-namespaces={','.join(config.target_namespaces)}"
            )


def _conclude(call: _Call, outcome: Outcome) -> None:
    """Adds the response, and all else that has to be redacted."""
    request, response = call.request, call.response
    redactor = Redactor(request, response)
    for message in (*response.results, *response.conditions):
        for name in "message", "reason":
            if text := getattr(message, name):
                setattr(message, name, redactor.text(text))
    response.requirements = call.lookups.message()
    if check := call.check:
        response.requirements = check.requirements(response.requirements)
        outcome.findings, outcome.unchecked = check.findings(redactor), check.unchecked

    outcome.response = content = b"" if response.fatal() else response.serialize()
    if len(content) > MAX_RESPONSE_BYTES:
        response.results = [fatal_result(redactor.text(_explain_size(len(content), call)))]
    if fatal := response.fatal():
        outcome.response = _fatal_only(request, response)
        outcome.label, outcome.message = "fatal", fatal.message
    if xr := request.xr:
        outcome.xr, outcome.composition = str(xr), xr.composition
    outcome.prints = tuple(map(redactor.text, call.prints))
    outcome.values = tuple(each._replace(value=redactor.data(each.value)) for each in call.values)
    if call.asked.trace:
        outcome.trace = _trace(call, redactor)


def _trace(call: _Call, redactor: Redactor) -> Trace:
    state = call.state
    composed, waits = (state.composed, state.waits) if state else ({}, {})
    resources = {
        name: Rendered(
            each.key,
            each.document.file,
            each.document.line,
            waits.get(name, ""),
            each.hold,
            each.depends_on,
            each.awaited,
        )
        for name, each in composed.items()
    }
    if stop := call.stop:
        hide = redactor.text
        causes = (
            it._replace(text=hide(it.text), advice=hide(it.advice), gist=hide(it.gist))
            for it in stop.causes
        )
        stop = stop._replace(causes=tuple(causes))
    documents = state.documents if state else ()
    return Trace(resources, distinct(call.reads or []), call.files, documents, stop)


def _fatal_only(request: Request, draft: Response) -> bytes:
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
    if not isinstance(error, UserError):
        text = f"internal error, please report it: {locate(error)}: {text}"
    return text.encode(errors="replace").decode()


def locate(bug: Exception) -> str:
    """Its type and place, which quote no secret."""
    frame = traceback.extract_tb(bug.__traceback__, limit=-1)[0]
    return f"{type(bug).__name__} at {os.path.basename(frame.filename)}:{frame.lineno}"


def _explain_size(size: int, call: _Call) -> str:
    response = call.response
    sizes = {name: len(each.struct) for name, each in response.resources.items()}
    sizes |= {"the context": len(response.context), "the XR": len(response.composite.struct)}
    largest = max(sizes, key=sizes.__getitem__)
    composed = call.state.composed.values() if call.state else ()
    documents = {each.key: each.document for each in composed}
    what = describe(documents[largest]) if largest in documents else largest
    return (
        f"the response takes {size / MIB:.1f} MiB, and Crossplane accepts 4 MiB; compose fewer or "
        f"smaller resources (the largest part is {what}, at {sizes[largest] // 1024} KiB)"
    )
