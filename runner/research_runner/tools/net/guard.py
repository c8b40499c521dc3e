"""Resolve a name once, check its addresses, and connect to one of those."""

import asyncio
import socket
from collections.abc import Iterable, Sequence

import httpcore2
import httpx2

from research_runner import trust
from research_runner.tools.net.addresses import Network, is_allowed

# An address that drops packets must leave time for the next one.
SECONDS_PER_ADDRESS = 4.0


class AddressRefused(Exception):
    """The host is not on the public internet."""


async def resolve(host: str, port: int) -> list[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class _GuardedBackend(httpcore2.AsyncNetworkBackend):
    """Sits below TLS and the pool, so SNI, verification and reuse still go by the host's name."""

    def __init__(self, allow_private: Sequence[Network]) -> None:
        self._allow_private = allow_private
        self._sockets = httpcore2.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        try:
            resolved = await resolve(host, port)
        except OSError as error:
            raise httpcore2.ConnectError("its name does not resolve") from error
        allowed = [address for address in resolved if is_allowed(address, self._allow_private)]
        if not allowed:
            raise AddressRefused(host)
        for address in allowed[:-1]:
            try:
                return await self._sockets.connect_tcp(address, port, SECONDS_PER_ADDRESS)
            except (httpcore2.ConnectError, httpcore2.ConnectTimeout):
                continue
        return await self._sockets.connect_tcp(allowed[-1], port, timeout)


class GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, *, allow_private: Sequence[Network], tls: bool) -> None:
        # httpx2 has no argument for the backend. Its own pool is never built, so if this attribute is
        # renamed, requests fail instead of going out unguarded.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=trust.ssl_context() if tls else None,
            network_backend=_GuardedBackend(allow_private),
            max_connections=20,
            keepalive_expiry=5,
        )
