"""Send one request, directly or through the environment's proxy. Callers set the deadline."""

import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from ipaddress import ip_network

import httpx2

from research_core.proxies import choose_proxy
from research_runner import trust
from research_runner.tools.net.addresses import Network
from research_runner.tools.net.body import ACCEPT_ENCODING
from research_runner.tools.net.guard import GuardedTransport

PRODUCT = "research-operator"
ANYWHERE = (ip_network("0.0.0.0/0"), ip_network("::/0"))


@cache
def user_agent() -> str:
    try:
        return f"{PRODUCT}/{version(PRODUCT)}"
    except PackageNotFoundError:
        return f"{PRODUCT}/unknown"


def proxy_for(url: httpx2.URL) -> str | None:
    """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for a URL."""
    return choose_proxy(url.scheme, url.raw_host.decode(), url.port, all_proxy=True)


class Client:
    """Unlike httpx2's client, this guards addresses, follows no redirects and keeps no cookies."""

    def __init__(self, *, allow_private: Sequence[Network]) -> None:
        self._allow_private = allow_private
        self._transports: dict[tuple[str | None, bool], httpx2.AsyncHTTPTransport] = {}

    @asynccontextmanager
    async def send(self, request: httpx2.Request) -> AsyncIterator[httpx2.Response]:
        request.headers["User-Agent"] = user_agent()
        request.headers["Accept-Encoding"] = ACCEPT_ENCODING
        transport = self._transport(request.url)
        try:
            response = await transport.handle_async_request(request)
        except (httpx2.RemoteProtocolError, httpx2.ReadError):
            # A server may close a kept connection just as it is reused.
            if request.method != "GET":
                raise
            response = await transport.handle_async_request(request)
        response.request = request
        try:
            yield response
        finally:
            await response.aclose()

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()

    def _transport(self, url: httpx2.URL) -> httpx2.AsyncHTTPTransport:
        proxy, tls = key = proxy_for(url), url.scheme == "https"
        if key not in self._transports:
            self._transports[key] = (
                _through(proxy) if proxy else GuardedTransport(allow_private=self._allow_private, tls=tls)
            )
        return self._transports[key]


def _through(proxy: str) -> httpx2.AsyncHTTPTransport:
    context = trust.ssl_context()
    try:
        secure = proxy.startswith("https:")
        return httpx2.AsyncHTTPTransport(
            verify=context, proxy=httpx2.Proxy(proxy, ssl_context=context if secure else None)
        )
    except (ValueError, ImportError, httpx2.InvalidURL):
        # The original message could hold the proxy's password.
        raise httpx2.ProxyError("the proxy setting is not an http or https URL") from None


def retry_after(response: httpx2.Response) -> float:
    """The seconds that the server asks to wait, or 0."""
    wait = response.headers.get("Retry-After", "")
    return float(wait) if wait.isdecimal() else 0


def describe(error: Exception) -> str:
    """Why a request failed, in words that hold nothing of the server's choosing."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return "its TLS certificate is not trusted"
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, httpx2.ProxyError):
        return "the proxy refused the request, or its setting is not an http or https URL"
    if isinstance(error, httpx2.DecodingError):
        return "its compressed data is damaged, or of a kind that was not asked for"
    if isinstance(error, httpx2.ConnectError):
        return str(error) or "the connection failed"
    return "the connection broke off"
