"""Finds the values in a cluster that may have come from a secret, though none is known to match.

The edit may no longer read the secret, the secret may have been rotated, or the files may lack it.
So a value that Crossplane once applied is in doubt until something accounts for it:

    in the cluster      the live revision, with other secrets, renders
    size: small                                      shown: the XR spells it out
    host: web.internal  host: web.internal           shown: no secret went into it
    token: hunter2      token: digest-5f1c…          in doubt
    sum: f52fbd32…      (nothing; it is missing)     in doubt

Such a render does not see the values in doubt, or a resource that is held would vouch for itself.
"""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from function.compose.observed.managed_fields import COMPOSED_MANAGER
from function.compose.values.layers import CROSSPLANE_FIELDS
from function.errors import UserError
from function.kube import fieldsets, stored
from function.kube.objects import Object, field, identity
from function.local.cluster import COMPOSITE_MANAGER, has_machinery
from function.local.composed import is_kept, key_of
from function.local.compositions import Step, machinery
from function.local.pipeline import Functions
from function.local.reconcile import Reconciled, Turn
from function.local.state import Labelled, Memo, Objects, State
from function.plan import masking
from function.plan.fleet import GROUP, is_unsynced, read_stored
from function.plan.masking import Digests, Leaf, Lookalikes, Mask
from function.plan.sources.base import Source
from function.plan.sources.saved import Recorder, Saved

# A template can copy a value from one of its resources to the next, and each render clears one.
_RENDERS = 3
# With no schema, this is all that tells a field's name from a key that a template made.
_FIELD_NAME = re.compile(r"[a-z]+(?:[A-Z][a-z]*)*")


class Before:
    """The cluster before the edit. What is read of it here goes into no saved plan."""

    def __init__(self, source: Source) -> None:
        self.source = source.source if isinstance(source, Recorder) else source
        self.digests = source.digests if isinstance(source, Recorder) else Digests()
        self.is_screened = isinstance(source, Saved) and source.header.screened
        self.opaque = source.header.opaque if isinstance(source, Saved) else ()
        self._revisions: dict[str, tuple[Object | None, Sequence[Step]]] = {}

    def revision(self, xr: Object) -> tuple[Object | None, Sequence[Step]]:
        """The XR's, and its steps, as far as they are at hand."""
        name = machinery(xr, "compositionRevisionRef", "name")
        if name and name not in self._revisions:
            found, steps = None, tuple[Step, ...]()
            with suppress(UserError):
                if found := self.source.single(f"{GROUP}/v1", "CompositionRevision", "", name):
                    steps = tuple(read_stored(found).steps)
            self._revisions[name] = found, steps
        return self._revisions.get(name, (None, ()))


class Doubts(NamedTuple):
    values: Collection[Leaf] = ()
    keys: Collection[str] = ()

    secrets: Collection[bytes] = ()
    """Those that were read on the way, which the edit may no longer read."""


