"""`immutable`: the fields that a provider cannot change once they are applied.

An Upjet provider refuses such a change, and the resource stays `Ready` while it no longer follows
its spec. A Fatal result says so at once, and applies nothing.
"""

from __future__ import annotations

from typing import Any

from function.compose.desired.documents import Composed
from function.compose.errors import ComposeError
from function.compose.observed.managed_fields import applied_fields
from function.compose.protocol import structs
from function.kube.fieldpath import format_path, lookup
from function.wording import is_slip, question


def check(each: Composed, sent_struct: bytes, observed_struct: bytes | None) -> None:
    """`observed_struct` is None until the object exists."""
    sent = structs.decode(sent_struct)
    applied = None if observed_struct is None else applied_fields(observed_struct, each.tree, {})
    for path in each.immutable:
        new, old = lookup(sent, path), lookup(applied, path)
        if new is None and old is None:
            _check_spelling(sent, path)
        elif old is None and observed_struct and not isinstance(new, dict):
            old = structs.at(structs.fields(observed_struct), path)  # A provider may fill it in.
        if old is not None and not _is_same(old, new, False):
            raise ComposeError(
                f"{format_path(path)} is immutable, and this render would "
                f"{'remove' if new is None else 'change'} its applied value; put the value back, "
                "or give the resource a new name, which deletes the object and creates another"
            )


def _is_same(old: Any, new: Any, in_array: bool) -> bool:
    """Within an array, an applied value also holds the defaults that the API server added."""
    if isinstance(old, dict) and isinstance(new, dict):
        keys = new if in_array else old | new
        return all(_is_same(old.get(key), new.get(key), in_array) for key in keys)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(
            _is_same(*it, True) for it in zip(old, new, strict=True)
        )
    return bool(old == new) and isinstance(old, bool) == isinstance(new, bool)


def _check_spelling(sent: Any, path: tuple[str, ...]) -> None:
    """An optional field may be absent, but a misspelt path would guard nothing."""
    size = next(size for size in range(len(path)) if lookup(sent, path[: size + 1]) is None)
    parent = lookup(sent, path[:size])
    for key in parent if isinstance(parent, dict) and path[size] not in parent else ():
        if is_slip(path[size], key) and path[size].rstrip("s0123456789") != key.rstrip(
            "s0123456789"
        ):
            meant = format_path((*path[:size], key, *path[size + 1 :]))
            advice = question(format_path(path), meant)
            raise ComposeError(f"immutable lists {advice.word} ({advice})", advice)
