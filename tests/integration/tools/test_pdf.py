import asyncio

import pytest

from research_runner.tools.fetch import FetchError
from tests.support.files import drawn_pdf

LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'11' * 32}> /U <{'22' * 32}> >> /ID [<00> <00>]"


def pdf(*drawings, **options):
    return drawn_pdf(*drawings, info="/Title (Tide tables)", **options)


def line(text):
    return f"BT /F 12 Tf 50 700 Td ({text}) Tj ET"


@pytest.mark.parametrize("content_type", ["application/pdf", "application/octet-stream", None])
async def test_every_page_of_a_pdf_is_read(web, fetcher, content_type):
    file = pdf(line("High tide at 6"), line("See https://example.org/tides"))
    page = await fetcher.fetch(web.add_page("/file", file, content_type=content_type))
    assert (page.title, page.text) == ("Tide tables", "High tide at 6\n\nSee https://example.org/tides")
    assert page.links == ["https://example.org/tides"]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (pdf("BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"), "no readable text.*scan"),
        (pdf(line("Secret"), trailer=LOCK), "no readable text.*password"),
        (b"%PDF-1.4 and no more", "damaged"),
    ],
    ids=["scan", "password", "damaged"],
)
async def test_a_pdf_without_readable_text_says_why(web, fetcher, file, message):
    with pytest.raises(FetchError, match=message):
        await fetcher.fetch(web.add_page("/file", file, content_type="application/pdf"))


async def test_pdfs_have_their_own_size_limit(web, make_fetcher):
    fetcher = await make_fetcher(text_bytes=10_000, pdf_bytes=500_000)
    with pytest.raises(FetchError, match="too large"):
        await fetcher.fetch(web.add_page("/huge", pdf(line("Huge"), padding=600_000)))
    large = web.add_page("/large", pdf(line("Large"), padding=400_000))
    pages = await asyncio.gather(*(fetcher.fetch(large) for _ in range(3)))
    assert {(page.text, page.truncated) for page in pages} == {("Large", False)}


async def test_a_long_pdf_gives_its_first_part(web, make_fetcher):
    file = pdf(*(line(f"Page {n}") for n in range(50)))
    page = await (await make_fetcher(characters=14)).fetch(web.add_page("/book", file))
    assert (page.text, page.truncated) == ("Page 0\n\nPage 1", True)


async def test_a_pdf_that_exhausts_memory_costs_only_itself(web, make_fetcher):
    fetcher = await make_fetcher(extraction_memory=120 * 2**20)
    with pytest.raises(FetchError, match="too complex"):
        await fetcher.fetch(web.add_page("/bomb", pdf(line("x") * 10 + " 0 0 1 1 re f" * 1_000_000)))
    assert (await fetcher.fetch(web.add_page("/next", pdf(line("Fine"))))).text == "Fine"
