"""The text of a PDF."""

import time
from contextlib import closing

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.messages import Extracted
from research_runner.tools.extract.text import links_in
from research_runner.tools.limits import Limits

# PDFium's marks for a hyphen that only broke a word across lines.
_SOFT_HYPHENS = dict.fromkeys((0x02, 0xFFFE))


def read_pdf(data: bytes, limits: Limits) -> Extracted:
    # Stopping before the hard deadline gives a long book's first part instead of nothing.
    stop_at = time.monotonic() + limits.extraction_seconds / 2
    pages: list[str] = []
    characters = 0
    with closing(_open(data)) as pdf:
        for number in range(len(pdf)):
            pages.append(_page_text(pdf, number))
            characters += len(pages[-1])
            if characters > limits.characters or time.monotonic() > stop_at:
                break
        text = "\n\n".join(filter(None, pages))
        if not text:
            raise FetchError("The PDF has no readable text: it is a scan, or holds only images")
        title = _title(pdf) or text.partition("\n")[0]
        return Extracted(text, title=title, links=links_in(text), truncated=len(pages) < len(pdf))


def _open(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise FetchError("The PDF has no readable text: it is protected by a password") from error
        raise FetchError("The PDF is damaged") from error


def _title(pdf: pypdfium2.PdfDocument) -> str:
    try:
        return str(pdf.get_metadata_value("Title")).strip()
    except UnicodeError:
        return ""


def _page_text(pdf: pypdfium2.PdfDocument, number: int) -> str:
    try:
        with closing(pdf[number]) as page, closing(page.get_textpage()) as text:
            return str(text.get_text_range()).translate(_SOFT_HYPHENS).strip()
    except pypdfium2.PdfiumError:
        return ""  # one damaged page leaves the rest worth reading
