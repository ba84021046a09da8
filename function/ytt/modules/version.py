"""`@ytt:version`."""

import re
from typing import Any

from function.starlark.errors import StarlarkError
from function.ytt.modules.arguments import Stateless, exported, string

YTT_VERSION = "0.52.0"

_NUMBER = "(0|[1-9][0-9]*)"
_LABEL = "(?:0|[1-9][0-9]*|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_SEMVER = re.compile(
    rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-{_LABEL}(?:\.{_LABEL})*)?"
    r"(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)


@exported("version.require_at_least", 1)
def _require_at_least(wanted: Any) -> None:
    match = _SEMVER.fullmatch(string(wanted))
    if not match:
        raise StarlarkError(f"version string '{wanted}' must be a valid semver")
    for number in match.groups():
        if len(number) > 19 or int(number) >= 2**63:
            raise StarlarkError(
                f'Error parsing version: strconv.ParseInt: parsing "{number}": value out of range'
            )
    if list(map(int, match.groups())) > list(map(int, YTT_VERSION.split("."))):
        raise StarlarkError(
            f"ytt version '{YTT_VERSION}' does not meet the minimum required version '{wanted}'"
        )


VERSION = Stateless("version", _require_at_least)
