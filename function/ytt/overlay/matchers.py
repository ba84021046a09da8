"""The matchers of `@ytt:overlay`. The engine asks them directly, with no Starlark call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from function.starlark.calls import call
from function.starlark.errors import StarlarkError
from function.starlark.values import MISSING, Value
from function.ytt.convert import to_tree
from function.ytt.errors import Refusal
from function.ytt.modules.arguments import as_bool, prefixed
from function.ytt.nodes import SCALARS, DocSet, RawArray, RawMap, Tree, noun, settle, settle_top

Test = Callable[[Any, Tree, Tree], bool]


class Matcher(Value):
    """To templates, a builtin function of a key or index, a left value and a right value.

    `parts` holds the template's values that it was made from.
    """

    __slots__ = ("name", "parts", "test")
    type_name = "builtin_function_or_method"
    runs_code = False

    def __init__(self, name: str, test: Test | None, parts: tuple[Any, ...] = ()) -> None:
        self.name = name
        self.test = test
        self.parts = parts

    def current_test(self) -> Test | None:
        """A test that holds until template code next runs. None if it has to run such code."""
        return self.test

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

    __slots__ = ("result", "runs_code", "stop")

    def __init__(self, name: str, parts: tuple[Any, ...], stop: bool, result: bool) -> None:
        super().__init__(name, None, parts)
        self.stop = stop
        self.result = result
        self.runs_code = any(not isinstance(part, Matcher) or part.runs_code for part in parts)

    def current_test(self) -> Test | None:
        tests = []
        for part in self.parts:
            if not isinstance(part, Matcher) or not (test := part.current_test()):
                return None
            tests.append((part.name, test))

        def combined(key: Any, left: Tree, right: Tree) -> bool:
            for name, test in tests:
                try:
                    if test(key, left, right) is self.stop:
                        return self.result
                except StarlarkError as error:
                    raise prefixed(name, error) from None
            return not self.result

        return combined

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


class Subset(Matcher):
    """As in ytt, it reads its argument each time that it matches, and sees later changes to it."""

    __slots__ = ()

    def __init__(self, wanted: Any) -> None:
        super().__init__("overlay.subset_matcher", None, (wanted,))

    def current_test(self) -> Test:
        wanted: Tree = MISSING

        def test(key: Any, left: Tree, right: Tree) -> bool:
            nonlocal wanted
            if wanted is MISSING:
                wanted = self.wanted()
            return not mismatch(left, wanted)

        return test

    def ask(self, key: Any, left: Any, right: Any) -> bool:
        return not mismatch(settle(to_tree(left)), self.wanted())

    def wanted(self) -> Tree:
        wanted = to_tree(self.parts[0])
        if type(wanted) is DocSet:
            raise Refusal("overlay.subset cannot match by a set of documents")
        return settle(wanted)


def map_key(name: str) -> Matcher:
    def test(key: Any, left: Tree, right: Tree) -> bool:
        ours, theirs = _value_at(name, left), _value_at(name, right)
        if mismatch(ours, theirs):
            return False
        if type(ours) not in SCALARS and not mismatch(theirs, ours):
            raise Refusal(
                f"cannot match by the key '{name}', because its value is not a scalar",
                hint="ytt compares the lines of such values too; use overlay.subset",
            )
        return type(ours) in SCALARS

    return _MapKey("overlay.map_key_matcher", test, (name,))


class _MapKey(Matcher):
    __slots__ = ()

    def ask(self, key: Any, left: Any, right: Any) -> bool:
        """To ytt a dict is no map here. Its error is about the left side if both are wrong."""
        for tree in map(to_tree, (left, right)):
            if type(tree) in (RawMap, RawArray):
                raise _not_a_map(tree)
            _value_at(self.parts[0], tree)
        return super().ask(key, left, right)


def _value_at(name: str, tree: Tree) -> Tree:
    if not isinstance(tree, dict):
        settle_top(tree)
        raise _not_a_map(tree)
    if name not in tree:
        raise StarlarkError(
            f"Expected to find map item with key '{name}', but did not",
            "overlay.subset also matches among items that lack the key",
        )
    return tree[name]


def _not_a_map(tree: Tree) -> StarlarkError:
    return StarlarkError(f"Expected value to be map, but was {noun(tree)}")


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
