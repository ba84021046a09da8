"""stuck, unsettled, lost-status and order-dependent: each with a wrong and a right template."""

import pytest

from tests.cli.authoring import folder  # noqa: F401
from tests.local.simulating import (
    ID,
    OWN_STATUS,
    compose,
    findings,
    needing,
    other_step,
    part,
    simulate,
    xr_status,
)

VPC = part("vpc")
HAS_ID = "vpc: {status: {atProvider: {id: vpc-1}}}"


def finding(**options):
    (found,) = findings(**options)
    return found


def test_a_guarded_chain_has_no_finding():
    compose(VPC, needing("subnet"), part("nat", guards='depends_on=["subnet"]'))
    assert findings() == []


def test_a_finding_fails_the_command_only_with_strict():
    compose(OWN_STATUS)
    assert (simulate().exit_code, simulate("--strict").exit_code) == (0, 1)


def test_a_misspelt_path_is_stuck_with_a_suggestion_and_hides_what_follows():
    wrong = ID.replace("atProvider", "atProvder")
    compose(VPC, needing("subnet", wrong), part("nat", guards='depends_on=["subnet"]'))
    assert finding(providers=HAS_ID) == (
        "inline.yml:9: stuck: subnet is held: waiting for a value, and status.atProvder.id of vpc,"
        " read at composition.yaml:33, never appears (also waiting: nat);"
        ' did you mean "status.atProvider.id"? (inline.yml:9 is composition.yaml:29)'
    )


def test_a_misspelt_name_is_stuck_with_a_suggestion():
    compose(VPC, needing("subnet", ID.replace("vpc", "vcp")))
    found = finding()
    assert 'the resource "vcp"' in found and 'did you mean "vpc"?' in found


def test_a_misspelt_name_is_found_although_nothing_waits_for_it():
    compose(part("database"), f'#@ if/end xp.ready("databse"):\n{part("app")}')
    assert 'did you mean "database"?' in finding()


@pytest.mark.parametrize("name", ["subnet-c", "subnet-12", "subnet-b-extra", "nat", "zone-west"])
def test_a_template_may_ask_after_a_resource_that_is_not_composed(name):
    parts = map(part, ("subnet-b", "subnet-21", "net", "zone-east"))
    compose(*parts, xr_status(f'a: #@ xp.ready("{name}")'))
    assert findings() == []


def test_a_resource_that_a_skipped_step_may_compose_is_said_to_be_so():
    compose(needing("subnet"), before=other_step("go-templating"))
    assert 'If the skipped step "go-templating" composes it, give --function' in finding()


def test_a_dependency_that_never_turns_ready_is_stuck():
    compose(VPC, part("subnet", guards='depends_on=["vpc"]'))
    assert "subnet waits for vpc, and vpc never turns ready" in finding(
        providers="vpc: {ready: false}"
    )


def test_two_resources_that_need_each_other_are_stuck():
    compose(needing("vpc", ID.replace("vpc", "subnet")), needing("subnet"))
    assert [("they wait for each other" in line) for line in findings()] == [True, True]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ('xp.get(xp.xr, "spec.sise")', 'never appears; did you mean "spec.size"?'),
        ('xp.get(xp.xr, "status.id")', "status.id of the XR, read at composition.yaml:33, never"),
        ('xp.observed("vpc", "status.state") == "up" or None', 'stays "vpc.status.state"; if the'),
        ('xp.condition("vpc", "Up")["status"] == "True" or None', "are Ready, Synced; if its"),
        ('xp.observed("subnet", "status.id")', "it waits for itself"),
    ],
)
def test_a_hold_that_lasts_says_what_it_waits_for(value, said):
    compose(VPC, needing("subnet", value))
    assert said in finding()


def test_a_requirement_that_finds_nothing_is_named():
    wanted = "{apiVersion: v1, kind: ConfigMap, matchName: x, optional: true}"
    compose(needing("a", 'xp.required("net") or None'), more=f"requirements: {{net: {wanted}}}")
    assert 'the requirement "net", read at composition.yaml:27, finds nothing' in finding()


def test_only_the_head_of_a_chain_is_stuck_wherever_the_reads_stand():
    reads = '#@ region, a, b = xp.get(xp.xr, "spec.region"), xp.observed("a"), xp.observed("b")\n'
    head = part("a", guards='needs={"the region": region}')
    compose(reads, head, needing("b", "a"), needing("c", "b"))
    assert (
        "spec.region of the XR, read at composition.yaml:23, never appears (also waiting: b, c)"
        in finding()
    )


