"""A secret shows only as changed or not, in every output and in a saved plan."""

import base64
import hashlib
import json
from pathlib import Path

import pytest
import yaml

from tests.cli.authoring import composition, printed, run, step, write
from tests.plan.fleets import (
    DB,
    actions,
    app,
    change_object,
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

HIDDEN = "(secret)", "(secret)"
SOURCE = """\
#@ load("@ytt:base64", "base64")
#@ load("@ytt:json", "json")
#@ load("@ytt:sha256", "sha256")
#@ password = xp.connection("db").get("password", "")
""" + document("db", "spec:\n  writeConnectionSecretToRef: {name: db}", "Database")
COPY = core("copy", "Secret", "stringData:\n  password: #@ password")
LEAKS = core(
    "leaks",
    "ConfigMap",
    """\
data:
  plain: #@ password
  url: #@ "db://app:" + password + "@db"
  basic: #@ base64.encode("app:" + password)
  checksum: #@ sha256.sum(password)
  colour: red""",
)


def forms(password):
    data = password.encode()
    encoded = [base64.b64encode(each).decode().rstrip("=") for each in (data, b"app:" + data)]
    return [password, *encoded, hashlib.sha256(data).hexdigest()]


def assert_hidden(*passwords, source="cluster.yaml"):
    texts = [plan(f"--output={kind}", source=source).output for kind in ("text", "markdown")]
    texts += [plan("--output=json", "--save=saved.json", source=source).output]
    texts += [Path("saved.json").read_text()]
    assert [form for it in passwords for form in forms(it) if form in "".join(texts)] == []


def test_a_key_that_leaves_string_data_leaves_the_secret():
    dump(settled(core("s", "Secret", "stringData: {same: unchanged-1, old: old-pass}")))
    propose(core("s", "Secret", "stringData: {same: unchanged-1}"))
    assert fields(planned()) == {"data.old": ("(secret)", None)}
    assert_hidden("old-pass", "unchanged-1")


def test_a_secrets_keys_show_and_its_values_do_not():
    body = "stringData: {same: unchanged-1, %s}"
    objects = settled(core("s", "Secret", body % "password: old-pass"))
    notes = {"kubectl.kubernetes.io/last-applied-configuration": "older-pass", "copy": "old-pass"}
    change_object(objects, "Secret", {"metadata": {"annotations": notes}})
    dump(objects)
    propose(core("s", "Secret", body % "password: new-pass, token: tok3n"))
    assert fields(planned()) == {"data.password": HIDDEN, "data.token": (None, "(secret)")}
    assert "~ data.password: (secret, changed)" in plan().stdout
    assert_hidden("old-pass", "new-pass", "older-pass", "tok3n", "unchanged-1")


def test_a_secret_that_another_object_wraps():
    body = "spec:\n  manifests: [%s]"
    wrapped = "{apiVersion: v1, kind: Secret, stringData: {pin: '%s'}}"
    dump(settled(document("object", body % (wrapped % "zq1"))))
    for after in wrapped % "zq2", f"{wrapped % 'zq2'}, {wrapped % 'zq3'}", "":
        propose(document("object", body % after))
        assert list(fields(planned()).values()) == [HIDDEN]
        assert_hidden("zq1", "zq2", "zq3")


@pytest.mark.parametrize("passwords", [("old-horse-staple", "new-horse-staple"), ("zq1", "zq2")])
def test_what_a_template_makes_of_a_secret(passwords):
    old, new = passwords
    objects = settled(SOURCE + COPY + LEAKS, around=[secret("db", password=old)])
    dump([*objects, secret("db", password=new)])
    propose(SOURCE + COPY + LEAKS.replace("red", "blue"))
    paths = "password", "plain", "url", "basic", "checksum"
    expected = {f"data.{path}": HIDDEN for path in paths} | {"data.colour": ("red", "blue")}
    assert fields(planned()) == expected
    assert_hidden(old, new)


@pytest.mark.parametrize("password", ["horse-staple", "zq1"])
def test_a_secret_that_a_template_no_longer_copies(password):
    dump(settled(SOURCE + LEAKS, around=[secret("db", password=password)]))
    propose(SOURCE + core("leaks", "ConfigMap", "data: {colour: red}"))
    assert set(fields(planned()).values()) == {("(secret)", None)}
    assert_hidden(password)


def test_a_secret_in_a_fatal_result_and_in_the_status():
    status = '--- #@ xp.status({"dsn": "db://" + password})\n'
    dump(settled(SOURCE + status, around=[secret("db", password="horse-staple")]))
    propose(SOURCE + '#@ fail("bad: " + password)\n')
    assert "bad: [redacted]" in plan().stdout
    assert_hidden("horse-staple")


def test_a_value_that_the_templates_spell_out_hides_nothing_else():
    database = SOURCE + document("pod", "spec: {image: 'postgres:%d', engine: postgres}")
    dump(settled(database % 15, around=[secret("db", user="postgres")]))
    propose(database % 16)
    planned("--save=saved.json")
    for source in "cluster.yaml", "saved.json":
        assert fields(planned(source=source)) == {"spec.image": ("postgres:15", "postgres:16")}


@pytest.mark.parametrize("password", ["horse-staple", "zq1"])
def test_a_saved_plan_compares_copies_and_names_what_it_cannot(password):
    template = SOURCE + COPY + LEAKS + core("own", "Secret", "stringData: {key: literal}")
    dump(settled(template, around=[secret("db", password=password, user="someone")]))
    propose(template)
    planned("--save=saved.json")
    report = planned("--fail-on=change", source="saved.json", status=3)
    uncompared = {each["path"] for each in report["xrs"][0]["uncompared"]}
    assert uncompared - {"data.url"} == {"data.basic", "data.checksum", "data.key"}
    assert "own: data.key cannot be compared" in plan(source="saved.json").stdout

    propose(template.replace('.get("password"', '.get("user"'))
    assert fields(planned(source="saved.json"))["data.password"] == HIDDEN


def test_no_guess_can_be_tried_against_a_digest():
    """Its key is new each time, and the rest of the file is the same, so the key is not in it."""
    dump(settled(SOURCE, around=[secret("db", password="zq1")]))
    propose(SOURCE)
    saved = []
    for _ in range(2):
        planned("--save=saved.json")
        saved.append(json.loads(Path("saved.json").read_text()) | {"savedAt": ""})
    digests = [each["items"][-1].pop("data") for each in saved]
    assert digests[0] != digests[1] and saved[0] == saved[1]


def test_an_xr_that_needs_a_secrets_value_is_unknown_in_a_saved_plan():
    parsing = SOURCE + '#@ if/end password and json.decode(password)["more"]:\n' + COPY
    dump(settled(parsing, around=[secret("db", password='{"more": true}')]))
    propose(parsing)
    assert actions(planned("--save=saved.json")) == []
    report = planned("--fail-on=delete", source="saved.json", status=3)
    assert actions(report) == [("unknown", "copy"), ("unknown", "db")]


def test_only_the_secrets_that_were_used_are_saved(serve):
    credentials = "credentials: [{name: c, source: Secret, secretRef: {namespace: sys, name: c}}]"
    around = [secret("c", "sys", token="horse-staple"), secret("db"), secret("unrelated", a="b")]
    api = serve(settled(SOURCE, around=around))
    propose(SOURCE, beside_input=credentials)
    assert_hidden("horse-staple", source=None)
    assert "unrelated" not in Path("saved.json").read_text()
    api.objects = [found for found in api.objects if found["metadata"]["name"] != "c"]
    propose(DB, beside_input=credentials)
    assert "needs the Secret sys/c" in planned(source=None, status=1)["xrs"][0]["fatal"]


def test_a_secret_as_a_key_and_one_that_a_finding_quotes():
    dump(
        settled(SOURCE + document("a", "spec: {}"), around=[secret("db", password="horse!staple")])
    )
    propose(SOURCE + document("a", 'spec: #@ {"users": {password: "admin"}}'))
    assert list(fields(planned())) == ["spec.users.[redacted]"]
    assert_hidden("horse!staple")
    labelled = '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": %s}'
    metadata = '{"annotations": xp.annotations("b"), "labels": {"a": password.upper()}}'
    propose(SOURCE + f"--- #@ {labelled % metadata}\n")
    output = plan().output
    assert 'metadata.labels.a is "[redacted]"' in output
    assert "HORSE" not in output


KEYED = """\
spec:
  users: #@ {%s: {"role": "admin"}, "guest": {"role": "none"}}
  size: small
--- #@ xp.status({"seen": {%s: True}})"""


def keyed(key):
    return SOURCE + document("a", KEYED % (key, key))


@pytest.mark.parametrize("password", ["horse-staple", "zq1"])
@pytest.mark.parametrize("key", ["password", '"user." + password'])
def test_a_saved_plan_hides_and_compares_a_key_that_copies_a_secret(key, password):
    dump(settled(keyed(key), around=[secret("db", password=password)]))
    propose(keyed(key).replace("small", "large"))
    assert_hidden(password)
    assert fields(planned(source="saved.json")) == {"spec.size": ("small", "large")}

    propose(keyed('"other"'))
    removed = [path for path, (_, to) in fields(planned(source="saved.json")).items() if to is None]
    assert sorted(path[:10] for path in removed) == ["spec.users", "status.see"]
    assert_hidden(password)


def test_a_key_that_is_derived_from_a_secret_or_from_an_earlier_one():
    objects = settled(keyed("password.upper()"), around=[secret("db", password="old-horse")])
    dump([*objects, secret("db", password="new-horse")])
    propose(keyed("password.upper()"))
    assert set(fields(planned())) == {"spec.users.[redacted].role", "status.seen.[redacted]"}
    assert_hidden("OLD-HORSE", "NEW-HORSE", "new-horse")
    assert actions(planned(source="saved.json")) == [("unknown", "a"), ("unknown", "db")]


def test_a_secret_as_a_key_within_a_value():
    body = "spec:\n  rules: #@ [{password.upper(): 1}] * %d"
    dump(settled(SOURCE + document("a", body % 1), around=[secret("db", password="horse-staple")]))
    propose(SOURCE + document("a", body % 2))
    assert fields(planned()) == {"spec.rules": HIDDEN}
    assert_hidden("HORSE-STAPLE")


def test_a_secret_that_names_an_item_in_managed_fields():
    body = "spec:\n  users:\n  - name: #@ password\n    role: %s\n  pins: #@ [password]"
    objects = settled(SOURCE + document("a", body % "a"), around=[secret("db", password="zq1")])
    [entry] = change_object(objects, "Bucket", {})["metadata"]["managedFields"]
    entry["fieldsV1"]["f:spec"] = {
        "f:users": {'k:{"name":"zq1"}': {".": {}, "f:name": {}, "f:role": {}}},
        "f:pins": {'v:"zq1"': {}},
    }
    dump(objects)
    propose(SOURCE + document("a", body % "b"))
    assert_hidden("zq1")
    for source in "cluster.yaml", "saved.json":
        assert list(fields(planned(source=source)).values()) == [("a", "b")]


TOKEN = "credentials: [{name: c, source: Secret, secretRef: {namespace: sys, name: c}}]"
TOKENED = """\
#@ load("@ytt:sha256", "sha256")
#@ token = xp.credentials("c")["token"]
""" + document(
    "a", "spec:\n  token: #@ token\n  sum: #@ sha256.sum(token)\n  host: #@ data.values.size[::-1]"
)


@pytest.mark.parametrize("now", [{"token": "old-horse"}, {"token": "new-horse"}, None])
def test_an_edit_that_drops_the_credential_shows_only_what_never_touched_it(now):
    around = [secret("c", "sys", token="old-horse")]
    *objects, _ = settled(TOKENED, around=around, beside_input=TOKEN)
    dump([*objects, secret("c", "sys", **now)] if now else objects)
    propose(document("a", "spec: {token: none, host: other}"))
    found = fields(planned())
    assert found["spec.host"] == ("llams", "other")
    assert {found["spec.token"][0], found["spec.sum"][0]} <= {"(secret)", "(hidden)"}
    assert_hidden("old-horse", "new-horse")
    assert fields(planned(source="saved.json"))["spec.host"] == ("llams", "other")


def test_without_the_revision_only_what_the_xr_or_the_edit_spells_out_is_shown():
    objects = settled(DB + document("a", "spec: {days: 77, zone: who-knows}"))
    dump([found for found in objects if found["kind"] != "CompositionRevision"])
    propose(DB.replace("#@ data.values.size", "large") + document("a", "spec: {days: 14}"))
    expected = {"spec.size": ("small", "large"), "spec.days": ("(hidden)", 14)}
    expected |= {"spec.zone": ("(hidden)", None)}
    assert fields(planned("--save=saved.json")) == expected
    assert fields(planned(source="saved.json")) == expected
    assert "who-knows" not in Path("saved.json").read_text()
    assert "~ spec.days: (hidden) -> 14" in plan().stdout
    assert "CompositionRevision is at hand" in plan().stdout


def test_a_kept_resource_does_not_vouch_for_what_an_earlier_revision_gave_it():
    objects = settled(DB + document("a", "spec: {token: old-horse}", marks="protect=True"))
    _, revision, _ = settled(DB)
    objects[1] = revision | {"metadata": objects[1]["metadata"]}
    dump(objects)
    propose(DB + document("a", "spec: {token: none}", marks="protect=True"))
    assert fields(planned()) == {"spec.token": ("(hidden)", "none")}
    assert_hidden("old-horse")


def test_what_is_made_of_a_secret_that_a_template_parses():
    body = "spec:\n  pin: #@ json.decode(password)['pin'] + 1\n  zone: #@ data.values.size[::-1]"
    dump(
        settled(SOURCE + document("a", "spec: {}"), around=[secret("db", password='{"pin": 4710}')])
    )
    propose(SOURCE + "#@ if/end password:\n" + document("a", body))
    assert fields(planned()) == {"spec.pin": (None, "(secret)"), "spec.zone": (None, "llams")}


def test_a_message_that_quotes_what_a_template_made_of_a_secret():
    dump(settled(SOURCE, around=[secret("db", password="horse-staple")]))
    propose(SOURCE + '#@ fail("bad: " + password[::-1])\n')
    assert "bad: [redacted]" in plan().stdout and "elpats" not in plan().stdout


def test_the_object_that_an_edit_takes_over_keeps_its_values_to_itself():
    metadata = {"name": "stray", "namespace": "shop"}
    stray = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"a": "horse"}}
    dump([*settled(DB), stray])
    propose(DB + core("m", "ConfigMap", "data: {a: mine}", metadata="name: stray"))
    assert fields(planned())["data.a"] == ("(hidden)", "mine")


