"""Finds and reads test cases.

A case is one file. Its first document says what to render, and the others are the expected output.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pydantic

from function.cli.console import CommandError
from function.compose import Config
from function.local import runners
from function.local.output import Include
from function.local.scenario import Scenario, composition_subject, operation_subject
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

SUFFIXES = (".test.yaml", ".test.yml")


class Header(pydantic.BaseModel, extra="forbid", strict=True):
    """The first document. Each `Any` is a path, an object, or a list of them."""

    apiVersion: Literal["test.ytt.fn.crossplane.io/v1alpha1"]
    kind: Literal["Case"]
    xr: Any = None
    composition: Any = None
    operation: Any = None
    xrd: Any = None
    observedResources: Any = None
    requiredResources: Any = None
    desiredResources: Any = None
    functionCredentials: Any = None
    connectionSecrets: Any = None
    watchedResource: Any = None
    contextFiles: dict[str, str] = {}
    contextValues: dict[str, Any] = {}
    mounts: dict[str, str] = {}
    overrides: str | None = None
    env: dict[str, str] = {}
    includeContext: bool = False
    includeConnectionDetails: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Case:
    path: Path
    scenario: Scenario
    config: Config
    include: Include
    error: str | None
    """Text that the Fatal result must hold, or None if the render must succeed."""
    expected: Sequence[Manifest]


def find(paths: Sequence[Path]) -> list[Path]:
    """The files given, and the case files under the folders given. Hidden ones are skipped."""
    return list(dict.fromkeys(found for path in paths for found in _walk(path)))


def _walk(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(SUFFIXES) and not name.startswith("."):
                yield Path(folder, name)


def load(path: Path) -> Case:
    first, *rest = parse(read_bytes(path), str(path)) or [None]
    if field(first, "kind") != "Case":
        raise CommandError(
            f"{path}: a case begins with a document of apiVersion"
            " test.ytt.fn.crossplane.io/v1alpha1 and kind Case"
        )
    header = check(Header, first)
    expected = objects(rest, str(path))
    for document in expected:
        if (document["apiVersion"], document["kind"]) == (header.apiVersion, header.kind):
            raise CommandError(f"{document.where()}: a second Case; give it a file of its own")
    if "error" in first and expected:
        raise CommandError(
            f"{first.where('error')}: the case expects both an error and output; remove one"
        )
    overrides = _beside(first, header.overrides, "overrides") if header.overrides else None
    return Case(
        path,
        _scenario(first, header),
        Config(
            overrides=runners.read_overrides(overrides, header.env),
            mounts=runners.mounts(header.mounts, path.parent),
        ),
        Include(
            results=True,
            context=header.includeContext,
            connection_details=header.includeConnectionDetails,
        ),
        (header.error or "") if "error" in first else None,
        expected,
    )


def _scenario(first: Manifest, header: Header) -> Scenario:
    given = {name for name in ("xr", "composition", "operation") if first.get(name)}
    if given == {"operation"}:
        subject = operation_subject(_objects(first, "operation"))
    elif given == {"xr", "composition"}:
        subject = composition_subject(*(_objects(first, n) for n in ("xr", "composition", "xrd")))
    else:
        raise CommandError(f"{first.where()}: give both xr and composition, or else operation")
    context = {}
    for key, name in header.contextFiles.items():
        file = _beside(first, name, "contextFiles", key)
        context[key] = parse_value(read_bytes(file), str(file))
    return Scenario(
        subject,
        observed=_objects(first, "observedResources"),
        required=_objects(first, "requiredResources"),
        credentials=_objects(first, "functionCredentials"),
        connection_secrets=_objects(first, "connectionSecrets"),
        desired=_objects(first, "desiredResources"),
        watched=_objects(first, "watchedResource"),
        context=context | header.contextValues,
    )


def _objects(first: Manifest, name: str) -> list[Manifest]:
    given = first.get(name)
    found = []
    for item in given if isinstance(given, list) else [] if given is None else [given]:
        if isinstance(item, str):
            found += read_objects(_beside(first, item, name))
        else:
            found += objects([item], first.where(name))
    return found


def _beside(first: Manifest, name: str, *field_path: str) -> Path:
    path = Path(first.file).parent / name
    if not os.path.exists(path):
        raise CommandError(
            f"{first.where(*field_path)}: there is no {path}; paths are relative to the case file"
        )
    # Messages read better with no "..", but past a link that would name another file.
    short = Path(os.path.normpath(path))
    return short if short.exists() and short.samefile(path) else path
