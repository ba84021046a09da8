"""The lifecycle examples on the real Crossplane, held to the model that `simulate` runs.

Providers act only once Crossplane is at rest, and report what they do in the simulation. So each
state of rest can be compared, and with them the order in which resources are created.
"""

import base64
import itertools
import json
import ssl
import time
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import pytest
import yaml

from function.compose import Config
from function.kube.objects import identity
from function.local import runners, usages
from function.local.composed import RESOURCE_NAME
from function.local.scenario import Provider, Scenario
from function.local.simulation import simulate
from function.local.state import connection_secret
from function.manifests.reader import read_objects
from tests.e2e.kubernetes import condition
from tests.e2e.programs import ROOT, eventually

FREE = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
BUILT_IN = ("", "apps", "protection.crossplane.io")
UNREADY = Provider(ready=False)


@dataclass
class Change:
    """The files are the example's."""

    xr: str | None = None
    composition: str | None = None
    spec: dict | None = None
    providers: dict = field(default_factory=dict)


LIVES = {
    "auto-ready": [Change(providers={"deployment": UNREADY})],
    "conditions": [Change(xr="xr-abroad.yaml"), Change(xr="xr-closing.yaml")],
    "connection-details": [],
    "connection-secret": [],
    "depends-on": [Change(providers={"queue": UNREADY})],
    "helpers": [],
    "hold": [
        Change(providers={"vpc": Provider(status={})}),
        Change(providers={"vpc": Provider(status={"atProvider": {"id": "vpc-2"}})}),
    ],
    "keep-nulls": [],
    "flat-platform": [Change(spec={"zones": ["b"]})],
    "protect": [
        Change(xr="xr-without-database.yaml"),
        Change(xr="xr.yaml"),
        Change(composition="composition-forgotten-rename.yaml"),
    ],
    "rename": [
        Change(composition="composition.yaml"),
        Change(composition="composition-after.yaml"),
        Change(xr="xr-one-zone.yaml"),
    ],
    "status": [Change(providers={"queue": UNREADY})],
    "usages": [Change(providers={"vpc": Provider(status={})})],
}
FIRST_COMPOSITIONS = {"rename": "composition-before.yaml"}


class Api:
    """The API server without kubectl, which is too slow to poll with."""

    def __init__(self, cluster):
        config = yaml.safe_load(cluster.kubeconfig.read_text())
        server = config["clusters"][0]["cluster"]
        self._server, self._token = server["server"], config["users"][0]["user"]["token"]
        tls = ssl.create_default_context(cafile=server["certificate-authority"])
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
        self._opener = urllib.request.build_opener(*handlers)

    def call(self, found, suffix="", patch=None, body=None):
        """None if there is no such object."""
        group, kind, namespace, name = identity(found)
        path = f"/api{'s' * bool(group)}/{found['apiVersion']}"
        path += f"/namespaces/{namespace}" * bool(namespace) + f"/{plural(kind)}/{name}{suffix}"
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": f"application/{patch}"}
        content = patch and json.dumps(body).encode()
        request = urllib.request.Request(
            self._server + path, content, headers, method="PATCH" if patch else "GET"
        )
        try:
            with self._opener.open(request, timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            assert error.code == 404, error.read()
            return None

    def apply(self, found):
        suffix = "?fieldManager=test&force=true"
        return eventually(lambda: self.call(found, suffix, "apply-patch+yaml", found))

    def report(self, found):
        """Writes what a provider has reported of the model's object."""
        replacement = [{"op": "add", "path": "/status", "value": found.get("status", {})}]
        assert self.call(found, "/status", "json-patch+json", replacement)


def plural(kind):
    return kind.lower() + ("es" if kind.endswith("x") else "s")


class Life:
    """One example, in groups and a namespace of its own."""

    def __init__(self, name, folder):
        self.name, self._example, self._folder = name, ROOT / "example" / name, folder / name
        for template in self._example.glob("templates/*"):
            self._copy(template)
        self.composition = self.read(FIRST_COMPOSITIONS.get(name, "composition.yaml"))
        self.xr, self.xrd = self.read("xr.yaml"), self.read("xrd.yaml")

    def read(self, file):
        [found] = read_objects(self._copy(self._example / file))
        return found

    def _copy(self, path):
        text = path.read_text()
        for old, new in {
            "example.org": f"{self.name}.model.example.org",
            "aws.": "model-aws.",
            "dirPath: ": f"dirPath: {self._folder}",
            "helm.m.": "model-helm.m.",
            "namespace: default": f"namespace: model-{self.name}",
        }.items():
            text = text.replace(old, new)
        copy = self._folder / path.relative_to(self._example)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text)
        return copy

    def simulations(self, functions):
        """The first, and then one for each change, with the objects that make the change."""
        scenario = Scenario([self.xr], [self.composition], xrd=[self.xrd])
        simulation = simulate(scenario, functions, checks=False)
        yield simulation, []
        for change in LIVES[self.name]:
            xr = change.xr and self.read(change.xr)
            if change.spec:
                xr = self.xr | {"spec": self.xr["spec"] | change.spec}
            composition = change.composition and self.read(change.composition)
            simulation = simulation.then(
                xr and {"spec": xr["spec"]},
                providers=change.providers,
                **({"composition": [composition]} if composition else {}),
            )
            yield simulation, list(filter(None, (xr, composition)))


