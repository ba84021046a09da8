"""Crossplane's own controller composes through the server, over mTLS."""

import base64
import itertools
from dataclasses import dataclass

import pytest

from tests.e2e.kubernetes import Cluster, condition
from tests.e2e.programs import ROOT, eventually, read_yaml

MANIFESTS = ROOT / "tests/e2e/manifests"
READY = [{"type": "Ready", "status": "True", "reason": "Available"}]
NUMBERS = itertools.count(1)


@dataclass(frozen=True)
class Stack:
    """One XR, alone in its namespace, with a Composition of its own. Both have its name."""

    cluster: Cluster
    name: str

    def compose(self, edit=lambda template: template):
        [composition] = read_yaml(MANIFESTS / "stack.yaml")
        composition["metadata"]["name"] = self.name
        step_input = composition["spec"]["pipeline"][0]["input"]
        step_input["inline"] = edit(step_input["inline"])
        self.cluster.apply(composition)

    def get(self, kind, name):
        return self.cluster.get(kind, name, self.name)

    def parts(self):
        return {part["metadata"]["name"]: part for part in self.cluster.list("parts", self.name)}

    def patch(self, kind, name, **patch):
        self.cluster.patch(kind, name, patch, self.name)

    def wait(self, type, status="True", saying=""):
        return self.cluster.wait("stack", self.name, type, status, self.name, saying)

    def provide(self, part, **status):
        eventually(lambda: self.get("part", part))
        self.patch("part", part, status={"conditions": READY, **status})

    def waiting_for(self, text):
        self.wait("ResourcesWaiting", saying=text)


@pytest.fixture(scope="module", autouse=True)
def definitions(cluster):
    cluster.establish(*read_yaml(MANIFESTS / "provider.yaml"), *read_yaml(MANIFESTS / "xrds.yaml"))


@pytest.fixture
def new(cluster):
    stack = Stack(cluster, f"stack-{next(NUMBERS)}")
    cluster.kubectl("create", "namespace", stack.name)
    stack.compose()
    cluster.apply(
        {
            "apiVersion": "e2e.example.org/v1",
            "kind": "Stack",
            "metadata": {"name": stack.name, "namespace": stack.name},
            "spec": {"crossplane": {"compositionRef": {"name": stack.name}}},
        }
    )
    stack.wait("Synced")
    return stack


@pytest.fixture
def ready(new):
    new.provide("network", id="net-1")
    new.provide("subnet")
    new.provide("monitor")
    new.wait("Ready")
    return new


def content(resource):
    """What must not change. A new uid would mean that it was deleted and created again."""
    metadata = resource["metadata"]
    kept = ("uid", "generation", "deletionTimestamp", "labels", "annotations", "ownerReferences")
    return [metadata.get(key) for key in kept], resource.get("spec"), resource.get("data")


def test_resources_appear_in_order_and_then_the_xr_turns_ready(new):
    new.waiting_for("the network's ID")
    assert set(new.parts()) == {"network"}
    assert new.get("secret", "access") is None

    # All that exists is now ready, so only the function keeps the XR from being so.
    new.provide("network")
    new.patch("stack", new.name, spec={"size": "large"})
    eventually(lambda: new.get("part", "network")["spec"]["size"] == "large")
    edited = new.get("stack", new.name)["metadata"]["generation"]
    eventually(lambda: new.wait("Synced")["observedGeneration"] >= edited)
    assert condition(new.get("stack", new.name), "Ready")["status"] == "False"

    new.provide("network", id="net-1")
    eventually(lambda: new.get("stack", new.name)["status"].get("networkId") == "net-1")
    new.waiting_for("monitor")
    assert set(new.parts()) == {"network", "subnet"}
    assert new.parts()["subnet"]["spec"]["networkId"] == "net-1"

    new.provide("subnet")
    new.provide("monitor")
    new.wait("Ready")
    assert condition(new.get("stack", new.name), "ResourcesWaiting").get("status") != "True"
    for part in new.parts().values():
        assert not any("ytt" in key for key in part["metadata"]["annotations"])


def test_a_dependency_that_fails_later_deletes_nothing(ready):
    before = content(ready.get("part", "monitor"))
    ready.patch("part", "subnet", status={"conditions": []})
    ready.wait("Ready", "False")
    assert content(ready.get("part", "monitor")) == before


