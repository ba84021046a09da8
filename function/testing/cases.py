"""Finds and reads test cases.

A case is one file. Its first document says what to run and what to expect, and any others are a
snapshot of the output.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from function.compose.config import Mounts
from function.compose.sources.assemble import CASE_SUFFIXES
from function.kube.objects import copied, patched
from function.local import runners
from function.local.output import Include
from function.local.scenario import Scenario
from function.local.simulation import read_providers
from function.manifests.reader import (
    Manifest,
    field,
    objects,
    parse,
    parse_value,
    read_bytes,
    read_objects,
)
from function.project import Project, scenarios
from function.testing.errors import CaseError
from function.testing.header import Header, beside
from function.testing.model import GROUP, OBJECT_FIELDS
from function.wording import did_you_mean

_XR_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")


class Stage(NamedTuple):
    """A case's start, or an item of its `then`. Each field has the map in which it is written."""

    written: Mapping[str, Manifest]

    place: tuple[str | int, ...] = ()
    """Where its fields are in the first document."""

    changes: Mapping[str, Any] = {}
    """The fields of the scenario that an item of `then` replaces."""

    def get(self, name: str) -> Any:
        return field(self.written.get(name), name)

    @property
    def error(self) -> str | None:
        """Text that the Fatal result must hold, or None if there must be none."""
        return (self.get("error") or "") if "error" in self.written else None


@dataclass(frozen=True)
class Case:
    path: Path
    header: Header
    scenario: Scenario
    include: Include
    stages: Sequence[Stage]
    snapshot: Sequence[Manifest]

    @property
    def is_once(self) -> bool:
        """Whether it is one reconcile, as `render` does it."""
        return not self.header.is_beta or self.scenario.subject.is_operation

    @property
    def scenarios(self) -> list[Scenario]:
        """One for each stage."""
        found = [self.scenario]
        for stage in self.stages[1:]:
            found.append(replace(found[-1], **stage.changes))
        return found


def find(paths: Sequence[Path]) -> list[Path]:
    """The files given, and the case files under the folders given. Hidden ones are skipped."""
    return list(dict.fromkeys(found for path in paths for found in _walk(path)))


