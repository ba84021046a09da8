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
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from benchmarks import scenarios
from benchmarks.contenders import tree
from function.compose.caching import MAX_ENTRIES
from tests.oci.registry import Registry, docker_config, tgz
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
ARTIFACTS = 200

PREFIX = "ytt.fn.crossplane.io/"
LIFECYCLE = f"""\
#@ load("@crossplane:crossplane.star", "xp")
{HEALTHY}---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations: #@ xp.annotations("database", previously=["db"], depends_on=["settings"])
"""


def existing(name, word, **marks):
    annotations = {PREFIX + mark: value for mark, value in marks.items()}
    metadata = {"name": name, "namespace": "team", "annotations": annotations}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"word": word}}


def with_checks(word):
    message = healthy(word, checks={"strict": True, "schemas": True})
    message.meta.capabilities[:] = fnv1.CAPABILITY_CAPABILITIES, fnv1.CAPABILITY_REQUIRED_SCHEMAS
    return message


def renamed(value, old, new):
    if isinstance(value, dict):
        return {renamed(k, old, new): renamed(v, old, new) for k, v in value.items()}
    if isinstance(value, list):
        return [renamed(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


class Soak:
    """Each kind of request is a method that gives the request and a check of its response."""

    def __init__(self, server, registry, folder, total):
        self.server, self.registry, self.folder, self.total = server, registry, folder, total
        self.artifacts = [
            registry.put(tgz({"template.yml": f"{HEALTHY}  artifact: a{number}\n".encode()}))
            for number in range(ARTIFACTS)
        ]
        self.lock = threading.Lock()
        self.counts, self.faults, self.samples = Counter(), [], []
        asked = server.call(with_checks("first")).requirements.schemas
        [self.schema_key] = (key for key in asked if asked[key].kind == "ConfigMap")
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

    def lifecycle(self, number):
        """One object is renamed, one is kept, and a Usage orders the deletion of two."""
        message = healthy(f"w{number}", LIFECYCLE, namespace="team", usages=True)
        for key, marks in {"settings": {}, "db": {}, "gone": {"protect": "true"}}.items():
            message.observed.resources[key].resource.update(existing(key, f"old{number}", **marks))

        def check(response):
            got = resources(response)
            [usage] = (each for each in got.values() if each["kind"] == "Usage")
            return (
                len(got) == 4
                and word(response) == f"w{number}"
                and got["db"]["metadata"]["annotations"][PREFIX + "names"] == "db,database"
                and got["gone"]["data"] == {"word": f"old{number}"}
                and usage["spec"]["by"]["resourceRef"] == {"name": "db"}
            )

        return message, check

    def artifact(self, number):
        """The artifacts are used one after another, so that fetches go on through the run."""
        which = random.Random(number).randint(0, number * ARTIFACTS // self.total)
        oci = {"ref": self.artifacts[which], "credentials": "registry"}
        message = request(source="OCI", oci=oci, spec={"word": f"w{number}"})
        secret = message.credentials["registry"].credential_data.data
        secret[".dockerconfigjson"] = docker_config(self.registry.host)
        data = {"word": f"w{number}", "artifact": f"a{which}"}
        return message, lambda response: resources(response)["settings"]["data"] == data

    def checked(self, number):
        """Now and then the kind's schema changes, and must be compiled again."""
        message = with_checks(f"w{number}")
        data = {"type": "object", "additionalProperties": {"type": "string"}}
        schema = {"description": f"edition {number // 1000}", "properties": {"data": data}}
        message.required_schemas[self.schema_key].openapi_v3.update({"type": "object"} | schema)
        return message, lambda response: word(response) == f"w{number}"

    def send_healthy(self, number):
        shares = {
            self.steady: 25,
            self.workload: 20,
            self.edited_folder: 15,
            self.new_template: 10,
            self.lifecycle: 10,
            self.artifact: 10,
            self.checked: 10,
        }
        (kind,) = random.Random(number).choices(list(shares), list(shares.values()))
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
        """The resident memory of the server with all its workers, the spare included.

        Shared pages count in each. PSS would also grow as a worker merely copies them.
        """
        until(lambda: self.server.metric("workers") > WORKERS, "a full pool")
        sizes = []
        for process in tree(self.server.process.pid):
            with suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss / 1e6)
        self.samples.append((number / self.total, sum(sizes), sizes[0]))

    def warm_up(self, callers):
        """Fill a worker's caches, which would take half of the run, and give the memory then.

        The bad requests make the pool start its spare. One caller's all go to the same worker.
        """
        for number in range(len(BAD)):
            self.send_bad(number * BAD_EVERY)
        for number in range(2 * MAX_ENTRIES):
            self.server.call(self.new_template(-number)[0])
        list(callers.map(self.send_healthy, range(1000)))
        self.sample(0)
        return self.samples.pop()[1]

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
    """Exits non-zero on a wrong or lost answer, or if memory grows by a tenth after warm-up."""
    start = time.monotonic()
    with (
        tempfile.TemporaryDirectory() as folder,
        Registry("bearer") as registry,
        Server(*FLAGS, "--registries", registry.url) as server,
    ):
        soak = Soak(server, registry, Path(folder), total)
        numbers = iter(range(total))

        def caller():
            for number in numbers:
                soak.step(number)

        with ThreadPoolExecutor(CALLERS) as callers:
            warm = soak.warm_up(callers)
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
    final = soak.memory(0.8, 1)
    print(
        f"memory: {warm:.0f} MB after warm-up, {final:.0f} MB at the end ({final / warm - 1:+.1%})"
    )
    # It falls when a runaway render ends the worker whose caches are full.
    if final / warm - 1 > TOLERANCE:
        soak.faults.append("memory did not stay level")
    print(f"{len(soak.faults)} faults", *soak.faults[:20], sep="\n")
    sys.exit(bool(soak.faults))


if __name__ == "__main__":
    main()
