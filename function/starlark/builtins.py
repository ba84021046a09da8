"""The names that every file has."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from function.starlark import unicode
from function.starlark.arguments import (
    Primitive,
    bind,
    int_argument,
    is_int32,
    iterable_argument,
    string_argument,
)
from function.starlark.attributes import attribute_names, find_attribute
from function.starlark.calls import call
from function.starlark.comparison import compare, sorted_positions
from function.starlark.containers import merge, set_of
from function.starlark.errors import Failed, StarlarkError
from function.starlark.numbers import to_float, to_int
from function.starlark.spelling import suggestion
from function.starlark.text import to_repr, to_str
from function.starlark.values import (
    MISSING,
    Dict,
    List,
    Range,
    builtin,
    elements,
    iterate,
    length,
    type_name,
)

print_handler: ContextVar[Callable[[str], None] | None] = ContextVar("print", default=None)
"""Gets the byte string of each `print`. The host sets it for a run, and resets it after."""


def _chr(number: Any) -> str:
    if not is_int32(number):
        raise StarlarkError(f"chr: got {type_name(number)}, want int")
    if number < 0:
        raise StarlarkError(f"chr: Unicode code point {number} out of range (<0)")
    if number > 0x10FFFF:
        raise StarlarkError(f"chr: Unicode code point U+{number:X} out of range (>0x10FFFF)")
    return unicode.from_code_point(number)


def _ord(text: Any) -> int:
    if type(text) is not str:
        raise StarlarkError(f"ord: got {type_name(text)}, want string")
    points = unicode.code_points(text)
    if len(points) != 1:
        raise StarlarkError(f"ord: string encodes {len(points)} Unicode code points, want 1")
    return ord(points)


def _dict(*args: Any, **kwargs: Any) -> Dict:
    entries = Dict()
    merge("dict", entries, args, kwargs)
    return entries


def _enumerate(items: Any, start: Any = 0) -> List:
    return List(
        enumerate(iterable_argument("enumerate", items), int_argument("enumerate", 2, start))
    )


def _message(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    separator: str = bind(name, (), kwargs, 0, sep="string").get("sep", " ")
    return separator.join([to_str(value) for value in args])


def _fail(*args: Any, **kwargs: Any) -> None:
    raise Failed("fail: " + _message("fail", args, kwargs))


def _print(*args: Any, **kwargs: Any) -> None:
    message = _message("print", args, kwargs)
    if handler := print_handler.get():
        handler(message)


def _getattr(value: Any, name: Any, default: Any = MISSING) -> Any:
    found = find_attribute(value, string_argument("getattr", 2, name))
    if found is MISSING and default is MISSING:
        message = f"getattr: {type_name(value)} has no .{name} field or method"
        raise StarlarkError(message, suggestion(name, attribute_names(value)))
    return default if found is MISSING else found


def _hasattr(value: Any, name: Any) -> bool:
    return find_attribute(value, string_argument("hasattr", 2, name)) is not MISSING


def _hash(text: Any) -> int:
    number = 0
    for point in unicode.code_points(string_argument("hash", 1, text)):
        number = (31 * number + ord(point)) & 0xFFFFFFFF
    return number - (1 << 32) if number >> 31 else number


def _int(*args: Any, **kwargs: Any) -> int:
    bound = bind("int", args, kwargs, 1, x="any", base="any")
    return to_int(bound["x"], bound.get("base", MISSING))


def _len(value: Any) -> int:
    kind = type(value)
    size = len(value) if kind is List or kind is str or kind is Dict else length(value)
    if size is None:
        raise StarlarkError(f"len: value of type {type_name(value)} has no len")
    return size


def _extreme(name: str, op: str) -> Callable[..., Any]:
    def extreme(*args: Any, **kwargs: Any) -> Any:
        if not args:
            raise StarlarkError(f"{name} requires at least one positional argument")
        key = bind(name, (), kwargs, 0, key="callable").get("key") if kwargs else None
        source = args[0] if len(args) == 1 else args
        if elements(source) is None:
            raise StarlarkError(f"{name}: {type_name(source)} value is not iterable")
        best = best_rank = MISSING
        for item in iterate(source):
            rank = item if key is None else call(key, item)
            try:
                if best is MISSING or compare(op, rank, best_rank):
                    best, best_rank = item, rank
            except StarlarkError as error:
                raise StarlarkError(f"{name}: {error.message}") from None
        if best is MISSING:
            raise StarlarkError(f"{name}: argument is an empty sequence")
        return best

    return extreme


def _range(first: Any, stop: Any = MISSING, step: Any = 1) -> Range:
    int_argument("range", 1, first)
    if stop is MISSING:
        return Range(range(first))
    int_argument("range", 2, stop)
    if not int_argument("range", 3, step):
        raise StarlarkError("range: step argument must not be zero")
    return Range(range(first, stop, step))


def _sorted(*args: Any, **kwargs: Any) -> List:
    bound = bind("sorted", args, kwargs, 1, iterable="iterable", key="callable", reverse="bool")
    source = bound["iterable"]
    keys = items = list(iterable_argument("sorted", source))
    if "key" in bound:
        keys = []
        # A local variable for the iterator would keep the lock on failure.
        for item in iterate(source) if type(source) in (List, Dict) else items:
            keys.append(call(bound["key"], item))
    return List([items[i] for i in sorted_positions(keys, bound.get("reverse", False))])


def _zip(*args: Any, **kwargs: Any) -> List:
    if kwargs:
        raise StarlarkError("zip does not accept keyword arguments")
    columns = []
    for number, value in enumerate(args, 1):
        if (column := elements(value)) is None:
            raise StarlarkError(f"zip: argument #{number} is not iterable: {type_name(value)}")
        columns.append(column)
    return List(zip(*columns, strict=False))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "all": lambda items: all(iterable_argument("all", items)),
    "any": lambda items: any(iterable_argument("any", items)),
    "bool": lambda value=False: bool(value),
    "chr": _chr,
    "dict": _dict,
    "dir": lambda value: List(sorted(attribute_names(value))),
    "enumerate": _enumerate,
    "fail": _fail,
    "float": to_float,
    "getattr": _getattr,
    "hasattr": _hasattr,
    "hash": _hash,
    "int": _int,
    "len": _len,
    "list": lambda items=(): List(iterable_argument("list", items)),
    "max": _extreme("max", ">"),
    "min": _extreme("min", "<"),
    "ord": _ord,
    "print": _print,
    "range": _range,
    "repr": to_repr,
    "reversed": lambda items: List(reversed(list(iterable_argument("reversed", items)))),
    "set": lambda items=(): set_of("set", (), items),
    "sorted": _sorted,
    "str": to_str,
    "tuple": lambda items=(): tuple(iterable_argument("tuple", items)),
    "type": type_name,
    "zip": _zip,
}
_COUNT_ERRORS = {
    **dict.fromkeys(("chr", "dir", "ord"), ": got {} arguments, want 1"),
    **dict.fromkeys(("str", "type"), ": got {} arguments, want exactly 1"),
    "float": " got {} arguments, wants 1",
}

PRIMITIVES = {
    name: Primitive(name, function, count_error=_COUNT_ERRORS.get(name, ""))
    for name, function in _FUNCTIONS.items()
}


def _as_value(primitive: Primitive) -> Callable[..., Any]:
    @builtin(primitive.name, repeated=primitive.repeated)
    def checked(*args: Any, **kwargs: Any) -> Any:
        primitive.check(len(args), kwargs)
        return primitive.function(*args, **kwargs)

    return checked


UNIVERSE: dict[str, Any] = {
    "None": None,
    "True": True,
    "False": False,
    **{name: _as_value(primitive) for name, primitive in PRIMITIVES.items()},
}
