"""`@ytt:template`."""

from functools import partial
from typing import Any

from function.ytt.loader import Place
from function.ytt.modules.arguments import BuiltinModule, exported
from function.ytt.template.builder import FileRun
from function.ytt.template.open_functions import current_builder


def module_at(place: Place) -> BuiltinModule:
    return BuiltinModule("template", exported("template.replace", 1)(partial(_replace, place.run)))


def _replace(run: FileRun, items: Any) -> Any:
    """It replaces the latest node of the file that loaded the module, whoever calls it."""
    return current_builder(run).replace(items)
