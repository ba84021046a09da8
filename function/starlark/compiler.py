"""Generates the Python for statements and functions.

    total = 0                        def <toplevel>($loader):
    for n in sizes:                      total:global = 0
      total += n * 2                     for n:global in $iterate(sizes:global):
    end                                      total:global = $+=(total:global, n:global * 2 if ...)
                                         return $locals()

The names on the right are ones that Python's source could not spell, since we build its syntax tree
and not its text. So a template can name nothing of ours. `$` starts a name from `module`.

A file becomes one Python function, so its globals are quick local variables. Lambdas and
comprehensions become functions defined just ahead of their statement, which frees them from the
limits of Python's own.
"""

import ast
from collections.abc import Callable, Sequence

from function.starlark import nodes, pyast
from function.starlark.calls import local_name
from function.starlark.expressions import ExpressionCompiler, Typed
from function.starlark.nodes import Expr, Stmt
from function.starlark.pyast import INLINE, assign, call, load, locate, store
from function.starlark.values import Dict, List

TOPLEVEL = "<toplevel>"

_LOOPS_PER_FUNCTION = 16
_LOADER, _RESULT, _ITEMS = "$loader", "$result", "$items"

Block = list[ast.stmt]


class Compiler(ExpressionCompiler):
    def __init__(self) -> None:
        super().__init__()
        self.ahead: Block = []
        """Function definitions that the current statement needs."""
        self.outliving: list[str] = []
        """Variables that outlive their comprehensions. They belong to the enclosing function."""
        self.blocks = self.loops = self.serial = 0

    def module(self, program: list[Stmt], parameters: Sequence[str]) -> ast.Module:
        body = [*self.function_body(program), ast.Return(self.helper("locals"))]
        return ast.Module([locate(pyast.function(TOPLEVEL, [_LOADER, *parameters], body), 1)], [])

    def unique(self, prefix: str) -> str:
        self.serial += 1
        return f"{prefix}{self.serial}"

    def function_body(self, statements: list[Stmt]) -> Block:
        outer = self.outliving, self.loops
        self.outliving, self.loops = [], 0
        body = self.block(statements)
        if self.outliving:
            body.insert(0, pyast.declare(self.outliving))
        self.outliving, self.loops = outer
        return body

    def block(self, statements: list[Stmt]) -> Block:
        outer, body = self.ahead, Block()
        self.blocks += 1
        for statement in statements:
            ahead = self.ahead = Block()
            generated = self.statement(statement)
            body += [locate(line, statement.line) for line in (*ahead, *generated)]
        self.blocks -= 1
        self.ahead = outer
        return body or [ast.Pass()]

    def statement(self, node: Stmt) -> Block:
        match node:
            case nodes.HostStmt():
                return [node.emit([self.code(child) for child in node.children])]
            case nodes.ExprStmt():
                return [ast.Expr(self.code(node.value))]
            case nodes.Assign() if node.op:
                return self.augmented(node)
            case nodes.Assign():
                return self.assignment(node.target, self.code(node.value))
            case nodes.If():
                otherwise = self.block(node.otherwise) if node.otherwise else []
                return [ast.If(self.code(node.condition), self.block(node.body), otherwise)]
            case nodes.For():
                items = self.iterable(node.value)
                return self.for_loop(node.target, items, lambda: self.block(node.body))
            case nodes.While():
                test = self.code(node.condition)
                return self.loop(lambda: ast.While(test, self.block(node.body), []), node.line)
            case nodes.Return():
                return [ast.Return(self.code(node.value))]
            case nodes.Branch():
                return [ast.Break() if node.keyword == "break" else ast.Continue()]
            case nodes.Def():
                defaults = [self.code(p.default) for p in node.parameters if p.default]
                definition, name = self.function(
                    node.target.name, node.parameters, defaults, node.body
                )
                return [definition, *self.assignment(node.target, load(name))]
            case nodes.Load():
                names = [ast.Constant(name) for name in (node.module, *[n for _, n in node.names])]
                targets: list[ast.expr] = [store(self.variable(t.binding)) for t, _ in node.names]
                values = self.helper("load", load(_LOADER), *names)
                return [ast.Assign([ast.Tuple(targets, pyast.STORE)], values)]
        raise TypeError(f"{type(node).__name__} is not a statement")

    def assignment(self, target: Expr, value: ast.expr) -> Block:
        if isinstance(target, nodes.Name):
            return [assign(self.variable(target.binding), value)]
        if isinstance(target, nodes.Index):
            place = self.code(target.value), self.code(target.key)
            return [ast.Expr(self.helper("set_index", value, *place))]
        if isinstance(target, nodes.Dot):
            place = self.code(target.value), ast.Constant(target.name)
            return [ast.Expr(self.helper("set_attribute", value, *place))]
        assert isinstance(target, nodes.SequenceExpr)
        items, rest = target.items, Block()
        names = [self.variable(item.binding) for item in items if isinstance(item, nodes.Name)]
        if len(names) < len(items):
            names = [self.unique("$item") for _ in items]
            for item, name in zip(items, names, strict=True):
                rest += self.assignment(item, load(name))
        if not (isinstance(value, ast.Tuple) and len(value.elts) == len(items)):
            value = self.helper("unpack", value, ast.Constant(len(items)))
        return [ast.Assign([ast.Tuple([store(name) for name in names], pyast.STORE)], value), *rest]

    def augmented(self, node: nodes.Assign) -> Block:
        target, op = node.target, "+=" if node.op == "+" else node.op
        operand = self.typed(node.value)
        if isinstance(target, nodes.Name):
            return self.assignment(target, self.operation(op, self.typed(target), operand)[0])
        assert isinstance(target, nodes.Index | nodes.Dot)
        container, key = load("$container"), load("$key")
        if isinstance(target, nodes.Index):
            setter, key_code = "set_index", self.code(target.key)
            old = self.helper("index", container, key)
        else:
            setter, key_code = "set_attribute", ast.Constant(target.name)
            old = self.attribute(container, target.name)
        new = self.operation(op, (old, None), operand)[0]
        return [
            assign("$container", self.code(target.value)),
            assign("$key", key_code),
            ast.Expr(self.helper(setter, new, container, key)),
        ]

    def loop(self, generate: Callable[[], ast.stmt], line: int) -> Block:
        self.loops += 1
        loop = locate(generate(), line)
        self.loops -= 1
        is_too_deep = self.loops and self.loops % _LOOPS_PER_FUNCTION == 0
        return pyast.outline(loop) if is_too_deep else [loop]

    def for_loop(self, target: Expr, items: ast.expr, body: Callable[[], Block]) -> Block:
        if isinstance(target, nodes.Name):
            name, unpacking = self.variable(target.binding), []
        else:
            name, unpacking = "$element", self.assignment(target, load("$element"))
        return self.loop(
            lambda: ast.For(store(name), items, [*unpacking, *body()], []), target.line
        )

    def function(
        self,
        name: str,
        parameters: list[nodes.Parameter],
        defaults: Sequence[ast.expr],
        body: list[Stmt],
    ) -> tuple[ast.stmt, str]:
        """A definition, and the Python name that it binds, which spells its signature."""
        arguments = ast.arguments([], [], None, [], [], None, [])
        remaining, spelled, prologue = iter(defaults), [], []
        for parameter in parameters:
            argument = ast.arg(local_name(parameter.name))
            default = next(remaining) if parameter.default else None
            stars = parameter.kind if "*" in parameter.kind else ""
            spelled.append(stars + parameter.name + ("=" if default else ""))
            if parameter.kind == "**":
                arguments.kwarg = argument
                prologue.append(assign(argument.arg, self.helper("Dict", load(argument.arg))))
            elif parameter.kind == "*":
                arguments.vararg = argument if parameter.name else None
            elif parameter.kind:
                arguments.kwonlyargs.append(argument)
                arguments.kw_defaults.append(default)
            else:
                arguments.args.append(argument)
                arguments.defaults += [default] if default else []
        signature = f"{name}({','.join(spelled)})"
        return pyast.function(signature, arguments, prologue + self.function_body(body)), signature

    def nested_function(self, node: nodes.Lambda | nodes.Comprehension) -> Typed:
        kind: type | None = None
        if isinstance(node, nodes.Lambda):
            args = [self.code(p.default) for p in node.parameters if p.default]
            inputs = [f"$default{number}" for number in range(len(args))]
            returned: Stmt = nodes.Return(node.value.line, node.value)
            definition, signature = self.function(
                "lambda", node.parameters, [load(default) for default in inputs], [returned]
            )
            body = [definition, ast.Return(load(signature))]
        else:
            source, needs_lock = self.loop_source(node.clauses[0].value)
            args, inputs = [source], [_ITEMS]
            items = self.helper("iterate", load(_ITEMS)) if needs_lock else load(_ITEMS)
            body, kind = self.comprehension(node, items), Dict if node.key else List
        # Statements share these names, as CPython's compile time grows with names times functions.
        name = f"{INLINE}{self.blocks}.{len(self.ahead)}"
        self.ahead.append(locate(pyast.function(name, inputs, body), node.line))
        return call(load(name), *args), kind

    def comprehension(self, node: nodes.Comprehension, items: ast.expr) -> Block:
        for binding in node.variables:
            self.comprehension_names[binding] = self.unique(binding.name + ":")
        outliving = [self.variable(binding) for binding in node.variables if binding.outlives]
        self.outliving += outliving
        outer = self.ahead, self.loops
        self.ahead, self.loops = [], 0
        assert node.clauses[0].target
        loops = self.for_loop(node.clauses[0].target, items, lambda: self.clauses(node, 1))
        body = [
            *([ast.Nonlocal(outliving)] if outliving else []),
            *self.ahead,
            assign(_RESULT, self.helper("Dict" if node.key else "List")),
            *loops,
            ast.Return(load(_RESULT)),
        ]
        self.ahead, self.loops = outer
        return body

    def clauses(self, node: nodes.Comprehension, position: int) -> Block:
        if position == len(node.clauses):
            return [ast.Expr(self.collect(node))]
        clause = node.clauses[position]
        if clause.target is None:
            return [ast.If(self.code(clause.value), self.clauses(node, position + 1), [])]
        items = self.iterable(clause.value)
        return self.for_loop(clause.target, items, lambda: self.clauses(node, position + 1))

    def collect(self, node: nodes.Comprehension) -> ast.expr:
        if node.key is None:
            return call(f"{_RESULT}.append", self.code(node.value))
        return self.helper("set_entry", load(_RESULT), self.code(node.key), self.code(node.value))
