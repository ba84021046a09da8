"""The findings about what a document holds, which need no schema: `invalid-label`,
`foreign-annotation`, `null-item`, and `ignored-field` in the XR's document.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from function.compose.desired.documents import ANNOTATIONS, annotations_of
from function.compose.findings.render import Flaw, Path, Render, Resource, may_be_awaited
from function.compose.findings.validation.problems import show
from function.compose.observed.marks import PREFIX
from function.compose.protocol import structs
from function.compose.protocol.encoding import to_text
from function.compose.protocol.structs import Fields
from function.kube.fieldpath import format_path, lookup
from function.kube.objects import is_subdomain
from function.kube.stored import is_built_in
from function.wording import nearest, question
from function.ytt.convert import to_plain
from function.ytt.nodes import Tree

_NAME = re.compile(r"[A-Za-z0-9](?:[-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_RULE = 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end'

_ANNOTATIONS = "metadata", "annotations"
_OWN = (("metadata", "labels"),)
_POD = (("template", "metadata", "labels"), ("template", "spec", "nodeSelector"))
# Where Kubernetes' own kinds also hold labels.
_BUILT_IN = (
    *_OWN,
    *(("spec", *path) for path in _POD),
    *(("spec", "jobTemplate", "spec", *path) for path in _POD),
    ("spec", "jobTemplate", "metadata", "labels"),
    ("spec", "nodeSelector"),
    ("spec", "podSelector", "matchLabels"),
    ("spec", "selector", "matchLabels"),
    ("spec", "selector"),
)
_FOREIGN = re.compile(r"(?:[^/]+\.fn\.crossplane\.io|krm\.kcl\.dev)/(.+)")

# A null item, as a Struct has it. Most have none, and a search of their bytes is quick.
_NULL_ITEM = b"\x0a\x02\x08\x00"
_LEAVE_OUT = 'leave it out with "#@ if"'
_NO_NULL = f"{_LEAVE_OUT}, hold the resource with needs, or list the array in keep-nulls"
_ONLY_STATUS = "Crossplane applies only the XR's status"


def flaws(render: Render) -> Iterator[Flaw]:
    return chain(_nulls(render), _metadata(render), _ignored_in_xr(render))


def _metadata(render: Render) -> Iterator[Flaw]:
    for each in render.resources:
        for at in _BUILT_IN if is_built_in(each.kind[0]) else _OWN:
            yield from _labels(each, at)
        yield from _labels(each, _ANNOTATIONS)
        for path, text, remedy in _foreign(each.tree, each.composed.original, render):
            yield each.flaw("foreign-annotation", path, text, remedy)
    for document in render.xr_documents:
        for path, text, remedy in _foreign(document.tree, None, render):
            yield Flaw("foreign-annotation", f"the XR: {text}", remedy, document, path)


def _is_foreign(key: str) -> bool:
    return not key.startswith(PREFIX) and _FOREIGN.fullmatch(key) is not None


def _strings(each: Resource, path: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """Less those that an overlay found in an earlier step's resource."""
    found = lookup(each.tree, path)
    given = lookup(each.composed.original, path) or {}
    for key, value in found.items() if isinstance(found, dict) else ():
        if type(key) is str and type(value) is str and lookup(given, [key]) != value:
            yield to_text(key), to_text(value)


def _labels(each: Resource, at: tuple[str, ...]) -> Iterator[Flaw]:
    """An annotation's key follows the rule of a label's, but in any case. Its value is free."""
    are_labels = at != _ANNOTATIONS
    for key, value in _strings(each, at):
        if not _is_key(key if are_labels else key.lower()):
            shown = show(key) or "of that length"
            text = f"Kubernetes refuses the key {shown} in {format_path(at)}"
            remedy = f'use {_RULE}; a lower-case domain and "/" may go before that'
            if not (each.waits and may_be_awaited(key)):
                yield each.flaw("invalid-label", (*at, key), text, remedy, key)
        elif are_labels and value and not _NAME.fullmatch(value) and not each.waits:
            shown = show(value) if len(value) <= 63 else f"{len(value)} characters long"
            text = f"{format_path((*at, key))} is {shown or 'not valid'}, which a label cannot be"
            remedy = f"use {_RULE}, or put it in an annotation"
            yield each.flaw("invalid-label", (*at, key), text, remedy, value)


