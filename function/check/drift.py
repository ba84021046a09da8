"""The finding `xrd-drift`: an XRD and the templates' schema disagree about a field.

Each may have rules that the other lacks, since the one checks what the other cannot. They disagree
where only one has a field, or where both speak of the same thing and differ.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from function.compose.engines.base import Schema
from function.compose.step.input import Input
from function.compose.values.layers import CROSSPLANE_FIELDS
from function.errors import Position
from function.kube.fieldpath import lookup, parse_path
from function.kube.objects import field
from function.local.scenario import Scenario
from function.manifests.editing import same
from function.manifests.reader import Manifest
from function.manifests.writer import flow
from function.project import Problem
from function.wording import did_you_mean
from function.xrd.openapi import BOUNDS, is_free

Path = tuple[str, ...]


class Standing(NamedTuple):
    """Where a step stands, which decides who else may give it values."""

    step: str
    kind: str
    has_environment: bool
    settings: Scenario
    """It has the mounts and the overrides."""


def problems(root: Any, schema: Schema, step: Input, standing: Standing) -> Iterator[Problem]:
    """`root` is the XRD's schema of a whole XR, and `schema` that of the step's templates."""
    layers = [each for each in step.values or () if each.source == "Composite"]
    origin = parse_path(layers[0].field_path or "spec") if layers else ("spec",)
    for name in origin:
        root = field(root, "properties", name)
    if isinstance(root, Manifest) and len(layers) < 2:
        for where, text in _Comparison(origin, step, standing).differences(root, schema, ()):
            yield Problem.at(where, text, "xrd-drift")


class _Comparison:
    def __init__(self, origin: Sequence[str], step: Input, standing: Standing) -> None:
        self._origin, self._standing = origin, standing
        self._layers = step.values or ()
        self._ignores_undeclared = any(
            each.source == "Composite" and each.ignore_undeclared for each in self._layers
        )
        self._them = f'the templates of step "{standing.step}"'

    def _is_supplied(self, path: Path) -> bool:
        """Whether a layer other than the XR may set a value."""
        sources = {each.source for each in self._layers} or {"Environment"}
        overrides = (
            it for it in self._standing.settings.overrides if it.kind == self._standing.kind
        )
        forced = (each for it in overrides for each, _ in it.values)
        return (
            "Requirement" in sources
            or ("Environment" in sources and bool(self._layers or self._standing.has_environment))
            or any(lookup(each.inline, path) is not None for each in self._layers)
            or any(each[: len(path)] == path[: len(each)] for each in forced)
        )

    def differences(self, xrd: Manifest, ytt: Schema, path: Path) -> Iterator[tuple[Position, str]]:
        ours, theirs = xrd.get("type"), ytt.get("type")
        if ours and theirs and ours != theirs and (ours, theirs) != ("integer", "number"):
            yield self._differ(xrd, "type", theirs, path)
        elif theirs == "object":
            yield from self._fields(xrd, ytt["properties"], path)
        elif theirs:
            yield from self._rules(xrd, ytt, path)
            if theirs == "array" and isinstance(xrd.get("items"), Manifest):
                yield from self.differences(xrd["items"], ytt["items"], (*path, "[]"))

    def _fields(self, xrd: Manifest, theirs: Schema, path: Path) -> Iterator[tuple[Position, str]]:
        ours = xrd["properties"] if isinstance(xrd.get("properties"), Manifest) else {}
        only_theirs = [str(key) for key in theirs if key not in ours]
        for key, child in ours.items():
            if key in theirs and isinstance(child, Manifest):
                yield from self.differences(child, theirs[key], (*path, key))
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

    def _rules(self, xrd: Manifest, ytt: Schema, path: Path) -> Iterator[tuple[Position, str]]:
        for keyword in "enum", *BOUNDS:
            ours, theirs = xrd.get(keyword), ytt.get(keyword)
            if ours is not None and theirs is not None and _meaning(ours) != _meaning(theirs):
                yield self._differ(xrd, keyword, theirs, path)
        # An empty value in a schema may only give the type.
        has_defaults = xrd.get("default") is not None and ytt.get("default") and path[-1] != "[]"
        if has_defaults and ytt["type"] != "array" and not same(xrd["default"], ytt["default"]):
            yield self._differ(xrd, "default", ytt["default"], path)

    def _differ(self, xrd: Manifest, keyword: str, theirs: Any, path: Path) -> tuple[Position, str]:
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
