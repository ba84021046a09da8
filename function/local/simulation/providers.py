"""Plays the providers: gives each resource its status, its readiness and its connection details."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from function.compose.observed import marks
from function.compose.observed.readiness import is_ready
from function.compose.outcome import Read
from function.errors import Position, UserError
from function.kube.fieldpath import lookup
from function.kube.objects import Identity, Object, identity, merged
from function.local import conditions, references, usages
from function.local.composed import name_in
from function.local.compositions import Step
from function.local.conditions import TRANSITION_TIME, condition
from function.local.pipeline import Answer
from function.local.places import in_composition
from function.local.reconcile import traced
from function.local.references import Wire
from function.local.scenario import Provider
from function.local.simulation import placeholders
from function.local.simulation.placeholders import Path, Shape
from function.local.state import State, Surroundings, connection_secret, secret_in, to_struct
from function.manifests.reader import Manifest, check, field

EXTERNAL_NAME = ("metadata", "annotations", marks.EXTERNAL_NAME)
CONNECTION = "connectionDetails"
OUTSIDE = "\0"
"""Stands for the key in a read of the XR, the environment or a requirement."""

_CLUSTER_IP = ("spec", "clusterIP")
_UNRESOLVED = {
    "conditions": [condition("Synced", "False", "ReconcileError", "cannot resolve references")]
}


Listing = Mapping[str, Provider]
"""By name or glob."""


Shapes = dict[str, dict[Path, Shape]]


class Seen(NamedTuple):
    """A template's read. Connection details have paths that begin with CONNECTION."""

    key: str
    path: Path
    step: Step
    read: Read

    @property
    def lines(self) -> list[tuple[str, int]]:
        """The read's own file and line, and then those of the calls that led to it."""
        return [(self.read.file, self.read.line), *self.read.callers]

    @property
    def place(self) -> str:
        """As an editor can open it."""
        own, *callers = (in_composition(self.step.input, *it) or Position(*it) for it in self.lines)
        return f"{own} (called from {callers[-1]})" if callers else str(own)


def read_providers(given: Any, where: str = "") -> dict[str, Provider]:
    if given is None:
        return {}
    if not isinstance(given, Manifest):
        raise UserError(
            "expected a map from a resource's name to what its provider"
            " reports, such as `db: {ready: false}`",
            where or "providers",
        )
    for name, entry in given.items():
        if not isinstance(entry, Manifest):
            raise UserError(
                f"{name} must be a map of status, ready and connectionDetails", given.where(name)
            )
    return {name: check(Provider, entry) for name, entry in given.items()}


def matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


class Link(NamedTuple):
    """How a resource's references stand."""

    waits: Sequence[Identity] | None = None
    """What must turn ready before they resolve. None if they have, and empty if they never can."""

    fields: Sequence[tuple[Wire, Object]] = ()
    """What the provider then writes."""


