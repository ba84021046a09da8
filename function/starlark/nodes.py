"""The syntax tree.

A node's `line` is where ytt reports a failure of that node: its operator or opening bracket.
The classes are written out because making two dozen dataclasses would take 15 ms at each start.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable

HOST_PREFIX = "\u0126"
"""Starts a name that only the host can write, since no byte string holds this character."""


class Node:
    __slots__ = ("line",)
    line: int


class Expr(Node):
    __slots__ = ()


class Stmt(Node):
    __slots__ = ()


class Binding:
    """A variable. `scope` is local, comprehension, global, loaded or builtin.

    A comprehension's variable `outlives` it if a closure holds it, or if it is read ahead of its
    `for`, where it has the value that the comprehension's last run left.
    """

    __slots__ = ("name", "outlives", "scope")

    def __init__(self, name: str, scope: str) -> None:
        self.name, self.scope = name, scope
        self.outlives = False


class Name(Expr):
    """An identifier. The resolver sets `binding`."""

    __slots__ = ("binding", "name")
    binding: Binding

    def __init__(self, line: int, name: str) -> None:
        self.line, self.name = line, name


class Literal(Expr):
    __slots__ = ("value",)

    def __init__(self, line: int, value: str | int | float) -> None:
        self.line, self.value = line, value


class SequenceExpr(Expr):
    """A tuple or a list, written item by item."""

    __slots__ = ("is_list", "items")

    def __init__(self, line: int, items: list[Expr], is_list: bool = False) -> None:
        self.line, self.items, self.is_list = line, items, is_list


class DictExpr(Expr):
    __slots__ = ("entries",)

    def __init__(self, line: int, entries: list[tuple[Expr, Expr]]) -> None:
        self.line, self.entries = line, entries


class Clause(Node):
    """`for target in value` in a comprehension, or `if value` when there is no target."""

    __slots__ = ("target", "value")

    def __init__(self, line: int, target: Expr | None, value: Expr) -> None:
        self.line, self.target, self.value = line, target, value


class Comprehension(Expr):
    """Makes a dict when it has a `key`, else a list. The resolver sets `variables`."""

    __slots__ = ("clauses", "key", "value", "variables")
    variables: list[Binding]

    def __init__(self, line: int, key: Expr | None, value: Expr, clauses: list[Clause]) -> None:
        self.line, self.key, self.value, self.clauses = line, key, value, clauses


class Unary(Expr):
    __slots__ = ("op", "operand")

    def __init__(self, line: int, op: str, operand: Expr) -> None:
        self.line, self.op, self.operand = line, op, operand


class Binary(Expr):
    """Any infix operator, `and`, `or`, `in` and `not in` among them."""

    __slots__ = ("left", "op", "right")

    def __init__(self, line: int, op: str, left: Expr, right: Expr) -> None:
        self.line, self.op, self.left, self.right = line, op, left, right


class Conditional(Expr):
    __slots__ = ("condition", "otherwise", "then")

    def __init__(self, line: int, condition: Expr, then: Expr, otherwise: Expr) -> None:
        self.line, self.condition, self.then, self.otherwise = line, condition, then, otherwise


class Dot(Expr):
    __slots__ = ("name", "value")

    def __init__(self, line: int, value: Expr, name: str) -> None:
        self.line, self.value, self.name = line, value, name


class Index(Expr):
    __slots__ = ("key", "value")

    def __init__(self, line: int, value: Expr, key: Expr) -> None:
        self.line, self.value, self.key = line, value, key


class Slice(Expr):
    """`bounds` holds the start, the stop and the step."""

    __slots__ = ("bounds", "value")

    def __init__(self, line: int, value: Expr, bounds: list[Expr | None]) -> None:
        self.line, self.value, self.bounds = line, value, bounds


class Call(Expr):
    """`function(*args, **keywords, *star, **star_star)`, which is also the order of evaluation."""

    __slots__ = ("args", "function", "keywords", "star", "star_star")

    def __init__(self, line: int, function: Expr, args: list[Expr]) -> None:
        self.line, self.function, self.args = line, function, args
        self.keywords: list[tuple[str, Expr]] = []
        self.star: Expr | None = None
        self.star_star: Expr | None = None


class Parameter(Node):
    """`kind` is "" (positional), "*", "keyword" (after a `*`) or "**"."""

    __slots__ = ("default", "kind", "name")

    def __init__(self, line: int, name: str, kind: str, default: Expr | None) -> None:
        self.line, self.name, self.kind, self.default = line, name, kind, default


class Lambda(Expr):
    __slots__ = ("parameters", "value")

    def __init__(self, line: int, parameters: list[Parameter], value: Expr) -> None:
        self.line, self.parameters, self.value = line, parameters, value


class HostExpr(Expr):
    """An expression whose Python the host writes, given the Python of `children`."""

    __slots__ = ("children", "emit")

    def __init__(
        self, line: int, children: list[Expr], emit: Callable[[list[ast.expr]], ast.expr]
    ) -> None:
        self.line, self.children, self.emit = line, children, emit


class ExprStmt(Stmt):
    __slots__ = ("value",)

    def __init__(self, line: int, value: Expr) -> None:
        self.line, self.value = line, value


class Assign(Stmt):
    """`target op= value`. A plain assignment has the `op` ""."""

    __slots__ = ("op", "target", "value")

    def __init__(self, line: int, op: str, target: Expr, value: Expr) -> None:
        self.line, self.op, self.target, self.value = line, op, target, value


class Def(Stmt):
    __slots__ = ("body", "parameters", "target")

    def __init__(
        self, line: int, target: Name, parameters: list[Parameter], body: list[Stmt]
    ) -> None:
        self.line, self.target, self.parameters, self.body = line, target, parameters, body


class If(Stmt):
    """An `elif` is an `If` alone in `otherwise`."""

    __slots__ = ("body", "condition", "otherwise")

    def __init__(self, line: int, condition: Expr, body: list[Stmt], otherwise: list[Stmt]) -> None:
        self.line, self.condition, self.body, self.otherwise = line, condition, body, otherwise


class For(Stmt):
    __slots__ = ("body", "target", "value")

    def __init__(self, line: int, target: Expr, value: Expr, body: list[Stmt]) -> None:
        self.line, self.target, self.value, self.body = line, target, value, body


class While(Stmt):
    __slots__ = ("body", "condition")

    def __init__(self, line: int, condition: Expr, body: list[Stmt]) -> None:
        self.line, self.condition, self.body = line, condition, body


class Return(Stmt):
    __slots__ = ("value",)

    def __init__(self, line: int, value: Expr | None) -> None:
        self.line, self.value = line, value


class Branch(Stmt):
    """`keyword` is "break" or "continue"."""

    __slots__ = ("keyword",)

    def __init__(self, line: int, keyword: str) -> None:
        self.line, self.keyword = line, keyword


class Load(Stmt):
    """`names` pairs each name in this file with the name that `module` exports."""

    __slots__ = ("module", "names")

    def __init__(self, line: int, module: str, names: list[tuple[Name, str]]) -> None:
        self.line, self.module, self.names = line, module, names


class HostStmt(Stmt):
    """A statement whose Python the host writes, given the Python of `children`."""

    __slots__ = ("children", "emit")

    def __init__(
        self, line: int, children: list[Expr], emit: Callable[[list[ast.expr]], ast.stmt]
    ) -> None:
        self.line, self.children, self.emit = line, children, emit


def children(node: Node) -> list[Node]:
    """The nodes directly below this one."""
    return _nodes_in([getattr(node, slot, None) for slot in type(node).__slots__])


def _nodes_in(parts: Iterable[object]) -> list[Node]:
    found = []
    for part in parts:
        if isinstance(part, Node):
            found.append(part)
        elif isinstance(part, (list, tuple)):
            found += _nodes_in(part)
    return found
