"""Patch sets, as functions that an overlay applies to the resources that use them.

An overlay comes last, and merges where a patch replaces. So it takes a patch only where nothing
else writes to the same field. Any other patch of a set stands in each resource.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from function.errors import Mistake
from function.patches.code import XP, Names, Value, literal, use
from function.patches.model import Path, Resource
from function.patches.tree import ANY, Map, Node, Trees, Write, at, is_null, overlap, walk
from function.patches.writing import function, written

ANNOTATIONS = ("metadata", "annotations")


@dataclass(frozen=True, eq=False)
class Change:
    """A patch to a composed resource."""

    write: Write
    where: Mistake

    origin: tuple[str, int] | None
    """The set that it is from, and which patch of it."""


@dataclass
class Draft:
    """A resource before its patches are applied."""

    resource: Resource
    heading: list[str]
    base: Node
    changes: list[Change] = field(default_factory=list)
    needs: dict[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Shared:
    name: str
    writes: Sequence[Write]
    users: Sequence[str]
    replaced: set[Path]
    """The targets at which a user's base has a value."""

    def lines(self, names: Names, comments: Sequence[str], *, is_for_all: bool) -> list[str]:
        trees, root = Trees(names, self.name), Map()
        for write in self.writes:
            trees.put(root, write)
            is_replacing = write.path in self.replaced and write.path != ANNOTATIONS
            node = at(root, write.path)
            if node and is_replacing and write.value.type not in ("string", "boolean"):
                node.annotations = [f"#@{use('overlay')}/replace or_add=True"]
        # A None would take the place of what a resource has, so it must be left out.
        nulls = [w.path for w in self.writes if w.path in (*self.replaced, ANNOTATIONS)]
        root.items = dict(sorted(root.items.items(), key=lambda item: item[0] != "metadata"))
        name = names.reserve([self.name])
        users = "" if is_for_all else ", ".join(map(literal, self.users))
        expects = '"1+"' if is_for_all else str(len(self.users))
        # An overlay that is empty would empty the resources.
        ways = {write.value.guards for write in self.writes}
        known = self.writes[0].value.guards if len(ways) == 1 else ()
        test = " and ".join(known) or f"{name}()"
        return [
            *comments,
            *function(name, written(trees, root, nulls, known)),
            "",
            *[f"#@ if/end {test}:"] * (() not in ways),
            f"#@{use('overlay')}/match by={XP}.composed({users}), expects={expects}",
            "#@overlay/match-child-defaults missing_ok=True",
            f"--- #@ {name}()",
        ]


def _fits(change: Change, draft: Draft) -> bool:
    """Whether an overlay does to this resource what the patch does."""
    write = change.write
    if write.value.has_nulls or any(isinstance(key, int) or key == ANY for key in write.path):
        return False
    if any(overlap(other.write.path, write.path) for other in draft.changes if other is not change):
        return False
    if write.path in (("metadata",), ("kind",), ("apiVersion",)):
        return False
    if write.path == ("metadata", "name") and not write.value.is_filled:
        return False
    parents = (at(draft.base, write.path[:count]) for count in range(len(write.path)))
    if not all(parent is None or isinstance(parent, Map) for parent in parents):
        return False
    old = at(draft.base, write.path)
    if any(is_null(each) for _, each in walk(old)):
        return False
    return old is None or (write.policy == "Replace" and write.path != ANNOTATIONS)


def _drop(node: Node | None, path: Path) -> bool:
    """Remove a value that is never used, and the maps that only it filled. Comments keep them."""
    if path and isinstance(node, Map):
        if not _drop(node.items.get(str(path[0])), path[1:]):
            return False
        del node.items[str(path[0])]
        if node.items:
            return False
    return node is not None and not any(each.comments or each.remark for _, each in walk(node))


def take_out(name: str, drafts: Mapping[str, Draft]) -> Shared | None:
    """Remove from the drafts what the set's function is to do for them."""
    own = {
        user: {c.origin: c for c in draft.changes if c.origin and c.origin[0] == name}
        for user, draft in drafts.items()
    }
    own = {user: changes for user, changes in own.items() if changes}
    first = next(iter(own.values()), {})
    fitting = {
        user: {
            o for o, c in changes.items() if c.write == first[o].write and _fits(c, drafts[user])
        }
        for user, changes in own.items()
    }
    votes = Counter(origin for origins in fitting.values() for origin in origins)
    taken = [origin for origin in first if votes[origin] * 2 > len(own)]
    users = [user for user in own if fitting[user].issuperset(taken)]
    if not taken or not users:
        return None
    comments = {o: [line for user in own for line in own[user][o].write.comments] for o in taken}
    writes = [replace(first[origin].write, comments=comments[origin]) for origin in taken]
    for user in users:
        drafts[user].changes = [each for each in drafts[user].changes if each.origin not in taken]
        for write in writes:
            if not write.value.guards:
                _drop(drafts[user].base, write.path)
    replaced = {w.path for w in writes for user in users if at(drafts[user].base, w.path)}
    return Shared(name, writes, users, replaced)
