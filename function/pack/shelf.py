"""The artifacts that a Composition's folders become: one for each folder, in one repository."""

from __future__ import annotations

from function.compose.limits import MAX_ARTIFACT_BYTES, MIB
from function.compose.sources.base import Files
from function.errors import UserError
from function.local.artifacts import visit
from function.oci import push
from function.oci.artifact import RegistryError
from function.oci.client import Repository
from function.oci.reference import Reference
from function.oci.registries import Registries


class Shelf:
    """A digest is known before its push, so nothing is pushed until the whole result is good."""

    def __init__(self, target: Reference) -> None:
        self._target = target
        self._built: dict[str, push.Built] = {}
        self._first_source: str | None = None

    def add(self, files: Files, is_library: bool) -> Reference:
        """Where these files will be, once everything is pushed."""
        built = push.build(files)
        if sum(map(len, built.blobs)) > MAX_ARTIFACT_BYTES:
            raise UserError(f"a folder's archive takes more than {MAX_ARTIFACT_BYTES // MIB} MiB")
        self._built[built.digest] = built
        if not is_library:
            self._first_source = self._first_source or built.digest
        return self._target._replace(tag="", digest=built.digest)

    def push(self, registries: Registries) -> list[Reference]:
        tags = {digest: push.own_tag(digest) for digest in self._built}
        if not tags:
            return []
        if self._target.tag:
            tags[self._first_source or next(iter(tags))] = self._target.tag

        async def push_all(repository: Repository) -> None:
            for digest, tag in tags.items():
                await push.push(repository, self._built[digest], tag)

        try:
            visit(self._target, registries, push_all, actions="pull,push")
        except RegistryError as error:
            raise UserError(f"cannot push to {self._target}: {error.message}") from None
        return [self._target._replace(tag=tag, digest=digest) for digest, tag in tags.items()]
