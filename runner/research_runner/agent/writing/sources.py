"""Which saved pages, and which of their passages, the writer is shown."""

import asyncio
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from research_core.prose.sentences import Span
from research_runner.agent.notes import Note
from research_runner.agent.researching.allowance import WHOLE_PAGE
from research_runner.agent.researching.excerpts import text_of
from research_runner.journal.fold import SavedSource
from research_runner.journal.journal import Journal
from research_runner.model.size import BYTES_PER_TOKEN, characters, tokens
from research_runner.passages import Index, select, terms
from research_runner.passages.sections import merged
from research_runner.passages.units import LONGEST
from research_runner.prompts import quoting

# What the writer is shown of one source, in tokens, unless the researchers saw more.
LEAST, _ENOUGH = 200, 1200
_BEHIND_A_NOTE = 700  # characters
_SAMPLE = 30_000  # characters of a page, by which it is ranked


@dataclass(frozen=True)
class Passages:
    source: SavedSource
    text: str
    published: date | None

    @property
    def quoted(self) -> str:
        source = self.source
        return quoting.page(source.id, source.url, source.title, self.text, published=self.published)


async def by_relevance(journal: Journal, urls: Iterable[str], query: str) -> list[str]:
    """Sort saved pages by how many of the query's terms they have."""
    wanted, shared = terms(query), {}
    for url in urls:
        page = await journal.document(url)
        sample = text_of(page.text, journal.known.shown(url)) or page.text
        shared[url] = len(wanted & await asyncio.to_thread(terms, f"{page.title}\n{sample[:_SAMPLE]}"))
    return sorted(shared, key=lambda url: -shared[url])


async def passages(
    journal: Journal,
    query: str,
    room: int,
    *,
    notes: Sequence[Note] = (),
    without: Collection[str] = (),
    least: int = LEAST,
) -> list[Passages]:
    """The best of the saved pages in about `room` tokens. At most one for each `least`, and never none.

    All that the researchers saw, if it fits. Otherwise each source gets room by how many notes cite it, and
    the passages behind those notes come first.
    """
    known = journal.known
    sources = {url: source for url, source in known.sources.items() if url not in without}
    citing = {url: [note.text for note in notes if url in note.urls] for url in sources}
    if len(sources) > (most := max(1, room // least)):
        ranked = sorted(await by_relevance(journal, sources, query), key=lambda url: -len(citing[url]))
        sources = {url: sources[url] for url in ranked[:most]}
    shown = {url: known.shown(url) for url in sources}
    weights = {url: 1 + len(citing[url]) for url in sources}

    def need(url: str) -> float:
        return sum(end - start for start, end in shown[url]) / BYTES_PER_TOKEN / weights[url]

    found, weight_left = list[Passages](), sum(weights.values())
    for url in sorted(sources, key=need):  # what a short page leaves goes to the longer ones
        source, page = sources[url], await journal.document(url)
        frame = tokens(Passages(source, "", page.published_at).quoted)
        spare = room - LEAST * (len(sources) - len(found))
        limit = max(LEAST + spare * weights[url] // weight_left - frame, LEAST // 4)
        # Researchers share the room for the pages that are read first, and the writer need not.
        enough = WHOLE_PAGE if url in known.shared.shown else _ENOUGH
        text = await asyncio.to_thread(_best, page.text, query, citing[url], shown[url], limit, enough)
        found.append(Passages(source, text, page.published_at))
        room, weight_left = room - frame - tokens(text), weight_left - weights[url]
    return sorted(found, key=lambda it: it.source.id)


def _best(text: str, query: str, notes: list[str], seen: list[Span], limit: int, enough: int) -> str:
    """At most `limit` tokens of a page: what researchers saw, filled up to `enough` or cut to the notes."""
    shown, wanted, index = text_of(text, seen), terms(query), None
    limit = min(limit, max(enough, tokens(shown)))
    if tokens(shown) > limit:
        noted = [terms(note) for note in notes]
        index = Index(shown, wanted.union(*noted))
        text, seen = shown, _behind(index, noted, characters(shown, limit) * 9 // 10)
    spare = characters(text, limit) - sum(end - start for start, end in seen)
    while True:
        # Indexing is the slow part. `select` would make the same index, unless it must split sentences.
        if index and index.text is text and spare >= LONGEST:
            more = index.select(wanted, limit=spare, skip=seen)
        else:
            more = select(text, query, limit=spare, skip=seen)
        best = text_of(text, merged([*seen, *more]))
        if tokens(best) <= limit:
            return best
        if spare <= 0:
            text, seen, spare = best, [], len(best)
        spare = min(spare * 9 // 10, spare - (tokens(best) - limit) * len(best) // tokens(best))


def _behind(index: Index, notes: list[frozenset[str]], limit: int) -> list[Span]:
    """The spans that the notes rest on, in whole paragraphs where those are short."""
    text, spans = index.text, list[Span]()
    size = min(_BEHIND_A_NOTE, max(limit // max(len(notes), 1), _BEHIND_A_NOTE // 3))
    windows = [(it, found[0]) for it in notes if (found := index.window(it, limit=size))]
    # A note may join figures from two places.
    apart = (it - index.found(it, [window]) for it, window in windows)
    further = (index.window(it, limit=size // 2) for it in apart if any(t[0] == "#" for t in index.found(it)))
    for start, end in [*(window for _, window in windows), *(found[0] for found in further if found)]:
        paragraphs = text.rfind("\n", 0, start) + 1, (text.find("\n", end) + 1 or len(text))
        more = merged([*spans, paragraphs if paragraphs[1] - paragraphs[0] <= 2 * size else (start, end)])
        if sum(last - first for first, last in more) <= limit:
            spans = more
    return spans