@pytest.mark.parametrize("edited", ["parent", "child"])
def test_what_a_child_makes_of_a_secret_that_its_parent_passes_down(edited):
    def parent(key):
        spec = f'spec:\n  token: #@ xp.credentials("c")["{key}"]\n  size: #@ data.values.size'
        return composition(step(document("child", spec, "Child"), beside_input=TOKEN))

    def child(form):
        spec = f"spec:\n  made: #@ data.values.token{form}\n  plain: #@ data.values.size{form}"
        text = composition(step(document("leaf", spec)))
        return text.replace("name: apps", "name: children").replace("kind: App", "kind: Child")

    credential = secret("c", "sys", old="old-horse", new="new-horse")
    files = {"xr": yaml.safe_dump(app()), "parent": parent("old"), "child": child(".upper()")}
    xr, first, second = (write(f"{name}.yaml", text) for name, text in files.items())
    flags = "--compositions", second, "--function-credentials", dump([credential]), "--yaml"
    objects = printed(run("simulate", xr, first, *flags))
    for found, name in zip(objects[:2], ("parent", "child"), strict=True):
        found["spec"].setdefault("crossplane", {})["compositionRevisionRef"] = {"name": name}
        revision = yaml.safe_load(files[name]) | {"kind": "CompositionRevision"}
        labels = {"crossplane.io/composition-name": revision["metadata"]["name"]}
        objects.append(revision | {"metadata": {"name": name, "labels": labels}})
    dump([*objects, credential])
    write("composition.yaml", parent("new") if edited == "parent" else child("[::-1]"))
    found = fields(planned(), -1)
    assert found.pop("spec.made") == HIDDEN
    assert found == ({"spec.plain": ("SMALL", "llams")} if edited == "child" else {})
    assert_hidden("old-horse", "OLD-HORSE", "NEW-HORSE", "esroh-dlo")


