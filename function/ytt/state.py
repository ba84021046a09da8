"""What the files of one run share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from function.ytt.nodes import Array, Map, Mark, Position, Tree, is_computed, mark_at

_Holders = dict[int, Tree]


class SharedItems(dict[int, dict[Any, _Holders]]):
    """Items that stand in several maps or arrays at once.

    `template.replace` does not copy a fragment's items. If a fragment is spliced twice, an overlay
    that sets an item in one place sets it in the other too, and projects come to depend on that.

    This holds, for each container by id, its keys or indexes that are shared, and who holds each.
    """

    links = 0
    """How many have been made."""

    def link(self, source: Tree, source_key: Any, target: Tree, target_key: Any) -> None:
        holders = self.setdefault(id(source), {}).setdefault(source_key, {id(source): source})
        holders[id(target)] = target
        self.links += 1
        self.setdefault(id(target), {})[target_key] = holders

    def spread(self, container: Tree, key: Any, position: Position) -> None:
        """Give an item's new value to the other places that hold it."""
        value = container[key]
        for holder, place in self._places(container, key):
            holder[place] = value
            if type(holder) is Map or type(holder) is Array:
                holder.marks[place] = Mark(position, mark_at(holder, place).annotations)

    def set_mark(self, container: Tree, key: Any, mark: Mark) -> None:
        """Give an item a mark, in every place that holds it."""
        for holder, place in (container, key), *self._places(container, key):
            if type(holder) is Map or type(holder) is Array:
                holder.marks[place] = mark

    def _places(self, container: Tree, key: Any) -> Iterator[tuple[Tree, Any]]:
        holders = self.get(id(container), {}).get(key)
        for identity, holder in (holders or {}).items():
            shared = self[identity]
            for place in (key,) if isinstance(holder, dict) else shared:
                if shared.get(place) is holders:
                    yield holder, place

    def unlink(self, container: Tree, key: Any) -> None:
        """An item was replaced or removed here, and stays as it is elsewhere."""
        self.get(id(container), {}).pop(key, None)

    def move(self, array: Tree, indexes: list[int | None]) -> None:
        """An array was rearranged: `indexes` gives each item's old index, or None for a new one."""
        if shared := self.get(id(array)):
            self[id(array)] = {new: shared[old] for new, old in enumerate(indexes) if old in shared}


class MarksNeeded(Exception):
    """Stops a run that left out marks which it turns out to need, so that it can start again.

    `always` says that the templates need them, and not just the message of an error.
    """

    def __init__(self, always: bool) -> None:
        super().__init__()
        self.always = always


class State:
    """With `marked`, the nodes of every file have marks. Otherwise a file with no annotations
    builds plain dicts and lists, which is faster."""

    def __init__(self, host: Mapping[str, Mapping[str, Any]], marked: bool) -> None:
        self.host = host
        self.marked = marked
        # Whether any node may lack the position that it has in ytt.
        self.left_out_marks = False
        # Whether a file that has `@assert/validate` has run.
        self.asserts = False
        # The modules that are made once in a run, by the name that `load` is given.
        self.modules: dict[str, Mapping[str, Any]] = {}
        # The names that `load` was given, and the files that were rendered, loaded or read.
        self.loaded: list[str] = []
        self.used: list[str] = []
        self.prints = 0
        self.shared_items = SharedItems()
        # The keyword arguments of every overlay annotation that has run.
        self.overlay_arguments: list[Any] = []
        # How many dicts and lists the `via` functions of overlays have given.
        self.computed_by_via = 0
        # The containers in which overlays under way have looked for matches, outermost first.
        self.being_edited: list[Tree] = []
        # Each overlay with no body, and the document that it left empty.
        self.emptied: list[tuple[Position, Position]] = []
        # The `data.values` of the root library's templates.
        self.values: Any = None

    def require_marks(self, tree: Tree) -> Tree:
        """Call it before a tree's positions or annotations can reach the output."""
        if self.left_out_marks and not is_computed(tree):
            raise MarksNeeded(always=True)
        return tree
