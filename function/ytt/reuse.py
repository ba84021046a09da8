"""Decides whether a library's schema and own values can serve a later run.

They hold the functions of their annotations, and those hold the variables of their files. If
such a function can reach anything that can change, one run could pass a value to the next:

    #@ seen = struct.make(names=[])                  a list in a struct is never frozen
    #@schema/validation ("unique", lambda name: seen.names.append(name) or True)

The files then run anew each time. What is not known to be unchangeable counts as changeable.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from types import FunctionType
from typing import Any

from function.starlark.attributes import BoundMethod
from function.starlark.builtins import UNIVERSE
from function.starlark.structs import Namespace, Struct
from function.starlark.values import FROZEN, TEMPLATE, Dict, List, Range, Set, key_value
from function.ytt.modules.arguments import Stateless
from function.ytt.nodes import SCALARS, Annotation, Doc, Mark, Tree, entries, mark_at
from function.ytt.overlay.matchers import Matcher
from function.ytt.references import Reference
from function.ytt.schema.rules import NamedCheck
from function.ytt.schema.types import Type
from function.ytt.values import DataValues

_BUILTINS = frozenset(map(id, UNIVERSE.values()))
# Reading the schema copies what these hold.
_COPIED = ("schema/default", "schema/examples")


def is_reusable(values: DataValues, references: Sequence[Reference]) -> bool:
    own, addressed = _Annotations(), _Annotations()
    if values.doc:
        own.add_document(values.doc)
    if values.schema:
        own.add_type(values.schema)
    for reference in references:
        addressed.add_document(reference.content)
    # A run changes the values in place, and with them any fragment that stands in both.
    return own.containers.isdisjoint(addressed.containers) and _cannot_change(
        argument
        for annotation in (*own.found, *addressed.found)
        for argument in (*annotation.args, *annotation.kwargs.values())
    )


class _Annotations:
    """Collects annotations, and the ids of the maps and arrays that it passes."""

    def __init__(self) -> None:
        self.found: list[Annotation] = []
        self.containers: set[int] = set()

    def add_document(self, doc: Doc) -> None:
        self._add_mark(doc.mark)
        self._add_tree(doc.value)

    def add_type(self, declared: Type) -> None:
        if declared.validation:
            self.found.append(declared.validation.annotation)
        self._add_tree(declared.default)
        for inner in [declared.item] if declared.item else declared.fields.values():
            self.add_type(inner)

    def _add_tree(self, tree: Tree) -> None:
        if type(tree) not in SCALARS and id(tree) not in self.containers:
            self.containers.add(id(tree))
            for key, item in entries(tree):
                self._add_mark(mark_at(tree, key))
                self._add_tree(item)

    def _add_mark(self, mark: Mark) -> None:
        self.found += [found for name, found in mark.annotations.items() if name not in _COPIED]


def _cannot_change(arguments: Iterable[Any]) -> bool:
    """The engine only reads arguments, so a list counts only where a function has it in reach."""
    pending = [(argument, False) for argument in arguments]
    seen: dict[tuple[int, bool], Any] = {}
    while pending:
        value, in_reach = pending.pop()
        kind = type(value)
        if kind in SCALARS or kind is Range or kind is Stateless or id(value) in _BUILTINS:
            continue
        if (id(value), in_reach) in seen:
            continue
        seen[id(value), in_reach] = value
        within: Iterable[Any]
        if kind is List or kind is Dict:
            if in_reach and value.lock != FROZEN:
                return False
            within = [*map(key_value, value), *value.values()] if kind is Dict else value
        elif kind is tuple:
            within = value
        elif kind is Set:
            within = value.iterate()
        elif kind is Namespace or (isinstance(value, Struct) and not hasattr(kind, "__getattr__")):
            within = vars(value).values()
        elif isinstance(value, Matcher | NamedCheck):
            within = value.parts
        elif kind is BoundMethod:
            within, in_reach = [value.receiver], True
        elif kind is FunctionType:
            within, in_reach = _variables(value), True
        else:
            return False
        pending += [(item, in_reach) for item in within]
    return True


def _variables(function: FunctionType) -> Iterator[Any]:
    if TEMPLATE in function.__globals__:
        yield from function.__defaults__ or ()
        yield from (function.__kwdefaults__ or {}).values()
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It was never assigned.
            yield cell.cell_contents
