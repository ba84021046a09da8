"""What a plan asks of a cluster, and how objects that are at hand answer it."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from function.errors import UserError
from function.kube.definitions import DEFINITIONS, Definition
from function.kube.objects import Identity, Object, controller, field, group_of, identity
from function.local.composed import COMPOSITE, key_of
from function.local.state import Labelled


class Forbidden(UserError):
    """The user may not read this from the cluster."""


class NotSaved(UserError):
    """The files do not say what the cluster would answer."""


class Address(NamedTuple):
    """An object at one version. The namespace is empty if its kind is cluster-scoped."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, found: Object) -> Address:
        return cls(found["apiVersion"], *identity(found)[1:])

    @classmethod
    def referred(cls, reference: Object, namespace: str = "") -> Address:
        """By an object in `namespace`, which can refer to no other."""
        api_version, kind, name = (str(reference.get(it)) for it in ("apiVersion", "kind", "name"))
        return cls(api_version, kind, namespace or reference.get("namespace") or "", name)

    def __str__(self) -> str:
        return str(Identity(*self))


class Source(Protocol):
    """A method raises a `UserError` rather than answer with less than the cluster would."""

    origin: str
    """Such as `context prod`."""

    is_partial: bool
    """Whether an object that is not found may exist all the same."""

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        """The namespace is ignored for a cluster-scoped kind."""

    def single(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        """As `get`, for an object whose kind is not worth listing, such as a credential."""
        return self.get(api_version, kind, namespace, name)

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        """Those of one namespace, or of all. For a cluster-scoped kind it is always all."""

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        """As `of_kind`, but it need only hold those with the labels."""
        return self.of_kind(*wanted[:3])

    def at_hand(self, kinds: Iterable[tuple[str, str]], namespace: str = "") -> list[Object]:
        """Those of several kinds, less the kinds of which the files cannot tell."""
        found: list[Object] = []
        for api_version, kind in kinds:
            with suppress(NotSaved):
                found += self.of_kind(api_version, kind, namespace)
        return found

    def xrs(self, api_version: str, kind: str, namespace: str, of: str) -> Sequence[Object]:
        """As `of_kind`, but it need only hold those that use the Composition named `of`."""
        return self.of_kind(api_version, kind, namespace)

    def composed_by(self, xr: Object) -> Sequence[Object]:
        """What names the XR as its owner, for files from which `resourceRefs` were trimmed."""
        return []

    def serves(self, api_version: str, kind: str) -> bool:
        """False only if the kind is known not to be installed."""

    def schema(self, api_version: str, kind: str) -> Object | None:
        """The kind's OpenAPI schema, if it is known."""
        return None


def compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class Archive:
    """Objects as JSON, in a tenth of the memory that dicts take. The last one of a name wins."""

    def __init__(self) -> None:
        self.kinds: dict[tuple[str, str], dict[tuple[str, str], bytes]] = {}
        self._lists: dict[tuple[str, str, str], list[Object]] = {}

    def add(self, found: Object) -> None:
        self.put(Address.of(found), compact(found))

    def put(self, address: Address, content: bytes) -> None:
        self.kinds.setdefault(address[:2], {})[address[2:]] = content

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        of_kind = self.kinds.get((api_version, kind), {})
        content = of_kind.get((namespace, name)) or of_kind.get(("", name))
        return json.loads(content) if content else None

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> list[Object]:
        """Each XR asks again, so the list is kept. Add all of its objects first."""
        if (key := (api_version, kind, namespace)) not in self._lists:
            self._lists[key] = [
                json.loads(content)
                for (home, _), content in self.kinds.get((api_version, kind), {}).items()
                if not namespace or home in ("", namespace)
            ]
        return self._lists[key]

    def __contains__(self, address: Address) -> bool:
        return address[2:] in self.kinds.get(address[:2], ())

    def __iter__(self) -> Iterator[bytes]:
        for _, of_kind in sorted(self.kinds.items()):
            yield from (content for _, content in sorted(of_kind.items()))


class Files(Source):
    """Objects that someone gathered, as with `kubectl get -o yaml --show-managed-fields`."""

    is_partial = True

    def __init__(self, origin: str, archive: Archive) -> None:
        self.origin = origin
        self._archive = archive

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        found = self._archive.get(api_version, kind, namespace, name)
        if found is None:
            for other in self._other_versions(api_version, kind):
                if self._archive.get(other, kind, namespace, name):
                    raise self._wrong_version(api_version, kind, other)
        return found

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        if (api_version, kind) not in self._archive.kinds:
            for other in self._other_versions(api_version, kind):
                raise self._wrong_version(api_version, kind, other)
        return self._archive.of_kind(api_version, kind, namespace)

    def composed_by(self, xr: Object) -> Sequence[Object]:
        _, kind, namespace, name = identity(xr)
        addresses = *self._by_owner.get((kind, name), ()), *self._by_owner.get(("", name), ())
        found = (self._archive.get(*it) for it in addresses if namespace in ("", it.namespace))
        return [each for each in found if each and identity(each) != identity(xr)]

    @cached_property
    def _by_owner(self) -> dict[tuple[str, str], list[Address]]:
        """By the controller's kind and name, or with no controller, by the label of the XR."""
        index: dict[tuple[str, str], list[Address]] = {}
        for found in map(json.loads, self._archive):
            if key_of(found):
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
        kinds = (kind for kind in self._archive.kinds if kind[1] in DEFINITIONS)
        return [Definition(found) for kind in kinds for found in self._archive.of_kind(*kind)]

    def _other_versions(self, api_version: str, kind: str) -> list[str]:
        return [
            other
            for other, its_kind in self._archive.kinds
            if its_kind == kind and group_of(other) == group_of(api_version)
        ]

    def _wrong_version(self, api_version: str, kind: str, other: str) -> NotSaved:
        """kubectl prints a kind's preferred version, whose fields can differ."""
        group, _, version = api_version.rpartition("/")
        return NotSaved(
            f"{self.origin} holds {kind} as {other}, but Crossplane reads it as {api_version};"
            f" get it with: kubectl get {kind.lower()}.{version}.{group}"
        )
