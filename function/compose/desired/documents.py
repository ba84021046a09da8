"""Reads rendered documents as composed resources, and catches what the API server would refuse."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.desired import nulls
from function.compose.engines.base import Document
from function.compose.errors import Cause, ComposeError, Stop
from function.compose.observed.marks import (
    INHERITED,
    KEPT,
    NAME,
    NAMES,
    PREFIX,
    PROTECT,
    TRANSIENT,
    USAGE,
    GroupKind,
    is_marked,
    split_names,
)
from function.compose.observed.names import Names
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode, to_text
from function.compose.protocol.request import Composite
from function.compose.protocol.response import Resource
from function.errors import Position
from function.kube.fieldpath import parse_path
from function.kube.objects import field, is_subdomain
from function.validation import describe_type
from function.wording import and_more, did_you_mean
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree

READY = PREFIX + "ready"
DEPENDS_ON = PREFIX + "depends-on"
HOLD = PREFIX + "hold"
PREVIOUSLY = PREFIX + "previously"
KEEP_NULLS = PREFIX + "keep-nulls"
IMMUTABLE = PREFIX + "immutable"
UNMET = PREFIX + "unmet"
"""`xp.annotations` writes it, and nobody else."""

ANNOTATIONS = (NAME, READY, DEPENDS_ON, HOLD, PROTECT, TRANSIENT, PREVIOUSLY, KEEP_NULLS, IMMUTABLE)
_MARKS = {
    NAMES: "to rename a resource, use previously",
    KEPT: "to keep one, use protect",
    INHERITED: "to keep a resource, use protect",
}
_OURS = frozenset((*ANNOTATIONS, UNMET, *_MARKS))
_READINESS = {"true": fnv1.READY_TRUE, "false": fnv1.READY_FALSE, "unspecified": 0}
_RBAC = "rbac.authorization.k8s.io/"
_NAME_LIST = "names with commas between them"
# A comma between brackets belongs to a key.
_LISTED = re.compile(r"(?:\[[^\]]*\]|[^,])+")
_NOT_IN_AN_OPERATION = {
    **dict.fromkeys(
        (READY, DEPENDS_ON, HOLD),
        "applies its resources once, so ready, depends-on and hold cannot work",
    ),
    PROTECT: "deletes nothing, so protect has no meaning; remove it",
    TRANSIENT: "deletes nothing, so transient has no meaning; remove it",
    PREVIOUSLY: "has no earlier resources, so previously has no meaning; remove it",
    IMMUTABLE: "observes nothing, so immutable cannot work; remove it",
}
_SHOWN_MISTAKES = 20
_NOTHING: dict[Any, Tree] = {}


@dataclass(slots=True)
class Composed:
    """A document that stands for a composed resource.

    Of our annotations, `tree` has only the marks that stay on the object.
    """

    name: str
    key: str
    """What Crossplane knows it by. It is the name, unless the resource was renamed."""

    document: Document
    tree: dict[Any, Tree]
    ready: int | None = None
    """By its annotation, or else by the earlier step whose resource it edits."""

    depends_on: tuple[str, ...] = ()
    awaited: tuple[str, ...] = ()
    """Its unready dependencies, while it does not exist."""

    hold: str = ""
    unmet: Mapping[str, int] | None = None
    """Those of its `needs` that hold False or an empty map, with how many of these each holds."""

    keeps: str = ""
    """Which of its fields keep their applied values for a doubt, and why."""

    keep_nulls: tuple[nulls.Path, ...] = ()
    immutable: tuple[nulls.Path, ...] = ()
    earlier: Resource | None = None
    """The earlier step's resource, of which this is an overlay's edit."""

    original: Tree = None
    """That resource, as the overlay found it."""

    def mark(self, key: str, value: str) -> None:
        self.tree["metadata"].setdefault("annotations", {})[key] = from_plain(value)


class Mistakes:
    """Collects the documents' mistakes, so that one message can name them all."""

    def __init__(self) -> None:
        self._found: list[tuple[Document, str, str]] = []

    def __bool__(self) -> bool:
        return bool(self._found)

    def add(self, document: Document, mistake: ComposeError | str, advice: str = "") -> None:
        advice = mistake.advice if isinstance(mistake, ComposeError) else advice
        self._found.append((document, str(mistake), advice))

    @property
    def are_shown(self) -> bool:
        """Whether the next one will be. If not, it is only counted, and needs no advice."""
        return len(self._found) < _SHOWN_MISTAKES

    def check(self) -> None:
        if not self._found:
            return
        shown = self._found[:_SHOWN_MISTAKES]
        lines = [f"{describe(doc)}: {mistake}" for doc, mistake, _ in shown]
        error = ComposeError("\n".join(lines + and_more(len(self._found) - len(lines))))
        causes = (
            Cause(f"{_label(doc)}: {text}", ((doc.file, doc.line),), advice=advice)
            for doc, text, advice in shown
        )
        raise error.at(Stop(tuple(causes)))


def position(document: Document) -> str:
    return str(Position(document.file, document.line))


