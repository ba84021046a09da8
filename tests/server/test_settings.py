"""Each flag works, and a bad one stops the server with one line."""

import os
import socket
import subprocess
from dataclasses import asdict

import grpc
import pytest
from click.testing import CliRunner

from function.cli import serve
from function.cli.main import cli
from function.server.settings import cpu_quota
from tests.server.running import COMMAND, LOOPBACK, SETTINGS, Server, environment, fatal, request
from tests.server.templates import HEALTHY, healthy, word


@pytest.fixture
def parse(monkeypatch):
    """Runs the command up to the point where it would serve. Gives the settings, or its output."""
    for name in filter(SETTINGS.fullmatch, list(os.environ)):
        monkeypatch.delenv(name)

    def run(*flags, **env):
        served = []
        monkeypatch.setattr(serve, "serve", served.append)
        result = CliRunner().invoke(cli, ["serve", *flags], env=env, catch_exceptions=False)
        assert (result.exit_code == 0) == bool(served)
        return served[0] if served else result.output

    return run


def test_the_defaults(parse):
    assert asdict(parse("--insecure")) == {
        "debug": False,
        "address": "0.0.0.0:9443",
        "insecure": True,
        "tls_certs_dir": None,
        "max_recv_message_size": 32,
        "max_send_message_size": None,
        "workers": min(cpu_quota(), 4),
        "render_timeout": 8,
        "render_memory": 512 * 2**20,
        "rate_limit_mode": "disabled",
        "rate_limit_qps": 5,
        "rate_limit_bucket_size": 100,
        "max_connection_age": 60,
        "ttl": 60,
        "mode": "both",
        "target_namespaces": (),
        "template_root": (),
        "registries": "",
        "metrics_address": None,
        "overrides": None,
        "ytt_binary": None,
    }


@pytest.mark.parametrize(
    ("flag", "text", "value"),
    [
        ("workers", "3", 3),
        ("render-timeout", "1m30s", 90),
        ("render-memory", "1Gi", 2**30),
        ("render-memory", "1.5GiB", 3 * 2**29),
        ("render-memory", "100000000", 10**8),
        ("render-memory", "300M", 300 * 10**6),
        ("rate-limit-mode", "bucket", "bucket"),
        ("rate-limit-qps", "0.5", 0.5),
        ("rate-limit-bucket-size", "7", 7),
        ("max-connection-age", "5m", 300),
        ("max-connection-age", "never", None),
        ("ttl", "never", None),
        ("ttl", "0", 0),
        ("mode", "operation", "operation"),
        ("target-namespaces", "a, b", ("a", "b")),
        ("template-root", "/my templates", ("/my templates",)),
        ("metrics-address", ":9000", "0.0.0.0:9000"),
        ("metrics-address", "", ""),
        ("ytt-binary", "/bin/sh", "/bin/sh"),
    ],
)
def test_a_flag_and_its_variable_agree(parse, flag, text, value):
    field = flag.replace("-", "_")
    from_variable = parse("--insecure", **{f"FUNCTION_YTT_{field.upper()}": text})
    assert getattr(from_variable, field) == value
    assert parse("--insecure", f"--{flag}", text) == from_variable


def test_template_roots_add_up(parse):
    by_flag = parse("--insecure", "--template-root", "/a", "--template-root", "/b")
    assert by_flag == parse("--insecure", FUNCTION_YTT_TEMPLATE_ROOT="/a:/b")
    assert by_flag.template_root == ("/a", "/b")


@pytest.mark.parametrize(
    ("flag", "text", "reason"),
    [
        ("--workers", "0", "from 1 to 64"),
        ("--workers", "many", "integer"),
        ("--render-timeout", "8", "such as 500ms"),
        ("--render-timeout", "0s", "greater than 0"),
        ("--render-memory", "512", "at least 64Mi"),
        ("--render-memory", "9Ei", "at most 1Ei"),
        ("--render-memory", "lots", "unit"),
        ("--rate-limit-mode", "on", "'disabled' or 'bucket'"),
        ("--rate-limit-qps", "nan", "finite"),
        ("--ttl", "-5s", "from 0"),
        ("--max-connection-age", "0s", "from 1s to 24h, or never"),
        ("--mode", "all", "'both'"),
        ("--target-namespaces", "a,B", "'B' is not"),
        ("--target-namespaces", ",", "names"),
        ("--template-root", "", "must not be empty"),
        ("--address", "9443", "HOST:PORT"),
        ("--metrics-address", "localhost:99999", "HOST:PORT"),
        ("--overrides", "/no/such/file", "file"),
        ("--ytt-binary", "/no/such/ytt", "no such program"),
        ("--max-recv-message-size", "big", "integer"),
        ("--max-recv-message-size", "4096", "2047"),
        ("--worker", "1", "--workers"),
    ],
)
def test_a_bad_flag_is_one_line(parse, flag, text, reason):
    (line,) = parse("--insecure", flag, text).splitlines()
    assert flag in line
    assert reason in line


