"""Templates that look objects up by labels."""

import json
from pathlib import Path

import pytest

from tests.cli.authoring import failure
from tests.plan.fleets import (
    DB,
    actions,
    app,
    core,
    document,
    dump,
    fields,
    plan,
    planned,
    propose,
    secret,
    settled,
)
from tests.plan.test_secrets import HIDDEN, LEAKS, SOURCE, assert_hidden

WANTED = """\
requirements:
  keys: {apiVersion: v1, kind: Secret, matchLabels: {use: app}, optional: true}
  maps: {apiVersion: v1, kind: ConfigMap, matchLabels: {use: app}, optional: true}"""
MAPS = WANTED.replace(WANTED.splitlines()[1], "")
READING = """\
#@ load("@ytt:base64", "base64")
#@ load("@ytt:sha256", "sha256")
#@ password = "".join([base64.decode(it["data"]["password"]) for it in xp.required("keys")])
#@ zone = "".join([it["data"]["zone"] for it in xp.required("maps")])
"""
ZONED = document("zoned", "spec:\n  zone: #@ zone%s")


def labelled(found):
    return found | {"metadata": found["metadata"] | {"labels": {"use": "app"}}}


def config(name, **data):
    return secret(name) | {"kind": "ConfigMap", "data": data}


AROUND = [labelled(config("settings", zone="north")), secret("unlabelled", password="other-horse")]
NEW = secret("db", password="new-horse")


def before(password):
    around = [*AROUND, labelled(secret("key", password=password))]
    return settled(READING + LEAKS + ZONED % "", around=around, more=WANTED)[:-1]


def test_what_a_template_makes_of_a_secret_that_it_finds_by_labels(serve):
    serve([*before("old-horse"), labelled(secret("key", password="new-horse"))])
    propose(READING + LEAKS + ZONED % ".upper()", more=WANTED)
    expected = {f"data.{path}": HIDDEN for path in ("plain", "url", "basic", "checksum")}
    assert fields(planned(source=None)) == expected | {"spec.zone": ("north", "NORTH")}
    assert_hidden("old-horse", "new-horse", "other-horse", source=None)
    assert fields(planned(source="saved.json"))["spec.zone"] == ("north", "NORTH")


@pytest.mark.parametrize("now", ["new-horse", None])
def test_an_edit_that_no_longer_looks_the_secret_up(now):
    objects = [it for it in before("old-horse") if it["kind"] != "Secret"]
    dump([*objects, labelled(secret("key", password=now))] if now else objects)
    propose(
        core("leaks", "ConfigMap", "data: {colour: red}") + document("zoned", "spec: {zone: b}")
    )
    found = fields(planned())
    assert found.pop("spec.zone") == ("north", "b")
    assert len(found) == 4 and {old for old, _ in found.values()} <= {"(secret)", "(hidden)"}
    assert_hidden("old-horse", "new-horse")


@pytest.mark.parametrize(("labels", "flags"), [("{}", ()), ("{use: app}", ("-l", "is=web"))])
def test_another_xrs_copy_of_an_old_secret_does_not_make_it_clear_text(labels, flags):
    """With no labels it is among the matches. With some it is not, and its XR is not planned."""
    xrs, wanted = [app(labels={"is": "web"}), app("blog")], MAPS.replace("{use: app}", labels)
    objects = settled(SOURCE + LEAKS, xrs, [secret("db", password="old-horse")], more=wanted)
    dump([*objects, config("stray", a="old-horse") if flags else config("stray"), NEW])
    propose(SOURCE + core("leaks", "ConfigMap", "data: {colour: red}"), more=wanted)
    output = plan("--save=saved.json", *flags).output
    assert "- data.url: (hidden)" in output
    assert "old-horse" not in output + Path("saved.json").read_text()


def test_a_saved_plan_holds_only_the_matches_and_refuses_other_labels():
    dump(settled(DB, around=[*AROUND, config("stray")]))
    propose(DB, more=MAPS)
    planned("--save=saved.json")
    saved = Path("saved.json").read_text()
    assert "north" in saved and "stray" not in saved
    assert actions(planned(source="saved.json")) == []
    propose(DB, more=MAPS.replace("use: app", "use: other"))
    assert "does not hold the list of ConfigMap (v1) in shop" in failure(plan(source="saved.json"))


def test_a_kind_that_the_files_lack_or_that_is_not_installed(serve):
    wanted = MAPS.replace("v1, kind: ConfigMap", "example.org/v1, kind: Zone")
    dump(objects := settled(DB))
    propose(DB, more=wanted)
    assert planned()["xrs"][0]["notes"] == [
        "The files hold no Zone, so the plan takes it that there is none."
    ]
    serve(objects)
    fatal = planned(source=None, status=1)["xrs"][0]["fatal"]
    assert "a step requires Zone (example.org/v1), which is not installed" in fatal


@pytest.mark.parametrize("label", ["password", "password[::-1]"])
def test_a_saved_plan_has_nothing_to_try_a_guess_at_a_label_against(label):
    """Two files of one cluster have other digests, so what they share was made from the secret."""
    asking = (
        "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\nkind: ExtraResources\nrequirements:\n"
        f"  maps:\n    apiVersion: v1\n    kind: ConfigMap\n    matchLabels:\n      a: #@ {label}\n"
    )
    dump(settled(SOURCE + LEAKS, around=[secret("db", password="horse-staple")]))
    propose(SOURCE + LEAKS + asking)
    report, _ = planned("--save=one.json"), planned("--save=other.json")
    one, other = (json.loads(Path(it).read_text()) for it in ("one.json", "other.json"))
    assert one["selections"] and not set(one["selections"]) & set(other["selections"])
    assert actions(planned(source="one.json")) == actions(report)
