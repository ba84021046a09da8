"""Writes a subtree that holds no code as one Python expression."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from function.starlark.pyast import LOAD, call, item, load, pack, store
from function.ytt.nodes import SCALARS, Tree, marked_array, marked_map
from function.ytt.template.outline import Branch, Code

# A subtree with more items than this is stored as a `LargeSubtree`.
_LARGE = 40

Maker = Callable[[], Tree]


class LargeSubtree:
    """A subtree that is stored as a constant, with its computed values filled in at run time.

    Python's compiler is slow on a long literal, and copying stored maps is as quick as running one.
    Each map or array is copied with its scalars in place, and then all are joined.
    """

    __slots__ = ("_computed", "_holders", "_keys", "_makers")

    def __init__(self, root: Maker) -> None:
        self._makers = [root]
        self._holders: list[int] = []
        self._keys: list[Any] = []
        self._computed: list[tuple[int, Any]] = []

    def store(self, branch: Branch, maker: Callable[[Branch], Maker]) -> list[Any]:
        """Stores what the latest container holds, and gives the values that must be computed."""
        holder, varying = len(self._makers) - 1, []
        for number, part in enumerate(branch.parts):
            value = part.value
            if type(value) in SCALARS:
                continue
            key = part.key if branch.kind is dict else number
            if type(value) is Branch and not _varies(value):
                self._makers.append(maker(value))
                self._holders.append(holder)
                self._keys.append(key)
                varying += self.store(value, maker)
            else:
                self._computed.append((holder, key))
                varying.append(value)
        return varying

    def fill(self, *values: Tree) -> Tree:
        """A new tree, with each computed value in its place."""
        made: list[Tree] = list(map(operator.call, self._makers))
        for holder, key, container in zip(self._holders, self._keys, made[1:], strict=True):
            made[holder][key] = container
        for (holder, key), value in zip(self._computed, values, strict=True):
            made[holder][key] = value
        return made[0]


def unless_string(function: str, value: ast.expr) -> ast.expr:
    """`function(value)`, skipped for a string."""
    if type(value) is ast.JoinedStr:
        return value
    held = ast.NamedExpr(store("h_v"), value)
    is_string = ast.Compare(call("h_type", held), [ast.Is()], [load("h_str")])
    return ast.IfExp(is_string, load("h_v"), call(function, load("h_v")))


def expressions(value: Any) -> list[tuple[str, Code]]:
    """The expressions in a closed value, in order, each as "value" or "text".

    Those of an optional item stand between its "if" and an "end".
    """
    if type(value) is Code:
        return [("value", value)]
    if type(value) is list:
        return [("text", Code(p.content, p.line)) for p in value if p.kind == "value"]
    found: list[tuple[str, Code]] = []
    for part in value.parts if type(value) is Branch else ():
        if part.optional:
            found += ("if", part.code[0]), *expressions(part.value), ("end", Code("end", part.line))
        elif not part.constant:
            found += expressions(part.value)
    return found


def _varies(branch: Branch) -> bool:
    return not branch.constant and any(part.optional for part in branch.parts)


def _scalars(branch: Branch) -> Tree:
    """A dict or list of the branch's items, with None for each value that is no scalar."""
    if branch.kind is dict:
        return {p.key: p.value if type(p.value) in SCALARS else None for p in branch.parts}
    return [p.value if type(p.value) in SCALARS else None for p in branch.parts]


class Literals:
    """`marked` says whether maps and arrays keep the positions of their items."""

    def __init__(self, path: str, marked: bool) -> None:
        self.path = path
        self.marked = marked
        self.table: list[Any] = []

    def constant(self, value: Any) -> ast.expr:
        if type(value) in SCALARS:
            return ast.Constant(value)
        self.table.append(value)
        return item(load("h_table"), len(self.table) - 1)

    def value(self, value: Any, computed: Iterator[ast.expr]) -> ast.expr:
        """`computed` gives the Python of what `expressions` lists."""
        if type(value) is Code:
            return next(computed)
        if type(value) is list:
            pieces = [
                next(computed) if piece.kind == "value" else ast.Constant(piece.content)
                for piece in value
            ]
            return call("h_join", pack(pieces))
        if type(value) is not Branch:
            return ast.Constant(value)
        items = self.items(value, computed)
        if not self.marked:
            return items
        maker = "h_map" if value.kind is dict else "h_array"
        return call(maker, items, self.constant(self.marks(value)))

    def items(self, branch: Branch, computed: Iterator[ast.expr]) -> ast.expr:
        """A dict or list of the branch's values."""
        if branch.size > _LARGE and not _varies(branch):
            subtree = LargeSubtree(_scalars(branch).copy)
            varying = [self.value(each, computed) for each in subtree.store(branch, self._maker)]
            return ast.Call(self.constant(subtree.fill), varying, [])
        if branch.kind is not dict:
            return ast.List([self.value(part.value, computed) for part in branch.parts], LOAD)
        display = ast.Dict([], [])
        for part in branch.parts:
            condition = next(computed) if part.optional else None
            key, value = self.constant(part.key), self.value(part.value, computed)
            if condition:  # As `**({key: value} if condition else {})`.
                value = ast.IfExp(condition, ast.Dict([key], [value]), ast.Dict([], []))
            display.keys.append(None if condition else key)
            display.values.append(value)
        return display

    def _maker(self, branch: Branch) -> Maker:
        scalars = _scalars(branch)
        if self.marked:
            maker = marked_map if branch.kind is dict else marked_array
            return partial(maker, scalars, self.marks(branch))
        copy: Maker = scalars.copy
        return copy

    def marks(self, branch: Branch) -> Any:
        if branch.kind is dict:
            return {part.key: part.mark(self.path) for part in branch.parts}
        return [part.mark(self.path) for part in branch.parts]

    def tree(self, value: Any) -> Tree:
        """A constant value. Of a repeated key, the first place and the last value count."""
        if type(value) is not Branch:
            return value
        if value.kind is dict:
            items = {part.key: self.tree(part.value) for part in value.parts}
            return marked_map(items, self.marks(value)) if self.marked else items
        values = [self.tree(part.value) for part in value.parts]
        return marked_array(values, self.marks(value)) if self.marked else values
