"""The data behind `xp`, which crossplane.star reads by section and name."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Mapping
from typing import Any

from function.compose.observed.names import Names
from function.compose.outcome import Read
from function.compose.protocol import structs
from function.compose.step.requirements import Lookups

SECTIONS = ("request", "observed", "desired", "ready", "connection", "credentials", "required")
REQUEST_FIELDS = ("xr", "xr_name", "xr_namespace", "xr_uid", "environment", "context", "watched")
_OF_OBSERVED = ("observed", "ready", "connection")
_WHOLES = ("xr", "environment", "context")
WATCHED = "ops.crossplane.io/watched-resource"


class Facts:
    """What templates may know of a request, as plain data."""

    def __init__(self, names: Names, lookups: Lookups, traced: list[Read] | None = None) -> None:
        self._request = names.request
        self._names = names
        self._lookups = lookups
        self.reads = 0
        self.traced = traced
        """Where an engine notes what the templates read, if anybody asks."""

        self.asked: set[tuple[str, str]] = set()
        """The section and the name of each read that could have met a status."""

        self.gaps: set[tuple[str, str]] = set()
        """Those of them that may have missed something."""

    def note_gap(self, name: str) -> None:
        self.gaps.add(("observed", name))

    def absent(self) -> set[str]:
        """The resources that were asked for, and are not observed."""
        observed = self._names.observed
        return {name for part, name in self.gaps if part in _OF_OBSERVED and name not in observed}

    def names(self, section: str) -> list[str]:
        self.reads += 1
        request = self._request
        names: Iterable[str]
        match section:
            case "request":
                names = REQUEST_FIELDS
            case "desired":
                names = self._names.desired
            case "credentials":
                names = request.message.credentials
            case "required":
                names = self._lookups.keys()
            case _:
                names = self._names.observed
                self.asked.add(("names", section))
                self.gaps.add(("names", section))
        return sorted(names)

    def read(self, section: str, name: str, key: str | None = None) -> Any:
        """An object, or with `key` one top-level field of a resource; None if absent."""
        self.reads += 1
        value = self._read(section, name, key)
        if section in _OF_OBSERVED or section == "required" or (name in _WHOLES and not key):
            self.asked.add((section, name))
            if not key and value is not True:
                self.gaps.add((section, name))
        return value

    def _read(self, section: str, name: str, key: str | None) -> Any:
        request = self._request
        match section:
            case "request":
                return self._request_field(name, key)
            case "required":
                return self._lookups.objects(name)
            case "credentials":
                found = request.message.credentials.get(name)
                return None if found is None else _base64(found.credential_data.data)
        found = (self._names.desired if section == "desired" else self._names.observed).get(name)
        if found is None:
            return None
        if section == "ready":
            return self._names.is_ready(name)
        if section == "connection":
            return _base64(found.connection_details)
        if key is None:
            return structs.decode(found.resource)
        return structs.at(structs.fields(found.resource), (key,))

    def _request_field(self, name: str, key: str | None) -> Any:
        request = self._request
        if name.startswith("xr_"):
            return request.xr and structs.at(request.xr.fields, ("metadata", name[3:]))
        if name == "xr" and key:
            return request.xr and structs.at(request.xr.fields, (key,))
        if name == "xr":
            return request.xr and structs.decode(request.message.observed.composite.resource)
        if name == "environment":
            return request.environment()
        if name == "context":
            return structs.decode(request.context)
        return next(iter(self._lookups.objects(WATCHED) or ()), None)


def distinct(reads: Iterable[Read]) -> list[Read]:
    """Each read once, less the lookups that only led to a longer one."""
    kept: dict[tuple[Any, ...], Read] = {}
    for read in reads:
        key = read[:5], read.callers
        if read.explicit or key not in kept:
            kept[key] = read
    passed = {(*read[:2], read.path[:n]) for read in kept.values() for n in range(len(read.path))}
    return [read for read in kept.values() if read.explicit or read[:3] not in passed]


def _base64(data: Mapping[str, bytes]) -> dict[str, str]:
    """Secrets are bytes, which need not be text."""
    return {key: b64encode(data[key]).decode() for key in sorted(data)}
