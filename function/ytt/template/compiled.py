"""One file, read and compiled, and the cache that keeps it by its content."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from function.gc_pause import no_collection
from function.starlark.module import Loader, Module
from function.starlark.nodes import Stmt
from function.starlark.parser import parse
from function.starlark.utf8 import decode
from function.ytt.errors import Refusal
from function.ytt.inputs import Options
from function.ytt.nodes import Doc, Position, copy_tree
from function.ytt.template import text
from function.ytt.template.builder import RUNTIME, Builder, FileRun
from function.ytt.template.codegen import CodeGenerator, ReplaceCalls, find_replace_calls
from function.ytt.template.literals import Literals
from function.ytt.template.open_functions import COLLECTORS, early_return
from function.ytt.template.outline import (
    TEMPLATED_STRINGS,
    Branch,
    Outliner,
    annotation_name,
    comments,
)
from function.ytt.template.starlark_source import SourceWriter
from function.ytt.yaml import reader
from function.ytt.yaml.syntax import Item

Language = Literal["yaml-template", "yaml-plain", "text-template", "text-plain", "starlark"]

ANNOTATIONS = frozenset(
    (
        *("comment", "template/code", "template/value"),
        *("yaml/map-key-override", "yaml/text-templated-strings"),
        *("data/values", "data/values-schema", "library/ref", "assert/validate"),
        *("overlay/match", "overlay/match-child-defaults", "overlay/merge", "overlay/remove"),
        *("overlay/replace", "overlay/insert", "overlay/append", "overlay/assert"),
        *("schema/type", "schema/nullable", "schema/default", "schema/validation"),
        *("schema/title", "schema/desc", "schema/examples", "schema/deprecated"),
    )
)
"""Those that ytt knows. It runs the arguments of any other, and then ignores it."""

SCHEMA, VALUES = "data/values-schema", "data/values"
# In bytes of source, for files that no program holds any more. Compiled, they take 10 to 30 times
# as much, so it is for whoever keeps programs to keep more.
CACHE_SIZE = 512 * 1024
_PER_RUN = ("h_file", "h_top")


class UnknownAnnotation(NamedTuple):
    """A comment such as `#@data.values.region`. `name` runs from the `@` to the first space."""

    name: str
    position: Position

    follows_null: bool = False
    """Whether it ends the line of an item that has no value, or a written null."""


class Compiled:
    """A file's YAML is read at once. Its code is compiled when it first runs, as in ytt.

    It holds nothing of any run. YAML has two compiled forms, with marks and without.
    """

    def __init__(self, path: str, content: bytes, language: Language, options: Options) -> None:
        self.path = path
        self.content = content
        self.language = language
        self.options = options
        self._is_yaml = language.startswith("yaml")
        self._needs_marks = not self._is_yaml
        self._asserts = False
        self._reads_comments = language == "yaml-template" and b"#@" in content
        self._modules: dict[bool, Module] = {}
        self._plain: dict[bool, list[Doc]] = {}
        # SCHEMA or VALUES, if a document is annotated so.
        self.holds = ""
        self.misplaced: Callable[[], Refusal] | None = None
        self.unknown_annotations: list[UnknownAnnotation] = []
        self._items: list[Item] = []
        if self._is_yaml:
            with no_collection():
                self._read_annotations()

    def _syntax(self) -> list[Item]:
        """It is large, so it is dropped once it is compiled, and read again for the other form."""
        items, self._items = self._items, []
        return items or reader.parse(
            self.content, self.path, strict=self.options.strict, comments=self._reads_comments
        )

    def _read_annotations(self) -> None:
        self._items = self._syntax()
        documents = {id(item) for item in self._items}
        self.language = "yaml-plain"
        for item, comment in comments(self._items) if self._reads_comments else ():
            name = annotation_name(comment)
            if name is not None:
                self.language = "yaml-template"
            if name not in (None, "", TEMPLATED_STRINGS):
                self._needs_marks = True
                self._asserts |= name == "assert/validate"
            if name and name not in ANNOTATIONS:
                position = Position(self.path, comment.line)
                is_null = item.value is None and item.line == comment.line
                self.unknown_annotations.append(UnknownAnnotation(decode(name), position, is_null))
            if name in (SCHEMA, VALUES):
                self.holds = SCHEMA if self.holds == SCHEMA else name
                if id(item) not in documents:
                    self.misplaced = partial(
                        Refusal,
                        f"only a document can be annotated with @{name}",
                        Position(self.path, item.line),
                        "put a `---` line below the annotation",
                    )

    def run(self, file: FileRun, load: Loader, marked: bool) -> tuple[Mapping[str, Any], Any]:
        """The file's exported names, and its output: a list of documents, or text.

        `marked` asks for the mark of every node, even if the file has no annotations.
        """
        marked = marked or self._needs_marks
        if not marked:
            file.state.left_out_marks = True
        if self._asserts:
            file.state.asserts = True
        if self.language == "yaml-plain":
            return {}, [Doc(copy_tree(doc.value), doc.mark) for doc in self._documents(marked)]
        if self.language == "text-plain":
            return {}, self.content.decode("latin-1")
        if self.language == "yaml-template":
            builder = Builder(file)
            names = self._module(marked).run(load, file, builder)
            return names, builder.root.docs if builder.root else []
        pieces: list[str] = []
        return self._module(marked).run(load, file, pieces), "".join(pieces)

    def check(self, marked: bool) -> None:
        """Raises what a run would raise before its first statement."""
        if not self.language.endswith("plain"):
            self._module(marked or self._needs_marks)

    def parsed(self) -> tuple[list[Stmt], Branch | None]:
        """Its code and its YAML, for a host that reads a file and does not run it."""
        code = [] if self.language.endswith("plain") else self._program(marked=False)[0]
        outliner = Outliner(self.path, self.content, allow_comments=True)
        return code, outliner.outline(self._syntax()) if self._is_yaml else None

    def _documents(self, marked: bool) -> list[Doc]:
        if marked not in self._plain:
            literals = Literals(self.path, marked)
            with no_collection():
                parts = Outliner(self.path, b"", allow_comments=True).outline(self._syntax()).parts
                self._plain[marked] = [
                    Doc(literals.tree(p.value), p.mark(self.path)) for p in parts
                ]
        return self._plain[marked]

    def _module(self, marked: bool) -> Module:
        if marked not in self._modules:
            with no_collection():
                body, host = self._program(marked)
                if self.options.coverage:
                    host |= self.options.coverage.probe(self.path, self.content, body)
                if self.options.probes:
                    host |= self.options.probes.compile(self.path, body)
                if self.options.unknowns:
                    host |= self.options.unknowns.compile(self.path, body)
                self._modules[marked] = Module(body, self.path, host, _PER_RUN)
        return self._modules[marked]

    def _program(self, marked: bool) -> tuple[list[Stmt], dict[str, Any]]:
        """The file's statements, and the names that their Python needs."""
        source = self.content.decode("latin-1")
        if self.language == "starlark":
            lines = [(line, number) for number, line in enumerate(source.split("\n"), 1)]
            return parse(lines, self.path), {}
        if self.language == "text-template":
            writer = SourceWriter(Literals(self.path, marked))
            writer.add_pieces(text.split(source, self.path, 1))
            generator = CodeGenerator(writer)
            body = generator.top_level(generator.parse(), "text", [])
        else:
            items = self._syntax()
            calls = ReplaceCalls([])
            for _ in range(2):  # The first parse tells which nodes `template.replace` can reach.
                writer = self._write(items, marked, calls)
                generator = CodeGenerator(writer)
                body = generator.parse()
                calls = find_replace_calls(body)
                if not calls.direct and not calls.anywhere:
                    break
            body = generator.top_level(body, "nodes", calls.direct)
        return body, {
            **RUNTIME,
            "h_early_return": early_return,
            "h_table": writer.literals.table,
            COLLECTORS: generator.collectors,
        }

    def _write(self, items: list[Item], marked: bool, calls: ReplaceCalls) -> SourceWriter:
        lines = {call.line for call in calls.direct}
        allow_comments = self.options.ignore_unknown_comments
        # Coverage counts statements, so each node must be one.
        all_open = calls.anywhere or self.options.coverage is not None
        outliner = Outliner(self.path, self.content, allow_comments, lines, all_open)
        writer = SourceWriter(Literals(self.path, marked))
        writer.add_branch(outliner.outline(items))
        return writer


_in_use: WeakValueDictionary[Any, Compiled] = WeakValueDictionary()
_cache: LRUCache[Any, Compiled] = LRUCache(CACHE_SIZE, lambda file: len(file.content) + 1024)


def compile_file(path: str, content: bytes, language: Language, options: Options) -> Compiled:
    key = path, content, language, options
    if (file := _in_use.get(key)) is None:
        file = _in_use[key] = Compiled(*key)
    if _cache.getsizeof(file) <= CACHE_SIZE:
        _cache[key] = file
    return file
