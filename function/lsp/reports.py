"""What the server and its worker tell each other."""

from __future__ import annotations

import json
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from function.compose.outcome import Read
from function.lsp.text import Edit, Home, Span
from function.schemas import Catalog
from function.ytt.probes import Probe, Seen

HEAD = 8
"""The bytes that give a message's size."""


@dataclass(frozen=True)
class Job:
    number: int

    texts: Mapping[str, str]
    """The open files by their real paths, the last edited first."""

    generation: int
    """It grows when files may have changed on the disk."""

    roots: Sequence[str]
    """The editor's folders. No search leaves them."""

    chosen: Mapping[str, str]
    """The sample that the user chose, by the key of a report."""

    skipped: Mapping[str, str]
    """The fingerprints of the reports that the server has whole, by their keys."""


class Problem(NamedTuple):
    span: Span
    message: str
    name: str = ""
    severity: Literal["Error", "Warning", "Information"] = "Error"
    fixes: tuple[Edit, ...] = ()

    gist: str = ""
    """Its `Cause`'s."""


class Resource(NamedTuple):
    path: str
    line: int
    api_version: str
    kind: str


@dataclass
class Unit:
    """One ytt directory: a step's, or a plain folder. Paths are those inside it."""

    homes: dict[str, Home | None]
    """Where each file is written, if that is on this machine."""

    texts: dict[Home, str]
    """The open templates, as they were rendered."""

    schema: dict[str, Any] | None = None
    """That of `data.values`."""

    resources: dict[str, Resource] | None = None
    """None until a render succeeds."""

    reads: set[Read] = field(default_factory=set)

    seen: dict[Probe, list[Seen]] = field(default_factory=dict)
    """In the first reconcile."""

    later: dict[Probe, list[Seen]] = field(default_factory=dict)
    """At the end of a simulation."""

    known: dict[Probe, list[Seen]] = field(default_factory=dict)
    """In the last render that succeeded. The server fills it."""

    rendered: list[tuple[str, Any]] | None = None
    """Each document's path and data."""


@dataclass
class Report:
    """On one Composition with one sample, or on one plain folder. It is sent after each stage."""

    key: str
    fingerprint: str

    files: list[str]
    """The open files that it is for."""

    stage: Literal["read", "rendered", "whole"] = "read"
    units: dict[str, Unit] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    sample: str = ""
    samples: list[str] = field(default_factory=list)
    secrets: set[bytes] = field(default_factory=set)

    schemas: tuple[tuple[Path, ...], str] = (), "[]"
    """What `catalog` takes."""

    xrd: tuple[str, int, str] | None = None
    """The file and the line of the XR's definition, and the XR's version."""


class Planned(NamedTuple):
    """Precedes a job's reports."""

    number: int

    reports: dict[str, Report]
    """Those that the open files need, by their keys, before anything has run."""


@lru_cache(maxsize=4)
def catalog(paths: tuple[Path, ...], definitions: str) -> Catalog:
    """The definitions are JSON. Each process clears the cache when files may have changed."""
    return Catalog(paths, json.loads(definitions))


def packed(message: Job | Report | Planned) -> bytes:
    content = pickle.dumps(message)
    return len(content).to_bytes(HEAD) + content