def _walk(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(CASE_SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def load(path: Path, project: Project | None = None) -> Case:
    """A v1alpha1 case gets only the project's mounts and overrides, so that its snapshot holds."""
    first, *rest = parse(read_bytes(path), str(path)) or [None]
    header = Header(first, path)
    snapshot = objects(rest, str(path))
    for document in snapshot:
        if document["apiVersion"].startswith(f"{GROUP}/") and document["kind"] == "Case":
            raise CaseError("a second Case; give it a file of its own", document.where())
    if "error" in header and snapshot:
        raise CaseError(
            "the case expects both an error and output; remove one", header.where("error")
        )
    scenario = _scenario(header)
    if project:
        fill = scenarios.filled if header.is_beta else scenarios.with_settings
        scenario = fill(project, scenario, header.fields.env)
    include = Include(
        results=True,
        context=header.fields.includeContext,
        connection_details=header.fields.includeConnectionDetails,
    )
    stages = [Stage(header.owners), *_changes(header, scenario)]
    for stage in stages:
        expect = stage.get("expect") or Manifest()
        for name in () if stage.get("delete") else expect.keys() & {"deletionOrder", "left"}:
            raise CaseError(f"{name} needs an item of then with delete: true", expect.where(name))
    case = Case(path, header, scenario, include, stages, snapshot)
    _check_functions(case, project.function_names if project else set())
    return case


def _check_functions(case: Case, others: set[str]) -> None:
    """Under a misspelt name, the step would be skipped or played by a stand-in."""
    used = others | {step.functionRef.name for each in case.scenarios for step in each.steps}
    for name in case.header.fields.functions:
        if name not in used:
            where = case.header.get("functions").where(name)
            advice = did_you_mean(name, used)
            raise CaseError(f'no step calls a Function "{name}"{advice}', where, advice)


def _scenario(header: Header) -> Scenario:
    fields = header.fields
    present = {name for name in ("xr", "composition", "operation") if header.get(name)}
    if present not in ({"operation"}, {"xr", "composition"}):
        raise CaseError("give both xr and composition, or else operation", header.layers[0].where())
    given: dict[str, Any] = {
        to_snake(name): _objects(header.owner(name), name)
        for name in OBJECT_FIELDS
        if header.get(name) is not None
    }
    if "xr" in present:
        given["xr"] = _xrs(header.layers)
    if "schemas" in header:
        # Its paths may be packages and OpenAPI documents, which only a Catalog reads.
        items = _items(header.get("schemas"))
        paths = [header.beside(item, "schemas") for item in items if isinstance(item, str)]
        written = objects([it for it in items if not isinstance(it, str)], header.where("schemas"))
        given["schemas"] = [*paths, *written]
    context = {}
    for key, name in fields.contextFiles.items():
        file = header.beside(name, "contextFiles", key)
        context[key] = parse_value(read_bytes(file), str(file))
    if fields.overrides:
        file = header.beside(fields.overrides, "overrides")
        given["overrides"] = runners.read_overrides(file, fields.env)
    return Scenario(
        **given,
        context=context | fields.contextValues,
        mounts=_with_mounts((), header.owner("mounts")),
        functions=fields.functions,
        providers=read_providers(header.get("providers")),
        rounds=fields.rounds,
    )


def _with_mounts(before: Mounts, written: Manifest) -> Mounts:
    mounts = runners.mounts(written.get("mounts") or {}, Path(written.file).parent)
    return tuple((dict(before) | dict(mounts)).items())


def _xrs(layers: Sequence[Manifest]) -> list[Manifest]:
    """A map with no kind is a merge patch for the XR of the file that it extends."""
    layer, *bases = (each for each in layers if "xr" in each)
    patch = layer["xr"]
    if not bases or not isinstance(patch, dict) or "kind" in patch:
        return _objects(layer, "xr")
    _check_patch(layer)
    xrs = []
    for base in _xrs(bases):
        # As plain maps, the fields of both files count as written on the patch's first line.
        xr = Manifest(copied(patched(base, patch)))
        xr.file, xr.line = layer.file, layer.nodes["xr"][0].start_mark.line + 1
        xr.nodes = dict.fromkeys(xr, layer.nodes["xr"])
        xrs.append(xr)
    return objects(xrs, layer.where("xr"))


def _changes(header: Header, scenario: Scenario) -> Iterator[Stage]:
    for index, change in enumerate(header.get("then") or ()):
        _check_patch(change)
        others = change.keys() - {"delete", "expect"}
        if change.get("delete") and (others or index + 1 < len(header.get("then"))):
            raise CaseError(
                "delete is the last item of then, with only its expect", change.where("delete")
            )
        fields: dict[str, Any] = {"rounds": change.get("rounds")}
        fields["providers"] = read_providers(change.get("providers"))
        if change.get("composition") is not None:
            fields["composition"] = _objects(change, "composition")
        if change.get("compositions") is not None:
            fields["compositions"] = [*_objects(change, "compositions"), *scenario.compositions]
        if change.get("mounts"):
            fields["mounts"] = _with_mounts(scenario.mounts, change)
        scenario = replace(scenario, **fields)
        yield Stage(dict.fromkeys(change, change), ("then", index), fields)


def _check_patch(written: Manifest) -> None:
    """With `size` for `spec.size`, a case would test the XR as it was."""
    for key in written.get("xr") or ():
        if key not in _XR_FIELDS:
            advice = did_you_mean(key, _XR_FIELDS) or "; put it under spec"
            raise CaseError(f"an XR has no field {key}{advice}", written.where("xr", key), advice)


def _items(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _objects(written: Manifest, name: str) -> list[Manifest]:
    found = []
    for item in _items(written.get(name)):
        if isinstance(item, str):
            found += read_objects(beside(written, item, name))
        else:
            found += objects([item], written.where(name))
    return found
