"""Binds each name to its variable, and refuses what the grammar alone lets through.

    load("net.star", "net")          net: loaded
    size = len("ab")                 size: global; len: builtin, as nothing has bound it so far
    def subnets(count):              subnets: global; count: local
      return [net + len for i in range(count)]      i: comprehension; len: global
    end
    len = 24                         len: global

A name at top level means what it has meant so far. A name in a function or a comprehension sees
the whole file, so it is looked up last. One that nothing binds is an error before the file runs.
"""

from collections.abc import Iterable

from function.starlark import nodes
from function.starlark.builtins import UNIVERSE
from function.starlark.errors import MAX_NESTING, CompileError
from function.starlark.nodes import Binding, Expr, Node, Stmt
from function.starlark.parser import TOO_DEEP
from function.starlark.spelling import suggestion
from function.wording import Advice

_OF_OTHER_LANGUAGES = {"true": "True", "false": "False", "null": "None", "nil": "None"}
_MODULES = (
    "assert base64 data ip json library math md5 overlay regexp sha256 struct template toml"
    " url yaml"
)
_HOMES = {name: f"@ytt:{name}" for name in _MODULES.split()} | {"xp": "@crossplane:crossplane.star"}


class _Scope:
    """The variables of a function or a comprehension."""

    __slots__ = ("kind", "names", "parent")

    def __init__(self, kind: str, parent: "_Scope | None") -> None:
        self.kind, self.parent = kind, parent
        self.names: dict[str, Binding] = {}


def resolve(program: list[Stmt], path: str) -> tuple[list[Binding], set[str]]:
    """Sets the binding of every name in `program`.

    Gives its globals, and the names of the other variables that closures hold.
    """
    resolver = _Resolver(path)
    resolver.visit(program)
    for name, scope in resolver.deferred:
        resolver.look_up(name, scope)
    return list(resolver.globals.values()), resolver.captured


