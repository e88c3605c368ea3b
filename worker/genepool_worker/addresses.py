"""Which addresses a worker may call, checked on each socket as it is about to connect."""

import socket
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

LOCAL_TARGETS = (
    "127.0.0.0/8",
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "::1/128",
    "fc00::/7",
)
"""What an embedded service on a loopback address may call unless told otherwise."""

if sys.platform == "darwin":
    _TCP_KEEPIDLE = socket.TCP_KEEPALIVE
else:
    _TCP_KEEPIDLE = socket.TCP_KEEPIDLE
_KEEPALIVE_SECONDS = 30
_NAT64 = IPv6Network("64:ff9b::/96")
_IPV4_COMPATIBLE = IPv6Network("::/96")
# Clouds' metadata services that are not on link-local addresses.
_METADATA = {ip_address(text) for text in ("fd00:ec2::254", "100.100.100.200", "168.63.129.16")}


class ForbiddenAddressError(OSError):
    pass


@dataclass(frozen=True)
class AddressRules:
    hosts: frozenset[str]
    networks: tuple[IPv4Network | IPv6Network, ...]

    @classmethod
    def allowing(cls, targets: Iterable[str]) -> "AddressRules":
        hosts, networks = set(), []
        for target in targets:
            try:
                networks.append(ip_network(target, strict=False))
            except ValueError:
                if "/" in target or ":" in target:
                    raise ValueError(
                        f"{target!r} is neither a host name nor a CIDR range"
                    ) from None
                hosts.add(target.lower().rstrip("."))
        return cls(frozenset(hosts), tuple(networks))

    def permits(self, host: str, address: str) -> bool:
        """Whether `address`, to which the URL's `host` resolved, may be called."""
        ip = _unwrap(ip_address(address.partition("%")[0]))
        if ip.is_link_local or ip.is_unspecified or ip.is_multicast or ip in _METADATA:
            return False
        if host.lower().rstrip(".") in self.hosts or any(ip in each for each in self.networks):
            return True
        return ip.is_global and not ip.is_reserved and not getattr(ip, "is_site_local", False)

    def session(self, url: URL) -> aiohttp.ClientSession:
        """Return a client for one origin. Its calls must not follow redirects."""

        def open_socket(destination: Any) -> socket.socket:
            family, kind, protocol, _, (address, *_) = destination
            if not self.permits(url.host or "", address):
                raise ForbiddenAddressError(0, "forbidden address")
            return _kept_alive(socket.socket(family, kind, protocol))

        connector = aiohttp.TCPConnector(limit=0, socket_factory=open_socket)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar())


def is_forbidden(error: BaseException) -> bool:
    # When every address of a host is refused, aiohttp keeps only the errors' text.
    return (
        isinstance(error, aiohttp.ClientConnectorError)
        and not isinstance(error, aiohttp.ClientSSLError)
        and error.os_error.errno == 0
        and "forbidden address" in str(error.os_error)
    )


def _kept_alive(connection: socket.socket) -> socket.socket:
    """A NAT gateway drops a connection that is silent for minutes, as during a long evaluation."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for option in (_TCP_KEEPIDLE, socket.TCP_KEEPINTVL):
        connection.setsockopt(socket.IPPROTO_TCP, option, _KEEPALIVE_SECONDS)
    return connection


def _unwrap(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(ip, IPv4Address) or ip.is_loopback:
        return ip
    if ip in _NAT64 or ip in _IPV4_COMPATIBLE:
        return IPv4Address(int(ip) & 0xFFFFFFFF)
    return ip.ipv4_mapped or ip.sixtofour or ip
