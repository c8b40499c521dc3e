"""An HTML page's content as Markdown, with its title and links."""

import re
from itertools import chain

import trafilatura

from research_runner.tools.extract.blocks import Block, outline
from research_runner.tools.extract.content import choose
from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted
from research_runner.tools.urls import canonical

# Past this, trafilatura's copies of the tree would not fit in the extraction process.
_MOST_TAGS = 60_000
_SHORTEST_ARTICLE = 200


def read_html(html: str, url: str, *, frugal: bool, whole: bool = False) -> Extracted:
    article = "" if frugal or whole or html.count("<") > _MOST_TAGS else _article(html)
    page = outline(html)
    content = choose(page.blocks, article)
    text = _markdown(content)
    if len(text) < len(article) / 2:
        text = article  # it came from somewhere else, such as the page's JSON-LD
    base = canonical(page.base, url) or url
    hrefs = dict.fromkeys(link for block in chain(content, page.blocks) for link in block.links)
    links = [link for href in list(hrefs)[:MOST_CANDIDATE_LINKS] if (link := canonical(href, base))]
    title = page.title.strip() or next((block.text for block in content if block.kind == "heading"), "")
    return Extracted(text, title=title, links=links, truncated=page.truncated)


def _article(html: str) -> str:
    text = trafilatura.extract(html, fast=True, include_comments=False) or ""
    # Finding no article, it offers whatever is left: the title, a menu, "enable JavaScript".
    return text if len(text) >= _SHORTEST_ARTICLE else ""


def _markdown(blocks: list[Block]) -> str:
    """Nothing is escaped, so that `idle_session_timeout` can be searched for and quoted."""
    parts = []
    previous = None
    for block in blocks:
        text = block.marker + block.text
        same_kind = previous is not None and previous.kind == block.kind
        same_table = same_kind and previous is not None and previous.element is block.element
        if block.kind == "code":
            fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
            text = f"{fence}\n{text}\n{fence}"
        elif block.kind == "row" and not same_table:
            text += "\n|" + "---|" * (text.count(" | ") + 1)
        tight = (block.kind == "item" and same_kind) or (block.kind == "row" and same_table)
        parts += ["\n" if tight else "\n\n", text]
        previous = block
    return "".join(parts[1:])
