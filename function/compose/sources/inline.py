"""Templates that stand in the input itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from function.compose.protocol.request import Request
from function.compose.sources.base import Snapshot


class Inline:
    def read(self, texts: Mapping[str, str], request: Request) -> Snapshot:
        return Snapshot(_Encoded(texts), "")


class _Encoded(Mapping[str, bytes]):
    """Encodes a text when it is read, which a call whose templates are compiled never does."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def __getitem__(self, path: str) -> bytes:
        return self._texts[path].encode()

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)
