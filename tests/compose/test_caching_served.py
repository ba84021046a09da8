"""The compile cache in a real server with little memory."""

import sys

import pytest

from tests.server.running import Server, until
from tests.server.templates import healthy, preceded_by, word

WARNING = "Compile cache too small"


def padded(number):
    return healthy(files={"pad.txt": f"{number}" + "x" * 2_000_000})


@pytest.mark.slow
def test_templates_that_outgrow_the_cache_lose_some_hits_and_the_log_says_so():
    with Server("--workers", "1", "--render-memory", "128Mi", "--render-timeout", "1m") as server:
        for number in [*range(12)] * 2:
            assert word(server.call(padded(number))) == "hello"
        until(lambda: WARNING in server.logs(), "the warning")
        assert 0 < server.metric("compile_cache_total", result="hit") < 12
        assert server.metric("worker_restarts_total") == 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_render_that_full_caches_crowd_out_still_succeeds_and_is_logged():
    with Server("--workers", "1", "--render-memory", "128Mi", "--render-timeout", "1m") as server:
        for number in range(9):
            server.call(padded(number))
        hungry = healthy(template=preceded_by("s = 'x' * 75000000"))
        assert word(server.call(hungry)) == "hello"
        until(lambda: "with its caches full" in server.logs(), "the warning")
