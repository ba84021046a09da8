"""The values that templates handle.

None, bool, int, float, str and tuple are Python's own, and functions are Python functions.
A str holds one character per UTF-8 byte. Python's truth is Starlark's truth for all of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from types import FunctionType, NoneType
from typing import Any, TypeVar

from function.starlark.errors import MAX_KEY_DEPTH, LimitError, StarlarkError

MISSING: Any = object()
"""An absent attribute or argument. It is never a template's value."""

FIELD = "."
"""`x.name` compiles to a read of the Python attribute ".name", which no Python object has."""

FROZEN = -1

TEMPLATE = "$template"
"""A key in the globals of compiled code, which tells its functions and frames from ours."""


class Value:
    """The base of every other type. Each method is a hook, and by default refuses as ytt does.

    Define `__bool__` for a value that can be false, and `__call__` for one that can be called.
    Define `__eq__` for one that can equal another, and `__getattr__` for fields that are computed.
    """

    __slots__ = ()
    type_name = "value"

    def text(self) -> str:
        """What `str` and `repr` give."""
        return self.type_name

    def key(self) -> Any:
        """The form of this value as a dict key. Return `self` to be hashed as Python would."""
        raise StarlarkError(f"unhashable type: {self.type_name}")

    def compare(self, op: str, other: Any) -> bool:
        """`self op other`, for an `other` with the same type name."""
        if op in ("==", "!="):
            return (self == other) is (op == "==")
        raise StarlarkError(f"{self.type_name} {op} {self.type_name} not implemented")

    def freeze(self) -> Iterable[Any]:
        """Refuses changes from now on, and gives the values within that must freeze too."""
        return ()

    def attr_names(self) -> Iterable[str]:
        return ()

    def length(self) -> int | None:
        return None

    def iterate(self) -> Iterable[Any] | None:
        return None

    def loop(self) -> Iterable[Any] | None:
        """`iterate` for a loop, whose body may change what is yet to come."""
        return self.iterate()

    def index(self, key: Any) -> Any:
        """`self[key]`."""
        raise StarlarkError(f"unhandled index operation {self.type_name}[{type_name(key)}]")

    def refuse_slice(self) -> None:
        """No such type allows `self[a:b]`, but one may say so in words of its own."""

    def refuse_assignment(self) -> None:
        """The same for `self[key] = value`."""

    def lookup(self, key: Any) -> Any:
        """The value for `key`, or MISSING. A type that overrides this is a mapping.

        `in` and `"%(key)s"` use it.
        """
        raise NotImplementedError

    def items(self) -> list[tuple[Any, Any]] | None:
        """The entries of a mapping that can be iterated. `**` and `dict()` use them."""
        if is_mapping(self) and (keys := self.iterate()) is not None:
            return [(key, self.lookup(key)) for key in keys]
        return None

    def contains(self, item: Any) -> bool:
        """`item in self`."""
        if not is_mapping(self):
            raise StarlarkError(f"unknown binary op: {type_name(item)} in {self.type_name}")
        try:
            return self.lookup(item) is not MISSING
        except StarlarkError:
            return False

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        raise StarlarkError(f"invalid call of non-function ({self.type_name})")


class List(list[Any]):
    lock = 0
    """FROZEN, or the number of loops that are walking this list."""


class Dict(dict[Any, Any]):
    """Keys are stored as `dict_key` gives them."""

    lock = 0
    was_filled = False
    """Set on removal. ytt's `pop` does not look at its key if the dict never held anything."""


class Set(Value):
    """An ordered set. ytt's have no method that changes them."""

    __slots__ = ("keys",)
    type_name = "set"

    def __init__(self, keys: Iterable[Any] = ()) -> None:
        self.keys = dict.fromkeys(keys)

    def __bool__(self) -> bool:
        return bool(self.keys)

    def __eq__(self, other: object) -> bool:
        return type(other) is Set and self.keys == other.keys

    def freeze(self) -> Iterable[Any]:
        return self.iterate()

    def length(self) -> int:
        return len(self.keys)

    def iterate(self) -> Iterable[Any]:
        return map(key_value, self.keys)

    def contains(self, item: Any) -> bool:
        return dict_key(item) in self.keys


class Range(Value):
    __slots__ = ("numbers",)
    type_name = "range"

    def __init__(self, numbers: range) -> None:
        self.numbers = numbers

    def __bool__(self) -> bool:
        return bool(self.numbers)

    def text(self) -> str:
        start, stop, step = self.numbers.start, self.numbers.stop, self.numbers.step
        if step != 1:
            return f"range({start}, {stop}, {step})"
        return f"range({start}, {stop})" if start else f"range({stop})"

    def key(self) -> Any:
        raise StarlarkError("unhashable: range")

    def __eq__(self, other: object) -> bool:
        return type(other) is Range and self.numbers == other.numbers

    def length(self) -> int:
        return len(self.numbers)

    def iterate(self) -> range:
        return self.numbers

    def contains(self, item: Any) -> bool:
        if type(item) is int or (type(item) is float and item - item == 0):
            return int(item) in self.numbers
        raise StarlarkError(f"'in <range>' requires integer as left operand, not {type_name(item)}")


class _DistinctKey:
    """Keeps a bool apart from 0 and 1, and each NaN apart from itself."""

    __slots__ = ("value",)

    def __init__(self, value: bool | float) -> None:
        self.value = value


_BOOL_KEYS = (_DistinctKey(False), _DistinctKey(True))


