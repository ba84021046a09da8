"""Rewrites a file's Compositions with a ytt step in place of each step of patches."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from function import patches
from function.errors import UserError
from function.kube import objects
from function.kube.definitions import find
from function.manifests import reader
from function.manifests.editing import edit, replaced
from function.manifests.reader import Manifest
from function.manifests.shapes import written_steps
from function.patches import legacy
from function.patches.code import HELPERS
from function.patches.comments import Comments
from function.patches.translation import Setting, translate
from function.wording import some

FUNCTION = "function-ytt"
TEMPLATES = "templates"
MOUNT = "/templates"


@dataclass
class Migrated:
    text: str = ""
    files: dict[str, str] = field(default_factory=dict)
    """The templates that are not inline, by their path beside the Composition."""

    texts: list[str] = field(default_factory=list)
    """All the templates and their helpers, inline or not."""

    notices: list[str] = field(default_factory=list)


def migrate(path: Path, xrds: Sequence[Manifest] = (), *, is_inline: bool = True) -> Migrated:
    text, file = reader.read_text(path), str(path)
    old = reader.parse(text, file)
    comments = Comments(text)
    result, specs = Migrated(), {}
    for found in reader.objects(old, file):
        if found["kind"] == "Composition" and _has_patches(found):
            specs[id(found["spec"])] = _spec(found, xrds, comments, result, is_inline)
    if not specs:
        raise UserError(
            f"{file}: expected a Composition with mode: Resources, or with a step whose input is"
            f" of the group {patches.GROUP}{_other_input(old)}"
        )
    new = replaced(old, specs)
    # The first edit keeps the file's style, and the second writes each template as a block.
    text = edit("\n".join(comments.lines), file, replaced(new, {id(t): "" for t in result.texts}))
    result.text = edit(text, file, new, keeps_style=False)
    return result


def _has_patches(composition: Manifest) -> bool:
    inputs = (objects.field(step, "input") for step in written_steps(composition))
    return legacy.has_resources(composition.get("spec")) or any(map(patches.is_input, inputs))


def _other_input(documents: list[Any]) -> str:
    for step in (step for each in documents for step in written_steps(each)):
        if objects.field(step, "input", "kind") == "Resources":
            given = step["input"]
            return f"\n{given.where()}: {given.get('apiVersion')} is another function's input"
    return ""


def _of_xrd(composition: Manifest, xrds: Sequence[Manifest]) -> tuple[Any, bool]:
    """The XR's schema, and whether it is one of Crossplane 2."""
    wanted = objects.field(composition, "spec", "compositeTypeRef")
    kind = {key: str(objects.field(wanted, key)) for key in ("apiVersion", "kind")}
    if (found := find(kind, xrds)) is None:
        raise UserError(
            f"--xrd does not define"
            f" {kind['kind']} of {kind['apiVersion']}; give this Composition's XRD",
            composition.where("spec", "compositeTypeRef"),
        )
    return found.schema(kind["apiVersion"]), found.scope != "LegacyCluster"


def _spec(
    composition: Manifest,
    xrds: Sequence[Manifest],
    comments: Comments,
    result: Migrated,
    is_inline: bool,
) -> dict[str, Any]:
    spec = composition["spec"]
    is_legacy = legacy.has_resources(spec)
    steps: list[Any] = legacy.pipeline(spec) if is_legacy else list(written_steps(composition))
    schema, is_v2 = _of_xrd(composition, xrds) if xrds else (None, None)
    if is_v2 is None and (is_legacy or spec.get("writeConnectionSecretsToNamespace")):
        is_v2 = False
    inputs = [objects.field(step, "input") for step in steps]
    places = [index for index, given in enumerate(inputs) if patches.is_input(given)]
    for index in places:
        earlier = json.dumps(inputs[:index])
        setting = Setting(schema, is_v2, is_legacy, index == len(steps) - 1, earlier)
        translation = translate(inputs[index], setting, comments)
        result.notices += translation.notices
        result.texts += translation.template, translation.helpers
        source: dict[str, Any] = {}
        if not is_inline:
            names = [objects.field(composition, "metadata", "name")]
            folder = _folder(names + [steps[index].get("step")] * (len(places) > 1), result)
            result.files[f"{TEMPLATES}/{folder}/resources.yml"] = translation.template
            if translation.helpers:
                result.files[f"{TEMPLATES}/{folder}/{HELPERS}"] = translation.helpers
            source = {"source": "FileSystem", "fileSystem": {"dirPath": f"{MOUNT}/{folder}"}}
        ours = {"functionRef": {"name": FUNCTION}, "input": translation.input(**source)}
        steps[index] = {**steps[index], **ours}
    if not is_legacy:
        return {**spec, "pipeline": steps}
    steps[-1]["step"] = "ytt"
    result.notices += _legacy_notices(spec, steps)
    kept = {key: value for key, value in spec.items() if key not in legacy.FIELDS}
    return {**kept, "mode": "Pipeline", "pipeline": steps}


def _folder(names: list[Any], result: Migrated) -> str:
    """A name that is safe in a path, and that no other step has."""
    folder = "-".join(re.findall(r"\w[\w.]*", " ".join(map(str, names)))) or "step"
    while f"{TEMPLATES}/{folder}/resources.yml" in result.files:
        folder += "-2"
    return folder


def _legacy_notices(spec: Manifest, steps: list[Any]) -> list[str]:
    notices = []
    if names := legacy.unnamed(spec):
        notices.append(
            f"{spec.where('resources')}: resources with no name are now called {some(names)}."
            " If XRs exist, first give them those names in the old Composition and apply it,"
            " since a pipeline knows an object only by its resource's name"
        )
    for resource in spec["resources"]:
        if objects.field(resource, "base", "metadata", "name"):
            notices.append(
                f"{resource.where('base', 'metadata', 'name')}: in a pipeline, the object of each"
                " new XR gets this name unless a patch sets another; remove it for generated names"
            )
    if len(steps) > 1:
        function = steps[0]["functionRef"]["name"]
        notices.append(f"{spec.where('environment')}: install {function}, which now selects it")
    return notices
