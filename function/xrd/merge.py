"""Puts the fields of the templates' schema into the spec of an existing XRD.

The templates say which fields there are, and of what type. Of the rules on a field, those that the
templates give replace the XRD's, and the XRD's others stay. So no rule goes unless its field does.
"""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from typing import Any

from function.errors import UserError
from function.kube.objects import same
from function.xrd.openapi import BOUNDS, Schema, is_free, sayable_rules, structural

_REPLACED = ("title", "description", "example", "enum", *BOUNDS)
_NUMBERS = {"integer", "number"}
# These can name the fields below them.
_NAMING = (
    *("x-kubernetes-validations", "x-kubernetes-list-map-keys", "default"),
    *("oneOf", "anyOf", "allOf", "not"),
)


class Merger:
    """`notices` says what changed, and where the XRD and the templates still disagree."""

    def __init__(self, machinery: Collection[str]) -> None:
        self._machinery = {f"spec.{name}" for name in machinery}
        self.notices: list[str] = []
        self.removed: list[str] = []

    def merge(self, base: Schema, exported: Schema, path: str = "spec") -> Schema:
        """`exported` is as ytt describes the field."""
        given = structural({**exported, "properties": {}, "items": {}}, path)
        kind, old_kind = given.get("type"), base.get("type")
        if kind and kind != old_kind and {kind, old_kind} != _NUMBERS:
            return self._retyped(base, exported, path)
        result = dict(base)
        if kind and kind != old_kind:
            self.notices.append(f"changed {path} from {old_kind} to {kind}")
            result["type"] = kind
            result.pop("format", None)
        self._replace_rules(result, given, path)
        removed_before = len(self.removed)
        if kind == "object":
            self._merge_fields(result, exported["properties"], path)
        elif kind == "array":
            result["items"] = self.merge(base.get("items") or {}, exported["items"], f"{path}[]")
        elif kind is None and not is_free(base) and path not in self._machinery:
            self.notices.append(f"kept the type of {path}, which is any=True in the templates")
        for gone in self.removed[removed_before:]:
            self._note_mentions(base, path, gone)
        _check_default(result, path)
        is_scalar_field = kind not in (None, "object", "array") and not path.endswith("[]")
        if is_scalar_field and base.get("default") is not None:
            self._note_default(base["default"], exported["default"], path)
        return result

    def _retyped(self, base: Schema, exported: Schema, path: str) -> Schema:
        result = structural(exported, path)
        if base.get("description"):
            result.setdefault("description", base["description"])
        dropped = [k for k in base if k not in (*result, "type", "properties", "items", "nullable")]
        self.notices.append(
            f"changed {path} from {base.get('type') or 'any type'} to {result['type']}"
            + f", and dropped its {', '.join(dropped)}" * bool(dropped)
        )
        return result

    def _replace_rules(self, result: Schema, given: Schema, path: str) -> None:
        if "enum" in given:
            # Whether an XR may say null is the XRD's to decide.
            old = result.get("enum")
            has_null = None in old if old else bool(result.get("nullable"))
            choices = [each for each in given["enum"] if each is not None]
            is_unchanged = same(choices, [each for each in old or () if each is not None])
            given["enum"] = old if is_unchanged else choices + [None] * has_null
        if "type" in given:
            for keyword in sayable_rules(result):
                if keyword in _REPLACED and keyword not in given:
                    self.notices.append(
                        f"kept the {keyword} of {path}, which the templates do not have"
                    )
        result |= {keyword: given[keyword] for keyword in _REPLACED if keyword in given}

    def _merge_fields(self, result: Schema, exported: Schema, path: str) -> None:
        old = result.get("properties") or {}
        fields = {}
        for key, child in old.items():
            if key in exported:
                fields[key] = self.merge(child, exported[key], f"{path}.{key}")
            elif f"{path}.{key}" in self._machinery:
                fields[key] = child
            else:
                self.removed.append(f"{path}.{key}")
                self.notices.append(f"removed {path}.{key}, which the templates do not declare")
        new = {key: child for key, child in exported.items() if key not in old}
        fields |= structural({"properties": new}, path)["properties"]
        self.notices += [f"added {path}.{key}" for key in new]
        if fields or old:
            result["properties"] = fields
        # Kubernetes takes either declared keys or free ones.
        if new and result.pop("additionalProperties", None):
            self.notices.append(
                f"changed {path} from free keys to those that the templates declare"
            )
        if required := result.get("required"):
            result["required"] = [key for key in required if key in fields or key not in old]
            if not result["required"]:
                del result["required"]

    def _note_mentions(self, base: Schema, path: str, gone: str) -> None:
        name = re.compile(rf"[.\"]{re.escape(gone.rpartition('.')[2])}(?!\w)")
        for keyword in _NAMING:
            if keyword in base and name.search(json.dumps(base[keyword], ensure_ascii=False)):
                self.notices.append(
                    f"the {keyword} of {path} may still name {gone}; edit it, or Kubernetes will"
                    " refuse the XRD"
                )

    def _note_default(self, kept: Any, theirs: Any, path: str) -> None:
        if not same(kept, theirs):
            self.notices.append(
                f"kept the default {json.dumps(kept)} of {path}, which beats the templates'"
                f" {json.dumps(theirs)}"
            )


def _check_default(schema: Schema, path: str) -> None:
    """Kubernetes refuses an XRD whose default breaks a rule."""
    if (default := schema.get("default")) is None:
        return
    for keyword in sayable_rules(schema):
        limit = schema[keyword]
        size = len(default) if isinstance(default, str | list) else default
        if keyword == "enum":
            is_broken = not any(same(default, choice) for choice in limit)
        else:
            is_bound = keyword in BOUNDS and isinstance(size, int | float)
            is_broken = is_bound and (size < limit if keyword.startswith("min") else size > limit)
        if is_broken:
            raise UserError(
                f"the XRD's default {json.dumps(default)} for {path} does not fit the {keyword}"
                f" {json.dumps(limit)}; change or remove that default in the XRD"
            )
