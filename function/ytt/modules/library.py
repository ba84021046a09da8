"""`@ytt:library`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from function.starlark.debug import translate
from function.starlark.errors import StarlarkError
from function.ytt.convert import to_struct, to_tree
from function.ytt.errors import Refusal
from function.ytt.fragment import Fragment
from function.ytt.library import Library, Output
from function.ytt.loader import Evaluation, Place
from function.ytt.modules.arguments import BuiltinModule, check_names, exported, string, switch
from function.ytt.nodes import (
    UNKNOWN,
    Annotation,
    Doc,
    DocSet,
    Mark,
    Tree,
    entries,
    mark_at,
    settle,
    with_room_for_marks,
)
from function.ytt.references import Reference, References
from function.ytt.schema.problems import FailedValidations, InvalidValues
from function.ytt.schema.types import infer
from function.ytt.state import SharedItems
from function.ytt.values import DataValues

_SWITCHES = ("ignore_unknown_comments", "implicit_map_key_overrides", "strict")
_MAY_BE_MISSING = Annotation(UNKNOWN.position, (), {"missing_ok": True})
_OR_ADD = Annotation(UNKNOWN.position, (), {"or_add": True})
_MERGES = {"overlay/match": _MAY_BE_MISSING}
_REPLACES = {**_MERGES, "overlay/replace": _OR_ADD}


def module_at(place: Place) -> BuiltinModule:
    @exported("library.get", 1, keywords=True)
    def get(keywords: Mapping[str, Any], path: Any) -> Any:
        string(path)
        outer = place.evaluation.library
        options, alias = outer.options, ""
        for name, value in keywords.items():
            if name == "alias":
                alias = string(value)
            elif name in _SWITCHES:
                changed: dict[str, Any] = {name: switch(keywords, name)}
                options = replace(options, **changed)
            elif name == "dangerous_data_values_disable_validation":
                skips = switch(keywords, name) or outer.options.skip_validation
                options = replace(options, skip_validation=skips)
            else:
                raise StarlarkError(f"Unexpected kwarg '{name}'")
        if path.startswith("@"):
            raise StarlarkError(f"Expected library '{path}' to be specified without '@'")
        library = outer.private(place.folder.library(path), options)
        return _Instance(library, path, alias, place.evaluation).module()

    return BuiltinModule("library", get)


@dataclass(frozen=True)
class _Instance:
    """`caller` is the evaluation of the library that got this one."""

    library: Library
    path: str
    alias: str
    caller: Evaluation
    given: tuple[Reference, ...] = ()

    def module(self) -> BuiltinModule:
        return BuiltinModule(
            "library",
            exported("library.with_data_values", 1, keywords=True)(self._with_values),
            exported("library.with_data_values_schema", 1)(self._with_schema),
            exported("library.eval", None)(self._eval),
            exported("library.export", None, keywords=True)(self._export),
            exported("library.data_values", None)(self._data_values),
        )

    def _with_values(self, keywords: Mapping[str, Any], values: Any) -> Any:
        check_names(keywords, "plain")
        doc = self._document(values)
        if switch(keywords, "plain"):
            _annotate_as_plain(doc, self.caller.state.shared_items)
        return self._with(doc)

    def _with_schema(self, schema: Any) -> Any:
        doc = self._document(schema)
        infer(doc)  # ytt refuses a wrong schema even if the library is never evaluated.
        return self._with(doc, is_schema=True)

    def _document(self, value: Any) -> Doc:
        """A fragment is not copied, so the library sees what changes it before it is evaluated."""
        tree = to_tree(value)
        if type(tree) is DocSet:
            raise Refusal("a library takes a map of values, not a set of documents")
        return Doc(settle(self.caller.state.require_marks(tree)), UNKNOWN)

    def _with(self, content: Doc, is_schema: bool = False) -> Any:
        return replace(self, given=(*self.given, Reference((), content, is_schema))).module()

    def _eval(self, *args: Any) -> Fragment:
        with self._doing("Evaluating", args):
            output = self._render()
        return Fragment(DocSet([doc for _, docs in output.documents for doc in docs]))

    def _data_values(self, *args: Any) -> Any:
        with self._doing("Exporting from", args):
            return to_struct(self._values()[0].tree)

    def _export(self, keywords: Mapping[str, Any], *args: Any) -> Any:
        try:
            if len(args) != 1:
                raise StarlarkError("expected exactly one argument")
            name = string(args[0])
            for keyword, value in keywords.items():
                if keyword != "path":
                    raise StarlarkError(f"Unexpected keyword argument '{keyword}'")
                string(value)
            if name.startswith("_"):
                raise StarlarkError("Symbols starting with '_' are private, and cannot be exported")
        except StarlarkError as error:
            raise self._error("Exporting from", error.message) from None
        with self._doing("Exporting from", ()):
            exported_by = self._render().exports
        paths = {source: path for path, source in self.library.folder.walk()}
        found = [
            (paths[source], names[name])
            for source, names in exported_by.items()
            if name in names and keywords.get("path", "") in ("", paths[source])
        ]
        if len(found) == 1:
            return found[0][1]
        problem = f"exported symbol '{name}', but did not"
        if found:
            files = ", ".join(path for path, _ in found)
            problem = (
                f"exactly one exported symbol '{name}', but found multiple across files: {files}"
            )
        raise self._error("Exporting from", f"Expected to find {problem}")

    def _values(self) -> tuple[DataValues, References]:
        taken = self.caller.references.take(self.path, self.alias)
        late = [entry for entry in taken if entry.late and not entry.target]
        early = [entry for entry in taken if not entry.late or entry.target]
        return self.library.values(self.caller.state, [*early, *self.given, *late])

    def _render(self) -> Output:
        return self.library.render(self.caller.state, *self._values())

    @contextmanager
    def _doing(self, verb: str, args: tuple[Any, ...]) -> Iterator[None]:
        """Of what goes wrong in a library, a template can catch only failed validations.

        For the rest, ytt's text holds its own call stacks, which we could not match.
        """
        if args:
            raise self._error(verb, "expected no arguments")
        try:
            yield
        except FailedValidations as error:
            raise self._error(verb, error.message) from None
        except InvalidValues as error:
            raise Refusal(self._error(verb, error.message).message) from None
        except Exception as exception:
            mistake = translate(exception)
            if mistake is None:
                raise
            raise Refusal.of(mistake).with_traceback(exception.__traceback__) from None

    def _error(self, verb: str, message: str) -> StarlarkError:
        name = f"{self.path}~{self.alias}" if self.alias else self.path
        return StarlarkError(f"{verb} library '{name}': {message}")


def _annotate_as_plain(doc: Doc, shared_items: SharedItems) -> None:
    """`plain=True`: makes maps merge, anything else replace, and any key welcome.

    As in ytt, the annotations stay on a fragment, and act wherever else it serves as an overlay.
    """
    if _was_written_with_annotations(doc.value):
        raise StarlarkError(
            "Expected to be plain YAML, having no annotations"
            " (hint: remove comments starting with `#@`)"
        )
    doc.value = _annotated(doc.value, shared_items)
    doc.mark = _mark(doc.mark, doc.value)


def _annotated(tree: Tree, shared_items: SharedItems) -> Tree:
    if type(tree) is dict:  # Values from a flag, as a validation gets them.
        tree = with_room_for_marks(tree)
    for key, value in tree.items() if isinstance(tree, dict) else ():
        tree[key] = _annotated(value, shared_items)
        shared_items.set_mark(tree, key, _mark(mark_at(tree, key), value))
    return tree


def _mark(mark: Mark, value: Tree) -> Mark:
    return Mark(mark.position, _MERGES if isinstance(value, dict) else _REPLACES)


def _was_written_with_annotations(tree: Tree) -> bool:
    return any(
        any(annotation.position.line for annotation in mark_at(tree, key).annotations.values())
        or _was_written_with_annotations(item)
        for key, item in entries(tree)
    )
