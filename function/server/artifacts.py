"""Fetches artifacts for the workers, each once for the pod, and keeps their layers in memory.

A call that waits for a registry holds no worker. It waits only for a while: the fetch goes on
without it, for the next reconcile. Layers stay packed here, so that it is a worker that unpacks
them, within its limits.

Whoever gives the same credentials as a fetch that succeeded gets the cached layers, and so does
anyone if that fetch needed none. Others must first read the manifest from the registry themselves.
"""

from __future__ import annotations

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from time import monotonic
from weakref import WeakValueDictionary

from cachetools import LRUCache
from crossplane.function import logging

from function.compose.artifacts import Fetched, Wanted, secret_of
from function.compose.limits import MAX_ARTIFACT_BYTES, MAX_FILES, MIB
from function.compose.protocol import wire
from function.oci import credentials
from function.oci.artifact import Artifact
from function.oci.errors import RegistryError
from function.oci.reference import Reference, parse_reference
from function.oci.registries import Registries

CACHE_BYTES = 64 * MIB
FETCH_SECONDS = 60
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2, 30
MAX_FETCHES = 64
"""At once, from one host."""
MAX_WAITING_BYTES = 32 * MIB
"""Of the requests that wait for a fetch. Further calls are answered at once."""

_LARGE, _LARGE_FETCHES = MIB, 2
_REMEMBERED = 1024
_ANYONE = b""

_Key = tuple[Reference, bytes]
"""An artifact, and the digest of the credentials that ask for it."""


@dataclass
class _Cached:
    artifact: Artifact
    readers: LRUCache[bytes, bool] = field(default_factory=lambda: LRUCache(64))

    def size(self) -> int:
        return sum(len(layer.content) + len(layer.file) + 256 for layer in self.artifact) + 16384


@dataclass(frozen=True)
class _Failure:
    reason: str
    pause: float
    ended: float


@dataclass(frozen=True)
class _Fetch:
    task: asyncio.Task[Artifact | str]
    started: float


class Artifacts:
    """Everything here runs on the event loop."""

    def __init__(self, registries: Registries, patience: float) -> None:
        """`patience` is the seconds, from a fetch's start, for which calls wait for it."""
        self._registries = registries
        self._patience = patience
        self._waiting_bytes = 0
        self._log = logging.get_logger()
        self._cached: LRUCache[Reference, _Cached] = LRUCache(CACHE_BYTES, _Cached.size)
        self._failures: LRUCache[_Key, _Failure] = LRUCache(_REMEMBERED)
        self._fetches: dict[_Key, _Fetch] = {}
        self._downloading: WeakValueDictionary[Reference, asyncio.Lock] = WeakValueDictionary()
        self._large = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_LARGE_FETCHES))
        if registries.entries:
            # Loading these would stall every call, and a server with no registries never needs to.
            from function.oci import client, pull  # noqa: F401

            client.tls_context()

    async def fetch(self, wanted: Iterable[Wanted], request: bytes, seconds: float) -> Fetched:
        """Ends within `seconds`."""
        message = wire.Request.FromString(request)
        secrets = {each: secret_of(message, each.credentials) for each in wanted}
        del message
        if self._waiting_bytes >= MAX_WAITING_BYTES:
            seconds = 0
        self._waiting_bytes += len(request)
        try:
            found = await asyncio.gather(*(self._get(*each, seconds) for each in secrets.items()))
        finally:
            self._waiting_bytes -= len(request)
        return dict(zip(secrets, found, strict=True))

    async def _get(
        self, wanted: Wanted, secret: dict[str, bytes], seconds: float
    ) -> Artifact | str:
        reference = parse_reference(wanted.ref)
        reader = _ANYONE
        if wanted.credentials:
            reader = hashlib.sha256(repr(sorted(secret.items())).encode()).digest()
        cached = self._cached.get(reference)
        if cached and (_ANYONE in cached.readers or cached.readers.get(reader)):
            return cached.artifact
        key = reference, reader
        failure = self._failures.get(key)
        if not (fetch := self._fetches.get(key)):
            if failure and monotonic() < failure.ended + failure.pause:
                return failure.reason
            if sum(other.host == reference.host for other, _ in self._fetches) >= MAX_FETCHES:
                return f"{MAX_FETCHES} fetches from {reference.host} are under way already"
            task = asyncio.create_task(self._attempt(key, wanted.credentials, secret))
            fetch = self._fetches[key] = _Fetch(task, monotonic())
        with suppress(TimeoutError):
            left = min(seconds, fetch.started + self._patience - monotonic())
            return await asyncio.wait_for(asyncio.shield(fetch.task), max(left, 0))
        if failure:
            return failure.reason
        return (
            f"{reference.host} is slow or does not answer; the fetch goes on, and a later "
            "reconcile will use it"
        )

    async def _attempt(self, key: _Key, name: str, secret: dict[str, bytes]) -> Artifact | str:
        reference, started = key[0], monotonic()
        try:
            artifact = await self._pull(key, name, secret)
        except Exception as error:
            # Only our own error's text is sure to hold no credential.
            bug = f"a bug in function-ytt: {type(error).__name__}; report it"
            reason = error.message if isinstance(error, RegistryError) else bug
            last = self._failures.get(key)
            pause = min(2 * last.pause, LAST_RETRY_SECONDS) if last else FIRST_RETRY_SECONDS
            self._failures[key] = _Failure(reason, pause, monotonic())
            self._log.warning("Cannot fetch an artifact", artifact=str(reference), error=reason)
            return reason
        finally:
            del self._fetches[key]
        self._failures.pop(key, None)
        seconds = round(monotonic() - started, 3)
        self._log.info("Fetched an artifact", artifact=str(reference), seconds=seconds)
        return artifact

    async def _pull(self, key: _Key, name: str, secret: dict[str, bytes]) -> Artifact:
        reference, reader = key
        self._registries.schemes(reference)
        from function.oci import client, pull

        login = credentials.from_secret(secret, reference, name) if name else None
        if not name:
            advice = "name the step's credentials for this registry in oci.credentials"
        elif login is None:
            advice = f'the credentials "{name}" have no entry for {reference.host}'
        else:
            advice = f'check that the credentials "{name}" may read this repository'
        access = client.Access(self._registries, lambda: login, advice)
        async with client.connect(reference, access, FETCH_SECONDS) as repository:
            layers = await pull.read_manifest(repository, MAX_ARTIFACT_BYTES, MAX_FILES)
            is_large = sum(layer.size for layer in layers) > _LARGE
            async with self._downloading.setdefault(reference, asyncio.Lock()):
                if not (cached := self._cached.get(reference)):
                    async with self._large[reference.host] if is_large else nullcontext():
                        cached = _Cached(await pull.read_layers(repository, layers))
                    self._cached[reference] = cached
                cached.readers[reader if repository.used_login else _ANYONE] = True
        return cached.artifact
