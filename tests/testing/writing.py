"""A small Composition that takes three rounds, and v1beta1 cases for it."""

from pathlib import Path

import pytest

from tests.cli.authoring import composition, run, step, write

CASE = Path("tests/a.test.yaml")
HEAD = """\
apiVersion: test.ytt.fn.crossplane.io/v1beta1
kind: Case
xr: ../xr.yaml
composition: ../composition.yaml
"""
NETWORK = """\
#@ vpc_id = xp.observed("vpc", "status.id")
---
apiVersion: example.org/v1
kind: VPC
metadata:
  annotations: #@ xp.annotations("vpc")
spec:
  size: #@ data.values.size
#@ for/end zone in getattr(data.values, "zones", ["a"]):
---
apiVersion: example.org/v1
kind: Subnet
metadata:
  annotations: #@ xp.annotations("subnet-" + zone, needs={"the ID": vpc_id})
spec:
  vpcId: #@ vpc_id
  ports:
  - {name: http, port: 80}
  - {name: https, port: 443}
#@ if/end data.values.size == "large":
---
apiVersion: example.org/v1
kind: NAT
metadata:
  annotations: #@ xp.annotations("nat")
---
apiVersion: example.org/v1
kind: App
status:
  vpcId: #@ vpc_id
"""


def compose(template, more="", file="composition.yaml"):
    write(file, composition(step(template, f"autoReady: true\n{more}")))


def line_of(text, file="composition.yaml"):
    """`file:line` of the one line that holds the text."""
    [number] = [n for n, line in enumerate(Path(file).read_text().split("\n"), 1) if text in line]
    return f"{file}:{number}"


def passes(fields, *flags):
    write(CASE, HEAD + fields)
    result = run("test", *flags)
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "1 passed, 0 failed"), (
        result.output
    )
    return result.stdout


def fails(fields, *flags, head=HEAD):
    """The reasons, without their indentation."""
    write(CASE, head + fields)
    result = run("test", *flags)
    first, *reasons, last = result.stdout.splitlines()
    assert (result.exit_code, first, last) == (1, f"FAIL {CASE}", "0 passed, 1 failed"), reasons
    return "".join(f"{line[4:]}\n" for line in reasons)


@pytest.fixture(autouse=True)
def network(folder):
    compose(NETWORK)
