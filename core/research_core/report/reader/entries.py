"""The lines of a block, each asked whether it names a source or says something."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from research_core.prose.scripts import fold, length_in_words
from research_core.prose.sentences import STOPS
from research_core.report.reader.line import Cite, Line
from research_core.report.reader.markdown import Node
from research_core.report.tree import BlockKind

_URL = re.compile(r"https?://|\bwww\.")
_YEAR_OF_A_WORK = re.compile(r"\((?:\d{4}|n\.d\.)[^()]{0,20}\)(?:[.,:]|\Z)|[,.] \d{4}\.?\Z|[,.] \d{4}\.")
_KIND_OF_WORK = re.compile(
    r"\b(?:docs|documentation|manual|handbook|guide|wiki(?:pedia)?|article|blog|website|homepage|faq|readme|"
    r"paper|report|survey|study|journal|release notes|et al|retrieved|accessed|doi|isbn)\b"
    r"|\w\.(?:com|org|gov)\b"
)
_QUANTITY = re.compile(
    r"\d ?(?:[%％€]|(?:percent|[mb]illion|[kmgt]wh?|[mkµ]?g|[mg]t|ton(?:ne)?s|km|kcal)\b)|[$€£¥]\d"
)
_LONGEST_NAME = 6  # words
_SITE_NAME = re.compile(r" [-–—|:] ")


@dataclass(frozen=True)
class Entry:
    """One line of text, as a list of sources would have for each."""

    text: str
    cites: list[Cite]
    kind: BlockKind
    """Of the block that it is in."""

    @property
    def has_url(self) -> bool:
        return any(cite.url for cite in self.cites) or _URL.search(self.text) is not None

    @property
    def has_bare_url(self) -> bool:
        return any(cite.form == "url" for cite in self.cites) or _URL.search(self.text) is not None

    @property
    def leads(self) -> bool:
        return any(cite.at == 0 and cite.form == "marker" for cite in self.cites)

    @property
    def is_sentence(self) -> bool:
        return self.text.endswith(tuple(STOPS)) and length_in_words(self.text) >= 4

    @property
    def is_footnote(self) -> bool:
        return self.leads and self.text.startswith(":")  # "[^1]: A footnote."

    @property
    def is_reference(self) -> bool:
        """Whether its shape alone shows that it only names a source."""
        if self.is_footnote or not self.has_url:
            return self.is_footnote
        if self.is_sentence:  # "[1] Smith. A study of cats. https://..."
            return self.leads and self.cites[-1].form == "url" and self.cites[-1].at == len(self.text)
        is_a_link = sum(cite.label_length for cite in self.cites) * 2 >= len(self.text)
        has_quantity = _QUANTITY.search(self.text.lower()) is not None
        return self.leads or (
            not has_quantity and (is_a_link or (self.has_bare_url and self.kind == "numbers"))
        )

    def is_finding(self, titles: Mapping[int, str], *, may_be_a_topic: bool) -> bool:
        """Whether it surely says something. `may_be_a_topic` is for a heading such as "Main sources"."""
        if self.is_footnote or self._has_a_title(titles):
            return False
        if self.leads or self.has_url:
            return may_be_a_topic and self._says_more_than_its_source()
        if not self.cites:
            is_prose = self.kind == "paragraph" or (may_be_a_topic and not self._names_a_work())
            return self.is_sentence and is_prose and not _YEAR_OF_A_WORK.search(self.text)
        if self.is_sentence or (self.kind == "paragraph" and self.text.endswith(tuple(STOPS))):
            return True
        words = length_in_words(self.text)
        has_figures = words >= 2 and any(map(str.isdigit, self.text))
        return bool(_QUANTITY.search(self.text.lower())) or (
            (words >= 4 or has_figures) and not self._names_a_work()
        )

    def names_a_source(self, titles: Mapping[int, str]) -> bool:
        return bool(self.text) and (
            self.leads or self.has_url or self._names_a_work() or self._has_a_title(titles)
        )

    def _names_a_work(self) -> bool:
        is_short = length_in_words(self.text) <= _LONGEST_NAME  # a longer line may only mention a work
        return bool(
            _YEAR_OF_A_WORK.search(self.text) or (is_short and _KIND_OF_WORK.search(self.text.lower()))
        )

    def _has_a_title(self, titles: Mapping[int, str]) -> bool:
        """Whether it is little more than the title of a source: one that it cites, if it cites any."""
        own, words = fold(self.text).strip(' ."“”'), length_in_words(self.text)
        if self.is_sentence and self.cites and not (self.leads or self.has_url):
            return False  # a page's title may be the very fact
        for source in {cite.source or 0 for cite in self.cites} or titles:
            title = _SITE_NAME.split(fold(titles.get(source, "")))[0]
            is_most_of_it = own in title and (words >= 3 or 2 * len(own) >= len(title))
            has_little_else = title in own and words <= length_in_words(title) + 3
            if title and (
                is_most_of_it or (has_little_else and not _QUANTITY.search(own.replace(title, "")))
            ):
                return True
        return False

    def _says_more_than_its_source(self) -> bool:
        if _YEAR_OF_A_WORK.search(self.text) or (self.has_bare_url and self.is_reference):
            return False
        opens_with_a_link = any(cite.label_length and cite.at <= cite.label_length for cite in self.cites)
        is_all_link = any(cite.label_length >= len(self.text) - 1 for cite in self.cites)
        is_statement = self.is_sentence and not opens_with_a_link and not self._names_a_work()
        return not is_all_link and (is_statement or _QUANTITY.search(self.text.lower()) is not None)


def entries(block: Node[Line]) -> Iterator[Entry]:
    """Outside tables."""
    for part in block.walk():
        if part.kind != "row":
            for line in part.lines:
                yield from _rows(line, block.kind)


def table_rows(block: Node[Line]) -> Iterator[Entry]:
    for row in block.children[1:] if block.kind == "table" else ():
        # A citation leads the row only in its first cell.
        cites = [replace(cite, at=cite.at + n) for n, cell in enumerate(row.lines) for cite in cell.cites]
        yield Entry(" ".join(cell.text for cell in row.lines).strip(), cites, "table")


def _rows(line: Line, kind: BlockKind) -> Iterator[Entry]:
    start = seen = 0
    for row in line.text.split("\n"):
        cites = []
        while seen < len(line.cites) and (cite := line.cites[seen]).at <= start + len(row):
            cites.append(Cite(cite.at - start, cite.source, cite.url, cite.form, cite.label_length))
            seen += 1
        yield Entry(row, cites, kind)
        start += len(row) + 1
