"""Lookups of cluster objects: what to ask Crossplane for, and what it has delivered."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.errors import ComposeError
from function.compose.protocol import structs
from function.compose.protocol.request import Request
from function.compose.step.input import Requirement, Selection
from function.kube.fieldpath import parse_path
from function.kube.objects import identity
from function.kube.scopes import is_namespaced
from function.validation import describe_type

WIDER = "-cluster"
"""Ends the key of a lookup that is repeated without its namespace."""

_WIRE_KEY = re.compile(rf"(.*)#[0-9a-f]{{16}}(?:{WIDER})?", re.DOTALL)


class Selector(NamedTuple):
    """With no `name`, it goes by `labels`."""

    api_version: str
    kind: str
    namespace: str
    name: str | None
    labels: Mapping[str, str]

    wire_key: str
    """An answer does not say what it answers, and Crossplane 2.4 sends those of the last
    reconcile's selectors. So the key holds a digest of the selector.
    """

    def __str__(self) -> str:
        labels = ",".join(f"{key}={value}" for key, value in sorted(self.labels.items()))
        match = f'named "{self.name}"' if self.name else f"with the labels {{{labels}}}"
        where = f' in the namespace "{self.namespace}"' if self.namespace else ""
        return f"{self.kind} ({self.api_version}) {match}{where}"

    def may_miss_cluster_scoped(self) -> bool:
        """By labels, a namespace hides every object of a cluster-scoped kind."""
        is_narrowed = bool(self.namespace) and not self.name
        return is_narrowed and is_namespaced(self.api_version, self.kind) is None

    def message(self) -> fnv1.ResourceSelector:
        return fnv1.ResourceSelector(
            api_version=self.api_version,
            kind=self.kind,
            namespace=self.namespace or None,
            match_name=self.name,
            match_labels=None if self.name else fnv1.MatchLabels(labels=self.labels),
        )


def written_key(wire_key: str) -> str | None:
    """The key as its author wrote it. None for one that we did not make, such as a step's own."""
    found = _WIRE_KEY.fullmatch(wire_key)
    return found[1] if found else None


_MAX_TRIALS = 50

Objects = list[dict[str, Any]]


