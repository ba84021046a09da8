"""An artifact as it was pulled: layers that match their digests, and are not yet unpacked."""

from __future__ import annotations

import hashlib
from typing import NamedTuple

from function.errors import UserError

TITLE = "org.opencontainers.image.title"
UNPACK = "io.deis.oras.content.unpack"
EMPTY = "application/vnd.oci.empty.v1+json"
MANIFEST = "application/vnd.oci.image.manifest.v1+json"


class RegistryError(UserError):
    """Why an artifact cannot be had or pushed. Its text never holds a credential."""

    status = 0
    """That of the answer, if the registry or its token service refused."""

    retry_after = 0.0
    """The seconds for which the registry asked to be left alone."""


class Layer(NamedTuple):
    content: bytes

    file: str = ""
    """The path of the one file that this layer is. Empty if the layer is a tar archive."""


Artifact = tuple[Layer, ...]


def digest_of(content: bytes, algorithm: str = "sha256") -> str:
    return f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"
