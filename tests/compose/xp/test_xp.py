import hashlib
import ipaddress

import pytest

from tests.compose.harness import DATA, ENVIRONMENT, NAME, OVERLAY, PREFIX, READY, XP, made, thing


@pytest.fixture
def evaluate(run):
    def evaluate(expression, **given):
        return run(XP + DATA + thing("out", f"value: #@ {expression}"), **given)

    return evaluate


def test_xr_environment_and_context_are_dicts(evaluate):
    expression = '[xp.xr["spec"], xp.environment, sorted(xp.context), xp.watched, type(xp.xr)]'
    answer = evaluate(expression, spec={"é": [1, None]}, env={"vip": "v"}, context={"k": 1})
    assert answer.value == [{"é": [1, None]}, {"vip": "v"}, [ENVIRONMENT, "k"], None, "dict"]
    assert evaluate("[xp.environment, xp.context]").value == [{}, {}]


def test_an_operation_has_a_watched_object_and_no_xr(run):
    template = XP + thing("out", "value: #@ [xp.xr, xp.watched]").replace(
        "metadata:", "metadata:\n  name: a"
    )
    watched = {"ops.crossplane.io/watched-resource": [made()]}
    assert run(template, operation=True, required=watched).value == [None, made()]
    assert run(template, operation=True).value == [None, None]


@pytest.mark.parametrize(
    "change",
    [
        'xp.xr["spec"].clear()',
        "xp.environment.update(a=1)",
        'xp.observed("a").clear()',
        'xp.desired("a", "list").append(1)',
        'xp.required("r")[0].clear()',
    ],
)
def test_objects_are_read_only(evaluate, change):
    resources = {"a": made(list=[])}
    answer = evaluate(
        change, spec={"a": 1}, observed=resources, desired=resources, required={"r": [made()]}
    )
    assert "frozen" in answer.fatal


def test_get_gives_a_field_or_the_default_at_any_gap(evaluate):
    spec = {"a": {"b": [{"x.y/z": 1, "0": 2}], "no": False, "null": None}}
    found = {
        '"spec.a.b[0][x.y/z]"': 1,
        "\"spec.a.b[0]['x.y/z']\"": 1,
        '"spec.a.b[0][0]"': 2,
        '["spec", "a", "b", 0, "x.y/z"]': 1,
        '"spec.a.no"': False,
        '"spec.a.null"': "gap",
        '"spec.a.b[1].c"': "gap",
        '"spec.a.b.c"': "gap",
        '"spec.a.no.c"': "gap",
        '"kind[0]"': "gap",
        '"none.at.all"': "gap",
    }
    calls = ", ".join(f'xp.get(xp.xr, {path}, "gap")' for path in found)
    assert evaluate(f"[{calls}]", spec=spec).value == list(found.values())
    others = '[xp.get(data.values, "a.b[0][x.y/z]"), xp.get(None, "a"), xp.get(1, "")]'
    assert evaluate(others, spec=spec).value == [1, None, 1]
    assert "has a [ with no ]" in evaluate('xp.get({}, "a[0")').fatal


def test_get_reads_fragments(run):
    template = XP + "#@ def f():\na: [x, {b: 1}]\n#@ end\n"
    template += thing("out", 'value: #@ [xp.get(f(), p) for p in ["a[1].b", "a[2]", "a.x", "c"]]')
    assert run(template).value == [1, None, None, None]


@pytest.mark.parametrize("state", ["observed", "desired"])
def test_composed_resources_and_their_names(evaluate, state):
    resources = {"b": made(status={"id": 7}), "a/é": made()}
    expression = (
        '[xp.S("a/é"), xp.S("b", "status.id"), type(xp.S("b", ["status", "id"])), xp.S("c"), '
    )
    expression += 'xp.S("b", "spec.x", default=0), xp.S("c", "", 1), xp.S_names()]'
    answer = evaluate(expression.replace("xp.S", f"xp.{state}"), **{state: resources})
    assert answer.value == [made(), 7, "int", None, 0, 1, ["a/é", "b"]]
    assert "takes a name as a string" in evaluate(f"xp.{state}(None)").fatal


def test_ready_and_condition_read_the_observed_resource(evaluate):
    observed = {"a": made(**READY), "b": made(), "cm": {"apiVersion": "v1", "kind": "ConfigMap"}}
    answer = evaluate('[xp.ready(n) for n in ["a", "b", "cm", "none"]]', observed=observed)
    assert answer.value == [True, False, True, False]
    expression = '[xp.condition("a", "Ready"), xp.condition("a", "X"), xp.condition("c", type="X")]'
    unknown = {"type": "X", "status": "Unknown"}
    assert evaluate(expression, observed=observed).value == [
        {"type": "Ready", "status": "True"},
        unknown,
        unknown,
    ]


