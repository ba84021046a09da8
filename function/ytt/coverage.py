"""Counts the lines and the branches that templates run.

With `Options.coverage`, a file is compiled with a probe ahead of each statement and each YAML node,
and around each condition. Without it, none of this is in the compiled code.

    #@ if data.values.large:      count("line", 1); if large: count(1, True) else: count(1, False)
    replicas: 5                       count("line", 2); place the node
    #@ end
"""

from __future__ import annotations

import ast
import re
from typing import Any, NamedTuple

from function.starlark import nodes
from function.starlark.nodes import Expr, HostExpr, HostStmt, Node, Stmt
from function.starlark.pyast import call

_COUNT = "h_count"
_BLOCKS = ("body", "otherwise")
# The compiler puts statements of its own on such lines.
_NO_CODE = re.compile(rb"\s*(#!.*|#@\s+end\b.*)?")


class Point(NamedTuple):
    """A line, or with a `condition` (numbered along its file) one of that condition's outcomes."""

    line: int
    condition: int | None = None
    outcome: bool = True


class Counted(NamedTuple):
    """How often each point of a file was reached. Those that were not have a count of 0."""

    path: str
    content: bytes
    counts: dict[Point, int]


class Coverage:
    """Give one to any number of programs, and `take` the counts between their runs."""

    def __init__(self) -> None:
        self._files: dict[tuple[str, bytes], _Probes] = {}

    def probe(self, path: str, content: bytes, body: list[Stmt]) -> dict[str, Any]:
        """Adds probes to a file's program, and gives the host names that they need."""
        probes = self._files.setdefault((path, content), _Probes(content))
        probes.add_to(body)
        return {_COUNT: probes.count}

    def expect(self, path: str, content: bytes) -> None:
        """Has the next `take` list a compiled file, even if it has not run by then."""
        if probes := self._files.get((path, content)):
            probes.is_due = True

    def take(self) -> list[Counted]:
        """The files that ran or were expected since the last call."""
        return [
            Counted(*file, probes.take()) for file, probes in self._files.items() if probes.is_due
        ]


class _Probes:
    """One file's. It may be compiled more than once, with other options, to the same points."""

    def __init__(self, content: bytes) -> None:
        self.is_due = False
        lines = enumerate(content.split(b"\n"), 1)
        self._lines = {number for number, text in lines if not _NO_CODE.fullmatch(text)}
        self._numbers: dict[Point, int] = {}
        self._counts: list[int] = []
        self._conditions = 0

    def count(self, number: int, result: bool = True) -> bool:
        self.is_due = True
        self._counts[number] += 1
        return result

    def take(self) -> dict[Point, int]:
        counts = dict(zip(self._numbers, self._counts, strict=True))
        self.is_due, self._counts = False, [0] * len(counts)
        return counts

    def add_to(self, body: list[Stmt]) -> None:
        self._conditions = 0
        body[:] = self._block(body)

    def _block(self, body: list[Stmt]) -> list[Stmt]:
        probed: list[Stmt] = []
        line = 0
        for statement in body:
            self._visit(statement)
            if statement.line != line and statement.line in self._lines:
                line = statement.line
                probed.append(self._line(line))
            probed.append(statement)
        return probed

    def _visit(self, root: Node) -> None:
        # A chain such as `a + b + ...` can be deeper than Python's stack.
        pending = [root]
        while pending:
            node = pending.pop()
            pending += reversed([it for it in nodes.children(node) if not isinstance(it, Stmt)])
            if isinstance(node, nodes.If | nodes.While | nodes.Conditional):
                node.condition = self._condition(node.condition, node.line)
            elif isinstance(node, nodes.Clause) and node.target is None:
                node.value = self._condition(node.value, node.line)
        for name in _BLOCKS:
            if block := getattr(root, name, None):
                block[:] = self._block(block)

    def _line(self, line: int) -> Stmt:
        number = self._number(Point(line))
        return HostStmt(line, [], lambda _: ast.Expr(call(_COUNT, number)))

    def _condition(self, test: Expr, line: int) -> Expr:
        self._conditions += 1
        then, otherwise = (
            call(_COUNT, self._number(Point(line, self._conditions, way)), ast.Constant(way))
            for way in (True, False)
        )
        return HostExpr(test.line, [test], lambda got: ast.IfExp(got[0], then, otherwise))

    def _number(self, point: Point) -> ast.expr:
        if point not in self._numbers:
            self._numbers[point] = len(self._counts)
            self._counts.append(0)
        return ast.Constant(self._numbers[point])
