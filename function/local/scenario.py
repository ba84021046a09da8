"""The one description of a run: a test case's fields, which the commands' flags fill too."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import field as default
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel

from function.compose import Finding, Override
from function.compose.config import Mounts
from function.errors import UserError
from function.kube import definitions
from function.kube.definitions import XRD, Definition
from function.kube.objects import Object, controller, group_of, identity
from function.local import cluster, findings
from function.local.claims import composite_of
from function.local.composed import RESOURCE_NAME, key_of
from function.local.compositions import (
    COMPOSITIONS,
    OPERATIONS,
    Composition,
    NotAtHand,
    Step,
    candidates,
    chosen_name,
    incompatible,
    mismatch,
    operation_steps,
    read_composition,
)
from function.local.reconcile import Turn
from function.local.state import Listed, Surroundings
from function.local.store import Store
from function.manifests.reader import Manifest, field
from function.schemas import Catalog, check_definition, check_xr
from function.schemas.catalog import stored_xr

OUTPUT_GROUPS = ("render.crossplane.io", "render.ytt.fn.crossplane.io")


class Provider(BaseModel, extra="forbid", strict=True, defer_build=True):
    """What a provider reports of one resource, in place of placeholders."""

    status: dict[str, Any] | None = None
    ready: bool = True
    connectionDetails: dict[str, str] | None = None


class Subject(NamedTuple):
    """An XR with its Composition, or an Operation with its own steps."""

    resource: Object
    composition: Composition
    is_operation: bool = False

    @property
    def steps(self) -> Sequence[Step]:
        return self.composition.steps


Objects = Sequence[Manifest]


@dataclass(frozen=True)
class Scenario:
    """Each field has the name of its flag. The files may hold other objects than those it needs.

    It is also the `Ground` of a store.
    """

    xr: Objects = ()
    composition: Objects = ()
    operation: Objects | None = None
    xrd: Objects = ()

    compositions: Objects = ()
    """More Compositions and XRDs, for the XRs that it composes. The first of a name wins."""

    at_hand: Callable[[str, str], Objects] = lambda api_version, kind: ()
    """A project's XRD and Compositions for a kind. They are read only if one is composed."""

    observed_resources: Objects = ()
    required_resources: Objects = ()
    desired_resources: Objects = ()
    function_credentials: Objects = ()
    connection_secrets: Objects = ()
    watched_resource: Objects = ()
    context: Mapping[str, Any] = default(default_factory=dict)

    schemas: Sequence[Path | Manifest] | Catalog = ()
    """A ready Catalog must have the XRDs too."""

    mounts: Mounts = ()
    overrides: tuple[Override, ...] = ()

    functions: Mapping[str, str] = default(default_factory=dict)
    """The addresses of running functions, by name."""

    providers: Mapping[str, Provider] = default(default_factory=dict)
    """By a resource's path, or a glob."""

    rounds: int | None = None

    @cached_property
    def subject(self) -> Subject:
        if self.operation is not None:
            return _operation(self.operation)
        xrds = [it for each in self.xr for it in self._xrds_for(each)]
        xr, composition = pair(self.xr, self.composition, xrds or self._xrds)
        if definition := self.definition(xr):
            definitions.apply_defaults(xr, definition.schema(xr["apiVersion"]))
        elif self.xrd:
            raise _absent(f"an XRD that defines {xr['kind']} ({xr['apiVersion']})", self.xrd)
        return Subject(xr, composition)

    @cached_property
    def catalog(self) -> Catalog:
        if isinstance(self.schemas, Catalog):
            return self.schemas
        paths = [each for each in self.schemas if isinstance(each, Path)]
        written = [each for each in self.schemas if not isinstance(each, Path)]
        return Catalog(paths, [*self._xrds, *written])

    @property
    def steps(self) -> list[Step]:
        """Of all its Compositions."""
        return [step for each in self._named.values() for step in each.steps]

    @cached_property
    def stored(self) -> Object:
        """The XR, less the fields that its XRD prunes."""
        definition = self.definition(xr := self.subject.resource)
        return stored_xr(xr, definition) if definition else xr

    def first_turn(self, xr: Object | None = None) -> Turn:
        """The one reconcile that a render is. An `xr` takes the place of `stored`."""
        store = Store(self, as_written=True)
        return store.begin(store.add(xr or self.stored))

    @cached_property
    def observed(self) -> Mapping[str, Object]:
        """What the XR has composed already, by key."""
        if self.subject.is_operation and self.observed_resources:
            raise UserError(
                "an Operation observes nothing; give this object as a required resource",
                self.observed_resources[0].where(),
            )
        own = [it for it in self._by_controller.get(None, []) if not self._is_elsewhere(it)]
        for found in own:
            _check_controller(found, self.subject.resource)
        return by_resource_name(own)

    @property
    def earlier(self) -> Object | None:
        """The XR among the observed resources, as the end of another simulation has it."""
        xr = self.subject.resource
        given = (it for it in self.observed_resources if it["kind"] == xr["kind"] and "spec" in it)
        return next((it for it in given if _is_beside_resources(it, xr)), None)

    def refusals(self, xr: Object, old: Object | None) -> list[Finding]:
        """What the API server would refuse in the definitions, and in a change of the XR."""
        if "schema" in findings.allowed(self.subject.steps):
            return []
        documents = *self.composition, *self.xrd, *self.compositions, *(self.operation or ())
        found = [finding for each in documents for finding in check_definition(each)]
        return list(dict.fromkeys([*found, *check_xr(xr, self.catalog, old)]))

    @property
    def notices(self) -> list[str]:
        xr, composition, _ = self.subject
        return mismatch(xr, composition) + [
            f"Crossplane does not observe the {identity(found)}, which is in another namespace."
            for found in self._by_controller.get(None, [])
            if self._is_elsewhere(found)
        ]

    def surroundings(self, xr: Object) -> Surroundings:
        root, watched = self.subject.resource, self.watched_resource
        if watched and not self.subject.is_operation:
            raise UserError("only an Operation watches an object", watched[0].where())
        if len(watched) > 1:
            raise UserError("an Operation watches only one object", watched[1].where())
        desired = self.desired_resources if self._is_root(xr) else ()
        definition = self.definition(xr)
        return Surroundings(
            *self._listed,
            context=self.context,
            desired=by_resource_name([it for it in desired if not _is_beside_resources(it, root)]),
            watched=next(iter(watched), None),
            schemas=self.catalog,
            definition=lambda: definition,
        )

    def definition(self, xr: Object) -> Definition | None:
        return definitions.find(xr, self._xrds_for(xr))

    def is_xr(self, found: Object) -> bool:
        kind = found["apiVersion"], found["kind"]
        if any(each.type == kind for each in self._named.values()) or self.at_hand(*kind):
            return True
        return cluster.has_machinery(found) or bool(self.definition(found))

    def composed(self, xr: Object) -> Mapping[str, Object]:
        if self._is_root(xr):
            return self.observed
        found = self._by_controller.get((xr["kind"], identity(xr).name), ())
        home = identity(xr).namespace
        return by_resource_name([it for it in found if home in ("", identity(it).namespace)])

    def composition_of(self, xr: Object) -> Composition:
        if self._is_root(xr):
            return self.subject.composition
        named = dict(self._named)
        for document in self.at_hand(xr["apiVersion"], xr["kind"]):
            if document["kind"] != XRD and identity(document).name not in named:
                named[identity(document).name] = read_composition(document)
        found = candidates(xr, named.values(), self.definition(xr))
        if len(found) > 1:
            raise UserError(
                f"Crossplane would choose the Composition of the {identity(xr)} at random, from"
                f" {' and '.join(each.name for each in found)}; give it a compositionRef, or its"
                " XRD a defaultCompositionRef"
            )
        if not found:
            name = chosen_name(xr, self.definition(xr))
            which = f'the Composition "{name}"' if name else f"a Composition for {xr['kind']}"
            raise NotAtHand(f"give {which} with --compositions, or in a case as compositions")
        return found[0]

    def _xrds_for(self, found: Object) -> list[Manifest]:
        more = self.at_hand(found["apiVersion"], found["kind"])
        return [*self._xrds, *(each for each in more if each["kind"] == XRD)]

    def _is_elsewhere(self, found: Object) -> bool:
        home = identity(self.subject.resource).namespace
        return bool(home) and identity(found).namespace not in ("", home)

    def _is_root(self, xr: Object) -> bool:
        it, root = identity(xr), identity(self.subject.resource)
        homes = (root.namespace, "") if root.namespace else ("", "default")
        return it._replace(namespace="") == root._replace(namespace="") and it.namespace in homes

    @cached_property
    def _listed(self) -> tuple[Listed, Listed, Listed]:
        return (
            Listed([*self.watched_resource, *self.required_resources]),
            Listed(reversed(self.function_credentials)),
            Listed(reversed(self.connection_secrets)),
        )

    @cached_property
    def _xrds(self) -> list[Manifest]:
        return [*self.xrd, *(each for each in self.compositions if each["kind"] == XRD)]

    @cached_property
    def _named(self) -> dict[str, Composition]:
        named = {self.subject.composition.name: self.subject.composition}
        for document in *self.composition, *self.compositions:
            if document["kind"] in COMPOSITIONS:
                composition = read_composition(document)
                named.setdefault(composition.name, composition)
        return named

    @cached_property
    def _by_controller(self) -> dict[tuple[str, str] | None, list[Manifest]]:
        """By the kind and name of the observed XR that controls them. The rest are under None."""
        xr = self.subject.resource
        given = [found for found in self.observed_resources if not _is_beside_resources(found, xr)]
        known = {(found["kind"], identity(found).name) for found in given}
        groups: dict[tuple[str, str] | None, list[Manifest]] = {}
        for found in given:
            owner = str(field(controller(found), "kind")), str(field(controller(found), "name"))
            groups.setdefault(owner if owner in known else None, []).append(found)
        return groups


