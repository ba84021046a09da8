"""What `expect` holds a simulation to, and how a failure reads."""

import json
from pathlib import Path

import pytest

from tests.cli.authoring import NAME, XR, composition, config_map, folder, step, write  # noqa: F401
from tests.testing.writing import NETWORK, compose, fails, line_of, network, passes  # noqa: F401

TEMPLATED, PREVIOUSLY = "#@yaml/text-templated-strings", "ytt.fn.crossplane.io/previously"


def test_a_case_is_about_the_settled_state():
    passes("""\
providers:
  vpc: {status: {id: vpc-1}}
expect:
  resources:
    vpc: {status: {id: vpc-1}}
    subnet-a: {spec: {vpcId: vpc-1, ports: [{port: 80}, {}], cidr: null}}
    nat: null
  absent: [nat]
  xr: {status: {vpcId: vpc-1}}
  ready: true
  order: [vpc, subnet-a]
  deleted: []
""")


def test_a_failure_shows_only_the_fields_that_differ_with_their_lines():
    expect = """\
providers: {vpc: {status: {id: vpc-1}}}
expect:
  resources:
    subnet-a: {kind: Subnet, spec: {vpcId: vpc-2, ports: [{port: 80}, {port: "443"}]}}
  xr: {status: {vpcId: vpc-2}}
"""
    lines = Path("composition.yaml").read_text().split("\n")
    spec, status = (n for n, line in enumerate(lines, 1) if "vpcId: #@" in line)
    assert fails(expect) == (
        f"""\
resource "subnet-a": spec.vpcId (composition.yaml:{spec})
  expected: "vpc-2"
  got:      "vpc-1"
resource "subnet-a": spec.ports[1].port ({line_of("port: 443")})
  expected: "443"
  got:      443
the XR: status.vpcId (composition.yaml:{status})
  expected: "vpc-2"
  got:      "vpc-1"
"""
    )


@pytest.mark.parametrize(
    ("spec", "report"),
    [
        ("{vpcID: x}", 'expected: "x"\n  got:      absent (did you mean "vpcId"?)'),
        ("{ports: null}", "expected: absent\n  got:      2 items, [{"),
        ("{ports: [{port: 80}]}", 'expected: 1 item, [{"port": 80}]\n  got:      2 items, '),
        ("{tags: {}}", "expected: {}\n  got:      absent"),
        ("{vpcId: {a: b}}", 'expected: {"a": "b"}\n  got:      "vpc.status.id"'),
    ],
)
def test_a_field_that_does_not_match(spec, report):
    assert report in fails(f"expect: {{resources: {{subnet-a: {{spec: {spec}}}}}}}")


def test_a_field_is_absent_if_its_parent_is():
    passes("expect: {resources: {vpc: {spec: {tags: {team: null}}}}}")


def test_true_is_not_one():
    compose(config_map("1"))
    assert "expected: true" in fails("expect: {resources: {settings: {data: {value: true}}}}")


def test_only_the_differing_lines_of_a_text_are_shown():
    compose(config_map('"one\\ntwo\\nthree"'))
    report = fails('expect: {resources: {settings: {data: {value: "one\\n2\\nthree"}}}}')
    assert report.endswith('\n  expected: "2"\n  got:      "two"\n')


def test_the_line_is_the_overlays_if_one_set_the_field():
    overlay = """\
#@ load("@ytt:overlay", "overlay")
#@overlay/match by=xp.composed("settings")
---
data:
  value: overlaid
"""
    steps = (
        step(config_map("[kept]") + "immutable: true\n", "autoReady: true"),
        step(
            overlay.replace("data:\n", "data:\n  #@overlay/replace\n"),
            "overlayDesired: true",
            "second",
        ),
    )
    write("composition.yaml", composition(*steps))
    report = fails("expect: {resources: {settings: {data: {value: x}, immutable: false}}}")
    assert f"data.value ({line_of('value: overlaid')})" in report
    assert f"immutable ({line_of('immutable: true')})" in report


