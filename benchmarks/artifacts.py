"""What a warm call costs when its templates come from a registry, beside the same ones inline."""

from contextlib import ExitStack

from benchmarks import contenders
from benchmarks.report import latencies, table
from tests.oci.registry import Registry, docker_config, tgz


def oci_request(workload, registry):
    """From a private repository, since each call then has its credentials looked at too."""
    files = {path.name: path.read_bytes() for path in workload.templates.iterdir()}
    message = workload.request("folder")
    del message.input["fileSystem"]
    oci = {"ref": registry.put(tgz(files)), "credentials": "registry"}
    message.input.update({"source": "OCI", "oci": oci})
    secret = message.credentials["registry"].credential_data.data
    secret[".dockerconfigjson"] = docker_config(registry.host)
    return message


def oci(run):
    """Each workload inline and from an artifact, in two servers that take turns."""
    rows = []
    for workload in run.workloads:
        expected, field = run.expected(workload), {}
        with Registry("bearer") as registry, ExitStack() as running:
            messages = {
                "inline": workload.request("inline"),
                "OCI": oci_request(workload, registry),
            }
            for name, message in messages.items():
                server = contenders.ours(message, "--registries", registry.url)
                field[name] = running.enter_context(server)
                field[name].first_call(expected)
            with run.measuring():
                latency = latencies(field, run.seconds)
        for name, at in latency.items():
            rows.append([workload.name, name, at.p50, at.cpu, 1000 * field[name].first_seconds])
        ratio = latency["OCI"].p50 / latency["inline"].p50
        run.judge(f"{workload.name}: OCI ÷ inline, p50", ratio, "x", under=1.1)
    table("Templates from a registry", ["", "source", "p50 ms", "CPU ms", "first call ms"], rows)
