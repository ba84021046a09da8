"""Single slips in example/flat-platform. `simulate --strict`, or one of its cases, catches each."""

import shutil
from pathlib import Path

import pytest

from tests.cli.authoring import ROOT, run
from tests.marks import every_fourth

SIMULATE = [
    *("simulate", "xr.yaml", "composition.yaml", "--strict", "--mount", "/templates=templates"),
    *("--xrd", "xrd.yaml", "--schemas", "crds"),
]

# Guards that are left out, and which a missing status does not need.
HARMLESS = {
    "a dropped needs": (
        "network.yml",
        '("gateway", needs={"the network\'s ID": network_id})',
        '("gateway")',
    ),
    "one of two needs dropped": (
        "cluster.yml",
        ', "its role": node_role',
        "",
    ),
    "a needs of the wrong value": (
        "database.yml",
        '"the firewall\'s ID": firewall_id',
        '"the firewall\'s ID": network_id',
    ),
    "a needs of only a list's first item": (
        "database.yml",
        'IDs": private_ids',
        'IDs": private_ids[0]',
    ),
    "depends_on in place of needs": (
        "cluster.yml",
        'needs={"the cluster\'s issuer": issuer}',
        'depends_on=["cluster"]',
    ),
    "a plain if on a status": (
        "network.yml",
        "if data.values.nat:",
        "if data.values.nat and gateway_id:",
    ),
    "a plain if on readiness": (
        "database.yml",
        "if data.values.database.enabled:",
        'if data.values.database.enabled and xp.ready("network"):',
    ),
    "a default that hides a lost status": (
        "cluster.yml",
        'id_of("role-cluster")',
        'id_of("role-cluster") or "unknown"',
    ),
    "a list without its unknown items": (
        "platform.star",
        "for zone in data.values.zones]",
        "for zone in data.values.zones if id_of(subnet_name(tier, zone))] or [None]",
    ),
}

# What is wrong: the template, its text, what was typed instead, and a part of the report.
SIMULATED = {
    "a misspelt path": (
        "cluster.yml",
        "status.atProvider.issuer",
        "status.atProvider.isuer",
        'did you mean "status.atProvider.issuer"',
    ),
    "a misspelt path for the XR's status": (
        "cluster.yml",
        "status.atProvider.endpoint",
        "status.atprovider.endpoint",
        'did you mean "status.atProvider.endpoint"',
    ),
    "a misspelt name in a read": (
        "network.yml",
        'id_of("gateway")',
        'id_of("gatway")',
        'did you mean "gateway"',
    ),
    "a misspelt name of a resource": (
        "database.yml",
        'annotations("firewall"',
        'annotations("firewal"',
        "stuck: ",
    ),
    "a misspelt name in depends_on": (
        "network.yml",
        '["routes-public"]',
        '["route-public"]',
        'did you mean "routes-public"',
    ),
    "a resource that needs itself": (
        "network.yml",
        'annotations("network")',
        'annotations("network", needs={"its ID": network_id})',
        "stuck: ",
    ),
    "two resources that need each other": (
        "network.yml",
        'needs={"a subnet\'s ID": public_ids[0]}',
        'needs={"a subnet\'s ID": public_ids[0], "its routes": id_of("routes-private")}',
        "stuck: ",
    ),
    "a list that keeps whichever items came first": (
        "cluster.yml",
        'subnet_ids("private"),',
        'xp.observed("cluster", "spec.forProvider.subnetIds")'
        ' or [each for each in subnet_ids("private") if each] or None,',
        "order-dependent: ",
    ),
    "a value that feeds on itself": (
        "cluster.yml",
        "nodes: #@ pool.nodes",
        'nodes: #@ (xp.observed("pool-" + pool.name, "spec.forProvider.nodes") or 0) + pool.nodes',
        "unsettled: ",
    ),
    "a status that feeds on itself": (
        "cluster.yml",
        'networkId: #@ id_of("network")',
        'networkId: #@ xp.xr.get("status", {}).get("networkId", "") + (id_of("network") or "")',
        "unsettled: ",
    ),
    "a misspelt field": (
        "cluster.yml",
        "    roleId: #@ node_role",
        "    roleID: #@ node_role",
        'did you mean "roleId"',
    ),
    "a field at the wrong depth": (
        "database.yml",
        "    storageGB:",
        "  storageGB:",
        "spec.storageGB",
    ),
    "a number for a string": ("cluster.yml", '"1.33"', "1.33", "spec.forProvider.version"),
    "a value that the API lacks": ("network.yml", "type: NAT", "type: Nat", 'did you mean "NAT"'),
    "a version that the API lacks": (
        "database.yml",
        "v1\nkind: Firewall",
        "v1beta1\nkind: Firewall",
        "v1beta1",
    ),
    "a misspelt field of a built-in kind": (
        "database.yml",
        "stringData:",
        "stringdata:",
        'did you mean "stringData"',
    ),
    "a misspelt field of the XR's status": (
        "cluster.yml",
        "  endpoint: #@",
        "  endPoint: #@",
        'did you mean "endpoint"',
    ),
    "a misspelt status": ("cluster.yml", "status:\n", "stauts:\n", "ignored-field: "),
    "code without its space": (
        "network.yml",
        "cidr: #@ data.values.cidr",
        "cidr: #@data.values.cidr",
        "unknown-annotation: ",
    ),
    "a loop that leaves its variable out of the name": (
        "cluster.yml",
        '"role-" + user',
        '"role"',
        '"role"',
    ),
}

