"""A case's fields: `extends`, mistakes in them, and their JSON Schema."""

import json

import jsonschema
import pytest
import yaml

from tests.cli.authoring import ROOT, folder, run, write  # noqa: F401
from tests.testing.writing import CASE, HEAD, compose, fails, network  # noqa: F401

SCHEMA = json.loads((ROOT / "input/case.schema.json").read_text())


def test_a_case_takes_the_fields_of_the_files_that_it_extends():
    write("base.yaml", HEAD.replace("../", "") + "expect: {ready: false}\n")
    write("tests/shared/ids.yaml", "extends: ../../base.yaml\nproviders: {vpc: {status: {id: x}}}")
    write(CASE, "extends: shared/ids.yaml\nexpect: {xr: {status: {vpcId: x}}}\n")
    assert run("test").stdout == f"PASS {CASE}\n1 passed, 0 failed\n"
    assert "the XR's readiness" in fails("extends: shared/ids.yaml\n", head="")


def test_an_xr_with_no_kind_patches_the_one_that_it_extends():
    write("tests/base.yaml", HEAD)
    write("tests/large.yaml", "extends: base.yaml\nxr: {spec: {size: large, zones: [b]}}\n")
    expect = "expect: {resources: {nat: {}, subnet-a: {}}}"
    write(CASE, f"extends: large.yaml\nxr: {{spec: {{zones: null}}}}\n{expect}")
    assert run("test").exit_code == 0


def test_a_v1beta1_case_can_extend_a_v1alpha1_case_without_its_snapshot():
    write("tests/old.test.yaml", HEAD.replace("beta", "alpha"))
    run("test", "--update")
    write(CASE, HEAD.partition("xr:")[0] + "extends: old.test.yaml\nexpect: {ready: true}\n")
    assert run("test").stdout.endswith("2 passed, 0 failed\n")


def test_a_cycle_in_extends_is_an_error():
    write("tests/b.yaml", "extends: ../tests/c.yaml\n")
    write("tests/c.yaml", "extends: b.yaml\n")
    assert fails("extends: b.yaml") == (
        "tests/c.yaml:1: extends goes in a circle: tests/b.yaml -> tests/c.yaml -> tests/b.yaml\n"
    )
    assert "goes in a circle" in fails("extends: a.test.yaml")


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ("expct: {}", 'tests/base.yaml:1: unknown field expct (did you mean "expect"?)'),
        ("xrd: absent.yaml", "tests/base.yaml:1: there is no tests/absent.yaml"),
        ("providers: {vcp: {}}", 'tests/base.yaml:1: no template composes a resource named "vcp"'),
        ("", "tests/a.test.yaml:5: tests/base.yaml must begin with a case's fields"),
        ("kind: App", "must begin with a case's fields"),
    ],
)
def test_a_mistake_in_an_extended_file_is_reported_there(base, message):
    write("tests/base.yaml", base)
    assert message in fails("extends: base.yaml")


def test_update_leaves_an_extended_file_alone():
    compose('#@ fail("no")\n')
    base = write("tests/base.yaml", "error:\n")
    assert "does not edit a file that a case extends" in fails("extends: base.yaml", "--update")
    assert base.read_text() == "error:\n"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("expect: {resource: {}}", 'unknown field expect.resource (did you mean "resources"?)'),
        ("expect: {ready: 'true'}", "expect.ready must be true or false, not a string"),
        ("expect: {absent: nat}", "expect.absent must be an array, not a string"),
        ("expect: {resources: {vpc: true}}", "expect.resources.vpc must be a map"),
        ("expect: {resources: [vpc]}", "expect.resources must be a map"),
        ("then: {xr: {}}", "then must be an array, not a map"),
        ("then: [{xr: ../xr.yaml}]", "then[0].xr must be a map, not a string"),
        ("then: [{expects: {}}]", 'unknown field then[0].expects (did you mean "expect"?)'),
        ("providers: {vpc: {stauts: {}}}", '(did you mean "status"?)'),
        ("allow: [lost-stauts]", 'did you mean "lost-status"'),
        ("rounds: 0", "rounds: it should be greater than or equal to 1"),
        ("extends: [a.yaml]", "extends must be a string, not an array"),
    ],
)
def test_a_wrong_field_is_refused_by_the_command_and_by_the_schema(fields, message):
    report = fails(fields)
    assert report.startswith("tests/a.test.yaml:5: ")
    assert message in report
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(HEAD + fields))


@pytest.mark.parametrize("fields", ["expect: {ready: true}", "extends: a.yaml", "rounds: 1"])
def test_a_v1alpha1_case_has_none_of_the_newer_fields(fields):
    head = HEAD.replace("beta", "alpha")
    assert "in a v1alpha1 case; it needs apiVersion test.ytt" in fails(fields, head=head)
    assert not jsonschema.Draft202012Validator(SCHEMA).is_valid(yaml.safe_load(head + fields))


def test_the_schema_accepts_the_examples():
    validator = jsonschema.Draft202012Validator(SCHEMA)
    validator.check_schema(SCHEMA)
    files = list(ROOT.glob("example/*/tests/*.yaml"))
    assert files
    for file in files:
        validator.validate(next(yaml.safe_load_all(file.read_text())))


def test_a_byte_order_mark_and_crlf_change_nothing():
    saved = {"tests/base.yaml": f"---\n{HEAD}---\n", CASE: "extends: base.yaml\nrounds: 1\n"}
    for path, text in saved.items():
        write(path, text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert run("test").exit_code == 0
