"""`with_data_values(..., plain=True)`, which ytt does by annotating the values that it is given.

The annotations stay on a fragment, so they also act wherever else it is used as an overlay.
"""

from __future__ import annotations

from function.starlark import StarlarkError
from function.ytt.nodes import (
    UNKNOWN,
    Annotation,
    Doc,
    Mark,
    Tree,
    entries,
    mark_at,
    with_room_for_marks,
)
from function.ytt.shared_items import SharedItems

_MAY_BE_MISSING = Annotation(UNKNOWN.position, (), {"missing_ok": True})
_OR_ADD = Annotation(UNKNOWN.position, (), {"or_add": True})
_MERGES = {"overlay/match": _MAY_BE_MISSING}
_REPLACES = {**_MERGES, "overlay/replace": _OR_ADD}


def annotate_as_plain(doc: Doc, shared_items: SharedItems) -> None:
    """Makes maps merge, anything else replace, and any key welcome."""
    if _was_written_with_annotations(doc.value):
        raise StarlarkError(
            "Expected to be plain YAML, having no annotations"
            " (hint: remove comments starting with `#@`)"
        )
    doc.value = _annotated(doc.value, shared_items)
    doc.mark = _mark(doc.mark, doc.value)


def _annotated(tree: Tree, shared_items: SharedItems) -> Tree:
    if type(tree) is dict:  # Values from a flag, as a validation gets them.
        tree = with_room_for_marks(tree)
    for key, value in tree.items() if isinstance(tree, dict) else ():
        tree[key] = _annotated(value, shared_items)
        shared_items.set_mark(tree, key, _mark(mark_at(tree, key), value))
    return tree


def _mark(mark: Mark, value: Tree) -> Mark:
    return Mark(mark.position, _MERGES if isinstance(value, dict) else _REPLACES)


def _was_written_with_annotations(tree: Tree) -> bool:
    return any(
        any(annotation.position.line for annotation in mark_at(tree, key).annotations.values())
        or _was_written_with_annotations(item)
        for key, item in entries(tree)
    )
