"""A plugin's MCP server is anywhere but on this machine. A private network is somewhere else too."""

import asyncio
import socket
from collections.abc import Collection, Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from timon_lab.model.errors import TimonError

from .addresses import IpAddress, addresses_of, literal, refusal, unwrapped

LOOK_UP_SECONDS = 5


def require_elsewhere(host: str, addresses: Iterable[IpAddress], own: Collection[IpAddress]) -> None:
    """`own` are this machine's. Nothing is looked up."""
    for address in map(unwrapped, addresses):
        is_here = address.is_loopback or address in own
        if reason := "is this machine" if is_here else refusal(address, local=True):
            raise TimonError(
                "forbidden", f"A plugin's MCP server cannot be at {host}: it {reason}. Give another URL."
            )


def _own_addresses() -> set[IpAddress]:
    import psutil

    listed = (each for interface in psutil.net_if_addrs().values() for each in interface)
    families = (socket.AF_INET, socket.AF_INET6)
    return {ip_address(each.address.partition("%")[0]) for each in listed if each.family in families}


async def addresses_elsewhere(host: str) -> list[IpAddress]:
    """Raises OSError for a name that has no address."""
    addresses = [address] if (address := literal(host)) else await addresses_of(host)
    require_elsewhere(host, addresses, await asyncio.to_thread(_own_addresses))
    return addresses


async def require_url_elsewhere(url: str) -> None:
    """For when it is saved. What is no URL, or has no address yet, is left to the checks that follow."""
    with suppress(OSError, ValueError):
        async with asyncio.timeout(LOOK_UP_SECONDS):
            if host := urlsplit(url.strip()).hostname:
                await addresses_elsewhere(host)
