"""What a reconcile does to the cluster: it deletes, then applies, then writes the XR's status."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from function.compose.observed.managed_fields import COMPOSED_MANAGER
from function.compose.observed.marks import ATTEMPT
from function.compose.protocol.response import CROSSPLANES_CONDITIONS
from function.errors import UserError
from function.kube import fieldsets, stored
from function.kube.apply import apply as server_side_apply
from function.kube.apply import emptied
from function.kube.definitions import Definition
from function.kube.differences import Difference, differences
from function.kube.objects import Object, controller, identity, merged, patched, with_metadata
from function.local import conditions, usages
from function.local.composed import COMPOSITE, unserved
from function.local.compositions import Composition, machinery
from function.local.conditions import TRANSITION_TIME, condition
from function.local.pipeline import Fatal
from function.local.reconcile import Reconciled
from function.local.state import State, Surroundings, connection_secret
from function.manifests.reader import Manifest, field
from function.schemas.catalog import stored_xr

COMPOSITE_MANAGER = "apiextensions.crossplane.io/composite"
_UNDETERMINED = "A fatal error occurred before the status of this condition could be determined."


class Applied(NamedTuple):
    """The state after a reconcile, and the keys of the resources that it changed."""

    state: State
    created: Sequence[str] = ()
    updated: Mapping[str, Sequence[Difference]] = {}
    deleted: Sequence[str] = ()

    refusal: str | None = None
    """Why a deletion was refused. Nothing is applied then."""

    rejected: Mapping[str, str] = {}
    """Why the API server refused each of these resources. The others are applied."""

    taken: Mapping[str, Object] = {}
    """Of the created ones, those whose objects were there already, as they were."""

    def failure(self, done: Reconciled) -> Fatal | None:
        """What keeps the XR from being in sync, though its pipeline ran."""
        reasons = [self.refusal] if self.refusal else []
        reasons += (f"cannot apply {done.name_of(k)!r}: {why}" for k, why in self.rejected.items())
        return Fatal(None, "; ".join(reasons)) if reasons else None


def admitted(xr: Object, definition: Definition | None) -> Object:
    """An XR as a cluster stores it: as its XRD prunes and fills it, with the marks of its scope."""
    if definition is None:
        return xr
    xr = stored_xr(xr, definition)
    home = definition.is_namespaced and (identity(xr).namespace or "default")
    xr = patched(xr, {"metadata": {"namespace": home or None}})
    return _of_scope(xr, definition)


def _of_scope(xr: Object, definition: Definition | None) -> Object:
    if definition and definition.scope != "LegacyCluster":
        xr = merged(xr, {"spec": {"crossplane": {}}})
    return xr


def start(xr: Object, observed: Iterable[Object] = (), secrets_namespace: str = "") -> Object:
    """An XR as the API server and Crossplane have it before the first function is called."""
    check_stored(xr)
    metadata = xr["metadata"]
    defaults = {
        "uid": uid_of(xr, observed),
        "generation": 1,
        "creationTimestamp": TRANSITION_TIME,
        "labels": {COMPOSITE: metadata["name"]},
    }
    given = {key: value for key, value in metadata.items() if value}
    xr = {**xr, "metadata": merged(defaults, given)}
    if secrets_namespace and is_legacy(xr) and not connection_secret(xr):
        reference = {"name": xr["metadata"]["uid"], "namespace": secrets_namespace}
        xr = merged(xr, {"spec": {"writeConnectionSecretToRef": reference}})
    return xr


def uid_of(xr: Object, observed: Iterable[Object]) -> str:
    """Its own, or the one that its resources name, or else one that is always the same."""
    uids = (field(controller(found), "uid") for found in observed)
    return str(field(xr, "metadata", "uid") or next(filter(None, uids), _uid(identity(xr))))


def selected(xr: Object, composition: Composition, definition: Definition | None) -> Object:
    """A composed XR, once Crossplane has written its choice of a Composition into it."""
    xr = with_machinery(_of_scope(xr, definition), {"compositionRef": {"name": composition.name}})
    return start(xr, (), composition.secrets_namespace)


def has_machinery(found: Object) -> bool:
    """Whether Crossplane has reconciled the object as an XR."""
    return machinery(found, "resourceRefs") is not None and bool(machinery(found, "compositionRef"))


def with_machinery(xr: Object, fields: Object) -> Object:
    result: Object = merged(xr, {"spec": fields if is_legacy(xr) else {"crossplane": fields}})
    return result


def patched_xr(xr: Object, patch: Mapping[str, Any]) -> Object:
    """A stored XR after a merge patch, which must leave it as a cluster could hold it."""
    after: Object = patched(xr, patch)
    for name in "uid", "generation":
        if field(after, "metadata", name) != xr["metadata"][name]:
            raise UserError(
                f"a change to an XR cannot set or remove metadata.{name}; the API server keeps it"
            )
    for name in "labels", "annotations":
        given = after["metadata"].get(name, {})
        if not isinstance(given, dict) or not all(isinstance(v, str) for v in given.values()):
            raise UserError(f"the XR's metadata.{name} must be a map of strings")
    check_stored(after)
    return after


def check_stored(found: Object) -> None:
    """One render reads none of these fields, but a second reconcile builds on them."""
    entries = field(found, "metadata", "managedFields") or []
    if not isinstance(found.get("status") or {}, dict):
        fault = "status must be a map"
    elif not isinstance(field(found, "metadata", "generation") or 1, int):
        fault = "metadata.generation must be a number"
    elif not (isinstance(entries, list) and all(map(fieldsets.is_entry, entries))):
        fault = "metadata.managedFields must be as the API server writes them"
    else:
        return
    place = f"{found.where()}: " if isinstance(found, Manifest) else ""
    kind = identity(found).kind or "object"
    raise UserError(f"{place}the {kind}'s {fault}; correct the field, or remove it")


def apply(state: State, done: Reconciled | Fatal, around: Surroundings) -> Applied:
    if isinstance(done, Fatal):
        return Applied(_fail(state, done))
    # What a skipped step may compose is left alone, unless a step that ran composed it before.
    doomed = [key for key in done.deleted if not done.skipped or key in state.applied]
    freed = [key for key in doomed if is_orphan(state.observed[key])]
    own = {key: found for key, found in state.observed.items() if key not in freed}
    observed, refusal = _delete(own, [key for key in doomed if key in own], around)
    deleted = sorted(own.keys() - observed.keys())
    if refusal:
        # Crossplane takes the webhook's 409 for a conflict: it tries again, and sets no condition.
        return Applied(replace(state, observed=observed), deleted=deleted, refusal=refusal)

    manager = f"{COMPOSED_MANAGER}/{hashlib.sha256(repr(identity(state.xr)).encode()).hexdigest()}"
    gone = {identity(state.observed[key]) for key in deleted}
    created, updated, rejected, taken, births = [], {}, {}, {}, dict(state.births)
    for key, resource in done.resources.items():
        live = observed.get(key)
        if live is not None and state.applied.get(key) is resource:
            continue
        sent = {name: value for name, value in resource.items() if name != "status"}
        schema = around.schema(resource["apiVersion"], resource["kind"])
        if not around.serves(resource):
            rejected[key] = f"it {unserved(resource)}"
        # With another kind it is another object, and Crossplane forgets the old one.
        elif live is None or identity(live)[:2] != identity(resource)[:2]:
            live = None if identity(resource) in gone else _existing(resource, around)
            if reason := live and _other_controller(live, state.xr):
                rejected[key] = reason
                continue
            if live:
                taken[key] = live
            births[key] = births.get(key, 0) + 1
            live = live or _new(resource, births[key])
            observed[key] = server_side_apply(live, sent, manager, schema=schema)
            created.append(key)
        elif path := emptied(live, sent, manager, schema):
            rejected[key] = (
                f"{path} loses its last key, and server-side apply refuses that;"
                " leave the field out when it is empty, as `or None` does"
            )
        elif (result := server_side_apply(live, sent, manager, schema=schema)) != live:
            observed[key] = result
            if found := differences(live, result, manager, schema):
                updated[key] = found
                if any(each.path[0] != "metadata" for each in found):
                    observed[key] = _next_generation(result)
    after = replace(
        state,
        xr=_composite(state.xr, done, around, rejected),
        observed=observed,
        secrets=_published(state, done, around),
        seeds={answer.step.step: answer.response.requirements for answer in done.answers},
        applied={key: it for key, it in done.resources.items() if key not in rejected},
        births=births,
    )
    return Applied(after, created, updated, deleted, rejected=rejected, taken=taken)


def is_orphan(found: Object) -> bool:
    """Crossplane deletes only what the XR controls. A sample may just leave its owner out."""
    is_stored = any(field(found, "metadata", it) for it in ("resourceVersion", "managedFields"))
    return is_stored and bool(field(found, "metadata", "uid")) and not controller(found)


def _existing(resource: Object, around: Surroundings) -> Object | None:
    """The object that has a new resource's name already. None has a name that is generated."""
    if field(resource, "metadata", "generateName"):
        return None
    objects = around.existing or around.required
    return objects.get(resource["apiVersion"], *identity(resource)[1:])


