"""The finding `schema`, for the resources, the XR's status and the paths given to `xp.observed`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from function.compose.config import Schemas
from function.compose.engines.base import Document
from function.compose.findings.render import Flaw, Path, Render, Resource, may_be_awaited
from function.compose.findings.validation.problems import Problem
from function.compose.outcome import Read, Unchecked
from function.compose.protocol import structs
from function.compose.protocol.encoding import with_nulls
from function.compose.protocol.request import Composite
from function.kube.fieldpath import format_path, lookup
from function.kube.stored import is_built_in
from function.wording import question
from function.ytt.convert import from_plain, to_plain
from function.ytt.nodes import Position

if TYPE_CHECKING:
    from function.compose.findings.validation.validator import Validator

Kind = tuple[str, str]
"""An API version and a kind."""

Validators = Callable[[str, str], "Validator | None"]

_MOVE = "move to a newer version before this one goes"


def needed_kinds(render: Render) -> set[Kind]:
    kinds = {each.kind for each in render.resources}
    kinds.update(kind for _, kind in _observed_paths(render))
    if render.xr_documents and (xr := render.xr):
        kinds.add((xr.api_version, xr.kind))
    return kinds


class SchemaCheck:
    """Crossplane delivers only schemas. What is `given` to a command also has CRDs and XRDs."""

    def __init__(self, render: Render, validator: Validators, given: Schemas | None) -> None:
        self._render = render
        self._validator = validator
        self._given = given
        self._lacking: set[Kind] = set()
        # It looks through every known kind.
        self._meant = cache(lambda *kind: None if given is None else given.meant(*kind))
        self._rules: set[str] = set()

    def flaws(self) -> Iterator[Flaw]:
        for each in self._render.resources:
            yield from self._resource(each)
        if self._render.xr_documents and (xr := self._render.xr):
            yield from self._status(xr)
        yield from self._reads()

    def unchecked(self) -> Unchecked:
        return Unchecked(frozenset(map(self._label, self._lacking)), frozenset(self._rules))

    def _label(self, lacking: Kind) -> str:
        """Real kinds can be a letter apart, as Route and Router are, so this is no finding."""
        meant = self._meant(*lacking)
        hint = f"; {question(lacking[1], meant[1])}" if meant and meant[0] == lacking[0] else ""
        return f"{lacking[1]} ({lacking[0]}{hint})"

    def _resource(self, each: Resource) -> Iterator[Flaw]:
        definition = None if self._given is None else self._given.definition(*each.kind)
        validator = self._validator(*each.kind)
        if validator is None:
            yield from self._unknown_kind(each, definition.served if definition else [])
            return
        version = definition.versions[each.kind[0].rpartition("/")[2]] if definition else {}
        if version.get("deprecated"):
            text = f"its definition marks {each.kind[0]} as deprecated"
            remedy = str(version.get("deprecationWarning") or _MOVE)
            yield each.flaw("deprecated-version", ("apiVersion",), text, remedy)
        problems, rules = validator.check(each.tree, cache(partial(self._observed, each)))
        self._rules |= rules
        if problems and each.composed.original is not None:
            problems = _new(problems, validator, each.composed.original)
        for problem in problems:
            if _is_blamed(problem, each.waits):
                text = problem.message(shows_value=each.kind != ("v1", "Secret"))
                value = None if each.kind == ("v1", "Secret") else _at_fault(problem)
                flaw = each.flaw("schema", problem.path, text, problem.remedy, value)
                yield flaw._replace(
                    incomplete=problem.kind in ("missing", "rule"),
                    is_mistyped=problem.kind == "type",
                )

    def _unknown_kind(self, each: Resource, served: list[str]) -> Iterator[Flaw]:
        api_version, kind = each.kind
        if served:
            text = f"its definition does not serve {api_version}"
            yield each.flaw("schema", ("apiVersion",), text, f"use {' or '.join(served)}")
        elif (meant := self._meant(api_version, kind)) and is_built_in(meant[0]):
            key, at = ("apiVersion", 0) if meant[1] == kind else ("kind", 1)
            text = f"Kubernetes has no {kind} in {api_version}"
            yield each.flaw("schema", (key,), text, question(each.kind[at], meant[at]))
        else:
            self._lacking.add(each.kind)

    def _reads(self) -> Iterator[Flaw]:
        """A template's own function may ask the same path of many kinds. That is one slip."""
        slips: dict[tuple[str, int, Path], Flaw] = {}
        for read, kind in _observed_paths(self._render):
            validator = self._validator(*kind)
            if problem := validator and validator.check_path(read.path):
                slips.setdefault(
                    (read.file, read.line, problem.path), _bad_read(read, kind, problem)
                )
        yield from slips.values()

    def _observed(self, each: Resource) -> Any:
        struct = self._render.observed(each)
        return structs.decode(struct) if struct else None

    def _status(self, xr: Composite) -> Iterator[Flaw]:
        """The documents' statuses, and an earlier step's, are applied as one."""
        validator = self._validator(xr.api_version, xr.kind)
        if validator is None:
            self._lacking.add((xr.api_version, xr.kind))
            return
        status = structs.at(structs.fields(self._render.response.composite.struct), ("status",))
        if not status:
            return
        problems, rules = validator.of_status.check({"status": from_plain(status)})
        self._rules |= rules
        for problem in problems:
            is_missing = problem.kind == "missing"
            if is_missing and structs.at(xr.fields, [*map(str, problem.path)]) is not None:
                continue
            if document := self._writer(problem.path[:-1] if is_missing else problem.path):
                text, remedy = f"the XR: {problem.message()}", problem.remedy
                flaw = Flaw("schema", text, remedy, document, problem.path)
                yield flaw._replace(value=_at_fault(problem), is_mistyped=problem.kind == "type")

    def _writer(self, path: Path) -> Document | None:
        """The last of this step's documents that has a field, or for a null item its array."""
        while isinstance(path[-1], int):
            path = path[:-1]
        for document in reversed(self._render.xr_documents):
            if lookup(to_plain(document.tree), map(str, path)) is not None:
                return document
        return None


