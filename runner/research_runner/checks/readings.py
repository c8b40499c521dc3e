"""Gather what the checkers need: for each claim, what each of its sources has that bears on it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from research_core.document import Document
from research_core.prose.sentences import Span, trim
from research_core.report.reader.claims import DraftClaim
from research_runner.checks import facts
from research_runner.passages import Index, languages

PASSAGE_LIMIT = 1500

Documents = Callable[[int], Awaitable[Document | None]]
"""Loads a source by its number; None if it was never fetched. A document can be large: keep none."""


@dataclass(frozen=True)
class Reading:
    """What one source has for one claim."""

    source: int
    on_page: set[str]
    """The claim's terms that are anywhere in it."""
    in_passages: set[str]
    cross_language: bool
    best: list[str]
    """The pieces that bear most on the claim."""
    best_spans: list[Span]
    passage: str
    """The one stretch that does."""
    passage_span: Span
    focus: str
    elsewhere: list[str]
    """What of `best` lies outside `passage`."""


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
        """Its sources, for a verdict's reason."""
        ids = [str(reading.source) for reading in self.readings]
        return f"source{'s' * (len(ids) > 1)} {' and '.join(ids)}"


async def gather(claims: Sequence[DraftClaim], documents: Documents) -> list[Case]:
    """Each source is loaded once, and let go before the next."""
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


def _read(source: int, document: Document | None, cases: list[Case]) -> None:
    if document is None:
        return
    text = document.text
    wanted = {term for case in cases for term in case.facts.terms}
    year = document.published_at.year if document.published_at else ""  # a claim may say how old it is
    index, title = Index(text, wanted), Index(f"{document.title}\n{year}", wanted)
    language = languages.detect(text)
    for case in cases:
        terms = case.facts.terms
        best = index.select(terms, limit=PASSAGE_LIMIT)
        window, focus = index.window(terms, limit=PASSAGE_LIMIT) or (best[0] if best else (0, 0), (0, 0))
        reading = Reading(
            source=source,
            on_page=index.found(terms) | title.found(terms),
            in_passages=index.found(terms, best) | title.found(terms),
            cross_language=case.language.differs_from(language),
            best=[text[start:end] for start, end in best],
            best_spans=best,
            passage=text[slice(*window)],
            passage_span=window,
            focus=text[slice(*focus)],
            elsewhere=[
                text[start:end]
                for start, end in _outside(text, best, window)
                if index.found(terms, [(start, end)])
            ],
        )
        case.readings.append(reading)


def _outside(text: str, spans: Iterable[Span], window: Span) -> Iterator[Span]:
    for start, end in spans:
        for piece in ((start, min(end, window[0])), (max(start, window[1]), end)):
            if text[slice(*piece)].strip():
                yield trim(text, *piece)