def test_tls_is_required_unless_waived(parse):
    (line,) = parse().splitlines()
    assert "TLS_SERVER_CERTS_DIR" in line
    assert "--insecure" in line


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "max 100000\n"}, 16),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 16),
        ({}, 16),
    ],
)
def test_the_cpu_quota_comes_from_the_cgroup(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(16), raising=False)
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path) == cores


def failure(*flags):
    """The one line that a server which cannot start prints."""
    command = [*COMMAND, *LOOPBACK, "--metrics-address", "", *map(str, flags)]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode != 0
    (line,) = (done.stdout + done.stderr).splitlines()
    return line


def test_a_taken_port_is_one_line(server):
    line = failure("--insecure", "--address", server.address)
    assert line == f"Error: cannot listen on {server.address} (--address): Address already in use"


def test_a_taken_metrics_port_is_one_line(server):
    assert "(--metrics-address)" in failure("--insecure", "--metrics-address", server.address)


def test_missing_or_broken_certificates_are_one_line(tmp_path):
    assert f"cannot read {tmp_path}/tls.crt" in failure("--tls-server-certs-dir", tmp_path)
    for name in ("tls.crt", "tls.key", "ca.crt"):
        (tmp_path / name).write_text("not PEM")
    assert "not a PEM certificate" in failure("--tls-server-certs-dir", tmp_path)


def overrides_file(folder):
    path = folder / "overrides.yaml"
    path.write_text(
        "- {group: example.org, version: v1, kind: Demo, overrideValues: {word: $FORCED_WORD}}\n"
    )
    return path


def test_an_unset_variable_in_the_overrides_is_one_line(tmp_path):
    assert "FORCED_WORD" in failure("--insecure", "--overrides", overrides_file(tmp_path))


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    flags = ("--mode", "composition", "--target-namespaces", "shop,bank", "--ttl", "never")
    flags += ("--template-root", root, "--max-recv-message-size", "1", "--workers", "1")
    flags += ("--overrides", overrides_file(tmp_path_factory.mktemp("overrides")))
    with Server(*flags, env={"FORCED_WORD": "forced"}) as server:
        yield server, root


def test_overrides_win_and_ttl_never_sets_no_timer(confined):
    response = confined[0].call(healthy(namespace="bank"))
    assert word(response) == "forced"
    assert response.meta.ttl.ToSeconds() == 0
    assert "forced" not in confined[0].logs()


@pytest.mark.parametrize("namespace", ["other", None])
def test_an_xr_outside_the_target_namespaces_is_fatal(confined, namespace):
    assert "--target-namespaces" in fatal(confined[0].call(healthy(namespace=namespace)))


def test_a_request_outside_the_mode_is_fatal(confined):
    operation = healthy()
    operation.ClearField("observed")
    assert "--mode" in fatal(confined[0].call(operation))


def test_only_folders_under_the_template_root_are_read(confined, tmp_path):
    server, root = confined
    for folder in (root / "inside", tmp_path):
        folder.mkdir(exist_ok=True)
        (folder / "template.yml").write_text(HEALTHY)
    (root / "link").symlink_to(tmp_path)

    def render(folder):
        source = {"source": "FileSystem", "fileSystem": {"dirPath": str(folder)}}
        return server.call(request(**source, namespace="shop", spec={"word": "own"}))

    assert word(render(root / "inside")) == "forced"
    for outside in (tmp_path, root / "link", root / ".." / tmp_path.name):
        assert "--template-root" in fatal(render(outside))


def test_a_request_past_the_size_limit_is_refused(confined):
    refusal = confined[0].start_call(healthy("x" * 2**20)).exception()
    assert refusal.code() == grpc.StatusCode.RESOURCE_EXHAUSTED


def test_the_rate_limit_refuses_calls_past_the_burst():
    flags = ("--rate-limit-mode", "bucket", "--rate-limit-qps", "0.001")
    with Server(*flags, "--rate-limit-bucket-size", "3", "--ttl", "5m", "--workers", "1") as server:
        assert [server.call(healthy()).meta.ttl.seconds for _ in range(3)] == [300] * 3
        refusal = server.start_call(healthy()).exception()
        assert refusal.code() == grpc.StatusCode.RESOURCE_EXHAUSTED
        assert "--rate-limit-qps" in refusal.details()
        assert server.metric("calls_total", outcome="rate_limited") == 1


def test_a_taken_default_metrics_port_is_only_a_warning():
    with socket.socket() as holder:
        try:
            holder.bind(("127.0.0.1", 8080))
        except OSError:
            pytest.skip("another program has port 8080, and may let go of it")
        holder.listen()
        with Server("--workers", "1", metrics=None) as server:
            assert word(server.call(healthy())) == "hello"
            assert "metrics port is taken" in server.logs()
