"""A compiled file, which can run any number of times."""

from collections.abc import Collection, Mapping
from types import CodeType, FunctionType
from typing import Any

from function.starlark.calls import enter, local_name
from function.starlark.compiler import Compiler
from function.starlark.nodes import Stmt
from function.starlark.resolver import resolve
from function.starlark.runtime import RUNTIME, Loader
from function.starlark.values import TEMPLATE, freeze


class Module:
    __slots__ = ("_code", "_environment", "_globals", "_predeclared")

    def __init__(self, program: list[Stmt], path: str, predeclared: Collection[str]) -> None:
        bindings = resolve(program, path, predeclared)
        compiler = Compiler()
        outer = compile(compiler.module(program), path, "exec", dont_inherit=True)
        self._code = next(code for code in outer.co_consts if isinstance(code, CodeType))
        self._globals = [(compiler.variable(binding), binding.name) for binding in bindings]
        self._predeclared = [(local_name(name), name) for name in predeclared]
        self._environment = {name: RUNTIME[name] for name in compiler.runtime_names}
        self._environment |= {"__builtins__": {}, TEMPLATE: True}

    def run(self, load: Loader, host: Mapping[str, Any]) -> dict[str, Any]:
        """Runs the file with fresh globals, freezes them, and gives those that it exports.

        `host` holds the `h_*` names that host nodes use, and the values of predeclared names.
        """
        environment = self._environment.copy()
        environment.update(host)
        for variable, name in self._predeclared:
            environment[variable] = host[name]
        variables = enter(FunctionType(self._code, environment), (load,), {})
        if not self._globals:
            return {}
        values = {name: variables[v] for v, name in self._globals if v in variables}
        freeze(tuple(values.values()))
        return {name: value for name, value in values.items() if name[0] != "_"}


def compile_module(program: list[Stmt], path: str, predeclared: Collection[str] = ()) -> Module:
    module: Module = enter(Module, (program, path, predeclared), {})
    return module
