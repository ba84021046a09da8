"""Gives flaws their lines.

A render keeps no line for most fields, since that would slow every one. So the templates are
compiled a second time to keep them, and that program renders the same documents again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property

from function import ytt
from function.compose.engines.base import EARLIER, Document
from function.compose.findings.render import Flaw, Path, Render
from function.compose.outcome import Finding
from function.compose.protocol.encoding import to_text
from function.wording import some
from function.ytt.convert import from_plain
from function.ytt.nodes import Position, Tree, entries, mark_at

_SHOWN_NAMES = 5


class Locator:
    def __init__(self, render: Render) -> None:
        self._render = render

    def findings(self, flaws: Iterable[Flaw]) -> list[Finding]:
        """In the order of their lines. A slip in a loop is reported for its first resource only.

        The fields of a dict have no lines. So the same slip in several documents that are dicts,
        as when one function makes them all, is reported once, with the other resources' names.
        """
        found: dict[tuple[object, ...], Finding] = {}
        others: dict[tuple[object, ...], list[str]] = {}
        for flaw in flaws:
            position = self._position(flaw.place, flaw.path)
            text = flaw.text if flaw.incomplete else flaw.gist or flaw.text
            finding = flaw.finding(position)
            place = flaw.place
            is_own = not flaw.path or position != (place.file, place.line)
            key = flaw.name, position if is_own or not flaw.resource else position.file, text
            if found.setdefault(key, finding).line != finding.line:
                others.setdefault(key, []).append(f'"{flaw.resource}"')
        for slip, names in others.items():
            listed = some(names, _SHOWN_NAMES)
            found[slip] = found[slip]._replace(message=f"{found[slip].message} (likewise {listed})")
        return sorted(found.values(), key=lambda finding: (finding.file, finding.line))

    def _position(self, place: Document | Position, path: Path) -> Position:
        if isinstance(place, Position):
            return place
        twin = self._twins.get(id(place))
        if not isinstance(twin, ytt.Document):
            return Position(place.file, place.line)
        position = twin.position(path)
        position = self._before_merge(twin, path, position) or position
        if position.file.startswith(EARLIER):
            # No overlay wrote the field. The line of one that edits the resource is the next best.
            edits = (twin.position(each) for each in _paths(twin.tree, ()))
            position = next((each for each in edits if each.line), position)
        return Position(*position)

    def _before_merge(self, twin: ytt.Document, path: Path, near: Position) -> Position | None:
        """The line of a field that has none of its own, in the fragment that `xp.merge` took.

        That is the last one that has the field with its value, in a merge that gave the keys of a
        map on the way to the field. A merge at the line `near` counts before any other.
        """
        trees = _along(twin.tree, path)
        path = path[: len(trees) - 1]  # A missing field has its parent's line.
        if not path or mark_at(trees[-2], from_plain(path[-1])).position.line:
            return None
        merges = self._render.templates.with_positions.merges[::-1]
        for merge in sorted(merges, key=lambda each: near not in each.callers):
            for start, tree in enumerate(trees[:-1]):
                if not (isinstance(tree, dict) and merge.keys <= tree.keys()):
                    continue
                for fragment in reversed(merge.fragments):
                    *above, value = _along(fragment, path[start:])
                    is_map = isinstance(value, dict) and isinstance(trees[-1], dict)
                    if len(above) == len(path) - start and (is_map or value == trees[-1]):
                        return ytt.Document(fragment, *near, has_positions=True).position(
                            path[start:]
                        )
        return None

    @cached_property
    def _twins(self) -> dict[int, Document]:
        """The second render's document for each of the first's, by the latter's id."""
        first = self._render.rendering.all_documents()
        second = again.all_documents() if (again := self._render.again()) else []
        return dict(zip(map(id, first), second, strict=True)) if len(first) == len(second) else {}


def _along(tree: Tree, path: Path) -> list[Tree]:
    """A tree, and what it holds at each step of a path, as far as that leads."""
    trees = [tree]
    for step in map(from_plain, path):
        if step not in (level := dict(entries(trees[-1]))):
            break
        trees.append(level[step])
    return trees


def _paths(tree: Tree, above: Path) -> Iterator[Path]:
    for key, value in entries(tree):
        path = (*above, key if type(key) is int else to_text(str(key)))
        yield path
        yield from _paths(value, path)
