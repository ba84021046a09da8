"""Kubeconfigs as people have them, for a server on loopback, and what reading with each gives.

`make test` holds `plan` to these results, and `make e2e` holds kubectl to the same ones.
"""

import base64
import contextlib
import json
import os
import pty
import select
import socket
import socketserver
import subprocess
import sys
import threading
from typing import NamedTuple

import yaml

from tests.plan.api_server import TOKEN, serving
from tests.server.certificates import certificate, pem

V1 = "client.authentication.k8s.io/v1"
KEY, CERTIFICATE = pem(certificate("api"))


class Case(NamedTuple):
    user: dict = {"token": TOKEN}  # noqa: RUF012
    cluster: dict = {}  # noqa: RUF012
    before: str | None = None
    """The text of a file that comes first in KUBECONFIG."""
    typed: str | None = None
    """What the user types, at a terminal, once a prompt has shown."""

    tls: bool = True

    is_read: bool = True
    shows: str = ""
    impersonates: dict = {}  # noqa: RUF012


def plugin(script, mode="IfAvailable", **fields):
    prelude = (
        "import json, os, sys\n"
        "asked = json.loads(os.environ['KUBERNETES_EXEC_INFO'])\n"
        "def give(**status): print(json.dumps(asked | {'spec': {}, 'status': status}))\n"
    )
    command = {"command": sys.executable, "args": ["-Sc", prelude + script]}
    return {"exec": {"apiVersion": V1, "interactiveMode": mode} | command | fields}


def encoded(content):
    return base64.b64encode(content).decode()


PROMPTS = """\
assert asked['spec']['interactive']
print('Your code: ', end='', file=sys.stderr, flush=True)
give(token=input())
"""
PAIR = {"client-certificate-data": encoded(CERTIFICATE), "client-key-data": encoded(KEY)}
AS = {"as": "zoë", "as-uid": "7", "as-groups": ["a", "b"], "as-user-extra": {"x.org/y": ["z"]}}
CASES = {
    "token": Case(),
    "token file": Case({"tokenFile": "token"}),
    "socks": Case(cluster={"proxy-url": "socks5://{proxy}"}),
    "unknown proxy": Case(cluster={"proxy-url": "ftp://{proxy}"}, is_read=False, shows="socks5"),
    "other server name": Case(cluster={"tls-server-name": "x.test"}, is_read=False, shows="x.test"),
    "untrusted": Case(cluster={"certificate-authority": ""}, is_read=False, shows="certificate"),
    "unverified": Case(cluster={"certificate-authority": "", "insecure-skip-tls-verify": True}),
    "certificate": Case(PAIR),
    "certificate before plugin": Case(PAIR | plugin("sys.exit(1)")),
    "token before plugin": Case({"token": TOKEN} | plugin("sys.exit(1)")),
    "plugin": Case(plugin("give(token=os.environ['T'])", env=[{"name": "T", "value": TOKEN}])),
    "plugin with a certificate": Case(
        plugin(
            f"give(clientKeyData={KEY.decode()!r}, clientCertificateData={CERTIFICATE.decode()!r})"
        )
    ),
    "plugin that needs the cluster": Case(
        plugin(
            "assert asked['spec']['cluster'].keys() >= {'server', 'certificate-authority-data'}\n"
            f"give(token={TOKEN!r})",
            provideClusterInfo=True,
        )
    ),
    "plugin that prompts": Case(plugin(PROMPTS), typed=TOKEN, shows="Your code: "),
    "plugin with no terminal": Case(plugin(PROMPTS, "Always"), is_read=False, shows="terminal"),
    "plugin that fails": Case(
        plugin("sys.exit('run sso login')"), is_read=False, shows="run sso login"
    ),
    "plugin that gives nothing": Case(plugin("give()"), is_read=False, shows="token"),
    "plugin that is missing": Case(
        plugin("", command="no-such-plugin", installHint="get it so"),
        is_read=False,
        shows="get it so",
    ),
    "as": Case(
        {"token": TOKEN} | AS,
        impersonates={
            "user": ["zoë"],
            "uid": ["7"],
            "group": ["a", "b"],
            "extra-x.org%2fy": ["z"],
        },
    ),
    "as, with a plugin": Case(
        plugin(f"give(token={TOKEN!r})") | {"as": "ann"}, impersonates={"user": ["ann"]}
    ),
    "groups with no as": Case({"token": TOKEN, "as-groups": ["a"]}, is_read=False),
    "http, token": Case(tls=False),
    "http, token file": Case({"tokenFile": "token"}, tls=False),
    "http, password": Case({"username": "ann", "password": TOKEN}, tls=False),
    "http, plugin": Case(plugin("sys.exit(1)"), tls=False),
    "http, as": Case({"token": TOKEN, "as": "ann"}, tls=False, impersonates={"user": ["ann"]}),
    "empty file": Case(before=""),
    "file of comments": Case(before="\ufeff# None yet.\r\n"),
    "file of nulls": Case(before='clusters: null\nusers: null\ncurrent-context: ""\n'),
    "earlier user": Case(
        {"token": "stale"}, before=json.dumps({"users": [{"name": "u", "user": {"token": TOKEN}}]})
    ),
}


