"""`@ytt:module`."""

from typing import Any

from function.starlark.errors import StarlarkError
from function.starlark.structs import Namespace
from function.starlark.values import type_name
from function.ytt.modules.arguments import exported, exports


@exported("module.make", None, keywords=True, repeated="last")
def _make(members: dict[str, Any], *args: Any) -> Namespace:
    if len(args) != 1:
        raise StarlarkError(f"module.make: got {len(args)} arguments, want 1")
    if type(args[0]) is not str:
        raise StarlarkError(f"module.make: for parameter 1: got {type_name(args[0])}, want string")
    return Namespace(args[0], members)


EXPORTS = exports("module", _make)
