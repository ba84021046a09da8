from tests.differential import trees
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.differential.trees import LOADS, Code, Node

MAY_REFUSE = ("because its value is not a scalar", "this overlay would give a map the key")
COUNTS = ['expects="0+"'] * 12 + [
    *("missing_ok=True", 'expects="1+"', "when=1", 'when="2+"', "expects=[0, 1, 2]"),
    *("when=[0, 2]", "expects=lambda n: n < 3", "when=0"),
]
VIAS = [
    *("type(l) + type(r)", "[l, r]", "l", "r", '{"a": l}', "yaml.encode(l)", "str(r)", "None"),
]


def matcher(rnd, sample, depth=2):
    roll = rnd.random()
    if roll < 0.15 and depth:
        name = rnd.choice(["and_op", "or_op", "not_op"])
        parts = [matcher(rnd, sample, depth - 1) for _ in range(1 if name == "not_op" else 2)]
        return f"overlay.{name}({', '.join(parts)})"
    if roll < 0.55:
        if isinstance(sample, dict | list) and sample and rnd.random() < 0.7:
            sample = sample[:1] if isinstance(sample, list) else dict(list(sample.items())[:1])
        return f"overlay.subset({trees.starlark(sample)})"
    if roll < 0.62 and isinstance(sample, dict) and "name" in sample:
        return 'overlay.map_key("name")'
    return rnd.choice(
        [
            "overlay.all",
            "lambda k, l, r: type(l) == type(r)",
            'lambda k, l, r: k in [0, 2, "a"]',
            'lambda k, l, r: type(l) == "yamlfragment" and len(l) > 1',
        ]
    )


def action(rnd, in_map):
    via = f"via=lambda l, r: {rnd.choice(VIAS)}"
    choices = ["remove", "replace", "replace or_add=True", f"replace {via}", "merge"]
    choices += [f"replace or_add=True, {via}", "assert via=lambda l, r: True"]
    if not in_map:
        choices += ["append", "insert before=True", "insert after=True"]
        choices += [f"insert before=True, after=True, {via}"]
    return "#@overlay/" + ("assert" if rnd.random() < 0.05 else rnd.choice(choices))


def edits(rnd, left, lenient=False):
    """An overlay for `left`, which mostly fits it."""
    if rnd.random() < 0.05 or not isinstance(left, dict | list):
        return trees.partly_computed(rnd, trees.tree(rnd, 2 if left is None else 0))
    if isinstance(left, list):
        return [edit(rnd, rnd.choice(left or [None]), lenient) for _ in range(rnd.randint(0, 2))]
    keys = rnd.sample(trees.KEYS, rnd.randint(1, 3))
    return {key: edit(rnd, left.get(key), lenient, key in left) for key in keys}


def edit(rnd, left, lenient, key_exists=None, is_document=False):
    in_map = key_exists is not None
    above = []
    count = "missing_ok=True" if lenient else rnd.choice(COUNTS)
    if is_document or rnd.random() < (0.1 if in_map else 0.7):
        by = matcher(rnd, left)
        if not in_map and rnd.random() < 0.3:
            by = f"overlay.index({rnd.randint(0, 1)})"
        elif isinstance(left, dict) and "name" in left and not is_document and rnd.random() < 0.3:
            by = '"name"'
        above.append(f"#@overlay/match by={by}, {count}")
    elif in_map and not lenient and (not key_exists or rnd.random() < 0.5):
        above.append(f"#@overlay/match {count}")
    if rnd.random() < (0.2 if is_document else 0.35):
        above.append(action(rnd, in_map))
    if rnd.random() < 0.2:
        above.append("#@overlay/match-child-defaults missing_ok=True")
        lenient = True
    value = edits(rnd, left, lenient)
    if isinstance(left, dict) and isinstance(value, dict) and "name" in left and not in_map:
        value["name"] = left["name"]
    return Node(value, tuple(rnd.sample(above, len(above))))


