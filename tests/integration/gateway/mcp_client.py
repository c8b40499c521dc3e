"""The MCP SDK's client, connected to a gateway."""

import contextlib
import json

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.integration.gateway.harness import PATIENCE


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, /, **arguments):
        """The client checks each result against the tool's output schema."""
        result = await self.client.call_tool(tool, arguments)
        assert not result.is_error, result.content[0].text
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    async def refused(self, tool, /, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


@contextlib.asynccontextmanager
async def connected(gateway, token, path="/mcp", **options):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        # Plain HTTP needs no trusted certificates, which are slow to load.
        httpx2.AsyncClient(headers=headers, timeout=PATIENCE, trust_env=False, verify=False) as http,
        Client(streamable_http_client(gateway.url + path, http_client=http), **options) as client,
    ):
        yield Agent(client)
