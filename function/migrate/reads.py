"""What patches read, with values that get through their transforms.

Another function gives no trace, and a placeholder is in no `map` and matches no regular
expression. So that both Compositions have something to work on, the patches are asked.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from function import patches
from function.errors import UserError
from function.manifests.reader import Manifest, check
from function.patches import model
from function.patches.model import Path, Untranslatable, keys_of

Wanted = dict[Path, list[Any]]
"""The values to try at each path. With none, any will do."""

_SAMPLES = {"int": "7", "int64": "7", "float64": "2", "bool": "true", "array": '["a"]'}
_CATEGORIES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}


@dataclass
class Reads:
    xr: Wanted = field(default_factory=dict)
    environment: Wanted = field(default_factory=dict)
    resources: dict[str, Wanted] = field(default_factory=dict)
    details: dict[str, set[str]] = field(default_factory=dict)

    copies: list[tuple[Wanted, Path, Wanted, Path]] = field(default_factory=list)
    """The patches with no transform whose target another patch can read."""


def of_inputs(inputs: Iterable[Manifest | None]) -> Reads:
    """An input that is wrong is left for its function to refuse."""
    reads = Reads()
    for given in inputs:
        if given is not None and patches.is_input(given):
            with suppress(UserError, Untranslatable):
                _add_input(reads, check(model.Input, given))
    for source, path, target, target_path in reads.copies:
        source[path] = source[path] or target.get(target_path, [])
    return reads


def _add_input(reads: Reads, given: model.Input) -> None:
    for holder in given.environment, given.writeConnectionSecretToRef:
        for patch in holder.patches if holder else ():
            _add_patch(reads, patch, None)
    for resource in given.resources:
        own = reads.resources.setdefault(resource.name, {})
        for each in resource.readinessChecks:
            if each.fieldPath:
                flags = {"MatchTrue": [True], "MatchFalse": [False]}.get(each.type, [])
                value = each.matchString or each.matchInteger
                own[keys_of(each.fieldPath)] = [value] if value else flags
        for patch, _ in given.patches_of(resource):
            _add_patch(reads, patch, own)
        for detail in resource.connectionDetails:
            if detail.fromFieldPath:
                own.setdefault(keys_of(detail.fromFieldPath), [])
            elif detail.fromConnectionSecretKey:
                reads.details.setdefault(resource.name, set()).add(detail.fromConnectionSecretKey)


def _add_patch(reads: Reads, patch: model.Patch, resource: Wanted | None) -> None:
    if patch.type == "PatchSet":
        return
    sides = {"xr": reads.xr, "environment": reads.environment, "resource": resource}
    source, target = (sides[side] for side in patch.direction(has_resource=resource is not None))
    assert source is not None
    values: list[Any] = []
    for transform in reversed([] if patch.is_combine else patch.transforms):
        values = _inputs(transform, values)
    for path in map(keys_of, patch.sources):
        known = source.get(path, [])
        shared = [each for each in known if each in values]
        source[path] = shared + [each for each in known + values if each not in shared]
        if not patch.transforms and patch.target and target is not None and target is not resource:
            reads.copies.append((source, path, target, keys_of(patch.target)))


def _inputs(transform: model.Transform, outputs: Sequence[Any]) -> list[Any]:
    """Values that the transform takes. If it can, it makes the `outputs` of them."""
    texts = [each for each in outputs if isinstance(each, str)]
    if transform.map:
        return list(transform.map)
    if transform.match:
        patterns = transform.match.patterns
        return [*(each.literal or matching(each.regexp or "") for each in patterns), "other"]
    if transform.math:
        return [3, 1000]
    if convert := transform.convert:
        return list(outputs) if convert.toType == "string" else [_SAMPLES.get(convert.toType, "{}")]
    string = transform.string
    if string is None or string.type == "Format":
        return []
    if string.regexp:
        pattern, group = string.regexp.match, string.regexp.group
        return [matching(pattern, group, text) for text in texts] or [matching(pattern)]
    if string.trim is not None:
        trim, is_prefix = string.trim, string.type == "TrimPrefix"
        return [trim + text if is_prefix else text + trim for text in texts or ["rest"]]
    if string.convert == "FromBase64":
        return [base64.b64encode(text.encode()).decode() for text in texts or ["decoded"]]
    return [["a", "b"]] if string.join else texts


def matching(pattern: str, group: int = 0, text: str | None = None) -> str:
    """A string that is likely to match, with `text` as that group."""

    def spelt(parts: Any) -> str:
        return "".join(part(str(kind), value) for kind, value in parts)

    def part(kind: str, value: Any) -> str:
        if kind == "LITERAL":
            return chr(value)
        if kind in ("MAX_REPEAT", "MIN_REPEAT"):
            return spelt(value[2]) * int(min(max(value[0], min(2, value[1])), 1000))
        if kind == "SUBPATTERN":
            return text if value[0] == group and text is not None else spelt(value[-1])
        if kind == "BRANCH":
            return spelt(value[1][0])
        if kind == "IN" and str(value[0][0]) in ("LITERAL", "RANGE"):
            return chr(value[0][1] if isinstance(value[0][1], int) else value[0][1][0])
        if kind in ("IN", "ANY", "NOT_LITERAL"):
            return _CATEGORIES.get(str(value[0][1]), "x") if kind == "IN" else "x"
        return ""

    if group == 0 and text is not None:
        return text
    try:
        return spelt(_parser.parse(pattern))
    except (re.error, OverflowError):  # Go's syntax has a little more than Python's.
        return "other"
