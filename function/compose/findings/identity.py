"""The findings about which object a document is.

Crossplane finds an object by its key alone. So it deletes one whose key has changed, applies two
keys' documents to one object in turn, and forgets one whose kind has changed, all without a word.
Every call is searched for these, and an XR at rest must pay next to nothing. So `unsettled` first
picks the documents that differ from their objects, and only the objects of their kinds are read.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from function.compose.config import Schemas
from function.compose.desired.documents import Composed, annotations_of, group_kind
from function.compose.engines.base import EARLIER
from function.compose.findings.render import Flaw, Path, Render
from function.compose.observed import marks
from function.compose.observed.marks import (
    EXTERNAL_NAME,
    KEPT,
    PROTECT,
    TRANSIENT,
    GroupKind,
    Header,
)
from function.compose.outcome import FindingName
from function.compose.protocol import structs, wire
from function.compose.protocol.encoding import to_text
from function.compose.protocol.request import Composite, Request
from function.kube.scopes import is_namespaced
from function.ytt.nodes import Position, Tree

_REPLACE = "to replace the object, give the resource a new name"
_has_namespace = lru_cache(maxsize=1024)(is_namespaced)
_PATHS = {
    "name": ("metadata", "name"),
    "external name": ("metadata", "annotations", EXTERNAL_NAME),
}


class _Object(NamedTuple):
    """One that exists, or that a document asks for. What is not given is empty."""

    kind: GroupKind
    namespace: str
    name: str
    external_name: str

    def called(self, label: str) -> str:
        return self.name if label == "name" else self.external_name

    def is_called_like(self, other: _Object, label: str) -> bool:
        """An external name is the cloud's, which knows nothing of namespaces."""
        is_elsewhere = self.namespace and other.namespace and self.namespace != other.namespace
        return (
            self.kind == other.kind
            and self.called(label) == other.called(label)
            and not (is_elsewhere and label == "name")
        )


class _Claim(NamedTuple):
    """A resource that this step renders, or with no `own` an earlier one."""

    name: str
    key: str
    wanted: _Object
    own: Composed | None = None
    waits: bool = False

    def flaw(self, name: FindingName, path: Path, text: str, remedy: str) -> Flaw:
        place = self.own.document if self.own else Position(EARLIER + self.name)
        flaw = Flaw(name, text, remedy, place, path, is_fatal=True)
        return flaw.of(self.wanted.kind.kind, self.name)


def unsettled(
    composed: Mapping[str, Composed], request: Request, schemas: Schemas | None
) -> list[Composed]:
    """Those whose object is of another type, or has another name or external name. And of those
    with no object, the ones whose names could be taken, or that may lack a namespace.

    This runs for each resource in each call, so it compares bytes and decodes nothing.
    """
    observed = wire.Tops.FromString(request.content).observed.resources if request.observed else {}
    has_others = bool(observed or request.desired)
    gives_none = not (request.xr is None or request.xr.namespace)
    found, seen = [], set()
    for each in composed.values():
        tree = each.tree
        written, type_ = tree["metadata"], (tree["apiVersion"], tree["kind"])
        is_named = "name" in written or EXTERNAL_NAME in written.get("annotations", ())
        if (existing := observed.get(each.key)) is not None:
            top = existing.resource.fields
            if (top["apiVersion"], top["kind"]) != _encoded_type(type_) or (
                is_named and not _has_names(top["metadata"], written)
            ):
                found.append(each)
            continue
        may_lack = gives_none and (schemas is not None or _has_namespace(*type_))
        if is_named and not has_others:  # Then only another of these can have taken its name.
            own = type_[1], str(written.get("name") or id(each))
            is_named = own in seen
            seen.add(own)
        if is_named or (may_lack and not written.get("namespace")):
            found.append(each)
    return found


@lru_cache(maxsize=1024)
def _encoded_type(type_: tuple[str, str]) -> tuple[bytes, ...]:
    return tuple(map(_encoded, type_))


def _encoded(string: str) -> bytes:
    """The Value of one of a tree's strings."""
    return wire.delimited(b"\x1a", string.encode("latin-1"))


def _has_names(metadata: bytes, written: dict[Any, Tree]) -> bool:
    level = wire.RawValue.FromString(metadata).struct_value.fields
    if type(name := written.get("name")) is str and level["name"] != _encoded(name):
        return False
    if "annotations" in written and type(name := written["annotations"].get(EXTERNAL_NAME)) is str:
        annotations = wire.RawValue.FromString(level["annotations"]).struct_value.fields
        return bool(annotations[EXTERNAL_NAME] == _encoded(name))
    return True


