"""What a refresh or a reissue changed in a report. It is a part of evidence.json."""

from datetime import date
from typing import Literal

from research_core.api.base import Model
from research_core.api.status import ChangeCounts

ChangeKind = Literal["changed", "added", "removed", "unchecked"]
SourceState = Literal["unreachable", "gone", "excluded"]


class Quoted(Model):
    """A verbatim piece of a source, as it was saved at one time."""

    source: int
    """The n of `[n]`, which is the same in both reports."""
    url: str
    title: str
    text: str
    location: str | None = None


class Change(Model):
    """One claim that is not as it was, or that could not be checked again."""

    kind: ChangeKind
    claim: int | None = None
    """Its id in the new report, if it has one."""
    before: str = ""
    """Its words in the earlier report. Empty for an added claim."""
    after: str = ""
    """Its words now. Empty for a removed or an unchecked claim."""
    passage_before: Quoted | None = None
    passage_after: Quoted | None = None
    """For a removed claim, what its source has now that comes closest."""
    why: str = ""
    is_unsupported: bool = False
    """It no longer holds and could not be mended, so the new report marks it."""


class LostSource(Model):
    """A source that the earlier report cites, and that this one could not or may not read."""

    source: int
    url: str
    title: str
    state: SourceState
    why: str = ""
    since: date
    """The day on which a refresh first found it in this state."""
    is_news: bool = True
    """False if the earlier report said so already."""


class Changes(Model):
    earlier_task: str
    """The task whose report this one is compared with."""
    is_refresh: bool
    """False for a reissue, which leaves sources out and reads nothing again."""
    counts: ChangeCounts
    claims: list[Change] = []
    """In the order of the report. A trimmed copy may have fewer than `counts` says."""
    sources: list[LostSource] = []
    sources_read: int = 0
    """How many of the cited sources were read again."""
    new_sources: int = 0
    """How many new results and files were read."""
    unjudged: int = 0
    """How many of the unchecked claims have a changed source, and got no verdict from the judge."""
    failed_searches: list[str] = []
    """The earlier searches that could not be repeated."""

    @property
    def is_news(self) -> bool:
        """Whether someone who watches the report should be told. A source that is still down is no news."""
        is_lost = any(source.is_news for source in self.sources)
        return bool(self.counts.altered or is_lost or self.unjudged or self.failed_searches)
