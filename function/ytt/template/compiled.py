"""One file, read and compiled, and the cache that keeps it by its content."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, Literal

from cachetools import LRUCache

from function import starlark
from function.gc_pause import no_collection
from function.ytt.errors import Refusal
from function.ytt.inputs import Options
from function.ytt.nodes import Doc, Position, copy_tree
from function.ytt.state import State
from function.ytt.template import text
from function.ytt.template.builder import RUNTIME, Builder, FileRun, stray_replacement
from function.ytt.template.codegen import Weaver
from function.ytt.template.literals import Literals
from function.ytt.template.outline import TEMPLATED_STRINGS, Outliner, annotation_name, comments
from function.ytt.template.starlark_source import Flat
from function.ytt.yaml import reader
from function.ytt.yaml.syntax import Item

Language = Literal["yaml-template", "yaml-plain", "text-template", "text-plain", "starlark"]
Load = Callable[[str], Mapping[str, Any]]

SCHEMA, VALUES = "data/values-schema", "data/values"
# In bytes of source. A compiled file takes some ten times as much.
CACHE_SIZE = 12 * 1024 * 1024
_PER_RUN = ("h_file", "h_top")


class Compiled:
    """A file's YAML is read at once. Its code is compiled when it first runs, as in ytt.

    `marked` asks for the position of every node, even if the file has no annotations.
    """

    def __init__(
        self, path: str, content: bytes, language: Language, options: Options, marked: bool
    ) -> None:
        self.path = path
        self.content = content
        self.language = language
        self.options = options
        self.marked = marked
        # SCHEMA or VALUES, if a document is annotated so.
        self.holds = ""
        self.misplaced: Callable[[], Refusal] | None = None
        self._items: list[Item] = []
        if language.startswith("yaml"):
            with no_collection():
                self._read_yaml()

    def _read_yaml(self) -> None:
        may_be_template = self.language == "yaml-template" and b"#@" in self.content
        self._items = reader.parse(
            self.content, self.path, strict=self.options.strict, comments=may_be_template
        )
        documents = {id(item) for item in self._items}
        self.language = "yaml-plain"
        for item, comment in comments(self._items) if may_be_template else ():
            name = annotation_name(comment)
            if name is not None:
                self.language = "yaml-template"
            if name not in (None, "", "comment", TEMPLATED_STRINGS):
                self.marked = True
            if name in (SCHEMA, VALUES):
                self.holds = SCHEMA if self.holds == SCHEMA else name
                if id(item) not in documents:
                    self.misplaced = partial(
                        Refusal,
                        f"only a document can be annotated with @{name}",
                        Position(self.path, item.line),
                        "put a `---` line below the annotation",
                    )

    def run(self, state: State, load: Load) -> tuple[Mapping[str, Any], Any]:
        """The file's exported names, and its output: a list of documents, or text."""
        if self.language == "yaml-plain":
            return {}, [Doc(copy_tree(doc.value), doc.mark) for doc in self._documents]
        if self.language == "text-plain":
            return {}, self.content.decode("latin-1")
        module, collectors = self._code
        file = FileRun(self.path, state, self.options.implicit_map_key_overrides, collectors)
        top: Any = Builder(file) if self.language == "yaml-template" else []
        outer_replacement, state.replacement = state.replacement, None
        state.running.append(file)
        try:
            names = module.run(load, file, top)
        finally:
            state.running.pop()
        if state.replacement is not None:
            error = stray_replacement()
            error.position = Position(self.path)
            raise error
        state.replacement = outer_replacement
        if self.language == "yaml-template":
            return names, top.root.docs if top.root else []
        return names, "".join(top)

    @cached_property
    def _documents(self) -> list[Doc]:
        literals = Literals(self.path, self.marked)
        with no_collection():
            outline = Outliner(self.path, b"", allow_comments=True).outline(self._items)
            self._items = []
            return [Doc(literals.tree(part.value), part.mark(self.path)) for part in outline.parts]

    @cached_property
    def _code(self) -> tuple[starlark.Module, set[str]]:
        source = self.content.decode("latin-1")
        with no_collection():
            if self.language == "starlark":
                lines = [(line, number) for number, line in enumerate(source.split("\n"), 1)]
                body = starlark.parse(lines, self.path)
                return starlark.compile_module(body, self.path, {}, _PER_RUN), set()
            flat = Flat(Literals(self.path, self.marked))
            is_text = self.language == "text-template"
            if is_text:
                flat.add_pieces(text.split(source, self.path, 1))
            else:
                outliner = Outliner(self.path, self.content, self.options.ignore_unknown_comments)
                flat.add_branch(outliner.outline(self._items))
            weaver = Weaver(flat)
            body = weaver.top_level("text" if is_text else "nodes")
            host = {**RUNTIME, "h_table": flat.literals.table}
            module = starlark.compile_module(body, self.path, host, _PER_RUN)
            self._items = []
            return module, weaver.collectors


_cache: LRUCache[Any, Compiled] = LRUCache(CACHE_SIZE, lambda file: len(file.content) + 1024)


def compile_file(
    path: str, content: bytes, language: Language, options: Options, marked: bool
) -> Compiled:
    key = path, content, language, options, marked
    if key in _cache:
        return _cache[key]
    file = Compiled(*key)
    if _cache.getsizeof(file) <= CACHE_SIZE:
        _cache[key] = file
    return file