def _other_controller(found: Object, xr: Object) -> str | None:
    owner = controller(found)
    if not owner or (owner.get("kind"), owner.get("name")) == (xr["kind"], identity(xr).name):
        return None
    return f"the object exists, and the {owner.get('kind')} {owner.get('name')} controls it"


def _fail(state: State, fatal: Fatal) -> State:
    """A Fatal result changes nothing but the XR's conditions, and of those it leaves Ready."""
    unknown = [
        condition(each["type"], "Unknown", "FatalError", _UNDETERMINED)
        for each in conditions.listed(state.xr.get("status"))
        if each.get("type") not in (*CROSSPLANES_CONDITIONS, None)
    ]
    synced = condition("Synced", "False", "ReconcileError", fatal.reason)
    given = conditions.from_steps(answer.response for answer in fatal.answers)
    current = [*conditions.listed(state.xr.get("status")), *unknown, *given, synced]
    status = {"conditions": conditions.set_in_turn(current)}
    return replace(state, xr=merged(state.xr, {"status": status}))


def is_legacy(xr: Object) -> bool:
    """Whether it is an XR as Crossplane v1 has them, which alone can publish connection details."""
    return not identity(xr).namespace and field(xr, "spec", "crossplane") is None


def _uid(*parts: Any) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(parts)))


