"""The strings that a file writes or puts together, whether or not their code runs.

kind: Subnet                   "kind" is a KEY, and "Subnet" has the role "kind"
label("subnet-" + zone)        "subnet-{}" has the role "label(0)"
label(zone, also=["old"])      "{}" has the role "label(0)", and "old" the role "label(also)"
label(*names)                  "{}" has the role "label(*)"
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from function.starlark import nodes
from function.starlark.errors import CompileError, LimitError
from function.starlark.parser import parse
from function.starlark.utf8 import decode
from function.ytt.folders import Folder, Source
from function.ytt.inputs import File, Options
from function.ytt.template.outline import Branch, Code
from function.ytt.yaml.syntax import YamlError

HOLE = "{}"
KEY = ":"
_FIELD = re.compile(r"\{\w*\}|%[sd]")


class String(NamedTuple):
    form: str
    """With a HOLE for each part that is computed, and for each field of a format."""

    role: str = ""


def strings(file: File) -> frozenset[String]:
    """A file that is neither YAML nor Starlark, or that does not parse, is one string."""
    source, found = Source(file, Folder(), 0), [(file.content.decode("latin-1"), "")]
    if source.is_yaml or source.type == "starlark":
        with suppress(YamlError, CompileError, LimitError):
            found = list(_walk(source.compiled(Options(ignore_unknown_comments=True)).parsed()))
    return frozenset(String(_FIELD.sub(HOLE, decode(form)), decode(role)) for form, role in found)


def _walk(tree: Any) -> Iterator[tuple[str, str]]:
    pending = [(tree, "")]
    for node, role in pending:
        match node:
            case Code(text, line):
                [statement] = parse([(f"({text})", line)], "")
                pending.append((getattr(statement, "value", None), role))
            case list() | tuple():
                pending += ((item, role) for item in node)
            case nodes.SequenceExpr():
                pending.append((node.items, role))
            case Branch():
                for part in node.parts:
                    if isinstance(key := part.key, str):
                        yield key, KEY
                    value, below = part.value, key if isinstance(key, str) else role
                    if isinstance(value, list):
                        value = "".join(it.content if it.kind == "text" else HOLE for it in value)
                    if isinstance(value, str):
                        yield value, below
                    pending.append((value, below))
            case nodes.Node():
                form, within = _expression(node)
                pending += within
                yield form, role


def _expression(node: nodes.Node) -> tuple[str, list[tuple[Any, str]]]:
    """Its form, and the nodes within it that the form leaves out, each with its role."""
    match node:
        case nodes.Literal(value=str(text)):
            return text, []
        case nodes.Binary(op="+"):
            operands = []
            while isinstance(node, nodes.Binary) and node.op == "+":
                operands.append(_expression(node.right))
                node = node.left
            forms, withins = zip(_expression(node), *reversed(operands), strict=True)
            form = "".join(forms) if set(forms) != {HOLE} else HOLE
            return form, [each for within in withins for each in within]
        case nodes.Binary(op="%", left=nodes.Literal(value=str(text))):
            return text, [(node.right, "")]
        case nodes.Call(function=nodes.Dot(name="format", value=nodes.Literal(value=str(text)))):
            return text, [((node.args, node.keywords), "")]
        case nodes.Call(function=nodes.Dot(name=name) | nodes.Name(name=name)):
            given = *enumerate(node.args), *node.keywords, ("*", (node.star, node.star_star))
            arguments = ((value, f"{name}({key})") for key, value in given)
            return HOLE, [(getattr(node.function, "value", None), ""), *arguments]
        case nodes.Dot():  # Under another name, it may be called with anything.
            return HOLE, [(node.value, ""), (nodes.Name(0, ""), f"{node.name}(*)")]
        case nodes.DictExpr():
            values = [(value, _expression(key)[0]) for key, value in node.entries]
            return HOLE, [*values, *((key, KEY) for key, _ in node.entries)]
    return HOLE, [(nodes.children(node), "")]
