"""A gate passes only on what it has checked."""

import os

import pytest

from tests.cli.authoring import composition, failure, run, step, write
from tests.plan.fleets import (
    DB,
    LOGS,
    app,
    change_object,
    document,
    dump,
    plan,
    planned,
    propose,
    settled,
)


def named(name, template=DB):
    return composition(step(template)).replace("name: apps", f"name: {name}")


@pytest.mark.parametrize("gate", ["delete", "change"])
@pytest.mark.parametrize("slip", [("name: apps", "name: aps"), ("kind: App", "kind: Ap")])
def test_a_composition_that_matches_no_xr_fails_the_gate(serve, slip, gate):
    serve(objects := settled(DB + LOGS))
    dump(objects)
    write("composition.yaml", composition(step(DB)).replace(*slip))
    for source in None, "cluster.yaml":
        assert planned("--save=saved.json", source=source)["unmatched"]
        for result in (plan(f"--fail-on={gate}", source=it) for it in (source, "saved.json")):
            assert result.exit_code == 3 and "checked nothing of the Composition" in result.stderr


def test_an_installed_composition_with_no_xrs_passes(serve):
    other = app("other", machinery={"compositionRef": {"name": "others"}})
    serve([settled(DB)[1], other])
    propose(LOGS)
    planned("--fail-on=delete", "--save=saved.json", source=None)
    planned("--fail-on=delete", source="saved.json")


def test_a_new_composition_passes_beside_all_that_are_in_use():
    dump(settled(DB))
    propose(DB)
    planned("--fail-on=change", write("new.yaml", named("new")))


def test_a_composition_in_a_subfolder_is_planned():
    dump(settled(DB + LOGS))
    write("apis/new.yaml", named("new"))
    write("apis/app/v1/composition.yaml", named("apps"))
    write("apis/app/v1/templates/db.yml", "#@ if/end True:\n- [not, an, object")
    write("apis/app/.old/composition.yaml", named("apps"))
    command = "plan", "apis", "--from=cluster.yaml", "--fail-on=delete"
    result = run(*command)
    assert result.exit_code == 3 and "1 to delete" in result.stdout

    result = run(*command, "--save=apis/app/v1/composition.yaml")
    assert result.exit_code == 1 and "will not overwrite" in result.stderr

    write("apis/app/v1/composition.yaml", named("apps") + "\t[")
    result = run(*command)
    assert result.exit_code == 1 and "apis/app/v1/composition.yaml" in result.stderr


def test_an_xr_that_is_not_synced_is_said_to_be_so():
    objects = settled(DB)
    failing = {"type": "Synced", "status": "False", "reason": "ReconcileError"}
    change_object(objects, "App", {"status": {"conditions": [failing]}})
    dump(objects)
    propose(DB)
    assert planned()["xrs"][0]["unsynced"]
    assert "The XR is Synced=False today" in plan().stdout


def test_taking_protection_off_is_shown_beside_the_deletions():
    dump(settled(document("db", marks="protect=True") + LOGS))
    propose(document("db") + document("new", kind="Queue"))
    titles = [line for line in plan().stdout.splitlines() if line[:1].isalpha()]
    assert titles[:2] == ["DELETE: 1 resource", "No longer protected: 1 resource"]
    assert "1 to delete, 1 no longer protected" in titles[-1]
    assert "**This takes the protection off 1 resource.**" in plan("--output=markdown").stdout
    assert [it["name"] for it in planned()["xrs"][0]["changes"] if it.get("unprotects")] == ["db"]

    propose(document("db", "spec: {a: b}", marks="protect=True") + LOGS)
    assert "protected" not in plan().stdout


def test_no_file_of_an_edit_is_passed_over_unseen(monkeypatch):
    dump(settled(DB + LOGS))
    write("apis/new.yaml", named("new"))
    write("elsewhere/COMPOSITION.YAML", named("apps"))
    os.symlink("../elsewhere", "apis/app")
    os.symlink("../apis", "elsewhere/back")
    command = "plan", "apis", "--from=cluster.yaml"
    assert "1 to delete" in run(*command).stdout

    def refusing(folder, scan=os.scandir):
        if str(folder) == "apis/app":  # No mode keeps root out.
            raise PermissionError(13, "Permission denied", folder)
        return scan(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    assert "cannot read apis/app: Permission denied" in failure(run(*command))
