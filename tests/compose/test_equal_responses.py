import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from function.compose import Composer, Config
from function.compose.protocol import wire
from tests.compose.harness import (
    NAME,
    SHOW_VALUES,
    XP,
    Answer,
    deliver,
    made,
    meta,
    request,
    thing,
    xr_document,
)

WORKLOADS = Path(__file__).parents[2] / "benchmarks/workloads"
KEYS = {key: {"z": 1, "y": [{"b": 1, "a": 2}]} for key in "hgfedcba"}
RUN = (
    "import sys; from function.compose import Composer, Config; "
    "sys.stdout.buffer.write(Composer(Config()).run(sys.stdin.buffer.read()).response)"
)


def busy_request():
    template = XP + SHOW_VALUES + thing("copy", "of: #@ [xp.context, xp.desired('a')]")
    template += thing("held", hold="why") + thing("waits", depends_on="held")
    template += xr_document("status: {new: 1}") + meta("Context", "data: {a: {new: 1}}")
    template += meta("CompositeConnectionDetails", "stringData: {z: zzzzzzzz, k: kkkkkkkk}")
    selector = {"apiVersion": "v1", "kind": "A", "matchLabels": dict.fromkeys(KEYS, "v")}
    given = request(
        template,
        spec=KEYS,
        context=KEYS,
        desired=dict.fromkeys(KEYS, made(spec=KEYS)),
        requirements=dict.fromkeys(KEYS, selector),
    )
    asking = Answer(Composer(Config()).run(given.SerializeToString())).message
    deliver(dict.fromkeys(KEYS, (made(),)), asking, given)
    given.desired.composite.resource.update({"status": KEYS})
    given.desired.resources["a"].connection_details.update(dict.fromkeys(KEYS, b"secret"))
    return given.SerializeToString()


def shuffled(content, seed):
    """An equal request, with its maps in another order, as Go would write it."""
    rng = random.Random(seed)

    def shuffle(struct):
        entries = list(wire.Struct.FromString(struct).fields)
        for entry in entries:
            if entry.value.HasField("struct_value"):
                entry.value.struct_value = shuffle(entry.value.struct_value)
        return wire.Struct(fields=rng.sample(entries, len(entries))).SerializeToString()

    message = wire.Request.FromString(content)
    message.input, message.context = shuffle(message.input), shuffle(message.context)
    for state in message.observed, message.desired:
        for each in state.composite, *state.resources.values():
            each.resource = shuffle(each.resource)
    return message.SerializeToString()


def test_equal_requests_give_equal_bytes_under_both_engines(run, embedded):
    expected = embedded.composer.run(busy_request())
    assert expected.label == "success"
    outcomes = [run.composer.run(shuffled(busy_request(), seed)) for seed in range(3)]
    assert {outcome.response for outcome in outcomes} == {expected.response}
    assert outcomes[-1].was_cached is True


@pytest.mark.parametrize("seed", [1, 2])
def test_equal_requests_give_equal_bytes_across_processes(embedded, seed):
    done = subprocess.run(
        [sys.executable, "-c", RUN],
        input=shuffled(busy_request(), seed),
        env=os.environ | {"PYTHONHASHSEED": str(seed)},
        capture_output=True,
        check=True,
    )
    assert done.stdout == embedded.composer.run(busy_request()).response


@pytest.mark.parametrize("workload", ["bucket", "app", "network"])
def test_a_workload_gives_what_ytt_prints(run, workload):
    folder = WORKLOADS / workload
    wanted = {}
    for document in yaml.safe_load_all((folder / "want.yaml").read_text()):
        wanted[document["metadata"]["annotations"].pop(NAME)] = document
        if not document["metadata"]["annotations"]:
            del document["metadata"]["annotations"]
    xr = yaml.safe_load((folder / "xr.yaml").read_text())
    answer = run(xr=xr, source="FileSystem", fileSystem={"dirPath": str(folder / "templates")})
    assert answer.resources == wanted


def test_the_servers_main_process_imports_no_engine():
    code = "import sys, function.compose; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "function.compose.protocol.response" in modules
    assert not {"pydantic", "function.ytt", "grpc"} & set(modules)
