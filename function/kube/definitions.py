"""What a CRD or an XRD says of its kind, and what its schema does to an object."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from function.kube.objects import Object, copied, field, group_of

XRD = "CompositeResourceDefinition"
DEFINITIONS = ("CustomResourceDefinition", "ManagedResourceDefinition", XRD)

PRESERVE = "x-kubernetes-preserve-unknown-fields"

# By a schema's `type`: the Python types of its scalars, and its empty value.
SCALAR_TYPES = {"boolean": (bool,), "integer": (int,), "number": (int, float), "string": (str,)}
EMPTY = {"array": [], "boolean": False, "integer": 0, "number": 0, "object": {}, "string": ""}

# As Terraform's providers, Config Connector and Kubernetes word it, where it holds without an if.
_IMMUTABLE = re.compile(
    r"changing this( \w+)? (will )?forces?\b|forces new resource\)"
    r"|^immutable\.|this field is immutable",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Definition:
    """It reads what is well formed, and leaves the complaints to whoever reads the file."""

    document: Mapping[str, Any]

    def spec(self, *path: str) -> Any:
        return field(self.document, "spec", *path)

    @property
    def is_xrd(self) -> bool:
        return self.document.get("kind") == XRD

    @property
    def group(self) -> str:
        return str(self.spec("group"))

    @property
    def kind(self) -> str:
        return str(self.spec("names", "kind"))

    @property
    def scope(self) -> str:
        """`Namespaced` or `Cluster`, or `LegacyCluster` for XRs as Crossplane v1 has them."""
        stated = self.spec("scope")
        if stated or not self.is_xrd:
            return str(stated or "Cluster")
        return (
            "LegacyCluster"
            if str(self.document.get("apiVersion")).endswith("/v1")
            else "Namespaced"
        )

    @property
    def is_namespaced(self) -> bool:
        return self.scope == "Namespaced"

    @cached_property
    def versions(self) -> dict[str, Object]:
        """By name, served or not."""
        listed = self.spec("versions")
        listed = listed if isinstance(listed, list) else []
        return {str(name): each for each in listed if (name := field(each, "name"))}

    @property
    def served(self) -> list[str]:
        return [name for name, each in self.versions.items() if each.get("served") is not False]

    @property
    def referenceable(self) -> str | None:
        """The apiVersion at which Crossplane reads an XRD's XRs."""
        names = (name for name, each in self.versions.items() if each.get("referenceable"))
        return next((f"{self.group}/{name}" for name in names), None)

    def defines(self, api_version: str, kind: str, names: str = "names") -> bool:
        """At any version. With `claimNames` for `names`, whether the kind is its claims'."""
        return (self.spec("group"), self.spec(names, "kind")) == (group_of(api_version), kind)

    def schema(self, version: str) -> Any:
        """As it is written. `version` may be a whole apiVersion."""
        return field(self.versions.get(version.rpartition("/")[2]), "schema", "openAPIV3Schema")


def find(found: Object, documents: Iterable[Object], names: str = "names") -> Definition | None:
    """The first definition that has the object's kind and version."""
    api_version = found["apiVersion"]
    for each in map(Definition, documents):
        has_version = api_version.rpartition("/")[2] in each.versions
        if has_version and each.defines(api_version, found["kind"], names):
            return each
    return None


def with_defaults(found: Object, schema: Mapping[str, Any] | None) -> Object:
    """The metadata gets none, whatever a published schema says of it."""
    if not schema:
        return found
    content = copied({key: value for key, value in found.items() if key != "metadata"})
    apply_defaults(content, schema)
    return found | {key: value for key, value in content.items() if key != "metadata"}


def pruned(value: Any, schema: Any, is_object: bool = True) -> Any:
    """Less the fields that the schema does not declare, as the API server reads it."""
    if isinstance(value, list):
        items = field(schema, "items")
        return [pruned(item, items, False) for item in value] if items else value
    if not isinstance(value, dict) or not isinstance(schema, Mapping):
        return value
    is_object = is_object or bool(schema.get("x-kubernetes-embedded-resource"))
    others = schema.get("additionalProperties") or schema.get(PRESERVE)
    kept = {}
    for key, item in value.items():
        if is_object and key in ("apiVersion", "kind", "metadata"):
            kept[key] = item
        elif (declared := field(schema, "properties", key)) is not None or others:
            kept[key] = pruned(item, others if declared is None else declared, False)
    return kept


def apply_defaults(value: Any, schema: Any) -> None:
    """Fill in a schema's defaults, in place, as the API server does."""
    if isinstance(value, list):
        for item in value:
            apply_defaults(item, field(schema, "items"))
    elif isinstance(value, dict):
        properties = field(schema, "properties")
        for key in properties if isinstance(properties, dict) else ():
            unset = key not in value or (
                value[key] is None and not field(properties, key, "nullable")
            )
            if unset and field(properties, key, "default") is not None:
                value[key] = copied(properties[key]["default"])
        for key, item in value.items():
            apply_defaults(item, field(properties, key) or field(schema, "additionalProperties"))


def is_immutable(schema: Mapping[str, Any]) -> bool:
    """Whether a field's schema says that it cannot change, in a rule or in its description."""
    rules = schema.get("x-kubernetes-validations") or ()
    if any(
        "".join(str(field(it, "rule")).split()) in ("self==oldSelf", "oldSelf==self")
        for it in rules
    ):
        return True
    return bool(_IMMUTABLE.search(" ".join(str(schema.get("description")).split())))
