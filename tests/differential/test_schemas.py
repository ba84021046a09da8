import json
from typing import Any, NamedTuple

from tests.differential import trees
from tests.differential.conftest import generated
from tests.differential.oracle import assert_same
from tests.differential.trees import LOADS, Node

SAMPLES = {
    "string": ["", "x", "web", "é"],
    "integer": [0, 1, 7],
    "float": [0.5, 2.5],
    "boolean": [True, False],
}
RULES = {
    "string": ["min_len=1", "max_len=2", 'one_of=["", "x", "web"]', 'min=""', "max_len=9.5"],
    "integer": ["min=0", "max=5", "one_of=[0, 1, 7]", "min=0.5", '("odd", assert.max(9))'],
    "float": ["min=0", "max=2.5", "one_of=(0.5, 1, 2.5)"],
    "boolean": ["one_of=[True, False]", '("set", lambda v: v)'],
    "map": ["min_len=0", "max_len=3", "one_not_null=True", 'one_not_null=["a", "b"]'],
    "array": ["min_len=0", "max_len=2", '("short", lambda v: len(v) < 3 or fail("long"))'],
    "any": ['("known", lambda v: type(v) != "dict")', "not_null=False"],
}
WHENS = ["lambda v: bool(v)", "lambda v, ctx: len(ctx.parent) > 1", "lambda _, c: 'a' in c.root"]
SHOW = LOADS + "--- #@ [data.values]\n"


class Type(NamedTuple):
    kind: str
    nullable: bool
    inner: Any = None


def a_type(rnd, depth):
    kind = rnd.choice([*SAMPLES, "any"] + ["map", "map", "array", "array"] * (depth > 0))
    inner = (
        fields(rnd, depth) if kind == "map" else a_type(rnd, depth - 1) if kind == "array" else None
    )
    return Type(kind, rnd.random() < 0.2, inner)


def fields(rnd, depth):
    return {key: a_type(rnd, depth - 1) for key in rnd.sample(trees.KEYS, rnd.randint(1, 3))}


def value_of(rnd, wanted):
    """Mostly of the type."""
    if wanted.kind == "any" or rnd.random() < 0.015:
        return trees.tree(rnd, 2)
    if wanted.nullable and rnd.random() < 0.2:
        return None
    if wanted.kind == "map":
        keys = rnd.sample(list(wanted.inner), rnd.randint(0, len(wanted.inner)))
        return {key: value_of(rnd, wanted.inner[key]) for key in keys}
    if wanted.kind == "array":
        return [value_of(rnd, wanted.inner) for _ in range(rnd.randint(0, 2))]
    return rnd.choice(SAMPLES[wanted.kind] + [1] * (wanted.kind == "float"))


def declaration(rnd, wanted, is_item=False, is_root=False):
    above = ["#@schema/nullable"] * wanted.nullable
    if wanted.kind == "any":
        above.append("#@schema/type any=True")
        value = trees.partly_computed(rnd, trees.tree(rnd, 2))
    elif wanted.kind == "map":
        value = {key: declaration(rnd, field) for key, field in wanted.inner.items()}
    elif wanted.kind == "array":
        value = [declaration(rnd, wanted.inner, is_item=True)]
    else:
        value = trees.partly_computed(rnd, rnd.choice(SAMPLES[wanted.kind]))
    if not is_item and rnd.random() < 0.2:
        above.append(f"#@schema/default {trees.starlark(value_of(rnd, wanted))}")
    if rnd.random() < 0.15:
        rules = rnd.sample(RULES[wanted.kind], rnd.randint(1, 2))
        rules = list({r.partition("=")[0]: r for r in sorted(rules)}.values())
        rules += ["not_null=True"] * (wanted.kind != "any" and rnd.random() < 0.1)
        rules += [f"when={rnd.choice(WHENS)}"] * (rnd.random() < 0.2)
        above.append(f"#@schema/validation {', '.join(rules)}")
    example = f'examples ("e", {trees.starlark(value_of(rnd, wanted))})'
    notes = ['desc "d"', 'title "t"', example] + ['deprecated "old"'] * (not is_root)
    above += [f"#@schema/{note}" for note in notes if rnd.random() < 0.06]
    return Node(value, tuple(rnd.sample(above, len(above))))


