"""Calls that are more than a native Python call, and the depth that calls may reach."""

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from types import FunctionType
from typing import Any, TypeVar

from function.starlark.errors import MAX_CALLBACKS, MAX_FRAMES, LimitError, StarlarkError
from function.starlark.spelling import suggestion
from function.starlark.text import quote
from function.starlark.values import MISSING, TEMPLATE, Value, elements, mapping_items, type_name

T = TypeVar("T")

RENAMED = "\u2032"
"""Ends the Python name of a variable whose own name Python or the host has a use for."""


def local_name(name: str) -> str:
    """A parameter keeps its name where it can, so that keyword arguments bind natively."""
    taken = name.startswith(("h_", "__")) or name in ("None", "True", "False")
    return name + RENAMED if taken else name


class _Stack:
    """Counts the nested entries into template code, and lifts Python's depth limit meanwhile."""

    __slots__ = ("entries", "outer_limit")

    def __init__(self) -> None:
        self.entries = 0
        self.outer_limit = 0


_stack = _Stack()


def enter(function: Callable[..., T], args: Iterable[Any], kwargs: dict[str, Any]) -> T:
    """Calls `function` with room for deep recursion, and within our limits.

    A Python function that calls another takes no C stack, so only entries here can exhaust it.
    """
    stack = _stack
    if stack.entries >= MAX_CALLBACKS:
        raise LimitError(
            f"loads, callbacks and calls with * or ** nest more than {MAX_CALLBACKS:,} deep;"
            " is there a recursion with no end?"
        )
    stack.entries += 1
    try:
        if stack.entries == 1:
            stack.outer_limit = sys.getrecursionlimit()
            sys.setrecursionlimit(MAX_FRAMES)
        return function(*args, **kwargs)
    except RecursionError as error:
        raise LimitError(
            "calls or values nest too deeply;"
            " is there a recursion with no end, or a value that holds itself?"
        ).with_traceback(error.__traceback__) from None
    finally:
        if stack.entries == 1:
            sys.setrecursionlimit(stack.outer_limit)
        stack.entries -= 1


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Calls any template value. Python code must call template functions through this."""
    if type(function) is not FunctionType:
        if not isinstance(function, Value):
            raise not_callable(type_name(function))
    elif TEMPLATE in function.__globals__:
        signature = function.__name__
        if problem := mismatch(signature, len(args), tuple(kwargs)):
            raise StarlarkError(*problem)
        if kwargs:
            named = Signature(signature).named
            kwargs = {local_name(k) if k in named else k: v for k, v in kwargs.items()}
    return enter(function, args, kwargs)


def not_callable(type_name: str) -> StarlarkError:
    return StarlarkError(f"invalid call of non-function ({type_name})")


def fitted(function: Any, count: int, keywords: tuple[str, ...]) -> Any:
    """What to call natively with `count` arguments and these keywords.

    Python's own complaint would not say enough to give ytt's. The stand-in fails only when it is
    called, since an error in an argument comes first.
    """
    if (
        type(function) is FunctionType
        and TEMPLATE in function.__globals__
        and mismatch(function.__name__, count, keywords)
    ):
        return lambda *args, **kwargs: call(function, *args, **kwargs)
    return function


def call_spread(
    function: Any,
    args: tuple[Any, ...],
    keywords: tuple[tuple[str, Any], ...],
    rest: tuple[Any, ...],
    more: tuple[Any, ...],
) -> Any:
    """`function(*args, **keywords, *rest[0], **more[0])`. Either of the last two may be empty."""
    for mapping in more:
        entries = mapping_items(mapping)
        if entries is None:
            raise StarlarkError(f"argument after ** must be a mapping, not {type_name(mapping)}")
        for key, _ in entries:
            if type(key) is not str:
                raise StarlarkError(f"keywords must be strings, not {type_name(key)}")
        keywords += tuple(entries)
    for sequence in rest:
        items = elements(sequence)
        if items is None:
            raise StarlarkError(f"argument after * must be iterable, not {type_name(sequence)}")
        args += tuple(items)
    kwargs = dict(keywords)
    if len(kwargs) < len(keywords):
        kwargs = _settle_repeats(function, len(args), keywords)
    return call(function, *args, **kwargs)


def _settle_repeats(
    function: Any, count: int, keywords: tuple[tuple[str, Any], ...]
) -> dict[str, Any]:
    kind = type_name(function)
    if kind == "function":
        names = tuple(name for name, _ in keywords)
        raise StarlarkError(*mismatch(function.__name__, count, names) or ())
    rule = getattr(function, "repeated", "")
    if rule == "last" or kind != "builtin_function_or_method":
        return dict(keywords)
    kwargs: dict[str, Any] = {}
    for name, value in keywords:
        if kwargs.get(name, MISSING) is MISSING:
            kwargs[name] = value
        elif rule != "first":
            complaint = rule or "got multiple values for keyword argument"
            raise StarlarkError(f"{function.__name__}: {complaint} {quote(name)}")
    return kwargs


class Signature:
    """Reads the Python name of a template function, such as "f(a,b=,*rest,k,**more)".

    The name spells the parameters because it is all that Python's TypeError tells of a callee.
    """

    def __init__(self, text: str) -> None:
        self.name, _, listed = text[:-1].partition("(")
        self.named: dict[str, bool] = {}
        """Whether each parameter that a keyword can name is optional."""
        self.positional = 0
        self.takes_rest = self.takes_more = starred = False
        for parameter in listed.split(",") if listed else ():
            if parameter.startswith("**"):
                self.takes_more = True
            elif parameter.startswith("*"):
                starred, self.takes_rest = True, parameter != "*"
            else:
                self.named[parameter.rstrip("=")] = parameter.endswith("=")
                self.positional += not starred


@lru_cache(maxsize=1024)
def mismatch(text: str, count: int, keywords: tuple[str, ...]) -> tuple[str, str | None] | None:
    """The message and hint for a call that does not fit the signature `text`, or None."""
    signature = Signature(text)
    named, most = signature.named, signature.positional
    subject = f"function {signature.name}"
    if text.endswith("()") and (count or keywords):
        return f"{subject} accepts no arguments ({count + len(keywords)} given)", None
    if count > most and not signature.takes_rest:
        limit = "at most " if any(list(named.values())[:most]) else ""
        return f"{subject} accepts {limit}{_count(most, 'positional ')} ({count} given)", None
    given = set(list(named)[: min(count, most)])
    for keyword in keywords:
        if keyword in given:
            return f"{subject} got multiple values for parameter {quote(keyword)}", None
        if keyword not in named and not signature.takes_more:
            message = f"{subject} got an unexpected keyword argument {quote(keyword)}"
            return message, suggestion(keyword, named)
        given.add(keyword)
    missing = [name for name, optional in named.items() if not optional and name not in given]
    if missing:
        return f"{subject} missing {_count(len(missing), '')} ({', '.join(missing)})", None
    return None


def _count(number: int, adjective: str) -> str:
    return f"{number} {adjective}argument{'' if number == 1 else 's'}"
