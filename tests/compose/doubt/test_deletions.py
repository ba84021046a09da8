"""What is in doubt deletes nothing, and an edit's own deletions still go through."""

import pytest

from tests.compose.desired.model import other_function, part, step
from tests.compose.doubt.stories import ID, UNREADY, VPC, Platform, gated
from tests.compose.harness import DATA, OVERLAY, READY, XP, made, meta, schema

SUBNET = part("subnet")
STATE = 'xp.observed("vpc", "status.state")'
ZONES = 'xp.observed("vpc", "status.zones", [])'
LOADS = '#@ load("@ytt:template", "template")\n#@ load("@ytt:struct", "struct")\n'
LOADS += '#@ load("@ytt:json", "json")\n#@ load("@ytt:base64", "base64")\n'


def named(expression):
    return SUBNET.replace('"subnet"', expression)


def looped(header, name):
    return f"#@ for {header}:\n{named(name)}#@ end\n"


CONDITIONS = [
    'xp.ready("vpc")',
    ID,
    f"{ID} != None",
    f'{STATE} == "available"',
    f'{STATE} in ("available", "idle")',
    f'{STATE} not in (None, "modifying", "deleting")',
    f'{STATE} != None and {STATE} != "modifying" and {STATE} != "failed"',
    f'({STATE} or "").startswith("avail")',
    f'xp.ready("vpc") and len({ZONES}) > 1',
    'xp.observed("vpc", "status.size", 0) >= 2',
    'xp.condition("vpc", "Ready")["status"] == "True"',
    'xp.get(xp.observed("vpc"), "status.id")',
    '"id" in (xp.observed("vpc") or {}).get("status", {})',
    'hasattr(struct.encode(xp.observed("vpc", "status", {})), "id")',
    'all([xp.ready(name) for name in ["vpc"]])',
    f'base64.encode({ID} or "")',
    f'"uid" in json.encode({{"id": {ID}}})',
    f"not not {ID}",
]
TEMPLATES = [
    *(gated(condition, SUBNET) for condition in CONDITIONS),
    f'#@ if/end {STATE} == "available":\n{SUBNET}',
    f"#@ if not {ID}:\n#@ x = 1\n#@ else:\n{SUBNET}#@ end\n",
    f"#@ up = False\n#@ if {ID}:\n#@ up = True\n#@ end\n" + gated("up", SUBNET),
    f'#@ down = False\n#@ if not {ID}:\n#@ down = True\n#@ end\n#@ if {STATE} == "modifying":\n'
    "#@ down = True\n#@ end\n" + gated("not down", SUBNET),
    f'#@ for name in ["subnet"]:\n#@ if not {ID}:\n#@ continue\n#@ end\n{named("name")}#@ end\n',
    f"#@ def more():\n#@ if not {ID}:\n#@ return []\n#@ end\n#@ return [{{"
    '"apiVersion": "example.org/v1", "kind": "Thing", '
    '"metadata": {"annotations": xp.annotations("subnet")}}]\n#@ end\n'
    "--- #@ template.replace(more())\n",
    looped(f"zone in {ZONES}", '"subnet-" + zone'),
    looped(f"zone in sorted({ZONES})", '"subnet-{}".format(zone.upper())'),
    looped(f"zone in {ZONES}", 'xp.name("subnet", zone)'),
    looped(f"i, zone in enumerate({ZONES})", '"subnet-%d" % i'),
    looped(f'i, _ in enumerate([z + "!" for z in {ZONES}])', '"subnet-" + str(i)'),
    looped(f'name, zone in zip(["one", "two"], {ZONES})', "name"),
    looped('i in range(xp.observed("vpc", "status.size", 0))', '"subnet-" + str(i)'),
    looped('key, value in xp.observed("vpc", "status.tags", {}).items()', "key + value"),
    f"#@ n = 0\n#@ for _ in {ZONES}:\n#@ n += 1\n" + named('"s" + str(n)') + "#@ end\n",
    f"#@ all_of = []\n#@ for z in {ZONES}:\n#@ all_of.append(z)\n#@ end\n"
    + looped("i in range(len(all_of))", '"s" + str(i)'),
]
UNDECIDED = (
    f"#@ n = 0\n#@ while n < len({ZONES}):\n#@ n += 1\n" + named('"s" + str(n)') + "#@ end\n"
)


@pytest.mark.parametrize("template", [*TEMPLATES, UNDECIDED])
def test_a_status_that_is_lost_or_unready_deletes_nothing(run, template):
    platform = Platform(run).compose(step(LOADS, VPC, template))
    assert len(platform.objects) > 1
    for status in None, UNREADY:
        assert "is held: it is not rendered while vpc " in platform.assert_unharmed_by(
            "vpc", status
        )


