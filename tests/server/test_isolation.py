"""One bad render fails one request, and nothing else."""

import re
import signal
import sys
import time

import grpc
import pytest

from tests.server.running import Server, alive, fatal, until
from tests.server.templates import BAD, ENDLESS_LOOP, LOOP, healthy, preceded_by, word

# Far longer than any wait in a test, so a healthy call that queues behind a runaway fails the test.
NEVER = ("--render-timeout", "1h")


def runaway(name="runaway", composition=0):
    return healthy(template=f"{ENDLESS_LOOP}#! {composition}\n", name=name)


def rendering(server):
    return server.metric("workers", state="busy") + server.metric("workers", state="slow")


def settle(server, calls):
    for call in calls:
        call.cancel()
    until(lambda: server.metric("queue_depth") == rendering(server) == 0, "an idle server")


@pytest.fixture(scope="module")
def strict():
    with Server("--workers", "1", "--render-timeout", "3s", "--render-memory", "256Mi") as server:
        yield server


@pytest.fixture(scope="module")
def patient():
    with Server("--workers", "1", *NEVER) as server:
        yield server


@pytest.mark.parametrize("name", BAD)
def test_a_bad_template_fails_its_request_and_the_next_succeeds(strict, name):
    fields, pattern = BAD[name]
    response = strict.call(healthy(**fields, tag="bad"))
    assert re.search(pattern, fatal(response)), fatal(response)[:500]
    assert (response.meta.tag, len(response.desired.resources)) == ("bad", 0)
    assert word(strict.call(healthy())) == "hello"
    assert "Traceback" not in strict.logs()


def test_try_to_cannot_catch_the_memory_limit(strict):
    before = strict.metric("worker_restarts_total", reason="memory")
    code = ("load('@ytt:assert', 'assert')", "assert.try_to(lambda: 'x' * 500000000)")
    assert "memory limit of 256Mi" in fatal(strict.call(healthy(template=preceded_by(*code))))
    assert strict.metric("worker_restarts_total", reason="memory") > before


def test_a_killed_worker_fails_only_its_request(patient):
    call = patient.start_call(runaway("killed"))
    until(lambda: rendering(patient), "the render to start")
    for worker in patient.workers():
        worker.kill()
    assert "worker process died" in fatal(call.result())
    assert word(patient.call(healthy())) == "hello"


def test_a_worker_killed_while_idle_fails_nothing(patient):
    assert word(patient.call(healthy())) == "hello"
    stopped = patient.workers()
    for worker in stopped:
        worker.suspend()
    call = patient.start_call(healthy("unread"))
    until(lambda: rendering(patient), "the request to be handed over")
    for worker in stopped:
        worker.kill()
    assert word(call.result()) == "unread"


@pytest.mark.slow
def test_workers_outlive_their_nursery_and_a_new_one_replaces_them():
    with Server("--workers", "1") as server:
        nursery, (worker,) = server.nursery(), server.workers()
        nursery.kill()
        until(lambda: not alive(nursery), "the nursery to end")
        assert word(server.call(healthy("orphan"))) == "orphan"
        assert server.metric("worker_restarts_total") == 0
        worker.kill()
        assert word(server.call(healthy("next"))) == "next"
        assert server.workers()


def test_a_worker_holds_no_descriptor_of_another_or_of_the_nursery():
    with Server("--workers", "3") as server:
        counts = {worker.num_fds() for worker in server.workers()}
        # The three standard ones, its channel's two, its lifeline and its own memory's size.
        assert counts == {7}


@pytest.mark.slow
def test_an_expired_call_gives_up_its_worker(patient):
    before = patient.metric("worker_restarts_total", reason="cancelled")
    call = patient.start_call(runaway("expires"), timeout=3)
    assert call.exception().code() == grpc.StatusCode.DEADLINE_EXCEEDED
    until(lambda: patient.metric("worker_restarts_total", reason="cancelled") > before, "its end")
    assert rendering(patient) == 0


@pytest.mark.slow
def test_a_hundred_runaway_calls_do_not_hold_up_a_healthy_composition(patient):
    calls = [patient.start_call(runaway(f"xr{n}", "hundred")) for n in range(100)]
    until(lambda: patient.metric("workers", state="slow") == 2, "runaways to hold every worker")
    assert [word(patient.call(healthy(f"w{n}"))) for n in range(50)] == [f"w{n}" for n in range(50)]
    assert patient.metric("workers", state="slow") == 1
    assert patient.metric("queue_depth") == 99
    assert not any(call.done() for call in calls)

    calls += [patient.start_call(runaway(f"more{n}", "hundred")) for n in range(200)]
    until(lambda: sum(call.done() for call in calls) == 300 - 1 - 256, "the queue to overflow")
    assert {c.code() for c in calls if c.done()} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    crowd = [patient.start_call(healthy(f"w{n}")) for n in range(50)]
    assert [word(call.result()) for call in crowd] == [f"w{n}" for n in range(50)]
    settle(patient, calls)


