"""What is wrong with an XRD or a Composition as it stands, before any XR is run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from function.check.drift import Drift
from function.check.results import Result
from function.compose import ComposeError
from function.compose.artifacts import NotFetched
from function.compose.engines.embedded import step_schema
from function.compose.step.input import check_input
from function.errors import Position, Problem
from function.kube.definitions import Definition
from function.kube.objects import field, identity
from function.local import findings
from function.local.compositions import Composition, read_composition
from function.local.scenario import Scenario
from function.manifests.reader import Manifest
from function.project import Project, scenarios
from function.schemas import check_definition
from function.wording import did_you_mean, nearest

_NEEDED = ("group",), ("names", "kind"), ("names", "plural"), ("versions",)
_KEYWORDS = (
    *("type", "format", "title", "description", "default", "example", "externalDocs", "nullable"),
    *("enum", "pattern", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("multipleOf", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems", "items"),
    *("minProperties", "maxProperties", "required", "properties", "additionalProperties"),
    *("allOf", "oneOf", "anyOf", "not"),
    *(f"x-kubernetes-{name}" for name in ("preserve-unknown-fields", "embedded-resource")),
    *(f"x-kubernetes-{name}" for name in ("int-or-string", "validations", "map-type")),
    *(f"x-kubernetes-{name}" for name in ("list-type", "list-map-keys")),
)


def of_xrd(xrd: Manifest) -> Result:
    result = Result()
    result.add_findings(check_definition(xrd), xrd)
    if missing := next((path for path in _NEEDED if not field(xrd, "spec", *path)), None):
        if not result.problems:
            text = f"the XRD: spec.{'.'.join(missing)} is required"
            result.add(Problem.at(xrd.where("spec", *missing), text, "schema"))
        return result
    for where, text in _xrd_faults(xrd):
        result.add(Problem.at(where, f"the XRD: {text}", "schema"))
    return result


def _xrd_faults(xrd: Manifest) -> Iterator[tuple[Position, str]]:
    definition = Definition(xrd)
    if identity(xrd).name != (name := f"{definition.spec('names', 'plural')}.{definition.group}"):
        yield xrd.where("metadata", "name"), f"its name must be {name}, of its plural and its group"
    if definition.spec("claimNames") and definition.scope != "LegacyCluster":
        text = f"one of the scope {definition.scope} can offer no claim; remove claimNames"
        yield xrd.where("spec", "claimNames"), text
    for name, version in definition.versions.items():
        assert isinstance(version, Manifest)
        for key in "served", "referenceable":
            if not isinstance(version.get(key), bool) and not nearest(key, set(version) - {key}):
                yield version.where(key), f"the version {name} needs {key}: true or false"
        if version.get("referenceable") and version.get("served") is False:
            yield version.where("served"), f"the referenceable version {name} must be served"
        yield from _slips(definition.schema(name))


def _slips(schema: Any) -> Iterator[tuple[Position, str]]:
    """Kubernetes takes these, but they do not do what their author meant."""
    if not isinstance(schema, Manifest):
        return
    for key in schema:
        if key not in _KEYWORDS and not key.startswith(("$", "x-")):
            advice = did_you_mean(key, _KEYWORDS) or "; remove it, or check its indentation"
            yield schema.where(key), f"Crossplane drops the unknown keyword {key}{advice}"
    fields, required = schema.get("properties"), schema.get("required")
    fields = fields if isinstance(fields, dict) else {}
    is_closed = fields and not any(key.endswith("unknown-fields") for key in schema)
    for index, name in enumerate(required if is_closed and isinstance(required, list) else ()):
        if str(name) not in (*fields, "apiVersion", "kind", "metadata", "spec"):
            advice = did_you_mean(str(name), fields) or "; declare it, or do not require it"
            yield schema.where("required", index), f"{name} is required but not declared{advice}"
    for below in *fields.values(), schema.get("items"), schema.get("additionalProperties"):
        yield from _slips(below)


def of_composition(project: Project, composition: Manifest, is_fed: bool) -> Result:
    """`is_fed` says that a case gives it an environment."""
    result = Result()
    result.add_findings(check_definition(composition), composition)
    if not identity(composition).name:
        result.add(Problem.at(composition.where("metadata"), "the Composition needs a name"))
    if result.problems:
        return result
    read = read_composition(composition)
    settings = scenarios.with_settings(project, Scenario(composition=[composition]), os.environ)
    xrd = project.apis.xrd(composition)
    root = Definition(xrd).schema(read.api_version) if xrd else None
    if xrd is None:
        text = f"the project has no XRD of {read.kind}, so its XRs are taken as they are"
        result.unchecked.append(Problem.at(composition.where("spec", "compositeTypeRef"), text))
    elif problem := _wrong_version(composition, xrd):
        result.add(problem)
    is_fed = is_fed or bool(field(composition, "spec", "environment"))
    _of_steps(read, root, settings, is_fed, result)
    return result


def _of_steps(
    read: Composition, root: Any, settings: Scenario, is_fed: bool, result: Result
) -> None:
    overrides = [each for each in settings.overrides if each.kind == read.kind]
    for index, step in enumerate(read.steps):
        if not (step.is_ytt and step.input):
            continue
        wanted = None if "xrd-drift" in findings.allowed([step]) else root
        try:
            given = check_input(step.input)
            schema = None if given.source == "Environment" else step_schema(given, settings.mounts)
        except NotFetched:
            text = "xrd-drift is looked for only in templates that are here; mount this artifact"
            result.unchecked += [Problem.at(step.input.where(), text)] * bool(wanted)
        except ComposeError as error:
            result.latent.append(Problem.at(step.input.where(), str(error)))
        else:
            # Any earlier step can fill the environment.
            drift = Drift(step.step, given, is_fed or index > 0, overrides)
            result.add(*drift.problems(wanted, schema))


def _wrong_version(composition: Manifest, xrd: Manifest) -> Problem | None:
    """Crossplane reconciles every XR at the referenceable version."""
    definition, path = Definition(xrd), ("spec", "compositeTypeRef", "apiVersion")
    names = [name for name, each in definition.versions.items() if each.get("referenceable")]
    if len(names) != 1 or field(composition, *path) == (right := f"{definition.group}/{names[0]}"):
        return None
    return Problem.at(
        composition.where(*path),
        f"no XR would get this Composition; use {right}, which is the referenceable version of the"
        f" XRD at {xrd.where()}",
    )
