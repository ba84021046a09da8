"""A set of files that is compiled once and run many times."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

from function.starlark.builtins import print_handler
from function.starlark.calls import enter
from function.starlark.utf8 import decode
from function.ytt.convert import from_plain
from function.ytt.errors import Error
from function.ytt.explain import explain
from function.ytt.folders import Folder, Source
from function.ytt.inputs import File, Layer, Options, Values, ValuesFile
from function.ytt.library import Library
from function.ytt.nodes import (
    NO_ANNOTATIONS,
    Doc,
    Mark,
    Position,
    nearest_line,
    with_room_for_marks,
)
from function.ytt.references import References
from function.ytt.results import Document, Result
from function.ytt.schema import openapi
from function.ytt.state import MarksNeeded, State
from function.ytt.template.compiled import UnknownAnnotation
from function.ytt.values import DataValues, read_layer
from function.ytt.yaml import reader

Host = Mapping[str, Mapping[str, Any]]
Print = Callable[[str], None]
T = TypeVar("T")


class Program:
    """Made by `compile`. No run sees what another changed. Runs must not overlap across threads.

    `host` gives modules by the name that `load` uses, each a mapping of names to plain data,
    `Record`s and Python functions. Every method raises `Error` when files or values are at fault.

    A run that finds it needs the marks of all nodes starts again with them, and later runs start
    with them. The answer is the same either way. A run that starts again calls the host's functions
    again, so those must give the same answer each time.
    """

    def __init__(self, files: Sequence[File], options: Options) -> None:
        self._sources = {file.path: file.content for file in reversed(files)}
        folder = Folder()
        self._files = [folder.add(file, order) for order, file in enumerate(files)]
        self._root = Library(folder, options)
        self._marked = options.keep_positions or options.coverage is not None
        self._guarded(lambda: self._root.stages)
        if options.coverage:
            # A file's lines count as missed, should an error in another keep it from running.
            for source in chain(*self._root.stages.values()):
                with suppress(Error):  # Its turn to run reports that.
                    self._check(source)
                    options.coverage.expect(source.path, source.content)

    def run(
        self,
        values: Sequence[Layer] = (),
        *,
        documents: Mapping[str, Any] | None = None,
        host: Host | None = None,
        print: Print | None = None,
    ) -> Result:
        """Render with these layers of values on top of the files' own.

        `documents` is plain data that stands ahead of the templates' documents, where overlays see
        it. Each comes out with its key as its `file`.
        """

        def render(state: State) -> Result:
            final, references = self._values(state, values)
            first = [
                Doc(from_plain(data), Mark(Position(name), NO_ANNOTATIONS))
                for name, data in (documents or {}).items()
            ]
            if state.marked:
                for doc in first:
                    doc.value = with_room_for_marks(doc.value)
            elif first:
                state.left_out_marks = True
            output = self._root.render(state, final, references, first)
            positions = self._root.options.keep_positions
            return Result(output, final.tree, state, self._guarded, positions)

        return self._run(render, values, host, print)

    def values(
        self, values: Sequence[Layer] = (), *, host: Host | None = None, print: Print | None = None
    ) -> Document:
        """The final data values, as `--data-values-inspect` gives them."""
        doc = self._run(lambda state: self._values(state, values)[0].doc, values, host, print)
        return Document(doc.value, *nearest_line(doc.mark.position)) if doc else Document({}, "", 0)

    def schema(self, *, host: Host | None = None, complete: bool = False) -> Document | None:
        """The schema as an OpenAPI document, or None if there is none.

        ytt leaves out the rules of array items, the lengths of nullable values, `not_null` and
        `one_not_null`. `complete` keeps them, the last two as `x-not-null` and `x-one-not-null`.
        """

        def export(state: State) -> Document | None:
            schema = self._root.schema(state)[0]
            if schema is None:
                return None
            return Document(openapi.document(schema, complete), *schema.mark.position)

        return self._run(export, host=host)

    def check(self) -> None:
        """Compiles the files that a run would, and runs none of them."""
        for source in chain(*self._root.stages.values()):
            self._check(source)

    def unknown_annotations(self) -> list[UnknownAnnotation]:
        """The annotations that mean nothing to ytt, in every YAML template, by file and line."""
        found: set[UnknownAnnotation] = set()
        for source in self._files:
            if source.type == "yaml-template" and (source.for_output or source.is_module):
                with suppress(reader.YamlError):  # It is an error only if something loads it.
                    found.update(source.compiled(self._root.options).unknown_annotations)
        return sorted(found, key=lambda annotation: annotation.position)

    def _check(self, source: Source) -> None:
        self._guarded(lambda: source.compiled(self._root.options).check(self._marked))

    def _values(self, state: State, layers: Sequence[Layer]) -> tuple[DataValues, References]:
        strict = self._root.options.strict
        given = [entry for layer in layers for entry in read_layer(layer, strict)]
        return self._root.values(state, given)

    def _guarded(self, work: Callable[[], T]) -> T:
        return self._run(lambda _: work())

    def _run(
        self,
        work: Callable[[State], T],
        layers: Sequence[Layer] = (),
        host: Host | None = None,
        print: Print | None = None,
    ) -> T:
        state = State(host or {}, self._marked)
        printed = 0

        def on_print(text: str) -> None:
            state.prints += 1
            if print and state.prints > printed:
                print(decode(text, "replace"))

        handler = print_handler.set(on_print)
        try:
            try:
                return enter(work, (state,), {})
            except MarksNeeded as need:
                self._marked |= need.always
            printed, state = state.prints, State(state.host, marked=True)
            return enter(work, (state,), {})
        except Exception as exception:
            files = {each.path: each.content for each in layers if isinstance(each, ValuesFile)}
            names = [layer.name for layer in layers if isinstance(layer, Values)]
            error = explain(exception, files | self._sources, names, state.values)
            if error is None:
                raise
        finally:
            print_handler.reset(handler)
            state.modules.clear()  # These refer back to it, which would delay freeing the run.
            state.overlay_arguments.clear()
        raise error  # Outside the handler, so that it does not keep the template's frames alive.


def compile(files: Mapping[str, bytes] | Sequence[File], options: Options | None = None) -> Program:
    """A mapping's files run in the order of their paths, and a sequence's in the order given."""
    if isinstance(files, Mapping):
        files = [File(path, files[path]) for path in sorted(files)]
    return Program(files, options or Options())


def load_yaml(content: bytes, name: str) -> list[Document]:
    """The documents of plain YAML that are not null, read as ytt reads them."""
    try:
        items = reader.parse(content, name, comments=False)
    except reader.YamlError as exception:
        raise explain(exception, {}, ()) or exception from None
    return [Document(reader.to_tree(i.value), name, i.line) for i in items if i.value is not None]
