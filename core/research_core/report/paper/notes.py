"""The notes that take the place of citations, and what they say of a source."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from urllib.parse import urlsplit

from research_core.api.evidence import Claim, Evidence, Source
from research_core.document import is_file
from research_core.report.labels import MEANINGS, is_inferred, why_unchecked
from research_core.report.quoting import MOST_SOURCES_A_CLAIM, is_web_url
from research_core.report.tree import Block, BlockKind, Inline
from research_core.text import clean, one_line

INFERRED = "Inferred: it follows from its sources, which do not state it."
_LONGEST_TITLE, _LONGEST_LOCATION, _LONGEST_ADDRESS = 120, 100, 200


class SourceLine(Block):
    """Its inlines, such as a title and its dates, each have a language and direction of their own."""

    kind: BlockKind = "paragraph"


class Note(Inline):
    """Stands in a line where the citations stood. A writer shows its number there, and its text below."""

    number: int
    lines: list[SourceLine]
    """One for each source, and one for a verdict that needs a word. They hold only text and links."""
    sources: list[int] = []


class NoteNumber(Inline):
    """Text in the appendix that names a note, for a writer that can make it a cross-reference."""

    number: int


class Notes:
    def __init__(self, evidence: Evidence) -> None:
        self.claims = evidence.claims_by_id()
        self.sources = {source.id: source for source in evidence.sources}
        self.numbers: dict[int | None, list[int]] = defaultdict(list)
        """The numbers of each claim's notes."""
        self._count = 0
        # Worked out once, however often a source or a claim is cited.
        self._names = {id: (_name(source), _origin(source)) for id, source in self.sources.items()}
        self._locations = {id: _locations(claim) for id, claim in self.claims.items()}
        self._reasons = {id: one_line(claim.reason, 500) for id, claim in self.claims.items()}
        self._unchecked = {id: why_unchecked(claim) for id, claim in self.claims.items()}

    def add(self, cited: list[int], claim: int | None, *, is_marked: bool) -> Note | None:
        """None if it would have nothing to say."""
        lines = list(self._lines(cited, claim or 0, is_marked=is_marked))
        if not lines:
            return None
        self._count += 1
        self.numbers[claim].append(self._count)
        return Note(kind="citation", claim=claim, number=self._count, lines=lines, sources=cited)

    def source_line(self, id: int, claim: int) -> SourceLine:
        label, source = Inline(text=f"[{id}] "), self.sources.get(id)
        if source is None:
            why = "This copy of the evidence does not list this source."
            return SourceLine(inlines=[label, Inline(text=why)])
        name, origin = self._names[id]
        facts = [origin, self._locations.get(claim, {}).get(id), *_dates(source)]
        return SourceLine(inlines=[label, name, Inline(text=f" ({', '.join(filter(None, facts))})")])

    def _lines(self, cited: list[int], claim: int, *, is_marked: bool) -> Iterator[SourceLine]:
        for id in cited[:MOST_SOURCES_A_CLAIM]:
            yield self.source_line(id, claim)
        if others := cited[MOST_SOURCES_A_CLAIM:]:
            yield SourceLine(inlines=[Inline(text=f"Also {labels(others)}")])
        if is_marked:
            reason = self._reasons.get(claim) or MEANINGS["unsupported"]
            yield SourceLine(inlines=[Inline(text="Unsupported: ", styles=("strong",)), Inline(text=reason)])
        elif claim in self.claims and is_inferred(self.claims[claim]):
            yield SourceLine(inlines=[Inline(text=INFERRED)])
        if why := self._unchecked.get(claim):
            yield SourceLine(inlines=[Inline(text=why)])


def labels(sources: Iterable[int | None]) -> str:
    """As the list of sources numbers them."""
    return "".join(f"[{id}]" for id in sources)


def _name(source: Source) -> Inline:
    name = one_line(source.title, _LONGEST_TITLE) if _has_title(source) else _address(source)
    url = clean(source.url)
    return Inline(kind="link", text=name, url=url) if is_web_url(url) else Inline(text=name)


def _origin(source: Source) -> str:
    """A web page's host, or the whole of any other address, since a printed title has no link."""
    if is_file(source.url) or not _has_title(source):
        return ""
    try:
        parts = urlsplit(clean(source.url))
    except ValueError:
        return _address(source)
    if parts.scheme in ("http", "https") and parts.hostname:
        return one_line(parts.hostname.removeprefix("www."), _LONGEST_ADDRESS)
    return _address(source)


def _has_title(source: Source) -> bool:
    """A source without one is saved under its address, cut short."""
    return one_line(source.title, _LONGEST_ADDRESS) not in ("", _address(source))


def _address(source: Source) -> str:
    return one_line(source.url, _LONGEST_ADDRESS)


def _locations(claim: Claim) -> dict[int | None, str]:
    """`Claim.location_in` for each of its sources."""
    found = {it.source: it.location for it in reversed(claim.more_passages or [])}
    pairs = [*found.items(), (claim.passage_source, claim.location)]
    return {source: one_line(location or "", _LONGEST_LOCATION) for source, location in pairs}


def _dates(source: Source) -> Iterator[str]:
    if source.published_at:
        yield f"dated {source.published_at}"
    yield f"{'read' if is_file(source.url) else 'fetched'} {source.fetched_at:%Y-%m-%d}"
