"""What `render` takes: its own output, claims, revisions and the Crossplane CLI's command lines."""

import json
import signal
import subprocess
import sys

import pytest
import yaml

from tests.cli.authoring import (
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
from tests.local.simulating import end_state, part, xrd

META = "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\n"
NAMESPACED_XR = XR.replace("shop", "shop\n  namespace: team")
CLAIM = """\
apiVersion: example.org/v1
kind: AppClaim
metadata:
  name: shop
  namespace: team
  labels: {tier: gold, app.kubernetes.io/name: shop}
spec:
  writeConnectionSecretToRef: {name: mine}
"""
OPERATION = ROOT / "example/operation"


def compose(template, more=""):
    write("composition.yaml", composition(step(template, more)))


def value(*flags):
    return printed(render(*flags))[1]["data"]["value"]


def test_observed_resources_stay_as_written_and_no_requirement_finds_them():
    """`crossplane render` does the same, and snapshots hold what it prints."""
    observed = "---\napiVersion: v1\nkind: ConfigMap\ndata: {is: %s}\nmetadata:\n%s"
    observed += "  annotations: {crossplane.io/composition-resource-name: %s}\n"
    given = ("a", "  name: same\n"), ("b", "  name: same\n"), ("settings", "")
    write("before.yaml", "".join(observed % (key, name, key) for key, name in given))
    seen = '[xp.observed("b", "data.is"), len(xp.required("maps")), len(xp.required("xrs"))]'
    wanted = "maps: {apiVersion: v1, kind: ConfigMap, matchName: same, optional: true}"
    wanted += ", xrs: {apiVersion: example.org/v1, kind: App, matchName: shop, optional: true}"
    compose(config_map(f"#@ str({seen})"), f"requirements: {{{wanted}}}")
    settings = printed(render("-o", "before.yaml"))[1]
    assert settings["data"]["value"] == '["b", 0, 0]'
    assert "name" not in settings["metadata"]


@pytest.mark.parametrize(
    "flags", [["-r"], ["-c"], ["-x"], ["--include-connection-details", "-rcx"]]
)
@pytest.mark.parametrize("xr", [XR, NAMESPACED_XR], ids=["cluster", "namespaced"])
def test_its_own_output_is_observed_whatever_it_includes(flags, xr):
    write("xr.yaml", xr)
    result = META + "kind: Results\nresults:\n- {severity: Warning, message: careful}\n"
    compose(config_map('#@ ",".join(xp.observed_names())') + result)
    write("before.yaml", render(*flags).stdout)
    assert value("-o", "before.yaml") == "settings"


@pytest.mark.parametrize(
    ("owner", "named"),
    [
        ({"name": "other"}, "the App other"),
        ({"kind": "Other"}, "the Other shop"),
        ({"uid": "theirs"}, "the App shop with the uid theirs"),
    ],
)
def test_a_resource_that_another_xr_controls_is_refused(owner, named):
    write("xr.yaml", XR.replace("shop", "shop\n  uid: ours"))
    resource = printed(render())[1]
    resource["metadata"]["ownerReferences"][0] |= owner
    write("o.yaml", yaml.safe_dump(resource))
    assert f"is controlled by {named}" in failure(render("-o", "o.yaml"))
    resource["metadata"]["ownerReferences"][0]["controller"] = False
    write("o.yaml", yaml.safe_dump(resource))
    assert value("-o", "o.yaml") == "small"


def test_a_composition_revision_renders_as_its_composition_does():
    expected = render().stdout
    text = composition(step(config_map())).replace("kind: Composition", "kind: CompositionRevision")
    write("composition.yaml", text + "  revision: 3\n")
    assert render().stdout == expected


def test_a_claim_is_rendered_as_the_xr_that_crossplane_makes_of_it():
    write("xr.yaml", CLAIM)
    write("xrd.yaml", xrd("LegacyCluster", claimNames={"kind": "AppClaim", "plural": "appclaims"}))
    xr, resource = printed(render("--xrd=xrd.yaml", "-x"))
    claimed = {"crossplane.io/claim-name": "shop", "crossplane.io/claim-namespace": "team"}
    assert (xr["kind"], xr["metadata"]) == (
        "App",
        {"name": xr["metadata"]["name"], "labels": {"tier": "gold"} | claimed},
    )
    assert len(xr["metadata"]["name"].removeprefix("shop-")) == 5
    reference = {"apiVersion": "example.org/v1", "kind": "AppClaim"}
    assert xr["spec"] == {
        "size": "medium",
        "claimRef": reference | {"name": "shop", "namespace": "team"},
    }
    assert claimed.items() <= resource["metadata"]["labels"].items()
    assert "namespace" not in resource["metadata"]
    assert "if that is a claim, give its XRD with --xrd" in failure(render())


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [
        ("rbac.authorization.k8s.io/v1", "ClusterRole"),
        ("v1", "Namespace"),
        ("pkg.crossplane.io/v1", "Provider"),
        ("aws.m.upbound.io/v1beta1", "ClusterProviderConfig"),
    ],
)
def test_only_a_cluster_scoped_xr_composes_a_cluster_scoped_kind(api_version, kind):
    compose(part("it", kind=kind, api_version=api_version))
    assert printed(render())[1]["kind"] == kind
    write("xr.yaml", NAMESPACED_XR)
    said = f"inline.yml:3: the composed resource 'it' is of the cluster-scoped kind {kind}"
    assert said in failure(render())


