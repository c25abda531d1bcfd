"""Which addresses a stranger's link may lead to."""

import ipaddress
import socket
from collections.abc import Callable
from urllib.parse import urlsplit

from depbump.records.errors import Refused
from depbump.system.secrets import mask_addresses

Resolver = Callable[[str], list[str]]
Origin = tuple[str, str, int]
_PORTS = {"http": 80, "https": 443}
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def origin(url: str) -> Origin:
    """Return the scheme, host and port of an http(s) address. Anything else raises `Refused`."""
    try:
        parts = urlsplit(url)
        if parts.hostname:
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except (ValueError, KeyError):
        pass
    raise Refused(
        f"{mask_addresses(url).rpartition('@')[2].partition('?')[0][:80]!r} is not an http(s) address"
    )


def is_confidential(url: str) -> bool:
    """Return whether nobody can listen in: the address is encrypted, or on this machine."""
    scheme, name, _ = origin(url)
    return scheme == "https" or name in ("127.0.0.1", "localhost", "::1")


def is_listed(url: str, hosts: list[str]) -> bool:
    """Return whether the user's list of trusted hosts lets a credential go there."""
    names = origin(url)[1], urlsplit(url).netloc.rpartition("@")[2]
    return is_confidential(url) and any(name in hosts for name in names)


def resolve(host: str) -> list[str]:
    try:
        return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or translated or ip
    return ip.is_global and not ip.is_multicast
