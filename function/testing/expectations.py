"""Holds the state that a simulation reached to a case's `error`, its `expect` and its snapshot."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from function import ytt
from function.compose.observed.marks import NAME, USAGE
from function.kube.fieldpath import format_path, lookup
from function.local import places
from function.local.composed import key_of
from function.local.pipeline import Answer, Fatal
from function.local.reconcile import traced
from function.local.simulation import Simulation
from function.local.simulation.wiring import Deletion
from function.manifests.reader import field
from function.testing import diff
from function.testing.diff import FieldPath, Line, by_title
from function.testing.model import Expect
from function.testing.running import Ending
from function.wording import did_you_mean
from function.ytt.explain import quoted_source


def error_mismatch(wanted: str | None, got: Fatal | None) -> str | None:
    """Why a result is not what a case's `error` asks for. Without `error`, `wanted` is None.

    A message quotes the template's lines, and a line such as `x.sise or fail("size is required")`
    holds the text of an error that did not happen. So text that is only quoted is no match.
    """
    if wanted is None:
        return got.message if got else None
    if got is None:
        return (
            "expected an error, but the render succeeded; if it should, remove the case's `error`"
        )
    if not (words := wanted.split()):
        return f"`error` is empty\n{got.message}"
    ask = f"expected an error that holds: {' '.join(words)}"
    pattern = r"\s+".join(map(re.escape, words))
    if found := list(re.finditer(f"(?=({pattern}))", got.reason)):
        quoted = quoted_source(got.reason)
        own = (word for word in re.finditer(r"\S+", got.reason) if word.start() not in quoted)
        said = {at for word in own for at in range(*word.span())}
        if any(said.intersection(range(*each.span(1))) for each in found):
            return None
        ask += "\nbut that text is only in a line of the template that this error quotes:"
    return f"{ask}\n{got.message}"


class Reached:
    """Each method gives the lines of a report, or none if what it is given holds."""

    def __init__(self, ending: Ending) -> None:
        self.ending = ending

    def against(self, expect: Expect) -> Iterator[Line]:
        live = self.ending.resources
        for name, wanted in expect.resources.items():
            if wanted is not None and name in live:
                yield from self.fields(f'resource "{name}"', name, wanted, live[name], subset=True)
            elif wanted is not None:
                yield self._missing(name)
        nulls = [name for name, wanted in expect.resources.items() if wanted is None]
        for name in (*expect.absent, *nulls):
            if name in live:
                yield _title(f'resource "{name}" should be absent', self._origin(name))
        yield from self.fields("the XR", None, expect.xr, self.ending.xr, subset=True)
        if self.ending.simulation:
            yield from self._life(self.ending.simulation, expect)

    def _life(self, simulation: Simulation, expect: Expect) -> Iterator[Line]:
        details = {k: v.decode(errors="replace") for k, v in simulation.connection_details.items()}
        for path, lines in diff.compare(expect.connectionDetails, details, subset=True):
            yield _title(f"the XR's connection detail {format_path(path)}")
            yield from lines
        ready = simulation.ready and not self.ending.deletion
        if expect.ready not in (None, ready):
            yield _title("the XR's readiness")
            yield from diff.show(expect.ready, ready, self._why_unready())
        yield from self._order(simulation.created, expect.order)
        if expect.deleted is not None:
            yield from _same_names("the deleted resources", expect.deleted, self.ending.deleted)
        if deletion := self.ending.deletion:
            yield from self._deletion_order(deletion, expect.deletionOrder)
            if expect.left is not None:
                yield from _same_names("the resources that are left", expect.left, deletion.left)

    def against_snapshot(
        self,
        snapshot: Sequence[Mapping[str, Any]],
        documents: Sequence[Mapping[str, Any]],
        source: str = "the snapshot",
    ) -> Iterator[Line]:
        before, after = by_title(snapshot), by_title(documents)
        names = {key: each.name for key, each in traced(self.ending.answers).items()}
        for title in before | after:
            old, new = before.get(title), after.get(title)
            if new is None:
                yield _title(f"{title} is in {source}, but was not rendered")
                continue
            key = key_of(new)
            name = None if new is documents[0] else names.get(key, key)
            if old is None:
                yield _title(f"{title} is not in {source}", self._origin(name or ""))
            else:
                yield from self.fields(title, name, old, new, subset=False)

    def fields(
        self, title: str, name: str | None, wanted: Any, got: Any, *, subset: bool
    ) -> Iterator[Line]:
        for path, lines in diff.compare(wanted, got, subset=subset):
            place = self._origin_in_xr(path) if name is None else self._origin(name, path)
            yield _title(f"{title}: {format_path(path)}", place)
            yield from lines

    def _missing(self, name: str) -> Line:
        found = ((it, own) for answers, own in self._homes(name) for it in traced(answers).values())
        why = next((each.waits for each, own in found if each.name == own), "")
        if not why and name in self.ending.deleted:
            why = "was deleted"
        elif not why:
            others = () if name in self.ending.known else self.ending.known
            why = f"is not rendered{did_you_mean(name, others)}"
        return _title(f'resource "{name}" does not exist: it {why}', self._origin(name))

    def _why_unready(self) -> str:
        conditions = field(self.ending.xr, "status", "conditions") or ()
        messages = {each.get("type"): each.get("message") for each in conditions}
        message = messages.get("ResourcesWaiting") or messages.get("Ready")
        return f" ({message})" if message else ""

    def _order(self, created: Mapping[str, int], names: Sequence[str]) -> Iterator[Line]:
        for name in names:
            if name in self.ending.resources and name not in created:
                yield _title(f'order: resource "{name}" was observed from the start, not created')
            elif name not in created:
                yield self._missing(name)
        for first, second in pairwise(name for name in names if name in created):
            if created[first] >= created[second]:
                yield _title(f'order: "{first}" before "{second}"', self._origin(second))
                yield diff.expected_line(f"{first} is created in an earlier round")
                rounds = f"{first} in round {created[first]}, {second} in round {created[second]}"
                yield diff.got_line(rounds)

    def _deletion_order(self, deletion: Deletion, names: Sequence[str]) -> Iterator[Line]:
        gone = deletion.deleted
        for name in (name for name in names if name not in gone):
            why = "is left" if name in deletion.left else "is not there to be deleted"
            yield _title(f'deletionOrder: resource "{name}" {why}')
        for first, second in pairwise(name for name in names if name in gone):
            if not deletion.precedes(first, second):
                yield _title(f'deletionOrder: "{first}" before "{second}"', self._origin(second))
                yield diff.expected_line(f"{first} is gone before {second} is deleted")
                yield diff.got_line(f"no Usage makes {second} wait for that")

    def _homes(self, name: str) -> Iterator[tuple[Sequence[Answer], str]]:
        """The last reconciles that may have rendered a resource, each with its name for that."""
        yield self.ending.answers, name
        above = [each for each in self.ending.beneath if name.startswith(f"{each}/")]
        if xr := max(above, key=len, default=None):
            yield self.ending.beneath[xr], name[len(xr) + 1 :]

    def _origin(self, name: str, path: FieldPath = ()) -> str:
        """The last step to write the field has it. A provider, not a template, writes a status."""
        for answers, own in self._homes(name):
            for answer, document, data in _documents(answers):
                if field(data, "metadata", "annotations", NAME) == own:
                    if path[:1] == ("data",) and lookup(data, ("stringData", *map(str, path[1:]))):
                        path = ("stringData", *path[1:])
                    if place := _place(answer, document, path):
                        return place
        return ""

    def _origin_in_xr(self, path: FieldPath) -> str:
        """Several documents may write the status, so the one that has most of the path wins."""
        found = []
        for answer, document, data in _documents(self.ending.answers):
            is_xr = all(field(data, key) == self.ending.xr[key] for key in ("apiVersion", "kind"))
            if is_xr and not field(data, "metadata", "annotations", NAME):
                keys = list(map(str, path))
                depth = sum(lookup(data, keys[: n + 1]) is not None for n in range(len(keys)))
                found.append((depth, _place(answer, document, path)))
        depth, place = max(found, key=lambda each: each[0], default=(0, ""))
        return place if depth and path[0] == "status" and path[1:2] != ("conditions",) else ""


def _same_names(title: str, names: Iterable[str], found: Iterable[str]) -> Iterator[Line]:
    """The Usages that the function composes count only where a case names one."""
    expected = sorted(set(names))
    has_usages = any(USAGE in name for name in expected)
    got = sorted({name for name in found if has_usages or USAGE not in name})
    if expected != got:
        yield _title(title)
        yield from diff.show(expected, got)


def _title(text: str, place: str = "") -> Line:
    return Line(text, "title", f" ({place})" if place else "")


def _documents(answers: Sequence[Answer]) -> Iterator[tuple[Answer, Any, Any]]:
    """What the steps rendered, from the last on, each also as plain data."""
    for answer in reversed(answers):
        for document in reversed(answer.outcome.trace.documents):
            yield answer, document, ytt.to_plain(document.tree)


def _place(answer: Answer, document: Any, path: FieldPath) -> str:
    """The `file:line` of a field, or nothing."""
    file, line = (
        document.position(path)
        if isinstance(document, ytt.Document)
        else (document.file, document.line)
    )
    if not line:
        return ""
    written = places.find(answer.step, answer.mounts, file) or places.Written(file)
    return str(written.at(line))
