"""A composed resource's document, with the annotations that name it and say what it waits for."""

from __future__ import annotations

from typing import Any

from function.compose.observed.marks import EXTERNAL_NAME, NAME
from function.kube.fieldpath import format_path
from function.patches import tree
from function.patches.code import WIDTH, XP, Value, call, listed, literal, operand, use, width
from function.patches.model import Path
from function.patches.sets import ANNOTATIONS
from function.patches.tree import Constant, Map, Node, Patched, Trees
from function.patches.writing import written


def document(
    trees: Trees, root: Node, base: dict[str, Any], arguments: dict[str, str]
) -> list[str]:
    """`root` has its patches. `arguments` are for `xp.annotations`, but for the empty ones."""
    nulls = tree.null_paths(root)
    arguments = {key: code for key, code in arguments.items() if code}
    if nulls:
        arguments["keep_nulls"] = literal([format_path(path) or "*" for path in nulls])
    root = trees.settled(root) or root
    if not isinstance(root, Map):
        named = _with_annotations(trees, root, ANNOTATIONS, arguments)
        return [*root.comments, f"--- #@ {named}"]
    if "metadata" not in root.items or tree.is_null(root.items["metadata"]):
        root.items["metadata"] = Map()
    metadata = root.items["metadata"]
    if "metadata" not in base:
        order = ["apiVersion", "kind", "metadata", *root.items]
        root.items = {key: root.items[key] for key in order}
    if isinstance(metadata, Map):
        metadata.is_given = True
        allow_no_name(trees, metadata)
        _annotate(trees, metadata, arguments)
    else:
        named = _with_annotations(trees, metadata, ("annotations",), arguments)
        root.items["metadata"] = Patched(Value(named), comments=metadata.comments)
    return ["---", *written(trees, root, nulls)]


def needs_code(trees: Trees, needs: dict[str, Value], *, is_literal: bool) -> str:
    """A required field only holds back the creation. `needs` also holds what exists.

    That is right for a status, which may be lost for a while, but not for a field of the spec.
    """
    if not needs:
        return ""

    def as_dict(some: dict[str, Value]) -> str:
        return listed("{", [f"{literal(k)}: {_or_none(v)}" for k, v in some.items()], "}")

    always = {k: v for k, v in needs.items() if v.is_status and not is_literal}
    code = as_dict(always)
    if others := {k: v for k, v in needs.items() if k not in always}:
        at_first = call("until_created", literal(trees.name), as_dict(others))
        code = f"{XP}.merge({code}, {at_first})" if always else at_first
    is_long = "\n" in code or width(code) > WIDTH
    return trees.names.variable([f"{trees.name} needs"], code) if is_long else code


def _or_none(value: Value) -> str:
    return value.code if value.is_total else f"{value.guards[0]} or None"


def _may_be_empty(node: Node) -> bool:
    return not node.value.is_filled if isinstance(node, Patched) else not getattr(node, "value", 1)


def allow_no_name(trees: Trees, metadata: Map) -> None:
    """For an empty name Crossplane generates one, where our function sees a mistake."""
    name = metadata.items.get("name")
    if isinstance(name, Constant) and name.value == "":
        del metadata.items["name"]
    elif isinstance(name, Patched) and any(_may_be_empty(each) for _, each in tree.walk(name)):
        name.value = Value(f"{operand(trees.code(name, ('metadata', 'name')))} or None")
        name.fallback = None


def _annotations(name: str, arguments: dict[str, str]) -> str:
    given = "".join(f", {key}={code}" for key, code in arguments.items())
    return f"{XP}.annotations({literal(name)}{given})"


def _with_annotations(trees: Trees, node: Node, path: Path, arguments: dict[str, str]) -> str:
    added = _annotations(trees.name, arguments)
    for key in reversed(path):
        added = f"{{{literal(key)}: {added}}}"
    return f"{XP}.merge({trees.short(node, ())}, {added})"


def _annotate(trees: Trees, metadata: Map, arguments: dict[str, str]) -> None:
    """Add the function's own annotations to those of the base and the patches."""
    old = metadata.items.get("annotations")
    old = Map() if old is None or tree.is_null(old) else old
    if isinstance(old, Map):
        external = old.items.get(EXTERNAL_NAME)
        # That argument leaves out an empty name, which a patch writes.
        value = external.value if isinstance(external, Patched) else Value("")
        if value.is_filled and old.items == {EXTERNAL_NAME: Patched(value)}:
            code = trees.code(old.items.pop(EXTERNAL_NAME), ANNOTATIONS)
            arguments = {"external_name": code, **arguments}
        if old.items:
            spliced = f"{use('template')}.replace({_annotations(trees.name, arguments)})"
            ours = {"_": Patched(Value(spliced))} if arguments else {NAME: Constant(trees.name)}
            old.items, old.is_given = {**ours, **old.items}, True
            metadata.items["annotations"] = old
            return
    else:
        arguments = {**arguments, "extra": trees.short(old, ANNOTATIONS)}
    value = Value(_annotations(trees.name, arguments))
    metadata.items["annotations"] = Patched(value, comments=old.comments, remark=old.remark)
