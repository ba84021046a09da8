"""What one reconcile starts from: the XR with its resources, and the objects around them."""

from __future__ import annotations

import base64
import binascii
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from dataclasses import field as default
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from google.protobuf import struct_pb2
from pydantic import BaseModel

from function.compose.protocol.encoding import Encoded, EncodingError, encode
from function.errors import UserError
from function.kube import scopes
from function.kube.definitions import Definition
from function.kube.objects import Object, field, has_labels, identity, with_metadata
from function.manifests.reader import Manifest, check

if TYPE_CHECKING:
    from function.schemas import Catalog


class Labelled(NamedTuple):
    """Asks for the objects of a kind that have some labels, in one namespace or in all."""

    api_version: str
    kind: str
    namespace: str = ""
    labels: tuple[tuple[str, str], ...] = ()

    def fits(self, found: Object) -> bool:
        """By its labels alone."""
        return has_labels(found, self.labels)


class Objects(Protocol):
    """Somewhere to look objects up."""

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        """The namespace is ignored for a cluster-scoped kind."""

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        """At least those that are asked for."""


class Listed:
    """Objects from files. One with no namespace is cluster-scoped, and the last of a name wins."""

    def __init__(self, objects: Iterable[Object] = (), beneath: Objects | None = None) -> None:
        """They hide their namesakes in `beneath`."""
        self._beneath = beneath
        self._kinds: dict[tuple[str, str], dict[tuple[str, str], Object]] = {}
        for found in objects:
            of_kind = self._kinds.setdefault((found["apiVersion"], found["kind"]), {})
            of_kind[identity(found)[2:]] = found

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        of_kind = self._kinds.get((api_version, kind), {})
        if found := of_kind.get((namespace, name)) or of_kind.get(("", name)):
            return found
        return self._beneath.get(api_version, kind, namespace, name) if self._beneath else None

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        lower = self._beneath.labelled(wanted) if self._beneath else ()
        named = {identity(found)[2:]: found for found in lower}
        return list((named | self._kinds.get(wanted[:2], {})).values())


def select(objects: Objects, selector: Any) -> list[Object]:
    """Answer a ResourceSelector as the controller does, in order of namespace and name.

    By name, the namespace is ignored for a cluster-scoped kind. By labels it is not, and nothing
    matches. `crossplane render` before 2.3 ignores it in both.
    """
    kind = selector.api_version, selector.kind
    if selector.HasField("match_name"):
        named = objects.get(*kind, selector.namespace, selector.match_name)
        return [named] if named else []
    labels = tuple(sorted(selector.match_labels.labels.items()))
    wanted = Labelled(*kind, selector.namespace, labels)
    matches = [
        found
        for found in objects.labelled(wanted)
        if wanted.fits(found) and selector.namespace in ("", identity(found).namespace)
    ]
    return sorted(matches, key=lambda found: "/".join(identity(found)[2:]))


class _Secret(BaseModel, defer_build=True):
    data: dict[str, str] | None = None
    stringData: dict[str, str] | None = None


def secret_in(secrets: Objects, name: str, namespace: str) -> dict[str, bytes] | None:
    """The decoded content of a Secret, or None if there is no such Secret."""
    secret = secrets.get("v1", "Secret", namespace, name)
    return secret_data(secret) if secret and identity(secret).namespace == namespace else None


def secret_data(secret: Object) -> dict[str, bytes]:
    if isinstance(secret, Manifest):
        check(_Secret, secret)
    data = {}
    for key, text in (secret.get("data") or {}).items():
        try:
            data[key] = base64.b64decode("".join(str(text).split()), validate=True)
        except (binascii.Error, ValueError):
            text = f"data.{key} is not base64; plain text goes under stringData"
            where = secret.where("data", key) if isinstance(secret, Manifest) else ""
            raise UserError(text, where or str(identity(secret))) from None
    return data | {key: text.encode() for key, text in (secret.get("stringData") or {}).items()}


def connection_secret(resource: Object) -> tuple[str, str] | None:
    """The name and namespace of the Secret that a resource says it writes."""
    reference = field(resource, "spec", "writeConnectionSecretToRef")
    if not isinstance(name := field(reference, "name"), str) or not name:
        return None
    return name, str(field(reference, "namespace") or identity(resource).namespace)


