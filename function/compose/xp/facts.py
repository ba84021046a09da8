"""The data behind `xp`, which crossplane.star reads by section and name."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from function.compose.protocol import structs
from function.compose.protocol.request import Request
from function.compose.readiness import is_ready
from function.compose.step.requirements import Lookups

SECTIONS = ("request", "observed", "desired", "ready", "connection", "credentials", "required")
REQUEST_FIELDS = ("xr", "environment", "context", "watched")
_WATCHED = "ops.crossplane.io/watched-resource"


class Facts:
    """What templates may know of a request, as plain data."""

    def __init__(self, request: Request, lookups: Lookups) -> None:
        self._request = request
        self._lookups = lookups
        self.reads = 0

    def names(self, section: str) -> list[str]:
        self.reads += 1
        request = self._request
        names: Iterable[str]
        match section:
            case "request":
                names = REQUEST_FIELDS
            case "desired":
                names = request.desired
            case "credentials":
                names = request.message.credentials
            case "required":
                names = self._lookups.keys()
            case _:
                names = request.observed
        return sorted(names)

    def read(self, section: str, name: str, key: str | None = None) -> Any:
        """An object, or with `key` one top-level field of a composed resource; None if absent."""
        self.reads += 1
        request = self._request
        match section:
            case "request":
                return self._request_field(name)
            case "required":
                return self._lookups.objects(name)
            case "credentials":
                found = request.message.credentials.get(name)
                return None if found is None else _base64(found.credential_data.data)
        found = (request.desired if section == "desired" else request.observed).get(name)
        if found is None:
            return None
        if section == "ready":
            return is_ready(found.resource)
        if section == "connection":
            return _base64(found.connection_details)
        if key is None:
            return structs.decode(found.resource)
        return structs.at(structs.fields(found.resource), (key,))

    def _request_field(self, name: str) -> Any:
        request = self._request
        if name == "xr":
            return request.xr and structs.decode(request.message.observed.composite.resource)
        if name == "environment":
            return request.environment()
        if name == "context":
            return structs.decode(request.context)
        return next(iter(self._lookups.objects(_WATCHED) or ()), None)


def _base64(data: Mapping[str, bytes]) -> dict[str, str]:
    """Secrets are bytes, which need not be text."""
    return {key: b64encode(data[key]).decode() for key in sorted(data)}
