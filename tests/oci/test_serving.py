"""A real server process that fetches from registries on loopback."""

import json

import pytest

from tests.compose.harness import thing
from tests.oci.registry import PASSWORD, Registry, docker_config, tgz
from tests.server.running import Server, alive, fatal, request, resources, until


@pytest.fixture(scope="module")
def registries():
    with Registry() as public, Registry("bearer") as private, Registry() as doomed:
        yield public, private, doomed


@pytest.fixture(scope="module")
def server(registries):
    with Server("--workers", "2", "--registries", ",".join(r.url for r in registries)) as running:
        yield running


def from_artifact(ref, secret=None):
    message = request(source="OCI", oci={"ref": ref, "credentials": secret and "pull"})
    if secret:
        message.credentials["pull"].credential_data.data[".dockerconfigjson"] = secret
    return message


def log_line(server, tag):
    return json.loads(until(lambda: [x for x in server.logs().splitlines() if tag in x], tag)[0])


def test_a_pod_fetches_an_artifact_once_for_all_workers_and_calls(server, registries):
    public = registries[0]
    message = from_artifact(public.put(tgz({"a.yml": thing("once")}), repository="once"))
    calls = [server.start_call(message) for _ in range(16)]
    assert [list(resources(call.result())) for call in calls] == [["once"]] * 16
    assert public.count("/v2/once/") == 2


def test_a_private_artifact_stays_private_in_every_cache(server, registries):
    private = registries[1]
    ref = private.put(tgz({"a.yml": thing("private")}))
    for _ in range(3):
        answer = server.call(from_artifact(ref, docker_config(private.host)))
        assert list(resources(answer)) == ["private"]
    wrong = docker_config(private.host, username="robot", password="wrong-password")
    for secret in None, wrong:
        assert f"{private.host} answered 401" in fatal(server.call(from_artifact(ref, secret)))
    for secret in PASSWORD, "wrong-password", *private.tokens:
        assert secret not in server.logs()


def test_a_renewed_secret_is_used_at_once(server, registries):
    private = registries[1]
    ref = private.put(tgz({"a.yml": thing("renewed")}))
    expired = docker_config(private.host, username="robot", password="expired-password")
    assert "401" in fatal(server.call(from_artifact(ref, expired)))
    answer = server.call(from_artifact(ref, docker_config(private.host)))
    assert list(resources(answer)) == ["renewed"]


@pytest.mark.slow
def test_a_stalled_registry_holds_no_worker_and_cached_artifacts_outlive_it(server, registries):
    doomed = registries[2]
    cached, stalled = (from_artifact(doomed.put(tgz({"a.yml": thing(n)}))) for n in ("a", "b"))
    assert list(resources(server.call(cached))) == ["a"]
    doomed.intercept = lambda _: doomed.closing.wait(60) and (503, {}, b"")
    doomed.seen.clear()
    calls = [server.start_call(stalled, timeout=5) for _ in range(6)]
    until(lambda: doomed.seen, "the fetch")
    assert list(resources(server.call(request(thing("other"))))) == ["other"]
    assert not any(call.done() for call in calls)
    for call in calls:
        assert f"{doomed.host} is slow or does not answer" in fatal(call.result())
    assert len(doomed.seen) == 1

    doomed.stop()
    workers = server.workers()
    for worker in workers:
        worker.kill()
    until(lambda: not any(map(alive, workers)), "the workers to end")
    assert list(resources(server.call(cached))) == ["a"]


def test_another_registry_is_never_reached(server):
    with Registry() as other:
        message = from_artifact(other.put(tgz({"a.yml": thing("a")})))
        assert "not among the function's --registries" in fatal(server.call(message))
        assert other.seen == []


def test_the_log_names_the_composition_and_one_digest_for_every_source(
    server, registries, tmp_path
):
    files = {"a.yml": thing("logged")}
    (tmp_path / "a.yml").write_text(files["a.yml"])
    ref = registries[0].put(tgz(files))
    sources = [
        {"source": "Inline", "files": files},
        {"source": "FileSystem", "fileSystem": {"dirPath": str(tmp_path)}},
        {"source": "Environment", "environment": {"key": "t"}},
        {"source": "OCI", "oci": {"ref": ref}},
        {"source": "Inline", "files": files | {"b.star": ""}},
    ]
    v1 = {"compositionRef": {"name": "apps"}}
    lines = []
    for index, source in enumerate(sources):
        message = request(spec={"crossplane": v1} if index else v1, tag=f"log-{index}", **source)
        message.context["apiextensions.crossplane.io/environment"] = {"t": files}
        assert list(resources(server.call(message))) == ["logged"]
        lines.append(log_line(server, f"log-{index}"))
    assert {line["composition"] for line in lines} == {"apps"}
    digest = lines[0]["templates"]
    assert [line["templates"] == digest for line in lines] == [True, True, True, True, False]
    assert lines[3]["artifact"] == ref
