"""What each operation does with an unknown, and the runs that try each answer to a condition."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import partial
from types import FunctionType, MethodType
from typing import Any, Generic, NamedTuple, TypeVar

from function.starlark import operators
from function.starlark.attributes import BoundMethod, attribute
from function.starlark.calls import call
from function.starlark.debug import translate
from function.starlark.indexing import index, take_slice
from function.starlark.nodes import Stmt
from function.starlark.structs import Struct
from function.starlark.values import TEMPLATE, Dict, List, Value, iterate, length
from function.ytt.errors import Refusal
from function.ytt.nodes import SCALARS, Tree
from function.ytt.what_if.rewrite import HOST, Shape, rewrite
from function.ytt.what_if.tokens import (
    Origin,
    Tokens,
    is_rest,
    is_unknown,
    key_over,
    keys_of,
    rest_of,
    unknowns_in,
)

T = TypeVar("T")
Site = tuple[str, int, int]

_MAX_RUNS = 24
_FEW_SITES = 4
"""With no more conditions on unknowns than this, every mix of their answers is tried."""
_MAX_LOOP_DEPTH = 8

_COMPARE_ITEMS = ("==", "<", "<=", ">", ">=", "in")
_FAILS = ("fail", "assert.fail")
_READ_ITEMS = ("any", "all", "max", "min", "index", "assert.equals")
_REPLACE = ("template.replace", "replace_directly")
_TAKE_CONTAINERS = ("+", "+=", "extend", "update", "merge", *_REPLACE)


class Undecided(Exception):
    """What the templates could render cannot be told."""


class _Refused(Exception):
    """The templates call `fail`, so with these answers they render nothing."""


class _Walk(Value):
    """What a loop is given in the place of its own operand."""

    def __init__(self, items: Iterator[Any]) -> None:
        self._items = items

    def iterate(self) -> Iterator[Any]:
        return self._items


class Turn(NamedTuple):
    """A condition or a loop that met an unknown."""

    file: str
    line: int
    origins: frozenset[Origin]


class World(NamedTuple, Generic[T]):
    result: T
    turns: list[Turn]


class Unknowns:
    """Give one to any number of programs, whose runs must not overlap.

    Files for which `is_opaque` holds are compiled as they are, and may use `member`.
    """

    def __init__(self, is_opaque: Callable[[str], bool]) -> None:
        self._is_opaque = is_opaque
        self.tokens = Tokens()
        self.blur_values: Callable[[Tree], Tree] | None = None
        """Puts unknowns into the data values, once the schema has checked them."""

        self._begin(frozenset())

    def _begin(self, flipped: frozenset[Site]) -> None:
        self._flipped = flipped
        self._answers: dict[int, bool] = {}
        self._sites: dict[Site, None] = {}
        self._turns: dict[Turn, None] = {}
        self._open_loops: list[str] = []
        self._past_loops: list[str] = []

    def forget(self) -> None:
        """No token that was made until now will be met again."""
        self.tokens = Tokens()

    def new(self, source: Hashable, *path: str | int) -> str:
        return self.tokens.new(Origin(source, path))

    def origins(self, value: Any) -> frozenset[Origin]:
        return self.tokens.origins(unknowns_in(value))

    def explore(self, run: Callable[[], T]) -> Iterator[World[T]]:
        """Raises Undecided, perhaps after some worlds.

        The first run takes each unknown to be true, and equal to what it is compared with. The
        others flip the answers at some sites, until each site has been flipped.
        """
        pending: list[frozenset[Site]] = [frozenset()]
        tried: set[frozenset[Site]] = set()
        met: set[Site] = set()
        while pending and len(tried) < _MAX_RUNS:
            flipped = pending.pop(0)
            tried.add(flipped)
            self._begin(flipped)
            try:
                world = World(run(), list(self._turns))
            except _Refused:
                world = None
            sites = list(self._sites)
            if world:
                yield world
            more = [flipped | {site} for site in sites if site not in met]
            met.update(sites)
            if len(met) <= _FEW_SITES:
                more += [flipped | {site} for site in sites]
            if not flipped:
                more.append(frozenset(sites))
            pending = [each for each in dict.fromkeys((*pending, *more)) if each not in tried]
        if met.difference(*tried):
            raise Undecided("too many conditions depend on it")

    def member(self, value: Any, key: Any) -> str | None:
        """The unknown that a lookup gives, or None if its result is known."""
        if is_unknown(value):
            return self.tokens.below(value, key)
        if is_unknown(key):
            return self.tokens.derived(("at", id(value)), [key])
        if (keys := keys_of(value)) is not None:
            rest = key_over(keys, key)
        elif (rest := rest_of(value)) and key in range(list(iterate(value)).index(rest)):
            return None
        return rest and self.tokens.below(rest, key)

    def compile(self, path: str, body: list[Stmt]) -> dict[str, Any]:
        """Rewrites a file's program, and gives the host names that it needs."""
        if self._is_opaque(path):
            return {}
        rewrite(body, path)
        return {HOST: self}

    # The rest is what compiled code calls.

    def truth(self, site: Site, value: Any) -> bool:
        token = self._doubt_of_truth(value)
        entry = token and self.tokens.entry(token)
        if not entry:
            return bool(value)
        self._turns[Turn(*site[:2], entry.origins)] = None
        if entry.question not in self._answers:
            self._sites[site] = None
            self._answers[entry.question] = site not in self._flipped
        return self._answers[entry.question] != entry.is_negated

    def ends(self, site: Site, value: Any, if_true: bool) -> tuple[Any, ...]:
        """Holds the value if it ends an `or`, or with `if_true` False an `and`."""
        return (value,) if self.truth(site, value) == if_true else ()

    def repeats(self, value: Any) -> Any:
        if self._doubt_of_truth(value):
            raise Undecided("a while loop depends on it")
        return value

    def items(self, site: Site, value: Any, shape: Shape) -> Value:
        return _Walk(self._items(site, value, shape))

    def _items(self, site: Site, value: Any, shape: Shape) -> Iterator[Any]:
        """The rest of a container is walked as one item."""
        for item in iterate(self.as_list(value)):
            if not is_rest(item):
                yield self.unpacked(item, shape)
            elif len(self._open_loops) < _MAX_LOOP_DEPTH:
                self._turns[Turn(*site[:2], self.origins(item))] = None
                self._past_loops.append(item)
                (loops := self._open_loops).append(item)
                try:
                    yield self.unpacked(self.tokens.derived("item", [item]), shape)
                finally:
                    loops.pop()

    def loops(self) -> int:
        return len(self._past_loops)

    def collected(self, loops_before: int, result: Any) -> Any:
        if len(self._past_loops) > loops_before:
            self._open(result, self._past_loops[-1])
        return result

    def unpacked(self, value: Any, shape: Shape) -> Any:
        if shape is None:
            return value
        if token := self._at_surface(value):
            value = [self.tokens.derived(("part", n), [token]) for n in range(len(shape))]
        elif type(value) not in (tuple, List) or len(value) != len(shape):
            return value
        return tuple(map(self.unpacked, value, shape))

    def as_list(self, value: Any) -> Any:
        return List([self.tokens.rest(value)]) if is_unknown(value) else value

    def as_dict(self, value: Any) -> Any:
        return Dict({self.tokens.rest(value): value}) if is_unknown(value) else value

    def index(self, value: Any, key: Any) -> Any:
        return self.member(value, key) or index(value, key)

    def attribute(self, value: Any, name: str) -> Any:
        is_field = type(value) is Struct or type(value) is str
        return (is_field and self.member(value, name)) or attribute(value, name)

    def slice(self, *operands: Any) -> Any:
        return self._operate("slice", take_slice, operands)

    def unary(self, op: str, value: Any) -> Any:
        if op != "not":
            return self._operate(op, partial(operators.unary, op), (value,))
        token = self._doubt_of_truth(value)
        return self.tokens.negated(token) if token else not value

    def binary(self, op: str, left: Any, right: Any) -> Any:
        if op in ("!=", "not in"):
            return self.unary("not", self.binary("==" if op == "!=" else "in", left, right))
        if op == "in" and type(right) is Dict:
            return self.member(right, left) or operators.is_in(left, right)
        if op == "==":
            for one, other in (left, right), (right, left):
                is_plain = other is True or (not other and type(other) in (*SCALARS, List, Dict))
                if is_plain and (token := self._doubt_of_truth(one)):
                    return token if other else self.tokens.negated(token)
        if self._open_loops and op in ("+", "+=") and type(left) is type(right) is int:
            return self.tokens.derived(("count", left, right), self._open_loops)
        result = self._operate(op, operators.BINARY[op], (left, right), deep=op in _COMPARE_ITEMS)
        if self._open_loops and op in ("+", "+="):
            self._open(result, self._open_loops[-1])
        return result

    def callee(self, function: Any) -> Any:
        if type(function) is FunctionType and HOST in function.__globals__:
            return function
        return lambda *args, **kwargs: self._call(function, args, kwargs)

    def _call(self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if is_unknown(function):
            return self.tokens.called(function, args)
        name = getattr(function, "__name__", "").partition("(")[0]
        receiver = (function.receiver,) if type(function) is BoundMethod else ()
        operands = (*receiver, *args)
        native = function if type(function) is MethodType else partial(call, function)
        if type(function) is FunctionType and TEMPLATE in function.__globals__:
            return self._operate(name, native, args, kwargs, keeps_result=True)
        if name in _FAILS:
            raise _Refused
        if name in ("get", "getattr", "hasattr", "pop") and len(operands) > 1:
            return self.member(*operands[:2]) or native(*args, **kwargs)
        if name == "type" and not any(map(is_unknown, args)):
            return native(*args, **kwargs)
        result = self._operate(name, native, args, kwargs, receiver, deep=name in _READ_ITEMS)
        if self._open_loops and name in ("append", "extend", "insert"):
            self._open(operands[0], self._open_loops[-1])
        return result

    def _operate(
        self,
        name: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any] | None = None,
        receiver: tuple[Any, ...] = (),
        deep: bool = False,
        keeps_result: bool = False,
    ) -> Any:
        """Its own result if that still shows the unknowns, and otherwise a new one."""
        operands = (*receiver, *args, *(kwargs or {}).values())
        surface = unknowns_in(operands) if deep else filter(None, map(self._at_surface, operands))
        tokens = list(surface)
        conversions = (self.as_dict, self.as_list) if tokens and name in _TAKE_CONTAINERS else ()
        for given in args, *(tuple(map(convert, args)) for convert in conversions):
            try:
                result = function(*given, **kwargs or {})
            except Exception as error:
                tokens = tokens or list(unknowns_in(operands))
                if not tokens or not (translate(error) or isinstance(error, Refusal)):
                    raise
                continue
            if not tokens or keeps_result or name in _REPLACE:
                return result
            if not deep and next(unknowns_in(result), None):
                if type(result) is List and (rest := next(filter(is_rest, tokens), None)):
                    result = self._reopened(result, rest)
                return result
            break
        literals = [repr(each) for each in operands if type(each) in SCALARS]
        return self.tokens.derived((name, *literals), tokens)

    def _reopened(self, result: List, rest: str) -> List:
        """As after `enumerate` or `items`, which have put the rest into a pair."""
        if rest_of(result):
            return result
        return List(
            [*(item for item in result if type(item) is not tuple or not rest_of(item)), rest]
        )

    def _open(self, container: Any, rest: str) -> None:
        if type(container) is List and not rest_of(container):
            container.append(rest)
        elif type(container) is Dict and not rest_of(container):
            container[rest] = rest

    def _at_surface(self, value: Any) -> str | None:
        if type(value) in SCALARS:
            return value if is_unknown(value) else None
        return rest_of(value)

    def _doubt_of_truth(self, value: Any) -> str | None:
        """A token is in doubt, and so is a container that has only a rest."""
        if type(value) is not str:
            value = type(value) not in SCALARS and length(value) == 1 and rest_of(value)
        return value if is_unknown(value) and self.tokens.entry(value) else None
