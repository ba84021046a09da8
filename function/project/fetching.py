"""`deps`: chooses each package's version, fetches its package.yaml, and writes the lock."""

from __future__ import annotations

import functools
import io
import tarfile
import zlib
from collections.abc import Callable, Sequence

from function.errors import UserError
from function.local.artifacts import visit
from function.oci import pull
from function.oci.artifact import RegistryError
from function.oci.client import Repository
from function.oci.reference import Reference
from function.oci.registries import Registries
from function.project import Project, packages, versions
from function.project.cache import Package
from function.project.packages import Dependency, Pin

_MIB = 1024 * 1024
_MAX_BYTES = 512 * _MIB
_MAX_CHANGES = 10
"""Of one package's version. Each can bring other dependencies, which can ask for another."""

Progress = Callable[[str], None]


def fetch(
    project: Project, update: bool, registries: Registries, progress: Progress
) -> tuple[dict[Pin, Package], set[Pin]]:
    """All packages, and the new ones. The lock is written last, so it pins only what is there."""
    pins = {} if update else packages.read_lock(project.settings)
    changes: list[str] = []
    fetched = set()
    while (closure := packages.closure(project.dependencies, pins)).missing:
        first = closure.missing[0]
        name, wanted = first.package, closure.wanted[first.package]
        changes.append(name)
        if changes.count(name) > _MAX_CHANGES:
            raise _conflict(wanted)
        reference, pin = packages.reference_of(first), pins.get(name)
        try:
            if not pin or not all(each.allows(pin.version, pin.digest) for each in wanted):
                progress(f"Resolving {first}")
                pin = _choose(reference, wanted, registries)
            if pin and not (package := Package(pin.digest)).is_whole():
                work = functools.partial(_package_yaml, name=name, progress=progress)
                content = visit(reference._replace(digest=pin.digest), registries, work)
                progress(f"Unpacking {name}")
                package.store(content, name)
                fetched.add(pin)
        except UserError as error:
            raise UserError(f"cannot fetch {first}: {error.message}", first.where) from None
        if not pin:
            raise _conflict(wanted)
        pins[name] = pin
    packages.write_lock(project.settings, closure.found)
    return closure.found, fetched


def _conflict(wanted: Sequence[Dependency]) -> UserError:
    asked = "".join(f"\n  {each.where} asks for {each.version}" for each in wanted)
    return UserError(f"the registry has no version of {wanted[0].package} that fits:{asked}")


def _choose(image: Reference, wanted: Sequence[Dependency], registries: Registries) -> Pin | None:
    """The newest version that all allow, as Crossplane installs."""
    version = next((each.version for each in wanted if not each.range), None)
    if version is None:
        tags = visit(image, registries, pull.tags)
        version = versions.newest(tag for tag in tags if all(each.allows(tag) for each in wanted))
    if version is None:
        return None
    digest = version
    if ":" not in version:
        digest = visit(image._replace(tag=version), registries, pull.resolve)
    if not all(each.allows(version, digest) for each in wanted):
        return None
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
