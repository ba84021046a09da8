"""Crossplane's own controllers on a real API server, with this function installed and serving."""

import contextlib
import os

from tests.e2e.kubernetes import api_server
from tests.e2e.programs import FUNCTION_YTT, ROOT, eventually, output, program, serving

FUNCTION_PORT = 9443


@contextlib.contextmanager
def control_plane(folder, tls, registry):
    function = [FUNCTION_YTT, f"--address=127.0.0.1:{FUNCTION_PORT}", "--metrics-address="]
    function += [f"--tls-certs-dir={tls}/server", "--workers=1"]
    crossplane = [
        *(program("CROSSPLANE_CORE"), "--debug", "core", "start"),
        "--enable-webhooks=false",
        "--enable-operations",
        "--package-runtime=External",  # there is no kubelet to run the function's pod
        f"--tls-client-certs-dir={tls}/client",
        f"--xpkg-cache-dir={folder}/packages",
    ]
    (folder / "packages").mkdir()
    with api_server(folder, signer=tls / "server") as cluster:
        cluster.kubectl("apply", "--server-side", "--filename", os.environ["CROSSPLANE_CRDS"])
        cluster.kubectl("wait", "crd", "--all", "--for=condition=Established")
        cluster.kubectl("create", "namespace", "crossplane-system")
        cluster.kubectl("create", "serviceaccount", "crossplane", "-n", "crossplane-system")
        env = {"KUBECONFIG": str(cluster.kubeconfig), "HOME": str(folder)}
        with (
            serving(*function, port=FUNCTION_PORT, log=folder / "function-ytt.log"),
            serving(*crossplane, port=8081, log=folder / "crossplane.log", env=env),
        ):
            install(cluster, f"{registry}/e2e/function-ytt:v0.0.0", folder / "function.xpkg")
            connect(cluster, tls)
            yield cluster


def install(cluster, reference, file):
    """Crossplane's package manager pulls the package, which needs no runtime image here."""
    cli = program("CROSSPLANE")
    output(cli, "xpkg", "build", "--package-root", ROOT / "package", "--package-file", file)
    output(cli, "xpkg", "push", "--package-files", file, reference)
    cluster.apply(
        {
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Function",
            "metadata": {"name": "function-ytt"},
            "spec": {"package": reference},
        }
    )


def connect(cluster, tls):
    """Records what Crossplane's runtime controller would, once it had started the pod."""
    secret = ["generic", "function-tls", f"--from-file={tls}/server", "-n", "crossplane-system"]
    cluster.kubectl("create", "secret", *secret)
    [revision] = eventually(lambda: cluster.list("functionrevisions"))
    name = revision["metadata"]["name"]
    status = {"endpoint": f"127.0.0.1:{FUNCTION_PORT}", "tlsServerSecretName": "function-tls"}
    cluster.patch("functionrevision", name, {"status": status})
    cluster.wait("functionrevision", name, "RevisionHealthy")
