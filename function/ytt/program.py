"""A set of files that is compiled once and run many times."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from function.starlark import print_handler
from function.starlark.calls import enter
from function.ytt.convert import from_plain
from function.ytt.explain import explain
from function.ytt.folders import Folder
from function.ytt.given_values import read_layer
from function.ytt.inputs import File, Layer, Options, Values, ValuesFile
from function.ytt.library import Project
from function.ytt.nodes import NO_ANNOTATIONS, Doc, Mark, Position
from function.ytt.references import References
from function.ytt.results import Document, Result
from function.ytt.schema import openapi
from function.ytt.state import CURRENT, State
from function.ytt.utf8 import decode
from function.ytt.values import DataValues
from function.ytt.yaml import reader

Host = Mapping[str, Mapping[str, Any]]
Print = Callable[[str], None]
T = TypeVar("T")

# With these, the position or the annotations of any file's node can reach the output.
_NEEDS_MARKS = re.compile(rb"\.apply\b|try_to|with_data_values")


class Program:
    """Made by `compile`. No run sees what another changed. Runs must not overlap across threads.

    `host` gives modules by the name that `load` uses, each a mapping of names to plain data,
    `Record`s and Python functions. Every method raises `Error` when files or values are at fault.
    """

    def __init__(self, files: Sequence[File], options: Options) -> None:
        self._sources = {file.path: file.content for file in reversed(files)}
        contents = [file.content for file in files]
        project = Project(
            applies_overlays=any(b"apply" in content for content in contents),
            asserts=any(b"assert/validate" in content for content in contents),
        )
        self._folder = Folder.of(files, marked=any(map(_NEEDS_MARKS.search, contents)))
        self._root = project.library(self._folder, options)
        self._guarded(lambda: self._root.stages)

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

        def render() -> Result:
            final, references = self._values(values)
            first = [
                Doc(from_plain(data), Mark(Position(name), NO_ANNOTATIONS))
                for name, data in (documents or {}).items()
            ]
            output = self._root.render(final, references, first)
            return Result(output, final.tree, CURRENT.get().used, self._folder, self._guarded)

        return self._guarded(render, values, host, print)

    def values(
        self, values: Sequence[Layer] = (), *, host: Host | None = None, print: Print | None = None
    ) -> Document:
        """The final data values, as `--data-values-inspect` gives them."""
        doc = self._guarded(lambda: self._values(values)[0].doc, values, host, print)
        return Document(doc.value, *doc.mark.position) if doc else Document({}, "", 0)

    def schema(self, *, host: Host | None = None, complete: bool = False) -> Document | None:
        """The schema as an OpenAPI document, or None if there is none.

        ytt leaves out the rules of array items, the lengths of nullable values, `not_null` and
        `one_not_null`. `complete` keeps them, the last two as `x-not-null` and `x-one-not-null`.
        """

        def export() -> Document | None:
            schema = self._root.schema()[0]
            if schema is None:
                return None
            return Document(openapi.document(schema, complete), *schema.mark.position)

        return self._guarded(export, host=host)

    def _values(self, layers: Sequence[Layer]) -> tuple[DataValues, References]:
        strict = self._root.options.strict
        return self._root.values([entry for layer in layers for entry in read_layer(layer, strict)])

    def _guarded(
        self,
        work: Callable[[], T],
        layers: Sequence[Layer] = (),
        host: Host | None = None,
        print: Print | None = None,
    ) -> T:
        state = CURRENT.set(State(host or {}))
        handler = print_handler.set(print and (lambda text: print(decode(text, "replace"))))
        try:
            result: T = enter(work, (), {})
            return result
        except Exception as exception:
            files = {each.path: each.content for each in layers if isinstance(each, ValuesFile)}
            names = [layer.name for layer in layers if isinstance(layer, Values)]
            error = explain(exception, files | self._sources, names)
            if error is None:
                raise
        finally:
            print_handler.reset(handler)
            CURRENT.reset(state)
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
