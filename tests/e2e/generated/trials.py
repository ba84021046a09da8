"""Takes histories through a real control plane, many at once, and records each edit's outcome.

A trial is a generator. It yields None to wait, or a call of the commands, which need the main
thread. For each world it runs `plan` and `simulate`, applies the world, and lets Crossplane come to
rest: first with the providers still, as `plan` has them, and then with the providers at work, as in
`simulate`. The XRs are paused while the manifests go in, so that Crossplane meets the edit whole.
"""

import copy
import json
import math
import secrets
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial

from click.testing import CliRunner

from function.cli.main import cli
from function.compose.observed.marks import ATTEMPT
from function.kube.objects import controller, identity
from tests.e2e.generated import worlds
from tests.e2e.generated.worlds import CROSSPLANE, GROUP, LABEL, MANAGED, Manifests
from tests.e2e.kubernetes import condition

KEY = "crossplane.io/composition-resource-name"
NAMES = "ytt.fn.crossplane.io/names"
PAUSED = "crossplane.io/paused"
PROTECTION = "protection.crossplane.io/v1beta1"
PATIENCE = 240
"""Seconds for one wait. The garbage collector can take a minute to find a new kind."""

_TICKS = 12
_PASSING = "pipeline status unknown", "the object has been modified"


class Refused(Exception):
    """The API server did not take a manifest."""


@dataclass
class Snapshot:
    tops: dict
    """The XRs that the user applied, by name."""

    objects: list

    @cached_property
    def xrs(self):
        return self.tops | {identity(it).name: it for it in self.objects if it["kind"] == "Child"}

    def of(self, name):
        """What the XR controls."""
        owner = uid(self.xrs[name])
        return [it for it in self.objects if (controller(it) or {}).get("uid") == owner]

    def beneath(self, name, above=""):
        """What the XR and its children refer to, at those versions, by the path of its keys."""
        references = machinery(self.xrs[name]).get("resourceRefs", ())
        versions = {(it["kind"], it["name"]): it["apiVersion"] for it in references}
        found = {}
        for each in self.of(name):
            if version := versions.get((each["kind"], identity(each).name)):
                where = above + each["metadata"]["annotations"][KEY]
                found[where] = each | {"apiVersion": version}
                if each["kind"] == "Child":
                    found |= self.beneath(identity(each).name, f"{where}/")
        return found

    def failure(self, name):
        synced = condition(self.xrs[name], "Synced")
        if synced.get("status") != "True":
            return synced.get("message", "not synced")
        return "a Usage refuses a deletion" * self.is_blocked(name)

    def is_blocked(self, name):
        """Crossplane takes its label off an object and tries to delete it, with no condition."""
        return any(
            ATTEMPT in it["metadata"].get("annotations", {})
            and "crossplane.io/composite" not in it["metadata"].get("labels", {})
            for it in self.of(name)
        )

    def essence(self):
        def of(found):
            metadata = found["metadata"]
            spec = found.get("spec", {}) | {"tick": None}
            return [metadata.get(it) for it in ("uid", "labels", "annotations")], spec

        states = [
            (
                it.get("status", {}) | {"conditions": condition(it, "Ready").get("status")},
                bool(self.failure(name)),
            )
            for name, it in self.xrs.items()
        ]
        return states, [(of(it), it.get("data")) for it in self.objects]


@dataclass
class Outcome:
    """What the commands said of one edit, and what it did."""

    before: Snapshot
    plan: object
    simulations: dict = field(default_factory=dict)
    refusal: str = ""

    applied: Snapshot | None = None
    """Before any provider has answered."""

    settled: Snapshot | None = None


def machinery(xr):
    return xr["spec"].get("crossplane", xr["spec"])


def name_of(found):
    """What the templates call a composed resource."""
    notes = found["metadata"].get("annotations", {})
    return notes.get(NAMES, notes.get(KEY, "")).split(",")[-1]


def run_all(cluster, folder, histories, at_once=40):
    """Each history's outcomes. One that the control plane never settles ends in a TimeoutError."""
    results = [[] for _ in histories]
    with cluster.client() as client, ThreadPoolExecutor(8) as pool:
        queue = deque(
            Trial(cluster, client, folder, history).run(outcomes)
            for history, outcomes in zip(histories, results, strict=True)
        )
        running = {}
        while queue or running:
            while queue and len(running) < at_once:
                running[queue.popleft()] = None
            asked = zip(running, list(pool.map(step, running, running.values())), strict=True)
            running = {trial: wish and wish() for trial, wish in asked if wish is not StopIteration}
            time.sleep(0.5)
    return results


def step(trial, answer):
    try:
        return trial.send(answer)
    except StopIteration:
        return StopIteration


def until(check):
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(check.__qualname__)
        yield
    return value