@dataclass
class Provenance:
    """Of the values in one XR's resources and status. `xr` is None if the XR is new."""

    turn: Turn

    done: Reconciled | None
    """None if the reconcile was Fatal, or did not take place."""

    cluster: Before
    xr: Object | None
    functions: Functions

    is_secret_above: Callable[[Any], bool]
    """Whether the XR that composes this one hides a value."""

    @cached_property
    def inherited(self) -> set[str]:
        """The secrets that its parent has put in the XR's spec."""
        specs = [_own_spec(xr) for xr in (self.turn.state.xr, self.xr or {})]
        leaves = (leaf for _, leaf in masking.leaves(specs))
        return {masking.text_of(leaf) for leaf in leaves if self.is_secret_above(leaf)}

    def rerun(self, turn: Turn, mask: Mask) -> Reconciled:
        """With substitutes for the secrets, in whatever the templates observe or look up."""
        steps, state, around, _ = turn
        xr = mask.xr(state.xr)
        if self.inherited:
            above = Mask(mask.digests, [it.encode(errors="replace") for it in self.inherited])
            xr |= {"spec": xr["spec"] | above.object(xr | {"spec": _own_spec(xr)})["spec"]}
        observed = {key: mask.object(found) for key, found in state.observed.items()}
        masked = partial(_Masked, Mask(mask.digests), [xr, *observed.values()])
        around = replace(
            around,
            required=masked(around.required),
            credentials=masked(around.credentials),
            connection_secrets=masked(around.connection_secrets),
        )
        state = replace(state, xr=xr, observed=observed, memo=Memo())
        return Turn(steps, state, around).reconcile(self.functions.quick())

    @cached_property
    def doubts(self) -> Doubts:
        if self.xr is None or self.cluster.is_screened:
            return Doubts()
        doubted = {
            key: {leaf for leaf in self._applied(key, found) if not self.is_clear(leaf[1])}
            for key, found in self._objects.items()
        }
        lookups = _Lookups(self)
        for _ in range(_RENDERS):
            before = sum(map(len, doubted.values()))
            for steps in filter(None, (self.live_steps, self.turn.steps)):
                if any(doubted.values()) and (done := self._render(steps, doubted, lookups)):
                    doubted = self._left(doubted, done)
                    if steps is self.live_steps and self._is_free_of_secrets(done, lookups):
                        doubted = {key: doubted[key] for key in doubted if _is_held(done, key)}
            if sum(map(len, doubted.values())) == before:
                break
        leaves = {leaf for each in doubted.values() for leaf in each}
        keys = {str(name) for key, name in leaves if key == _KEY}
        return Doubts({leaf for leaf in leaves if leaf[0] != _KEY}, keys, lookups.secrets)

    @cached_property
    def live_steps(self) -> Sequence[Step]:
        return self.cluster.revision(self.xr or {})[1]

    def is_clear(self, value: Any) -> bool:
        """Whether anyone who may read the XR and its templates can see this."""
        return masking.occurs(value, self.clear)

    @cached_property
    def published(self) -> str:
        """The templates, and the names that a plan shows anyway."""
        steps, state, _, _ = self.turn
        texts = [text for step in steps for text in masking.texts(step.input)]
        for found in state.xr, *state.observed.values():
            texts += *identity(found), key_of(found)
        answers = self.done.answers if self.done else ()
        files = [file for answer in answers for file in answer.outcome.trace.files.values()]
        return "\n".join([*texts, *(file.decode(errors="replace") for file in files)])

    @cached_property
    def inputs(self) -> str:
        """What the edited templates get in the clear, with their own text."""
        own = {identity(found) for found in self._objects.values()}
        required = (it for it in self.turn.looked_up if not (identity(it) in own or _is_made(it)))
        values = [_input(self.turn.state.xr), *(it for it in required if not stored.is_secret(it))]
        return "\n".join([*self._uninherited(values), self.published])

    @cached_property
    def clear(self) -> str:
        live = [_input(self.xr or {}), *(step.input for step in self.live_steps)]
        return "\n".join([self.inputs, *self._uninherited(live)])

    def _uninherited(self, values: Any) -> Iterator[str]:
        return (text for text in masking.texts(values) if text not in self.inherited)

    @cached_property
    def _objects(self) -> dict[str, Object]:
        """The XR has the key ""."""
        return {"": self.xr or self.turn.state.xr, **self.turn.state.observed}

    def _applied(self, key: str, found: Object) -> Iterator[Leaf]:
        """What templates once wrote. With no managedFields, that may be anything."""
        if key:
            ours, _ = fieldsets.owners(found, COMPOSED_MANAGER)
            metadata = {part: field(found, "metadata", part) for part in ("labels", "annotations")}
            content = found | {"metadata": metadata, "status": None}
        else:
            ours, _ = fieldsets.owners(found, COMPOSITE_MANAGER, "status")
            content = {"status": (found.get("status") or {}) | {"conditions": None}}
        schema = self.turn.around.schema(found["apiVersion"], found["kind"])
        return _owned(content, ours, schema or {}, ())

    def _render(
        self, steps: Sequence[Step], doubted: Mapping[str, set[Leaf]], lookups: _Lookups
    ) -> Reconciled | None:
        read = set(masking.secret_values([*self._objects.values(), *self.turn.looked_up]))
        copied = [it for it in read if not self.is_clear(it.decode(errors="replace"))]
        seen = {
            key: _without(found, {value for _, value in doubted.get(key, ())})
            for key, found in self._objects.items()
        }
        state = State(self._objects[""] | {"status": seen.pop("").get("status") or {}}, seen)
        around = replace(
            self.turn.around, required=lookups, credentials=lookups, connection_secrets=lookups
        )
        for substitutes in self.cluster.digests, Lookalikes():
            with suppress(UserError):
                return self.rerun(Turn(steps, state, around), Mask(substitutes, copied))
        return None

    def _left(self, doubted: Mapping[str, set[Leaf]], done: Reconciled) -> dict[str, set[Leaf]]:
        rendered = "\n".join(masking.texts([*done.resources.values(), done.status]))
        return {
            key: {leaf for leaf in leaves if not masking.occurs(leaf[1], rendered)}
            for key, leaves in doubted.items()
        }

    def _is_free_of_secrets(self, done: Reconciled, lookups: _Lookups) -> bool:
        """Whether the live revision wrote all that it renders, and could read no secret.

        Templates that lie outside a revision may have been others when it was applied, and a
        resource that is gone, or that could not be read, may have given them a secret.
        """
        inputs: list[Object] = [step.input or {} for step in self.live_steps if step.is_ytt]
        return not (
            done.skipped
            or done.resources.keys() - self._objects.keys()
            or lookups.wants_secret
            or self.inherited
            or is_unsynced(self._objects[""])
            or any(masking.secret_values(list(self._objects.values())))
            or any(each.get("source") not in ("Inline", "OCI") for each in inputs)
            or any(
                isinstance(library, str)
                for each in inputs
                for library in (each.get("libraries") or {}).values()
            )
        )


def _is_made(found: Object) -> bool:
    """Whether some XR's templates write in the object, and so may have put a secret there."""
    return bool(key_of(found)) or has_machinery(found)


