import contextlib

import pytest

from tests.cli.authoring import write
from tests.plan.api_server import kubeconfig, serving
from tests.plan.kubeconfigs import CERTIFICATE, KEY


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """No test can find a cluster other than the one that it starts."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


@pytest.fixture
def serve():
    """Starts an API server with these objects, and makes it the current context."""
    with contextlib.ExitStack() as running:

        def start(objects, tls=False):
            key_pair = write("pair.pem", KEY + CERTIFICATE) if tls else None
            api = running.enter_context(serving(objects, key_pair))
            write("kubeconfig", kubeconfig(api.url))
            return api

        yield start
