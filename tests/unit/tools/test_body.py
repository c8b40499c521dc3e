import gzip
import zlib

import httpx2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research_runner.tools.net.body import Body, read_at_most

ENCODINGS = [
    ("gzip", gzip.compress),
    ("GZIP", lambda data: gzip.compress(data[:3]) + gzip.compress(data[3:]) + bytes(9)),
    ("x-gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("none", bytes),
]


def response(encoding, wire, chunk=65536):
    async def chunks():
        for start in range(0, len(wire), chunk):
            yield wire[start : start + chunk]

    return httpx2.Response(200, headers={"Content-Encoding": encoding}, content=chunks())


@settings(max_examples=150)
@given(st.sampled_from(ENCODINGS), st.binary(), st.sampled_from([1, 20_000]), st.integers(2, 99))
async def test_a_body_survives_any_encoding_and_chunking(encoding, data, repeats, chunk):
    name, encode = encoding
    assert await read_at_most(response(name, encode(data * repeats), chunk), 10**8) == data * repeats


@pytest.mark.parametrize(("name", "encode"), ENCODINGS)
async def test_a_bomb_is_expanded_only_to_the_limit(name, encode):
    body = Body(response(name, encode(bytes(30_000_000))))
    assert not await body.read(100_000)
    assert 100_000 < len(body.data) < 1_200_000
    await body.aclose()


@pytest.mark.parametrize(
    ("name", "wire"),
    [
        ("br", b"x"),
        ("zstd", b"x"),
        ("gzip, gzip", gzip.compress(gzip.compress(b"x"))),
        ("gzip", b"\x1f\x8b not gzip at all"),
        ("gzip", gzip.compress(bytes(range(256)))[:100]),
    ],
    ids=["br", "zstd", "stacked", "damaged", "cut"],
)
async def test_other_and_damaged_compression_is_refused(name, wire):
    with pytest.raises(httpx2.DecodingError):
        await read_at_most(response(name, wire), 1000)
