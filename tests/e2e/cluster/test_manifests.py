"""The API server and Crossplane accept the package's CRD, the examples and generated XRDs."""

import pytest
import yaml

from tests.e2e.programs import FUNCTION_YTT, ROOT, output, read_yaml

EXAMPLES = sorted(file.parent for file in ROOT.glob("example/*/functions.yaml"))
SCHEMAS = sorted(
    file.parent
    for folder in ("example", "benchmarks")
    for file in (ROOT / folder).rglob("templates/schema.yml")
)


@pytest.fixture(scope="module", autouse=True)
def input_crd(cluster):
    """Crossplane 2.4 installs nothing that a function's package holds."""
    cluster.establish(*(crd for file in ROOT.glob("package/input/*") for crd in read_yaml(file)))


def named(step_input):
    return step_input | {"metadata": {"name": "input", "namespace": "default"}}


def test_the_package_manager_reads_both_capabilities(cluster):
    [revision] = cluster.list("functionrevisions")
    assert revision["status"]["capabilities"] == ["composition", "operation"]


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda folder: folder.name)
def test_an_example_is_accepted(cluster, example):
    names = ("composition", "operation", "functions", "runtime-config", "xr")
    files = [example / f"{name}.yaml" for name in names]
    objects = [each for file in files if file.exists() for each in read_yaml(file)]
    for each in objects:
        each["metadata"].pop("uid", None)
    spec = objects[0]["spec"]
    steps = spec.get("operationTemplate", {"spec": spec})["spec"]["pipeline"]
    if objects[0]["kind"] == "Composition":
        cluster.establish(*read_yaml(example / "xrd.yaml"))
    # The package has no CRD for the older API group, which the function also accepts.
    group = {"apiVersion": "ytt.fn.crossplane.io/v1beta1"}
    cluster.apply(*objects, *(named(step["input"] | group) for step in steps), dry_run=True)


@pytest.mark.parametrize(
    ("mistake", "complaint"),
    [({"source": "Disk"}, "Unsupported value"), ({"inlined": "a: 1"}, "inlined")],
)
def test_the_input_crd_refuses_a_mistake(cluster, mistake, complaint):
    good = {"apiVersion": "ytt.fn.crossplane.io/v1beta1", "kind": "YTT", "source": "Inline"}
    with pytest.raises(AssertionError, match=complaint):
        cluster.apply(named(good | {"inline": "a: 1"} | mistake), dry_run=True)


@pytest.mark.parametrize("folder", SCHEMAS, ids=lambda folder: folder.parent.name)
def test_a_generated_xrd_takes_the_xr_that_its_templates_render(cluster, folder):
    [xr] = read_yaml(folder.parent / "xr.yaml")
    group = f"{folder.parent.name}.generated.example.org"
    xrd = yaml.safe_load(
        output(FUNCTION_YTT, "xrd", folder, "--group", group, "--kind", "Generated")
    )
    cluster.establish(xrd)
    head = {
        "apiVersion": f"{group}/{xrd['spec']['versions'][0]['name']}",
        "kind": "Generated",
        "metadata": {"name": "demo"},
    }
    spec = {key: value for key, value in xr["spec"].items() if key != "crossplane"}
    cluster.apply(head | {"spec": spec}, dry_run=True)
    first = next(key for key, value in spec.items() if isinstance(value, str))
    with pytest.raises(AssertionError, match=first):
        cluster.apply(head | {"spec": spec | {first: [1]}}, dry_run=True)
