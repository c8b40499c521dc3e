"""The HTTP client under the SDK. It bounds what a server may send, and notes how the server answered.

The SDK buffers a reply whole, and reports a refused token as it does any other HTTP error. It sends each
message from a task that inherits the caller's context, so a `Transfer` there ties its requests to one call.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import httpx2

from research_runner import keys, trust
from research_runner.tools.limits import MIB
from research_runner.tools.mcp.errors import ServerFault
from research_runner.tools.net.body import ACCEPT_ENCODING
from research_runner.tools.net.client import proxy_for, user_agent

MOST_BYTES = 4 * MIB
MOST_VALUES = 120_000
"""Counted as commas and opening brackets. Once parsed, a value as short as `{}` takes hundreds of bytes."""

_MOST_REQUESTS = 300  # the SDK resumes a stream for as long as the server keeps ending it
_COURTESY_SECONDS = 0.5


@dataclass
class Transfer:
    """The traffic of one call, one listing or one handshake."""

    size: int = 0
    values: int = 0
    requests: int = 0
    response: httpx2.Response | None = None
    """The response to the last JSON-RPC request."""

    @property
    def excess(self) -> str:
        """The limit that it has passed, if any."""
        if self.size > MOST_BYTES:
            return f"{MOST_BYTES // MIB} MiB"
        if self.values > MOST_VALUES:
            return f"{MOST_VALUES:,} values"
        return f"{_MOST_REQUESTS} parts" if self.requests > _MOST_REQUESTS else ""

    def count(self, piece: bytes) -> None:
        self.size += len(piece)
        self.values += sum(map(piece.count, b",[{"))
        if self.excess:
            raise httpx2.SSEError("too large")  # after any other error, the SDK would resume the stream


current: ContextVar[Transfer] = ContextVar("transfer")


class BoundedClient(httpx2.AsyncClient):
    """For one server. The SDK follows a redirect only within its origin, so the token goes nowhere else."""

    def __init__(self, server: str, url: str) -> None:
        parsed, token = httpx2.URL(url), keys.server_token(server, url)
        if token and not (token.isascii() and token.isprintable()):
            raise ServerFault("token", "The server's token holds characters that no token has.")
        self.endpoint = str(parsed.copy_with(userinfo=b""))
        headers = {"User-Agent": user_agent(), "Accept-Encoding": ACCEPT_ENCODING}
        super().__init__(
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            auth=(parsed.username, parsed.password) if parsed.userinfo and not token else None,
            transport=_transport(parsed),
            timeout=httpx2.Timeout(None, connect=10),  # the caller bounds the whole call
            trust_env=False,
        )

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        message = json.loads(await request.aread() or "{}")
        # The SDK would wait for ever to hear that a server has ended a session, or given up a call.
        if request.method == "DELETE" or message.get("method") == "notifications/cancelled":
            with suppress(TimeoutError):
                async with asyncio.timeout(_COURTESY_SECONDS):
                    await (await super().send(request, **options)).aclose()
            return httpx2.Response(202, request=request)
        transfer = current.get()
        transfer.requests += 1
        transfer.count(b"")
        raw = await super().send(request, **options)
        headers = [it for it in raw.headers.raw if it[0].lower() != b"content-encoding"]
        response = httpx2.Response(
            raw.status_code, headers=headers, stream=_Body(raw, transfer), request=request
        )
        response.next_request = raw.next_request
        if message.keys() >= {"id", "method"}:
            transfer.response = response
        return response


class _Body(httpx2.AsyncByteStream):
    """A response's decompressed bytes, counted against the limits as they arrive."""

    def __init__(self, response: httpx2.Response, transfer: Transfer) -> None:
        self._response, self._transfer = response, transfer

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async with aclosing(self._response.aiter_bytes()) as pieces:
            async for piece in pieces:
                self._transfer.count(piece)
                yield piece

    async def aclose(self) -> None:
        await self._response.aclose()


def _transport(url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
    proxy = proxy_for(url)
    keys.hide_login(proxy)
    # A server may close a kept connection just as it is reused, and a call must not be sent again.
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
    try:
        return httpx2.AsyncHTTPTransport(trust.ssl_context(), proxy=proxy, limits=limits)
    except (ValueError, ImportError, httpx2.InvalidURL):
        raise ServerFault("unreachable", "The proxy setting is not an http or https URL.") from None
    except OSError:
        raise ServerFault("unreachable", "SSL_CERT_FILE names no file of certificates.") from None
