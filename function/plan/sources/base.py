"""What a plan asks of a cluster, and the store in which the answers are kept."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from function.kube.objects import Identity, Object, identity
from function.plan.errors import NotSaved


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
    """A method raises a `PlanError` rather than answer with less than the cluster would."""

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


class Packed(NamedTuple):
    """An object as JSON, which takes a tenth of the memory that its dicts would."""

    address: Address
    content: bytes

    @classmethod
    def of(cls, found: Object) -> Packed:
        return cls(Address.of(found), compact(found))


def compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


class Store:
    """Objects by kind. The last one of a name wins."""

    def __init__(self) -> None:
        self.kinds: dict[tuple[str, str], dict[tuple[str, str], bytes]] = {}
        self._lists: dict[tuple[str, str, str], list[Object]] = {}

    def add(self, packed: Packed) -> None:
        self.kinds.setdefault(packed.address[:2], {})[packed.address[2:]] = packed.content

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
