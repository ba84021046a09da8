"""Parses what `starlark_source` wrote, and swaps its markers for Python.

    def labels(app):           def labels(app):
    if app:                        h_nodes = h_builder(h_file)
    step(0)                        if app:
    value((app))                       h_nodes.extend(site, {"app": h_take(app)})
    end                            return h_finish_nodes(h_nodes)
    end

A function that holds markers is a collector: it returns the nodes or the text that they make. If
its only marker is its last statement, it needs no builder, and returns one Python literal.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from function.starlark import nodes
from function.starlark.compiler import TOPLEVEL
from function.starlark.errors import CompileError
from function.starlark.nodes import HOST_PREFIX, Expr, HostExpr, HostStmt, Node, Stmt
from function.starlark.parser import parse
from function.starlark.pyast import LOAD, assign, call, item, load, pack
from function.ytt.errors import Refusal
from function.ytt.nodes import Position
from function.ytt.template.literals import unless_string
from function.ytt.template.starlark_source import ARGUMENTS, OPERANDS, STEP, SourceWriter, Step

_OPERANDS: dict[str, Callable[[list[ast.expr]], ast.expr]] = {
    OPERANDS["value"]: lambda got: unless_string("h_take", got[0]),
    OPERANDS["text"]: lambda got: unless_string("h_not_text", got[0]),
    OPERANDS["any"]: lambda got: got[0],
}
_MODULE = "@ytt:template"
_VALUES = (OPERANDS["value"], OPERANDS["any"])
_STILL_OPEN = "a string or a bracket in the code is still open at this node"
_TOO_FAR = "a block that opens inside a templated string must close inside it"


class ReplaceCalls(NamedTuple):
    """`direct` holds each `template.replace(x)` that is the whole of a node's value.

    If the module is used in any other way, as by an alias, a call can come from `anywhere`.
    """

    direct: list[nodes.Call]
    anywhere: bool = False


class _Scope:
    """The top level or a function. It collects "text", "nodes" or, so far, nothing."""

    def __init__(self, collects: str = "") -> None:
        self.collects = collects
        self.steps: list[tuple[Step, HostStmt]] = []
        self.returns: list[nodes.Return] = []
        self.early_returns: list[nodes.Return] = []
        # How many loops are open inside the templated string, or None outside one.
        self.string_loops: int | None = None
        # The line of the outermost open loop, and the first line that can run after a step.
        self.loop_line = self.first_line = 0


class CodeGenerator:
    def __init__(self, writer: SourceWriter) -> None:
        self.lines = writer.lines
        self.steps = writer.steps
        self.path = writer.literals.path
        self.unseen = set(range(len(writer.steps)))
        # The functions that collect nodes or text, as `open_functions.COLLECTORS` has them.
        self.collectors = {TOPLEVEL: 0}

    def parse(self) -> list[Stmt]:
        try:
            return parse(self.lines, self.path)
        except CompileError as error:
            if HOST_PREFIX in error.message:  # It took a marker for the template's own code.
                raise Refusal(_STILL_OPEN, Position(self.path, error.line)) from None
            raise

    def top_level(self, body: list[Stmt], collects: str, replaces: list[nodes.Call]) -> list[Stmt]:
        """`replaces` holds the calls of `template.replace` that can go straight to the builder."""
        for replace in replaces:
            assert type(replace.function) is nodes.Dot
            replace.function = HostExpr(replace.line, [replace.function.value], _builders_replace)
        start = assign("h_text" if collects == "text" else "h_nodes", load("h_top"))
        generated = self._block(body, _Scope(collects))
        if self.unseen:
            raise Refusal(_STILL_OPEN, Position(self.path, self.steps[min(self.unseen)].line))
        return [_statement(1, start), *generated]

    def _block(self, body: list[Stmt], scope: _Scope) -> list[Stmt]:
        generated: list[Stmt] = []
        opened_here = False
        statements = iter(body)
        for statement in statements:
            marker = _marker(statement)
            if marker is None:
                generated.append(self._other(statement, scope))
                continue
            if _callee(marker) != STEP or type(marker.args[0]) is not nodes.Literal:
                raise self._broken(statement)
            number = int(marker.args[0].value)
            self.unseen.remove(number)
            step = self.steps[number]
            if step.role == "string start":
                opened_here, scope.string_loops = True, 0
            elif step.role == "string end":
                if not opened_here:
                    raise Refusal(_TOO_FAR, Position(self.path, statement.line))
                opened_here, scope.string_loops = False, None
            generated.append(self._step(step, statement, statements, scope))
        if opened_here:
            raise Refusal(_TOO_FAR, Position(self.path, body[-1].line))
        return generated

    def _step(self, step: Step, marker: Stmt, following: Iterator[Stmt], scope: _Scope) -> Stmt:
        collects = "text" if step.role == "piece" and scope.string_loops is None else "nodes"
        scope.collects = scope.collects or collects
        if scope.collects != collects:
            raise Refusal(_TOO_FAR, Position(self.path, marker.line))
        operands = self._operands(iter(step.operands), following, marker)
        statement = HostStmt(marker.line, operands, lambda got: ast.Expr(step.emit(iter(got))))
        scope.first_line = scope.first_line or scope.loop_line or marker.line
        scope.steps.append((step, statement))
        return statement

    def _operands(
        self, kinds: Iterator[str], following: Iterator[Stmt], marker: Stmt
    ) -> list[Expr]:
        """An `if` gives its condition, and then the operands in its body."""
        operands = []
        for kind in kinds:
            if kind == "end":
                if extra := next(following, None):
                    raise self._broken(extra)
                break
            statement = next(following, marker)
            if kind != "if":
                operands.append(self._operand(statement))
            elif type(statement) is nodes.If and not statement.otherwise:
                operands += (
                    statement.condition,
                    *self._operands(kinds, iter(statement.body), marker),
                )
            else:
                raise self._broken(statement)
        return operands

    def _operand(self, statement: Stmt) -> Expr:
        marker = _marker(statement)
        if marker is None or _callee(marker) not in _OPERANDS:
            raise self._broken(statement)
        value = marker.args[0]
        if type(value) is nodes.Call and _callee(value) == ARGUMENTS:
            value.function = HostExpr(value.line, [], lambda _: load("h_arguments"))
        return HostExpr(statement.line, [value], _OPERANDS[_callee(marker)])

    def _other(self, statement: Stmt, scope: _Scope) -> Stmt:
        if type(statement) is nodes.Def:
            self._function(statement)
        elif type(statement) is nodes.If:
            statement.body = self._block(statement.body, scope)
            statement.otherwise = self._block(statement.otherwise, scope)
        elif isinstance(statement, nodes.For | nodes.While):
            outer, loop_line = scope.string_loops, scope.loop_line
            scope.loop_line = loop_line or statement.line
            scope.string_loops = None if outer is None else outer + 1
            statement.body = self._block(statement.body, scope)
            scope.string_loops, scope.loop_line = outer, loop_line
        elif isinstance(statement, nodes.Return | nodes.Branch):
            returns = type(statement) is nodes.Return
            if scope.string_loops == 0 or (returns and scope.string_loops):
                raise Refusal(
                    "`return`, `break` and `continue` cannot leave a templated string",
                    Position(self.path, statement.line),
                )
            if type(statement) is nodes.Return:
                (scope.returns if scope.steps else scope.early_returns).append(statement)
        elif type(statement) is nodes.ExprStmt and type(statement.value) is nodes.Literal:
            text = str(statement.value.value)  # Triple quotes can comment nodes out.
            self.unseen -= set(map(int, re.findall(rf"{STEP}\((\d+)", text)))
        return statement

    def _function(self, function: nodes.Def) -> None:
        scope = _Scope()
        body = function.body = self._block(function.body, scope)
        if not scope.steps:
            return
        known = self.collectors.get(function.target.name, scope.first_line)
        self.collectors[function.target.name] = min(known, scope.first_line)
        for early in scope.early_returns:
            values = [early.value] if early.value else []
            early.value = HostExpr(
                early.line, values, lambda got: call("h_early_return", load("h_file"), *got)
            )
        # It never runs, but makes the file's run a variable that `open_functions` can read.
        mention = ast.If(ast.Constant(False), [ast.Expr(load("h_file"))], [])
        body.insert(0, _statement(function.line, mention))

        step, statement = scope.steps[0]
        if step.alone and statement is body[-1] and len(scope.steps) == 1:
            alone = step.alone
            statement.emit = lambda got: ast.Return(call("h_fragment", alone(iter(got))))
            return
        if scope.collects == "text":
            start, result = assign("h_text", ast.List([], LOAD)), "h_finish_text"
        else:
            start, result = assign("h_nodes", call("h_builder", load("h_file"))), "h_finish_nodes"
        collector = "h_" + scope.collects
        end = nodes.Return(body[-1].line, None)
        for exit_ in [*scope.returns, end]:
            exit_.value = exit_.value or HostExpr(
                exit_.line, [], lambda _: call(result, load(collector))
            )
        function.body = [_statement(function.line, start), *body, end]

    def _broken(self, statement: Stmt) -> Refusal:
        return Refusal(
            "this is not one whole expression",
            Position(self.path, statement.line),
            "check its brackets and quotes",
        )


def _callee(expression: nodes.Call) -> str:
    return expression.function.name if type(expression.function) is nodes.Name else ""


def _marker(statement: Stmt) -> nodes.Call | None:
    if type(statement) is nodes.ExprStmt and type(value := statement.value) is nodes.Call:
        whole = len(value.args) == 1 and not (value.keywords or value.star or value.star_star)
        if whole and (_callee(value) == STEP or _callee(value) in _OPERANDS):
            return value
    return None


def _builders_replace(module: list[ast.expr]) -> ast.expr:
    """The module is still read, which fails if its `load` has not run."""
    method = ast.Attribute(load("h_nodes"), "replace_directly", LOAD)
    return item(pack([*module, method]), 1)


def _statement(line: int, statement: ast.stmt) -> Stmt:
    return HostStmt(line, [], lambda _: statement)


def find_replace_calls(body: list[Stmt]) -> ReplaceCalls:
    """Where `template.replace` can be called. Only the name that `load` binds leads to it.

    It replaces the latest node of the file that loaded `@ytt:template`, so the node has to be
    placed first, by a statement of its own.
    """
    names = {target.name for each in _loads(body) for target, _ in each.names}
    direct = []
    pending: list[Node] = list(body) if names else []
    for node in pending:
        if isinstance(node, (nodes.Name, nodes.Parameter)) and node.name in names:
            return ReplaceCalls([], anywhere=True)
        if type(node) is nodes.Call and (found := _direct_call(node, names)):
            direct.append(found)
            pending += found.args
        elif not (type(node) is nodes.Load and node.module == _MODULE):
            pending += nodes.children(node)
    return ReplaceCalls(direct)


def _loads(body: list[Stmt]) -> Iterator[nodes.Load]:
    for statement in body:
        if type(statement) is nodes.Load and statement.module == _MODULE:
            yield statement
        elif type(statement) is nodes.If:
            yield from _loads(statement.body + statement.otherwise)
        elif type(statement) is nodes.For or type(statement) is nodes.While:
            yield from _loads(statement.body)


def _direct_call(node: Node, names: set[str]) -> nodes.Call | None:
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
                ) as replace
            ],
        ) if marker in _VALUES and module in names:
            return replace
    return None
