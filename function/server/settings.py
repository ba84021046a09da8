"""The server's settings, checked before the port opens.

They are parsed without pydantic, which would add 6 MB to the gRPC process.
"""

from __future__ import annotations

import math
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, get_args

import durationpy

from function.compose import Mode
from function.compose.limits import MIB
from function.errors import UserError
from function.kube.objects import is_subdomain
from function.oci.registries import Registries

MAX_DEFAULT_WORKERS = 4
MIN_RENDER_MEMORY = 64 * MIB
DEFAULT_METRICS_PORT = 8080
# gRPC keeps message sizes in a signed 32-bit integer.
MAX_MESSAGE_MB = 2047

RateLimitMode = Literal["disabled", "bucket"]


def cpu_quota(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """How many cores this process may use, rounded up."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    limits = [cores or 1]
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        # With no limit, cgroup v2 says "max" and v1 says -1.
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                limits.append(math.ceil(quota / period))
    return min(limits)


def split_address(address: str) -> tuple[str, int]:
    """The host, as written, and the port."""
    match = re.fullmatch(r"(\[[^\]]+\]|[^:/\s]*):([0-9]{1,5})", address)
    if not match or int(match[2]) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:9443 or [::]:9443")
    return match[1], int(match[2])


def _address(text: str) -> str:
    """Go reads `:9443` as every interface, and so do the manifests written for Go functions."""
    host, port = split_address(text)
    return f"{host or '0.0.0.0'}:{port}"


def _seconds(text: str) -> float:
    try:
        seconds: float = durationpy.from_str(text).total_seconds()
    except (ValueError, OverflowError):
        raise ValueError("expected a duration such as 500ms, 30s or 1m30s") from None
    return seconds


def _timeout(text: str) -> float:
    if (seconds := _seconds(text)) <= 0:
        raise ValueError("expected a duration greater than 0")
    return seconds


def _or_never(least: float, most: float, in_words: str, text: str) -> float | None:
    seconds = None if text == "never" else _seconds(text)
    if seconds is not None and not least <= seconds <= most:
        raise ValueError(f"expected a duration from {in_words}, or never")
    return seconds


def render_memory(text: str) -> int:
    """A size as Kubernetes writes it, such as 512Mi or 1.5G, with or without a B."""
    match = re.fullmatch(r"([0-9]*\.?[0-9]+) *(?:([kmgtpe])(i?))?b?", text.strip().lower())
    if not match:
        raise ValueError("expected a number and a unit, such as 512Mi or 1Gi")
    number, unit, is_binary = match.groups()
    scale: int = (1024 if is_binary else 1000) ** " kmgtpe".index(unit or " ")
    size = float(number) * scale
    if not MIN_RENDER_MEMORY <= size <= 2**60:
        raise ValueError(f"a worker needs at least {MIN_RENDER_MEMORY // MIB}Mi, and at most 1Ei")
    return int(size)


def _integer(most: int, text: str | int) -> int:
    with suppress(ValueError):
        if 1 <= int(text) <= most:
            return int(text)
    raise ValueError(f"expected an integer from 1 to {most}")


def _rate(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise ValueError("expected a finite number greater than 0")


def _one_of(choices: Any, text: str) -> str:
    *others, last = words = get_args(choices)
    if text not in words:
        raise ValueError(f"expected {', '.join(map(repr, others))} or {last!r}")
    return text


def _folders(paths: Sequence[str]) -> tuple[str, ...]:
    if not all(paths):
        raise ValueError("a folder's path must not be empty")
    return tuple(map(os.path.abspath, paths))


def _file(path: str) -> str:
    if not os.path.isfile(path):
        raise ValueError("there is no such file")
    return path


def _namespaces(text: str) -> tuple[str, ...]:
    names = text.replace(",", " ").split()
    for name in names:
        if not is_subdomain(name) or "." in name or len(name) > 63:
            raise ValueError(f"{name!r} is not a namespace's name")
    if text and not names:
        raise ValueError("expected names with commas between them")
    return tuple(names)


def _registries(text: str) -> str:
    Registries.parse(text)
    return text


def _program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise ValueError("there is no such program, or it is not executable")
    return os.path.abspath(path)


_PARSERS: dict[str, Callable[[Any], Any]] = {
    "address": _address,
    "max_recv_message_size": partial(_integer, MAX_MESSAGE_MB),
    "max_send_message_size": partial(_integer, MAX_MESSAGE_MB),
    "workers": partial(_integer, 64),
    "render_timeout": _timeout,
    "render_memory": render_memory,
    "rate_limit_mode": partial(_one_of, RateLimitMode),
    "rate_limit_qps": _rate,
    "rate_limit_bucket_size": partial(_integer, 10**18),
    "max_connection_age": partial(_or_never, 1, 24 * 3600, "1s to 24h"),
    "ttl": partial(_or_never, 0, 10**9, "0 to 30 years"),
    "mode": partial(_one_of, Mode),
    "target_namespaces": _namespaces,
    "template_root": _folders,
    "registries": _registries,
    "metrics_address": lambda text: text and _address(text),
    "overrides": _file,
    "ytt_binary": _program,
}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """One field for each flag of `serve`. Durations are seconds."""

    debug: bool
    address: str
    insecure: bool
    tls_certs_dir: str | None = None
    max_recv_message_size: int
    max_send_message_size: int | None = None

    workers: int = field(default_factory=lambda: min(cpu_quota(), MAX_DEFAULT_WORKERS))
    render_timeout: float
    render_memory: int
    rate_limit_mode: RateLimitMode
    rate_limit_qps: float
    rate_limit_bucket_size: int
    max_connection_age: float | None
    ttl: float | None
    mode: Mode
    target_namespaces: tuple[str, ...] = ()
    template_root: tuple[str, ...]
    registries: str = ""
    metrics_address: str | None = None
    """None for the default, and empty for no metrics."""
    overrides: str | None = None
    ytt_binary: str | None = None

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        """Parse the flags' values, of which None means unset."""
        values = {name: given for name, given in flags.items() if given is not None}
        for name, given in values.items():
            try:
                values[name] = _PARSERS[name](given) if name in _PARSERS else given
            except ValueError as error:
                raise UserError(f"--{name.replace('_', '-')} {given!r}: {error}") from None
        settings = cls(**values)
        if not settings.insecure and not settings.tls_certs_dir:
            raise UserError(
                "no certificates: set --tls-server-certs-dir (TLS_SERVER_CERTS_DIR), "
                "or pass --insecure to serve without TLS"
            )
        return settings
