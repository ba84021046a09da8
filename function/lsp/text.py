"""A file as the editor has it, the templates in it, and where their code and fields lie.

Rows count from 0, and columns count characters. The engine's own reader and scanner do the reading,
and whatever they refuse gives less, never an error.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import yaml

from function.errors import UserError
from function.kube.objects import field
from function.manifests.reader import Manifest, parse
from function.manifests.shapes import written_steps, written_templates
from function.starlark import scanner
from function.starlark.utf8 import decode
from function.ytt.yaml import reader
from function.ytt.yaml.comments import find_comments
from function.ytt.yaml.syntax import ArrayNode, Item, MapNode, walk

LINE_END = re.compile(r"\r\n|\r|\n")
_TAG = re.compile(r"\(@-?=?(.*?)(?:-?@\)|$(?!.*@\)))", re.DOTALL | re.MULTILINE)
_DOCUMENT = re.compile(r"---(?:\s|$)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}

Home = tuple[str, str]
"""A template's file, and which of the file's blocks it is. That is empty for a whole file."""


class Span(NamedTuple):
    """A part of one line of a file."""

    file: str
    row: int
    start: int
    end: int


class Edit(NamedTuple):
    span: Span
    text: str


class Token(NamedTuple):
    text: str
    row: int
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text.partition("\n")[0])

    @property
    def is_name(self) -> bool:
        return self.text.isidentifier() and self.text not in scanner.KEYWORDS

    @property
    def string(self) -> str | None:
        """What a string literal has between its quotes."""
        is_string = len(self.text) > 1 and self.text[0] in "\"'"
        return self.text.strip(self.text[0]) if is_string else None


class Comment(NamedTuple):
    """A `#@`. `name` is the annotation's, and empty for code."""

    start: int
    name: str


