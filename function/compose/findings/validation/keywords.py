"""The part of a schema that is JSON Schema: types, enums, bounds, patterns and required fields."""

from __future__ import annotations

import datetime
import ipaddress
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple, NoReturn

import jsonschema_rs

from function.compose.findings.validation.fields import ANYTHING, Field, read_field
from function.compose.findings.validation.problems import Path, Problem, show
from function.patterns import compile_pattern
from function.validation import describe_type
from function.wording import nearest, question, some

_BASE64 = r"(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:.\d+)?(?:z|[+-]\d\d:\d\d)"
_UUID = "-?".join(f"[0-9a-f]{{{count}}}" for count in (8, 4, 4, 4, 12))
_QUANTITY = r"\s*(?=\S)[+-]?\d*\.?\d*(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?\s*"


class Format(NamedTuple):
    passes: Callable[[str], bool]
    description: str
    remedy: str = "correct it"


def _matches(pattern: str) -> Callable[[str], bool]:
    return lambda text: re.fullmatch(pattern, text, re.DOTALL) is not None


def _parses(parse: Callable[[str], object]) -> Callable[[str], bool]:
    def passes(text: str) -> bool:
        try:
            return bool(parse(text))
        except ValueError:
            return False

    return passes


def _date(text: str) -> object:
    return re.fullmatch(r"\d{4}-\d\d-\d\d", text) and datetime.date.fromisoformat(text)


def _date_time(text: str) -> object:
    date, time, *_ = text.lower().split("t")
    return _date(date) and re.fullmatch(_TIME, time)


def _unpadded(address: str) -> str:
    """Kubernetes still takes 010.0.0.1."""
    return re.sub(r"\b0+(?=\w)", "", address)


_DATE_TIME = Format(_parses(_date_time), "a time such as 2030-01-31T12:00:00Z")
_ENCODE = "encode it with @ytt:base64"
FORMATS = {
    "byte": Format(_matches(f"(?=.){_BASE64}"), "base64", _ENCODE),
    "date": Format(_parses(_date), "a date such as 2030-01-31"),
    "date-time": _DATE_TIME,
    "datetime": _DATE_TIME,
    "duration": Format(_matches(r"[+-]?0|.*\d\.?\s*[^\W\d].*"), "a duration such as 90s"),
    "ipv4": Format(
        _parses(lambda text: "." in text and ipaddress.ip_address(_unpadded(text))),
        "an IPv4 address",
    ),
    "ipv6": Format(_parses(ipaddress.IPv6Address), "an IPv6 address"),
    "cidr": Format(
        _parses(lambda text: "/" in text and ipaddress.ip_interface(_unpadded(text))),
        "a CIDR such as 10.0.0.0/16",
    ),
    "uuid": Format(_matches(f"(?i){_UUID}"), "a UUID"),
    "uri": Format(_matches(r"\*|/.*|[A-Za-z][A-Za-z0-9+.-]*:.*"), "a URI"),
    "email": Format(_matches(".+@.+"), "an email address"),
    # These two are what Go's own types read, in the built-in kinds.
    "go-bytes": Format(
        lambda text: re.fullmatch(_BASE64, re.sub("[\r\n]", "", text)) is not None,
        "base64",
        _ENCODE,
    ),
    "go-quantity": Format(_matches(_QUANTITY), "a quantity such as 500m or 1Gi"),
}


_BOUNDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have a length of at least {}",
    "maxLength": "must have a length of at most {}",
    "minItems": "must have a length of at least {}",
    "maxItems": "must have a length of at most {}",
    "minProperties": "must have at least {} of its fields set",
    "maxProperties": "must have at most {} of its fields set",
}
_TYPES = {
    "string": "a string",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
    "object": "a map",
    "array": "an array",
}
_FORMS = {"oneOf": "exactly one", "anyOf": "at least one"}
_LISTED_VALUES = 20


class _Pattern:
    """The API server's patterns are RE2's, which differ from JSON Schema's."""

    def __init__(self, parent_schema: Any, value: str, schema_path: Any) -> None:
        self._search = compile_pattern(value).search

    def validate(self, instance: Any) -> None:
        if isinstance(instance, str) and not self._search(instance):
            raise ValueError


class Keywords:
    """Raises ValueError for a schema that is not valid."""

    def __init__(self, root: Field) -> None:
        self._schema = _translate(root)
        self._validator = jsonschema_rs.Draft7Validator(
            self._schema,
            formats={name: each.passes for name, each in FORMATS.items()},
            validate_formats=True,
            keywords={"re2": _Pattern},
            retriever=_refuse_to_fetch,
        )

    def problems(self, data: Any) -> Iterator[Problem]:
        if self._validator.is_valid(data):
            return
        for error in self._validator.iter_errors(data):
            path, value = _follow(data, error.instance_path)
            schema = _follow(self._schema, error.schema_path[:-1])[1]
            yield from _word(str(error.schema_path[-1]), schema, path, value)


def _refuse_to_fetch(uri: str) -> NoReturn:
    """The library would otherwise read a URL or a file."""
    raise ValueError(f"it refers to {uri}")


def _translate(at: Field) -> dict[str, Any]:
    result = _constraints(at.schema)
    if at.is_built_in:
        _as_go_reads_it(at, result)
    result["required"] = at.required
    result["properties"] = {key: _translate(below) for key, below in at.properties.items()}
    if at.others and at.others is not ANYTHING:
        result["additionalProperties"] = _translate(at.others)
    if at.items:
        items = result["items"] = _translate(at.items)
        if "enum" in items:  # An empty item is not an unset one.
            items["enum"] = at.items.schema["enum"]
    # `not: {}` is how a schema forbids a field.
    return {key: value for key, value in result.items() if value not in ([], {}) or key == "not"}


def _constraints(schema: Mapping[str, Any]) -> dict[str, Any]:
    """Only keywords that we know go to the library, so that it never follows a `$ref`."""
    result = {key: schema[key] for key in (*_BOUNDS, "enum") if schema.get(key) is not None}
    for bound in "minimum", "maximum":
        exclusive = "exclusive" + bound.title()
        if result.pop(exclusive, False) and bound in result:
            result[exclusive] = result.pop(bound)
    if schema.get("x-kubernetes-int-or-string"):
        result["type"] = ["integer", "string"]
    elif schema.get("type"):
        result["type"] = [schema["type"]]
    if schema.get("nullable") and "type" in result:
        result["type"].append("null")
    if schema.get("pattern"):
        result["re2"] = schema["pattern"]
    if schema.get("format") in FORMATS:
        result["format"] = schema["format"]
    for key in "allOf", "anyOf", "oneOf":
        forms = [_translate(read_field(form)) for form in schema.get(key) or ()]
        if forms and all(form.keys() == {"type"} for form in forms):
            result.setdefault("type", [name for form in forms for name in form["type"]])
        elif forms:
            result[key] = forms
    if "not" in schema:
        result["not"] = _translate(read_field(schema["not"]))
    return result


def _as_go_reads_it(at: Field, result: dict[str, Any]) -> None:
    if "enum" in result:
        result["enum"] = [*result["enum"], "", None]
    if result.get("format") == "byte":
        result["format"] = "go-bytes"
    if set(result.get("type", ())) == {"string", "number"}:
        result["format"] = "go-quantity"
    if at.schema.get("format") == "int32" or set(result.get("type", ())) == {"string", "integer"}:
        result |= {"minimum": -(2**31), "maximum": 2**31 - 1}


def _follow(value: Any, steps: list[str | int]) -> tuple[Path, Any]:
    """The library gives a key such as "80" as a number."""
    path: list[str | int] = []
    for step in steps:
        path.append(int(step) if isinstance(value, list) else str(step))
        value = value[path[-1]]
    return tuple(path), value


def _word(keyword: str, schema: dict[str, Any], path: Path, value: Any) -> Iterator[Problem]:
    wanted = schema.get(keyword)
    if keyword == "required":
        for key in (key for key in schema[keyword] if key not in value):
            yield Problem("missing", (*path, key), "is required", "set it, and not to None")
    elif keyword == "type":
        yield _wrong_type(schema["type"], path, value)
    elif keyword == "enum":
        yield _not_in_enum(schema["enum"], path, value)
    elif keyword == "format":
        described = FORMATS[schema["format"]]
        yield Problem("value", path, f"must be {described.description}", described.remedy, value)
    elif keyword == "re2":
        yield Problem("value", path, f"must match {wanted}", "correct it", value)
    elif keyword in _BOUNDS:
        text = "must not be empty" if keyword.startswith("minL") and wanted == 1 else ""
        yield Problem("value", path, text or _BOUNDS[keyword].format(wanted), "correct it", value)
    elif keyword in _FORMS and all("required" in form for form in schema[keyword]):
        choices = ", ".join(" with ".join(form["required"]) for form in schema[keyword])
        yield Problem("rule", path, f"must have {_FORMS[keyword]} of {choices}", "choose", value)
    else:
        text = f"does not fit the schema's {keyword}"
        yield Problem("rule", path, text, "compare it with the schema", value)


def _wrong_type(types: list[str], path: Path, value: Any) -> Problem:
    wanted = " or ".join(_TYPES[name] for name in types if name != "null")
    remedy = "correct it"
    if value is None:
        remedy = "leave it out"
    elif "array" in types:
        remedy = 'begin each item with "- "'
    elif "string" in types and not isinstance(value, dict | list):
        remedy = "quote it, or use str()"
    elif isinstance(value, str) and "object" not in types:
        remedy = "write it without quotes, or convert it"
    found = "a fraction" if isinstance(value, float) else describe_type(value)
    return Problem("type", path, f"must be {wanted}, not {found}", remedy, value)


def _not_in_enum(enum: list[Any], path: Path, value: Any) -> Problem:
    choices = [choice for choice in enum if choice not in ("", None)]
    listed = some([show(choice) for choice in choices], _LISTED_VALUES)
    close = nearest(str(value), [choice for choice in choices if isinstance(choice, str)])
    remedy = question(str(value), close, "use one of those")
    return Problem("enum", path, f"must be one of {listed}", remedy, value)
