"""What Crossplane would read of the cluster: each XR's resources, and the objects around it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from function.kube.objects import Identity, Object, controller, field, group_of, identity
from function.kube.stored import is_built_in
from function.local import artifacts, cluster, usages
from function.local.composed import RESOURCE_NAME
from function.local.compositions import Composition, Step, incompatible, machinery
from function.local.errors import NotAtHand
from function.local.pipeline import Fatal
from function.local.state import Surroundings
from function.plan.errors import Forbidden, NotSaved
from function.plan.fleet import Fleet, is_unsynced
from function.plan.sources.base import Address, Source
from function.schemas import Catalog

IN_USE = "crossplane.io/in-use"


class Live:
    """The `Ground` of a plan's store."""

    def __init__(
        self, source: Source, fleet: Fleet, schemas: Catalog, made: Mapping[Identity, Object]
    ) -> None:
        """`made` has the new objects of the trees that were planned before this one."""
        self.source, self.fleet, self.schemas, self.made = source, fleet, schemas, made

        self.chosen: dict[Identity, Composition] = {}
        self.observers: dict[Identity, Observer] = {}

        self.before: dict[Identity, Object] = {}
        """Each XR and composed resource that has been read, as the cluster has it."""

        self.observed: dict[Identity, Mapping[str, Object]] = {}

        self.required: set[Identity] = set()
        """The XRs that no plan may leave out."""

        self.failed: dict[Identity, Fatal] = {}
        """Why Crossplane finds no revision for one of those."""

        self.unread: dict[Identity, str] = {}
        """Why the resources of any other XR could not be read."""

    def observer(self, xr: Object) -> Observer:
        if (it := identity(xr)) not in self.observers:
            self.observers[it] = Observer(self.source, xr)
        return self.observers[it]

    def surroundings(self, xr: Object) -> Surroundings:
        observer = self.observer(xr)
        return Surroundings(
            required=_Lookups(observer, self.source, self.source.get),
            credentials=_Lookups(observer, self.source, self.source.single),
            connection_secrets=_Lookups(observer, self.source, self.source.get),
            schemas=self.schemas,
            definition=partial(self.fleet.definition, xr["apiVersion"], xr["kind"]),
            status=self.before.get(identity(xr), {}).get("status") or {},
            usages=observer.usages,
            existing=_Existing(self.source, self.made),
            is_installed=self.source.serves,
        )

    def is_xr(self, found: Object) -> bool:
        """Crossplane adds its own fields to the schema of each kind of XR."""
        kind = found["apiVersion"], found["kind"]
        if is_built_in(kind[0]):
            return False
        schema = self.schemas.get(*kind)
        fields = field(schema, "properties", "spec", "properties") or ()
        return (
            cluster.has_machinery(found)
            or "crossplane" in fields
            or ("resourceRefs" in fields and "compositionRef" in fields)
            or any(each.pipeline[:2] == kind for each in self.fleet.compositions)
            or (schema is None and self.fleet.composes(*kind))
        )

    def composed(self, xr: Object) -> Mapping[str, Object]:
        it = identity(xr)
        is_there = field(self.before.get(it), "metadata", "uid") == field(xr, "metadata", "uid")
        if it not in self.before or not is_there:
            return {}
        try:
            self.observed[it] = self.observer(xr).composed()
        except (Forbidden, NotSaved) as error:
            if it in self.required:
                raise
            self.unread[it] = error.message
            return {}
        for found in self.observed[it].values():
            self.before.setdefault(identity(found), found)
        return self.observed[it]

    def composition_of(self, xr: Object) -> Composition:
        if (it := identity(xr)) in self.unread:
            raise NotAtHand(self.unread[it])
        if it not in self.required:
            self.chosen[it] = self.fleet.composition_of(xr, self.before.get(it))
        if it in self.failed:
            raise self.failed[it]
        chosen = self.chosen[it]
        xrd = self.fleet.edited(xr["apiVersion"], xr["kind"])
        if xrd and chosen.pipeline.api_version != xr["apiVersion"]:
            raise Fatal(None, incompatible(chosen, xrd))
        return chosen


