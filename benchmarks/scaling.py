"""How a call's CPU grows with the number of resources, for each way of using them."""

import time
from dataclasses import dataclass

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from benchmarks.contenders import WrongAnswer
from benchmarks.report import table
from function.compose import Composer, Config
from tests.server.running import fatal, request

FEW, MANY = 100, 1000
TURNS = 5
LOOP = """\
#@ load("@ytt:data", "data")
#@ load("@ytt:overlay", "overlay")
#@ load("@crossplane:crossplane.star", "xp")
#@ for i in range(data.values.count):
#@ name = "part-{{}}".format(i)
#@ before = ["part-{{}}".format(i - 1)] if i else []
---
apiVersion: example.org/v1
kind: Part
metadata:
  annotations: #@ xp.annotations({annotations})
spec:
  value: #@ {value}
{each}
#@ end
{after}
"""
STATUS = """\
---
apiVersion: example.org/v1
kind: Demo
status:
  parts:
    #@yaml/text-templated-strings
    (@= name @): seen
"""
OVERLAY = """\
#@overlay/match by=xp.composed({names}), expects="1+"
---
spec:
  value: edited
"""
ALL_NAMES = '*["part-{}".format(i) for i in range(data.values.count)]'


@dataclass(frozen=True)
class Use:
    """A template of one resource for each turn of a loop, and the state that it is called in."""

    name: str
    annotations: str = "name"
    value: str = "i"
    each: str = ""
    after: str = ""
    observed: str = "part"
    """What the observed resources' names begin with."""
    marks: tuple[str, ...] = ()
    """Annotations that are "true" on the observed resources."""
    earlier: bool = False
    required: bool = False
    fields: tuple[tuple[str, object], ...] = ()
    error: str = ""

    def request(self, count):
        template = LOOP.format(**vars(self))
        message = request(template, spec={"count": count}, namespace="team", **dict(self.fields))
        for number in range(count):
            message.observed.resources[f"{self.observed}-{number}"].resource.update(
                _existing(number, self.marks)
            )
            if self.earlier:
                message.desired.resources[f"earlier-{number}"].resource.update(_part(number))
            if self.required:
                message.required_resources["parts"].items.add().resource.update(_part(number))
        return message.SerializeToString()


def _part(number):
    return {"apiVersion": "example.org/v1", "kind": "Part", "spec": {"value": number}}


def _existing(number, marks):
    manager = {
        "manager": "apiextensions.crossplane.io/composed/0",
        "operation": "Apply",
        "fieldsV1": {"f:spec": {"f:value": {}}},
    }
    return _part(number) | {
        "metadata": {
            "name": f"demo-{number}",
            "namespace": "team",
            "annotations": {f"ytt.fn.crossplane.io/{mark}": "true" for mark in marks},
            "managedFields": [manager],
        },
        "status": {"id": f"id-{number}", "conditions": [{"type": "Ready", "status": "True"}]},
    }


USES = (
    Use("plain resources"),
    Use("xp.observed", value='xp.observed(name, "status.id")'),
    Use("xp.ready and xp.condition", value='[xp.ready(name), xp.condition(name, "Ready")["type"]]'),
    Use("xp.observed_names", value="len(xp.observed_names())"),
    Use("a search of xp.observed_names", value="name in xp.observed_names()"),
    Use("xp.desired", value='xp.desired("earlier-" + str(i), "spec.value")', earlier=True),
    Use("xp.required", value='xp.required("parts")[i]["spec"]["value"]', required=True),
    Use("held resources", annotations='name, needs={"an ID": None}'),
    Use("a chain of depends-on", annotations="name, depends_on=before"),
    Use("a chain that waits", annotations="name, depends_on=before", observed="other"),
    Use(
        "a misspelt depends-on",
        annotations='name, depends_on=["prat-" + str(i)]',
        error="Did you mean",
    ),
    Use("protected resources", annotations="name, protect=True", marks=("protect",)),
    Use("kept resources", observed="gone", marks=("protect",)),
    Use("renamed resources", annotations='name, previously="old-" + str(i)', observed="old"),
    Use("Usages", annotations="name, depends_on=before", fields=(("usages", True),)),
    Use("autoReady", fields=(("autoReady", True),)),
    Use("findings", fields=(("checks", {"strict": True}),)),
    Use("status documents", each=STATUS),
    Use("an overlay for each resource", each=OVERLAY.format(names="name")),
    Use("xp.composed of every name", after=OVERLAY.format(names=ALL_NAMES)),
    Use(
        "overlayDesired",
        after=OVERLAY.format(names=""),
        earlier=True,
        fields=(("overlayDesired", True),),
    ),
)


def _milliseconds(composer, use, count):
    """The least CPU of a few calls, after one that compiles the template."""
    content, times = use.request(count), []
    for _ in range(1 + TURNS):
        start = time.process_time()
        outcome = composer.run(content)
        times.append(1000 * (time.process_time() - start))
    response = fnv1.RunFunctionResponse.FromString(outcome.response)
    message = fatal(response)
    if bool(message) != bool(use.error) or use.error.lower() not in message.lower():
        raise WrongAnswer(f"{use.name}: {message[:500] or 'no Fatal result'}")
    return min(times[1:])


def scaling(run):
    """Ten times the resources, in process, so that no fixed cost of gRPC hides the growth."""
    composer, rows = Composer(Config()), []
    with run.measuring():
        for use in USES:
            few, many = (_milliseconds(composer, use, count) for count in (FEW, MANY))
            rows.append([use.name, few, many, many / few])
    table("Scaling", ["", f"CPU ms at {FEW}", f"CPU ms at {MANY}", "ratio"], rows)
    run.judge("ten times the resources, at worst", max(row[-1] for row in rows), "x", under=15)