def dict_key(value: Any, depth: int = 0) -> Any:
    """The form in which a Dict stores `value` as a key. A str or an int is its own."""
    kind = type(value)
    if kind is str or kind is int or value is None or kind is FunctionType:
        return value
    if kind is bool:
        return _BOOL_KEYS[value]
    if kind is float:
        return value if value == value else _DistinctKey(value)
    if kind is tuple:
        if depth == MAX_KEY_DEPTH:
            raise LimitError(f"a key holds tuples nested more than {MAX_KEY_DEPTH} deep")
        return tuple([dict_key(item, depth + 1) for item in value])
    if isinstance(value, Value):
        return value.key()
    raise StarlarkError(f"unhashable type: {type_name(value)}")


def key_value(key: Any) -> Any:
    """The inverse of `dict_key`."""
    kind = type(key)
    if kind is _DistinctKey:
        return key.value
    return tuple([key_value(item) for item in key]) if kind is tuple else key


TYPE_NAMES: dict[type, str] = {
    NoneType: "NoneType",
    bool: "bool",
    int: "int",
    float: "float",
    str: "string",
    tuple: "tuple",
    List: "list",
    Dict: "dict",
}


def type_name(value: Any) -> str:
    if name := TYPE_NAMES.get(type(value)):
        return name
    if isinstance(value, Value):
        return value.type_name
    if type(value) is FunctionType:
        return "function" if TEMPLATE in value.__globals__ else "builtin_function_or_method"
    raise TypeError(f"{type(value).__name__} is not a Starlark type")


def is_callable(value: Any) -> bool:
    if isinstance(value, Value):
        return type(value).__call__ is not Value.__call__
    return type(value) is FunctionType


def is_mapping(value: Any) -> bool:
    if isinstance(value, Value):
        return type(value).lookup is not Value.lookup
    return type(value) is Dict


def mapping_items(value: Any) -> list[tuple[Any, Any]] | None:
    """The entries of a dict, a struct or the like. None for any other value."""
    if type(value) is Dict:
        return [(k if type(k) is str else key_value(k), v) for k, v in value.items()]
    return value.items() if isinstance(value, Value) else None


def length(value: Any) -> int | None:
    kind = type(value)
    if kind is str or kind is List or kind is Dict or kind is tuple:
        return len(value)
    return value.length() if isinstance(value, Value) else None


def elements(value: Any) -> Iterable[Any] | None:
    """What a loop over `value` would see, or None. Run no template code while reading it."""
    kind = type(value)
    if kind is List or kind is tuple:
        return value  # type: ignore[no-any-return]
    if kind is Dict:
        return [key if type(key) is str else key_value(key) for key in value]
    return value.iterate() if isinstance(value, Value) else None


def iterate(value: Any) -> Iterable[Any]:
    """The elements for a loop. A list or dict refuses changes until the result is dropped."""
    kind = type(value)
    items = value if kind is List else value.loop() if isinstance(value, Value) else elements(value)
    if items is None:
        hint = "use .elems() for its bytes, or .codepoints()" if type(value) is str else None
        raise StarlarkError(f"{type_name(value)} value is not iterable", hint)
    if (kind is List or kind is Dict) and value.lock != FROZEN:
        return _locked(value, items)
    return items


def _locked(container: List | Dict, items: Iterable[Any]) -> Iterator[Any]:
    # However a loop ends, CPython drops its iterator at once, and that runs the `finally`.
    container.lock += 1
    try:
        yield from items
    finally:
        if container.lock != FROZEN:
            container.lock -= 1


def locked_error(container: List | Dict, verb: str, prefix: str = "") -> StarlarkError:
    """The error for a change to a container whose `lock` is set."""
    noun = "list" if type(container) is List else "hash table"
    if container.lock == FROZEN:
        hint = "values that come from `load` cannot change; copy with list(...) or dict(...)"
        return StarlarkError(f"{prefix}cannot {verb} frozen {noun}", hint)
    hint = "loop over a copy, such as list(...)"
    return StarlarkError(f"{prefix}cannot {verb} {noun} during iteration", hint)


_SCALARS = frozenset((NoneType, bool, int, float, str))


def freeze(value: Any) -> None:
    """Makes `value` and all that it reaches unchangeable. As in ytt, that stops at a struct."""
    pending = [value]
    seen: dict[int, Any] = {}
    while pending:
        value = pending.pop()
        kind = type(value)
        if kind in _SCALARS:
            continue
        if kind is List or kind is Dict:
            if value.lock != FROZEN:
                value.lock = FROZEN
                pending += value
                if kind is Dict:
                    pending += value.values()
        elif id(value) not in seen:
            seen[id(value)] = value
            if kind is tuple:
                pending += value
            elif kind is FunctionType:
                if TEMPLATE in value.__globals__:
                    pending += held_by(value)
            elif isinstance(value, Value):
                pending += value.freeze()


def held_by(function: FunctionType) -> list[Any]:
    """A function's defaults, and the variables of the functions around it that it uses."""
    held = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A file's globals freeze when that file ends, and not with a function that reads them.
        if not name.endswith(":global"):
            try:
                held.append(cell.cell_contents)
            except ValueError:  # Never assigned.
                continue
    return held


_Function = TypeVar("_Function", bound=Callable[..., Any])


def builtin(name: str, *, repeated: str = "") -> Callable[[_Function], _Function]:
    """Names a Python function `fn(*args, **kwargs)` as a builtin, which checks its own arguments.

    `f(a=1, **{"a": 2})` is an error, unless `repeated` says that the "first" or "last" wins.
    """

    def decorate(function: _Function) -> _Function:
        function.__name__ = name
        if repeated:
            vars(function)["repeated"] = repeated
        return function

    return decorate
