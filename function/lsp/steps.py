"""Runs a pipeline as the commands would, and reports after each stage.

The files are read, then rendered once, and last, unless the user types on, simulated to the end.
No step is given a registry, another function or the operator's overrides.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from function.compose import Cause, ComposeError, Composer, Config, Finding, Inspection, Outcome
from function.compose.artifacts import NOTHING, NotFetched
from function.compose.config import Workspace
from function.compose.protocol import wire
from function.compose.protocol.request import Request
from function.compose.redaction import secrets_in
from function.compose.sources.catalog import local_directory
from function.compose.step.input import parse_input
from function.errors import Position
from function.kube.definitions import XRD
from function.kube.objects import field
from function.local import findings, places
from function.local.compositions import OPERATIONS, Step
from function.local.pipeline import Fatal, Functions
from function.local.scenario import Scenario
from function.local.simulation import simulate
from function.lsp import limits, problems, targets
from function.lsp.rendering import PROBES, Directory, bounded, workspace
from function.lsp.reports import Problem, Report, Resource, catalog
from function.lsp.targets import Pipeline
from function.lsp.text import Documents, Home
from function.manifests.reader import Manifest, located_copy
from function.manifests.shapes import written_steps
from function.plan.masking import secret_values
from function.project import Pair, scenarios, settings
from function.project.pairing import Apis

_PAUSE = 0.3
"""The seconds without an edit after which a simulation starts."""


class Steps:
    """A Composition's or an Operation's."""

    def __init__(
        self, report: Report, documents: Documents, target: Pipeline, chosen: str | None
    ) -> None:
        self._report, self._documents, self._owner = report, documents, target.owner
        self._directories: dict[str, Directory] = {}
        self._request = b""
        self._report.samples = list(target.samples)
        first = next(iter(target.samples), "")
        self._report.sample = chosen if chosen and chosen in target.samples else first
        self._scenario = self._filled(target, target.samples.get(self._report.sample))
        self._workspace = replace(workspace(documents), mounts=self._scenario.mounts)
        asked = Inspection(trace=True, findings=True, schemas=self._scenario.catalog)
        self._functions = Functions(
            partial(self._call, Composer(Config(), self._workspace)),
            asked,
            stand_ins=partial(self._call, Composer(Config(), Workspace(guards=False))),
            mounts=self._scenario.mounts,
        )

    def stages(self) -> Iterator[Report]:
        report, steps = self._report, self._scenario.subject.steps
        is_whole = False not in [self._read(step) for step in steps if step.is_ytt]
        yield replace(report, problems=[])
        found = list(self._reconcile()) if is_whole else []
        is_sound = is_whole and all(unit.rendered is not None for unit in report.units.values())
        for directory in self._directories.values():
            if directory.unit.rendered is None or not report.sample:
                report.problems += directory.without_running()
        # With no sample, a made-up XR gave some values, but its errors say nothing.
        report.problems += found if report.sample else ()
        if is_sound and report.sample and not self._scenario.subject.is_operation:
            yield replace(report, stage="rendered")
            if limits.is_outdated(_PAUSE):
                raise limits.Outdated
            try:
                report.problems += self._simulate()
            except limits.Stopped as error:
                report.problems += self._stopped(error)
        yield replace(report, stage="whole")

    def _filled(self, target: Pipeline, given: Scenario | None) -> Scenario:
        project, fresh = target.project, partial(targets.fresh, documents=self._documents)
        run = scenarios.to_the_end(given) if given else Scenario(xr=[targets.bare_xr(self._owner)])
        among = (each for each in run.compositions if each["kind"] == XRD)
        xrds = list(map(fresh, [*run.xrd, *among, *project.xrds]))
        schemas = list(run.schemas)  # type: ignore[arg-type]
        paths = [it for it in schemas if isinstance(it, Path)] + project.schema_paths
        written = xrds + [it for it in schemas if not isinstance(it, Path)]
        self._report.schemas = tuple(paths), json.dumps(written)
        mounts = project.mounts(self._owner, given=run.mounts)
        xrd = Apis(xrds, ()).xrd(self._owner)
        blanks = list(_blank_credentials(self._owner))
        self._lacks_credentials = bool(blanks and not run.function_credentials)
        is_operation = self._owner["kind"] in OPERATIONS
        return replace(
            run,
            # Copies, since a run fills in its XRD's defaults, and those may be edited.
            xr=[Pair(located_copy(fresh(each)), self._owner, xrd).xr for each in run.xr],
            composition=[self._owner],
            operation=[self._owner] if is_operation else None,
            xrd=(),
            compositions=[xrd] if xrd else [],
            required_resources=run.required_resources or project.environment,
            function_credentials=run.function_credentials or blanks,
            schemas=catalog(*self._report.schemas),
            mounts=tuple(mounts.items()),
        )

    def _read(self, step: Step) -> bool:
        where = step.input.where() if step.input else step.where
        blamed = problems.at_place(where, Cause(""), self._documents) if self._owner.file else None
        try:
            files = local_directory(parse_input(step.input_struct), self._workspace).files
        except ComposeError as error:
            if blamed and step.input:
                self._report.problems += self._unread(step.input, error, blamed)
            # Templates in the environment can still be run.
            return bool(field(step.input, "source") == "Environment")
        homes = {path: self._home(step, path) for path in files}
        otherwise = blamed.span if blamed else self._documents[self._report.files[0]].whole.whole(0)
        self._directories[step.step] = Directory(files, homes, self._documents, otherwise)
        unit = self._report.units[step.step] = self._directories[step.step].unit
        unit.schema = unit.schema or self._xr_schema()
        return True

    def _unread(self, given: Manifest, error: ComposeError, blamed: Problem) -> Iterator[Problem]:
        """A step whose templates are not on this machine has no mistake for that."""
        mounts = self._scenario.mounts
        if isinstance(error, NotFetched) or places.missing_folders(given, mounts):
            text = "this step's templates are not on this machine, so nothing is rendered"
            text += f"; name their folder under mounts in {settings.NAME}"
            yield blamed._replace(message=text, severity="Information")
        elif given.get("source") != "Environment":
            cause = Cause(str(error), advice=error.advice)
            yield problems.at_place(given.where(*error.field), cause, self._documents)

    def _home(self, step: Step, path: str) -> Home | None:
        if not places.is_users(path):
            return None
        mounts = self._scenario.mounts
        if not (written := places.find(step, mounts, path, self._documents.texts)):
            return None
        document = self._documents[file := os.path.realpath(written.file)]
        if not written.offset:
            return file, ""
        return next((it.home for it in document.templates if it.first == written.offset), None)

    def _xr_schema(self) -> Any:
        xr = self._scenario.subject.resource
        definition = self._scenario.definition(xr)
        if definition and isinstance(xrd := definition.document, Manifest):
            self._report.xrd = xrd.file, xrd.line, xr["apiVersion"].rpartition("/")[2]
        return definition and field(definition.schema(xr["apiVersion"]), "properties", "spec")

    def _call(self, composer: Composer, request: bytes, asked: Inspection) -> Outcome:
        self._request = request
        with bounded():
            outcome = composer.run(request, NOTHING, asked)
        both = wire.Request.FromString(request)
        both.desired.MergeFrom(wire.Response.FromString(outcome.response).desired)
        self._report.secrets.update(secrets_in(Request(both.SerializeToString())))
        return outcome

    def _reconcile(self) -> Iterator[Problem]:
        scenario, units = self._scenario, self._report.units
        turn = scenario.first_turn()

        def listen(step: Step, _: Outcome | None) -> None:
            if step.step in units:
                units[step.step].seen = PROBES.take()

        of_xr = scenario.refusals(scenario.subject.resource, None) if self._scenario.xr else []
        yield from (self._finding(each) for each in of_xr)
        try:
            answers = turn.reconcile(self._functions, listen).answers
        except Fatal as fatal:
            answers = list(fatal.answers)
            yield from self._fatal(fatal)
        except limits.Stopped as error:
            yield from self._stopped(error)
            return
        for answer in answers:
            if unit := units.get(answer.step.step):
                unit.reads.update(answer.outcome.trace.reads)
            if unit and answer.outcome.label != "fatal":
                unit.rendered = [(it.file, it.data) for it in answer.outcome.trace.documents]
                self._report.secrets.update(secret_values([data for _, data in unit.rendered]))
                unit.resources = _resources(answer.outcome)
        yield from map(self._finding, findings.of_steps(answers))

    def _simulate(self) -> list[Problem]:
        """What only shows once resources exist."""
        done, units = simulate(self._scenario, self._functions), self._report.units
        for answer in (answer for each in done.rounds for answer in each.result.answers):
            if unit := units.get(answer.step.step):
                unit.reads.update(answer.outcome.trace.reads)
                unit.resources = _resources(answer.outcome) | (unit.resources or {})
        found = [
            *map(self._finding, done.findings),
            *(self._fatal(done.fatal) if done.fatal else ()),
        ]

        def listen(step: Step, _: Outcome | None) -> None:
            if step.step in units:
                units[step.step].later = PROBES.take()

        with suppress(Fatal):
            turn = self._scenario.first_turn()._replace(state=done.state)
            turn.reconcile(self._functions, listen)
        return found

    def _stopped(self, error: limits.Stopped) -> Iterator[Problem]:
        """In the step that got the last request."""
        given = wire.Request.FromString(self._request).input
        for step in self._scenario.subject.steps:
            if step.input_struct == given and step.step in self._directories:
                yield self._directories[step.step].stopped(error)

    def _finding(self, finding: Finding) -> Problem:
        """Several steps may have a template of its name, and `place` tells which it is in."""
        for directory in self._directories.values():
            if template := directory.template(finding.file):
                file, line = finding.place or ("", 0)
                here = template.home[0], template.first + finding.line
                if not file or here == (os.path.realpath(file), line):
                    return directory.finding(finding)
        is_local = os.path.isabs(finding.file)  # as the XR's file is
        where = Position(finding.file, finding.line) if is_local else self._owner.where()
        problem = problems.at_place(where, finding.cause, self._documents)
        return problem._replace(severity="Warning")

    def _fatal(self, fatal: Fatal) -> Iterator[Problem]:
        """With no step it is in the first that has a template of the name, or else in the first."""
        names = [fatal.step.step] if fatal.step else list(self._directories)
        own = filter(None, map(self._directories.get, names))
        file, _ = next(iter(fatal.causes[0].places), ("", 0))
        directory = min(own, key=lambda each: file not in each.files, default=None)
        if directory and fatal.refuses_values and self._scenario.xr:
            yield from directory.invalid_values(fatal.causes, self._scenario.xr[0])
        elif directory:
            reads = fatal.answers[-1].outcome.trace.reads if fatal.answers else ()
            is_guess = self._lacks_credentials and any(it.section == "credentials" for it in reads)
            for cause in fatal.causes:
                text = "\n".join(filter(None, (cause.text, fatal.advice)))
                for each in directory.error(
                    cause._replace(text=text, gist=cause.gist or cause.text)
                ):
                    yield problems.guess(each, "credentials") if is_guess else each
        else:
            blamed = (fatal.step and fatal.step.input) or self._owner
            yield problems.at_place(blamed.where(), Cause(fatal.reason), self._documents)


def _blank_credentials(owner: Manifest) -> Iterator[Manifest]:
    for step in written_steps(owner):
        listed = field(step, "credentials")
        for each in listed if isinstance(listed, list) else ():
            secret = {"apiVersion": "v1", "kind": "Secret", "metadata": field(each, "secretRef")}
            yield targets.as_manifest(secret)


def _resources(outcome: Outcome) -> dict[str, Resource]:
    trees, found = {(it.file, it.line): it.tree for it in outcome.trace.documents}, {}
    for name, it in outcome.trace.resources.items():
        tree = trees.get((it.file, it.line))
        kind = (str(field(tree, key) or "") for key in ("apiVersion", "kind"))
        found[name] = Resource(it.file, it.line, *kind)
    return found
