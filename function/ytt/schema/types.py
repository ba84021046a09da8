"""The type of a data value, which follows from its default and its annotations in a schema.

`infer` reads a schema document. `Checker` checks values by it, and fills in defaults as it goes.
"""

from __future__ import annotations

from types import NoneType
from typing import Any

from function.starlark.spelling import suggestion
from function.starlark.utf8 import encode
from function.wording import some
from function.ytt.convert import take
from function.ytt.errors import Refusal
from function.ytt.nodes import (
    NO_ANNOTATIONS,
    SCALARS,
    WRITTEN,
    Annotation,
    Array,
    Doc,
    Map,
    Mark,
    Position,
    RawArray,
    RawMap,
    Tree,
    copy_tree,
    entries,
    mark_at,
    marked_array,
    marked_map,
    noun,
    settle_top,
)
from function.ytt.schema.problems import Path, path_text
from function.ytt.schema.validation import Validation

_LEAVES: dict[str, frozenset[type]] = {
    "string": frozenset((str,)),
    "integer": frozenset((int,)),
    "float": frozenset((float, int)),
    "boolean": frozenset((bool,)),
    "map": frozenset(),
    "array": frozenset(),
    "any": SCALARS | WRITTEN | {RawMap, RawArray},
}
_COMPUTED: dict[type, str] = {RawMap: "a computed dict", RawArray: "a computed list"}
_TYPE, _NULLABLE, _DEFAULT = "schema/type", "schema/nullable", "schema/default"
_TEXTS = {"schema/title": "title", "schema/deprecated": "deprecated", "schema/desc": "description"}


class Type:
    """`kind` is a key of `_LEAVES`. A map has `fields`, and an array an `item`."""

    def __init__(self, kind: str, mark: Mark, nullable: bool) -> None:
        self.kind = kind
        self.mark = mark
        self.nullable = nullable
        # The Python types that pass with no look inside.
        self.leaves = _LEAVES[kind] | {NoneType} if nullable else _LEAVES[kind]
        self.fields: dict[Any, Type] = {}
        self.item: Type | None = None
        # Never changed. It can hold the very defaults of the types below.
        self.default: Tree = None
        # What OpenAPI says of it, by OpenAPI's names.
        self.notes: dict[str, Tree] = {}
        self.validation: Validation | None = None
        self.has_validations = False

    def filling(self, copies: dict[int, Tree] | None = None) -> Tree:
        """The value of a key that is missing: part of another default, or of a render's `copies`.

        ytt gives every such key the same map or array, unless it is a computed one.
        """
        if type(self.default) in _COMPUTED:
            return copy_tree(self.default)
        return self.default if copies is None else copy_tree(self.default, copies)


class Checker:
    """Collects each wrong value's path, what is wrong with it, and where it is declared."""

    def __init__(self, copies: dict[int, Tree] | None = None) -> None:
        self.copies = copies
        self.problems: list[tuple[Path, str, Position]] = []

    def check(self, wanted: Type, value: Tree, path: Path = ()) -> None:
        kind = type(value)
        if kind in wanted.leaves:
            return
        if wanted.kind == "map" and (kind is Map or kind is dict):
            self._check_map(wanted, value, path)
        elif wanted.item and (kind is list or kind is Array):
            for number, item in enumerate(value):
                if type(item) not in wanted.item.leaves:
                    self.check(wanted.item, item, (*path, number))
        else:
            found = _COMPUTED.get(kind) or noun(value)
            self.problems.append((path, f"found {found}, expected {wanted.kind}", wanted.mark[0]))

    def _check_map(self, wanted: Type, value: Tree, path: Path) -> None:
        fields = wanted.fields
        complete = len(value) == len(fields)
        for key, item in value.items():
            field = fields.get(key)
            if field is None:
                complete = False
                self.problems.append(((*path, key), _undeclared(key, wanted), wanted.mark.position))
            elif type(item) not in field.leaves:
                self.check(field, item, (*path, key))
        if not complete:
            for key, field in fields.items():
                if key not in value:
                    value[key] = field.filling(self.copies)
                    if type(value) is Map:
                        value.marks[key] = field.mark


def _undeclared(key: Any, holder: Type) -> str:
    names = [name for name in holder.fields if type(name) is str]
    advice = suggestion(key, names)
    listed = some(names, 20) or "no keys"
    text = f"not declared in the schema; {advice or f'it declares {listed}'}"
    return advice.within(text) if advice else text


def infer(doc: Doc) -> Type:
    if notice := doc.mark.annotations.get("schema/deprecated"):
        raise _misused("schema/deprecated", notice, doc.mark.position, "belongs on a key")
    return _infer(doc.value, doc.mark, doc.mark.position)