def test_the_line_is_in_the_local_folder_of_a_library():
    write("common/size.lib.yml", "#@ def spec():\nkept: 1\nsize: 2\n#@ end\n")
    template = '#@ load("@common:size.lib.yml", "spec")\n' + config_map("#@ spec()")
    compose(template, "libraries: {common: /common}")
    report = fails(
        "mounts: {/common: ../common}\nexpect: {resources: {settings: {data: {value: {size: 3}}}}}"
    )
    assert "data.value.size (common/size.lib.yml:3)" in report


@pytest.mark.parametrize(
    ("expect", "report"),
    [
        ("absent: [vpc]", 'resource "vpc" should be absent (composition.yaml:25)'),
        ("resources: {vpc: null}", 'resource "vpc" should be absent'),
        ("resources: {nat: {}}", 'resource "nat" does not exist: it is not rendered'),
        ("ready: false", "readiness\n  expected: false\n  got:      true"),
        ("order: [subnet-a, vpc]", "got:      subnet-a in round 2, vpc in round 1"),
        ("order: [vpc, nat]", 'resource "nat" does not exist'),
        ("order: [vpc, vpc]", "vpc in round 1, vpc in round 1"),
        ("deleted: [vpc]", 'expected: 1 item, ["vpc"]\n  got:      []'),
    ],
)
def test_an_expectation_that_does_not_hold(expect, report):
    assert report in fails(f"expect: {{{expect}}}")


def test_a_resource_that_waits_says_why():
    report = fails("rounds: 1\nexpect: {resources: {subnet-a: {}}, ready: true}")
    assert 'resource "subnet-a" does not exist: it is held: waiting for the ID' in report
    assert "got:      false (subnet-a is held: waiting for the ID)" in report


@pytest.mark.parametrize(
    ("fields", "name", "meant"),
    [
        ("expect: {resources: {subnte-a: {}}}", "subnte-a", "subnet-a"),
        ("expect: {resources: {vcp: null}}", "vcp", "vpc"),
        ("expect: {absent: [vcp]}", "vcp", "vpc"),
        ("expect: {absent: [natt]}", "natt", "nat"),
        ("expect: {absent: [subnet_a]}", "subnet_a", "subnet-a"),
        ("expect: {absent: [subnet]}", "subnet", "subnet-a"),
        ("expect: {absent: [vpc2]}", "vpc2", "vpc"),
        ("expect: {absent: [subnet-]}", "subnet-", "subnet-a"),
        ("expect: {absent: [subnet-b-]}", "subnet-b-", "subnet-a"),
        ("expect: {absent: [subnet-aa]}", "subnet-aa", "subnet-a"),
        ("expect: {order: [vpc, subnets-a]}", "subnets-a", "subnet-a"),
        ("expect: {deleted: [vcp]}", "vcp", "vpc"),
        ("providers: {vcp: {ready: false}}", "vcp", "vpc"),
        ("providers: {subnte-*: {ready: false}}", "subnte-*", "subnet-a"),
        ("then: [{expect: {absent: [vcp]}}]", "vcp", "vpc"),
    ],
)
def test_a_misspelt_name_fails_with_a_suggestion(fields, name, meant):
    assert fails(fields) == (
        f'tests/a.test.yaml:5: no template composes a resource named "{name}"'
        f' (did you mean "{meant}"?)\n'
    )


def test_a_name_that_is_like_no_other_fails_too():
    assert 'no template composes a resource named "database"; if only another' in fails(
        "expect: {absent: [database]}"
    )


def test_a_name_that_only_another_xr_gets_is_no_mistake():
    passes(
        "providers: {nat: {}, subnet-*: {}}\nexpect: {absent: [nat, subnet-b, subnet-us-east-1]}"
    )


