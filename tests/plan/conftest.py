import contextlib

import pytest

from tests.cli.authoring import write
from tests.plan.api_server import kubeconfig, serving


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

        def start(objects):
            api = running.enter_context(serving(objects))
            write("kubeconfig", kubeconfig(api.url))
            return api

        yield start
