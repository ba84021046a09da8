"""Field paths, as Crossplane writes them: `spec.zones[1].tags[example.org/owner]`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_PATH = re.compile(r"(?:[^.\[\]]+|\[[^\[\]]+\])(?:\.[^.\[\]]+|\.?\[[^\[\]]+\])*")
_SEGMENT = re.compile(r"\[([^\[\]]+)\]|([^.\[\]]+)")


@lru_cache(maxsize=256)
def parse_path(path: str) -> tuple[str, ...]:
    """The keys of a path. Digits index an array if they meet one."""
    if not _PATH.fullmatch(path):
        raise ValueError(f'"{path}" is not a field path such as spec.zones[0].tags[example.org/a]')
    return tuple(key or bracketed.strip("'\"") for bracketed, key in _SEGMENT.findall(path))


def parse_target(path: str) -> tuple[str | int, ...]:
    """The keys of a field that may have to be created. Only a number in brackets is an index."""
    pairs = zip(parse_path(path), _SEGMENT.findall(path), strict=True)
    return tuple(int(key) if inside.isdecimal() else key.strip("'\"") for key, (inside, _) in pairs)


def format_path(keys: Iterable[object]) -> str:
    return "".join(
        f".{key}" if isinstance(key, str) and re.fullmatch(r"[^.\[\]]+", key) else f"[{key}]"
        for key in keys
    ).removeprefix(".")


def lookup(value: Any, keys: Iterable[str | int], missing: Any = None) -> Any:
    """What plain data holds at a path."""
    for key in keys:
        if isinstance(value, dict):
            value = value.get(key, missing)
        elif isinstance(value, list) and str(key).isdecimal() and int(key) < len(value):
            value = value[int(key)]
        else:
            return missing
    return value