# These are sound, but are not what was meant. The name of a case comes before the report.
TESTED = {
    "a loop index in a name": (
        "cluster.yml",
        '"pool-" + pool.name',
        '"pool-" + str([p.name for p in data.values.pools].index(pool.name))',
        "shrink",
        '"pool-1"',
    ),
    "a loop index in a range": (
        "network.yml",
        '"abc".index(zone)',
        "data.values.zones.index(zone)",
        "shrink",
        "spec.forProvider.cidr (templates/network.yml:27)",
    ),
    "the other resource's ID": (
        "network.yml",
        "gatewayId: #@ nat_id",
        "gatewayId: #@ nat_id and gateway_id",
        "routes",
        'got:      "gateway.status.atProvider.id"',
    ),
    "the other tier's subnets": (
        "cluster.yml",
        'subnet_ids("private")',
        'subnet_ids("public")',
        "cluster",
        'resource "cluster": spec.forProvider.subnetIds[0]',
    ),
    "a condition turned round": (
        "database.yml",
        'size == "large"',
        'size != "large"',
        "grow",
        "expected: 20\n      got:      500",
    ),
    "a condition that is always true": (
        "network.yml",
        "if data.values.nat:",
        "if data.values.nat != None:",
        "minimal",
        'resource "nat" should be absent',
    ),
    "a dropped depends_on": (
        "network.yml",
        'depends_on=["routes-public"], ',
        "",
        "new",
        'order: "routes-public" before "nat"',
    ),
    "a misspelt connection detail": (
        "database.yml",
        'get("password")',
        'get("pasword")',
        "new",
        "waiting for the password",
    ),
}


@pytest.fixture(autouse=True)
def platform(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "example/flat-platform", tmp_path / "platform"))


def slip(file, old, new, report=""):
    if not report.startswith("order-dependent"):  # That search takes more than half of the time.
        with Path("composition.yaml").open("a") as composition:
            composition.write("      checks: {allow: [order-dependent]}\n")
    path = Path("templates", file)
    text = path.read_text()
    assert text.count(old) == 1
    path.write_text(text.replace(old, new))


def test_the_sound_example_has_no_finding():
    result = run(*SIMULATE)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout.endswith("after 6 rounds: 18 resources, the XR is ready, no findings.\n")


@pytest.mark.slow
@pytest.mark.parametrize(("file", "old", "new"), HARMLESS.values(), ids=HARMLESS)
def test_a_missing_guard_loses_nothing(file, old, new):
    slip(file, old, new)
    assert "18 resources, the XR is ready" in (result := run(*SIMULATE)).stdout
    assert "lost-status" not in result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "report"), every_fourth(*SIMULATED.values()), ids=SIMULATED
)
def test_simulate_catches_a_slip(file, old, new, report):
    slip(file, old, new, report)
    result = run(*SIMULATE)
    assert result.exit_code == 1
    assert report in result.stderr


@pytest.mark.parametrize(
    ("file", "old", "new", "case", "report"), every_fourth(*TESTED.values()), ids=TESTED
)
def test_a_case_catches_a_slip(file, old, new, case, report):
    slip(file, old, new)
    result = run("test", f"tests/{case}.test.yaml")
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "0 passed, 1 failed")
    assert report in result.stdout
