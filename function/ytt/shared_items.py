"""Items that stand in several maps or arrays at once.

`template.replace` does not copy a fragment's items. If a fragment is spliced twice, an overlay that
sets an item in one place sets it in the other too, and projects come to depend on that.
"""

from __future__ import annotations

from typing import Any

from function.ytt.nodes import Tree

_Holders = dict[int, Tree]


class Twins(dict[int, dict[Any, _Holders]]):
    """For each container, by id, its keys or indexes that are shared, and who holds each."""

    def link(self, source: Tree, source_key: Any, target: Tree, target_key: Any) -> None:
        holders = self.setdefault(id(source), {}).setdefault(source_key, {id(source): source})
        holders[id(target)] = target
        self.setdefault(id(target), {})[target_key] = holders

    def spread(self, container: Tree, key: Any) -> None:
        """Give an item's new value to its twins."""
        holders = self.get(id(container), {}).get(key)
        value = container[key]
        for identity, holder in (holders or {}).items():
            shared = self[identity]
            for place in (key,) if isinstance(holder, dict) else shared:
                if shared.get(place) is holders:
                    holder[place] = value

    def unlink(self, container: Tree, key: Any) -> None:
        """An item was replaced or removed here, and stays as it is elsewhere."""
        self.get(id(container), {}).pop(key, None)

    def move(self, array: Tree, indexes: list[int | None]) -> None:
        """An array was rearranged: `indexes` gives each item's old index, or None for a new one."""
        if shared := self.get(id(array)):
            self[id(array)] = {new: shared[old] for new, old in enumerate(indexes) if old in shared}
