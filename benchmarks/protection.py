"""What `protect` costs on the large workload, once every resource is observed."""

import copy
from contextlib import ExitStack

from benchmarks import contenders, scenarios
from benchmarks.report import latencies, table

PROTECT = "ytt.fn.crossplane.io/protect"
FRAGMENTS = "fragments.lib.yml"


def steady_request(workload, resources, protect):
    """A later reconcile, and the resources that it must give."""
    message = workload.request("inline")
    if protect:
        files = message.input["files"]
        marked = f'annotations:\n  {PROTECT}: "true"\n'
        files[FRAGMENTS] = files[FRAGMENTS].replace("annotations:\n", marked)
        resources = copy.deepcopy(resources)
        for resource in resources.values():
            resource["metadata"]["annotations"][PROTECT] = "true"
    message = scenarios.steady_state(message, workload, resources)
    for observed in message.observed.resources.values() if protect else ():
        observed.resource["metadata"]["annotations"][PROTECT] = "true"
    return message, resources


def protection(run):
    """The same templates with no resource protected, and with all."""
    workload = scenarios.ALL["network-large"]
    rendered, field = run.expected(workload), {}
    with ExitStack() as running:
        for name in "none", "all":
            message, expected = steady_request(workload, rendered, protect=name == "all")
            field[name] = running.enter_context(contenders.ours(message))
            field[name].first_call(expected)
        with run.measuring():
            latency = latencies(field, run.seconds)
    rows = [[name, at.p50, at.cpu] for name, at in latency.items()]
    table(f"Protection: {len(rendered)} resources", ["protected", "p50 ms", "CPU ms"], rows)
    ratio = latency["all"].cpu / latency["none"].cpu
    run.judge(f"{workload.name}: all protected ÷ none, CPU", ratio, "x", under=1.3)