class Providers:
    """Of one XR's resources: what the user listed, and what has been learnt of the reads."""

    def __init__(
        self,
        listing: Listing,
        given: Mapping[str, Object],
        around: Surroundings,
        parent: Providers | None = None,
        key: str = "",
    ) -> None:
        """`parent` has the XR as a resource, under `key`."""
        self.listing = listing
        self.around = around
        self.names = {key: name_in(found, key) for key, found in given.items()}
        """What templates call each key."""

        self.shapes: Shapes = {}
        """The paths that get a placeholder, by key. Each begins as a probe."""

        self.nested: Collection[str] = ()
        """The keys of the XRs whose own Compositions report on them."""

        self.links: Mapping[str, Link] = {}
        self.parent, self._key = parent, key
        self._keys = {name: key for key, name in self.names.items()}
        self._given = given
        self._played: dict[str, Object] = {}

    def copy(self, listing: Listing, parent: Providers | None) -> Providers:
        other = copy.copy(self)
        other.listing, other.parent = listing, parent
        other.names, other._keys = dict(self.names), dict(self._keys)
        other.restore(self.snapshot())
        return other

    @property
    def path(self) -> str:
        """The XR's own. It is empty at the top of the tree."""
        return self.parent.path_of(self._key) if self.parent else ""

    def path_of(self, key: str) -> str:
        """Such as `network/vpc`."""
        return self.within(self.name_of(key))

    def within(self, name: str) -> str:
        return f"{self.path}/{name}" if self.parent else name

    def label(self, key: str) -> str:
        """A path of keys, which a rename does not change. Placeholders begin with it."""
        return f"{self.parent.label(self._key)}/{key}" if self.parent else key

    def name_of(self, key: str) -> str:
        return self.names.get(key, key)

    def key_of(self, name: str) -> str:
        return self._keys.get(name, name)

    def listed(self, key: str) -> Provider | None:
        """An entry by name beats the globs, and a later glob an earlier one, field by field."""
        if not self.listing:
            return None
        names = self.label(key), self.path_of(key)
        globs = [
            it for it in self.listing if it not in names and any(matches(n, it) for n in names)
        ]
        found = [self.listing[each] for each in (*globs, *self.entries(key))]
        return _overlaid(found) if found else None

    def entries(self, key: str) -> list[str]:
        """Those that name the resource, unless one further up has that very name."""
        names = {self.label(key), self.path_of(key)} & self.listing.keys()
        above = self.parent
        while names and above:
            names -= set(map(above.path_of, above.names))
            above = above.parent
        return [each for each in self.listing if each in names]

    def learn(self, answers: Sequence[Answer]) -> list[Seen]:
        """Note the names and the reads of one reconcile."""
        for key, document in traced(answers).items():
            self.names[key], self._keys[document.name] = document.name, key
        seen = []
        for answer in answers:
            for read in answer.outcome.trace.reads:
                path = _path(read)
                if read.section in ("request", "required"):
                    seen.append(Seen(OUTSIDE, path, answer.step, read))
                elif read.section in ("observed", "ready", "connection"):
                    seen.append(Seen(key := self.key_of(read.name), path, answer.step, read))
                    if _is_reported(path) and path not in self.shapes.get(key, ()):
                        self.reshape(key, path, "probe" if path[0] == "status" else "string")
        return seen

    def snapshot(self) -> Shapes:
        return {key: dict(shapes) for key, shapes in self.shapes.items()}

    def restore(self, shapes: Shapes) -> None:
        self.shapes, self._played = shapes, {}

    def reshape(self, key: str, path: Path, shape: Shape) -> None:
        self.shapes.setdefault(key, {})[path] = shape
        self._played.pop(key, None)

    def link(self, links: Mapping[str, Link]) -> None:
        for key in links.keys() | self.links.keys():
            if links.get(key) != self.links.get(key):
                self._played.pop(key, None)
        self.links = links

    def schema(self, found: Object) -> Mapping[str, Any]:
        return self.around.schema(found["apiVersion"], found["kind"]) or {}

    def has_made_up(self, observed: Mapping[str, Object], value: Any, is_mistyped: bool) -> bool:
        """Whether a value comes from a placeholder. A type that is known is not made up."""
        for key, shapes in self.shapes.items():
            if key not in observed or key in self.nested or self.listed(key):
                continue
            whole = self.schema(observed[key])
            for path, shape in shapes.items():
                schema = placeholders.schema_at(whole, path) or {}
                is_typed = path[0] != "status" or "type" in schema
                if not (is_mistyped and is_typed) and placeholders.is_in(
                    value, self.label(key), path, shape, schema
                ):
                    return True
        return False

    def play(self, state: State, keys: Iterable[str]) -> State:
        """The state once the providers have seen to those resources. It is `state` if they had."""
        observed, secrets = dict(state.observed), dict(state.secrets)
        for key in keys:
            found = observed.get(key)
            if found is None or key in self.nested or self._played.get(key) is found:
                continue
            if field(found, "metadata", "deletionTimestamp"):
                del observed[key]
                continue
            listed, link = self.listed(key), self.links.get(key, Link())
            if link.waits is not None:
                listed = Provider(ready=False, status=_UNRESOLVED)
            found = references.written(found, link.fields)
            if (result := self._reported(key, found, listed)) != observed[key]:
                observed[key] = result
            if (secret := connection_secret(found)) and (
                data := self._details(key, secret, listed)
            ):
                secrets[secret] = data
            self._played[key] = observed[key]
        if secrets == state.secrets and all(
            observed.get(k) is v for k, v in state.observed.items()
        ):
            return state
        return replace(state, observed=observed, secrets=secrets)

    def _reported(self, key: str, found: Object, listed: Provider | None) -> Object:
        shapes, label = self.shapes.get(key, {}), self.label(key)
        is_ready = listed is None or listed.ready
        usual = ready_status(found, label) if is_ready else _unready_status(found)
        given = self._given.get(key)
        own = given.get("status") if given and identity(given)[:2] == identity(found)[:2] else None
        status = own if isinstance(own, dict) else {}
        if listed is None:
            schema = placeholders.below(self.schema(found) if shapes else {}, "status")
            if schema is not None and any(path[0] == "status" for path in shapes):
                status = merged(placeholders.fill(label, shapes, schema, ("status",)), status)
            if "observedGeneration" in status:
                usual["observedGeneration"] = field(found, "metadata", "generation") or 1
            if "loadBalancer" in usual and lookup(status, ("loadBalancer", "ingress")):
                del usual["loadBalancer"]
        status = _with_conditions(status, usual)
        if listed and listed.status is not None:
            status = _with_conditions(usual, listed.status)
        result = {name: value for name, value in found.items() if name != "status"}
        if status:
            result["status"] = status
        return _with_assigned(result, label, shapes) if is_ready else result

    def _details(
        self, key: str, secret: tuple[str, str], listed: Provider | None
    ) -> dict[str, bytes]:
        if listed:
            return {name: text.encode() for name, text in (listed.connectionDetails or {}).items()}
        if secret_in(self.around.connection_secrets, *secret) is not None:
            return {}
        shapes, label = self.shapes.get(key, {}), self.label(key)
        paths = [path for path in shapes if path[0] == CONNECTION]
        details = {it[1]: placeholders.leaf(label, it, shapes[it]) for it in paths if it[1:]}
        if paths and not details:  # A template takes them whole, or asks whether there are any.
            details = placeholders.leaf(label, (CONNECTION,), "object")
        return {name: str(value).encode() for name, value in details.items()}


