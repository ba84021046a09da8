"""Finds a kind's schema among those that the user gave, and then among Kubernetes' own."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from function.compose.values.layers import CROSSPLANE_FIELDS
from function.errors import Position, UserError
from function.kube.definitions import DEFINITIONS, Definition, pruned, with_defaults
from function.kube.objects import Object, field, group_of
from function.kube.stored import is_built_in
from function.manifests.reader import Manifest
from function.schemas.built_in import built_in_kinds, built_in_meant, built_in_schema
from function.schemas.files import Document, SchemaFile
from function.schemas.index import index
from function.schemas.openapi import ANYTHING, Schema, from_openapi
from function.wording import is_slip

if TYPE_CHECKING:
    from function.compose.findings.validation.validator import Validator

Fallback = Callable[[str, str], Schema | None]

_FEW_KINDS = 30


class _Found(NamedTuple):
    schema: Schema | None = None
    where: Position | str = ""
    definition: Definition | None = None


class Catalog:
    """Of two schemas for one kind the first wins: `objects`, then `paths`, then `fallback`.

    It is true if the user gave any. What it returns is shared, and must not be changed.
    """

    def __init__(
        self,
        paths: Iterable[Path] = (),
        objects: Iterable[Mapping[str, Any]] = (),
        fallback: Fallback | None = None,
    ) -> None:
        self._indexes = [index(path) for path in paths]
        self._objects = list(objects)
        self._fallback = fallback
        self._file = functools.cache(SchemaFile)
        self._kinds: dict[str, list[str]] = {}
        self._found: dict[tuple[str, str], _Found] = {}
        self._validators: dict[tuple[str, str], Validator] = {}

    def __bool__(self) -> bool:
        return bool(self._indexes or self._objects or self._fallback)

    def get(self, api_version: str, kind: str) -> Schema | None:
        """The OpenAPI v3 schema of a whole object, with its references inlined."""
        return self._find(api_version, kind).schema

    def definition(self, api_version: str, kind: str) -> Definition | None:
        """The kind's CRD or XRD, which need not serve that version."""
        return self._find(api_version, kind).definition

    def is_namespaced(self, api_version: str, kind: str) -> bool | None:
        """Only an XRD tells, or a CRD that states its scope."""
        definition = self.definition(api_version, kind)
        tells = definition and (definition.is_xrd or definition.spec("scope"))
        return definition.is_namespaced if definition and tells else None

    def kinds(self, api_version: str = "") -> list[str]:
        """For an editor to offer. Of a large group, some may lack that version."""
        if api_version not in self._kinds:
            group, own = group_of(api_version), not is_built_in(api_version)
            files = {file for each in self._indexes for named in each.values() for file in named}
            names = {name for version, name in built_in_kinds() if api_version in ("", version)}
            names.update(str(field(given, "spec", "names", "kind")) for given in self._objects)
            if not api_version:
                names.update(name for each in self._indexes for name in each)
            elif own:
                names.update(name for file in files for name in SchemaFile(file).kinds(group))
            # Only parsing tells a kind from a mention of one, and that is slow.
            if api_version and (len(names) <= _FEW_KINDS or not own):
                names = {name for name in names if self.get(api_version, name)}
            self._kinds[api_version] = sorted(names)
        return self._kinds[api_version]

    def api_versions(self, kind: str = "") -> list[str]:
        """Those that have the kind. With none, only those that need no search."""
        found = {version for version, name in built_in_kinds() if kind in ("", name)}
        for each in (Definition(document) for document, _ in self._documents(".", kind)):
            if field(each.document, "kind") in DEFINITIONS and kind in ("", each.kind):
                found.update(f"{each.group}/{version}" for version in each.served)
        return sorted(found)

    def meant(self, api_version: str, kind: str) -> tuple[str, str] | None:
        """The API version and the kind that one with no schema may be a slip for."""
        # The group of a CRD has a dot.
        if is_built_in(api_version) or "." not in api_version:
            return built_in_meant(api_version, kind)
        names = [name for each in self._indexes for name in each]
        names += (str(field(given, "spec", "names", "kind")) for given in self._objects)
        slips = ((api_version, name) for name in names if is_slip(kind, name))
        return next((each for each in slips if self.get(*each)), None)

    def validator(self, api_version: str, kind: str) -> Validator | None:
        schema, where, _ = self._find(api_version, kind)
        if schema is not None and (api_version, kind) not in self._validators:
            # Its libraries are slow to import, and a command with no schemas has no use for them.
            from function.compose.findings.validation.validator import InvalidSchema, Validator

            try:
                self._validators[api_version, kind] = Validator(schema, api_version, kind)
            except InvalidSchema as error:
                raise UserError(f"the schema of {kind} is not valid: {error}", where) from None
        return self._validators.get((api_version, kind))

    def _find(self, api_version: str, kind: str) -> _Found:
        if (api_version, kind) not in self._found:
            self._found[api_version, kind] = self._search(api_version, kind)
        return self._found[api_version, kind]

    def _search(self, api_version: str, kind: str) -> _Found:
        group, _, version = api_version.rpartition("/")
        other_versions = None
        for document, where in self._documents(group, kind):
            try:
                definition = Definition(document)
                if field(document, "kind") in DEFINITIONS and definition.defines(api_version, kind):
                    if version in (served := _served(definition, where)):
                        return _Found(served[version], where, definition)
                    other_versions = other_versions or definition
                elif field(document, "openapi") and (
                    schema := from_openapi(document, api_version, kind)
                ):
                    return _Found(schema, where)
            except (AttributeError, LookupError, TypeError, ValueError):
                raise UserError(
                    f"the schema of {kind} is malformed, or has a broken reference", where
                ) from None
        if self._fallback and (schema := self._fallback(api_version, kind)):
            return _Found(schema, "the cluster")
        if is_built_in(api_version):
            return _Found(built_in_schema(api_version, kind), "Kubernetes")
        return _Found(definition=other_versions)

    def _documents(self, group: str, kind: str) -> Iterator[Document]:
        for given in self._objects:
            name = str(field(given, "metadata", "name"))
            yield given, given.where() if isinstance(given, Manifest) else name
        for file in (file for each in self._indexes for file in each.get(kind, ())):
            yield from self._file(file).documents(group, kind)


