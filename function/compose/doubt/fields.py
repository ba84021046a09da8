"""Compares a real render with one that had unknowns, and puts applied values where they differ.

    real               with unknowns        applied              sent
    vpcId: null        vpcId: ?             vpcId: vpc-1         vpcId: vpc-1
    arn: "arn:"        arn: "arn:?"         arn: "arn:vpc-1"     arn: "arn:vpc-1"
    size: 2            size: 2              size: 1              size: 2

A null is the same as an absent key, as it is in a response.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from function.ytt.what_if import is_unknown, key_over

Path = tuple[Any, ...]


def is_same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return all(is_same(one.get(key), other.get(key)) for key in one.keys() | other.keys())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(is_same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def merged(values: Iterable[Any]) -> Any:
    """Each over those before it. A key that is unknown may be any of theirs."""
    result: Any = {}
    for value in values:
        if isinstance(value, dict) and is_unknown(result):
            result = {result: result}
        if isinstance(result, dict) and isinstance(value, dict):
            if unknown := next(filter(is_unknown, value), None):
                result = result | dict.fromkeys(result.keys() - value.keys(), value[unknown])
            result = result | {
                key: merged([result[key], item]) if key in result else item
                for key, item in value.items()
            }
        elif value is not None:
            result = value
    return result


def differences(real: Any, other: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each path of map keys at which they differ, with what `other` has there."""
    if isinstance(other, dict) and isinstance(real or {}, dict) and not any(map(is_unknown, other)):
        for key in {**(real or {}), **other}:
            yield from differences((real or {}).get(key), other.get(key), (*path, key))
    elif not is_same(real, other):
        yield path, other


def restored(real: Any, other: Any, applied: Any, kept: dict[Path, Any], path: Path = ()) -> Any:
    """`kept` gets each path that took its applied value, with what `other` has there."""
    if is_same(real, other) or is_same(real, applied):
        return real
    three = real, other, applied
    if isinstance(other, dict) and all(isinstance(each, dict | None) for each in three):
        result = _restored_map(real or {}, other, applied or {}, kept, path)
        # Server-side apply refuses a map that has lost its last key, so that is left out.
        is_item = bool(path) and type(path[-1]) is int
        return result or ({} if is_item or real == {} or (real and applied == {}) else None)
    if all(isinstance(each, list) for each in three):
        # Items are paired only where an edit cannot have shifted them.
        if all(by_name := [_by_name(each) for each in three]) or (not real and all(by_name[1:])):
            items = _restored_map(by_name[0], by_name[1], by_name[2], kept, path)
            return [items[name] for name in _in_order(list(items), list(by_name[2]), by_name[0])]
        if all(len(each) == 1 for each in three):
            return [restored(real[0], other[0], applied[0], kept, (*path, 0))]
    kept[path] = other
    return applied


def _restored_map(
    real: dict[Any, Any],
    other: dict[Any, Any],
    applied: dict[Any, Any],
    kept: dict[Path, Any],
    path: Path,
) -> dict[Any, Any]:
    is_open = any(map(is_unknown, other))
    result = {}
    for key in {**real, **applied}:
        possible = (is_open and key_over(other, key)) or other.get(key)
        value = restored(real.get(key), possible, applied.get(key), kept, (*path, key))
        if value is not None or (key in real and real[key] is None):
            result[key] = value
    return result


class _Name(str):
    """In a path, the name of a list's item."""


def _by_name(items: list[Any]) -> dict[_Name, Any]:
    """Empty unless each item has a known name of its own, as containers and variables do."""
    names = [item.get("name") if isinstance(item, dict) else None for item in items]
    if all(type(name) is str and not is_unknown(name) for name in names):
        found = {_Name(name): item for name, item in zip(names, items, strict=True)}
        return found if len(found) == len(items) else {}
    return {}


def _in_order(names: list[_Name], applied: list[_Name], real: dict[_Name, Any]) -> list[_Name]:
    """An item that is put back follows the one that it followed."""
    order = [name for name in names if name in real]
    place = 0
    for name in applied:
        if name in real:
            place = order.index(name) + 1 if name in order else place
        elif name in names:
            order.insert(place, name)
            place += 1
    return order


def before_lists(path: Path) -> Path:
    """The start of a path, which holds only map keys."""
    items = (n for n, key in enumerate(path) if type(key) is not str)
    return path[: next(items, len(path))]
