"""Where an outbound call may go. Nothing here connects, and only `addresses_of` looks up a name."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from timon_lab.model.errors import TimonError
from timon_lab.web import split_url

IpAddress = IPv4Address | IPv6Address
URL_LENGTH = 2000
# Some clouds hand out a machine's credentials here, outside the link-local ranges.
METADATA = (ip_network("fd00:ec2::/32"), ip_network("fd20:ce::/32"), ip_network("100.100.100.200/32"))
NAT64 = ip_network("64:ff9b::/96")


def unwrapped(address: IpAddress) -> IpAddress:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def refusal(address: IpAddress, *, local: bool) -> str | None:
    """Why it cannot be called. With `local`, which is for a person, this machine and its network can."""
    address = unwrapped(address)
    if address.is_link_local or any(address in each for each in METADATA):
        return "is link-local, where clouds keep a machine's credentials"
    if address.is_multicast or address.is_unspecified or (address.is_reserved and not address.is_loopback):
        return "is not the address of one machine"
    if not local and not address.is_global:
        return "is on this machine or its private network, which only a person's webhook may call"
    return None


def literal(host: str) -> IpAddress | None:
    if host.rstrip(".").rpartition(".")[2] == "localhost":
        return IPv4Address("127.0.0.1")
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        # The system also reads 0x7f.1 and 2130706433 as addresses.
        return IPv4Address(socket.inet_aton(host))
    return None


async def addresses_of(host: str) -> list[IpAddress]:
    """Raises OSError for a name that has none."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(each[4][0]) for each in found))


def require_allowed(host: str, address: IpAddress, *, local: bool) -> None:
    if reason := refusal(address, local=local):
        raise TimonError("forbidden", f"Timon does not call {host}: it {reason}. Give another URL.")


def checked_url(url: str, *, local: bool) -> str:
    """For when a URL is saved. A name's addresses are checked at each call."""
    url = url.strip()
    if not (parts := split_url(url)) or not parts.hostname or len(url) > URL_LENGTH:
        raise TimonError("invalid", "Give a whole http or https URL, such as https://example.org/hook.")
    if parts.username is not None:
        raise TimonError("invalid", "Leave the user and password out of the URL. Calls are signed instead.")
    if address := literal(parts.hostname):
        require_allowed(parts.hostname, address, local=local)
    return url