class Search:
    def __init__(self, render: Render, schemas: Schemas | None) -> None:
        self._render = render
        self._names = render.names
        self._observed = render.names.request.observed
        self._sent = render.response.resources
        self._schemas = schemas
        self._forced = render.xr.namespace if render.xr else ""

    def verdicts(self, unsettled: list[Composed]) -> Iterator[Flaw]:
        if (xr := self._render.xr) and not xr.namespace:
            yield from self._without_namespace(unsettled, xr)
        movers = [
            claim
            for claim in map(self._own, unsettled)
            if claim.key in self._observed or claim.wanted.name or claim.wanted.external_name
        ]
        if self._names.may_be_protected:
            movers += map(self._earlier, self._unsettled_earlier())
        if not movers:
            return
        kinds = {each.wanted.kind for each in movers}
        claims = self._claims(kinds, {each.key: each for each in movers})
        objects = {
            key: self._identify(Header.parse(struct))
            for key in sorted(self._observed)
            if GroupKind.parse(struct := self._observed[key].resource) in kinds
        }
        blamed = set()
        for each in movers if self._observed else ():
            if flaw := self._changed_kind(each) or self._forgotten(each, claims, objects):
                blamed.add(each.key)
                yield flaw
        yield from _duplicates([c for key, c in claims.items() if key not in blamed], objects)

    def _unsettled_earlier(self) -> list[str]:
        """The keys of the earlier steps' resources that have no object, or one of another type.

        Another function knows nothing of `protect`, so they are judged here for what is protected.
        """
        observed, sent = self._observed, self._sent
        return [
            key
            for key in self._render.earlier
            if key not in observed
            or structs.type_of(sent[key].struct) != structs.type_of(observed[key].resource)
        ]

    def _claims(self, kinds: set[GroupKind], known: Mapping[str, _Claim]) -> dict[str, _Claim]:
        """All that are of these kinds, by key, in the order of the pipeline."""
        claims = {
            key: self._earlier(key)
            for key in self._render.earlier
            if GroupKind.parse(self._sent[key].struct) in kinds
        }
        for each in self._render.state.composed.values():
            if each.key in known or group_kind(each.tree) in kinds:
                claims[each.key] = known.get(each.key) or self._own(each)
        return claims

    def _own(self, each: Composed) -> _Claim:
        tree, metadata = each.tree, each.tree["metadata"]
        wanted = _Object(
            group_kind(tree),
            self._namespace(tree["apiVersion"], tree["kind"], _text(metadata.get("namespace"))),
            _text(metadata.get("name")),
            _text(annotations_of(tree).get(EXTERNAL_NAME)),
        )
        return _Claim(each.name, each.key, wanted, each, each.name in self._render.state.waits)

    def _earlier(self, key: str) -> _Claim:
        header = Header.parse(self._sent[key].struct)
        return _Claim(self._render.earlier[key], key, self._identify(header))

    def _identify(self, header: Header) -> _Object:
        return _Object(
            GroupKind.of(header.api_version, header.kind),
            self._namespace(header.api_version, header.kind, header.namespace),
            header.name,
            header.annotation(EXTERNAL_NAME),
        )

    def _namespace(self, api_version: str, kind: str, written: str) -> str:
        if self._forced or not written:
            return self._forced
        return "" if self._is_namespaced(api_version, kind) is False else written

    def _is_namespaced(self, api_version: str, kind: str) -> bool | None:
        known = _has_namespace(api_version, kind)
        if known is None and self._schemas is not None:
            return self._schemas.is_namespaced(api_version, kind)
        return known

    def _without_namespace(self, unsettled: list[Composed], xr: Composite) -> Iterator[Flaw]:
        """Crossplane would note the object in the XR without one, and could never read it again."""
        if xr_needs_one := self._is_namespaced(xr.api_version, xr.kind):
            return
        scopes: dict[tuple[str, str], bool | None] = {}
        for each in unsettled:
            tree = each.tree
            kind = tree["apiVersion"], tree["kind"]
            if kind not in scopes:
                scopes[kind] = self._is_namespaced(*kind)
            if not scopes[kind] or tree["metadata"].get("namespace") or each.earlier:
                continue
            if each.key not in self._observed and each.key in self._sent:
                # A sample XR often lacks its namespace. One that an API server has stored does not.
                is_certain = xr.is_stored or bool(xr.claim_namespace) or xr_needs_one is False
                flaw = self._own(each).flaw(
                    "no-namespace",
                    ("metadata", "namespace"),
                    "its kind is namespaced, but neither it nor the XR has a namespace",
                    "set metadata.namespace" + ("" if is_certain else " here or in the XR"),
                )
                # A cluster has no schemas to tell it a kind's scope.
                yield flaw._replace(is_fatal=is_certain and bool(is_namespaced(*kind)))

    def _changed_kind(self, claim: _Claim) -> Flaw | None:
        found, new = self._observed.get(claim.key), claim.wanted.kind
        if found is None or not marks.is_of_another_kind(found.resource, new):
            return None
        header, is_protected = self._names.header(claim.key), self._is_protected(claim.key)
        if header.is_being_deleted or not (claim.own or is_protected):
            return None
        old = GroupKind.of(header.api_version, header.kind)
        flaw = claim.flaw(
            "changed-kind",
            ("kind",) if old.kind != new.kind else ("apiVersion",),
            f"its kind was {old} and is now {new}, so Crossplane would make a new object and leave "
            f"the {f'protected {header}' if is_protected else 'old one'} behind",
            "give the resource a new name, so that the old object is "
            + ("kept" if is_protected else "deleted"),
        )
        return flaw._replace(may_be_allowed=not is_protected)

    def _forgotten(
        self, claim: _Claim, claims: Mapping[str, _Claim], objects: Mapping[str, _Object]
    ) -> Flaw | None:
        wanted, existing = claim.wanted, objects.get(claim.key)
        for label in _PATHS:
            if not wanted.called(label) or (existing and existing.is_called_like(wanted, label)):
                continue
            for key, found in objects.items():
                if key == claim.key or not found.is_called_like(wanted, label):
                    continue
                if self._names.header(key).is_being_deleted:
                    continue
                if (holder := claims.get(key)) is None:
                    if flaw := self._takes_dropped(claim, existing is None, key, label):
                        return flaw
                elif claim.own and not claim.waits and not holder.waits:
                    # Two resources may well share an external name, as when one only observes.
                    has_moved = holder.wanted.called(label) not in ("", wanted.called(label))
                    if has_moved or (existing and label == "name"):
                        return self._shifted(claim, key, label)
        return None

    def _takes_dropped(self, claim: _Claim, is_new: bool, key: str, label: str) -> Flaw | None:
        """If the object is kept, two resources would fight over it, so `allow` has no say."""
        sent = self._sent.get(key)
        old = self._names.current_name(key)
        is_kept = sent is not None and marks.is_marked(sent.struct, KEPT)
        is_replaced = is_new and self._names.is_marked(key, TRANSIENT)
        if not is_kept and (claim.own is None or is_replaced):
            return None
        if not is_new:
            return self._shifted(claim, key, label)._replace(may_be_allowed=not is_kept)
        fate = "is no longer rendered and would be deleted"
        remedy = f'if you renamed "{old}" to "{claim.name}", add previously=["{old}"]'
        if is_kept:
            why = "protected" if self._is_protected(key) else "in use"
            fate = f"is {why} and no longer rendered"
        else:
            remedy += f'; to replace the object, remove "{old}" in an edit of its own'
        if label != "name":
            remedy += f'; if a later step still renders "{old}", move "{claim.name}" to that step'
        text = f'it has the {label} of "{old}" ({self._names.header(key)}), which {fate}'
        flaw = claim.flaw("forgotten-rename", _PATHS[label], text, remedy)
        return flaw._replace(may_be_allowed=not is_kept)

    def _shifted(self, claim: _Claim, key: str, label: str) -> Flaw:
        other = self._names.current_name(key)
        return claim.flaw(
            "forgotten-rename",
            _PATHS[label],
            f'it asks for the {label} of {self._names.header(key)}, the object of "{other}"',
            "if a loop names its resources by index, undo the change to its list, and first name "
            "them by their items, with previously",
        )

    def _is_protected(self, key: str) -> bool:
        return self._names.is_marked(key, PROTECT)


