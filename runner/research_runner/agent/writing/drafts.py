"""A run's drafts: put together from the writer's replies, and each parsed once."""

from collections.abc import Sequence
from dataclasses import dataclass

from research_core.prose import sentences
from research_core.report.reader.draft import Draft
from research_core.report.reader.known_sources import KnownSources
from research_core.report.writers.markdown import write
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Journal
from research_runner.tools.urls import canonical


@dataclass(frozen=True)
class Manuscript:
    """A draft's text as the model wrote it."""

    markdown: str
    last_part: Writing
    """The last reply, which says whether the text was cut off and whether a model wrote it."""


def manuscript(writings: Sequence[Writing], *, revision: bool) -> Manuscript | None:
    """The first draft, or its revision, put together from the journal's entries."""
    parts = [writing for writing in writings if writing.revision == revision and not writing.piece]
    return joined([part for part in parts if part.is_assembled] or parts) if parts else None


def joined(parts: Sequence[Writing]) -> Manuscript:
    markdown = ""
    for part in parts:
        markdown = join(markdown, part.text)
    return Manuscript(markdown, parts[-1])


def join(start: str, rest: str) -> str:
    """Join a cut-off reply to its continuation, which may repeat its last words or start again."""
    if len(start.strip()) >= 40 and rest.lstrip().startswith(start.lstrip()[:40]):
        return rest
    for size in range(min(len(start), len(rest), 2000), 11, -1):
        if start.endswith(rest[:size]):
            return start + rest[size:]
    return start + ("\n\n" if start and rest.startswith("#") and not start.endswith("\n") else "") + rest


class Drafts:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._parsed: dict[str, Draft] = {}

    def parse(self, markdown: str) -> Draft:
        """Parse a draft and cache it. Call this only after research, when the source numbers are final."""
        if markdown not in self._parsed:
            self._parsed[markdown] = Draft(markdown, self.sources())
        return self._parsed[markdown]

    def sources(self) -> KnownSources:
        known = self._journal.known
        titles = {source.id: source.title for source in known.sources.values()}
        return KnownSources(known.source_ids(), canonical, titles)

    def tidy(self, piece: Manuscript) -> str:
        """The piece without chatter, a list of sources or an unfinished sentence, ready to be joined."""
        text = piece.markdown
        if piece.last_part.cut_off:
            text = text[: max([text.rfind("\n"), *sentences.ends(text), 0]) or None]
        draft = self.parse(text)
        # Writing the tree would drop a link to a page that was never read, and so hide it from the checks.
        return text if any(claim.unfetched for claim in draft.claims) else write(draft.tree())
