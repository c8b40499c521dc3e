"""Read a page of the web, or a file, as text."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from ipaddress import ip_network
from typing import Self
from urllib.request import getproxies_environment

from research_core.document import Document
from research_runner.keys import hide_login
from research_runner.tools.download import Download, Downloader
from research_runner.tools.errors import FetchError, TooManyRequests
from research_runner.tools.extract.messages import Extracted
from research_runner.tools.extract.process import Extractor
from research_runner.tools.limits import Limits
from research_runner.tools.media import SNIFF_BYTES, kind_of
from research_runner.tools.net.client import Client
from research_runner.tools.urls import DomainRules, canonical, host_of
from research_runner.tools.validators import Validators

__all__ = ["FetchError", "Fetcher"]

log = logging.getLogger(__name__)


_RETRIES = 2
_LONGEST_WAIT = 10
_MOST_STUBS = 3  # each may take as long as a page


class Fetcher:
    """Reads pages and files. Enter it early, so that the extraction process starts during other work."""

    def __init__(
        self, *, allow_private: Sequence[str], domains: DomainRules, limits: Limits | None = None
    ) -> None:
        limits = limits or Limits()
        for proxy in getproxies_environment().values():
            hide_login(proxy if "://" in proxy else f"//{proxy}")
        self._client = Client(allow_private=[ip_network(cidr, strict=False) for cidr in allow_private])
        self._downloader = Downloader(client=self._client, domains=domains, limits=limits)
        self._extractor = Extractor(limits)
        self._queues: defaultdict[str | None, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def __aenter__(self) -> Self:
        await self._extractor.start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        try:
            await self._extractor.aclose()
        finally:
            await self._client.aclose()

    async def fetch(self, url: str, saved: Validators | None = None) -> Document:
        """Read a page. Safe to call concurrently, and raises only FetchError.

        The document's URL is the canonical one, after redirects. With the validators of a `saved` text the
        request is conditional, and may raise NotModified.
        """
        usable = canonical(url)
        if usable is None:
            raise FetchError("That is not a usable http(s) URL")
        try:
            return await self._fetch(usable, saved)
        except TooManyRequests as refusal:
            # A burst of fetches can set off a site's limit, so the refused ones go again one by one.
            async with self._queues[host_of(usable)]:
                return await self._fetch_again(usable, saved, refusal)

    async def read_file(self, address: str, name: str, data: bytearray) -> Document:
        """Read one of the user's files, whose `address` starts with `file:`. Raises only FetchError."""
        kind = kind_of("", bytes(data[:SNIFF_BYTES]), name)
        file = Download(address, kind, "", data, truncated=False)
        return _document(file, await self._extractor.extract(file), name)

    async def _fetch_again(self, url: str, saved: Validators | None, refusal: TooManyRequests) -> Document:
        for _ in range(_RETRIES):
            if refusal.retry_after > _LONGEST_WAIT:
                break
            await asyncio.sleep(refusal.retry_after)
            try:
                return await self._fetch(url, saved)
            except TooManyRequests as again:
                refusal = again
        raise refusal

    async def _fetch(self, url: str, saved: Validators | None) -> Document:
        """Follow pages that only redirect. Each is a new download, to which every rule applies again."""
        stubs: set[str] = set()
        for _ in range(_MOST_STUBS + 1):
            try:
                download, found = await self._read(url, None if stubs else saved)
            except FetchError as error:
                if not stubs or isinstance(error, TooManyRequests):
                    raise
                raise FetchError(f"The page redirects to one that was not read. {error.reason}") from error
            if not found.redirect:
                return _document(download, found, found.title)
            stubs |= {url, download.url}
            if (url := found.redirect) in stubs:
                break
        raise FetchError("The page redirects too many times")

    async def _read(self, url: str, saved: Validators | None) -> tuple[Download, Extracted]:
        try:
            async with self._downloader.download(url, saved) as download:
                return download, await self._extractor.extract(download)
        except FetchError:
            raise
        except Exception as error:
            # A page that raised through the agent would fail every resume in the same way.
            log.warning("Reading %s failed unexpectedly", url, exc_info=True)
            raise FetchError("The page could not be read") from error


def _document(download: Download, found: Extracted, title: str) -> Document:
    document = Document.new(
        download.url,
        title,
        found.text,
        links=found.links,
        published_at=date.fromisoformat(found.published) if found.published else None,
        truncated=download.truncated or found.truncated,
        places=found.places,
    )
    return replace(document, **vars(download.validators))
