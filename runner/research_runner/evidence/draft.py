"""The model's report, tidied, with its claims found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from research_core.api.evidence import Source
from research_runner.evidence import blocks
from research_runner.evidence.bibliography import without_sources
from research_runner.evidence.claims import DraftClaim, Finder
from research_runner.evidence.inline import Sources


@dataclass(frozen=True)
class SavedPage:
    id: int
    url: str
    title: str
    text: str
    fetched_at: datetime
    sha256: str
    aliases: tuple[str, ...] = ()

    def source(self) -> Source:
        return Source(
            id=self.id, url=self.url, title=self.title, fetched_at=self.fetched_at, sha256=self.sha256
        )


@dataclass(frozen=True)
class Draft:
    markdown: str
    """With `[n]` citations, and without links, images, HTML or a list of sources."""
    claims: tuple[DraftClaim, ...]
    uncited: int
    tree: tuple[blocks.Block, ...] = field(repr=False, compare=False)

    @property
    def cited(self) -> tuple[int, ...]:
        """The ids that the report cites, fetched or not."""
        return tuple(sorted({source for claim in self.claims for source in claim.sources}))


def parse(markdown: str, urls: Mapping[str, int]) -> Draft:
    """Read a model's report. `urls` maps each spelling of a fetched URL to its source's id."""
    tree = without_sources(blocks.read(markdown, Sources(urls)))
    finder = Finder()
    finder.visit(tree)
    return Draft(blocks.write(tree, {}), tuple(finder.claims), finder.uncited, tuple(tree))
