"""The finding `schema`."""

import pickle

import pytest

from function.schemas import Catalog
from tests.compose.findings.checking import CATALOG, lines, named, only, valid
from tests.compose.harness import OVERLAY, XP, made, request, thing, xr_document
from tests.schemas.kinds import crd

EDIT = OVERLAY + "#@overlay/match by=overlay.all\n---\nspec:\n"


@pytest.mark.parametrize(
    ("field", "said"),
    [
        ("vpcID: a", 'unknown field spec.vpcID; did you mean "vpcId"?'),
        ("days: 1", "unknown field spec.days; it belongs in spec.backup"),
        (
            "tier: archive",
            'spec.tier is "archive", but must be one of "Standard", "Archive";'
            ' did you mean "Archive"?',
        ),
        ("size: 11", "spec.size is 11, but must be at most 10; correct it"),
        ("vpcId: 7", "spec.vpcId must be a string, not a number; quote it, or use str()"),
        ("zones: a", 'spec.zones must be an array, not a string; begin each item with "- "'),
    ],
)
def test_a_slip_has_its_own_line_and_a_remedy(check, field, said):
    assert only(check(valid("a", field))) == f'inline.yml:9: schema: Thing "a": {said}'


def test_what_the_api_server_takes_has_no_finding(check):
    fields = "size: 2.0\nvpcId: null\nvalues: {any: {thing: 1}}\nbackup: {}"
    assert lines(check(valid("a", fields))) == []


def test_both_engines_give_the_same_findings(run):
    template = XP + valid("a", 'sise: #@ xp.observed("a", "status.atProvder.id", 1)')
    assert lines(run.configured(findings=True, schemas=CATALOG)(template)) == [
        'inline.yml:10: schema: Thing "a": unknown field spec.sise; did you mean "size"?',
        'inline.yml:10: schema: xp.observed can never find status.atProvder.id in "a":'
        ' the schema of Thing has no status.atProvder; did you mean "atProvider"?',
    ]


def test_a_missing_field_is_at_its_parent_and_a_later_step_may_supply_it(check):
    [finding] = check(thing("a", "spec:\n  region: #@ None")).outcome.findings
    assert (finding.line, finding.incomplete) == (8, True)
    assert finding.message == 'Thing "a": spec.region is required'


def test_a_misspelt_field_is_not_also_missing(check):
    assert 'did you mean "region"?' in only(check(thing("a", "spec: {regoin: eu-1}")))


def test_a_field_that_an_overlay_set_has_the_overlays_line(check):
    answer = check(valid("a", "size: 1"), files={"z.yml": EDIT + "  size: 99\n"})
    assert only(answer).startswith("z.yml:5: schema:")


def test_an_overlay_is_blamed_only_for_what_it_did_to_an_earlier_resource(check):
    earlier = made(spec={"region": "eu-1", "size": 1, "colour": "red"})
    answer = check(EDIT + "  size: 99\n", desired={"a": earlier}, overlayDesired=True)
    assert only(answer).startswith('inline.yml:5: schema: Thing "a": spec.size is 99')


def test_a_slip_in_a_loop_is_reported_once(check):
    assert '"a0"' in only(check("#@ for/end i in range(30):\n" + valid('#@ "a%d" % i', "x: 1")))


@pytest.mark.parametrize("waits", [{"hold": "no VPC yet"}, {"depends_on": "vpc"}])
def test_a_waiting_resource_is_blamed_only_for_what_no_value_can_mend(check, waits):
    spec = 'spec:\n  region: #@ "eu-{}".format(None)\n  zones: [null]\n  size: 0\n  tier: ""\n'
    assert lines(check(valid("vpc") + thing("a", spec, **waits))) == []
    assert lines(check(valid("vpc") + thing("a", "spec: {}", **waits))) == []
    assert "spec.sise" in only(check(valid("vpc") + thing("a", spec + "  sise: 1", **waits)))
    assert "spec.tier" in only(check(valid("vpc") + valid("a", "tier: Cold", **waits)))


def test_a_kept_null_is_checked(check):
    assert lines(check(valid("a", "values: {a: null}", keep_nulls="spec"))) == []
    assert "spec.size must be an integer" in only(check(valid("a", "size:", keep_nulls="spec")))


def test_the_status_is_checked_against_the_xrd(check):
    template = xr_document("status:\n  id: a") + xr_document("status:\n  port: [1]")
    assert only(check(template)) == (
        'inline.yml:10: schema: the XR: unknown field status.port; did you mean "ports"?'
    )


def test_an_earlier_steps_status_is_not_blamed_on_this_one(check):
    message = request(xr_document("status: {id: a}"))
    message.desired.composite.resource.update({"status": {"other": 1}})
    assert lines(check(message)) == []


