"""Turns a file's operations into calls of `Unknowns`, which the compiled code names `h_maybe`.

if a.b == c:        if h_maybe.truth(site, h_maybe.binary("==", h_maybe.attribute(a, "b"), c)):
a or b              (h_maybe.ends(site, a, True) or (b,))[0]
"""

from __future__ import annotations

import ast
from typing import Any

from function.starlark import nodes
from function.starlark.nodes import Expr, HostExpr, Node, Stmt
from function.starlark.pyast import call, item, pack

HOST = "h_maybe"

Shape = tuple["Shape", ...] | None
"""How a value is unpacked. None takes it whole."""


def rewrite(body: list[Stmt], path: str) -> None:
    _Rewriter(path).block(body)


def _call(method: str, line: int, *operands: Any) -> HostExpr:
    """An operand is an expression, or else a constant."""
    children = [operand for operand in operands if isinstance(operand, Expr)]

    def emit(got: list[ast.expr]) -> ast.expr:
        code = iter(got)
        args = [next(code) if isinstance(each, Expr) else ast.Constant(each) for each in operands]
        return call(f"{HOST}.{method}", *args)

    return HostExpr(line, children, emit)


def _either(got: list[ast.expr]) -> ast.expr:
    return item(ast.BoolOp(ast.Or(), [got[0], pack([got[1]])]), 0)


def _shape(target: Expr) -> Shape:
    if isinstance(target, nodes.SequenceExpr):
        return tuple(map(_shape, target.items))
    return None


class _Rewriter:
    def __init__(self, path: str) -> None:
        self._path = path
        self._sites = 0

    def block(self, body: list[Stmt]) -> None:
        for statement in body:
            self._statement(statement)

    def _site(self, node: Node) -> tuple[str, int, int]:
        self._sites += 1
        return self._path, node.line, self._sites

    def _condition(self, test: Expr) -> Expr:
        return _call("truth", test.line, self._site(test), self._expression(test))

    def _items(self, value: Expr, target: Expr) -> Expr:
        site = self._site(value)
        return _call("items", value.line, site, self._expression(value), _shape(target))

    def _statement(self, node: Stmt) -> None:
        match node:
            case nodes.If():
                node.condition = self._condition(node.condition)
                self.block(node.body + node.otherwise)
            case nodes.While():
                node.condition = _call("repeats", node.line, self._expression(node.condition))
                self.block(node.body)
            case nodes.For():
                node.value = self._items(node.value, node.target)
                self.block(node.body)
            case nodes.Def():
                self._within(node, "parameters")
                self.block(node.body)
            case nodes.Assign():
                self._assignment(node)
            case nodes.ExprStmt() | nodes.Return():
                self._within(node, "value")
            case nodes.HostStmt():
                # Its values are the host's expressions. The rest are its items' `if/end`.
                node.children = [
                    self._expression(child) if type(child) is HostExpr else self._condition(child)
                    for child in node.children
                ]

    def _assignment(self, node: nodes.Assign) -> None:
        target, line = node.target, node.line
        node.value = self._expression(node.value)
        old: Expr | None = None
        if type(target) is nodes.Name:
            old = nodes.Name(line, target.name)
        elif type(target) is nodes.Index:
            container, target.key = self._expression(target.value), self._expression(target.key)
            old = _call("index", line, container, target.key)
            target.value = _call("as_dict", line, container)
        elif shape := _shape(target):
            node.value = _call("unpacked", line, node.value, shape)
        if node.op and old:
            op, node.op = "+=" if node.op == "+" else node.op, ""
            node.value = _call("binary", line, op, old, node.value)

    def _within(self, node: Node, *slots: str) -> None:
        for slot in slots:
            setattr(node, slot, self._part(getattr(node, slot)))

    def _part(self, part: Any) -> Any:
        if isinstance(part, list | tuple):
            return type(part)(map(self._part, part))
        if type(part) is nodes.Parameter:
            self._within(part, "default")
        return self._expression(part) if isinstance(part, Expr) else part

    def _expression(self, node: Expr) -> Expr:
        line = node.line
        match node:
            case nodes.Name() | nodes.Literal():
                return node
            case nodes.Conditional():
                node.condition = self._condition(node.condition)
                self._within(node, "then", "otherwise")
                return node
            case nodes.Comprehension():
                for clause in node.clauses:
                    value, target = clause.value, clause.target
                    clause.value = self._items(value, target) if target else self._condition(value)
                self._within(node, "key", "value")
                return _call("collected", line, _call("loops", line), node)
        self._within(node, *type(node).__slots__)
        match node:
            case nodes.Binary(op="and" | "or"):
                left = _call("ends", line, self._site(node), node.left, node.op == "or")
                return HostExpr(line, [left, node.right], _either)
            case nodes.Binary():
                return _call("binary", line, node.op, node.left, node.right)
            case nodes.Unary():
                return _call("unary", line, node.op, node.operand)
            case nodes.Dot():
                return _call("attribute", line, node.value, node.name)
            case nodes.Index():
                return _call("index", line, node.value, node.key)
            case nodes.Slice():
                return _call("slice", line, node.value, *node.bounds)
            case nodes.Call():
                node.function = _call("callee", line, node.function)
                node.star = node.star and _call("as_list", line, node.star)
                node.star_star = node.star_star and _call("as_dict", line, node.star_star)
        return node
