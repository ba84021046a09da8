"""One kind's schema, ready to judge objects."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from function.compose.findings.validation.fields import (
    ANYTHING,
    Field,
    Walk,
    read_kind,
    unknown_field,
)
from function.compose.findings.validation.keywords import Keywords
from function.compose.findings.validation.problems import Path, Problem
from function.kube.objects import field
from function.kube.stored import is_built_in
from function.wording import Advice
from function.ytt.nodes import Tree

if TYPE_CHECKING:
    from function.compose.findings.validation.rules import Rule


class InvalidSchema(Exception):
    """A schema that the API server would not have taken."""


class Verdict(NamedTuple):
    problems: list[Problem]

    unchecked: set[str]
    """The CEL rules that apply, and that could not be evaluated."""


class _Change(NamedTuple):
    before: Any
    differs: bool


class Validator:
    def __init__(self, schema: Mapping[str, Any], api_version: str, kind: str) -> None:
        try:
            self._root = read_kind(schema, kind, is_built_in(api_version))
            self._keywords = Keywords(self._root)
        except (AttributeError, TypeError):
            raise InvalidSchema("a keyword's value has the wrong type") from None
        except ValueError as error:
            raise InvalidSchema(str(error).partition("\n")[0]) from None
        self._rules: dict[int, list[Rule]] = {}

    def check(
        self, tree: dict[Any, Tree], old: Callable[[], Any] | None = None, is_whole: bool = False
    ) -> Verdict:
        """Judges one of the engine's trees. `old` gives the object that it changes, as plain data.

        As in a response, a None in a map is left out, and NULL stands for a null that is sent.
        `is_whole` says that the tree is all of the new object, and not one manager's part of it.
        """
        root, walk = self._root, Walk(self._root)
        data = walk.value(tree, root, ())
        problems, change = walk.problems, partial(_change, old, root, data)
        if others := [it for it in self._keywords.problems(data) if self._counts(it, change)]:
            problems = _one_for_each_slip(problems + others)
        verdict = Verdict(problems, set())
        if problems:  # A rule takes the types and the required fields for granted.
            return verdict
        for at, path, value in walk.ruled:
            if walk.has_nulls:
                value = _without_nulls(value)
            for rule in self._rules_of(at):
                before = change(path).before if rule.is_for_changes else None
                # The new value of a map or an array also has what others own in the old one.
                is_part = before is not None and not is_whole and isinstance(value, dict | list)
                passes = None if is_part else rule.passes(value, before)
                if passes is None:
                    verdict.unchecked.add(rule.text)
                elif not passes and (rule.is_for_changes or change(path).differs):
                    problems.append(rule.problem(path, value))
        return verdict

    def _counts(self, problem: Problem, change: Callable[[Path], _Change]) -> bool:
        """A custom resource may keep a value that its schema has come to refuse.

        Server-side apply checks the types before that.
        """
        path = problem.path[:-1] if problem.kind == "missing" else problem.path
        return self._root.is_built_in or problem.kind == "type" or change(path).differs

    @cached_property
    def of_status(self) -> Validator:
        """For a status that is applied by itself, with none of the whole object's demands."""
        part = copy(self)
        part._root = Field({}, properties=self._root.properties, others=self._root.others)
        part._keywords = Keywords(part._root)
        return part

    def check_path(self, path: Path) -> Problem | None:
        """Whether an object of this kind can have anything at a path."""
        at = self._root
        for depth, key in enumerate(path):
            type_name = at.schema.get("type")
            if type_name == "array" and not str(key).isdecimal():
                return Problem("type", path[:depth], "is an array", "give an index, such as [0]")
            if type_name not in (None, "object", "array"):
                remedy = "end the path there, or put a key that has dots in brackets: tags[a.b/c]"
                return Problem("type", path[:depth], "has no fields", remedy)
            below = at.child(key)
            if below is None:
                return unknown_field(self._root, at, path[: depth + 1])
            at = below
        return None

    def _rules_of(self, at: Field) -> list[Rule]:
        if id(at) not in self._rules:
            # The CEL library is large, and many schemas have no rule.
            from function.compose.findings.validation.rules import read_rules

            self._rules[id(at)] = read_rules(at)
        return self._rules[id(at)]


def _one_for_each_slip(problems: list[Problem]) -> list[Problem]:
    """A misspelt field is not also missing, and a value of the wrong type is not also too long."""
    unknown = (each for each in problems if each.kind == "unknown")
    meant = {(*it.path[:-1], it.remedy.meant) for it in unknown if isinstance(it.remedy, Advice)}
    mistyped = {each.path for each in problems if each.kind == "type"}
    distinct = {
        (each.path, each.text): each
        for each in problems
        if not (each.kind == "missing" and each.path in meant)
        and (each.kind == "type" or each.path not in mistyped)
    }
    return list(distinct.values())


def _change(old: Callable[[], Any] | None, at: Field, now: Any, path: Path) -> _Change:
    """An item with no keys has no old value, and differs if its array does."""
    before = old() if old else None
    for step in path:
        if isinstance(step, str):
            before, now = field(before, step), field(now, step)
        elif at.keys and isinstance(before, list):
            now = now[step]
            name = [field(now, key) for key in at.keys]
            before = next((it for it in before if [field(it, k) for k in at.keys] == name), None)
        else:
            return _Change(None, before is None or before != now)
        at = at.child(step) or ANYTHING
    return _Change(before, before is None or before != now)


def _without_nulls(value: Any) -> Any:
    """To a rule, a null field is absent."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
