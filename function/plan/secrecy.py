"""Finds out what in one XR's plan is secret.

A Secret's data is. So is any text that holds such a value, as a URL may. A template can also derive
something from a value, such as its SHA-256, and a short password can be guessed from that. To find
those, the pipeline runs a second time with digests for the secrets: what then differs is secret.
`provenance` tells which of the cluster's values may come from a secret that is known no more.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from function.compose.redaction import REDACTED, Secrets
from function.errors import UserError
from function.kube.differences import Difference, Item
from function.kube.fieldpath import format_path
from function.kube.objects import ABSENT, Object, identity
from function.local.pipeline import Fatal
from function.local.reconcile import Reconciled
from function.plan import masking
from function.plan.masking import Digests, Leaf, Lookalikes, Mask
from function.plan.model import HIDDEN, SECRET, Field, object_name
from function.plan.provenance import Doubts, Provenance
from function.plan.sources.base import Address
from function.plan.sources.saved import Recorder

# Unlike REDACTED, it has no brackets, which a path would double.
_HIDDEN_KEY = "\0"
_WORD = re.compile(r"[^\s\"'(),;]+")


class _Keys(NamedTuple):
    """The maps' keys that come from secrets."""

    copied: set[str]
    derived: set[str]

    stale: set[str]
    """What the cluster's object has beside such a key may come from an earlier secret."""