def describe(document: Document) -> str:
    """Such as `bucket.yml:12: Bucket "logs"`."""
    return f"{position(document)}: {_label(document)}"


def _label(document: Document) -> str:
    tree, kind = document.tree, field(document.tree, "kind")
    name = annotations_of(tree).get(NAME) or field(tree, "metadata", "name")
    kind = to_text(kind) if kind and isinstance(kind, str) else "document"
    quoted = f' "{to_text(name)}"' if name and isinstance(name, str) else ""
    return kind + quoted


def group_kind(tree: dict[Any, Tree]) -> GroupKind:
    return GroupKind.of(str(tree.get("apiVersion")), str(tree.get("kind")))


def annotations_of(tree: Tree) -> dict[Any, Tree]:
    try:
        annotations = tree["metadata"]["annotations"]
    except (KeyError, TypeError):
        return _NOTHING
    return annotations if isinstance(annotations, dict) else _NOTHING


def named(documents: Iterable[Document]) -> Iterator[tuple[str, Document]]:
    """The documents have yet to be checked, so one with a bad name is passed by."""
    for document in documents:
        name = annotations_of(document.tree).get(NAME)
        if name and type(name) is str:
            yield to_text(name), document


def nameless(documents: Iterable[Document], api_version: str, kind: str) -> list[Document]:
    """Those of one type that are not composed resources, such as the XR's own."""
    return [
        document
        for document in documents
        if isinstance(tree := document.tree, dict)
        and (tree.get("kind"), tree.get("apiVersion")) == (kind, api_version)
        and NAME not in annotations_of(tree)
    ]


def check_type(tree: Tree) -> None:
    if not isinstance(tree, dict):
        raise ComposeError(f"it is {describe_type(tree)}, but a document must be a map")
    for key in "apiVersion", "kind":
        value = tree.get(key)
        if type(value) is not str or not value:
            others = [to_text(other) for other in tree if isinstance(other, str) and other != key]
            near = [other for other in others if did_you_mean(other, [key])]
            raise ComposeError(f"it has no {key}" + (f' ("{near[0]}" is not it)' if near else ""))


def read_composed(document: Document, names: Names) -> Composed:
    """For a document that has the name annotation."""
    tree = document.tree
    metadata = dict(tree["metadata"])
    annotations = metadata["annotations"]
    name = annotations[NAME]
    if type(name) is not str or not name:
        found = "empty" if name == "" else describe_type(name)
        raise ComposeError(f"the annotation {NAME} must be a string, but it is {found}")
    if name.startswith(USAGE):
        raise ComposeError(f"the names that begin with {USAGE} are the function's; choose another")
    name = to_text(name)
    composed = Composed(name, name, document, {**tree, "metadata": metadata})
    del metadata["annotations"]
    # Whatever edits or replaces an earlier step's resource must say so to take `protect` off.
    may_inherit = names.may_be_protected and annotations.get(PROTECT) is None
    if may_inherit and _earlier_has(PROTECT, name, names):
        inherited = "true" if _earlier_has(INHERITED, name, names) else None
        annotations = annotations | {PROTECT: "true", INHERITED: inherited}
    if len(annotations) == 1:
        return composed

    others = {}
    for key, value in annotations.items():
        if key == NAME or value is None:
            continue
        if key in _OURS:
            _read_annotation(composed, key, value, names)
        else:
            others[key] = value
    if others:
        check_ours(others, ())
        # In the place that it had among the keys.
        marks = metadata.get("annotations", _NOTHING)
        composed.tree["metadata"] = {**tree["metadata"], "annotations": others | marks}
    return composed


def to_struct(composed: Composed, xr: Composite | None) -> bytes:
    """Checked only once it is sent: a document that waits may lack what it waits for."""
    metadata = composed.tree["metadata"]
    name = metadata.get("name")
    if name is not None:
        _check_name(name, composed.tree["apiVersion"])
    elif xr is None:
        raise ComposeError("it has no metadata.name, and in an Operation Crossplane generates none")
    for part in "labels", "annotations":
        strings = metadata.get(part)
        if strings is None:
            continue
        if not isinstance(strings, dict):
            raise ComposeError(f"metadata.{part} must be a map, not {describe_type(strings)}")
        for key, value in strings.items():
            if type(value) is not str and value is not None and type(key) is str:
                raise ComposeError(
                    f'the {part[:-1]} "{to_text(key)}" must be a string, '
                    f"not {describe_type(value)}; quote it, or use str()"
                )
    return encode(with_kept_nulls(composed))


def with_kept_nulls(composed: Composed) -> dict[Any, Tree]:
    """Its tree, with NULL for each null that is to be sent."""
    tree = composed.tree
    if composed.original is not None:
        tree = nulls.keep_untouched(tree, composed.original)
    for path in composed.keep_nulls:
        tree = nulls.keep_under(tree, path)
    return tree


