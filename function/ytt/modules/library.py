"""`@ytt:library`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from function.starlark import StarlarkError, translate
from function.ytt.convert import to_struct, to_tree
from function.ytt.errors import Refusal
from function.ytt.fragment import Fragment
from function.ytt.library import Library, Output
from function.ytt.loader import Place
from function.ytt.modules.arguments import check_names, exported, exports, string, switch
from function.ytt.nodes import UNKNOWN, Doc, DocSet, Tree, copy_tree, entries, mark_at, settle
from function.ytt.references import Reference, References
from function.ytt.schema.problems import FailedValidations, InvalidValues
from function.ytt.values import DataValues, Plain

_SWITCHES = ("ignore_unknown_comments", "implicit_map_key_overrides", "strict")


def exports_at(place: Place) -> dict[str, Any]:
    @exported("library.get", 1, keywords=True)
    def get(keywords: Mapping[str, Any], path: Any) -> Any:
        string(path)
        outer = place.loader.library
        options, alias = outer.options, ""
        for name, value in keywords.items():
            if name == "alias":
                alias = string(value)
            elif name in _SWITCHES:
                options = replace(options, **{name: switch(keywords, name)})
            else:
                raise StarlarkError(f"Unexpected kwarg '{name}'")
        if path.startswith("@"):
            raise StarlarkError(f"Expected library '{path}' to be specified without '@'")
        library = outer.project.library(place.folder.library(path), options)
        return _Instance(library, path, alias, place.loader.references).module()

    return exports("library", get)


@dataclass(frozen=True)
class _Instance:
    """`addressed` holds what the caller's files and flags address to libraries."""

    library: Library
    path: str
    alias: str
    addressed: References
    given: tuple[Reference, ...] = ()

    def module(self) -> Any:
        return exports(
            "library",
            exported("library.with_data_values", 1, keywords=True)(self._with_values),
            exported("library.with_data_values_schema", 1)(self._with_schema),
            exported("library.eval", None)(self._eval),
            exported("library.export", None, keywords=True)(self._export),
            exported("library.data_values", None)(self._data_values),
        )["library"]

    def _with_values(self, keywords: Mapping[str, Any], values: Any) -> Any:
        check_names(keywords, "plain")
        tree = _document(values)
        if not switch(keywords, "plain"):
            return self._with(Doc(tree, UNKNOWN))
        if _is_annotated(tree):
            raise StarlarkError(
                "Expected to be plain YAML, having no annotations"
                " (hint: remove comments starting with `#@`)"
            )
        return self._with(Plain(copy_tree(tree), UNKNOWN))

    def _with_schema(self, schema: Any) -> Any:
        return self._with(Doc(_document(schema), UNKNOWN), is_schema=True)

    def _with(self, content: Doc | Plain, is_schema: bool = False) -> Any:
        added = Reference((), content, UNKNOWN.position, is_schema)
        return replace(self, given=(*self.given, added)).module()

    def _eval(self, *args: Any) -> Fragment:
        with self._doing("Evaluating", args):
            output = self._render()
        docs = DocSet([doc for _, docs in output.documents for doc in docs])
        return Fragment(settle(docs) if output.unsettled else docs)

    def _data_values(self, *args: Any) -> Any:
        with self._doing("Exporting from", args):
            return to_struct(self._values()[0].tree)

    def _export(self, keywords: Mapping[str, Any], *args: Any) -> Any:
        try:
            if len(args) != 1:
                raise StarlarkError("expected exactly one argument")
            name = string(args[0])
            if name.startswith("_"):
                raise StarlarkError("Symbols starting with '_' are private, and cannot be exported")
            for keyword, value in keywords.items():
                if keyword != "path":
                    raise StarlarkError(f"Unexpected keyword argument '{keyword}'")
                string(value)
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
        taken = self.addressed.take(self.path, self.alias)
        late = [entry for entry in taken if entry.late and not entry.target]
        early = [entry for entry in taken if not entry.late or entry.target]
        return self.library.values([*early, *self.given, *late])

    def _render(self) -> Output:
        return self.library.render(*self._values(), [])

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
        return StarlarkError(f"{verb} library '{self.path}': {message}")


def _document(value: Any) -> Tree:
    tree = to_tree(value)
    if type(tree) is DocSet:
        raise Refusal("a library takes a map of values, not a set of documents")
    return settle(tree)


def _is_annotated(tree: Tree) -> bool:
    return any(mark_at(tree, key).annotations or _is_annotated(item) for key, item in entries(tree))
