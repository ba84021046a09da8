"""How the functions of `@ytt` modules check their arguments and word their errors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any

from function.starlark.debug import translate
from function.starlark.errors import StarlarkError
from function.starlark.structs import Namespace, Struct
from function.starlark.values import FIELD, builtin, type_name

Function = Callable[..., Any]

_COUNTS = ("no argument", "exactly one argument", "exactly two arguments", "exactly 3 arguments")
_GO_TYPES = {
    "NoneType": "starlark.NoneType",
    "bool": "starlark.Bool",
    "int": "starlark.Int",
    "float": "starlark.Float",
    "string": "starlark.String",
    "tuple": "starlark.Tuple",
    "range": "starlark.rangeValue",
    "list": "*starlark.List",
    "dict": "*starlark.Dict",
    "set": "*starlark.Set",
    "function": "*starlark.Function",
    "builtin_function_or_method": "*starlark.Builtin",
    "struct": "*core.StarlarkStruct",
    "module": "*starlarkstruct.Module",
    "yamlfragment": "*yamltemplate.StarlarkFragment",
    "@ytt:ip.addr": "*yttlibrary.IPAddrValue",
    "@ytt:ip.net": "*yttlibrary.IPNetValue",
    "@ytt:url.value": "*yttlibrary.URLValue",
    "@ytt:url.user": "*yttlibrary.URLUser",
    "@ytt:assert.assertion": "*yttlibrary.Assertion",
}


def exported(
    name: str, count: int | None, *, keywords: bool = False, repeated: str = "first"
) -> Callable[[Function], Function]:
    """Makes a builtin of `count` positional arguments, whose errors start with its name.

    With `keywords`, the function's first argument is the dict of them. Otherwise they are
    ignored, as in ytt.
    """

    def decorate(function: Function) -> Function:
        @builtin(name, repeated=repeated)
        def checked(*args: Any, **kwargs: Any) -> Any:
            try:
                if count is not None and len(args) != count:
                    raise StarlarkError(f"expected {_COUNTS[count]}")
                return function(kwargs, *args) if keywords else function(*args)
            except Exception as exception:
                raise prefixed(name, exception) from None

        return checked

    return decorate


def prefixed(name: str, exception: Exception) -> Exception:
    """A template's error as one of the builtin `name`."""
    error = translate(exception)
    if error is None:
        return exception
    named = StarlarkError(f"{name}: {error.message}", error.hint)
    return named.with_traceback(exception.__traceback__)


class BuiltinModule(Namespace):
    """Holds each function by the end of its name."""

    __slots__ = ()

    def __init__(self, name: str, *functions: Function, **constants: Any) -> None:
        members = {function.__name__.rpartition(".")[2]: function for function in functions}
        super().__init__(name, members | constants)

    def freeze(self) -> Iterable[Any]:
        """It holds nothing that can be frozen, so each file that loads it need not walk it."""
        return ()


class Stateless(BuiltinModule):
    """A module whose functions hold nothing of a run."""

    __slots__ = ()


def distinct_copy(module: Stateless) -> Stateless:
    """A module that does the same, but whose functions are other objects."""
    copy = Stateless(module.name)
    for name, member in vars(module).items():
        if type(member) is FunctionType:
            code, closure, attributes = member.__code__, member.__closure__, vars(member)
            member = FunctionType(code, member.__globals__, member.__name__, None, closure)
            member.__dict__ = attributes
        vars(copy)[name] = member
    return copy


def string(value: Any) -> str:
    """The value, which must be a string."""
    if type(value) is not str:
        raise StarlarkError(f"expected a string, but was {type_name(value)}")
    return value


def go_type(value: Any) -> str:
    """The name by which some of ytt's errors call the value's type."""
    return _GO_TYPES.get(type_name(value), type_name(value))


def switch(options: Mapping[str, Any], name: str, default: bool = False) -> bool:
    """A keyword argument that must be a bool."""
    return as_bool(options.get(name, default))


def as_bool(value: Any) -> bool:
    if type(value) is not bool:
        raise StarlarkError(f"expected starlark.Bool, but was {go_type(value)}")
    return value


def check_names(options: Mapping[str, Any], *known: str) -> None:
    """Refuses any other keyword argument."""
    for name in options:
        if name not in known:
            raise StarlarkError(f"invalid argument name: {name}", f"it takes {', '.join(known)}")


def indent(options: Mapping[str, Any]) -> int:
    """The `indent` argument of an encoder."""
    value = options.get("indent", 0)
    if type(value) is not int:
        raise StarlarkError("expected starlark.Int")
    if not -(2**63) <= value < 2**63:
        raise StarlarkError("expected int64 value")
    if not 0 <= value <= 8:
        raise StarlarkError("indent value must be between 0 and 8")
    return value


class Parsed(Struct):
    """A parsed address or URL: a struct with a type of its own, which YAML does not take."""

    __slots__ = ("type_name",)

    def __init__(self, kind: str, /, **fields: Any) -> None:
        self.type_name = f"@ytt:{kind}"
        self.__dict__ = {FIELD + name: value for name, value in fields.items()}

    def as_tree(self) -> Any:
        raise StarlarkError(
            f"Unable to convert value: {self.type_name} does not automatically encode"
            " (hint: use .string())"
        )


def method(name: str, compute: Callable[[], Any]) -> Function:
    """A method of a `Parsed`, which takes no argument."""
    return exported(name, 0)(compute)
