"""A settled tree as ytt's YAML.

A patch whose source is missing creates no parents either. So a map or a list that only patches
make is written under the condition that one of them applies.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from function.manifests import writer
from function.patches import tree
from function.patches.code import WIDTH, literal, width
from function.patches.model import Path
from function.patches.tree import Constant, Guards, List, Map, Node, Patched, Trees, ways_of


def written(trees: Trees, root: Map, nulls: Sequence[Path] = (), known: Guards = ()) -> list[str]:
    """At the paths in `nulls`, None is not the same as missing."""
    return list(_Writer(trees, nulls).body(root, (), known))


def function(name: str, body: Sequence[str]) -> list[str]:
    """It needs a document of its own to stand in, which stays empty."""
    return ["---", f"#@ def {name}():", *body, "#@ end"]


def _condition(ways: Sequence[Guards], known: Guards) -> tuple[str, Guards]:
    """The test for any of the ways, which is empty if one holds, and what is known after it."""
    left = list(dict.fromkeys(tuple(g for g in way if g not in known) for way in ways))
    left = [way for way in left if not any(set(other) < set(way) for other in left)]
    shared = tuple(guard for guard in left[0] if all(guard in way for way in left))
    tests = [" and ".join(way) for way in left]
    if len(left) > 1:
        tests = [f"({t})" if len(way) > 1 else t for t, way in zip(tests, left, strict=True)]
    test = " or ".join(tests)
    return ("" if test in known else test), (*known, *shared, test)


@dataclass(frozen=True)
class _Writer:
    trees: Trees
    nulls: Sequence[Path]

    def body(self, node: Map | List, path: Path, known: Guards) -> Iterator[str]:
        if isinstance(node, Map):
            for key, item in node.items.items():
                yield from item.comments
                yield from self._item(f"{_scalar(key)}:", item, (*path, key), known)
            return
        for index, each in enumerate(node.items):
            yield from each.comments if each else ()
            # A list is filled with nulls up to an item that is set.
            later = [way for item in node.items[index + 1 :] for way in ways_of(item)]
            test, inside = _condition(ways_of(each) + later, known)
            if not later:
                yield from self._item("-", each or Constant(None), (*path, index), known)
            elif each is None or (isinstance(each, Patched) and _is_inline(each)):
                code = self.trees.code(each, (*path, index))
                yield from _only_if(test, [f"- #@ {code}" if each else "- null"])
            elif not (own := _condition(ways_of(each), inside))[0]:
                yield from _only_if(test, list(self._item("-", each, (*path, index), inside)))
            else:
                yield f"#@ if {own[0]}:"
                yield from self._item("-", each, (*path, index), own[1])
                others = _condition(later, known)[0]
                yield from (f"#@ elif {others}:" if others else "#@ else:", "- null", "#@ end")

    def _keeps_null(self, path: Path) -> bool:
        is_kept = any(tree.overlap(kept, path) for kept in self.nulls if len(kept) <= len(path))
        return is_kept or isinstance(path[-1], int)

    def _item(self, head: str, node: Node, path: Path, known: Guards) -> list[str]:
        """`head` is a key with its colon, or a dash."""
        before = node.annotations
        if isinstance(node, Patched):
            return [node.remark] * bool(node.remark) + self._patched(head, node, path, known)
        remark = f" {node.remark}" if node.remark else ""
        if isinstance(node, Constant):
            first, *rest = _scalar(node.value, node.is_quoted).split("\n")
            if rest and remark:
                before, remark = [node.remark, *before], ""
            return [*before, f"{head} {first}{remark}", *rest]
        assert isinstance(node, Map | List)
        test, known = _condition(ways_of(node), known)
        lines = list(self.body(node, path, known))
        if not lines:
            lines = [f"{head} {'{}' if isinstance(node, Map) else '[]'}{remark}"]
        elif head == "-" and not lines[0].startswith("#") and isinstance(node, Map):
            lines = [f"- {lines[0]}", *_indented(lines[1:])]
        else:
            is_flush = isinstance(node, List) and head != "-"
            lines = [head + remark, *(lines if is_flush else _indented(lines))]
        return _only_if(test, [*before, *lines])

    def _patched(self, head: str, node: Patched, path: Path, known: Guards) -> list[str]:
        value, fallback, before = node.value, node.fallback, node.annotations
        test, _ = _condition([value.guards], known)
        if value.text and (block := _block(value.text)):
            lines = [*before, "#@yaml/text-templated-strings", *f"{head} {block}".split("\n")]
        else:
            lines = [*before, f"{head} #@ {value.code}"]
        is_left_out = not self._keeps_null(path)
        if not test or (fallback is None and value.is_total and is_left_out):
            return lines
        if fallback is None:
            return _only_if(test, lines)
        if _is_inline(node) and (tree.is_sure(node) or is_left_out):
            code = value.or_else(self.trees.code(fallback, path), known)
            if width(code) <= WIDTH + 20 or (value.lookup and isinstance(fallback, Constant)):
                return [*before, f"{head} #@ {code}"]
        fallback.annotations = before
        others = self._item(head, fallback, path, known)
        if others[0].startswith("#@ if/end "):
            others = [f"#@ elif {others[0].removeprefix('#@ if/end ')}", *others[1:], "#@ end"]
        elif others[0].startswith("#@ if "):
            others[0] = f"#@ elif {others[0].removeprefix('#@ if ')}"
        else:
            others = ["#@ else:", *others, "#@ end"]
        return [f"#@ if {test}:", *lines, *others]


def _is_inline(node: Node | None) -> bool:
    """Whether it reads well as one expression."""
    if isinstance(node, Patched):
        return not node.value.text and _is_inline(node.fallback)
    if any(each.comments or each.remark for _, each in tree.walk(node)):
        return False
    try:
        text = literal(tree.constant(node))
    except LookupError:
        return node is None
    return "\\n" not in text and (isinstance(node, Constant) or len(text) <= WIDTH // 2)


def _only_if(test: str, lines: list[str]) -> list[str]:
    if not test:
        return lines
    if lines[0].startswith(("#@ if", "#!")):
        return [f"#@ if {test}:", *lines, "#@ end"]
    return [f"#@ if/end {test}:", *lines]


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"  {line}" if line else "" for line in lines]


def _block(text: str) -> str | None:
    """A literal block, if the text can be one."""
    lines = text.removesuffix("\n").split("\n")
    is_printable = all(letter.isprintable() or letter in "\n\t\0" for letter in text)
    if not is_printable or not lines[0][:1].strip() or not lines[-1].strip():
        return None
    return writer.block(text, "  ")


def _scalar(value: Any, is_quoted: bool = False) -> str:
    if not isinstance(value, str):
        return writer.scalar_text(value)
    if "\n" in value and (block := _block(value)) and "\0" not in value:
        return block
    text = writer.dump([value], fold=False)[2:-1]
    if is_quoted or "\n" in text or value == "<<":
        return yaml.dump(value, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")
    return text
