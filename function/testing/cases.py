"""Finds and reads test cases.

A case is one file. Its first document says what to run and what to expect, and any others are a
snapshot of the output.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic.alias_generators import to_snake

from function.compose.config import Mounts
from function.compose.sources.assemble import CASE_SUFFIXES
from function.errors import Position, UserError
from function.kube.objects import copied, patched
from function.local import runners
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
from function.testing.model import ALPHA, BETA, GROUP, NEWER_FIELDS, OBJECT_FIELDS, Beta
from function.wording import did_you_mean

_XR_FIELDS = ("apiVersion", "kind", "metadata", "spec", "status")


class Stage(NamedTuple):
    """A case's start, or an item of its `then`."""

    written: Mapping[str, Manifest]
    """For each field, the map in which it is written."""

    scenario: Scenario

    place: tuple[str | int, ...] = ()
    """Where its fields are in the first document."""

    changes: Mapping[str, Any] = {}
    """The fields of the scenario that an item of `then` replaces."""

    def get(self, name: str) -> Any:
        """A field as it is written, so that its maps know their lines."""
        return field(self.written.get(name), name)

    @property
    def error(self) -> str | None:
        """Text that the Fatal result must hold, or None if there must be none."""
        return (self.get("error") or "") if "error" in self.written else None


class Manner(NamedTuple):
    """How a case is run and judged, which none of its fields says."""

    simulates: bool = True
    """Otherwise it is one reconcile, with no stand-ins, no schemas and no findings."""

    is_recording: bool = False
    """Whether it must have a snapshot or an `error`, either of which `--update` replaces."""

    fill: Callable[[Project, Scenario, Mapping[str, str]], Scenario] = scenarios.filled
    """Adds what it takes from a project."""


@dataclass(frozen=True)
class Case:
    path: Path

    layers: Sequence[Manifest]
    """Its first document, then the one that it extends, and so on."""

    fields: Beta
    manner: Manner
    stages: Sequence[Stage]
    snapshot: Sequence[Manifest]

    @property
    def scenario(self) -> Scenario:
        return self.stages[0].scenario

    @property
    def is_once(self) -> bool:
        return not self.manner.simulates or self.scenario.subject.is_operation

    def where(self, *path: str | int) -> Position:
        """That of a field, in whichever file has it."""
        return self.stages[0].written[str(path[0])].where(*path)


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
    layers = _layers(first)
    written = {name: layer for layer in reversed(layers) for name in layer}
    merged = {name: layer[name] for name, layer in written.items()}
    if not merged.get("apiVersion") or not merged.get("kind"):
        raise UserError(
            f"a case begins with a document of apiVersion {BETA} and kind Case", Position(str(path))
        )
    manner = _translated(layers[0], merged["apiVersion"])
    fields, snapshot = Beta.model_validate(merged), objects(rest, str(path))
    for document in snapshot:
        if document["apiVersion"].startswith(f"{GROUP}/") and document["kind"] == "Case":
            raise UserError("a second Case; give it a file of its own", document.where())
    if "error" in written and snapshot:
        raise UserError(
            "the case expects both an error and output; remove one", written["error"].where("error")
        )
    scenario = _scenario(fields, written, layers)
    if project:
        scenario = manner.fill(project, scenario, fields.env)
    stages = [Stage(written, scenario), *_changes(merged.get("then", ()), scenario)]
    for stage in stages:
        expect = stage.get("expect") or Manifest()
        for name in () if stage.get("delete") else expect.keys() & {"deletionOrder", "left"}:
            raise UserError(f"{name} needs an item of then with delete: true", expect.where(name))
    case = Case(path, layers, fields, manner, stages, snapshot)
    _check_functions(case, project.function_names if project else set())
    return case


def _layers(first: Any) -> list[Manifest]:
    """There are none if the document is no case's."""
    if field(first, "kind") != "Case" and not field(first, "extends"):
        return []
    layers = [last := first]
    while (name := validate(last).extends) is not None:
        path, where = _beside(last, name, "extends"), last.where("extends")
        if path.is_dir():
            raise UserError(f"{path} is a folder; name a file", where)
        for index, layer in enumerate(layers):
            if path.samefile(layer.file):
                cycle = " -> ".join([*(each.file for each in layers[index:]), str(path)])
                raise UserError(f"extends goes in a circle: {cycle}", where)
        last, *_ = parse(read_bytes(path), str(path)) or [None]
        if not isinstance(last, Manifest) or last.get("kind", "Case") != "Case":
            raise UserError(f"{path} must begin with a case's fields", where)
        layers.append(last)
    return layers


