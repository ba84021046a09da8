"""The layers of data.values: gathering them, and saying which gave what."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from function import ytt
from function.compose.engines.base import Schema
from function.compose.errors import Cause, ComposeError, Stop
from function.compose.outcome import ExplainedValue
from function.compose.protocol import structs
from function.compose.protocol.request import Composite, Request
from function.compose.step.input import Input, ValuesLayer
from function.compose.step.requirements import Lookups
from function.kube.fieldpath import format_path, lookup, parse_path
from function.kube.objects import identity
from function.validation import describe_type

CROSSPLANE_FIELDS = frozenset(
    {
        "claimRef",
        "compositionRef",
        "compositionRevisionRef",
        "compositionRevisionSelector",
        "compositionSelector",
        "compositionUpdatePolicy",
        "crossplane",
        "environmentConfigRefs",
        "publishConnectionDetailsTo",
        "resourceRefs",
        "writeConnectionSecretToRef",
    }
)
_ENVIRONMENT = ValuesLayer.model_construct(source="Environment")
_COMPOSITE = ValuesLayer.model_construct(source="Composite")
_TEMPLATES = "templates"


class Layer(NamedTuple):
    """`origin` is the path at which the layer's owner wrote `data`."""

    source: str
    name: str
    origin: tuple[str, ...]

    data: dict[str, Any] | None
    """None if its source gave nothing. It keeps its place, as a doubt may be why."""

    schema: Schema | None = None
    """That of `data.values`, for a layer that has the setting `ignoreUndeclared`."""

    requirement: str = ""


def as_values(layers: Sequence[Layer]) -> list[ytt.Values]:
    return [ytt.Values(layer.data, layer.name) for layer in layers if layer.data is not None]


def check_layers(step: Input, request: Request) -> None:
    if step.values is None:
        return
    has_composite = any(layer.source == "Composite" for layer in step.values)
    if request.xr is None and has_composite:
        raise ComposeError("values: an Operation has no XR; remove the Composite layer")
    if request.xr is not None and not has_composite:
        raise ComposeError(
            "values: a given list is complete, so it must place {source: Composite}; "
            "without it the XR's spec would be ignored"
        )


def gather_layers(
    step: Input, request: Request, lookups: Lookups, schema: Schema | None
) -> list[Layer]:
    """Lowest first."""
    default = [_ENVIRONMENT, _COMPOSITE] if request.xr else [_ENVIRONMENT]
    given = default if step.values is None else step.values
    found = [
        (index, layer)
        for index, settings in enumerate(given)
        for layer in _read(settings, request, lookups, schema)
    ]
    counts = Counter(layer.name for _, layer in found) if step.values else {}
    return [
        layer._replace(name=f"{layer.name} (values[{index}])")
        if counts.get(layer.name, 1) > 1
        else layer
        for index, layer in found
    ]


def refusal(failures: Sequence[ytt.Failure], layers: Sequence[Layer]) -> ComposeError:
    by_name = {layer.name: layer for layer in layers}
    # What no layer set is for the XR's owner to set.
    xr_origin = next((layer.origin for layer in layers if layer.source == "Composite"), ())
    causes = []
    for failure in failures:
        layer = by_name.get(failure.layer or "")
        path = (*(layer.origin if layer else xr_origin), *failure.path)
        who = f"from the layer {layer.name}" if layer else "not set, so the templates' default"
        text = f"{format_path(path) or 'data.values'} ({who}): {failure.message}"
        causes.append(Cause(text, value=path, advice=failure.message))
    lines = ["invalid values:", *(f"- {each.text}" for each in causes)]
    if any(_is_undeclared(each.path, by_name.get(each.layer or "")) for each in failures):
        lines.append("Declare an unknown key in the schema, or set ignoreUndeclared on its layer.")
    return ComposeError("\n".join(lines)).at(Stop(tuple(causes)))


def _is_undeclared(path: Sequence[str | int], layer: Layer | None) -> bool:
    schema = layer.schema if layer else None
    for key in path:
        if schema is None:
            break
        if "properties" in schema and key not in schema["properties"]:
            return True
        schema = schema["properties"][key] if "properties" in schema else schema.get("items")
    return False


