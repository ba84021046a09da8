"""A document whose patches are applied before their values are known.

The base becomes a tree of maps, lists and constants. A patch puts its value at its target, with
what was there as the fallback. A patch that goes inside another's value can only be applied when
the template runs, and becomes a call of `with_field`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import yaml

from function.manifests.reader import Manifest
from function.patches.code import SELF, WIDTH, XP, Names, Value, call, listed, literal, width
from function.patches.comments import Comments
from function.patches.model import Path, Untranslatable

ANY = "*"
Guards = tuple[str, ...]
N = TypeVar("N", bound="Node")


@dataclass(frozen=True)
class Write:
    """One patch's value, and where it goes."""

    path: Path
    value: Value
    policy: str = "Replace"
    comments: Sequence[str] = field(default=(), compare=False)


def overlap(one: Path, other: Path) -> bool:
    return all(a == b or ANY in (a, b) for a, b in zip(one, other, strict=False))


@dataclass(kw_only=True)
class Node:
    comments: list[str] = field(default_factory=list)
    remark: str = ""
    """The comment at the end of its line."""

    annotations: Sequence[str] = ()


@dataclass
class Constant(Node):
    value: Any
    is_quoted: bool = False


@dataclass
class Map(Node):
    items: dict[str, Node] = field(default_factory=dict)
    is_given: bool = True
    """False if it exists only for the patches that lead through it."""


@dataclass
class List(Node):
    items: list[Node | None] = field(default_factory=list)
    is_given: bool = True


@dataclass
class Patched(Node):
    value: Value
    fallback: Node | None = None


@dataclass
class Edited(Node):
    """What was at a place, with calls that change it when the template runs."""

    start: Node | None
    edits: list[Write]


def from_base(value: Any, comments: Comments, written: Any = None) -> Node:
    if isinstance(value, Manifest):
        made = Map()
        for key, item in value.items():
            key_node, node = value.nodes[key]
            made.items[key] = _commented(item, comments, key_node, node)
        return made
    if isinstance(value, list):
        nodes = zip(value, written.value, strict=True)
        return List([_commented(item, comments, node, node) for item, node in nodes])
    is_quoted = isinstance(written, yaml.ScalarNode) and written.style in ('"', "'")
    return Constant(value, is_quoted)


def _commented(value: Any, comments: Comments, start: Any, written: Any) -> Node:
    line = start.start_mark.line
    above = comments.above(line)
    is_shared = start is written and isinstance(value, dict | list) and value
    remark = [] if is_shared else comments.between(line, line)
    made = from_base(value, comments, written)
    made.comments, made.remark = above, "".join(remark)
    return made


def at(node: Node | None, path: Path) -> Node | None:
    """The node at a path, or the nearest one above it that is no map or list."""
    for key in path:
        if isinstance(node, Map):
            node = node.items.get(str(key))
        elif isinstance(node, List):
            node = node.items[key] if isinstance(key, int) and key < len(node.items) else None
    return node


