"""Builds Python syntax nodes. They get their lines afterwards, from `locate`."""

import ast
from collections.abc import Iterable
from typing import Any, TypeVar

LOAD, STORE = ast.Load(), ast.Store()

INLINE = "$inline"
"""Starts the name of a function that holds part of another, and so is no call to a template."""

_Node = TypeVar("_Node", bound=ast.AST)
_POSITIONED = frozenset(
    (*ast.expr.__subclasses__(), *ast.stmt.__subclasses__(), ast.arg, ast.keyword)
)


def locate(root: _Node, line: int) -> _Node:
    """Gives `line` to `root` and the nodes below it, down to those that have one."""
    pending: list[Any] = [root]
    for node in pending:
        kind = type(node)
        if kind is list:
            pending += node
        elif kind in _POSITIONED:
            fields = node.__dict__
            if "lineno" not in fields:
                if kind is not ast.Name and kind is not ast.Constant:
                    pending += fields.values()
                fields["lineno"] = line
                fields["col_offset"] = 0
        elif kind is ast.arguments:
            pending += node.__dict__.values()
    return root


def load(name: str) -> ast.expr:
    return ast.Name(name, LOAD)


def store(name: str) -> ast.Name:
    return ast.Name(name, STORE)


def assign(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([store(name)], value)


def call(function: ast.expr | str, *args: ast.expr) -> ast.expr:
    """The function is code, or else `name` or `name.method`."""
    if isinstance(function, str):
        name, _, method = function.partition(".")
        function = ast.Attribute(load(name), method, LOAD) if method else load(name)
    return ast.Call(function, list(args), [])


def pack(items: Iterable[ast.expr]) -> ast.expr:
    return ast.Tuple(list(items), LOAD)


def item(items: ast.expr, number: int) -> ast.expr:
    return ast.Subscript(items, ast.Constant(number), LOAD)


def function(name: str, parameters: list[str] | ast.arguments, body: list[ast.stmt]) -> ast.stmt:
    if isinstance(parameters, list):
        parameters = ast.arguments([], [ast.arg(p) for p in parameters], None, [], [], None, [])
    return ast.FunctionDef(name, parameters, body or [ast.Pass()], [])


def declare(names: Iterable[str]) -> ast.stmt:
    """Makes `names` local to the function that holds this statement, with no value yet."""
    never = ast.Assign([store(name) for name in names], ast.Constant(None))
    return ast.If(ast.Constant(False), [never], [])


def outline(loop: ast.stmt) -> list[ast.stmt]:
    """Moves a loop into a function of its own, since CPython nests only 20 loops in one."""
    assigned = {INLINE + " result": None}
    pending: list[ast.AST] = [loop]
    for node in pending:
        if isinstance(node, ast.FunctionDef):
            pending += [*node.args.defaults, *filter(None, node.args.kw_defaults)]
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            assigned[node.id] = None
        elif isinstance(node, ast.Return):
            node.value = locate(pack([node.value or ast.Constant(None)]), node.lineno)
    returned = ast.NamedExpr(store(INLINE + " result"), call(INLINE))
    return [
        declare(assigned),
        function(INLINE, [], [ast.Nonlocal(list(assigned)), loop]),
        ast.If(returned, [ast.Return(item(load(INLINE + " result"), 0))], []),
    ]
