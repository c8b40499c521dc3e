"""Which IP addresses a page may be fetched from."""

from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Network = IPv4Network | IPv6Network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` passes these, in some Python releases or in all.
_NOT_PUBLIC = [
    ip_network(cidr)
    for cidr in (
        "168.63.129.16/32",  # Azure's host agent
        "192.0.0.0/24",  # protocol assignments
        "192.88.99.0/24",  # 6to4 relays
        "224.0.0.0/4",  # multicast
        "2001::/23",  # protocol assignments, Teredo among them
        "3fff::/20",  # documentation
    )
]


def is_allowed(address: str, allow_private: Sequence[Network] = ()) -> bool:
    """Whether a resolved address is public or listed. What is not plainly an address is refused."""
    try:
        given = ip_address(address)
    except ValueError:
        return False
    reached = _embedded(given) or given
    if any(given in network or reached in network for network in allow_private):
        return True
    if reached.version == 6 and reached not in _GLOBAL_UNICAST:
        return False
    return reached.is_global and not any(reached in network for network in _NOT_PUBLIC)


def _embedded(address: IPv4Address | IPv6Address) -> IPv4Address | None:
    """The IPv4 address at which packets for this IPv6 address arrive, if any."""
    if isinstance(address, IPv4Address):
        return None
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour
