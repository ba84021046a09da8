"""Writes an XR's OpenAPI schema as a `#@data/values-schema` that takes every XR that it takes.

    size: {type: integer, minimum: 1, multipleOf: 2}    #! Only the XRD checks multipleOf: 2
                                                        #@schema/nullable
                                                        #@schema/validation min=1
                                                        size: 0

A field that an XR may leave out, and that has no default, is None.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from function.kube.definitions import EMPTY, PRESERVE, SCALAR_TYPES
from function.kube.objects import same
from function.manifests import writer
from function.patches.code import literal
from function.xrd.openapi import Schema, is_free, sayable_rules

_WORD = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_./]*")
# These keywords refuse nothing, or become something other than a rule.
_NO_RULES = {
    *("type", "title", "description", "example", "externalDocs", "default", "nullable"),
    *("properties", "required", "items", "additionalProperties", PRESERVE),
    *("x-kubernetes-map-type", "x-kubernetes-int-or-string"),
}
_HARMLESS = [("format", "int64"), ("format", "double"), ("x-kubernetes-list-type", "atomic")]
_MATCHES = """\
#@ load("@ytt:regexp", "regexp")

#@ def matches(pattern):
#@   return ("a match for " + pattern, lambda text: regexp.match(pattern, text))
#@ end

"""


def values_schema(spec: Schema, machinery: Collection[str]) -> str:
    """`machinery` names the fields that Crossplane defines, whatever `spec` says of them."""
    fields = dict(spec.get("properties") or {})
    is_open = is_free({"type": "object"} | spec)
    lines = list(_unchecked(spec, ()))
    if is_open and fields:
        lines.append("#! The XRD also takes keys that it does not declare, which ytt refuses.")
        lines.append("#! Declare them here, or set ignoreUndeclared on the Composite layer.")
    elif is_open:
        lines.append("#! The XRD takes any keys.")
    lines += ["#@data/values-schema", *_notes(spec, typed=False)]
    lines += ["---"] if fields else [*["#@schema/type any=True"] * is_open, "--- {}"]
    for key, child in fields.items():
        if key in machinery:
            lines += ["#! Crossplane defines this field.", "#@schema/type any=True"]
            lines.append(f"{key}: null")
        else:
            lines += _node(f"{_scalar(key)}:", child, key in (spec.get("required") or ()))
    has_pattern = any(line.lstrip().startswith("#@schema/validation matches(") for line in lines)
    return _MATCHES * has_pattern + "".join(f"{line}\n" for line in lines)


def _node(head: str, schema: Schema, is_required: bool) -> Iterator[str]:
    """A map's key, or with the head `-` an array's item, with its annotations and its value."""
    is_item, is_any, kind = head == "-", is_free(schema), schema.get("type")
    default = None if is_item else schema.get("default")
    is_needed = is_required and default is None and not schema.get("nullable") and not is_item
    if is_any:
        yield f"#! {_why_free(schema)}"
    elif is_needed and kind == "object":
        yield "#! Only the XRD checks that an XR sets this map."
    if default is not None and (reason := _why_no_default(schema, default)):
        yield f"#! Only the XRD gives the default {_shown(default)}: {reason}."
        default = None
    rules = sayable_rules(schema)
    yield from _unchecked(schema, rules)
    yield from _notes(schema, typed=not is_any)

    is_given = default is not None or is_item or (is_needed and kind == "object" and not is_any)
    is_nullable = not is_given or bool(schema.get("nullable"))
    if is_any:
        yield "#@schema/type any=True"
    elif is_nullable:
        yield "#@schema/nullable"
    is_inline = kind in SCALAR_TYPES and not is_nullable and not is_any
    is_implied = (isinstance(default, dict) or default == []) and not is_nullable and not is_any
    if default is not None and not is_inline and not is_implied:
        yield f"#@schema/default {literal(default)}"
    if arguments := _arguments(schema, rules, not_null=is_needed and not is_given):
        yield f"#@schema/validation {arguments}"

    if is_any:
        yield f"{head} null"
    elif kind == "array":
        # The usual style indents an array's items only within another array.
        yield head
        yield from ("  " * is_item + line for line in _node("-", schema["items"], False))
    elif kind == "object":
        yield head if schema.get("properties") else f"{head} {{}}"
        for key, child in (schema.get("properties") or {}).items():
            lines = _node(f"{_scalar(key)}:", child, key in (schema.get("required") or ()))
            yield from (f"  {line}" for line in lines)
    else:
        value: Any = EMPTY[str(kind)] if default is None else default
        yield f"{head} {_scalar(float(value) if kind == 'number' else value)}"


def _why_free(schema: Schema) -> str:
    if schema.get("x-kubernetes-int-or-string"):
        return "An integer or a string, which ytt's schema cannot say."
    if schema.get("type") != "object":
        return f"The XRD takes any {'array' if schema.get('type') == 'array' else 'value'}."
    text = "A map with free keys, which ytt's schema cannot say."
    values = schema.get("additionalProperties")
    if isinstance(values, dict) and isinstance(values.get("type"), str):
        text += f" Its values are of the type {_scalar(values['type'])}."
    inner = values.get("properties") if isinstance(values, dict) else None
    for subject, keys in ("The XRD declares", schema.get("properties")), ("Each has", inner):
        if isinstance(keys, dict) and keys:
            text += f" {subject} the keys {', '.join(map(_scalar, keys))}."
    return text


def _why_no_default(schema: Schema, default: Any) -> str | None:
    if not _fits(default, schema):
        return "it does not fit the field's type"
    if _adds_keys(default, schema):
        return "ytt would merge it into a map that an XR sets"
    return None


def _adds_keys(default: Any, schema: Schema) -> bool:
    """Whether a map's default says more than the defaults of its keys do."""
    if not isinstance(default, dict):
        return False
    fields = {} if is_free(schema) else schema.get("properties") or {}
    return any(
        key not in fields
        or not same(value, fields[key].get("default"))
        or _adds_keys(value, fields[key])
        for key, value in default.items()
    )


