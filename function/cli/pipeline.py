"""Plays Crossplane's part: builds each step's request and answers its requirements."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.cli.console import CommandError
from function.compose import Outcome
from function.local.scenario import (
    RequiredResource,
    Scenario,
    Step,
    by_resource_name,
    secret_data,
)
from function.manifests.reader import Manifest, field

MAX_CALLS = 6
WATCHED = "ops.crossplane.io/watched-resource"
CAPABILITIES = (
    fnv1.CAPABILITY_CAPABILITIES,
    fnv1.CAPABILITY_REQUIRED_RESOURCES,
    fnv1.CAPABILITY_CREDENTIALS,
    fnv1.CAPABILITY_CONDITIONS,
    fnv1.CAPABILITY_REQUIRED_SCHEMAS,
)

Runner = Callable[[bytes], Outcome]
Listener = Callable[[Step, Outcome | None], None]
"""Hears of each step's last call. The outcome is None for a step of another function."""


class Fatal(CommandError):
    """A step stopped the pipeline. `reason` is what Crossplane would put on the XR."""

    def __init__(self, step: Step, reason: str) -> None:
        lines = [f'pipeline step "{step.step}" returned a fatal result: {reason}']
        super().__init__(
            "\n".join(lines + _places(step.input, reason) + _mounts(step.input, reason))
        )
        self.reason = reason


@dataclass(frozen=True)
class Answer:
    """A step's last response."""

    step: str
    response: fnv1.RunFunctionResponse


def run(scenario: Scenario, runner: Runner, listener: Listener) -> list[Answer]:
    """Run the ytt steps in order. Each gets the desired state and the context of the one before."""
    base = _first_request(scenario)
    answers = []
    for step in scenario.subject.steps:
        if not step.is_ytt:
            listener(step, None)
            continue
        outcome, response = _call_until_stable(
            step, _request(base, step, scenario), scenario, runner
        )
        listener(step, outcome)
        if (reason := _fatal_message(response)) is not None:
            raise Fatal(step, reason)
        base.desired.CopyFrom(response.desired)
        base.context.CopyFrom(response.context)
        answers.append(Answer(step.step, response))
    return answers


def skipped(step: Step) -> str:
    return f'Skipped step "{step.step}": it runs {step.functionRef.name}, not ytt.'


def _first_request(scenario: Scenario) -> fnv1.RunFunctionRequest:
    request = fnv1.RunFunctionRequest(meta=fnv1.RequestMeta(capabilities=CAPABILITIES))
    request.context.SetInParent()
    request.context.update(scenario.context)
    request.desired.SetInParent()
    for name, resource in by_resource_name(scenario.desired).items():
        request.desired.resources[name].resource.update(resource)
    if not scenario.subject.is_operation:
        if scenario.watched:
            raise CommandError(
                f"{scenario.watched[0].where()}: only an Operation watches an object"
            )
        xr = scenario.subject.resource
        _observe(request.observed.composite, xr, scenario.connection_secrets)
        # The output of an earlier render, given as the observed state, begins with the XR.
        composed = [found for found in scenario.observed if _identity(found) != _identity(xr)]
        for name, resource in by_resource_name(composed).items():
            _observe(request.observed.resources[name], resource, scenario.connection_secrets)
    elif scenario.observed:
        raise CommandError(
            f"{scenario.observed[0].where()}: an Operation observes nothing;"
            " give this object as a required resource"
        )
    if len(scenario.watched) > 1:
        raise CommandError(f"{scenario.watched[1].where()}: an Operation watches only one object")
    for watched in scenario.watched:
        request.required_resources[WATCHED].items.add().resource.update(watched)
    return request


def _identity(resource: Mapping[str, Any]) -> tuple[Any, ...]:
    return resource["apiVersion"], resource["kind"], field(resource, "metadata", "name")


def _observe(into: fnv1.Resource, resource: Mapping[str, Any], secrets: Sequence[Manifest]) -> None:
    """Crossplane reads connection details from the Secret that the resource says it writes."""
    into.resource.update(resource)
    reference = field(resource, "spec", "writeConnectionSecretToRef")
    if name := field(reference, "name"):
        namespace = field(reference, "namespace") or field(resource, "metadata", "namespace")
        into.connection_details.update(secret_data(secrets, name, namespace or "") or {})


