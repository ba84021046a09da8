"""`@ytt:data`."""

from __future__ import annotations

from typing import Any

from function.starlark import MISSING, LazyStruct, List, Namespace, StarlarkError
from function.starlark.values import FIELD
from function.ytt.convert import to_struct
from function.ytt.loader import Place
from function.ytt.modules.arguments import exported, string
from function.ytt.nodes import SCALARS, Tree


class _Data(Namespace):
    """Makes each member when it is first read. Every file gets its own copy of the values."""

    __slots__ = ("place",)

    def __init__(self, place: Place) -> None:
        self.name = "data"
        self.place = place

    def attr(self, name: str) -> Any:
        if name == "values":
            member = _copy(self.place.loader.values)
        elif name == "read":
            member = exported("data.read", 1)(self._read)
        elif name == "list":
            member = exported("data.list", None)(self._list)
        else:
            return MISSING
        self.__dict__[FIELD + name] = member
        return member

    def attr_names(self) -> list[str]:
        return ["list", "read", "values"]

    def _read(self, path: Any) -> str:
        return self.place.file(string(path)).content.decode("latin-1")

    def _list(self, *args: Any) -> List:
        if len(args) > 1:
            raise StarlarkError("expected exactly zero or one argument")
        path = string(args[0]) if args else ""
        prefix = "/" if path.startswith("/") else ""
        folder = self.place.root if prefix else self.place.folder
        if path != prefix:
            folder = folder.descend(path.removeprefix("/").split("/"))
        return List([name for name, _ in folder.walk(prefix)])


def _copy(values: Tree) -> Any:
    """Most files read few of the values, so each map or array is copied when it is first read."""
    if not isinstance(values, dict):
        return to_struct(values)
    struct = LazyStruct(values, lambda name: to_struct(values[name]))
    struct.__dict__ = {FIELD + key: item for key, item in values.items() if type(item) in SCALARS}
    return struct


def exports_at(place: Place) -> dict[str, Any]:
    return {"data": _Data(place)}
