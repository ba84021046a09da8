"""Packages on this machine, each in a folder that is named by its digest.

    crds/1.yaml ...   a file to a CRD, so that a command parses only those that it needs
    apis.yaml         XRDs and Compositions
    meta.yaml         the package's own object, with its dependencies
    size              the bytes of all the others

A folder is written under another name and then renamed, so it is whole or it is not there.
"""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from functools import cached_property
from pathlib import Path

from function.errors import UserError
from function.kube.definitions import XRD
from function.kube.objects import field
from function.manifests import splitting
from function.manifests.reader import Manifest, decoded, parse, read_objects
from function.schemas.index import cache_folder

_CRD = re.compile(r"^kind: (?:Custom|Managed)ResourceDefinition$", re.MULTILINE)


class Package:
    def __init__(self, digest: str) -> None:
        self._folder = cache_folder() / "packages" / digest.replace(":", "-")

    def is_whole(self) -> bool:
        """A tool that cleans caches may have taken some of its files."""
        try:
            return (self._folder / "size").read_bytes() == _size(self._folder)
        except OSError:
            return False

    @property
    def crds(self) -> Path | None:
        folder = self._folder / "crds"
        return folder if (folder / "1.yaml").exists() else None

    @cached_property
    def apis(self) -> list[Manifest]:
        return read_objects(self._folder / "apis.yaml")

    @cached_property
    def meta(self) -> Manifest:
        return read_objects(self._folder / "meta.yaml")[0]

    def count_crds(self) -> int:
        return len(os.listdir(self._folder / "crds"))

    def store(self, content: bytes, name: str) -> None:
        """`content` is the package.yaml of the package `name`."""
        files = _files(content, name)
        try:
            self._folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(prefix=".", dir=self._folder.parent) as scratch:
                new = Path(scratch, "new")
                (new / "crds").mkdir(parents=True)
                for path, text in files.items():
                    (new / path).write_bytes(text.encode())
                (new / "size").write_bytes(_size(new))
                self._put_in_place(new)
        except OSError as error:
            raise UserError(
                f"cannot write to the cache {self._folder.parent}: {error.strerror};"
                " XDG_CACHE_HOME can name another place"
            ) from None

    def _put_in_place(self, new: Path) -> None:
        if self._folder.exists() and not self.is_whole():
            shutil.rmtree(self._folder, ignore_errors=True)
        try:
            new.rename(self._folder)
        except OSError:
            if not self.is_whole():  # If it is, another `deps` came first.
                raise


def _files(content: bytes, name: str) -> dict[str, str]:
    file = f"the package.yaml of {name}"
    crds, apis, metas = [], [], []
    for text in splitting.documents(decoded(content, file).text):
        # A provider's CRDs would take minutes to parse.
        if _CRD.search(text):
            crds.append(text)
            continue
        for document in parse(text, file)[:1]:
            kind = field(document, "kind")
            if str(field(document, "apiVersion")).startswith("meta.pkg.crossplane.io/"):
                metas.append(text)
            elif kind in (XRD, "Composition"):
                apis.append(text)
            elif str(kind).endswith("ResourceDefinition"):
                crds.append(text)
    if len(metas) != 1:
        raise UserError("it is no Crossplane package: it needs one Provider or Configuration")
    files = {"meta.yaml": metas[0], "apis.yaml": "".join(apis)}
    return files | {f"crds/{number}.yaml": text for number, text in enumerate(crds, 1)}


def _size(folder: Path) -> bytes:
    files = (*os.scandir(folder / "crds"), folder / "apis.yaml", folder / "meta.yaml")
    return b"%d\n" % sum(file.stat().st_size for file in files)
