"""Runs the templates with unknowns in the place of what is in doubt."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Literal

from function.compose.desired import meta
from function.compose.desired.documents import named, nameless
from function.compose.doubt.fields import differences, merged
from function.compose.doubt.sources import Doubt, Doubts, Path
from function.compose.engines.base import Document, Program, Rendering
from function.compose.engines.embedded import WhatIfProgram
from function.compose.errors import ComposeError
from function.compose.observed.names import Names
from function.compose.protocol.request import ENVIRONMENT
from function.compose.step.input import Input
from function.compose.step.requirements import Lookups
from function.compose.values.layers import Layer, as_values
from function.compose.xp.facts import Facts
from function.kube.fieldpath import lookup
from function.ytt.convert import from_plain, to_plain
from function.ytt.nodes import Tree
from function.ytt.what_if import Origin, Turn, Undecided, is_unknown

_MAX_RESTARTS = 16

Question = Literal["deletion", "fields", "needs", "names"]
"""What is unknown depends on what is asked.

For `deletion` it is all of a status that is in doubt, and for `fields` only what that lacks. For
`needs` it is also each False of `xp.ready`, and each empty `xp.connection`. For `names` it is each
resource that is not observed, and nothing else.
"""


class Parts:
    """A render's documents, read no further than a comparison needs. Any value may be unknown."""

    def __init__(self, rendering: Rendering, names: Names, turns: Sequence[Turn] = ()) -> None:
        self.documents = rendering.all_documents()
        self.turns = turns
        self._xr = names.request.xr

    @cached_property
    def named(self) -> dict[str, Document]:
        return dict(named(self.documents))

    @cached_property
    def context(self) -> Any:
        return self._meta("Context", "data")

    @cached_property
    def requirements(self) -> Any:
        return self._meta("ExtraResources", "requirements")

    @cached_property
    def details(self) -> Any:
        kind = "CompositeConnectionDetails"
        return merged([self._meta(kind, "data"), self._meta(kind, "stringData")])

    @cached_property
    def status(self) -> Any:
        return self._merged(self._xr.api_version, self._xr.kind, "status") if self._xr else {}

    def _meta(self, kind: str, key: str) -> Any:
        return self._merged(meta.API_VERSION, kind, key)

    def _merged(self, api_version: str, kind: str, key: str) -> Any:
        found = nameless(self.documents, api_version, kind)
        return merged(to_plain(each.tree.get(key)) for each in found)