def _request(
    base: fnv1.RunFunctionRequest, step: Step, scenario: Scenario
) -> fnv1.RunFunctionRequest:
    request = fnv1.RunFunctionRequest()
    request.CopyFrom(base)
    if step.input is not None:
        request.input.SetInParent()
        request.input.update(step.input)
    for credential in step.credentials:
        secret = credential.secretRef
        if credential.source != "Secret" or secret is None:
            continue
        data = secret_data(scenario.credentials, secret.name, secret.namespace)
        if data is None:
            raise CommandError(
                f'pipeline step "{step.step}" needs the Secret {secret.namespace}/{secret.name};'
                " give it with --function-credentials, or in a case as functionCredentials"
            )
        request.credentials[credential.name].credential_data.SetInParent()
        request.credentials[credential.name].credential_data.data.update(data)
    for required in step.requirements.requiredResources:
        _deliver(
            request.required_resources[required.requirementName], _selector(required), scenario
        )
    return request


def _selector(required: RequiredResource) -> fnv1.ResourceSelector:
    selector = fnv1.ResourceSelector(
        api_version=required.apiVersion, kind=required.kind, namespace=required.namespace
    )
    if required.name:
        selector.match_name = required.name
    else:
        selector.match_labels.labels.update(required.matchLabels or {})
    return selector


def _call_until_stable(
    step: Step, first: fnv1.RunFunctionRequest, scenario: Scenario, runner: Runner
) -> tuple[Outcome, fnv1.RunFunctionResponse]:
    request = first
    asked = fnv1.Requirements()
    for _ in range(MAX_CALLS):
        outcome = runner(request.SerializeToString(deterministic=True))
        response = fnv1.RunFunctionResponse.FromString(outcome.response)
        if _fatal_message(response) is not None or response.requirements == asked:
            return outcome, response
        asked = response.requirements
        request = fnv1.RunFunctionRequest()
        request.CopyFrom(first)
        request.context.CopyFrom(response.context)
        for selectors, delivered in (
            (asked.resources, request.required_resources),
            (asked.extra_resources, request.extra_resources),
        ):
            for key, selector in selectors.items():
                _deliver(delivered[key], selector, scenario)
    raise Fatal(
        step,
        f"the requirements still changed after {MAX_CALLS} calls, where Crossplane gives up;"
        " a chain of lookups must end sooner",
    )


def _deliver(into: fnv1.Resources, selector: fnv1.ResourceSelector, scenario: Scenario) -> None:
    """Select as the controller does. `crossplane render` would ignore the namespace."""
    into.Clear()
    matches = {}
    for resource in (*scenario.watched, *scenario.required):
        name = field(resource, "metadata", "name") or ""
        namespace = field(resource, "metadata", "namespace") or ""
        labels = field(resource, "metadata", "labels") or {}
        if (resource["apiVersion"], resource["kind"]) != (selector.api_version, selector.kind):
            continue
        # An object with no namespace is cluster-scoped, and a lookup's namespace is then ignored.
        if selector.HasField("match_name"):
            found = name == selector.match_name and namespace in ("", selector.namespace)
        else:
            found = all(labels.get(k) == v for k, v in selector.match_labels.labels.items()) and (
                not selector.namespace or namespace in ("", selector.namespace)
            )
        if found:
            matches[f"{namespace}/{name}"] = resource
    for key in sorted(matches):
        into.items.add().resource.update(matches[key])


def _fatal_message(response: fnv1.RunFunctionResponse) -> str | None:
    return next((r.message for r in response.results if r.severity == fnv1.SEVERITY_FATAL), None)


def _places(step_input: Manifest | None, message: str) -> list[str]:
    """Where in the Composition's file the template lines of a message are."""
    if step_input is None:
        return []
    texts = {}
    if "inline" in step_input:
        texts["inline.yml"] = step_input.nodes["inline"][1]
    if isinstance(files := step_input.get("files"), Manifest):
        texts.update((name, value) for name, (_, value) in files.nodes.items())
    places = {}
    for name, line in re.findall(r"([\w./@+-]+):(\d+)", message):
        # Only a literal block keeps the template's lines as the file's lines.
        if getattr(node := texts.get(name), "style", None) == "|":
            assert node
            places[f"{name}:{line}"] = f"{step_input.file}:{node.start_mark.line + 1 + int(line)}"
    return [f"{template} is {place}" for template, place in places.items()]


def _mounts(step_input: Manifest | None, message: str) -> list[str]:
    """The function's advice for a missing folder is about its pod, and there is none here."""
    libraries = field(step_input, "libraries")
    folders = [field(step_input, "fileSystem", "dirPath")]
    folders += libraries.values() if isinstance(libraries, dict) else ()
    return [
        f"hint: name a local folder with --mount {folder}=FOLDER, or in a case under mounts"
        for folder in folders
        if isinstance(folder, str) and folder in message and "does not exist" in message
    ]
