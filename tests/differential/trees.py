"""Random YAML trees, written with comments, for the generated templates."""

import json
from typing import Any, NamedTuple

KEYS = ["a", "b", "c", "name"]
SCALARS = [0, 1, 2, 1.5, True, False, None, "", "x", "web", "é"]
LOADS = "".join(
    f'#@ load("@ytt:{name}", "{name}")\n'
    for name in ("assert", "data", "library", "overlay", "struct", "template", "yaml")
)


class Code(str):
    """A value that is written as `#@ code`."""


class Node(NamedTuple):
    """A value with lines of comments above its item, and below it."""

    value: Any
    above: tuple = ()
    below: tuple = ()


def tree(rnd, depth):
    roll = rnd.random()
    if depth <= 0 or roll < 0.3:
        return rnd.choice(SCALARS)
    if roll < 0.7:
        return a_map(rnd, depth)
    if roll < 0.85:
        return [tree(rnd, depth - 1) for _ in range(rnd.randint(0, 3))]
    return [
        {"name": rnd.choice("pqr"), "a": tree(rnd, depth - 2)} for _ in range(rnd.randint(1, 3))
    ]


def a_map(rnd, depth):
    return {key: tree(rnd, depth - 1) for key in rnd.sample(KEYS, rnd.randint(0, 3))}


def starlark(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{k}": {starlark(v)}' for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(starlark, value)) + "]"
    return value if isinstance(value, Code) else repr(value)


def partly_computed(rnd, value, chance=0.12):
    """The same tree, with some subtrees written as Starlark."""
    if rnd.random() < chance:
        return Code(starlark(value))
    if isinstance(value, dict):
        return {key: partly_computed(rnd, item, chance) for key, item in value.items()}
    if isinstance(value, list):
        return [partly_computed(rnd, item, chance) for item in value]
    return value


def document(node):
    return "".join(f"{line}\n" for line in _item("---", node, "", ""))


def items(value):
    return "".join(f"{line}\n" for line in _items(value, ""))


def _items(value, indent):
    pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
    for key, item in pairs:
        lead = "-" if key is None else f"{key.rstrip()}:"
        yield from _item(lead, item, indent, indent + "  ")


def _item(lead, node, indent, inner):
    value, above, below = node if isinstance(node, Node) else Node(node)
    yield from (indent + line for line in above)
    if isinstance(value, Code):
        yield f"{indent}{lead} #@ {value}"
    elif value and isinstance(value, dict | list):
        yield indent + lead
        yield from _items(value, inner)
    else:
        yield f"{indent}{lead} {json.dumps(value, ensure_ascii=False)}"
    yield from (indent + line for line in below)
