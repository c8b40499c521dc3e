"""Find the saved sources that come closest to saying what a statement says, whatever it cites."""

import asyncio
from collections.abc import Collection, Sequence

from research_core.report.reader.claims import DraftClaim
from research_runner.checks import facts
from research_runner.checks.readings import Documents
from research_runner.passages import Index

_PASSAGE = 800  # characters, within which a source must have a statement's words
_MOST_SOURCES = 3


class SourceFinder:
    """Call `look_up` first. It reads every source once for all the statements, and keeps what it finds."""

    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self._anywhere: dict[str, set[str]] = {}
        """By a statement's text, those of its terms that any source has."""
        self._together: dict[str, dict[int, set[str]]] = {}
        """By a statement's text and a source, those of its terms that stand in one passage."""

    async def look_up(self, statements: Sequence[DraftClaim], sources: Collection[int]) -> None:
        new = {
            it.text: facts.of(f"{it.context} {it.text}").terms
            for it in statements
            if it.text not in self._anywhere
        }
        self._anywhere |= {text: set() for text in new}
        self._together |= {text: {} for text in new}
        for source in sources if new else ():
            if document := await self.documents(source):
                index = await asyncio.to_thread(Index, document.text, frozenset().union(*new.values()))
                for text, terms in new.items():
                    window = index.window(terms, limit=_PASSAGE)
                    self._anywhere[text] |= index.found(terms)
                    self._together[text][source] = index.found(terms, window[:1] if window else [])

    def terms_found(self, statement: DraftClaim) -> set[str]:
        return self._anywhere[statement.text]

    def closest(self, statement: DraftClaim) -> tuple[int, ...]:
        """A few sources, the best first. A term counts for more, the fewer sources have it."""
        found, own = self._together[statement.text], facts.of(statement.text).terms
        having = {term: sum(term in terms for terms in found.values()) for term in own}
        scores = {
            source: sum(1 / having[term] for term in sorted(terms & own)) for source, terms in found.items()
        }
        return tuple(sorted(filter(scores.get, scores), key=lambda source: -scores[source])[:_MOST_SOURCES])
