"""Sends each rendered document where it belongs."""

from __future__ import annotations

from collections.abc import Iterable

from function.compose.desired import meta
from function.compose.desired.documents import (
    ANNOTATIONS,
    NAME,
    Composed,
    Mistakes,
    annotations_of,
    check_ours,
    check_type,
    position,
    read_composed,
)
from function.compose.engines.base import Document
from function.compose.errors import ComposeError
from function.compose.protocol.request import Request
from function.compose.protocol.response import Response
from function.compose.sources.assemble import EMPTIED

_GO_TEMPLATING = "gotemplating.fn.crossplane.io/"
_EMPTY: tuple[object, ...] = ({}, EMPTIED)


def sort_documents(
    documents: Iterable[Document], request: Request, response: Response, mistakes: Mistakes
) -> dict[str, Composed]:
    """Gives the composed resources, and applies the other documents to the response."""
    xr = request.xr
    composed: dict[str, Composed] = {}
    for document in documents:
        tree = document.tree
        if tree in _EMPTY:
            continue
        try:
            check_type(tree)
            annotations = annotations_of(tree)
            if tree["apiVersion"].startswith(meta.GROUP):
                meta.apply_meta(tree, request, response)
            elif NAME in annotations:
                resource = read_composed(document, xr)
                first = composed.setdefault(resource.name, resource)
                if first is not resource:
                    raise ComposeError(
                        f"that name is already used at {position(first.document)}; "
                        "each composed resource needs its own"
                    )
            elif xr and (tree["apiVersion"], tree["kind"]) == (xr.api_version, xr.kind):
                meta.apply_composite(tree, response)
            else:
                raise _unnamed(document)
        except ComposeError as error:
            mistakes.add(document, error)
    return composed


def _unnamed(document: Document) -> ComposeError:
    annotations = annotations_of(document.tree)
    check_ours(annotations, ANNOTATIONS)
    hint = ""
    if any(_GO_TEMPLATING in str(text) for text in (document.tree["apiVersion"], *annotations)):
        hint = f' (write "ytt.fn.crossplane.io/" for "{_GO_TEMPLATING}")'
    return ComposeError(f"it has no name; add the annotation {NAME}{hint}")
