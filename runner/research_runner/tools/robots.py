"""Obey robots.txt as RFC 9309 describes."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from urllib.parse import urljoin
from weakref import WeakValueDictionary

from protego import Protego

from research_runner.tools.errors import FetchError
from research_runner.tools.net.client import PRODUCT

MAX_ROBOTS_BYTES = 500 * 1024
_REMEMBERED_SITES = 32
# Each spelling of the line that Protego accepts. The token ends before a version or a comment.
_USER_AGENT = re.compile(
    r"\s*user(?:-|\s*)agent(?:\s*:|\s)\s*(?:(?P<everyone>\*)(?![^\s#])|\**(?P<token>[\w-]*))", re.IGNORECASE
)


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
    lines = map(_with_whole_token, file.decode("utf-8-sig", "replace").splitlines())
    return bool(Protego.parse("\n".join(lines)).can_fetch(url, PRODUCT))


def _with_whole_token(line: str) -> str:
    """Protego would take a group for `research` as ours, and miss one for `research-operator/1.0`."""
    if not (named := _USER_AGENT.match(line)):
        return line
    if named["everyone"]:
        return "User-agent: *"
    return f"User-agent: {PRODUCT if named['token'].lower() == PRODUCT else 'another-crawler'}"
