"""Read a response's body up to a limit, however far it expands."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

import httpx2

ACCEPT_ENCODING = "gzip"  # httpx2 does not notice when deflate data ends early

_CODINGS = {"gzip", "deflate", "br", "zstd", "compress", "dcb", "dcz"}


class Body:
    """The bytes that have been read so far. httpx2 decompresses them a mebibyte at a time."""

    def __init__(self, response: httpx2.Response) -> None:
        self.data = bytearray()
        self._pieces = _pieces(response)

    async def read(self, limit: int) -> bool:
        """Read on to the end, and return True; or to just past `limit` bytes, and return False."""
        while len(self.data) <= limit:
            piece = await anext(self._pieces, None)
            if piece is None:
                return True
            self.data += piece
        return False

    async def aclose(self) -> None:
        await self._pieces.aclose()


async def read_at_most(response: httpx2.Response, limit: int) -> bytes:
    async with aclosing(Body(response)) as body:
        await body.read(limit)
        return bytes(body.data[:limit])


async def _pieces(response: httpx2.Response) -> AsyncGenerator[bytes]:
    # Servers also put "none" or a charset in this header; browsers ignore those.
    listed = response.headers.get_list("Content-Encoding", split_commas=True)
    codings = [coding for it in listed if (coding := it.lower().removeprefix("x-")) in _CODINGS]
    # httpx2 would pass off brotli as text, and could spend minutes on one piece of gzip within gzip.
    if codings not in ([], ["gzip"], ["deflate"]):
        raise httpx2.DecodingError("unsupported compression")
    response.headers["Content-Encoding"] = "".join(codings)
    async with aclosing(response.aiter_bytes()) as pieces:
        async for piece in pieces:
            yield piece
