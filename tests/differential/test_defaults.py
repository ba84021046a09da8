"""ytt fills in missing keys with shared maps and arrays, so an edit of one can show in others."""

import json

from tests.differential import trees
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.differential.trees import LOADS, Node

MAY_BE_MISSING = "#@overlay/match-child-defaults missing_ok=True"


def a_shape(rnd, depth, kinds=("map", "map", "map", "array", "number")):
    """Maps, arrays of one item, and zeros. The keys are few, so that edits meet."""
    kind = rnd.choice(kinds) if depth else "number"
    if kind == "map":
        return {key: a_shape(rnd, depth - 1) for key in "ab"[: rnd.randint(1, 2)]}
    return [a_shape(rnd, depth - 1)] if kind == "array" else 0


def part_of(rnd, shape):
    if isinstance(shape, dict):
        return {key: part_of(rnd, inner) for key, inner in shape.items() if rnd.random() < 0.65}
    if isinstance(shape, list):
        return [part_of(rnd, shape[0]) for _ in range(rnd.randint(0, 2))]
    return rnd.randint(1, 99)


def declaration(rnd, shape, is_key):
    above = ["#@schema/nullable"] * (is_key and rnd.random() < 0.1)
    if is_key and rnd.random() < 0.2:
        above.append(f"#@schema/default {trees.starlark(part_of(rnd, shape))}")
    if is_key and rnd.random() < 0.15:
        return Node(trees.partly_computed(rnd, shape, 0.3), (*above, "#@schema/type any=True"))
    if isinstance(shape, dict):
        shape = {key: declaration(rnd, inner, is_key=True) for key, inner in shape.items()}
    elif isinstance(shape, list):
        shape = [declaration(rnd, shape[0], is_key=False)]
    return Node(shape, tuple(above))


def edits(rnd, value):
    """The value as an overlay, which merges into items, replaces some nodes and removes others."""
    if isinstance(value, list):
        match = ("#@overlay/match by=overlay.index(0)",)
        return [
            Node(edits(rnd, item), match) if rnd.random() < 0.5 else Node(item) for item in value
        ]
    if not isinstance(value, dict):
        return value
    actions = [None] * 5 + ["#@overlay/replace", "#@overlay/remove"]
    return {
        key: Node(item, (action,)) if (action := rnd.choice(actions)) else Node(edits(rnd, item))
        for key, item in value.items()
    }


def flag(rnd, shape):
    path = []
    while isinstance(shape, dict) and (not path or rnd.random() < 0.6):
        path.append(rnd.choice(list(shape)))
        shape = shape[path[-1]]
    return "--data-value-yaml", f"{'.'.join(path)}={json.dumps(part_of(rnd, shape))}"


@generated("schemas with values", accepted=0.8)
def test_defaults_that_are_filled_in_and_then_edited(rnd):
    shape = a_shape(rnd, 4, kinds=["map"])
    schema = declaration(rnd, shape, is_key=False)._replace(above=("#@data/values-schema",))
    documents = [
        trees.document(Node(edits(rnd, part_of(rnd, shape)), ("#@data/values", MAY_BE_MISSING)))
        for _ in range(rnd.randint(0, 6))
    ]
    files = {"schema.yml": trees.document(schema), "values.yml": LOADS + "".join(documents)}
    args = ["-f", ".", "--data-values-inspect"]
    if rnd.random() < 0.5:
        texts = [json.dumps(part_of(rnd, shape)) for _ in range(3)]
        files["plain.json"] = "\n---\n".join(texts) + "\n"
        args += ["--data-values-file", "plain.json"]
    for _ in range(rnd.randint(0, 4)):
        args += flag(rnd, shape)
    assert_same(files, args)
