"""`@schema/validation` and `@assert/validate`: their rules, and the run of them on the values."""

from __future__ import annotations

from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

from function.starlark.calls import call
from function.starlark.debug import translate
from function.starlark.structs import Struct, make_struct
from function.starlark.text import to_repr
from function.starlark.utf8 import encode
from function.starlark.values import MISSING, is_callable, type_name
from function.ytt.errors import OUR_WORDING, Refusal
from function.ytt.fragment import view
from function.ytt.nodes import (
    SCALARS,
    UNKNOWN,
    Annotation,
    Doc,
    Mark,
    Position,
    Tree,
    entries,
    mark_at,
)
from function.ytt.schema import rules
from function.ytt.schema.problems import (
    FailedValidations,
    Path,
    Problem,
    heading,
    origin,
    path_text,
)

if TYPE_CHECKING:
    from function.ytt.schema.types import Type

_ASSERT = "assert/validate"
_STARRED = 0x04 | 0x08  # The flags of a code object that has *args, and **kwargs.
_NAMED = ("min_len", "max_len", "min", "max", "not_null", "one_not_null", "one_of")

Rule = tuple[str, rules.Check]
"""What a value must be, and the check of that."""


class _Report:
    """`lines` are the `problems` in ytt's words."""

    def __init__(self, doc: Doc, catchable: bool) -> None:
        self.doc = doc
        self.catchable = catchable
        self.problems: list[Problem] = []
        self.lines = ["Validating final data values:\n"]

    def add(self, rule: Position, path: Path, failures: list[tuple[str, str]]) -> None:
        """A failure is what a broken rule wants, and what it found."""
        source = origin(self.doc, path, self.catchable)
        if self.catchable and not source.line and source != UNKNOWN.position:
            self.lines.append(OUR_WORDING)  # ytt has other names for its flags.
        self.lines.append(heading(path, source) + "\n")
        for wanted, found in failures:
            self.lines.append(f"    - must be: {wanted} (by: {encode(str(rule))})\n")
            self.lines.append(f"      found: {found}\n" if found else "")
            message = f"must be {wanted}" + (f" (found: {found})" if found else "")
            self.problems.append(Problem(path, message, source, rule))
        self.lines.append("\n")


class Validation:
    """One annotation's rules. `named` holds the arguments of the named ones."""

    def __init__(self, annotation: Annotation, name: str) -> None:
        self.annotation = annotation
        self.position = annotation.position
        self.name = name
        keywords = annotation.kwargs
        if not annotation.args and not keywords:
            raise self._invalid("it needs a rule")
        for keyword in keywords:
            if keyword not in (*_NAMED, "when"):
                raise self._invalid(f"{keyword}= is not one of {', '.join(_NAMED)} and when")
        self.rules = [self._custom(pair) for pair in annotation.args]
        self.named = {keyword: keywords[keyword] for keyword in _NAMED if keyword in keywords}
        self.not_null = self.named.pop("not_null", False)
        if type(self.not_null) is not bool:
            raise self._invalid("not_null= must be True or False")
        self.rules += [self._named(keyword, value) for keyword, value in self.named.items()]
        self.when = keywords.get("when")
        if "when" in keywords and not is_callable(self.when):
            raise self._invalid("when= must be a function")

    def _custom(self, pair: Any) -> Rule:
        if type(pair) is tuple and len(pair) == 2 and type(pair[0]) is str:
            description, check = pair
            if isinstance(check, Struct):
                check = check.lookup("check")
            if check is not MISSING and is_callable(check):
                return description, partial(call, check)
        raise self._invalid(
            f"a rule is a pair of a description and a function, not {to_repr(pair)}"
        )

    def _named(self, keyword: str, value: Any) -> Rule:
        op = ">=" if keyword.startswith("min") else "<="
        if keyword.endswith("_len"):
            limit = self.named[keyword] = rules.as_length(value)
            if limit is None:
                raise self._invalid(f"{keyword}= must be a number, not {type_name(value)}")
            return f"length {op} {limit}", rules.length_bound(op, limit)
        if keyword in ("min", "max"):
            return f"a value {op} {to_repr(value)}", rules.bound(op, value)
        if not rules.is_sequence(value) and (keyword == "one_of" or value is not True):
            raise self._invalid(f"{keyword}= must be a sequence, not {to_repr(value)}")
        if keyword == "one_of":
            return f"one of {to_repr(value)}", rules.one_of(value)
        keys = "all children" if value is True else to_repr(value)
        return f"exactly one of {keys} to be not null", rules.one_not_null(value)

    def _invalid(self, problem: str) -> Refusal:
        return Refusal(f"Invalid @{self.name} annotation: {problem}", self.position)

    def run(self, tree: Tree, parent: Tree, path: Path, report: _Report) -> None:
        if tree is None and not self.not_null:
            return
        value = tree if type(tree) in SCALARS else view(tree)
        if self.when is not None and not self._applies(value, parent, report.doc.value, path):
            return
        if tree is None:
            return report.add(self.position, path, [("not null", "value is null")])
        failures = []
        for description, check in self.rules:
            try:
                if check(value) is not True:
                    failures.append((description, ""))
            except Exception as exception:
                error = translate(exception)
                if error is None:
                    raise
                found = error.message.removeprefix("fail: ").removeprefix("check: ")
                failures.append((description, found))
        if failures:
            report.add(self.position, path, failures)

    def _applies(self, value: Any, parent: Tree, root: Tree, path: Path) -> bool:
        count = 0
        if type(self.when) is FunctionType and type_name(self.when) == "function":
            code = self.when.__code__
            starred = code.co_flags & _STARRED
            count = code.co_argcount + code.co_kwonlyargcount + starred.bit_count()
        if count not in (1, 2):
            raise self._invalid("when= must be a `def` or a lambda with one or two parameters")
        context = [make_struct({"parent": view(parent), "root": view(root)})] if count == 2 else []
        answer = call(self.when, value, *context)
        if type(answer) is not bool:
            kind = type_name(answer)
            raise self._invalid(f"when= gave {kind} for {path_text(path)}, but must give a bool")
        return answer


def validate(doc: Doc, schema: Type | None, asserts: bool, catchable: bool) -> None:
    """`asserts` says whether to look for `@assert/validate` on the values themselves.

    `catchable` says that a template may read the failures, so they must be worded exactly as ytt's.
    """
    report = _Report(doc, catchable)
    if asserts or (schema and schema.has_validations):
        _visit(report, schema, doc.mark if asserts else None, doc.value, None, ())
    if report.problems:
        raise FailedValidations("".join(report.lines), report.problems)


def _visit(
    report: _Report, wanted: Type | None, mark: Mark | None, tree: Tree, parent: Tree, path: Path
) -> None:
    """Without the `mark` of its item, it looks only where the schema has validations."""
    if wanted and wanted.validation:
        wanted.validation.run(tree, parent, path, report)
    if mark and _ASSERT in mark.annotations:
        Validation(mark.annotations[_ASSERT], _ASSERT).run(tree, parent, path, report)
    if type(tree) in SCALARS:
        return
    for key, item in entries(tree):
        inner = wanted and (wanted.item or wanted.fields.get(key))
        if mark or (inner and inner.has_validations):
            _visit(report, inner, mark and mark_at(tree, key), item, tree, (*path, key))