def _at_fault(problem: Problem) -> Any:
    """An unknown field is wrong whatever it holds."""
    return None if problem.kind == "unknown" else problem.value


def _is_blamed(problem: Problem, waits: bool) -> bool:
    """A resource's own status is not applied, but the API server does read it."""
    if problem.path[:1] == ("status",) and problem.kind not in ("unknown", "type"):
        return False
    if not waits or problem.kind == "unknown":
        return True
    is_number = type(problem.value) in (int, float)
    is_plain = problem.kind in ("type", "enum") or (problem.kind == "value" and is_number)
    return is_plain and not may_be_awaited(problem.value)


def _new(problems: list[Problem], validator: Validator, original: Any) -> list[Problem]:
    """Less those that an overlay found in an earlier step's resource, and left as they were."""
    old = validator.check(with_nulls(original)).problems
    return [each for each in problems if each not in old or each.kind in ("missing", "rule")]


def _observed_paths(render: Render) -> Iterator[tuple[Read, Kind]]:
    kind_of = cache(partial(_kind_of, render))
    for read in dict.fromkeys(render.reads):
        is_path = read.explicit and read.section == "observed" and read.path
        if is_path and (kind := kind_of(read.name)):
            yield read, kind


def _kind_of(render: Render, name: str) -> Kind | None:
    if own := render.state.composed.get(name):
        return Resource(own, own.tree, waits=False).kind
    for resources in render.names.desired, render.names.observed:
        if name in resources:
            kind = structs.type_of(resources[name].resource)
            return kind if all(kind) else None
    return None


def _bad_read(read: Read, kind: Kind, problem: Problem) -> Flaw:
    why = problem.message()
    if problem.kind == "unknown":
        why = f"the schema of {kind[1]} has no {format_path(problem.path)}"
    text = f'xp.observed can never find {format_path(read.path)} in "{read.name}": {why}'
    if read.callers:
        text += f" (called from {Position(*read.callers[0])})"
    place = Position(read.file, read.line)
    return Flaw("schema", text, problem.remedy, place, resource=read.name, gist=why)
