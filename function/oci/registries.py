"""Which registries may be reached, and which of them over plain HTTP."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from typing import NamedTuple

from function.oci.errors import RegistryError
from function.oci.reference import DOCKER_HUB, REPOSITORY, Reference, canonical_host, is_host

_PORTS = {"http": 80, "https": 443}
_DOCKER_HUB_TOKENS = "auth.docker.io"


class _Entry(NamedTuple):
    scheme: str
    host: str
    prefix: str

    def has(self, scheme: str, host: str) -> bool:
        ours, theirs = (each.removesuffix(f":{_PORTS[scheme]}") for each in (self.host, host))
        matches = theirs.endswith(ours[1:]) if ours.startswith("*.") else ours == theirs
        return matches and scheme == self.scheme


@dataclass(frozen=True)
class Registries:
    entries: tuple[_Entry, ...] | None = None
    """None is for the local commands: any host over HTTPS, and this machine over HTTP too."""

    @classmethod
    def parse(cls, text: str) -> Registries:
        """The value of `--registries`. Raises ValueError."""
        return cls(tuple(map(_entry, text.replace(",", " ").split())))

    def schemes(self, reference: Reference) -> list[str]:
        """The schemes by which a repository may be reached, the better one first."""
        if self.entries is None:
            return [scheme for scheme in ("https", "http") if self.reaches(scheme, reference.host)]
        for scheme in "http", "https":
            for entry in self.entries:
                is_below = f"/{reference.repository}/".startswith(f"{entry.prefix}/")
                if is_below and entry.has(scheme, reference.host):
                    return [scheme]
        needed = f"{reference.host}/{reference.repository}"
        if not self.entries:
            raise RegistryError(
                "the function may reach no registry; its operator must start it with "
                f"--registries {needed}"
            )
        raise RegistryError(f"{needed} is not among the function's --registries; add it there")

    def reaches(self, scheme: str, host: str) -> bool:
        """Whether a registry may send us on to this host, for a token or for a download."""
        if scheme not in _PORTS:
            return False
        if self.entries is None:
            return scheme == "https" or _is_loopback(host)
        hosts = [canonical_host(host), *([DOCKER_HUB] if host == _DOCKER_HUB_TOKENS else [])]
        return any(entry.has(scheme, each) for entry in self.entries for each in hosts)


def _entry(text: str) -> _Entry:
    scheme, _, rest = text.rpartition("://")
    host, slash, prefix = rest.rstrip("/").partition("/")
    if (
        scheme not in ("", "oci", *_PORTS)
        or not is_host(host.removeprefix("*."))
        or (slash and not re.fullmatch(REPOSITORY, prefix))
    ):
        raise ValueError(
            "expected HOST[/PREFIX] with commas between them, such as registry.example.org/team; "
            "http://HOST allows plain HTTP"
        )
    return _Entry("http" if scheme == "http" else "https", canonical_host(host), slash + prefix)


def _is_loopback(host: str) -> bool:
    name = re.sub(":[0-9]+$", "", host).strip("[]")
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
