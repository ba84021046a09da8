"""What one task of a check found, in a form that can leave its process and be added up."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from function.compose import Finding
from function.errors import Position, Problem
from function.local import places
from function.local.pipeline import Fatal
from function.manifests.reader import Manifest

Key = tuple[str, int, str]
"""An XR's real file and its line, and the name of a Composition."""


class Lender(NamedTuple):
    """A case that runs a sample, and so knows what that needs. The least is the best."""

    expects_error: bool
    is_partial: bool
    path: Path


@dataclass
class Result:
    problems: dict[Problem, Problem] = field(default_factory=dict)
    """By their gist, which leaves out the XR and the resource in which each showed."""

    latent: list[Problem] = field(default_factory=list)
    """Those of a Composition that any run of it would report, and better."""

    unchecked: list[Problem] = field(default_factory=list)

    kinds: set[str] = field(default_factory=set)
    """Those that had no schema."""

    rules: set[str] = field(default_factory=set)
    """The CEL rules that could not be evaluated."""

    ran: set[str] = field(default_factory=set)
    """The names of Compositions."""

    fed: set[str] = field(default_factory=set)
    """Those of them to which a case gave an environment."""

    lenders: dict[Key, Lender] = field(default_factory=dict)

    def add(self, *problems: Problem, gist: str | None = None) -> None:
        """Of like ones the shortest stays: beneath another XR, a message only gets longer."""
        for problem in problems:
            key = problem._replace(message=gist or problem.message)
            known = self.problems.get(key, problem)
            self.problems[key] = min(known, problem, key=lambda each: len(each.message))

    def add_findings(self, findings: Iterable[Finding], *about: Manifest) -> None:
        """The last object is blamed for one whose line is in no file here."""
        for finding in findings:
            where, text = finding.place or Position(finding.file, finding.line), finding.text
            if not finding.place and finding.file not in (each.file for each in about):
                where, text = about[-1].where(), f"{where}: {text}" if finding.file else text
            gist = f"{finding.gist or finding.message}; {finding.remedy}"
            self.add(Problem.at(where, text, finding.name), gist=gist)

    def add_fatal(self, fatal: Fatal, xr: Manifest) -> None:
        self.add(Problem.at(*_placed(fatal, xr), "fatal"), gist=fatal.reason)

    def update(self, other: Result) -> None:
        for gist, problem in other.problems.items():
            self.add(problem, gist=gist.message)
        self.unchecked += other.unchecked
        self.kinds |= other.kinds
        self.rules |= other.rules
        self.ran |= other.ran
        self.fed |= other.fed
        for key, lender in other.lenders.items():
            self.lenders[key] = min(lender, self.lenders.get(key, lender))

    def distinct(self) -> list[Problem]:
        """In the order of their places."""
        return sorted(self.problems.values())


def _placed(fatal: Fatal, xr: Manifest) -> tuple[Position, str]:
    """At the template's line if it names one, and else at the XR's values or at the step."""
    step, mounts = fatal.step, fatal.answers[-1].mounts if fatal.answers else ()
    if not (step and step.input) or fatal.refuses_values:
        return xr.where(), fatal.message
    where, text = step.input.where(), "\n".join([fatal.reason, *fatal.hints])
    for file, line in fatal.causes[0].places:
        if written := places.find(step, mounts, file):
            where, text = written.at(line), text.removeprefix(f"{Position(file, line)}: ")
            break
    return where, f"{text}\nwith the XR at {xr.where()}"
