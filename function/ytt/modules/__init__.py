"""The `@ytt` modules. Each is imported when a template first loads it."""

from __future__ import annotations

import importlib
from collections.abc import Mapping
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

from function.starlark import StarlarkError
from function.starlark.spelling import suggestion

if TYPE_CHECKING:
    from function.ytt.loader import Place

NAMES = (
    *("assert", "base64", "data", "ip", "json", "library", "math", "md5", "module", "overlay"),
    *("regexp", "sha256", "struct", "template", "toml", "url", "version", "yaml"),
)


def load(name: str, place: Place) -> Mapping[str, Any]:
    """A module has `EXPORTS`, or, if they depend on the file that loads it, `exports_at`."""
    if name not in NAMES:
        message = f"builtin ytt library does not have module '{name}'"
        raise StarlarkError(message, suggestion(name, NAMES))
    module = _import(name)
    exports: Mapping[str, Any] = vars(module).get("EXPORTS") or module.exports_at(place)
    return exports


@cache
def _import(name: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{'assertions' if name == 'assert' else name}")