@dataclass
class Worlds:
    """What a step's templates are run with, for one call."""

    step: Input
    names: Names
    lookups: Lookups
    layers: Sequence[Layer]
    earlier: Mapping[str, Any]
    program: Program
    compile: Callable[[], WhatIfProgram]

    facts: Facts
    """Those of the real render, which know what it read."""

    @cached_property
    def doubts(self) -> Doubts:
        return Doubts(self.names, self.lookups, self.step.requirements)

    @cached_property
    def what_if(self) -> WhatIfProgram:
        try:
            program = self.compile()
        except ComposeError as error:
            raise Undecided(str(error)) from None
        program.unknowns.forget()
        return program

    def reads(self) -> Facts:
        """Under the official ytt, what the embedded one reads. Failing that, everything."""
        if not self.program.tells_reads:
            facts = Facts(self.names, self.lookups)
            with suppress(Undecided):
                next(self._explore(facts, lambda tree: tree), None)
                return facts
        return self.facts

    def may_lack_an_object(self) -> bool:
        return not self.program.tells_reads or bool(self.facts.absent())

    def had_they_found_it(self, rendered: Iterable[str]) -> Iterator[Document]:
        """The documents of the resources that were asked for, and neither found nor rendered."""
        absent = self.reads().absent().difference(rendered)
        # To try costs two renders, and a later step's objects are left out in every call.
        if absent and (self.names.histories or self.program.may_rename):
            with suppress(Undecided):
                for world in self.explore("names"):
                    yield from (world.named[name] for name in sorted(absent & world.named.keys()))

    def explore(
        self, question: Question, real: Parts | None = None, believed: str = ""
    ) -> Iterator[Parts]:
        """Raises Undecided, perhaps after some worlds. The resource `believed` is not in doubt.

        A world can show that more is in doubt than in `real`. The runs then start again.
        """
        for _ in range(_MAX_RESTARTS):
            facts = Blurred(self, question, believed)
            for world in self._explore(facts, facts.values):
                yield world
                if real and self._learn(world, real, facts):
                    break
            else:
                return
        raise Undecided("too long a chain of resources depends on it")

    def origins(self, value: Any, world: Parts, document: Document | None = None) -> list[Origin]:
        """What made a value differ: the unknowns in it, or else the conditions that led to it."""
        found = self.what_if.unknowns.origins(value)
        if not found and document:
            own = [each for each in world.turns if each.file == document.file]
            above = [each.line for each in own if each.line <= document.line]
            found = _of_turns(each for each in own if each.line == max(above, default=each.line))
        return sorted(found or _of_turns(world.turns), key=repr)

    def dependent(self, real: Any, other: Any, world: Parts, path: Path = ()) -> Iterator[Doubt]:
        """The parts of some plain data that depend on a doubt."""
        for below, value in differences(real, other):
            for source, _ in self.origins(value, world)[:1]:
                assert isinstance(source, Doubt)
                yield source._replace(path=(*path, *below))

    def _explore(self, facts: Facts, blur: Callable[[Tree], Tree]) -> Iterator[Parts]:
        values = as_values(self.layers)
        for rendering, turns in self.what_if.explore(values, blur, facts, self.earlier):
            yield Parts(rendering, self.names, turns)

    def _learn(self, world: Parts, real: Parts, facts: Facts) -> bool:
        """True if the world's templates believed something that is in doubt after all."""
        doubts = self.doubts
        new = {name for name in world.named if not is_unknown(name)} - doubts.desired
        doubts.desired |= new
        was_misled = bool(new & facts.absent())
        if ("request", "xr") in facts.asked or doubts.selected_by_status:
            doubts.written_status.update(world.status if isinstance(world.status, dict) else ())
            for doubt in self.dependent(real.status, world.status, world, ("status",)):
                if not any(doubt.path[: len(each.path)] == each.path for each in doubts.of_status):
                    doubts.of_status.append(doubt)
                    was_misled = True
        for doubt in self.dependent(real.requirements, world.requirements, world):
            if doubt.path and doubt.path[0] not in doubts.of_selectors:
                doubts.of_selectors[doubt.path[0]] = doubt._replace(path=())
                was_misled = True
        return was_misled


def _of_turns(turns: Iterable[Turn]) -> frozenset[Origin]:
    return frozenset().union(*(each.origins for each in turns))


