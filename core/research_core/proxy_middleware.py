"""Send aiohttp's requests through a proxy. Its own `trust_env` ignores the CIDRs in NO_PROXY."""

import base64
from urllib.parse import unquote_to_bytes, urlsplit

import aiohttp

from research_core.proxies import choose_proxy


async def environment_proxy(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    set_proxy(request, choose_proxy(request.url.scheme, request.host, request.port))
    return await send(request)


def set_proxy(request: aiohttp.ClientRequest, proxy: str | None) -> None:
    """The proxy's login travels as a header, because aiohttp's errors quote the proxy's URL."""
    if not proxy:
        return
    try:
        parts = urlsplit(proxy)
        url = request.url.build(scheme=parts.scheme, host=parts.hostname or "", port=parts.port)
    except ValueError:
        raise aiohttp.ClientConnectionError("the proxy setting is not a valid URL") from None
    headers = {}
    if parts.username:
        login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        headers["Proxy-Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    if not request.is_ssl():  # without a tunnel, the proxy reads the request itself
        request.headers.update(headers)
    request.update_proxy(url, None, headers)
