"""Read a PDF page by page, and say why if it has no text."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import Any

import pypdfium2
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.messages import Extracted
from research_runner.tools.extract.output import Output
from research_runner.tools.extract.pdf.drawn import Drawn, divide, drawn_on, strike, with_entries
from research_runner.tools.extract.pdf.formulas import with_fractions, with_roots
from research_runner.tools.extract.pdf.glyphs import in_reading_order, with_accents
from research_runner.tools.extract.pdf.layout import Layout
from research_runner.tools.extract.pdf.margins import Margins, Page
from research_runner.tools.extract.pdf.phrases import Phrase, phrases_of
from research_runner.tools.extract.pdf.strays import with_gaps_filled, with_scripts_in_place
from research_runner.tools.extract.pdf.words import RIGHT_TO_LEFT, Word, Words
from research_runner.tools.limits import Limits

_OCR = "Run text recognition (OCR) on it"
_CAUSES = {
    "scan": f"it is a scan, or holds only images. {_OCR}",
    "garbled": f"its fonts do not say which letters they draw. {_OCR}",
    "damaged": "its pages are damaged. Get a new copy",
    "blank": "it is empty, or holds only images. If it is a scan, run text recognition (OCR) on it",
}
_NO_LETTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")
_LONGEST_STAMP = 60  # characters
_STAMP = re.compile(
    r"scan|escane|numéris|digiti[sz]ed|download|received|filed|\bcopy|\bfax|\bpage\b|©", re.IGNORECASE
)
_DATE = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")
_NO_TITLE = re.compile(
    r"untitled\b.*|\(?anonymous\)?|.*\.(?:docx?|xlsx?|pptx?|dvi|indd|qxd|pdf)", re.IGNORECASE
)


def read_pdf(data: bytes, limits: Limits) -> Extracted:
    output, margins = Output(limits), Margins()
    layout = Layout(output)
    unread: Counter[str] = Counter()
    # The few words on a scanned page are kept, since they may be a cover's title or a slide's text.
    has_text = False
    with closing(_open(data)) as pdf:
        for page, body in margins.removed(_pages(pdf, output, unread)):
            layout.write_page(f"page {page.number}", body)
            has_text |= any(map(_is_statement, body)) if page.is_scan else bool(body or margins.texts)
        layout.write_notes()
        if not has_text:
            cause = unread.most_common(1)[0][0] if unread else "blank"
            raise FetchError(f"The PDF has no readable text: {_CAUSES[cause]}")
        if margins.texts:
            output.write("\n\n")
            output.begin("header or footer")
            output.write_all(f"{text}\n" for text in margins.texts)
        # Not the date of the last change, which a download's stamp or a signature moves.
        created = _DATE.match(_metadata(pdf, "CreationDate"))
        document = output.result(_metadata(pdf, "Title"), "-".join(created.groups()) if created else "")
    if document.title and not _NO_TITLE.fullmatch(document.title):
        return document
    return replace(document, title=document.text.lstrip().partition("\n")[0].strip("| "))


def _open(data: bytes) -> Any:
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise FetchError(
                "The PDF has no readable text: it is encrypted. Save a copy without the password"
            ) from error
        raise FetchError("The PDF is damaged or cut off. Get a new copy") from error
    pdf.init_forms()  # this build of PDFium runs no scripts
    return pdf


def _metadata(pdf: Any, key: str) -> str:
    try:
        return str(pdf.get_metadata_value(key)).strip()
    except UnicodeError:
        return ""


def _pages(pdf: Any, output: Output, unread: Counter[str]) -> Iterator[Page]:
    for number in range(1, len(pdf) + 1):
        if output.must_stop():
            return
        try:
            with closing(pdf[number - 1]) as source, closing(source.get_textpage()) as text:
                found = Words(text.raw)
                drawn = drawn_on(source.raw, pdf.formenv and pdf.formenv.raw)
                is_garbled = len(_NO_LETTER.findall(found.text)) > 20 + 0.4 * len(found.text)
                words = [] if is_garbled else _words(found, drawn)
                page = Page(number, phrases_of(words), source.get_bbox())
        except pypdfium2.PdfiumError:  # one damaged page leaves the rest worth reading
            unread["damaged"] += 1
            output.truncated = True
            continue
        page.is_scan = _is_scan(page, drawn)
        if is_garbled or page.is_scan:
            unread["garbled" if is_garbled else "scan"] += 1
        is_cover = number == 1 and any(page.depth(it) > 0.1 for it in page.phrases)
        output.truncated |= is_garbled or (page.is_scan and not is_cover) or not found.is_whole
        yield page


def _words(found: Words, drawn: Drawn) -> list[Word]:
    words: list[Word] = []
    for line in found.lines():
        words += in_reading_order(line) if any(RIGHT_TO_LEFT.match(it.text) for it in line) else line
    words = [it for it in words if it.text.strip() and math.isfinite(it.left + it.right)]
    words = with_accents(words)
    strike(words, drawn.rules)
    words = with_fractions(with_roots(words), drawn.rules)
    words = with_scripts_in_place(with_gaps_filled(words))
    divide(words, drawn.borders)
    return with_entries(words, drawn.entries)


def _is_statement(phrase: Phrase) -> bool:
    """Whether a phrase on a scan is real text, and not a stamp such as "RECEIVED 3 MAY" or "Exhibit A"."""
    words = phrase.text.split()
    return (
        len(words) > 2
        and any(it.isalpha() and it.islower() for it in words)
        and not _STAMP.search(phrase.text)
    )


def _is_scan(page: Page, drawn: Drawn) -> bool:
    """A picture of a page, or text drawn as outlines, with no more real text than a stamp."""
    left, bottom, right, top = page.box
    share = drawn.picture_area / max((right - left) * (top - bottom), 1)
    turns = page.phrases[0].turns if len({it.turns for it in page.phrases}) == 1 else 0
    body = "".join(it.text for it in page.phrases if page.depth(it) > 0.1 and it.turns == turns)
    if not body or (len(body) < 4 and body.isdecimal()):
        return share > 0.25 or drawn.paths > 500
    return share > 0.6 and len(body) < _LONGEST_STAMP and not drawn.has_recognised_text
