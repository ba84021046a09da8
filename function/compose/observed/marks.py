"""The annotations that stay on a composed object, and the keys of our Usages.

A removed document says nothing, and a step does not know what a later one composes. So the object
itself remembers. These are stored in users' clusters: their names and forms never change.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

from function.compose.protocol import structs
from function.compose.protocol.structs import Fields, child, text
from function.kube.objects import Identity, group_of

PREFIX = "ytt.fn.crossplane.io/"

NAME = PREFIX + "composition-resource-name"
"""A template names a document with it. It alone of these is taken off the object."""

PROTECT = PREFIX + "protect"
"""With the value "true", no render deletes the object."""

TRANSIENT = PREFIX + "transient"
"""With the value "true", the object follows any status, and a new resource may replace it."""

INHERITED = PREFIX + "inherited"
"""With the value "true", the object is an XR that has `protect` only for what lies beneath it."""

KEPT = PREFIX + "kept"
"""With the value "true", no step rendered the resource: it is a copy of the observed one."""

NAMES = PREFIX + "names"
"""Every name that the resource has had, with commas between them and the current one last."""

USAGE = PREFIX + "usage/"
"""Begins the key of each of our Usages."""

EXTERNAL_NAME = "crossplane.io/external-name"
CREATED = "crossplane.io/external-create-succeeded"

ATTEMPT = "usage.crossplane.io/deletion-attempt-with-policy"
"""Crossplane leaves it on an object whose deletion a Usage has refused."""

_NEEDLES = PROTECT.encode(), NAMES.encode()


class Header(NamedTuple):
    """The top of an object that is held as a Struct."""

    api_version: str
    kind: str
    metadata: Fields

    @classmethod
    def parse(cls, struct: bytes) -> Header:
        top = structs.fields(struct)
        return cls(text(top, "apiVersion"), text(top, "kind"), child(top, "metadata"))

    @property
    def name(self) -> str:
        return text(self.metadata, "name")

    @property
    def namespace(self) -> str:
        return text(self.metadata, "namespace")

    def identity(self, namespace: str = "") -> Identity:
        """Crossplane puts every resource of a namespaced XR into that `namespace`."""
        return Identity(
            group_of(self.api_version), self.kind, namespace or self.namespace, self.name
        )

    @property
    def is_being_deleted(self) -> bool:
        return bool(text(self.metadata, "deletionTimestamp"))

    def annotation(self, key: str) -> str:
        return text(child(self.metadata, "annotations"), key)

    def __str__(self) -> str:
        return str(self.identity()).strip(" /")


class GroupKind(NamedTuple):
    """Under one key, another version is the same object. Another group or kind is a new one."""

    group: str
    kind: str

    @classmethod
    def of(cls, api_version: str, kind: str) -> GroupKind:
        return cls(group_of(api_version), kind)

    @classmethod
    def parse(cls, struct: bytes) -> GroupKind:
        return cls.of(*structs.type_of(struct))

    def __str__(self) -> str:
        return f"{self.kind}.{self.group}".rstrip(".")


def is_of_another_kind(observed: bytes, wanted: GroupKind) -> bool:
    """A fixture that does not give its kind passes for any."""
    api_version, kind = structs.type_of(observed)
    return kind not in ("", wanted.kind) or (
        api_version != "" and group_of(api_version) != wanted.group
    )


def mentioned(request: bytes) -> set[str]:
    """Which of `protect` and `names` a request's objects may have. One search rules out both."""
    prefix, end = PREFIX.encode(), len(request)
    while (end := request.rfind(prefix, 0, end)) >= 0:
        if request.startswith(_NEEDLES, end):
            return {mark for mark in (PROTECT, NAMES) if _may_hold(request, mark)}
    return set()


def read_mark(struct: bytes, mark: str) -> str:
    return Header.parse(struct).annotation(mark) if _may_hold(struct, mark) else ""


def is_marked(struct: bytes, mark: str) -> bool:
    return read_mark(struct, mark).lower() == "true"


def changed(struct: bytes, changes: Mapping[str, str | None]) -> bytes:
    """An object with these marks. None removes one."""
    if all(read_mark(struct, mark) == (value or "") for mark, value in changes.items()):
        return struct
    top = structs.fields(struct)
    metadata = child(top, "metadata")
    annotations = {k: v for k, v in child(metadata, "annotations").items() if k not in changes}
    annotations |= {mark: {"string_value": value} for mark, value in changes.items() if value}
    metadata.pop("annotations", None)
    if annotations:
        metadata["annotations"] = {"struct_value": structs.from_fields(annotations)}
    return structs.from_fields(top | {"metadata": {"struct_value": structs.from_fields(metadata)}})


def split_names(names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, names.split(",")))))


def name_of(key: str, annotations: Mapping[str, object]) -> str:
    """The name by which templates know the resource that Crossplane has under `key`."""
    return (history_of(key, str(annotations.get(NAMES) or "")) or (key,))[-1]


def history_of(key: str, mark: str) -> tuple[str, ...]:
    """A mark that lacks the key was copied from another object, and counts for nothing."""
    names = split_names(mark)
    return names if key in names else ()


def usage_key(by: str, of: str) -> str:
    return f"{USAGE}{quote(by, safe='')}/{quote(of, safe='')}"


def usage_pair(key: str) -> tuple[str, str] | None:
    """The keys of the using and the used resource, if `key` is one of our Usages'."""
    if not key.startswith(USAGE):
        return None
    by, slash, of = key.removeprefix(USAGE).partition("/")
    return (unquote(by), unquote(of)) if slash else None


def _may_hold(content: bytes, mark: str) -> bool:
    """Most objects have no mark, and a search of their bytes is far quicker than parsing them."""
    return content.rfind(mark.encode()) >= 0
