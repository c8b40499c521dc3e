"""One session with a server, held open by a task of its own.

The SDK's cancel scopes must be entered and left in one task, and its callers are many and may be cancelled.
"""

import asyncio
import logging

from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

from research_runner.tools.mcp import http
from research_runner.tools.mcp.diagnosis import diagnose
from research_runner.tools.mcp.errors import ServerFault, ToolError
from research_runner.tools.net.client import user_agent

# The SDK logs pieces of replies, in which a secret could no longer be recognised. We report each failure.
for _name in ("mcp.client", "mcp.shared", "client"):
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Session:
    def __init__(self, server: str, url: str) -> None:
        self.users = 0
        self._client: Client | None = None
        self._fault = ServerFault("unreachable", "The connection to the server was closed.")
        self._settled = asyncio.Event()
        self.task = asyncio.create_task(self._hold(server, url))
        self.task.add_done_callback(lambda _: self._settled.set())

    async def client(self) -> Client:
        await self._settled.wait()
        if self._client is None or self.task.done():
            raise self._fault
        return self._client

    def close(self) -> None:
        if not self.task.cancelling():  # a second cancellation would interrupt the clean-up
            self.task.cancel()

    async def _hold(self, server: str, url: str) -> None:
        http.current.set(transfer := http.Transfer())
        try:
            async with http.BoundedClient(server, url) as bounded, _client(bounded) as self._client:
                self._settled.set()
                await asyncio.Event().wait()
        except Exception as error:
            found = diagnose(error, transfer)
            if isinstance(found, ToolError):
                found = ServerFault("endpoint", "The server refused to begin a session.", found.said)
            self._fault = found


def _client(bounded: http.BoundedClient) -> Client:
    """With no callbacks, it declines a server's requests for sampling, elicitation and roots."""
    transport = streamable_http_client(
        bounded.endpoint, http_client=bounded, max_sse_event_size=None, keep_open_on_network_error=True
    )
    name, _, version = user_agent().partition("/")
    # Validating a result would run the server's own regular expressions here.
    return Client(
        transport,
        client_info=Implementation(name=name, version=version),
        validate_tool_results=False,
        cache=None,
    )
