"""A large subtree is stored as a constant, and only its computed values are filled in at run time.

Python's compiler is slow on a long literal, and copying the stored maps is as quick as running one.
"""

from __future__ import annotations

from collections.abc import Callable
from operator import call
from typing import Any

from function.ytt.nodes import Tree


class LargeSubtree:
    """Each map or array is copied with its scalars in place, and then all are joined."""

    __slots__ = ("_computed", "_holders", "_keys", "_makers")

    def __init__(self, root: Callable[[], Tree]) -> None:
        self._makers = [root]
        self._holders: list[int] = []
        self._keys: list[Any] = []
        self._computed: list[tuple[int, Any]] = []

    def add_container(self, holder: int, key: Any, make: Callable[[], Tree]) -> int:
        """Gives the container's number, by which it is a `holder` in turn. The root's is 0."""
        self._makers.append(make)
        self._holders.append(holder)
        self._keys.append(key)
        return len(self._keys)

    def add_computed(self, holder: int, key: Any) -> None:
        self._computed.append((holder, key))

    def fill(self, *values: Tree) -> Tree:
        """A new tree, with each computed value in its place."""
        made: list[Tree] = list(map(call, self._makers))
        for holder, key, container in zip(self._holders, self._keys, made[1:], strict=True):
            made[holder][key] = container
        for (holder, key), value in zip(self._computed, values, strict=True):
            made[holder][key] = value
        return made[0]
