import pytest

from tests.server.running import Server


@pytest.fixture(scope="session")
def server():
    """A server with ordinary settings, for tests that do it no harm."""
    with Server("--workers", "1") as running:
        yield running