class Lookups:
    """One request's requirements: the input's, the templates' and the step's own.

    Only a render tells the templates' selectors, and it may need their answers. So they are
    replaced after each render, until the templates have seen just what they ask for.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._input: dict[str, Selector | None] = {}
        """None for a requirement that can match nothing."""
        self._asked: dict[str, Selector] = {}
        self._next: dict[str, Selector] = {}
        self._guesses: dict[str, str] = {}
        self._decoded: dict[str, Objects | None] = {}
        self._seen: dict[str, Objects | None] = {}

    def add_input(self, requirements: Mapping[str, Requirement]) -> None:
        for key, requirement in requirements.items():
            try:
                self._input[key] = self._resolve(key, requirement)
            except ComposeError as error:
                raise ComposeError(f"requirements.{key}: {error}") from None

    def add_selection(self, key: str, selection: Selection) -> None:
        """Notes a template's lookup, for `adopt`."""
        wanted = self._selector(key, selection, selection.match_name, selection.match_labels or {})
        if self._input.get(key, self._next.get(key, wanted)) != wanted:
            raise ComposeError(f'the requirement "{key}" already selects something else; rename it')
        self._next[key] = wanted

    def guess(self) -> bool:
        """Supposes that the templates ask for what was delivered, as they nearly always do."""
        for wire_key in sorted(self._request.delivered_keys):
            key = written_key(wire_key)
            if key is not None and key not in self._input:
                self._guesses[key] = wire_key.removesuffix(WIDER)
        self._seen.clear()
        return bool(self._guesses)

    def adopt(self) -> bool:
        """Goes over to the last render's selectors. True if another render would see more or less.

        An answer that has yet to come calls for no other render.
        """
        seen, self._seen = self._seen, {}
        self._asked, self._next, self._guesses = self._next, {}, {}
        return bool(seen) and any(
            self.objects(key) != objects
            for key, objects in seen.items()
            if key not in self._asked or self.objects(key) is not None
        )

    def start_over(self) -> None:
        """Forgets the guesses and the templates' selectors."""
        self._asked, self._next, self._guesses, self._seen = {}, {}, {}, {}

    def reconsider(self, render: Callable[[], None]) -> None:
        """After a failure, finds the selectors that the templates really ask for.

        One selector may be made of another's answer, with a fallback until then. A render that is
        shown both answers at once takes the fallback's for the real one's, and if it fails, never
        tells the real selector. So the answers are shown one more at a time, and each only for as
        long as the templates ask for it. `render` calls `add_selection`.
        """
        asked, shown, tried = self._asked, dict[str, Selector](), set[tuple[str, int]]()
        for _ in range(_MAX_TRIALS):
            key = next((k for k in asked if k not in shown and (k, len(shown)) not in tried), None)
            if key is None:
                break
            tried.add((key, len(shown)))
            self.start_over()
            self._asked = shown | {key: asked[key]}
            with suppress(ComposeError):
                render()
                asked = self._next
                shown = {k: each for k, each in self._asked.items() if asked.get(k) == each}
        self.start_over()
        self._asked = asked

    def keys(self) -> set[str]:
        delivered = self._request.delivered_keys
        return {written_key(key) or key for key in delivered} | {*self._input, *self._asked}

    def wanted(self) -> dict[str, Selector]:
        """The full set, by key on the wire. Crossplane calls again until it sees one set twice."""
        wanted = {}
        for selector in filter(None, (*self._input.values(), *self._asked.values())):
            wanted[selector.wire_key] = selector
            if self._needs_wider(selector):
                wanted[selector.wire_key + WIDER] = selector._replace(namespace="")
        return wanted

    def is_waiting(self) -> bool:
        if not self._input and not self._asked:
            return False
        return not self.wanted().keys() <= self._request.delivered_keys

    def has_stale_answers(self) -> bool:
        """If so, the set has changed, and Crossplane may call again although nothing is missing."""
        delivered = self._request.delivered_keys
        return bool(delivered) and any(map(written_key, delivered - self.wanted().keys()))

    def objects(self, key: str) -> Objects | None:
        """In namespace and name order; None until Crossplane has looked."""
        if key not in self._seen:
            self._seen[key] = self._read(key)
        return self._seen[key]

    def check_matches(self, requirements: Mapping[str, Requirement]) -> None:
        mistakes = [
            f"requirements.{key}: {self._explain_no_match(key, requirement)}"
            for key, requirement in requirements.items()
            if not requirement.optional and not self.objects(key)
        ]
        if mistakes:
            raise ComposeError("; ".join(mistakes) + ", or set optional: true")

    def message(self) -> fnv1.Requirements | None:
        if not self._input and not self._asked:
            return None
        selectors = {key: selector.message() for key, selector in self.wanted().items()}
        if not selectors:
            return None
        # Crossplane v1 ignores `resources`, and would take a waiting response as final.
        if self._request.knows_required_resources:
            return fnv1.Requirements(resources=selectors)
        return fnv1.Requirements(extra_resources=selectors)

    def _read(self, key: str) -> Objects | None:
        if key in self._guesses:
            found = self._delivered(self._guesses[key])
            return found or _within("", self._delivered(self._guesses[key] + WIDER) or [])
        if key not in self._input and key not in self._asked:
            return self._delivered(key)
        selector = self._input.get(key) or self._asked.get(key)
        if selector is None:
            return []
        is_wider = self._needs_wider(selector)
        found = self._delivered(selector.wire_key + (WIDER if is_wider else ""))
        if found is None or not selector.namespace:
            return found
        # Crossplane v1 ignores a selector's namespace.
        return _within("" if is_wider else selector.namespace, found)

    def _needs_wider(self, selector: Selector) -> bool:
        return selector.may_miss_cluster_scoped() and self._delivered(selector.wire_key) == []

    def _delivered(self, wire_key: str) -> Objects | None:
        if wire_key not in self._decoded:
            found = self._request.delivered(wire_key)
            objects = None if found is None else sorted(map(structs.decode, found), key=_order)
            self._decoded[wire_key] = objects
        return self._decoded[wire_key]

    def _resolve(self, key: str, requirement: Requirement) -> Selector | None:
        name, labels = requirement.match_name, requirement.match_labels or {}
        if requirement.match_name_from:
            name = self._xr_field(requirement.match_name_from, str)
            if not name:
                return None
        if source := requirement.match_labels_from:
            if isinstance(source, str):
                found = self._xr_field(source, dict)
            else:
                found = {label: self._xr_field(path, str) or None for label, path in source.items()}
            if not found or None in found.values():
                return None
            if not all(isinstance(value, str) for value in found.values()):
                raise ComposeError(f"the XR's {source} must hold only strings")
            labels = found | labels
        return self._selector(key, requirement, name, labels)

    def _selector(
        self, key: str, base: Selection, name: str | None, labels: dict[str, str]
    ) -> Selector:
        xr = self._request.xr
        namespace = (xr.namespace if xr else "") if base.namespace is None else base.namespace
        if is_namespaced(base.api_version, base.kind) is False:
            namespace = ""
        selects = base.api_version, base.kind, namespace, name, labels
        digest = hashlib.sha256(json.dumps(selects, sort_keys=True).encode()).hexdigest()
        return Selector(*selects, f"{key}#{digest[:16]}")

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
        if selector := self._input[key]:
            return f"there is no {selector}; create it"
        paths = " or ".join(requirement.xr_paths)
        return f"the XR's {paths} is not set, so nothing matches; set it"


def _order(found: dict[str, Any]) -> tuple[str, ...]:
    return tuple(map(str, identity(found)[2:]))


def _within(namespace: str, objects: Objects) -> Objects:
    """A cluster-scoped object is within reach of every namespace."""
    return [found for found in objects if identity(found).namespace in ("", namespace)]
