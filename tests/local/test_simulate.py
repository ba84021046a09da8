"""The story, the providers that are played, and the command's flags."""

import base64
import os
import pty
import subprocess
import sys

import pytest

from function.compose.observed.readiness import is_ready
from function.local.simulation.providers import ready_status
from function.local.state import to_struct
from tests.cli.authoring import ROOT, config_map, folder, run, write  # noqa: F401
from tests.local.simulating import (
    ID,
    OWN_STATUS,
    compose,
    crd,
    end_state,
    findings,
    needing,
    part,
    simulate,
    xr_status,
)
from tests.server.running import Server

CHAIN = part("vpc"), needing("subnet"), part("nat", guards='depends_on=["subnet"]')
DATABASE = part("db", "writeConnectionSecretToRef: {name: db, namespace: default}")
PASSWORD = 'xp.connection("db").get("password")'


def test_it_tells_what_each_round_creates_and_what_waits():
    compose(*CHAIN, xr_status(f"vpcId: #@ {ID}"))
    result = simulate()
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == (
        """\
Round 1
  create  vpc (Part)
  wait    nat: waiting for subnet
  wait    subnet: waiting for a value
Round 2
  create  subnet (Part)
  update  the XR: status.vpcId
Round 3
  create  nat (Part)
Round 4
  ready   the XR

Settled after 4 rounds: 3 resources, the XR is ready, no findings.
"""
    )


def test_the_same_input_gives_the_same_output_in_another_process():
    compose(*CHAIN, OWN_STATUS)
    command = [
        sys.executable,
        "-m",
        "function",
        "simulate",
        "xr.yaml",
        "composition.yaml",
        "--yaml",
    ]
    other = subprocess.run(command, capture_output=True, text=True, timeout=60)
    ours = simulate("--yaml")
    assert "lost-status" in ours.stderr
    assert (other.stdout, other.stderr) == (ours.stdout, ours.stderr)


def test_progress_shows_on_a_terminal_only():
    compose(*CHAIN)
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "function", "simulate", "xr.yaml", "composition.yaml"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=theirs, timeout=60, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert "Round 3" in shown and "Trying other orders" in shown and shown.endswith("\r\x1b[K")
    assert simulate().stderr == ""


def test_the_graph_has_the_rounds_and_both_kinds_of_dependency():
    compose(*CHAIN, part('"a\\"b"', guards='needs={"never": None}'))
    assert simulate("--graph").stdout == (
        """\
flowchart LR
  subgraph round1["Round 1"]
    r1["vpc"]
  end
  subgraph round2["Round 2"]
    r2["subnet"]
  end
  subgraph round3["Round 3"]
    r3["nat"]
  end
  subgraph waiting["Waiting"]
    r4["a#34;b"]
  end
  r2 --> r3
  r1 -.-> r2
"""
    )


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (ID, "vpc.status.atProvider.id"),
        ('xp.observed("vpc", "status.zones[1].id")', "vpc.status.zones[1].id"),
        ('xp.get(xp.observed("vpc"), "status.a.b")', "vpc.status.a.b"),
        ('(xp.observed("vpc", "status.net") or {}).get("id")', "vpc.status.net.id"),
        ('xp.observed("vpc", "status.atProvider", {}).get("id")', "vpc.status.atProvider.id"),
        ('[z for z in xp.observed("vpc", "status.zones", [])] or None', ["vpc.status.zones[0]"]),
        ('xp.observed("vpc", "status.n") and xp.observed("vpc", "status.n") + 1', 2),
        ('[z["id"] for z in xp.observed("vpc", "status.z", [])] or None', ["vpc.status.z[0].id"]),
        ('xp.observed("vpc", "status.atProvider")', {"placeholder": "vpc.status.atProvider"}),
        ('xp.observed("vpc", "status.observedGeneration")', 1),
        (f"{ID} and base64.decode({ID})", "vpc.status.atProvider.id"),
        (f"{ID} and xp.cidr_subnet({ID}, 8, 1)", "10.0.1.0/24"),
        (
            'xp.observed("vpc", "metadata.annotations[crossplane.io/external-name]")',
            "vpc.external-name",
        ),
    ],
)
def test_a_placeholder_has_the_shape_that_the_template_needs(value, expected):
    compose('#@ load("@ytt:base64", "base64")\n', part("vpc"), needing("subnet", value))
    assert end_state()["subnet"]["spec"]["value"] == expected


def test_a_placeholder_that_names_an_object_is_a_valid_name():
    compose(part("vpc"), needing("subnet").replace("metadata:", f"metadata:\n  name: #@ {ID}"))
    assert end_state()["subnet"]["metadata"]["name"] == "vpc-status-atprovider-id"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('db["user"] if db else None', "db.connectionDetails.user"),
        (
            '"{user}@{host}".format(**db) if "host" in db else None',
            "db.connectionDetails.user@db.connectionDetails.host",
        ),
        ("db or None", {"placeholder": "db.connectionDetails"}),
    ],
)
def test_connection_details_have_the_keys_that_the_template_needs(value, expected):
    compose('#@ db = xp.connection("db")\n', DATABASE, needing("app", value))
    assert end_state()["app"]["spec"]["value"] == expected


