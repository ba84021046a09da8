"""overlayDesired: earlier steps' resources go into the render as data, and come back out."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from function.compose.desired import nulls
from function.compose.desired.documents import (
    Composed,
    Mistakes,
    annotations_of,
    check_type,
    read_composed,
)
from function.compose.engines.base import Document
from function.compose.errors import ComposeError
from function.compose.observed.marks import NAME
from function.compose.observed.names import Names
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode, with_nulls
from function.compose.protocol.response import Response
from function.compose.sources.assemble import EMPTIED
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree


def earlier_documents(names: Names) -> dict[str, dict[str, Any]]:
    """Each with its name annotation, for overlays to match."""
    documents = {}
    for name in sorted(names.desired):
        level = documents[name] = structs.decode(names.desired[name].resource)
        for key in "metadata", "annotations":
            if not isinstance(level.get(key), dict):
                level[key] = {}
            level = level[key]
        level[NAME] = name
    return documents


def apply_overlaid(
    given: Mapping[str, dict[str, Any]],
    overlaid: Mapping[str, Sequence[Document]],
    names: Names,
    response: Response,
    mistakes: Mistakes,
) -> tuple[list[Composed], list[Document]]:
    """Drops the removed resources. Gives the edited ones, and documents inserted beside them."""
    edited: list[Composed] = []
    inserted: list[Document] = []
    for name, documents in overlaid.items():
        itself = next((document for document in documents if _is_named(document, name)), None)
        if itself is None:
            if documents:
                mistakes.add(documents[0], _explain_loss(name, documents))
            del response.resources[names.desired_key(name)]
            continue
        inserted += (document for document in documents if document is not itself)
        try:
            original = from_plain(given[name])
            if _differs(itself.tree, original):
                check_type(itself.tree)
                edited.append(each := read_composed(itself, names))
                each.earlier, each.original = response.resources[names.desired_key(name)], original
        except ComposeError as error:
            mistakes.add(itself, error)
    return edited, inserted


def _differs(edited: Tree, original: Tree) -> bool:
    """Python takes True for 1, and a Struct does not. A null that an overlay adds is not sent."""
    return encode(nulls.keep_untouched(edited, original)) != encode(with_nulls(original))


def _is_named(document: Document, name: str) -> bool:
    tree = document.tree
    return isinstance(tree, dict) and annotations_of(tree).get(NAME) == from_plain(name)


def _explain_loss(name: str, documents: Sequence[Document]) -> str:
    if any(document.tree == EMPTIED for document in documents):
        return (
            f'an overlay left nothing of "{name}", as one with an empty body does; '
            "to remove a resource, use overlay/remove"
        )
    return (
        f'an overlay changed or dropped the name annotation of "{name}", so Crossplane would '
        "delete that resource; to remove one, use overlay/remove"
    )
