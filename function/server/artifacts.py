"""Fetches artifacts for the workers, each once for the pod, and keeps their layers in memory.

A call that waits for a registry holds no worker. It waits only for a while: the fetch goes on
without it, for the next reconcile. Layers stay packed here, so that it is a worker that unpacks
them, within its limits.

Whoever gives the same credentials as a fetch that succeeded gets the cached layers, and so does
anyone if that fetch needed none. Others must first read the manifest from the registry themselves.
Every ten minutes the registry is asked, beside the call, whether a reader may still read. Only a
refusal ends that right, so an outage does not.
"""

from __future__ import annotations

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from time import monotonic
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from cachetools import LRUCache
from crossplane.function import logging

from function.compose.artifacts import Fetched, Wanted, secret_of
from function.compose.limits import MAX_ARTIFACT_BYTES, MAX_FILES, MIB
from function.compose.protocol import wire
from function.oci.artifact import Artifact, RegistryError
from function.oci.reference import Reference, parse_reference
from function.oci.registries import Registries

if TYPE_CHECKING:
    from function.oci.client import Access

CACHE_BYTES = 64 * MIB
FETCH_SECONDS = 60
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2, 30
LONGEST_PAUSE_SECONDS = 600
"""For a registry that asks for one."""
RECHECK_SECONDS = 600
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
    readers: LRUCache[bytes, float] = field(default_factory=lambda: LRUCache(64))
    """When the registry was last asked about each."""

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
        self._rechecks: set[asyncio.Task[None]] = set()
        self._downloading: WeakValueDictionary[Reference, asyncio.Lock] = WeakValueDictionary()
        self._large = defaultdict[str, asyncio.Semaphore](lambda: asyncio.Semaphore(_LARGE_FETCHES))
        if registries.entries:
            # Loading these would stall every call, and a server with no registries never needs to.
            from function.oci import client, credentials, pull  # noqa: F401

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
        if cached := self._cached.get(reference):
            known = _ANYONE if _ANYONE in cached.readers else reader
            if known in cached.readers:
                is_due = monotonic() > cached.readers[known] + RECHECK_SECONDS
                if is_due and len(self._rechecks) < MAX_FETCHES:
                    cached.readers[known] = monotonic()
                    name = "" if known == _ANYONE else wanted.credentials
                    check = asyncio.create_task(self._recheck((reference, known), name, secret))
                    self._rechecks.add(check)
                    check.add_done_callback(self._rechecks.discard)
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
            if isinstance(error, RegistryError):
                pause = max(pause, min(error.retry_after, LONGEST_PAUSE_SECONDS))
            self._failures[key] = _Failure(reason, pause, monotonic())
            self._log.warning("Cannot fetch an artifact", artifact=str(reference), error=reason)
            return reason
        finally:
            del self._fetches[key]
        self._failures.pop(key, None)
        seconds = round(monotonic() - started, 3)
        self._log.info("Fetched an artifact", artifact=str(reference), seconds=seconds)
        return artifact

    async def _recheck(self, key: _Key, name: str, secret: dict[str, bytes]) -> None:
        reference, reader = key
        from function.oci import client, pull

        try:
            access = self._access(reference, name, secret)
            async with client.connect(reference, access, FETCH_SECONDS) as repository:
                await pull.check_access(repository)
        except RegistryError as error:
            is_refused = error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            if is_refused and (cached := self._cached.get(reference)):
                cached.readers.pop(reader, None)

    def _access(self, reference: Reference, name: str, secret: dict[str, bytes]) -> Access:
        from function.oci import credentials
        from function.oci.client import Access

        login = credentials.from_secret(secret, reference, name) if name else None
        if not name:
            advice = "name the step's credentials for this registry in oci.credentials"
        elif login is None:
            advice = f'the credentials "{name}" have no entry for {reference.host}'
        else:
            advice = f'check that the credentials "{name}" may read this repository'
        return Access(self._registries, lambda: login, advice)

    async def _pull(self, key: _Key, name: str, secret: dict[str, bytes]) -> Artifact:
        reference, reader = key
        self._registries.schemes(reference)
        from function.oci import client, pull

        access = self._access(reference, name, secret)
        async with client.connect(reference, access, FETCH_SECONDS) as repository:
            layers = await pull.read_manifest(repository, MAX_ARTIFACT_BYTES, MAX_FILES)
            is_large = sum(layer.size for layer in layers) > _LARGE
            async with self._downloading.setdefault(reference, asyncio.Lock()):
                if not (cached := self._cached.get(reference)):
                    async with self._large[reference.host] if is_large else nullcontext():
                        cached = _Cached(await pull.read_layers(repository, layers))
                    self._cached[reference] = cached
                cached.readers[reader if repository.used_login else _ANYONE] = monotonic()
        return cached.artifact
