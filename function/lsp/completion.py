"""What can be typed at a place. It goes by tokens, so the line need not be whole."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from function.compose.desired.documents import ANNOTATIONS as RESOURCE_ANNOTATIONS
from function.errors import UserError
from function.kube.objects import field
from function.lsp import reference, symbols
from function.lsp.symbols import Entry
from function.lsp.text import Span, Token, children, scalar
from function.lsp.view import View, below, is_path_argument, type_of
from function.manifests.writer import dump
from function.starlark.attributes import METHODS
from function.starlark.builtins import UNIVERSE
from function.starlark.scanner import KEYWORDS
from function.ytt import modules
from function.ytt.yaml.syntax import Item

_TYPED = "typed-here"
_KEY = re.compile(r"( *(?:- +)*)([\w./-]*)")
_VALUE = re.compile(r"( *(?:- +)*[\w./-]+: +)[\"']?(?:[^#]*, *)?([^#,]*)")
_WORD = re.compile(r"\w*$")


class Choice(NamedTuple):
    label: str
    kind: str
    """The name of a CompletionItemKind."""

    detail: str = ""
    doc: str = ""

    suffix: str = ""
    """What is put in after the label."""


def complete(view: View, row: int, column: int) -> tuple[Span, list[Choice]]:
    """What has been typed of the word, and the words that it can become."""
    template = view.template
    before, comment = template.line(row)[:column], template.comments.get(row)
    choices: Iterable[Choice]
    if comment and comment.start + 2 <= column <= comment.start + 2 + len(comment.name):
        typed = before[comment.start + 2 :]
        choices = (_entry(name, each) for name, each in reference.ANNOTATIONS.items())
    elif template.is_code(row, column):
        typed, choices = _in_code(view, row, before)
    else:
        typed, choices = _in_yaml(view, row, before)
    distinct = {each.label: each for each in reversed(list(choices))}
    return template.span(row, column - len(typed), column), list(reversed(distinct.values()))


def signature(view: View, row: int, column: int) -> tuple[Entry, int] | None:
    """Of the call around a place, with the number of the parameter there."""
    index = view.template.index(row, column - 1)
    call = symbols.call_around(view.template, index) if view.template.is_code(row, column) else None
    if not call or not (entry := view.entry(call.function)):
        return None
    number = call.number(index)
    names = [each.partition("=")[0] for each in entry.parameters]
    keyword = call.arguments[number].keyword
    return entry, names.index(keyword) if keyword in names else number


def _in_code(view: View, row: int, before: str) -> tuple[str, Iterable[Choice]]:
    template, column = view.template, len(before)
    last = template.index(row, column - 1)
    for index in range(template.index(row, -1) + 1, last + 1):
        token = template.token(index)
        if token.text in "\"'" or (token.string is not None and column < token.end):
            return _in_string(view, index, before[token.start + 1 :])
    typed = _WORD.findall(before)[0]
    previous = template.index(row, column - len(typed) - 1)
    if template.token(previous).text == "." and template.token(previous).row == row:
        return typed, _members(view, template.chain(previous - 1))
    return typed, _names(view, row, previous)


def _in_string(view: View, index: int, typed: str) -> tuple[str, Iterable[Choice]]:
    template = view.template
    call = symbols.call_around(template, index)
    if call and call.name == "load":
        module = template.token(call.opener + 1).string or ""
        return typed, _exports(view, module) if call.number(index) else _modules(view)
    if symbols.name_role(template, index, call) == "use":
        return typed, _resources(view)
    *keys, last = re.split(r"\]?\.|\[", typed)
    if call and is_path_argument(call, index):
        return last, _fields(below(view.resource_schema(call), keys))
    if call and call.name == "xp.get" and call.number(index) == 1:
        chain = template.chain(call.arguments[0].indexes.stop - 1)
        return last, _keys(view, chain, keys)
    if call and call.name in ("data.read", "data.list"):
        return typed, (Choice(path, "File") for path in _beside(view) if "_ytt_lib/" not in path)
    if template.is_key(index):
        return typed, _keys(view, template.chain(index - 2), ())
    return typed, ()


def _members(view: View, chain: Sequence[Token]) -> Iterator[Choice]:
    if not chain:
        return
    prefix = symbols.known_name(view.template, chain) + "."
    known = {name: it for name, it in reference.members().items() if name.startswith(prefix)}
    yield from (_entry(name.removeprefix(prefix), each) for name, each in known.items())
    schema, seen = view.value_schema(chain), view.resembling(chain)
    if field(schema, "type") != "array":
        yield from (each for each in _fields(schema) if each.label.isidentifier())
    if "string" in (field(schema, "type"), seen and seen.type) or chain[-1].string is not None:
        yield from (Choice(name, "Method") for name in METHODS[str])
    for name in seen.attributes if seen and not known else ():
        entry = view.entry([*chain, Token(".", 0, 0), Token(name, 0, 0)])
        if view.hidden(name) == name:
            yield _entry(name, entry) if entry else Choice(name, "Field")


def _keys(view: View, chain: Sequence[Token], keys: Sequence[str]) -> Iterator[Choice]:
    yield from _fields(below(view.value_schema(chain), keys))
    found = field(seen.data, *keys) if (seen := view.resembling(chain)) else None
    for key in found if isinstance(found, dict) else ():
        yield Choice(view.hidden(key), "Field")


def _names(view: View, row: int, previous: int) -> Iterator[Choice]:
    template = view.template
    call, comment = symbols.call_around(template, previous), template.comments.get(row)
    annotation = reference.ANNOTATIONS.get(comment.name) if comment else None
    entry = view.entry(call.function) if call else annotation
    for parameter in entry.parameters if entry else ():
        if "=" in parameter:
            yield Choice(parameter.partition("=")[0], "Property", parameter, suffix="=")
    for function in symbols.functions(template):
        yield _entry(function.token.text, function.entry)
    for name, load in symbols.loads(template).items():
        entry = view.entry([Token(name, row, 0)])
        yield _entry(name, entry) if entry else Choice(name, "Module", load.module)
    for name in dict.fromkeys(each.token.text for each in symbols.variables(template)):
        if symbols.variable(template, Token(name, row, 0)):
            yield Choice(name, "Variable")
    yield from (Choice(name, "Function" if name.islower() else "Constant") for name in UNIVERSE)
    yield from (Choice(word, "Keyword") for word in sorted({*KEYWORDS, "end"}))


def _beside(view: View) -> Iterator[str]:
    """The other files, by the paths that this one names them with."""
    own = next(iter(view.paths), "")
    folder, top = posixpath.join(posixpath.dirname(own), ""), view.located("/", own)
    for path in view.unit.homes:
        if path != own and path.startswith(top):
            yield path.removeprefix(folder) if path.startswith(folder) else f"/{path[len(top) :]}"


def _modules(view: View) -> Iterator[Choice]:
    for path in _beside(view):
        if path.endswith((".star", ".lib.yml", ".lib.yaml", ".lib.txt")):
            if library := re.fullmatch(r"_ytt_lib/([^/]+)/(.*)", path):
                path = f"@{library[1]}:{library[2]}"
            if "_ytt_lib/" not in path:
                yield Choice(path, "File")
    yield Choice(symbols.XP, "Module")
    yield from (Choice(f"@ytt:{name}", "Module") for name in modules.NAMES)


def _exports(view: View, name: str) -> Iterator[Choice]:
    if name == symbols.XP or name.startswith("@ytt:"):
        yield Choice("xp" if name == symbols.XP else name.removeprefix("@ytt:"), "Module")
    elif module := view.module(name):
        for each in symbols.functions(module):
            if not each.token.text.startswith("_"):
                yield _entry(each.token.text, each.entry)
        for text in (each.token.text for each in symbols.variables(module)):
            if not text.startswith("_") and symbols.variable(module, Token(text, -1, 0)):
                yield Choice(text, "Variable")


def _resources(view: View) -> Iterator[Choice]:
    return (Choice(name, "Reference", each.kind) for name, (_, each) in view.resources.items())


def _in_yaml(view: View, row: int, before: str) -> tuple[str, Iterable[Choice]]:
    if key := _KEY.fullmatch(before):
        items = view.template.fields(row, f"{key[1]}{_TYPED}:")
        is_there = items and items[-1].key == _TYPED
        suffix = "" if ":" in view.template.line(row)[len(before) :] else ": "
        return key[2], _new_keys(view, items[:-1], suffix) if is_there else ()
    if (value := _VALUE.fullmatch(before)) and (items := view.template.fields(row, value[1])):
        return value[2], _values(view, items)
    return "", ()


def _new_keys(view: View, items: Sequence[Item], suffix: str) -> Iterator[Choice]:
    schema, present = view.field_schema(items), {each.key for each in children(items[-1])}
    choices = list(_fields(schema))
    if [each.key for each in items[-2:]] == ["metadata", "annotations"]:
        choices = [Choice(name, "Field") for name in RESOURCE_ANNOTATIONS]
    elif len(items) == 1 and not schema and not symbols.values_kind(items[0]):
        choices = [Choice(name, "Field") for name in ("apiVersion", "kind", "metadata")]
    yield from (each._replace(suffix=suffix) for each in choices if each.label not in present)
    yield from _enum(schema)  # of an array's item


def _values(view: View, items: Sequence[Item]) -> Iterator[Choice]:
    key = items[-1].key
    if key == symbols.DEPENDS_ON:
        yield from _resources(view)
    elif len(items) == 2 and key in ("kind", "apiVersion"):
        with suppress(UserError):
            if key == "kind":
                names = view.catalog().kinds(scalar(items[0], "apiVersion"))
            else:
                names = view.catalog().api_versions(scalar(items[0], "kind"))
            yield from (Choice(name, "Class") for name in names)
    else:
        yield from _enum(view.field_schema(items))


def _enum(schema: Any) -> Iterator[Choice]:
    values = field(schema, "enum") or [True, False] * (field(schema, "type") == "boolean")
    for value in values if isinstance(values, list) else ():
        yield Choice(dump([value]).strip().removeprefix("- "), "EnumMember")


def _fields(schema: Any) -> Iterator[Choice]:
    properties = field(schema, "properties")
    for name, each in properties.items() if isinstance(properties, dict) else ():
        yield Choice(str(name), "Field", type_of(each), str(field(each, "description") or ""))


def _entry(name: str, entry: Entry) -> Choice:
    return Choice(name, "Function" if "(" in entry.signature else "Field", *entry)
