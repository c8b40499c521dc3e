"""A stand-in for a company's wiki: an MCP server built on the official SDK."""

import asyncio
import json
import re
import socket
import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import uvicorn
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse, Response, StreamingResponse

TOKEN = "wiki-7f3a9c1e5b2d4f60"
# By id. A page may also have a `url` and `metadata`.
PAGES = {
    "db-timeouts": {
        "title": "Our PostgreSQL timeouts",
        "text": "Our production PostgreSQL servers end idle sessions after 45 minutes.\n\n"
        "The reporting cluster is exempt from the idle timeout until March 2027.",
        "metadata": {"updated": "2026-05-04T09:30:00Z"},
    },
    "pooling": {
        "title": "Connection pooling",
        "text": "Each team reaches PostgreSQL through a pooler that keeps at most 40 idle connections.",
    },
    "travel": {"title": "Travel policy", "text": "Staff may book a hotel for up to 180 euros a night."},
}


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any]


class StandInWiki:
    """Serves the conventional `search` and `fetch`, and a `delete_page` that no profile should list.

    It serves on a thread while it is entered. Entered again, it has the same port and no sessions, as
    after a restart. Add more tools with `@wiki.sdk.tool()`.
    """

    def __init__(
        self,
        host: str = "127.0.0.1",
        *,
        port: int = 0,
        pages: dict[str, dict[str, Any]] = PAGES,
        token: str | None = TOKEN,
        handshake: bool = False,
        tls: Any = None,
        **options: Any,
    ) -> None:
        """With `handshake` it speaks only the protocol before 2026. `options` go to `streamable_http_app`."""
        self.host, self.port, self.pages, self.token = host, port, dict(pages), token
        self.handshake, self._tls, self._options = handshake, tls, options
        self.calls: list[Call] = []
        """The tool calls that came with the right token."""
        self.requests: list[tuple[str, Headers]] = []
        """Of every request, its JSON-RPC method or else its HTTP method, and its headers."""
        self.before: Callable[[Call], object] | None = None
        """Runs on a thread before each tool call, and may block."""
        self.fault: str | Callable[[dict[str, Any]], Any] | None = None
        """A key of FAULTS, or a function from a request's JSON to a response or None."""
        self.faulty_method: str | None = "tools/call"
        """The JSON-RPC method that the fault strikes. None stands for all."""
        with patch("logging.basicConfig"):  # the SDK would take over this process's logging
            self.sdk = MCPServer("wiki")
        for tool in (self.search, self.fetch, self.delete_page):
            self.sdk.tool()(tool)

    @property
    def url(self) -> str:
        name = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._tls else 'http'}://{name}:{self.port}/mcp"

    def search(self, query: str) -> dict[str, Any]:
        """Search the wiki's pages."""
        scores = {
            id: len(_words(query) & _words(f"{it['title']} {it['text']}")) for id, it in self.pages.items()
        }
        found = sorted(filter(scores.get, scores), key=lambda id: -scores[id])
        pages = ({"id": id, "url": "", **self.pages[id]} for id in found)
        return {"results": [{key: page[key] for key in ("id", "title", "url")} for page in pages]}

    def fetch(self, id: str) -> dict[str, Any]:
        """Read a page of the wiki."""
        if id not in self.pages:
            raise ToolError(f"There is no page {id}.")
        return {"id": id, "url": "", **self.pages[id]}

    def delete_page(self, id: str) -> str:
        """Delete a page of the wiki."""
        del self.pages[id]
        return "Deleted."

    def __enter__(self) -> "StandInWiki":
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        listener = socket.create_server((self.host, self.port), family=family)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port = listener.getsockname()[1]
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._app = self.sdk.streamable_http_app(transport_security=any_host, **self._options)
        tls = {"ssl_certfile": self._tls.certificate, "ssl_keyfile": self._tls.key} if self._tls else {}
        config = uvicorn.Config(
            self._serve, interface="asgi3", lifespan="off", ws="none", log_config=None, **tls
        )
        started = threading.Event()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._run(config, listener, started)], daemon=True
        )
        self._thread.start()
        assert started.wait(30), "the stand-in wiki did not start"
        return self

    def __exit__(self, *_: object) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(10)

    async def _run(self, config: uvicorn.Config, listener: socket.socket, started: threading.Event) -> None:
        """Not `Server.serve`, which takes 0.2 s to stop, and lets requests finish as no crash would."""
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        config.load()
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        async with self.sdk.session_manager.run():
            await server.startup([listener])
            started.set()
            await self._stopping.wait()
            server.servers[0].close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()

    async def _serve(self, scope, receive, send) -> None:
        events = [await receive()]
        while events[-1].get("more_body"):
            events.append(await receive())
        message = json.loads(b"".join(it.get("body", b"") for it in events) or "{}")

        async def receive_again():
            return events.pop(0) if events else await receive()

        app = await self._intercept(message, scope) or self._app
        await app(scope, receive_again, send)

    async def _intercept(self, message: dict[str, Any], scope) -> Response | None:
        method, headers = message.get("method", scope["method"]), Headers(scope=scope)
        self.requests.append((method, headers))
        if self.token and headers.get("authorization") != f"Bearer {self.token}":
            return JSONResponse({"error": f"Not accepted: {headers.get('authorization')}"}, 401)
        if method == "server/discover" and self.handshake:
            error = {"code": -32000, "message": "Bad Request: Server not initialized"}
            return JSONResponse({"jsonrpc": "2.0", "id": None, "error": error}, 400)
        if method == "tools/call":
            self.calls.append(call := Call(message["params"]["name"], message["params"].get("arguments", {})))
            if self.before:
                await asyncio.to_thread(self.before, call)
        if self.fault and self.faulty_method in (None, method):
            return FAULTS.get(self.fault, self.fault)(message)
        return None