@pytest.mark.parametrize(
    ("kind", "metadata"),
    [
        ("App", {"deletionTimestamp": "2026-01-01T00:00:00Z"}),
        ("App", {"annotations": {"crossplane.io/paused": "true"}}),
        ("Database", {"annotations": None}),
        ("ConfigMap", {"annotations": None}),
    ],
)
def test_a_saved_plan_masks_the_copies_of_an_xr_whose_steps_do_not_run(kind, metadata):
    objects = settled(SOURCE + LEAKS, around=[secret("db", password="horse-staple")])
    change_object(objects, kind, {"metadata": metadata})
    dump(objects)
    propose(SOURCE + LEAKS)
    assert_hidden("horse-staple")


@pytest.mark.parametrize("name", ["password", "password[::-1]", 'data.values.size + "-app"'])
def test_a_note_names_a_missing_object_unless_a_secret_went_into_the_name(name):
    asking = (
        "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\nkind: ExtraResources\nrequirements:\n"
        f"  settings:\n    apiVersion: v1\n    kind: ConfigMap\n    matchName: #@ {name}\n"
    )
    dump(settled(SOURCE + COPY, around=[secret("db", password="horse-staple")]))
    propose(SOURCE + COPY + LEAKS + asking)
    shown = "[redacted]" if "password" in name else "small-app"
    report = planned("--save=saved.json")
    assert report["xrs"][0]["notes"] == [
        f"The ConfigMap shop/{shown} is not in the files, so the plan takes it that there is none."
    ]
    saved = Path("saved.json").read_text()
    assert "horse-staple" not in saved + saved[::-1]
    assert actions(planned(source="saved.json")) == actions(report)