def _served(definition: Definition, where: Position | str) -> dict[str, Schema]:
    """By the version's name."""
    versions = definition.spec("versions")
    if not isinstance(versions, list) or not all(field(each, "name") for each in versions):
        raise UserError("spec.versions must be a list of versions, each with a name", where)
    served = {}
    for version in definition.served:
        schema = definition.schema(version)
        if schema is None and definition.is_xrd:  # Such a one can still make a claim's XR.
            schema = ANYTHING
        if not isinstance(schema, dict):
            raise UserError(f"the version {version} has no schema.openAPIV3Schema; add one", where)
        served[version] = _composite(schema, definition.scope) if definition.is_xrd else schema
    return served


def stored_xr(xr: Object, xrd: Definition) -> Object:
    """As the API server gives it out: pruned, and with its defaults."""
    schema = xrd.schema(xr["apiVersion"])
    if not isinstance(schema, dict):
        return xr
    return with_defaults(pruned(xr, _composite(schema, xrd.scope)), schema)


def _composite(schema: Schema, scope: str) -> Schema:
    """An XR's own schema, with the fields that Crossplane adds to it."""
    added = {"spec": ["crossplane"], "status": ["conditions", "crossplane"]}
    if scope == "LegacyCluster":
        status = ["conditions", "connectionDetails", "claimConditionTypes"]
        added = {"spec": sorted(CROSSPLANE_FIELDS - {"crossplane"}), "status": status}
    properties = dict(field(schema, "properties") or {})
    for part, names in added.items():
        given = properties.get(part) or {}
        own = field(given, "properties") or {}
        properties[part] = {
            **given,
            "type": "object",
            "properties": {**own, **dict.fromkeys(names, ANYTHING)},
        }
    return {**schema, "properties": properties}
