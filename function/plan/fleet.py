"""The XRs that the edited Compositions reach."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from function.errors import UserError
from function.kube.definitions import XRD, Definition
from function.kube.objects import Object, field, has_labels, identity
from function.kube.selectors import Selector
from function.local import cluster, conditions
from function.local.compositions import (
    COMPOSITIONS,
    NAME_LABEL,
    Composition,
    NotAtHand,
    candidates,
    chosen_name,
    incompatible,
    machinery,
    read_composition,
)
from function.local.pipeline import Fatal
from function.manifests.reader import Manifest, parse_value
from function.plan import shapes
from function.plan.sources.base import Forbidden, NotSaved, Source, compact
from function.schemas.catalog import stored_xr

GROUP = "apiextensions.crossplane.io"

_CHOICE = "compositionRef", "compositionRevisionSelector", "compositionUpdatePolicy"
_REACHING = "versions", "enforcedCompositionRef"


@dataclass(frozen=True)
class Target:
    """An XR that the edit reaches."""

    xr: Object
    """As the API server has it after the edit."""

    existing: Object | None

    composition: Composition | None
    """None if it is not one of the edited ones."""

    edit: Manifest | None = None

    above: Sequence[Object] = ()
    """The XRs that lead to it from the top of its tree, as far as they can be read."""

    @property
    def lineage(self) -> list[Object]:
        return [*self.above, self.existing or self.xr]

    @property
    def is_changed(self) -> bool:
        return self.edit is not None or self.xr != self.existing


class Scope(NamedTuple):
    """What -n and -l ask for. An XR with a claim is in the claim's namespace."""

    namespace: str = ""
    selector: Selector = Selector()

    def has(self, xr: Object) -> bool:
        home = identity(xr).namespace or field(xr, "spec", "claimRef", "namespace")
        labels = field(xr, "metadata", "labels") or {}
        return self.namespace in ("", home) and self.selector.matches(labels)


def read_compositions(documents: Sequence[Manifest]) -> list[Composition]:
    found: dict[str, Manifest] = {}
    for document in documents:
        if document["kind"] != "Composition":
            continue
        if not (name := identity(document).name):
            raise UserError(
                "the Composition needs its metadata.name, by which XRs refer to it",
                document.where("metadata"),
            )
        if name in found:
            raise UserError(
                f'the Composition "{name}" is already given at {found[name].where()}',
                document.where(),
            )
        found[name] = document
    if not found and not any(document["kind"] == XRD for document in documents):
        kinds = ", ".join(dict.fromkeys(document["kind"] for document in documents))
        where = f"{documents[0].where()}: " if documents else ""
        raise UserError(
            f"{where}expected a Composition, but found {kinds or 'an empty file'};"
            " an XR goes after --xr, and what the cluster holds after --from"
        )
    return [read_composition(each)._replace(name=name) for name, each in found.items()]


