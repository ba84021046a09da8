"""example/platform on the real Crossplane: its creation, an edit at each level, and its deletion.

Each step is held to `simulate`, and each edit and the deletion to `plan` too.
"""

import json
import shutil
import time

import pytest

from function.compose import Config
from function.kube.objects import copied, field, identity
from function.local import runners
from function.local.scenario import Provider, Scenario
from function.local.simulation import simulate, wiring
from function.manifests.reader import read_objects
from tests.e2e.kubernetes import condition
from tests.e2e.programs import FUNCTION_YTT, ROOT, eventually, output

HOME = "tree"
KEY, EXTERNAL_NAME = "crossplane.io/composition-resource-name", "crossplane.io/external-name"
KINDS = {
    "platform.tree.example.org/v1": ["Platform", "Network", "App", "Database"],
    "cloud.tree.example.org/v1": ["VPC", "Subnet", "Cluster", "Instance"],
    "helm.tree.example.org/v1": ["Release", "ProviderConfig"],
    "protection.crossplane.io/v1beta1": ["Usage"],
    "v1": ["Secret"],
}
MANAGED = {"VPC", "Subnet", "Cluster", "Instance", "Release"}
LEAVES = "network/vpc network/subnet-a network/subnet-b cluster app/release app/database/instance"
LOGS = """\
        ---
        apiVersion: cloud.tree.example.org/v1
        kind: Instance
        metadata:
          annotations: #@ xp.annotations("logs", external_name=%s)
        spec:
          deletionPolicy: %s
          forProvider: {engine: postgres}
"""


def reported(name, kind):
    return {"atProvider": {"id": f"id-{name}"} | ({"address": "db"} if kind == "Instance" else {})}


class Tree:
    """The objects in the cluster, and a provider that acts only when it is told to."""

    def __init__(self, cluster):
        self._client = cluster.client()
        self.cloud = set()

    def url(self, api_version, kind):
        return f"/api{'s' * ('/' in api_version)}/{api_version}/namespaces/{HOME}/{kind.lower()}s"

    def patch(self, found, patch, suffix=""):
        url = f"{self.url(found['apiVersion'], found['kind'])}/{identity(found).name}{suffix}"
        headers = {"Content-Type": "application/merge-patch+json"}
        answer = self._client.patch(url, content=json.dumps(patch), headers=headers)
        assert answer.status_code in (200, 404), answer.text

    def listed(self):
        return [
            each | {"apiVersion": api_version, "kind": kind}
            for api_version, kinds in KINDS.items()
            for kind in kinds
            for each in self._client.get(self.url(api_version, kind)).json()["items"]
        ]

    def objects(self):
        """By path. The XR's is empty."""
        listed = self.listed()
        by_uid = {each["metadata"]["uid"]: each for each in listed}

        def path(found):
            owners = [
                it for it in found["metadata"].get("ownerReferences", ()) if it.get("controller")
            ]
            above = path(by_uid[owners[0]["uid"]]) if owners else ""
            return f"{above}/{field(found, 'metadata', 'annotations', KEY) or ''}".strip("/")

        return {path(each): each for each in listed if path(each) or each["kind"] == "Platform"}

    def provide(self):
        objects = self.objects()
        for path, found in objects.items():
            if field(found, "metadata", "deletionTimestamp"):
                self.release(found)
            elif found["kind"] in (*MANAGED, "ProviderConfig") and "status" not in found:
                self.patch(found, {"metadata": {"finalizers": ["example.org/provider"]}})
                if found["kind"] in MANAGED and self._resolve(found, objects.values()):
                    self._create(path.rpartition("/")[2], found)

    def release(self, found):
        if "example.org/provider" in found["metadata"].get("finalizers", ()):
            if found["spec"].get("deletionPolicy") != "Orphan":
                self.cloud.discard(field(found, "metadata", "annotations", EXTERNAL_NAME))
            self.patch(found, {"metadata": {"finalizers": None}})

    def _resolve(self, found, objects):
        for stem, kind in ("vpcId", "VPC"), ("subnetId", "Subnet"):
            if selector := found["spec"]["forProvider"].get(f"{stem}Selector"):
                wanted = selector.get("matchLabels", {}).items()
                matches = [it for it in objects if it["kind"] == kind and "status" in it]
                matches = [it for it in matches if wanted <= it["metadata"]["labels"].items()]
                if not matches:
                    return False
                fields = {f"{stem}Ref": {"name": identity(matches[0]).name}}
                fields[stem] = matches[0]["status"]["atProvider"]["id"]
                self.patch(found, {"spec": {"forProvider": fields}})
        return True

    def _create(self, name, found):
        given = field(found, "metadata", "annotations", EXTERNAL_NAME)
        assert given is None or given in self.cloud, "there is nothing of that name to import"
        self.cloud.add(f"id-{name}")
        self.patch(found, {"metadata": {"annotations": {EXTERNAL_NAME: f"id-{name}"}}})
        if secret := field(found, "spec", "writeConnectionSecretToRef", "name"):
            body = {"metadata": {"name": secret}, "stringData": {"password": "hunter22"}}
            self._client.post(self.url("v1", "Secret"), json=body)
        ready = {"type": "Ready", "status": "True", "reason": "Available"}
        ready["lastTransitionTime"] = "2024-01-01T00:00:00Z"
        status = reported(name, found["kind"]) | {"conditions": [ready]}
        self.patch(found, {"status": status}, "/status")