class Blurred(Facts):
    """The request, with unknowns in it."""

    def __init__(self, worlds: Worlds, question: Question, believed: str) -> None:
        super().__init__(worlds.names, worlds.lookups)
        self._worlds, self._doubts, self._unknowns = worlds, worlds.doubts, worlds.what_if.unknowns
        self._question, self._believed = question, believed

    def names(self, section: str) -> list[str]:
        known = super().names(section)
        is_doubted = section == "observed" and self._question != "names"
        return sorted({*known, *self._doubts.desired}) if is_doubted else known

    def read(self, section: str, name: str, key: str | None = None) -> Any:
        if is_unknown(name):
            return self._open({}, name, encoded=True) if section == "connection" else name
        value = super().read(section, name, key)
        if section in ("observed", "ready", "connection"):
            doubt = self._of_resource(section, name, value)
            return self._of_doubted(section, name, key, value, doubt) if doubt else value
        if self._question == "names":
            return value
        if section == "required":
            if doubt := self._of_selector(name):
                return self._new(doubt, ())
            doubts = self._doubts.of_required(name)
            return value and [self._within(*each) for each in zip(value, doubts, strict=True)]
        if section == "request" and name == "xr" and key is None:
            return self._xr(value)
        if section == "request" and name in ("context", "environment"):
            context = {ENVIRONMENT: value} if name == "environment" else value
            for doubt in self._doubts.of_context:
                context = self._within(context, doubt)
            return self._member(context, [ENVIRONMENT]) if name == "environment" else context
        return value

    def values(self, final: Tree) -> Tree:
        """The data values, of which layers may come from the environment or from a status."""
        return self._with_unknowns(final, from_plain(merged(map(self._layer, self._worlds.layers))))

    def _of_selector(self, key: str) -> Doubt | None:
        """An object that it did find is not missing."""
        is_believed = self._question != "deletion" and self._lookups.objects(key)
        return None if is_believed else self._doubts.of_selector(key)

    def _of_resource(self, section: str, name: str, value: Any) -> Doubt | None:
        exists = name in self._worlds.names.observed
        if self._question == "names":
            return None if exists else Doubt(name, "does not exist", ())
        if self._question == "needs" and section != "observed" and not value:
            return Doubt(name, "is not ready", ())
        if name == self._believed:
            return None
        if section == "connection":
            return self._doubts.of_connection(name)
        doubt = self._doubts.of_resource(name)
        if self._question == "needs" and not exists:
            return doubt or Doubt(name, "does not exist", ())
        return doubt

    def _of_doubted(
        self, section: str, name: str, key: str | None, value: Any, doubt: Doubt
    ) -> Any:
        if section == "connection":
            return self._open(value or {}, self._new(doubt, ("connection",)), encoded=True)
        if section == "ready":
            status = super().read("observed", name, "status")
            says_so = doubt.path and self._question == "fields" and _has_conditions(status)
            return value if value or says_so else self._new(doubt, ())
        if key is None:
            return self._within(value, doubt)
        return self._member(self._within({key: value} if doubt.path else None, doubt), [key])

    def _xr(self, xr: Any) -> Any:
        doubts = self._doubts
        if doubt := doubts.of_xr:
            status = xr.get("status") or {}
            written = {key: status.get(key) for key in doubts.written_status}
            xr = xr | {"status": self._blur(status, doubt, doubt.path, always_map=True) | written}
        for doubt in doubts.of_status:
            xr = self._within(xr, doubt)
        return xr

    def _layer(self, layer: Layer) -> Any:
        if layer.source == "Environment":
            return self.read("request", "environment") if self._doubts.of_context else layer.data
        if layer.requirement and (doubt := self._of_selector(layer.requirement)):
            return self._new(doubt, ())
        if layer.origin[:1] != ("status",):
            return layer.data
        if layer.source == "Composite":
            return self._member(self.read("request", "xr"), layer.origin)
        for doubt in filter(None, self._doubts.of_required(layer.requirement)):
            return self._blur(layer.data, doubt, layer.origin)
        return layer.data

    def _with_unknowns(self, final: Tree, blurred: Tree) -> Tree:
        if is_unknown(blurred):
            return blurred
        if not (isinstance(final, dict) and isinstance(blurred, dict)):
            return blurred if self._unknowns.origins(blurred) else final
        rest = {key: blurred[key] for key in blurred if is_unknown(key)}
        result = rest | {key: each for key, each in blurred.items() if self._unknowns.origins(each)}
        for key, value in final.items():
            given = blurred.get(key, next(iter(rest.values()), None))
            result[key] = self._with_unknowns(value, given)
        return result

    def _within(self, value: Any, doubt: Doubt | None, depth: int = 0) -> Any:
        """A copy that is blurred at the doubt's path."""
        if doubt is None or is_unknown(value):
            return value
        if depth == len(doubt.path):
            return self._blur(None if doubt.is_missing else value, doubt, doubt.path)
        level, key = value if isinstance(value, dict) else {}, doubt.path[depth]
        return level | {key: self._within(level.get(key), doubt, depth + 1)}

    def _blur(self, value: Any, doubt: Doubt, path: Path, always_map: bool = False) -> Any:
        unknown = partial(self._new, doubt, path)
        if isinstance(value, dict) and (value or always_map):
            level = {key: self._blur(item, doubt, (*path, key)) for key, item in value.items()}
            if path == ("status",) and not _has_conditions(value):
                level.pop("conditions", None)
            return self._open(level, unknown())
        if self._question == "deletion" or value in (None, "", [], {}):
            return unknown()
        if isinstance(value, list):
            return [self._blur(item, doubt, (*path, str(n))) for n, item in enumerate(value)]
        return value

    def _open(self, level: dict[str, Any], unknown: str, encoded: bool = False) -> dict[str, Any]:
        value = b64encode(unknown.encode()).decode() if encoded else unknown
        return {self._unknowns.tokens.rest(unknown): value} | level

    def _member(self, value: Any, path: Iterable[str]) -> Any:
        for key in path:
            if is_unknown(value):
                value = self._unknowns.tokens.below(value, key)
            elif isinstance(value, dict):
                value = value.get(key, next((value[k] for k in value if is_unknown(k)), None))
        return value

    def _new(self, doubt: Doubt, path: Path) -> str:
        return self._unknowns.new(doubt, *path)


def _has_conditions(status: Any) -> bool:
    """Whether it says how ready it is. One that lost its status may have only `Synced` again."""
    conditions = lookup(status, ["conditions"])
    types = {lookup(each, ["type"]) for each in conditions} if isinstance(conditions, list) else ()
    return bool(types) and types != {"Synced"}