def test_the_story_tells_a_warning_and_a_condition_once():
    meta = "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\n"
    warning = meta + "kind: Results\nresults:\n- {severity: Warning, message: careful}\n"
    condition = meta + "kind: ClaimConditions\nconditions:\n"
    compose(*CHAIN, warning, condition + "- {type: Open, status: 'True', reason: Approved}\n")
    story = simulate().stdout
    assert story.count("  warning careful\n") == story.count("the XR: Open is True (Approved)") == 1


def test_a_template_never_sees_a_ready_resource_without_its_status():
    value = 'xp.observed("vpc")["status"]["atProvider"]["id"] if xp.ready("vpc") else None'
    compose(part("vpc"), needing("subnet", value))
    assert "fatal" not in simulate().stdout
    assert end_state()["subnet"]["spec"]["value"] == "vpc.status.atProvider.id"


def test_a_fatal_result_that_a_placeholder_may_have_caused_says_so():
    compose(part("vpc"), needing("subnet", f'{ID} and {ID}.split(":")[4]'))
    result = simulate()
    assert result.exit_code == 1
    assert "Stopped by a Fatal result: 1 resource" in result.stdout
    assert "given placeholders (vpc.status.atProvider.id)" in result.stderr
    providers = "vpc: {status: {atProvider: {id: 'a:b:c:d:e'}}}"
    assert end_state(providers=providers)["subnet"]["spec"]["value"] == "e"


def test_a_deliberate_failure_is_not_explained_away_by_another_shape():
    compose(part("vpc"), f'#@ if {ID}:\n#@   fail("a string that I dislike")\n#@ end\n')
    assert "a string that I dislike" in simulate().stderr


def test_an_entry_by_name_beats_a_glob_field_by_field():
    compose(part("a-1"), part("a-2"), part("b"))
    state = end_state(providers="a-2: {ready: true}\n'a-*': {ready: false, status: {zone: x}}")
    ready = {name: state[name]["status"]["conditions"][0]["status"] for name in ("a-1", "a-2", "b")}
    assert ready == {"a-1": "False", "a-2": "True", "b": "True"}
    assert [state[name]["status"].get("zone") for name in ready] == ["x", "x", None]


@pytest.mark.parametrize(
    ("providers", "message"),
    [
        ("vcp: {}", 'providers.yaml:1: no resource is named "vcp"'),
        ("vpc: {redy: false}", 'providers.yaml:1: unknown field redy (did you mean "ready"?)'),
        ("\nvpc: ready", "providers.yaml:2: vpc must be a map"),
        ("- vpc", "providers.yaml: expected a map"),
        ("vpc: {connectionDetails: {port: 5432}}", "must be a string"),
    ],
)
def test_a_mistake_in_the_providers_is_an_error(providers, message):
    compose(part("vpc"))
    result = simulate(providers=providers)
    assert (result.exit_code, message in result.stderr) == (1, True), result.output


def test_connection_details_come_from_the_providers_a_secret_or_a_placeholder():
    compose(DATABASE, needing("app", PASSWORD))
    given = end_state(providers="db: {connectionDetails: {password: secret}}")
    assert given["app"]["spec"]["value"] == "secret"
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, "
    write("secret.yaml", secret + "stringData: {password: stored}}")
    assert end_state("--connection-secrets=secret.yaml")["app"]["spec"]["value"] == "stored"
    assert end_state()["app"]["spec"]["value"] == "db.connectionDetails.password"


def test_connection_details_need_a_secret_to_be_written_to():
    compose(part("db"), needing("app", PASSWORD))
    (found,) = findings(providers="db: {connectionDetails: {password: secret}}")
    assert "give db a spec.writeConnectionSecretToRef" in found


@pytest.mark.parametrize(
    ("api_version", "kind", "spec"),
    [
        *(
            ("apps/v1", kind, {"replicas": 3})
            for kind in ("Deployment", "StatefulSet", "ReplicaSet")
        ),
        *(("v1", kind, {}) for kind in ("Pod", "PersistentVolumeClaim", "Namespace", "ConfigMap")),
        ("apps/v1", "DaemonSet", {}),
        ("batch/v1", "Job", {}),
        ("v1", "Service", {"type": "LoadBalancer"}),
        ("networking.k8s.io/v1", "Ingress", {}),
        ("batch/v1", "CronJob", {}),
        ("v1", "Pod", {"restartPolicy": "Never"}),
        ("policy/v1", "PodDisruptionBudget", {}),
        ("autoscaling/v2", "HorizontalPodAutoscaler", {}),
        ("apiextensions.k8s.io/v1", "CustomResourceDefinition", {}),
    ],
)
def test_a_built_in_kind_turns_ready_by_its_own_status(api_version, kind, spec):
    found = {"apiVersion": api_version, "kind": kind, "metadata": {"generation": 2}, "spec": spec}
    assert is_ready(to_struct(found | {"status": ready_status(found, "it")}))