class Secrecy:
    """Most XRs have no change to show, so nothing is worked out until it is asked for."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance, self._turn, self._done = provenance, provenance.turn, provenance.done
        self._digests, self.is_clear = provenance.cluster.digests, provenance.is_clear

    def path(self, path: Sequence[str | int | Item]) -> str:
        """A secret can be a map's key, or name an array's item."""

        def shown(step: str | int | Item) -> str | int | Item:
            if isinstance(step, Item):
                return Item(tuple((k, REDACTED if self.hides(v) else v) for k, v in step.keys))
            is_key = isinstance(step, str) and (
                self._is_secret_key(step) or masking.is_unknown(step)
            )
            return _HIDDEN_KEY if is_key else step

        return format_path([shown(step) for step in path]).replace(_HIDDEN_KEY, REDACTED)

    def derives_name(self, name: str) -> bool:
        """Whether the templates made an object's name from a secret."""
        return not self.is_plain(name) and bool(self.values) and ("name", name) in self._derived

    def text(self, message: str) -> str:
        """A message can quote a secret, or what a template made of one."""
        if not message or not self.has_secrets:
            return message
        texts = *self._derived_texts, *(masking.text_of(it) for _, it in self._doubts.values)
        texts += (*self._doubts.keys, *(key for keys in self._keys for key in keys))
        made = Secrets(it.encode(errors="replace") for it in texts if not self.is_clear(it))
        return self._unlike_others(self._within.text(made.text(message)))

    def hide_in(self, recorder: Recorder, others: Sequence[Object] = ()) -> None:
        """Masks the XR's objects in a plan that is being saved, and the `others` of its tree."""
        doubts, existing = self._doubts, self._provenance.xr
        if not self.has_secrets:
            return
        keys = {*self._keys.derived, *self._keys.stale, *doubts.keys} - self._keys.copied
        mask = Mask(self._digests, self._copied, self._derived, keys, doubts.values)
        for found in *self._turn.state.observed.values(), *others:
            recorder.hide(found, mask.object)
        recorder.secret_names |= self._derived_texts
        recorder.secret_names.update(it.decode(errors="replace") for it in self._copied)
        if self.read and not self._done:  # No render tells which names a secret went into.
            recorder.secret_names.update(filterfalse(self.is_clear, self._turn.asked))
        if existing:
            recorder.hide(existing, mask.xr)
            if (
                self._done
                and self._reads_secrets
                and (self._keys.derived or not self._is_same_shape(self._again))
            ):
                recorder.header.opaque.add(Address.of(existing))

    @property
    def went_through(self) -> bool:
        return self._done is not None

    @property
    def has_secrets(self) -> bool:
        return bool(self.values or self._doubts.values or self._doubts.keys)

    @cached_property
    def values(self) -> set[bytes]:
        return {*self._own, *self._doubts.secrets} - {b""}

    @cached_property
    def _own(self) -> set[bytes]:
        """Those that the edited pipeline reads or writes."""
        found = set(self.read)
        if done := self._done:
            found.update(masking.secret_values(list(done.resources.values())))
            found.update(done.connection_details.values())
        return found - {b""}

    def is_plain(self, value: Any) -> bool:
        """Most changes need no render to be cleared."""
        return not self._own and all(map(self.is_clear, masking.texts(value)))

    def holds(self, value: Any) -> bool:
        if not (self.values or self._doubts.values):
            return False
        texts = (masking.text_of(leaf) for _, leaf in masking.leaves(value))
        return any(
            text in self._whole or text in self._derived_texts or self._within.holds(text)
            for text in texts
        ) or any(self._is_secret_key(key) for key in masking.keys(value))

    def is_doubted(self, value: Any) -> bool:
        doubted = {leaf for _, leaf in self._doubts.values}
        return (
            masking.is_unknown(value)
            or any(leaf in doubted for _, leaf in masking.leaves(value))
            or any(key in self._doubts.keys for key in masking.keys(value))
        )

    def hides(self, value: Any) -> bool:
        return self.holds(value) or self.is_doubted(value)

    def _unlike_others(self, message: str) -> str:
        """Hides the words that the same message lacks when the secrets are others."""
        if not self._reads_secrets:
            return message
        words = set(_WORD.findall(message))
        others = (
            set(_WORD.findall(it)) for run in (self._again, self._alike) for it in _messages(run)
        )
        same = max(others, key=lambda other: len(words & other), default=set())
        if 2 * len(words & same) < len(words):
            return message
        return _WORD.sub(
            lambda it: (
                it[0] if it[0] in same or REDACTED in it[0] or self.is_clear(it[0]) else REDACTED
            ),
            message,
        )

    @property
    def _doubts(self) -> Doubts:
        return self._provenance.doubts

    @property
    def _reads_secrets(self) -> bool:
        return bool(self.read or self._doubts.values)

    @cached_property
    def read(self) -> set[bytes]:
        objects = [*self._turn.state.observed.values(), *self._turn.looked_up]
        inherited = (it.encode(errors="replace") for it in self._provenance.inherited)
        return {*masking.secret_values(objects), *inherited}

    @cached_property
    def _whole(self) -> set[str]:
        return {value.decode(errors="replace") for value in self.values}

    @cached_property
    def _within(self) -> Secrets:
        """An image such as postgres:16 is no secret, though a Secret has the user `postgres`."""
        sums = [each.encode() for value in self.values for each in masking.checksums(value)]
        return Secrets([*self._values_not_in(self._provenance.published), *sums])

    @cached_property
    def _copied(self) -> list[bytes]:
        """A value that the templates also get in the clear must stay, or they would go astray."""
        return self._values_not_in(self._provenance.inputs)

    def _values_not_in(self, text: str) -> list[bytes]:
        return [it for it in self.values if not masking.occurs(it.decode(errors="replace"), text)]

    @cached_property
    def _again(self) -> Reconciled | Fatal | None:
        return self._with(self._digests)

    @cached_property
    def _alike(self) -> Reconciled | Fatal | None:
        return self._with(Lookalikes())

    def _with(self, substitutes: Digests) -> Reconciled | Fatal | None:
        mask = Mask(substitutes, self._copied, doubted=self._doubts.values)
        try:
            return self._provenance.rerun(self._turn, mask)
        except UserError as error:
            return error if isinstance(error, Fatal) else None

    def _is_same_shape(self, other: Reconciled | Fatal | None) -> bool:
        done = self._done
        return bool(
            done
            and isinstance(other, Reconciled)
            and other.resources.keys() == done.resources.keys()
        )

    @cached_property
    def _renders(self) -> tuple[Object, Object, Object]:
        """What was rendered from the real secrets and from digests, and what the cluster has."""
        done, state = self._done, self._turn.state
        if done is None or not self._reads_secrets:
            return {}, {}, {}
        again = self._again if self._is_same_shape(self._again) else self._alike
        real, other = _content(done), _content(again) if isinstance(again, Reconciled) else {}
        stale = {"resources": state.observed, "status": state.xr.get("status")}
        # What the second render lacks, because a secret decides that, is all suspect.
        return real, _or_clear(real, other, self._provenance.inputs), stale

    @cached_property
    def _derived(self) -> dict[Leaf, Any]:
        return dict(masking.derived(*self._renders))

    @cached_property
    def _keys(self) -> _Keys:
        found, mask = _Keys(set(), set(), set()), Mask(self._digests, self._copied)
        for real, masked, stale in masking.other_keys(*self._renders):
            secret = self._unpublished(real.keys() - masked.keys())
            for key in secret:
                (found.copied if mask.key(key) in masked else found.derived).add(key)
            if secret:
                found.stale.update(self._unpublished(stale.keys() - real.keys()))
        return found

    def _unpublished(self, keys: set[str]) -> list[str]:
        return [key for key in keys if not masking.occurs(key, self._provenance.inputs)]

    def _is_secret_key(self, key: str) -> bool:
        keys = *self._keys, self._doubts.keys
        return any(key in each for each in keys) or self._within.holds(key)

    @cached_property
    def _derived_texts(self) -> set[str]:
        return {masking.text_of(value) for _, value in self._derived}


