"""A log that nobody reads stops no call."""

import json
import subprocess
import sys
import time

import pytest

from tests.server.running import COMMAND, PATIENCE, Server, until
from tests.server.templates import healthy, word

# A call's line holds its tag, so these fill a pipe in a few calls.
TAG = "t" * 8000


class Piped(Server):
    """Its standard output and error are one pipe, which only the test reads."""

    def _start(self, command, log, **options):
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, **options)

    def _serving_line(self):
        return self.process.stdout.readline().decode()


def call_until_lines_are_dropped(server):
    answers = []

    def dropped():
        answers.append(word(server.call(healthy(tag=TAG), timeout=PATIENCE / 4)))
        return server.metric("log_lines_dropped_total")

    until(dropped, "a line to be dropped")
    answers += [word(server.call(healthy(tag=TAG))) for _ in range(20)]
    assert set(answers) == {"hello"}
    return len(answers)


@pytest.mark.slow
@pytest.mark.parametrize("blocking", [True, False])
def test_each_line_is_either_written_whole_or_counted_as_dropped(blocking):
    # With preexec_fn, this process's gRPC would write its remarks on forking into the pipe.
    start = f"import os, sys; os.set_blocking(1, {blocking}); os.execv(sys.argv[1], sys.argv[1:])"
    with Piped("--workers", "1", command=[sys.executable, "-c", start, *COMMAND]) as server:
        calls = call_until_lines_are_dropped(server)
        until(lambda: server.metric("calls_total") == calls, "the last call to be counted")
        for _ in range(calls - int(server.metric("log_lines_dropped_total"))):
            assert json.loads(server.process.stdout.readline())["tag"] == TAG
        server.call(healthy())  # by its end, the server has noticed the reader
        server.process.terminate()
        rest = [json.loads(line) for line in server.process.stdout]
        assert TAG not in [line.get("tag") for line in rest]
        assert rest[-1]["msg"] == "Stopped"


@pytest.mark.slow
@pytest.mark.parametrize("closed", [False, True])
def test_the_server_stops_cleanly_though_its_reader_is_stuck_or_gone(closed):
    with Piped("--workers", "1") as server:
        if closed:
            server.process.stdout.close()
        call_until_lines_are_dropped(server)
        server.process.terminate()
        assert server.process.wait(PATIENCE) == 0


def test_the_log_for_people_spells_out_escape_codes():
    with Server("--workers", "1", "--debug") as server:
        template = '#@ print("\\x1b]0;title\\x07")\n'
        server.call(healthy(name="a\x1b[2J", tag="\x9b2J", files={"print.yml": template}))
        until(lambda: "Call answered" in server.logs(), "the call's line")
        assert "\\x1b]0;title\\x07" in server.logs()
        assert {"\x1b", "\x07", "\x9b"}.isdisjoint(server.logs())


def test_a_line_has_the_level_time_and_message_of_the_sdks_format(server):
    server.call(healthy(tag="é\nformat"))
    until(lambda: "nformat" in server.logs(), "the call's line")
    (line,) = (json.loads(text) for text in server.logs().splitlines() if "nformat" in text)
    assert (line["level"], line["msg"], line["tag"]) == ("info", "Call answered", "é\nformat")
    assert abs(line["ts"] - time.time()) < 2 * PATIENCE
