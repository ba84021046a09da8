"""What an overlay's annotations ask of each node. An edit is read once and applied many times."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from function.starlark.calls import call
from function.starlark.errors import StarlarkError
from function.starlark.text import to_str
from function.starlark.utf8 import encode
from function.starlark.values import List, is_callable
from function.ytt.errors import Mistake, Refusal
from function.ytt.modules.arguments import go_type, switch
from function.ytt.nodes import (
    NO_ANNOTATIONS,
    SCALARS,
    UNKNOWN,
    UNSIGNED,
    DocSet,
    Key,
    Mark,
    Position,
    Tree,
    computed_within,
    copy_tree,
    from_key,
    mark_at,
)
from function.ytt.overlay import matchers
from function.ytt.template.open_functions import check_caught

MATCH = "overlay/match"
CHILD_DEFAULTS = "overlay/match-child-defaults"

_COUNTS = ("missing_ok", "expects", "when")
_ACTIONS: dict[str, tuple[str, ...]] = {
    "overlay/merge": (),
    "overlay/remove": (),
    "overlay/append": (),
    "overlay/replace": ("via", "or_add"),
    "overlay/insert": ("via", "before", "after"),
    "overlay/assert": ("via",),
}
_AT_LEAST = re.compile(r"([-+]?[0-9]{1,18})\+")
_NO_KEYWORDS: dict[str, Any] = {}


class Unmet(StarlarkError):
    """A match found the wrong number of nodes."""


class Edit:
    """A node of an overlay. `kind` is that of its container: dict, list or DocSet."""

    action = "overlay/merge"
    options = counts = defaults = _NO_KEYWORDS
    by: Any = None
    # The usual edit of a map item, which finds one node or, if it may be missing, none.
    merges_by_key = may_be_missing = False
    # Empty until the first match, as a mistake below an edit that matches nothing is none.
    children: Sequence[Edit] = ()

    def __init__(self, kind: type, key: Any, value: Tree, mark: Mark) -> None:
        self.kind = kind
        self.key = key
        self.value = value
        self.is_map = isinstance(value, dict)
        self.is_scalar = type(value) in SCALARS
        self.mark = mark

    def read(self, defaults: dict[str, Any], needs_matcher: bool = True) -> Edit:
        """Read the annotations, given the `match-child-defaults` in force.

        Of two mistakes, a template catches the one that ytt would report, so the order matters.
        """
        self.counts = self.defaults = defaults
        annotations = self.mark.annotations
        try:
            if annotations and [*annotations] != [MATCH]:
                self._read_action()
            if (annotations or self.kind is DocSet) and self.action != "overlay/append":
                keywords = self._read_match(needs_matcher)
                if self.action in ("overlay/replace", "overlay/assert"):
                    self.read_options()
                if needs_matcher and keywords and (self.kind is not dict or "by" in keywords):
                    self._read_matcher(keywords)
        except StarlarkError as error:
            raise self.blame(error) from None
        if self.kind is dict and self.by is None and self.action == "overlay/merge":
            self.may_be_missing = len(self.counts) == 1 and self.counts.get("missing_ok") is True
            self.merges_by_key = self.may_be_missing or not self.counts
        return self

    def read_children(self) -> Iterator[Edit]:
        """One at a time, as in ytt: those before a wrong annotation apply, or fail, first."""
        value = self.value
        if type(value) is DocSet:
            children = [Edit(DocSet, None, doc.value, doc.mark) for doc in value.docs]
        elif self.is_map:
            children = [Edit(dict, key, item, self._mark_at(key)) for key, item in value.items()]
        else:
            children = [Edit(list, None, item, self._mark_at(n)) for n, item in enumerate(value)]
        for child in children:
            yield child.read(self.defaults)
        self.children = children

    def for_one_use(self) -> Edit:
        """A matcher's function can change the right side that it is shown, for this use alone."""
        if self.is_scalar or not may_run_code(self.by):
            return self
        edit = copy.copy(self)
        edit.value, edit.children = copy_tree(self.value), ()
        return edit

    def _mark_at(self, key: Any) -> Mark:
        mark = mark_at(self.value, key)
        return (
            Mark(computed_within(self.mark.position), NO_ANNOTATIONS) if mark is UNKNOWN else mark
        )

    def blame(self, error: StarlarkError) -> Mistake:
        """The error as one in this node."""
        subject = "Document" if self.kind is DocSet else "Array item"
        if self.kind is dict:
            subject = f"Map item (key '{_key_text(self.key)}')"
        position = self.mark.position
        message = f"{subject} on line {encode(str(position))}: {error.message}"
        innermost = getattr(error, "position", None) or (position if position.line else None)
        return Mistake(message, innermost, error.hint).with_traceback(error.__traceback__)

    def _read_action(self) -> None:
        annotations = self.mark.annotations
        actions = [name for name in annotations if name in _ACTIONS]
        if len(actions) > 1:
            raise StarlarkError("Expected to find only one overlay operation")
        action = self.action = actions[0] if actions else self.action
        if self.kind is dict and action in ("overlay/append", "overlay/insert"):
            raise StarlarkError(
                f"Found @{action} on map item ({encode(str(self.mark.position))});"
                f" only array items can be annotated with @{action}",
                "add a key with `#@overlay/match missing_ok=True`",
            )
        if action in ("overlay/merge", "overlay/assert") and CHILD_DEFAULTS in annotations:
            self.defaults = {**self.defaults, **self._keywords(CHILD_DEFAULTS, _COUNTS)}

    def _read_match(self, needs_matcher: bool) -> dict[str, Any]:
        keywords = {}
        if MATCH in self.mark.annotations:
            keywords = self._keywords(MATCH, ("by", *_COUNTS))
        elif self.kind is not DocSet:
            return keywords
        self.counts = self.counts | keywords
        self.counts.pop("by", None)
        if needs_matcher and not keywords and self.kind is not dict:
            raise _no_keywords(MATCH, "by=..., expects=...")
        return keywords

    def read_options(self) -> None:
        """Those of the action. ytt reads an insert's only once its match has passed."""
        self.options = self.mark.annotations[self.action].kwargs
        if self.action == "overlay/insert" and not self.options:
            raise _no_keywords(self.action, "before=..., after=...")
        for name in self.options:
            _check_known(self.action, name, _ACTIONS[self.action])
            if name != "via":
                switch(self.options, name)
            elif self.action != "overlay/assert":
                self.via()

    def _read_matcher(self, keywords: dict[str, Any]) -> None:
        subject = f"Expected '{MATCH}' annotation keyword argument 'by'"
        if "by" not in keywords:
            gap = "  " if self.kind is DocSet else " "  # as in ytt
            raise StarlarkError(f"{subject}{gap}to be specified")
        by = self.by = keywords["by"]
        if type(by) is str and self.kind is not DocSet:
            self.by = matchers.map_key(by)
        elif not is_callable(by):
            wanted = "" if self.kind is DocSet else "either string (for map key) or "
            raise StarlarkError(f"{subject} to be {wanted}function, but was {go_type(by)}")

    def _keywords(self, annotation: str, known: tuple[str, ...]) -> dict[str, Any]:
        keywords = self.mark.annotations[annotation].kwargs
        for name in keywords:
            _check_known(annotation, name, known)
        return keywords

    def via(self) -> Any:
        """The function that gives the new value, or None."""
        function = self.options.get("via")
        if "via" in self.options and not is_callable(function):
            raise StarlarkError(
                f"Expected '{self.action}' annotation keyword argument 'via' to be function,"
                f" but was {go_type(function)}"
            )
        return function

    def accepts(self, count: int, positions: Callable[[], list[Position]]) -> bool:
        """Whether to go on, having found `count` nodes. Only `when` says no without an error."""
        counts = self.counts
        if count == 1 and not counts:
            return True
        if len(counts) > 1:
            given = [name for name in _COUNTS if name in counts]
            names = "'when', 'expects'" if given[0] == "expects" else f"'{given[0]}', '{given[1]}'"
            raise StarlarkError(f"Expected only one of keyword arguments ({names}) specified")
        [(keyword, wanted)] = counts.items() or [("expects", 1)]
        if keyword == "missing_ok":
            if type(wanted) is not bool:
                raise StarlarkError("Expected keyword argument 'missing_ok' to be a boolean")
            wanted = List([0, 1]) if wanted else 1
        try:
            _expect(keyword, wanted, count, positions)
        except Unmet:
            if keyword == "when":
                return False
            raise
        return True


