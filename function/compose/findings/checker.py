"""Looks for findings, and decides which are Fatal.

The verdicts are those that would lose a resource or a field, or wedge the XR. They are looked for
in every call. The rest are looked for only by the commands, or if the input's `checks` ask.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.config import Inspection
from function.compose.desired.state import DesiredState
from function.compose.engines.base import Program, Rendering
from function.compose.errors import ComposeError, Stop
from function.compose.findings import content, identity
from function.compose.findings.positions import Locator
from function.compose.findings.render import Flaw, Render
from function.compose.findings.required_schemas import RequiredSchemas, SchemaMemory
from function.compose.findings.schema import SchemaCheck, needed_kinds
from function.compose.findings.templates import Templates
from function.compose.outcome import ALL_CHECKED, Finding, Read
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response
from function.compose.redaction import Redactor
from function.compose.step.input import Checks
from function.compose.step.requirements import Lookups
from function.compose.values.layers import Layer
from function.wording import first

_SHOWN_FINDINGS = 20
_NO_CHECKS = Checks.model_construct()
_TEMPLATES: WeakKeyDictionary[Program, Templates] = WeakKeyDictionary()


class Check:
    """For one call. The render fills `lookups`."""

    def __init__(
        self,
        checks: Checks | None,
        input_key: bytes,
        request: Request,
        lookups: Lookups,
        asked: Inspection,
        memory: SchemaMemory,
        guards: bool,
    ) -> None:
        self._checks = checks = checks or _NO_CHECKS
        self._lookups, self._asked, self._guards = lookups, asked, guards
        self._required: RequiredSchemas | None = None
        if checks.schemas and "schema" not in checks.allow and _has_schemas(request):
            self._required = RequiredSchemas(memory, input_key, request)
        self._findings: Sequence[Finding] = ()
        self.unchecked = ALL_CHECKED

    @property
    def is_thorough(self) -> bool:
        """Whether it looks for more than the verdicts. If so, it needs the render's reads."""
        return self._asked.findings or self._checks.strict or self._checks.schemas

    def is_waiting(self) -> bool:
        """Whether Crossplane has yet to deliver a schema."""
        return self._required is not None and self._required.is_waiting()

    def run(
        self,
        program: Program,
        rendering: Rendering,
        layers: Sequence[Layer],
        state: DesiredState,
        response: Response,
        reads: Sequence[Read],
    ) -> None:
        """Raises ComposeError for the findings that are Fatal."""
        if (templates := _TEMPLATES.get(program)) is None:
            templates = _TEMPLATES[program] = Templates(program.files)
        names, schemas, flaws = state.names, self._asked.schemas, templates.verdicts(rendering)
        own = identity.unsettled(state.composed, names.request, schemas)
        may_clash = self._guards and (own or (names.may_be_protected and names.desired))
        if not (flaws or may_clash or self.is_thorough):
            return
        render = Render(templates, rendering, layers, state, self._lookups, response, reads)
        if self.is_thorough and not program.tells_reads:
            render.reads = []
            render.again(render.reads)
        if self._required:
            self._required.need(needed_kinds(render), render)
            if self.is_waiting():
                return
        if may_clash:
            flaws = [*flaws, *identity.Search(render, schemas).verdicts(own)]
        if self.is_thorough:
            flaws = [*flaws, *self._other_flaws(render)]
        if flaws:
            self._judge([each for each in flaws if self._counts(each)], Locator(render))

    def _judge(self, flaws: list[Flaw], locator: Locator) -> None:
        if fatal := [each for each in flaws if self._is_fatal(each)]:
            found = locator.findings(fatal)
            error = ComposeError("\n".join(first([str(each) for each in found], _SHOWN_FINDINGS)))
            raise error.at(Stop(tuple(each.cause for each in found)))
        if self._asked.findings:
            self._findings = locator.findings(flaws)

    def requirements(self, others: fnv1.Requirements | None) -> fnv1.Requirements | None:
        return self._required.add_to(others) if self._required else others

    def findings(self, redactor: Redactor) -> tuple[Finding, ...]:
        """Those that were not Fatal."""
        return tuple(each.redacted(redactor.text) for each in self._findings)

    def _other_flaws(self, render: Render) -> Iterator[Flaw]:
        given = self._asked.schemas  # An empty catalog still has the built-in kinds.
        schemas = self._required if given is None else given
        if schemas is not None and "schema" not in self._checks.allow:
            check = SchemaCheck(render, schemas.validator, given)
            yield from check.flaws()
            self.unchecked = check.unchecked()
        if self._asked.findings or self._checks.strict:
            yield from render.templates.flaws(render)
            yield from identity.ignored(render)
            yield from content.flaws(render)

    def _counts(self, flaw: Flaw) -> bool:
        if flaw.name in self._checks.allow and flaw.may_be_allowed:
            return False
        excuse = self._asked.excuse
        return not (excuse and excuse(flaw.value, flaw.is_mistyped))

    def _is_fatal(self, flaw: Flaw) -> bool:
        if flaw.name == "schema":  # In a cluster, a step that does not ask for schemas has none.
            return self._required is not None
        if flaw.name == "deprecated-version":  # A cluster never finds it.
            return False
        if flaw.name == "no-namespace":  # `strict` must not fail for what a sample XR lacks.
            return flaw.is_fatal
        return flaw.is_fatal or self._checks.strict


def _has_schemas(request: Request) -> bool:
    return fnv1.CAPABILITY_REQUIRED_SCHEMAS in request.message.meta.capabilities
