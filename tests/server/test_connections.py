"""How callers connect, and how their requests are read."""

import threading
import time

import grpc
import psutil
import pytest

from function.server.intake import READERS
from tests.server.running import PATIENCE, Server, fatal, method
from tests.server.templates import ENDLESS_LOOP, healthy, word


def callers(server):
    """The addresses that the server's connections come from."""
    connections = psutil.Process(server.process.pid).net_connections()
    return {each.raddr for each in connections if each.status == psutil.CONN_ESTABLISHED}


@pytest.mark.slow
def test_callers_connect_again_and_no_call_is_lost():
    flags = "--workers=2", "--max-connection-age=1s", "--render-timeout=4s"
    with Server(*flags, metrics="") as server:
        longer_than_its_connection = server.start_call(healthy(template=ENDLESS_LOOP))
        seen = set()
        deadline = time.monotonic() + PATIENCE
        while len(seen) < 3 or not longer_than_its_connection.done():
            assert time.monotonic() < deadline, seen
            calls = [server.start_call(healthy(f"w{number}")) for number in range(4)]
            assert [word(call.result()) for call in calls] == ["w0", "w1", "w2", "w3"]
            seen |= callers(server)
            time.sleep(0.02)
        assert "time limit" in fatal(longer_than_its_connection.result())


@pytest.mark.slow
def test_callers_that_never_send_their_request_hold_up_nobody(server):
    done = threading.Event()

    def nothing():
        done.wait(PATIENCE)
        yield from ()

    call = server.channel.stream_unary(method())
    silent = [call.future(nothing(), timeout=PATIENCE) for _ in range(READERS)]
    try:
        assert [word(server.call(healthy())) for _ in range(3)] == ["hello"] * 3
        assert not any(each.done() for each in silent)
    finally:
        done.set()
    assert {each.code() for each in silent} == {grpc.StatusCode.INVALID_ARGUMENT}


def test_a_burst_of_large_requests_is_answered_and_cancelled_ones_free_their_places(server):
    def large(number):
        message = healthy(f"w{number}")
        message.observed.resources["r"].resource["status"] = {"pad": "x" * 2_000_000}
        return message

    calls = [server.start_call(large(number)) for number in range(8 * READERS)]
    for call in calls[::2]:
        call.cancel()
    assert [word(call.result()) for call in calls[1::2]] == [
        f"w{number}" for number in range(1, 8 * READERS, 2)
    ]