def walk(node: Node | None, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    """Each node with its path, fallbacks too."""
    if node is None:
        return
    yield path, node
    if isinstance(node, Patched | Edited):
        yield from walk(node.fallback if isinstance(node, Patched) else node.start, path)
    for key, item in _children(node):
        yield from walk(item, (*path, key))


def _children(node: Node | None) -> Sequence[tuple[Any, Node | None]]:
    if isinstance(node, Map):
        return list(node.items.items())
    return list(enumerate(node.items)) if isinstance(node, List) else []


def is_null(node: Node | None) -> bool:
    return isinstance(node, Constant) and node.value is None


def null_paths(root: Node) -> list[Path]:
    """Where a resource may get nulls that must be sent. One that is a list's item always is."""
    paths: list[Path] = []
    for path, node in walk(root):
        is_null_field = is_null(node) and isinstance(path[-1], str)
        if is_null_field or (isinstance(node, Patched) and node.value.has_nulls):
            paths.append(path)
        elif isinstance(node, Edited):
            paths += [path + edit.path for edit in node.edits if edit.value.has_nulls]
    paths = list(dict.fromkeys(paths))
    return [path for path in paths if not any(path[:n] in paths for n in range(len(path)))]


def ways_of(node: Node | None) -> list[Guards]:
    """The node exists if all the guards of one way hold."""
    if isinstance(node, Patched):
        ways = [node.value.guards, *ways_of(node.fallback)]
    elif isinstance(node, Edited):
        ways = [*ways_of(node.start), *(edit.value.guards for edit in node.edits)]
    elif isinstance(node, Map | List) and not node.is_given:
        ways = [way for _, item in _children(node) for way in ways_of(item)]
    else:
        ways = [] if node is None else [()]
    return [()] if () in ways else ways


def is_sure(node: Node | None) -> bool:
    return () in ways_of(node)


def constant(node: Node | None) -> Any:
    """Raises `LookupError` if a patch has a part in it."""
    if isinstance(node, Map) and node.is_given:
        return {key: constant(item) for key, item in node.items.items()}
    if isinstance(node, List) and node.is_given:
        return [constant(item) for item in node.items]
    if isinstance(node, Constant):
        return node.value
    raise LookupError


def words_of(path: Path) -> list[str]:
    """What to call the field, in a variable's name."""
    words = [key.rpartition("/")[2] for key in path if isinstance(key, str) and key != ANY]
    words = ["secret" if word == "writeConnectionSecretToRef" else word for word in words]
    plain = ("spec", "status", "atProvider", "forProvider", "parameters", "metadata")
    words = [word for word in words[:-1] if word not in plain] + (words[-1:] or ["field"])
    if path and isinstance(path[-1], int):
        words[-1] += f" {path[-1]}"
    elif len(words) > 1 and words[-1] in ("name", "namespace", "id", "arn", "type", "key", "value"):
        words[-2:] = [" ".join(words[-2:])]
    return words


@dataclass(frozen=True)
class Trees:
    """Patches the trees of the document `name`, and makes code of their parts."""

    names: Names
    name: str

    def _words(self, path: Path) -> list[str]:
        return [self.name, *words_of(path)] if path else [self.name]

    def put(self, node: Node | None, write: Write, above: Path = ()) -> Node:
        """What the node at `above` becomes."""
        rest = write.path[len(above) :]
        if not rest:
            return self._replace(node, write)
        key = rest[0]
        if is_null(node):
            node = None
        if node is None and ANY not in rest:
            node = List(is_given=False) if isinstance(key, int) else Map(is_given=False)
        if key == ANY or (ANY in rest and not isinstance(node, Map | List)):
            found = _expanded(node, rest)
            if found == []:
                raise Untranslatable(
                    "its [*] finds no field in the base, so the patch always fails"
                )
            for index, path in enumerate(found or ()):
                comments = write.comments if index == 0 else ()
                node = self.put(node, replace(write, path=above + path, comments=comments), above)
            if found and node:
                return node
        elif isinstance(node, Map) and isinstance(key, str):
            node.items[key] = self.put(node.items.get(key), write, (*above, key))
            return node
        elif isinstance(node, List) and isinstance(key, int):
            if key > 1024:
                raise Untranslatable("its index is above 1024, which the function refuses")
            node.items += [None] * (key + 1 - len(node.items))
            node.items[key] = self.put(node.items[key], write, (*above, key))
            return node
        elif not isinstance(node, Patched | Edited):
            kind = "list" if isinstance(key, int) else "map"
            raise Untranslatable(f"its target leads through a field that is no {kind} in the base")
        if ANY in rest and write.policy != "Replace":
            raise Untranslatable("it merges at a [*] in a value that another patch gives")
        if not isinstance(node, Edited):
            node = _in_place_of(node, Edited(node, []))
        node.edits.append(replace(write, path=rest))
        node.comments += write.comments
        return node

    def _replace(self, old: Node | None, write: Write) -> Node:
        value = write.value
        if old is None or write.policy == "Replace":
            made = Patched(value, old if value.guards else None)
        else:
            made = Patched(self._merged(old, write))
        (_in_place_of if made.fallback else _absorbing)(old, made).comments += write.comments
        return made

    def _merged(self, old: Node, write: Write) -> Value:
        before, new = self.short(old, write.path), write.value
        nulls = new.has_nulls or bool(null_paths(Map({"": old})))
        try:
            flat = constant(old)
        except LookupError:
            flat = None
        nulls |= flat == [] and "Append" in write.policy
        is_flat = isinstance(flat, dict) and all(v and isinstance(v, str) for v in flat.values())
        if is_flat and new.type in (None, "object"):
            both = [before, new.or_else("None")]
            both = both[::-1] if _keeps(write.policy) else both
            return Value(f"{XP}.merge({', '.join(both)})", type="object", has_nulls=nulls)
        code = _merge_call(before, write)
        if is_sure(old) or not new.guards:
            return Value(code, has_nulls=nulls)
        return self.names.optional(self._words(write.path), code, has_nulls=nulls)

    def short(self, node: Node | None, path: Path) -> str:
        """An expression that fits on a line."""
        code = self.code(node, path)
        if "\n" not in code:
            return code
        words = self._words(path)
        return self.names.variable([*words[:-1], f"base {words[-1]}"], code)

    def code(self, node: Node | None, path: Path) -> str:
        """An expression for a node, which is None if the node is missing."""
        if isinstance(node, Edited):
            return self._edited(node, path).code
        if isinstance(node, Patched):
            return node.value.or_else(self.short(node.fallback, path))
        if isinstance(node, Map):
            items = [f"{literal(k)}: {self.code(v, (*path, k))}" for k, v in node.items.items()]
            code = listed("{", items, "}")
            if not all(map(is_sure, node.items.values())):
                code = call("present" if is_sure(node) else "unless_empty", code)
            return code
        if isinstance(node, List):
            code = listed("[", [self.code(v, (*path, i)) for i, v in enumerate(node.items)], "]")
            if node.items and not is_sure(node.items[-1]):
                code = call("filled", code) + (" or []" if node.is_given else "")
            return code
        return literal(node.value if isinstance(node, Constant) else None)

    def _edited(self, node: Edited, path: Path) -> Value:
        def edited(target: str, edit: Write) -> str:
            value, keys = edit.value.or_else("None"), literal(edit.path)
            if edit.policy != "Replace":
                value = _merge_call(f"{XP}.get({target}, {keys})", edit)
            return call("with_each" if ANY in edit.path else "with_field", target, keys, value)

        start = self.code(node.start, path)
        code = edited(start, node.edits[0])
        if len(node.edits) > 1 or "\n" in code or width(code) > WIDTH:
            steps = [start, *(edited(SELF, edit) for edit in node.edits)]
            code = self.names.define(self._words(path), "\n".join(f"{SELF} = {s}" for s in steps))
            return Value(code, () if is_sure(node) else (f"{code} != None",), is_total=True)
        return Value(code) if is_sure(node) else self.names.optional(self._words(path), code)

    def settled(self, node: Node | None, path: Path = ()) -> Node | None:
        """With a value in place of each part that reads better as one."""
        if isinstance(node, Edited):
            return _absorbing(node, Patched(self._edited(node, path)))
        if isinstance(node, Patched):
            node.fallback = self.settled(node.fallback, path)
        elif isinstance(node, Map):
            for key, item in node.items.items():
                node.items[key] = self.settled(item, (*path, key)) or item
            has_text = any(isinstance(n, Patched) and n.value.text for _, n in walk(node))
            if len(path) > 1 and len(set(ways_of(node))) > 2 and not has_text:
                return self._as_value(node, path)
        elif isinstance(node, List):
            unsure = [item for item in node.items if not is_sure(item)]
            is_flat = not any(isinstance(item, Map | List) for item in node.items)
            if len(unsure) > 1 and is_flat and not is_sure(node.items[-1]):
                return self._as_value(node, path)
            node.items = [self.settled(v, (*path, i)) for i, v in enumerate(node.items)]
        return node

    def _as_value(self, node: Node, path: Path) -> Node:
        value = self.names.optional(self._words(path), self.code(node, path))
        return _absorbing(node, Patched(Value(value.code) if is_sure(node) else value))


def _keeps(policy: str) -> bool:
    return policy.startswith("Merge")


def _merge_call(old: str, write: Write) -> str:
    options = ["keep=True"] * _keeps(write.policy) + ["append=True"] * ("Append" in write.policy)
    return call("merged", old, write.value.or_else("None"), *options)


def _in_place_of(old: Node | None, new: N) -> N:
    if old is not None:
        new.comments, new.remark, old.comments, old.remark = old.comments, old.remark, [], ""
    return new


def _absorbing(old: Node | None, new: N) -> N:
    """The same for a node that also takes the place of all that was in the old one."""
    _in_place_of(old, new)
    new.comments += [line for _, n in walk(old) for line in (*n.comments, n.remark) if line]
    return new


def _expanded(node: Node | None, path: Path) -> list[Path] | None:
    """The fields that a path with a wildcard finds, or None if that depends on the XR."""
    if node is None or (isinstance(node, Constant) and (path or node.value is None)):
        return []
    if not is_sure(node) or (path and isinstance(node, Patched | Edited)):
        return None
    if not path:
        return [()]
    paths: list[Path] = []
    for key, item in _children(node):
        if path[0] in (ANY, key):
            if (found := _expanded(item, path[1:])) is None:
                return None
            paths += [(key, *rest) for rest in found]
    return paths
