from ipaddress import ip_network

import pytest

from mathvote.gateway.proxies import client_address


@pytest.mark.parametrize(
    ("peer", "forwarded", "client"),
    [
        ("192.0.2.1", "198.51.100.7", "192.0.2.1"),
        ("10.0.0.1", "", "10.0.0.1"),
        ("10.0.0.1", "203.0.113.9, 198.51.100.7, 10.0.0.2", "198.51.100.7"),
        ("::ffff:10.0.0.1", "2001:db8::1", "2001:db8::1"),
        ("10.0.0.1", 'fe80::1%"any text"', "fe80::1"),
        ("10.0.0.1", "198.51.100.7, no address", "10.0.0.1"),
    ],
)
def test_only_a_trusted_proxy_names_the_client(peer, forwarded, client):
    assert client_address(peer, forwarded, [ip_network("10.0.0.0/8")]) == client
    assert client_address(peer, forwarded, []) == peer
