import pytest

from tests.compose.harness import XP, made

APPLIED = {"cidr": "10.0.0.0/16", "size": 1, "tags": {"a": "1"}, "disks": [{"gb": 1}]}


def document(spec, paths, name="a"):
    head = f"{XP}---\napiVersion: example.org/v1\nkind: Thing\nmetadata:\n"
    return f'{head}  annotations: #@ xp.annotations("{name}", immutable={paths})\nspec: #@ {spec}\n'


def live(**more):
    """Crossplane applied APPLIED. The API server and the provider added the rest."""
    owned = {f"f:{key}": {} for key in APPLIED} | {"f:tags": {"f:a": {}}}
    entry = {"manager": "apiextensions.crossplane.io/composed/1", "fieldsV1": {"f:spec": owned}}
    spec = APPLIED | {"disks": [{"gb": 1, "ssd": True}], "tags": {"a": "1", "b": "2"}} | more
    return {"a": made(metadata={"name": "a", "managedFields": [entry]}, spec=spec)}


@pytest.mark.parametrize(
    ("path", "change", "verb"),
    [
        ("cidr", {"cidr": "10.1.0.0/16"}, "change"),
        ("cidr", {"cidr": None}, "remove"),
        ("size", {"size": True}, "change"),
        ("tags", {"tags": {}}, "change"),
        ("disks", {"disks": [{"gb": 2}]}, "change"),
        ("zone", {"zone": "b"}, "change"),
    ],
)
def test_a_change_to_an_applied_value_is_fatal(run, path, change, verb):
    answer = run(document(APPLIED | change, [f"spec.{path}"]), observed=live(zone="a"))
    assert f"spec.{path} is immutable, and this render would {verb} its applied" in answer.fatal
    assert "give the resource a new name" in answer.fatal


def test_what_others_added_is_no_change_and_other_fields_take_edits(run):
    paths = ["spec.cidr", "spec.tags", "spec.disks", "spec.zone", "spec.key"]
    spec = APPLIED | {"size": 2, "key": "first"}
    assert run(document(spec, paths), observed=live(zone="a")).resources["a"] == made(spec=spec)


def test_a_comma_between_brackets_belongs_to_the_key(run):
    template = document({"tags": {"a,b": "new"}}, ["spec.cidr", "spec.tags[a,b]"])
    answer = run(template, observed={"a": made(spec={"tags": {"a,b": "old"}})})
    assert "spec.tags.a,b is immutable, and this render would change" in answer.fatal


def test_a_new_name_replaces_the_object(run):
    answer = run(document({"cidr": "other"}, ["spec.cidr"], "b"), observed=live())
    assert answer.resources == {"b": made(spec={"cidr": "other"})}


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("spec.cdir", 'immutable lists spec.cdir (did you mean "spec.cidr"?)'),
        ("sepc.cidr", 'did you mean "spec.cidr"'),
        ("spec..cidr", "is not a field path"),
        ("spec.disks[*].gb", "can have no *"),
    ],
)
def test_a_path_that_would_guard_nothing_is_fatal(run, path, message):
    assert message in run(document(APPLIED, [path])).fatal
