"""Choose the reader for a kind of document, and clean and bound what it returns."""

from collections.abc import Iterable, Iterator
from itertools import islice

from research_core.text import clean, one_line
from research_runner.tools.errors import FetchError
from research_runner.tools.extract.html import read_html
from research_runner.tools.extract.messages import Extracted, Job
from research_runner.tools.extract.text import decode, read_json, read_text
from research_runner.tools.limits import Limits
from research_runner.tools.urls import canonical


def read_document(job: Job, data: bytes, limits: Limits) -> Extracted:
    document = _read(job, data, limits)
    if document.redirect:
        return document
    text = clean(document.text).strip()
    if not any(character.isalnum() for character in text):
        raise FetchError("The page is empty: it has no readable text, or needs JavaScript")
    return Extracted(
        text=text[: limits.characters],
        title=one_line(document.title),
        links=list(islice(_usable(document.links, job.url), limits.links)),
        truncated=document.truncated or len(text) > limits.characters,
        published=document.published,
    )


def _read(job: Job, data: bytes, limits: Limits) -> Extracted:
    if job.kind == "pdf":
        # Most runs meet no PDF, and are spared the library's memory.
        from research_runner.tools.extract.pdf import read_pdf

        return read_pdf(data, limits)
    text = clean(decode(data, job.content_type))
    if job.kind == "html":
        return read_html(text, job.url, frugal=job.frugal, whole=job.url.startswith("file:"))
    return read_json(text) if job.kind == "json" else read_text(text)


def _usable(links: Iterable[str], page: str) -> Iterator[str]:
    seen = {page}
    for link in links:
        url = canonical(link, page)
        if url is not None and url not in seen:
            seen.add(url)
            yield url