def view(objects):
    """What both sides must agree on. Names that come from a uid give way to paths."""
    names = {identity(found).name: f"<{path}>" for path, found in objects.items()}
    seen = {}
    for path, found in objects.items():
        spec = {k: v for k, v in found.get("spec", {}).items() if k != "crossplane"}
        status = {k: v for k, v in found.get("status", {}).items() if k != "conditions"}
        text = json.dumps({"spec": spec, "status": status, "data": found.get("data")})
        for name in sorted(names.keys() - {"shop"}, key=len, reverse=True):
            text = text.replace(name, names[name])
        seen[path] = json.loads(text) | {"ready": condition(found, "Ready").get("status")}
    return seen


def leaves(value, path=""):
    if not isinstance(value, dict):
        return {path: value}
    return {
        k: v for key in value for k, v in leaves(value[key], f"{path}.{key}".lstrip(".")).items()
    }


def happened(before, after):
    """The deletions, the creations, and each changed field of a spec or of an XR's status."""
    there = {p: it for p, it in after.items() if not field(it, "metadata", "deletionTimestamp")}
    found = {("delete", path) for path in before.keys() - there.keys()}
    found |= {("create", path) for path in there.keys() - before.keys()}
    for path in before.keys() & there.keys():
        old, new = (leaves(view({path: each[path]})[path]) for each in (before, there))
        found |= {
            (path, key, json.dumps(new.get(key)))
            for key in old.keys() | new.keys()
            if old.get(key) != new.get(key) and key != "ready"
        }
    return found


def promised(report):
    found = set()
    for xr in report["xrs"]:
        for change in xr["changes"]:
            name = "" if change["name"] == "(status)" else change["name"]
            path = f"{xr.get('path', '')}/{name}".strip("/")
            if change["action"] in ("create", "delete", "unknown"):
                found.add((change["action"], path))
            else:
                found |= {(path, it["path"], json.dumps(it["to"])) for it in change["fields"]}
    return found


def at_rest(check):
    eventually(check)
    time.sleep(1)
    eventually(check)


class Life:
    def __init__(self, cluster, folder, functions):
        self.cluster, self.folder, self.tree = cluster, folder, Tree(cluster)
        for file in folder.rglob("*.yaml"):
            text = file.read_text().replace(".example.org", ".tree.example.org")
            file.write_text(text.replace("namespace: default", f"namespace: {HOME}"))
        everything = [it for name in ("crds.yaml", "xrd.yaml", "apis") for it in self.read(name)]
        cluster.kubectl("create", "namespace", HOME)
        everything = copied(everything)
        cluster.establish(*(it for it in everything if it["kind"] != "Composition"))
        cluster.apply(*(it for it in everything if it["kind"] == "Composition"))
        cluster.apply(*copied([*self.read("composition.yaml"), *self.read("xr.yaml")]))
        providers = {}
        for path in *LEAVES.split(), "logs", "network/logs":
            name = path.rpartition("/")[2]
            status = reported(name, "Instance" if name in ("instance", "logs") else "")
            providers[path] = Provider(status=status, connectionDetails={"password": "hunter22"})
        scenario = Scenario(
            *map(self.read, ("xr.yaml", "composition.yaml")),
            xrd=self.read("xrd.yaml"),
            compositions=self.read("apis"),
            schemas=[folder / "crds.yaml"],
            providers=providers,
        )
        self.simulation = simulate(scenario, functions, checks=False)
        self.settle()

    def read(self, name):
        return read_objects(self.folder / name)

    def settle(self):
        expected = view({"": self.simulation.xr} | self.simulation.resources)

        def agrees():
            self.tree.provide()
            assert view(self.tree.objects()) == expected
            return True

        at_rest(agrees)

    def plan(self, *arguments):
        command = FUNCTION_YTT, "plan", *arguments, "--output=json", f"--namespace={HOME}"
        environment = {"KUBECONFIG": str(self.cluster.kubeconfig), "HOME": str(self.folder)}
        return json.loads(output(*command, env=environment, cwd=self.folder))

    def edit(self, *edits):
        """Each is a file, a text in it and the next text. Gives the plan."""
        for name, old, new in edits:
            text = (self.folder / name).read_text()
            assert text.count(old) == 1
            (self.folder / name).write_text(text.replace(old, new))
        names = [name for name, _, _ in edits]
        report, before = self.plan(*names), self.tree.objects()
        edited = [it for name in names for it in self.read(name) if it["kind"] == "Composition"]
        self.cluster.apply(*copied(edited))

        def agrees():
            assert happened(before, self.tree.objects()) == promised(report)
            return True

        at_rest(agrees)
        self.simulation = self.simulation.then(
            composition=self.read("composition.yaml"), compositions=self.read("apis")
        )
        self.settle()
        return report


