"""Objects that someone gathered, as with `kubectl get -o yaml --show-managed-fields`."""

from __future__ import annotations

import json
from collections.abc import Sequence
from functools import cached_property

from function.kube.definitions import DEFINITIONS, Definition
from function.kube.objects import Object, controller, field, group_of, identity
from function.local.composed import COMPOSITE, RESOURCE_NAME
from function.plan.errors import NotSaved
from function.plan.sources.base import Address, Source, Store


class Files(Source):
    is_partial = True

    def __init__(self, origin: str, store: Store) -> None:
        self.origin = origin
        self._store = store

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        found = self._store.get(api_version, kind, namespace, name)
        if found is None:
            for other in self._other_versions(api_version, kind):
                if self._store.get(other, kind, namespace, name):
                    raise self._wrong_version(api_version, kind, other)
        return found

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        if (api_version, kind) not in self._store.kinds:
            for other in self._other_versions(api_version, kind):
                raise self._wrong_version(api_version, kind, other)
        return self._store.of_kind(api_version, kind, namespace)

    def composed_by(self, xr: Object) -> Sequence[Object]:
        _, kind, namespace, name = identity(xr)
        addresses = *self._by_owner.get((kind, name), ()), *self._by_owner.get(("", name), ())
        found = (self._store.get(*it) for it in addresses if namespace in ("", it.namespace))
        return [each for each in found if each and identity(each) != identity(xr)]

    @cached_property
    def _by_owner(self) -> dict[tuple[str, str], list[Address]]:
        """By the controller's kind and name, or with no controller, by the label of the XR."""
        index: dict[tuple[str, str], list[Address]] = {}
        for found in map(json.loads, self._store):
            if field(found, "metadata", "annotations", RESOURCE_NAME):
                owner = controller(found)
                label = field(found, "metadata", "labels", COMPOSITE)
                key = (owner.get("kind", ""), owner.get("name", "")) if owner else ("", label)
                index.setdefault(key, []).append(Address.of(found))
        return index

    def serves(self, api_version: str, kind: str) -> bool:
        """The files may hold the kind's CRD."""
        found = (each for each in self._definitions if each.defines(api_version, kind))
        return all(api_version.rpartition("/")[2] in each.served for each in found)

    @cached_property
    def _definitions(self) -> list[Definition]:
        kinds = (kind for kind in self._store.kinds if kind[1] in DEFINITIONS)
        return [Definition(found) for kind in kinds for found in self._store.of_kind(*kind)]

    def _other_versions(self, api_version: str, kind: str) -> list[str]:
        return [
            other
            for other, its_kind in self._store.kinds
            if its_kind == kind and group_of(other) == group_of(api_version)
        ]

    def _wrong_version(self, api_version: str, kind: str, other: str) -> NotSaved:
        """kubectl prints a kind's preferred version, whose fields can differ."""
        group, _, version = api_version.rpartition("/")
        return NotSaved(
            f"{self.origin} holds {kind} as {other}, but Crossplane reads it as {api_version};"
            f" get it with: kubectl get {kind.lower()}.{version}.{group}"
        )
