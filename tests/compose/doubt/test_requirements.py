"""Doubt reaches the templates through a requirement's layer of values, and through its selector."""

import pytest

from tests.compose.desired.model import part
from tests.compose.doubt.stories import ID, UNREADY, VPC, gated
from tests.compose.harness import DATA, READY, XP, made, schema

NET = {"apiVersion": "a/v1", "kind": "N", "optional": True}
COMPOSITE = {"source": "Composite"}
SCHEMA = schema("state: ''\nid: ''\nwanted: true")
SUBNET = gated('data.values.state == "available"', part("subnet"))
ROUTE = part("route", spec='{"id": data.values.id}')
OBSERVED = {"subnet": made(spec={}, **READY), "route": made(spec={"id": "n-1"}, **READY)}
UNHARMED = {"subnet": {}, "route": {"id": "n-1"}}


def layer(key, path="status.outputs"):
    return {"source": "Requirement", "requirement": key, "fieldPath": path}


def reporting(status, **outputs):
    return made(status=status | {"outputs": outputs})


def specs(answer):
    return {name: each["spec"] for name, each in answer.resources.items() if name != "vpc"}


def with_layers(run, values, spec=None, template=SUBNET + ROUTE, **found):
    return run(
        XP + DATA + template,
        files=SCHEMA,
        spec=spec,
        values=values,
        observed=OBSERVED,
        requirements={key: NET | {"matchName": key} for key in found},
        required={key: [each] for key, each in found.items()},
    )


@pytest.mark.parametrize("outputs", [{}, {"state": "modifying"}])
@pytest.mark.parametrize("values", [[layer("net"), COMPOSITE], [COMPOSITE, layer("net")]])
def test_values_from_a_status_in_doubt_change_nothing(run, values, outputs):
    answer = with_layers(run, values, net=reporting(UNREADY, **outputs))
    assert specs(answer) == UNHARMED
    assert "is not ready" in answer.conditions["ResourcesWaiting"].message
    answer = with_layers(run, values, net=reporting(READY["status"], **outputs))
    assert specs(answer) == {"route": {"id": ""}}


def test_values_from_a_status_that_is_gone_are_fatal(run):
    assert "it is not set" in with_layers(run, [layer("net"), COMPOSITE], net=made()).fatal


def test_a_lower_layer_does_not_show_through_a_status_in_doubt(run):
    defaults = {"source": "Inline", "inline": {"id": "none", "state": "unknown"}}
    values = [defaults, layer("net"), COMPOSITE]
    assert specs(with_layers(run, values, net=reporting(UNREADY, wanted=True))) == UNHARMED


def test_a_higher_layer_deletes_meanwhile(run):
    template = gated("data.values.wanted", SUBNET) + ROUTE
    values, net = [layer("net"), COMPOSITE], reporting(UNREADY, state="modifying")
    answer = with_layers(run, values, {"wanted": False}, template, net=net)
    assert specs(answer) == {"route": {"id": "n-1"}}


def test_a_ready_objects_values_are_believed_beside_another_requirements(run):
    values = [layer("other"), layer("net"), COMPOSITE]
    net = reporting(READY["status"], state="retired", id="n-2")
    answer = with_layers(run, values, other=reporting(UNREADY), net=net)
    assert specs(answer) == {"route": {"id": "n-2"}}


WRITES = VPC + f'--- #@ xp.status({{"net": {ID}}})\n'
READS = "#@ net = xp.get(xp.required('net'), '[0].status.outputs', {})\n"
READS += gated('net.get("state") == "available"', part("subnet"))
READS += part("route", spec='{"id": net.get("id", "")}')
SELECTORS = [{"matchNameFrom": "status.net"}, {"matchLabelsFrom": {"id": "status.net"}}]
WAYS = [
    (READS, {}),
    (SUBNET + ROUTE, {"files": SCHEMA, "values": [layer("net"), COMPOSITE]}),
]


def selected(run, way, selector, vpc, status, found=()):
    return run(
        XP + DATA + WRITES + way[0],
        xr={"status": status},
        observed=OBSERVED | {"vpc": vpc},
        requirements={"net": NET | selector},
        required={"net": list(found)},
        **way[1],
    )


@pytest.mark.parametrize("way", WAYS, ids=["xp.required", "values"])
@pytest.mark.parametrize("selector", SELECTORS, ids=["name", "labels"])
@pytest.mark.parametrize(
    ("vpc", "status"),
    [
        (made(), UNREADY),
        (made(), READY["status"]),
        (made(status=READY["status"] | {"id": "v"}), READY["status"]),
        (made(status=READY["status"] | {"id": "v"}), {}),
    ],
    ids=["lost", "lost under a ready XR", "catching up", "restored"],
)
def test_a_requirement_that_the_xrs_status_selects_changes_nothing(run, way, selector, vpc, status):
    assert specs(selected(run, way, selector, vpc, status)) == UNHARMED


@pytest.mark.parametrize("way", WAYS, ids=["xp.required", "values"])
def test_a_selector_that_a_ready_resource_leaves_unset_is_believed(run, way):
    answer = selected(run, way, SELECTORS[0], made(**READY), READY["status"])
    assert specs(answer) == {"route": {"id": ""}}


@pytest.mark.parametrize("way", WAYS, ids=["xp.required", "values"])
def test_an_object_that_a_status_in_doubt_selected_can_be_in_doubt_itself(run, way):
    vpc, status = made(status=UNREADY | {"id": "v"}), UNREADY | {"net": "v"}
    found = [reporting(UNREADY, state="modifying")]
    assert specs(selected(run, way, SELECTORS[0], vpc, status, found)) == UNHARMED
