"""Read a response's body in small pieces, however far it expands."""

import zlib
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing

import httpx

ACCEPT_ENCODING = "gzip, deflate"

_PIECE = 64 * 1024
_GZIP_MAGIC = b"\x1f\x8b"
_INFLATABLE = {"gzip", "x-gzip", "deflate"}
_CODINGS = _INFLATABLE | {"br", "zstd", "compress", "x-compress", "dcb", "dcz"}


class Body:
    """The decompressed bytes so far. httpx's own decoders expand a whole chunk at once, without limit."""

    def __init__(self, response: httpx.Response) -> None:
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


async def read_at_most(response: httpx.Response, limit: int) -> bytes:
    async with aclosing(Body(response)) as body:
        await body.read(limit)
        return bytes(body.data[:limit])


async def _pieces(response: httpx.Response) -> AsyncGenerator[bytes]:
    # Servers also put "none" or a charset in this header; browsers ignore those.
    listed = response.headers.get_list("Content-Encoding", split_commas=True)
    codings = [coding.lower() for coding in listed if coding.lower() in _CODINGS]
    if len(codings) > 1 or not _INFLATABLE.issuperset(codings):
        raise httpx.DecodingError("it used a compression that was not asked for")
    inflater = _Inflater() if codings else None
    async for chunk in response.aiter_raw():
        for piece in inflater.feed(chunk) if inflater else (chunk,):
            yield piece
    if inflater and inflater.unfinished:
        raise httpx.DecodingError("its compressed data ends early")


class _Inflater:
    """gzip of one member or many, and deflate with or without its zlib wrapper."""

    def __init__(self) -> None:
        self._stream: zlib._Decompress | None = None
        self._pending = b""
        self._ignoring = False

    @property
    def unfinished(self) -> bool:
        return self._stream is not None and not self._stream.eof

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        self._pending += chunk
        while (stream := self._current()) is not None:
            try:
                piece = stream.decompress(self._pending, _PIECE)
            except zlib.error as error:
                raise httpx.DecodingError("its compressed data is damaged") from error
            self._pending = stream.unused_data if stream.eof else stream.unconsumed_tail
            if piece:
                yield piece
            elif not stream.eof:
                return

    def _current(self) -> "zlib._Decompress | None":
        if self.unfinished:
            return self._stream
        head = self._pending[:2]
        if len(head) < 2:
            return None
        if self._ignoring or (self._stream is not None and head != _GZIP_MAGIC):
            self._ignoring, self._pending = True, b""  # padding after the last member
            return None
        wrapped = head == _GZIP_MAGIC or (head[0] & 0x0F == zlib.DEFLATED and int.from_bytes(head) % 31 == 0)
        self._stream = zlib.decompressobj(zlib.MAX_WBITS | 32 if wrapped else -zlib.MAX_WBITS)
        return self._stream
