"""Reads the values that a caller gives, and builds a library's data values layer upon layer."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from function.starlark.utf8 import encode
from function.ytt.convert import from_plain, to_struct
from function.ytt.errors import Refusal
from function.ytt.inputs import Layer, Setting, Values, ValuesFile
from function.ytt.nodes import (
    NO_ANNOTATIONS,
    SCALARS,
    UNKNOWN,
    Doc,
    Map,
    Mark,
    Position,
    Tree,
    copy_tree,
    entries,
    mark_at,
    noun,
    settle,
)
from function.ytt.overlay.engine import forget_annotations, overlay_document
from function.ytt.references import Reference, parse_target
from function.ytt.schema import validation
from function.ytt.schema.problems import Path, Problem, WrongTypes, origin
from function.ytt.schema.types import Checker, Type
from function.ytt.state import SharedItems, State
from function.ytt.template.literals import Literals
from function.ytt.template.outline import Branch, Outliner, annotation_name, comments
from function.ytt.yaml import reader
from function.ytt.yaml.syntax import Item


@dataclass(frozen=True, eq=False)
class Repeated:
    """Stands for a key that a map of plain values has had before, as `<<` and an override make."""

    key: Any
    position: Position


class Plain(NamedTuple):
    """Values that merge as a `--data-values-file` does. `mark` serves items that have none.

    Maps merge only `depth` levels down, and replace below that. A `shared` tree is never changed.
    With `repeats`, it has a `Repeated` key.
    """

    tree: Tree
    mark: Mark
    depth: int = -1
    shared: bool = True
    repeats: bool = False


class DataValues:
    def __init__(self, schema: Type | None) -> None:
        self.schema = schema
        self.doc: Doc | None = None
        # This render's copies of the defaults that fill in missing keys.
        self._defaults: dict[int, Tree] = {}
        self._problems: dict[Problem, None] = {}
        self._settled = False
        # Whether it is the first document as written, which no overlay has met.
        self._as_written = False
        if schema:
            self.doc = Doc(copy_tree(schema.default), schema.mark)

    @property
    def tree(self) -> Tree:
        return self.doc.value if self.doc else {}

    def copy(self) -> DataValues:
        result = DataValues(None)
        result.schema, result._as_written = self.schema, self._as_written
        if self.doc:
            copies: dict[int, Tree] = {}
            result.doc = Doc(copy_tree(self.doc.value, copies), self.doc.mark)
            result._defaults = {k: copy_tree(v, copies) for k, v in self._defaults.items()}
        return result

    def overlay(self, doc: Doc, state: State) -> None:
        """Apply a `#@data/values` document. The first one itself becomes the values."""
        self._raise_problems()
        self._as_written = self.doc is None
        if self.doc is None:
            self.doc = Doc(doc.value, doc.mark)
        else:
            self.doc = overlay_document(self.doc, doc, state)
        self._settled = False
        self._check()
        self._raise_problems()

    def merge(self, plain: Plain, state: State) -> None:
        """Apply plain values. Their wrong types are reported with those of the layers to come."""
        tree = copy_tree(plain.tree) if plain.shared else plain.tree
        if self.doc is None or self.doc.value is None or not isinstance(tree, dict):
            self.doc = Doc(_with_marks(tree, plain.mark), plain.mark)
        else:
            if not self._settled:
                settle(self.doc.value)
            if self._as_written:
                self._as_written = False
                forget_annotations(self.doc.value, state.shared_items)
            self._merge(self.doc.value, tree, plain.mark, plain.depth, (), state.shared_items)
        if plain.repeats:
            _refuse_repeats(self.doc.value)
        self._settled = True
        self._check()

    def finish(self, validate: bool, asserts: bool, catchable: bool) -> None:
        """Raises for wrong types, and then as `validation.validate` does."""
        self._raise_problems()
        if self.doc and validate:
            validation.validate(self.doc, self.schema, asserts, catchable)

    def _merge(
        self, left: Tree, right: Tree, mark: Mark, depth: int, path: Path, shared_items: SharedItems
    ) -> None:
        if not isinstance(left, dict):
            message = f"found map, expected {noun(left)}"
            self._problems[Problem(path, message, mark.position, None)] = None
            return
        marks = left.marks if type(left) is Map else {}
        own_marks = right.marks if type(right) is Map else {}
        for key, value in right.items():
            own = own_marks.get(key, mark)
            if type(key) is Repeated:
                key = key.key
            if type(value) in SCALARS:
                left[key] = value
            elif not isinstance(value, dict) or depth == 1 or key not in left:
                left[key] = _with_marks(value, own)
            else:
                if left[key] is None:
                    left[key] = _with_marks(value, own)
                    shared_items.spread(left, key, own.position)
                else:
                    self._merge(left[key], value, own, depth - 1, (*path, key), shared_items)
                if annotations := marks.get(key, UNKNOWN).annotations:
                    own = Mark(own.position, annotations)
                marks[key] = own
                continue
            marks[key] = own
            if shared_items:
                shared_items.unlink(left, key)

    def _check(self) -> None:
        if self.schema and self.doc:
            checker = Checker(self._defaults)
            checker.check(self.schema, self.doc.value)
            for path, message, declared in checker.problems:
                self._problems[Problem(path, message, origin(self.doc, path), declared)] = None

    def _raise_problems(self) -> None:
        if self._problems:
            raise WrongTypes(list(self._problems))


def _refuse_repeats(tree: Tree) -> None:
    """Repeated keys apply in turn to a map that is there. In a new one, ytt crashes on them."""
    for key, value in entries(tree):
        if type(key) is Repeated:
            raise Refusal("this key is specified again", key.position, "remove one")
        _refuse_repeats(value)


def _with_marks(tree: Tree, mark: Mark) -> Tree:
    """Marks the maps, which later layers may add to. Those layers replace an array whole."""
    if type(tree) is not dict:
        return tree
    result = Map({k: _with_marks(v, mark) if type(v) is dict else v for k, v in tree.items()})
    result.marks = dict.fromkeys(tree, mark)
    return result


def as_struct(values: Tree) -> Any:
    """`data.values`. ytt makes it even if no template reads it."""
    try:
        return to_struct(values)
    except Refusal as error:
        error.position = next(_other_keys(values), None)
        raise


def _other_keys(tree: Tree) -> Iterator[Position]:
    """Where the keys that are not strings were written."""
    for key, value in entries(tree):
        if isinstance(tree, dict) and type(key) is not str:
            yield mark_at(tree, key).position
        yield from _other_keys(value)


def read_layer(layer: Layer, strict: bool) -> Iterator[Reference]:
    if isinstance(layer, Values):
        if layer.data is not None:
            mark = Mark(Position(layer.name), NO_ANNOTATIONS)
            yield Reference((), Plain(from_plain(layer.data), mark, shared=False))
        return
    for plain in [_setting(layer, strict)] if isinstance(layer, Setting) else _file(layer, strict):
        target = parse_target(encode(layer.library), plain.mark.position) if layer.library else ()
        yield Reference(target, plain)


def _setting(setting: Setting, strict: bool) -> Plain:
    tree: Tree = setting.content.decode("latin-1")
    repeats = False
    if setting.is_yaml:
        documents = reader.parse(setting.content, setting.name, strict=strict, comments=False)
        [part] = _outline(documents[:1], setting.name).parts
        tree, repeats = Literals(setting.name, marked=False).tree(part.value), not part.closed
    for key in reversed(setting.keys):
        tree = {encode(key): tree}
    mark = Mark(Position(setting.name), NO_ANNOTATIONS)
    return Plain(tree, mark, len(setting.keys), repeats=repeats)


def _file(file: ValuesFile, strict: bool) -> Iterator[Plain]:
    documents = reader.parse(file.content, file.path, strict=strict)
    for _, comment in comments(documents):
        if annotation_name(comment) is not None:
            raise Refusal(
                "a data values file must be plain YAML, with no annotations",
                Position(file.path, comment.line),
                "remove the comments that start with `#@`, or pass the file with -f",
            )
    outline = _outline(documents, file.path)
    literals = Literals(file.path, marked=True)
    for part in outline.parts:
        if part.value is not None:
            yield Plain(literals.tree(part.value), part.mark(file.path), repeats=not part.closed)


def _outline(documents: list[Item], path: str) -> Branch:
    outline = Outliner(path, b"", allow_comments=True).outline(documents)
    _wrap_repeats(outline, path)
    return outline


def _wrap_repeats(branch: Branch, path: str) -> None:
    seen = set()
    for part in () if branch.closed else branch.parts:
        if branch.kind is dict and part.key in seen:
            part.key = Repeated(part.key, Position(path, part.line))
        seen.add(part.key)
        if type(part.value) is Branch:
            _wrap_repeats(part.value, path)