def states_of_rest(simulation):
    """Each state that Crossplane reaches by itself, with what providers then make of it."""
    world, first = simulation.rounds[-1].world, simulation.rounds[0].before
    # The store is at the simulation's end, so it must not be asked what exists.
    world = replace(
        world, turn=world.turn._replace(around=simulation.scenario.surroundings(first.xr))
    )
    earlier = simulation.earlier.state if simulation.earlier else first
    providers, state = (
        world.providers.copy(world.providers.listing, None),
        replace(earlier, xr=first.xr),
    )
    rests = []
    for _ in range(100):
        after = world.apply(state, world.attempt(state)).state
        # Crossplane's own controller sees to a Usage.
        after = providers.play(after, [k for k, v in after.observed.items() if usages.read(v)])
        if (after.xr, after.observed, after.secrets) == (state.xr, state.observed, state.secrets):
            after = providers.play(state, state.observed)
            rests.append((state, after))
            if after is state:
                return rests
        state = after
    raise AssertionError("the model never came to rest")


def comparable(found, shape=None):
    """Less what the API server and the controller of Usages add. With `shape`, only its fields."""
    metadata = found["metadata"]
    labels = {k: v for k, v in metadata.get("labels", {}).items() if k != "crossplane.io/in-use"}
    kept = ("name", "namespace", "generateName", "annotations", "ownerReferences")
    found = found | {"metadata": {key: metadata.get(key) for key in kept} | {"labels": labels}}
    found["status"] = without_times(found.get("status") or {})
    return within(found, comparable(shape)) if shape else found


def without_times(status):
    ignored = ("lastTransitionTime", "lastUpdateTime", "observedGeneration")
    conditions = {
        each["type"]: {key: value for key, value in each.items() if key not in ignored}
        for each in status.get("conditions", [])
    }
    return status | {"conditions": conditions}


def within(value, shape):
    if isinstance(value, dict) and isinstance(shape, dict):
        return {key: within(value.get(key), member) for key, member in shape.items()}
    if isinstance(value, list) and isinstance(shape, list) and len(value) >= len(shape):
        return list(map(within, value, shape))
    return value


def references(xr):
    return xr["spec"].get("crossplane", xr["spec"]).get("resourceRefs", [])


def check(api, state):
    """Asserts that the cluster is in the model's state. Gives its resources by key."""
    xr = api.call(state.xr)
    assert condition(xr, "Synced").get("observedGeneration") == xr["metadata"]["generation"]
    status = without_times(xr["status"])
    # These tell of the controller's own work, and not of the Composition.
    status["conditions"].pop("Responsive", None)
    status.pop("connectionDetails", None)
    expected = without_times(state.xr["status"])
    if said := expected["conditions"]["Synced"].pop("message", None):
        assert said in status["conditions"]["Synced"].pop("message", "")
    assert status == expected
    assert references(xr) == references(state.xr)

    real = {key: api.call(found) for key, found in state.observed.items()}
    for key, found in state.observed.items():
        assert real[key], f"{key} does not exist"
        has_defaults = found["kind"] in ("Deployment", "Usage")
        assert comparable(real[key], found if has_defaults else None) == comparable(found)
    if published := state.secrets.get(connection_secret(state.xr)):
        expected = secret(connection_secret(state.xr), published)
        assert (api.call(expected) or {}).get("data") == expected["data"]
    return real


