"""--schemas, --xrd and --strict in the commands."""

import json
from pathlib import Path

import pytest
import yaml

from benchmarks import provider_crds, scenarios
from benchmarks.simulation import write_inputs
from function.compose import Config, Inspection, Workspace
from function.local import runners
from function.local.pipeline import Fatal
from function.schemas import Catalog, check_xr
from function.testing import cases
from tests.cli.authoring import (
    NAME,
    ROOT,
    XR,
    composition,
    config_map,
    failure,
    folder,  # noqa: F401
    printed,
    render,
    run,
    step,
    write,
)
from tests.schemas.kinds import crd, xrd

SIZE = {"size": {"type": "string", "enum": ["small", "large"]}}


def thing(spec, kind="Thing"):
    metadata = f"metadata:\n  annotations:\n    {NAME}: {kind.lower()}"
    return f"---\napiVersion: example.org/v1\nkind: {kind}\n{metadata}\nspec:\n  {spec}\n"


def compose(*templates, more=""):
    steps = (step(template, more, f"step-{n}") for n, template in enumerate(templates))
    write("composition.yaml", composition(*steps))


@pytest.fixture(autouse=True)
def definitions(folder):  # noqa: F811
    write("crds/thing.yaml", yaml.safe_dump_all([{"apiVersion": "v1", "kind": "Secret"}, crd()]))
    write("xrd.yaml", yaml.safe_dump(xrd(SIZE, kind="App")))


@pytest.mark.parametrize("command", ["render", "simulate"])
@pytest.mark.parametrize("flag", ["--schemas", "--required-schemas"])
def test_a_finding_is_printed_with_both_lines_and_fails_only_with_strict(command, flag):
    compose(thing("regoin: eu-1"))
    result = run(command, "xr.yaml", "composition.yaml", flag, "crds")
    lines = Path("composition.yaml").read_text().splitlines()
    line = [text.strip() for text in lines].index("regoin: eu-1") + 1
    assert (result.exit_code, result.stderr) == (
        0,
        'inline.yml:10: schema: Thing "thing": unknown field spec.regoin; did you mean "region"?'
        f" (inline.yml:10 is composition.yaml:{line})\n",
    )
    strict = run(command, "xr.yaml", "composition.yaml", flag, "crds", "--strict")
    assert (strict.exit_code, strict.stdout) == (1, result.stdout)


def test_one_line_lists_the_kinds_that_had_no_schema():
    compose(thing("a: 1", "Other") + thing("a: 1", "Another") + config_map())
    assert render("--strict").stderr == ""
    result = render("--strict", "--schemas", "crds")
    assert printed(result)
    assert result.stderr == (
        "Not checked, for lack of a schema: Another (example.org/v1), Other (example.org/v1).\n"
    )


def test_a_kind_that_is_a_letter_from_a_crds_gets_a_hint_and_no_finding():
    compose(thing("a: 1", "Thign") + thing("a: 1", "Things").replace("example.org", "other.org"))
    result = render("--strict", "--schemas", "crds")
    assert (result.exit_code, result.stderr) == (
        0,
        'Not checked, for lack of a schema: Thign (example.org/v1; did you mean "Thing"?),'
        " Things (other.org/v1).\n",
    )


@pytest.mark.parametrize(
    ("api_version", "kind", "line", "meant"),
    [
        ("apps/v1", "Deploymnet", 5, "Deployment"),
        ("v1", "Configmap", 5, "ConfigMap"),
        ("v1", "Secrets", 5, "Secret"),
        ("v1", "Deployment", 4, "apps/v1"),
        ("apps/v1", "Service", 4, "v1"),
        ("rbac/v1", "Role", 4, "rbac.authorization.k8s.io/v1"),
    ],
)
def test_a_slip_in_a_built_in_kind_is_a_finding(api_version, kind, line, meant):
    compose(thing("a: 1", kind).replace("example.org/v1", api_version))
    result = render("--strict", "--schemas", "crds")
    assert result.exit_code == 1
    assert result.stderr.startswith(f"inline.yml:{line}: schema: ")
    assert f'has no {kind} in {api_version}; did you mean "{meant}"?' in result.stderr


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("batch/v1beta1", "CronJob"),
        ("apps/v2", "Deployment"),
        ("apps/v1", "CloneSet"),
        ("serving.knative.dev/v1", "Service"),
    ],
)
def test_a_kind_that_some_cluster_may_serve_is_no_finding(api_version, kind):
    compose(thing("a: 1", kind).replace("example.org/v1", api_version))
    result = render("--strict", "--schemas", "crds")
    assert (result.exit_code, result.stderr) == (
        0,
        f"Not checked, for lack of a schema: {kind} ({api_version}).\n",
    )