def test_a_read_in_a_helper_is_traced_to_its_call():
    helper = '#@ def id_of(name):\n#@   return xp.observed(name, "status.id")\n#@ end\n'
    compose(
        helper, part("gateway"), needing("a", 'id_of("gateway")'), needing("b", 'id_of("gatway")')
    )
    found = finding()
    assert '"gatway", read at composition.yaml:24 (called from composition.yaml:43)' in found
    assert 'did you mean "gateway"?' in found


def test_a_value_that_feeds_on_itself_never_settles():
    compose(part("vpc", 'value: #@ xp.observed("vpc", "spec.value", 0) + 1'))
    assert "unsettled: vpc still changes in spec.value after 13 rounds" in finding()


def test_a_resource_that_comes_and_goes_never_settles():
    compose(f'#@ if/end not xp.observed("vpc"):\n{VPC}')
    assert "unsettled: vpc is still created or deleted" in finding()


def test_a_status_that_feeds_on_itself_never_settles():
    compose(xr_status('count: #@ xp.get(xp.xr, "status.count", 0) + 1'))
    assert "unsettled: the XR still changes in status.count" in finding()


def test_a_long_chain_settles():
    after = 'depends_on=["p" + str(i - 1)] if i else []'
    compose("#@ for/end i in range(15):\n" + part('"p" + str(i)', guards=after))
    assert (
        "Settled after 16 rounds: 15 resources, the XR is ready, no findings" in simulate().stdout
    )


@pytest.mark.parametrize(
    "documents",
    [
        [f"#@ if/end {ID}:\n", part("subnet")],
        ['#@ if/end xp.ready("vpc"):\n', part("subnet")],
        ['#@ for/end zone in xp.observed("vpc", "status.zones", []):\n', part('"a" + zone')],
        [part("subnet", f"value: #@ {ID}", 'depends_on=["vpc"]')],
        [part("subnet", f'value: #@ "arn:" + ({ID} or "")')],
        [part("key"), part("db", f"value: #@ {ID}", 'needs={"the key": xp.ready("key")}')],
        [xr_status(f"id: #@ {ID}"), part("subnet", 'value: #@ xp.get(xp.xr, "status.id")')],
        [
            f'#@ id = {ID} or xp.get(xp.xr, "status.id")\n',
            xr_status("id: #@ id"),
            part("subnet", "value: #@ id"),
        ],
        [part("db", 'forProvider:\n    zone: #@ xp.observed("db", "status.zone", "any")')],
        [f"#@ if/end {ID}:\n", part("grant", guards="transient=True")],
    ],
)
def test_a_template_with_no_guard_loses_nothing_with_a_status(documents):
    compose(VPC, *documents)
    assert findings() == []


def test_a_value_from_the_resources_own_status_is_lost_with_it():
    compose(OWN_STATUS)
    assert finding().startswith(
        "inline.yml:3: lost-status: if db loses its status, db is changed in spec.value; read the"
    )


def test_a_fatal_result_on_a_lost_status_is_safe():
    strict = f'#@ id = xp.observed("vpc") and ({ID} or fail("no ID"))\n'
    compose(strict, VPC, "#@ if/end id:\n", part("subnet", "value: #@ id"))
    assert findings() == []


def test_the_resources_of_one_loop_share_a_finding():
    value = 'value: #@ xp.observed("a" + i, "status.id", "any")'
    compose('#@ for/end i in ["1", "2", "3"]:\n', part('"a" + i', value))
    assert "if a1 loses its status, a1 is changed in spec.value (likewise a2, a3)" in finding()


@pytest.mark.parametrize(("one", "other"), ["ab", "ba"])
def test_keeping_whichever_was_ready_first_depends_on_the_order(one, other):
    first = f'"{one}" if xp.ready("{one}") else "{other}" if xp.ready("{other}") else None'
    compose(part("a"), part("b"), needing("c", f'xp.observed("c", "spec.value") or ({first})'))
    assert (
        "order-dependent: c ends with another spec.value if resources turn ready in the order"
        f" {other}, {one}"
    ) in finding()
