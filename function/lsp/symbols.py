"""What a template's tokens and fields name: loads, functions, variables, values and resources."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from function.compose.observed.marks import NAME, PREFIX
from function.lsp.text import Span, Template, Token, child, children
from function.starlark.utf8 import decode, encode
from function.ytt.yaml.syntax import ArrayNode, Item, walk

XP = "@crossplane:crossplane.star"
DEPENDS_ON, PREVIOUSLY = PREFIX + "depends-on", PREFIX + "previously"
READERS = ("xp.observed", "xp.desired", "xp.ready", "xp.condition", "xp.connection")
_LISTINGS = ("xp.observed_names", "xp.desired_names")


class Load(NamedTuple):
    module: str
    exported: str
    token: Token


class Entry(NamedTuple):
    signature: str
    doc: str

    @property
    def parameters(self) -> list[str]:
        listed = self.signature.partition("(")[2][:-1]
        return listed.split(", ") if listed else []


class Function(NamedTuple):
    token: Token
    entry: Entry
    last_row: int


class Variable(NamedTuple):
    token: Token

    value: Sequence[Token] = ()
    """What it is set to, if that is one chain such as `a.b[0]`."""

    is_item: bool = False
    """Whether it goes through the items of that."""


class Argument(NamedTuple):
    keyword: str

    indexes: range
    """Of the tokens of its value."""


class Call(NamedTuple):
    function: Sequence[Token]
    name: str
    """As `known_name` gives it."""

    opener: int
    arguments: Sequence[Argument]

    def number(self, index: int) -> int:
        """Of the argument that a token lies in, or that would follow it."""
        return sum(index >= each.indexes.stop for each in self.arguments[:-1])


class Mention(NamedTuple):
    """A resource's name, written out whole."""

    name: str
    span: Span
    defines: bool

    call: Call | None = None
    """The one that it is an argument of."""


@lru_cache(maxsize=64)
def loads(template: Template) -> dict[str, Load]:
    """By the name that each has in this file."""
    found = {}
    for index, token in enumerate(template.tokens):
        if token.text == "load" and template.token(index + 1).text == "(":
            module, *names = arguments(template, index + 1)
            path = template.token(module.indexes.start).string or ""
            for keyword, indexes in names:
                if exported := (name := template.token(indexes.start)).string:
                    found[keyword or exported] = Load(path, exported, name)
    return found


def known_name(template: Template, chain: Sequence[Token]) -> str:
    """Such as `xp.observed` or `yaml.encode`, whatever name the module was loaded under."""
    words = [token.text for token in chain]
    if words and (load := loads(template).get(words[0])):
        is_known = load.module == XP or load.module.startswith("@ytt:")
        words[0] = load.exported if is_known else ""
    return "".join(words)


def arguments(template: Template, opener: int) -> list[Argument]:
    """The bracket need not be closed. There is always one, which may be empty."""
    partners, within = template.brackets
    end = partners.get(opener, opener + 1)
    while opener not in partners and end < len(within) and within[end] >= opener:
        end += 1
    commas = [at for at in range(opener, end) if within[at] == opener and _is(template, at, ",")]
    found = []
    for before, stop in zip([opener, *commas], [*commas, end], strict=True):
        is_named = before + 2 < stop and _is(template, before + 2, "=")
        keyword = template.token(before + 1).text if is_named else ""
        found.append(Argument(keyword, range(before + 1 + 2 * is_named, stop)))
    return found


def call_around(template: Template, index: int) -> Call | None:
    """The innermost that is open after a token."""
    within = template.brackets[1]
    while index >= 0 and (opener := within[index]) >= 0:
        if call := _call(template, opener):
            return call
        index = opener - 1
    return None


def _call(template: Template, opener: int) -> Call | None:
    if not _is(template, opener, "("):
        return None
    before = template.token(opener - 1)
    function = [before] if before.text == "load" else before.is_name and template.chain(opener - 1)
    if not function:
        return None
    return Call(function, known_name(template, function), opener, arguments(template, opener))


def _is(template: Template, index: int, text: str) -> bool:
    return template.token(index).text == text


