"""A step's artifacts on the user's machine: fetched with Docker's login, or mounted from a folder.

A mount may name a repository, for whichever version a Composition pins. But `pack --push` puts all
of a Composition's folders in one repository. With the same folder in the place of each, one step
would render another's templates, and its own resources would be left out.
"""

from __future__ import annotations

import posixpath
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from function.compose.artifacts import Fetched, Wanted, secret_of
from function.compose.config import Mounts
from function.compose.limits import MAX_ARTIFACT_BYTES, MAX_FILES
from function.compose.protocol import wire
from function.compose.sources.oci import mounted
from function.errors import UserError
from function.local.places import sources
from function.manifests.reader import Manifest, field
from function.oci.artifact import Artifact, RegistryError
from function.oci.reference import Reference, parse_reference
from function.oci.registries import Registries

if TYPE_CHECKING:
    from function.oci.client import Repository

T = TypeVar("T")

SECONDS = 120

_fetched: dict[tuple[Wanted, Registries, frozenset[tuple[str, bytes]]], Artifact | str] = {}
"""For the whole command, which may run hundreds of cases on one artifact."""


def fetch(wanted: Iterable[Wanted], request: bytes, registries: Registries) -> Fetched:
    message = wire.Request.FromString(request)
    found = {}
    for each in wanted:
        secret = secret_of(message, each.credentials)
        key = each, registries, frozenset(secret.items())
        if key not in _fetched:
            reference = parse_reference(each.ref)
            try:
                _fetched[key] = visit(reference, registries, _pull, secret, each.credentials)
            except RegistryError as error:
                _fetched[key] = error.message
        found[each] = _fetched[key]
    return found


def credential_names(step_input: Any) -> list[str]:
    """The names of the credentials with which a step's input says to fetch its artifacts."""
    return [name for oci in sources(step_input) if (name := field(oci, "credentials"))]


def resolve(reference: Reference, registries: Registries) -> str:
    """The digest that a tag has now."""
    from function.oci import pull

    try:
        return visit(reference, registries, pull.resolve)
    except RegistryError as error:
        raise RegistryError(f"cannot pin {reference}: {error.message}") from None


def visit(
    reference: Reference,
    registries: Registries,
    work: Callable[[Repository], Awaitable[T]],
    secret: Mapping[str, bytes] | None = None,
    secret_name: str = "",
    actions: str = "pull",
) -> T:
    """Do some work in a repository. The step's `secret` serves if Docker has no login for it."""
    import asyncio  # These are slow to import, and most commands reach no registry.

    from function.oci import client, credentials

    def login() -> credentials.Login | None:
        found = credentials.from_docker(reference)
        if secret and not found:
            # A case's Secret may be made up, and a saved plan's holds only digests.
            with suppress(RegistryError):
                return credentials.from_secret(secret, reference, secret_name)
        return found

    async def run() -> T:
        access = client.Access(registries, login, f"log in with: docker login {reference.host}")
        async with client.connect(reference, access, SECONDS, actions) as repository:
            return await work(repository)

    return asyncio.run(run())


async def _pull(repository: Repository) -> Artifact:
    from function.oci import pull

    layers = await pull.read_manifest(repository, MAX_ARTIFACT_BYTES, MAX_FILES)
    return await pull.read_layers(repository, layers)


def check_mounts(inputs: Iterable[Manifest], mounts: Mounts) -> None:
    """`inputs` are those of one pipeline's ytt steps."""
    if not mounts:
        return
    firsts: dict[tuple[str, str, str], tuple[Reference, Manifest]] = {}
    by_version = tuple(mount for mount in mounts if _names_a_version(mount[0]))
    for reference, oci in (found for each in inputs for found in _artifacts(each)):
        path = oci.get("path", ".")
        if not mounted(oci["ref"], path, mounts) or mounted(oci["ref"], path, by_version):
            continue
        place = reference.host, reference.repository, posixpath.normpath(path)
        first, other = firsts.setdefault(place, (reference, oci))
        if first != reference:
            raise UserError(
                f"the mount of {reference.host}/{reference.repository} would "
                f"put one folder in the place of both this artifact and the one at "
                f"{other.where('ref')}; name the artifact that the folder is for by its whole ref, "
                f"as in --mount {other['ref']}=FOLDER",
                oci.where("ref"),
            )


def idle_mounts(inputs: Iterable[Manifest], mounts: Mounts) -> list[str]:
    """A line for each mount that matches nothing while an artifact is fetched, as a slip would."""
    refs = [oci["ref"] for each in inputs for _, oci in _artifacts(each)] if mounts else []
    fetched = " and ".join(dict.fromkeys(ref for ref in refs if not mounted(ref, ".", mounts)))
    return [
        f"The mount of {name} matches no artifact, so the registry's {fetched} is used."
        for name, folder in mounts
        if fetched and _parsed(name) and not any(mounted(it, ".", ((name, folder),)) for it in refs)
    ]


def _artifacts(step_input: Manifest) -> Iterator[tuple[Reference, Manifest]]:
    """The input has yet to be checked, so what is malformed is passed by."""
    for oci in sources(step_input):
        if (reference := _parsed(field(oci, "ref"))) and isinstance(oci.get("path", "."), str):
            yield reference, oci


def _names_a_version(name: str) -> bool:
    reference = _parsed(name)
    return bool(reference and (reference.tag or reference.digest))


def _parsed(text: object) -> Reference | None:
    try:
        return parse_reference(text) if isinstance(text, str) else None
    except ValueError:
        return None
