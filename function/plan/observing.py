"""What Crossplane would read of the cluster: each XR's resources, and the objects around it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from function.kube.objects import Identity, Object, controller, field, group_of, identity
from function.kube.stored import is_built_in
from function.local import artifacts, cluster, usages
from function.local.composed import RESOURCE_NAME, key_of
from function.local.compositions import Composition, NotAtHand, Step, incompatible, machinery
from function.local.pipeline import Fatal
from function.local.state import Labelled, Surroundings
from function.plan.fleet import Fleet, is_unsynced
from function.plan.sources.base import Address, Forbidden, NotSaved, Source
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

        self.notes: defaultdict[Identity, list[str]] = defaultdict(list)
        """What each XR asked for, and the files lack."""

        self.before: dict[Identity, Object] = {}
        """Each XR and composed resource that has been read, as the cluster has it."""

        self.observed: dict[Identity, Mapping[str, Object]] = {}

        self.required: set[Identity] = set()
        """The XRs that no plan may leave out."""

        self.failed: dict[Identity, Fatal] = {}
        """Why Crossplane finds no revision for one of those."""

        self.unread: dict[Identity, str] = {}
        """Why the resources of any other XR could not be read."""

    def surroundings(self, xr: Object) -> Surroundings:
        it, source = identity(xr), self.source
        return Surroundings(
            required=_Lookups(source, source.get, self.notes[it]),
            credentials=_Lookups(source, source.single, self.notes[it]),
            connection_secrets=_Lookups(source, source.get, self.notes[it]),
            schemas=self.schemas,
            definition=partial(self.fleet.definition, xr["apiVersion"], xr["kind"]),
            status=self.before.get(it, {}).get("status") or {},
            usages=partial(self._usages, it.namespace),
            existing=_Existing(source, self.made),
            is_installed=source.serves,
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
            or any(each.type == kind for each in self.fleet.compositions)
            or (schema is None and self.fleet.composes(*kind))
        )

    def composed(self, xr: Object) -> Mapping[str, Object]:
        it = identity(xr)
        is_there = field(self.before.get(it), "metadata", "uid") == field(xr, "metadata", "uid")
        if it not in self.before or not is_there:
            return {}
        # A saved plan must mask all that was read, even if the rest cannot be.
        observed = self.observed[it] = {}
        try:
            for found in self._members(xr):
                observed[key_of(found) or str(Address.of(found))] = found
        except (Forbidden, NotSaved) as error:
            if it in self.required:
                raise
            self.unread[it] = error.message
            return {}
        if bare := next((name for name, found in observed.items() if not key_of(found)), None):
            raise Fatal(None, f"the {bare} lacks the annotation {RESOURCE_NAME}")
        for found in observed.values():
            self.before.setdefault(identity(found), found)
        return observed

    def composition_of(self, xr: Object) -> Composition:
        if (it := identity(xr)) in self.unread:
            raise NotAtHand(self.unread[it])
        if it not in self.required:
            self.chosen[it] = self.fleet.composition_of(xr, self.before.get(it))
        if it in self.failed:
            raise self.failed[it]
        chosen = self.chosen[it]
        xrd = self.fleet.edited(xr["apiVersion"], xr["kind"])
        if xrd and chosen.api_version != xr["apiVersion"]:
            raise Fatal(None, incompatible(chosen, xrd))
        return chosen

    def check_credentials(self, steps: Sequence[Step]) -> None:
        for step in steps:
            # Files need not hold a registry's Secret, since Docker's login stands in for it.
            spared = artifacts.credential_names(step.input) if self.source.is_partial else []
            for each in step.credentials:
                secret = each.secretRef
                if not secret or each.source != "Secret" or each.name in spared:
                    continue
                address = Address("v1", "Secret", secret.namespace, secret.name)
                if self.source.single(*address):
                    continue
                needs = f'the pipeline step "{step.step}" needs the {address}'
                if self.source.is_partial:
                    raise NotSaved(f"{needs}, which is not in {self.source.origin}; add it")
                raise Fatal(None, f"{needs}, which does not exist")

    def _members(self, xr: Object) -> Iterator[Object]:
        """Crossplane passes over what is gone, and what another object controls."""
        uid = field(xr, "metadata", "uid")
        references = machinery(xr, "resourceRefs")
        if references is None:
            objects: Iterable[Object | None] = self.source.composed_by(xr)
        else:
            objects = (self._referred(xr, each) for each in references if field(each, "name"))
        for found in filter(None, objects):
            owner = field(controller(found), "uid")
            if not owner or not uid or owner == uid:
                yield found

    def _referred(self, xr: Object, reference: Object) -> Object | None:
        address = Address.referred(reference, identity(xr).namespace)
        found = self.source.get(*address)
        if found or not self.source.is_partial or not self.source.serves(*address[:2]):
            return found
        # Crossplane records a resource before it applies it, so a failed apply leaves a reference.
        if is_unsynced(xr):
            self.notes[identity(xr)].append(_absence(address))
            return None
        raise NotSaved(
            f"the {Address.of(xr)} composes the {address} ({address.api_version}), which is not in"
            f" {self.source.origin}; add it from `kubectl get -o yaml --show-managed-fields`"
        )

    def _usages(self, namespace: str, doomed: Sequence[Object]) -> list[Object]:
        """Crossplane labels what a Usage holds, so most plans need no right to read Usages."""
        labelled = [found for found in doomed if field(found, "metadata", "labels", IN_USE)]
        if not (doomed if self.source.is_partial else labelled):
            return []
        return self.source.at_hand(usages.TYPES, namespace)


def _absence(address: Address) -> str:
    return f"The {address} is not in the files, so the plan takes it that there is none."


class _Lookups(NamedTuple):
    source: Source
    one: Callable[..., Object | None]
    notes: list[str]

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        self._check_installed(api_version, kind)
        found = self.one(api_version, kind, namespace, name)
        if not found and self.source.is_partial:
            self.notes.append(_absence(Address(api_version, kind, namespace, name)))
        return found

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        self._check_installed(wanted.api_version, kind := wanted.kind)
        found = self.source.labelled(wanted)
        if not found and self.source.is_partial:
            self.notes.append(f"The files hold no {kind}, so the plan takes it that there is none.")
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

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        return self.source.labelled(wanted)
