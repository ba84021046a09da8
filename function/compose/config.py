"""What the operator decides, as opposed to a Composition's author."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

Mode = Literal["composition", "operation", "both"]


@dataclass(frozen=True)
class Override:
    """Values forced on every XR of one kind. Each path is a tuple of map keys."""

    group: str
    version: str
    kind: str
    values: tuple[tuple[tuple[str, ...], Any], ...]
    show_values: bool = False


@dataclass(frozen=True)
class Config:
    """The settings of a `Composer`. It can be pickled."""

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

    ytt_binary: str | None = None

    ytt_timeout: float | None = None
    """The seconds after which the `ytt_binary` process is ended."""

    mounts: tuple[tuple[str, str], ...] = ()
    """Pairs of a folder as an input names it and the local folder that stands in for it."""

    explain_values: bool = False
    """Whether to fill `Outcome.values`."""
