"""Find the figures that a text states. A line with one is worth keeping, however short or oddly placed."""

import re

from research_runner.tools.extract.html.marks import NOTE_MARK
from research_runner.tools.extract.html.written_dates import first_date

# A number that stands alone, unlike those in a time, an address, a version or an id.
_NUMBER = re.compile(
    r"(?<![a-zA-Z\d#:/.,_-])\d{1,6}(?:[.,]\d{1,3})?(?:,\d{3}){0,4}"
    r"(?![.,:/_-]?\d|[a-zA-Z]{3}|[a-zA-Z]{1,2}\d)"
)
# What a site counts about the page itself.
_ABOUT_THE_PAGE = re.compile(
    r"©|\bcopyright\b|\d (?:of \d|(?:\w+ )?(?:ago|read)\b"
    r"|(?:comment|share|view|like|repl|photo|image)\w*\W*$)",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"https?://\S+")
_LONGEST = 2000


def figures(text: str) -> set[str]:
    text = _ADDRESS.sub("", text[:_LONGEST])
    numbers = set(_NUMBER.findall(NOTE_MARK.sub("", text)))
    return set() if numbers and _ABOUT_THE_PAGE.search(text) else numbers


def quantities(text: str) -> set[str]:
    """The figures that are no part of a date, which nearly every caption and byline has."""
    numbers = {number for number in figures(text) if not re.fullmatch(r"(?:19|20)\d\d", number)}
    if numbers and (found := first_date(text)):
        numbers -= {str(found[0].day), f"{found[0].day:02}"}
    return numbers