def _fits(value: Any, schema: Schema) -> bool:
    if is_free(schema):
        return True
    if value is None:
        return bool(schema.get("nullable"))
    if schema["type"] == "array":
        return isinstance(value, list) and all(_fits(item, schema["items"]) for item in value)
    if schema["type"] == "object":
        fields = schema.get("properties") or {}
        return isinstance(value, dict) and all(
            key in fields and _fits(item, fields[key]) for key, item in value.items()
        )
    return type(value) in SCALAR_TYPES[schema["type"]]


def _unchecked(schema: Schema, said: Collection[str]) -> Iterator[str]:
    for keyword, value in schema.items():
        if value in (None, False, []) and type(value) not in (int, float):
            continue
        if keyword == "x-kubernetes-validations" and isinstance(value, list):
            for rule in value:
                text = rule.get("rule") if isinstance(rule, dict) else rule
                yield f"#! Only the XRD checks the rule {_one_line(' '.join(str(text).split()))}"
        elif keyword not in (*_NO_RULES, *said) and (keyword, value) not in _HARMLESS:
            yield f"#! Only the XRD checks {_one_line(keyword)}: {_shown(value)}"


def _notes(schema: Schema, typed: bool) -> Iterator[str]:
    for keyword, name in ("title", "title"), ("description", "desc"):
        if schema.get(keyword):
            yield f"#@schema/{name} {literal(schema[keyword])}"
    if typed and (example := schema.get("example")) is not None and _fits(example, schema):
        yield f'#@schema/examples ("An example", {literal(example)})'


def _arguments(schema: Schema, rules: dict[str, str], not_null: bool) -> str:
    arguments: list[str] = []
    for keyword, name in rules.items():
        value = schema[keyword]
        if keyword == "pattern":
            arguments.insert(0, f"{name}({literal(value)})")
        else:
            value = [each for each in value if each is not None] if keyword == "enum" else value
            arguments.append(f"{name}={literal(value)}")
    return ", ".join(arguments + ["not_null=True"] * not_null)


def _scalar(value: Any) -> str:
    """As YAML, on one line. A float keeps its point, from which ytt takes the type."""
    if isinstance(value, str) and _WORD.fullmatch(value):
        return writer.dump(value, fold=False).partition("\n")[0]
    return _shown(value)


def _shown(value: Any) -> str:
    return _one_line(json.dumps(value, ensure_ascii=False))


def _one_line(text: str) -> str:
    return "".join(each if each.isprintable() else f"\\U{ord(each):08x}" for each in text)
