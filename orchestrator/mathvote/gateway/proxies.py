"""Finds a caller's address behind proxies."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

Network = IPv4Network | IPv6Network


def client_address(peer: str, forwarded_for: str, trusted: Sequence[Network]) -> str:
    """The nearest address that is not a trusted proxy's. Anyone can forge the hops beyond it."""
    client, hops = peer, forwarded_for.split(",")
    while hops and trusted and (address := _parsed(client)) and any(address in n for n in trusted):
        if (hop := _parsed(hops.pop().strip())) is None:
            break
        client = str(hop)
    return client


def _parsed(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text.partition("%")[0])
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
