"""A plan follows an edit down to the leaves, and a status up to the top."""

import json
from pathlib import Path

import pytest
import yaml

from tests.cli.authoring import ROOT, composition, failure, run, step, write
from tests.local.simulating import compose, needing, part, simulate
from tests.local.test_references import CONFIG, RELEASE
from tests.local.trees import ID, api, child, composition_of, managed, status
from tests.plan.fleets import dump, plan, planned, secret
from tests.plan.test_secrets import TOKEN

SIZE = "size: #@ data.values.size"
NETWORK = child("network", "Net", "{size: small}")
DB = needing("db", 'xp.observed("network", "status.id")')
NET = (
    part("vpc", SIZE + "\n  deletionPolicy: Orphan"),
    '#@ if/end data.values.size == "small":\n',
    child("zone", "Zone"),
)


def cluster(without=(), flags=()):
    """The end state of a simulation, with a revision of each Composition."""
    result = simulate("--compositions=apis", "--yaml", *flags)
    assert result.exit_code == 0, result.output
    objects = list(yaml.safe_load_all(result.stdout))
    for file in Path("composition.yaml"), *Path("apis").iterdir():
        revision = yaml.safe_load(file.read_text()) | {"kind": "CompositionRevision"}
        name, kind = revision["metadata"]["name"], revision["spec"]["compositeTypeRef"]["kind"]
        labels = {"crossplane.io/composition-name": name}
        revision["metadata"] = {"name": f"{name}-1", "labels": labels}
        for xr in (each for each in objects if each["kind"] == kind):
            xr["spec"] |= {"compositionRef": {"name": name}}
            xr["spec"] |= {"compositionRevisionRef": {"name": f"{name}-1"}}
        objects += [revision] * (name not in without)
    dump(objects)
    return objects


@pytest.fixture(autouse=True)
def tree(folder):
    write("xr.yaml", "{apiVersion: example.org/v1, kind: App, metadata: {name: shop}, spec: {}}")
    compose(NETWORK, DB)
    api("Net", *NET, status(id=ID))
    api("Zone", part("subnet"))


def changes(report):
    return sorted(
        (change["action"], "/".join(filter(None, (xr.get("path"), change["name"]))))
        for xr in report["xrs"]
        for change in xr["changes"]
    )


def of_child(*flags, status=0, source="cluster.yaml"):
    result = run("plan", "apis/net.yaml", "--from", source, "--output=json", *flags)
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def test_with_no_edit_nothing_beneath_is_planned():
    cluster(without=["net", "zone"])
    assert plan("--fail-on=change").stdout == "Plan for 1 XR: no changes.\n"


def test_an_edit_of_a_parent_shows_what_its_child_loses():
    cluster()
    compose(NETWORK.replace("small", "large"), DB)
    report = planned("--fail-on=delete", status=3)
    assert changes(report) == [
        ("delete", "network/zone"),
        ("delete", "network/zone/subnet"),
        ("update", "network"),
        ("update", "network/vpc"),
    ]
    assert [xr.get("parent", {}).get("kind") for xr in report["xrs"]] == [None, "App", "Net"]
    for form in "text", "markdown":
        assert "- network/zone/subnet (Part shop-" in plan("--output", form).stdout


def test_deleting_a_child_lists_all_beneath_it_and_needs_no_composition_for_that():
    cluster(without=["net", "zone"])
    compose(part("db", "{value: network/vpc.status.atProvider.id}"))
    report = planned("--fail-on=delete", status=3)
    assert report["summary"]["delete"] == 4
    stays = [it["name"] for xr in report["xrs"] for it in xr["changes"] if it.get("cloud")]
    assert stays == ["vpc"] and "the cloud's resource stays" in plan().stdout


def test_a_new_child_is_planned_with_the_clusters_composition():
    cluster()
    compose(NETWORK, DB, child("more", "Zone"))
    assert changes(planned()) == [("create", "more"), ("create", "more/subnet")]


def test_a_childs_new_status_reaches_its_parent():
    cluster()
    api("Net", *NET, status(id='"other"'))
    assert changes(of_child()) == [("update", "db"), ("update", "network/(status)")]


