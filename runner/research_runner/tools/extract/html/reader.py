"""An HTML page's content as Markdown, with its title, date and links."""

from datetime import UTC, datetime
from itertools import chain

from research_runner.tools.errors import FetchError
from research_runner.tools.extract.html import article, dates
from research_runner.tools.extract.html.content import choose
from research_runner.tools.extract.html.embedded import with_embedded_article
from research_runner.tools.extract.html.genre import genre_of
from research_runner.tools.extract.html.markdown import markdown
from research_runner.tools.extract.html.marks import without_placeholders
from research_runner.tools.extract.html.page import Block, Page
from research_runner.tools.extract.html.parser import parse
from research_runner.tools.extract.html.parts import Parts
from research_runner.tools.extract.html.redirects import redirect_of
from research_runner.tools.extract.html.walls import wall_reason
from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted
from research_runner.tools.urls import canonical


def read_html(html: str, url: str, *, frugal: bool, whole: bool = False) -> Extracted:
    """Raises FetchError if the site sent something else in the page's place.

    `frugal` spares the memory and time that trafilatura takes. `whole` is for a user's own file, of which
    all visible text is kept.
    """
    page = parse(html)
    base = canonical(page.metadata.base, url) or url
    found = {} if frugal or whole else article.locate(html, page.blocks)
    parts = Parts(page.blocks, found)
    genre = genre_of(page, url, parts)
    if whole:
        content = [block for block in page.blocks if not block.element.is_hidden]
    else:
        content = choose(page, found, parts, genre)
        content = with_embedded_article(page, content)
        if target := redirect_of(page, content, url, base):
            return Extracted("", redirect=target)
        if reason := wall_reason(page, content):
            raise FetchError(reason)
    hrefs = dict.fromkeys(link for block in chain(content, page.blocks) for link in block.links)
    published = dates.published(page, parts, datetime.now(UTC).date(), is_thread=genre == "thread")
    return Extracted(
        markdown(content),
        title=page.metadata.title or _first_heading(page, content),
        links=[link for href in list(hrefs)[:MOST_CANDIDATE_LINKS] if (link := canonical(href, base))],
        truncated=page.truncated,
        published=published.isoformat() if published else "",
    )


def _first_heading(page: Page, content: list[Block]) -> str:
    headlines = (block for block in page.blocks if block.marker == "# ")
    headings = chain(headlines, (block for block in content if block.kind == "heading"))
    return next((without_placeholders(block.text) for block in headings), "")
