"""Finds the local file in which a template of a step is written."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from function.compose.sources.assemble import LAST_OVERLAY, XP_LIBRARY
from function.compose.sources.folder import unmount
from function.compose.sources.oci import mounted
from function.local import places
from function.local.mounts import Mounts
from function.local.scenario import Step
from function.manifests.reader import Manifest, field


class Written(NamedTuple):
    file: str

    offset: int = 0
    """The lines of the file that come before the template's first."""


def is_users(path: str) -> bool:
    """Whether a file of the ytt directory is not one that the function adds."""
    return not path.endswith(XP_LIBRARY) and path not in LAST_OVERLAY


def find(step: Step, mounts: Mounts, path: str) -> Written | None:
    """None if its lines are in no local file, as in the environment or in a quoted string."""
    source: Any = step.input
    libraries = field(source, "libraries") or {}
    names = path.split("/")
    for at in reversed(range(len(names) - 2)):
        if names[at] == "_ytt_lib" and names[at + 1] in libraries:
            source, path = libraries[names[at + 1]], "/".join(names[at + 2 :])
            break
    if isinstance(source, Manifest) and (place := places.in_composition(source, path, 0)):
        file, _, line = place.rpartition(":")
        return Written(file, int(line))
    if (folder := _folder(source, mounts)) and path not in (field(source, "files") or ()):
        file = os.path.join(folder, path)
        return Written(os.path.normpath(file)) if os.path.isfile(file) else None
    return None


def _folder(source: Any, mounts: Mounts) -> str | None:
    """The local folder of a step's input or of a library."""
    if isinstance(source, str):
        return unmount(source, mounts)
    kind = source.get("source", "OCI")
    if kind == "FileSystem":
        return unmount(source["fileSystem"]["dirPath"], mounts)
    if kind == "OCI" and (artifact := source.get("oci")):
        return mounted(artifact["ref"], artifact.get("path") or ".", mounts)
    return None
