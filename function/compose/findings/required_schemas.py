"""The schemas that Crossplane 2.2 and later deliver, for an input with `checks.schemas`.

Only a render tells which kinds are needed, and Crossplane answers in another call. To save a
render, a step's first call asks at once for the kinds that the same input needed last time.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cachetools import LRUCache
from crossplane.function.proto.v1 import run_function_pb2 as fnv1

from function.compose.caching import Cache
from function.compose.errors import ComposeError
from function.compose.findings.render import Render
from function.compose.findings.schema import Kind
from function.compose.limits import MIB
from function.compose.protocol import structs
from function.compose.protocol.request import Request

if TYPE_CHECKING:
    from function.compose.findings.validation.validator import Validator

_KEY = "ytt.fn.crossplane.io/schema/"
_REMEMBERED_INPUTS = 1024
_REMEMBERED_BYTES = 8 * MIB


class SchemaMemory:
    """What a worker keeps between calls."""

    def __init__(self) -> None:
        self.last_needed: LRUCache[bytes, set[Kind]] = LRUCache(_REMEMBERED_INPUTS)
        """By input. It stays empty for one whose templates have looked objects up."""
        self._compiled: Cache[Kind, tuple[bytes, Validator | None]] = Cache(_REMEMBERED_BYTES)

    def validator(self, kind: Kind, struct: bytes) -> Validator | None:
        """The commands send the canonical form. Crossplane has a new order of keys each time."""
        known, validator = self._compiled.get(kind) or (None, None)
        if struct != known and (ordered := structs.canonical(struct)) != known:
            validator = _compile(kind, struct)
            self._compiled.put(kind, (ordered, validator), len(ordered))
        return validator


class RequiredSchemas:
    """For one call. It goes on asking for all that it has asked for, so that the set settles."""

    def __init__(self, memory: SchemaMemory, input_key: bytes, request: Request) -> None:
        self._memory = memory
        self._input_key = input_key
        self._delivered: dict[Kind, bytes] = {}
        self._asked: set[Kind] = set()
        self._validators: dict[Kind, Validator | None] = {}
        for key, answer in request.message.required_schemas.items():
            if key.startswith(_KEY):
                api_version, _, name = key.removeprefix(_KEY).rpartition("/")
                self._asked.add((api_version, name))
                self._delivered[api_version, name] = answer.openapi_v3
            else:  # one of the step's own requiredSchemas
                struct = answer.openapi_v3
                self._delivered |= dict.fromkeys(_kinds_of(struct), struct)
        if not self._asked:
            self._asked = memory.last_needed.get(self._input_key, set()) - self._delivered.keys()

    def is_waiting(self) -> bool:
        return not self._asked <= self._delivered.keys()

    def need(self, kinds: set[Kind], render: Render) -> None:
        self._asked |= kinds - self._delivered.keys()
        # Templates that look objects up must render in the first call, to say which.
        last_needed = self._memory.last_needed
        if any(_is_lookup(document.tree) for document in render.state.documents):
            last_needed[self._input_key] = set()
        elif kinds and last_needed.get(self._input_key) != set():
            last_needed[self._input_key] = kinds

    def add_to(self, others: fnv1.Requirements | None) -> fnv1.Requirements | None:
        if not self._asked:
            return others
        requirements = others or fnv1.Requirements()
        for api_version, kind in self._asked:
            selector = requirements.schemas[f"{_KEY}{api_version}/{kind}"]
            selector.api_version, selector.kind = api_version, kind
        return requirements

    def validator(self, api_version: str, kind: str) -> Validator | None:
        """None for a kind that the cluster does not have."""
        key = api_version, kind
        if key not in self._validators:
            struct = self._delivered.get(key)
            self._validators[key] = self._memory.validator(key, struct) if struct else None
        return self._validators[key]


def _compile(kind: Kind, struct: bytes) -> Validator | None:
    """The API server took the schema, so one that we cannot read must not stop a reconcile."""
    # Its libraries are slow to import, and most inputs ask for no schema.
    from function.compose.findings.validation.validator import InvalidSchema, Validator

    try:
        return Validator(structs.decode(struct), *kind)
    except (InvalidSchema, ComposeError):
        return None


def _kinds_of(struct: bytes) -> list[Kind]:
    listed = structs.at(structs.fields(struct), ("x-kubernetes-group-version-kind",))
    return [
        (f"{each.get('group') or ''}/{each.get('version')}".lstrip("/"), str(each.get("kind")))
        for each in (listed if isinstance(listed, list) else ())
        if isinstance(each, dict)
    ]


def _is_lookup(tree: object) -> bool:
    return isinstance(tree, dict) and tree.get("kind") == "ExtraResources"
