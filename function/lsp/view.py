"""A template as it is now, with what the last render found out about it."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from function.compose.redaction import Secrets
from function.errors import UserError
from function.kube.objects import field
from function.lsp import reference, symbols
from function.lsp.reports import Report, Resource, Unit, catalog
from function.lsp.symbols import Entry
from function.lsp.text import Documents, Span, Template, Token, keys_of, scalar
from function.schemas import Catalog
from function.starlark.errors import CompileError, LimitError
from function.starlark.nodes import ExprStmt
from function.starlark.parser import parse
from function.starlark.utf8 import encode
from function.ytt.probes import Probe, Seen, spelling
from function.ytt.yaml.syntax import Item

Schema = Mapping[str, Any]


@dataclass
class View:
    template: Template
    documents: Documents
    report: Report

    def catalog(self) -> Catalog:
        return catalog(*self.report.schemas)

    @cached_property
    def unit(self) -> Unit:
        units = self.report.units.values()
        own = (unit for unit in units if self.template.home in unit.homes.values())
        return next(own, Unit({}, {}))

    @cached_property
    def paths(self) -> list[str]:
        """Its own in the ytt directory. A library has one for each folder that loads it."""
        return [path for path, home in self.unit.homes.items() if home == self.template.home]

    @cached_property
    def secrets(self) -> Secrets:
        return Secrets(self.report.secrets)

    def templates(self, *units: Unit) -> list[Template]:
        """Those of its own step, or of the given ones."""
        homes = (home for unit in units or [self.unit] for home in unit.homes.values())
        wanted = (it for it in homes if it and (it[1] or it[0].endswith(_TEMPLATES)))
        found = map(self.documents.template, wanted)
        return list(dict.fromkeys([self.template, *filter(None, found)]))

    def module(self, name: str) -> Template | None:
        """The file that a `load` names."""
        for path in self.paths:
            if home := self.unit.homes.get(self.located(name, path)):
                return self.documents.template(home)
        return None

    @staticmethod
    def located(name: str, path: str) -> str:
        folder = posixpath.dirname(path)
        if name.startswith("@"):
            library, _, name = name[1:].partition(":")
            return posixpath.join(folder, "_ytt_lib", library, name.lstrip("/"))
        if name.startswith("/"):
            above, private, rest = folder.rpartition("_ytt_lib/")
            return posixpath.join(
                above + private + rest.partition("/")[0] * bool(private), name[1:]
            )
        return posixpath.join(folder, name)

    def origin(self, chain: Sequence[Token]) -> tuple[Template, Token] | None:
        """Where a name is defined, or a function of a loaded struct, as in `net.subnet`."""
        template, name = self.template, chain[0]
        if len(chain) == 1 and (found := symbols.variable(template, name)):
            return template, found.token
        wanted = chain[-1].text
        if load := symbols.loads(template).get(name.text):
            if not (module := self.module(load.module)):
                return None
            template, wanted = module, load.exported if len(chain) == 1 else wanted
        elif len(chain) > 1:
            return None
        names = [each.token for each in symbols.functions(template)]
        if len(chain) == 1:
            names += (each.token for each in symbols.variables(template))
        else:  # As in struct.make(subnet=_subnet).
            tokens = template.tokens
            triples = zip(tokens, tokens[1:], tokens[2:], strict=False)
            given = (c.text for a, b, c in triples if (a.text, b.text) == (wanted, "="))
            wanted = next(given, wanted)
        return next(((template, each) for each in names if each.text == wanted), None)

    def entry(self, chain: Sequence[Token]) -> Entry | None:
        """The signature and the doc of a function, or of a module's member."""
        if found := reference.members().get(symbols.known_name(self.template, chain)):
            return found
        template, token = (chain and self.origin(chain)) or (self.template, None)
        return next((it.entry for it in symbols.functions(template) if it.token == token), None)

    def probe(self, chain: Sequence[Token]) -> tuple[int, str] | None:
        """The line and the spelling by which a render knows an expression."""
        lines = [(encode(it.text), it.row + 1) for it in chain]
        with suppress(CompileError, LimitError, RecursionError):
            match parse([("(", 0), *lines, (")", 0)], "") if chain else []:
                case [ExprStmt(value=value)]:
                    return value.line, spelling(value)
        return None

    def seen(self, among: Mapping[Probe, list[Seen]], line: int, spelt: str) -> list[Seen]:
        return [each for path in self.paths for each in among.get((path, line, spelt), ())]

    def resembling(self, chain: Sequence[Token]) -> Seen | None:
        """What the same code gave on the nearest line, when it last ran."""
        if not (probe := self.probe(chain)):
            return None
        line, spelt = probe
        for among in self.unit.later, self.unit.seen, self.unit.known:
            alike = [it for it in among if it[2] == spelt and it[0] in self.paths]
            if alike:
                return among[min(alike, key=lambda each: abs(each[1] - line))][0]
        return None

    def value_schema(self, chain: Sequence[Token]) -> Schema | None:
        path = symbols.value_path(self.template, chain)
        is_private = any("_ytt_lib/" in each for each in self.paths)  # It has values of its own.
        return None if path is None or is_private else below(self.unit.schema, path)

    def kind_schema(self, api_version: str, kind: str) -> Schema | None:
        with suppress(UserError):  # The diagnostics say so.
            return self.catalog().get(api_version, kind) if api_version and kind else None
        return None

    def field_schema(self, items: Sequence[Item]) -> Schema | None:
        """For a document, and the items that lead to a field."""
        whole = self.kind_schema(scalar(items[0], "apiVersion"), scalar(items[0], "kind"))
        keys = keys_of(items)
        if whole and keys[:1] == ["metadata"]:  # A CRD does not spell it out.
            whole = self.kind_schema("v1", "ConfigMap")
        return below(whole, keys)

    @cached_property
    def resources(self) -> dict[str, tuple[Span | None, Resource]]:
        """Those of all steps: the rendered ones, and those whose names are written out."""
        found: dict[str, tuple[Span | None, Resource]] = {}
        for unit in self.report.units.values():
            for name, each in (unit.resources or {}).items():
                template = self.documents.template(unit.homes.get(each.path))
                found[name] = template.whole(each.line - 1) if template else None, each
        for template in self.templates(*self.report.units.values()):
            for name, span, defines, _ in symbols.mentions(template):
                if defines:
                    row = span.row - template.first
                    above = [it for it in template.documents if 0 < it.line <= row + 1][-1:]
                    kind = [scalar(next(iter(above), None), key) for key in ("apiVersion", "kind")]
                    known = found[name][1] if name in found else None
                    found[name] = span, known or Resource("", 0, *kind)
        return found

    def resource_schema(self, call: symbols.Call) -> Schema | None:
        """That of the resource which `xp.observed` or `xp.desired` is asked about."""
        name = self.template.token(call.arguments[0].indexes.start).string
        found = self.resources.get(name or "")
        return self.kind_schema(*found[1][2:]) if found else None

    def hidden(self, value: Any) -> Any:
        """With a mark in the place of each secret."""
        if isinstance(value, dict):
            return {self.hidden(key): self.hidden(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.hidden, value))
        if type(value) is int and self.secrets.holds(str(value)):
            value = str(value)
        return self.secrets.text(value) if isinstance(value, str) else value


_TEMPLATES = (".yml", ".yaml", ".tmpl", ".star", ".txt")


def is_path_argument(call: symbols.Call, index: int) -> bool:
    number = call.number(index)
    keyword = call.arguments[number].keyword or "path" * (number == 1)
    return call.name in ("xp.observed", "xp.desired") and keyword == "path"


def below(schema: Any, keys: Sequence[str]) -> Schema | None:
    for key in keys:
        is_array = field(schema, "type") == "array"
        inner = field(schema, "items") if is_array else field(schema, "properties", key)
        schema = inner or field(schema, "additionalProperties")
    return schema if isinstance(schema, dict) else None


def type_of(schema: Any) -> str:
    kind = field(schema, "type")
    if kind == "array" and (items := type_of(field(schema, "items"))):
        return f"array of {items}"
    return " or ".join(map(str, kind)) if isinstance(kind, list) else str(kind or "")