@dataclass(frozen=True)
class Surroundings:
    """What the XR does not own."""

    required: Objects
    credentials: Objects
    connection_secrets: Objects
    context: Mapping[str, Any] = default(default_factory=dict)

    desired: Mapping[str, Object] = default(default_factory=dict)
    """What skipped steps would compose, by key."""

    watched: Object | None = None
    schemas: Catalog | None = None

    definition: Callable[[], Definition | None] = lambda: None
    """Gives the XR's XRD. A plan must ask the cluster for it, so it is called only when needed."""

    status: Object = default(default_factory=dict)
    """What skipped steps would write in the XR's status."""

    usages: Callable[[Sequence[Object]], Iterable[Object]] | None = None
    """Gives the Usages that may hold these objects. By default, all those of `required`."""

    existing: Objects | None = None
    """Where a new resource's object may be found already. By default, in `required`."""

    is_installed: Callable[[str, str], bool] = lambda api_version, kind: True
    """False only if the cluster is known to lack a kind at a version."""

    def serves(self, found: Object) -> bool:
        """The kind's CRD decides, if the user gave it."""
        kind = str(found.get("apiVersion")), str(found.get("kind"))
        if definition := self.schemas and self.schemas.definition(*kind):
            return kind[0].rpartition("/")[2] in definition.served
        return self.is_installed(*kind)

    def schema(self, api_version: str, kind: str) -> Mapping[str, Any] | None:
        return None if self.schemas is None else self.schemas.get(api_version, kind)

    def is_namespaced(self, found: Object) -> bool | None:
        """None if neither the kind's group nor a schema tells."""
        kind = str(found.get("apiVersion")), str(found.get("kind"))
        known = scopes.is_namespaced(*kind)
        return self.schemas.is_namespaced(*kind) if known is None and self.schemas else known


class Memo:
    """Most objects are the same from one reconcile to the next, so each is converted once."""

    def __init__(self) -> None:
        self._structs: dict[int, tuple[Mapping[str, Any], bytes]] = {}
        self.resources: dict[tuple[Any, ...], Object] = {}

    def struct(self, found: Mapping[str, Any]) -> bytes:
        if id(found) not in self._structs:
            self._structs[id(found)] = found, to_struct(found)
        return self._structs[id(found)][1]


@dataclass(frozen=True)
class State:
    """An XR, or an Operation, and what Crossplane remembers of it."""

    xr: Object

    observed: Mapping[str, Object] = default(default_factory=dict)
    """The composed resources, by key."""

    secrets: Mapping[tuple[str, str], Mapping[str, bytes]] = default(default_factory=dict)
    """The connection Secrets that providers and Crossplane have written, by name and namespace."""

    seeds: Mapping[str, Any] = default(default_factory=dict)
    """Each step's requirements in the last reconcile that succeeded."""

    applied: Mapping[str, Object] = default(default_factory=dict)
    """What the pipeline last sent for each resource."""

    births: Mapping[str, int] = default(default_factory=dict)
    """How many objects each key has had, so that one that is made again has another uid."""

    memo: Memo = default(default_factory=Memo, compare=False, repr=False)

    @property
    def is_operation(self) -> bool:
        return identity(self.xr)[:2] == ("ops.crossplane.io", "Operation")

    def connection_details(self, resource: Object, around: Surroundings) -> Mapping[str, bytes]:
        """Crossplane reads them from the Secret that the resource says it writes."""
        if not (secret := connection_secret(resource)):
            return {}
        return self.secrets.get(secret) or secret_in(around.connection_secrets, *secret) or {}


def to_struct(data: Mapping[str, Any]) -> bytes:
    """Our encoder is several times quicker, but leaves nulls out and takes text as bytes."""
    with suppress(EncodingError, TypeError):
        if type(data) is dict and "null" not in (text := json.dumps(data)) and "\\u" not in text:
            return encode(_with_encoded_fields(data))
    struct = struct_pb2.Struct()
    struct.update(data)
    return struct.SerializeToString(deterministic=True)


def _with_encoded_fields(found: Object) -> Object:
    """Half of a stored object is its `managedFields`, which its like have too."""
    entries = field(found, "metadata", "managedFields")
    if not isinstance(entries, list):
        return found
    known = [
        it | {"fieldsV1": _encoded(json.dumps(it["fieldsV1"]))}
        if isinstance(field(it, "fieldsV1"), dict)
        else it
        for it in entries
    ]
    return with_metadata(found, managedFields=known)


@lru_cache(maxsize=1024)
def _encoded(text: str) -> Encoded:
    return Encoded.of(encode(json.loads(text)))