def pair(xrs: Objects, compositions: Objects, xrds: Objects = ()) -> tuple[Manifest, Composition]:
    """Pick the XR, or a claim's XR, and the Composition for it."""
    documents = [found for found in compositions if found["kind"] in COMPOSITIONS]
    if not documents:
        swapped = any(found["kind"] in COMPOSITIONS for found in xrs)
        raise _absent(
            "a Composition", compositions, "; the XR comes first, then the Composition" * swapped
        )
    xrs = [
        composite_of(found, definition.kind)
        if (definition := definitions.find(found, xrds, "claimNames"))
        else found
        for found in xrs
    ]
    read = list(map(read_composition, documents))
    pairs = [
        (xr, composition, document)
        for xr in xrs
        for composition, document in zip(read, documents, strict=True)
        if _is_for(composition, xr, xrds)
    ]
    # Of Compositions for several versions, it takes the one for its own.
    pairs = [it for it in pairs if it[0]["apiVersion"] == it[1].api_version] or pairs
    if not pairs:
        api_version, kind = read[0].type
        where = documents[0].where("spec", "compositeTypeRef")
        may_be_claim = not xrds and any(xr["apiVersion"] == api_version for xr in xrs)
        what = "a claim" if may_be_claim else "at another version"
        may_need_xrd = may_be_claim or (not xrds and any(xr["kind"] == kind for xr in xrs))
        advice = f"; if that is {what}, give its XRD with --xrd, or in a case as xrd" * may_need_xrd
        raise _absent(f"an XR of kind {kind} ({api_version}), as {where} says", xrs, advice)
    if len(pairs) > 1:
        both = [f"the XR at {x.where()} with the Composition at {c.where()}" for x, _, c in pairs]
        raise UserError(f"there is more than one thing to render; keep one: {'; '.join(both)}")
    xr, composition, document = pairs[0]
    if not field(xr, "metadata", "name"):
        raise UserError("the XR needs a metadata.name", xr.where("metadata"))
    if xr["apiVersion"] != composition.api_version:
        xr = copy.copy(xr)
        xr["apiVersion"] = composition.api_version
    definition = definitions.find(xr, xrds)
    if definition and definition.referenceable not in (None, xr["apiVersion"]):
        raise UserError(
            incompatible(composition, definition), document.where("spec", "compositeTypeRef")
        )
    return xr, composition