@lru_cache(maxsize=64)
def functions(template: Template) -> list[Function]:
    found: list[Function] = []
    blocks: list[int | None] = []
    partners, within = template.brackets
    for index, token in enumerate(template.tokens):
        starts_line = template.token(index - 1).row != token.row or template.is_text
        if token.text == "end" and not _is(template, index - 1, "/") and blocks:
            if (number := blocks.pop()) is not None:
                found[number] = found[number]._replace(last_row=token.row)
        elif token.text == "def":
            is_short = _is(template, index + 1, "/")
            name = index + 1 + 2 * is_short
            if (closer := partners.get(name + 1)) and template.token(name).is_name:
                found.append(_function(template, name, closer))
                is_inline = template.token(closer + 2).row == token.row and not template.is_text
                blocks += [] if is_short or is_inline else [len(found) - 1]
        elif token.text in ("if", "for", "while") and starts_line and within[index] < 0:
            colons = (at for at in range(index, len(within)) if _is(template, at, ":"))
            colon = next((at for at in colons if within[at] < 0), index)
            is_inline = template.token(colon + 1).row == template.token(colon).row
            if not _is(template, index + 1, "/") and (template.is_text or not is_inline):
                blocks.append(None)
    return found


def _function(template: Template, name: int, closer: int) -> Function:
    token = template.token(name)
    signature = "".join(each.text for each in template.tokens[name : closer + 1])
    above = (template.line(row).strip() for row in reversed(range(token.row)))
    comments = list(takewhile(re.compile(r"#(?!@)").match, above))
    doc = "\n".join(line.lstrip("#!").strip() for line in reversed(comments))
    doc = inspect.cleandoc(template.token(closer + 2).string or doc)
    return Function(token, Entry(signature.replace(",", ", "), doc), template.token(closer).row)


@lru_cache(maxsize=64)
def variables(template: Template) -> list[Variable]:
    found = []
    tokens, within = template.tokens, template.brackets[1]
    for index, token in enumerate(tokens):
        if token.text == "=" and within[index] < 0:
            comment = template.comments.get(token.row)
            if not (comment and comment.name):  # An annotation's keyword is no variable.
                found += _bound(template, index, is_item=False)
        elif token.text == "in":
            found += _bound(template, index, is_item=True)
        elif token.text == "(" and _is(template, index - 2, "def"):
            for keyword, indexes in arguments(template, index):
                names = (it for it in tokens[indexes.start - 2 * bool(keyword) :][:2] if it.is_name)
                found += [Variable(name)] if (name := next(names, None)) and indexes else []
    return found


def _bound(template: Template, sign: int, is_item: bool) -> list[Variable]:
    """The names ahead of an `=`, or of the `in` of a `for`."""
    first = sign - 1
    while _is(template, first - 1, ",") and template.token(first - 2).is_name:
        first -= 2
    before, row = template.token(first - 1), template.token(sign).row
    is_loop = before.text == "for" or _is(template, first - 2, "/")
    if is_item != is_loop or before.text == "." or not template.token(first).is_name:
        return []
    rest = takewhile(lambda each: each.row == row, template.tokens[sign + 1 : sign + 64])
    value = list(takewhile(lambda each: each.text not in (":", "if", "for"), rest))
    is_chain = first == sign - 1 and template.chain(sign + len(value)) == value
    names = template.tokens[first:sign:2]
    return [Variable(name, value if is_chain else (), is_item) for name in names]


def variable(template: Template, use: Token) -> Variable | None:
    """The nearest that is set above a use, and not inside another function."""
    others = [it for it in functions(template) if not it.token.row <= use.row <= it.last_row]
    alike = [
        each
        for each in variables(template)
        if each.token.text == use.text
        and not any(it.token.row <= each.token.row <= it.last_row for it in others)
    ]
    above = [each for each in alike if each.token.row <= use.row]
    return above[-1] if above else next(iter(alike), None)


