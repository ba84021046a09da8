"""How the command `plan` grows with the fleet, beside one `render` command for each XR."""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import yaml
from google.protobuf.json_format import MessageToDict

from benchmarks import scenarios
from benchmarks.contenders import WrongAnswer
from benchmarks.report import table
from benchmarks.simulation import timed
from function.plan.sources.cluster import PAGE_SIZE
from tests.plan.api_server import kubeconfig, serving

SIZES = 100, 1000
SHORT_SIZES = 10, 100
RENDERS = 5
# Linux starts a child's peak memory at its parent's, so the parent must be a small process.
METER = """\
import resource, subprocess, sys
subprocess.run(sys.argv[1:])
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""
EDIT = """\
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.all, expects="1+"
---
metadata:
  #@overlay/match missing_ok=True
  labels:
    #@overlay/match missing_ok=True
    reviewed: "yes"
"""


class Cost(NamedTuple):
    seconds: float
    cpu: float
    mb: float


def one_xr(run, folder):
    """Writes the inputs. Gives an XR and its resources, with `MARK` in every name."""
    workload = scenarios.ALL["network"]
    name, resources = f"payments-{scenarios.MARK}", run.expected(workload)
    for resource in resources.values():
        resource["metadata"].setdefault("labels", {})["crossplane.io/composite"] = name
    request = workload.request("folder", files={"zz-edit.yml": EDIT})
    state = MessageToDict(scenarios.steady_state(request, workload, resources))
    observed = [each["resource"] for each in state["observed"]["resources"].values()]
    xr = workload.xr()
    xr["spec"]["crossplane"] = state["observed"]["composite"]["resource"]["spec"]["crossplane"]
    owners = [found["metadata"]["ownerReferences"][0] for found in observed]
    named = [found["metadata"] for found in (xr, *observed)]
    for each in *named, *owners, *xr["spec"]["crossplane"]["resourceRefs"]:
        each["name"] = each["name"].replace("payments", name, 1)
    composition = scenarios.composition(xr, state["input"])
    for file, documents in {"xr": [xr], "composition": [composition], "observed": observed}.items():
        (folder / f"{file}.yaml").write_text(yaml.safe_dump_all(documents))
    return [xr, *observed]


def multiply(api, size):
    """Has the server list `size` copies of each object, made page by page."""
    answer = api.answer

    def copies(path, query):
        if "limit" not in query:
            return answer(path, query)
        items = [json.dumps(it).encode() for it in answer(path, {"limit": PAGE_SIZE})["items"]]
        start, total = int(query.get("continue", 0)), size * len(items)
        end = min(start + int(query["limit"]), total)
        page = (
            scenarios.numbered(items[at % len(items)], at // len(items)) for at in range(start, end)
        )
        return {
            "items": list(map(json.loads, page)),
            "metadata": {"continue": str(end) * (end < total)},
        }

    api.answer = copies


def plan(folder, size, resources, *flags, program=None):
    """The edit must show as an update of every resource, and as nothing else."""
    command = [program] if program else [sys.executable, "-m", "function"]
    command += ["plan", folder / "composition.yaml", *flags]
    environment = os.environ | {"KUBECONFIG": str(folder / "kubeconfig"), "no_proxy": "127.0.0.1"}
    start = time.perf_counter()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    metered = [sys.executable, "-c", METER, *command]
    *lines, usage = subprocess.run(
        metered, text=True, env=environment, **streams
    ).stdout.splitlines()
    last = lines[-1:]
    if last != [
        f"Plan for {size:,} XRs: 0 to delete, 0 to create, {size * resources:,} to update."
    ]:
        raise WrongAnswer(f"the plan ends in {last}")
    seconds = time.perf_counter() - start
    return Cost(seconds, *map(float, usage.split()))


def planning(run):
    """Each fleet is read from a mock API server and saved, and then planned from that file."""
    rows, costs, surplus = [], {}, []
    few, many = SIZES if run.starts > 1 else SHORT_SIZES
    with tempfile.TemporaryDirectory() as name, run.measuring():
        folder = Path(name)
        objects, saved = one_xr(run, folder), folder / "saved.json"
        resources = len(objects) - 1
        kinds = Counter(found["kind"] for found in objects)
        for size in few, many:
            with serving(objects) as api:
                multiply(api, size)
                (folder / "kubeconfig").write_text(kubeconfig(api.url))
                live = plan(folder, size, resources, "--save", saved)
            pages = sum(math.ceil(size * count / PAGE_SIZE) for count in kinds.values())
            surplus.append(len(api.requests) - pages)
            costs[size] = plan(folder, size, resources, "--from", saved)
            rows.append(
                [f"plan --save, {size:,} XRs", *live, f"{len(api.requests)}, {pages} pages"]
            )
            megabytes = saved.stat().st_size / 2**20
            rows.append([f"plan --from, {size:,} XRs, {megabytes:.0f} MB", *costs[size], 0])
        if run.baseline:
            before = plan(folder, many, resources, "--from", saved, program=run.baseline)
            what = f"plan: {many:,} XRs, time ÷ the baseline's"
            run.judge(what, costs[many].seconds / before.seconds, "x", under=0.33)
        files = folder / "xr.yaml", folder / "composition.yaml", "-o", folder / "observed.yaml"
        renders = [timed("render", *files)[1:] for _ in range(RENDERS)]
    each = [many * statistics.median(column) for column in zip(*renders, strict=True)]
    rows.append([f"{many:,} render commands, from {RENDERS}", *each, None, None])
    table(f"Plans: {resources} resources an XR", ["", "s", "CPU s", "MB", "requests"], rows)
    run.judge(f"plan: {many:,} XRs ÷ {few}, CPU", costs[many].cpu / costs[few].cpu, "x", under=12)
    run.judge(f"plan: {many:,} XRs, memory", costs[many].mb, " MB", under=1000)
    more = surplus[1] - surplus[0]
    run.judge(f"plan: more requests for {many:,} XRs than {few}, but for pages", more, "", under=0)