def test_a_config_map_never_gets_the_ready_condition_that_a_template_waits_for():
    value = 'xp.condition("cm", "Ready")["status"] == "True" or None'
    compose(config_map(name="cm"), needing("app", value))
    assert "stuck: app is held: waiting for a value, and status.conditions of cm" in findings()[-1]


def test_it_says_why_the_xr_is_not_ready():
    compose(part("vpc"), more="")
    assert "No step marks vpc ready; set autoReady: true" in simulate().stdout
    assert "Not ready: vpc." in simulate(providers="vpc: {ready: false}").stdout


def test_it_goes_on_from_its_own_end_state():
    compose(*CHAIN, part("old", "size: small"))
    write("before.yaml", simulate("--yaml").stdout)
    assert "create" not in simulate("-o", "before.yaml").stdout
    compose(*CHAIN[:2], part("old", "zone: a"))
    story = simulate("-o", "before.yaml").stdout
    assert "  delete  nat (Part)\n  update  old: spec.size, spec.zone\n" in story


def test_a_secret_is_stored_as_the_api_server_stores_it():
    secret = part("s", kind="Secret", api_version="v1").replace("spec: {}", "stringData: {a: é}")
    compose(secret, needing("app", 'xp.observed("s", "data.a")'))
    assert end_state()["app"]["spec"]["value"] == base64.b64encode("é".encode()).decode()


def test_requirements_find_what_the_xr_has_composed():
    labelled = part("vpc").replace("metadata:", "metadata:\n  labels: {use: me}")
    wanted = (
        "{apiVersion: cloud.example.org/v1, kind: Part, matchLabels: {use: me}, optional: true}"
    )
    compose(
        labelled,
        needing("app", 'len(xp.required("parts")) or None'),
        more=f"requirements: {{parts: {wanted}}}",
    )
    assert end_state()["app"]["spec"]["value"] == 1


def test_rounds_stops_early_and_finds_nothing_for_it():
    compose(*CHAIN)
    assert findings("--rounds=2") == []
    assert "Still changing after 2 rounds: 2 resources, 1 waiting" in simulate("--rounds=2").stdout


def test_the_official_ytt_gets_the_same_placeholders(ytt_binary):
    compose(*CHAIN[:2])
    assert simulate("--yaml", "--ytt-binary", ytt_binary).stdout == simulate("--yaml").stdout


def test_a_running_server_gets_the_same_placeholders():
    compose(*CHAIN[:2])
    with Server("--workers", "1") as server:
        assert simulate("--yaml", "--address", server.address).stdout == simulate("--yaml").stdout


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ({"type": "integer", "minimum": 1024}, 1024),
        ({"type": "boolean"}, True),
        ({"type": "string", "enum": ["up", "down"]}, "up"),
        ({"type": "array", "items": {"type": "string"}}, ["vpc.status.it[0]"]),
        ({"type": "object", "additionalProperties": {"type": "integer"}}, {"placeholder": 1}),
        ({"type": "object", "properties": {"id": {"type": "string"}}}, {"id": "vpc.status.it.id"}),
    ],
)
def test_a_schema_gives_a_placeholder_its_type(schema, expected):
    compose(part("vpc"), needing("subnet", 'xp.observed("vpc", "status.it")'))
    write("crd.yaml", crd(it=schema))
    assert end_state("--schemas=crd.yaml")["subnet"]["spec"]["value"] == expected


def test_a_path_that_the_schema_lacks_gets_no_placeholder():
    compose(part("vpc"), needing("subnet", 'xp.observed("vpc", "status.vpcID")'))
    write("crd.yaml", crd(vpcId={"type": "string"}))
    (stuck,) = [line for line in findings("--schemas=crd.yaml") if "stuck:" in line]
    assert 'never appears; did you mean "status.vpcId"?' in stuck


def test_an_operation_is_refused():
    result = run("simulate", "xr.yaml")
    assert (result.exit_code, "an Operation has only render" in result.stderr) == (2, True)


def test_the_manual_shows_what_the_example_gives():
    page, example = (ROOT / "docs/simulate.md").read_text(), ROOT / "example/hold"
    write("xr.yaml", (example / "xr.yaml").read_text())
    guarded = write("composition.yaml", (example / "composition.yaml").read_text()).read_text()
    assert f"composition.yaml\n{simulate().stdout}```" in page
    write("composition.yaml", guarded.replace(""", needs={"the VPC's ID": vpc_id}""", ""))
    assert findings() == []