def check(case, folder, command):
    """`command` must GET /version."""
    home = folder / "home"
    home.mkdir()
    for name, content in {"pair": KEY + CERTIFICATE, "ca": CERTIFICATE}.items():
        (home / name).write_bytes(content)
    (home / "token").write_text(TOKEN + "\n")
    with serving([], home / "pair" if case.tls else None) as api, _socks(api.port) as proxy:
        api.documents["/version"] = {"major": "1"}
        cluster = {"server": api.url, "certificate-authority": "ca"} | case.cluster
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "k", "user": "u"}}],
            "clusters": [{"name": "k", "cluster": cluster}],
            "users": [{"name": "u", "user": case.user}],
        }
        address = f"127.0.0.1:{proxy.server_address[1]}"
        (home / "config").write_text(yaml.safe_dump(config).replace("{proxy}", address))
        if case.before is not None:
            (home / "first").write_text(case.before)
        status, shown = command(f"{home}/first{os.pathsep}{home}/config", case.typed)
    assert (status == 0, bool(api.requests)) == (case.is_read, case.is_read), shown
    assert case.shows in shown and TOKEN not in shown
    assert bool(proxy.served) == ("proxy-url" in cluster and case.is_read)
    for headers in api.headers:
        assert case.tls or "Authorization" not in headers
        sent = {}
        for name, value in headers.items():
            if name.lower().startswith("impersonate-"):
                key = name.lower().removeprefix("impersonate-")
                sent.setdefault(key, []).append(value.encode("latin-1").decode())
        assert sent == case.impersonates


def run(command, files, typed):
    """A program's exit status and standard error."""
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        command,
        stdin=terminal if typed else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"KUBECONFIG": files},
    ) as process:
        try:
            prompt = b""
            if typed and select.select([process.stderr], [], [], 60)[0]:
                prompt = os.read(process.stderr.fileno(), 4096)
                os.write(keyboard, f"{typed}\n".encode())
            shown = prompt + process.communicate(timeout=60)[1]
        finally:
            process.kill()
            os.close(keyboard)
            os.close(terminal)
    return process.returncode, shown.decode()


@contextlib.contextmanager
def _socks(port):
    """A SOCKS5 proxy (RFC 1928) that reaches only this port of 127.0.0.1."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            near = self.request
            near.recv(257)
            near.sendall(b"\5\0")
            assert near.recv(10) == b"\5\1\0\1\x7f\0\0\1" + port.to_bytes(2)
            self.server.served += 1
            with socket.create_connection(("127.0.0.1", port)) as far:
                near.sendall(b"\5\0\0\1" + bytes(6))
                while ready := select.select([near, far], [], [], 60)[0]:
                    if not (data := ready[0].recv(65536)):
                        break
                    (far if ready[0] is near else near).sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.served, server.daemon_threads = 0, True
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
