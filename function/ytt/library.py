"""ytt's steps for one library: schema, data values, validations, templates, overlays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from function.starlark import freeze
from function.ytt.errors import Refusal
from function.ytt.folders import Folder, Source
from function.ytt.inputs import Options
from function.ytt.loader import Loader
from function.ytt.modules.arguments import switch
from function.ytt.nodes import Doc, Mark, Position, Tree, copy_tree, entries, mark_at
from function.ytt.overlay.edits import MATCH
from function.ytt.overlay.engine import overlay_document, overlay_files
from function.ytt.references import Reference, References, Target, parse_target
from function.ytt.schema.inference import infer
from function.ytt.schema.types import Type
from function.ytt.state import CURRENT
from function.ytt.template.compiled import SCHEMA, VALUES
from function.ytt.values import DataValues, Plain, check_keys

_REF, _LATE = "library/ref", "after_library_module"


@dataclass
class Project:
    """What the libraries of one program share."""

    # Whether any file mentions overlay.apply, and @assert/validate.
    applies_overlays: bool
    asserts: bool
    libraries: dict[tuple[Folder, Options], Library] = field(default_factory=dict)

    def library(self, folder: Folder, options: Options) -> Library:
        if (folder, options) not in self.libraries:
            self.libraries[folder, options] = Library(self, folder, options)
        return self.libraries[folder, options]


class Output(NamedTuple):
    documents: list[tuple[str, list[Doc]]]
    texts: dict[Source, str]
    exports: dict[Source, Mapping[str, Any]]
    unsettled: bool


class _Start(NamedTuple):
    """The values that a library's own files give, and what those files address to others."""

    values: DataValues
    references: list[Reference]
    used: list[str]


class Library:
    def __init__(self, project: Project, folder: Folder, options: Options) -> None:
        self.project = project
        self.folder = folder
        self.options = options
        self._start: _Start | None = None

    @cached_property
    def stages(self) -> dict[str, list[Source]]:
        """The files in order, under SCHEMA, VALUES, or "" for the rest."""
        stages: dict[str, list[Source]] = {SCHEMA: [], VALUES: [], "": []}
        for _, source in sorted(self.folder.walk(), key=lambda entry: entry[1].order):
            stage = ""
            if source.type == "data":
                if source.for_output:
                    raise Refusal("a data file cannot be for output", Position(source.path))
                continue
            if source.for_output and source.is_yaml:
                compiled = source.compiled(self.options)
                if compiled.misplaced:
                    raise compiled.misplaced()
                stage = compiled.holds
            if source.for_output or source.is_module:
                stages[stage].append(source)
        return stages

    def schema(self, given: Sequence[Reference] = ()) -> tuple[Type | None, list[Reference]]:
        if self._start and not given:
            return self._start.values.schema, [r for r in self._start.references if r.is_schema]
        references = []
        merged = schema = None
        for entry in [*self._documents(SCHEMA, References([])), *given]:
            doc = Doc(copy_tree(entry.content.value), entry.content.mark)
            schema_here = infer(doc)  # ytt wants each document to be a schema by itself.
            if entry.target:
                references.append(entry)
            elif merged is None:
                merged, schema = doc, schema_here
            else:
                merged, schema = overlay_document(merged, doc, CURRENT.get().twins), None
        return infer(merged) if merged and not schema else schema, references

    def values(self, given: Sequence[Reference]) -> tuple[DataValues, References]:
        """The final values, with `given` on top, and what is left for private libraries."""
        start = self._own_values([entry for entry in given if entry.is_schema])
        values, references = start.values, start.references[:]
        for entry in given:
            if entry.is_schema:
                continue
            if entry.target:
                references.append(entry)
            elif type(entry.content) is Plain:
                values.merge(entry.content)
            else:
                values.overlay(entry.content)
        values.finish(validate=not self.options.skip_validation, asserts=self.project.asserts)
        return values, References(references)

    def render(self, values: DataValues, references: References, first: list[Doc]) -> Output:
        """`first` stands ahead of the templates' documents."""
        check_keys(values.tree)
        loader = Loader(self, values.tree, references)
        state = CURRENT.get()
        files = [(doc.mark.position.file, [doc]) for doc in first]
        texts, exports, overlays = {}, {}, []
        for source in self.stages[""]:
            names, output = loader.run(source)
            if not source.for_output:
                exports[source] = names
                continue
            state.used.append(source.path)
            if source.is_yaml:
                docs = []
                for doc in output:
                    if MATCH in doc.mark.annotations:
                        overlays.append(doc)
                    elif doc.value or not doc.is_empty():
                        docs.append(doc)
                if docs:
                    files.append((source.path, docs))
            elif source.type != "starlark":
                texts[source] = output
        unsettled = False
        if overlays:
            unsettled = overlay_files([docs for _, docs in files], overlays, state.twins)
        references.check_used()
        return Output(files, texts, exports, unsettled)

    def _own_values(self, schemas: list[Reference]) -> _Start:
        """Kept between renders, unless something that they reach may differ or change."""
        state = CURRENT.get()
        if self._start and not schemas:
            state.used += self._start.used
            return self._start._replace(values=self._start.values.copy())
        loaded, used = len(state.loaded), len(state.used)
        schema, references = self.schema(schemas)
        values = DataValues(schema)
        for entry in list(self._documents(VALUES, References(references))):
            if entry.target:
                references.append(entry)
            else:
                values.overlay(entry.content)
        start = _Start(values, references, state.used[used:])
        unstable = {"@ytt:library", *state.host}
        if self.project.applies_overlays:
            unstable.add("@ytt:overlay")
        if not schemas and unstable.isdisjoint(state.loaded[loaded:]):
            self._start = start._replace(values=values.copy())
        return start

    def _documents(self, stage: str, references: References) -> Iterator[Reference]:
        loader = Loader(self, {}, references)
        for source in self.stages[stage]:
            CURRENT.get().used.append(source.path)
            for doc in loader.run(source)[1]:
                if stage in doc.mark.annotations:
                    _freeze_annotations(doc.value, doc.mark)
                    yield _addressed(doc, stage)
                elif not doc.is_empty():
                    raise Refusal(
                        f"a file with @{stage} documents can hold no others",
                        doc.mark.position,
                        "move this document to another file",
                    )


def _addressed(doc: Doc, stage: str) -> Reference:
    position, annotations = doc.mark
    target: Target = ()
    if reference := annotations.get(_REF):
        text = reference.args[0] if len(reference.args) == 1 else None
        target = parse_target(text, reference.position)
    keywords = annotations[stage].kwargs if stage == VALUES else {}
    if keywords.keys() - {_LATE} or (keywords and not target):
        raise Refusal(f"@{VALUES} takes only {_LATE}=, together with @{_REF}", position)
    return Reference(target, doc, position, stage == SCHEMA, switch(keywords, _LATE))


def _freeze_annotations(tree: Tree, mark: Mark) -> None:
    """They outlive the render, so a validation must not be able to change what it holds."""
    for annotation in mark.annotations.values():
        freeze((annotation.args, *annotation.kwargs.values()))
    for key, value in entries(tree):
        _freeze_annotations(value, mark_at(tree, key))
