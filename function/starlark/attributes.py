"""`value.name`: the methods of built-in types, and the fields of the others."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from function.starlark import containers, strings
from function.starlark.arguments import Primitive
from function.starlark.calls import call
from function.starlark.errors import StarlarkError
from function.starlark.spelling import nearest
from function.starlark.structs import Struct
from function.starlark.values import FIELD, MISSING, Dict, List, Set, Value, type_name
from function.wording import Advice


def _table(functions: dict[str, Callable[..., Any]]) -> dict[str, Primitive]:
    return {name: Primitive(name, functions[name], receivers=1) for name in sorted(functions)}


METHODS: dict[type, dict[str, Primitive]] = {
    str: _table(strings.METHODS),
    List: _table(containers.LIST_METHODS),
    Dict: _table(containers.DICT_METHODS),
    Set: _table({"union": containers.union}),
}
_STRUCT_HINTS = {
    "get": 'a struct has no methods; use getattr(value, "name", default),'
    ' or xp.get(value, "a.b", default) for a path',
    **{
        name: f"a struct has no methods; use struct.decode(value).{name}(),"
        ' after load("@ytt:struct", "struct")'
        for name in ("items", "keys", "values")
    },
}


class BoundMethod(Value):
    __slots__ = ("__name__", "method", "receiver", "repeated")
    type_name = "builtin_function_or_method"

    def __init__(self, method: Primitive, receiver: Any) -> None:
        self.method, self.receiver = method, receiver
        self.__name__, self.repeated = method.name, method.repeated

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        self.method.check(len(args), kwargs)
        return self.method.function(self.receiver, *args, **kwargs)

    def text(self) -> str:
        return f"<built-in method {self.method.name} of {type_name(self.receiver)} value>"

    def key(self) -> Any:
        return self

    def freeze(self) -> Iterable[Any]:
        return (self.receiver,)


# Their methods are read as fields are. Python's str takes no new attributes.
for _kind in List, Dict, Set:
    for _name, _method in METHODS[_kind].items():
        setattr(_kind, FIELD + _name, property(partial(BoundMethod, _method)))


def find_attribute(value: Any, name: str) -> Any:
    """`value.name`, or MISSING."""
    if type(value) is str and name in METHODS[str]:
        return BoundMethod(METHODS[str][name], value)
    return getattr(value, FIELD + name, MISSING)


def attribute(value: Any, name: str) -> Any:
    """`value.name` where `name` is a string's method. Compiled code reads others natively."""
    found = find_attribute(value, name)
    if found is MISSING:
        raise no_attribute(value, name)
    return found


def method(value: Any, name: str, count: int) -> Callable[..., Any]:
    """`value.name` as a function of `value` and `count` arguments, after a wrong guess."""
    methods = METHODS.get(type(value))
    if methods and name in methods and methods[name].takes(count):
        return methods[name].function
    found = attribute(value, name)
    return lambda _, *args: call(found, *args)


def attribute_names(value: Any) -> list[str]:
    if methods := METHODS.get(type(value)):
        return list(methods)
    return list(value.attr_names()) if isinstance(value, Value) else []


def no_attribute(value: Any, name: str) -> StarlarkError:
    message = f"{type_name(value)} has no .{name} field or method"
    if near := nearest(name, attribute_names(value)):
        message += f" (did you mean .{near}?)"
    hint = _STRUCT_HINTS.get(name) if isinstance(value, Struct) else None
    if type(value) is Dict and name in value:
        hint = f'read the key of a dict with ["{name}"]'
    error = StarlarkError(message, Advice(hint or "", name, near))
    error.subject = value, name
    return error


def set_attribute(item: Any, value: Any, name: str) -> None:
    """No type in ytt lets a field be assigned."""
    raise StarlarkError(f"can't assign to .{name} field of {type_name(value)}")