def test_a_change_to_the_xr_updates_and_deletes_resources(ready):
    ready.patch("stack", ready.name, spec={"size": "large", "monitored": False})
    eventually(lambda: ready.get("part", "subnet")["spec"]["size"] == "large")
    eventually(lambda: ready.get("part", "monitor") is None)


def test_a_patch_object_reaches_the_resources_until_it_is_deleted(new):
    def zone_becomes(zone):
        eventually(lambda: new.get("part", "network")["spec"]["zone"] == zone)

    labels = {"example.org/patches": "stack"}
    metadata = {"name": "zone", "namespace": new.name, "labels": labels}
    zone_becomes("a")
    for zone in "bc":
        data = {"values": f"zone: {zone}"}
        new.cluster.apply(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        )
        zone_becomes(zone)
    new.cluster.kubectl("delete", "configmap", "zone", "-n", new.name)
    zone_becomes("a")


def test_hold_keeps_the_fields_while_a_status_field_is_missing(ready):
    def held():
        return content(ready.get("part", "subnet")), content(ready.get("secret", "access"))

    ready.patch("part", "subnet", spec={"lateInitialized": "by the provider"})
    before = held()
    ready.patch("part", "network", status={"id": None})
    ready.waiting_for("the network's ID")
    ready.wait("Ready", "False")
    # A second pass works from the managedFields that the first one left.
    ready.patch("stack", ready.name, spec={"size": "large"})
    eventually(lambda: ready.get("part", "network")["spec"]["size"] == "large")
    ready.patch("stack", ready.name, spec={"size": "small"})
    eventually(lambda: ready.get("part", "network")["spec"]["size"] == "small")
    assert held() == before
    ready.wait("Synced")
    managers = ready.get("part", "subnet")["metadata"]["managedFields"]
    [owner] = [m["manager"] for m in managers if "f:lateInitialized" in str(m["fieldsV1"])]
    assert "crossplane" not in owner

    ready.patch("part", "network", status={"id": "net-2"})
    ready.wait("Ready")
    assert ready.get("part", "subnet")["spec"]["hosts"] == ["net-2.internal"]
    assert base64.b64decode(ready.get("secret", "access")["data"]["network"]) == b"net-2"


def test_a_broken_template_deletes_nothing_and_shows_its_line(ready):
    before = {name: content(part) for name, part in ready.parts().items()}
    ready.compose(lambda template: template.replace("data.values.zone", "data.values.zoen"))
    assert "inline.yml:12" in ready.wait("Synced", "False", saying="zoen")["message"]
    assert {name: content(part) for name, part in ready.parts().items()} == before
    assert len(before) == 3

    ready.compose()
    ready.wait("Synced")


def test_a_value_that_fails_validation_is_named_on_the_xr(new):
    new.patch("stack", new.name, spec={"size": "huge"})
    new.wait("Synced", "False", saying="spec.size")
    assert new.get("part", "network")["spec"]["size"] == "small"


def test_a_claim_gets_its_conditions_and_connection_details(cluster):
    cluster.apply(
        *read_yaml(MANIFESTS / "account.yaml"),
        {
            "apiVersion": "e2e.example.org/v1",
            "kind": "Account",
            "metadata": {"name": "billing", "namespace": "default"},
            "spec": {"user": "zoë", "writeConnectionSecretToRef": {"name": "billing"}},
        },
    )
    assert cluster.wait("account", "billing", "Opened")["reason"] == "Approved"
    data = eventually(lambda: (cluster.get("secret", "billing") or {}).get("data"))
    assert base64.b64decode(data["user"]).decode() == "zoë"


def test_the_example_operation_runs_when_its_watched_object_appears(cluster):
    example = ROOT / "example/operation"
    [watched] = read_yaml(example / "watched.yaml")
    cluster.apply(*read_yaml(example / "operation.yaml"), watched)
    backup = eventually(lambda: cluster.get("configmap", watched["metadata"]["name"] + "-backup"))
    assert backup["data"] == watched["data"]
    name = cluster.list("operations")[0]["metadata"]["name"]
    cluster.wait("operation", name, "Succeeded")
    [step] = cluster.get("operation", name)["status"]["pipeline"]
    assert step["output"] == {"keysCopied": len(watched["data"])}

    def operations():
        return {each["metadata"]["name"] for each in cluster.list("operations")}

    before = operations()
    cluster.kubectl("delete", "configmap", watched["metadata"]["name"])
    for name in eventually(lambda: operations() - before):
        cluster.wait("operation", name, "Succeeded")
    assert cluster.get("configmap", backup["metadata"]["name"])["data"] == watched["data"]
