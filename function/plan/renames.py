"""Tells which of the resources that go look like new ones under another name."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from function.compose.observed.marks import EXTERNAL_NAME
from function.kube import stored
from function.kube.objects import Object, field, identity

ALIKE = 0.5
"""The share of a new resource's fields that the old object must have."""


def pair(gone: Mapping[str, Object], new: Mapping[str, Object]) -> dict[str, str]:
    """The new key for each old one that has a look-alike. The closest pairs are taken first."""
    if not gone or not new:
        return {}
    had, has = ({key: _Traits(found) for key, found in each.items()} for each in (gone, new))
    counts = Counter(traits.kind for traits in (*had.values(), *has.values()))
    scores = [
        (-score, old, key)
        for old, before in had.items()
        for key, after in has.items()
        if before.kind == after.kind
        and (score := after.likeness(before, is_only_pair=counts[after.kind] == 2)) >= ALIKE
    ]
    pairs: dict[str, str] = {}
    for _, old, key in sorted(scores):
        if old not in pairs and key not in pairs.values():
            pairs[old] = key
    return pairs


class _Traits:
    def __init__(self, found: Object) -> None:
        self.kind = identity(found)[:2]
        external = field(found, "metadata", "annotations", EXTERNAL_NAME)
        self.names = {("name", identity(found).name), ("external", external or "")}
        self.names -= {("name", ""), ("external", "")}
        content = stored.with_string_data(found) if stored.is_secret(found) else found
        self.fields = {
            leaf
            for key in content.keys() - {"apiVersion", "kind", "metadata", "status"}
            for leaf in _leaves(key, content[key])
        }

    def likeness(self, old: _Traits, is_only_pair: bool) -> float:
        if not self.fields:
            share = ALIKE * is_only_pair
        else:
            share = len(self.fields & old.fields) / len(self.fields)
        return share + bool(self.names & old.names)


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}.{key}", item)
    else:
        yield path, value