def check_ours(annotations: dict[Any, Tree], allowed: Iterable[str]) -> None:
    """A misspelt `hold` or `depends-on` must not pass for somebody else's annotation."""
    for key, value in annotations.items():
        if type(key) is str and key.startswith(PREFIX) and key not in allowed and value is not None:
            if key in ANNOTATIONS:
                raise ComposeError(f"the annotation {key} has no meaning on this document")
            if key in _MARKS:
                raise ComposeError(f"only the function writes the annotation {key}; {_MARKS[key]}")
            short = [name.removeprefix(PREFIX) for name in ANNOTATIONS]
            advice = did_you_mean(key.removeprefix(PREFIX), short)
            raise ComposeError(f"unknown annotation {to_text(key)}{advice}", advice)


def less_xr_marks(annotations: dict[Any, Tree], xr: Composite | None) -> dict[Any, Tree]:
    """An XR that another one composes can have marks, and templates copy an XR's annotations."""
    return {
        key: value
        for key, value in annotations.items()
        if key not in (PROTECT, TRANSIENT, KEPT, NAMES)
        or xr is None
        or value != from_plain(structs.at(xr.fields, ("metadata", "annotations", key)))
    }


def read_ready(value: Tree) -> int:
    if not isinstance(value, str | bool) or str(value).lower() not in _READINESS:
        raise ComposeError(f"the annotation {READY} must be True, False or Unspecified")
    return _READINESS[str(value).lower()]


def _read_annotation(composed: Composed, key: str, value: Tree, names: Names) -> None:
    """One of ours, other than the name."""
    xr = names.request.xr
    is_in_force: object = None
    if key == DEPENDS_ON:
        is_in_force = composed.depends_on = split_names(_text(key, value, _NAME_LIST))
    elif key in (PROTECT, TRANSIENT):
        if is_in_force := _is_on(key, value):
            composed.mark(key, "true")
            names.may_be_protected |= key == PROTECT
    elif key == HOLD:
        is_in_force = composed.hold = _text(key, value, 'a reason, or None for "not held"').strip()
    elif key == READY:
        is_in_force, composed.ready = True, read_ready(value)
    elif key == UNMET:
        composed.unmet = value if isinstance(value, dict) else None
    elif key == PREVIOUSLY:  # `Renames` has read it, before the documents were sorted.
        is_in_force = _check_previously(composed.name, split_names(_text(key, value, _NAME_LIST)))
    elif key == KEEP_NULLS:
        composed.keep_nulls = _paths(key, value)
    elif key == IMMUTABLE:
        is_in_force = composed.immutable = _paths(key, value)
        if any("*" in path for path in composed.immutable):
            raise ComposeError("a path in immutable can have no *; name the whole map or array")
    # A document that was made from an earlier step's resource brings that one's marks along.
    elif key == INHERITED and _earlier_has(key, composed.name, names):
        composed.mark(key, "true")
    elif key != NAMES or not _is_earlier_history(value, composed.name, names):
        check_ours(less_xr_marks({key: value}, xr), ())
    if is_in_force and xr is None:
        raise ComposeError(f"an Operation {_NOT_IN_AN_OPERATION[key]}")


def _is_on(mark: str, value: Tree) -> bool:
    word = str(value).lower() if isinstance(value, (str, bool)) else ""
    if word not in ("true", "false"):
        raise ComposeError(f"the annotation {mark} must be True or False")
    return word == "true"


def _check_previously(name: str, earlier_names: tuple[str, ...]) -> tuple[str, ...]:
    if name in earlier_names:
        raise ComposeError("previously lists its present name; list only the names that it had")
    if earlier_names and split_names(name) != (name,):
        raise ComposeError("with previously, a name can have no comma, and no space at either end")
    return earlier_names


def _paths(key: str, value: Tree) -> tuple[nulls.Path, ...]:
    listed = _LISTED.findall(_text(key, value, "field paths with commas between them"))
    try:
        return tuple(parse_path(path) for path in map(str.strip, listed) if path)
    except ValueError as error:
        raise ComposeError(f"in {key.removeprefix(PREFIX)}, {error}") from None


def _is_earlier_history(value: Tree, name: str, names: Names) -> bool:
    history = names.desired_histories.get(names.desired_key(name), ())
    return bool(history) and value == from_plain(",".join(history))


def _earlier_has(mark: str, name: str, names: Names) -> bool:
    return name in names.desired and is_marked(names.desired[name].resource, mark)


def _text(key: str, value: Tree, expected: str) -> str:
    if not isinstance(value, str):
        raise ComposeError(
            f"the annotation {key} must be a string ({expected}), not {describe_type(value)}"
        )
    return to_text(value)


def _check_name(name: Tree, api_version: str) -> None:
    if not isinstance(name, str):
        raise ComposeError(f"metadata.name must be a string, not {describe_type(name)}; quote it")
    checked = name.replace(":", "") if api_version.startswith(_RBAC) else name
    if len(name) > 253 or not is_subdomain(checked):
        raise ComposeError(
            f'metadata.name "{to_text(name)}" is invalid: use at most 253 lower-case letters, '
            'digits, "-" and ".", with a letter or digit at each end; xp.name() makes such a name'
        )