class Template:
    """Its rows and columns are its own. `first` and `indent` lead from them to the file's."""

    def __init__(self, home: Home, lines: Sequence[str], first: int = 0, indent: int = 0) -> None:
        self.home, self.lines, self.first, self.indent = home, lines, first, indent
        self.text = "\n".join(lines)
        name = home[1] or home[0]
        self.is_starlark, self.is_text = name.endswith(".star"), name.endswith(".txt")

    def span(self, row: int, start: int, end: int) -> Span:
        return Span(self.home[0], self.first + row, self.indent + start, self.indent + end)

    def span_of(self, token: Token) -> Span:
        """A string's is without its quotes."""
        quote = token.string is not None and "\n" not in token.text
        return self.span(token.row, token.start + quote, token.end - quote)

    def line(self, row: int) -> str:
        return self.lines[row] if 0 <= row < len(self.lines) else ""

    def whole(self, row: int) -> Span:
        """A line without the spaces around it."""
        row = max(0, min(row, len(self.lines) - 1))
        line = self.line(row).rstrip()
        return self.span(row, len(line) - len(line.lstrip()), len(line))

    @cached_property
    def documents(self) -> list[Item]:
        """Those that can be read."""
        if self.is_starlark or self.is_text:
            return []
        if (found := self._items) is not None:
            return found
        parts = (_read(self.lines[start:end], start) for start, end in self._parts)
        return [item for part in parts for item in part or () if item.value is not None]

    @cached_property
    def _items(self) -> list[Item] | None:
        return _read(self.lines)

    @cached_property
    def _parts(self) -> list[tuple[int, int]]:
        starts = [row for row, line in enumerate(self.lines) if row and _DOCUMENT.match(line)]
        return list(pairwise([0, *starts, len(self.lines)]))

    def part(self, row: int) -> range:
        """The rows of the document that holds a row."""
        return next((range(*each) for each in self._parts if each[0] <= row < each[1]), range(0))

    def fields(self, row: int, stand_in: str | None = None) -> list[Item]:
        """The document of a row, and the items that lead to its innermost one.

        `stand_in` is read in the place of a line that is being typed.
        """
        rows = self.part(row)
        lines = list(self.lines[rows.start : rows.stop])
        if self.is_starlark or self.is_text or not lines:
            return []
        if stand_in is not None:
            lines[row - rows.start] = stand_in
        found = _read(lines, rows.start) or _read(lines[: row - rows.start + 1], rows.start)
        return _chain(found or [], row + 1)

    @cached_property
    def comments(self) -> dict[int, Comment]:
        """By row."""
        if self.is_starlark or self.is_text:
            return {}
        if (documents := self._items) is not None:
            found = [comment for item in walk(documents) for comment in item.comments]
        else:
            found = find_comments(re.sub(r"#(?![@!])", " ", self.text), (), 1)
        comments = {}
        for comment in found:
            text = "#" + decode(comment.text)
            line = self.line(comment.line - 1)
            if text.startswith("#@") and len(text) <= len(line):
                name = text[2:].partition(" ")[0]
                comments[comment.line - 1] = Comment(len(line) - len(text), name)
        return comments

    @cached_property
    def code(self) -> list[tuple[int, int]]:
        """The stretches of `text` that are Starlark."""
        if self.is_starlark:
            return [(0, len(self.text))]
        found = [
            (self._starts[row] + start + 2 + len(name), self._starts[row + 1] - 1)
            for row, (start, name) in self.comments.items()
        ]
        if self.is_text or "yaml/text-templated-strings" in self.text:
            tags = (each.span(1) for each in _TAG.finditer(self.text))
            found += [tag for tag in tags if self._position(tag[0])[0] not in self.comments]
        return sorted(found)

    def is_code(self, row: int, column: int) -> bool:
        offset = self._starts[row] + column
        return any(start <= offset <= end for start, end in self.code)

    @cached_property
    def tokens(self) -> list[Token]:
        masked: list[str] = []
        done = 0
        for start, end in self.code:
            if start >= done:
                masked += re.sub(r"[^\n]", " ", self.text[done:start]), self.text[start:end]
                done = end
        code = "".join(masked)
        return [Token(code[a:b], *self._position(a)) for a, b in scanner.spans(code)]

    def index(self, row: int, column: int) -> int:
        """Of the last token that starts at or before a place, or -1."""
        return bisect_right(self.tokens, (row, column), key=lambda each: each[1:]) - 1

    def token(self, index: int) -> Token:
        return self.tokens[index] if 0 <= index < len(self.tokens) else Token("", -1, 0)

    def token_at(self, row: int, column: int) -> int | None:
        """At the end of a name, that name."""
        index = self.index(row, column)
        before, token = self.token(index - 1), self.token(index)
        is_word = token.is_name or token.string is not None
        if not is_word and before.is_name and (before.row, before.end) == (row, column):
            return index - 1
        return index if token.row == row and column < token.end + is_word else None

    @cached_property
    def brackets(self) -> tuple[dict[int, int], list[int]]:
        """The partner of each bracket that has one, and the open bracket that follows each token.

        A line with no code ends all brackets, so that a slip does not reach far.
        """
        partners, within, stack, row = {}, [], [-1], 0
        for index, token in enumerate(self.tokens):
            if token.row > row + 1 and not self.is_starlark:
                stack = [-1]
            row = token.row + token.text.count("\n")
            if token.text in _CLOSERS:
                stack.append(index)
            elif token.text == _CLOSERS.get(self.token(stack[-1]).text):
                partners[index] = opener = stack.pop()
                partners[opener] = index
            within.append(stack[-1])
        return partners, within

    def chain(self, last: int) -> list[Token]:
        """The tokens of what ends at a token, such as `a.b(c)[0].d`."""
        partners, index = self.brackets[0], last
        while True:
            token = self.token(index)
            if token.text in _CLOSERS.values() and index in partners:
                index = partners[index]
                before = self.token(index - 1)
                is_operand = before.is_name or before.text in (")", "]") or before.string
                if token.text == "}" or not is_operand or before.row != self.token(index).row:
                    break
                index -= 1
            elif token.is_name and self.token(index - 1).text == ".":
                index -= 2
            elif token.is_name or token.string is not None:
                break
            else:
                return []
        return self.tokens[index : last + 1]

    def is_key(self, index: int) -> bool:
        """Whether a token comes first in an index, and not in a list."""
        return self.token(index - 1).text == "[" and bool(self.chain(index - 2))

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def _position(self, offset: int) -> tuple[int, int]:
        row = bisect_right(self._starts, offset) - 1
        return row, offset - self._starts[row]


