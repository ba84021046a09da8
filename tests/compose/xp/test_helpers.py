import pytest

from tests.compose.harness import DATA, NAME, OVERLAY, PREFIX, XP, made, plain, thing

HEAD = XP + DATA + '#@ load("@ytt:struct", "struct")\n'
HEAD += "#@ def fragment():\nm: {f: 1}\nl: [f]\n#@ end\n#@ def nothing():\n#@ end\n"


@pytest.fixture
def evaluate(run):
    return lambda expression, **given: run(HEAD + thing("out", f"value: #@ {expression}"), **given)


def test_the_xrs_name_namespace_and_uid(run, evaluate):
    fields = "[xp.xr_name, xp.xr_namespace, xp.xr_uid]"
    metadata = {"name": "index.star", "namespace": "shop", "uid": "u-1"}
    assert evaluate(fields, xr={"metadata": metadata}).value == list(metadata.values())
    assert evaluate(fields).value == ["demo", None, None]
    template = XP + thing("out", f"value: #@ {fields}").replace("metadata:", "metadata:\n  name: a")
    assert run(template, operation=True).value == [None] * 3


def test_status_is_a_document_for_the_xr_whatever_its_version(run):
    template = HEAD + '--- #@ xp.status({"id": 1, "no": None})\n--- #@ xp.status(fragment())\n'
    answer = run(template, xr={"apiVersion": "example.org/v7"})
    assert plain(answer.composite.resource) == {"status": {"id": 1, "m": {"f": 1}, "l": ["f"]}}
    assert "inline.yml:2" in run(XP + "--- #@ xp.status([1])\n").fatal


def test_annotations_writes_each_argument(evaluate):
    arguments = 'protect=True, previously=["x", "y"], keep_nulls=["spec.a", "spec.b"], '
    arguments += 'external_name="e", extra={"example.org/k": "v"}'
    assert evaluate(f'xp.annotations("a", {arguments})').value == {
        NAME: "a",
        PREFIX + "protect": "true",
        PREFIX + "previously": "x,y",
        PREFIX + "keep-nulls": "spec.a,spec.b",
        "crossplane.io/external-name": "e",
        "example.org/k": "v",
    }
    nothing = 'protect=None, previously=None, keep_nulls=None, external_name="", extra=None'
    assert evaluate(f'xp.annotations("a", {nothing})').value == {NAME: "a"}
    values = evaluate('xp.annotations("a", extra=data.values.extra)', spec={"extra": {"k": "v"}})
    assert values.value == {NAME: "a", "k": "v"}


@pytest.mark.parametrize(
    ("call", "remedy"),
    [
        ('annotations("a", previously=[1])', "previously must be a string or a list of strings"),
        ('annotations("a", previously=0)', "previously must be a string or a list of strings"),
        ('annotations("a", keep_nulls=True)', "keep_nulls must be a string or a list of strings"),
        ('annotations("a", previously=["x,y"])', "can have no comma"),
        ('annotations("a", extra=["k"])', "extra must be a map"),
        (f'annotations("a", extra={{"{NAME}": "b"}})', "remove one of them"),
        ('composed(group="apps/v1")', 'a group with no version, such as "apps"'),
        ('composed(kind=["A"])', "takes kind and group as strings"),
        ("merge({}, [1])", "not a value of type list"),
    ],
)
def test_a_wrong_argument_names_its_line_and_the_remedy(evaluate, call, remedy):
    message = evaluate(f"xp.{call}").fatal
    assert remedy in message and "inline.yml:16" in message


def test_merge_merges_maps_and_replaces_the_rest(evaluate):
    first = '{"m": {"a": 1, "deep": {"a": 1}}, "l": [1, 2], "s": {"a": 1}, "t": 1, "gone": 1}'
    second = 'struct.encode({"m": {"deep": {"b": 2}}, "s": 2, "t": {"b": 2}, "gone": None})'
    assert evaluate(f"xp.merge({first}, None, {second}, fragment(), nothing())").value == {
        "m": {"a": 1, "deep": {"a": 1, "b": 2}, "f": 1},
        "l": ["f"],
        "s": 2,
        "t": {"b": 2},
    }


def test_merge_changes_none_of_its_arguments(evaluate):
    merged = '[[xp.merge(xp.xr["spec"], it, {"m": {"c": 3}}), it] for it in [{"m": {"b": 2}}]][0]'
    expected = [{"m": {"a": 1, "b": 2, "c": 3}}, {"m": {"b": 2}}]
    assert evaluate(merged, spec={"m": {"a": 1}}).value == expected


@pytest.mark.parametrize(
    ("arguments", "matched"),
    [
        ('kind="Thing"', {"thing", "twin"}),
        ('group="example.org"', {"thing"}),
        ('group=""', {"secret"}),
        ('kind="Thing", group="other.org"', {"twin"}),
        ('"thing", "secret", kind="Thing"', {"thing"}),
    ],
)
def test_composed_narrows_by_kind_and_group(run, arguments, matched):
    desired = {
        "thing": made(),
        "twin": made(apiVersion="other.org/v2"),
        "secret": made(apiVersion="v1", kind="Secret"),
    }
    template = XP + OVERLAY + f'#@overlay/match by=xp.composed({arguments}), expects="1+"\n'
    template += "---\n#@overlay/match missing_ok=True\nseen: true\n"
    resources = run(template, desired=desired, overlayDesired=True).resources
    assert {name for name, each in resources.items() if "seen" in each} == matched
