"""The packages that a project depends on: what is declared, and what its lock pins.

One walk serves every command. It follows the declared dependencies, and then those of each pinned
package in the cache. `deps` supplies whatever the walk finds missing, and walks again.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, Field

from function.errors import Position, Problem, UserError
from function.kube.objects import field as get
from function.kube.objects import group_of
from function.manifests import writer
from function.manifests.reader import Manifest, check, parse, parse_value, read_bytes
from function.oci.reference import DIGEST, Reference, parse_reference
from function.project.cache import Package
from function.project.settings import API_VERSION, NAME, Settings

if TYPE_CHECKING:
    from function.project.versions import Range

LOCK = "function-ytt.lock"
_GROUPS = ("dev.crossplane.io", "meta.dev.upbound.io", "meta.pkg.crossplane.io")
_DECLARES = re.compile(rb"^apiVersion: *(dev\.crossplane|meta\.dev|meta\.pkg)", re.MULTILINE)


class Dependency(NamedTuple):
    package: str
    """HOST/REPOSITORY."""

    where: Position | str

    version: str
    """As it is written."""

    range: Range | None = None
    """None if the version is one tag or digest."""

    def allows(self, version: str, digest: str = "") -> bool:
        return self.range.allows(version) if self.range else self.version in (version, digest)

    def __str__(self) -> str:
        return f"{self.package} {self.version}"


class Pin(BaseModel, extra="forbid", frozen=True, defer_build=True):
    package: str
    version: str
    digest: Annotated[str, Field(pattern=f"^({DIGEST})$")]


class _Lock(BaseModel, extra="forbid", defer_build=True):
    apiVersion: Literal["ytt.fn.crossplane.io/v1beta1"]
    kind: Literal["Lock"]
    packages: list[Pin]


@dataclass
class Closure:
    wanted: dict[str, list[Dependency]] = field(default_factory=dict)
    """All that ask for each package."""

    found: dict[Pin, Package] = field(default_factory=dict)

    missing: list[Dependency] = field(default_factory=list)
    """Those that no pin satisfies, or whose package is not in the cache."""


def closure(declared: Iterable[Dependency], pins: Mapping[str, Pin]) -> Closure:
    result, queue = Closure(), list(declared)
    while queue:
        dependency = _with_host(queue.pop(0), [*result.wanted, *(each.package for each in queue)])
        result.wanted.setdefault(dependency.package, []).append(dependency)
        pin = pins.get(dependency.package)
        if not pin or not dependency.allows(pin.version, pin.digest):
            result.missing.append(dependency)
        elif pin not in result.found:
            if (package := Package(pin.digest)).is_whole():
                result.found[pin] = package
                queue += _listed(package.meta, f"{pin.package} {pin.version}")
            else:
                result.missing.append(dependency)
    return result


def declared(settings: Settings, files: Iterable[Path]) -> list[Dependency]:
    found = []
    for index, text in enumerate(settings.fields.packages or ()):
        host, repository, tag, digest = parse_reference(text)
        where = settings.written.where("packages", index)
        found.append(Dependency(f"{host}/{repository}", where, digest or tag))
    return found + [each for document in _package_files(files) for each in _listed(document)]


def unfetched(files: Iterable[Path]) -> Iterator[Problem]:
    """The dependencies that are no packages, such as CRDs in a git repository."""
    text = "this dependency is no package; save its CRDs, and list them under schemas"
    for document in _package_files(files):
        for name in "dependencies", "apiDependencies":
            for entry in _entries(document, name):
                if entry.get("type") not in ("xpkg", "k8s", None):
                    yield Problem.at(entry.where(), text)


def read_lock(settings: Settings) -> dict[str, Pin]:
    path = settings.path(LOCK)
    if not path.exists():
        return {}
    try:
        written = parse_value(read_bytes(path), str(path))
        if not isinstance(written, Manifest):
            raise UserError("expected a map with packages", Position(str(path)))
        return {pin.package: pin for pin in check(_Lock, written).packages}
    except UserError as error:
        hint = f"hint: `function-ytt deps --update` writes {LOCK} anew"
        raise UserError.of(*error.followed_by(hint)) from None


def write_lock(settings: Settings, pins: Iterable[Pin]) -> None:
    """A project with no packages gets no lock, and a lock that is right is left as it is."""
    listed = [pin.model_dump() for pin in sorted(pins, key=lambda pin: pin.package)]
    lock = {"apiVersion": API_VERSION, "kind": "Lock", "packages": listed}
    text = "# Written by `function-ytt deps`. Commit it.\n" + writer.dump(lock, sort=False)
    path, content = settings.path(LOCK), text.encode()
    old = read_bytes(path).replace(b"\r\n", b"\n") if path.exists() else None
    if old != content and (listed or old is not None):
        writer.save(path, [content])


def reference_of(dependency: Dependency) -> Reference:
    try:
        return parse_reference(dependency.package)
    except ValueError as error:
        raise UserError(
            f"cannot fetch {dependency.package}: {error};"
            f" or list it with its host under packages in {NAME}",
            dependency.where,
        ) from None


def _with_host(dependency: Dependency, others: Iterable[str]) -> Dependency:
    """Crossplane v1 had a default registry, which a cluster could change. So none is assumed."""
    named = (each for each in others if each.partition("/")[2] == dependency.package)
    return dependency._replace(package=next(named, dependency.package))


def _package_files(files: Iterable[Path]) -> Iterator[Manifest]:
    """A crossplane.yaml may as well be the values of Crossplane's Helm chart."""
    for file in files:
        content = read_bytes(file)
        try:
            documents = parse(content, str(file))
        except UserError:
            if _DECLARES.search(content) and b"{{" not in content:
                raise
            continue
        yield from (each for each in documents if group_of(get(each, "apiVersion")) in _GROUPS)


def _entries(document: Manifest, name: str) -> list[Manifest]:
    entries = get(document, "spec", name) or []
    if not isinstance(entries, list) or not all(isinstance(each, Manifest) for each in entries):
        raise UserError(f"{name} must be an array of maps", document.where("spec", name))
    return entries


def _listed(document: Manifest, where: str = "") -> Iterator[Dependency]:
    """Functions are left out, since nothing that they hold is composed."""
    for each in *_entries(document, "dependsOn"), *_entries(document, "dependencies"):
        entry: Any = each.get("xpkg", each)
        name = get(entry, "package") or get(entry, "provider") or get(entry, "configuration")
        if name and get(entry, "kind") != "Function":
            yield _dependency(str(name), str(entry.get("version") or "*"), where or entry.where())


def _dependency(package: str, version: str, where: Position | str) -> Dependency:
    if re.fullmatch(DIGEST, version):
        return Dependency(package, where, version)
    from function.project.versions import Range  # Its library is slow to import.

    try:
        return Dependency(package, where, version, Range(version))
    except ValueError:
        raise UserError(
            f'"{version}" is neither a digest nor a range of versions, such as ">=v1.2.0"', where
        ) from None
