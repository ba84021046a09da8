"""Builds the syntax tree from tokens, by recursive descent."""

from collections.abc import Sequence

from function.starlark import nodes
from function.starlark.calls import enter
from function.starlark.expression_parser import ExpressionParser
from function.starlark.nodes import Stmt
from function.starlark.scanner import EOF, NAME, NEWLINE, OUTDENT, STRING, Token, scan

_ASSIGNMENTS = {
    f"{op}=": op for op in ("", "+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>")
}


def parse(lines: Sequence[tuple[str, int]], path: str) -> list[Stmt]:
    """Parses a program, given as the text of each line with its number in the file."""
    return enter(_Parser(scan(lines, path), path).program, (), {})


class _Parser(ExpressionParser):
    def program(self) -> list[Stmt]:
        body = self.statements()
        if self.kind == OUTDENT:
            word = self.token.value
            hint = f"no block is open for this `{word}`; a body on the line of its `:` opens none"
            raise self.error("unexpected end", hint)
        return body

    def statements(self) -> list[Stmt]:
        body: list[Stmt] = []
        while (kind := self.kind) != EOF and kind != OUTDENT:
            if kind == "if":
                body.append(self.if_statement())
            elif kind == "for":
                line = self.advance()
                target = self.loop_variables()
                self.expect("in")
                body.append(nodes.For(line, target, self.expression(), self.block("for", line)))
            elif kind == "while":
                line = self.advance()
                body.append(nodes.While(line, self.test(), self.block("while", line)))
            elif kind == "def":
                line = self.advance()
                name = nodes.Name(line, self.identifier())
                self.expect("(")
                parameters = self.parameters(")")
                self.expect(")")
                body.append(nodes.Def(line, name, parameters, self.block("def", line)))
            else:
                body += self.simple_statements()
        return body

    def if_statement(self) -> nodes.If:
        keyword = self.kind
        line = self.advance()
        statement = nodes.If(line, self.test(), self.block(keyword, line), [])
        if self.kind == "elif":
            self.descend()
            statement.otherwise = [self.if_statement()]
            self.depth -= 1
        elif self.kind == "else":
            statement.otherwise = self.block("else", self.advance())
        return statement

    def block(self, keyword: str, line: int) -> list[Stmt]:
        self.expect(":")
        if self.kind != NEWLINE:
            return self.simple_statements()
        self.advance()
        self.descend()
        body = self.statements()
        self.depth -= 1
        if self.kind == EOF:
            self.token = Token(EOF, None, line, 0)
            raise self.error(
                "mismatched set of block openings (if/else/elif/for/def) and closing (end)",
                f"this `{keyword}` has no `end` (in YAML, `#@ end`); indentation closes no block",
            )
        self.advance()
        return body

    def simple_statements(self) -> list[Stmt]:
        body = [self.simple_statement()]
        while self.kind == ";":
            self.advance()
            if self.kind not in (NEWLINE, EOF):
                body.append(self.simple_statement())
        if self.kind != EOF:
            self.expect(NEWLINE)
        return body

    def simple_statement(self) -> Stmt:
        kind = self.kind
        if kind == "return":
            line = self.advance()
            bare = self.kind in (NEWLINE, EOF, ";")
            return nodes.Return(line, None if bare else self.expression())
        if kind == "break" or kind == "continue":
            return nodes.Branch(self.advance(), kind)
        if kind == "load":
            return self.load()
        value = self.expression()
        op = _ASSIGNMENTS.get(self.kind)
        if op is None:
            return nodes.ExprStmt(value.line, value)
        return nodes.Assign(self.advance(), op, value, self.expression())

    def load(self) -> nodes.Load:
        line = self.advance()
        self.expect("(")
        module = self.string("first operand of load statement must be a string literal")
        names = []
        while self.kind != ")":
            self.expect(",")
            if self.kind != ")":
                names.append(self.loaded_name())
        if not names:
            raise self.error("load statement must import at least 1 symbol")
        self.advance()
        return nodes.Load(line, module, names)

    def loaded_name(self) -> tuple[nodes.Name, str]:
        line = self.token.line
        if self.kind != NAME:
            name = self.string(
                f'load operand must be "name" or localname="name" (got {self.got()})'
            )
            return nodes.Name(line, name), name
        name = self.identifier()
        if self.kind != "=":
            raise self.error(f'load operand must be "{name}" or {name}="originalname"')
        self.advance()
        complaint = f'original name of loaded symbol must be quoted: {name}="originalname"'
        return nodes.Name(line, name), self.string(complaint)

    def string(self, complaint: str) -> str:
        if self.kind != STRING:
            raise self.error(complaint)
        value: str = self.token.value
        self.advance()
        return value