@pytest.fixture(scope="module")
def life(cluster, tmp_path_factory):
    folder = shutil.copytree(ROOT / "example/platform", tmp_path_factory.mktemp("tree") / "it")
    with runners.functions(Config(), 60) as functions:
        yield Life(cluster, folder, functions)


def test_it_is_created_as_simulated(life):
    assert life.simulation.ready and set(LEAVES.split()) < life.tree.objects().keys()


def test_an_edit_at_the_top_deletes_a_leaf(life):
    edit = "composition.yaml", "zones: #@ data.values.zones\n", "zones: #@ data.values.zones[:1]\n"
    assert ("delete", "network/subnet-b") in promised(life.edit(edit))


def test_an_edit_in_the_middle_reaches_the_lowest_level(life):
    report = life.edit(("apis/app.yaml", '"large" else None', '"large" else 50'))
    assert ("app/database/instance", "spec.forProvider.storageGB", "50") in promised(report)


def test_an_edit_at_the_lowest_level_reaches_the_top(life):
    edit = "apis/database.yaml", '"status.atProvider.address")', '"status.atProvider.id")'
    assert ("", "status.databaseHost", '"id-instance"') in promised(life.edit(edit))


def test_the_recipe_moves_a_resource_into_a_child_and_keeps_it_in_the_cloud(life):
    top, child = "composition.yaml", "apis/network.yaml"
    load = '"xp")\n'
    first, orphan = LOGS % ("None", "Delete"), LOGS % ("None", "Orphan")
    life.edit((top, load, load + first))
    life.edit((top, first, orphan))
    report = life.edit((top, orphan, ""), (child, load, load + LOGS % ('"id-logs"', "Delete")))
    changes = [it for xr in report["xrs"] for it in xr["changes"] if it["action"] == "delete"]
    assert [(it["name"], it["cloud"]) for it in changes] == [("logs", "stays")]
    assert "id-logs" in life.tree.cloud and "network/logs" in life.tree.objects()


def test_it_is_torn_down_in_the_simulated_order(life):
    tree, before = life.tree, life.tree.objects()
    deletion = wiring.delete(life.simulation.run)
    deleted = {("delete", path) for path in before if path}
    assert promised(life.plan(f"--delete=Platform/{HOME}/shop")) == deleted
    assert ({("delete", path) for path in deletion.deleted}, deletion.findings) == (deleted, [])
    paths = {found["metadata"]["uid"]: path for path, found in before.items()}
    turns = {
        deletion.paths[it]: turn
        for it, turn in deletion.teardown.turns.items()
        if it.kind in (*MANAGED, "ProviderConfig")
    }

    def terminating():
        listed = [each for each in tree.listed() if each["metadata"]["uid"] in paths]
        for usage in (each for each in listed if each["kind"] == "Usage"):
            # Left alone, Crossplane looks at a Usage's user every 30 seconds.
            tree.patch(usage, {"metadata": {"annotations": {"at": str(time.time())}}})
        return {
            paths[each["metadata"]["uid"]]: each
            for each in listed
            if paths[each["metadata"]["uid"]] in turns and "deletionTimestamp" in each["metadata"]
        }

    life.cluster.kubectl("delete", "platforms.platform.tree.example.org/shop", "-n", HOME)
    for turn in sorted(set(turns.values())):
        expected = {path for path in turns if turns[path] == turn}
        at_rest(lambda: terminating().keys() == expected)  # noqa: B023
        for found in terminating().values():
            tree.release(found)
    eventually(lambda: not any(each["metadata"]["uid"] in paths for each in tree.listed()))
    assert tree.cloud == {"id-instance"}