def _path(read: Read) -> Path:
    path = tuple(map(str, read.path))
    return (CONNECTION, *path[1:]) if read.section == "connection" else path


def _is_reported(path: Path) -> bool:
    """Whether it is for a provider to fill in. Conditions come with readiness."""
    if path[:1] == ("status",):
        return path[1:2] not in ((), ("conditions",))
    return path[:1] == (CONNECTION,) or path in (EXTERNAL_NAME, _CLUSTER_IP)


def _with_assigned(found: Object, key: str, read: Collection[Path]) -> Object:
    """Adds the two fields outside the status that are commonly waited for, if they are read."""
    if EXTERNAL_NAME in read and lookup(found, EXTERNAL_NAME) is None:
        annotations = {EXTERNAL_NAME[-1]: f"{key}.external-name"}
        found = merged(found, {"metadata": {"annotations": annotations}})
    is_service = identity(found)[:2] == ("", "Service")
    if is_service and _CLUSTER_IP in read and lookup(found, _CLUSTER_IP) is None:
        found = merged(found, {"spec": {"clusterIP": placeholders.text(key, _CLUSTER_IP)}})
    return found


def updated(listing: Listing, changes: Listing) -> Listing:
    """The fields that `changes` sets win."""
    kept = {name: each for name, each in listing.items() if name not in changes}
    return kept | {
        name: _overlaid([listing.get(name, Provider()), each]) for name, each in changes.items()
    }


def _overlaid(entries: Sequence[Provider]) -> Provider:
    fields: dict[str, Any] = {}
    for entry in entries:
        fields |= {name: getattr(entry, name) for name in entry.model_fields_set}
    return Provider.model_construct(**fields)


def _with_conditions(status: Object, over: Object) -> Object:
    """`over` merged into a status. Conditions merge by their type."""
    result: Object = merged(status, over)
    if both := [*conditions.listed(status), *conditions.listed(over)]:
        result["conditions"] = conditions.set_in_turn(both)
    return result


