"""Where a template's lines and folders are on this machine."""

from __future__ import annotations

import os
import re
from collections.abc import Container
from contextlib import suppress
from typing import Any, NamedTuple

from function.compose import Finding
from function.compose.config import Mounts
from function.compose.sources.assemble import LAST_OVERLAY, XP_LIBRARY
from function.compose.sources.folder import unmount
from function.compose.sources.oci import mounted
from function.errors import Position
from function.kube.objects import Object
from function.local.compositions import Step
from function.manifests.reader import Manifest, field
from function.manifests.shapes import written_templates


class Written(NamedTuple):
    file: str

    offset: int = 0
    """The lines of the file that come before the template's first."""

    def at(self, line: int) -> Position:
        return Position(self.file, self.offset + line)


def is_users(path: str) -> bool:
    """Whether a file of the ytt directory is not one that the function adds."""
    return not path.endswith(XP_LIBRARY) and path not in LAST_OVERLAY


def find(step: Step, mounts: Mounts, path: str, unsaved: Container[str] = ()) -> Written | None:
    """None if its lines are in no local file, as in the environment or in a quoted string."""
    source: Any = step.input
    libraries = field(source, "libraries") or {}
    names = path.split("/")
    for at in reversed(range(len(names) - 2)):
        if names[at] == "_ytt_lib" and names[at + 1] in libraries:
            source, path = libraries[names[at + 1]], "/".join(names[at + 2 :])
            break
    if isinstance(source, Manifest) and (place := in_composition(source, path, 0)):
        return Written(*place)
    if (folder := local_folder(source_of(source), mounts)) and path not in (
        field(source, "files") or ()
    ):
        file = os.path.join(folder, path)
        is_there = os.path.isfile(file) or os.path.realpath(file) in unsaved
        return Written(os.path.normpath(file)) if is_there else None
    return None


def source_of(holder: Any) -> str | Object | None:
    """The folder or the `oci` of a step's input or of a library, which has yet to be checked."""
    kind = field(holder, "source") or "OCI"
    folder = field(holder, "fileSystem", "dirPath") if kind == "FileSystem" else holder
    oci = field(holder, "oci") if kind == "OCI" else None
    return folder if isinstance(folder, str) else oci if isinstance(oci, dict) else None


def sources(step_input: Any) -> list[Any]:
    """Those of the input itself and of its libraries."""
    libraries = field(step_input, "libraries")
    holders = step_input, *(libraries.values() if isinstance(libraries, dict) else ())
    return list(filter(None, map(source_of, holders)))


def local_folder(source: str | Object | None, mounts: Mounts) -> str | None:
    """What stands in for a source here. It need not exist."""
    if not isinstance(source, dict):
        return source and unmount(source, mounts)
    with suppress(ValueError):
        return mounted(str(source.get("ref")), str(source.get("path") or "."), mounts)
    return None


def missing_folders(step_input: Manifest | None, mounts: Mounts) -> list[str]:
    """The folders of the function's pod that a step names, and that are not on this machine."""
    folders = (each for each in sources(step_input) if isinstance(each, str))
    return [each for each in folders if not os.path.isdir(unmount(each, mounts))]


def in_composition(step_input: Manifest | None, file: str, line: int) -> Position | None:
    """In the Composition's own file, for a line of a template that is written in it."""
    if step_input is None or not (node := written_templates(step_input).get(file)):
        return None
    return Position(step_input.file, node.start_mark.line + 1 + line)


def located(finding: Finding, step: Step, mounts: Mounts) -> Finding:
    """With its local file and line."""
    if written := step.input and finding.file and find(step, mounts, finding.file):
        finding = finding._replace(place=written.at(finding.line))
    if place := in_composition(step.input, finding.file, finding.line):
        return finding._replace(place=place, is_inline=True)
    return finding


def hints(step_input: Manifest | None, message: str, mounts: Mounts | None) -> list[str]:
    """What to add to the message of a Fatal result. A server's `mounts` are not known.

    A server and the official ytt give only text, so each `file:line` in the text is looked up.
    """
    places = {
        f"{file}:{line}": in_composition(step_input, file, int(line))
        for file, line in re.findall(r"([\w./@+-]+):(\d+)", message)
    }
    lines = [f"{template} is {place}" for template, place in places.items() if place]
    # The function's advice for a missing folder is about its pod, and there is none here.
    return lines + [
        f"hint: name a local folder with --mount {folder}=FOLDER, or under mounts in a case"
        " or in function-ytt.yaml"
        for folder in (() if mounts is None else missing_folders(step_input, mounts))
    ]
