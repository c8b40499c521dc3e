"""Gather what the checkers need: for each claim, what each of its sources has that bears on it."""

import asyncio
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from research_core.api.evidence import Passage
from research_core.document import Document
from research_core.prose import languages
from research_core.prose.sentences import Span, trim
from research_core.report.reader.claims import DraftClaim
from research_runner.checks import facts
from research_runner.passages import Index, terms

PASSAGE_LIMIT = 1500
_MOST_OCCURRENCES = 50

Documents = Callable[[int], Awaitable[Document | None]]
"""Loads a source by its number; None if it was never fetched. A document can be large: keep none."""


@dataclass(frozen=True)
class Reading:
    """What one source has for one claim."""

    source: int
    on_page: set[str]
    """The claim's terms that are anywhere in the source."""
    in_passages: set[str]
    cross_language: bool
    best: list[Passage]
    """The pieces of the source that bear most on the claim."""
    best_spans: list[Span]
    passage: str
    """The single stretch that bears most on the claim. `focus` is its best sentence."""
    passage_span: Span
    focus: str
    location: str | None
    """The page, sheet or slide of the focus."""
    elsewhere: list[Passage]
    """What of `best` lies outside `passage`."""
    lost_numbers: frozenset[str] = frozenset()
    """In a refresh, the claim's numbers that this source gave before and no longer does, as terms."""


@dataclass
class Case:
    """A claim, with a reading of each source that it cites and that was fetched."""

    claim: DraftClaim
    facts: facts.Facts
    language: languages.Language
    readings: list[Reading] = field(default_factory=list)
    doubts: Sequence[str] = ()
    """Why earlier checkers would fail it, if it were left to them."""

    @property
    def on_pages(self) -> set[str]:
        return {term for reading in self.readings for term in reading.on_page}

    @property
    def where(self) -> str:
        """Its sources in words, such as "sources 1 and 2"."""
        ids = [str(reading.source) for reading in self.readings]
        return f"source{'s' * (len(ids) > 1)} {' and '.join(ids)}"


async def gather(claims: Sequence[DraftClaim], documents: Documents) -> list[Case]:
    """Make a case of each claim. Each source is loaded once, and let go before the next."""
    overall = languages.detect(" ".join(claim.text for claim in claims))
    cases = [Case(claim, facts.of(claim.text), _language(claim.text, overall)) for claim in claims]
    for source, citing in by_source(cases):
        # In a thread, so that the heartbeat goes on over large pages.
        await asyncio.to_thread(_read, source, await documents(source), citing)
    return cases


def by_source(cases: Iterable[Case]) -> list[tuple[int, list[Case]]]:
    citing = defaultdict(list)
    for case in cases:
        for source in case.claim.sources:
            citing[source].append(case)
    return sorted(citing.items())


def _language(text: str, overall: languages.Language) -> languages.Language:
    """A short claim seldom shows its language, and is then taken to be in the report's."""
    own = languages.detect(text)
    names = own.names or (overall.names if own.scripts == overall.scripts else frozenset())
    return languages.Language(own.scripts, names)


def passage_at(source: int, document: Document, span: Span) -> Passage:
    return Passage(source=source, text=document.text[slice(*span)], location=document.location_of(*span))


def _read(source: int, document: Document | None, cases: list[Case]) -> None:
    if document is None:
        return
    text = document.text
    index = Index(text, {term for case in cases for term in case.facts.terms})
    language = languages.detect(text)
    for case in cases:
        wanted = case.facts.terms
        about = Index(_about(document, case.claim.text), wanted).found(wanted)
        best = index.select(wanted, limit=PASSAGE_LIMIT)
        window, focus = index.window(wanted, limit=PASSAGE_LIMIT) or (best[0] if best else (0, 0), (0, 0))
        if (meant := _occurrence_meant(document, focus, case.claim)) != focus:
            window = focus = meant
        outside = (span for span in _outside(text, best, window) if index.found(wanted, [span]))
        reading = Reading(
            source=source,
            on_page=index.found(wanted) | about,
            in_passages=index.found(wanted, best) | about,
            cross_language=case.language.differs_from(language),
            best=[passage_at(source, document, span) for span in best],
            best_spans=best,
            passage=text[slice(*window)],
            passage_span=window,
            focus=text[slice(*focus)],
            location=document.location_of(*(focus if focus[1] else window)),
            elsewhere=[passage_at(source, document, span) for span in outside],
        )
        case.readings.append(reading)


def _about(document: Document, claim: str) -> str:
    """What a claim may say of a source beside its text: its title, its date, and where in it to look."""
    published, lowered = document.published_at, claim.lower()
    dated = [f"{published} {published:%B}"] if published and str(published.year) in claim else []
    return "\n".join(
        [document.title, *dated, *(name for _, name in document.places if name.lower() in lowered)]
    )


def _occurrence_meant(document: Document, focus: Span, claim: DraftClaim) -> Span:
    """Of a line that repeats on several sheets or slides, the one under the heading that the claim names."""
    text, line = document.text, document.text[slice(*focus)]
    if not (document.places and line):
        return focus
    named, starts = terms(f"{claim.context} {claim.text}"), [start for start, _ in document.places]

    def fit(start: int) -> int:
        place = starts[max(bisect_right(starts, start) - 1, 0)]
        heading = text[place : place + 200].strip().partition("\n")[0]
        return len(named & terms(f"{document.place_at(start)} {heading}"))

    others = (found.start() for found in islice(re.finditer(re.escape(line), text), _MOST_OCCURRENCES))
    start = max([focus[0], *others], key=fit)
    return start, start + len(line)


def _outside(text: str, spans: Iterable[Span], window: Span) -> Iterator[Span]:
    for start, end in spans:
        for piece in ((start, min(end, window[0])), (max(start, window[1]), end)):
            if text[slice(*piece)].strip():
                yield trim(text, *piece)