def explain(final: Any, layers: Sequence[Layer]) -> Iterator[ExplainedValue]:
    """Each leaf of the final values, with the last layer that set it."""
    for path, value in leaves(final if isinstance(final, dict) else {}):
        setters = (layer.name for layer in reversed(layers) if lookup(layer.data, path) is not None)
        yield ExplainedValue(format_path(path), value, next(setters, _TEMPLATES))


def leaves(data: dict[str, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """An array is one leaf, since a layer replaces it whole."""
    for key, value in data.items():
        if isinstance(value, dict) and value:
            yield from (((key, *path), leaf) for path, leaf in leaves(value))
        else:
            yield (key,), value


def clean(value: Any, schema: Schema | None = None) -> Any:
    """Without null map entries, with sorted keys, and given a schema only what it declares."""
    if isinstance(value, dict):
        declared = schema.get("properties") if schema else None
        kept = {}
        for key in sorted(value, key=str):
            item = value[key]
            if item is not None and (declared is None or key in declared):
                kept[key] = item if type(item) is str else clean(item, declared and declared[key])
        return kept
    if isinstance(value, list):
        items = schema.get("items") if schema else None
        return [clean(item, items) for item in value]
    return (
        int(value) if type(value) is float and value.is_integer() and abs(value) < 2**63 else value
    )


def _read(
    settings: ValuesLayer, request: Request, lookups: Lookups, schema: Schema | None
) -> Iterator[Layer]:
    source = settings.source
    filter_by = schema if settings.ignore_undeclared else None
    if source == "Environment":
        if schema:
            level = request.environment_fields()
            data = clean(_pick(level, schema, if_declared=level), schema) if level else None
            yield Layer(source, source, (), data)
    elif source == "Inline":
        yield Layer(source, source, (), clean(settings.inline, filter_by), schema)
    elif source == "Composite":
        assert request.xr is not None
        path = parse_path(settings.field_path or "spec")
        data = _xr_field(request.xr, path, schema)
        yield Layer(source, source, path, clean(data, filter_by), schema)
    else:
        key, path = str(settings.requirement), parse_path(str(settings.field_path))
        for name, data in list(_requirement_fields(key, path, lookups)) or [(source, None)]:
            yield Layer(source, name, path, clean(data, filter_by), schema, key)


def _pick(level: structs.Fields, schema: Schema, if_declared: Container[str]) -> dict[str, Any]:
    """Converts a level, but of the keys `if_declared` only those that the schema declares."""
    return {
        key: structs.plain(value)
        for key, value in level.items()
        if key in schema["properties"] or key not in if_declared
    }


def _xr_field(xr: Composite, path: tuple[str, ...], schema: Schema | None) -> dict[str, Any]:
    if schema and path == ("spec",):
        return _pick(xr.spec, schema, CROSSPLANE_FIELDS)
    found = structs.at(xr.fields, path)
    if found is not None and not isinstance(found, dict):
        raise ComposeError(
            f"values: the XR's {format_path(path)} must be a map, not {describe_type(found)}"
        )
    return found or {}


def _requirement_fields(
    key: str, path: tuple[str, ...], lookups: Lookups
) -> Iterator[tuple[str, Any]]:
    objects = lookups.objects(key)
    if objects is None:
        raise ComposeError(f'values: there is no requirement "{key}"; add it to requirements')
    for found in objects:
        name = f"Requirement {identity(found)._replace(kind=key)}"
        field = lookup(found, path)
        documents = [field]
        if isinstance(field, str):
            try:
                loaded = ytt.load_yaml(field.removeprefix("\ufeff").encode(), format_path(path))
            except ytt.Error as error:
                raise ComposeError(f"values: {name} holds invalid YAML: {error}") from None
            documents = [document.data for document in loaded if document.data is not None]
        for number, data in enumerate(documents, 1):
            if not isinstance(data, dict):
                raise ComposeError(
                    f"values: {format_path(path)} of {name} must be a map or the YAML text of one, "
                    f"but it is {'not set' if data is None else describe_type(data)}"
                )
            yield (name if number == 1 else f"{name}, document {number}"), data
