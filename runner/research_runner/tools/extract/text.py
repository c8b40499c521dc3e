"""Plain text, Markdown and JSON, and the charset of any text."""

import json
import re
from itertools import chain, islice

from w3lib.encoding import html_to_unicode

from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted

_MARKDOWN_LINK = re.compile(r"\]\(<?((?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})")
_BARE_URL = re.compile(r"""https?://(?:[^\s()<>"`\\\]]|\([^\s()]{0,200}\)){1,2000}""")
_HEADING = re.compile(r"^# +(.+)", re.MULTILINE)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def decode(data: bytes, content_type: str) -> str:
    """As a browser does: by the BOM, else the header, else the markup's own declaration, else a guess."""
    return html_to_unicode(content_type, data)[1]


def read_text(text: str) -> Extracted:
    heading = _HEADING.search(text[:2000])
    return Extracted(text, title=heading[1] if heading else "", links=links_in(text))


def read_json(text: str) -> Extracted:
    """Strings lose their escapes so that they can be quoted. Numbers stay as they were written."""
    readable = _JSON_STRING.sub(_unescaped, text)
    return Extracted(readable, links=links_in(readable))


def _unescaped(string: re.Match[str]) -> str:
    try:
        return json.dumps(json.loads(string[0]), ensure_ascii=False) if "\\" in string[0] else string[0]
    except ValueError:
        return string[0]


def links_in(text: str) -> list[str]:
    written = (match[1] for match in _MARKDOWN_LINK.finditer(text))
    bare = (match[0].rstrip(".,;:!?'*") for match in _BARE_URL.finditer(text))
    return list(islice(chain(written, bare), MOST_CANDIDATE_LINKS))
