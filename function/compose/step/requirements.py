"""Lookups of cluster objects: what to ask Crossplane for, and what it has delivered."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.errors import ComposeError
from function.compose.fieldpath import lookup, parse_path
from function.compose.protocol import structs
from function.compose.protocol.request import Request
from function.compose.step.input import Requirement, Selection
from function.validation import describe_type


class Selector(NamedTuple):
    """With no `name`, it goes by `labels`."""

    api_version: str
    kind: str
    namespace: str
    name: str | None
    labels: Mapping[str, str]

    def __str__(self) -> str:
        labels = ",".join(f"{key}={value}" for key, value in sorted(self.labels.items()))
        match = f'named "{self.name}"' if self.name else f"with the labels {{{labels}}}"
        where = f' in the namespace "{self.namespace}"' if self.namespace else ""
        return f"{self.kind} ({self.api_version}) {match}{where}"


class Lookups:
    """One request's requirements. A key whose selector is None can match nothing."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._selectors: dict[str, Selector | None] = {}
        self._objects: dict[str, list[dict[str, Any]] | None] = {}

    def add_input(self, requirements: Mapping[str, Requirement]) -> None:
        for key, requirement in requirements.items():
            try:
                self._selectors[key] = self._resolve(requirement)
            except ComposeError as error:
                raise ComposeError(f"requirements.{key}: {error}") from None

    def add_selection(self, key: str, selection: Selection) -> bool:
        """Adds a template's lookup. True if the template has seen objects that it must not."""
        selector = self._selector(selection, selection.match_name, selection.match_labels or {})
        if self._selectors.get(key, selector) != selector:
            raise ComposeError(f'the requirement "{key}" already selects something else; rename it')
        seen = self.objects(key)
        self._selectors[key] = selector
        del self._objects[key]
        return self.objects(key) != seen

    def keys(self) -> set[str]:
        return self._request.delivered_keys() | self._selectors.keys()

    def is_waiting(self) -> bool:
        return any(self.objects(key) is None for key in self._selectors)

    def objects(self, key: str) -> list[dict[str, Any]] | None:
        """In namespace and name order; None until Crossplane has looked."""
        if key not in self._objects:
            self._objects[key] = self._read(key)
        return self._objects[key]

    def check_matches(self, requirements: Mapping[str, Requirement]) -> None:
        mistakes = [
            f"requirements.{key}: {self._explain_no_match(key, requirement)}"
            for key, requirement in requirements.items()
            if not requirement.optional and not self.objects(key)
        ]
        if mistakes:
            raise ComposeError("; ".join(mistakes) + ", or set optional: true")

    def message(self) -> fnv1.Requirements | None:
        """The full set. Crossplane calls again until it sees the same set twice."""
        selectors = {key: _to_message(s) for key, s in self._selectors.items() if s is not None}
        if not selectors:
            return None
        # Crossplane v1 ignores `resources`, and would take a waiting response as final.
        if self._request.knows_required_resources:
            return fnv1.Requirements(resources=selectors)
        return fnv1.Requirements(extra_resources=selectors)

    def _read(self, key: str) -> list[dict[str, Any]] | None:
        selector = self._selectors.get(key)
        if selector is None and key in self._selectors:
            return []
        delivered = self._request.delivered(key)
        if delivered is None:
            return None
        objects = sorted(map(structs.decode, delivered), key=identity)
        # Crossplane v1 ignores a selector's namespace. A cluster-scoped object has none.
        if selector and selector.namespace:
            return [found for found in objects if identity(found)[0] in ("", selector.namespace)]
        return objects

    def _resolve(self, requirement: Requirement) -> Selector | None:
        name, labels = requirement.match_name, requirement.match_labels or {}
        if requirement.match_name_from:
            name = self._xr_field(requirement.match_name_from, str)
            if not name:
                return None
        if source := requirement.match_labels_from:
            if isinstance(source, str):
                found = self._xr_field(source, dict)
            else:
                found = {label: self._xr_field(path, str) for label, path in source.items()}
            if not found or None in found.values():
                return None
            if not all(isinstance(value, str) for value in found.values()):
                raise ComposeError(f"the XR's {source} must hold only strings")
            labels = found | labels
        return self._selector(requirement, name, labels)

    def _selector(self, base: Selection, name: str | None, labels: dict[str, str]) -> Selector:
        xr = self._request.xr
        namespace = (xr.namespace if xr else "") if base.namespace is None else base.namespace
        return Selector(base.api_version, base.kind, namespace, name, labels)

    def _xr_field(self, path: str, kind: type) -> Any:
        if self._request.xr is None:
            raise ComposeError(f"an Operation has no XR to read {path} from")
        found = structs.at(self._request.xr.fields, parse_path(path))
        if found is not None and not isinstance(found, kind):
            raise ComposeError(
                f"the XR's {path} must be {describe_type(kind())}, not {describe_type(found)}"
            )
        return found

    def _explain_no_match(self, key: str, requirement: Requirement) -> str:
        if selector := self._selectors[key]:
            return f"there is no {selector}; create it"
        source = requirement.match_name_from or requirement.match_labels_from
        paths = source if isinstance(source, str) else " or ".join(source.values())
        return f"the XR's {paths} is not set, so nothing matches; set it"


def identity(found: dict[str, Any]) -> tuple[str, str]:
    """An object's namespace and name."""
    metadata = found.get("metadata")
    return str(lookup(metadata, ["namespace"]) or ""), str(lookup(metadata, ["name"]) or "")


def _to_message(selector: Selector) -> fnv1.ResourceSelector:
    return fnv1.ResourceSelector(
        api_version=selector.api_version,
        kind=selector.kind,
        namespace=selector.namespace or None,
        match_name=selector.name,
        match_labels=None if selector.name else fnv1.MatchLabels(labels=selector.labels),
    )
