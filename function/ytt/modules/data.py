"""`@ytt:data`."""

from __future__ import annotations

from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.structs import Namespace
from function.starlark.values import List
from function.ytt.loader import Place
from function.ytt.modules.arguments import exported, string


def module_at(place: Place) -> Namespace:
    @exported("data.read", 1)
    def read(path: Any) -> str:
        return place.file(string(path)).content.decode("latin-1")

    @exported("data.list", None)
    def list_files(*args: Any) -> List:
        if len(args) > 1:
            raise StarlarkError("expected exactly zero or one argument")
        path = string(args[0]) if args else ""
        prefix = "/" if path.startswith("/") else ""
        folder = place.root if prefix else place.folder
        if path != prefix:
            folder = folder.descend(path.removeprefix("/").split("/"))
        return List([name for name, _ in folder.walk(prefix)])

    members = {"values": place.evaluation.values, "read": read, "list": list_files}
    return Namespace("data", members)
