"""Take running headers, footers and page numbers out of the text, where they would break sentences."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median

from research_runner.tools.extract.pdf.phrases import Phrase
from research_runner.tools.extract.pdf.words import Box, turned

_MARGIN = 0.12  # of the page's height
_WIDE_MARGIN = 0.2  # LaTeX's
_NEIGHBOURS = 2  # left and right pages may have different headers
_DIGITS = re.compile(r"(\d{1,9})")
_PAGE = r"(?:\b(?:page|p\.|seite|página|pagina) ?)"
_OF = r"(?: ?(?:of|/|von|de|sur) ?\d+)"
# A page counter, with NUL in place of its number. It must be named or set apart, since "Article 2" may be the
# heading of page 2.
_COUNTER = re.compile(rf"(?i){_PAGE}\0{_OF}?|\0{_OF}|(?:^|[\t|·•–—-]) *\0 *(?:[\t|·•–—-]|$)")
_PAGE_NUMBER = re.compile(
    rf"[-–—\[( ]*{_PAGE}?(?:\d{{1,3}}|[ivx]{{1,6}}){_OF}?[-–—\]) ]*",
    re.IGNORECASE,
)


@dataclass
class Page:
    number: int
    phrases: list[Phrase]
    box: Box
    is_scan: bool = False
    edges: list[list[Phrase]] = field(init=False)
    """The lines at its top and bottom that stand apart from the rest."""

    def __post_init__(self) -> None:
        self.edges = [*self._edge(1), *self._edge(-1)]

    def depth(self, phrase: Phrase) -> float:
        """How far a phrase is from the nearer of the page's top and bottom, as a share of the height."""
        _, bottom, _, top = turned(self.box, phrase.turns)
        return min(top - phrase.baseline, phrase.baseline - bottom) / max(top - bottom, 1)

    def _edge(self, side: int) -> list[list[Phrase]]:
        if not self.phrases:
            return []
        turns = sorted(it.turns for it in self.phrases)[len(self.phrases) // 2]
        upright = sorted((it for it in self.phrases if it.turns == turns), key=lambda it: -side * it.baseline)
        _, bottom, _, top = turned(self.box, turns)
        usual = median(it.size for it in upright)
        lines: list[list[Phrase]] = []
        apart = 0
        for phrase in upright:
            if lines and phrase.is_level_with(lines[-1][0]):
                lines[-1].append(phrase)
                continue
            if lines and abs(phrase.baseline - lines[-1][0].baseline) > 1.7 * min(usual, phrase.size):
                apart = len(lines)
            is_on_this_side = side * (phrase.baseline - (top + bottom) / 2) > 0
            is_title = phrase.size > 1.15 * usual
            if len(lines) == 3 or is_title or not is_on_this_side or self.depth(phrase) > _WIDE_MARGIN:
                return lines[:apart]
            lines.append([phrase])
        return lines if self.depth(lines[-1][0]) < _MARGIN else lines[:apart]


class Margins:
    def __init__(self) -> None:
        self.texts: dict[str, None] = {}
        """The texts of the removed headers and footers, each once."""

    def removed(self, pages: Iterable[Page]) -> Iterator[tuple[Page, list[Phrase]]]:
        """Each page with its remaining phrases. Only a few pages are held at a time."""
        window: list[Page] = []
        done = 0
        for page in pages:
            window.append(page)
            if len(window) - done > _NEIGHBOURS:
                yield window[done], self._body(window[done], window)
                done += 1
            if done > _NEIGHBOURS:
                window, done = window[1:], done - 1
        for page in window[done:]:
            yield page, self._body(page, window)

    def _body(self, page: Page, window: list[Page]) -> list[Phrase]:
        gone: set[int] = set()
        others = [
            (other.number - page.number, it) for other in window if other is not page for it in other.edges
        ]
        has_body = page.is_scan or sum(map(len, page.edges)) < len(page.phrases)
        for line in page.edges:
            level = [(distance, it) for distance, it in others if line[0].is_level_with(it[0])]
            kept = (_constant_part(_text(line), _text(it), distance) for distance, it in level)
            said = next((it for it in kept if it is not None), None)
            is_number = _PAGE_NUMBER.fullmatch(_text(line))
            counts_pages = any(_counts(_text(line), _text(it), distance) for distance, it in level)
            if page.depth(line[0]) > _MARGIN and not (counts_pages and (is_number or len(line) > 1)):
                continue
            if is_number and _is_figure(line, page, others):
                continue
            if is_number:
                said = ""
            elif not has_body:
                continue
            elif said is None and counts_pages and len(line) > 1:  # a chapter's name beside the number
                said = " ".join(it.text for it in line if not _PAGE_NUMBER.fullmatch(it.text))
            elif said is None or (len(line) > 2 and not counts_pages and _heads_a_table(line, page)):
                continue
            gone.update(map(id, line))
            if any(map(str.isalpha, said)):
                self.texts[said] = None
        return [it for it in page.phrases if id(it) not in gone]


def _text(line: list[Phrase]) -> str:
    return "\t".join(it.text for it in sorted(line, key=lambda it: it.left))


def _constant_part(text: str, other: str, distance: int) -> str | None:
    """The text without its page number, if that is all that differs on a page at this distance."""
    ours, theirs = _DIGITS.split(text), _DIGITS.split(other)
    if ours[::2] != theirs[::2]:
        return None
    for at in range(1, len(ours), 2):
        if ours[at] != theirs[at]:
            if int(theirs[at]) - int(ours[at]) != distance:
                return None
            ours[at] = "\0"
    rest = _COUNTER.sub(" ", "".join(ours))
    return None if "\0" in rest else " ".join(rest.split()).strip(" -–—|·•")


def _counts(text: str, other: str, distance: int) -> bool:
    """Whether a number at either end of the line goes up with the pages."""
    ours, theirs = (
        {it for it in (*line.split()[:1], *line.split()[-1:]) if _DIGITS.fullmatch(it)}
        for line in (text, other)
    )
    return any(int(later) - int(earlier) == distance for earlier in ours for later in theirs)


def _is_figure(line: list[Phrase], page: Page, others: list[tuple[int, list[Phrase]]]) -> bool:
    """Whether a bare number may be a total: it is not the page's number, nor goes up with the pages."""
    text = _text(line)
    counts_pages = any(_counts(text, _text(it), distance) for distance, it in others)
    return text.isdecimal() and int(text) != page.number and not counts_pages


def _heads_a_table(line: list[Phrase], page: Page) -> bool:
    below = [it for it in page.phrases if 0.5 < (line[0].baseline - it.baseline) / it.size < 3]
    return len(below) >= len(line) - 1