@lru_cache(maxsize=1024)
def _is_key(key: str) -> bool:
    domain, slash, name = key.rpartition("/")
    if slash and not is_subdomain(domain):
        return False
    return _NAME.fullmatch(name) is not None


def _foreign(
    tree: dict[Any, Tree], original: Tree, render: Render
) -> Iterator[tuple[Path, str, str]]:
    """Less those that were copied from the XR, or that an earlier step left."""
    for key, value in annotations_of(tree).items():
        if type(key) is not str or value is None or not _is_foreign(key):
            continue
        path, xr = (*_ANNOTATIONS, to_text(key)), render.xr
        if key in annotations_of(original) or (xr and structs.at(xr.fields, path) is not None):
            continue
        ours = PREFIX + key.partition("/")[2]
        remedy = f"write {ours}" if ours in ANNOTATIONS else "remove it"
        yield path, f"{path[-1]} is another function's annotation, and does nothing here", remedy


def _nulls(render: Render) -> Iterator[Flaw]:
    """A None in a map is left out, but one in an array has to be sent."""
    sent = render.response.resources
    for each in render.resources:
        if not each.waits and _NULL_ITEM in sent[each.composed.key].struct:
            for path in _null_items(each.tree, ()):
                if path[0] != "status":
                    yield each.flaw("null-item", path, f"{format_path(path)} is None", _NO_NULL)
    for document in render.xr_documents:
        for path in _null_items(document.tree.get("status"), ("status",)):
            text = f"the XR: {format_path(path)} is None"
            yield Flaw("null-item", text, _LEAVE_OUT, document, path)


def _null_items(tree: Tree, path: Path) -> Iterator[Path]:
    if isinstance(tree, dict):
        for key, value in tree.items():
            yield from _null_items(value, (*path, to_text(str(key))))
    elif isinstance(tree, list):
        for index, item in enumerate(tree):
            yield from [(*path, index)] if item is None else _null_items(item, (*path, index))


def _ignored_in_xr(render: Render) -> Iterator[Flaw]:
    xr = render.xr.fields if render.xr else {}
    for document in render.xr_documents:
        for path, why, remedy in _ignored(to_plain(document.tree), xr):
            text = f"the XR: {format_path(path)} has no effect, since {why}"
            yield Flaw("ignored-field", text, remedy, document, path)


def _ignored(written: dict[Any, Any], xr: Fields) -> Iterator[tuple[tuple[str, ...], str, str]]:
    """What only repeats the XR is not expected to change it."""
    for path, value in _beside_status(written):
        if not _is_within(value, structs.at(xr, path)):
            meant = None if path[1:] else nearest(path[0], ["status"])
            yield path, _ONLY_STATUS, question(path[-1], meant, "remove it, or put it under status")
    path = "status", "conditions"
    if not _is_within(lookup(written, path) or None, structs.at(xr, path)):
        why = "Crossplane never updates a condition that is written there"
        yield path, why, "set it with a ClaimConditions document"


def _beside_status(written: dict[Any, Any]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in written.items():
        if key not in ("apiVersion", "kind", "metadata", "status"):
            yield (str(key),), value
    for field in "labels", "annotations":
        strings = lookup(written, ("metadata", field))
        for key, value in strings.items() if isinstance(strings, dict) else ():
            if not str(key).startswith(PREFIX) and not _is_foreign(str(key)):
                yield ("metadata", field, str(key)), value


def _is_within(value: Any, present: Any) -> bool:
    if isinstance(value, dict) and isinstance(present, dict):
        return all(_is_within(item, present.get(key)) for key, item in value.items())
    return bool(value is None or value == present)
