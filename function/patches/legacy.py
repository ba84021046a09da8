"""`mode: Resources`, which Crossplane 2 dropped, as the pipeline that does the same."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterator
from typing import Any

from function.kube.objects import field
from function.manifests.reader import Manifest, located_copy
from function.patches import FUNCTION, GROUP

FIELDS = ("mode", "environment", "patchSets", "resources")
"""Of a Composition's spec, those that a pipeline replaces."""

STEP = "patch-and-transform"
ENVIRONMENT_FUNCTION = "function-environment-configs"
_CONVERTED = "from-mode-resources"
_INTEGER = re.compile(r"(%%)|(%[-0]*\d*)((?:\[\d+\])?)d")
_DETAIL_TYPES = {
    "value": "FromValue",
    "fromConnectionSecretKey": "FromConnectionSecretKey",
    "fromFieldPath": "FromFieldPath",
}


def has_resources(spec: Any) -> bool:
    return field(spec, "mode") in (None, "Resources") and bool(field(spec, "resources"))


def unnamed(spec: Manifest) -> list[str]:
    """The names that `pipeline` gives to resources that have none."""
    resources = enumerate(_maps(spec, "resources"))
    return [f"resource-{index}" for index, each in resources if not each.get("name")]


def pipeline(spec: Manifest) -> list[Manifest]:
    """Each part keeps its place in the file. What is malformed is left for the input's reader."""
    environment = spec.get("environment")
    given = _beside(spec, "resources", apiVersion=f"{GROUP}/v1beta1", kind="Resources")
    given.nodes = spec.nodes
    given.update({k: located_copy(spec[k]) for k in ("patchSets", "resources") if spec.get(k)})
    if patches := field(environment, "patches"):
        given["environment"] = _beside(spec, "environment", patches=located_copy(patches))
    names = iter(unnamed(spec))
    for resource in _maps(given, "resources"):
        resource["name"] = resource.get("name") or next(names)
        for base in _maps(resource, "base"):
            if base.get("metadata", {}) is None:  # The function cannot patch into a null.
                del base["metadata"]
        for detail in _maps(resource, "connectionDetails"):
            _complete_detail(detail)
        for check in _maps(resource, "readinessChecks"):
            for condition in _maps(check, "matchCondition"):
                condition.update({"type": "Ready", "status": "True"} | condition)
    for patch in _patches(given):
        _complete_patch(patch)
    steps = [_step(spec, STEP, FUNCTION, given)]
    if isinstance(environment, Manifest) and environment.keys() - {"patches"}:
        selection = copy.copy(environment)
        selection.pop("patches", None)
        api_version = "environmentconfigs.fn.crossplane.io/v1beta1"
        configs = _beside(spec, "environment", apiVersion=api_version, kind="Input", spec=selection)
        steps.insert(0, _step(spec, "environment-configs", ENVIRONMENT_FUNCTION, configs))
    return steps


def as_pipeline(composition: Manifest) -> Manifest:
    """A copy that the real function can run, and its stand-in too."""
    made, spec = copy.copy(composition), copy.copy(composition["spec"])
    made["spec"], steps = spec, pipeline(spec)
    spec.update(mode="Pipeline", pipeline=steps)
    steps[-1]["input"]["metadata"] = {"name": _CONVERTED}
    for patch in _patches(steps[-1]["input"]):
        # To the function all numbers are floats, until a transform converts them.
        formats = [each for combine in _maps(patch, "combine") for each in _maps(combine, "string")]
        for transform in _maps(patch, "transforms"):
            if transform["type"] == "convert":
                break
            formats += _maps(transform, "string")
        for each in (each for each in formats if isinstance(each.get("fmt"), str)):
            each["fmt"] = _INTEGER.sub(lambda it: it[1] or f"{it[2]}.0{it[3]}f", each["fmt"])
    return made


def is_converted(given: Manifest) -> bool:
    return bool(field(given, "metadata", "name") == _CONVERTED)


def _patches(given: Manifest) -> Iterator[Manifest]:
    for key in "environment", "patchSets", "resources":
        for holder in _maps(given, key):
            yield from _maps(holder, "patches")


def _step(spec: Manifest, name: str, function: str, given: Manifest) -> Manifest:
    return _beside(spec, "resources", step=name, functionRef={"name": function}, input=given)


def _beside(spec: Manifest, key: str, /, **fields: Any) -> Manifest:
    made = Manifest(fields)
    made.file, made.line, made.nodes = spec.file, spec.nodes[key][0].start_mark.line + 1, {}
    return made


def _maps(holder: Manifest, key: str) -> Iterator[Manifest]:
    value = holder.get(key)
    return (v for v in (value if isinstance(value, list) else [value]) if isinstance(v, Manifest))


def _complete_detail(detail: Manifest) -> None:
    """That mode went by the field that is set, whatever `type` said."""
    types = (kind for key, kind in _DETAIL_TYPES.items() if detail.get(key) is not None)
    detail["type"] = next(types, "FromConnectionSecretKey")
    if not detail.get("name") and detail["type"] == "FromConnectionSecretKey":
        detail["name"] = detail.get("fromConnectionSecretKey")


def _complete_patch(patch: Manifest) -> None:
    for policy in _maps(patch, "policy"):
        if isinstance(options := policy.pop("mergeOptions", None), dict):
            force = "" if options.get("keepMapValues") else "Force"
            append = "AppendArrays" if options.get("appendSlice") else ""
            policy["toFieldPath"] = f"{force}MergeObjects{append}"
    for transform in _maps(patch, "transforms"):
        kinds = (key for key in transform if key != "type")
        transform["type"] = transform.get("type") or next(kinds, None)
        for key, default in ("string", "Format"), ("math", "Multiply"):
            for settings in _maps(transform, key):
                settings["type"] = settings.get("type") or default
        for match in _maps(transform, "match"):
            for pattern in _maps(match, "patterns"):
                pattern["type"] = pattern.get("type") or "literal"