class Trial:
    def __init__(self, cluster, client, folder, history):
        self.cluster, self.client = cluster, client
        self.name = f"t{secrets.token_hex(4)}"
        self.folder = folder / self.name
        has_own_xrd = any(world.get("xrd") for world in history)
        self.history = [Manifests(world, self.name, has_own_xrd) for world in history]
        self.now = self.history[0]
        self.xrs, self.children = {}, {}
        self.ticks = 0

    def run(self, outcomes):
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.name}})
        try:
            if self.now.has_own_xrd:
                yield from self.define(self.now.xrd())
            for index, manifests in enumerate(self.history):
                outcomes.append((yield from self.edit(index, manifests)))
                if outcomes[-1].refusal:
                    break
        except Refused:  # A shrunk history may begin with an XRD that is broken.
            pass
        except TimeoutError as error:
            outcomes.append(TimeoutError(f"{self.name}: {error}"))
        # An XR whose reconcile fails would be retried for ever.
        self.annotate(PAUSED, "true")

    def edit(self, index, new):
        old, self.now = self.now, new
        if self.meddle(new.world.get("outside", {})):
            yield from until(self.are_usages_ready)
            yield from self.rest()
        had = old.xrs() if index else {}
        xrs = {key: xr for key, xr in new.xrs().items() if xr != had.get(key)}
        folder = self.folder / str(index)
        outcome = Outcome(self.snapshot(), (yield partial(self.plan, folder, list(xrs.values()))))
        try:
            self.annotate(PAUSED, "true")
            yield from until(self.are_paused)
            if new.xrd() != old.xrd():
                yield from self.define(new.xrd())
            for composition in new.compositions():
                self.apply(composition)
            for composition in new.compositions():
                yield from until(lambda it=composition: self.is_newest(it))
            for xr in xrs.values():
                self.kubectl_apply(xr)
        except Refused as refusal:
            outcome.refusal = str(refusal)
            outcome.simulations = yield partial(self.simulate, folder, outcome, xrs)
            return outcome
        self.annotate(PAUSED, None, self.xrs)
        if self.children:  # Or a child could take its new Composition before its new spec.
            yield from self.tick(self.xrs)
            self.annotate(PAUSED, None, self.children)
        outcome.applied = outcome.settled = yield from self.rest()
        while self.provide(outcome.settled):
            outcome.settled = yield from self.rest()
        outcome.simulations = yield partial(self.simulate, folder, outcome, xrs)
        return outcome

    # The commands

    def plan(self, folder, xrs):
        edit = write(folder / "edit.yaml", self.now.xrd(), *self.now.compositions())
        flags = [f"--xr={write(folder / 'xrs.yaml', *xrs)}"] if xrs else []
        flags += f"--selector={LABEL}={self.name}", "--strict", "--output=json"
        return command(folder, "plan", edit, *flags, KUBECONFIG=str(self.cluster.kubeconfig))

    def simulate(self, folder, outcome, edited):
        """Each XR alone, from the objects that it had, with the revision that it came to follow."""
        results = {}
        for key, xr in self.now.xrs().items():
            name = xr["metadata"]["name"]
            main, _, *child = self.now.compositions()
            if outcome.applied:
                real = outcome.applied.xrs[name]
                revision = machinery(real).get("compositionRevisionRef")
                if not revision or "CompositionRevision" in outcome.applied.failure(name):
                    continue
                main = self.get(f"{CROSSPLANE}/v1", "CompositionRevision", revision["name"])
                xr["metadata"]["uid"] = real["metadata"]["uid"]
            elif outcome.refusal.startswith(self.now.kind):
                if name not in outcome.refusal:
                    continue
            elif "immutable" in outcome.refusal:
                continue  # Only `plan` knows what a definition was before.
            if live := outcome.before.xrs.get(name):
                xr["status"] = live["status"]
                xr["spec"] = xr["spec"] | {"tick": live["spec"]["tick"]}
                xr["metadata"]["managedFields"] = live["metadata"]["managedFields"]
                if key not in edited:
                    xr |= {"apiVersion": live["apiVersion"], "spec": copy.deepcopy(live["spec"])}
                machinery(xr)["resourceRefs"] = machinery(live).get("resourceRefs", [])
            files = {"xrd": [self.now.xrd()], "schemas": worlds.CRDS}
            files["compositions"] = child and [*child, worlds.CHILD]
            files["observed-resources"] = live and [live, *outcome.before.beneath(name).values()]
            files["required-resources"] = strangers(outcome, name)
            here = folder / key
            flags = [
                f"--{it}={write(here / f'{it}.yaml', *files[it])}" for it in files if files[it]
            ]
            given = write(here / "xr.yaml", xr), write(here / "composition.yaml", main)
            results[name] = command(here, "simulate", *given, *flags, "--strict", "--yaml")
        return results

    # What a user does

    def apply(self, found):
        response = self.client.patch(
            path(found),
            params={"fieldManager": "trial", "force": "true", "fieldValidation": "Strict"},
            headers={"Content-Type": "application/apply-patch+yaml"},
            content=json.dumps(found),
        )
        if response.is_error:
            raise Refused(f"{found['kind']}: {response.json()['message']}")
        return response.json()

    def kubectl_apply(self, xr):
        """kubectl is slow to start, so a new XR gets its annotation from us."""
        name = xr["metadata"]["name"]
        if name in self.xrs:
            try:
                self.cluster.kubectl("apply", "--filename=-", input=json.dumps(xr))
            except AssertionError as error:
                raise Refused(f"{xr['kind']}: {error}") from None
            return
        notes = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(xr), PAUSED: "true"}
        response = self.client.post(
            path(xr).rpartition("/")[0],
            params={"fieldManager": "kubectl-client-side-apply", "fieldValidation": "Strict"},
            json=xr | {"metadata": xr["metadata"] | {"annotations": notes}},
        )
        if response.is_error:
            raise Refused(f"{xr['kind']}: {response.json()['message']}")
        self.xrs[name] = path(xr | {"apiVersion": f"{self.now.group}/v1"})

    def define(self, xrd):
        """Crossplane takes any schema, and says only in an event that Kubernetes does not."""
        name = self.apply(xrd)["metadata"]["name"]
        mark = description(xrd)

        def is_served():
            crd = self.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", name)
            if crd and description(crd) == mark:
                served = self.client.get(f"/openapi/v3/apis/{self.now.group}/v1").text
                return f'"{mark}"' in served and condition(self.get_again(xrd), "Established")
            selector = {"fieldSelector": f"involvedObject.name={name},type=Warning"}
            for event in self.client.get("/api/v1/events", params=selector).json()["items"]:
                if "is invalid" in event["message"]:
                    raise Refused(f"{xrd['kind']}: {event['message']}")
            return False

        yield from until(is_served)

    def meddle(self, outside):
        """What others do to the cluster before the edit."""
        objects = {name_of(it): it for it in self.snapshot().objects} if outside else {}
        metadata = {
            "name": f"{self.name}-audit",
            "namespace": self.name,
            "labels": {LABEL: self.name},
        }
        if found := objects.get(outside.get("usage")):
            used = {"apiVersion": found["apiVersion"], "kind": found["kind"]}
            used["resourceRef"] = {"name": identity(found).name}
            usage = {"apiVersion": PROTECTION, "kind": "Usage", "metadata": metadata}
            if identity(found).namespace in ("", self.name):
                self.apply(usage | {"spec": {"of": used, "reason": "An audit"}})
        if found := objects.get(outside.get("seize")):
            uid = self.get("v1", "Namespace", self.name)["metadata"]["uid"]
            owner = {"apiVersion": "v1", "kind": "Namespace", "name": self.name, "uid": uid}
            self.patch(
                path(found), {"metadata": {"ownerReferences": [owner | {"controller": True}]}}
            )
        if fixed := outside.get("stray"):
            stray = {"apiVersion": f"{GROUP}/v1", "kind": "Thing", "spec": {"size": "stray"}}
            self.apply(stray | {"metadata": metadata | {"name": f"{self.name}-{fixed}"}})
        return bool(outside)

    def provide(self, snapshot):
        """Reports what `simulate` makes up. Says whether there was anything to report."""
        new = [it for it in snapshot.objects if it["kind"] in MANAGED and "status" not in it]
        for found in new:
            ready = [{"type": it, "status": "True"} for it in ("Ready", "Synced")]
            status = {
                "atProvider": {
                    "id": f"{found['metadata'].get('annotations', {}).get(KEY)}.{worlds.ID}"
                },
                "conditions": ready,
            }
            self.patch(f"{path(found)}/status", {"status": status})
        return bool(new)

    def annotate(self, key, value, xrs=None):
        for where in (xrs or self.xrs | self.children).values():
            self.patch(where, {"metadata": {"annotations": {key: value}}})

    def patch(self, where, patch):
        headers = {"Content-Type": "application/merge-patch+json"}
        response = self.client.patch(
            where, params={"fieldManager": "other"}, headers=headers, content=json.dumps(patch)
        )
        assert response.is_success or response.status_code == 404, response.text
        return response.json()

    # Waiting

    def rest(self):
        """Has every XR reconciled again and again, until that changes nothing."""
        yield  # Crossplane mostly gets there by itself, and then one reconcile shows that.
        yield
        last = self.snapshot()
        for _ in range(_TICKS):
            now = yield from self.tick(self.xrs | self.children)
            if now.essence() == last.essence():
                return now
            last = now
        raise TimeoutError("the XRs never come to rest")

    def tick(self, xrs):
        self.ticks += 1
        patched = (self.patch(where, {"spec": {"tick": self.ticks}}) for where in xrs.values())
        generations = {
            identity(it).name: it["metadata"]["generation"] for it in patched if "spec" in it
        }
        start = time.monotonic()

        def is_late(name):
            xr = self.client.get(xrs[name]).json()
            synced = condition(xr, "Synced") if "spec" in xr else {"observedGeneration": math.inf}
            is_passing = any(text in synced.get("message", "") for text in _PASSING)
            return is_passing or synced.get("observedGeneration", 0) < generations[name]

        def reconciled():
            late = list(filter(is_late, generations))
            if late and time.monotonic() < start + 10:
                return None
            now = self.snapshot()
            is_going = any("deletionTimestamp" in it["metadata"] for it in now.objects)
            # A child that is still paused cannot be deleted.
            if is_going and xrs is self.xrs:
                return not late and now
            return not is_going and all(it in now.xrs and now.is_blocked(it) for it in late) and now

        yield
        return (yield from until(reconciled))

    def are_paused(self):
        xrs = (self.client.get(where).json() for where in (self.xrs | self.children).values())
        return all(condition(xr, "Synced").get("reason") == "ReconcilePaused" for xr in xrs)

    def are_usages_ready(self):
        usages = self.list(PROTECTION, "Usage", namespace=self.name)
        return all(it.get("status") or controller(it) for it in usages)

    def is_newest(self, composition):
        selector = f"crossplane.io/composition-name={composition['metadata']['name']}"
        revisions = self.list(f"{CROSSPLANE}/v1", "CompositionRevision", selector)
        newest = max(revisions, key=lambda it: it["spec"]["revision"], default=None)
        return (
            newest
            and newest["spec"]["pipeline"] == composition["spec"]["pipeline"]
            and newest["metadata"]["labels"].items() >= composition["metadata"]["labels"].items()
            and condition(newest, "ValidPipeline").get("status") == "True"
        )

    # Reading

    def snapshot(self):
        xrs = {name: self.client.get(where).json() for name, where in self.xrs.items()}
        kinds = [*((f"{GROUP}/v1", kind) for kind in MANAGED), ("v1", "ConfigMap")]
        kinds += [(f"{GROUP}/v1", "Child")] * ("child" in self.now.world)
        objects = [it for kind in kinds for it in self.list(*kind, f"{LABEL}={self.name}")]
        objects += self.list(PROTECTION, "Usage", namespace=self.name)
        if self.now.scope != "Namespaced" and xrs:
            selector = f"crossplane.io/composite in ({','.join(xrs)})"
            objects += self.list(PROTECTION, "ClusterUsage", selector)
            objects += self.list(PROTECTION, "Usage", selector, "default")
        self.children = {identity(it).name: path(it) for it in objects if it["kind"] == "Child"}
        return Snapshot(xrs, objects)

    def list(self, api_version, kind, selector="", namespace=""):
        head = {"apiVersion": api_version, "kind": kind}
        where = path(head | {"metadata": {"name": "", "namespace": namespace}}).rstrip("/")
        listed = self.client.get(where, params={"labelSelector": selector}).raise_for_status()
        return [head | it for it in listed.json()["items"]]

    def get(self, api_version, kind, name):
        return self.get_again({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}})

    def get_again(self, found):
        response = self.client.get(path(found))
        return None if response.status_code == 404 else response.raise_for_status().json()


