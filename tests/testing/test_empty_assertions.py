"""Slips in a case that would let it pass without testing what it names."""

import pytest

from tests.cli.authoring import folder, write  # noqa: F401
from tests.testing.writing import CASE, HEAD, fails, network, passes  # noqa: F401

CRD = """\
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: vpcs.example.org}
spec:
  group: example.org
  names: {kind: VPC}
  scope: Cluster
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: string}, public: {type: boolean}}}
          status: {type: object, x-kubernetes-preserve-unknown-fields: true}
"""


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ("{size: large}", "an XR has no field size; put it under spec"),
        ("{sepc: {size: large}}", 'an XR has no field sepc (did you mean "spec"?)'),
    ],
)
def test_a_patch_beside_the_spec_is_refused(patch, message):
    assert fails(f"then:\n- xr: {patch}\n") == f"{CASE}:6: {message}\n"
    write("tests/base.yaml", HEAD)
    assert fails(f"extends: base.yaml\nxr: {patch}\n", head="") == f"{CASE}:2: {message}\n"


def test_a_null_must_be_at_a_path_that_the_schema_has():
    write("crd.yaml", CRD)
    case = "schemas: ../crd.yaml\nexpect:\n  resources:\n    vpc: {spec: {%s: null}}\n"
    passes(case % "public")
    assert fails(case % "pubilc").endswith(
        f"{CASE}:8: spec.pubilc is always absent, since the schema of VPC has no such field;"
        ' did you mean "public"?\n'
    )
