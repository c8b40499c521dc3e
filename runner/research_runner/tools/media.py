"""Decide what kind of document a response holds, from its declared type and its first bytes."""

import codecs
import re
from typing import Literal

Kind = Literal["html", "pdf", "json", "text"]

SNIFF_BYTES = 1024

_UNDECLARED = re.compile(r"|.*/(octet-stream|unknown|\*|(x-|force-)?download|(x-)?pdf)")
_TEXT = re.compile(r"text/.*|application/(.*\+)?(x-)?(xml|yaml|toml|markdown|javascript|sh|sql|tex)")
_HTML_START = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|(html|head|body|meta|title|div|h1|p)\b)", re.I
)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


def kind_of(content_type: str, head: bytes, name: str = "") -> Kind | None:
    """None for what has no text to read: images, archives, office files and the like."""
    declared = re.split("[;,]", content_type)[0].strip().lower()
    undeclared = _UNDECLARED.fullmatch(declared)
    head = head[:SNIFF_BYTES].removeprefix(codecs.BOM_UTF8)
    if head.lstrip().startswith(b"%PDF-"):
        return "pdf"
    if declared in ("text/html", "application/xhtml+xml"):
        return "html"
    if "json" in declared:
        return "json"
    if not undeclared:
        return "text" if _TEXT.fullmatch(declared) else None
    # A "PDF" is often a login page in truth.
    if _HTML_START.match(head):
        return "html"
    if b"%PDF-" in head or declared.endswith("pdf"):
        return "pdf"
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "text" if wide or not _BINARY.search(head) else None
