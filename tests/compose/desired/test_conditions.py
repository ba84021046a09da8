"""Our conditions, when several ytt steps set them in turn. `compose` fails unless the XR rests."""

import itertools

import pytest

from function.compose import Override
from tests.compose.desired.model import Cluster, part, step
from tests.compose.harness import meta

WAITING, OVERRIDDEN = "ResourcesWaiting", "OverrideValuesInUse"


def steps(*waits):
    return [
        step(part(f"r{number}", 'needs={"it": None}' if is_held else ""), part(f"other{number}"))
        for number, is_held in enumerate(waits)
    ]


@pytest.mark.parametrize("waits", list(itertools.product([False, True], repeat=3))[1:])
def test_the_xr_rests_whichever_steps_wait(embedded, waits):
    cluster = Cluster(embedded).compose(*steps(*waits))
    status, message = cluster.condition(WAITING)
    assert (status, cluster.is_ready) == ("True", False)
    assert tuple(f"r{number} is held" in message for number in range(3)) == waits
    cluster.compose(*steps(False, False, False))
    assert (cluster.condition(WAITING), cluster.is_ready) == (("False", ""), True)


@pytest.mark.parametrize("rest", [[], [step(part("other1"))]])
def test_it_turns_false_when_the_waiting_step_or_document_is_removed(embedded, rest):
    first, second = steps(False, True)
    cluster = Cluster(embedded).compose(first, second).compose(first, *rest)
    assert cluster.condition(WAITING) == ("False", "")


def test_it_follows_the_observed_state_within_one_revision(embedded):
    held = part("b", 'needs={"an ID": xp.observed("a", "status.id")}')
    cluster = Cluster(embedded).compose(step(part("a")), step(held))
    assert cluster.condition(WAITING) == ("False", "")
    for status, expected in ({}, "True"), ({"id": "1"}, "False"), ({}, "True"):
        cluster.objects["a"]["status"] = status
        assert cluster.settle().condition(WAITING)[0] == expected


def test_it_comes_back_after_a_fatal_result(embedded):
    cluster = Cluster(embedded).compose(*steps(False, True))
    assert cluster.edit(step("#@ fail('no')")).reconcile()
    assert cluster.condition(WAITING)[0] == "Unknown"
    assert cluster.compose(*steps(False, True)).condition(WAITING)[0] == "True"


@pytest.mark.parametrize("order", [1, -1])
def test_the_xr_rests_when_only_one_of_two_steps_is_overridden(embedded, order):
    override = Override("example.org", "v1", "XR", ((("image",), "mirror"),), False)
    beaten = step(part("a"))
    untouched = step(part("b"), values=[{"source": "Composite", "fieldPath": "spec.other"}])
    cluster = Cluster(embedded.configured(overrides=(override,)), spec={"image": "i", "other": {}})
    status, message = cluster.compose(*[untouched, beaten][::order]).condition(OVERRIDDEN)
    assert (status, "spec.image" in message, cluster.answer.warnings) == ("True", True, [])
    assert cluster.compose(untouched).condition(OVERRIDDEN) == ("False", "")


@pytest.mark.parametrize("later", [[], [step(part("b"))]])
def test_a_compositions_own_resources_kept_stands_while_nothing_is_kept(embedded, later):
    own = 'conditions: [{type: ResourcesKept, status: "True", reason: Backups, message: ours}]'
    cluster = Cluster(embedded).compose(step(part("a"), meta("ClaimConditions", own)), *later)
    assert cluster.condition("ResourcesKept") == ("True", "ours")