class Screen(NamedTuple):
    """Hides what is secret in any reconcile of a tree, since values travel through all of it."""

    secrecies: Sequence[Secrecy]

    def field(self, difference: Difference, is_foreign: bool) -> Field | None:
        """As it may be shown, or None if a saved plan cannot tell whether it changes.

        `is_foreign` says that the object that has the field is not yet one of the XR's.
        """
        path, before, after, in_secret, note = difference
        values = [value for value in (before, after) if value is not ABSENT]
        is_masked = masking.is_masked(values)
        if is_masked and len(values) == 2 and not masking.differ_surely(*values):
            return None
        is_secret = in_secret or is_masked
        steps = [dict(step.keys) if isinstance(step, Item) else step for step in path]
        wary = [it for it in self.secrecies if is_secret or not it.is_plain([values, steps])]
        shown = Screen(wary).path(path)
        if is_secret or any(it.holds(values) or it.is_doubted(after) for it in wary):
            before, after = (ABSENT if it is ABSENT else SECRET for it in (before, after))
            return Field(shown, before, after, True, note)
        own = self.secrecies[0]
        foreign = masking.leaves(before) if is_foreign and own in wary else ()
        is_unexplained = not all(own.is_clear(leaf) for _, leaf in foreign)
        if is_unexplained or any(it.is_doubted(before) for it in wary):
            before = HIDDEN
        return Field(shown, before, after, False, note)

    def path(self, path: Sequence[Any]) -> str:
        plain = format_path(path)
        return next((it for each in self.secrecies if (it := each.path(path)) != plain), plain)

    def name(self, found: Object) -> str:
        is_secret = any(each.derives_name(identity(found).name) for each in self.secrecies)
        return SECRET if is_secret else object_name(found)

    def text(self, message: str) -> str:
        for each in self.secrecies:
            message = each.text(message)
        return message

    def absence(self, note: str) -> str:
        """Of an object that a template asked for, perhaps by a name that it made from a secret.

        Most XRs in files have such a note, so one that has read no secret is not rendered for it.
        After a Fatal result no render tells which names those are, so none is shown.
        """
        readers = [each for each in self.secrecies if each.read]
        if all(each.went_through for each in readers):
            return Screen(readers).text(note)
        return "Something that the XR needs is not in the files, so the plan takes it to be absent."


def _content(done: Reconciled) -> Object:
    details = done.connection_details.items()
    texts = {key: value.decode(errors="replace") for key, value in details}
    secret = {"apiVersion": "v1", "kind": "Secret", "stringData": texts}
    asked = (answer.response.requirements for answer in done.answers)
    maps = (it for each in asked for it in (each.resources, each.extra_resources))
    selectors = (each[key] for each in maps for key in sorted(each))
    names = [it.match_name or dict(it.match_labels.labels) for it in selectors]
    content = {"resources": dict(done.resources), "status": done.status}
    return content | {"details": secret, "required": names}


def _or_clear(real: Object, other: Object, clear: str) -> Object:
    """Fills in each part that `other` lacks with what the templates or the XR spell out of it."""

    def spelt(value: Any, key: str = "") -> Any:
        if masking.is_never_secret(key, value) or key == "ownerReferences":
            return value
        if isinstance(value, dict):
            return {
                name: spelt(item, name)
                for name, item in value.items()
                if masking.occurs(name, clear)
                or name.isalpha()
                or masking.is_never_secret(name, item)
            }
        if isinstance(value, list):
            return [spelt(item, key) for item in value]
        return value if not masking.is_leaf(value) or masking.occurs(value, clear) else None

    found = other.get("resources") or {}
    resources = {key: found.get(key) or spelt(it) for key, it in real["resources"].items()}
    return (other or spelt(real)) | {"resources": resources}


def _messages(outcome: Reconciled | Fatal | None) -> Iterator[str]:
    if isinstance(outcome, Fatal):
        yield outcome.message
    for answer in outcome.answers if outcome else ():
        yield from (result.message for result in answer.response.results)
        yield from (condition.message for condition in answer.response.conditions)
