"""Reaches registries from the user's machine, with the login that Docker has stored."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from function.compose.artifacts import Fetched, Wanted, secret_of
from function.compose.limits import MAX_ARTIFACT_BYTES, MAX_FILES
from function.compose.protocol import wire
from function.local.mounts import oci_blocks
from function.manifests.reader import field
from function.oci.artifact import Artifact
from function.oci.errors import RegistryError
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
    return [name for oci in oci_blocks(step_input) if (name := field(oci, "credentials"))]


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
