"""Runs a template with findings on."""

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.schemas import Catalog
from tests.compose import harness
from tests.schemas.kinds import crd, xrd

STATUS = {"id": {"type": "string"}, "ports": {"type": "array", "items": {"type": "integer"}}}
DEFINITIONS = [crd(), xrd({"size": {"type": "string"}}, STATUS)]
CATALOG = Catalog(objects=DEFINITIONS)
WITH_SCHEMAS = [*harness.V2_CAPABILITIES, fnv1.CAPABILITY_REQUIRED_SCHEMAS]


def valid(name, more="", **annotations):
    """A Thing that fits its schema. The first line of `more`, further fields of spec, is line 9."""
    fields = "".join(f"  {line}\n" for line in more.splitlines())
    return harness.thing(name, f"spec:\n  region: eu-1\n{fields}", **annotations)


def named(key, name, namespace=None, kind="Thing", api_version="example.org/v1", **annotations):
    text = harness.thing(key, **annotations).rstrip() + f"\n  name: {name}\n"
    text += f"  namespace: {namespace}\n" if namespace else ""
    return text.replace("Thing", kind).replace("example.org/v1", api_version)


def lines(answer):
    assert answer.ok
    return [str(finding) for finding in answer.outcome.findings]


def only(answer):
    [line] = lines(answer)
    return line
