"""Hints for the mistakes that only Crossplane's side of a render can explain.

They go into the error that a person reads, and never into text that a template can catch.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from function import ytt
from function.compose.observed.marks import NAME
from function.compose.sources.assemble import XP_LIBRARY
from function.kube.fieldpath import lookup
from function.wording import Advice, nearest, some

Answers = Sequence[tuple[str, str, Any]]

_NAME_PATH = ("metadata", "annotations", NAME)
_MOST_NAMES = 10


def hinted(error: ytt.Error, answers: Answers) -> ytt.Error:
    """`answers` holds each section and name that `xp` was asked for, with what it gave."""
    hint = _xr_field(error) or _resource_name(error) or _not_there_yet(error, answers)
    return error.with_hint(hint) if hint else error


def _xr_field(error: ytt.Error) -> str | None:
    if error.absent_value == "spec":
        return "data.values is already the XR's spec, so leave out .spec"
    if error.absent_value in ("metadata", "status"):
        return f'data.values holds only the XR\'s spec; read xp.xr["{error.absent_value}"]'
    return None


def _resource_name(error: ytt.Error) -> str | None:
    if error.unmatched is None:
        return None
    subsets, functions, documents = error.unmatched
    names = _names(documents)
    wanted = _names(subsets)
    wanted += [name for file, held in functions if file.endswith(XP_LIBRARY) for name in held]
    absent = next((name for name in wanted if name not in names), None)
    if absent is None:
        return None
    subject = f"no document has the resource name {json.dumps(absent)}"
    if near := nearest(absent, names):
        return Advice(f"{subject}; did you mean {json.dumps(near)}?", absent, near)
    return f"{subject}; the names are {some(names, _MOST_NAMES)}" if names else subject


def _names(documents: Sequence[Any]) -> list[str]:
    found = (lookup(document, _NAME_PATH) for document in documents)
    return [name for name in found if isinstance(name, str)]


def _not_there_yet(error: ytt.Error, answers: Answers) -> str | None:
    asked = [answer for answer in answers if answer[0] in ("observed", "required")]
    if not error.uses_none or not asked:
        return None
    # A field can be absent from a resource that is there, so an answer is no proof either way.
    absent = [answer for answer in asked if answer[2] is None]
    suspects = absent or [answer for answer in asked if answer[0] == "observed"]
    latest = {section: json.dumps(name) for section, name, _ in suspects}
    advice = []
    if name := latest.get("observed"):
        advice.append(
            f"xp.observed({name}) gives None for what is not there yet;"
            f' give it a path and a default, as in xp.observed({name}, "status.atProvider.id", "")'
        )
    if name := latest.get("required"):
        advice.append(
            f"xp.required({name}) gives None while it is not there yet;"
            f" write `xp.required({name}) or []`"
        )
    return ". ".join(advice) or None
