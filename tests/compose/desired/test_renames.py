import pytest

from tests.compose.desired.model import (
    KEPT,
    NAMES,
    PROTECT,
    Cluster,
    annotations,
    other_function,
    part,
    step,
)
from tests.compose.harness import OVERLAY, READY, XP, made, thing

A, B, C = part("a"), part("b", 'previously="a"'), part("c", 'previously=["b"]')


def marks(cluster):
    return {key: annotations(each).get(NAMES) for key, each in cluster.objects.items()}


def test_a_renamed_object_is_sent_under_its_key_even_once_previously_is_gone(run):
    cluster = Cluster(run).compose(step(A))
    assert marks(cluster.compose(step(B))) == {"a": "a,b"}
    cluster.compose(step(part("b", spec='{"size": 2}')))
    assert (marks(cluster), cluster.objects["a"]["spec"]) == ({"a": "a,b"}, {"size": 2})
    assert cluster.deleted == []


@pytest.mark.parametrize(
    "revisions", [[A, B, C, B, A, B, C], [A, B, C, A, C], [B, C, A, C], [C, B, A, C], [B, A, C]]
)
def test_a_chain_of_renames_can_be_rolled_back_and_forward(embedded, revisions):
    cluster = Cluster(embedded)
    for document in revisions:
        cluster.compose(step(document))
        assert list(cluster.uids().values()) == ["uid-1"]
    [mark] = marks(cluster).values()
    assert (sorted(mark.split(",")), mark[-1]) == (["a", "b", "c"], "c")


def test_an_xr_that_skipped_a_rename_is_found_by_any_earlier_name(embedded):
    cluster = Cluster(embedded).compose(step(A)).compose(step(part("c", 'previously="a, b"')))
    assert marks(cluster) == {"a": "a,b,c"}


def test_a_loop_is_renamed_from_indexes_to_zones(run):
    def loop(zones, arguments):
        document = part("", spec='{"zone": zone}').replace('""', arguments)
        return step(f"#@ for/end i, zone in enumerate({zones}):\n{document}")

    cluster = Cluster(run).compose(loop(["x", "y"], '"s-" + str(i)'))
    cluster.compose(loop(["x", "y"], '"s-" + zone, previously="s-" + str(i)'))
    shifted = cluster.edit(loop(["y"], '"s-" + zone, previously="s-" + str(i)')).reconcile()
    assert "all answer to it" in shifted
    cluster.compose(loop(["y"], '"s-" + zone'))
    assert (marks(cluster), cluster.deleted) == ({"s-1": "s-1,s-y"}, ["s-0"])


READER = """{
  "id": xp.observed("b", "status.id"), "ready": xp.ready("b"), "old": repr(xp.observed("a")),
  "names": xp.observed_names(), "status": xp.condition("b", "Ready")["status"],
}""".replace("\n", "")


@pytest.mark.parametrize("is_one_step", [True, False])
def test_templates_use_the_new_name_in_the_very_first_reconcile(run, is_one_step):
    cluster = Cluster(run).compose(step(A))
    reader = part("app", 'depends_on="b"', READER)
    cluster.edit(*[step(reader, B)] if is_one_step else [step(B), step(reader)]).reconcile()
    expected = {"id": "uid-1", "ready": True, "old": "None", "names": ["b"], "status": "True"}
    assert cluster.objects["app"]["spec"] == expected


def test_connection_details_follow_the_name(run):
    template = XP + B + thing("out", 'value: #@ xp.connection("b")')
    given = {"observed": {"a": made()}, "connections": {"a": {"password": b"secret-1"}}}
    assert run(template, **given).value == {"password": "secret-1"}


def test_a_template_that_fails_without_the_renamed_object_still_renames_it(embedded):
    spec = '{"id": xp.observed("b")["status"]["id"] if xp.observed("app") else ""}'
    cluster = Cluster(embedded).compose(step(A, part("app")))
    cluster.edit(step(B, part("app", spec=spec))).reconcile()
    assert cluster.objects["app"]["spec"] == {"id": "uid-1"}