def test_a_child_with_no_composition_at_hand_is_unknown():
    cluster(without=["net"])
    compose(NETWORK.replace("small", "large"), DB)
    report = planned("--fail-on=delete", status=3)
    assert changes(report) == [("unknown", "network")]
    assert 'its Composition "net" is not in cluster.yaml; give that too' in plan().stdout
    assert ("delete", "network/zone") in changes(planned("apis/net.yaml"))


@pytest.mark.parametrize(
    ("step", "advice"),
    [
        ({"functionRef": {"name": "function-kcl"}, "input": None}, "--function function-kcl="),
        (
            {"input": {"kind": "YTT", "source": "FileSystem", "fileSystem": {"dirPath": "/net"}}},
            "--mount /net=FOLDER",
        ),
    ],
)
def test_a_child_whose_steps_cannot_run_is_unknown(step, advice):
    objects = cluster()
    revision = next(each for each in objects if each["metadata"]["name"] == "net-1")
    revision["spec"]["pipeline"][0] |= step
    dump(objects)
    compose(NETWORK.replace("small", "large"), DB)
    assert changes(planned()) == [("unknown", "network")] and advice in plan().stdout


@pytest.mark.parametrize("has_parent", [True, False])
def test_a_parent_that_cannot_be_planned_is_unknown_only_if_the_status_changes(has_parent):
    dump([each for each in cluster(without=["apps"]) if has_parent or each["kind"] != "App"])
    api("Net", *NET, part("logs", "{}", "ready=True"), status(id=ID))
    assert of_child("--fail-on=delete")["summary"]["create"] == 1
    api("Net", *NET, status(id='"other"'))
    assert of_child("--fail-on=delete", status=3)["summary"]["unknown"] == 1


def test_a_saved_plan_holds_the_whole_tree():
    cluster()
    planned("--save=saved.json")
    compose(NETWORK.replace("small", "large"), DB)
    assert changes(planned(source="saved.json")) == changes(planned())


def test_a_secret_that_a_parent_passes_down_stays_hidden():
    secret = "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: default}"
    wanted = (
        "requirements: {key: {apiVersion: v1, kind: Secret, matchName: key, namespace: default}}"
    )
    passed = child("network", "Net", 'size: #@ xp.required("key")[0]["data"]["key"]')
    objects = cluster()
    dump([*objects, yaml.safe_load(secret + ", data: {key: aHVudGVyMjI=}}")])
    compose(passed, DB, more=f"autoReady: true\n{wanted}")
    result = plan("--save=saved.json")
    assert "~ network/vpc" in result.stdout, result.output
    assert "aHVudGVyMjI" not in result.output + Path("saved.json").read_text()


def test_a_deletion_in_a_later_reconcile_is_found():
    gated = '#@ if/end xp.get(xp.xr, "status.mode") != "lean":\n', part("logs")
    compose(*gated, status(mode='"full"'))
    cluster()
    compose(*gated, status(mode='"lean"'))
    assert changes(planned("--fail-on=delete", status=3)) == [
        ("delete", "logs"),
        ("update", "(status)"),
    ]


def test_it_says_what_still_depends_on_a_provider():
    cluster()
    compose(NETWORK, DB, part("vpc"), needing("subnet"))
    assert "The templates read vpc; more may follow once that has a status." in plan().stdout


def test_an_xr_that_never_settles_is_unknown():
    cluster()
    compose(NETWORK, DB, status(n='xp.get(xp.xr, "status.n", 0) + 1'))
    assert "it still changes after 20 reconciles" in plan().stdout
    planned("--fail-on=delete", status=3)


def test_two_xrs_cannot_both_create_one_object():
    objects = cluster()
    dump([*objects, objects[0] | {"metadata": {"name": "blog", "uid": "2"}, "spec": {}}])
    compose(NETWORK, DB, part("fixed").replace("metadata:\n", "metadata:\n  name: fixed\n"))
    assert planned(status=1)["summary"]["fatal"] == 1


