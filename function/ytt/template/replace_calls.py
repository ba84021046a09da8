"""Finds, in a template's syntax tree, where `template.replace` can be called.

That function replaces the latest node of the file that loaded `@ytt:template`, so the node has to
be placed first, by a statement of its own. Only the name that `load` binds leads to the function.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from function.starlark import nodes
from function.starlark.nodes import Node, Stmt
from function.ytt.template.starlark_source import OPERANDS

_MODULE = "@ytt:template"
_VALUES = (OPERANDS["value"], OPERANDS["any"])


class ReplaceCalls(NamedTuple):
    """`direct` holds each `template.replace(x)` that is the whole of a node's value.

    If the module is used in any other way, as by an alias, a call can come from `anywhere`.
    """

    direct: list[nodes.Call]
    anywhere: bool = False


def find_replace_calls(body: list[Stmt]) -> ReplaceCalls:
    names = {target.name for load in _loads(body) for target, _ in load.names}
    direct = []
    pending: list[Any] = list(body) if names else []
    while pending:
        node = pending.pop()
        if isinstance(node, list | tuple):
            pending += node
        elif type(node) is nodes.Name or type(node) is nodes.Parameter:
            if node.name in names:
                return ReplaceCalls([], anywhere=True)
            pending.append(getattr(node, "default", None))
        elif call := _direct_call(node, names):
            direct.append(call)
            pending += call.args
        elif isinstance(node, Node) and not (type(node) is nodes.Load and node.module == _MODULE):
            pending += [getattr(node, slot, None) for slot in type(node).__slots__]
    return ReplaceCalls(direct)


def _loads(body: list[Stmt]) -> Iterator[nodes.Load]:
    for statement in body:
        if type(statement) is nodes.Load and statement.module == _MODULE:
            yield statement
        elif type(statement) is nodes.If:
            yield from _loads(statement.body + statement.otherwise)
        elif type(statement) is nodes.For or type(statement) is nodes.While:
            yield from _loads(statement.body)


def _direct_call(node: Any, names: set[str]) -> nodes.Call | None:
    match node:
        case nodes.Call(
            function=nodes.Name(name=marker),
            args=[
                nodes.Call(
                    function=nodes.Dot(value=nodes.Name(name=module), name="replace"),
                    args=[_],
                    keywords=[],
                    star=None,
                    star_star=None,
                ) as call
            ],
        ) if marker in _VALUES and module in names:
            return call
    return None
