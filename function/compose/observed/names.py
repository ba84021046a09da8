"""The request's composed resources as templates see them.

Crossplane knows a resource by its key, and templates know it by its name. The two differ once it
was renamed. Our Usages, and the copies that an earlier step made of what it did not render, have no
name at all:

    observed  db (names: db,database), queue, ytt.fn.crossplane.io/usage/queue/db
    desired   db (names: db,database), queue (kept)

gives the observed `database` and `queue`, and the desired `database`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Any

from function.compose.observed import marks
from function.compose.observed.marks import GroupKind
from function.compose.observed.notes import COPIES, read_note
from function.compose.observed.readiness import is_ready
from function.compose.protocol import structs
from function.compose.protocol.request import Request

History = tuple[str, ...]
"""The names that a resource has had, with the current one last."""


class Names:
    """`observed` and `desired` map names to `wire.Resource`."""

    def __init__(self, request: Request) -> None:
        self.request = request

        mentioned = marks.mentioned(request.content)
        self.may_be_protected = marks.PROTECT in mentioned
        """If not, no object is."""

        may_be_renamed = marks.NAMES in mentioned
        self.histories = _histories(request.observed) if may_be_renamed else {}
        """Of the observed objects that have the mark `names`, by key."""

        self.usages = _usages(request.observed)
        """The using and the used key of each of our observed Usages, by its key."""

        self.renamed: dict[str, str] = {}
        """The new name of each observed object that this step renames, by key."""

        self.replaced: set[str] = set()
        """The names under which another kind is rendered than the one observed."""

        self.called_ready: set[str] = set()
        """The names of which templates were told that they are ready."""

        self.desired: Mapping[str, Any] = request.desired
        self.desired_histories: dict[str, History] = {}
        self.desired_usages: dict[str, tuple[str, str]] = {}
        self.unmarked_copies: set[str] = set()
        self.copies: set[str] = set()
        """The desired keys that no earlier step rendered."""

        self._desired_keys: dict[str, str] = {}
        if request.desired:
            self._read_desired(may_be_renamed)

        self._new_names: dict[str, str] = {}
        self.observed: Mapping[str, Any] = request.observed
        self.start_over()

    def _read_desired(self, may_be_renamed: bool) -> None:
        desired = self.request.desired
        self.desired_histories = _histories(desired) if may_be_renamed else {}
        self.desired_usages = _usages(desired)
        self.unmarked_copies = {
            key
            for key, digest in (read_note(self.request, COPIES) or {}).items()
            if key in desired and fingerprint(desired[key].resource) == digest
        }
        self.copies = self.unmarked_copies | self._marked_copies()
        hidden = self.copies | self.desired_usages.keys()
        if hidden or self.desired_histories:
            self._desired_keys = _keys_by_name(desired, self.desired_histories, {}, hidden)
            self.desired = {name: desired[key] for name, key in self._desired_keys.items()}

    def start_over(self) -> None:
        """Forgets what this step's renders have told. An earlier step's new names still hold."""
        self.renamed.clear()
        self.replaced.clear()
        self._new_names = {
            key: history[-1]
            for key, history in self.desired_histories.items()
            if key in self.request.observed
        }
        self._show_observed()

    @contextmanager
    def nothing_observed(self) -> Iterator[None]:
        self.observed = {}
        try:
            yield
        finally:
            self._show_observed()

    def desired_key(self, name: str) -> str:
        """The key under which an earlier step sent a resource."""
        return self._desired_keys.get(name, name)

    def current_name(self, key: str) -> str:
        """Of an observed object."""
        return self._new_names.get(key) or self.histories.get(key, (key,))[-1]

    def rename(self, new_names: Mapping[str, str]) -> bool:
        """Takes observed objects' new names, by key. False if there are none."""
        if new_names:
            self.renamed |= new_names
            self._new_names |= new_names
            self._show_observed()
        return bool(new_names)

    def is_ready(self, name: str) -> bool:
        """For `xp.ready`, of an observed resource."""
        struct = self.observed[name].resource
        if name in self.replaced or not is_ready(struct):
            return False
        earlier = self.desired.get(name)
        if earlier and marks.is_of_another_kind(struct, GroupKind.parse(earlier.resource)):
            return False
        self.called_ready.add(name)
        return True

    def header(self, key: str) -> marks.Header:
        """Of an observed object."""
        return marks.Header.parse(self.request.observed[key].resource)

    def is_marked(self, key: str, mark: str) -> bool:
        """Of an observed object."""
        observed = self.request.observed
        return key in observed and marks.is_marked(observed[key].resource, mark)

    def _marked_copies(self) -> set[str]:
        """If the XR has the mark, only of what we keep: another function may have copied it."""
        desired = self.request.desired
        if not (self.may_be_protected or self.usages):
            return set()
        used = {of for _, of in (self.usages | self.desired_usages).values()}
        is_ours = not marks.is_marked(self.request.message.observed.composite.resource, marks.KEPT)
        return {
            key
            for key in desired
            if marks.is_marked(desired[key].resource, marks.KEPT)
            and (is_ours or key in self.usages or key in used or self.is_marked(key, marks.PROTECT))
        }

    def _show_observed(self) -> None:
        self.observed = observed = self.request.observed
        if self.histories or self.usages or self._new_names:
            keys = _keys_by_name(observed, self.histories, self._new_names, set(self.usages))
            self.observed = {name: observed[key] for name, key in keys.items()}


def fingerprint(struct: bytes) -> str:
    """Tells an unmarked copy from what another function has put in its place since."""
    return sha256(structs.canonical(struct)).hexdigest()[:16]


def _histories(resources: Mapping[str, Any]) -> dict[str, History]:
    return {
        key: history
        for key in resources
        if (history := marks.history_of(key, marks.read_mark(resources[key].resource, marks.NAMES)))
    }


def _usages(resources: Mapping[str, Any]) -> dict[str, tuple[str, str]]:
    ours = sorted([key for key in resources if marks.USAGE in key])
    return {key: pair for key in ours if (pair := marks.usage_pair(key))}


def _keys_by_name(
    resources: Mapping[str, Any],
    histories: Mapping[str, History],
    renamed: Mapping[str, str],
    hidden: set[str],
) -> dict[str, str]:
    """Should two claim one name, the second shows under its key."""
    keys = {name: key for key, name in renamed.items()}
    shown = set(resources) - hidden - renamed.keys()
    for key in sorted(shown, key=lambda key: (key in histories, key)):
        name = histories[key][-1] if key in histories else key
        keys.setdefault(key if name in keys else name, key)
    return keys