def test_a_reference_in_another_xr_to_what_the_edit_deletes_dangles():
    api("Net", managed("vpc", "VPC", labels="{tier: main}"))
    api("Zone", managed("subnet", "Subnet", "{vpcIdSelector: {matchLabels: {tier: main}}}"))
    compose(child("network", "Net"), child("zone", "Zone"))
    cluster()
    write("apis/net.yaml", composition_of("Net", managed("other", "Gateway")))
    result = run("plan", "apis/net.yaml", "--from=cluster.yaml", "--strict")
    assert result.exit_code == 1
    assert "zone/subnet has spec.forProvider.vpcIdRef, which names network/vpc" in result.stderr


def test_a_change_to_a_field_that_its_schema_fixes_is_a_finding():
    crds = (ROOT / "example/platform/crds.yaml").read_text().replace("Namespaced", "Cluster")
    write("crds.yaml", crds.replace("cloud.example.org", "ec2.cloud.example.org"))
    compose(managed("db", "Instance", "{engine: postgres}"))
    cluster()
    compose(managed("db", "Instance", "{engine: mysql}"))
    assert (
        "immutable-field: db changes in spec.forProvider.engine" in plan("-s", "crds.yaml").stderr
    )


def test_the_deletion_of_an_xr_is_planned_to_its_leaves():
    cluster(without=["net", "zone"])
    report = planned("--delete=App/shop", "--fail-on=delete", status=3)
    assert changes(report) == [
        ("delete", name)
        for name in ("db", "network", "network/vpc", "network/zone", "network/zone/subnet")
    ]
    assert "there is no App store" in failure(plan("--delete=App/store"))
    assert "no XRD or Composition" in failure(plan("--delete=Shop/shop"))
    assert plan("--delete=shop").exit_code == 2


def test_a_deletion_finds_what_can_go_while_a_release_beneath_needs_it():
    api("Chart", RELEASE % "")
    compose(CONFIG % "", child("chart", "Chart"), part("logs"))
    cluster()
    said = "deletion-order: config can go before chart/release, but is its ProviderConfig"
    torn_down = plan("--delete=App/shop", "--strict")
    assert torn_down.exit_code == 1 and said in torn_down.stderr
    assert 'give "chart" depends_on=["config"]' in torn_down.stderr
    compose(part("logs"))
    edited = plan().stderr
    assert said in edited and 'remove "chart" first, in an edit of its own' in edited
    compose(part("logs"), more="autoReady: true\nchecks: {allow: [deletion-order]}")
    assert "deletion-order" not in plan().stderr


def test_a_saved_plan_masks_what_it_could_read_of_a_child(serve):
    """The child's resources are read in the order of their kinds, so the Vault comes last."""
    passed = child("network", "Net", 'size: #@ xp.credentials("c")["token"]')
    write("composition.yaml", composition(step(passed, "autoReady: true", beside_input=TOKEN)))
    api("Net", part("made", SIZE + ".upper()"), part("vault", kind="Vault"))
    credential = secret("c", "sys", token="horse-staple")
    server = serve([*cluster(flags=["--function-credentials", dump([credential])]), credential])
    server.interfere = lambda path, _: (403, "no") if path.endswith("/vaults") else None
    result = plan("--save=saved.json", source=None)
    saved = Path("saved.json").read_text()
    assert result.exit_code == 0 and '-name":"made"' in saved
    assert "horse" not in (result.output + saved).lower()


def test_a_saved_plan_masks_what_may_come_from_a_resource_that_it_could_not_read():
    vault = part("vault", "writeConnectionSecretToRef: {name: v, namespace: sys}", kind="Vault")
    copy = part("copy", 'key: #@ xp.connection("vault").get("key", "")', "transient=True")
    api("Net", vault, copy)
    compose(NETWORK)
    providers = write("providers.yaml", "network/vault: {connectionDetails: {key: horse-staple}}")
    objects = cluster(flags=["--providers", providers])
    assert "horse-staple" in json.dumps(objects)
    dump([each for each in objects if each["kind"] != "Vault"])
    planned("--save=saved.json")
    saved = Path("saved.json").read_text()
    assert '-name":"copy"' in saved and "horse-staple" not in saved
