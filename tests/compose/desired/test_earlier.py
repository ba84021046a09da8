import pytest
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from tests.compose.harness import NAME, OVERLAY, PREFIX, XP, made, request, thing

EARLIER = {
    "app": made(spec={"env": [{"name": "A"}], "text": "#@ fail('x')"}),
    "other": {
        "kind": "Odd",
        "metadata": {"labels": {"n": 1}},
        "none": None,
        "f": [1e21, 0.5],
        "é": {"<<": {"a": "y"}},
    },
}


def overlay(match, body):
    return XP + OVERLAY + f"#@overlay/match by=xp.composed({match})\n{body}\n"


def earlier(template, **step):
    given = request(template, desired=EARLIER, **{"overlayDesired": True} | step)
    for resource in given.desired.resources.values():
        resource.ready = fnv1.READY_TRUE
        resource.connection_details["k"] = b"earlier-secret"
    return given


def test_an_overlay_edits_one_resource_and_the_other_returns_unchanged(run):
    given = earlier(overlay('"app"', "---\nspec:\n  env:\n  - name: B"), autoReady=True)
    answer = run(given)
    assert answer.ok.desired.resources["other"] == given.desired.resources["other"]
    assert answer.resources["app"] == made(
        spec=EARLIER["app"]["spec"] | {"env": [{"name": "A"}, {"name": "B"}]}
    )
    assert answer.readiness["app"] == fnv1.READY_TRUE
    assert answer.ok.desired.resources["app"].connection_details == {"k": b"earlier-secret"}


def test_without_the_setting_overlays_do_not_see_them(run):
    assert "but was 0" in run(earlier(overlay('"app"', "---\nkind: X"), overlayDesired=False)).fatal


def test_overlay_remove_removes_one(run):
    assert list(run(earlier(overlay('"app"', "#@overlay/remove\n---"))).resources) == ["other"]


def test_a_replaced_one_keeps_its_readiness_and_an_inserted_one_is_new(run):
    template = overlay('"app"', "#@overlay/replace\n" + thing("app", "v: 2"))
    template += '#@overlay/match by=xp.composed("app")\n#@overlay/insert before=True\n' + thing(
        "new"
    )
    answer = run(earlier(template))
    assert answer.resources["app"] == made(v=2)
    assert answer.readiness == {"app": fnv1.READY_TRUE, "other": fnv1.READY_TRUE, "new": 0}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"---\nmetadata:\n  annotations:\n    {NAME}: renamed", "changed or dropped the name"),
        (f"---\nmetadata:\n  annotations:\n    {NAME}: other", "changed or dropped the name"),
        ("---\n#@overlay/remove\nmetadata:", "changed or dropped the name"),
        ("#@overlay/replace\n" + thing("renamed"), "changed or dropped the name"),
        ("#@overlay/replace via=lambda left, right: None\n---", "left nothing"),
        ("---", "left nothing"),
        ("---\nspec:\n  text: .inf", "spec.text is inf"),
    ],
)
def test_no_other_overlay_can_lose_one(run, body, expected):
    message = run(earlier(overlay('"app"', body))).fatal
    assert expected in message
    assert '"app"' in message


def test_a_templates_document_still_replaces_one(run):
    answer = run(earlier(thing("app", "v: 2")))
    assert (answer.resources["app"], answer.readiness["app"]) == (made(v=2), 0)


def test_an_overlay_can_set_readiness_and_withholding_keeps_the_resource(run):
    def annotate(line):
        body = "---\nkind: Edited\nmetadata:\n  annotations:\n    #@overlay/match missing_ok=True"
        return overlay('"app"', f"{body}\n    {PREFIX}{line}")

    assert run(earlier(annotate("ready: False"))).readiness["app"] == fnv1.READY_FALSE
    assert run(earlier(annotate("hold: why"))).resources["app"] == EARLIER["app"]


def test_the_setting_needs_no_earlier_resources(run):
    assert run(thing("a") + "---\n", overlayDesired=True).resources == {"a": made()}
