"""Runs the validations of a schema, and those on the values themselves, on the final values."""

from __future__ import annotations

from function.starlark.utf8 import encode
from function.ytt.nodes import SCALARS, UNKNOWN, Doc, Mark, Tree, entries, mark_at
from function.ytt.schema.problems import FailedValidations, Path, Problem, heading, origin
from function.ytt.schema.types import Type
from function.ytt.schema.validation import Validation
from function.ytt.unreadable import OUR_WORDING

_ASSERT = "assert/validate"


def validate(doc: Doc, schema: Type | None, asserts: bool, catchable: bool) -> None:
    """`asserts` says whether to look for `@assert/validate` on the values themselves.

    `catchable` says that a template may read the failures, so they must be worded exactly as ytt's.
    """
    walk = _Walk(doc, catchable)
    if asserts:
        walk.visit_all(schema, doc.mark, doc.value, None, ())
    elif schema:
        walk.visit_declared(schema, doc.value, None, ())
    if walk.problems:
        raise FailedValidations("".join(walk.report), walk.problems)


class _Walk:
    """`report` is the `problems` in ytt's words."""

    def __init__(self, doc: Doc, catchable: bool) -> None:
        self.doc = doc
        self.catchable = catchable
        self.problems: list[Problem] = []
        self.report = ["Validating final data values:\n"]

    def visit_declared(self, wanted: Type, tree: Tree, parent: Tree, path: Path) -> None:
        if wanted.validation:
            self._run(wanted.validation, tree, parent, path)
        if type(tree) in SCALARS:
            return
        if wanted.item and wanted.item.has_validations:
            for number, item in enumerate(tree):
                self.visit_declared(wanted.item, item, tree, (*path, number))
        elif fields := wanted.fields:
            for key, item in tree.items():
                if fields[key].has_validations:
                    self.visit_declared(fields[key], item, tree, (*path, key))

    def visit_all(
        self, wanted: Type | None, mark: Mark, tree: Tree, parent: Tree, path: Path
    ) -> None:
        if wanted and wanted.validation:
            self._run(wanted.validation, tree, parent, path)
        if _ASSERT in mark.annotations:
            self._run(Validation(mark.annotations[_ASSERT], _ASSERT), tree, parent, path)
        for key, item in entries(tree):
            inner = wanted and (wanted.item or wanted.fields.get(key))
            self.visit_all(inner, mark_at(tree, key), item, tree, (*path, key))

    def _run(self, validation: Validation, tree: Tree, parent: Tree, path: Path) -> None:
        if not (failures := validation.failures(tree, parent, self.doc.value, path)):
            return
        source, by = origin(self.doc, path, self.catchable), encode(str(validation.position))
        if self.catchable and not source.line and source != UNKNOWN.position:
            self.report.append(OUR_WORDING)  # ytt has other names for its flags.
        self.report.append(heading(path, source) + "\n")
        for wanted, found in failures:
            self.report.append(f"    - must be: {wanted} (by: {by})\n")
            self.report.append(f"      found: {found}\n" if found else "")
            message = f"must be {wanted}" + (f" (found: {found})" if found else "")
            self.problems.append(Problem(path, message, source, validation.position))
        self.report.append("\n")
