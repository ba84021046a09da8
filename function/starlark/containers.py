"""The methods of lists, dicts and sets."""

from collections.abc import Callable, Iterable
from typing import Any

from function.starlark.arguments import int_argument, iterable_argument, span
from function.starlark.comparison import equal
from function.starlark.errors import StarlarkError
from function.starlark.indexing import position
from function.starlark.values import (
    MISSING,
    Dict,
    List,
    Set,
    dict_key,
    elements,
    key_value,
    length,
    locked_error,
    mapping_items,
    type_name,
)


def append(items: List, item: Any) -> None:
    if items.lock:
        raise locked_error(items, "append to", "append: ")
    items.append(item)


def extend(items: List, more: Any) -> None:
    added = iterable_argument("extend", more)
    if items.lock:
        raise locked_error(items, "extend", "extend: ")
    items.extend(added)


def insert(items: List, before: Any, item: Any) -> None:
    int_argument("insert", 1, before)
    if items.lock:
        raise locked_error(items, "insert into", "insert: ")
    items.insert(before, item)


def clear_list(items: List) -> None:
    if items.lock:
        raise locked_error(items, "clear", "clear: ")
    items.clear()


def index(items: List, item: Any, start: Any = None, end: Any = None) -> int:
    found = _find("index", items, item, range(*span(start, end, len(items), "index: ")))
    if found is None:
        raise StarlarkError("index: value not in list")
    return found


def remove(items: List, item: Any) -> None:
    if items.lock:
        raise locked_error(items, "remove from", "remove: ")
    found = _find("remove", items, item, range(len(items)))
    if found is None:
        raise StarlarkError("remove: element not found")
    del items[found]


def _find(name: str, items: List, item: Any, positions: range) -> int | None:
    try:
        return next((number for number in positions if equal(items[number], item)), None)
    except StarlarkError as error:
        raise StarlarkError(f"{name}: {error.message}") from None


def pop_list(items: List, number: Any = -1) -> Any:
    position(items, int_argument("pop", 1, number), len(items), "pop: ")
    if items.lock:
        raise locked_error(items, "pop from", "pop: ")
    return items.pop(number)


def _key(name: str, value: Any) -> Any:
    try:
        return dict_key(value)
    except StarlarkError as error:
        raise StarlarkError(f"{name}: {error.message}") from None


def get(entries: Dict, key: Any, default: Any = None) -> Any:
    return entries.get(key if type(key) is str else _key("get", key), default)


def setdefault(entries: Dict, key: Any, default: Any = None) -> Any:
    stored = _key("setdefault", key)
    if entries.lock and stored not in entries:
        raise locked_error(entries, "insert into", "setdefault: ")
    return entries.setdefault(stored, default)


def _prepare_removal(name: str, verb: str, entries: Dict, prefix: bool = True) -> None:
    if entries.lock:
        raise locked_error(entries, verb, f"{name}: " if prefix else "")
    if entries:
        entries.was_filled = True


def pop_dict(entries: Dict, key: Any, default: Any = MISSING) -> Any:
    _prepare_removal("pop", "delete from", entries)
    found = entries.pop(_key("pop", key), default) if entries.was_filled else default
    if found is MISSING:
        raise StarlarkError("pop: missing key")
    return found


def popitem(entries: Dict) -> tuple[Any, Any]:
    if not entries:
        raise StarlarkError("popitem: empty dict")
    _prepare_removal("popitem", "delete from", entries)
    oldest = next(iter(entries))
    key = key_value(oldest)
    # ytt removes the entry by looking up its key, and never finds one that holds NaN.
    return key, entries.pop(dict_key(key), None)


def clear_dict(entries: Dict) -> None:
    _prepare_removal("clear", "clear", entries, prefix=False)
    entries.clear()


def update(entries: Dict, /, *args: Any, **kwargs: Any) -> None:
    merge("update", entries, args, kwargs)


def merge(name: str, entries: Dict, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """What `dict(...)` and `update(...)` do with their arguments."""
    if len(args) > 1:
        raise StarlarkError(f"{name}: got {len(args)} arguments, want at most 1")
    for source in args:
        if type(source) is Dict and not entries.lock:
            entries.update(source)
            continue
        pairs = mapping_items(source)
        for key, value in _pairs(name, source) if pairs is None else pairs:
            if entries.lock:
                raise locked_error(entries, "insert into", f"{name}: ")
            entries[_key(name, key)] = value
    if kwargs:
        if entries.lock:
            raise locked_error(entries, "insert into", f"{name}: ")
        entries.update(kwargs)


def _pairs(name: str, source: Any) -> Iterable[Any]:
    items = elements(source)
    if items is None:
        raise StarlarkError(f"{name}: got {type_name(source)}, want iterable")
    for number, item in enumerate(items):
        pair, size = elements(item), length(item)
        if pair is None:
            problem = f"is not iterable ({type_name(item)})"
        elif size is None:
            problem = f"has unknown length ({type_name(item)})"
        elif size != 2:
            problem = f"has length {size}, want 2"
        else:
            yield pair
            continue
        raise StarlarkError(f"{name}: dictionary update sequence element #{number} {problem}")


def set_of(name: str, keys: Iterable[Any], more: Any) -> Set:
    return Set([*keys, *(_key(name, item) for item in iterable_argument(name, more))])


def union(members: Set, more: Any = MISSING) -> Set:
    if more is MISSING:  # ytt crashes.
        raise StarlarkError("union: got 0 arguments, want 1")
    return set_of("union", members.keys, more)


LIST_METHODS: dict[str, Callable[..., Any]] = {
    "append": append,
    "clear": clear_list,
    "extend": extend,
    "index": index,
    "insert": insert,
    "pop": pop_list,
    "remove": remove,
}
DICT_METHODS: dict[str, Callable[..., Any]] = {
    "clear": clear_dict,
    "get": get,
    "items": lambda entries: List(mapping_items(entries) or ()),
    "keys": lambda entries: List(elements(entries) or ()),
    "pop": pop_dict,
    "popitem": popitem,
    "setdefault": setdefault,
    "update": update,
    "values": lambda entries: List(entries.values()),
}
