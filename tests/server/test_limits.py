"""Real sizes are served, and what is past a limit is refused."""

import os
import shutil
import subprocess

import pytest

from function.compose.limits import MAX_FILES, MAX_TEMPLATE_BYTES
from function.compose.protocol.wire import delimited
from tests.server.running import COMMAND, Server, fatal, request
from tests.server.templates import HEALTHY, healthy, word


def folder_request(folder):
    return request(source="FileSystem", fileSystem={"dirPath": str(folder)}, spec={"word": "read"})


def with_nested_spec(depth):
    """The bytes of a request, built by hand since protobuf's own classes stop at some 32 maps."""

    def entry(key, value):
        return delimited(b"\x0a", delimited(b"\x0a", key) + delimited(b"\x12", value))

    struct = b""
    for _ in range(depth):
        struct = entry(b"a", delimited(b"\x2a", struct))
    struct += entry(b"word", delimited(b"\x1a", b"deep"))
    message = healthy()
    xr = message.observed.composite.resource
    del xr["spec"]
    xr = xr.SerializeToString() + entry(b"spec", delimited(b"\x2a", struct))
    message.ClearField("observed")
    observed = delimited(b"\x12", delimited(b"\x0a", delimited(b"\x0a", xr)))
    return message.SerializeToString() + observed


def test_a_request_of_20_mb_is_served(server):
    message = healthy()
    for number in range(200):
        message.observed.resources[f"r{number}"].resource["status"] = {"pad": "x" * 100_000}
    assert word(server.call(message)) == "hello"
    assert word(server.call(healthy("small"))) == "small"


def test_an_xr_may_nest_40_maps_deep(server):
    calls = [server.start_call(with_nested_spec(40)) for _ in range(3)]
    assert [word(call.result()) for call in calls] == ["deep"] * 3


def test_an_xr_10000_maps_deep_is_fatal(server):
    content = with_nested_spec(10_000)
    for call in [server.start_call(content) for _ in range(3)]:
        assert "levels deep" in fatal(call.result())
    assert server.metric("worker_restarts_total") == 0


def test_templates_past_the_size_limit_are_fatal(server, tmp_path):
    with (tmp_path / "huge.yml").open("wb") as file:
        file.truncate(MAX_TEMPLATE_BYTES + 1)
    assert "20 MiB" in fatal(server.call(folder_request(tmp_path)))
    assert "20 MiB" in fatal(server.call(request(HEALTHY + "#!" * (MAX_TEMPLATE_BYTES // 2))))


def test_too_many_files_are_fatal(server):
    files = {f"{number}.yml": "" for number in range(MAX_FILES + 1)}
    assert f"{MAX_FILES} files" in fatal(server.call(healthy(files=files)))


# What the kubelet sets up: a token, templates, and a root that cannot be written.
# tests/e2e/test_image.py adds uid 2000, which may not be able to reach this checkout's Python.
POD = """
mount -t tmpfs tmpfs /run
mkdir -p /run/secrets/kubernetes.io/serviceaccount /run/templates /run/linked
echo not-a-real-token > /run/secrets/kubernetes.io/serviceaccount/token
printf %s "$TEMPLATE" | tee /run/templates/template.yml > /run/linked/template.yml
ln -s /run/secrets/kubernetes.io/serviceaccount/token /run/linked/token.txt
for folder in /tmp /var/tmp /dev/shm /run /; do
  if mountpoint -q $folder; then mount -o remount,bind,ro $folder; fi
done
exec "$@"
"""


@pytest.fixture(scope="module")
def pod():
    enter = ("unshare", "--mount", "sh", "-ec", POD, "pod")
    env = {"TEMPLATE": HEALTHY}
    trial = [*enter, *COMMAND, "--version"]
    if not shutil.which("unshare") or subprocess.run(trial, env=os.environ | env).returncode:
        pytest.skip("this needs root and mount namespaces")
    with Server("--workers", "1", command=(*enter, *COMMAND), env=env) as running:
        yield running


def test_it_serves_on_a_read_only_root(pod):
    assert word(pod.call(folder_request("/run/templates"))) == "read"


@pytest.mark.parametrize(
    "folder", ["/run/secrets/kubernetes.io/serviceaccount", "/run/linked", "/run"]
)
def test_no_template_folder_leads_to_the_service_account_token(pod, folder):
    message = folder_request(folder)
    reader = "#@ load('@ytt:data', 'data')\n#@ fail([data.read(f) for f in data.list()])\n"
    message.input["files"] = {"reader.yml": reader}
    refusal = fatal(pod.call(message))
    assert refusal
    assert "reader.yml" not in refusal, "the template ran"
    assert "not-a-real-token" not in refusal
