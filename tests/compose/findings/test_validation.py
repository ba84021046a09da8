"""What is particular to Kubernetes in a schema. `make e2e` compares these with the API server."""

import pytest
import yaml

from function.compose.findings.validation.validator import Validator
from function.compose.protocol.encoding import with_nulls
from function.schemas import Catalog
from tests.docs.pages import ROOT

DOCUMENTS = list(yaml.safe_load_all((ROOT / "tests/e2e/manifests/mutated.yaml").read_text()))
VALID = {each["kind"]: each for each in DOCUMENTS}
CATALOG = Catalog(objects=DOCUMENTS)
POD = "spec.template.spec.containers.0"


def problems(kind, path, value):
    """Those of a valid object, once one of its fields has this value."""
    changed = parent = with_nulls(VALID[kind])
    *keys, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in keys:
        parent = parent[key]
    parent[last] = with_nulls(value)
    verdict = CATALOG.validator(changed["apiVersion"], kind).check(changed)
    return [problem.message() for problem in verdict.problems]


@pytest.mark.parametrize(
    ("kind", "path", "value"),
    [
        ("Database", "spec.port", "http"),
        ("Database", "spec.note", None),
        ("Database", "spec.tier", None),
        ("Database", "spec.backup", {}),
        ("Release", "spec.settings.limits.other", 1),
        ("Release", "spec.values.a", [None]),
        ("Release", "spec.manifest.metadata.name", None),
        ("Deployment", f"{POD}.resources.limits.cpu", 0.5),
        ("Deployment", f"{POD}.imagePullPolicy", ""),
        ("Deployment", f"{POD}.args", [None]),
        ("Deployment", "spec.replicas", None),
        ("RoleBinding", "roleRef", {"kind": "Role", "name": "reader"}),
    ],
)
def test_what_the_api_server_takes(kind, path, value):
    assert problems(kind, path, value) == []


@pytest.mark.parametrize(
    ("kind", "path", "value", "said"),
    [
        ("Database", "spec.port", True, "must be an integer or a string"),
        ("Database", "spec.public", None, "must be true or false, not null"),
        ("Database", "spec.ratio", 0, "must be more than 0"),
        ("Database", "spec.region", "eu-west-1\n", "must match"),
        ("Database", "spec.expires", "2030-01-31", "must be a time"),
        ("Database", "spec.zones", ["a", "a"], "has the same value as item 0"),
        ("Database", "spec.users.1.host", "any", "has the same name and host as item 0"),
        ("Database", "spec.replicas", 3, "a Basic database has at most 2 replicas"),
        ("Database", "metadata.label", {}, "unknown field metadata.label"),
        ("Release", "spec.settings.limits.cpu", "1", "must be an integer"),
        ("Release", "spec.manifest", {"kind": "A"}, "apiVersion is required"),
        ("Release", "spec.manifest.kind", "Config Map", "must match"),
        ("Release", "spec.chart.name", "web", "must have exactly one of url, name"),
        ("Deployment", f"{POD}.resources.limits.memory", "1GB", "must be a quantity"),
        ("Deployment", f"{POD}.ports", [None], "must be a map, not null"),
        ("Service", "spec.ports.0.targetPort", 2**31, "must be at most"),
        ("Secret", "data.token", "shop!", "must be base64"),
        ("RoleBinding", "subjects", [{"kind": "User"}], "subjects[0].name is required"),
    ],
)
def test_what_the_api_server_refuses(kind, path, value, said):
    [problem] = problems(kind, path, value)
    assert said in problem


@pytest.mark.parametrize("is_in_a_form", [True, False])
def test_a_field_that_a_schema_forbids(is_in_a_form):
    forbids = {"properties": {"a": {"not": {}}}}
    schema = {"allOf": [forbids]} if is_in_a_form else forbids
    validator = Validator(schema, "example.org/v1", "Thing")
    assert [each.message() for each in validator.check({"a": 1}).problems] == [
        "a does not fit the schema's not"
    ]
    assert validator.check({}).problems == []
