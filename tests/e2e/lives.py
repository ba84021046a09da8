"""The life of one XR or claim on the real control plane, as a watch on the API server shows it."""

import contextlib
import itertools
import json

from tests.e2e.kubernetes import condition, wait_for
from tests.e2e.programs import eventually

GROUP = "lifecycle.example.org"
KEY = "crossplane.io/composition-resource-name"
PAUSED = "crossplane.io/paused"
WATCHED = (
    *(
        f"/apis/{GROUP}/v1/{each}"
        for each in ("things", "clusterthings", "sites", "xplots", "plots")
    ),
    *(f"/apis/protection.crossplane.io/v1beta1/{each}" for each in ("usages", "clusterusages")),
    "/apis/old.example.org/v1/things",
)
# The resource `echo` repeats its own annotation, which shows from outside that a reconcile has run.
ECHO = """\
---
apiVersion: lifecycle.example.org/v1
kind: THING
metadata:
  annotations: #@ xp.annotations("echo", ready=True)
spec:
  revision: REVISION
  heard: #@ xp.observed("echo", "metadata.annotations.call", "")
"""
HEAD = '#@ load("@crossplane:crossplane.star", "xp")\n#@ load("@ytt:overlay", "overlay")\n'


def thing(name, arguments="", spec="{}", metadata="", ready=True):
    """A document of the kind that suits the XR's scope. `spec` is Starlark."""
    return (
        f"---\napiVersion: {GROUP}/v1\nkind: THING\nmetadata:\n  {metadata}\n"
        f'  annotations: #@ xp.annotations("{name}", ready={ready}, {arguments})\nspec: #@ {spec}\n'
    )


def ytt(*documents, **fields):
    step = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}
    step |= {"inline": HEAD + "".join(documents), **fields}
    return {"functionRef": {"name": "function-ytt"}, "input": step}


def go(template):
    step = {"apiVersion": "gotemplating.fn.crossplane.io/v1beta1", "kind": "GoTemplate"}
    step |= {"source": "Inline", "inline": {"template": template}}
    return {"functionRef": {"name": "function-go-templating"}, "input": step}


def annotations(found):
    return found["metadata"].get("annotations") or {}


def path_of(found):
    metadata = found["metadata"]
    scope = f"namespaces/{metadata['namespace']}/" if "namespace" in metadata else ""
    return f"/apis/{found['apiVersion']}/{scope}{found['kind'].lower()}s/{metadata['name']}"


