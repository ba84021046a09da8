"""ytt's steps for one library: schema, data values, validations, templates, overlays."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from function.starlark.structs import Struct
from function.ytt.errors import Refusal
from function.ytt.folders import Folder, Source
from function.ytt.inputs import Options
from function.ytt.loader import Evaluation
from function.ytt.modules.arguments import switch
from function.ytt.nodes import Doc, Position, copy_tree, is_empty
from function.ytt.overlay.edits import MATCH
from function.ytt.overlay.engine import overlay_document, overlay_files
from function.ytt.references import Reference, References, Target, parse_target
from function.ytt.reuse import is_reusable
from function.ytt.schema.types import Type, infer
from function.ytt.state import MarksNeeded, State
from function.ytt.template.compiled import SCHEMA, VALUES
from function.ytt.values import DataValues, Plain, as_struct

_REF, _LATE = "library/ref", "after_library_module"


class Output(NamedTuple):
    """What a library rendered."""

    documents: list[tuple[str, list[Doc]]]
    texts: dict[str, str]
    exports: dict[Source, Mapping[str, Any]]


class _Kept(NamedTuple):
    """The values that a library's own files give, and what those files address to others.

    The rest is what running those files added to the `State`.
    """

    values: DataValues
    references: list[Reference]
    loaded: list[str]
    used: list[str]
    asserts: bool


class Library:
    """The files of a folder. It lasts as long as its program, and each run brings a `State`."""

    def __init__(self, folder: Folder, options: Options, is_root: bool = True) -> None:
        self.folder = folder
        self.options = options
        self._is_root = is_root
        self._kept: _Kept | None = None
        self._private: dict[tuple[Folder, Options], Library] = {}

    def private(self, folder: Folder, options: Options) -> Library:
        if (folder, options) not in self._private:
            self._private[folder, options] = Library(folder, options, is_root=False)
        return self._private[folder, options]

    @cached_property
    def stages(self) -> dict[str, list[Source]]:
        """The files in the order given, under SCHEMA, VALUES, or "" for the rest."""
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

    @cached_property
    def _running_order(self) -> list[Source]:
        """ytt runs a folder's own files before its subfolders', whatever the order of output."""
        templates = set(self.stages[""])
        return [source for _, source in self.folder.walk() if source in templates]

    def schema(
        self, state: State, given: Sequence[Reference] = ()
    ) -> tuple[Type | None, list[Reference]]:
        if not given and (kept := self._reuse(state)):
            return kept.values.schema, [entry for entry in kept.references if entry.is_schema]
        own = list(self._documents(state, SCHEMA, References([])))
        references = []
        merged = schema = None
        for number, entry in enumerate([*own, *given]):
            doc = entry.content if number < len(own) else _copy(entry.content)
            schema_here = infer(doc)  # ytt wants each document to be a schema by itself.
            if entry.target:
                references.append(entry)
            elif merged is None:
                merged, schema = doc, schema_here
            else:
                merged, schema = overlay_document(merged, doc, state), None
        return infer(merged) if merged and not schema else schema, references

    def values(self, state: State, given: Sequence[Reference]) -> tuple[DataValues, References]:
        """The final values, with `given` on top, and what is left for private libraries."""
        values, references = self._own_values(state, [entry for entry in given if entry.is_schema])
        for entry in given:
            if entry.is_schema:
                continue
            if entry.target:
                references.append(entry)
            elif type(entry.content) is Plain:
                values.merge(entry.content, state)
            else:
                values.overlay(_copy(entry.content), state)
        values.finish(not self.options.skip_validation, state.asserts, catchable=not self._is_root)
        return values, References(references)

    def render(
        self, state: State, values: DataValues, references: References, first: Sequence[Doc] = ()
    ) -> Output:
        """`first` stands ahead of the templates' documents."""
        blur = self._is_root and self.options.unknowns and self.options.unknowns.blur_values
        struct = as_struct(blur(values.tree) if blur else values.tree)
        if self._is_root:
            state.values = struct
        # A template can catch the positions in what a private library gives it.
        marked = state.marked or not self._is_root
        evaluation = Evaluation(state, self, struct, references, marked)
        results = {source: evaluation.run(source) for source in self._running_order}

        files = [(doc.mark.position.file, [doc]) for doc in first]
        overlays = []
        for source in self.stages[""]:
            if not source.for_output:
                continue
            state.used.append(source.path)
            if source.is_yaml:
                docs = []
                for doc in results[source][1]:
                    if MATCH in doc.mark.annotations:
                        overlays.append(doc)
                    elif doc.value or not is_empty(doc.value):
                        docs.append(doc)
                if docs:
                    files.append((source.path, docs))
        if overlays:
            self._overlay(state, files, overlays)
        references.check_used()
        texts, exports = {}, {}
        for source, (names, output) in results.items():
            if not source.for_output:
                exports[source] = names
            elif source.type.startswith("text"):
                texts[source.path] = output
        return Output(files, texts, exports)

    def _overlay(
        self, state: State, files: list[tuple[str, list[Doc]]], overlays: list[Doc]
    ) -> None:
        try:
            overlay_files([docs for _, docs in files], overlays, state, self._is_root)
        except MarksNeeded:
            raise
        except Exception:
            if self._is_root and state.left_out_marks:  # The error should name every line.
                raise MarksNeeded(always=False) from None
            raise

    def _own_values(
        self, state: State, schemas: list[Reference]
    ) -> tuple[DataValues, list[Reference]]:
        """They are kept for later runs, if running the files again could give nothing else."""
        if not schemas and (kept := self._reuse(state)):
            return kept.values.copy(), kept.references[:]
        loaded, used = len(state.loaded), len(state.used)
        effects = state.prints, state.shared_items.links
        schema, references = self.schema(state, schemas)
        values = DataValues(schema)
        for entry in list(self._documents(state, VALUES, References(references[:]))):
            if entry.target:
                references.append(entry)
            else:
                values.overlay(entry.content, state)
        if (
            not schemas
            and effects == (state.prints, state.shared_items.links)
            and state.host.keys().isdisjoint(state.loaded[loaded:])
            and is_reusable(values, references)
        ):
            self._kept = _Kept(
                values.copy(),
                references[:],
                state.loaded[loaded:],
                state.used[used:],
                state.asserts,
            )
        return values, references

    def _reuse(self, state: State) -> _Kept | None:
        kept = self._kept
        if kept is None or not state.host.keys().isdisjoint(kept.loaded):
            return None
        state.loaded += kept.loaded
        state.used += kept.used
        state.asserts |= kept.asserts
        return kept

    def _documents(self, state: State, stage: str, references: References) -> Iterator[Reference]:
        evaluation = Evaluation(state, self, Struct(), references, marked=True)
        for source in self.stages[stage]:
            state.used.append(source.path)
            for doc in evaluation.run(source)[1]:
                if stage in doc.mark.annotations:
                    yield _addressed(doc, stage)
                elif not is_empty(doc.value):
                    raise Refusal(
                        f"a file with @{stage} documents can hold no others",
                        doc.mark.position,
                        "move this document to another file",
                    )


def _copy(doc: Doc) -> Doc:
    """A library leaves what it is given as it is, for its next evaluation."""
    return Doc(copy_tree(doc.value), doc.mark)


def _addressed(doc: Doc, stage: str) -> Reference:
    position, annotations = doc.mark
    target: Target = ()
    if reference := annotations.get(_REF):
        text = reference.args[0] if len(reference.args) == 1 else None
        target = parse_target(text, reference.position)
    keywords = annotations[stage].kwargs if stage == VALUES else {}
    if keywords.keys() - {_LATE} or (keywords and not target):
        raise Refusal(f"@{VALUES} takes only {_LATE}=, together with @{_REF}", position)
    return Reference(target, doc, stage == SCHEMA, switch(keywords, _LATE))
