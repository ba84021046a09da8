"""Sends one server a long mix of good and bad requests, kills workers, and checks each answer."""

import random
import re
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click
import grpc
import psutil
import yaml

from benchmarks import scenarios
from benchmarks.contenders import resident_mb
from tests.server.running import Server, fatal, request, resources, until
from tests.server.templates import BAD, HEALTHY, healthy, word

WORKERS = 2
CALLERS = 16
FLAGS = ("--workers", WORKERS, "--render-timeout", "3s", "--render-memory", "256Mi")
# One request in this many ...
BAD_EVERY = 500
KILL_EVERY = 2_500
EDIT_EVERY = 100
SAMPLES = 100
TOLERANCE = 0.10


def renamed(value, old, new):
    if isinstance(value, dict):
        return {renamed(k, old, new): renamed(v, old, new) for k, v in value.items()}
    if isinstance(value, list):
        return [renamed(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


class Soak:
    """Each kind of request is a method that gives the request and a check of its response."""

    def __init__(self, server, folder, total):
        self.server, self.folder, self.total = server, folder, total
        self.lock = threading.Lock()
        self.counts, self.faults, self.samples = Counter(), [], []
        self.edition = 0
        self.edit()
        self.workloads = {name: self.load(name) for name in ("bucket", "network")}

    @staticmethod
    def load(name):
        workload = scenarios.ALL[name]
        spec = yaml.safe_load((workload.folder / workload.xr_file).read_text())["spec"]
        return workload, spec, scenarios.composed((workload.folder / "want.yaml").read_bytes())

    def edit(self):
        """Replace the folder's template, as a ConfigMap update does."""
        with self.lock:
            draft = self.folder / ".draft"
            draft.write_text(f"{HEALTHY}  edition: '{self.edition + 1}'\n")
            draft.replace(self.folder / "template.yml")
            self.edition += 1

    def steady(self, number):
        message = healthy(f"w{number}", name=f"xr{number % 1000}")
        return message, lambda response: word(response) == f"w{number}"

    def new_template(self, number):
        message = healthy(f"w{number}", f"{HEALTHY}  constant: c{number}\n")
        data = {"word": f"w{number}", "constant": f"c{number}"}
        return message, lambda response: resources(response)["settings"]["data"] == data

    def edited_folder(self, number):
        source = {"source": "FileSystem", "fileSystem": {"dirPath": str(self.folder)}}
        oldest = self.edition

        def check(response):
            data = resources(response)["settings"]["data"]
            return data["word"] == f"w{number}" and int(data["edition"]) >= oldest

        return request(**source, spec={"word": f"w{number}"}), check

    def workload(self, number):
        workload, spec, recorded = self.workloads["bucket" if number % 8 else "network"]
        region = f"region-{number}"
        message = workload.request("folder")
        message.observed.composite.resource["spec"] = spec | {"region": region}

        def check(response):
            got = {name: scenarios.comparable(r) for name, r in resources(response).items()}
            return renamed(got, region, spec["region"]) == recorded and got != recorded

        return message, check

    def send_healthy(self, number):
        kinds = [self.steady, self.workload, self.edited_folder, self.new_template]
        (kind,) = random.Random(number).choices(kinds, weights=[50, 25, 15, 10])
        message, check = kind(number)
        message.meta.tag = str(number)
        response = self.server.call(message)
        if "worker process died" in fatal(response):
            return "healthy, failed by a kill"
        if response.results or response.meta.tag != str(number) or not check(response):
            self.faults.append(f"{number}, {kind.__name__}: {fatal(response) or 'a wrong answer'}")
        return f"healthy, {kind.__name__.replace('_', ' ')}"

    def send_bad(self, number):
        name = list(BAD)[number // BAD_EVERY % len(BAD)]
        fields, pattern = BAD[name]
        response = self.server.call(healthy(**fields))
        if not re.search(f"{pattern}|time limit|worker process died", fatal(response)):
            self.faults.append(f"{number}, {name}: {fatal(response)[:200] or 'no Fatal result'}")
        return "bad"

    def kill(self):
        """Kill any worker but the oldest, which lives on so that a leak in it would show."""
        with suppress(psutil.NoSuchProcess):
            workers = sorted(self.server.workers(), key=lambda worker: worker.create_time())
            if younger := workers[1:]:
                younger[0].kill()
                with self.lock:
                    self.counts["workers killed"] += 1

    def sample(self, number):
        """The memory of the server with all its workers, the spare included."""
        until(lambda: self.server.metric("workers") > WORKERS, "a full pool")
        front = psutil.Process(self.server.process.pid).memory_info().rss / 1e6
        self.samples.append((number / self.total, resident_mb(self.server.process.pid), front))

    def step(self, number):
        if number % EDIT_EVERY == 0:
            self.edit()
        if number % KILL_EVERY == KILL_EVERY // 2 + BAD_EVERY // 4:
            self.kill()
        if number % (self.total // SAMPLES) == self.total // SAMPLES - 1:
            self.sample(number)
        if number % (self.total // 10) == 0:
            print(f"{number} requests", file=sys.stderr, flush=True)
        try:
            kind = self.send_healthy(number) if number % BAD_EVERY else self.send_bad(number)
        except grpc.RpcError as error:
            kind = "lost"
            self.faults.append(f"{number}: {error.code().name}: {error.details()}")
        with self.lock:
            self.counts[kind] += 1

    def memory(self, start, end, column=1):
        return statistics.median(s[column] for s in self.samples if start <= s[0] < end)


@click.command()
@click.option("--requests", "total", type=click.IntRange(2_000, 10_000_000), default=100_000)
def main(total):
    """Exits non-zero on a wrong or lost answer, or if memory moves by a tenth after warm-up."""
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as folder, Server(*FLAGS) as server:
        soak = Soak(server, Path(folder), total)
        numbers = iter(range(total))

        def caller():
            for number in numbers:
                soak.step(number)

        with ThreadPoolExecutor(CALLERS) as callers:
            for done in [callers.submit(caller) for _ in range(CALLERS)]:
                done.result()
        restarts = server.metric("worker_restarts_total")

    print(f"{total} requests in {time.monotonic() - start:.0f} s; {restarts:.0f} workers replaced")
    for kind, count in sorted(soak.counts.items()):
        print(f"{count:8} {kind}")
    if soak.counts["healthy, failed by a kill"] > soak.counts["workers killed"]:
        soak.faults.append("more calls failed with a dead worker than workers were killed")
    tenths = [(n / 10, (n + 1) / 10) for n in range(10)]
    for label, column in (("in all", 1), ("front process", 2)):
        print(f"MB by tenth, {label}:", *(f"{soak.memory(*t, column):.0f}" for t in tenths))
    warm, final = soak.memory(0.2, 0.4), soak.memory(0.8, 1)
    print(
        f"memory: {warm:.0f} MB after warm-up, {final:.0f} MB at the end ({final / warm - 1:+.1%})"
    )
    if abs(final / warm - 1) > TOLERANCE:
        soak.faults.append("memory did not stay level")
    print(f"{len(soak.faults)} faults", *soak.faults[:20], sep="\n")
    sys.exit(bool(soak.faults))


if __name__ == "__main__":
    main()
