"""--from with kubectl's output, and with what --save wrote."""

import json
from pathlib import Path

import pytest
import yaml

from tests.cli.authoring import failure, write
from tests.plan.fleets import (
    DB,
    LOGS,
    actions,
    app,
    change_object,
    document,
    dump,
    plan,
    planned,
    propose,
    settled,
)

EDITED = DB.replace("zone: a", "zone: b")
NET = {"apiVersion": "example.org/v1", "kind": "Net", "metadata": {"name": "main"}, "id": "n-1"}
REQUIRES = (
    "requirements: {net: {apiVersion: example.org/v1, kind: Net, matchName: %s, optional: true}}"
)
USES_NET = document("db", 'spec:\n  nets: #@ [net["id"] for net in xp.required("net") or []]')


def listing(objects):
    return {"apiVersion": "v1", "items": objects, "kind": "List"}


@pytest.mark.parametrize(
    "text",
    [
        lambda objects: yaml.safe_dump(listing(objects)),
        lambda objects: "\ufeff# mine\n" + yaml.safe_dump(listing(objects)).replace("\n", "\r\n"),
        lambda objects: "---\n---\n".join(yaml.safe_dump(listing([each])) for each in objects),
        yaml.safe_dump_all,
        lambda objects: json.dumps(listing(objects), indent=4),
        lambda objects: "\ufeff" + json.dumps(listing(objects)),
        lambda objects: "\n".join(map(json.dumps, objects)),
    ],
)
def test_objects_are_read_in_any_form(text):
    write("cluster.yaml", text(settled(DB + LOGS)))
    propose(EDITED)
    assert actions(planned()) == [("delete", "logs"), ("update", "db")]


def test_several_files_and_folders():
    xr, *resources = settled(DB + LOGS)
    dump([xr])
    dump(resources, "more/resources.yaml")
    propose(DB)
    assert actions(planned("--from=more")) == [("delete", "logs")]


def test_an_xr_whose_references_were_trimmed_finds_what_it_controls():
    objects = settled(DB + LOGS, [app("a"), app("b")])
    del objects[0]["spec"]["crossplane"]["resourceRefs"]
    dump(objects)
    propose(DB)
    assert actions(planned()) == [("delete", "logs")]


def test_a_missing_resource_is_an_error_unless_its_apply_failed():
    objects = settled(DB + LOGS)[:-1]
    dump(objects)
    propose(DB + LOGS)
    assert "the App shop/web composes the Bucket shop/web-" in failure(plan())
    change_object(
        objects, "App", {"status": {"conditions": [{"type": "Synced", "status": "False"}]}}
    )
    dump(objects)
    assert actions(planned()) == [("create", "logs")]


def test_another_version_than_crossplane_reads_is_an_error():
    objects = settled(DB)
    change_object(objects, "Database", {"apiVersion": "example.org/v2"})
    dump(objects)
    propose(DB)
    assert "kubectl get database.v1.example.org" in failure(plan())


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "holds no objects"), ("a: [", "cluster.yaml:1: not valid YAML"), ("{}", "apiVersion")],
)
def test_a_file_with_no_objects_is_an_error(content, message):
    write("cluster.yaml", content)
    propose(DB)
    assert message in failure(plan())


@pytest.mark.parametrize(
    ("kind", "patch", "message"),
    [
        ("Database", {"metadata": {"labels": ["a"]}}, "metadata.labels"),
        ("Database", {"metadata": {"managedFields": "none"}}, "metadata.managedFields"),
        ("Database", {"metadata": {"managedFields": [{"fieldsV1": {"k:{": {}}}]}}, "JSON object"),
        ("App", {"spec": {"crossplane": {"resourceRefs": ["db"]}}}, "resourceRefs[0]"),
    ],
)
def test_an_object_that_no_cluster_would_hold_is_an_error(kind, patch, message):
    objects = settled(DB)
    change_object(objects, kind, patch)
    write("cluster.yaml", json.dumps(listing(objects)))
    propose(DB)
    error = failure(plan())
    assert error.startswith("Error: cluster.yaml") and message in error


def test_a_list_that_was_cut_short_is_an_error():
    text = dump(settled(DB, [app("a"), app("b")])).read_text()
    write("cluster.yaml", text[: text.rindex("- apiVersion: example.org/v1\n  kind: App\n  meta")])
    propose(DB)
    assert "kind" in failure(plan())


def test_a_requirement_that_the_files_lack_is_noted():
    dump(settled(USES_NET, around=[NET], more=REQUIRES % "main")[:-1])
    propose(USES_NET, more=REQUIRES % "main")
    assert "main is not in the files" in plan().stdout


def test_a_saved_plan_serves_another_edit(serve):
    api = serve(settled(DB + LOGS))
    propose(DB + LOGS)
    assert actions(planned("--save=saved.json", source=None)) == []
    propose(EDITED)
    live = planned(source=None)
    api.requests.clear()
    assert planned(source="saved.json")["xrs"] == live["xrs"] and api.requests == []
    assert Path("saved.json").stat().st_mode & 0o777 == 0o600


def test_what_a_saved_plan_never_read_is_an_error_and_not_an_absence(serve):
    serve(settled(USES_NET, around=[NET], more=REQUIRES % "none"))
    propose(USES_NET, more=REQUIRES % "none")
    planned("--save=saved.json", source=None)
    assert actions(planned(source="saved.json")) == []
    propose(USES_NET, more=REQUIRES % "main")
    assert "saved.json does not hold the Net" in failure(plan(source="saved.json"))
    write("composition.yaml", Path("composition.yaml").read_text().replace("apps", "others"))
    assert 'of the Composition "others"' in failure(plan(source="saved.json"))


def test_a_saved_plan_of_one_namespace_says_so():
    dump(settled(DB, [app("a"), app("b", "team")]))
    propose(DB)
    planned("--save=saved.json", "-n", "shop")
    assert "only the XRs of -n shop" in plan(source="saved.json").stdout
    assert "has only the namespace shop" in failure(plan("-n", "team", source="saved.json"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-200], "cut short or damaged"),
        (lambda text: text.replace("io/v1", "io/v9", 1), "upgrade it"),
        (lambda text: text.replace('"lists":[', '"lists":[1,', 1), "damaged"),
        (lambda text: yaml.safe_dump(json.loads(text)), "no longer the JSON"),
    ],
)
def test_a_damaged_saved_plan_is_an_error(damage, message):
    dump(settled(DB))
    propose(DB)
    planned("--save=saved.json")
    write("saved.json", damage(Path("saved.json").read_text()))
    assert message in failure(plan(source="saved.json"))


def test_a_failed_plan_leaves_the_saved_file_as_it_was():
    dump(settled(DB)[:1])
    propose(DB)
    write("saved.json", "earlier")
    failure(plan("--save=saved.json"))
    assert Path("saved.json").read_text() == "earlier"