def secret(reference, details):
    data = {key: base64.b64encode(value).decode() for key, value in details.items()}
    metadata = dict(zip(("name", "namespace"), reference, strict=True))
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}


def change(api, objects, xr):
    generation = api.call(xr)["metadata"]["generation"]
    for found in objects:
        api.apply(found)
    eventually(lambda: api.call(xr)["metadata"]["generation"] >= generation + len(objects))


def live(api, chapters):
    """Leads the cluster through an example's life. Gives the keys of each batch of new objects."""
    uids, batches, earlier = set(), [], {}
    for objects, rests in chapters:
        change(api, objects, rests[0][0].xr)
        for rest, played in rests:
            eventually(partial(check, api, rest))
            # It must go no further. A condition can flicker while Crossplane writes the status.
            time.sleep(1)
            real = eventually(partial(check, api, rest))
            for key in earlier.keys() - real.keys():
                left = api.call(earlier[key])
                assert left is None or "deletionTimestamp" in left["metadata"], key
            earlier = real
            new = [found for found in real.values() if found["metadata"]["uid"] not in uids]
            uids |= {found["metadata"]["uid"] for found in new}
            batches.append([found["metadata"]["annotations"][RESOURCE_NAME] for found in new])
            for reference, details in played.secrets.items():
                if rest.secrets.get(reference) != details:
                    api.apply(secret(reference, details))
            for key, found in played.observed.items():
                if found != rest.observed[key]:
                    api.report(found)
    return [batch for batch in batches if batch]


def definition(found):
    group, kind, namespace, _ = identity(found)
    version = {"name": found["apiVersion"].partition("/")[2], "served": True, "storage": True}
    version |= {"schema": {"openAPIV3Schema": FREE}, "subresources": {"status": {}}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural(kind)}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural(kind)},
            "scope": "Namespaced" if namespace else "Cluster",
            "versions": [version],
        },
    }


def install(api, life, functions):
    simulation, _ = next(life.simulations(functions))
    for found in simulation.state.observed.values():
        if identity(found).group not in BUILT_IN:
            api.apply(definition(found))
    api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": f"model-{life.name}"}})
    api.apply(life.xrd)
    api.apply(life.composition)


@pytest.fixture(scope="module")
def lives(cluster, tmp_path_factory):
    """By example: its simulations, and the future result of `live`. All run side by side."""
    api, folder = Api(cluster), tmp_path_factory.mktemp("examples")
    examples = [Life(name, folder) for name in LIVES]
    with (
        runners.functions(Config(), 60) as functions,
        ThreadPoolExecutor(len(LIVES)) as threads,
    ):
        for life in examples:
            install(api, life, functions)
        started = {}
        for life in examples:
            # Generated names come from the XR's uid.
            life.xr["metadata"]["uid"] = api.apply(life.xr)["metadata"]["uid"]
            simulations = list(life.simulations(functions))
            chapters = [(objects, states_of_rest(each)) for each, objects in simulations]
            started[life.name] = simulations, chapters, threads.submit(live, api, chapters)
        yield started


@pytest.mark.parametrize("example", LIVES)
def test_the_cluster_does_what_the_simulation_says(lives, example):
    simulations, chapters, future = lives[example]
    batches = future.result()
    for (simulation, _), (_, rests) in zip(simulations, chapters, strict=True):
        end = rests[-1][0]
        assert simulation.settled
        assert comparable(end.xr) == comparable(simulation.xr)
        assert list(map(comparable, end.observed.values())) == [
            comparable(simulation.state.observed[key]) for key in end.observed
        ]
        assert end.observed.keys() == simulation.state.observed.keys()

    last = simulations[-1][0]
    named = [[last.rounds[-1].path_of(key) for key in batch] for batch in batches]
    assert sorted(itertools.chain(*named)) == sorted(last.created)
    rounds = [[last.created[name] for name in batch] for batch in named]
    assert all(max(one) < min(other) for one, other in itertools.pairwise(rounds))
