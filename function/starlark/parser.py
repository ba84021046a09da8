"""Builds the syntax tree from tokens, by recursive descent."""

from collections.abc import Sequence

from function.starlark import nodes
from function.starlark.calls import enter
from function.starlark.errors import MAX_NESTING, CompileError
from function.starlark.nodes import Expr, Stmt
from function.starlark.scanner import (
    EOF,
    FLOAT,
    INT,
    KEYWORDS,
    NAME,
    NEWLINE,
    OUTDENT,
    RESERVED,
    STRING,
    Token,
    scan,
)

TOO_DEEP = f"code nests more than {MAX_NESTING:,} levels deep"

_LEVELS = (
    ("or",),
    ("and",),
    (),
    ("==", "!=", "<", ">", "<=", ">=", "in", "not"),
    ("|",),
    ("^",),
    ("&",),
    ("<<", ">>"),
    ("+", "-"),
    ("*", "/", "//", "%"),
)
_PRECEDENCE = {op: level for level, ops in enumerate(_LEVELS) for op in ops}
_NOT, _COMPARISON = 2, 3

_HINTS = {
    "is": "there is no `is`; write `x == None` or `x != None`",
    "pass": "write `None` for a statement that does nothing",
    "import": 'use load("file", "name")',
    "from": 'use load("file", "name")',
    "del": "use .pop(key)",
    "try": 'use assert.try_to from "@ytt:assert"',
    "raise": "use fail(message)",
    "**": "there is no power operator",
    OUTDENT: "`end` closes a block: it starts a line, and cannot be a name",
}
_ASSIGNMENTS = {
    f"{op}=": op for op in ("", "+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>")
}


def parse(lines: Sequence[tuple[str, int]], path: str) -> list[Stmt]:
    """Parses a program, given as the text of each line with its number in the file."""
    return enter(_Parser(scan(lines, path), path).program, (), {})


