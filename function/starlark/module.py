"""A compiled file, which can run any number of times, and what its code can name."""

from collections.abc import Callable, Mapping, Sequence
from types import CodeType, FunctionType
from typing import Any

from function.starlark import attributes, calls, indexing, operators
from function.starlark.builtins import PRIMITIVES, UNIVERSE
from function.starlark.compiler import Compiler
from function.starlark.debug import CAPTURED
from function.starlark.errors import StarlarkError
from function.starlark.nodes import Stmt
from function.starlark.numbers import to_int
from function.starlark.resolver import resolve
from function.starlark.spelling import nearest
from function.starlark.values import TEMPLATE, Dict, List, Set, freeze, iterate
from function.wording import Advice

Loader = Callable[[str], Mapping[str, Any]]


def _load(loader: Loader, module: str, *names: str) -> list[Any]:
    exports = loader(module)
    try:
        return [exports[name] for name in names]
    except KeyError:
        name = next(name for name in names if name not in exports)
        near = nearest(name, sorted(exports))
        message = f"load: name {name} not found in module {module}"
        message += f" (did you mean {near}?)" if near else ""
        raise StarlarkError(message, Advice("", name, near)) from None


_RUNTIME: dict[str, Any] = {
    f"${name}": value
    for name, value in {
        **{kind.__name__: kind for kind in (type, int, str, List, Dict, Set)},
        **{f"builtin {name}": value for name, value in UNIVERSE.items()},
        **{f"primitive {name}": primitive.function for name, primitive in PRIMITIVES.items()},
        **{
            f"{kind.__name__}.{name}": primitive.function
            for kind, methods in attributes.METHODS.items()
            for name, primitive in methods.items()
        },
        **operators.BINARY,
        "add_entry": indexing.add_entry,
        "attribute": attributes.attribute,
        "call_spread": calls.call_spread,
        "set_entry": indexing.set_entry,
        "fitted": calls.fitted,
        "index": indexing.index,
        "iterate": iterate,
        "load": _load,
        "locals": locals,
        "method": attributes.method,
        "set_attribute": attributes.set_attribute,
        "set_index": indexing.set_index,
        "slice": indexing.take_slice,
        "to_int": to_int,
        "unary": operators.unary,
        "unpack": indexing.unpack,
    }.items()
}
"""All but the code's own variables and the host's. No template can write a `$`."""


class Module:
    """Host nodes can use the `h_*` names in `host`, and the `parameters` that each run is given.

    Compiling recurses deeply, so make one under `enter`. All runs share Python's globals, which no
    code writes, so CPython can cache their lookups.
    """

    __slots__ = ("_function", "_globals")

    def __init__(
        self, program: list[Stmt], path: str, host: Mapping[str, Any], parameters: Sequence[str]
    ) -> None:
        bindings, captured = resolve(program, path)
        compiler = Compiler()
        outer = compile(compiler.module(program, parameters), path, "exec", dont_inherit=True)
        code = next(code for code in outer.co_consts if isinstance(code, CodeType))
        environment = {name: _RUNTIME[name] for name in compiler.runtime_names}
        environment |= {**host, "__builtins__": {}, TEMPLATE: True, CAPTURED: captured}
        self._function = FunctionType(code, environment)
        self._globals = [(compiler.variable(binding), binding.name) for binding in bindings]

    def run(self, load: Loader, *arguments: Any) -> dict[str, Any]:
        """Runs the file with fresh globals, freezes them, and gives those that it exports."""
        variables = calls.enter(self._function, (load, *arguments), {})
        if not self._globals:
            return {}
        values = {name: variables[v] for v, name in self._globals if v in variables}
        freeze(tuple(values.values()))
        return {name: value for name, value in values.items() if name[0] != "_"}