def test_a_note_after_a_fatal_result_names_no_object_that_a_secret_may_have_named():
    asking = (
        "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\nkind: ExtraResources\nrequirements:\n"
        "  settings:\n    apiVersion: v1\n    kind: ConfigMap\n    matchName: #@ password[::-1]\n"
        '#@ if xp.required("settings") == []:\n#@   fail("no settings")\n#@ end\n'
    )
    dump(settled(SOURCE + COPY, around=[secret("db", password="horse-staple")]))
    propose(SOURCE + COPY + asking)
    output = plan("--save=saved.json").output
    assert "no settings" in output
    assert "is not in the files" in output
    assert "horse-staple"[::-1] not in output + Path("saved.json").read_text()


def test_a_copy_stays_hidden_when_the_resource_that_gave_the_secret_is_gone(serve):
    """Only a transient one is not held for that."""
    template = SOURCE + LEAKS.replace('"leaks", ', '"leaks", transient=True')
    objects = settled(template, around=[secret("db", password="horse-staple")])
    api = serve(objects)
    api.objects = [found for found in objects if found["kind"] not in ("Database", "Secret")]
    propose(core("leaks", "ConfigMap", "data: {colour: red}"))
    assert fields(planned(source=None))["data.plain"] == ("(hidden)", None)
    assert_hidden("horse-staple", source=None)