class _Parser:
    def __init__(self, tokens: list[Token], path: str) -> None:
        self.tokens, self.path = tokens, path
        self.position = self.depth = 0
        self.token = tokens[0]
        self.kind = self.token.kind

    def advance(self) -> int:
        """Moves past a token, and gives its line."""
        line = self.token.line
        self.position += 1
        self.token = token = self.tokens[self.position]
        self.kind = token.kind
        return line

    def expect(self, kind: str) -> int:
        if self.kind != kind:
            raise self.unexpected(kind if kind[0].isalpha() else f"'{kind}'")
        return self.advance()

    def got(self) -> str:
        if self.kind == OUTDENT:
            return str(self.token.value)
        return self.kind if self.kind[0].isalpha() else f"'{self.kind}'"

    def unexpected(self, wanted: str) -> CompileError:
        hint = _HINTS.get(self.kind)
        if self.kind in RESERVED:
            return self.error(f"use of reserved keyword '{self.kind}' is not allowed", hint)
        before = self.tokens[self.position - 1]
        if self.kind == STRING and before.kind == NAME and before.value == "f":
            hint = 'there are no f-strings; use "{}".format(value)'
        return self.error(f"got {self.got()}, want {wanted}", hint)

    def error(self, message: str, hint: str | None = None) -> CompileError:
        return CompileError(message, self.path, self.token.line, self.token.column, hint)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(TOO_DEEP)

    def identifier(self) -> str:
        if self.kind != NAME:
            if self.kind in KEYWORDS or self.kind in RESERVED or self.kind == OUTDENT:
                word = self.got()
                after_dot = self.tokens[self.position - 1].kind == "."
                raise self.error(
                    f"use of reserved keyword '{word}' is not allowed (expected identifier)",
                    f'write ["{word}"] to read a field of that name' if after_dot else None,
                )
            raise self.unexpected(NAME)
        name: str = self.token.value
        self.advance()
        return name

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

    def expression(self, parenthesized: bool = False) -> Expr:
        first = self.test()
        if self.kind != ",":
            return first
        line = self.token.line
        return nodes.SequenceExpr(line, self.more_items(first, parenthesized))

    def more_items(self, first: Expr, may_trail: bool) -> list[Expr]:
        items = [first]
        while self.kind == ",":
            self.advance()
            if self.kind in (")", "]", "}", "=", ";", NEWLINE, EOF):
                if not may_trail:
                    raise self.error("unparenthesized tuple with trailing comma")
                break
            items.append(self.test())
        return items

    def test(self, conditional: bool = True) -> Expr:
        self.descend()
        value: Expr
        if self.kind == "lambda":
            line = self.advance()
            parameters = self.parameters(":")
            self.expect(":")
            value = nodes.Lambda(line, parameters, self.test(conditional))
        else:
            value = self.binary(0)
            if conditional and self.kind == "if":
                line = self.advance()
                condition = self.binary(0)
                if self.kind != "else":
                    message = "conditional expression without else clause"
                    raise self.error(message, _HINTS.get(self.kind))
                self.advance()
                value = nodes.Conditional(line, condition, value, self.test())
        self.depth -= 1
        return value

    def binary(self, lowest: int) -> Expr:
        depth = self.depth
        left: Expr
        if self.kind == "not" and lowest <= _NOT:
            self.descend()
            left = nodes.Unary(self.advance(), "not", self.binary(_NOT))
        else:
            left = self.operand()
        while (level := _PRECEDENCE.get(self.kind, -1)) >= lowest:
            self.descend()
            op = self.kind
            line = self.advance()
            if op == "not":
                self.expect("in")
                op = "not in"
            left = nodes.Binary(line, op, left, self.binary(level + 1))
            if level == _COMPARISON == _PRECEDENCE.get(self.kind):
                message = f"{op} does not associate with {self.kind} (use parens)"
                raise self.error(message, "join two comparisons with `and`")
        self.depth = depth
        return left

    def operand(self) -> Expr:
        depth = self.depth
        value = self.primary()
        while (kind := self.kind) in (".", "(", "["):
            line = self.advance()
            if kind == ".":
                value = nodes.Dot(line, value, self.identifier())
            else:
                value = self.call(line, value) if kind == "(" else self.subscript(line, value)
            self.descend()
        self.depth = depth
        return value

    def primary(self) -> Expr:
        kind, value, line, _ = self.token
        if kind == NAME:
            return nodes.Name(self.advance(), value)
        if kind in (STRING, INT, FLOAT):
            return nodes.Literal(self.advance(), value)
        if kind not in ("(", "[", "{", "-", "+", "~"):
            raise self.unexpected("primary expression")
        self.advance()
        if kind == "(":
            inner = nodes.SequenceExpr(line, []) if self.kind == ")" else self.expression(True)
            self.expect(")")
            return inner
        if kind == "[":
            return self.list_display(line)
        if kind == "{":
            return self.dict_display(line)
        self.descend()
        return nodes.Unary(line, kind, self.operand())

    def list_display(self, line: int) -> Expr:
        items = []
        if self.kind != "]":
            first = self.test()
            if self.kind == "for":
                return nodes.Comprehension(line, None, first, self.clauses("]"))
            items = self.more_items(first, may_trail=True)
        self.expect("]")
        return nodes.SequenceExpr(line, items, is_list=True)

    def dict_display(self, line: int) -> Expr:
        entries: list[tuple[Expr, Expr]] = []
        while self.kind != "}":
            key = self.test()
            self.expect(":")
            value = self.test()
            if not entries and self.kind == "for":
                return nodes.Comprehension(line, key, value, self.clauses("}"))
            entries.append((key, value))
            if self.kind != ",":
                break
            self.advance()
        self.expect("}")
        return nodes.DictExpr(line, entries)

    def clauses(self, closing: str) -> list[nodes.Clause]:
        depth = self.depth
        clauses = []
        while self.kind != closing:
            self.descend()
            if self.kind == "for":
                line = self.advance()
                target = self.loop_variables()
                self.expect("in")
                clauses.append(nodes.Clause(line, target, self.binary(0)))
            elif self.kind == "if":
                clauses.append(nodes.Clause(self.advance(), None, self.test(conditional=False)))
            else:
                raise self.unexpected(f"'{closing}', for, or if")
        self.advance()
        self.depth = depth
        return clauses

    def loop_variables(self) -> Expr:
        targets = [self.operand()]
        while self.kind == ",":
            self.advance()
            targets.append(self.operand())
        return targets[0] if len(targets) == 1 else nodes.SequenceExpr(targets[0].line, targets)

    def subscript(self, line: int, value: Expr) -> Expr:
        bounds = [None if self.kind == ":" else self.expression()]
        while self.kind == ":" and len(bounds) < 3:
            self.advance()
            bounds.append(None if self.kind in (":", "]") else self.test())
        self.expect("]")
        if len(bounds) == 1 and bounds[0]:
            return nodes.Index(line, value, bounds[0])
        return nodes.Slice(line, value, [*bounds, None][:3])

    def call(self, line: int, function: Expr) -> nodes.Call:
        call = nodes.Call(line, function, [])
        while self.kind != ")":
            self.argument(call)
            if self.kind != ")":
                self.expect(",")
                if self.kind == ")" and (call.star or call.star_star):
                    raise self.unexpected("argument")
        self.advance()
        return call

    def argument(self, call: nodes.Call) -> None:
        kind = self.kind
        if call.star_star:
            message = "argument may not follow **kwargs"
            raise self.error("multiple **kwargs not allowed" if kind == "**" else message)
        if kind == "**":
            self.advance()
            call.star_star = self.test()
        elif kind == "*":
            if call.star:
                raise self.error("multiple *args not allowed")
            self.advance()
            call.star = self.test()
        elif kind == NAME and self.tokens[self.position + 1].kind == "=":
            if any(name == self.token.value for name, _ in call.keywords):
                raise self.error(f"keyword argument {self.token.value} repeated")
            name = self.identifier()
            self.advance()
            call.keywords.append((name, self.test()))
        elif call.star:
            raise self.error("argument may not follow *args")
        elif call.keywords:
            raise self.error("positional argument may not follow named")
        else:
            call.args.append(self.test())

    def parameters(self, closing: str) -> list[nodes.Parameter]:
        """A bare `*` is a parameter with no name."""
        parameters: list[nodes.Parameter] = []
        starred = False
        while self.kind != closing:
            if parameters:
                self.expect(",")
                if self.kind == ")" == closing and not starred:
                    break
            line, default = self.token.line, None
            if (kind := self.kind) in ("*", "**"):
                self.advance()
                starred = True
                name = self.identifier() if kind == "**" or self.kind == NAME else ""
            else:
                kind, name = "keyword" if starred else "", self.identifier()
                if self.kind == "=":
                    self.advance()
                    default = self.test()
            parameters.append(nodes.Parameter(line, name, kind, default))
        return parameters
