"""Read a page of the web as text."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_network
from typing import Self

from research_runner.tools.download import Downloader
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.process import Extractor
from research_runner.tools.limits import Limits
from research_runner.tools.net.client import Client
from research_runner.tools.urls import DomainRules, canonical

__all__ = ["FetchError", "Fetcher", "Page"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Page:
    url: str  # canonical, after redirects
    title: str
    text: str  # Markdown
    links: tuple[str, ...]  # canonical; those in the content come first
    truncated: bool


class Fetcher:
    """Enter it early: that starts the extraction process, whose imports then overlap other work."""

    def __init__(
        self, *, allow_private: Sequence[str], domains: DomainRules, limits: Limits | None = None
    ) -> None:
        limits = limits or Limits()
        self._client = Client(allow_private=[ip_network(cidr, strict=False) for cidr in allow_private])
        self._downloader = Downloader(client=self._client, domains=domains, limits=limits)
        self._extractor = Extractor(limits)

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

    async def fetch(self, url: str) -> Page:
        """Safe to call concurrently. Raises only FetchError."""
        usable = canonical(url)
        if usable is None:
            raise FetchError("That is not a usable http(s) URL")
        try:
            async with self._downloader.download(usable) as download:
                document = await self._extractor.extract(download)
        except FetchError:
            raise
        except Exception as error:
            # A page that raised through the agent would fail every resume in the same way.
            log.warning("Reading %s failed unexpectedly", usable, exc_info=True)
            raise FetchError("The page could not be read") from error
        return Page(
            url=download.url,
            title=document.title or download.url,
            text=document.text,
            links=tuple(document.links),
            truncated=download.truncated or document.truncated,
        )
