"""Where a Composition's templates are on this machine."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from function.compose.sources.folder import unmount
from function.kube.objects import field
from function.local.compositions import Step
from function.local.places import local_folder, sources
from function.manifests.reader import Manifest
from function.manifests.shapes import written_steps


class Folder(NamedTuple):
    step: Manifest

    named: str
    """The folder in the function's pod, or the artifact."""

    is_folder: bool

    path: Path | None
    """None if no folder here stands in for it."""


def ytt_steps(composition: Manifest) -> list[Manifest]:
    """The Composition has yet to be checked, so what is malformed is passed by."""
    return [step for step in written_steps(composition) if field(step, "input") and _is_ytt(step)]


def _is_ytt(step: Manifest) -> bool:
    try:
        return Step.model_validate(step).is_ytt
    except ValueError:
        return bool(field(step, "input", "kind") == "YTT")


def folders(composition: Manifest, mounts: Mapping[str, str]) -> Iterator[Folder]:
    for step in ytt_steps(composition):
        for source in sources(step["input"]):
            named = source if isinstance(source, str) else str(source.get("ref"))
            local = local_folder(source, tuple(mounts.items()))
            path = Path(local) if local and os.path.isdir(local) else None
            yield Folder(step, named, isinstance(source, str), path)


def nearby(composition: Manifest, mounts: Mapping[str, str], root: Path) -> dict[str, str]:
    """Mounts for the folders that have none.

    One of the same name beside the Composition stands in, so that many can each say `/templates`.
    A relative one is first looked for in the project's root, whatever the current folder is.
    """
    found = {}
    for source in (each.named for each in folders(composition, {}) if each.is_folder):
        if unmount(source, tuple(mounts.items())) == source:
            home, path = Path(composition.file).parent, Path(source)
            places = [home / path.name] if path.is_absolute() else [root / path, home / path]
            if place := next(filter(os.path.isdir, places), None):
                found[source] = str(place)
    return found
