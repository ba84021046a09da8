"""Pulls an artifact. Each manifest and layer must match the digest by which it was asked for."""

from __future__ import annotations

import asyncio
import re
from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from function.oci.artifact import (
    EMPTY,
    MANIFEST,
    TITLE,
    UNPACK,
    Artifact,
    Layer,
    RegistryError,
    digest_of,
)
from function.oci.client import Repository
from function.oci.reference import DIGEST

_MIB = 1024 * 1024
_MAX_MANIFEST_BYTES = 4 * _MIB
_DOWNLOADS = 4
_MAX_TAG_PAGES = 200
_TAGS_PER_PAGE = 1000  # ECR refuses more.
_NEXT_PAGE = re.compile(r'<[^>?]*\?([!-=?-~]*)>\s*;\s*rel="?next')
_ACCEPTED = (
    MANIFEST,
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.docker.distribution.manifest.v2+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
)
_FLUX_LAYER = "application/vnd.cncf.flux.content.v1.tar+gzip"


class Descriptor(BaseModel, defer_build=True):
    mediaType: str = ""
    digest: Annotated[str, Field(pattern=f"^({DIGEST})$")]
    size: Annotated[int, Field(ge=0)]
    annotations: dict[str, str] | None = None
    platform: dict[str, object] | None = None

    def is_for(self, system: str, architecture: str) -> bool:
        return {"os": system, "architecture": architecture}.items() <= (self.platform or {}).items()

    def annotation(self, key: str) -> str:
        return (self.annotations or {}).get(key, "")


class Manifest(BaseModel, defer_build=True):
    layers: list[Descriptor] | None = None
    manifests: list[Descriptor] | None = None


class _Tags(BaseModel, defer_build=True):
    tags: list[str] | None = None


async def tags(repository: Repository) -> list[str]:
    found: list[str] = []
    page = first = f"tags/list?n={_TAGS_PER_PAGE}"
    for _ in range(_MAX_TAG_PAGES):
        reply = await repository.request("GET", page, limit=_MAX_MANIFEST_BYTES)
        if reply.status != HTTPStatus.OK:
            raise repository.failure(reply, "it has no such repository; check the name")
        try:
            found += _Tags.model_validate_json(reply.content).tags or ()
        except ValidationError:
            raise RegistryError("its list of tags is malformed or too long") from None
        # Only the query is taken, so that a link cannot lead to another host.
        if link := _NEXT_PAGE.search(reply.headers.get("Link", "")):
            page = f"tags/list?{link[1]}"
        elif page == first and len(found) == _TAGS_PER_PAGE:
            # A full page need not link to the rest, and ECR refuses a `last` that we make up.
            found, page = [], "tags/list"
        else:
            return found
    raise RegistryError(f"its list of tags has more than {_MAX_TAG_PAGES} pages")


async def resolve(repository: Repository) -> str:
    """The digest that the reference's tag has now."""
    return digest_of(await _manifest_bytes(repository, repository.reference.tag or "latest"))


async def check_access(repository: Repository) -> None:
    """Raises if the artifact may not be read. Docker Hub does not count a HEAD as a pull."""
    await _manifest_bytes(repository, repository.reference.digest, "HEAD")


async def read_manifest(
    repository: Repository, max_bytes: int, max_layers: int
) -> list[Descriptor]:
    """The artifact's layers. An index of one artifact stands for that artifact."""
    manifest = await manifest_of(repository, repository.reference.digest)
    if manifest.manifests is not None:
        # Docker's builder lists a statement of provenance beside what it built.
        listed = [m for m in manifest.manifests if not m.annotation("vnd.docker.reference.type")]
        if len(listed) != 1:
            raise RegistryError(f"it is an index of {len(listed)} artifacts; name one's digest")
        manifest = await manifest_of(repository, listed[0].digest)
    if manifest.layers is None:
        raise RegistryError("its manifest lists no layers")
    if len(manifest.layers) > max_layers:
        raise RegistryError(f"it has more than {max_layers} layers")
    if sum(layer.size for layer in manifest.layers) > max_bytes:
        raise RegistryError(f"its layers take more than {max_bytes // _MIB} MiB")
    return [layer for layer in manifest.layers if layer.mediaType != EMPTY]


async def read_layers(repository: Repository, layers: list[Descriptor]) -> Artifact:
    contents: dict[tuple[str, int], bytes] = {}
    left = iter(dict.fromkeys((layer.digest, layer.size) for layer in layers))

    async def download() -> None:
        for digest, size in left:
            reply = await repository.request("GET", f"blobs/{digest}", limit=size)
            if reply.status != HTTPStatus.OK:
                raise repository.failure(reply, f"the layer {digest} is gone; push it again")
            contents[digest, size] = _verified(reply.content, digest, "layer")
            if len(reply.content) != size:
                raise RegistryError(f"the layer {digest} is not of the size that its manifest says")

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(_DOWNLOADS):
                group.create_task(download())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return tuple(Layer(contents[layer.digest, layer.size], _file(layer)) for layer in layers)


def _file(layer: Descriptor) -> str:
    """ORAS gives a plain file the media type of an archive, so only the annotations can tell."""
    is_archive = layer.annotation(UNPACK) == "true" or layer.mediaType == _FLUX_LAYER
    return "" if is_archive else layer.annotation(TITLE)


async def manifest_of(repository: Repository, digest: str) -> Manifest:
    content = _verified(await _manifest_bytes(repository, digest), digest, "manifest")
    try:
        return Manifest.model_validate_json(content)
    except ValidationError:
        raise RegistryError("its manifest is not that of an OCI artifact or image") from None


async def _manifest_bytes(repository: Repository, version: str, method: str = "GET") -> bytes:
    accept = {"Accept": ", ".join(_ACCEPTED)}
    reply = await repository.request(
        method, f"manifests/{version}", headers=accept, limit=_MAX_MANIFEST_BYTES
    )
    if reply.status != HTTPStatus.OK:
        raise repository.failure(reply, "it has no such artifact; check the name, or push it")
    if len(reply.content) > _MAX_MANIFEST_BYTES:
        raise RegistryError(f"its manifest takes more than {_MAX_MANIFEST_BYTES // _MIB} MiB")
    return reply.content


def _verified(content: bytes, digest: str, what: str) -> bytes:
    if digest_of(content, digest.partition(":")[0]) != digest:
        raise RegistryError(f"the {what} that the registry sent does not match its digest {digest}")
    return content