def test_one_runaway_xr_does_not_hold_up_the_others_of_its_composition(patient):
    template = preceded_by(
        "load('@ytt:data', d='data')", "if d.values.word == 'loop':", *LOOP, "end"
    )
    calls = [patient.start_call(healthy("loop", template, name="bad")) for _ in range(5)]
    until(lambda: patient.metric("workers", state="slow"), "the runaway to be noticed")
    for n in range(10):
        assert word(patient.call(healthy("fine", template, name=f"good{n}"))) == "fine"
    settle(patient, calls)


@pytest.mark.slow
def test_several_runaway_compositions_do_not_hold_up_a_healthy_one():
    with Server("--workers", "2", *NEVER) as server:
        calls = [server.start_call(runaway(f"xr{n}", n % 2)) for n in range(100)]
        until(lambda: server.metric("workers", state="slow") >= 2, "the runaways to be noticed")
        crowd = [server.start_call(healthy(f"w{n}")) for n in range(100)]
        assert [word(call.result()) for call in crowd] == [f"w{n}" for n in range(100)]
        assert len(server.workers()) <= 3
        settle(server, calls)


@pytest.mark.slow
def test_most_waiting_calls_of_a_runaway_composition_are_refused(strict):
    calls = [strict.start_call(runaway(f"xr{n}", "shed")) for n in range(30)]
    until(lambda: sum(call.done() for call in calls) >= 20, "the first render to be stopped")
    refusals = [call for call in calls if call.done() and call.exception()]
    assert len(refusals) >= 18
    assert {call.code() for call in refusals} == {grpc.StatusCode.RESOURCE_EXHAUSTED}
    assert all("keep passing" in call.details() for call in refusals)
    settle(strict, calls)


@pytest.fixture
def stuck_ytt(tmp_path):
    """Flags for a ytt that never answers, and a function that waits for it to run."""
    program = tmp_path / "ytt"
    program.write_text(f"#!{sys.executable}\nimport time\ntime.sleep(300)\n")
    program.chmod(0o755)

    def started(server):
        return until(lambda: [c for w in server.workers() for c in w.children()], "ytt to run")

    return ("--workers", "1", "--ytt-binary", program, *NEVER), started


@pytest.mark.slow
def test_ytt_dies_with_its_worker_and_its_files_go(stuck_ytt, tmp_path):
    flags, started = stuck_ytt
    (scratch := tmp_path / "tmp").mkdir()
    with Server(*flags, env={"TMPDIR": str(scratch)}) as server:
        call = server.start_call(healthy())
        (ytt,) = started(server)
        ytt.parent().kill()
        assert "worker process died" in fatal(call.result())
        until(lambda: not alive(ytt), "ytt to end")
    assert not list(scratch.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["embedded", "binary"])
def test_no_process_outlives_a_killed_server(stuck_ytt, tmp_path, engine):
    flags, started = stuck_ytt
    flags = flags if engine == "binary" else ("--workers", "2", *NEVER)
    with Server(*flags, env={"TMPDIR": str(tmp_path)}) as server:
        call = server.start_call(runaway())
        if engine == "binary":
            started(server)
        until(lambda: server.metric("workers", state="slow"), "the render to be under way")
        processes = [server.nursery(), *server.workers(recursive=True)]
        assert len(processes) >= 3
        server.process.kill()
        until(lambda: not any(map(alive, processes)), "every process to end")
        assert call.exception().code() == grpc.StatusCode.UNAVAILABLE


def test_sigterm_drains_the_calls_in_flight():
    with Server("--workers", "1", *NEVER) as server:
        (worker,) = server.workers()
        worker.suspend()
        calls = [server.start_call(healthy(f"w{n}")) for n in range(5)]
        until(
            lambda: (
                server.metric("calls_total") + rendering(server) + server.metric("queue_depth") >= 5
            ),
            "the calls to arrive",
        )
        server.process.send_signal(signal.SIGTERM)
        until(lambda: "Draining" in server.logs(), "the signal to arrive")
        time.sleep(0.2)
        assert server.process.poll() is None
        worker.resume()
        assert [word(call.result()) for call in calls] == [f"w{n}" for n in range(5)]
        assert server.process.wait(60) == 0
        assert not alive(worker)
