"""What the operator decides, what a command puts in the pod's place, and what it asks of a call."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Protocol

if TYPE_CHECKING:  # The server's main process reads this module, and loads no engine.
    from function.kube.definitions import Definition
    from function.ytt import Options

Mode = Literal["composition", "operation", "both"]

Mounts = tuple[tuple[str, str], ...]
"""Pairs of an input's folder or artifact, and the local folder that stands in for it."""

Excuse = Callable[[Any, bool], bool]
"""Given a value at fault, and whether the fault is its type: whether templates are blameless."""


@dataclass(frozen=True)
class Override:
    """Values forced on every XR of one kind. Each path is a tuple of map keys."""

    group: str
    version: str
    kind: str
    values: tuple[tuple[tuple[str, ...], Any], ...]
    show_values: bool = False


class Schemas(Protocol):
    """What a command knows of kinds."""

    def validator(self, api_version: str, kind: str) -> Any:
        """The kind's `Validator`, or None if it has no schema."""

    def definition(self, api_version: str, kind: str) -> Definition | None: ...

    def meant(self, api_version: str, kind: str) -> tuple[str, str] | None: ...

    def is_namespaced(self, api_version: str, kind: str) -> bool | None: ...


@dataclass(frozen=True)
class Config:
    """The operator's settings. It can be pickled."""

    ttl: float | None = 60.0
    """In seconds. None is `never`: Crossplane neither caches the response nor sets a timer."""

    mode: Mode = "both"

    target_namespaces: tuple[str, ...] = ()
    """Empty for all."""

    template_roots: tuple[str, ...] = ()
    """Empty for anywhere."""

    secret_paths: tuple[str, ...] = ()
    """Files and folders that no template folder may lead to, such as the TLS certificates'.

    The places where Crossplane and Kubernetes mount a pod's secrets are always among them.
    """

    overrides: tuple[Override, ...] = ()

    folder_rest: float = 0
    """The seconds for which a folder must be still before it is believed to be whole."""

    cache_bytes: int = 384 * 1024 * 1024
    """The memory that inputs, templates and compiled programs may keep between calls."""

    ytt_binary: str | None = None


@dataclass(frozen=True)
class Workspace:
    """What a command or an editor puts in the place of the pod, for every call."""

    mounts: Mounts = ()

    unsaved: tuple[tuple[str, bytes], ...] = ()
    """An editor's texts, by their files' real paths. They stand in for what a folder holds."""

    engine: Options | None = None
    """For the embedded engine: test cases have it keep positions and count coverage."""

    ytt_timeout: float | None = None
    """The seconds after which the `ytt_binary` process is ended. A server ends the worker."""

    guards: bool = True
    """False only where templates stand in for another function, which has none of our defaults."""


POD = Workspace()


@dataclass(frozen=True, slots=True)
class Inspection:
    """What to find out about one call. A server asks for none of it."""

    trace: bool = False
    """Whether to fill `Outcome.trace`."""

    findings: bool = False
    """Whether to fill `Outcome.findings`, whatever the input's `checks` ask for."""

    schemas: Schemas | None = None
    """Those that the user gave to a command. A server gets its own from Crossplane."""

    excuse: Excuse | None = None
    """For a simulation, whose made-up values must cause no finding."""

    values: bool = False
    """Whether to fill `Outcome.values`."""
