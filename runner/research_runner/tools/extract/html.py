"""The main content of an HTML page, as Markdown."""

import trafilatura

from research_runner.tools.extract.messages import Document


def read_html(html: str, url: str, *, frugal: bool) -> Document:
    tree = trafilatura.load_html(html)
    if tree is None:
        return Document("")
    text = trafilatura.extract(tree, fast=True, include_comments=False, output_format="markdown")
    return Document(text or "", title=tree.findtext(".//title") or "", links=tree.xpath("//a/@href"))
