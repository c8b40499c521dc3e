"""Read plain text, Markdown and JSON."""

import json
import re
from itertools import chain, islice

from research_runner.tools.extract.file_dates import plausible_date
from research_runner.tools.extract.messages import MOST_CANDIDATE_LINKS, Extracted

_MARKDOWN_LINK = re.compile(r"\]\(<?((?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000})")
_BARE_URL = re.compile(r"""https?://(?:[^\s()<>"`\\\]]|\([^\s()]{0,200}\)){1,2000}""")
_HEADING = re.compile(r"^# +(.+)", re.MULTILINE)
_FRONT_MATTER_DATE = re.compile(
    r"""(---|\+\+\+)\n(?:(?!\1).*\n)*?date *[:=] *["']?(?P<day>\d{4}-\d\d-\d\d)"""
)
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')


def read_text(text: str) -> Extracted:
    heading = _HEADING.search(text[:2000])
    dated = _FRONT_MATTER_DATE.match(text[:2000])
    published = plausible_date(dated["day"]) if dated else ""
    return Extracted(text, heading[1] if heading else "", links_in(text), published=published)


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
