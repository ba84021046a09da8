"""`@ytt:module`."""

from typing import Any

from function.starlark.arguments import check_count, string_argument
from function.starlark.structs import Namespace
from function.ytt.modules.arguments import exported, exports


@exported("module.make", None, keywords=True, repeated="last")
def _make(members: dict[str, Any], *args: Any) -> Namespace:
    check_count("module.make: ", len(args), 1, 1)
    return Namespace(string_argument("module.make", 1, args[0]), members)


EXPORTS = exports("module", _make)
