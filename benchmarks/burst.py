"""The gRPC process's peak memory when more large requests arrive at once than the queue holds."""

from collections import Counter
from pathlib import Path

import grpc

from benchmarks.report import table
from tests.server.running import Server
from tests.server.templates import healthy, preceded_by

MIB = 2**20
BURSTS = [(600, 0.7), (200, 4), (40, 30)]
# By docs/operating.md: the process's own share, and the request of each of two workers.
ALLOWED_MIB = 640 + 2 * 32
# Rendering has to be slower than reading, or the queue would never fill.
SLOW = preceded_by("for i in range(1000000):", "k = i", "end")


def burst(run):
    rows = []
    with run.measuring():
        for calls, size in BURSTS:
            message = healthy(template=SLOW)
            message.observed.resources["large"].resource["status"] = "x" * int(size * MIB)
            content = message.SerializeToString()
            with Server("--workers=1", metrics="") as server:
                started = [server.start_call(content) for _ in range(calls)]
                codes = Counter(call.code() for call in started)
                answers = codes[grpc.StatusCode.OK], codes[grpc.StatusCode.RESOURCE_EXHAUSTED]
                assert sum(answers) == calls, codes
                rows.append([calls, size, *answers, _peak_mib(server.process.pid)])
    table("A burst", ["calls at once", "MiB each", "answered", "refused", "peak MiB"], rows)
    run.judge("The gRPC process in a burst", max(r[-1] for r in rows), " MiB", under=ALLOWED_MIB)


def _peak_mib(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) // 1024
