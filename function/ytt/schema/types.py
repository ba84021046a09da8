"""The type of a data value, and the check that fills in defaults as it goes."""

from __future__ import annotations

from types import NoneType
from typing import Any

from function.starlark.spelling import suggestion
from function.wording import some
from function.ytt.nodes import (
    SCALARS,
    WRITTEN,
    Array,
    Map,
    Mark,
    Position,
    RawArray,
    RawMap,
    Tree,
    copy_tree,
    noun,
)
from function.ytt.schema.problems import Path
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
