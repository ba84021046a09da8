"""What a plan asks of an API server, and what it does when that fails."""

import subprocess
import sys
from collections import Counter

import pytest

from tests.cli.authoring import ROOT, composition, failure, step, write
from tests.plan.api_server import TOKEN, kubeconfig, serving
from tests.plan.fleets import (
    DB,
    LOGS,
    actions,
    app,
    core,
    document,
    fields,
    plan,
    planned,
    propose,
    settled,
)
from tests.server.certificates import certificate, pem

ROOT_PATH = "/apis/example.org/v1"
MAP = core("map", "ConfigMap", "data: {a: b}")
ENVIRONMENT_STEP = """\
- step: environment
  functionRef: {name: function-environment-configs}
  input:
    apiVersion: environmentconfigs.fn.crossplane.io/v1beta1
    kind: Input
    spec: {environmentConfigs: [{ref: {name: eu}}]}
"""


@pytest.fixture
def api(serve, monkeypatch):
    monkeypatch.setattr("function.plan.sources.cluster.PAGE_SIZE", 4)
    propose(DB + MAP)
    xrs = [app(f"app-{number}", f"team-{number % 2}") for number in range(6)]
    return serve(settled(DB + LOGS + MAP, xrs, rounds=1))


def test_each_kind_is_listed_once_and_in_pages(api):
    assert planned(source=None)["summary"]["delete"] == 6
    lists = {f"{ROOT_PATH}/{kind}": 2 for kind in ("apps", "databases", "buckets")}
    once = [ROOT_PATH, "/api/v1", f"/openapi/v3{ROOT_PATH}", "/openapi/v3/api/v1"]
    crossplane, revision = "/apis/apiextensions.crossplane.io/v1", api.objects[1]["metadata"]
    once += crossplane, f"{crossplane}/compositionrevisions/{revision['name']}"
    # These tell whether a kind with no schema is one of XRs.
    once += f"{crossplane}/compositionrevisions", crossplane.replace("v1", "v2")
    assert Counter(api.requests) == lists | {"/api/v1/configmaps": 2} | dict.fromkeys(once, 1)


def test_a_role_in_one_namespace_is_enough_for_that_namespace(api):
    api.interfere = lambda path, query: query and "/team-1/" not in path and (403, "forbidden")
    assert planned("-n", "team-1", source=None)["summary"]["delete"] == 3


@pytest.mark.parametrize(
    ("refusal", "is_halfway", "message"),
    [
        ((403, "buckets is forbidden"), False, "hint: plan needs the verbs get and list"),
        ((403, "buckets is forbidden"), True, "buckets is forbidden"),
        ((410, "the continue token has expired"), True, "the continue token has expired"),
        ((500, "etcd is down"), True, "etcd is down"),
        ((404, "gone"), True, "the server gave no list"),
        ((200, "cut short"), True, "no answer from http://127.0.0.1"),
    ],
)
def test_a_list_that_fails_is_an_error(api, refusal, is_halfway, message):
    api.interfere = lambda path, query: (
        "bucket" in path
        and (refusal if not is_halfway or "continue" in query or "namespaces" in path else None)
    )
    error = failure(plan("--save=saved.json", source=None))
    assert "cannot list Bucket (example.org/v1) in context test" in error and message in error


def test_it_backs_off_when_told_to_and_gives_up_in_the_end(api, monkeypatch):
    waits = []
    monkeypatch.setattr("function.plan.sources.cluster.time.sleep", waits.append)
    refusals = iter([(429, "slow down")] * 4)
    api.interfere = lambda path, query: "continue" in query and next(refusals, None)
    assert planned(source=None)["summary"]["delete"] == 6
    assert waits == [0.25, 0.5, 1, 2]
    api.interfere = lambda path, query: (429, "slow down")
    assert "slow down" in failure(plan(source=None))


def test_a_resource_that_is_gone_is_created_again(api):
    api.objects = [found for found in api.objects if found["kind"] != "Database"]
    assert actions(planned(source=None)) == [("delete", "logs"), ("create", "db")]


def test_a_kind_that_is_not_installed_is_fatal(api):
    propose(DB + document("queue", kind="Queue"))
    assert (
        "Queue (example.org/v1), which is not installed"
        in planned(source=None, status=1)["xrs"][0]["fatal"]
    )


def test_the_clusters_schemas_give_findings(api):
    kind = {"group": "example.org", "version": "v1", "kind": "Database"}
    spec = {"type": "object", "properties": {"size": {"type": "string"}}}
    schema = {"type": "object", "properties": {"spec": spec}}
    schema["x-kubernetes-group-version-kind"] = [kind]
    api.documents[f"/openapi/v3{ROOT_PATH}"] = {"components": {"schemas": {"Database": schema}}}
    result = plan("--strict", source=None)
    assert result.exit_code == 1
    assert result.stderr.count("schema: ") == 1 and "spec.zone" in result.stderr


def test_the_environment_comes_from_the_cluster(serve):
    config = {"apiVersion": "apiextensions.crossplane.io/v1beta1", "kind": "EnvironmentConfig"}
    serve([*settled(DB), config | {"metadata": {"name": "eu"}, "data": {"zone": "eu-1"}}])
    propose(DB)
    planned("--save=saved.json", source=None)
    template = DB.replace("zone: a", 'zone: #@ xp.environment["zone"]')
    write("composition.yaml", composition(ENVIRONMENT_STEP, step(template)))
    for source in None, "saved.json":
        assert fields(planned(source=source)) == {"spec.zone": ("a", "eu-1")}


def test_a_context_is_chosen_among_several_files(serve, tmp_path, monkeypatch):
    propose(DB)
    api = serve(settled(DB), tls=True)
    write("first", kubeconfig(api.url, {"token": "stale"}, "old"))
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path}/first:{tmp_path}/kubeconfig")
    assert "in context old: Unauthorized" in failure(plan(source=None))
    assert planned("--context=test", source=None)["origin"] == "context test"
    assert "give --context one of: old, test" in failure(plan("--context=tset", source=None))


def test_in_a_pod_the_service_account_is_used(monkeypatch, tmp_path):
    key, crt = pem(certificate("api"))
    for name, content in {"token": TOKEN, "ca.crt": crt, "namespace": "a"}.items():
        write(f"account/{name}", content)
    monkeypatch.setattr("function.plan.sources.kubeconfig.SERVICE_ACCOUNT", tmp_path / "account")
    with serving(settled(DB + LOGS), write("pair.pem", key + crt)) as api:
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(api.port))
        propose(DB)
        assert actions(planned(source=None)) == [("delete", "logs")]


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "there is no kubeconfig at"), (f"users: [{TOKEN}", "is not a valid kubeconfig")],
)
def test_a_kubeconfig_that_cannot_be_used(content, message):
    if content:
        write("kubeconfig", content)
    propose(DB)
    error = failure(plan(source=None))
    assert message in error and TOKEN not in error


def test_only_a_plan_against_a_cluster_loads_the_client():
    script = "import sys, function.cli.serve, function.cli.plan; print('lightkube' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT)
    assert done.stdout == "False\n", done.stderr
