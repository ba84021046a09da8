"""A cache, bounded in bytes, that loses its hits gradually when it is too small.

Crossplane calls its Compositions in turn. A cache that drops what was used longest ago then drops
each entry just before its turn, and one entry too many leaves it no hits at all. This one drops
what nothing has used for a long time, and after that chooses at random.
"""

from __future__ import annotations

import random
from collections.abc import Hashable
from dataclasses import dataclass
from time import monotonic
from typing import Generic, TypeVar

from cachetools import LRUCache

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

IDLE_SECONDS = 1800
MAX_ENTRIES = 2048
_MIB = 1024 * 1024


def cache_bytes(memory: int) -> int:
    """What a worker's caches may take of its memory limit. Python and a render need the rest."""
    return max(memory * 7 // 8 - 48 * _MIB, 8 * _MIB)


@dataclass(slots=True)
class _Entry(Generic[V]):
    value: V
    size: int
    used: float


class Cache(Generic[K, V]):
    def __init__(self, size: int) -> None:
        self.size = size
        self.dropped_bytes = 0
        self.missed = 0
        """How often an entry was asked for that had been dropped while it was in use."""
        self._taken = 0
        self._random = random.Random(0)
        self._entries: dict[K, _Entry[V]] = {}
        self._dropped: LRUCache[int, bool] = LRUCache(MAX_ENTRIES)

    def get(self, key: K) -> V | None:
        if (entry := self._entries.get(key)) is None:
            self.missed += self._dropped.pop(hash(key), False)
            return None
        entry.used = monotonic()
        return entry.value

    def put(self, key: K, value: V, size: int) -> None:
        """An entry that is larger than the cache has it to itself."""
        if old := self._entries.pop(key, None):
            self._taken -= old.size
        self.make_room(size)
        self._entries[key] = _Entry(value, size, monotonic())
        self._taken += size

    def make_room(self, size: int) -> None:
        """Idle entries may keep a quarter of the cache, so that it does not fill with old ones."""
        while self._entries:
            is_full = self._taken + size > self.size or len(self._entries) >= MAX_ENTRIES
            if not is_full and self._taken <= self.size // 4:
                return
            key = min(self._entries, key=lambda key: self._entries[key].used)
            if monotonic() - self._entries[key].used < IDLE_SECONDS:
                if not is_full:
                    return
                key = self._random.choice(list(self._entries))
                self._dropped[hash(key)] = True
            dropped = self._entries.pop(key).size
            self._taken -= dropped
            self.dropped_bytes += dropped
