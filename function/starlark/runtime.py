"""Everything that compiled code can name, apart from its own variables and the host's.

Each name starts with `$`, which no template can write.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from function.starlark import attributes, calls, indexing, operators
from function.starlark.builtins import PRIMITIVES, UNIVERSE
from function.starlark.comparison import compare, equal
from function.starlark.errors import StarlarkError
from function.starlark.numbers import to_int
from function.starlark.spelling import nearest
from function.starlark.values import Dict, List, Set, iterate
from function.wording import Advice

Loader = Callable[[str], Mapping[str, Any]]


def _load(loader: Loader, module: str, *names: str) -> list[Any]:
    exports = loader(module)
    try:
        return [exports[name] for name in names]
    except KeyError:
        name = next(name for name in names if name not in exports)
        near = nearest(name, sorted(exports))
        message = f"load: name {name} not found in module {module}"
        message += f" (did you mean {near}?)" if near else ""
        raise StarlarkError(message, Advice("", name, near)) from None


RUNTIME: dict[str, Any] = {
    f"${name}": value
    for name, value in {
        **{kind.__name__: kind for kind in (type, int, str, List, Dict, Set)},
        **{f"builtin {name}": value for name, value in UNIVERSE.items()},
        **{f"primitive {name}": primitive.function for name, primitive in PRIMITIVES.items()},
        **{
            f"{kind.__name__}.{name}": primitive.function
            for kind, methods in attributes.METHODS.items()
            for name, primitive in methods.items()
        },
        **operators.BINARY,
        **{op: partial(compare, op) for op in ("!=", "<", "<=", ">", ">=")},
        "==": equal,
        "add_entry": indexing.add_entry,
        "attribute": attributes.attribute,
        "call_spread": calls.call_spread,
        "set_entry": indexing.set_entry,
        "fitted": calls.fitted,
        "index": indexing.index,
        "iterate": iterate,
        "load": _load,
        "locals": locals,
        "method": attributes.method,
        "set_attribute": attributes.set_attribute,
        "set_index": indexing.set_index,
        "slice": indexing.take_slice,
        "to_int": to_int,
        "unary": operators.unary,
        "unpack": indexing.unpack,
    }.items()
}
