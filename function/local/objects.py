"""The cluster's objects, and how Crossplane selects among them."""

from __future__ import annotations

import base64
import binascii
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Protocol

from pydantic import BaseModel

from function.kube.objects import Object, identity
from function.local.errors import ScenarioError
from function.manifests.reader import Manifest, check, field


class Objects(Protocol):
    """Somewhere to look objects up."""

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        """The namespace is ignored for a cluster-scoped kind."""

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        """At least those of the namespace, or with none, those of every namespace."""


class Listed:
    """Objects from files. One with no namespace is cluster-scoped, and the last of a name wins."""

    def __init__(self, objects: Iterable[Object] = ()) -> None:
        self._kinds: dict[tuple[str, str], dict[tuple[str, str], Object]] = {}
        for found in objects:
            of_kind = self._kinds.setdefault((found["apiVersion"], found["kind"]), {})
            of_kind[identity(found)[2:]] = found

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        of_kind = self._kinds.get((api_version, kind), {})
        return of_kind.get((namespace, name)) or of_kind.get(("", name))

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        return list(self._kinds.get((api_version, kind), {}).values())


class Layered(NamedTuple):
    """The objects of both. Those of `upper` hide their namesakes."""

    upper: Objects
    lower: Objects

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        wanted = api_version, kind, namespace, name
        return self.upper.get(*wanted) or self.lower.get(*wanted)

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        wanted = api_version, kind, namespace
        both = *self.lower.of_kind(*wanted), *self.upper.of_kind(*wanted)
        return list({identity(found): found for found in both}.values())


def select(objects: Objects, selector: Any) -> list[Object]:
    """Answer a ResourceSelector as the controller does, in order of namespace and name.

    By name, the namespace is ignored for a cluster-scoped kind. By labels it is not, and nothing
    matches. `crossplane render` before 2.3 ignores it in both.
    """
    kind = selector.api_version, selector.kind
    if selector.HasField("match_name"):
        named = objects.get(*kind, selector.namespace, selector.match_name)
        return [named] if named else []
    wanted = dict(selector.match_labels.labels).items()
    matches = [
        found
        for found in objects.of_kind(*kind, selector.namespace)
        if wanted <= (field(found, "metadata", "labels") or {}).items()
        and selector.namespace in ("", identity(found).namespace)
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
            raise ScenarioError(text, where or str(identity(secret))) from None
    return data | {key: text.encode() for key, text in (secret.get("stringData") or {}).items()}


def connection_secret(resource: Object) -> tuple[str, str] | None:
    """The name and namespace of the Secret that a resource says it writes."""
    reference = field(resource, "spec", "writeConnectionSecretToRef")
    if not isinstance(name := field(reference, "name"), str) or not name:
        return None
    return name, str(field(reference, "namespace") or identity(resource).namespace)