def annotated(rnd, value, in_array=False, top=False):
    """Values with some overlay annotations."""
    if not top and rnd.random() < 0.06:
        return trees.partly_computed(rnd, value, 1)
    if isinstance(value, dict):
        value = {key: annotated(rnd, item) for key, item in value.items()}
    elif isinstance(value, list):
        value = [annotated(rnd, item, in_array=True) for item in value]
    if top or rnd.random() > 0.2:
        return value
    match = "by=overlay.index(0), missing_ok=True" if in_array else "missing_ok=True"
    more = ["#@overlay/replace", "#@overlay/remove", "#@overlay/merge", "#@overlay/merge"]
    more += ['#@assert/validate ("text", lambda v: v != "x")']
    return Node(value, (f"#@overlay/match {match}", rnd.choice(more)))


def values_document(rnd, root, *above):
    above += ("#@overlay/match-child-defaults missing_ok=True",) * (rnd.random() < 0.7)
    return trees.document(Node(annotated(rnd, value_of(rnd, root), top=True), above))


def flags(rnd, root, files, library=""):
    args = []
    if rnd.random() < 0.5:
        texts = [json.dumps(value_of(rnd, root)) for _ in range(rnd.randint(1, 2))]
        files["plain.json"] = "\n---\n".join(texts) + "\n"
        args += ["--data-values-file", f"{library}plain.json"]
    for _ in range(rnd.randint(0, 2)):
        path, wanted = [], root
        while wanted.kind == "map" and (not path or rnd.random() < 0.7):
            path.append(rnd.choice(list(wanted.inner)))
            wanted = wanted.inner[path[-1]]
        value = value_of(rnd, wanted)
        flag, text = (
            ("-v", value) if isinstance(value, str) else ("--data-value-yaml", json.dumps(value))
        )
        args += [flag, f"{library}{'.'.join(path)}={text}"]
    return args


def own_files(rnd, root):
    files = {}
    if rnd.random() < 0.8:
        value, above, _ = declaration(rnd, root, is_root=True)
        files["schema.yml"] = LOADS + trees.document(Node(value, ("#@data/values-schema", *above)))
    documents = [values_document(rnd, root, "#@data/values") for _ in range(rnd.randint(0, 2))]
    return files | {"values.yml": LOADS + "".join(documents), "show.yml": SHOW}


@generated("schemas with values", accepted=0.5)
def test_schemas_with_values(rnd):
    root = Type("map", False, fields(rnd, 3))
    files = own_files(rnd, root)
    args = ["-f", ".", *flags(rnd, root, files)] + ["--data-values-inspect"] * (rnd.random() < 0.2)
    assert_same(files, args)


@generated("schemas with values", accepted=0.7)
def test_schemas_as_openapi(rnd):
    files = own_files(rnd, Type("map", False, fields(rnd, 3)))
    if "schema.yml" in files and rnd.random() < 0.3:
        above = ("#@data/values-schema", "#@overlay/match-child-defaults missing_ok=True")
        more = {key: declaration(rnd, field) for key, field in fields(rnd, 1).items()}
        files["schema.yml"] += trees.document(Node(more, above))
    assert_same(files, "-f . --data-values-schema-inspect -o openapi-v3")


@generated("schemas with values", accepted=0.5)
def test_values_of_a_library(rnd):
    root = Type("map", False, fields(rnd, 2))
    files = {f"_ytt_lib/app/{name}": text for name, text in own_files(rnd, root).items()}
    reference = rnd.choice(["@app", "@~one", "@app~one"])
    late = rnd.choice(["", " after_library_module=True"])
    if rnd.random() < 0.5:
        above = (f'#@library/ref "{reference}"', f"#@data/values{late}")
        files["refs.yml"] = LOADS + values_document(rnd, root, *above)
    instance = 'library.get("app", alias="one")'
    for _ in range(rnd.randint(0, 2)):
        plain = rnd.choice(["", ", plain=True"])
        instance += f".with_data_values({trees.starlark(value_of(rnd, root))}{plain})"
    files["main.yml"] = (
        LOADS + f"#@ app = {instance}\n--- #@ [app.data_values(), list(app.eval())]\n"
    )
    args = ["-f", ".", *flags(rnd, root, files, f"{reference}:")]
    assert_same(files, args)
