"""A manual's page as plain passages, whatever its markup.

The runner's extraction is not used: it is part of what is being measured.
"""

from collections.abc import Iterator
from pathlib import Path

import lxml.etree
import lxml.html

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "dt"}
_LISTS = {"dd", "dl", "li", "ol", "ul"}
_BLOCKS = {*_HEADINGS, *_LISTS, "body", "blockquote", "div", "hr", "p", "pre", "table", "tr"}
# Menus, tables of contents and diagrams, as each manual marks them.
_FURNITURE_NAMES = (
    *("navheader", "navfooter", "toc", "docnav", "nosearch", "sphinxsidebar", "related", "mobile-nav"),
    *("headerlink", "permalink", "footer", "page-header", "path", "quickview", "toplang", "bottomlang"),
)
_FURNITURE = lxml.etree.XPath(
    "//script | //style | //svg | //nav | //*[@class or @id]["
    + " or ".join(f"@id='{name}' or @class='{name}'" for name in _FURNITURE_NAMES)
    + "]"
)


def read(file: Path) -> tuple[str, list[tuple[str, str]]]:
    """The title, and each passage with the heading or term that it stands under."""
    page = lxml.html.document_fromstring(file.read_bytes(), lxml.html.HTMLParser(encoding="utf-8"))
    title = " ".join(page.findtext(".//title", "").split()) or file.stem
    for element in _FURNITURE(page):
        element.drop_tree()
    lxml.etree.strip_tags(page, lxml.etree.Comment, lxml.etree.ProcessingInstruction)
    passages, heading = [], ""
    for is_heading, text in _blocks(page.find("body")):
        if is_heading:
            heading = text
        passages.append((heading, text))
    return title, passages


def plain_text(file: Path) -> str:
    title, passages = read(file)
    return "\n\n".join([title, *(text for _, text in passages)]) + "\n"


def _blocks(body: lxml.html.HtmlElement | None) -> Iterator[tuple[bool, str]]:
    """Text is cut wherever a block opens or closes, which also finds the text that is in no paragraph."""
    if body is None:
        return
    pending = ""
    for event, element in lxml.etree.iterwalk(body, events=("start", "end")):
        in_cell = element.tag == "p" and element.getparent().tag in ("td", "th")
        if element.tag in _BLOCKS and not in_cell:
            if text := " ".join(pending.split()).strip("| "):
                yield event == "end" and element.tag in _HEADINGS, text
            pending = ""
        elif event == "start":
            pending += {"td": " | ", "th": " | ", "br": " ", "p": " "}.get(element.tag, "")
        pending += (element.text if event == "start" else element.tail) or ""
