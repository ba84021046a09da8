"""Where a template's lines and folders are on this machine."""

from __future__ import annotations

import re

from function.compose import Finding
from function.manifests.reader import Manifest, field


def in_composition(step_input: Manifest | None, file: str, line: int) -> str | None:
    """`file:line` in the Composition's own file, for a line of a template that is written in it."""
    if step_input is None:
        return None
    node = None
    if file == "inline.yml" and "inline" in step_input:
        node = step_input.nodes["inline"][1]
    if isinstance(files := step_input.get("files"), Manifest) and file in files.nodes:
        node = files.nodes[file][1]
    # Only a literal block keeps the template's lines as the file's lines.
    if node is None or getattr(node, "style", None) != "|":
        return None
    return f"{step_input.file}:{node.start_mark.line + 1 + line}"


def describe(step_input: Manifest | None, file: str, line: int) -> str:
    """The place that an editor can open."""
    return in_composition(step_input, file, line) or f"{file}:{line}"


def located(finding: Finding, step_input: Manifest | None) -> Finding:
    """A finding in an inline template also gives its line in the Composition's file."""
    if place := in_composition(step_input, finding.file, finding.line):
        return finding._replace(
            remedy=f"{finding.remedy} ({finding.file}:{finding.line} is {place})"
        )
    return finding


def hints(step_input: Manifest | None, message: str) -> list[str]:
    """What to add to the message of a Fatal result."""
    places = {
        f"{file}:{line}": in_composition(step_input, file, int(line))
        for file, line in re.findall(r"([\w./@+-]+):(\d+)", message)
    }
    lines = [f"{template} is {place}" for template, place in places.items() if place]
    return lines + _mounts(step_input, message)


def _mounts(step_input: Manifest | None, message: str) -> list[str]:
    """The function's advice for a missing folder is about its pod, and there is none here."""
    libraries = field(step_input, "libraries")
    folders = [field(step_input, "fileSystem", "dirPath")]
    folders += libraries.values() if isinstance(libraries, dict) else ()
    return [
        f"hint: name a local folder with --mount {folder}=FOLDER, or in a case under mounts"
        for folder in folders
        if isinstance(folder, str) and folder in message and "does not exist" in message
    ]
