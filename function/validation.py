"""The base of what users write in YAML, and the wording of its mistakes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from function.compose.errors import ComposeError, did_you_mean
from function.compose.fieldpath import format_path

_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "dict_type": "a map",
    "model_type": "a map",
    "list_type": "an array",
}
_FOUND = {str: "a string", bool: "a boolean", dict: "a map", list: "an array", type(None): "null"}


class Model(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", strict=True, frozen=True, defer_build=True
    )


M = TypeVar("M", bound=Model)


def validate(model: type[M], data: Any) -> M:
    """Raises one error that names every mistake."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        mistakes = (_describe(model, details) for details in error.errors())
        raise ComposeError("; ".join(mistakes)) from None


def describe_type(value: Any) -> str:
    return next((name for kind, name in _FOUND.items() if isinstance(value, kind)), "a number")


def _describe(model: type[Model], error: ErrorDetails) -> str:
    where, kind, found = format_path(error["loc"]), error["type"], error["input"]
    if kind == "extra_forbidden":
        *parents, name = error["loc"]
        known = _field_names(model, parents)
        advice = did_you_mean(str(name), known) or f" (the fields are {', '.join(known)})"
        return f"unknown field {where}{advice}"
    if kind == "missing":
        return f"{where} is required"
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        advice = did_you_mean(str(found), expected.split("'")[1::2])
        return f"{where} must be {expected}{advice}"
    if kind == "string_too_short":
        return f"{where} must not be empty"
    if kind in _EXPECTED:
        return f"{where or 'it'} must be {_EXPECTED[kind]}, not {describe_type(found)}"
    reason = error["msg"].removeprefix("Value error, ")
    return f"{where}: {reason}" if where else reason


def _field_names(model: type[Model], location: list[str | int]) -> list[str]:
    """The fields of the model that stands at a location. Keys of maps and arrays are passed by."""
    steps = iter(location)
    for step in steps:
        annotation = next(f.annotation for f in model.model_fields.values() if f.alias == step)
        model, containers = next(_models_in(annotation))
        for _ in range(containers):
            next(steps)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any, containers: int = 0) -> Iterator[tuple[type[Model], int]]:
    arguments = get_args(annotation)
    if not arguments and isinstance(annotation, type) and issubclass(annotation, Model):
        yield annotation, containers
    is_container = getattr(annotation, "__origin__", None) in (dict, list)
    for argument in arguments:
        yield from _models_in(argument, containers + is_container)
