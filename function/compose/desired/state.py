"""The steps from a render's documents to the desired state.

With overlayDesired, earlier steps' resources go into the render as data, and come back out here.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from function.compose.desired import keeping, meta, nulls, usages
from function.compose.desired.documents import (
    ANNOTATIONS,
    READY,
    Composed,
    Mistakes,
    annotations_of,
    check_ours,
    check_type,
    group_kind,
    position,
    read_composed,
)
from function.compose.desired.lifecycle import Lifecycle
from function.compose.desired.renames import Renames
from function.compose.engines.base import Document, Rendering
from function.compose.errors import ComposeError
from function.compose.observed.marks import NAME, GroupKind
from function.compose.observed.names import Names
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode, with_nulls
from function.compose.protocol.request import Composite, Request
from function.compose.protocol.response import Response
from function.compose.sources.assemble import EMPTIED
from function.compose.step.input import Input
from function.ytt.convert import from_plain
from function.ytt.nodes import Tree

_GO_TEMPLATING = "gotemplating.fn.crossplane.io/"
_EMPTY: tuple[object, ...] = ({}, EMPTIED)

Hold = Callable[[Rendering, Lifecycle], None]
"""The step in which a missing status holds resources and fields."""


class DesiredState:
    """What becomes of one call's documents. After a mistake, it has what was known until then."""

    def __init__(self, request: Request, step: Input, guards: bool) -> None:
        if step.usages and request.xr is None:
            raise ComposeError(
                "invalid input: an Operation deletes nothing, so usages has no meaning; remove it"
            )
        self._step, self._guards = step, guards
        self.names = Names(request)
        self.renames = Renames(self.names)
        self._is_inherited = keeping.hide_inherited(self.names)

        self.earlier: dict[str, Any] = _as_documents(self.names) if step.overlay_desired else {}
        """The earlier steps' resources that overlays see, by name."""

        self.documents: tuple[Document, ...] = ()
        self.composed: Mapping[str, Composed] = {}
        self.waits: Mapping[str, str] = {}

    def apply(self, rendering: Rendering, response: Response, hold: Hold | None) -> None:
        names, mistakes = self.names, Mistakes()
        lifecycle = Lifecycle(names, response, self._step.auto_ready)
        for key in names.copies:
            del response.resources[key]

        edited, inserted = self._apply_overlaid(rendering, response, mistakes)
        self.documents = (*inserted, *rendering.documents)
        rendered = sort_documents(self.documents, names, response, mistakes)
        if response.fatal():
            return
        self.documents += tuple(resource.document for resource in edited)
        self.composed = composed = {resource.name: resource for resource in edited} | rendered
        self.waits = lifecycle.waiting
        lifecycle.take(composed, self.renames.apply(composed, response, mistakes))
        if hold and not mistakes:
            hold(rendering, lifecycle)
        lifecycle.place(mistakes)
        mistakes.check()

        if self._step.usages and names.request.xr:
            usages.compose_usages(names, lifecycle.dependencies(), names.request.xr, response)
        keeping.reclaim_string_data(names, composed.values(), response)
        children = keeping.mark_children(names, composed, response) if self._guards else {}
        keeping.keep_protected(names, children, response)
        keeping.report_to_parent(names, self._is_inherited, response)
        keeping.keep_while_renaming(names, response)
        usages.release_usages(names, response)
        lifecycle.report()

    def _apply_overlaid(
        self, rendering: Rendering, response: Response, mistakes: Mistakes
    ) -> tuple[list[Composed], list[Document]]:
        """Drops the removed resources. Gives the edited ones, and the inserted documents."""
        edited: list[Composed] = []
        inserted: list[Document] = []
        for name, documents in rendering.overlaid.items():
            key, given = self.names.desired_key(name), from_plain(name)
            named = (each for each in documents if annotations_of(each.tree).get(NAME) == given)
            itself = next(named, None)
            if itself is None:
                if documents:
                    mistakes.add(documents[0], _explain_loss(name, documents))
                del response.resources[key]
                continue
            inserted += (document for document in documents if document is not itself)
            try:
                original = from_plain(self.earlier[name])
                if _differs(itself.tree, original):
                    check_type(itself.tree)
                    edited.append(each := read_composed(itself, self.names))
                    each.earlier, each.original = response.resources[key], original
                    if each.ready is None:
                        each.ready = each.earlier.ready
            except ComposeError as error:
                mistakes.add(itself, error)
        return edited, inserted


def sort_documents(
    documents: Iterable[Document], names: Names, response: Response, mistakes: Mistakes
) -> dict[str, Composed]:
    """Gives the composed resources, and applies the other documents to the response."""
    request, xr = names.request, names.request.xr
    parts = meta.Parts(response)
    composed: dict[str, Composed] = {}
    for document in documents:
        tree = document.tree
        if tree in _EMPTY:
            continue
        try:
            check_type(tree)
            annotations = annotations_of(tree)
            if tree["apiVersion"].startswith(meta.GROUP):
                meta.apply_meta(tree, request, parts)
            elif NAME in annotations:
                resource = read_composed(document, names)
                first = composed.setdefault(resource.name, resource)
                if first is not resource:
                    raise ComposeError(
                        f"that name is already used at {position(first.document)}; "
                        "each composed resource needs its own"
                    )
            elif xr and (tree["apiVersion"], tree["kind"]) == (xr.api_version, xr.kind):
                meta.apply_composite(tree, xr, parts)
            else:
                raise _unnamed(document, xr)
        except ComposeError as error:
            mistakes.add(document, error)
    parts.merge()
    return composed


def _unnamed(document: Document, xr: Composite | None) -> ComposeError:
    annotations = annotations_of(document.tree)
    check_ours(annotations, ANNOTATIONS)
    hint = ""
    if any(_GO_TEMPLATING in str(text) for text in (document.tree["apiVersion"], *annotations)):
        hint = f' (write "ytt.fn.crossplane.io/" for "{_GO_TEMPLATING}")'
    elif xr and _is_meant_for_the_xr(document.tree, xr):
        return ComposeError(
            f"it seems to be the XR's status, but the XR has apiVersion {xr.api_version} and "
            f"kind {xr.kind}; give it those, or write --- #@ xp.status({{...}}), which has them"
        )
    return ComposeError(f"it has no name; add the annotation {NAME}{hint}")


def _is_meant_for_the_xr(tree: dict[Any, Tree], xr: Composite) -> bool:
    """If so, a name would turn it into a resource, such as an XR inside this one."""
    if group_kind(tree) == GroupKind.of(xr.api_version, xr.kind):
        return "status" in tree or "spec" not in tree
    has_status = "status" in tree or (tree["kind"] == xr.kind and READY in annotations_of(tree))
    return has_status and tree.keys() <= {"apiVersion", "kind", "metadata", "status"}


def _as_documents(names: Names) -> dict[str, dict[str, Any]]:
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


def _differs(edited: Tree, original: Tree) -> bool:
    """Python takes True for 1, and a Struct does not. A null that an overlay adds is not sent."""
    return encode(nulls.keep_untouched(edited, original)) != encode(with_nulls(original))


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
