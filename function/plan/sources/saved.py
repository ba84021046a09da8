"""A saved plan: the questions that a plan asked, and the answers.

    {"apiVersion":"plan.ytt.fn.crossplane.io/v1","kind":"SavedPlan","origin":"context prod",
     "lists":[["v1","ConfigMap","shop"]],"absent":[["v1","Secret","shop","db"]], ...,
     "items":[
    {"apiVersion":"example.org/v1","kind":"App", ...}
    ]}

Another Composition may ask what was never asked. That is an error, and not "there is none".
Users keep these files, so a change to the format takes a new `apiVersion`, and this one stays read.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Any

import pydantic

from function.errors import UserError
from function.kube.objects import Object
from function.local.compositions import COMPOSITIONS
from function.local.state import Labelled
from function.manifests.writer import save
from function.plan.masking import Digests, Mask
from function.plan.sources.base import Address, Archive, Files, NotSaved, Source, compact

API_VERSION = "plan.ytt.fn.crossplane.io/v1"
SAVED = "SavedPlan"
SAVED_START = rb'\{"apiVersion":"[^"]*","kind":"SavedPlan"'


class Header(pydantic.BaseModel):
    apiVersion: str = API_VERSION
    kind: str = SAVED
    origin: str
    savedAt: str

    partial: bool
    """Whether it was saved from files, which do not say what they lack."""

    namespace: str
    selector: str
    """The plan's -n and -l."""

    compositions: set[tuple[str, str, str]] = set()
    """The apiVersion and kind of the XRs that were read, and their Composition, or "" for all."""

    lists: set[tuple[str, str, str]] = set()
    """The apiVersion, kind and namespace, if any, of which all objects are here."""

    selections: set[str] = set()
    """The lookups by labels of which all matches are here, each as a checksum."""

    absent: set[tuple[str, str, str, str]] = set()
    unserved: set[tuple[str, str]] = set()

    opaque: set[tuple[str, str, str, str]] = set()
    """The XRs that render other resources, or none, from the digests of their secrets."""

    screened: bool = False
    """Whether each value that may come from a secret is masked, and not only the known ones."""

    installed: set[str] = set()
    """Those of the Compositions with no XRs that the cluster has."""

    schemas: dict[str, dict[str, dict[str, Any]]] = {}
    """By apiVersion, and then kind."""


class Saved(Files):
    def __init__(self, file: Path, header: Object, archive: Archive) -> None:
        if header.get("apiVersion") != API_VERSION:
            raise UserError(
                f"{file} is a saved plan of the version {header.get('apiVersion')}, and this"
                f" function-ytt reads {API_VERSION}; upgrade it, or save the plan again"
            )
        try:
            self.header = Header.model_validate(header)
        except pydantic.ValidationError as error:
            field = error.errors()[0]["loc"][0]
            raise UserError(f"{file}: the field {field} is damaged; save the plan again") from None
        super().__init__(
            f"{file}, saved from {self.header.origin} at {self.header.savedAt}", archive
        )
        self.is_partial = self.header.partial
        self._file = file

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        address = Address(api_version, kind, namespace, name)
        found = self._archive.get(*address)
        if found and kind in COMPOSITIONS and found == _without_templates(found):
            raise self._lacks(f"the templates of the {address}")
        if found or address in self.header.absent or self._has_list(*address[:3]):
            return found
        raise self._lacks(f"the {address} ({api_version})")

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        if not self._has_list(api_version, kind, namespace):
            within = f" in {namespace}" if namespace else ""
            raise self._lacks(f"the list of {kind} ({api_version}){within}")
        return self._archive.of_kind(api_version, kind, namespace)

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        is_saved = _checksum(wanted) in self.header.selections
        return (self._archive if is_saved else self).of_kind(*wanted[:3])

    def xrs(self, api_version: str, kind: str, namespace: str, of: str) -> Sequence[Object]:
        if (api_version, kind, of) not in self.header.compositions:
            raise self._lacks(f'the {kind} XRs ({api_version}) of the Composition "{of}"')
        return self._archive.of_kind(api_version, kind, namespace)

    def composed_by(self, xr: Object) -> Sequence[Object]:
        return super().composed_by(xr) if self.is_partial else []

    def serves(self, api_version: str, kind: str) -> bool:
        return (api_version, kind) not in self.header.unserved

    def schema(self, api_version: str, kind: str) -> Object | None:
        return self.header.schemas.get(api_version, {}).get(kind)

    def _has_list(self, api_version: str, kind: str, namespace: str) -> bool:
        scopes = {(api_version, kind, ""), (api_version, kind, namespace)}
        return bool(scopes & self.header.lists) or not self.serves(api_version, kind)

    def _lacks(self, what: str) -> NotSaved:
        return NotSaved(
            f"{self._file} does not hold {what}, which the plan that saved it did not read;"
            " save it again with this Composition"
        )