class Document:
    """A template, or a Composition or an Operation with templates in it."""

    def __init__(self, file: str, text: str) -> None:
        self.file, self.text = file, text
        self.lines = LINE_END.split(text)
        self.whole = Template((file, ""), self.lines)

    @cached_property
    def owners(self) -> list[Manifest]:
        """Its objects that have ytt steps."""
        if self.may_own:
            with suppress(UserError):
                return [each for each in parse(self.text, self.file) if any(_steps(each))]
        return []

    @cached_property
    def may_own(self) -> bool:
        """A template that makes Compositions has code outside their steps."""
        has_step = re.search(r"kind[\"']?: *[\"']?YTT\b", self.text)
        return bool(has_step and not re.search(r"^#@", self.text, re.MULTILINE))

    @cached_property
    def templates(self) -> list[Template]:
        if not self.owners:
            return [self.whole]
        found = []
        for number, owner in enumerate(self.owners):
            for step in _steps(owner):
                given, libraries = step["input"], field(step, "input", "libraries")
                holders = {"": given, **(libraries if isinstance(libraries, dict) else {})}
                for library, holder in holders.items():
                    for name, node in written_templates(holder).items():
                        slot = f"{number}/{step.get('step')}/{library}/{name}"
                        found.append(self._block(slot, node))
        return found

    def template_at(self, row: int) -> Template | None:
        return next((it for it in self.templates if 0 <= row - it.first < len(it.lines)), None)

    def _block(self, slot: str, node: yaml.Node) -> Template:
        first = node.start_mark.line + 1
        is_cut = node.end_mark.line < len(self.lines) and node.end_mark.column
        lines = self.lines[first : node.end_mark.line + bool(is_cut)]
        pairs = zip(lines, node.value.split("\n"), strict=False)
        indent = next((len(line) - len(own) for line, own in pairs if own.strip()), 0)
        return Template((self.file, slot), [line[indent:] for line in lines], first, indent)


@lru_cache(maxsize=64)
def _document(file: str, text: str) -> Document:
    return Document(file, text)


class Documents:
    """The editor's texts, and the disk's for the files that it has not opened."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = texts

    def __getitem__(self, file: str) -> Document:
        text = self.texts.get(file)
        if text is None:
            text = ""
            with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as stream:
                text = stream.read()
        return _document(file, text)

    def template(self, home: Home | None) -> Template | None:
        return home and next((each for each in self[home[0]].templates if each.home == home), None)


def children(item: Item) -> list[Item]:
    return item.value.items if isinstance(item.value, MapNode | ArrayNode) else []


def child(item: Item | None, *keys: str) -> Item | None:
    for key in keys:
        item = next((each for each in children(item) if each.key == key), None) if item else None
    return item


def keys_of(items: Sequence[Item]) -> list[str]:
    """The path to the last of `Template.fields`. An item's key is `0`."""
    return ["0" if each.key is None else decode(str(each.key)) for each in items[1:]]


def scalar(item: Item | None, *keys: str) -> str:
    found = child(item, *keys)
    return decode(found.value) if found and isinstance(found.value, str) else ""


def _read(lines: Sequence[str], above: int = 0) -> list[Item] | None:
    text = "\n" * above + "\n".join(lines).removeprefix("\ufeff")
    try:
        return reader.parse(text.encode(), "")
    except reader.YamlError:
        return None


def _chain(items: Sequence[Item], line: int) -> list[Item]:
    for item in reversed(items):
        if 0 < item.line <= line:
            below = _chain(children(item), line)
            return [item, *below] if below or item.line == line else []
    return []


def _steps(owner: Any) -> Iterator[Manifest]:
    return (step for step in written_steps(owner) if field(step, "input", "kind") == "YTT")
