"""Stand-ins for function-patch-and-transform, and for two functions that most pipelines have.

Each of those two takes a `wire.Request` and edits a `wire.Response` that so far changes nothing.
An input that a stand-in does not understand is an error.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import import_module
from typing import Any

from function import patches
from function.compose import Outcome
from function.compose.observed.marks import PREFIX
from function.compose.protocol import structs, wire
from function.errors import UserError
from function.kube.objects import group_of
from function.local.compositions import Step
from function.local.state import to_struct
from function.manifests.reader import Manifest, field
from function.patches import legacy

ENVIRONMENT_CONFIGS = legacy.ENVIRONMENT_FUNCTION
_STAND_INS = {
    "function-auto-ready": ("autoready.fn.crossplane.io", "auto_ready"),
    ENVIRONMENT_CONFIGS: ("environmentconfigs.fn.crossplane.io", "environment_configs"),
}
"""The group of each one's input, and its module, which most renders need not import."""

_TRANSLATED: dict[bytes, bytes] = {}


def find(step: Step) -> str | None:
    """The function that a step runs, if it has a stand-in. Its name may have a prefix."""
    group = group_of(field(step.input, "apiVersion"))
    if group == patches.GROUP:  # Forks have its name in theirs, and other inputs.
        return patches.FUNCTION
    for name, (own_group, _) in _STAND_INS.items():
        if group == own_group or name.removeprefix("function-") in step.functionRef.name:
            return name
    return None


def composes(step: Step) -> bool:
    return find(step) == patches.FUNCTION


def runner(
    step: Step, given_context: Mapping[str, Any], unguarded: Callable[[bytes], Outcome]
) -> Callable[[bytes], Outcome]:
    """`unguarded` is our function with none of its safe defaults."""
    name = find(step)
    assert name

    def run(content: bytes) -> Outcome:
        request = wire.Request.FromString(content)
        response = wire.Response(desired=request.desired, context=request.context)
        try:
            if step.input and composes(step):
                return _patch(step.input, request, unguarded)
            stand_in = import_module(f"{__name__}.{_STAND_INS[name][1]}")
            stand_in.run(step.input, request, response, given_context)
        except UserError as error:
            more = (
                f"The stand-in for {name} does not understand the input of step"
                f' "{step.step}". If it is right, run the real function and give'
                f" --function {step.functionRef.name}=HOST:PORT."
            )
            raise UserError.of(*error.followed_by(more)) from None
        return Outcome(response.SerializeToString(deterministic=True), "success")

    return run


def _patch(given: Manifest, request: Any, unguarded: Callable[[bytes], Outcome]) -> Outcome:
    """Renders a translation of the input. The real function has none of our marks or conditions."""
    if request.input not in _TRANSLATED:
        from function.patches.translation import Setting, translate  # Few runs need it.

        setting = Setting(is_legacy=legacy.is_converted(given), is_literal=True)
        _TRANSLATED[request.input] = to_struct(translate(given, setting).input())
    request.input = _TRANSLATED[request.input]
    for each in request.observed.resources.values():
        each.resource = _unmarked(each.resource)
    outcome = unguarded(request.SerializeToString(deterministic=True))
    response = wire.Response.FromString(outcome.response)
    del response.conditions[:]
    for result in response.results:
        result.message = f"in the template that stands in for its patches, {result.message}"
    return replace(outcome, response=response.SerializeToString(deterministic=True))


def _unmarked(struct: bytes) -> bytes:
    if PREFIX.encode() not in struct:
        return struct
    found = structs.decode(struct)
    annotations = field(found, "metadata", "annotations") or {}
    for key in [key for key in annotations if key.startswith(PREFIX)]:
        del annotations[key]
    return to_struct(found)
