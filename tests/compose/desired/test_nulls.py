import pytest

from tests.compose.desired.model import Cluster, part, step
from tests.compose.harness import OVERLAY, XP, made, thing

SPEC = '{"a": None, "v": {"b": None, "c": [{"d": None}]}, "x.y/z": {"e": None}, "l": [{"f": None}]}'
WITHOUT = {"v": {"c": [{}]}, "x.y/z": {}, "l": [{}]}


@pytest.mark.parametrize(
    ("paths", "kept"),
    [
        ("[]", {}),
        ('"spec.absent"', {}),
        ('"spec.v"', {"v": {"b": None, "c": [{"d": None}]}}),
        ('["spec.a", "spec[x.y/z]"]', {"a": None, "x.y/z": {"e": None}}),
        ('"spec.l[0].f, spec.v.b"', {"l": [{"f": None}], "v": {"b": None, "c": [{}]}}),
        ('"spec.l[*]"', {"l": [{"f": None}]}),
    ],
)
def test_nulls_are_sent_at_and_under_the_given_paths(run, paths, kept):
    answer = run(XP + part("a", f"keep_nulls={paths}", SPEC))
    assert answer.resources["a"] == made(spec=WITHOUT | kept)


def test_a_kept_null_outlasts_a_hold_and_the_documents_removal(embedded):
    arguments = 'keep_nulls="spec", protect=True'
    cluster = Cluster(embedded).compose(step(part("a", arguments, '{"cpu": None}')))
    for documents in [part("a", arguments + ', needs={"it": None}')], []:
        assert cluster.compose(step(*documents)).objects["a"]["spec"] == {"cpu": None}


def edited(run, spec, body):
    template = XP + OVERLAY + f"#@overlay/match by=xp.composed()\n---\nspec:\n{body}"
    return run(template, desired={"a": made(spec=spec)}, overlayDesired=True).resources["a"]["spec"]


def test_an_overlay_leaves_the_nulls_that_it_does_not_touch(run):
    spec = {
        "values": {"cpu": None, "set": None},
        "size": 1,
        "off": "on",
        "list": [None, {"a": None}],
    }
    body = "  values: {set: 1}\n  size: 2\n  'off': null\n"
    body += "  #@overlay/match missing_ok=True\n  new: null\n"
    expected = {"values": {"cpu": None, "set": 1}, "size": 2, "list": spec["list"]}
    assert edited(run, spec, body) == expected


def test_an_item_keeps_its_nulls_when_an_overlay_moves_or_edits_it(run):
    items = [{"name": name, "size": 1, name: None} for name in ("p", "q", "r")]
    body = "  items:\n  #@overlay/match by='name'\n  #@overlay/remove\n  - name: p\n"
    body += "  #@overlay/match by='name'\n  - {name: r, size: 2}\n"
    body += "  #@overlay/match by=overlay.index(0)\n  #@overlay/insert before=True\n"
    body += "  - {name: s, s: null}\n"
    assert edited(run, {"items": items}, body)["items"] == [
        {"name": "s"},
        items[1],
        items[2] | {"size": 2},
    ]


def test_a_new_item_that_resembles_an_edited_one_sends_no_null(embedded):
    body = "  items:\n  #@overlay/match by='name'\n  - {name: p, size: 2}\n  - {name: q, v: null}\n"
    items = edited(embedded, {"items": [{"name": "p", "size": 1, "v": None}]}, body)["items"]
    assert items == [{"name": "p", "size": 2, "v": None}, {"name": "q"}]


def test_every_item_of_a_long_list_keeps_its_nulls(embedded):
    items = [{"number": number, "size": 1, f"k{number}": None} for number in range(100)]
    body = "  items:\n  #@overlay/match by=overlay.all, expects=100\n  - size: 2\n  - new\n"
    expected = [item | {"size": 2} for item in items]
    assert edited(embedded, {"items": items}, body)["items"] == [*expected, "new"]


def test_an_overlay_can_remove_a_null_and_nothing_else(run):
    body = "  #@overlay/remove\n  cpu:\n"
    assert edited(run, {"cpu": None, "memory": None}, body) == {"memory": None}


@pytest.mark.parametrize(
    ("value", "is_held"),
    [
        ('["1", None]', True),
        ('("1", None)', True),
        ('[["1"], [None]]', True),
        ('{"ids": [{"more": [None]}]}', True),
        ('struct.encode({"ids": [None]})', True),
        ("with_item()", True),
        ('{"id": None}', False),
        ('[{"id": None}]', False),
        ("with_value()", False),
        ('[[], {}, "", 0, False]', False),
    ],
)
def test_none_as_a_lists_item_holds_and_none_in_a_map_does_not(run, value, is_held):
    head = XP + '#@ load("@ytt:struct", "struct")\n'
    head += "#@ def with_item():\nids:\n- null\n#@ end\n#@ def with_value():\n- id: null\n#@ end\n"
    answer = run(head + part("a", f'needs={{"the IDs": {value}}}') + thing("b"))
    assert ("a" not in answer.resources) == is_held
