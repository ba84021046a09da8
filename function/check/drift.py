"""The finding `xrd-drift`: an XRD and the templates' schema disagree about a field.

Each may have rules that the other lacks, since the one checks what the other cannot. They disagree
where only one has a field, or where both speak of the same thing and differ.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from function.compose.config import Override
from function.compose.engines.base import Schema
from function.compose.step.input import Input
from function.compose.values.layers import CROSSPLANE_FIELDS
from function.errors import Position, Problem
from function.kube.fieldpath import lookup, parse_path
from function.kube.objects import field, same
from function.manifests.reader import Manifest
from function.manifests.writer import flow
from function.wording import did_you_mean
from function.xrd.openapi import BOUNDS, is_free

Path = tuple[str, ...]
_Found = tuple[Position, str]


class Drift:
    """For one step. `overrides` are those of its XR's kind."""

    def __init__(
        self, name: str, step: Input, has_environment: bool, overrides: Sequence[Override]
    ) -> None:
        self._them = f'the templates of step "{name}"'
        self._has_environment = has_environment
        self._forced = [path for each in overrides for path, _ in each.values]
        self._layers = step.values or ()
        self._of_xr = own = [each for each in self._layers if each.source == "Composite"]
        self._origin = parse_path(own[0].field_path or "spec") if own else ("spec",)
        self._ignores_undeclared = any(each.ignore_undeclared for each in own)

    def problems(self, root: Any, schema: Schema | None) -> Iterator[Problem]:
        """`root` is the XRD's schema of a whole XR, and `schema` that of the step's templates."""
        for name in self._origin:
            root = field(root, "properties", name)
        if schema and isinstance(root, Manifest) and len(self._of_xr) < 2:
            for where, text in self._differences(root, schema, ()):
                yield Problem.at(where, text, "xrd-drift")

    def _is_supplied(self, path: Path) -> bool:
        """Whether a layer other than the XR may set a value."""
        sources = {each.source for each in self._layers} or {"Environment"}
        return (
            "Requirement" in sources
            or ("Environment" in sources and bool(self._layers or self._has_environment))
            or any(lookup(each.inline, path) is not None for each in self._layers)
            or any(each[: len(path)] == path[: len(each)] for each in self._forced)
        )

    def _differences(self, xrd: Manifest, ytt: Schema, path: Path) -> Iterator[_Found]:
        ours, theirs = xrd.get("type"), ytt.get("type")
        if ours and theirs and ours != theirs and (ours, theirs) != ("integer", "number"):
            yield self._differ(xrd, "type", theirs, path)
        elif theirs == "object":
            yield from self._fields(xrd, ytt["properties"], path)
        elif theirs:
            yield from self._rules(xrd, ytt, path)
            if theirs == "array" and isinstance(xrd.get("items"), Manifest):
                yield from self._differences(xrd["items"], ytt["items"], (*path, "[]"))

    def _fields(self, xrd: Manifest, theirs: Schema, path: Path) -> Iterator[_Found]:
        ours = xrd["properties"] if isinstance(xrd.get("properties"), Manifest) else {}
        only_theirs = [str(key) for key in theirs if key not in ours]
        for key, child in ours.items():
            if key in theirs and isinstance(child, Manifest):
                yield from self._differences(child, theirs[key], (*path, key))
            elif not (self._ignores_undeclared or self._is_crossplanes((*path, key))):
                yield (
                    xrd.where("properties", key),
                    f"{self._them} do not declare {self._name((*path, key))}, so an XR that sets it"
                    f" fails{did_you_mean(key, only_theirs)}; add it to their schema, or remove it",
                )
        for key in only_theirs if not is_free({"type": "object"} | xrd) else ():
            below = (*path, key)
            # A layer replaces an array whole.
            top = below[: below.index("[]")] if "[]" in below else below
            if not (self._is_supplied(top) or self._is_crossplanes(below)):
                yield (
                    xrd.where("properties"),
                    f"{self._them} declare {self._name(below)}, which no XR can set; add it to"
                    " the XRD, or list the layer that sets it under the input's values",
                )

    def _rules(self, xrd: Manifest, ytt: Schema, path: Path) -> Iterator[_Found]:
        for keyword in "enum", *BOUNDS:
            ours, theirs = xrd.get(keyword), ytt.get(keyword)
            if ours is not None and theirs is not None and _meaning(ours) != _meaning(theirs):
                yield self._differ(xrd, keyword, theirs, path)
        # An empty value in a schema may only give the type.
        has_defaults = xrd.get("default") is not None and ytt.get("default") and path[-1] != "[]"
        if has_defaults and ytt["type"] != "array" and not same(xrd["default"], ytt["default"]):
            yield self._differ(xrd, "default", ytt["default"], path)

    def _differ(self, xrd: Manifest, keyword: str, theirs: Any, path: Path) -> _Found:
        return (
            xrd.where(keyword),
            f"{self._name(path)} has the {keyword} {flow(xrd[keyword])} here, and {flow(theirs)} in"
            f" {self._them}; make them agree",
        )

    def _is_crossplanes(self, path: Path) -> bool:
        return (*self._origin, *path[:-1]) == ("spec",) and path[-1] in CROSSPLANE_FIELDS

    def _name(self, path: Path) -> str:
        return ".".join((*self._origin, *path)).replace(".[]", "[]")


def _meaning(rule: Any) -> Any:
    """Neither the order of an enum counts, nor whether it allows null."""
    if not isinstance(rule, list):
        return rule
    return {flow(each) if isinstance(each, list | dict) else each for each in rule} - {None}
