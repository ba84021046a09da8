"""Tells a resource that a case does not compose from a name that is misspelt.

`absent: [nat]` is about a resource that this XR never gets, so no render can confirm the name. The
compiler tells each place where a template names a resource, and the name must fit one of them:

    xp.annotations("nat")               nat
    xp.annotations("subnet-" + zone)    subnet-a, but not subnet-privte beside a subnet-private
    xp.annotations(name)                what fits any string in the templates or in the XR
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from function.compose.engines.base import ytt_file
from function.errors import Position
from function.kube.fieldpath import format_path
from function.local import places
from function.local.simulation.providers import matches
from function.manifests.reader import Manifest
from function.schemas import Catalog
from function.testing import diff
from function.testing.cases import Case
from function.testing.running import Ending
from function.wording import did_you_mean, is_slip
from function.ytt.strings import HOLE, KEY, strings

_NAME = "composition-resource-name"
_NAMING = [f"annotations({each})" for each in (0, "name", 5, "previously", "*")]
_QUOTED = re.compile(r"""["']([\w./-]+)["']""")
_strings = lru_cache(maxsize=256)(strings)


def doubts(case: Case, runs: Sequence[Ending]) -> Iterator[str]:
    """The names in the case that seem misspelt. Under such a name, `absent` would always hold."""
    names = _Names(runs)
    is_whole = not any(stage.get("rounds") or stage.error is not None for stage in case.stages)
    for stage in case.stages:
        for name, where in _named(stage.get("expect") or Manifest()):
            if doubt := names.doubt(name):
                yield f"{where}: {doubt}"
        for name in (providers := stage.get("providers") or Manifest()):
            # A file that cases extend also provides for resources that only some of them get.
            is_own = is_whole and providers.file == str(case.path)
            if doubt := names.doubt(name, is_glob=True, may_be_made=not is_own):
                yield f"{providers.where(name)}: {doubt}"
    for stage, run in zip(case.stages, runs, strict=False):
        if expect := stage.get("expect"):
            yield from _impossible_fields(case.scenario.catalog, expect, run)


def _impossible_fields(schemas: Catalog, expect: Manifest, run: Ending) -> Iterator[str]:
    """The nulls at paths that the kind's schema lacks, which would always hold."""
    wanted: list[tuple[tuple[str, ...], Any, Any]] = [(("xr",), expect.get("xr"), run.xr)]
    for name, each in (expect.get("resources") or {}).items():
        wanted.append((("resources", name), each, run.resources.get(name)))
    for place, expected, found in wanted:
        for path in diff.absences(expected) if found else ():
            validator = schemas.validator(found["apiVersion"], found["kind"])
            if problem := validator and validator.check_path(path):
                yield (
                    f"{expect.where(*place, *path)}: {format_path(path)} is always absent, since"
                    f" the schema of {found['kind']} has no such field; {problem.remedy}"
                )


def _named(expect: Manifest) -> Iterator[tuple[str, Position]]:
    """Each resource name in an `expect`, with the place where it is written."""
    for key in "resources", "absent", "order", "deleted", "deletionOrder", "left":
        for name in expect.get(key) or ():
            yield name, expect.where(key, name)


class _Names:
    def __init__(self, runs: Sequence[Ending]) -> None:
        self._runs, self._rendered = runs, runs[-1].known

    def doubt(self, path: str, *, is_glob: bool = False, may_be_made: bool = True) -> str | None:
        """Why a path is taken for a mistake, if it is.

        Unless it `may_be_made` by code for another XR, it must be rendered or be written out.
        """
        if any(matches(each, path) if is_glob else each == path for each in self._rendered):
            return None
        above, _, name = path.rpartition("/")
        name = name if above in self._rendered else path
        if name in self._written or (is_glob and any(matches(it, name) for it in self._forms)):
            return None
        if may_be_made and (is_glob or not re.search(r"[*?[]", name)) and self._could_be_made(name):
            return None
        near = (each for each in self._written if is_slip(path, each) and each.islower())
        advice: str = did_you_mean(path, [*self._rendered, *near])
        if not advice and may_be_made:
            advice = "; if only another XR gets it, start from that XR and change it under `then`"
        return f'no template composes a resource named "{path}"{advice}'

    def _could_be_made(self, name: str) -> bool:
        known = {*(path.rpartition("/")[2] for path in self._rendered), *self._written}
        stem = re.split("[._-]", name)[0]
        kin = _words([*self._rendered, *(each for each in known if each.startswith(stem))])
        new = _words([name]) - _words(known | self._forms)
        if any(is_slip(word, other) for word in new for other in kin):
            return False
        if name != name.strip("._-") or _letters(name) in map(_letters, known - {name}):
            return False
        return any(self._fits(name, form) for form in self._forms)

    def _fits(self, name: str, form: str) -> bool:
        """A form such as {}-{} would fit anything, so it takes only strings that are there."""
        parts = form.split(HOLE)
        hole = ".*" if _has_letters(form) else f"({'|'.join(map(re.escape, self._written))})"
        return name != "".join(parts) and bool(re.fullmatch(hole.join(map(re.escape, parts)), name))

    @cached_property
    def _written(self) -> set[str]:
        return {form for form in self._forms if form and HOLE not in form}

    @cached_property
    def _forms(self) -> set[str]:
        found = {
            each
            for run in self._runs
            for answers in (run.answers, *run.beneath.values())
            for answer in answers
            for path, content in answer.outcome.trace.files.items()
            if places.is_users(path)
            for each in _strings(ytt_file(path, content))
        }
        forms = set()
        for form, role in found:
            if role in _NAMING or role.endswith(_NAME):
                forms.add(form)
            elif role.endswith("/previously"):
                forms.update(map(str.strip, form.split(",")))
            elif form.endswith(_NAME) and role != KEY:
                forms.add(HOLE)  # The annotation's key is in a variable.
        if forms and all(map(_has_letters, forms)):
            return forms
        # A string may hold JSON, as a file that a template reads does.
        texts = [form for form, _ in found] + [json.dumps(run.xr.get("spec")) for run in self._runs]
        return forms.union(texts, *map(_QUOTED.findall, texts))


def _has_letters(form: str) -> bool:
    return any(map(str.isalpha, form))


def _words(texts: Iterable[str]) -> set[str]:
    """Shorter ones, such as the zones a and b, are all one slip apart."""
    return {word for text in texts for word in re.findall("[A-Za-z]{3,}", text)}


def _letters(text: str) -> str:
    """What is left of a name without its separators, its capitals and its doubled letters."""
    return re.sub(r"([a-z])\1+", r"\1", re.sub("[._-]", "", text).lower())
