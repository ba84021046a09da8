"""Holds the state that a simulation reached to a case's `expect` and to its snapshot."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from function import ytt
from function.compose.observed.marks import NAME, USAGE
from function.kube.fieldpath import format_path, lookup
from function.local import places
from function.local.composed import RESOURCE_NAME
from function.local.pipeline import Answer
from function.local.reconcile import traced
from function.local.simulation.wiring import Deletion
from function.manifests.reader import field
from function.testing import diff
from function.testing.diff import FieldPath, Line, Piece, by_title
from function.testing.model import Expect
from function.testing.running import Ending
from function.wording import did_you_mean


class Reached:
    """Each method gives the lines of a report, or none if what it is given holds."""

    def __init__(self, ending: Ending) -> None:
        self.ending, self.origins = ending, Origins(ending.answers, ending.beneath)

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
                yield _title(f'resource "{name}" should be absent', self.origins.of_resource(name))
        yield from self.fields("the XR", None, expect.xr, self.ending.xr, subset=True)
        details = {k: v.decode(errors="replace") for k, v in self.ending.connection_details.items()}
        for path, wanted, found, advice in diff.compare(
            expect.connectionDetails, details, subset=True
        ):
            yield _title(f"the XR's connection detail {format_path(path)}")
            yield from diff.show(wanted, found, advice)
        if expect.ready not in (None, self.ending.ready):
            yield _title("the XR's readiness")
            yield from diff.show(expect.ready, self.ending.ready, self._why_unready())
        yield from self._order(expect.order)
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
            key = field(new, "metadata", "annotations", RESOURCE_NAME) or ""
            name = None if new is documents[0] else names.get(key, key)
            if old is None:
                yield _title(f"{title} is not in {source}", self.origins.of_resource(name or ""))
            else:
                yield from self.fields(title, name, old, new, subset=False)

    def fields(
        self, title: str, name: str | None, wanted: Any, got: Any, *, subset: bool
    ) -> Iterator[Line]:
        for path, expected, found, advice in diff.compare(wanted, got, subset=subset):
            if name is None:
                place = self.origins.of_xr(self.ending.xr, path)
            else:
                place = self.origins.of_resource(name, path)
            yield _title(f"{title}: {format_path(path)}", place)
            yield from diff.show(expected, found, advice)

    def _missing(self, name: str) -> Line:
        path, _, own = name.rpartition("/")
        found = [(each, name) for each in traced(self.ending.answers).values()]
        found += ((each, own) for each in traced(self.ending.beneath.get(path, ())).values())
        why = next((each.waits for each, wanted in found if each.name == wanted), "")
        if not why and name in self.ending.deleted:
            why = "was deleted"
        elif not why:
            others = () if name in self.ending.known else self.ending.known
            why = f"is not rendered{did_you_mean(name, others)}"
        return _title(f'resource "{name}" does not exist: it {why}', self.origins.of_resource(name))

    def _why_unready(self) -> str:
        conditions = field(self.ending.xr, "status", "conditions") or ()
        messages = {each.get("type"): each.get("message") for each in conditions}
        message = messages.get("ResourcesWaiting") or messages.get("Ready")
        return f" ({message})" if message else ""

    def _order(self, names: Sequence[str]) -> Iterator[Line]:
        created = self.ending.created
        for name in names:
            if name in self.ending.resources and name not in created:
                yield _title(f'order: resource "{name}" was observed from the start, not created')
            elif name not in created:
                yield self._missing(name)
        for first, second in pairwise(name for name in names if name in created):
            if created[first] >= created[second]:
                yield _title(
                    f'order: "{first}" before "{second}"', self.origins.of_resource(second)
                )
                yield [Piece(f"  expected: {first} is created in an earlier round", "left")]
                rounds = f"{first} in round {created[first]}, {second} in round {created[second]}"
                yield [Piece(f"  got:      {rounds}", "right")]

    def _deletion_order(self, deletion: Deletion, names: Sequence[str]) -> Iterator[Line]:
        gone = deletion.deleted
        for name in (name for name in names if name not in gone):
            why = "is left" if name in deletion.left else "is not there to be deleted"
            yield _title(f'deletionOrder: resource "{name}" {why}')
        for first, second in pairwise(name for name in names if name in gone):
            if not deletion.precedes(first, second):
                place = self.origins.of_resource(second)
                yield _title(f'deletionOrder: "{first}" before "{second}"', place)
                yield [Piece(f"  expected: {first} is gone before {second} is deleted", "left")]
                yield [Piece(f"  got:      no Usage makes {second} wait for that", "right")]


def _same_names(title: str, names: Iterable[str], found: Iterable[str]) -> Iterator[Line]:
    """The Usages that the function composes count only where a case names one."""
    expected = sorted(set(names))
    has_usages = any(USAGE in name for name in expected)
    got = sorted({name for name in found if has_usages or USAGE not in name})
    if expected != got:
        yield _title(title)
        yield from diff.show(expected, got)


def _title(text: str, place: str = "") -> Line:
    return [Piece(text, "title"), Piece(f" ({place})" if place else "")]


class Origins:
    """Of the documents that one reconcile rendered. Each method gives `file:line`, or nothing."""

    def __init__(self, answers: Sequence[Answer], beneath: Mapping[str, Sequence[Answer]]) -> None:
        """`beneath` has the last reconcile of each composed XR, by its path."""
        self._answers = answers
        self._beneath = beneath

    def of_resource(self, name: str, path: FieldPath = ()) -> str:
        """The last step to write the field has it. A provider, not a template, writes a status."""
        for answer, document in self._documents():
            data = ytt.to_plain(document.tree)
            if field(data, "metadata", "annotations", NAME) == name:
                if path[:1] == ("data",) and lookup(data, ("stringData", *map(str, path[1:]))):
                    path = ("stringData", *path[1:])
                if place := self._place(answer, document, path):
                    return place
        above = [each for each in self._beneath if name.startswith(f"{each}/")]
        if xr := max(above, key=len, default=None):
            return Origins(self._beneath[xr], {}).of_resource(name[len(xr) + 1 :], path)
        return ""

    def of_xr(self, xr: Any, path: FieldPath) -> str:
        """Several documents may write the status, so the one that has most of the path wins."""
        found = []
        for answer, document in self._documents():
            data = ytt.to_plain(document.tree)
            is_xr = all(field(data, key) == xr[key] for key in ("apiVersion", "kind"))
            if is_xr and not field(data, "metadata", "annotations", NAME):
                keys = list(map(str, path))
                depth = sum(lookup(data, keys[: n + 1]) is not None for n in range(len(keys)))
                found.append((depth, self._place(answer, document, path)))
        depth, place = max(found, key=lambda each: each[0], default=(0, ""))
        return place if depth and path[0] == "status" and path[1:2] != ("conditions",) else ""

    def _documents(self) -> Iterator[tuple[Answer, Any]]:
        for answer in reversed(self._answers):
            for document in reversed(answer.outcome.trace.documents):
                yield answer, document

    def _place(self, answer: Answer, document: Any, path: FieldPath) -> str:
        file, line = (
            document.position(path)
            if isinstance(document, ytt.Document)
            else (document.file, document.line)
        )
        if not line:
            return ""
        written = places.find(answer.step, answer.mounts, file) or places.Written(file)
        return str(written.at(line))
