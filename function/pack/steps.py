"""What becomes of one step's input."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from function.compose import ComposeError, Config, Workspace
from function.compose.sources import assemble
from function.compose.sources.base import Files
from function.compose.sources.folder import Folders, unmount
from function.compose.step.input import Input, check_input
from function.errors import UserError
from function.kube.objects import field
from function.local.places import local_folder, source_of
from function.manifests.reader import Manifest
from function.oci.reference import Reference, parse_reference

if TYPE_CHECKING:
    from function.pack.shelf import Shelf  # It loads the HTTP library.

_SOURCES = ("inline", "fileSystem", "environment", "oci")
_ANY_DIGEST = "sha256:" + "0" * 64


@dataclass(frozen=True)
class Packer:
    mounts: tuple[tuple[str, str], ...]

    resolve: Callable[[Reference], str]
    """Gives a tag's digest."""

    shelf: Shelf | None = None
    """None to put folders inline."""

    credentials: str | None = None
    """The name of the step's credentials that the function is to fetch what is pushed with."""

    def packed(self, given: Manifest) -> dict[str, Any]:
        """Raises `ComposeError` or `RegistryError`, where it knows no place within the input."""
        step = _validated(given)
        own = self._read(given, given, "fileSystem" if step.file_system else "oci")
        libraries = {
            name: self._read(given["libraries"][name], given, "libraries", name)
            for name in step.libraries
        }
        if own is not None:
            assemble.assemble(step, own, {name: files or {} for name, files in libraries.items()})

        result = dict(given)
        if own is not None:
            # A field that the old source ignored would come alive under the new one.
            result = {key: value for key, value in given.items() if key not in _SOURCES}
            if self.shelf:
                oci = self._shelved(own, field(given, "oci"), is_library=False)
                result |= {"source": "OCI", "oci": oci}
            else:
                kept = {path: text for path, text in own.items() if path not in step.files}
                result |= {"source": "Inline", "files": _texts(kept, "") | step.files}
        elif step.source == "OCI":
            result["oci"] = self._pinned(given["oci"])
        if libraries:
            result["libraries"] = {
                name: self._library(name, library, libraries[name])
                for name, library in given["libraries"].items()
            }
        return result

    def _library(self, name: str, given: Any, files: Files | None) -> Any:
        oci = field(given, "oci")
        if files is None:
            return {**given, "oci": self._pinned(oci)} if oci else given
        assemble.with_libraries({}, {name: files})
        if self.shelf:
            return {"oci": self._shelved(files, oci, is_library=True)}
        return {"files": _texts(files, f"@{name}:")}

    def _read(self, holder: Any, given: Manifest, *place: str) -> Files | None:
        """The files of a folder, or of one that is mounted in an artifact's place."""
        folder = source_of(holder)
        if isinstance(folder, dict):
            folder = local_folder(folder, self.mounts)
        if folder is None:
            return None
        if not os.path.lexists(local := unmount(folder, self.mounts)):
            raise UserError(
                f"cannot read the folder {local}: it does not exist; "
                f"name a local one with --mount {folder}=FOLDER",
                given.where(*place),
            )
        try:
            files = Folders(Config(), Workspace(self.mounts)).read(folder).files
        except ComposeError as error:
            raise UserError(error.message, given.where(*place)) from None
        return {
            path: _cleaned(path, content)
            for path, content in sorted(files.items())
            if not assemble.is_test_case(path, content)
        }

    def _shelved(self, files: Files, before: Any, is_library: bool) -> dict[str, str]:
        assert self.shelf
        oci = {"ref": str(self.shelf.add(files, is_library))}
        if credentials := self.credentials or field(before, "credentials"):
            oci["credentials"] = credentials
        return oci

    def _pinned(self, oci: Manifest) -> dict[str, Any]:
        reference = parse_reference(oci["ref"])
        if reference.digest:
            return oci
        return {**oci, "ref": str(reference._replace(digest=self.resolve(reference)))}


def _validated(given: Manifest) -> Input:
    """As the function would, but for the tags that are about to be pinned."""

    def with_digest(holder: Any) -> Any:
        ref = field(holder, "oci", "ref")
        if not isinstance(ref, str) or "@" in ref:
            return holder
        return {**holder, "oci": {**holder["oci"], "ref": f"{ref}@{_ANY_DIGEST}"}}

    data = dict(with_digest(given))
    if isinstance(libraries := data.get("libraries"), dict):
        data["libraries"] = {name: with_digest(library) for name, library in libraries.items()}
    return check_input(data)


def _cleaned(path: str, content: bytes) -> bytes:
    """As the function will read it, so that a checkout with CRLF line ends packs the same."""
    cleaned = assemble.clean_text(path, content)
    return cleaned if assemble.clean_text(path, cleaned) == cleaned else content


def _texts(files: Files, library: str) -> dict[str, str]:
    texts = {}
    for path, content in files.items():
        try:
            texts[path] = content.decode()
        except UnicodeDecodeError:
            raise ComposeError(
                f"{library}{path} is a binary file, and a Composition can hold only UTF-8 text; "
                "remove it, or put the templates in a registry with --push oci://HOST/REPOSITORY"
            ) from None
    return texts