def ready_status(found: Object, key: str) -> Object:
    """What Kubernetes' own controllers report, or for any other kind Crossplane's providers."""
    group, kind = identity(found)[:2]
    seen = {"observedGeneration": field(found, "metadata", "generation") or 1}
    address = {"hostname": f"{key}.status.loadBalancer.ingress[0].hostname"}
    match group, kind:
        case "apps", "Deployment":
            counts = _replicas(found, "updatedReplicas")
            return (
                seen
                | counts
                | _true(Available="MinimumReplicasAvailable", Progressing="NewReplicaSetAvailable")
            )
        case ("apps", "ReplicaSet") | ("", "ReplicationController"):
            return seen | _replicas(found, "fullyLabeledReplicas")
        case "apps", "StatefulSet":
            revisions = dict.fromkeys(("currentRevision", "updateRevision"), f"{key}-1")
            return seen | revisions | _replicas(found, "updatedReplicas", "currentReplicas")
        case "apps", "DaemonSet":
            scheduled = (f"{each}NumberScheduled" for each in ("desired", "current", "updated"))
            return seen | dict.fromkeys((*scheduled, "numberReady", "numberAvailable"), 1)
        case "batch", "Job":
            return {"succeeded": 1} | _true(Complete="CompletionsReached")
        case "", "Pod" if field(found, "spec", "restartPolicy") in ("Never", "OnFailure"):
            return {"phase": "Succeeded"}
        case "", "Pod":
            return {"phase": "Running"} | _true(Ready="Running")
        case "", "PersistentVolume" | "PersistentVolumeClaim":
            return {"phase": "Bound"}
        case "", "Namespace":
            return {"phase": "Active"}
        case "", "Service" if field(found, "spec", "type") != "LoadBalancer":
            return {"loadBalancer": {}}
        case ("", "Service") | ("networking.k8s.io", "Ingress"):
            return {"loadBalancer": {"ingress": [address]}}
        case "batch", "CronJob":
            return dict.fromkeys(("lastScheduleTime", "lastSuccessfulTime"), TRANSITION_TIME)
        case "autoscaling", "HorizontalPodAutoscaler":
            return _true(AbleToScale="ReadyForNewScale", ScalingActive="ValidMetricFound")
        case "apiextensions.k8s.io", "CustomResourceDefinition":
            return _true(NamesAccepted="NoConflicts", Established="InitialNamesAccepted")
        case "apiextensions.crossplane.io", "CompositeResourceDefinition":
            return _true(Established="WatchingCompositeResource")
        case "pkg.crossplane.io", "Configuration" | "Function" | "Provider":
            return _true(Installed="ActivePackageRevision", Healthy="HealthyPackageRevision")
        case "apiregistration.k8s.io", "APIService":
            return _true(Available="Passed")
    if (found["apiVersion"], kind) in usages.TYPES:
        return _true(Ready="Available")
    if is_ready_at_once(found):
        return {}
    return _true(Ready="Available", Synced="ReconcileSuccess")


def _unready_status(found: Object) -> Object:
    if identity(found).group in ("", "apps", "batch") or is_ready_at_once(found):
        return {}
    return {"conditions": [condition("Ready", "False", "Creating")]}


def is_ready_at_once(found: Object) -> bool:
    """Whether it is of a kind such as ConfigMap, for which nothing reports."""
    return _is_ready_bare(found["apiVersion"], found["kind"])


@cache
def _is_ready_bare(api_version: str, kind: str) -> bool:
    return is_ready(to_struct({"apiVersion": api_version, "kind": kind}))


def _replicas(found: Object, *more: str) -> Object:
    wanted = field(found, "spec", "replicas")
    names = ("replicas", "readyReplicas", "availableReplicas", *more)
    # Kubernetes leaves out a count that is zero.
    return {"replicas": 0} if wanted == 0 else dict.fromkeys(names, wanted or 1)


def _true(**reasons: str) -> Object:
    return {"conditions": [condition(kind, "True", reason) for kind, reason in reasons.items()]}
