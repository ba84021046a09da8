"""The hints for what a new user tends to write. Only the embedded engine gives them."""

import pytest

from tests.compose.harness import DATA, OVERLAY, XP, made, thing

ASSERT = '#@ load("@ytt:assert", "assert")\n'
MISTAKES = {
    'data.values.get("a")': 'use getattr(value, "name", default), or xp.get(',
    "data.values.items()": "use struct.decode(value).items()",
    "data.values.nested.keys()": "use struct.decode(value).keys()",
    "data.values.spec.size": "data.values is already the XR's spec",
    'data.values["spec"]': "data.values is already the XR's spec",
    "data.values.metadata.name": 'read xp.xr["metadata"]',
    'xp.observed("vpc")["status"]': 'xp.observed("vpc") gives None for what is not there yet',
    'xp.observed("vpc").get("status")': "give it a path and a default",
    'xp.observed("db", "status.a")["b"]': 'xp.observed("db") gives None',
    'xp.required("zones")[0]': 'write `xp.required("zones") or []`',
    '[z for z in xp.required("zones")]': 'write `xp.required("zones") or []`',
}
GIVEN = {"spec": {"size": 1, "nested": {"a": 1}}, "observed": {"db": made(status={"b": 1})}}


def value_of(embedded, expression):
    return embedded(XP + DATA + ASSERT + thing("out", f"value: #@ {expression}"), **GIVEN)


@pytest.mark.parametrize("expression", MISTAKES)
def test_a_mistake_gets_its_hint_which_try_to_cannot_read(embedded, expression):
    assert MISTAKES[expression] in value_of(embedded, expression).fatal.partition("hint: ")[2]
    caught = value_of(embedded, f"assert.try_to(lambda: {expression})[1]").value
    assert caught and MISTAKES[expression] not in caught


@pytest.mark.parametrize("expression", ["data.values.nested.spec", "None[0]"])
def test_a_like_error_with_another_cause_gets_no_such_hint(embedded, expression):
    assert "hint" not in value_of(embedded, expression).fatal


@pytest.mark.parametrize("expression", ["1 is None", "1 if 2 is not None else 3", "[1 is None]"])
def test_is_none(embedded, expression):
    assert "write `x == None` or `x != None`" in value_of(embedded, expression).fatal


@pytest.mark.parametrize(("written", "meant"), [("comon", "common"), ("crosplane", "crossplane")])
def test_a_misspelt_library_gets_the_nearest(embedded, written, meant):
    files = {"_ytt_lib/common/a.star": "a = 1\n"}
    answer = embedded(f'#@ load("@{written}:a.star", "a")\n' + XP + thing("out"), files=files)
    assert f"did you mean {meant}?" in answer.fatal


@pytest.mark.parametrize(
    ("match", "hint"),
    [
        ('xp.composed("bukcet")', 'resource name "bukcet"; did you mean "bucket"?'),
        ('xp.composed("queue", "bukcet"), expects=2', 'did you mean "bucket"?'),
        ('overlay.and_op(xp.composed("bukcet"), overlay.all)', 'did you mean "bucket"?'),
        ('xp.composed("dns")', "the names are bucket, queue"),
    ],
)
def test_an_overlay_on_a_name_that_no_resource_has(embedded, match, hint):
    template = XP + OVERLAY + thing("bucket") + thing("queue")
    assert hint in embedded(f"{template}#@overlay/match by={match}\n---\nkind: Other\n").fatal
