"""What happens around every request: the size check, the security headers and the log line."""

import logging
import re
import time
from collections.abc import Awaitable, Callable

import anyio
from fastapi import Request, Response
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from research_core.report.writers.html import STYLE_HASH
from research_core.text import one_line
from research_gateway.problems import Problem

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 512 * 1024  # the longest prompt fits, with every character escaped
PROBES = ("/healthz", "/readyz")
_TAKES_FILES = re.compile("(/v1)?/namespaces/[^/]+/tasks")
_LIFTED = "research.limit_lifted"

# The hash admits the one inline stylesheet: that of a report served as a whole page.
_POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self'; "
    f"style-src 'self' 'sha256-{STYLE_HASH}'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
    "trusted-types fragment"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",  # no-referrer would blank the Origin of our own forms
    "Cross-Origin-Resource-Policy": "same-origin",
}


def media_type(request: Request) -> str:
    return request.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def may_carry_files(request: Request) -> bool:
    """Whether this is a multipart body for one of the two routes that start a task."""
    is_the_route = request.method == "POST" and _TAKES_FILES.fullmatch(request.scope["path"]) is not None
    return is_the_route and media_type(request) == "multipart/form-data"


def lift_limit(request: Request) -> None:
    """Exempt this request from MAX_BODY_BYTES. The multipart reader has limits of its own."""
    request.scope[_LIFTED] = True


class Guard:
    """Outside FastAPI's own middleware, so that the answer to a crash passes through it too."""

    def __init__(self, app: ASGIApp, failed: Callable[[Request, Exception], Awaitable[Response]]) -> None:
        self._app = app
        self._failed = failed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, began = Request(scope), time.monotonic()
        too_large = Problem(413, f"the body may have at most {MAX_BODY_BYTES} bytes")

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if "immutable" not in headers.get("Cache-Control", ""):
                    headers["Cache-Control"] = "no-store"
                _log(request, message["status"], time.monotonic() - began)
            await send(message)

        received = 0

        async def receive_bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_BODY_BYTES and _LIFTED not in scope:  # a chunked body declares no length
                raise HTTPException(413, str(too_large))
            return message

        if int(request.headers.get("Content-Length", 0)) > MAX_BODY_BYTES and not may_carry_files(request):
            await (await self._failed(request, too_large))(scope, receive, send_guarded)
        else:
            try:
                await self._app(scope, receive_bounded, send_guarded)
            except* anyio.BrokenResourceError:
                pass  # FastAPI's way to end an event stream whose client left while an event was on its way


def _log(request: Request, status: int, seconds: float) -> None:
    # Never the query or a header: a careless caller may have put a token there.
    if (path := request.scope["path"]) not in PROBES:
        log.info("%s %s %d %.0f ms", request.method, one_line(path, 400), status, seconds * 1000)