def _duplicates(claims: list[_Claim], objects: Mapping[str, _Object]) -> Iterator[Flaw]:
    """An object that exists keeps its name, and the name of one that waits may be unfinished."""
    holders: dict[tuple[GroupKind, str, str], _Claim] = {}
    for each in claims:
        found = objects.get(each.key)
        if not (found and found.name and found.kind == each.wanted.kind):
            found = None if each.waits else each.wanted
        if not found or not found.name:
            continue
        first = holders.setdefault(found[:3], each)
        if first is not each and each.own:
            other = f'"{first.name}"' if first.own else f'an earlier step\'s "{first.name}"'
            shown = "/".join(filter(None, (found.namespace, found.name)))
            text = f"it and {other} are one object, the {found.kind.kind} {shown}"
            remedy = "give each its own metadata.name"
            yield each.flaw("duplicate-object", _PATHS["name"], text, remedy)


def ignored(render: Render) -> Iterator[Flaw]:
    """The finding `ignored-field`, for a name or a namespace."""
    forced = render.xr.namespace if render.xr else ""
    for each in render.resources:
        if each.waits and each.composed.hold:
            continue
        name, namespace = (_text(each.tree["metadata"].get(key)) for key in ("name", "namespace"))
        if forced and namespace not in ("", forced):
            yield each.flaw(
                "ignored-field",
                ("metadata", "namespace"),
                f'metadata.namespace is "{namespace}", but a namespaced XR composes only in its '
                f'own, "{forced}"',
                "remove it, or give the XRD scope: Cluster",
            )
        struct = render.observed(each)
        if not struct or marks.is_of_another_kind(struct, group_kind(each.tree)):
            continue
        existing = Header.parse(struct)
        kept = {"name": (name, existing.name), "namespace": (namespace, existing.namespace)}
        for key, (new, old) in kept.items():
            if new and old and new != old and not (key == "namespace" and forced):
                text = f'metadata.{key} is "{new}", but the object exists, and keeps "{old}"'
                remedy = f"keep the old {key}; {_REPLACE}"
                yield each.flaw("ignored-field", ("metadata", key), text, remedy, new)


def _text(value: Tree) -> str:
    """Nothing for a name that was made of a value that has yet to come."""
    return to_text(value) if type(value) is str and "None" not in value else ""
