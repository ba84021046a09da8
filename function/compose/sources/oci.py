"""Templates in an OCI artifact.

A render never waits for the network. A call that needs an artifact which this process has not
unpacked ends at once, and its outcome says what is `wanted`. The caller fetches that, and runs the
request again with the artifact, or with the reason why there is none.
"""

from __future__ import annotations

import os
from collections.abc import Hashable
from contextlib import suppress

from function.compose.artifacts import Fetched, NotFetched, Wanted, secret_of
from function.compose.caching import Cache
from function.compose.config import Config, Mounts
from function.compose.errors import ComposeError
from function.compose.protocol.request import Request
from function.compose.sources.base import Snapshot, digest
from function.compose.step.input import Oci
from function.oci.reference import parse_reference
from function.wording import did_you_mean


class Artifacts:
    def __init__(self, config: Config) -> None:
        self._unpacked: Cache[Hashable, Snapshot | str] = Cache(config.cache_bytes // 8)

    def read(self, oci: Oci, fetched: Fetched, request: Request) -> Snapshot:
        # With the credentials in the key, a step gets only what they have been shown to open.
        key = oci.ref, oci.path, oci.credentials and _secret(oci.credentials, request)
        found = self._unpacked.get(key)
        if found is None:
            wanted = Wanted(oci.ref, oci.credentials or "")
            if (artifact := fetched.get(wanted)) is None:
                raise NotFetched([wanted])
            if isinstance(artifact, str):
                raise ComposeError(f"cannot fetch {oci.ref}: {artifact}")
            from function.compose.sources.unpack import unpack  # Only this source needs tarfile.

            try:
                files = unpack(artifact, oci.path)
                found = Snapshot(files, digest(files))
                size = sum(len(content) + 256 for content in files.values())
            except ComposeError as error:
                found, size = str(error), 0
            self._unpacked.put(key, found, size)
        if isinstance(found, str):
            raise ComposeError(f"cannot read the artifact {oci.ref}: {found}")
        return found


def _secret(name: str, request: Request) -> Hashable:
    given = request.message.credentials
    if name not in given:
        raise ComposeError(
            f'oci.credentials: the step has no credentials named "{name}"'
            f"{did_you_mean(name, given)}; list their Secret under the step's credentials"
        )
    return frozenset(secret_of(request.message, name).items())


def mounted(ref: str, path: str, mounts: Mounts) -> str | None:
    """The local folder that stands in for a folder of an artifact.

    A mount names one version of the artifact, or its repository for all of them.
    """
    wanted = parse_reference(ref)
    matches = []
    for name, folder in mounts:
        with suppress(ValueError):
            given = parse_reference(name)
            is_version = given.digest == wanted.digest if given.digest else given.tag == wanted.tag
            if given[:2] == wanted[:2] and (is_version or not (given.tag or given.digest)):
                matches.append((bool(given.digest), bool(given.tag), folder))
    return os.path.normpath(os.path.join(max(matches)[2], path)) if matches else None
