"""The nulls that are sent. Any other null in a map is left out."""

from __future__ import annotations

from collections import defaultdict, deque
from typing import Any

from function.compose.protocol.encoding import NULL, to_text, with_nulls
from function.kube.objects import has_null
from function.ytt.convert import to_plain
from function.ytt.nodes import Tree

Path = tuple[str, ...]

_ANY = "*"
_NEAR = 32


def keep_under(tree: Tree, path: Path) -> Any:
    """A copy in which the nulls at and under a path will be sent."""
    if not path:
        return with_nulls(tree)
    head, rest = path[0], path[1:]
    if isinstance(tree, dict):
        return {k: keep_under(v, rest) if _is_named(head, k) else v for k, v in tree.items()}
    if isinstance(tree, list):
        return [keep_under(v, rest) if _is_named(head, i) else v for i, v in enumerate(tree)]
    return tree


def keep_untouched(edited: Tree, original: Tree) -> Any:
    """A copy of an overlay's result, in which the nulls that it found there will be sent."""
    if isinstance(edited, dict) and isinstance(original, dict):
        return {
            k: keep_untouched(v, original[k]) if k in original else v for k, v in edited.items()
        }
    if isinstance(edited, list) and isinstance(original, list) and has_null(edited):
        origins = _origins(edited, original)
        return [keep_untouched(v, origins[i]) if i in origins else v for i, v in enumerate(edited)]
    return NULL if edited is None and original is None else edited


def _is_named(segment: str, key: object) -> bool:
    return segment in (_ANY, to_text(str(key)))


def _origins(edited: list[Tree], original: list[Tree]) -> dict[int, Tree]:
    """The original item behind each edited one, by index. An overlay can insert and remove."""
    unmatched: dict[str, deque[int]] = defaultdict(deque)
    for index, item in enumerate(original):
        unmatched[repr(to_plain(item))].append(index)
    origins, changed = {}, []
    for index, item in enumerate(edited):
        if same := unmatched.get(repr(to_plain(item))):
            origins[index] = original[same.popleft()]
        else:
            changed.append(index)
    rest = [original[index] for index in sorted(i for each in unmatched.values() for i in each)]
    last, heirs = 0, defaultdict(list)
    for index in changed if rest else ():
        # Overlays keep the order of items, so the search goes on from the last match.
        near = sorted(range(max(0, last - _NEAR), min(len(rest), last + _NEAR)), key=last.__gt__)
        best = max(near, key=lambda place: _likeness(edited[index], rest[place]))
        origins[index], last = rest[best], best + 1
        heirs[best].append(index)
    if len(changed) > len(rest):
        # Some are new. Of those that resemble one original, only the likest came from it.
        for place, indexes in heirs.items():
            indexes.sort(key=lambda index: -_likeness(edited[index], rest[place]))
            for index in indexes[1:]:
                del origins[index]
    return origins


def _likeness(one: Tree, other: Tree) -> int:
    """How many scalars the two have in the same place."""
    if isinstance(one, dict) and isinstance(other, dict):
        return sum(_likeness(value, other[key]) for key, value in one.items() if key in other)
    if isinstance(one, list) and isinstance(other, list):
        return sum(map(_likeness, one, other))
    return int(one == other)