class Observer:
    """Of one XR."""

    def __init__(self, source: Source, xr: Object) -> None:
        self._source = source
        self._xr = xr
        self.notes: dict[str, None] = {}

    def composed(self) -> dict[str, Object]:
        """By key. Crossplane passes over what is gone, and what another object controls."""
        uid = field(self._xr, "metadata", "uid")
        references = machinery(self._xr, "resourceRefs")
        if references is None:
            objects: Sequence[Object | None] = self._source.composed_by(self._xr)
        else:
            objects = [self._referred(each) for each in references if field(each, "name")]
        observed = {}
        for found in filter(None, objects):
            owner = field(controller(found), "uid")
            if owner and uid and owner != uid:
                continue
            if not (key := field(found, "metadata", "annotations", RESOURCE_NAME)):
                raise Fatal(None, f"the {Address.of(found)} lacks the annotation {RESOURCE_NAME}")
            observed[key] = found
        return observed

    def check_credentials(self, steps: Sequence[Step]) -> None:
        for step in steps:
            # Files need not hold a registry's Secret, since Docker's login stands in for it.
            spared = artifacts.credential_names(step.input) if self._source.is_partial else []
            for each in step.credentials:
                secret = each.secretRef
                if not secret or each.source != "Secret" or each.name in spared:
                    continue
                address = Address("v1", "Secret", secret.namespace, secret.name)
                if self._source.single(*address):
                    continue
                needs = f'the pipeline step "{step.step}" needs the {address}'
                if self._source.is_partial:
                    raise NotSaved(f"{needs}, which is not in {self._source.origin}; add it")
                raise Fatal(None, f"{needs}, which does not exist")

    def usages(self, doomed: Sequence[Object]) -> list[Object]:
        """Crossplane labels what a Usage holds, so most plans need no right to read Usages."""
        labelled = [found for found in doomed if field(found, "metadata", "labels", IN_USE)]
        if not (doomed if self._source.is_partial else labelled):
            return []
        found: list[Object] = []
        for api_version, kind in usages.TYPES:
            with suppress(NotSaved):
                found += self._source.of_kind(api_version, kind, identity(self._xr).namespace)
        return found

    def _referred(self, reference: Object) -> Object | None:
        namespace = identity(self._xr).namespace or reference.get("namespace") or ""
        kind = str(reference.get("apiVersion")), str(reference.get("kind"))
        address = Address(*kind, namespace, reference["name"])
        found = self._source.get(*address)
        if found or not self._source.is_partial or not self._source.serves(*kind):
            return found
        # Crossplane records a resource before it applies it, so a failed apply leaves a reference.
        if is_unsynced(self._xr):
            self.note_absence(address)
            return None
        raise NotSaved(
            f"the {Address.of(self._xr)} composes the {address} ({kind[0]}), which is not in"
            f" {self._source.origin}; add it from `kubectl get -o yaml --show-managed-fields`"
        )

    def note_absence(self, address: Address) -> None:
        note = f"The {address} is not in the files, so the plan takes it that there is none."
        self.notes[note] = None


class _Lookups(NamedTuple):
    observer: Observer
    source: Source
    one: Callable[..., Object | None]

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        self._check_installed(api_version, kind)
        found = self.one(api_version, kind, namespace, name)
        if not found and self.source.is_partial:
            self.observer.note_absence(Address(api_version, kind, namespace, name))
        return found

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        self._check_installed(api_version, kind)
        found = self.source.of_kind(api_version, kind, namespace)
        if not found and self.source.is_partial:
            note = f"The files hold no {kind}, so the plan takes it that there is none."
            self.observer.notes[note] = None
        return found

    def _check_installed(self, api_version: str, kind: str) -> None:
        if not self.source.serves(api_version, kind):
            raise Fatal(None, f"a step requires {kind} ({api_version}), which is not installed")


class _Existing(NamedTuple):
    """A saved plan does not say whether a new resource's object exists."""

    source: Source
    made: Mapping[Identity, Object]

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        # An earlier XR may also have taken over an object that had no controller.
        if made := self.made.get(Identity(group_of(api_version), kind, namespace, name)):
            return made
        with suppress(NotSaved):
            return self.source.get(api_version, kind, namespace, name)
        return None

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        return self.source.of_kind(api_version, kind, namespace)
