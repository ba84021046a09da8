"""Finds the key under which each resource is sent, so that a rename keeps its object.

A resource answers to its name, to those in `previously`, and to those that an earlier step gave it.
It takes the observed object that has had any of them:

    observed key  its mark `names`  document                     sent as  with `names`
    db                              database, previously db      db       db,database
    db            db,database       db (a rollback)              db       database,db
                                    database, previously db      database db,database

Only a render tells the new names, and templates read observed objects by them. So a render that
renames one is done again.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, Protocol

from function.compose.desired.documents import (
    PREVIOUSLY,
    Composed,
    Mistakes,
    annotations_of,
    group_kind,
    named,
    position,
)
from function.compose.engines.base import EARLIER, Document, Rendering
from function.compose.errors import ComposeError
from function.compose.observed.marks import NAMES, is_of_another_kind, split_names
from function.compose.observed.names import History, Names
from function.compose.protocol import structs
from function.compose.protocol.encoding import encode_plain, to_text
from function.compose.protocol.response import Response
from function.ytt import results

_NO_REUSE = "a name that a resource has had stays its own, so choose another"


class Templates(Protocol):
    """They may ask for a resource by a name under which no object is found."""

    def may_lack_an_object(self) -> bool: ...

    def had_they_found_it(self, rendered: Iterable[str]) -> Iterable[Document]:
        """The documents that such resources would then have, unless they have one now."""


class _Claim(NamedTuple):
    aliases: History
    document: Document


class _Place(NamedTuple):
    key: str
    history: History


class Renames:
    def __init__(self, names: Names) -> None:
        self._names = names
        self._places: dict[str, _Place] = {}
        self._conflicts: list[tuple[Document, str]] = []
        self._keys_by_alias: dict[str, list[str]] = defaultdict(list)
        for key, history in sorted(names.histories.items()):
            for alias in history:
                self._keys_by_alias[alias].append(key)

    def render(self, render: Callable[[], Rendering], templates: Templates) -> Rendering:
        """Renders until the templates have seen each object under the name that they give it."""
        if self._names.renamed or self._names.replaced:
            self._names.start_over()
        try:
            rendering = render()
        except ComposeError:
            if not (self._names.observed and templates.may_lack_an_object()):
                raise
            # They may have failed for want of an object that they are about to rename. But they
            # must work for a new XR, and that render tells the names too.
            with suppress(ComposeError), self._names.nothing_observed():
                self._follow(render())
            rendering = render()
        while self._follow(rendering) or self._follow_unrendered(rendering, templates):
            rendering = render()
        return rendering

    def _follow_unrendered(self, rendering: Rendering, templates: Templates) -> bool:
        """A document may be left out only because it does not find its object by its new name."""
        names = self._names
        if not (names.observed and templates.may_lack_an_object()):
            return False
        rendered = dict(named(rendering.all_documents()))
        left_out = set(names.observed).difference(rendered, names.desired)
        if not left_out:
            return False
        claims = self._claims(templates.had_they_found_it(rendered), names.desired)
        new_names = {
            key: name
            for name, (aliases, _) in claims.items()
            for key in self._objects(aliases, None)
            if names.current_name(key) in left_out and key not in names.renamed
        }
        return names.rename(new_names)

    def _follow(self, rendering: Rendering) -> bool:
        """Takes a render's names. True if its templates were misled about an object."""
        names = self._names
        documents = rendering.all_documents()
        self._places, self._conflicts = {}, []
        if (
            names.histories
            or names.desired_histories
            or names.renamed
            or any(PREVIOUSLY in annotations_of(each.tree) for each in documents)
        ):
            self._place(self._claims(documents, rendering.overlaid))
            if names.rename(self._new_names()):
                return True
        return bool(names.called_ready) and self._finds_new_kinds(documents)

    def apply(
        self, composed: Mapping[str, Composed], response: Response, mistakes: Mistakes
    ) -> dict[str, str]:
        """Puts the keys and marks in place. Gives the keys that are not their resources' names."""
        names, resources = self._names, response.resources
        for document, conflict in self._conflicts:
            mistakes.add(document, conflict)
        for name, (key, history) in self._places.items():
            mark = ",".join(history) if len(history) > 1 else ""
            if each := composed.get(name):
                each.key = key
                if mark:
                    each.mark(NAMES, mark)
            if name in names.desired and (sent := names.desired_key(name)) in resources:
                earlier = resources[sent] if sent == key else resources.pop(sent)
                if mark and names.desired_histories.get(sent) != history:
                    patch = encode_plain({"metadata": {"annotations": {NAMES: mark}}})
                    earlier = earlier._replace(struct=structs.merge(earlier.struct, patch))
                resources[key] = earlier
        for key, name in () if mistakes else names.renamed.items():
            if name not in self._places or self._places[name].key != key:
                raise ComposeError(
                    f'"{name}" takes the object "{key}", but is no longer rendered once it has; '
                    "make its name and its presence independent of what is observed"
                )
        return {name: place.key for name, place in self._places.items() if place.key != name}

    def key(self, name: str) -> str:
        """The key under which a resource of this step or an earlier one is sent."""
        return self._places[name].key if name in self._places else self._names.desired_key(name)

    def _claims(self, documents: Iterable[Document], overlaid: Iterable[str]) -> dict[str, _Claim]:
        """By name. A document replaces an earlier step's resource, and inherits its names."""
        names = self._names

        def claim(name: str, given: History, document: Document) -> _Claim:
            key = names.desired_key(name)
            inherited = names.desired_histories.get(key, ()) if name in names.desired else ()
            return _Claim(_history((*inherited, *given), name), document)

        claims = {
            name: claim(name, (), results.Document(None, EARLIER + name, 0))
            for name in sorted(set(names.desired).difference(overlaid))
        }
        for name, document in named(documents):
            previously = annotations_of(document.tree).get(PREVIOUSLY)
            given = split_names(to_text(previously)) if type(previously) is str else ()
            claims[name] = claim(name, given, document)
        return claims

    def _place(self, claims: Mapping[str, _Claim]) -> None:
        names = self._names
        keys_by_new_name = {name: key for key, name in names.renamed.items()}
        holders: dict[str, str] = {}
        takers: dict[str, str] = {}
        for name, (aliases, document) in claims.items():
            shared = [alias for alias in aliases if holders.setdefault(alias, name) != name]
            found = self._objects(aliases, keys_by_new_name.get(name))
            if shared:
                other = holders[shared[0]]
                conflict = (
                    f'it and "{other}" ({position(claims[other].document)}) both answer to the '
                    f'name "{shared[0]}"; remove one of them, or if both are meant, {_NO_REUSE}'
                )
            elif len(found) > 1:
                objects = " and ".join(f'{self._names.header(key)} ("{key}")' for key in found)
                conflict = (
                    f"the objects {objects} all answer to it; delete those that you do not need, "
                    "or take their names out of previously"
                )
            elif found and (other := takers.setdefault(found[0], name)) != name:
                conflict = (
                    f'it and "{other}" ({position(claims[other].document)}) both answer to the '
                    f"object {self._names.header(found[0])}, which has had both names; {_NO_REUSE}"
                )
            elif found:
                key = found[0]
                had = names.histories.get(key, (key,))
                older = [alias for alias in aliases if alias not in had]
                self._places[name] = _Place(key, _history((*had, *older), name))
                continue
            else:
                self._places[name] = _Place(names.desired_key(name), aliases)
                continue
            self._conflicts.append((document, conflict))

    def _objects(self, aliases: History, taken: str | None) -> list[str]:
        """The keys of the observed objects that have had one of these names."""
        observed = self._names.request.observed
        found = {alias for alias in aliases if alias in observed}
        found.update(key for alias in aliases for key in self._keys_by_alias.get(alias, ()))
        if taken:
            found.add(taken)
        if len(found) > 1:
            staying = {key for key in found if not self._names.header(key).is_being_deleted}
            found = staying or {min(found)}
        return sorted(found)

    def _new_names(self) -> dict[str, str]:
        """By key. An object is renamed once in a call, so that the renders come to an end."""
        names = self._names
        return {
            key: name
            for name, (key, _) in self._places.items()
            if key in names.request.observed
            and key not in names.renamed
            and names.current_name(key) != name
        }

    def _finds_new_kinds(self, documents: Iterable[Document]) -> bool:
        """An object's readiness says nothing of one of another kind that is to replace it."""
        names = self._names
        replaced = {
            name
            for name, document in named(documents)
            if name in names.called_ready
            and name in names.observed
            and is_of_another_kind(names.observed[name].resource, group_kind(document.tree))
        }
        names.called_ready.clear()
        names.replaced |= replaced
        return bool(replaced)


def _history(earlier: Iterable[str], name: str) -> History:
    return (*(each for each in dict.fromkeys(earlier) if each != name), name)
