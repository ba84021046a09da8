"""`@ytt:template`."""

from typing import Any

from function.ytt.modules.arguments import exported, exports
from function.ytt.state import CURRENT
from function.ytt.template.builder import Replacement, stray_replacement


@exported("template.replace", 1)
def _replace(items: Any) -> Replacement:
    state = CURRENT.get()
    if state.replacement is not None:
        raise stray_replacement()
    replacement = state.replacement = Replacement(items)
    return replacement


EXPORTS = exports("template", _replace)