def may_run_code(argument: Any) -> bool:
    """Whether an overlay could call a template's function through this keyword argument."""
    if type(argument) in SCALARS:
        return False
    if isinstance(argument, matchers.Matcher):
        return argument.runs_code
    return type(argument) is not List or not all(type(item) in SCALARS for item in argument)


def _expect(keyword: str, wanted: Any, count: int, positions: Callable[[], list[Position]]) -> None:
    if type(wanted) is List:
        for number, choice in enumerate(wanted, 1):
            try:
                return _expect(keyword, choice, count, positions)
            except StarlarkError as error:
                if number == len(wanted):
                    raise
                check_caught(error, error.message)
    elif type(wanted) is int:
        if wanted not in range(-(2**63), 2**64):
            raise Refusal(f"the '{keyword}' of an overlay must fit in 64 bits")
        if count != wanted:
            raise _unmet(str(wanted), count, positions())
    elif type(wanted) is str:
        least = _AT_LEAST.fullmatch(wanted)
        if not least:
            raise StarlarkError(f"Expected '{wanted}' to be in format 'i+' where i is an integer")
        if count < int(least[1]):
            raise _unmet(f">= {int(least[1])}", count, positions())
    elif is_callable(wanted):
        answer = call(wanted, count)
        if type(answer) is not bool:
            raise StarlarkError(
                f"Expected keyword argument '{keyword}' to have a function that returns a boolean"
            )
        if not answer:
            raise Unmet("Expectation of number of matched nodes failed")
    else:
        raise StarlarkError(
            f"Expected '{MATCH}' annotation keyword argument '{keyword}' to be either int, string"
            f" or function, but was {go_type(wanted)}"
        )


def _unmet(wanted: str, count: int, positions: list[Position]) -> Unmet:
    message = f"Expected number of matched nodes to be {wanted}, but was {count}"
    if not count:
        return Unmet(message, "if it may be absent, add `#@overlay/match missing_ok=True`")
    lines = encode(", ".join(sorted(map(str, positions))))
    return Unmet(f"{message} (lines: {lines})", 'to edit them all, add expects="1+" to the match')


def _check_known(annotation: str, name: str, known: tuple[str, ...]) -> None:
    if name not in known:
        raise StarlarkError(
            f"Unknown '{annotation}' annotation keyword argument '{name}'",
            f"it takes {', '.join(known)}",
        )


def _no_keywords(annotation: str, examples: str) -> StarlarkError:
    return StarlarkError(
        f"Expected '{annotation}' annotation to have at least one keyword argument ({examples})"
    )


def _key_text(key: Any) -> str:
    if type(key) is str:
        return key
    value = from_key(key)
    if type(value) is int:
        kind = "int64" if type(key) is Key else "uint64" if value in UNSIGNED else "int"
        return f"%!s({kind}={value})"
    if type(value) is bool:
        return f"%!s(bool={str(value).lower()})"
    return "%!s(<nil>)" if value is None else f"%!s(float64={to_str(value)})"
