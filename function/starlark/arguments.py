"""Checks the arguments of builtins and methods, with ytt's complaints."""

from collections.abc import Callable, Iterable, Mapping, Sized
from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.text import int_text, quote
from function.starlark.values import elements, is_callable, type_name

INT32 = 1 << 31
"""Indexes and counts lie in `range(-INT32, INT32)`."""

_HAS_STAR_ARGS = 0x04  # inspect.CO_VARARGS, but inspect is slow to import.
_REPEATED = {
    **dict.fromkeys(("dict", "update"), "duplicate keyword arg:"),
    **dict.fromkeys(("format", "zip"), "first"),
}


class Primitive:
    """A builtin or method. Its Python signature gives the counts of arguments that it takes.

    Compiled code calls `function` directly when the count at the call is right.
    One with `*args, **kwargs` checks its own arguments, and the others take no keywords.
    `count_error` is for the few that ytt words differently, and `repeated` is as for `builtin`.
    """

    __slots__ = ("count_error", "function", "least", "most", "name", "repeated", "variadic")

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        receivers: int = 0,
        count_error: str = "",
    ) -> None:
        self.name, self.function, self.count_error = name, function, count_error
        self.most = function.__code__.co_argcount - receivers
        self.least = self.most - len(function.__defaults__ or ())
        self.variadic = bool(function.__code__.co_flags & _HAS_STAR_ARGS)
        self.repeated = _REPEATED.get(name, "" if self.variadic else "first")

    def takes(self, count: int) -> bool:
        return self.variadic or self.least <= count <= self.most

    def check(self, count: int, keywords: Mapping[str, Any]) -> None:
        name = self.name
        if self.variadic:
            return
        if not self.count_error:
            check_count(f"{name}: ", count, self.least, self.most, keywords)
        elif keywords:
            raise StarlarkError(f"{name} does not accept keyword arguments")
        elif not self.takes(count):
            raise StarlarkError(name + self.count_error.format(count))


def check_count(prefix: str, count: int, least: int, most: int, keywords: Sized = ()) -> None:
    """Refuses any of `keywords`, and then a wrong count of other arguments."""
    if keywords:
        raise StarlarkError(f"{prefix}unexpected keyword arguments")
    if not least <= count <= most:
        want = (
            most if least == most else f"at least {least}" if count < least else f"at most {most}"
        )
        raise StarlarkError(f"{prefix}got {count} arguments, want {want}")


def wrong_type(name: str, parameter: int | str, value: Any, want: str) -> StarlarkError:
    return StarlarkError(f"{name}: for parameter {parameter}: got {type_name(value)}, want {want}")


def int32(value: Any, prefix: str = "") -> int:
    if type(value) is not int:
        raise StarlarkError(f"{prefix}got {type_name(value)}, want int")
    if not -INT32 <= value < INT32:
        raise StarlarkError(f"{prefix}{int_text(value)} out of range")
    return value


def is_int32(value: Any) -> bool:
    return type(value) is int and -INT32 <= value < INT32


def int_argument(name: str, position: int, value: Any) -> int:
    if type(value) is int and -INT32 <= value < INT32:
        return value
    return int32(value, f"{name}: for parameter {position}: ")


def string_argument(name: str, position: int, value: Any) -> str:
    if type(value) is not str:
        raise wrong_type(name, position, value, "string")
    return value


def iterable_argument(name: str, value: Any) -> Iterable[Any]:
    """The elements of a first argument."""
    items = elements(value)
    if items is None:
        raise wrong_type(name, 1, value, "iterable")
    return items


_ACCEPTS: dict[str, Callable[[Any], bool]] = {
    "any": lambda value: True,
    "bool": lambda value: type(value) is bool,
    "string": lambda value: type(value) is str,
    "iterable": lambda value: elements(value) is not None,
    "callable": is_callable,
}


def bind(
    name: str, args: tuple[Any, ...], kwargs: dict[str, Any], required: int, /, **wants: str
) -> dict[str, Any]:
    """The arguments by parameter name. `wants` gives each parameter's type, in order."""
    if len(args) > len(wants):
        raise StarlarkError(f"{name}: got {len(args)} arguments, want at most {len(wants)}")
    bound = dict(zip(wants, args, strict=False))
    for parameter, value in bound.items():
        if not _ACCEPTS[wants[parameter]](value):
            raise wrong_type(name, parameter, value, wants[parameter])
    for keyword, value in kwargs.items():
        if keyword not in wants:
            raise StarlarkError(f"{name}: unexpected keyword argument {quote(keyword)}")
        if keyword in bound:
            raise StarlarkError(
                f"{name}: got multiple values for keyword argument {quote(keyword)}"
            )
        if not _ACCEPTS[wants[keyword]](value):
            raise wrong_type(name, quote(keyword), value, wants[keyword])
        bound[keyword] = value
    for parameter in list(wants)[:required]:
        if parameter not in bound:
            raise StarlarkError(f"{name}: missing argument for {parameter}")
    return bound


def bound_index(value: Any, size: int, default: int, prefix: str) -> int:
    """One end of a slice, counted from the start but not yet clamped."""
    if value is None:
        return default
    if not is_int32(value):
        raise StarlarkError(f"{prefix} index: got {type_name(value)}, want int")
    index: int = value
    return index + size if index < 0 else index


def span(start: Any, end: Any, size: int, prefix: str = "") -> tuple[int, int]:
    """The ends of a forward slice, within 0 and `size`, and in order."""
    low = min(max(bound_index(start, size, 0, f"{prefix}invalid start"), 0), size)
    return low, max(low, min(bound_index(end, size, size, f"{prefix}invalid end"), size))
