"""The findings of a pipeline's steps, as the commands report them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from function.compose import Finding
from function.compose.protocol import structs
from function.kube.definitions import is_immutable
from function.kube.fieldpath import format_path
from function.kube.objects import ABSENT
from function.local import places
from function.local.compositions import Step
from function.local.pipeline import Answer
from function.manifests.reader import field
from function.schemas import Catalog, notices
from function.wording import some

if TYPE_CHECKING:
    from function.local.cluster import Applied
    from function.local.reconcile import Reconciled, Traced
    from function.local.state import Surroundings


def of_steps(answers: Sequence[Answer]) -> Iterator[Finding]:
    """Less those that a later step may have mended."""
    for answer in answers:
        slips = set()
        for finding in answer.outcome.findings:
            if finding.incomplete and _is_changed_later(finding.resource, answer, answers[-1]):
                continue
            # A step reports a missing field for each resource of a loop, for the test above.
            text = finding.gist or finding.message
            if (slip := (finding.name, finding.file, finding.line, text)) in slips:
                continue
            slips.add(slip)
            yield places.located(finding, answer.step, answer.mounts)


def beneath(finding: Finding, paths: Sequence[str]) -> Finding:
    """For the XRs at these paths. Two Compositions may well have templates of one name."""
    if not all(paths):
        return finding
    finding = on_this_machine(finding)
    resource = finding.resource and f"{paths[0]}/{finding.resource}"
    message, gist = f"in {some(paths)}, {finding.message}", finding.gist or finding.message
    return finding._replace(message=message, resource=resource, gist=gist)


def on_this_machine(finding: Finding) -> Finding:
    """With the local file in the place of the template's name."""
    place = finding.place
    return finding._replace(file=place.file, line=place.line, is_inline=False) if place else finding


def at(document: Traced | None, name: str, resource: str, message: str, remedy: str) -> Finding:
    """At a resource's document, if a ytt step rendered it."""
    found = document.finding(name, message, remedy) if document else Finding(name, message, remedy)
    return found._replace(resource=resource)


def of_updates(done: Reconciled, applied: Applied, around: Surroundings) -> Iterator[Finding]:
    """`immutable-field`, for a field that had a value, and that its schema says cannot change."""
    if applied.updated and "immutable-field" in allowed([each.step for each in done.answers]):
        return
    for key, found in applied.updated.items():
        after, name = applied.state.observed[key], done.name_of(key)
        schema = around.schema(after["apiVersion"], after["kind"]) or {}
        fixed = (_fixed(each.path, schema) for each in found if each.before is not ABSENT)
        for path in dict.fromkeys(filter(None, fixed)):
            message = f"{name} changes in {path}, which its schema says cannot change"
            remedy = "keep the value, or give the resource a new name, which replaces the object"
            yield at(done.traced.get(key), "immutable-field", name, message, remedy)


def _fixed(path: Sequence[Any], schema: Mapping[str, Any]) -> str:
    """The field, at or above the path, that cannot change."""
    for size, step in enumerate(path, 1):
        below = field(schema, "properties", step) if isinstance(step, str) else schema.get("items")
        if is_immutable(schema := below or {}):
            return format_path(path[:size])
    return ""


def allowed(steps: Sequence[Step]) -> set[str]:
    """The names in the steps' `checks.allow`. A step's own findings already heed its list."""
    lists = (field(step.input, "checks", "allow") for step in steps if step.is_ytt)
    return {str(name) for names in lists if isinstance(names, list) for name in names}


def _is_changed_later(name: str, answer: Answer, last: Answer) -> bool:
    rendered = answer.outcome.trace.resources.get(name)
    key = rendered.key if rendered else name
    then, now = (each.response.desired.resources.get(key) for each in (answer, last))
    if then is None or now is None:
        return then is not now
    return bool(structs.canonical(then.resource) != structs.canonical(now.resource))


def unchecked(answers: Iterable[Answer], catalog: Catalog) -> list[str]:
    """What had no schema. Whoever gives none knows that only the built-in kinds are checked."""
    asking = (it for it in answers if catalog or field(it.step.input, "checks", "schemas"))
    return notices([answer.outcome.unchecked for answer in asking])
