"""An XRD that a user has: finding it in its file, and writing the file with a change."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from function.compose.values.layers import CROSSPLANE_FIELDS
from function.errors import UserError
from function.kube.definitions import XRD, Definition
from function.manifests import shapes
from function.manifests.editing import edit, replaced
from function.manifests.reader import Manifest, check, field, objects, parse, read_text
from function.wording import did_you_mean
from function.xrd.openapi import Schema


@dataclass(frozen=True)
class Base:
    """One version of one XRD. `documents` are all that its file holds."""

    text: str
    documents: list[Any]
    xrd: Definition
    version: Manifest

    @property
    def root(self) -> Schema:
        return self.xrd.schema(self.version["name"]) or {}

    @property
    def spec(self) -> Schema:
        return field(self.root, "properties", "spec") or {}

    @property
    def machinery(self) -> frozenset[str]:
        """The fields of the spec whose schema Crossplane sets, whatever the XRD says."""
        own = frozenset({"crossplane"})
        return CROSSPLANE_FIELDS - own if self.xrd.scope == "LegacyCluster" else own

    def with_schema(self, root: Schema) -> str:
        """The file's text, with this version's `openAPIV3Schema` replaced."""
        schema = {**(self.version.get("schema") or {}), "openAPIV3Schema": root}
        documents = replaced(self.documents, {id(self.version): self.version | {"schema": schema}})
        return edit(self.text, self.version.file, documents)


def read_base(path: Path, kind: str | None, version: str | None) -> Base:
    """With no `kind`, the file's only XRD. With no `version`, the referenceable one."""
    text = read_text(path)
    documents = parse(text, str(path))
    if not documents:
        raise UserError(
            f"{path} is empty; if you redirected the output to it, the shell emptied it first,"
            " so restore it and write to another file"
        )
    found = [each for each in objects(documents, str(path)) if each["kind"] == XRD]
    if not found:
        raise UserError(f"{path} holds no {XRD}; its first object is a {documents[0]['kind']}")
    kinds = [check(shapes.XRDOrCRD, each).spec.names.kind for each in found]
    chosen = [xrd for xrd, each in zip(found, kinds, strict=True) if kind in (None, each)]
    if not chosen:
        raise UserError(f"{path} defines {', '.join(kinds)}, and not --kind {kind}")
    if len(chosen) > 1:
        advice = "give each a file of its own" if kind else "choose one with --kind"
        raise UserError(f"{path} defines {', '.join(kinds)}; {advice}")
    base = Base(text, documents, Definition(chosen[0]), _version(chosen[0], version))
    if base.spec.get("type") not in (None, "object"):
        place = base.version.where("schema", "openAPIV3Schema", "properties", "spec", "type")
        raise UserError(f"{place}: an XR's spec is a map; set its type to object")
    return base


def _version(xrd: Manifest, name: str | None) -> Manifest:
    versions: dict[str, Manifest] = {v["name"]: v for v in xrd["spec"].get("versions") or ()}
    if not versions:
        raise UserError("the XRD needs one of spec.versions", xrd.where("spec", "versions"))
    listed = f"{xrd.where('spec', 'versions')}: the XRD has the versions {', '.join(versions)}"
    if name is None:
        usual = [name for name in versions if versions[name].get("referenceable")] or list(versions)
        if len(usual) > 1:
            raise UserError(f"{listed}; choose one with --api-version")
        return versions[usual[0]]
    name = name.removeprefix(f"{xrd['spec']['group']}/")
    if name not in versions:
        raise UserError(f"{listed}, and not {name}{did_you_mean(name, versions)}")
    return versions[name]
