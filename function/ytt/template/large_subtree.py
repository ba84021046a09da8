"""A large subtree kept as data, which spares Python's compiler and builds as quickly as code."""

from __future__ import annotations

from collections.abc import Callable
from operator import call
from typing import Any

from function.ytt.nodes import Tree


class Stencil:
    """Each map or array is copied with its scalars in place, and then all are joined."""

    __slots__ = ("_holders", "_holes", "_keys", "_makers")

    def __init__(self, root: Callable[[], Tree]) -> None:
        self._makers = [root]
        self._holders: list[int] = []
        self._keys: list[Any] = []
        self._holes: list[tuple[int, Any]] = []

    def add_container(self, holder: int, key: Any, make: Callable[[], Tree]) -> int:
        """Gives the container's number, by which it is a `holder` in turn. The root's is 0."""
        self._makers.append(make)
        self._holders.append(holder)
        self._keys.append(key)
        return len(self._keys)

    def add_hole(self, holder: int, key: Any) -> None:
        self._holes.append((holder, key))

    def fill(self, *values: Tree) -> Tree:
        """A new tree, with a value for each hole."""
        made: list[Tree] = list(map(call, self._makers))
        for holder, key, container in zip(self._holders, self._keys, made[1:], strict=True):
            made[holder][key] = container
        for (holder, key), value in zip(self._holes, values, strict=True):
            made[holder][key] = value
        return made[0]
