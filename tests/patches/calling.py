"""One call of a function with patches, or with their translation, and what came of it."""

import json

from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from google.protobuf.json_format import MessageToDict

from function.compose import Composer, Config, Workspace
from function.compose.protocol.request import ENVIRONMENT
from function.manifests.reader import parse_value
from function.patches.translation import Setting, translate

FATAL = "a Fatal result"
_UNGUARDED = Composer(Config(), Workspace(guards=False))


def step_input(*resources, **more):
    return {
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "resources": list(resources),
        **more,
    }


def request(given, xr, observed=None, environment=None, details=None, desired=None):
    made = fnv1.RunFunctionRequest()
    made.input.update(given)
    made.observed.composite.resource.update(xr)
    for name, resource in (observed or {}).items():
        made.observed.resources[name].resource.update(resource)
        for key, value in (details or {}).get(name, {}).items():
            made.observed.resources[name].connection_details[key] = value.encode()
    for name, resource in (desired or {}).items():
        made.desired.resources[name].resource.update(resource)
    if environment is not None:
        kind = {"apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment"}
        made.context.update({ENVIRONMENT: environment | kind})
    return made.SerializeToString()


def _less_nulls(value):
    if not isinstance(value, dict):
        return value
    return {key: _less_nulls(item) for key, item in value.items() if item is not None}


def outcome(content, observed=()):
    """What Crossplane takes from a response. It keeps the name of an object that exists."""
    response = fnv1.RunFunctionResponse.FromString(content)
    if any(result.severity == fnv1.SEVERITY_FATAL for result in response.results):
        return FATAL
    desired = response.desired
    resources = {name: MessageToDict(each.resource) for name, each in desired.resources.items()}
    for name, resource in resources.items():
        metadata = resource.pop("metadata", None) or {}
        ignored = ("name", "namespace") if name in (observed or ()) else ()
        if metadata := {
            k: v for k, v in metadata.items() if k not in ignored and v not in ({}, None)
        }:
            resource["metadata"] = metadata
    environment = _less_nulls(MessageToDict(response.context).get(ENVIRONMENT, {}))
    parts = {
        "resources": resources,
        "ready": sorted(
            n for n, each in desired.resources.items() if each.ready == fnv1.READY_TRUE
        ),
        "status": _less_nulls(MessageToDict(desired.composite.resource).get("status")),
        "details": {k: v.decode() for k, v in desired.composite.connection_details.items()},
        "environment": {k: v for k, v in environment.items() if k not in ("apiVersion", "kind")},
    }
    if any(name.endswith("-connection-secret") for name in resources):
        del parts["details"]  # Crossplane ignores those of a v2 XR.
    if desired.composite.ready == fnv1.READY_FALSE:
        parts["ready"] = "no"  # Ours then marks a resource too, for older Crossplanes.
    return {key: value for key, value in parts.items() if value}


def exactly(value):
    """As text, in which 1 is not true."""
    value = json.loads(json.dumps(value), parse_int=float)
    return json.dumps(value, sort_keys=True, indent=1)


def translation(given, **setting):
    return translate(parse_value(json.dumps(given, indent=1), "input.json"), Setting(**setting))


def composed(template, xr, composer=_UNGUARDED, **state):
    response = composer.run(request(template.input(), xr, **state)).response
    return outcome(response, state.get("observed"))
