"""The one interface behind which the embedded ytt and the official one stand."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Protocol

from function.compose.errors import ComposeError
from function.compose.sources.assemble import XP_LIBRARY
from function.compose.xp.facts import Facts
from function.ytt.errors import Failure
from function.ytt.inputs import File, Values
from function.ytt.nodes import Tree
from function.ytt.strings import strings

Schema = dict[str, Any]
"""The OpenAPI schema of `data.values`, or of one value in it."""

Print = Callable[[str], None]

EARLIER = "an earlier step's resource "
"""With its name, the `file` of an earlier resource's document."""


class Document(Protocol):
    """A rendered document. Its position may be slow to find, so it is read only for an error."""

    @property
    def tree(self) -> Tree: ...
    @property
    def file(self) -> str: ...
    @property
    def line(self) -> int: ...


class Rendering(NamedTuple):
    documents: Sequence[Document]

    overlaid: Mapping[str, Sequence[Document]]
    """What overlays left in the place of each earlier resource that went in, by its name."""

    unread: Sequence[str]
    """The directory's strays that nothing loaded or read."""

    def all_documents(self) -> list[Document]:
        return list(chain(*self.overlaid.values(), self.documents))


class InvalidValues(ComposeError):
    def __init__(self, failures: Sequence[Failure]) -> None:
        super().__init__("invalid values")
        self.failures = failures


class Emptied(ComposeError):
    """An overlay left nothing of one of the step's own documents, which ytt drops in silence."""


class Program(ABC):
    """A `Directory`, ready to run. Every method raises ComposeError."""

    tells_reads = True
    """Whether a render asks its `Facts` only for what the templates read."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self.files = files

    @cached_property
    def names_context(self) -> bool:
        """Whether a run may give a Context document though another run gave none.

        Nothing short of running tells that of `--- #@ f()`, and to run with unknowns whenever a
        resource is unready would make those calls five times as slow.
        """
        return any(re.search(rb"\bContext\b", text) for text in self.files.values())

    @cached_property
    def may_read_xr_status(self) -> bool:
        """False only if each `xr` is at once narrowed to another field, as in `xr["metadata"]`."""
        other = rb"""\bxr\b(?!(?:\[|, *)["'](?:metadata|spec|kind|apiVersion)["'.])"""
        return any(re.search(other, content) for _, content in self._own)

    @property
    def _own(self) -> list[tuple[str, bytes]]:
        return [each for each in self.files.items() if not each[0].endswith(XP_LIBRARY)]

    @cached_property
    def may_rename(self) -> bool:
        """Whether the compiler finds a way to `previously`, also as the sixth argument."""
        return any(
            "previously" in form + role or role in ("annotations(5)", "annotations(*)")
            for path, content in self._own
            for form, role in strings(ytt_file(path, content))
        )

    @abstractmethod
    def schema(self, facts: Facts) -> Schema | None:
        """None if there is no schema, or it takes anything."""

    @abstractmethod
    def values(self, layers: Sequence[Values], facts: Facts) -> Any:
        """The final data values, as plain data."""

    @abstractmethod
    def render(
        self, layers: Sequence[Values], facts: Facts, earlier: Mapping[str, Any], print: Print
    ) -> Rendering:
        """`earlier` is plain documents, by name, that overlays see too."""


def ytt_file(path: str, content: bytes, strays: Sequence[str] = ()) -> File:
    if path.endswith(".tmpl"):
        return File(path, content, "yaml-template")
    # A text template would count as used just by being rendered, to no purpose.
    return File(path, content, for_output=False if path in strays else None)


def values_schema(openapi: Any) -> Schema | None:
    """The part of ytt's OpenAPI document that describes `data.values`."""
    schema: Schema = openapi["components"]["schemas"]["dataValues"]
    return schema if "properties" in schema else None
