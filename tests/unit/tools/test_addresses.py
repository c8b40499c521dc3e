from ipaddress import IPv6Address, ip_network

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.tools.net.addresses import is_allowed
from research_runner.tools.net.client import proxy_for

NOT_PUBLIC = """
    0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16 172.16.0.0/12
    192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24
    224.0.0.0/4 240.0.0.0/4 ::/96 ::ffff:0:0:0/96 64:ff9b:1::/48 100::/64 2001::/32 2001:db8::/32
    3fff::/20 fc00::/7 fe80::/10 fec0::/10 ff00::/8
"""
examples = settings(max_examples=300)


@pytest.mark.parametrize("network", [ip_network(cidr) for cidr in NOT_PUBLIC.split()], ids=str)
def test_non_public_ranges_are_refused(network):
    for index in (0, network.num_addresses // 2, -1):
        assert not is_allowed(str(network[index]))


@pytest.mark.parametrize("address", ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "64:ff9b::808:808"])
def test_public_addresses_are_allowed(address):
    assert is_allowed(address)


@pytest.mark.parametrize("address", ["", "localhost", "0x7f.1", "2130706433", "010.0.0.1", "fe80::1%eth0"])
def test_odd_spellings_are_refused(address):
    assert not is_allowed(address)


@examples
@given(st.ip_addresses(v=4))
def test_an_ipv4_address_inside_an_ipv6_one_is_judged_as_itself(address):
    six_to_four = IPv6Address(b"\x20\x02" + address.packed + bytes(10))
    for wrapped in (f"::ffff:{address}", f"64:ff9b::{address}", str(six_to_four)):
        assert is_allowed(wrapped) == is_allowed(str(address))


def test_allow_private_opens_only_what_it_lists():
    listed = [ip_network("10.1.0.0/16")]
    assert is_allowed("10.1.2.3", listed)
    assert is_allowed("::ffff:10.1.2.3", listed)
    assert not is_allowed("10.2.0.1", listed)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("http://example.com/", "http://plain.test:3128"),
        ("https://example.com/", "http://secure.test:3128"),
        ("http://searxng.tools.svc:8080/", None),
        ("http://10.1.2.3/", None),
        ("http://notsvc/", "http://plain.test:3128"),
    ],
)
def test_the_environment_chooses_the_proxy(monkeypatch, url, expected):
    monkeypatch.setenv("http_proxy", "plain.test:3128")
    monkeypatch.setenv("https_proxy", "http://secure.test:3128")
    monkeypatch.setenv("no_proxy", ".svc, 10.0.0.0/8")
    assert proxy_for(httpx2.URL(url)) == expected