def _is_for(composition: Composition, xr: Object, xrds: Objects) -> bool:
    """The API server takes an XR at any version that its XRD serves."""
    if (group_of(composition.api_version), composition.kind) != identity(xr)[:2]:
        return False
    if composition.api_version == xr["apiVersion"]:
        return True
    definition = definitions.find(xr, xrds)
    return definition is not None and xr["apiVersion"].rpartition("/")[2] in definition.served


def _operation(documents: Objects) -> Subject:
    """Pick the Operation, or the template of a CronOperation or a WatchOperation."""
    found = [each for each in documents if each["kind"] in OPERATIONS]
    if not found:
        raise _absent("an Operation", documents, "; to render an XR, give its Composition too")
    if len(found) > 1:
        raise UserError("a second Operation; keep one in the file", found[1].where())
    template = owner = found[0]
    if owner["kind"] != "Operation":
        template = field(owner, "spec", "operationTemplate")
        if not isinstance(template, Manifest):
            raise UserError("spec.operationTemplate is missing", owner.where("spec"))
    composition = Composition("", {}, owner["apiVersion"], "Operation", operation_steps(template))
    metadata = {**(template.get("metadata") or {}), "name": field(owner, "metadata", "name")}
    operation = {"apiVersion": owner["apiVersion"], "kind": "Operation", "metadata": metadata}
    return Subject(operation | {"spec": template["spec"]}, composition, True)