def _infer(value: Tree, mark: Mark, near: Position) -> Type:
    position = mark.position if mark.position.line else near
    annotations = mark.annotations
    nullable = annotations.get(_NULLABLE)
    if nullable and nullable.kwargs:
        raise _misused(_NULLABLE, nullable, position, "takes no keyword arguments")
    kind = "any" if _is_any(annotations.get(_TYPE), position) else _kind(value, position)
    result = Type(kind, Mark(position, NO_ANNOTATIONS), bool(nullable))
    if kind == "any":
        _refuse_types_within(value)
    elif kind == "map":
        for key, item in value.items():
            result.fields[key] = _infer(item, mark_at(value, key), position)
    elif kind == "array":
        result.item = _item(value, position)
    if not nullable:
        result.default = _implied_default(result, value)
    if default := annotations.get(_DEFAULT):
        if len(default.args) != 1 or default.kwargs:
            raise _misused(_DEFAULT, default, position, "takes one value")
        result.default = _conforming(result, default.args[0], _DEFAULT, default)
    _read_notes(result, annotations)
    if rules := annotations.get("schema/validation"):
        result.validation = Validation(rules, "schema/validation")
    within = [result.item] if result.item else result.fields.values()
    result.has_validations = bool(rules) or any(inner.has_validations for inner in within)
    return result


def _implied_default(wanted: Type, value: Tree) -> Tree:
    if wanted.kind == "map":
        fields = wanted.fields.items()
        return marked_map({k: f.filling() for k, f in fields}, {k: f.mark for k, f in fields})
    return marked_array((), []) if wanted.item else copy_tree(value)


def _kind(value: Tree, position: Position) -> str:
    if value is None:
        raise Refusal(
            "Invalid schema: null gives a data value no type",
            position,
            f"give a value of its type and add `#@{_NULLABLE}`, or add `#@{_TYPE} any=True`",
        )
    if type(value) not in SCALARS and type(value) not in WRITTEN:
        raise Refusal(
            "Invalid schema: a computed dict or list gives a data value no type",
            position,
            f"write it as YAML, or add `#@{_TYPE} any=True`",
        )
    return noun(value)


def _item(array: Tree, position: Position) -> Type:
    if len(array) != 1:
        raise Refusal(
            f"Invalid schema: an array needs exactly 1 item, to give its type, not {len(array)}",
            position,
            f"an array's default is empty unless `#@{_DEFAULT} [...]` sets it",
        )
    mark = mark_at(array, 0)
    if default := mark.annotations.get(_DEFAULT):
        raise _misused(_DEFAULT, default, mark.position, "belongs on the array, not on its item")
    return _infer(array[0], mark, position)


def _is_any(annotation: Annotation | None, position: Position) -> bool:
    if annotation is None:
        return False
    if list(annotation.kwargs) != ["any"] or type(annotation.kwargs["any"]) is not bool:
        raise _misused(_TYPE, annotation, position, "takes any=True or any=False")
    return annotation.kwargs["any"]


def _refuse_types_within(tree: Tree) -> None:
    for key, value in entries(tree):
        position, annotations = mark_at(tree, key)
        for name in _TYPE, _NULLABLE, _DEFAULT:
            if name in annotations:
                raise _misused(name, annotations[name], position, "cannot stand within any=True")
        _refuse_types_within(value)


def _conforming(wanted: Type, value: Any, name: str, annotation: Annotation) -> Tree:
    """The value as a tree, with the defaults that it lacks."""
    tree = _placed(copy_tree(take(value)), wanted.mark)
    checker = Checker()
    checker.check(wanted, tree)
    for path, message, _ in checker.problems:
        at = f" at {path_text(path)}" if path else ""
        raise _misused(name, annotation, wanted.mark.position, f"has the wrong type{at}: {message}")
    return tree


def _placed(tree: Tree, mark: Mark) -> Tree:
    """Settles a tree. Its computed items count as written where `mark` is."""
    if type(tree) is RawMap or type(tree) is RawArray:
        settle_top(tree)
        tree.marks = dict.fromkeys(tree, mark) if isinstance(tree, dict) else [mark] * len(tree)
    for _, item in entries(tree):
        _placed(item, mark)
    return tree


def _read_notes(result: Type, annotations: dict[str, Annotation]) -> None:
    position = result.mark.position
    for name, note in _TEXTS.items():
        if annotation := annotations.get(name):
            if annotation.kwargs or list(map(type, annotation.args)) != [str]:
                raise _misused(name, annotation, position, "takes one string")
            if text := note == "deprecated" or annotation.args[0]:
                result.notes[note] = text
    name = "schema/examples"
    if examples := annotations.get(name):
        pairs = [e for e in examples.args if type(e) is tuple and len(e) == 2 and type(e[0]) is str]
        if examples.kwargs or not pairs or len(pairs) < len(examples.args):
            raise _misused(name, examples, position, "takes pairs of a description and a value")
        for _, value in pairs:
            _conforming(result, value, name, examples)
        result.notes["x-example-description"] = pairs[0][0]
        result.notes["example"] = copy_tree(take(pairs[0][1]))


def _misused(name: str, annotation: Annotation, node: Position, problem: str) -> Refusal:
    message = f"Invalid schema: @{name} {problem} (for the value at {encode(str(node))})"
    return Refusal(message, annotation.position)
