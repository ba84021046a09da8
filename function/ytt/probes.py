"""Notes the values that a template's expressions have, for an editor to show.

With `Options.probes`, each variable, field, index and call is compiled inside a probe. So is the
whole of what a line computes.

    #@ for zone in zones:         for zone in see(zones): see(zone)
    - #@ zone.name + "a"              place see(see(see(zone).name) + "a")
    #@ end

A node knows its line but not its column, so a probe goes by its line and its `spelling`.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from function.starlark import nodes
from function.starlark.attributes import attribute_names
from function.starlark.nodes import Expr, HostExpr, HostStmt, Node, Stmt
from function.starlark.pyast import call
from function.starlark.structs import Struct, struct_fields
from function.starlark.text import to_repr
from function.starlark.utf8 import decode
from function.starlark.values import Dict, List, Set, key_value, type_name
from function.ytt.errors import UnreadableText
from function.ytt.fragment import Fragment
from function.ytt.nodes import SCALARS, DocSet, from_key

WHOLE = ""
"""The spelling of all that a line computes."""

MORE = "…"
"""Stands for what a large value has beyond its start."""

_SEE = "h_see"
_HITS, _NODES = 4, 200
_LONGEST = 64 * 1024
_PROBED = nodes.Name | nodes.Dot | nodes.Index | nodes.Slice | nodes.Call

Probe = tuple[str, int, str]
"""A file, a line and a spelling."""


class Seen(NamedTuple):
    type: str

    data: Any
    """Plain data, or MORE for a value such as a function."""

    attributes: tuple[str, ...] = ()


class Probes:
    """Give one to any number of programs, and `take` what they saw between their runs."""

    def __init__(self, is_wanted: Callable[[str], bool] = lambda path: True) -> None:
        self._is_wanted = is_wanted
        self._seen: dict[Probe, list[Seen]] = {}
        self._structs: dict[int, tuple[Struct, Seen]] = {}

    def compile(self, path: str, body: list[Stmt]) -> dict[str, Any]:
        """Adds probes to a file's program, and gives the host names that they need."""
        if self._is_wanted(path):
            body[:] = _rewritten(body, path)
        return {_SEE: self._see}

    def take(self) -> dict[Probe, list[Seen]]:
        """The first few values of each expression that ran."""
        seen, self._seen, self._structs = self._seen, {}, {}
        return seen

    def _see(self, probe: Probe, value: Any) -> Any:
        seen = self._seen.setdefault(probe, [])
        if len(seen) < _HITS:
            if type(value) is not Struct:
                seen.append(_copy(value))
            else:  # Most lines of a template read the same few.
                if id(value) not in self._structs:
                    self._structs[id(value)] = value, _copy(value)
                seen.append(self._structs[id(value)][1])
        return value


def spelling(node: Any) -> str:
    """The same for the same code, however it is laid out."""
    if type(node) is nodes.Name:
        return node.name
    if type(node) is nodes.Dot:
        return f"{spelling(node.value)}.{node.name}"
    if isinstance(node, Node):
        parts = (getattr(node, slot, None) for slot in type(node).__slots__)
        return f"{type(node).__name__}({','.join(map(spelling, parts))})"
    if isinstance(node, list | tuple):
        return f"[{','.join(map(spelling, node))}]"
    return "" if callable(node) else repr(node)


def _rewritten(node: Any, path: str, is_whole: bool = False, is_callee: bool = False) -> Any:
    if isinstance(node, list | tuple):
        return type(node)(_rewritten(each, path, is_whole) for each in node)
    if not isinstance(node, Node) or isinstance(node, nodes.Load):
        return node
    spelt = spelling(node) if isinstance(node, _PROBED) and not is_callee else None
    is_host = isinstance(node, HostExpr)
    for slot in type(node).__slots__:
        if slot != "target" and hasattr(node, slot):
            is_top = isinstance(node, Stmt) or (is_host and is_whole)
            setattr(node, slot, _rewritten(getattr(node, slot), path, is_top, slot == "function"))
    if isinstance(node, nodes.For | nodes.Def):
        node.body[:0] = (_mention(name, node.line, path) for name in _bound(node))
    if not isinstance(node, Expr) or is_host:
        return node
    if spelt:
        node = _probed(node, path, spelt)
    return _probed(node, path, WHOLE) if is_whole else node


def _bound(node: nodes.For | nodes.Def) -> Iterator[str]:
    if isinstance(node, nodes.Def):
        yield from (each.name for each in node.parameters if each.name)
    else:
        targets = getattr(node.target, "items", [node.target])
        yield from (each.name for each in targets if type(each) is nodes.Name)


def _mention(name: str, line: int, path: str) -> Stmt:
    probed = _probed(nodes.Name(line, name), path, name)
    return HostStmt(line, [probed], lambda got: ast.Expr(got[0]))


def _probed(node: Expr, path: str, spelt: str) -> Expr:
    probe: Any = path, node.line, spelt
    return HostExpr(node.line, [node], lambda got: call(_SEE, ast.Constant(probe), got[0]))


def _copy(value: Any) -> Seen:
    """At once, since a list or a dict may change later."""
    if type(value) is UnreadableText:
        return Seen("string", MORE)
    names = attribute_names(value) if type(value) is not str else ()
    return Seen(type_name(value), _plain(value, [_NODES]), tuple(map(decode, names)))


def _plain(value: Any, budget: list[int]) -> Any:
    budget[0] -= 1
    kind = type(value)
    if kind is str:
        return decode(value, "replace") if len(value) <= _LONGEST else MORE
    if kind in SCALARS:
        return MORE if kind is int and value.bit_length() > 1024 else value
    if kind is Fragment:
        return _plain(value.tree, budget)
    if budget[0] <= 0:
        return MORE
    if kind is Struct or isinstance(value, dict):
        unkey = key_value if kind is Dict else from_key
        entries = struct_fields(value) if kind is Struct else value
        plain = {
            decode(key if type(key) is str else to_repr(unkey(key)), "replace"): item
            for key, item in islice(entries.items(), _NODES)
        }
        plain = {key: _plain(item, budget) for key, item in plain.items()}
        return plain | {MORE: MORE} if len(entries) > _NODES else plain
    if kind is DocSet or kind is Set:
        value = [doc.value for doc in value.docs] if kind is DocSet else list(value.iterate())
    if isinstance(value, list | tuple | List):
        shown = value[: budget[0]]
        return [_plain(item, budget) for item in shown] + [MORE] * (len(value) > len(shown))
    return MORE