def sharing(rnd, value):
    """The tree, with the shared fragments `m` and `l` put in, whole or spliced."""
    if isinstance(value, dict):
        result = {key: sharing(rnd, item) for key, item in value.items()}
        if rnd.random() < 0.3:
            result["_"] = Code("template.replace(m)")
        return Code("m") if rnd.random() < 0.1 else result
    if isinstance(value, list):
        result = [sharing(rnd, item) for item in value]
        if rnd.random() < 0.4:
            result.insert(rnd.randint(0, len(result)), Code("template.replace(l)"))
        return Code("l") if rnd.random() < 0.2 else result
    return value


@generated("overlays", accepted=0.5)
def test_overlay_documents(rnd):
    lefts = [trees.a_map(rnd, 3) or {"a": 1} for _ in range(rnd.randint(1, 3))]
    lefts += lefts[: rnd.randint(0, 1)]
    written = [trees.document(trees.partly_computed(rnd, left)) for left in lefts]
    overlays = [
        trees.document(edit(rnd, rnd.choice(lefts), False, is_document=True))
        for _ in range(rnd.randint(1, 2))
    ]
    files = {"a.yml": "".join(written), "c.yml": LOADS + "".join(overlays)}
    # ytt takes the files in a random order here, which shows in indexes and in what is appended.
    if not any(word in files["c.yml"] for word in ("index", "k in", "append", "or_add")):
        files |= {"a.yml": written[0], "b.yml": "".join(written[1:])}
    if rnd.random() < 0.15:
        files = {f"_ytt_lib/app/{name}": text for name, text in files.items()}
        files["main.yml"] = LOADS + (
            '#@ docs = library.get("app").eval()\n'
            "--- #@ [[type(doc), doc] for doc in docs]\n--- #@ template.replace(docs)\n"
        )
    assert_same(files, may_refuse=MAY_REFUSE)


@generated("overlays", accepted=0.3)
def test_overlays_on_shared_fragments(rnd):
    shared = {"m": {"s": 1, "t": {"a": 1}}, "l": [1, {"name": "p", "a": 1}]}
    text = LOADS
    for name, value in shared.items():
        text += (
            f"---\n#@ def make_{name}():\n{trees.items(value)}#@ end\n#@ {name} = make_{name}()\n"
        )
    left = {"a": {}, "b": {}, "c": [], "name": [2]}
    text += trees.document(sharing(rnd, left)) + trees.document(sharing(rnd, left))
    for _ in range(rnd.randint(1, 3)):
        key = rnd.choice(list(left))
        if isinstance(left[key], dict):
            right = {name: edit(rnd, item, False, False) for name, item in shared["m"].items()}
        else:
            right = [edit(rnd, item, False) for item in shared["l"]]
        match = f"#@overlay/match by=overlay.index({rnd.randint(0, 1)})"
        text += trees.document(Node({key: right}, (match,)))
    assert_same({"t.yml": text}, may_refuse=MAY_REFUSE)


@generated("overlays", accepted=0.8)
def test_overlay_apply_and_the_text_of_its_errors(rnd):
    text, calls = LOADS, []
    for number in range(3):
        left = trees.a_map(rnd, 3) or {"a": [1]}
        right = edits(rnd, left)
        if not isinstance(right, dict) or not right:
            continue
        computed = {key: trees.partly_computed(rnd, item) for key, item in left.items()}
        text += f"---\n#@ def left{number}():\n{trees.items(computed)}#@ end\n"
        text += f"---\n#@ def right{number}():\n{trees.items(right)}#@ end\n"
        first = rnd.choice([f"left{number}()", trees.starlark(left)])
        calls.append(f"--- #@ assert.try_to(lambda: overlay.apply({first}, right{number}()))\n")
    assert_same({"t.yml": text + "".join(calls)}, may_refuse=MAY_REFUSE)
