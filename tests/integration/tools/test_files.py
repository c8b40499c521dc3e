import subprocess
import sys

import pytest

from research_runner.tools.fetch import FetchError
from tests.support.files import parts_of, pdf, slides, word, workbook, zipped


async def test_one_process_reads_every_format_alike_from_a_file_and_from_a_url(web, fetcher):
    files = {
        "section Fees": word(["# Fees", "Pay 45"]),
        "sheet Fees": workbook({"Fees": [["Pay 45"]]}),
        "slide 1": slides(["Fees\nPay 45"]),
        "page 2": pdf(["Fees", "Pay 45"]),
    }
    for place, data in files.items():
        attached = await fetcher.read_file("file:fees", "fees", bytearray(data))
        fetched = await fetcher.fetch(web.add_page("/get", data, content_type="application/octet-stream"))
        assert (fetched.text, fetched.places) == (attached.text, attached.places)
        assert attached.place_at(attached.text.index("Pay 45")) == place


@pytest.mark.parametrize(
    ("path", "headers"),
    [("/ports.csv", {}), ("/get", {"Content-Disposition": "attachment; filename*=UTF-8''H%C3%A4fen.csv"})],
)
async def test_a_downloads_name_tells_its_kind(web, fetcher, path, headers):
    url = web.add_page(path, "East, 12", content_type="application/octet-stream", headers=headers)
    assert (await fetcher.fetch(url)).text.startswith("| East | 12 |")


async def test_an_office_file_has_the_size_limit_of_a_pdf_and_a_csv_is_cut_between_rows(web, make_fetcher):
    fetcher = await make_fetcher(text_bytes=2002, pdf_bytes=20_000)
    assert "Fees" in (await fetcher.fetch(web.add_page("/small", workbook({"Fees": [["Pay"]]})))).text
    with pytest.raises(FetchError, match="too large"):
        await fetcher.fetch(web.add_page("/large", word(["Pay"])))
    cut = await fetcher.fetch(web.add_page("/cut", "A,B\n" + "East,12500\n" * 200, content_type="text/csv"))
    assert cut.text.endswith("| East | 12500 |")
    assert cut.truncated


async def test_a_file_that_exhausts_memory_is_named_as_such_and_costs_only_itself(fetcher):
    parts = parts_of(word(["Text"]))
    parts["word/document.xml"] = parts["word/document.xml"].replace(
        b"<w:r>", b"<w:r>" + b"<w:t/>" * 3_000_000
    )
    with pytest.raises(FetchError, match=r"file is too complex.*256 MiB"):
        await fetcher.read_file("file:a", "a.docx", bytearray(zipped(parts)))
    assert (await fetcher.read_file("file:b", "b.docx", bytearray(word(["Fine"])))).text == "Fine"


def test_the_extraction_process_starts_without_the_libraries_for_files():
    script = "import sys, research_runner.tools.extract.worker; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert {"docx", "openpyxl", "pptx", "pypdfium2"}.isdisjoint(loaded.split())
