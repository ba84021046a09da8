"""Reads rendered documents as composed resources, and catches what the API server would refuse."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.engines.base import Document
from function.compose.errors import ComposeError, did_you_mean
from function.compose.protocol.encoding import encode, to_text
from function.compose.protocol.request import Composite
from function.compose.protocol.response import Resource
from function.validation import describe_type
from function.ytt.nodes import Tree

PREFIX = "ytt.fn.crossplane.io/"
NAME = PREFIX + "composition-resource-name"
READY = PREFIX + "ready"
DEPENDS_ON = PREFIX + "depends-on"
HOLD = PREFIX + "hold"

ANNOTATIONS = (NAME, READY, DEPENDS_ON, HOLD)
_READINESS = {"true": fnv1.READY_TRUE, "false": fnv1.READY_FALSE, "unspecified": 0}
_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"
_SUBDOMAIN = re.compile(rf"{_LABEL}(?:\.{_LABEL})*")
_RBAC = "rbac.authorization.k8s.io/"
_SHOWN_MISTAKES = 20
_NOTHING: dict[Any, Tree] = {}


@dataclass(slots=True)
class Composed:
    """A document that stands for a composed resource. `tree` is without our annotations."""

    name: str
    document: Document
    tree: dict[Any, Tree]
    ready: int | None = None
    depends_on: tuple[str, ...] = ()
    hold: str = ""
    earlier: Resource | None = None
    """The earlier step's resource, of which this is an overlay's edit."""


class Mistakes:
    """Collects the documents' mistakes, so that one message can name them all."""

    def __init__(self) -> None:
        self._found: list[tuple[Document, str]] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, document: Document, mistake: object) -> None:
        self._found.append((document, str(mistake)))

    def check(self) -> None:
        if not self._found:
            return
        lines = [f"{describe(doc)}: {mistake}" for doc, mistake in self._found[:_SHOWN_MISTAKES]]
        if len(self._found) > len(lines):
            lines.append(f"and {len(self._found) - len(lines)} more")
        raise ComposeError("\n".join(lines))


def position(document: Document) -> str:
    return f"{document.file}:{document.line}" if document.line else document.file


def describe(document: Document) -> str:
    """Such as `bucket.yml:12: Bucket "logs"`."""
    tree = document.tree if isinstance(document.tree, dict) else _NOTHING
    kind = tree.get("kind")
    name = annotations_of(tree).get(NAME) or _map(tree, "metadata").get("name")
    kind = to_text(kind) if kind and isinstance(kind, str) else "document"
    quoted = f' "{to_text(name)}"' if name and isinstance(name, str) else ""
    return f"{position(document)}: {kind}{quoted}"


def annotations_of(tree: dict[Any, Tree]) -> dict[Any, Tree]:
    metadata = tree.get("metadata")
    annotations = metadata.get("annotations") if isinstance(metadata, dict) else None
    return annotations if isinstance(annotations, dict) else _NOTHING


def check_type(tree: Tree) -> None:
    if not isinstance(tree, dict):
        raise ComposeError(f"it is {describe_type(tree)}, but a document must be a map")
    for key in "apiVersion", "kind":
        value = tree.get(key)
        if type(value) is not str or not value:
            others = [to_text(other) for other in tree if isinstance(other, str) and other != key]
            near = [other for other in others if did_you_mean(other, [key])]
            raise ComposeError(f"it has no {key}" + (f' ("{near[0]}" is not it)' if near else ""))


def read_composed(document: Document, xr: Composite | None) -> Composed:
    """For a document that has the name annotation."""
    tree = document.tree
    metadata = dict(tree["metadata"])
    annotations = metadata["annotations"]
    name = annotations[NAME]
    if type(name) is not str or not name:
        found = "empty" if name == "" else describe_type(name)
        raise ComposeError(f"the annotation {NAME} must be a string, but it is {found}")
    composed = Composed(to_text(name), document, {**tree, "metadata": metadata})
    kept = _NOTHING
    if len(annotations) > 1:
        kept = {k: v for k, v in annotations.items() if k not in ANNOTATIONS and v is not None}
        check_ours(kept, ())
        composed.ready = read_ready(annotations)
        composed.depends_on = _read_names(annotations)
        composed.hold = _read_text(annotations, HOLD, 'a reason, or None for "not held"').strip()
        if xr is None and (composed.ready is not None or composed.depends_on or composed.hold):
            raise ComposeError(
                "an Operation applies its resources once, so ready, depends-on and hold cannot work"
            )
    if kept:
        metadata["annotations"] = kept
    else:
        del metadata["annotations"]
    return composed


def to_struct(composed: Composed, xr: Composite | None) -> bytes:
    """Checked only once it is sent: a document that waits may lack what it waits for."""
    metadata = composed.tree["metadata"]
    name = metadata.get("name")
    if name is not None:
        _check_name(name, composed.tree["apiVersion"])
    elif xr is None:
        raise ComposeError("it has no metadata.name, and in an Operation Crossplane generates none")
    for field in "labels", "annotations":
        strings = metadata.get(field)
        if strings is None:
            continue
        if not isinstance(strings, dict):
            raise ComposeError(f"metadata.{field} must be a map, not {describe_type(strings)}")
        for key, value in strings.items():
            if type(value) is not str and value is not None and type(key) is str:
                raise ComposeError(
                    f'the {field[:-1]} "{to_text(key)}" must be a string, '
                    f"not {describe_type(value)}; quote it, or use str()"
                )
    return encode(composed.tree)


def check_ours(annotations: dict[Any, Tree], allowed: Iterable[str]) -> None:
    """A misspelt `hold` or `depends-on` must not pass for somebody else's annotation."""
    for key, value in annotations.items():
        if type(key) is str and key.startswith(PREFIX) and key not in allowed and value is not None:
            if key in ANNOTATIONS:
                raise ComposeError(f"the annotation {key} has no meaning on this document")
            short = [name.removeprefix(PREFIX) for name in ANNOTATIONS]
            advice = did_you_mean(key.removeprefix(PREFIX), short)
            raise ComposeError(f"unknown annotation {to_text(key)}{advice}")


def read_ready(annotations: dict[Any, Tree]) -> int | None:
    value = annotations.get(READY)
    if value is None:
        return None
    if not isinstance(value, str | bool) or str(value).lower() not in _READINESS:
        raise ComposeError(f"the annotation {READY} must be True, False or Unspecified")
    return _READINESS[str(value).lower()]


def _read_names(annotations: dict[Any, Tree]) -> tuple[str, ...]:
    names = _read_text(annotations, DEPENDS_ON, "names with commas between them").split(",")
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))


def _read_text(annotations: dict[Any, Tree], key: str, expected: str) -> str:
    value = annotations.get(key)
    if value is not None and not isinstance(value, str):
        raise ComposeError(
            f"the annotation {key} must be a string ({expected}), not {describe_type(value)}"
        )
    return to_text(value or "")


def _check_name(name: Tree, api_version: str) -> None:
    if not isinstance(name, str):
        raise ComposeError(f"metadata.name must be a string, not {describe_type(name)}; quote it")
    checked = name.replace(":", "") if api_version.startswith(_RBAC) else name
    if len(name) > 253 or not _SUBDOMAIN.fullmatch(checked):
        raise ComposeError(
            f'metadata.name "{to_text(name)}" is invalid: use at most 253 lower-case letters, '
            'digits, "-" and ".", with a letter or digit at each end; xp.name() makes such a name'
        )


def _map(tree: dict[Any, Tree], key: str) -> dict[Any, Tree]:
    value = tree.get(key)
    return value if isinstance(value, dict) else _NOTHING