class Life:
    """Its Composition has its name, and the name of each of its objects begins so."""

    def __init__(self, client, events, name, is_claim):
        self.name, self.is_claim = name, is_claim
        self._client, self._events = client, events
        self._revision, self._calls = 0, itertools.count(1)
        self._is_created = False

    def sibling(self):
        """One more XR, with a Composition of its own."""
        return Life(self._client, self._events, f"later-{self.name}", self.is_claim)

    def events(self):
        events = self._events[:]
        if errors := [event for event in events if event["type"] == "ERROR"]:
            raise RuntimeError(f"a watch has ended: {errors[0]}")
        return [e for e in events if e["object"]["metadata"]["name"].startswith(self.name)]

    def objects(self):
        """Those that exist now, by uid."""
        latest = {event["object"]["metadata"]["uid"]: event for event in self.events()}
        return {uid: e["object"] for uid, e in latest.items() if e["type"] != "DELETED"}

    def things(self):
        """By key, without `echo`."""
        found = {annotations(each).get(KEY): each for each in self._of_kind("Thing")}
        return {key: each for key, each in found.items() if key != "echo"}

    def uids(self):
        return {key: each["metadata"]["uid"] for key, each in self.things().items()}

    def usages(self):
        return self._of_kind("Usage")

    def deletions(self):
        """The keys of the things that the watch saw go, or begin to go, in that order."""
        going = {
            found["metadata"]["uid"]: annotations(found)[KEY]
            for event in self.events()
            if (found := event["object"])["kind"].endswith("Thing")
            and (event["type"] == "DELETED" or "deletionTimestamp" in found["metadata"])
        }
        return [key for key in going.values() if key != "echo"]

    def top(self):
        """What its user made: the claim, or else the XR."""
        return self._one("Plot" if self.is_claim else "Site")

    def xr(self):
        return self._one("XPlot" if self.is_claim else "Site")

    def wait(self, type, status, of=None, saying=""):
        """The message of a condition of the claim or the XR, once it has that status."""
        return wait_for(of or self.top, type, status, saying).get("message", "")

    def compose(self, *steps):
        """A new revision of the Composition, which Crossplane then reconciles."""
        self.publish(*steps)
        self._echoed("revision", self._revision)
        self.reconcile()

    def publish(self, *steps):
        self._revision += 1
        steps = json.loads(json.dumps(steps))
        first = next(step["input"] for step in steps if step["input"]["kind"] == "YTT")
        first["inline"] += ECHO.replace("REVISION", str(self._revision))
        kinds = ("XPlot", "ClusterThing") if self.is_claim else ("Site", "Thing")
        pipeline = [{"step": f"step-{number}", **step} for number, step in enumerate(steps)]
        spec = {
            "compositeTypeRef": {"apiVersion": f"{GROUP}/v1", "kind": kinds[0]},
            "pipeline": json.loads(json.dumps(pipeline).replace("THING", kinds[1])),
        }
        self._apply("apiextensions.crossplane.io/v1", "Composition", {}, spec)
        if not self._is_created:
            self._is_created = True
            spec = {"compositionRef": {"name": self.name}}
            kind, spec = ("Plot", spec) if self.is_claim else ("Site", {"crossplane": spec})
            self._apply(f"{GROUP}/v1", kind, {"namespace": "default"}, spec)

    def reconcile(self, times=2):
        """Returns once that many more reconciles have applied their resources."""
        for _ in range(times):
            call = str(next(self._calls))
            self.patch(self._echo(), {"metadata": {"annotations": {"call": call}}})
            self._echoed("heard", call)

    def rest(self):
        """Asserts that the XR comes to a state in which reconciles move no resourceVersion."""

        def versions():
            return {
                path_of(each): each["metadata"]["resourceVersion"]
                for each in self.objects().values()
                if annotations(each).get(KEY) != "echo"
            }

        # Crossplane's other controllers may still be finishing what the last change began.
        for _ in range(5):
            before = versions()
            self.reconcile(3)
            if versions() == before:
                return
        raise AssertionError(f"these keep changing: {versions().items() - before.items()}")

    @contextlib.contextmanager
    def paused(self):
        """For changes to things, which a reconcile that has not seen them would undo.

        Crossplane reads things from a cache, which takes each kind's changes in order. So it has
        ours once another XR has heard a later one.
        """
        self.patch(self.xr(), {"metadata": {"annotations": {PAUSED: "true"}}})
        self.wait("Synced", "False", self.xr, saying="is paused")
        yield
        self.sibling().compose(ytt())
        self.patch(self.xr(), {"metadata": {"annotations": {PAUSED: None}}})

    def get(self, path):
        return self._client.get(path).raise_for_status().json()

    def patch(self, found, patch):
        path = path_of(found) + ("/status" if "status" in patch else "")
        headers = {"Content-Type": "application/merge-patch+json"}
        response = self._client.patch(path, json=patch, headers=headers)
        assert response.is_success, response.text

    def delete(self, found, propagation="Background", dry_run=False):
        """False if a Usage refuses."""
        options = {"propagationPolicy": propagation} | ({"dryRun": "All"} if dry_run else {})
        response = self._client.delete(path_of(found), params=options)
        assert response.is_success or "in-use" in response.text, response.text
        return response.is_success

    def _apply(self, api_version, kind, metadata, spec):
        metadata = {"name": self.name, **metadata}
        found = {"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec}
        response = self._client.patch(
            path_of(found),
            json=found,
            params={"fieldManager": "test"},
            headers={"Content-Type": "application/apply-patch+yaml"},
        )
        assert response.is_success, response.text

    def _of_kind(self, ending):
        return [each for each in self.objects().values() if each["kind"].endswith(ending)]

    def _one(self, kind):
        return next((each for each in self.objects().values() if each["kind"] == kind), None)

    def _echo(self):
        return next((e for e in self._of_kind("Thing") if annotations(e).get(KEY) == "echo"), None)

    def _echoed(self, field, value):
        def has_it():
            echo = self._echo()
            assert echo and echo["spec"][field] == value, condition(self.xr(), "Synced")
            return True

        eventually(has_it)
