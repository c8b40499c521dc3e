"""What a researcher is shown of a document. The journal holds the spans, and the text is kept here."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date

from research_core.document import Document
from research_core.prose.sentences import Span
from research_core.text import one_line
from research_runner.journal.entries import Excerpt
from research_runner.journal.journal import Journal
from research_runner.model.size import characters
from research_runner.passages import sections, terms

_TOKENS_PER_REFERENCE = 150  # one link and one other section are listed for this much of the limit
_MOST_LINKS = 10


@dataclass(frozen=True)
class Shown:
    text: str
    published: date | None


class Excerpts:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._shown: dict[tuple[str, tuple[Span, ...]], Shown] = {}

    def __getitem__(self, excerpt: Excerpt) -> Shown:
        """The text of an excerpt that was passed to `load` or `keep` before."""
        return self._shown[excerpt.url, tuple(excerpt.spans)]

    def keep(self, excerpt: Excerpt, document: Document) -> None:
        shown = Shown(text_of(document.text, excerpt.spans), document.published_at)
        self._shown[excerpt.url, tuple(excerpt.spans)] = shown

    async def load(self, excerpts: Iterable[Excerpt]) -> None:
        for excerpt in excerpts:
            if (excerpt.url, tuple(excerpt.spans)) not in self._shown:
                self.keep(excerpt, await self._journal.document(excerpt.url))


def text_of(text: str, spans: Iterable[Span]) -> str:
    """The spans of a text, with an ellipsis between them."""
    return "\n…\n".join(text[start:end].strip() for start, end in spans)


def choose(
    document: Document, query: str, focus: str, *, limit: int, skip: Collection[Span], opened: Collection[str]
) -> Excerpt:
    """Choose about `limit` tokens of a document outside `skip`, and its best links that are not `opened`."""
    text, listed = document.text, limit // _TOKENS_PER_REFERENCE
    room = characters(text, limit)
    if named := _places_named(document, focus, room):
        chosen = sections.Selection(named, [])
    else:
        chosen = sections.choose(text, query, focus=focus, limit=room, skip=skip)
    wanted = terms(f"{query} {focus}")
    links = [link for link in document.links if link not in opened and len(link) <= 200]
    links.sort(key=lambda link: -len(wanted & terms(link)))
    seen = sections.merged([*skip, *chosen.spans])
    return Excerpt(
        url=document.url,
        title=document.title,
        spans=chosen.spans,
        more=bool(chosen.other_sections) or sum(end - start for start, end in seen) < 0.9 * len(text),
        other_sections=[one_line(title, 80) for title in chosen.other_sections[:listed]],
        truncated=document.truncated,
        links=[] if skip else links[: min(listed, _MOST_LINKS)],
    )


def _places_named(document: Document, focus: str, room: int) -> list[Span]:
    """The spans of the pages that a focus such as "page 12" names. The text itself has no page numbers."""
    names = {f"page {number}" for number in re.findall(r"\bpage (\d+)", focus.lower())}
    ends, spans = [*(start for start, _ in document.places[1:]), len(document.text)], []
    for (start, name), end in zip(document.places, ends, strict=False):
        if name in names and room > 0:
            spans.append((start, min(end, start + room)))
            room -= end - start
    return spans