def test_connection_details_and_credentials_are_decoded(evaluate):
    answer = evaluate(
        '[xp.connection("db"), xp.credentials("c")["k"], len(xp.credentials("c")["raw"]), '
        'xp.connection("none"), xp.credentials("none")]',
        connections={"db": {"password": "pä".encode()}},
        credentials={"c": {"k": b"v", "raw": b"\xff\xfe"}},
    )
    assert answer.value == [{"password": "pä"}, "v", 2, {}, {}]


def test_required_is_none_until_crossplane_has_looked(evaluate):
    answer = evaluate(
        '[xp.required(k) for k in ["a", "b", "c"]]', required={"a": [made()], "b": []}
    )
    assert answer.value == [[made()], [], None]


def test_annotations_name_order_and_hold_a_resource(evaluate):
    calls = '[xp.annotations("a", needs={"x": 0}), '
    calls += 'xp.annotations("a", ["b", "c"], {"x": None, "ok": "", "z": None}, False)]'
    assert evaluate(calls).value == [
        {NAME: "a"},
        {
            NAME: "a",
            PREFIX + "depends-on": "b,c",
            PREFIX + "hold": "waiting for x, z",
            PREFIX + "ready": "False",
        },
    ]


@pytest.mark.parametrize(("names", "matched"), [("", ["a", "b", "c"]), ('"a", "c"', ["a", "c"])])
def test_composed_matches_composed_resources_only(run, names, matched):
    template = XP + OVERLAY + thing("a") + thing("b") + thing("c")
    template += "---\napiVersion: meta.ytt.fn.crossplane.io/v1alpha1\nkind: Context\n---\n"
    template += f'#@overlay/match by=xp.composed({names}), expects="1+"\n---\n'
    template += "#@overlay/match missing_ok=True\nseen: true\n"
    assert (
        sorted(name for name, each in run(template).resources.items() if "seen" in each) == matched
    )


def test_names_are_pinned(evaluate):
    def digest(*parts):
        return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:8]

    calls = '[xp.name("My_App", "db", 1), xp.name("a-b", "c"), xp.name("a", "b-c"), xp.name("é!"), '
    calls += 'xp.name("x" * 53, "y"), xp.name("x" * 80), xp.name("shop", "db")]'
    assert evaluate(calls).value == [
        "my-app-db-1-" + digest("My_App", "db", "1"),
        "a-b-c-" + digest("a-b", "c"),
        "a-b-c-" + digest("a", "b-c"),
        digest("é!"),
        "x" * 53 + "-" + digest("x" * 53, "y"),
        "x" * 54 + "-" + digest("x" * 80),
        "shop-db-" + digest("shop", "db"),
    ]
    assert "xp.name takes one or more strings or ints" in evaluate('xp.name("a", None)').fatal


def test_cidr_subnet_agrees_with_the_standard_library(evaluate):
    cases = [
        ("172.16.0.0/12", 4, 2),
        ("10.1.2.9/24", 4, 15),
        ("0.0.0.0/0", 8, 255),
        ("10.0.0.0/8", 0, 0),
        ("fd00:fd12:3456:7890::/56", 8, 162),
        ("::/0", 3, 1),
        ("2001:db8:0:0:1:2:3:0/120", 8, 7),
    ]
    expected = [
        str(list(ipaddress.ip_network(cidr, strict=False).subnets(bits))[index])
        for cidr, bits, index in cases
    ]
    assert evaluate(f"[xp.cidr_subnet(*case) for case in {cases}]").value == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('"10.0.0.0/24", 2, 4', "no subnet numbered 4"),
        ('"10.0.0.0/24", 2, -1', "no subnet numbered -1"),
        ('"10.0.0.0/24", 9, 0', "cannot extend the prefix"),
        ('"10.0.0.0/24", "1", 0', "takes ints"),
        ('"10.0.0.0", 1, 0', "invalid CIDR"),
    ],
)
def test_cidr_subnet_refuses_what_does_not_fit(evaluate, arguments, expected):
    assert expected in evaluate(f"xp.cidr_subnet({arguments})").fatal


def test_xp_loads_from_every_kind_of_file(run):
    name = 'xp.xr["metadata"]["name"]'
    files = {
        "schema.yml": XP + f"#@data/values-schema\n---\nname: #@ {name}\n",
        "a/b.star": f'load("@crossplane:crossplane.star", "xp")\nb = {name}',
        "_ytt_lib/own/c.lib.yml": XP + f"#@ def c():\nc: #@ {name}\n#@ end",
    }
    template = DATA + '#@ load("a/b.star", "b")\n#@ load("@own:c.lib.yml", "c")\n'
    template += thing("out", "value: #@ [data.values.name, b, c()]")
    for xr in "one", "two":
        answer = run(template, files=files, xr={"metadata": {"name": xr}})
        assert answer.value == [xr, xr, {"c": xr}]
