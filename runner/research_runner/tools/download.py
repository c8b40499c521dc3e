"""Follow a URL to its bytes, checking the domain rules, robots.txt and the address at each hop."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, field
from email.message import Message
from urllib.parse import quote_from_bytes, unquote, urlsplit

import httpx2

from research_runner.tools.errors import FetchError, Gone, NotModified, TooManyRequests
from research_runner.tools.limits import MIB, Limits
from research_runner.tools.media import INDEXED, SNIFF_BYTES, Kind, kind_of
from research_runner.tools.net.body import Body, read_at_most
from research_runner.tools.net.client import Client, describe, retry_after
from research_runner.tools.net.guard import AddressRefused
from research_runner.tools.robots import MAX_ROBOTS_BYTES, Robots
from research_runner.tools.urls import DomainRules, canonical
from research_runner.tools.validators import Validators

_ACCEPT = "text/html, application/xhtml+xml, application/pdf;q=0.9, text/*;q=0.9, */*;q=0.5"
_ASCII = bytes(range(128))


@dataclass(frozen=True)
class Download:
    url: str
    kind: Kind
    content_type: str
    data: bytearray
    truncated: bool
    validators: Validators = field(default_factory=Validators)


class _DeadEnd(FetchError):
    """The URL, or a redirect from it, leads to nothing that may be read."""


class Downloader:
    def __init__(self, *, client: Client, domains: DomainRules, limits: Limits) -> None:
        self._client = client
        self._domains = domains
        self._limits = limits
        self._robots = Robots(self._robots_file)
        self._slots = asyncio.Semaphore(limits.downloads)
        self._large_slot = asyncio.Lock()

    @asynccontextmanager
    async def download(self, url: str, saved: Validators | None = None) -> AsyncIterator[Download]:
        """Hold a page's bytes. They count against the limit on downloads until the block ends."""
        async with self._slots, AsyncExitStack() as held:
            seconds = self._limits.download_seconds
            try:
                following = self._follow(url, self._robots, saved)
                async with asyncio.timeout(seconds) as deadline, following as found:
                    download = await self._read(*found, held=held, deadline=deadline)
            except TimeoutError:
                raise FetchError(f"The page timed out after {seconds:g} seconds") from None
            except AddressRefused:
                raise FetchError("The URL leads to a non-public address, which is refused") from None
            except (httpx2.HTTPError, OSError) as error:
                raise FetchError(f"The site could not be read: {describe(error)}") from error
            try:
                yield download
            finally:
                download.data.clear()  # a traceback could keep it alive

    @asynccontextmanager
    async def _follow(
        self, url: str, robots: Robots | None, saved: Validators | None = None
    ) -> AsyncIterator[tuple[str, httpx2.Response]]:
        # Some sites redirect until a cookie comes back. Cookies last only for this chain of redirects.
        cookies, first = httpx2.Cookies(), url
        for hop in range(self._limits.redirects + 1):
            if not self._domains.allows(url):
                what = "address" if self._domains.excludes_url(url) else "domain"
                subject = f"The page redirects to another {what}, which" if hop else f"This {what}"
                raise _DeadEnd(f"{subject} is not allowed for this task")
            if robots:
                await robots.check(url)
            conditions = saved.headers() if saved and url == first else {}
            request = httpx2.Request("GET", url, headers={"Accept": _ACCEPT, **conditions}, cookies=cookies)
            async with self._client.send(request) as response:
                if conditions and response.status_code == httpx2.codes.NOT_MODIFIED:
                    raise NotModified("The page has not changed")
                if not response.has_redirect_location:
                    yield url, response
                    return
                cookies.extract_cookies(response)
                url = _redirect_target(url, response)
        raise _DeadEnd("The page redirects too many times")

    async def _robots_file(self, address: str) -> bytes:
        try:
            async with self._follow(address, None) as (_, response):
                if response.is_server_error or response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
                    raise FetchError(f"The site is failing: its robots.txt answered {_status(response)}")
                return await read_at_most(response, MAX_ROBOTS_BYTES) if response.is_success else b""
        except _DeadEnd:
            return b""

    async def _read(
        self, url: str, response: httpx2.Response, *, held: AsyncExitStack, deadline: asyncio.Timeout
    ) -> Download:
        answered = f"The site answered {_status(response)}"
        if response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
            raise TooManyRequests(answered, max(retry_after(response), 1))
        if response.status_code in (httpx2.codes.NOT_FOUND, httpx2.codes.GONE):
            raise Gone(answered)
        if not response.is_success:
            raise FetchError(answered)
        limits = self._limits
        content_type = response.headers.get("Content-Type", "")
        async with aclosing(Body(response)) as body:
            await body.read(SNIFF_BYTES)
            kind = kind_of(content_type, bytes(body.data[:SNIFF_BYTES]), _file_name(url, response))
            whole = await body.read(limits.text_bytes)
            if kind not in INDEXED:
                del body.data[limits.text_bytes :]
            elif not whole:
                await self._wait_for_large_slot(held, deadline)
                if not (whole := await body.read(limits.pdf_bytes)):
                    body.data.clear()
                    raise FetchError(f"The file is too large: over {limits.pdf_bytes / MIB:g} MiB")
            return Download(url, kind, content_type, body.data, not whole, Validators.of(response))

    async def _wait_for_large_slot(self, held: AsyncExitStack, deadline: asyncio.Timeout) -> None:
        # The clock stops meanwhile: the wait is not this site's fault.
        clock = asyncio.get_running_loop().time
        left = (deadline.when() or 0) - clock()
        deadline.reschedule(None)
        await held.enter_async_context(self._large_slot)
        deadline.reschedule(clock() + left)


def _file_name(url: str, response: httpx2.Response) -> str:
    header = Message()
    header["Content-Disposition"] = response.headers.get("Content-Disposition", "")
    return header.get_filename() or unquote(urlsplit(url).path)


def _redirect_target(url: str, response: httpx2.Response) -> str:
    # The header's bytes go back as they came, whatever their charset.
    location = next(value for name, value in response.headers.raw if name.lower() == b"location")
    target = canonical(quote_from_bytes(location, safe=_ASCII), url)
    if target is None:
        raise _DeadEnd("The page redirects to something that is not a usable http(s) URL")
    return target


def _status(response: httpx2.Response) -> str:
    return f"HTTP {response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()
