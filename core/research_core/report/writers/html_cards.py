"""The cards that citations open.

A page without a script cannot reorder a card, so a claim has one for each source that it cites, with that
source first. Only the claim's main card lists every source, or the page would grow with their number squared.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from research_core.api.evidence import Claim, Evidence, Passage, Source
from research_core.prose.locales import Locale
from research_core.prose.sentences import Span
from research_core.report import highlights
from research_core.report.quoting import MOST_SOURCES_A_CLAIM, SourcePassages, quoted
from research_core.text import one_line

_MOST_OTHERS = 4
_LONGEST_REPEATED = 2000  # characters; a run writes no longer passage


@dataclass(frozen=True)
class Excerpt:
    """What a card shows of one source."""

    id: int | None
    source: Source | None
    location: str | None
    text: str
    locale: Locale
    highlight: Span | None
    is_relied_on: bool
    """Whether the judge pointed to the highlight. If not, it is only the closest in wording."""
    more: list[Passage]


@dataclass(frozen=True)
class Card:
    id: str
    number: int
    claim: Claim
    excerpts: list[Excerpt]
    left_out: int
    """How many of the claim's sources it does not show."""
    is_main: bool
    """Whether it opens on the claim's main passage. Only this card of a claim is printed."""


class Cards:
    """Call `opened_by` for each citation before iterating: only the cards that one opens are made."""

    def __init__(self, evidence: Evidence, locale: Locale) -> None:
        self._locale = locale
        self._claims = evidence.claims_by_id()
        sources = {source.id: source for source in evidence.sources}
        self._quoted = {
            number: {it.id: it for it in quoted(claim, sources, limit=None)}
            for number, claim in self._claims.items()
        }
        self._with_own_card: dict[int, set[int | None]] = defaultdict(set)

    def opened_by(self, number: int, source: int | None) -> str:
        """The id of the card that a citation of claim `number` opens. An `unsupported` mark has no source."""
        known = self._quoted[number]
        if source is None or source not in known or source == next(iter(known)):
            return f"claim-{number}"
        self._with_own_card[number].add(source)
        return f"claim-{number}-source-{source}"

    def __iter__(self) -> Iterator[Card]:
        for number, claim in self._claims.items():
            yield from self._of(number, claim)

    def _of(self, number: int, claim: Claim) -> Iterator[Card]:
        own, wanted = self._with_own_card[number], highlights.terms(claim.text)
        excerpts = [self._excerpt(claim, it, wanted) for it in self._quoted[number].values()]
        listed = [replace(it, more=[]) if it.id in own else it for it in excerpts[:MOST_SOURCES_A_CLAIM]]
        yield Card(f"claim-{number}", number, claim, listed, len(excerpts) - len(listed), is_main=True)

        texts = {"text": claim.text, "reason": claim.reason, "columns": claim.columns or ""}
        brief = claim.model_copy(update={key: one_line(it, _LONGEST_REPEATED) for key, it in texts.items()})
        repeated = [_brief(it) for it in excerpts[: _MOST_OTHERS + 1]]
        for chosen in (it for it in excerpts if it.id in own):
            shown = [chosen, *[it for it in repeated if it.id != chosen.id][:_MOST_OTHERS]]
            id = f"claim-{number}-source-{chosen.id}"
            yield Card(id, number, brief, shown, len(excerpts) - len(shown), is_main=False)

    def _excerpt(self, claim: Claim, it: SourcePassages, wanted: set[str]) -> Excerpt:
        text, location, more, is_relied_on = it.passage, it.location, it.more, False
        highlight: Span | None = None
        if claim.focus and (start := text.find(claim.focus)) >= 0:
            highlight = start, start + len(claim.focus)
            is_relied_on = (claim.verdict, claim.checked_by) == ("supported", "judge")
        elif text:
            _, highlight = highlights.closest(wanted, [text])
        elif more:
            at, highlight = highlights.closest(wanted, [passage.text for passage in more])
            text, location, more = more[at].text, more[at].location, [*more[:at], *more[at + 1 :]]
        locale = self._locale.of_quotation(text)
        return Excerpt(it.id, it.source, location, text, locale, highlight, is_relied_on, more)


def _brief(excerpt: Excerpt) -> Excerpt:
    """A shorter copy, for a card that opens on another source."""
    if len(excerpt.text) > _LONGEST_REPEATED:
        start = excerpt.highlight[0] if excerpt.highlight else 0
        excerpt = replace(excerpt, text=excerpt.text[start : start + _LONGEST_REPEATED], highlight=None)
    return replace(excerpt, more=[])