def _checksum(wanted: Labelled) -> str:
    return sha256(compact(wanted)).hexdigest()


def _without_templates(found: Object) -> Object:
    """A Composition that is only listed may be anyone's, and may spell a secret out."""
    spec = found.get("spec") or {}
    return found | {
        "spec": {key: spec[key] for key in spec.keys() & {"compositeTypeRef", "revision"}}
    }


class Recorder(Source):
    """A source that remembers what another one answered, with no Secret's value in it."""

    def __init__(self, source: Source, namespace: str, selector: str) -> None:
        self.origin, self.is_partial = source.origin, source.is_partial
        self.header = Header(
            origin=source.origin,
            savedAt=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}",
            partial=source.is_partial,
            namespace=namespace,
            selector=selector,
            screened=True,
        )
        self.digests = Digests()
        self.source = source
        self._mask = Mask(self.digests)
        self._archive = Archive()
        self._masked: set[Address] = set()
        self._selections: set[Labelled] = set()
        self.secret_names: set[str] = set()
        """No lookup by one is saved. From the file, templates ask by what they make of a digest."""

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        return self._one(self.source.get, Address(api_version, kind, namespace, name))

    def single(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        return self._one(self.source.single, Address(api_version, kind, namespace, name))

    def of_kind(self, api_version: str, kind: str, namespace: str = "") -> Sequence[Object]:
        found = self.source.of_kind(api_version, kind, namespace)
        if (api_version, kind, namespace) not in self.header.lists:
            self.header.lists.add((api_version, kind, namespace))
            self.keep(*(map(_without_templates, found) if kind in COMPOSITIONS else found))
        return found

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        """The others of the kind may be anyone's, and hold secrets that this plan does not know."""
        if not wanted.labels or wanted.kind in COMPOSITIONS:
            return self.of_kind(*wanted[:3])
        found = self.source.labelled(wanted)
        if wanted not in self._selections:
            self._selections.add(wanted)
            self.keep(*filter(wanted.fits, found))
        return found

    def xrs(self, api_version: str, kind: str, namespace: str, of: str) -> Sequence[Object]:
        """The planner calls `keep` for those that it plans."""
        if of:
            self.header.compositions.add((api_version, kind, of))
        return self.source.xrs(api_version, kind, namespace, of)

    def note_if_whole(self, api_version: str, kind: str, xrs: Sequence[Object]) -> None:
        """An edited XRD reaches every XR of its kind, so it can be planned only if all are here."""
        if all(Address.of(xr) in self._archive for xr in xrs):
            self.header.compositions.add((api_version, kind, ""))

    def composed_by(self, xr: Object) -> Sequence[Object]:
        found = self.source.composed_by(xr)
        self.keep(*found)
        return found

    def serves(self, api_version: str, kind: str) -> bool:
        if not (is_served := self.source.serves(api_version, kind)):
            self.header.unserved.add((api_version, kind))
        return is_served

    def schema(self, api_version: str, kind: str) -> Object | None:
        if schema := self.source.schema(api_version, kind):
            self.header.schemas.setdefault(api_version, {})[kind] = schema
        return schema

    def keep(self, *objects: Object) -> None:
        for found in objects:
            if Address.of(found) not in self._archive:
                self._archive.add(self._mask.object(found))

    def hide(self, found: Object, mask: Callable[[Object], Object]) -> None:
        """Also hides an XR's secrets where they were copied. A nested XR comes here twice."""
        address = Address.of(found)
        if address in self._masked:
            found = self._archive.get(*address) or found
        self._masked.add(address)
        self._archive.add(mask(found))

    def write(self, path: Path) -> None:
        secret = self.secret_names  # A guess could be tried against a checksum.
        self.header.absent = {it for it in self.header.absent if it[3] not in secret}
        clear = (it for it in self._selections if secret.isdisjoint(dict(it.labels).values()))
        self.header.selections = set(map(_checksum, clear))
        header = {
            key: sorted(value) if isinstance(value, set) else value for key, value in self.header
        }
        head = compact(header)[:-1] + b',"items":['
        items = ((b",\n" if index else b"\n") + it for index, it in enumerate(self._archive))
        save(path, chain([head], items, [b"\n]}\n"]), is_private=True)

    def _one(self, get: Callable[..., Object | None], address: Address) -> Object | None:
        if (found := get(*address)) and address.kind in COMPOSITIONS:
            self._archive.add(self._mask.object(found))
        elif found:
            self.keep(found)
        else:
            self.header.absent.add(address)
        return found
