"""Words pydantic's errors for someone who wrote YAML or a flag."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from function.wording import did_you_mean

Location = tuple[str | int, ...]

_EXPECTED = {
    "string_type": "a string",
    "bool_type": "true or false",
    "int_type": "a whole number",
    "dict_type": "a map",
    "model_type": "a map",
    "is_instance_of": "a map",
    "list_type": "an array",
}
_FOUND = {str: "a string", bool: "a boolean", dict: "a map", list: "an array", type(None): "null"}


class Mistake(NamedTuple):
    location: Location
    text: str

    needs_quotes: bool
    """Whether YAML read as a number or a boolean what has to be a string."""


def mistakes(
    model: type[BaseModel], error: ValidationError, name: Callable[[Location], str]
) -> list[Mistake]:
    """`name` says what to call the field at a location."""
    return [
        Mistake(
            details["loc"],
            _describe(model, details, name(details["loc"])),
            details["type"] == "string_type" and isinstance(details["input"], int | float),
        )
        for details in error.errors()
    ]


def describe_type(value: Any) -> str:
    return next((name for kind, name in _FOUND.items() if isinstance(value, kind)), "a number")


def _describe(model: type[BaseModel], error: ErrorDetails, where: str) -> str:
    kind, found = error["type"], error["input"]
    if kind == "extra_forbidden":
        *parents, name = error["loc"]
        known = _field_names(model, parents)
        listed = f" (the fields are {', '.join(known)})" if known else ""
        advice = did_you_mean(str(name), known)
        return advice.within(f"unknown field {where}{advice or listed}")
    if kind == "missing":
        return f"{where} is required"
    if kind == "literal_error":
        expected = error["ctx"]["expected"]
        advice = did_you_mean(str(found), expected.split("'")[1::2])
        return advice.within(f"{where} must be {expected}{advice}")
    if kind == "string_too_short":
        return f"{where} must not be empty"
    if kind in _EXPECTED:
        return f"{where or 'it'} must be {_EXPECTED[kind]}, not {describe_type(found)}"
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    return f"{where}: {reason}" if where else reason


def _field_names(model: type[BaseModel], location: Sequence[str | int]) -> list[str]:
    """The fields of the model that stands at a location. Keys of maps and arrays are passed by."""
    steps = iter(location)
    for step in steps:
        fields = (f for name, f in model.model_fields.items() if (f.alias or name) == step)
        inner = next((found for f in fields for found in _models_in(f.annotation)), None)
        if inner is None:
            continue  # A union adds its member's name to the location.
        model, containers = inner
        for _ in range(containers):
            next(steps, None)
    return [field.alias or name for name, field in model.model_fields.items()]


def _models_in(annotation: Any, containers: int = 0) -> Iterator[tuple[type[BaseModel], int]]:
    arguments = get_args(annotation)
    if not arguments and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation, containers
    is_container = getattr(annotation, "__origin__", None) in (dict, list)
    for argument in arguments:
        yield from _models_in(argument, containers + is_container)