@pytest.mark.parametrize(
    ("path", "said"),
    [
        ("status.atProvider.ports[0]", None),
        ("spec.values.any.thing", None),
        ("metadata.annotations[crossplane.io/external-name]", None),
        ("metadata.annotations.crossplane.io/external-name", "in brackets"),
        ("status.atProvider.ports.first", "give an index"),
        ("status.id", "it belongs in status.atProvider"),
    ],
)
def test_a_path_given_to_xp_observed_must_be_in_the_schema(check, path, said):
    template = XP + f'#@ x = xp.observed("a", "{path}")\n'
    for answer in check(template + valid("a")), check(template + valid("b"), desired={"a": made()}):
        assert [said in line for line in lines(answer)] == [True] * bool(said)


def test_a_slip_in_a_function_is_reported_once_with_a_call(check):
    function = '#@ def id(name):\n#@   return xp.observed(name, "satus.id")\n#@ end\n'
    settings = named("b", "b", "shop", kind="Service", api_version="v1")
    found = only(check(XP + function + '#@ ids = id("a"), id("b")\n' + valid("a") + settings))
    assert found.startswith("inline.yml:3: schema: ") and "(called from inline.yml:5)" in found


def test_a_version_that_is_not_served_is_a_finding(check):
    found = only(check(valid("a").replace("org/v1", "org/v2")))
    assert found.startswith("inline.yml:2: schema:") and found.endswith("org/v2; use v1")


def test_kinds_with_no_schema_are_listed_and_built_in_ones_are_checked(check):
    settings = named("b", "b", "shop", kind="ConfigMap", api_version="v1") + "data: {port: 80}\n"
    answer = check(named("a", "a", kind="Other") + settings)
    assert "data.port must be a string" in only(answer)
    assert answer.outcome.unchecked.kinds == {"Other (example.org/v1)"}


def test_with_no_schemas_nothing_is_checked(find):
    assert (
        lines(find(named("b", "b", "shop", kind="ConfigMap", api_version="v1") + "dta: {}\n")) == []
    )


def test_rules_are_evaluated_or_counted(embedded):
    rules = [
        {"rule": "self.low <= self.high", "message": "low must not pass high"},
        {"rule": "isURL(self.link)"},
        {"rule": "self.low >= 0"},
    ]
    fields = {key: {"type": "integer"} for key in ("low", "high")}
    fields["id"] = {"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf"}]}
    spec = {"type": "object", "properties": fields, "x-kubernetes-validations": rules}
    catalog = Catalog(objects=[crd({"type": "object", "properties": {"spec": spec}})])
    check = embedded.configured(findings=True, schemas=catalog)
    answer = check(thing("a", "spec: {low: 2, high: 1, id: b}"))
    assert "spec breaks a rule of the schema: low must not pass high" in only(answer)
    assert answer.outcome.unchecked.rules == {"isURL(self.link)"}
    changed = check(
        thing("a", "spec: {low: 1, high: 1, id: b}"), observed={"a": made(spec={"id": "a"})}
    )
    assert "spec.id breaks a rule of the schema: self == oldSelf" in only(changed)


def test_no_finding_shows_a_secret(check):
    secret = named("b", "b", "shop", kind="Secret", api_version="v1") + "data: {key: not base64!}\n"
    template = XP + valid("a", 'tier: #@ xp.credentials("db")["password"]') + secret
    answer = check(template, credentials={"db": {"password": b"hunter2-hunter2"}})
    assert len(lines(answer)) == 2
    assert "[redacted]" in lines(answer)[0]
    assert b"hunter2" not in pickle.dumps(answer.outcome.findings)
    assert "not base64!" not in repr(answer.outcome.findings)


FRAGMENTS = """\
#@ def good():
region: eu-1
size: 1
#@ end
#@ def unknown():
region: eu-1
sise: 1
#@ end
#@ def mistyped():
spec:
  size: big
#@ end
"""


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("spec: #@ xp.merge(good(), unknown())", 8),
        ('spec: #@ xp.merge(xp.merge(unknown(), {"size": 2}), good())', 8),
        ("#@ spec = xp.merge(unknown(), None)\nspec: #@ spec", 8),
        ('spec: #@ xp.merge({"spec": good()}, mistyped())["spec"]', 12),
        ('spec: #@ xp.merge(good(), {"size": "big"})', 20),
        ('#@ unused = xp.merge(unknown(), {"a": 1})\nspec: #@ {"region": "eu-1", "sise": 1}', 21),
    ],
)
def test_a_slip_in_a_fragment_that_was_merged_has_its_own_line(check, body, line):
    assert only(check(XP + FRAGMENTS + thing("a", body))).startswith(f"inline.yml:{line}: schema:")


def test_so_has_one_in_a_whole_document_that_was_merged(check):
    head = "#@ def head():\n" + valid("a").removeprefix("---\n") + "#@ end\n"
    found = only(check(XP + FRAGMENTS + head + "--- #@ xp.merge(head(), mistyped())"))
    assert found.startswith("inline.yml:12: schema:")