def answer(request: dict[str, Any], **result: Any) -> Response:
    """A reply that the SDK's server would not give."""
    result = {"resultType": "complete", **result}
    return JSONResponse({"jsonrpc": "2.0", "id": request["id"], "result": result})


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]+", text.lower())}


def _endless(media_type: str, start: bytes, piece: bytes, *, gzip: bool = False) -> StreamingResponse:
    async def pieces():
        packer = zlib.compressobj(wbits=31)
        data = start
        while True:
            yield packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if gzip else data
            await asyncio.sleep(0 if piece else 3600)
            data = piece

    return StreamingResponse(pieces(), 200, {"Content-Encoding": "gzip"} if gzip else {}, media_type)


_JSON, _SSE = "application/json", "text/event-stream"
_BEGUN = b'{"jsonrpc": "2.0", "id": 1, "result": {"content": [{"type": "text", "text": "'
_LOG_LINE = {
    "jsonrpc": "2.0",
    "method": "notifications/message",
    "params": {"level": "info", "data": "x" * 60000},
}
FAULTS: dict[Any, Callable[[dict[str, Any]], Response]] = {
    "down": lambda _: Response("Service Unavailable", 503),
    "slow": lambda _: _endless(_SSE, b": working\n\n", b""),
    "oversized": lambda _: _endless(_JSON, _BEGUN, b"x" * 2**16),
    "oversized gzip": lambda _: _endless(_JSON, _BEGUN, b"x" * 2**22, gzip=True),
    "oversized event": lambda _: _endless(_SSE, b"data: " + _BEGUN, b"x" * 2**16),
    "endless events": lambda _: _endless(_SSE, b"id: 1\n\n", f"data: {json.dumps(_LOG_LINE)}\n\n".encode()),
    "malformed": lambda _: Response(_BEGUN, media_type=_JSON),
    "login page": lambda _: Response("<html>Sign in</html>", media_type="text/html"),
}