@pytest.mark.parametrize("template", TEMPLATES)
def test_an_edit_removes_another_resource_meanwhile(embedded, template):
    queue = part("queue").replace("Thing", "Queue")
    platform = Platform(embedded).compose(step(LOADS, VPC, template, queue))
    expected = platform.objects.keys() - {"queue"}
    with platform.with_status("vpc", None):
        platform.edit(step(LOADS, VPC, template)).reconcile()
        assert platform.objects.keys() == expected


def test_what_cannot_be_told_from_the_status_waits_for_it(run):
    platform = Platform(run).compose(step(VPC, UNDECIDED, part("queue")))
    with platform.with_status("vpc", None):
        platform.compose(step(VPC, UNDECIDED))
        assert platform.deleted == []
        assert "queue is held" in platform.waiting() and "cannot tell" in platform.waiting()
    assert platform.deleted == ["queue"]


def test_the_condition_names_the_read_and_the_ways_out(run):
    platform = Platform(run).compose(step(VPC, gated(ID, SUBNET)))
    assert platform.assert_unharmed_by("vpc") == (
        "subnet is held: it is not rendered while vpc has no status (the templates read "
        "status.id). What a status holds goes ahead once that status is back. To go ahead now, "
        "remove the resource's document, or give it transient=True."
    )


def test_nothing_is_created_early(run):
    platform = Platform(run)
    platform.broken.add("vpc")
    platform.compose(step(VPC, gated(ID, SUBNET)))
    assert (list(platform.objects), platform.waiting()) == (["vpc"], "")


def test_a_held_resource_takes_no_edits_until_the_doubt_ends(run):
    platform = Platform(run).compose(step(VPC, gated(ID, part("subnet", spec='{"size": 1}'))))
    with platform.with_status("vpc", None):
        platform.compose(step(VPC, gated(ID, part("subnet", spec='{"size": 2}'))))
        assert platform.specs()["subnet"] == {"size": 1}
    assert (platform.specs()["subnet"], platform.deleted) == ({"size": 2}, [])


def test_a_chain_is_held_though_its_middle_is_gone(run):
    route = gated('xp.ready("subnet")', part("route"))
    platform = Platform(run).compose(step(VPC, gated(ID, SUBNET), route))
    with platform.with_status("vpc", None):
        platform.delete("subnet")
        platform.settle()
    assert platform.deleted == ["subnet"]


def test_an_object_that_was_deleted_by_hand_takes_nothing_with_it(run):
    platform = Platform(run).compose(step(VPC, gated('xp.observed("vpc")', SUBNET)))
    platform.delete("vpc")
    assert platform.settle().deleted == ["vpc"]


def test_a_resource_that_is_gated_on_its_own_status_stays(run):
    platform = Platform(run).compose(step(VPC)).compose(step(gated(ID, VPC)))
    platform.assert_unharmed_by("vpc")


def test_an_edit_removes_a_broken_resource_that_is_still_read(run):
    app = part("app", spec=f'{{"vpc": {ID}}}')
    platform = Platform(run).compose(step(VPC, app))
    with platform.with_status("vpc", UNREADY):
        platform.edit(step(app)).reconcile()
        assert platform.deleted == ["vpc"]
        assert platform.settle().specs() == {"app": {}}


def test_an_edit_replaces_a_resource_by_one_that_is_not_ready(run):
    def revision(name):
        return step(part(name), gated(f'xp.ready("{name}")', part("app")))

    platform = Platform(run).compose(revision("old"))
    platform.broken.add("new")
    platform.edit(revision("new")).reconcile()
    assert platform.deleted == ["old"]
    assert platform.settle().objects.keys() == {"new", "app"}


@pytest.mark.parametrize("is_healthy", [True, False])
def test_an_edit_removes_the_vpc_and_what_was_gated_on_it(run, is_healthy):
    platform = Platform(run).compose(step(VPC, gated(ID, SUBNET)))
    if not is_healthy:
        platform.objects["vpc"]["status"] = UNREADY
    assert platform.compose(step(gated(ID, SUBNET))).deleted == ["vpc", "subnet"]


def test_a_value_of_the_xr_deletes_meanwhile(run):
    template = XP + DATA + VPC + gated(f"{ID} and data.values.wanted", SUBNET)
    observed = {"vpc": made(), "subnet": made(**READY)}
    assert "subnet" in run(template, spec={"wanted": True}, observed=observed).resources
    assert "subnet" not in run(template, spec={"wanted": False}, observed=observed).resources