def strangers(outcome, name):
    """The objects that are another's, by which the XR's reconcile can fail."""
    after = outcome.applied or outcome.before
    rivals = [it for other in after.tops if other != name for it in after.of(other)]
    owned = {uid(it) for xr in outcome.before.xrs for it in outcome.before.of(xr)}
    owned |= set(map(uid, rivals))
    others = [it for it in outcome.before.objects if uid(it) not in owned]
    return [it for it in (*rivals, *others) if it["kind"] != "Child"]


def uid(found):
    return found["metadata"]["uid"]


def path(found):
    _, kind, namespace, name = identity(found)
    root = "/api/v1" if found["apiVersion"] == "v1" else f"/apis/{found['apiVersion']}"
    return f"{root}{f'/namespaces/{namespace}' * bool(namespace)}/{kind.lower()}s/{name}"


def description(definition):
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
    return schema["properties"]["spec"].get("description")


def write(file, *objects):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"---\n{json.dumps(it, indent=1)}\n" for it in objects))
    return file


def command(folder, *arguments, **env):
    """What it printed stays beside its files, for whoever looks into a disagreement."""
    result = CliRunner().invoke(cli, list(map(str, arguments)), env=env)
    (folder / "output.txt").write_text(f"{' '.join(map(str, arguments))}\n{result.output}")
    return result
