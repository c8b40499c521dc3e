"""Obey robots.txt as RFC 9309 describes."""

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import urljoin
from weakref import WeakValueDictionary

from protego import Protego

from research_runner.tools.errors import FetchError
from research_runner.tools.net.client import PRODUCT

MAX_ROBOTS_BYTES = 500 * 1024
_REMEMBERED_SITES = 32


class Robots:
    def __init__(self, download: Callable[[str], Awaitable[bytes]]) -> None:
        self._download = download
        # Bytes and not parsed rules, which can be fifty times as large.
        self._files: dict[str, bytes] = {}
        self._downloading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._parsing = asyncio.Lock()

    async def check(self, url: str) -> None:
        file = await self._file(urljoin(url, "/robots.txt"))
        if not file:
            return
        async with self._parsing:
            allowed = await asyncio.to_thread(allows, file, url)
        if not allowed:
            raise FetchError("The site's robots.txt does not allow reading this page")

    async def _file(self, address: str) -> bytes:
        async with self._downloading.setdefault(address, asyncio.Lock()):
            file = self._files.pop(address, None)
            if file is None:
                file = await self._download(address)
            self._files[address] = file
            if len(self._files) > _REMEMBERED_SITES:
                del self._files[next(iter(self._files))]
            return file


def allows(file: bytes, url: str) -> bool:
    return bool(Protego.parse(file.decode("utf-8-sig", "replace")).can_fetch(url, PRODUCT))
