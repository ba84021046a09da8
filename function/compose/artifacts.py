"""How a `Composer` asks its caller for the artifacts that a step's templates are in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from function.compose.errors import ComposeError
from function.oci.artifact import Artifact


class Wanted(NamedTuple):
    ref: str

    credentials: str
    """The name of the step's credentials to fetch it with. Empty for none."""


Fetched = Mapping[Wanted, Artifact | str]
"""For one request: each artifact, or the reason why it cannot be had."""

NOTHING: Fetched = MappingProxyType({})


class NotFetched(ComposeError):
    """Like any error it gives a Fatal result, so a caller that fetches nothing deletes nothing."""

    def __init__(self, wanted: Iterable[Wanted]) -> None:
        self.wanted = tuple(dict.fromkeys(wanted))
        super().__init__(f"{self.wanted[0].ref} has not been fetched")


def secret_of(message: Any, name: str) -> dict[str, bytes]:
    """The data of the credentials of that name in a `wire.Request`."""
    given = message.credentials
    return dict(given[name].credential_data.data) if name in given else {}