def _is_held(done: Reconciled, key: str) -> bool:
    """Such a resource has the values of some earlier revision."""
    if not key:
        return False
    if (desired := done.resources.get(key)) is None:
        return True
    waiting = any(
        each["type"] == "ResourcesWaiting" and each["status"] == "True" for each in done.conditions
    )
    return waiting or is_kept(desired)


def _own_spec(xr: Object) -> Object:
    return {key: it for key, it in (xr.get("spec") or {}).items() if key not in CROSSPLANE_FIELDS}


def _input(xr: Object) -> list[Any]:
    """Its managedFields name the keys of its status, which the templates wrote."""
    return [(xr.get("metadata") or {}) | {"managedFields": None}, xr.get("spec")]


_KEY = "\0"
"""In a leaf, it says that the value is a map's key."""


def _owned(
    value: Any, fields: fieldsets.FieldSet, schema: Mapping[str, Any], path: tuple[str, ...]
) -> Iterator[Leaf]:
    """Leaves out what the API server put in or respelt. An empty field set owns all below it."""
    key = path[-1] if path else ""
    if value == schema.get("default") or stored.is_built_in_default(key, value):
        return
    if isinstance(value, list):
        members = fieldsets.Place(fields, None, {}, False).members(value)
        owned = [(it, fields[name]) for name, it in (members or {}).items() if name in fields]
        for item, below in owned if members else [(item, dict[str, Any]()) for item in value]:
            yield from _owned(item, below, schema.get("items") or {}, path)
    elif isinstance(value, dict):
        for name, item in value.items():
            is_data = name in ("data", "stringData") and stored.is_secret(value)
            if (fields and f"f:{name}" not in fields) or masking.is_never_secret(name, item):
                continue
            declared = field(schema, "properties", name)
            if not declared and not _FIELD_NAME.fullmatch(name):
                yield _KEY, name
            if not is_data:
                below = fields.get(f"f:{name}", {})
                yield from _owned(item, below, declared or {}, (*path, name))
    elif masking.is_leaf(value) and not (
        value in (schema.get("enum") or ()) or stored.is_same_quantity(path, value, value, True)
    ):
        yield key, value


def _without(found: Object, values: Collection[Any]) -> Object:
    """A provider repeats a field in the status, so the values go from there too."""
    if not values:
        return found
    texts = [value for value in values if isinstance(value, str)]

    def stays(value: Any) -> bool:
        if isinstance(value, str):
            return not any(masking.occurs(text, value) for text in texts)
        return not masking.is_leaf(value) or value not in values

    def walk(value: Any) -> Any:
        if isinstance(value, list):
            return [walk(item) for item in value if stays(item)]
        if not isinstance(value, dict):
            return value
        return {
            name: item if masking.is_never_secret(name, item) else walk(item)
            for name, item in value.items()
            if name not in values and (masking.is_never_secret(name, item) or stays(item))
        }

    metadata = found["metadata"]
    parts = {part: walk(metadata[part]) for part in metadata.keys() & {"labels", "annotations"}}
    body: Object = walk({key: value for key, value in found.items() if key != "metadata"})
    return body | {"metadata": metadata | parts}


class _Masked(NamedTuple):
    """What an XR's templates can look up. They find its `own` objects as they observe them."""

    mask: Mask
    own: Sequence[Object]
    objects: Objects

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        found = self.objects.get(api_version, kind, namespace, name)
        return found and self._masked(found)

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        return list(map(self._masked, self.objects.labelled(wanted)))

    def _masked(self, found: Object) -> Object:
        own = (each for each in self.own if identity(each) == identity(found))
        return next(own, None) or self.mask.object(found)


class _Lookups:
    """Makes up a Secret that cannot be read, with every key that a template may ask for."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        self._source = provenance.cluster.source
        self.secrets: set[bytes] = set()
        self.wants_secret = False

    def get(self, api_version: str, kind: str, namespace: str, name: str) -> Object | None:
        head: Object = {"apiVersion": api_version, "kind": kind}
        if not stored.is_secret(head):
            return self._read(self._source.get(api_version, kind, namespace, name))
        self.wants_secret = True
        for found in self._provenance.turn.looked_up:
            if stored.is_secret(found) and identity(found)[2:] == (namespace, name):
                return found
        with suppress(UserError):
            secret = self._source.single(api_version, kind, namespace, name)
            if secret or not self._source.is_partial:
                return self._read(secret)
        words = set(re.findall(r"[\w.-]+", self._provenance.clear))
        data = dict.fromkeys(words, b64encode(b"12345678").decode())
        return head | {"metadata": {"name": name, "namespace": namespace}, "data": data}

    def labelled(self, wanted: Labelled) -> Sequence[Object]:
        found = self._source.labelled(wanted)
        self.wants_secret |= wanted.kind == "Secret"
        self._read({"items": found})
        return found

    def _read(self, found: Object | None) -> Object | None:
        self.secrets.update(masking.secret_values(found))
        self.wants_secret |= bool(self.secrets)
        return found
