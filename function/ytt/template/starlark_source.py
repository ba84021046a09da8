"""Writes a template as one Starlark program, in which markers stand for the nodes.

    #@ for zone in zones:          for zone in zones:
    - name: #@ zone.name           step(1)
      public: true                 value((zone.name))
    #@ end                         end

The template's code goes in as it is written, because a block can open at one node and close at
another, and only the parser can tell. `step(1)` is a marker: `steps[1]` knows how to write the
Python for `[{"name": ..., "public": True}]`, given the operands that follow it. The name of each
marker starts with a character that no template can hold.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from function.starlark.nodes import HOST_PREFIX
from function.starlark.pyast import call, load, store
from function.ytt.nodes import DocSet, Position
from function.ytt.template.builder import Shape
from function.ytt.template.literals import Literals, expressions
from function.ytt.template.outline import Branch, Code, Part
from function.ytt.template.text import Piece

STEP = HOST_PREFIX + "step"
ARGUMENTS = HOST_PREFIX + "arguments"
OPERANDS = {kind: HOST_PREFIX + kind for kind in ("value", "text", "any")}

Emit = Callable[[Iterator[ast.expr]], ast.expr]
Role = Literal["node", "piece", "string start", "string end"]


class Step(NamedTuple):
    """One call, made from what follows its marker. `operands` gives the kind of each.

    `alone` builds the same nodes as a value, for a function that has no others.
    """

    line: int
    role: Role
    operands: Sequence[str]
    emit: Emit
    alone: Emit | None = None


class SourceWriter:
    """`lines` pairs each line of the program with the template's line."""

    def __init__(self, literals: Literals) -> None:
        self.literals = literals
        self.lines: list[tuple[str, int]] = []
        self.steps: list[Step] = []

    def add_pieces(self, pieces: list[Piece]) -> None:
        for piece in pieces:
            code = Code(piece.content, piece.line)
            if piece.kind == "code":
                self._code(code)
            else:
                self._piece(code, piece.kind == "value")

    def add_branch(self, branch: Branch, shape: Shape | None = None) -> None:
        """Adjacent closed items with no code between them are added in one step."""
        shape = shape or Shape(DocSet, None)
        run: dict[Any, Part] = {}
        for number, part in enumerate(branch.parts):
            key = part.key if branch.kind is dict else number
            if part.code or not part.closed or key in run:
                self._run(run, shape)
            for code in part.code:
                self._code(code)
            part.optional = False  # Its `if` now stands in the program.
            if part.closed:
                run[key] = part
            else:
                self._item(part, shape)
            if part.ends_block:
                self._run(run, shape)
                self._code(Code("end", part.line))
        self._run(run, shape)

    def _run(self, run: dict[Any, Part], shape: Shape) -> None:
        if not run:
            return
        literals = self.literals
        branch = Branch(shape.kind, list(run.values()))
        run.clear()
        site = literals.constant((shape, None, literals.marks(branch)))
        self._step(
            branch.parts[0].line,
            expressions(branch),
            lambda computed: call("h_nodes.extend", site, literals.items(branch, computed)),
            alone=None if shape.kind is DocSet else lambda found: literals.value(branch, found),
        )

    def _item(self, part: Part, shape: Shape) -> None:
        literals, value = self.literals, part.value
        for annotation, arguments in part.annotations:
            self._annotation(annotation, arguments)
        if part.key_pieces:
            self._string(part.key_pieces, "h_nodes.name_next")
        site = literals.constant((shape, part.key, part.mark(literals.path)))
        if type(value) is Branch and not value.closed:
            inner = Shape(value.kind, shape)
            self._step(
                part.line, [], lambda _: call("h_nodes.open", site, literals.constant(inner))
            )
            self.add_branch(value, inner)
        elif type(value) is Code:
            self._step(part.line, [], lambda _: call("h_nodes.add", site))
            self._step(value.line, [("any", value)], lambda got: call("h_nodes.take", next(got)))
        elif type(value) is list:
            self._step(part.line, [], lambda _: call("h_nodes.add", site))
            self._string(value, "h_nodes.take")
        else:
            self._step(
                part.line,
                expressions(value),
                lambda computed: call("h_nodes.add", site, literals.value(value, computed)),
            )

    def _annotation(self, annotation: str, arguments: Code) -> None:
        where = self.literals.constant(Position(self.literals.path, arguments.line))
        self._step(
            arguments.line,
            [("arguments", arguments)],
            lambda got: call("h_nodes.annotate_next", ast.Constant(annotation), where, next(got)),
        )

    def _string(self, pieces: list[Piece], receiver: str) -> None:
        start = ast.NamedExpr(store("h_text"), call("h_nodes.start_string"))
        self._step(pieces[0].line, [], lambda _: start, "string start")
        self.add_pieces(pieces)
        joined = call("h_join", load("h_text"))
        self._step(pieces[-1].line, [], lambda _: call(receiver, joined), "string end")

    def _piece(self, code: Code, computed: bool) -> None:
        self._step(
            code.line,
            [("text", code)] if computed else [],
            lambda got: call("h_text.append", next(got) if computed else ast.Constant(code.text)),
            "piece",
        )

    def _step(
        self,
        line: int,
        operands: list[tuple[str, Code]],
        emit: Emit,
        role: Role = "node",
        alone: Emit | None = None,
    ) -> None:
        self.lines.append((f"{STEP}({len(self.steps)})", line))
        self.steps.append(Step(line, role, [kind for kind, _ in operands], emit, alone))
        for kind, code in operands:
            if kind in ("if", "end"):
                self._code(code)
            elif kind == "arguments":
                self._code(Code(f"{OPERANDS['any']}({ARGUMENTS}({code.text}))", code.line))
            else:
                self._code(Code(f"{OPERANDS[kind]}(({code.text}))", code.line))

    def _code(self, code: Code) -> None:
        self.lines += [(text, code.line + n) for n, text in enumerate(code.text.split("\n"))]
