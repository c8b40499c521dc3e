"""The ids of a report's headings, and its table of contents."""

import unicodedata
from collections import Counter
from dataclasses import dataclass

from research_core.prose.locales import Locale
from research_core.prose.scripts import length_in_words
from research_core.report.tree import Report

_LONGEST_SLUG = 60
# A report is long with this many headings, or with two and this many words.
_MANY_HEADINGS, _MANY_WORDS = 4, 600


@dataclass(frozen=True)
class Heading:
    id: str
    text: str
    level: int
    locale: Locale


class HeadingIds:
    """An id depends only on the heading's words. Its prefix keeps it apart from the page's own ids."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._repeats: Counter[str] = Counter()

    def new(self, text: str) -> str:
        folded = unicodedata.normalize("NFKC", text[: 4 * _LONGEST_SLUG]).lower()
        # Marks are the vowels of Hindi and Thai, which `\w` would drop.
        words = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in folded).split()
        id = stem = "section-" + ("-".join(words)[:_LONGEST_SLUG].rstrip("-") or "untitled")
        while id in self._taken:
            self._repeats[stem] += 1
            id = f"{stem}-{self._repeats[stem] + 1}"
        self._taken.add(id)
        return id


def contents(report: Report, headings: list[Heading]) -> list[tuple[int, Heading]]:
    """The headings of depth 1 and 2, each after its depth, or nothing for a short report."""
    headings = [it for it in headings if it.text]
    words = sum(length_in_words(block.prose()) for block in report.blocks())
    if len(headings) < (2 if words >= _MANY_WORDS else _MANY_HEADINGS):
        return []
    listed: list[tuple[int, Heading]] = []
    above: list[int] = []
    for heading in headings:
        above = [*(level for level in above if level < heading.level), heading.level]
        if len(above) <= 2:
            listed.append((len(above), heading))
    return listed
