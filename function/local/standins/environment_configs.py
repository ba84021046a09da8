"""function-environment-configs: merges EnvironmentConfigs into the pipeline's environment.

It follows the schema of that function's input, and what v0.9.3 is seen to do. `make e2e` compares
the two.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from itertools import combinations
from typing import Any, Literal

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from pydantic import BaseModel, ConfigDict, field_validator, model_validator

from function.compose.protocol import structs
from function.compose.protocol.request import ENVIRONMENT
from function.errors import UserError
from function.kube.fieldpath import lookup, parse_path
from function.kube.objects import Object, identity, merged
from function.local.state import to_struct
from function.manifests.reader import Manifest, check

_CONFIG = {"api_version": "apiextensions.crossplane.io/v1beta1", "kind": "EnvironmentConfig"}
TYPE = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=True)

    @field_validator("valueFromFieldPath", "sortByFieldPath", "toFieldPath", check_fields=False)
    @classmethod
    def _is_path(cls, path: str) -> str:
        parse_path(path)
        return path


class _Label(_Model):
    key: str
    type: Literal["FromCompositeFieldPath", "FromEnvironmentFieldPath", "Value"] = (
        "FromCompositeFieldPath"
    )
    value: str | None = None
    valueFromFieldPath: str = ""
    fromFieldPathPolicy: Literal["Required", "Optional"] = "Required"

    @model_validator(mode="after")
    def _has_source(self) -> _Label:
        if self.type == "Value" and self.value is None:
            raise ValueError("a label of type Value needs a value")
        if self.type != "Value" and not self.valueFromFieldPath:
            raise ValueError(f"a label of type {self.type} needs a valueFromFieldPath")
        return self


class _Selector(_Model):
    matchLabels: list[_Label] = []
    mode: Literal["Single", "Multiple"] = "Single"
    minMatch: int = 0
    maxMatch: int | None = None
    sortByFieldPath: str = "metadata.name"


class _Name(_Model):
    name: str


class _Source(_Model):
    type: Literal["Reference", "Selector"] = "Reference"
    ref: _Name | None = None
    selector: _Selector | None = None
    toFieldPath: str = ""

    @model_validator(mode="after")
    def _is_complete(self) -> _Source:
        needed = "ref" if self.type == "Reference" else "selector"
        if getattr(self, needed) is None:
            raise ValueError(f"an entry of type {self.type} needs a {needed}")
        if self.toFieldPath and any(key.isdecimal() for key in parse_path(self.toFieldPath)):
            raise ValueError("toFieldPath has an array's index")
        return self


class _Policy(_Model):
    resolution: Literal["Required", "Optional"] = "Required"


class _Spec(_Model):
    defaultData: dict[str, Any] = {}
    environmentConfigs: list[_Source] | None = None
    policy: _Policy | None = None


class _Input(_Model):
    apiVersion: str = ""
    kind: str = ""
    metadata: dict[str, Any] = {}
    ttl: str = ""
    spec: _Spec | None = None


class _Failure(Exception):
    """What the real function answers with a Fatal result."""


def run(step_input: Manifest | None, request: Any, response: Any, given: Mapping[str, Any]) -> None:
    if ENVIRONMENT in given:
        return
    if step_input is None:
        raise UserError("the step has no input")
    spec = check(_Input, step_input).spec
    if spec is None or spec.environmentConfigs is None:
        return
    context = structs.decode(request.context)
    try:
        environment = _resolve(spec, context.get(ENVIRONMENT) or {}, request, response)
    except _Failure as failure:
        response.results.add(severity=fnv1.SEVERITY_FATAL, message=str(failure))
        return
    if environment is not None:
        if TYPE.keys().isdisjoint(environment):
            environment = environment | TYPE
        response.context = to_struct(context | {ENVIRONMENT: environment})


def _resolve(spec: _Spec, earlier: Object, request: Any, response: Any) -> Object | None:
    """None until something has arrived. So with nothing to ask for, not even defaults apply."""
    answers, entries = request.required_resources, spec.environmentConfigs or []
    environment: Object | None = None
    used: dict[int, _Source] = {}
    sources = _ask(entries, earlier, request, response)
    while sources != used and all(_key(index) in answers for index in sources):
        by_path: dict[str, Object] = {}
        for index, source in sorted(sources.items()):
            found = [structs.decode(item.resource) for item in answers[_key(index)].items]
            layers = (_data(config, source) for config in _chosen(found, source, spec))
            by_path[source.toFieldPath] = reduce(
                merged, layers, by_path.get(source.toFieldPath, {})
            )
        _check_overlap(by_path)
        environment, used = reduce(merged, [spec.defaultData, earlier, *by_path.values()]), sources
        # A label may take its value from an EnvironmentConfig that has just been merged.
        sources = used | _ask(entries, environment, request, response)
    return environment


def _check_overlap(by_path: Mapping[str, Object]) -> None:
    """The real function merges the entries of one toFieldPath in order, but the paths in any."""
    for (path, data), (other_path, other) in combinations(by_path.items(), 2):
        if merged(data, other) != merged(other, data):
            raise UserError(
                f'the EnvironmentConfigs for toFieldPath "{path}" and for "{other_path}" set the'
                " same field, and the real function lets either win by chance; keep them apart"
            )


def _key(index: int) -> str:
    return f"environment-config-{index}"


def _ask(
    sources: list[_Source], environment: Object, request: Any, response: Any
) -> dict[int, _Source]:
    """Add the requirements to the response. A selector with no label asks for nothing."""
    xr = structs.decode(request.observed.composite.resource)
    asked = {}
    for index, source in enumerate(sources):
        match: dict[str, Any]
        if source.type == "Reference":
            assert source.ref
            match = {"match_name": source.ref.name}
        else:
            assert source.selector
            if not (labels := _labels(source.selector, xr, environment)):
                continue
            match = {"match_labels": {"labels": labels}}
        selector = response.requirements.resources[_key(index)]
        selector.CopyFrom(type(selector)(**_CONFIG, **match))
        asked[index] = source
    return asked


def _labels(selector: _Selector, xr: Object, environment: Object) -> dict[str, str]:
    labels = {}
    for label in selector.matchLabels:
        value = label.value
        if label.type != "Value":
            holder = xr if label.type == "FromCompositeFieldPath" else environment
            value = lookup(holder, parse_path(label.valueFromFieldPath))
        if isinstance(value, str):
            labels[label.key] = value
        elif label.fromFieldPathPolicy == "Required":
            raise _Failure(f"the label {label.key} needs a string at {label.valueFromFieldPath}")
    return labels


def _chosen(found: list[Object], source: _Source, spec: _Spec) -> list[Object]:
    advice = (
        "; give EnvironmentConfigs with --required-resources, or in a case as requiredResources"
    )
    if source.type == "Reference":
        assert source.ref
        if not found and not (spec.policy and spec.policy.resolution == "Optional"):
            raise _Failure(f'there is no EnvironmentConfig named "{source.ref.name}"{advice}')
        return found
    selector = source.selector
    assert selector
    keys = ", ".join(label.key for label in selector.matchLabels)
    matched = f"the selector on {keys} matches {len(found)} EnvironmentConfigs"
    if selector.mode == "Single":
        if len(found) != 1:
            raise _Failure(f"{matched}, and needs exactly 1{advice * (not found)}")
        return found
    if len(found) < selector.minMatch:
        raise _Failure(f"{matched}, and needs at least {selector.minMatch}{advice}")
    return _sorted(found, selector.sortByFieldPath)[: selector.maxMatch]


def _sorted(found: list[Object], path: str) -> list[Object]:
    """One that lacks the field sorts as an empty string, or as zero."""
    values = [lookup(config, parse_path(path)) for config in found]
    present = [value for value in values if value is not None]
    if all(type(value) is str for value in present):
        keys = [value or "" for value in values]
    elif all(type(value) in (int, float) for value in present):
        keys = [value or 0 for value in values]
    else:
        raise _Failure(f"cannot sort by {path}, which must hold only strings or only numbers")
    return [found[index] for index in sorted(range(len(found)), key=keys.__getitem__)]


def _data(config: Object, source: _Source) -> Object:
    if "data" not in config:
        raise _Failure(f'the EnvironmentConfig "{identity(config).name}" has no data')
    data: Object = config["data"] or {}
    for key in reversed(parse_path(source.toFieldPath)) if source.toFieldPath else ():
        data = {key: data}
    return data