def validate(document: Manifest) -> Beta:
    """Reports each mistake in one file's fields, with its line."""
    _translated(document, document.get("apiVersion"))
    return check(Beta, document)


def _translated(document: Manifest, version: str | None) -> Manner:
    """A v1alpha1 case is a v1beta1 case with fewer fields, run so that its snapshot holds."""
    if version != ALPHA:
        return Manner()
    if newer := [name for name in document if name in NEWER_FIELDS]:
        text = f"unknown field {newer[0]} in a v1alpha1 case; it needs apiVersion {BETA}"
        raise UserError(text, document.where(newer[0]))
    return Manner(simulates=False, is_recording=True, fill=scenarios.with_settings)


def _beside(document: Manifest, name: str, *field_path: str | int) -> Path:
    """The file that a field of the document names."""
    path = Path(document.file).parent / name
    if not os.path.exists(path):
        raise UserError(
            f"there is no {path}; paths are relative to the case file", document.where(*field_path)
        )
    # Messages read better with no "..", but past a link that would name another file.
    short = Path(os.path.normpath(path))
    return short if short.exists() and short.samefile(path) else path


def _check_functions(case: Case, others: set[str]) -> None:
    """Under a misspelt name, the step would be skipped or played by a stand-in."""
    used = others | {step.functionRef.name for each in case.stages for step in each.scenario.steps}
    for name in case.fields.functions:
        if name not in used:
            where, advice = case.where("functions", name), did_you_mean(name, used)
            raise UserError(f'no step calls a Function "{name}"{advice}', where, advice)


def _scenario(fields: Beta, written: Mapping[str, Manifest], layers: list[Manifest]) -> Scenario:
    present = {name for name in ("xr", "composition", "operation") if getattr(fields, name)}
    if present not in ({"operation"}, {"xr", "composition"}):
        raise UserError("give both xr and composition, or else operation", layers[0].where())
    given: dict[str, Any] = {
        to_snake(name): _objects(written[name], name)
        for name in OBJECT_FIELDS
        if getattr(fields, name) is not None
    }
    if fields.xr:
        given["xr"] = _xrs(layers)
    if owner := written.get("schemas"):
        # Its paths may be packages and OpenAPI documents, which only a Catalog reads.
        items = _items(fields.schemas)
        paths = [_beside(owner, item, "schemas") for item in items if isinstance(item, str)]
        inline = objects([it for it in items if not isinstance(it, str)], owner.where("schemas"))
        given["schemas"] = [*paths, *inline]
    context = {}
    for key, name in fields.contextFiles.items():
        file = _beside(written["contextFiles"], name, "contextFiles", key)
        context[key] = parse_value(read_bytes(file), str(file))
    if fields.overrides:
        file = _beside(written["overrides"], fields.overrides, "overrides")
        given["overrides"] = runners.read_overrides(file, fields.env)
    return Scenario(
        **given,
        context=context | fields.contextValues,
        mounts=_with_mounts((), written["mounts"]) if fields.mounts else (),
        functions=fields.functions,
        providers=fields.providers,
        rounds=fields.rounds,
    )


def _with_mounts(before: Mounts, written: Manifest) -> Mounts:
    mounts = runners.mounts(written["mounts"], Path(written.file).parent)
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


def _changes(items: Sequence[Manifest], scenario: Scenario) -> Iterator[Stage]:
    for index, change in enumerate(items):
        _check_patch(change)
        others = change.keys() - {"delete", "expect"}
        if change.get("delete") and (others or index + 1 < len(items)):
            raise UserError(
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
        yield Stage(dict.fromkeys(change, change), scenario, ("then", index), fields)


def _check_patch(written: Manifest) -> None:
    """With `size` for `spec.size`, a case would test the XR as it was."""
    for key in written.get("xr") or ():
        if key not in _XR_FIELDS:
            advice = did_you_mean(key, _XR_FIELDS) or "; put it under spec"
            raise UserError(f"an XR has no field {key}{advice}", written.where("xr", key), advice)


def _items(given: Any) -> list[Any]:
    return given if isinstance(given, list) else [] if given is None else [given]


def _objects(written: Manifest, name: str) -> list[Manifest]:
    found = []
    for item in _items(written.get(name)):
        if isinstance(item, str):
            found += read_objects(_beside(written, item, name))
        else:
            found += objects([item], written.where(name))
    return found