@pytest.mark.parametrize(
    ("naming", "right", "wrong"),
    [
        (f"{{{NAME}: nat}}", "nat", "nat-gateway"),
        (f'{{"{NAME}": "nat"}}', "nat", "nats"),
        (f'{{"{NAME}": "nat"}}', "nat", "large"),
        (f'\n    {NAME}: #@ "nat-" + size', "nat-a", "large"),
        (f"\n    {TEMPLATED}\n    {NAME}: nat-(@= size @)", "nat-a", "large"),
        (f'{{{NAME}: nat, {PREVIOUSLY}: "old, older"}}', "older", "oldest"),
        ('#@ xp.annotations("nat", previously=["gateway"])', "gateway", "size"),
        ('#@ xp.annotations("nat-" + size + "-a")', "nat-huge-a", "nat-huge"),
        (f'#@ {{"{NAME}": "nat-%s" % size}}', "nat-large", "nat"),
        ('#@ xp.annotations("nat", previously=["gateway"])', "gateway", "gatway"),
        ('#@ xp.annotations(name="nat-{}-a".format(size))', "nat-huge-a", "nat-huge"),
        ('#@ xp.annotations("nat" if size else "gateway")', "gateway", "gateway-a"),
        ('#@ xp.annotations(size + "-nat")', "huge-nat", "huge-nta"),
        ('#@ xp.annotations("{}-{}".format("nat", size))', "nat-large", "nat-lagre"),
        ('#@ xp.annotations("nat" + str(1))', "nat2", "nat"),
        ("#@ xp.annotations(size)", "large", "lage"),
    ],
)
def test_the_names_of_a_resource_that_is_never_rendered(naming, right, wrong):
    head = '#@ size = data.values.size\n#@ if/end size == "large":\n---\n'
    compose(f"{head}apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations: {naming}\n")
    passes(f"expect: {{absent: [{right}]}}")
    assert f'a resource named "{wrong}"' in fails(f"expect: {{absent: [{wrong}]}}")


@pytest.mark.parametrize(
    ("head", "naming"),
    [
        ('#@ name = "nat"', "xp.annotations(name)"),
        ("#@ def names():\n- nat\n#@ end", "xp.annotations(names()[0])"),
        ("#@ names = '[\"nat\"]'", "xp.annotations(names[2:5])"),
        ("#@ mark = xp.annotations", 'mark("nat")'),
        ('#@ given = {"name": "nat"}', "xp.annotations(**given)"),
        (f'#@ key = "{NAME}"', '{key: "nat"}'),
    ],
)
def test_where_a_variable_gives_a_name_any_string_counts_but_no_comment(head, naming):
    never = f"#@ if/end False:\n---\nmetadata:\n  annotations: #@ {naming}\n"
    compose(f'{config_map()}---\n#! It was "gateway".\n{head}\n{never}')
    passes("expect: {absent: [nat]}")
    assert 'a resource named "gateway"' in fails("expect: {absent: [gateway]}")


def test_a_name_may_be_given_in_a_tmpl_file():
    never = f'#@ if/end False:\n---\nmetadata:\n  annotations:\n    {NAME}: #@ "nat-" + str(1)\n'
    compose(NETWORK, f"files: {json.dumps({'more.tmpl': never})}")
    passes("expect: {absent: [nat-2]}")


def test_a_library_that_nothing_loads_need_not_parse():
    files = {"a.star": "def (", "b.yml": "b: [", "c.yml": "#@ if"}
    compose(NETWORK, f"files: { {f'_ytt_lib/old/{name}': text for name, text in files.items()} }")
    passes("expect: {absent: [nat]}")


def test_a_slip_in_the_computed_part_of_a_name_is_a_mistake():
    write("xr.yaml", XR + "  zones: [private, west]\n")
    assert 'did you mean "subnet-private"' in fails("expect: {absent: [subnet-privte]}")
    for slip in "wset", "wesy", "wet":
        assert 'did you mean "subnet-west"' in fails(f"expect: {{absent: [subnet-{slip}]}}")
    passes("expect: {absent: [subnet-public, subnet-east]}")


def test_a_word_elsewhere_in_the_templates_makes_no_name_a_slip():
    compose('#@ stage = "test"\n' + NETWORK)
    passes("expect: {absent: [subnet-west]}")


def test_only_a_file_that_cases_extend_may_provide_for_another_xrs_resource():
    providers = "providers: {subnet-b: {ready: false}}"
    assert 'named "subnet-b" (did you mean "subnet-a"?)' in fails(providers)
    write("tests/base.yaml", providers)
    passes("extends: base.yaml")


def test_a_name_that_is_expected_to_exist_gets_a_suggestion_even_if_code_could_make_it():
    report = fails("expect: {resources: {subnet-b: {}}}")
    assert 'it is not rendered (did you mean "subnet-a"?)' in report


def test_absent_takes_no_glob():
    assert 'did you mean "subnet-a"' in fails("expect: {absent: [subnet-*]}")