def test_a_later_overlay_matches_the_new_name_and_the_key_stays(run):
    edit = '#@overlay/match by=xp.composed("b")\n---\nspec:\n'
    edit += "  #@overlay/match missing_ok=True\n  names: #@ xp.desired_names()\n"
    cluster = Cluster(run).compose(step(A))
    cluster.edit(step(B), step(OVERLAY, edit, overlayDesired=True)).reconcile()
    assert (marks(cluster), cluster.objects["a"]["spec"]) == ({"a": "a,b"}, {"names": ["b"]})


def test_what_an_earlier_step_drops_for_want_of_the_new_name_survives_the_rename(embedded):
    def earlier(name):
        return step(f'#@ if/end xp.observed("{name}"):\n' + part("app"))

    cluster = Cluster(embedded).compose(earlier("a"), step(A, part("gone")))
    cluster.edit(earlier("b"), step(B), step(part("last"))).reconcile()
    assert set(cluster.objects) == {"a", "app", "gone", "last"}
    assert annotations(cluster.objects["app"]) == annotations(cluster.objects["gone"]) == {}
    assert cluster.settle().deleted == ["gone"]


def test_a_resource_moves_from_another_function_and_back(embedded):
    cluster = Cluster(embedded).compose(other_function(a={}, x={}), step(part("app")))
    uids = cluster.uids()
    cluster.compose(other_function(x={}), step(part("app"), B))
    assert marks(cluster)["a"] == "a,b"
    failure = cluster.edit(other_function(a={}, x={}), step(part("app"), B)).reconcile()
    assert """it and "a" (an earlier step's resource a) both answer""" in failure
    assert cluster.compose(other_function(a={}, x={}), step(part("app"))).uids() == uids


@pytest.mark.parametrize("order", [1, -1])
def test_a_protected_resource_is_renamed_and_then_kept_under_its_new_name(embedded, order):
    def steps(*documents):
        return [step(part("app")), step(*documents)][::order]

    cluster = Cluster(embedded).compose(*steps(part("a", "protect=True")))
    cluster.edit(*steps(part("b", 'protect=True, previously="a"'))).reconcile()
    assert annotations(cluster.objects["a"]) == {PROTECT: "true", NAMES: "a,b"}
    cluster.compose(*steps())
    assert annotations(cluster.objects["a"]) == {PROTECT: "true", NAMES: "a,b", KEPT: "true"}
    assert cluster.condition("ResourcesKept")[1].startswith("b (Thing ")


def test_messages_use_the_new_name(embedded):
    template = XP + part("b", 'previously="a", needs={"it": None}') + part("c", 'depends_on="b"')
    answer = embedded(template, observed={"a": made()})
    message = "b is held: waiting for it; c waits for b"
    assert answer.conditions["ResourcesWaiting"].message == message
    old = embedded(XP + B + part("c", 'depends_on="a"'), observed={"a": made(**READY)})
    assert '(it is now named "b")' in old.fatal


def test_two_objects_for_one_document_are_fatal(run):
    observed = {key: made(metadata={"name": f"demo-{key}"}) for key in "ab"}
    message = run(XP + B, observed=observed).fatal
    assert message.startswith('inline.yml:2: Thing "b": the objects Thing demo-a ("a") and Thing ')


@pytest.mark.parametrize(
    ("documents", "observed"),
    [
        (A + B, {}),
        (B + part("c", 'previously="a"'), {"a": made()}),
        (A + part("b"), {"a": made(metadata={"annotations": {NAMES: "a,b"}})}),
        (part("a", 'previously="b"') + B, {"a": made(), "b": made()}),
    ],
)
def test_two_documents_for_one_object_are_fatal(run, documents, observed):
    message = run(XP + documents, observed=observed).fatal
    assert "(inline.yml:2) both answer to the" in message and "choose another" in message


def test_a_mark_that_was_copied_from_another_object_counts_for_nothing(embedded):
    copied = made(metadata={"annotations": {NAMES: "a,b"}})
    assert set(embedded(thing("b") + thing("x"), observed={"x": copied}).resources) == {"b", "x"}