def test_a_job_goes_once_the_database_is_ready(run):
    job = gated('not xp.ready("db")', part("job"))
    platform = Platform(run)
    platform.broken.add("vpc")
    platform.compose(step(VPC, gated(ID, SUBNET), part("db"), job))
    assert (platform.objects.keys(), platform.deleted) == ({"vpc", "db"}, ["job"])


def test_a_binding_goes_when_a_ready_objects_list_turns_empty(run):
    platform = Platform(run).compose(step(VPC, looped(f"zone in {ZONES}", '"for-" + zone')))
    with platform.with_status("vpc", READY["status"] | {"zones": []}):
        assert platform.deleted == ["for-a", "for-b"]


def test_a_transient_resource_follows_any_status(run):
    grant = part("grant", "transient=True")
    platform = Platform(run).compose(step(VPC, gated(ID, grant + SUBNET)))
    with platform.with_status("vpc", None):
        assert platform.deleted == ["grant"]
        platform.compose(step(VPC, gated(ID, part("subnet", "transient=True"))))
        assert platform.deleted == ["grant", "subnet"]


def test_a_held_resource_keeps_its_usage_and_can_be_depended_on(run):
    subnet = gated(ID, part("subnet", 'depends_on="vpc"'))
    platform = Platform(run).compose(step(VPC, subnet, usages=True))
    platform.compose(step(VPC, subnet, part("route", 'depends_on="subnet"'), usages=True))
    assert len(platform.usages()) == 2
    platform.assert_unharmed_by("vpc")


@pytest.mark.parametrize(
    ("found", "is_held"),
    [
        ([made(status=UNREADY)], True),
        ([made()], True),
        ([made(spec={"forProvider": {}}, status={"other": 1})], True),
        ([made(**READY)], False),
        ([made(status={"state": "idle"})], False),  # a kind that never has a Ready condition
        ([{"apiVersion": "v1", "kind": "ConfigMap"}], False),
        ([], False),
    ],
)
def test_a_required_object_is_believed_unless_it_is_in_doubt(run, found, is_held):
    test = 'xp.get(xp.required("net"), "[0].status.state") == "available"'
    requirements = {"net": {"apiVersion": "a/v1", "kind": "N", "matchName": "n", "optional": True}}
    answer = run(
        XP + gated(test, SUBNET),
        observed={"subnet": made(**READY)},
        requirements=requirements,
        required={"net": found},
    )
    assert ("subnet" in answer.resources) == is_held


def test_a_requirement_that_a_lost_status_selected_is_in_doubt(run):
    asks = "requirements:\n  net: {apiVersion: a/v1, kind: N, matchName: 'n'}"
    template = VPC + gated(ID, meta("ExtraResources", asks)) + gated('xp.required("net")', SUBNET)
    answer = run(XP + template, observed={"vpc": made(), "subnet": made(**READY)})
    assert "subnet" in answer.resources


def test_a_ready_resource_that_has_lost_its_at_provider_is_in_doubt(run):
    template = XP + VPC + gated('xp.observed("vpc", "status.atProvider.id")', SUBNET)

    def is_held(**status):
        vpc = made(spec={"forProvider": {}}, status=READY["status"] | status)
        return "subnet" in run(template, observed={"vpc": vpc, "subnet": made()}).resources

    assert [is_held(), is_held(atProvider={}), is_held(atProvider={"a": 1})] == [True, True, False]


def test_connection_details_that_are_all_gone_are_in_doubt(run):
    template = XP + VPC + gated('xp.connection("vpc").get("url")', SUBNET)

    def is_held(spec, details):
        observed = {"vpc": made(spec=spec, **READY), "subnet": made()}
        return "subnet" in run(template, observed=observed, connections={"vpc": details}).resources

    writes = {"writeConnectionSecretToRef": {"name": "s"}}
    assert [is_held(writes, {}), is_held(writes, {"a": b"1"}), is_held({}, {})] == [1, 0, 0]


ENVIRONMENT = "apiextensions.crossplane.io/environment"


@pytest.mark.parametrize(
    ("written", "test"),
    [
        (meta("Context", f"data:\n  id: #@ {ID}"), 'xp.context.get("id")'),
        (meta("Context", f"data:\n  s: #@ {STATE}"), 'xp.context.get("s") == "available"'),
        (meta('#@ "context".title()', f"data:\n  id: #@ {ID}"), 'xp.context.get("id")'),
        (gated(ID, meta("Context", "data: {a: {b: 1}}")), 'xp.get(xp.context, "a.b")'),
        (meta("Context", f'data:\n  {ENVIRONMENT}:\n    up: #@ xp.ready("vpc")'), "data.values.up"),
        (gated(ID, meta("Context", f"data: {{{ENVIRONMENT}: {{up: true}}}}")), "data.values.up"),
    ],
)
def test_doubt_travels_through_the_context(run, written, test):
    def steps(*more):
        second = step(DATA, gated(test, SUBNET), *more, files=schema("up: false"))
        return step(VPC, written), second

    platform = Platform(run).compose(*steps(part("queue")))
    for status in None, UNREADY:
        assert "subnet is held" in platform.assert_unharmed_by("vpc", status)
    with platform.with_status("vpc", None):
        assert platform.compose(*steps()).deleted == ["queue"]


