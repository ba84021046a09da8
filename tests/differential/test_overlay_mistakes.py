"""Overlays with wrong annotations or wrong values. Of several mistakes, both must name the same."""

from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.differential.test_overlays import MAY_REFUSE
from tests.differential.trees import LOADS

FRAGMENTS = {
    "named": "name: p",
    "unnamed": "other: p",
    "computed": "name: #@ [1]",
    "array": "- 1",
    "documents": "---\nname: p",
}
HEAD = LOADS + "".join(
    f"---\n#@ def {name}():\n{text}\n#@ end\n" for name, text in FRAGMENTS.items()
)
VALUES = [
    *("None", "1", "1.5", "True", '"p"', "[]", "[1]", "(1,)", "{}", '{"name": "p"}'),
    *('{"name": [1]}', 'struct.make(name="p")', "[named()]", '{"name": array()}'),
    *("named()", "unnamed()", "computed()", "array()", "overlay.apply([1])"),
]
MATCHES = [
    *("by=overlay.all", 'by="name"', "by=overlay.all, when=7", "by=overlay.all, expects=7"),
    *('by=overlay.subset({"name": [1]}), when=1', 'by=overlay.not_op(overlay.map_key("name"))'),
]
WRONG_MATCHES = [
    *("", "1", "by=1", "by=None", "zz=1", "by=1, zz=1", "expects=7", "missing_ok=True"),
    *('by=overlay.all, expects="x"', "by=overlay.all, when=1, expects=1"),
    *("by=overlay.all, missing_ok=1", "by=lambda k, l, r: 1", 'by=lambda k, l, r: fail("x")'),
]
ACTIONS = ["merge", "remove", "replace", "assert", "replace via=lambda l, r: str(l) + str(r)"]
WRONG_ACTIONS = [
    *("merge zz=1", "append", "replace zz=1", "replace via=1", "replace or_add=1, zz=1"),
    *("replace zz=1, or_add=1", "insert", "insert zz=1", "insert after=2.0, before=1"),
    *("insert before=True, via=1", "insert before=False", "assert zz=1", "assert via=1"),
    *("assert via=lambda l, r: 1", "match-child-defaults zz=1", 'match-child-defaults when="x"'),
]
# What stands before a value of each kind of node, and a left side that has one such node.
PLACES = {"KEY:\n  ": '{"a": {"name": "p"}}', "- ": '[{"name": "p"}]', "---\n": "documents()"}


def node(rnd, start, matches, actions):
    chosen = {action.split()[0]: action for action in rnd.sample(actions, rnd.choice([0, 1, 1, 2]))}
    above = [*chosen.values(), *[f"match {rnd.choice(matches)}"] * (rnd.random() < 0.9)]
    value = rnd.choice(["name: p", "name: [1]", "- 1", "{}", "p"])
    return "".join(f"#@overlay/{line.strip()}\n" for line in above) + f"{start}{value}\n"


def assert_caught_alike(definitions, calls):
    probes = "".join(f"- #@ repr(assert.try_to(lambda: {call}))\n" for call in calls)
    assert_same({"t.yml": f"{HEAD}{definitions}---\n{probes}"}, may_refuse=MAY_REFUSE, probes=True)


def assert_applied_alike(pairs):
    """The left side is shown after the error too, since the edits before it have changed it."""
    definitions, calls = "", []
    for n, (left, right) in enumerate(pairs):
        definitions += f"---\n#@ def right{n}():\n{right}#@ end\n#@ left{n} = {left}\n"
        calls += [f"yaml.encode(overlay.apply(left{n}, right{n}()))"]
        calls += [f"yaml.encode(left{n})"] * (left == "documents()")
    assert_caught_alike(definitions, calls)


@generated("overlays with mistakes", accepted=0.1)
def test_a_matcher_that_is_called_with_any_two_values(rnd):
    pairs = [rnd.choices(VALUES, k=2) for _ in range(10)]
    calls = [f'overlay.map_key("name")(0, {left}, {right})' for left, right in pairs]
    calls += [f"overlay.subset({right})(0, {left}, None)" for left, right in pairs]
    assert_caught_alike("", calls)


@generated("overlays with mistakes", accepted=0.1)
def test_an_edit_of_what_an_earlier_one_computed(rnd):
    def right():
        first = "#@overlay/match by=overlay.all\n#@overlay/replace via=lambda l, r: "
        return f"{first}{rnd.choice(VALUES)}\n- 0\n" + node(rnd, "- ", MATCHES, ACTIONS)

    assert_applied_alike(("[0]", right()) for _ in range(5))


@generated("overlays with mistakes", accepted=0.1)
def test_wrong_annotations(rnd):
    def pair():
        start, left = rnd.choice(list(PLACES.items()))
        tables = [(MATCHES, ACTIONS), (MATCHES + WRONG_MATCHES, ACTIONS + WRONG_ACTIONS)]
        nodes = (node(rnd, start.replace("KEY", key), *rnd.choice(tables)) for key in "ab")
        return left, "".join(nodes)

    assert_applied_alike(pair() for _ in range(5))


@generated("overlays with mistakes", accepted=0.05)
def test_wrong_annotations_on_a_files_document(rnd):
    right = node(rnd, "---\n", MATCHES * 3 + WRONG_MATCHES, ACTIONS * 2 + WRONG_ACTIONS)
    files = {"t.yml": f"{LOADS}---\nname: p\n{right}"}
    if rnd.random() < 0.3:
        values = f"{LOADS}#@data/values\n---\nname: q\n#@data/values\n{right}"
        files = {"values.yml": values, "t.yml": f"{LOADS}--- #@ data.values\n"}
    assert_same(files, may_refuse=(*MAY_REFUSE, "cannot be used on this document"))
