"""What Crossplane and an operator's tools see of a running server."""

import json

import grpc
import pytest
from crossplane.function.proto.v1beta1 import run_function_pb2 as fnv1beta1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as grpcv1beta1
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from tests.server.certificates import certificate, pem
from tests.server.running import CHANNEL_OPTIONS, Server, fatal, method, request, until
from tests.server.templates import healthy, preceded_by, word

V1 = "apiextensions.fn.proto.v1.FunctionRunnerService"
V1BETA1 = "apiextensions.fn.proto.v1beta1.FunctionRunnerService"


def log_entry(server, **fields):
    def find():
        entries = map(json.loads, server.logs().rpartition("\n")[0].splitlines())
        return next((entry for entry in entries if fields.items() <= entry.items()), None)

    return until(find, f"a log entry with {fields}")


def test_v1_renders(server):
    response = server.call(healthy("one", tag="first"))
    assert (word(response), response.meta.tag, response.meta.ttl.seconds) == ("one", "first", 60)


def test_v1beta1_renders(server):
    message = fnv1beta1.RunFunctionRequest.FromString(healthy("beta").SerializeToString())
    response = grpcv1beta1.FunctionRunnerServiceStub(server.channel).RunFunction(message)
    assert word(response) == "beta"


def test_a_hundred_calls_at_once_each_get_their_own_answer(server):
    calls = [server.start_call(healthy(f"w{n}", name=f"xr{n}")) for n in range(100)]
    assert [word(call.result()) for call in calls] == [f"w{n}" for n in range(100)]


@pytest.mark.parametrize("content", [b"", b"\xff" * 50, b"\x12\xff\xff\xff\x7f", b"\x22\x02\x0a"])
def test_bytes_that_are_no_request_are_fatal(server, content):
    calls = [server.start_call(content) for _ in range(3)]
    assert all(fatal(call.result()) for call in calls)
    assert word(server.call(healthy())) == "hello"


def test_health_says_serving(server):
    check = health_pb2_grpc.HealthStub(server.channel).Check
    for service in ("", V1, V1BETA1):
        status = check(health_pb2.HealthCheckRequest(service=service)).status
        assert status == health_pb2.HealthCheckResponse.SERVING


def test_reflection_lists_and_describes_the_services(server):
    questions = [
        reflection_pb2.ServerReflectionRequest(list_services=""),
        *(reflection_pb2.ServerReflectionRequest(file_containing_symbol=s) for s in (V1, V1BETA1)),
    ]
    stub = reflection_pb2_grpc.ServerReflectionStub(server.channel)
    listing, *files = stub.ServerReflectionInfo(iter(questions))
    names = {service.name for service in listing.list_services_response.service}
    assert names >= {V1, V1BETA1, "grpc.health.v1.Health"}
    assert all(file.file_descriptor_response.file_descriptor_proto for file in files)


def test_metrics_count_outcomes_latency_and_cache_hits(server):
    def read():
        return [
            server.metric("calls_total", outcome="success"),
            server.metric("calls_total", outcome="fatal"),
            server.metric("call_duration_seconds_count"),
        ]

    server.call(healthy(tag="before-metrics"))
    log_entry(server, tag="before-metrics")
    before = read()
    hits, misses = (server.metric("compile_cache_total", result=r) for r in ("hit", "miss"))
    for _ in range(3):
        server.call(healthy(template=preceded_by("counted = 1")))
    server.call(request(source="Nowhere", tag="after-metrics"))
    log_entry(server, tag="after-metrics")
    assert [now - then for now, then in zip(read(), before, strict=True)] == [3, 1, 4]
    assert server.metric("compile_cache_total", result="hit") == hits + 2
    assert server.metric("compile_cache_total", result="miss") == misses + 1
    assert server.metric("queue_depth") == 0


def test_logs_name_the_xr_and_the_tag(server):
    server.call(healthy(name="cart", namespace="shop", tag="logged"))
    server.call(healthy(template=preceded_by("fail('no luck')"), name="till", tag="failed"))
    assert log_entry(server, tag="logged", outcome="success")["xr"] == "Demo/shop/cart"
    assert "no luck" in log_entry(server, tag="failed", xr="Demo/till", level="warning")["error"]


def test_print_stays_out_of_the_log_without_debug(server):
    server.call(healthy(template=preceded_by("print('chat' + 'ter')"), tag="printed"))
    log_entry(server, tag="printed", outcome="success")
    assert "chatter" not in server.logs()


def test_the_settings_are_logged_at_start(server):
    log_entry(server, msg="Serving", workers=1, render_timeout=8, render_memory=512 * 2**20)


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    """A server with mTLS, its certificate folder, and the authority's certificate."""
    folder = tmp_path_factory.mktemp("pod") / "tls"
    folder.mkdir()
    authority = certificate("authority")
    ca = pem(authority)[1]
    key, crt = pem(certificate("function", authority))
    for name, content in {"ca.crt": ca, "tls.key": key, "tls.crt": crt}.items():
        (folder / name).write_bytes(content)
    client = grpc.ssl_channel_credentials(ca, *pem(certificate("crossplane", authority)))
    env = {"TLS_SERVER_CERTS_DIR": str(folder)}
    with Server("--workers", "1", env=env, credentials=client) as running:
        yield running, folder, ca


def test_mtls_serves_a_client_that_the_authority_signed(tls):
    assert word(tls[0].call(healthy())) == "hello"


@pytest.mark.parametrize("client", ["no certificate", "another authority", "plain text"])
def test_mtls_refuses_other_clients(tls, client):
    server, _, ca = tls
    own = pem(certificate("stranger")) if client == "another authority" else ()
    if client == "plain text":
        channel = grpc.insecure_channel(server.address, CHANNEL_OPTIONS)
    else:
        credentials = grpc.ssl_channel_credentials(ca, *own)
        channel = grpc.secure_channel(server.address, credentials, CHANNEL_OPTIONS)
    with channel, pytest.raises(grpc.RpcError) as refusal:
        channel.unary_unary(method())(healthy().SerializeToString(), timeout=30)
    assert refusal.value.code() == grpc.StatusCode.UNAVAILABLE


@pytest.mark.parametrize("way", ["itself", "parent", "dots", "file link", "folder link", "library"])
def test_no_template_folder_leads_to_the_tls_key(tls, tmp_path, way):
    server, certs, _ = tls
    reader = "#@ load('@ytt:data', 'data')\n#@ fail([data.read(f) for f in data.list()])\n"
    fields = {"files": {"reader.yml": reader}}
    folder = {"itself": certs, "parent": certs.parent, "dots": certs / "../tls"}.get(way, tmp_path)
    if way == "file link":
        (tmp_path / "key.txt").symlink_to(certs / "tls.key")
    elif way == "folder link":
        (tmp_path / "inner").symlink_to(certs)
    elif way == "library":
        fields["libraries"] = {"certs": str(certs)}
    response = server.call(
        request(source="FileSystem", fileSystem={"dirPath": str(folder)}, **fields)
    )
    assert fatal(response)
    assert "reader.yml" not in fatal(response), "the template ran"
    assert "PRIVATE KEY" not in str(response) + server.logs()
