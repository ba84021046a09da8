"""Builds a library's data values, layer upon layer."""

from __future__ import annotations

from typing import NamedTuple

from function.ytt.convert import not_a_field_name
from function.ytt.nodes import (
    SCALARS,
    UNKNOWN,
    Doc,
    Map,
    Mark,
    Tree,
    copy_tree,
    mark_at,
    noun,
    settle,
)
from function.ytt.overlay.engine import overlay_document
from function.ytt.schema import validation
from function.ytt.schema.problems import Path, Problem, WrongTypes, origin
from function.ytt.schema.types import Checker, Type
from function.ytt.state import CURRENT


class Plain(NamedTuple):
    """Values that merge as a `--data-values-file` does. `mark` serves items that have none.

    Maps merge only `depth` levels down, and replace below that. A `shared` tree is never changed.
    """

    tree: Tree
    mark: Mark
    depth: int = -1
    shared: bool = True


class DataValues:
    def __init__(self, schema: Type | None) -> None:
        self.schema = schema
        self.doc: Doc | None = None
        # This render's copies of the defaults that fill in missing keys.
        self._defaults: dict[int, Tree] = {}
        self._problems: dict[Problem, None] = {}
        self._settled = False
        if schema:
            self.doc = Doc(copy_tree(schema.default), schema.mark)

    @property
    def tree(self) -> Tree:
        return self.doc.value if self.doc else {}

    def copy(self) -> DataValues:
        result = DataValues(None)
        result.schema = self.schema
        if self.doc:
            copies: dict[int, Tree] = {}
            result.doc = Doc(copy_tree(self.doc.value, copies), self.doc.mark)
            result._defaults = {k: copy_tree(v, copies) for k, v in self._defaults.items()}
        return result

    def overlay(self, doc: Doc) -> None:
        """Apply a `#@data/values` document."""
        self._raise_problems()
        if self.doc is None:
            self.doc = Doc(copy_tree(doc.value), doc.mark)
        else:
            self.doc = overlay_document(self.doc, doc, CURRENT.get().twins)
        self._settled = False
        self._check()
        self._raise_problems()

    def merge(self, plain: Plain) -> None:
        """Apply plain values. Their wrong types are reported with those of the layers to come."""
        tree = copy_tree(plain.tree) if plain.shared else plain.tree
        if self.doc is None or self.doc.value is None or not isinstance(tree, dict):
            self.doc = Doc(_with_marks(tree, plain.mark), plain.mark)
        else:
            if not self._settled:
                settle(self.doc.value)
            self._merge(self.doc.value, tree, plain.mark, plain.depth, ())
        self._settled = True
        self._check()

    def finish(self, validate: bool, asserts: bool) -> None:
        """`asserts` says whether there may be `@assert/validate` annotations."""
        self._raise_problems()
        if self.doc and validate:
            validation.validate(self.doc, self.schema, asserts)

    def _merge(self, left: Tree, right: Tree, mark: Mark, depth: int, path: Path) -> None:
        if not isinstance(left, dict):
            message = f"found map, expected {noun(left)}"
            self._problems[Problem(path, message, mark.position, None)] = None
            return
        marks = left.marks if type(left) is Map else {}
        own_marks = right.marks if type(right) is Map else {}
        for key, value in right.items():
            own = own_marks.get(key, mark)
            if type(value) in SCALARS:
                left[key] = value
            elif not isinstance(value, dict) or depth == 1 or key not in left:
                left[key] = _with_marks(value, own)
            else:
                if left[key] is None:
                    left[key] = _with_marks(value, own)
                else:
                    self._merge(left[key], value, own, depth - 1, (*path, key))
                if annotations := marks.get(key, UNKNOWN).annotations:
                    own = Mark(own.position, annotations)
            marks[key] = own

    def _check(self) -> None:
        if self.schema and self.doc:
            checker = Checker(self._defaults)
            checker.check(self.schema, self.doc.value)
            for path, message, declared in checker.problems:
                self._problems[Problem(path, message, origin(self.doc, path), declared)] = None

    def _raise_problems(self) -> None:
        if self._problems:
            raise WrongTypes(list(self._problems))


def _with_marks(tree: Tree, mark: Mark) -> Tree:
    """Marks the maps, which later layers may add to. Those layers replace an array whole."""
    if type(tree) is not dict:
        return tree
    result = Map({k: _with_marks(v, mark) if type(v) is dict else v for k, v in tree.items()})
    result.marks = dict.fromkeys(tree, mark)
    return result


def check_keys(tree: Tree) -> None:
    """ytt makes a struct of the values even if no template reads them."""
    if isinstance(tree, dict):
        for key, value in tree.items():
            if type(key) is not str:
                error = not_a_field_name(key)
                error.position = mark_at(tree, key).position
                raise error
            if type(value) not in SCALARS:
                check_keys(value)
    elif isinstance(tree, list):
        for item in tree:
            if type(item) not in SCALARS:
                check_keys(item)