def test_the_xrd_tells_that_an_xr_with_no_namespace_is_namespaced():
    compose(part("it", kind="Namespace", api_version="v1"))
    write("xrd.yaml", xrd("Namespaced"))
    assert "which a namespaced XR cannot compose" in failure(render("--xrd=xrd.yaml"))


@pytest.mark.parametrize(("namespace", "found"), [(None, "shared"), ("", "shared"), ("team", "")])
def test_labels_find_a_cluster_scoped_kind_only_with_no_namespace(namespace, found):
    """A step's own requirement goes to Crossplane as it is written."""
    write("xr.yaml", NAMESPACED_XR)
    net = {"apiVersion": "example.org/v1", "kind": "Net"}
    asked = net | {"requirementName": "nets", "matchLabels": {"a": "b"}, "namespace": namespace}
    template = config_map('#@ ",".join([n["metadata"]["name"] for n in xp.required("nets")])')
    beside = f"requirements: {{requiredResources: [{json.dumps(asked)}]}}"
    write("composition.yaml", composition(step(template, beside_input=beside)))
    write("r.yaml", json.dumps(net | {"metadata": {"name": "shared", "labels": {"a": "b"}}}))
    assert value("-e", "r.yaml") == found


@pytest.mark.parametrize(
    "kind", ["apiextensions.crossplane.io/v1beta1 EnvironmentConfig", "example.org/v1 Net"]
)
def test_a_namespaced_xrs_lookup_finds_a_cluster_scoped_kind_as_on_a_cluster(kind):
    write("xr.yaml", NAMESPACED_XR)
    wanted = dict(zip(("apiVersion", "kind"), kind.split(), strict=True))
    selector = json.dumps(wanted | {"matchLabels": {"a": "b"}})
    name = '#@ xp.required("it")[0]["metadata"]["name"]'
    compose(config_map(name), f"requirements: {{it: {selector}}}")
    write("r.yaml", json.dumps(wanted | {"metadata": {"name": "shared", "labels": {"a": "b"}}}))
    assert value("-e", "r.yaml") == "shared"


def test_a_legacy_xr_publishes_what_its_xrd_lets_through_where_its_composition_says():
    details = META + "kind: CompositeConnectionDetails\nstringData: {user: a, password: b}\n"
    text = composition(step(details)) + "  writeConnectionSecretsToNamespace: secrets\n"
    write("composition.yaml", text)
    write("xrd.yaml", xrd("LegacyCluster", connectionSecretKeys=["user"]))
    state = end_state("--xrd=xrd.yaml", "--include-connection-details")
    reference = {"name": state["xr"]["metadata"]["uid"], "namespace": "secrets"}
    assert state["xr"]["spec"]["writeConnectionSecretToRef"] == reference
    assert state["ConnectionDetails"]["data"] == {"user": "YQ=="}


@pytest.mark.parametrize(
    "flags",
    [
        ["-a", "render.crossplane.io/runtime=Development", "-a", "b=c"],
        ["--function-annotations=a=b"],
        ["--crossplane-binary", "crossplane-core"],
        ["--crossplane-version=v2.4.3"],
        ["--crossplane-image=crossplane:v2"],
        ["--crossplane-docker-network=host"],
        ["--cache-dir=cache"],
        ["--max-concurrency=2"],
        ["-f", "crossplane-project.yaml"],
        ["--config=config.yaml"],
        ["--verbose"],
    ],
    ids=lambda flags: flags[0],
)
def test_a_flag_of_the_crossplane_cli_that_means_nothing_here_gets_one_notice(flags):
    result = render(*flags)
    assert (result.exit_code, result.stdout) == (0, render().stdout)
    (line,) = result.stderr.splitlines()
    assert line.startswith("Ignored --")


def test_the_crossplane_clis_spellings_are_taken():
    assert render("--include-full-xr=true", "--include-context=false").stdout == render("-x").stdout
    compose(config_map('#@ xp.context["a"] + xp.context["b"]["c"]'))
    assert value("--context-values", r'a="x";b={"c": "y\;d=z"}') == "xy;d=z"
    write("a.json", '"x"')
    write("b.json", '{"c": "y"}')
    assert value("--context-files", "a=a.json;b=b.json") == "xy"


def test_a_plain_string_keeps_its_semicolons():
    compose(config_map('#@ xp.context["a"]'))
    assert value("--context-values", "a=host=db;port=5432") == "host=db;port=5432"
    assert "repeat the flag" in render("--context-values", "a=1;b=2").stderr


@pytest.mark.parametrize("place", [0, 1, 2])
def test_an_operations_o_takes_no_value(place):
    files = [OPERATION / "operation.yaml", OPERATION / "functions.yaml"]
    watched = ["-w", OPERATION / "watched.yaml"]
    expected = run("render", *files, *watched, "-x")
    assert "spec" in printed(expected)[0]
    files.insert(place, "-o")
    assert run("render", *files, *watched).stdout == expected.stdout


def test_a_compositions_o_needs_its_path():
    assert render("-o").exit_code == 2


def test_the_timeout_holds_where_sigint_is_ignored_as_in_a_background_job():
    compose("#@ while True:\n#@   x = 1\n#@ end\n")
    command = [sys.executable, "-m", "function", "render", "xr.yaml", "composition.yaml"]
    result = subprocess.run(
        [*command, "--timeout=500ms"],
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN),
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert "took more than 0.5s; look for an endless loop" in result.stderr