def _new(resource: Object, birth: int) -> Object:
    it = identity(resource)
    metadata = {"name": it.name, "uid": _uid(it, birth), "generation": 1}
    metadata["creationTimestamp"] = TRANSITION_TIME
    if it.namespace:
        metadata["namespace"] = it.namespace
    new = {"apiVersion": resource["apiVersion"], "kind": resource["kind"], "metadata": metadata}
    return new | {"type": "Opaque"} if stored.is_secret(new) else new


def _next_generation(found: Object) -> Object:
    generation = field(found, "metadata", "generation")
    return with_metadata(found, generation=generation + 1) if isinstance(generation, int) else found


def _delete(
    observed: Mapping[str, Object], doomed: Sequence[str], around: Surroundings
) -> tuple[dict[str, Object], str | None]:
    """What is left, and why the reconcile fails if it does.

    Crossplane deletes in no fixed order and tries again, so a Usage that goes holds nothing back.
    """
    left = {key: found for key, found in observed.items() if key not in doomed}
    if not doomed:
        return left, None
    own = set(map(identity, observed.values()))
    others = usages.around(around, [observed[key] for key in doomed])
    other_usages = [usage for usage in others if identity(usage) not in own]
    standing = [
        (found, usage) for found in (*left.values(), *other_usages) if (usage := usages.read(found))
    ]
    refusal = None
    for key in doomed:
        found = observed[key]
        if user := next((it for it, usage in standing if usage.of == identity(found)), None):
            annotations = field(found, "metadata", "annotations") or {}
            left[key] = with_metadata(found, annotations=annotations | {ATTEMPT: "Foreground"})
            refusal = refusal or (
                f"cannot delete {key!r}, since the {user['kind']} {identity(user).name} says that"
                " it is in use"
            )
        elif (dropped := usages.read(found)) and all(it.of != dropped.of for _, it in standing):
            left = {k: it for k, it in left.items() if not _is_replayed(dropped, it)}
    return left, refusal


def _is_replayed(usage: usages.Usage, found: Object) -> bool:
    """A refused deletion is carried out when the Usage goes, even if the object is desired."""
    attempted = field(found, "metadata", "annotations", ATTEMPT) is not None
    return usage.replays and attempted and usage.of == identity(found)


def _composite(
    xr: Object, done: Reconciled, around: Surroundings, rejected: Collection[str]
) -> Object:
    written = merged(around.status, done.status) if done.skipped else done.status
    status = {key: value for key, value in written.items() if key != "conditions"}
    applied = {"apiVersion": xr["apiVersion"], "kind": xr["kind"], "status": status}
    schema = around.schema(xr["apiVersion"], xr["kind"])
    result = server_side_apply(xr, applied, COMPOSITE_MANAGER, "status", schema)
    references = [
        {"apiVersion": found["apiVersion"], "kind": found["kind"], "name": it.name}
        | ({"namespace": it.namespace} if it.namespace != identity(xr).namespace else {})
        for found in done.resources.values()
        if (it := identity(found))
    ]
    references.sort(key=lambda each: each["apiVersion"] + each["kind"] + each["name"])
    result = with_machinery(result, {"resourceRefs": references})
    synced = condition("Synced", "True", "ReconcileSuccess")
    if rejected:
        message = f"Unsynced resources: {', '.join(rejected)}"
        synced = condition("Synced", "False", "ReconcileError", message)
    # A condition that a function writes into the status never changes after its first write.
    had = conditions.listed(xr.get("status"))
    current = [*conditions.listed(done.status), *had, synced, *done.conditions]
    result = merged(result, {"status": {"conditions": conditions.set_in_turn(current)}})
    return xr if result == xr else result


def _published(
    state: State, done: Reconciled, around: Surroundings
) -> Mapping[tuple[str, str], Mapping[str, bytes]]:
    """Crossplane adds to an XR's connection Secret, and takes nothing from it."""
    secret = connection_secret(state.xr)
    if secret is None or not is_legacy(state.xr) or not done.connection_details:
        return state.secrets
    before = state.connection_details(state.xr, around)
    if done.connection_details.items() <= before.items():
        return state.secrets
    after = {**before, **publishable(done, around)}
    return state.secrets if after == before else {**state.secrets, secret: after}


def publishable(done: Reconciled, around: Surroundings) -> dict[str, bytes]:
    """The XR's connection details that its XRD lets through."""
    definition = around.definition()
    keys = definition and definition.spec("connectionSecretKeys")
    return {key: value for key, value in done.connection_details.items() if not keys or key in keys}
