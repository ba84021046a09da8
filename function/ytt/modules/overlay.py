"""`@ytt:overlay`."""

from functools import partial
from typing import Any

from function.starlark.errors import StarlarkError
from function.ytt.convert import to_tree
from function.ytt.fragment import Fragment
from function.ytt.loader import Place
from function.ytt.modules.arguments import BuiltinModule, exported, string
from function.ytt.overlay import matchers
from function.ytt.overlay.engine import overlay_tree
from function.ytt.overlay.matchers import Combination, Matcher
from function.ytt.state import State


def _apply(state: State, *args: Any) -> Fragment:
    if not args:
        raise StarlarkError("expected exactly at least argument")
    left = state.require_marks(to_tree(args[0]))
    for right in args[1:]:
        overlay_tree(left, state.require_marks(to_tree(right)), state)
    return Fragment(left)


@exported("overlay.index", 1)
def _index(number: Any) -> Matcher:
    if type(number) is not int:
        raise StarlarkError("expected starlark.Int")
    return matchers.index(number)


@exported("overlay.subset", 1)
def _subset(wanted: Any) -> Matcher:
    return matchers.Subset(wanted)


@exported("overlay.map_key", 1)
def _map_key(name: Any) -> Matcher:
    return matchers.map_key(string(name))


@exported("overlay.and_op", None)
def _and(*parts: Any) -> Matcher:
    return Combination("overlay.and_op", _some(parts), stop=False, result=False)


@exported("overlay.or_op", None)
def _or(*parts: Any) -> Matcher:
    return Combination("overlay.or_op", _some(parts), stop=True, result=True)


@exported("overlay.not_op", 1)
def _not(part: Any) -> Matcher:
    # ytt gives this matcher the name of the one above.
    return Combination("overlay.or_op", (part,), stop=True, result=False)


def _some(parts: tuple[Any, ...]) -> tuple[Any, ...]:
    if not parts:
        raise StarlarkError("expected at least one argument")
    return parts


def module_at(place: Place) -> BuiltinModule:
    apply = exported("overlay.apply", None)(partial(_apply, place.evaluation.state))
    functions = apply, _index, _subset, _map_key, _and, _or, _not
    return BuiltinModule("overlay", *functions, all=matchers.ALL)
