"""One request to a search service's JSON API."""

import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from typing import Any

import httpx2

from research_runner.tools.limits import MIB
from research_runner.tools.net.body import read_at_most
from research_runner.tools.net.client import ANYWHERE, Client, describe, retry_after
from research_runner.tools.search.base import RateLimited, SearchOutage, SearchRefused

SLOW_DOWN = "lower the profile's search.requestsPerSecond"

_MAX_BYTES = 2 * MIB
_CHECK_URL = "check the profile's search.url"


def endpoint(url: str) -> httpx2.URL:
    """The `/search` address of a service, given either that or its base URL."""
    try:
        base = httpx2.URL(url.strip())
    except httpx2.InvalidURL:
        base = httpx2.URL()
    if base.scheme not in ("http", "https") or not base.raw_host:
        raise SearchRefused("Set the profile's search.url to the http(s) URL of the search service")
    return base.copy_with(path=base.path.rstrip("/").removesuffix("/search") + "/search")


async def call(
    service: str,
    request: httpx2.Request,
    *,
    refusals: dict[int, str],
    explain_429: Callable[[httpx2.Response], Awaitable[str]] | None = None,
) -> dict[str, Any]:
    """The reply, which has a list of `results`. Errors never quote a body: it could echo the key.

    `explain_429` gives the advice for a limit, or raises SearchRefused if waiting cannot help.
    """
    request.headers["Accept"] = "application/json"
    try:
        # The admin chose this address, and it is usually inside the cluster.
        async with aclosing(Client(allow_private=ANYWHERE)) as client, client.send(request) as response:
            if response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
                advice = await explain_429(response) if explain_429 else SLOW_DOWN
                raise RateLimited(f"{service} answered HTTP 429; {advice}", retry_after=retry_after(response))
            _check_status(service, response, refusals)
            body = await read_at_most(response, _MAX_BYTES)
    except (httpx2.HTTPError, OSError) as error:
        raise SearchOutage(
            f"{service} could not be reached: {describe(error)}; {_CHECK_URL}, "
            "and the proxy and certificates in its pod.env"
        ) from None
    try:
        reply = json.loads(body)
    except (ValueError, RecursionError):
        reply = None
    if not isinstance(reply, dict) or not isinstance(reply.get("results"), list):
        raise SearchOutage(f"{service} answered with something other than search results; {_CHECK_URL}")
    return reply


def _check_status(service: str, response: httpx2.Response, refusals: dict[int, str]) -> None:
    status = response.status_code
    answered = f"{service} answered HTTP {status}"
    if status in refusals:
        raise SearchRefused(f"{answered}: {refusals[status]}")
    if response.is_redirect or status in (404, 405, 410):
        raise SearchRefused(f"{answered}: set the profile's search.url to the service's own base URL")
    if not response.is_success:
        raise SearchOutage(
            f"{answered}; if that lasts, {_CHECK_URL} and search.provider", retry_after=retry_after(response)
        )
