"""The HTTP side of /mcp: check the origin and the token, and load the SDK on first use."""

import asyncio
import importlib

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from research_gateway import origins
from research_gateway.mcp.caller import identify
from research_gateway.problems import Problem

PATHS = ("/mcp", "/mcp/")  # both are served, since behind a TLS proxy a redirect would lead to plain HTTP

_INVALID_REQUEST, _INTERNAL_ERROR = -32600, -32603


def routes() -> list[Route]:
    endpoint = _Endpoint()
    return [Route(path, endpoint) for path in PATHS]


class _Endpoint:
    def __init__(self) -> None:
        self._serve: ASGIApp | None = None
        self._loading = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if origins.is_foreign(request):
            raise Problem(
                403, "a page of another origin may not call /mcp, or a proxy changed the Host header"
            )
        request.state.caller = await identify(request)
        if request.method != "POST":
            message = "this is MCP over streamable HTTP, with no sessions and no event stream: send a POST"
            raise Problem(405, message, headers={"Allow": "POST"})
        # Read here, because the SDK's task group would turn the guard's 413 into a crash.
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await (await self._loaded())(scope, receive_again, send)

    async def _loaded(self) -> ASGIApp:
        async with self._loading:
            if self._serve is None:
                # The import takes over a second, in which other requests must still be served.
                module = await asyncio.to_thread(importlib.import_module, "research_gateway.mcp.server")
                self._serve = module.serve
            return self._serve


def refusal(problem: Problem) -> Response:
    """As a JSON-RPC error, the only body whose words the SDK's client passes on."""
    error = {"code": _INVALID_REQUEST if problem.status < 500 else _INTERNAL_ERROR, "message": str(problem)}
    return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, problem.status, problem.headers)
