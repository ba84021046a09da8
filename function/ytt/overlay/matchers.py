"""The matchers of `@ytt:overlay`. The engine asks them directly, with no Starlark call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.starlark import StarlarkError, Value, call
from function.ytt.convert import to_tree
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import as_bool, prefixed
from function.ytt.nodes import SCALARS, DocSet, RawMap, Tree, noun, settle_top

Test = Callable[[Any, Tree, Tree], bool]


class Matcher(Value):
    """To templates, a builtin function of a key or index, a left value and a right value."""

    __slots__ = ("name", "parts", "test")
    type_name = "builtin_function_or_method"

    def __init__(self, name: str, test: Test | None, parts: tuple[Any, ...] = ()) -> None:
        self.name = name
        self.test = test
        self.parts = parts

    def text(self) -> str:
        return f"<built-in function {self.name}>"

    def key(self) -> Any:
        return self

    def __call__(self, /, *args: Any, **kwargs: Any) -> bool:
        try:
            if len(args) != 3:
                raise StarlarkError("expected exactly 3 arguments")
            return self.ask(*args)
        except Exception as error:
            raise prefixed(self.name, error) from None

    def ask(self, key: Any, left: Any, right: Any) -> bool:
        assert self.test
        if self is ALL:
            return True
        return self.test(key, to_tree(left), to_tree(right))


class Combination(Matcher):
    """Stops at the first part that answers `stop`, and gives `result` for that."""

    __slots__ = ("result", "stop")

    def __init__(self, name: str, parts: tuple[Any, ...], stop: bool, result: bool) -> None:
        native = all(isinstance(part, Matcher) and part.test for part in parts)
        super().__init__(name, self._test if native else None, parts)
        self.stop = stop
        self.result = result

    def _test(self, key: Any, left: Tree, right: Tree) -> bool:
        for part in self.parts:
            try:
                if part.test(key, left, right) is self.stop:
                    return self.result
            except StarlarkError as error:
                raise prefixed(part.name, error) from None
        return not self.result

    def ask(self, key: Any, left: Any, right: Any) -> bool:
        for part in self.parts:
            if as_bool(call(part, key, left, right)) is self.stop:
                return self.result
        return not self.result


ALL = Matcher("overlay.all", lambda key, left, right: True)


def index(wanted: int) -> Matcher:
    def test(key: Any, left: Tree, right: Tree) -> bool:
        if type(key) is not int:
            raise StarlarkError("expected starlark.Int")
        return key == wanted

    return Matcher("overlay.index_matcher", test)


def subset(wanted: Tree) -> Matcher:
    if type(wanted) is DocSet:
        raise Refusal("overlay.subset cannot match by a set of documents")
    return Matcher("overlay.subset_matcher", lambda key, left, right: not mismatch(left, wanted))


def map_key(name: str) -> Matcher:
    def value_of(tree: Tree) -> Tree:
        if not isinstance(tree, dict):
            settle_top(tree)
            raise StarlarkError(f"Expected value to be map, but was {noun(tree)}")
        if name not in tree:
            raise StarlarkError(
                f"Expected to find map item with key '{name}', but did not",
                "overlay.subset also matches among items that lack the key",
            )
        return tree[name]

    def test(key: Any, left: Tree, right: Tree) -> bool:
        ours, theirs = value_of(left), value_of(right)
        if mismatch(ours, theirs):
            return False
        if type(ours) not in SCALARS and not mismatch(theirs, ours):
            raise Refusal(
                f"cannot match by the key '{name}', because its value is not a scalar",
                hint="ytt compares the lines of such values too; use overlay.subset",
            )
        return type(ours) in SCALARS

    return _MapKey("overlay.map_key_matcher", test)


class _MapKey(Matcher):
    __slots__ = ()

    def ask(self, key: Any, left: Any, right: Any) -> bool:
        for tree in to_tree(left), to_tree(right):
            if type(tree) is RawMap:
                raise StarlarkError(f"Expected value to be map, but was {noun(tree)}")
        return super().ask(key, left, right)


def mismatch(left: Tree, right: Tree) -> str:
    """Why `left` does not hold all of `right`, or "" if it does."""
    if isinstance(right, dict):
        if not isinstance(left, dict):
            return f"Expected map, but was {noun(left)}"
        for key, value in right.items():
            if key not in left:
                return "Expected at least one map item to match by key"
            if reason := mismatch(left[key], value):
                return reason
    elif isinstance(right, list):
        if not isinstance(left, list):
            return f"Expected array, but was {noun(left)}"
        for number, value in enumerate(right):
            if number >= len(left):
                return "Expected to have matching number of array items"
            if reason := mismatch(left[number], value):
                return reason
    elif type(left) is not type(right) or left != right:
        return f"Expected leaf values to match {noun(left)} {noun(right)}"
    return ""
