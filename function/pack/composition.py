"""Packs the ytt steps of a file's Compositions and Operations, and checks that they will fit."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from function.compose import ComposeError
from function.errors import UserError
from function.kube.objects import field, identity
from function.local.artifacts import check_mounts, credential_names
from function.local.compositions import COMPOSITIONS, OPERATIONS, Step
from function.manifests.editing import edit, replaced
from function.manifests.reader import Manifest, check, objects, parse, read_objects, read_text
from function.manifests.shapes import written_steps
from function.oci.artifact import RegistryError
from function.pack.steps import Packer
from function.project import Project, templates
from function.project.contents import PACKED

KIB = 1024
ANNOTATION_BYTES = 256 * KIB
"""Of all an object's annotations. Client-side `kubectl apply` copies the object into one."""
OBJECT_BYTES = 1536 * KIB
"""What etcd takes in one request, unless it is told otherwise."""
_SERVERS_SHARE = 4 * KIB
"""For the metadata and the status that the API server and Crossplane add."""


class Packed(NamedTuple):
    text: str
    warnings: list[str]


def pack(path: Path, packer: Packer) -> Packed:
    text, file = read_text(path), str(path)
    old = parse(text, file)
    owners = [o for o in objects(old, file) if o["kind"] in (*COMPOSITIONS, *OPERATIONS)]
    steps = [step for owner in owners for step in _ytt_steps(owner)]
    if not steps:
        raise UserError(
            f"{file}: expected a Composition or an Operation with a step whose input is of kind YTT"
        )
    for owner in owners:
        check_mounts((step["input"] for step in _ytt_steps(owner)), packer.mounts)
    packed = {id(step["input"]): _packed(step, packer) for step in steps}
    warnings = [
        line for owner in owners for line in _check_size(replaced(owner, packed), owner, packer)
    ]
    return Packed(edit(text, file, replaced(old, packed), keeps_style=False), warnings)


def in_project(file: Path, packer: Packer, project: Project | None) -> Packer:
    if project is None:
        return packer
    mounts = project.mounts(*read_objects(file), given=packer.mounts)
    return dataclasses.replace(packer, mounts=tuple(mounts.items()))


def pack_into(
    folder: Path, file: Path | None, packer: Packer, project: Project | None
) -> dict[Path, Packed]:
    """The file or the project's Compositions, by the path to write, in a folder that no project
    searches. One with no ytt step is copied, so that the folder has them all.
    """
    files = [file] if file or not project else [each.file for each in project.all_compositions()]
    result: dict[Path, Packed] = {}
    for source in dict.fromkeys(Path(each) for each in files if each):
        documents, own = read_objects(source), in_project(source, packer, project)
        for used in (it for each in documents for it in templates.folders(each, dict(own.mounts))):
            if used.path and folder.resolve().is_relative_to(used.path.resolve()):
                raise UserError(f"{folder} lies among the templates of {source}; write elsewhere")
        is_packed = file or any(map(templates.ytt_steps, documents))
        text, warnings = pack(source, own) if is_packed else Packed(read_text(source), [])
        names = (identity(each).name for each in documents if each["kind"] == "Composition")
        path = folder / f"{quote(next(names, '') or source.stem, safe='')}.yaml"
        if path in result:
            raise UserError(f"{source}: a second Composition would be written to {path}; name it")
        origin = quote(os.path.relpath(source, project.settings.root if project else None))
        result[path] = Packed(f"{PACKED.decode()} from {origin}. Do not edit.\n{text}", warnings)
    return result


def _ytt_steps(owner: Manifest) -> Iterator[Manifest]:
    for step in written_steps(owner):
        if isinstance(step, Manifest) and check(Step, step).is_ytt and step.get("input"):
            yield step


def _packed(step: Manifest, packer: Packer) -> dict[str, Any]:
    try:
        packed = packer.packed(step["input"])
    except (ComposeError, RegistryError) as error:
        raise UserError(error.message, step["input"].where()) from None
    names = [credentials["name"] for credentials in step.get("credentials", ())]
    for name in credential_names(packed):
        if name not in names:
            raise UserError(
                f'the step has no credentials named "{name}"; '
                "list the registry's Secret under the step's credentials",
                step.where(),
            )
    return packed


def _check_size(packed: dict[str, Any], owner: Manifest, packer: Packer) -> Iterator[str]:
    size = _json_size(packed)
    what = f"{owner.where()}: this {owner['kind']} takes {-(-size // KIB)} KiB as JSON"
    remedy = "put the templates in a registry with --push oci://HOST/REPOSITORY"
    if packer.shelf:
        remedy = "move what is inline into a folder, which --push then takes"
    if size + _SERVERS_SHARE > OBJECT_BYTES:
        raise UserError(f"{what}, and the API server stores less than 1.5 MiB; {remedy}")
    annotations = field(packed, "metadata", "annotations") or {}
    if size + _json_size(annotations) + 128 > ANNOTATION_BYTES:
        yield (
            f"{what}, and client-side kubectl apply fails above 256 KiB; "
            f"use kubectl apply --server-side, or {remedy}"
        )


def _json_size(value: Any) -> int:
    """As Go writes it, with six characters for each of a few."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    escaped = 5 * sum(map(text.count, "<>&")) + 3 * sum(map(text.count, "\u2028\u2029"))
    return len(text.encode()) + escaped
