"""Adds up the lines and branches that cases ran, by the local file in which each is written."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from function.compose import Inspection, Outcome
from function.compose.config import Mounts
from function.compose.protocol import wire
from function.local import places
from function.local.compositions import Step
from function.local.pipeline import Inspected
from function.local.places import Written
from function.ytt.coverage import Coverage, Point


class Share(NamedTuple):
    ran: int
    total: int

    @staticmethod
    def of(counts: Iterable[int]) -> Share:
        reached = [count > 0 for count in counts]
        return Share(sum(reached), len(reached))

    @property
    def rate(self) -> float:
        return self.ran / self.total if self.total else 1.0

    @property
    def percent(self) -> str:
        """Rounded down, so that only the whole is 100%."""
        return f"{1000 * self.ran // self.total / 10 if self.total else 100:.1f}%"


@dataclass
class File:
    """How often each line ran, and each outcome of each condition."""

    lines: Counter[int] = field(default_factory=Counter)
    branches: Counter[Point] = field(default_factory=Counter)

    def missed(self) -> list[str]:
        """Ranges of lines that never ran, and conditions that ran but went only one way."""
        found = []
        for ran, run in groupby(sorted(self.lines), lambda line: self.lines[line] > 0):
            first, *rest = run
            if not ran:
                found.append((first, f"{first}-{rest[-1]}" if rest else str(first)))
        for point, count in self.branches.items():
            if not count and self.lines[point.line]:
                found.append((point.line, f"{point.line} never {str(point.outcome).lower()}"))
        return [text for _, text in sorted(set(found))]


class Tally:
    """The coverage of a whole run of cases."""

    def __init__(self) -> None:
        self.coverage = Coverage()
        self.files: defaultdict[str, File] = defaultdict(File)

    def counting(self, runner: Inspected, steps: Sequence[Step], mounts: Mounts) -> Inspected:
        """A runner that credits what each call ran to the step whose input it was given."""

        def run(request: bytes, asked: Inspection) -> Outcome:
            self.coverage.take()
            outcome = runner(request, asked)
            given = wire.Request.FromString(request).input
            for counted in self.coverage.take() if asked.trace else ():
                if places.is_users(counted.path):
                    for place in _places(steps, given, mounts, counted.path):
                        self._add(place, counted.counts)
            return outcome

        return run

    def _add(self, place: Written, counts: Mapping[Point, int]) -> None:
        file = self.files[_name(place.file)]
        for point, count in counts.items():
            line = point.line + place.offset
            if point.condition:
                file.branches[point._replace(line=line)] += count
            # A condition may stand on a later line of its statement, which then counts as a line.
            if not point.condition or Point(point.line) not in counts:
                file.lines[line] += count


def shares(files: Iterable[File]) -> tuple[Share, Share, Share]:
    """Of the lines, of the branches, and of both together."""
    files = list(files)
    lines = [count for file in files for count in file.lines.values()]
    branches = [count for file in files for count in file.branches.values()]
    return Share.of(lines), Share.of(branches), Share.of(lines + branches)


def table(files: Mapping[str, File]) -> Iterator[str]:
    rows = [("Template", "Lines", "Branches", "Covered", "Missed")]
    groups = [(name, [file], ", ".join(file.missed())) for name, file in sorted(files.items())]
    for name, group, missed in (*groups, ("Total", list(files.values()), "")):
        lines, branches, both = shares(group)
        rows.append((name, "{}/{}".format(*lines), "{}/{}".format(*branches), both.percent, missed))
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    for name, *numbers, missed in rows:
        cells = [name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), missed]
        yield "  ".join(cells).rstrip()


def _places(steps: Sequence[Step], given: bytes, mounts: Mounts, path: str) -> set[Written]:
    """Steps with equal inputs cannot be told apart, so they share the credit."""
    return {
        places.find(step, mounts, path) or Written(f"{_name(step.input.file)}#{step.step}/{path}")
        for step in steps
        if step.input is not None and step.input_struct == given
    }


def _name(file: str) -> str:
    """One name for a file, by whatever path each case reached it."""
    return os.path.relpath(os.path.realpath(file)) if os.path.exists(file) else file
