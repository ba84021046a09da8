"""The operator's overrides: reading their file, and telling an XR's owner when one wins."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function import ytt
from function.compose.config import Override
from function.compose.errors import ComposeError
from function.compose.observed.shared_condition import SharedCondition
from function.compose.protocol.request import Composite, Request
from function.compose.protocol.response import Response
from function.compose.redaction import Redactor
from function.compose.sources.assemble import clean_text
from function.compose.step.input import Model, Name, validate
from function.compose.values.layers import Layer, clean, leaves
from function.kube.fieldpath import format_path, parse_path
from function.validation import describe_type
from function.ytt.inputs import File, Values

CONDITION = "OverrideValuesInUse"
_VARIABLE = re.compile(r"\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})", re.ASCII)


class _Entry(Model):
    group: Name
    version: Name
    kind: Name
    override_values: dict[str, Any]
    show_values: bool = False


def load_overrides(path: str, environ: Mapping[str, str]) -> tuple[Override, ...]:
    """Raises ComposeError, with a message of one line."""
    try:
        entries = _render(Path(path), environ)
        return tuple(_parse(entry, number, environ) for number, entry in enumerate(entries, 1))
    except OSError as error:
        raise ComposeError(f"cannot read --overrides {path}: {error.strerror}") from None
    except ytt.Error as error:
        where = f"line {error.position.line}: " if error.position else ""
        reason = where + error.message
    except ComposeError as error:
        reason = str(error)
    raise ComposeError(f"--overrides {path}: {' '.join(reason.split())}")


def overrides_for(xr: Composite | None, overrides: Sequence[Override]) -> list[Override]:
    if xr is None:
        return []
    return [o for o in overrides if (f"{o.group}/{o.version}", o.kind) == (xr.api_version, xr.kind)]


def override_layer(overrides: Sequence[Override]) -> Layer:
    data: dict[str, Any] = {}
    for override in overrides:
        for (*parents, key), value in override.values:
            level = data
            for parent in parents:
                if not isinstance(level.get(parent), dict):
                    level[parent] = {}
                level = level[parent]
            level[key] = clean(value)
    return Layer("Overrides", "--overrides", (), clean(data))


def report_overrides(
    overrides: Sequence[Override], layers: Sequence[Layer], request: Request, response: Response
) -> None:
    """A standing event would crowd out the XR's others, so one goes out only on a change."""
    if not overrides and not request.condition(CONDITION):
        return
    condition = SharedCondition(request, CONDITION, ("Overridden", "NotOverridden"))
    notes = sorted({*condition.earlier_items, *_beaten(overrides, layers)})
    message = ""
    if notes:
        message = "The operator's overrides replace " + ", ".join(notes)
        message = Redactor(request, response).text(message)  # as the observed one is
    if condition.set(response, message, notes):
        response.warn(CONDITION, message, fnv1.TARGET_COMPOSITE_AND_CLAIM)


def _beaten(overrides: Sequence[Override], layers: Sequence[Layer]) -> set[str]:
    forced = {
        path: (value, override.show_values)
        for override in overrides
        for path, value in override.values
    }
    return {
        format_path((*layer.origin, *path)) + (f" (with {json.dumps(value)})" if show else "")
        for path, (value, show) in forced.items()
        for layer in layers
        if layer.source == "Composite" and value != {} and _differs(layer.data, path, value)
    }


def _differs(data: Any, path: tuple[str, ...], value: Any) -> bool:
    for key in path:
        if isinstance(data, dict):
            data = data.get(key)
        else:
            return data is not None
    return data is not None and data != value


def _render(path: Path, environ: Mapping[str, str]) -> list[Any]:
    content = clean_text("overrides.yml", path.read_bytes())
    env = {name: value.encode(errors="replace").decode() for name, value in environ.items()}
    program = ytt.compile([File(path.name, content, "yaml-template")])
    documents = [document.data for document in program.run([Values({"env": env})]).documents]
    for document in documents:
        if not isinstance(document, list):
            raise ComposeError(
                "it must be a list of {group, version, kind, overrideValues}, "
                f"not {describe_type(document)}"
            )
    return [entry for document in documents for entry in document]


def _parse(data: Any, number: int, environ: Mapping[str, str]) -> Override:
    try:
        entry = validate(_Entry, data)
        values = [
            ((*parse_path(dotted), *below[1:]), leaf)
            for dotted, value in entry.override_values.items()
            for below, leaf in leaves(clean({dotted: _expand(value, environ)}))
        ]
    except (ComposeError, ValueError) as error:
        raise ComposeError(f"entry {number}: {error}") from None
    return Override(entry.group, entry.version, entry.kind, tuple(values), entry.show_values)


def _expand(value: Any, environ: Mapping[str, str]) -> Any:
    def substitute(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if name and name not in environ:
            raise ComposeError(f"${name} is not set; set it, or write $$ for a dollar sign")
        return environ[name] if name else "$"

    if isinstance(value, dict):
        return {key: _expand(item, environ) for key, item in value.items()}
    if isinstance(value, list):
        return [_expand(item, environ) for item in value]
    return _VARIABLE.sub(substitute, value) if isinstance(value, str) else value
