"""`deps`: chooses each package's version, fetches its package.yaml, and writes the lock."""

from __future__ import annotations

import functools
import io
import os
import tarfile
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from function.errors import UserError
from function.local.artifacts import visit
from function.oci import pull
from function.oci.client import Repository
from function.oci.errors import RegistryError
from function.oci.reference import Reference
from function.oci.registries import Registries
from function.project import Project, packages, versions
from function.project.cache import Package
from function.project.errors import ProjectError
from function.project.packages import Dependency, Pin

_MIB = 1024 * 1024
_MAX_BYTES = 512 * _MIB
_MAX_CHANGES = 10
"""Of one package's version. Each can bring other dependencies, which can ask for another."""

Progress = Callable[[str], None]


class Fetched(NamedTuple):
    pin: Pin
    package: Package
    is_new: bool


def fetch(
    project: Project, update: bool, registries: Registries, progress: Progress
) -> list[Fetched]:
    """The lock is written last, so that it never pins what is not there."""
    pins = {} if update else packages.read_lock(project.settings)
    changes: list[str] = []
    fetched = set()
    while (closure := packages.closure(project.dependencies, pins)).missing:
        first = closure.missing[0]
        name, wanted = first.package, closure.wanted[first.package]
        changes.append(name)
        if changes.count(name) > _MAX_CHANGES:
            raise _conflict(wanted)
        reference = packages.reference_of(first)
        try:
            pin = pins.get(name)
            if not pin or not all(each.allows(pin.version, pin.digest) for each in wanted):
                progress(f"Resolving {first}")
                pin = pins[name] = _choose(reference, wanted, registries)
            if not (package := Package(pin.digest)).is_whole():
                work = functools.partial(_package_yaml, name=name, progress=progress)
                content = visit(reference._replace(digest=pin.digest), registries, work)
                progress(f"Unpacking {name}")
                package.store(content, name)
                fetched.add(pin)
        except _Conflict:
            raise
        except UserError as error:
            raise ProjectError(f"cannot fetch {first}: {error.message}", first.where) from None
    lock = project.settings.path(packages.LOCK)
    if closure.found or lock.exists():
        _save(lock, packages.lock_text(closure.found).encode())
    return [Fetched(pin, package, pin in fetched) for pin, package in closure.found.items()]


class _Conflict(ProjectError):
    pass


def _conflict(wanted: Sequence[Dependency]) -> _Conflict:
    asked = "".join(f"\n  {each.where} asks for {each.version}" for each in wanted)
    return _Conflict(f"the registry has no version of {wanted[0].package} that fits:{asked}")


def _choose(reference: Reference, wanted: Sequence[Dependency], registries: Registries) -> Pin:
    """The newest version that all allow, as Crossplane installs."""
    version = next((each.version for each in wanted if not each.range), None)
    if version is None:
        tags = visit(reference, registries, pull.tags)
        version = versions.newest(tag for tag in tags if all(each.allows(tag) for each in wanted))
    if version is None:
        raise _conflict(wanted)
    digest = version
    if ":" not in version:
        digest = visit(reference._replace(tag=version), registries, pull.resolve)
    if not all(each.allows(version, digest) for each in wanted):
        raise _conflict(wanted)
    return Pin(package=wanted[0].package, version=version, digest=digest)


async def _package_yaml(repository: Repository, name: str, progress: Progress) -> bytes:
    """It is in the base layer. The others hold a provider's program, and are large."""
    manifest = await pull.manifest_of(repository, repository.reference.digest)
    if manifest.manifests:
        # Every platform has the same CRDs, and Crossplane reads this one's.
        usual = (each for each in manifest.manifests if each.is_for("linux", "amd64"))
        manifest = await pull.manifest_of(repository, next(usual, manifest.manifests[0]).digest)
    layers = manifest.layers or []
    bases = [layer for layer in layers if layer.annotation("io.crossplane.xpkg") == "base"]
    # An image that marks no base layer has the file in any of them, and the last one counts.
    for layer in reversed(bases or layers):
        if layer.size > _MAX_BYTES:
            raise RegistryError(f"its layer takes more than {_MAX_BYTES // _MIB} MiB")
        progress(f"Fetching {name} ({layer.size / _MIB:.1f} MiB)")
        [read] = await pull.read_layers(repository, [layer])
        if (content := _member(read.content)) is not None:
            return content
    raise RegistryError("it is no Crossplane package: it has no package.yaml")


def _member(layer: bytes) -> bytes | None:
    try:
        with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
            for entry in archive:
                if entry.offset_data + entry.size > _MAX_BYTES:
                    raise RegistryError(f"its layer unpacks to more than {_MAX_BYTES // _MIB} MiB")
                if entry.isfile() and entry.name.lstrip("./") == "package.yaml":
                    content = archive.extractfile(entry)
                    return content.read() if content else b""
    except (tarfile.TarError, zlib.error, EOFError, OSError):
        raise RegistryError("it is no Crossplane package: its layer is no tar archive") from None
    return None


def _save(path: Path, content: bytes) -> None:
    scratch = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if not path.exists() or path.read_bytes().replace(b"\r\n", b"\n") != content:
            scratch.write_bytes(content)
            scratch.replace(path)
    except OSError as error:
        raise ProjectError(f"cannot write {path}: {error.strerror}") from None
