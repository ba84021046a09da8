"""Which registries may be reached, how, and which other hosts belong to them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from function.oci.artifact import RegistryError
from function.oci.reference import (
    DOCKER_HUB,
    REPOSITORY,
    Reference,
    canonical_host,
    is_host,
    matches,
)

_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")

# What allowing a hosted registry allows too. A token service gets the login, and so is one exact
# host. A download gets no credentials, and must match its digest.
TOKEN_SERVICES = {DOCKER_HUB: "auth.docker.io", "registry.gitlab.com": "gitlab.com"}
_S3 = [f"{name}.amazonaws.com" for name in ("s3", "s3.*-*", "s3-*", "s3.dualstack.*-*")]
_ECR_LAYERS = [f"prod-*-starport-layer-bucket.{host}" for host in _S3]
_ACR_LAYERS = "*.blob.core.windows.net", "*.*.data.azurecr.io"
_GOOGLE_STORAGE = "storage.googleapis.com"
DOWNLOADS: dict[str, Sequence[str]] = {
    DOCKER_HUB: (
        "production.*.docker.com",
        "docker-images-prod.*.r2.cloudflarestorage.com",
        *(f"docker-images-prod.{host}" for host in _S3),
    ),
    "ghcr.io": ("pkg-containers*.githubusercontent.com",),
    "*.dkr.ecr*.*.amazonaws.com": _ECR_LAYERS,
    "*.dkr-ecr*.*.on.aws": _ECR_LAYERS,
    "public.ecr.aws": ("*.cloudfront.net",),
    "ecr-public.aws.com": ("*.cloudfront.net",),
    "*-docker.pkg.dev": (_GOOGLE_STORAGE,),
    "gcr.io": (_GOOGLE_STORAGE,),
    "*.gcr.io": (_GOOGLE_STORAGE,),
    "*.azurecr.io": _ACR_LAYERS,
    "*.*.geo.azurecr.io": _ACR_LAYERS,
    "registry.gitlab.com": ("cdn.registry.gitlab-static.net", _GOOGLE_STORAGE),
    "quay.io": ("cdn*.quay.io", *_S3, *(f"quayio-production-s3.{host}" for host in _S3)),
}


class _Entry(NamedTuple):
    scheme: str
    host: str
    prefix: str

    def has(self, scheme: str, host: str) -> bool:
        ours, theirs = (each.removesuffix(f":{_PORTS[scheme]}") for each in (self.host, host))
        fits = theirs.endswith(ours[1:]) if ours.startswith("*.") else ours == theirs
        return fits and scheme == self.scheme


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
        """Whether any registry may send us on to this host, for a token or for a download."""
        if scheme not in _PORTS:
            return False
        if self.entries is None:
            return scheme == "https" or _is_loopback(host)
        return any(entry.has(scheme, canonical_host(host)) for entry in self.entries)


def belongs_to(registry: str, host: str, gets_login: bool) -> bool:
    """Whether a hosted registry is known to use this host, over HTTPS."""
    registry = registry.removesuffix(":443")
    if gets_login:
        return TOKEN_SERVICES.get(registry) == host
    known = (each for name, hosts in DOWNLOADS.items() if matches(name, registry) for each in hosts)
    return any(matches(each, host) for each in known)


def is_public(address: str) -> bool:
    """Not so for a pod's, a Service's, a node's or the metadata service's address."""
    found = ipaddress.ip_address(address)
    if isinstance(found, ipaddress.IPv6Address):
        is_translated = found in _NAT64 or found.ipv4_mapped
        found = ipaddress.IPv4Address(found.packed[-4:]) if is_translated else found
    return found.is_global and not found.is_multicast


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