WRITES_STATUS = f'--- #@ xp.status({{"id": {ID}}})\n'
READS_STATUS = gated('xp.get(xp.xr, "status.id")', SUBNET)


@pytest.mark.parametrize(
    "steps",
    [
        [step(VPC, WRITES_STATUS, READS_STATUS)],
        [step(VPC, WRITES_STATUS), step(READS_STATUS)],
        [step(READS_STATUS), step(VPC, WRITES_STATUS)],
        [
            step(
                DATA + VPC + WRITES_STATUS + gated('getattr(data.values, "id", None)', SUBNET),
                values=[{"source": "Composite", "fieldPath": "status"}],
            )
        ],
    ],
)
def test_doubt_travels_through_the_xrs_status_which_follows_the_render(run, steps):
    platform = Platform(run).compose(*steps)
    assert "subnet is held" in platform.assert_unharmed_by("vpc")
    with platform.with_status("vpc", None):
        assert platform.status == {}

    platform.status, platform.conditions = {}, {}
    assert platform.settle().deleted == []
    with platform.with_status("vpc", READY["status"]):
        assert platform.deleted == ["subnet"]


@pytest.mark.parametrize("order", [1, -1], ids=["from an earlier step", "from a later step"])
@pytest.mark.parametrize(
    "reads",
    [
        step(READS_STATUS),
        step("#@ whole = xp.xr\n", gated('whole.get("status", {}).get("id")', SUBNET)),
        step(
            DATA + gated('getattr(data.values, "id", None)', SUBNET),
            values=[{"source": "Composite", "fieldPath": "status"}],
        ),
    ],
)
def test_doubt_travels_through_the_status_of_an_xr_that_stays_ready(run, order, reads):
    """A managed resource that has lost all of its atProvider is still Ready."""
    vpc = part("vpc", spec='{"forProvider": {"size": 1}}')
    writes = WRITES_STATUS.replace("status.id", "status.atProvider.id")
    platform = Platform(run).compose(*[step(vpc, writes), reads][::order])
    platform.objects["vpc"]["status"]["atProvider"] = {"id": "vpc-1"}
    assert "subnet" in platform.settle().objects
    assert "subnet is held" in platform.assert_unharmed_by("vpc", READY["status"])
    with platform.with_status("vpc", READY["status"] | {"atProvider": {"arn": "a"}}):
        assert platform.deleted == ["subnet"]


def test_doubt_travels_through_a_default_that_an_earlier_step_writes_to_the_status(run):
    writes = WRITES_STATUS.replace(ID, f'{ID} or ""')
    platform = Platform(run).compose(step(VPC, writes), step(READS_STATUS))
    assert "subnet is held" in platform.assert_unharmed_by("vpc")
    with platform.with_status("vpc", READY["status"]):
        assert platform.deleted == ["subnet"]


def test_later_steps_see_a_held_resource_and_do_not_edit_it_twice(run):
    adds = '#@overlay/match by=xp.composed("subnet"), expects="0+"\n---\nspec:\n  list:\n  - b\n'
    seen = part("seen", spec='{"names": xp.desired_names()}')
    first = step(VPC, gated(ID, part("subnet", spec='{"list": ["a"]}')))
    platform = Platform(run).compose(first, step(OVERLAY, adds, seen, overlayDesired=True))
    assert platform.specs()["subnet"] == {"list": ["a", "b"]}
    assert "subnet is held" in platform.assert_unharmed_by("vpc")


def test_another_functions_resources_are_read_but_not_held(run):
    steps = step(gated(ID, SUBNET)), other_function(vpc={}, queue={})
    platform = Platform(run).compose(*steps)
    assert "queue" not in platform.assert_unharmed_by("vpc")


def test_an_object_of_a_later_step_that_is_made_again_takes_nothing_with_it(run):
    app = part("app", spec=f'{{"has": bool({ID})}}')
    platform = Platform(run).compose(step(gated(ID, SUBNET), app), step(VPC))
    platform.delete("vpc")
    platform.reconcile()
    assert platform.specs()["app"] == {"has": True}
    assert platform.settle().deleted == ["vpc"]