class _Resolver:
    def __init__(self, path: str) -> None:
        self.path = path
        self.globals: dict[str, Binding] = {}
        self.loaded: dict[str, Binding] = {}
        self.captured: set[str] = set()
        self.scope: _Scope | None = None
        self.loops = self.depth = 0
        self.deferred: list[tuple[nodes.Name, _Scope]] = []
        """A name at top level means what it has meant so far. Any other sees the whole file."""

    def error(self, node: Node, message: str, hint: str | None = None) -> CompileError:
        return CompileError(message, self.path, node.line, hint=hint)

    def visit(self, children: Iterable[Node | None]) -> None:
        self.depth += 1
        for node in children:
            if type(node) is nodes.Name:
                if self.scope:
                    self.deferred.append((node, self.scope))
                else:
                    self.look_up(node, None)
            elif node is not None and type(node) is not nodes.Literal:
                if self.depth > MAX_NESTING:
                    raise self.error(node, TOO_DEEP)
                if isinstance(node, Expr):
                    self.expression(node)
                else:
                    self.statement(node)
        self.depth -= 1

    def expression(self, node: Expr) -> None:
        match node:
            case nodes.HostExpr():
                self.visit(node.children)
            case nodes.Dot():
                self.visit((node.value,))
            case nodes.Call():
                keywords = [value for _, value in node.keywords]
                self.visit((node.function, *node.args, *keywords, node.star, node.star_star))
            case nodes.Binary():
                self.visit((node.left, node.right))
            case nodes.Index():
                self.visit((node.value, node.key))
            case nodes.SequenceExpr():
                self.visit(node.items)
            case nodes.DictExpr():
                self.visit([part for entry in node.entries for part in entry])
            case nodes.Unary():
                self.visit((node.operand,))
            case nodes.Conditional():
                self.visit((node.condition, node.then, node.otherwise))
            case nodes.Slice():
                self.visit((node.value, *node.bounds))
            case nodes.Comprehension():
                self.comprehension(node)
            case nodes.Lambda():
                self.function(node.parameters, [node.value])

    def statement(self, node: Node) -> None:
        match node:
            case nodes.HostStmt():
                self.visit(node.children)
            case nodes.ExprStmt():
                self.visit((node.value,))
            case nodes.Assign():
                self.visit((node.value,))
                if node.op and isinstance(node.target, nodes.SequenceExpr):
                    raise self.error(node, f"can't use several targets with {node.op}=")
                self.assign(node.target)
            case nodes.If():
                self.visit((node.condition, *node.body, *node.otherwise))
            case nodes.For():
                self.visit((node.value,))
                self.assign(node.target)
                self.loop(node.body)
            case nodes.While():
                self.visit((node.condition,))
                self.loop(node.body)
            case nodes.Def():
                self.assign(node.target)
                self.function(node.parameters, node.body)
            case nodes.Return():
                if not self.scope:
                    raise self.error(node, "return statement not within a function")
                self.visit((node.value,))
            case nodes.Branch() if not self.loops:
                raise self.error(node, f"{node.keyword} not in a loop")
            case nodes.Load():
                self.load(node)

    def loop(self, body: list[Stmt]) -> None:
        self.loops += 1
        self.visit(body)
        self.loops -= 1

    def comprehension(self, node: nodes.Comprehension) -> None:
        self.visit((node.clauses[0].value,))
        self.scope = scope = _Scope("comprehension", self.scope)
        self.depth += len(node.clauses)
        unbound: set[str] = set()
        for clause in node.clauses:
            bound, first = set(scope.names), len(self.deferred)
            if clause is not node.clauses[0]:
                self.visit((clause.value,))
            if clause.target:
                self.assign(clause.target)
            unbound |= {name.name for name, _ in self.deferred[first:]} - bound
        self.visit((node.key, node.value))
        for name in unbound & scope.names.keys():
            scope.names[name].outlives = True
        self.depth -= len(node.clauses)
        self.scope = scope.parent
        node.variables = list(scope.names.values())

    def function(self, parameters: list[nodes.Parameter], body: Iterable[Node]) -> None:
        self.visit([parameter.default for parameter in parameters])
        scope = _Scope("local", self.scope)
        for position, parameter in enumerate(parameters):
            if complaint := _misplaced(parameters, position):
                raise self.error(parameter, complaint)
            if parameter.name in scope.names:
                raise self.error(parameter, f"duplicate parameter: {parameter.name}")
            scope.names[parameter.name] = Binding(parameter.name, "local")
        self.scope, loops, self.loops = scope, self.loops, 0
        self.visit(body)
        self.scope, self.loops = scope.parent, loops

    def load(self, node: nodes.Load) -> None:
        if self.scope:
            raise self.error(node, "load statement within a function")
        for target, name in node.names:
            if not name:
                raise self.error(target, "load: empty identifier")
            if name[0] == "_":
                message = f"load: names with leading underscores are not exported: {name}"
                raise self.error(target, message)
            target.binding = self.loaded.setdefault(target.name, Binding(target.name, "loaded"))

    def assign(self, target: Expr) -> None:
        if isinstance(target, nodes.Name):
            name = target.name
            if self.scope:
                target.binding = self.scope.names.setdefault(name, Binding(name, self.scope.kind))
            elif name in self.loaded:
                target.binding = self.loaded[name]
            else:
                target.binding = self.globals.setdefault(name, Binding(name, "global"))
        elif isinstance(target, nodes.Index | nodes.Dot):
            self.visit((target,))
        elif isinstance(target, nodes.SequenceExpr) and target.items:
            for item in target.items:
                self.assign(item)
        else:
            raise self.error(target, "can't assign to this expression")

    def look_up(self, node: nodes.Name, innermost: _Scope | None) -> None:
        name, scope, left_function = node.name, innermost, False
        while scope:
            if binding := scope.names.get(name):
                if left_function:
                    binding.outlives = True
                    self.captured.add(name)
                node.binding = binding
                return
            left_function |= scope.kind == "local"
            scope = scope.parent
        if binding := self.loaded.get(name) or self.globals.get(name):
            node.binding = binding
            if left_function and binding.scope == "loaded":
                self.captured.add(name)
        elif name in UNIVERSE:
            node.binding = Binding(name, "builtin")
        else:
            raise self.error(node, f"undefined: {name}", self.hint(name, innermost))

    def hint(self, name: str, scope: _Scope | None) -> str | None:
        if name in _HOMES:
            return Advice(f'add load("{_HOMES[name]}", "{name}")', name)
        if meant := _OF_OTHER_LANGUAGES.get(name):
            return Advice(f"did you mean {meant}?", name, meant)
        known: list[str] = []
        while scope:
            known += scope.names
            scope = scope.parent
        return suggestion(name, [*known, *self.loaded, *self.globals, *UNIVERSE])


def _misplaced(parameters: list[nodes.Parameter], position: int) -> str | None:
    parameter = parameters[position]
    if not parameter.name and [p.kind for p in parameters[position + 1 :]][:1] != ["keyword"]:
        return "bare * must be followed by keyword-only parameters"
    if not position:
        return None
    before = parameters[position - 1]
    if before.kind == "**":
        return f"no parameter may follow **{before.name}"
    if parameter.kind == "*" and before.kind:
        return "multiple * parameters not allowed"
    if not parameter.kind and before.default and not parameter.default:
        return "required parameter may not follow optional"
    return None
