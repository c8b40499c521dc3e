"""Work out why a request failed, from what the SDK raised and how the server answered."""

import os
import re
import socket
import ssl
from collections.abc import Iterator

import httpx2
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.types import PARSE_ERROR

from research_runner.tools.mcp.errors import ServerFault, SessionLost, ToolError
from research_runner.tools.mcp.http import Transfer

# The protocol asks for a 404, but many servers answer an unknown session with a 400 that says so.
_ABOUT_THE_SESSION = re.compile(r"session|not initiali[sz]ed", re.IGNORECASE)
_MALFORMED = "The server's reply is not valid MCP."


def diagnose(error: BaseException, transfer: Transfer) -> ServerFault | ToolError:
    causes = list(_causes(error))
    if own := next((it for it in causes if isinstance(it, ServerFault)), None):
        return own
    if transfer.excess:
        return ServerFault("oversized", f"The server's reply is too large: it passed {transfer.excess}.")
    if any(isinstance(it, httpx2.DecodingError) for it in causes):
        return ServerFault("malformed", _MALFORMED)
    if any(isinstance(it, httpx2.RequestError | ConnectionClosedError) for it in causes):
        return ServerFault("unreachable", f"The server cannot be reached: {_network(causes)}.")
    # A parser's message quotes pieces of the reply, in which a secret could no longer be recognised.
    rpc = next((it for it in causes if isinstance(it, MCPError) and it.code != PARSE_ERROR), None)
    if rpc is None or transfer.response is None:
        return ServerFault("malformed", _MALFORMED)
    return _answered(transfer.response, rpc.message)


def _answered(response: httpx2.Response, said: str) -> ServerFault | ToolError:
    status, sent = response.status_code, response.request.headers
    media_type = response.headers.get("content-type", "").lower()
    try:
        is_rpc_error = b'"jsonrpc"' in response.content
    except httpx2.ResponseNotRead:
        is_rpc_error = False
    quote = said if is_rpc_error else ""  # otherwise the words are the SDK's
    if status in (401, 403):
        refused = "refused the token" if "authorization" in sent else "asks for a token"
        return ServerFault("token", f"The server {refused} (HTTP {status}).", quote)
    if "mcp-session-id" in sent and (
        status in (404, 410) or (status == 400 and (not is_rpc_error or _ABOUT_THE_SESSION.search(said)))
    ):
        return SessionLost()
    if response.next_request:
        target = response.next_request.url.copy_with(userinfo=b"", query=None, fragment=None)
        return ServerFault("endpoint", f"The server redirects elsewhere (HTTP {status}).", str(target))
    if status == 407:
        return ServerFault("unreachable", "The server cannot be reached: the proxy asks for a login.")
    if status in (408, 429) or status >= 500:
        return ServerFault("busy", f"The server is down or busy (HTTP {status}).", quote)
    if is_rpc_error or (status == 200 and media_type.startswith("text/event-stream")):
        return ToolError(said)
    return ServerFault("endpoint", f"The server does not answer in MCP at its URL (HTTP {status}).")


def _network(causes: list[BaseException]) -> str:
    for cause in reversed(causes):
        match cause:
            case ssl.SSLCertVerificationError():
                return "its TLS certificate is not trusted"
            case ssl.SSLError():
                return "TLS failed"
            case socket.gaierror():
                return "its name does not resolve"
            case httpx2.ProxyError():
                return "the proxy refused the request"
            case httpx2.ConnectTimeout():
                return "connecting timed out"
            case OSError(errno=int(number)):
                return os.strerror(number).lower()
    return "the connection broke off"


def _causes(error: BaseException, depth: int = 20) -> Iterator[BaseException]:
    """The SDK's task groups wrap an error in nested exception groups."""
    yield error
    inner = (
        error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__ or error.__context__]
    )
    for cause in filter(None, inner if depth else []):
        yield from _causes(cause, depth - 1)
