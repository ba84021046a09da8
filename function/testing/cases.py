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
from function.errors import Position
from function.kube.objects import copied, patched
from function.local import runners
from function.local.output import Include
from function.local.scenario import Scenario
from function.local.simulation import read_providers
from function.manifests.reader import (
    Manifest,
    check,
    field,
    objects,
    parse,
    parse_value,
    read_bytes,
    read_objects,
)
from function.project import Project, scenarios
from function.testing.errors import CaseError
from function.testing.model import ALPHA, BETA, GROUP, NEWER_FIELDS, OBJECT_FIELDS, Beta
from function.wording import did_you_mean

_XR_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")


class Header:
    """A case's first document. `layers` has that, then the one that it extends, and so on."""

    def __init__(self, first: Any, path: Path) -> None:
        if field(first, "kind") != "Case" and not field(first, "extends"):
            raise _not_a_case(path)
        self.layers = [first]
        while self.layers[-1].get("apiVersion") != ALPHA and (base := self._base()) is not None:
            self.layers.append(base)
        self.owners: Mapping[str, Manifest] = {
            name: layer for layer in reversed(self.layers) for name in layer
        }
        if not self.get("apiVersion") or not self.get("kind"):
            raise _not_a_case(path)
        self.is_beta = self.get("apiVersion") != ALPHA
        for layer in self.layers:
            validate(layer, self.is_beta)
        self.fields = Beta.model_validate({name: self.get(name) for name in self.owners})

    def __contains__(self, name: str) -> bool:
        return name in self.owners

    def get(self, name: str) -> Any:
        """A field as it is written, so that its maps know their lines."""
        return self.owner(name).get(name)

    def owner(self, name: str) -> Manifest:
        """The document in which a field is written."""
        return self.owners.get(name, self.layers[0])

    def where(self, name: str) -> Position:
        return self.owner(name).where(name)

    def beside(self, file: str, name: str, *below: str) -> Path:
        """The file that a field names."""
        return beside(self.owner(name), file, name, *below)

    def _base(self) -> Manifest | None:
        last = self.layers[-1]
        if (name := check(Beta, last).extends) is None:
            return None
        path = beside(last, name, "extends")
        if path.is_dir():
            raise CaseError(f"{path} is a folder; name a file", last.where("extends"))
        for index, layer in enumerate(self.layers):
            if path.samefile(layer.file):
                cycle = " -> ".join([*(each.file for each in self.layers[index:]), str(path)])
                raise CaseError(f"extends goes in a circle: {cycle}", last.where("extends"))
        base, *_ = parse(read_bytes(path), str(path)) or [None]
        if not isinstance(base, Manifest) or base.get("kind", "Case") != "Case":
            raise CaseError(f"{path} must begin with a case's fields", last.where("extends"))
        return base


def validate(document: Manifest, is_beta: bool = True) -> None:
    """Reports each mistake in one file's fields, with its line."""
    newer = [name for name in document if name in NEWER_FIELDS]
    if newer and (not is_beta or document.get("apiVersion") == ALPHA):
        raise CaseError(
            f"unknown field {newer[0]} in a v1alpha1 case; it needs apiVersion {BETA}",
            document.where(newer[0]),
        )
    check(Beta, document)


def beside(document: Manifest, name: str, *field_path: str | int) -> Path:
    """The file that a field of the document names."""
    path = Path(document.file).parent / name
    if not os.path.exists(path):
        raise CaseError(
            f"there is no {path}; paths are relative to the case file", document.where(*field_path)
        )
    # Messages read better with no "..", but past a link that would name another file.
    short = Path(os.path.normpath(path))
    return short if short.exists() and short.samefile(path) else path


def _not_a_case(path: Path) -> CaseError:
    return CaseError(
        f"a case begins with a document of apiVersion {BETA} and kind Case", Position(str(path))
    )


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

    only_renders: bool = False
    """Whether it is one reconcile, with no stand-ins, no schemas and no findings."""

    is_recording: bool = False
    """Whether it must have a snapshot or an `error`, and `--update` replaces either."""

    @property
    def is_once(self) -> bool:
        return self.only_renders or self.scenario.subject.is_operation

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
    if project and header.is_beta:
        scenario = scenarios.filled(project, scenario, header.fields.env)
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
    case = case if header.is_beta else _from_alpha(case, project)
    _check_functions(case, project.function_names if project else set())
    return case


def _from_alpha(case: Case, project: Project | None) -> Case:
    """It gets only the project's mounts and overrides, so that its snapshot holds."""
    env, scenario = case.header.fields.env, case.scenario
    scenario = scenarios.with_settings(project, scenario, env) if project else scenario
    return replace(case, scenario=scenario, only_renders=True, is_recording=True)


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
