"""`@ytt:ip`."""

from __future__ import annotations

import re
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from function.starlark.errors import StarlarkError
from function.ytt.modules.arguments import Parsed, Stateless, exported, method, string

Address = IPv4Address | IPv6Address

_CIDR = re.compile(r"([^/]*)/0*([0-9]{1,3})")


@exported("ip.parse_addr", 1)
def _parse_addr(text: Any) -> Parsed:
    address = _parse(string(text))
    if address is None:
        raise StarlarkError(f"invalid IP address: {text}")
    return _address_value(address)


@exported("ip.parse_cidr", 1)
def _parse_cidr(text: Any) -> tuple[Parsed, Parsed]:
    match = _CIDR.fullmatch(string(text))
    address = _parse(match[1]) if match else None
    if not match or address is None or int(match[2]) > address.max_prefixlen:
        raise StarlarkError(f"invalid CIDR address: {text}")
    host_bits = address.max_prefixlen - int(match[2])
    network = _unmapped(type(address)(int(address) >> host_bits << host_bits))
    return _address_value(address), Parsed(
        "ip.net",
        addr=method("ip.net.addr", lambda: _address_value(network)),
        string=method("ip.net.string", lambda: f"{network}/{network.max_prefixlen - host_bits}"),
    )


def _parse(text: str) -> Address | None:
    try:
        return None if "%" in text else ip_address(text)
    except ValueError:
        return None


def _unmapped(address: Address) -> Address:
    """To ytt, ::ffff:192.0.2.1 is 192.0.2.1."""
    mapped = address.ipv4_mapped if isinstance(address, IPv6Address) else None
    return address if mapped is None else mapped


def _address_value(address: Address) -> Parsed:
    address = _unmapped(address)
    return Parsed(
        "ip.addr",
        is_ipv4=method("ip.addr.is_ipv4", lambda: address.version == 4),
        is_ipv6=method("ip.addr.is_ipv6", lambda: address.version == 6),
        string=method("ip.addr.string", lambda: str(address)),
    )


IP = Stateless("ip", _parse_addr, _parse_cidr)
