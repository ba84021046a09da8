import psutil
import pytest

from tests.e2e.control_plane import control_plane
from tests.e2e.programs import program, serving
from tests.server.certificates import certificate, pem


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    if {name for name, interface in psutil.net_if_stats().items() if interface.isup} != {"lo"}:
        pytest.exit("Run these tests through `make e2e`, which confines them to loopback.", 1)


@pytest.fixture(scope="session")
def tls(tmp_path_factory):
    """Folders `server` and `client`, laid out as Crossplane mounts them, from one authority."""
    root = tmp_path_factory.mktemp("tls")
    authority = certificate("authority")
    for side in ("server", "client"):
        (root / side).mkdir()
        key, crt = pem(certificate(side, authority))
        for name, content in {"ca.crt": pem(authority)[1], "tls.key": key, "tls.crt": crt}.items():
            (root / side / name).write_bytes(content)
    return root


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    address = "127.0.0.1:5000"
    command = [program("CRANE"), "registry", "serve", "--address", address]
    with serving(*command, port=5000, log=tmp_path_factory.mktemp("registry") / "crane.log"):
        yield address


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, tls, registry):
    with control_plane(tmp_path_factory.mktemp("control-plane"), tls, registry) as running:
        yield running
