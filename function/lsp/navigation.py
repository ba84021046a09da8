"""Where a name is defined, and what a file holds."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import NamedTuple

from function.lsp import symbols
from function.lsp.text import Span, Template, child, scalar
from function.lsp.view import View
from function.wording import some
from function.ytt.yaml.syntax import Item, walk


class Symbol(NamedTuple):
    name: str
    detail: str
    kind: str
    """The name of a SymbolKind."""

    span: Span
    rows: range
    """Of the file, for all of it."""


def definition(view: View, row: int, column: int) -> Span | None:
    template = view.template
    if mention := mention_at(template, row, column):
        return view.resources.get(mention.name, [None])[0]
    if (index := template.token_at(row, column)) is None:
        return None
    token, call = template.token(index), symbols.call_around(template, index)
    if token.string is not None and call and call.name in ("load", "data.read"):
        if not call.number(index):
            return module.span(0, 0, 0) if (module := view.module(token.string)) else None
        loads = symbols.loads(template).items()
        chain = [token._replace(text=name) for name, load in loads if load.token == token]
    elif token.string is not None:
        chain = template.chain(index + 1) if template.is_key(index) else []
    else:
        chain = template.chain(index)
    if chain[1:] and (path := symbols.value_path(template, chain)) is not None:
        return _value(view, path)
    found = view.origin(chain) if chain else None
    return found[0].span_of(found[1]) if found else None


def mention_at(template: Template, row: int, column: int) -> symbols.Mention | None:
    _, row, column, _ = template.span(row, column, column)
    on_line = (each for each in symbols.mentions(template) if each.span.row == row)
    return next((each for each in on_line if each.span.start - 1 <= column <= each.span.end), None)


def _value(view: View, path: list[str]) -> Span | None:
    """In ytt's schema, or else in the XRD."""
    top = view.located("/", next(iter(view.paths), ""))
    homes = {
        home
        for name, home in view.unit.homes.items()
        if name.startswith(top) and "_ytt_lib/" not in name.removeprefix(top)
    }
    own = (each for each in view.templates() if each.home in homes or not homes)
    if found := symbols.declaration(own, path):
        return found[0].whole(found[1].line - 1)
    if not view.report.xrd:
        return None
    file, line, version = view.report.xrd
    template = view.documents[os.path.realpath(file)].whole
    document = [each for each in template.documents if 0 < each.line <= line][-1:]
    named = [each for each in walk(document) if scalar(each, "name") == version]
    item = child(next(iter(named), None), "schema", "openAPIV3Schema")
    for key in "spec", *path:
        item = child(item, "items") or child(item, "properties", key)
    return template.whole(item.line - 1) if item else None


def outline(view: View) -> Iterator[Symbol]:
    template = view.template
    for function in symbols.functions(template):
        rows = range(template.first + function.token.row, template.first + function.last_row + 1)
        span = template.span_of(function.token)
        yield Symbol(function.token.text, function.entry.signature, "Function", span, rows)
    for document in template.documents:
        lines = [each.line for each in walk([document])]
        rows = range(template.first + min(lines) - 1, template.first + max(lines))
        kind, names = scalar(document, "kind"), _names(view, document, rows)
        if name := some(names) or scalar(document, "metadata", "name") or kind:
            yield Symbol(name, kind, "Object", template.whole(document.line - 1), rows)


def _names(view: View, document: Item, rows: range) -> list[str]:
    """As they are written, or else as they were rendered."""
    written = (each for each in symbols.mentions(view.template) if each.span.row in rows)
    rendered = (view.unit.resources or {}).items()
    return [each.name for each in written if each.defines and each.name] or [
        name for name, each in rendered if each.path in view.paths and each.line == document.line
    ]