@pytest.mark.parametrize("command", ["render", "simulate"])
@pytest.mark.parametrize("flag", ["--xrd", "--schemas"])
def test_the_xr_is_checked_against_its_xrd(command, flag):
    write("xr.yaml", XR.replace("small", "smal"))
    arguments = command, "xr.yaml", "composition.yaml", flag, "xrd.yaml", "--strict"
    result = run(*arguments)
    assert result.exit_code == 1
    assert result.stderr.startswith('xr.yaml:6: schema: the XR: spec.size is "smal", but must be')
    compose(config_map(), more="checks: {allow: [schema, no-namespace]}")
    assert run(*arguments).exit_code == 0


def test_an_xrd_turns_on_the_check_of_built_in_kinds():
    compose(config_map("80"))
    assert "data.value must be a string" in render("--xrd", "xrd.yaml").stderr


def test_a_field_that_a_later_step_supplies_is_not_missing():
    overlay = """\
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=overlay.all
#@overlay/match-child-defaults missing_ok=True
---
spec: {%s}
"""
    compose(thing("size: 1"), overlay % "region: eu-1", more="overlayDesired: true")
    assert render("--schemas", "crds").stderr == ""
    compose(thing("size: 1"), overlay % "size: 2", more="overlayDesired: true")
    assert render("--schemas", "crds").stderr.count("spec.region is required") == 1


def test_what_checks_make_fatal_in_a_cluster_is_fatal_here():
    compose(thing("regoin: eu-1"), more="checks: {schemas: true}")
    message = failure(render("--schemas", "crds"))
    assert "unknown field spec.regoin" in message and "inline.yml:10 is composition.yaml" in message
    assert "Not checked, for lack of a schema: Thing" in render().stderr


def test_checks_schemas_has_the_built_in_kinds_with_no_flag():
    job = thing("schedule: a\n  jobTemplat: {}", "CronJob").replace("example.org/v1", "batch/v1")
    compose(job, more="checks: {schemas: true}")
    assert 'did you mean "jobTemplate"?' in failure(render())


def test_a_placeholder_is_not_held_to_a_pattern():
    region = 'region: #@ xp.observed("other", "status.region", "eu-1") + "x" * 0'
    compose(thing(region) + thing("a: 1", "Other"), more="checks: {allow: [lost-status]}")
    result = run("simulate", "xr.yaml", "composition.yaml", "--schemas", "crds", "--strict")
    assert "update  thing: spec.region" in result.stdout
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize(
    "content",
    ["kind: CustomResourceDefinition\nspec: [", json.dumps(crd({"type": "thing"}))],
    ids=["syntax", "schema"],
)
def test_a_schema_that_cannot_be_read_is_an_error_that_names_its_file(content):
    compose(thing("region: eu-1"))
    write("crds/thing.yaml", content)
    message = failure(render("--schemas", "crds"))
    assert "crds/thing.yaml" in message and "internal error" not in message


@pytest.mark.parametrize("workload", ["bucket", "app", "network"])
def test_our_workloads_have_no_finding(workload, tmp_path):
    workload = scenarios.ALL[workload]
    xr, path = write_inputs(workload, tmp_path)
    document = yaml.safe_load(path.read_text())
    document["spec"]["pipeline"][0]["input"].pop("files")
    path.write_text(yaml.safe_dump(document))
    resources = printed(run("render", xr, path))[1:]
    managed = [each for each in resources if each["apiVersion"].startswith(provider_crds.GROUP)]
    provider_crds.write_folder(tmp_path / "crds", provider_crds.schemas_for(managed), 0)
    result = run("render", xr, path, "--strict", "--schemas", "crds")
    assert result.exit_code == 0, result.stderr


@pytest.mark.parametrize(
    "example", sorted(ROOT.glob("example/*/tests")), ids=lambda path: path.parent.name
)
def test_our_examples_have_no_finding(example):
    """In any state that a case sets up, and with the example's own XRD and CRDs."""
    given = [*example.parent.glob("xrd*.yaml"), *example.parent.glob("crds")]
    catalog = Catalog(given or [Path("xrd.yaml")])
    rendered = 0
    for path in cases.find([example]):
        case = cases.load(path)
        turn = case.scenario.first_turn()
        asked = Inspection(trace=True, findings=True, schemas=catalog)
        with runners.functions(
            Config(overrides=case.scenario.overrides),
            60,
            workspace=Workspace(case.scenario.mounts),
            asked=asked,
            stand_ins=case.manner.simulates,
        ) as functions:
            try:
                done = turn.reconcile(functions)
            except Fatal:
                assert case.stages[0].error is not None
                continue
        rendered += 1
        found = [*check_xr(turn.state.xr, catalog), *done.findings]
        assert list(map(str, found)) == [], path
    assert rendered


def test_a_schema_that_nests_deeper_than_protobuf_reads_can_be_required():
    schema = {"type": "string"}
    for _ in range(24):
        schema = {"type": "object", "properties": {"spec": schema}}
    write("crds/thing.yaml", json.dumps(crd(schema)))
    compose(thing("spce: {}"), more="checks: {schemas: true}")
    assert 'did you mean "spec"?' in failure(render("--schemas", "crds"))
