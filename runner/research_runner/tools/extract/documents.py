"""Choose the reader for a kind of document, and clean and bound what it returns."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice, pairwise

from lxml import etree
from w3lib.encoding import html_to_unicode

from research_core.document import is_file
from research_core.text import clean, one_line
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.delimited import is_csv, read_csv
from research_runner.tools.extract.html import read_html
from research_runner.tools.extract.messages import Extracted, Job
from research_runner.tools.extract.text import read_json, read_text
from research_runner.tools.limits import Limits
from research_runner.tools.media import INDEXED
from research_runner.tools.urls import canonical

# A page that was saved as one file is mostly its pictures.
_EMBEDDED = re.compile(rb";base64,[A-Za-z0-9+/=]{1000,}+")
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]{0,40}m")  # in a saved log
_LONGEST_ROW = 10_000
_META_TAG = re.compile(rb"<(?=meta)", re.IGNORECASE)
# w3lib guesses a charset by the site's country. With none, it takes the £ of a Windows file for the Polish Ł.
_WESTERN_SITE = "https://example.uk/"


def read_document(job: Job, data: bytes, limits: Limits) -> Extracted:
    document = _read_file(job, data, limits) if job.kind in INDEXED else _read_text(job, data, limits)
    if document.redirect:
        return document
    text, places = _cleaned(document)
    if not any(character.isalnum() for character in text):
        raise _empty(job, document)
    kept = text if len(text) <= limits.characters else _whole_lines(text[: limits.characters + 1])
    return Extracted(
        text=kept,
        title=one_line(document.title),
        links=list(islice(_usable(document.links, job.url), limits.links)),
        truncated=document.truncated or len(kept) < len(text),
        published=document.published,
        places=[place for place in places if place[0] < len(kept)],
    )


def _read_file(job: Job, data: bytes, limits: Limits) -> Extracted:
    # Most runs meet no such file, and are spared the libraries' memory.
    read: Callable[[bytes, Limits], Extracted]
    if job.kind == "pdf":
        from research_runner.tools.extract.pdf.reader import read_pdf as read
    else:
        from research_runner.tools.extract.office.reader import read_office as read
    if not data:
        return Extracted("")
    try:
        return read(data, limits)
    except (FetchError, MemoryError, ImportError):
        raise
    except Exception as error:  # each library has many ways to fail on a broken file
        if isinstance(error, etree.XMLSyntaxError) and error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from error
        raise FetchError("The file is damaged or cut off. Open it, and save a new copy") from error


def _read_text(job: Job, data: bytes, limits: Limits) -> Extracted:
    if job.kind == "html" and len(data) > limits.text_bytes:
        data = _EMBEDDED.sub(b",", data)
    is_cut = job.truncated or len(data) > limits.text_bytes
    data, site = data[: limits.text_bytes], _WESTERN_SITE if is_file(job.url) else job.url
    if job.kind != "html":  # a quoted <meta charset> must not count. Cleaning takes the NUL out again.
        data = _META_TAG.sub(b"<\0", data)
    _, text = html_to_unicode(job.content_type, data, url=site)
    text = clean(_COLOUR_CODE.sub("", text))
    if job.kind == "html":
        document = read_html(text, job.url, frugal=job.frugal, whole=is_file(job.url))
    elif job.kind == "json":
        document = read_json(text)
    elif job.kind == "csv" or is_csv(text):
        document = read_csv(_whole_lines(text) if is_cut else text, limits)
    else:
        document = read_text(text)
    return replace(document, truncated=document.truncated or is_cut)


def _cleaned(document: Extracted) -> tuple[str, list[tuple[int, str]]]:
    """The clean text, with the new offsets of its pages, sheets or slides. Empty ones are dropped."""
    pieces, places, length = [], [], 0
    marks = [(0, ""), *document.places, (len(document.text), "")]
    for (start, name), (end, _) in pairwise(marks):
        piece = clean(document.text[start:end])
        piece = piece if length else piece.lstrip()
        if name and piece.strip():
            places.append((length, one_line(name, 100)))
        pieces.append(piece)
        length += len(piece)
    return "".join(pieces).rstrip(), places


def _whole_lines(text: str) -> str:
    """A cut text without its last line or word, in which 1250 may have become 12."""
    for separator in ("\n", " "):
        if (end := text.rfind(separator, max(len(text) - _LONGEST_ROW, 1))) > 0:
            return text[:end].rstrip()
    return text[:-1]


def _empty(job: Job, document: Extracted) -> FetchError:
    if job.is_page:
        return FetchError("The page is empty: it has no readable text, or needs JavaScript")
    if document.truncated:
        return FetchError("The file has no readable text: it is hidden, or lies past the limits")
    return FetchError("The file is empty: it has no text. Text in pictures is not read")


def _usable(links: Iterable[str], page: str) -> Iterator[str]:
    seen = {page}
    for link in links:
        url = canonical(link, page)
        if url is not None and url not in seen:
            seen.add(url)
            yield url
