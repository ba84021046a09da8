"""A Kubernetes API server on etcd, as two plain processes, and kubectl to talk to it."""

import contextlib
import json
import secrets
from dataclasses import dataclass
from pathlib import Path

import yaml

from tests.e2e.programs import eventually, output, program, serving


@dataclass(frozen=True)
class Cluster:
    kubeconfig: Path

    def kubectl(self, *arguments, **options):
        cache = self.kubeconfig.with_name("kubectl-cache")
        flags = [f"--kubeconfig={self.kubeconfig}", f"--cache-dir={cache}"]
        return output(program("KUBECTL"), *flags, *arguments, **options)

    def apply(self, *objects, dry_run=False):
        flags = [
            "--server-side",
            "--validate=strict",
            f"--dry-run={'server' if dry_run else 'none'}",
        ]
        self.kubectl("apply", *flags, "--filename", "-", input=yaml.safe_dump_all(objects))

    def get(self, kind, name, namespace="default"):
        """The object, or None."""
        flags = ["--ignore-not-found", "--show-managed-fields", "--output=json"]
        return json.loads(self.kubectl("get", kind, name, "-n", namespace, *flags) or "null")

    def list(self, kind, namespace="default"):
        return json.loads(self.kubectl("get", kind, "-n", namespace, "--output=json"))["items"]

    def patch(self, kind, name, patch, namespace="default"):
        flags = ["--type=merge", *(["--subresource=status"] if "status" in patch else [])]
        self.kubectl("patch", kind, name, "-n", namespace, *flags, "--patch", json.dumps(patch))

    def wait(self, kind, name, type, status="True", namespace="default"):
        """The object's condition, once it has that status."""

        def reached():
            found = self.get(kind, name, namespace)
            current = condition(found, type)
            assert current.get("status") == status, yaml.safe_dump(found and found.get("status"))
            return current

        return eventually(reached)


def condition(resource, type):
    conditions = (resource or {}).get("status", {}).get("conditions") or []
    return next((each for each in conditions if each["type"] == type), {})


@contextlib.contextmanager
def api_server(folder, signer):
    """`signer` is a folder with a tls.key and tls.crt, for service accounts' tokens."""
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    server = {
        "server": "https://127.0.0.1:6443",
        "certificate-authority": str(folder / "certs/apiserver.crt"),
    }
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "e2e",
        "contexts": [{"name": "e2e", "context": {"cluster": "e2e", "user": "admin"}}],
        "clusters": [{"name": "e2e", "cluster": server}],
        "users": [{"name": "admin", "user": {"token": token}}],
    }
    cluster = Cluster(folder / "kubeconfig")
    cluster.kubeconfig.write_text(yaml.safe_dump(kubeconfig))
    etcd = [
        program("ETCD"),
        f"--data-dir={folder}/etcd",
        "--listen-client-urls=http://127.0.0.1:2379",
        "--advertise-client-urls=http://127.0.0.1:2379",
        "--listen-peer-urls=http://127.0.0.1:2380",
    ]
    apiserver = [
        program("KUBE_APISERVER"),
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",  # the others refuse a loopback address
        f"--cert-dir={folder}/certs",
        f"--token-auth-file={folder}/tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://127.0.0.1:6443",
        f"--service-account-key-file={signer}/tls.crt",
        f"--service-account-signing-key-file={signer}/tls.key",
        "--service-cluster-ip-range=10.0.0.0/24",
    ]
    with (
        serving(*etcd, port=2379, log=folder / "etcd.log"),
        serving(*apiserver, port=6443, log=folder / "kube-apiserver.log"),
    ):
        eventually(lambda: cluster.kubectl("get", "--raw=/readyz"))
        yield cluster