def _is_beside_resources(found: Manifest, xr: dict[str, Any]) -> bool:
    """An earlier render's output also has the XR, and may have results and the like."""
    if group_of(found["apiVersion"]) in OUTPUT_GROUPS:
        return True
    it, own = identity(found), identity(xr)
    return it._replace(namespace=it.namespace or own.namespace) == own


def _check_controller(found: Manifest, xr: Object) -> None:
    """Crossplane neither observes nor changes a resource that another object controls."""
    if not (owner := controller(found)):
        return
    uids = {owner.get("uid") or None, field(xr, "metadata", "uid") or None} - {None}
    kind, name = owner.get("kind"), owner.get("name")
    if len(uids) > 1 or (kind, name) != (xr["kind"], xr["metadata"]["name"]):
        uid = f" with the uid {owner['uid']}" if len(uids) > 1 else ""
        raise UserError(
            f"this {found['kind']} is controlled"
            f" by the {kind} {name}{uid}, so Crossplane would not show it to the {xr['kind']}"
            f" {xr['metadata']['name']}; remove the object, or correct its ownerReferences",
            found.where("metadata", "ownerReferences"),
        )


def _absent(wanted: str, found: Sequence[Manifest], advice: str = "") -> UserError:
    if not found:
        return UserError(f"expected {wanted}, but its file is empty")
    kinds = ", ".join(dict.fromkeys(f"{o['kind']} ({o['apiVersion']})" for o in found))
    return UserError(f"expected {wanted}, but found {kinds}{advice}", found[0].where())


def by_resource_name(resources: Sequence[Manifest]) -> dict[str, Manifest]:
    """Composed resources, keyed as Crossplane keys them."""
    named: dict[str, Manifest] = {}
    for resource in resources:
        if not (name := key_of(resource)):
            raise UserError(
                f"this {resource['kind']} needs the annotation"
                f" {RESOURCE_NAME}, which says which composed resource it is",
                resource.where("metadata"),
            )
        if name in named:
            raise UserError(
                f"the composed resource {name!r} is already given at {named[name].where()}",
                resource.where(),
            )
        named[name] = resource
    return named
