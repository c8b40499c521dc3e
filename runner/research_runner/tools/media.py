"""Decide what kind of document some bytes are: by how they start, then by their declared type and name.

Signature libraries such as puremagic take a text that starts with "BM" for a bitmap, and miss a PDF that
follows a server's warning.
"""

import codecs
import re
from typing import Literal

from research_runner.tools.errors import FetchError

Kind = Literal["html", "pdf", "office", "csv", "json", "text"]

INDEXED: tuple[Kind, ...] = ("pdf", "office")
"""Kinds of file whose index is at the end, so that they can only be read whole."""

SNIFF_BYTES = 1024
COMPOUND_FILE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
"""Starts both an old Office file and an encrypted new one."""

_UNDECLARED = re.compile(r"|.*/(octet-stream|binary|unknown|\*|(x-|force-)?download|(x-)?pdf)")
_TEXT = re.compile(r"text/.*|application/(.*\+)?(x-)?(xml|yaml|toml|markdown|javascript|sh|sql|tex)")
_OFFICE_TYPE = re.compile(r"officedocument|ms-?(word|excel|powerpoint)")
_OFFICE_NAME = re.compile(r"(do[ct]|xl[st]|p(p[ts]|ot))[xmb]?")
_OFFICE_PART = re.compile(rb"\[Content_Types\]|_rels[/\\]|docProps[/\\]|customXml[/\\]|\0(word|xl|ppt)[/\\]")
# A server's warnings may come first. Then the first object tells a PDF from a text that quotes its header.
_PDF = re.compile(rb"\A\s*%PDF-|%PDF-\d\.\d\s+%[\x80-\xff]{4}(?s:.*)\d 0 obj")
_CSV_TYPE = re.compile(r".*/(x-)?(csv|tsv|(comma|tab)-separated-values)")
_HTML_DOCUMENT = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html\b)", re.I)
_HTML_START = re.compile(rb"\s*(<\?xml[^>]*>\s*)?<(!--|(head|body|meta|title|div|h1|p|table)\b)", re.I)
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_STRAY_BYTES = 3  # exports from databases leave a NUL in text now and then
_BY_EXTENSION: dict[str, Kind] = {
    **dict.fromkeys(("html", "htm", "xhtml"), "html"),
    **dict.fromkeys(("csv", "tsv", "tab"), "csv"),
    **dict.fromkeys(("md", "markdown", "mdx", "txt"), "text"),
    "json": "json",
}

_SAVE_AS = "Save it as .docx, .xlsx, .pptx or PDF"
_UNPACK = "Unpack it, and give the files themselves"
_REFUSED = [
    (re.compile(start, re.DOTALL), what, advice)
    for start, what, advice in (
        (rb"PK\x03\x04.{26}mimetype.{0,60}opendocument", "an OpenDocument file", _SAVE_AS),
        (rb"PK\x03\x04.{26}mimetype.{0,60}epub", "an EPUB book", "Convert it to PDF"),
        (rb"PK\x03\x04.*Index/\w+\.iwa", "a Pages, Numbers or Keynote file", _SAVE_AS),
        (rb"\{\\rtf", "an RTF file", "Save it as .docx or PDF"),
        (rb"<\?xml[^>]*>\s*<\?mso-application", "an Office 2003 XML file", _SAVE_AS),
        (rb"(?:[\w-]+:[^\n]*\n){0,9}Content-Type: multipart/related", "a web archive (MHTML)", _SAVE_AS),
        (
            rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0|\0...ftyp(hei|avif|mif)",
            "an image",
            "Run text recognition (OCR) on it, and save it as PDF",
        ),
        (
            rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
            "an archive",
            _UNPACK,
        ),
        (rb"\0\x05\x16\x07", "only the metadata that macOS keeps beside a file", "Give the file itself"),
    )
]


def kind_of(content_type: str, head: bytes, name: str = "") -> Kind:
    """Raises FetchError, with the cause, for what cannot be read."""
    declared = re.split("[;,]", content_type)[0].strip().lower()
    name = name.rpartition("/")[2].strip().lower()
    extension = name.rpartition(".")[2] if "." in name else ""
    is_office = bool(_OFFICE_TYPE.search(declared) or _OFFICE_NAME.fullmatch(extension))
    head = head[:SNIFF_BYTES].removeprefix(codecs.BOM_UTF8)
    if kind := _by_signature(head, is_office):
        return kind
    if name.startswith(("~$", ".~lock.")):
        raise FetchError(
            "The file is a lock file, which Office keeps beside an open document. Give the document itself"
        )
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        head = head.decode("utf-16", "ignore").encode()
    if declared in ("text/html", "application/xhtml+xml"):
        # PHP calls everything HTML unless told otherwise.
        return "html" if b"<" in head else _BY_EXTENSION.get(extension, "html")
    if "json" in declared:
        return "json"
    if _TEXT.fullmatch(declared) and not _CSV_TYPE.fullmatch(declared):
        return "csv" if _BY_EXTENSION.get(extension) == "csv" else "text"
    return _by_content(head, declared, extension, is_office)


def unreadable(what: str, advice: str) -> FetchError:
    return FetchError(f"This type of file cannot be read: it is {what}. {advice}")


def _by_signature(head: bytes, is_office: bool) -> Kind | None:
    if _PDF.search(head):
        return "pdf"
    if head.startswith(COMPOUND_FILE):
        return "office"
    for start, what, advice in _REFUSED:
        if start.match(head):
            raise unreadable(what, advice)
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    if is_office or _OFFICE_PART.search(head):
        return "office"
    raise unreadable("an archive", _UNPACK)


def _by_content(head: bytes, declared: str, extension: str, is_office: bool) -> Kind:
    named = "csv" if _CSV_TYPE.fullmatch(declared) else _BY_EXTENSION.get(extension)
    # A "PDF" is often a login page in truth, and an ".xls" a table in HTML. Text may start with a tag.
    if _HTML_DOCUMENT.match(head) or (named != "text" and _HTML_START.match(head)):
        return "html"
    is_binary = len(_BINARY.findall(head)) > _STRAY_BYTES
    if (b"%PDF-" in head and not named) or declared.endswith("pdf") or (is_binary and extension == "pdf"):
        return "pdf"
    if is_binary and is_office:
        return "office"
    if not is_binary and (named or is_office or _UNDECLARED.fullmatch(declared)):
        return named or ("csv" if "excel" in declared or extension.startswith("xl") else "text")
    if named:
        raise FetchError("The file is damaged, or is not text. Save it again as UTF-8")
    raise unreadable(
        "in no known format", "PDF, Word, Excel, PowerPoint, CSV, HTML, Markdown and text can be"
    )
