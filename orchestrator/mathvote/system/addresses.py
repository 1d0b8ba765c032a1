"""Addresses of the form HOST:PORT, and URLs."""

import ipaddress
import re


def split(address: str) -> tuple[str, int]:
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65_535:
        raise ValueError(f"expected HOST:PORT, such as 127.0.0.1:50051, not {address!r}")
    return host.strip("[]"), int(port)


def is_loopback(address: str) -> bool:
    return is_loopback_host(split(address)[0])


def is_loopback_host(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def without_credentials(url: str) -> str:
    """The URL as it may be shown or stored: no user, password or query."""
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