def value_path(template: Template, chain: Sequence[Token], hops: int = 8) -> list[str] | None:
    """Where in `data.values` a chain leads, also through variables. An item's key is `0`."""
    if known_name(template, chain[:3]) == "data.values":
        path, rest = [], list(chain[3:])
    elif chain and hops and (found := variable(template, chain[0])) and found.value:
        if (start := value_path(template, found.value, hops - 1)) is None:
            return None
        path, rest = start + ["0"] * found.is_item, list(chain[1:])
    else:
        return None
    while rest:
        match [token.text for token in rest[:3]]:
            case [".", name, *_]:
                path.append(name)
                del rest[:2]
            case ["[", _, "]"]:
                path.append(rest[1].string or "0")
                del rest[:3]
            case _:
                return None
    return path


def values_kind(document: Item) -> str:
    """`data/values-schema`, `data/values` or nothing."""
    names = (comment.text[1:].partition(" ")[0].strip() for comment in document.comments)
    return next((name for name in names if name.startswith("data/values")), "")


def declaration(templates: Iterable[Template], path: Sequence[str]) -> tuple[Template, Item] | None:
    """Where a data value is written: in a schema, or else among values."""
    found = []
    for template in (each for each in templates if "#@data/values" in each.text):
        for document in filter(values_kind, template.documents):
            item: Item | None = document
            for key in path:
                if item and isinstance(item.value, ArrayNode):
                    item = next(iter(children(item)), None)
                else:
                    item = child(item, encode(key))
            if item:
                found.append((values_kind(document) == "data/values", template, item))
    return min(found, key=lambda each: each[0])[1:] if found else None


@lru_cache(maxsize=64)
def mentions(template: Template) -> list[Mention]:
    found = list(_in_yaml(template))
    for index, token in enumerate(template.tokens):
        if token.string is not None and _is_sought(template, index):
            found.append(Mention(token.string, template.span_of(token), False))
        elif token.string is not None and _stands_alone(template, index):
            call = call_around(template, index)
            if role := name_role(template, index, call):
                found.append(Mention(token.string, template.span_of(token), role == "name", call))
    return sorted(found, key=lambda each: each.span)


def name_role(template: Template, index: int, call: Call | None) -> str:
    """Whether a string is a resource's `name`, a `use` of one, or neither."""
    if _is(template, index - 1, ":"):
        return "use" * (template.token(index - 2).string in (NAME, DEPENDS_ON))
    if not call:
        return ""
    number = call.number(index)
    keyword, indexes = call.arguments[number]
    is_whole = index == indexes.start
    if call.name == "xp.annotations":
        keyword = keyword or dict(enumerate(("name", "depends_on"))).get(number, "")
        is_listed = template.brackets[1][index] == indexes.start
        is_use = keyword == "depends_on" and (is_whole or is_listed)
        return "name" if keyword == "name" and is_whole else "use" * is_use
    if call.name in READERS:
        return "use" * (is_whole and (keyword == "name" or not (keyword or number)))
    return "use" * (call.name == "xp.composed" and is_whole and not keyword)


def _is_sought(template: Template, index: int) -> bool:
    """As in `"db" in xp.observed_names()`."""
    sign = index + 1 + _is(template, index + 1, "not")
    listing = known_name(template, template.tokens[sign + 1 : sign + 4])
    is_whole = template.token(index - 1).text not in ("+", "%")
    return is_whole and _is(template, sign, "in") and listing in _LISTINGS


def _stands_alone(template: Template, index: int) -> bool:
    before, after = template.token(index - 1).text, template.token(index + 1).text
    return before in ("(", "[", ",", "=", ":") and after in (")", "]", ",", "}")


def _in_yaml(template: Template) -> Iterator[Mention]:
    for document in template.documents if PREFIX in template.text else ():
        is_overlay = any(each.text.startswith("@overlay/match") for each in document.comments)
        for item in walk([document]):
            if item.key in (NAME, DEPENDS_ON) and isinstance(item.value, str):
                row, text = item.line - 1, decode(item.value)
                line, defines = template.line(row), item.key == NAME and not is_overlay
                start = line.find(item.key) + len(item.key)
                for name in map(str.strip, [text] if item.key == NAME else text.split(",")):
                    if name and (start := line.find(name, start)) >= 0:
                        yield Mention(name, template.span(row, start, start + len(name)), defines)
                        start += len(name)