class Fleet:
    def __init__(
        self, source: Source, compositions: Sequence[Composition], xrds: Sequence[Object]
    ) -> None:
        self.compositions = compositions
        self._source = source
        self._xrds = xrds
        self._checked: set[tuple[str, str]] = set()
        self.unread: list[str] = []
        """The edited XRDs of which a saved plan may lack some XRs."""

        self._revisions: dict[tuple[str, str], Composition | None] = {}
        self._installed: dict[tuple[str, ...], dict[str, Object]] = {}

    def xrs(self, api_version: str, kind: str, namespace: str, of: str) -> Sequence[Object]:
        """All of a kind. A saved plan must hold those of the Composition `of`, or with "" all."""
        # An edited XRD may bring a version that the cluster does not have yet.
        if self.edited(api_version, kind) and (live := self.installed(api_version, kind)):
            api_version = live.referenceable or api_version
        xrs = self._source.xrs(api_version, kind, namespace, of)
        if self._source.is_partial and (kind, namespace) not in self._checked:
            for xr in xrs:
                shapes.check_xr(xr, self._source.origin)
            self._checked.add((kind, namespace))
        return xrs

    def kinds(self) -> dict[tuple[str, str], str]:
        """Those that the edit is for, each with the name of one of its Compositions, or ""."""
        kinds = {each.type: each.name for each in self.compositions}
        for xrd in map(Definition, self._xrds):
            kinds.setdefault((xrd.referenceable or "", xrd.kind), "")
        return kinds

    def xrs_of(self, composition: Composition, namespace: str) -> Sequence[Object]:
        return self.xrs(*composition.type, namespace, composition.name)

    def targets(self, scope: Scope) -> Iterator[Target]:
        """The XRs of the edited Compositions, and those that an edited XRD changes."""
        lists = [self.xrs_of(each, scope.namespace) for each in self.compositions]
        lists += (self._xrs_under(Definition(xrd), scope.namespace) for xrd in self._xrds)
        xrs = {identity(xr): xr for each in lists for xr in each if scope.has(xr)}
        for existing in xrs.values():
            target = self.target(existing, existing)
            if target.composition or target.is_changed:
                yield target

    def target(self, xr: Object, existing: Object | None, edit: Manifest | None = None) -> Target:
        """Crossplane writes its choice into an XR. Until then, any that it may choose counts."""
        kind = xr["apiVersion"], xr["kind"]
        xrd = self.edited(*kind)
        if not xrd and (edit or not machinery(xr, "compositionRef", "name")):
            xrd = self.installed(*kind)
        if xrd and (edit or self.edited(*kind)):
            xr = stored_xr(xr | {"apiVersion": xrd.referenceable or kind[0]}, xrd)
            if enforced := xrd.spec("enforcedCompositionRef"):
                xr = cluster.with_machinery(xr, {"compositionRef": enforced})
        name = chosen_name(xr, xrd)
        named = [it for it in self.compositions if (it.name, it.kind) == (name, kind[1])]
        found = named or candidates(xr, self.compositions, xrd)
        return Target(xr, existing, next(iter(found), None), edit)

    def pinned(self, xr: Object, composition: Composition, existing: Object | None) -> str | None:
        """The revision that the XR takes in place of the edit, which becomes the newest one.

        Raises `Fatal` if its selector matches none.
        """
        live: str | None = machinery(xr, "compositionRevisionRef", "name")
        policy = machinery(xr, "compositionUpdatePolicy")
        if policy == "Manual":
            return live
        wanted = machinery(xr, "compositionRevisionSelector", "matchLabels") or {}
        if wanted.items() <= {**composition.labels, NAME_LABEL: composition.name}.items():
            return None
        is_settled = existing and all(
            machinery(xr, it) == machinery(existing, it) for it in _CHOICE
        )
        if live and existing and is_settled and not is_unsynced(existing):
            return live
        return self._selected(composition.name, wanted)

    def composition_of(self, xr: Object, existing: Object | None = None) -> Composition:
        """For an XR that is not known to take the edit: an edited one, or the cluster's."""
        has_chosen = machinery(xr, "compositionRef", "name")
        kind = xr["apiVersion"], xr["kind"]
        xrd = self.edited(*kind) if has_chosen else self.definition(*kind)
        found, name = candidates(xr, self.compositions, xrd), chosen_name(xr, xrd)
        live = machinery(xr, "compositionRevisionRef", "name")
        is_settled = all(machinery(xr, it) == machinery(existing or xr, it) for it in _CHOICE)
        if not (found and name):
            revision = is_settled and live and self.revision(live)
            if revision and name in (None, revision.name):
                return revision
            edited = {each.name for each in self.compositions}
            heads = [_head(it) for name, it in self._latest(*kind).items() if name not in edited]
            found += candidates(xr, heads, xrd)
        if len(found) > 1:
            names = " and ".join(each.name for each in found)
            raise NotAtHand(f"Crossplane chooses among {names} at random; give it a compositionRef")
        old = not found and live and self.revision(live)
        if old and xrd and old.name == name and old.api_version != xr["apiVersion"]:
            raise Fatal(None, incompatible(old, xrd))
        if not found:
            wanted = f'its Composition "{name}"' if name else "its Composition"
            raise NotAtHand(f"{wanted} is not in {self._source.origin}; give that too")
        if pinned := self.pinned(xr, found[0], existing or xr):
            chosen = pinned, "CompositionRevision"
        elif found[0].steps:
            return found[0]
        else:
            latest = identity(self._latest(*kind)[found[0].name])
            chosen = latest.name, latest.kind
        if not (revision := self.revision(*chosen)):
            where = self._source.origin
            raise NotAtHand(f"the {chosen[1]} {chosen[0]} is not in {where}; give that too")
        return revision

    def revision(self, name: str, kind: str = "CompositionRevision") -> Composition | None:
        if (name, kind) not in self._revisions:
            found = None
            with suppress(NotSaved):
                found = self._source.single(f"{GROUP}/v1", kind, "", name)
            self._revisions[name, kind] = read_stored(found) if found else None
        return self._revisions[name, kind]

    def definition(self, api_version: str, kind: str) -> Definition | None:
        """The XRD of a kind. One that the user gave wins over the cluster's."""
        return self.edited(api_version, kind) or self.installed(api_version, kind)

    def api_versions(self, kind: str) -> list[str]:
        """Those of the XRs of a kind. The user's files tell, or else the cluster's XRDs."""
        given = [it.api_version for it in self.compositions if it.kind == kind]
        for xrds in self._xrds, self._definitions():
            defining = (xrd for xrd in map(Definition, xrds) if xrd.kind == kind)
            given = given or [xrd.referenceable for xrd in defining if xrd.referenceable]
        return list(dict.fromkeys(given))

    def composes(self, api_version: str, kind: str) -> bool:
        """Whether an XRD or a Composition that is installed makes the kind one of XRs."""
        with suppress(Forbidden):
            return bool(self.definition(api_version, kind) or self._latest(api_version, kind))
        return False

    def edited(self, api_version: str, kind: str) -> Definition | None:
        return _defining(self._xrds, api_version, kind)

    def installed(self, api_version: str, kind: str) -> Definition | None:
        return _defining(self._definitions(), api_version, kind)

    def _xrs_under(self, xrd: Definition, namespace: str) -> Sequence[Object]:
        api_version = xrd.referenceable or f"{xrd.group}/{next(iter(xrd.versions), '')}"
        try:
            return self.xrs(api_version, xrd.kind, namespace, "")
        except NotSaved:
            live = self.installed(api_version, xrd.kind)
            if not live or any(live.spec(it) != xrd.spec(it) for it in _REACHING):
                self.unread.append(identity(dict(xrd.document)).name)
            return []

    def _selected(self, name: str, wanted: Mapping[str, str]) -> str:
        """The newest revision with these labels."""
        listed = self._source.of_kind(f"{GROUP}/v1", "CompositionRevision")
        labels = {**wanted, NAME_LABEL: name}.items()
        found = [it for it in listed if has_labels(it, labels)]
        if found:
            return identity(max(found, key=lambda it: field(it, "spec", "revision") or 0)).name
        reason = f'no revision of the Composition "{name}" matches the compositionRevisionSelector'
        if self._source.is_partial:
            raise NotSaved(f"in {self._source.origin}, {reason} of an XR; add the revisions")
        raise Fatal(None, reason)

    def _latest(self, *kind: str) -> dict[str, Object]:
        """The cluster's Compositions for a kind. Their revisions tell, as may the user's files."""
        if kind not in self._installed:
            kinds = COMPOSITIONS if self._source.is_partial else COMPOSITIONS[1:]
            listed = self._source.at_hand((f"{GROUP}/v1", each) for each in kinds)
            wanted = {"apiVersion": kind[0], "kind": kind[1]}
            listed = [it for it in listed if field(it, "spec", "compositeTypeRef") == wanted]
            listed.sort(key=lambda it: field(it, "spec", "revision") or math.inf)
            self._installed[kind] = {_head(it).name: it for it in listed}
        return self._installed[kind]

    def _definitions(self) -> Iterator[Object]:
        at_hand = self._source.at_hand
        yield from at_hand([(f"{GROUP}/v2", XRD)]) or at_hand([(f"{GROUP}/v1", XRD)])


def _defining(xrds: Iterable[Object], api_version: str, kind: str) -> Definition | None:
    return next((xrd for xrd in map(Definition, xrds) if xrd.defines(api_version, kind)), None)


def is_unsynced(xr: Object) -> bool:
    listed = conditions.listed(xr.get("status"))
    return any((each.get("type"), each.get("status")) == ("Synced", "False") for each in listed)


def _head(found: Object) -> Composition:
    """With no steps, since a saved plan has only those of the revisions that it ran."""
    labels = field(found, "metadata", "labels") or {}
    kind = field(found, "spec", "compositeTypeRef")
    name = labels.get(NAME_LABEL) or identity(found).name
    return Composition(name, labels, kind["apiVersion"], kind["kind"])


def read_stored(found: Object) -> Composition:
    return read_composition(parse_value(compact(found), identity(found).name))
