"""Generates the Python for expressions.

    n + 1               n + 1 if $type(n) is $int else $+(n, 1)
    a + b               $+(a, b)
    item.name           the attribute ".name" of item, which none of Python's own objects has
    "a-{}".format(x)    f"a-{$primitive str(x)}"

Where an operand's type is known or can be guessed, the code tests the type and takes Python's own
operation. Everything else goes to a checked function that `module` lists.
"""

import ast
from typing import Any

from function.starlark import nodes, pyast
from function.starlark.attributes import METHODS
from function.starlark.builtins import PRIMITIVES, UNIVERSE
from function.starlark.calls import local_name
from function.starlark.formatting import parse_fields
from function.starlark.nodes import Expr
from function.starlark.operators import SHIFT_LIMIT
from function.starlark.pyast import LOAD, call, load, pack
from function.starlark.values import FIELD, Dict, List

Typed = tuple[ast.expr, type | None]
"""Python code, and the type of its value if known. A known List is one that nothing else holds."""

_ARITHMETIC: dict[str, ast.operator] = {
    "+": ast.Add(),
    "+=": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "//": ast.FloorDiv(),
    "%": ast.Mod(),
    "&": ast.BitAnd(),
    "|": ast.BitOr(),
    "^": ast.BitXor(),
    "<<": ast.LShift(),
    ">>": ast.RShift(),
}
_COMPARISONS: dict[str, ast.cmpop] = {
    "==": ast.Eq(),
    "!=": ast.NotEq(),
    "<": ast.Lt(),
    "<=": ast.LtE(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
}
_RECEIVERS = {name: kind for kind in reversed(METHODS) for name in METHODS[kind]}
"""The likeliest type to have each method."""
_RESULTS: dict[str, type] = {
    **dict.fromkeys(("len", "int", "ord", "hash"), int),
    **dict.fromkeys(("str", "repr", "type", "chr"), str),
    **dict.fromkeys(("enumerate", "list", "reversed", "sorted", "zip"), List),
    **dict.fromkeys(("str.format", "str.join", "str.lower", "str.upper", "str.replace"), str),
}


class ExpressionCompiler:
    def __init__(self) -> None:
        self.runtime_names: dict[str, ast.expr] = {}
        self.comprehension_names: dict[nodes.Binding, str] = {}
        self.depth = 0

    def nested_function(self, node: nodes.Lambda | nodes.Comprehension) -> Typed:
        raise NotImplementedError

    def runtime(self, name: str) -> ast.expr:
        """Reading it cannot fail, so one node, on any line, serves every use."""
        if (name := "$" + name) not in self.runtime_names:
            self.runtime_names[name] = pyast.locate(load(name), 1)
        return self.runtime_names[name]

    def helper(self, name: str, *args: ast.expr) -> ast.expr:
        return call(self.runtime(name), *args)

    def variable(self, binding: nodes.Binding) -> str:
        """A variable's name in Python. What follows a colon says which kind it is."""
        if binding.scope == "local":
            return local_name(binding.name)
        return self.comprehension_names.get(binding) or f"{binding.name}:{binding.scope}"

    def temporary(self) -> str:
        """A name for the expression being generated, which none of its operands will use."""
        return f"${self.depth}"

    def keep(self, value: ast.expr) -> tuple[ast.expr, ast.expr]:
        """Code that evaluates `value`, and code that gives the same value again."""
        if type(value) is ast.Name or type(value) is ast.Constant:
            return value, value
        return ast.NamedExpr(pyast.store(self.temporary()), value), load(self.temporary())

    def is_a(self, value: ast.expr, kind: type) -> ast.expr:
        return ast.Compare(self.helper("type", value), [ast.Is()], [self.runtime(kind.__name__)])

    def code(self, node: Expr | None) -> ast.expr:
        return ast.Constant(None) if node is None else self.typed(node)[0]

    def typed(self, node: Expr) -> Typed:
        self.depth += 1
        code, kind = self.generate(node)
        self.depth -= 1
        return pyast.locate(code, node.line), kind

    def generate(self, node: Expr) -> Typed:
        match node:
            case nodes.Literal():
                return ast.Constant(node.value), type(node.value)
            case nodes.Name():
                return self.name(node.binding)
            case nodes.HostExpr():
                return node.emit([self.code(child) for child in node.children]), None
            case nodes.Dot():
                return self.attribute(self.code(node.value), node.name), None
            case nodes.Call():
                return self.call(node)
            case nodes.Binary():
                return self.binary(node)
            case nodes.Index():
                return self.helper("index", self.code(node.value), self.code(node.key)), None
            case nodes.SequenceExpr():
                items = pack([self.code(item) for item in node.items])
                return (self.helper("List", items), List) if node.is_list else (items, tuple)
            case nodes.DictExpr():
                return self.dict_display(node), Dict
            case nodes.Unary():
                return self.unary(node)
            case nodes.Conditional():
                (then, kind), (otherwise, other) = self.typed(node.then), self.typed(node.otherwise)
                code = ast.IfExp(self.code(node.condition), then, otherwise)
                return code, kind if kind is other else None
            case nodes.Slice():
                parts = [self.code(part) for part in (node.value, *node.bounds)]
                return self.helper("slice", *parts), None
            case nodes.Lambda() | nodes.Comprehension():
                return self.nested_function(node)
        raise TypeError(f"{type(node).__name__} is not an expression")

    def name(self, binding: nodes.Binding) -> Typed:
        if binding.scope != "builtin":
            return load(self.variable(binding)), None
        if binding.name in PRIMITIVES:
            return self.runtime(f"builtin {binding.name}"), None
        return ast.Constant(value := UNIVERSE[binding.name]), type(value)

    def attribute(self, value: ast.expr, name: str) -> ast.expr:
        if name not in METHODS[str]:
            return ast.Attribute(value, FIELD + name, LOAD)
        # A string method's name is often a field's too, as in `item.count`.
        evaluated, value = self.keep(value)
        method = self.helper("attribute", value, ast.Constant(name))
        return ast.IfExp(
            self.is_a(evaluated, str), method, ast.Attribute(value, FIELD + name, LOAD)
        )

    def dict_display(self, node: nodes.DictExpr) -> ast.expr:
        keys = [self.code(key) for key, _ in node.entries]
        values = [self.code(value) for _, value in node.entries]
        if len({_value(key) for key in keys if _is_constant(key, str, int)}) == len(keys):
            return self.helper("Dict", ast.Dict([*keys], values))
        made, display = self.keep(self.helper("Dict"))
        steps = [
            pyast.locate(self.helper("add_entry", display, key, value), written.line)
            for key, value, (written, _) in zip(keys, values, node.entries, strict=True)
        ]
        return pyast.item(pack([made, *steps]), 0)

    def unary(self, node: nodes.Unary) -> Typed:
        operand, kind = self.typed(node.operand)
        if node.op == "not":
            return ast.UnaryOp(ast.Not(), operand), bool
        if node.op == "-" and _is_constant(operand, int, float):
            return ast.Constant(-_value(operand)), kind
        return self.helper("unary", ast.Constant(node.op), operand), int if kind is int else None

    def binary(self, node: nodes.Binary) -> Typed:
        op, left, right = node.op, self.typed(node.left), self.typed(node.right)
        if op in ("and", "or"):
            code = ast.BoolOp(ast.And() if op == "and" else ast.Or(), [left[0], right[0]])
            return code, left[1] if left[1] is right[1] else None
        if op in ("in", "not in"):
            items = _items(right[0], node.right)
            if items is not None and all(_is_constant(item, str) for item in items):
                test: ast.expr = ast.Compare(left[0], [ast.In()], [pack(items)])
            else:
                test = self.helper("in", left[0], right[0])
            return test if op == "in" else ast.UnaryOp(ast.Not(), test), bool
        return self.operation(op, left, right)

    def operation(self, op: str, left: Typed, right: Typed) -> Typed:
        (a, a_kind), (b, b_kind) = left, right
        if op in ("==", "!="):
            if str in (a_kind, b_kind):
                return ast.Compare(a, [_COMPARISONS[op]], [b]), bool
            if a_kind is None and _is_constant(b, type(None), bool):
                return ast.Compare(a, [ast.Is() if op == "==" else ast.IsNot()], [b]), bool
        guess, result = a_kind or b_kind, _result_kind(op, a_kind, b_kind)
        if guess is None or {a_kind, b_kind} - {guess, None} or not _is_native(op, guess, b):
            return self.helper(op, a, b), result
        if a_kind and b_kind:
            return _native(op, a, b), result
        if type(b if a_kind is None else a) is not ast.Constant:
            # The left operand must run first, so both are evaluated within the test.
            first = ast.NamedExpr(pyast.store(self.temporary() + "a"), a)
            a, (second, b) = load(first.target.id), self.keep(b)
            types = [self.helper("type", first), self.helper("type", second)]
            test: ast.expr = ast.Compare(types[0], [ast.Is()], [types[1]])
        elif a_kind:
            second, b = self.keep(b)
            test = self.is_a(second, guess)
        else:
            evaluated, a = self.keep(a)
            test = self.is_a(evaluated, guess)
        return ast.IfExp(test, _native(op, a, b), self.helper(op, a, b)), result

    def call(self, node: nodes.Call) -> Typed:
        callee = node.function
        spread = node.star or node.star_star or any(k != local_name(k) for k, _ in node.keywords)
        if not spread and not node.keywords:
            if type(callee) is nodes.Dot and callee.name in _RECEIVERS:
                return self.method_call(callee, node.args)
            if type(callee) is nodes.Name and callee.binding.scope == "builtin":
                primitive = PRIMITIVES.get(callee.name)
                if primitive and primitive.takes(len(node.args)):
                    args = [self.code(argument) for argument in node.args]
                    if callee.name == "int" and len(args) == 1:
                        return self.helper("to_int", *args), int
                    return self.helper(f"primitive {callee.name}", *args), _RESULTS.get(callee.name)
        function, kind = self.typed(callee)
        args = [self.code(argument) for argument in node.args]
        keywords = [(name, self.code(value)) for name, value in node.keywords]
        if spread or kind:  # CPython would print a warning about calling a literal.
            pairs = pack([pack([ast.Constant(name), value]) for name, value in keywords])
            stars = [
                pack([self.code(star)] if star else []) for star in (node.star, node.star_star)
            ]
            return self.helper("call_spread", function, pack(args), pairs, *stars), None
        if keywords and type(callee) is not nodes.HostExpr:  # The host's have no Signature.
            names = pack([ast.Constant(name) for name, _ in keywords])
            function = self.helper("fitted", function, ast.Constant(len(args)), names)
        return ast.Call(function, args, [ast.keyword(*keyword) for keyword in keywords]), None

    def method_call(self, callee: nodes.Dot, arguments: list[Expr]) -> Typed:
        name, guess = callee.name, _RECEIVERS[callee.name]
        receiver, kind = self.typed(callee.value)
        is_literal = name == "format" and _is_constant(receiver, str)
        if is_literal and (joined := self.literal_format(_value(receiver), arguments)):
            return joined, str
        args = [self.code(argument) for argument in arguments]
        if not METHODS[guess][name].takes(len(args)):
            return call(self.attribute(receiver, name), *args), None
        direct = f"{guess.__name__}.{name}"
        if kind is guess:
            return self.helper(direct, receiver, *args), _RESULTS.get(direct)
        evaluated, receiver = self.keep(receiver)
        other = self.helper("method", receiver, ast.Constant(name), ast.Constant(len(args)))
        function = ast.IfExp(self.is_a(evaluated, guess), self.runtime(direct), other)
        return call(function, receiver, *args), None

    def literal_format(self, text: str, arguments: list[Expr]) -> ast.expr | None:
        """`"a{}b{}".format(x, y)` as an f-string, if no argument can change an earlier one."""
        fields, tail = parse_fields(text)
        if [field[1:] for field in fields] != [(i, "s") for i in range(len(arguments))]:
            return None
        if not all(_changes_nothing(argument) for argument in arguments[1:]):
            return None
        parts: list[ast.expr] = []
        for (literal, _, _), argument in zip(fields, arguments, strict=True):
            value, kind = self.typed(argument)
            if kind is not str:
                value = self.helper("primitive str", value)
            parts += [ast.Constant(literal)] if literal else []
            parts.append(ast.FormattedValue(value, -1, None))
        return ast.JoinedStr([*parts, ast.Constant(tail)] if tail else parts)

    def iterable(self, node: Expr) -> ast.expr:
        """What a Python loop walks."""
        source, needs_lock = self.loop_source(node)
        return self.helper("iterate", source) if needs_lock else source

    def loop_source(self, node: Expr) -> tuple[ast.expr, bool]:
        """The code for `node`, and whether it needs `iterate`. A list that is new does not."""
        code, kind = self.typed(node)
        if (items := _items(code, node)) is not None:
            return pack(items), False
        return code, kind not in (List, tuple)


def _is_constant(code: ast.expr, *kinds: type) -> bool:
    return type(code) is ast.Constant and type(code.value) in kinds


def _value(constant: Any) -> Any:
    return constant.value


def _items(code: Any, node: Expr) -> list[ast.expr] | None:
    """The code of each item, if `node` is a list or tuple display."""
    if isinstance(node, nodes.SequenceExpr):
        return list((code if type(code) is ast.Tuple else code.args[0]).elts)
    return None


def _is_native(op: str, kind: type, right: ast.expr) -> bool:
    """Whether Python's `op` is ytt's, and cannot fail, when both operands are of `kind`."""
    if kind is str:
        return op in ("+", "+=") or op in _COMPARISONS
    if op in ("//", "%", "<<", ">>"):
        least = 1 if op in ("//", "%") else 0
        fits = _is_constant(right, int) and _value(right) >= least
        return kind is int and fits and (least == 1 or _value(right) < SHIFT_LIMIT)
    return kind is int and op != "/"


def _native(op: str, left: ast.expr, right: ast.expr) -> ast.expr:
    if op in _COMPARISONS:
        return ast.Compare(left, [_COMPARISONS[op]], [right])
    return ast.BinOp(left, _ARITHMETIC[op], right)


def _result_kind(op: str, left: type | None, right: type | None) -> type | None:
    """The type of `left op right`, should it succeed."""
    if op in _COMPARISONS:
        return bool
    if (op == "+" and str in (left, right)) or (op == "%" and left is str):
        return str
    if op in ("<<", ">>") or (op in ("&", "|", "^") and int in (left, right)):
        return int
    return int if left is int and right is int and op != "/" else None


def _changes_nothing(node: Expr) -> bool:
    match node:
        case nodes.Dot():
            return _changes_nothing(node.value)
        case nodes.Index():
            return _changes_nothing(node.value) and _changes_nothing(node.key)
        case nodes.Binary():
            return _changes_nothing(node.left) and _changes_nothing(node.right)
    return isinstance(node, nodes.Name | nodes.Literal)
