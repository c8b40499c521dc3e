"""The format of evidence.json: each cited claim of a report, its verdict and its passage."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from research_core.api.base import Model

Verdict = Literal["supported", "matched", "unsupported"]

# Follows an unsupported claim in report.md. A model cannot forge it, since its brackets are escaped.
UNSUPPORTED_MARK = "[⚠ unsupported]"
SOURCES_HEADING = "Sources"


class Source(Model):
    """A page that the run fetched and saved."""

    id: int
    """The n of `[n]` in the report."""
    url: str
    title: str
    fetched_at: datetime
    sha256: str
    """The hash of the saved text."""


class Passage(Model):
    """A verbatim, contiguous piece of one source's saved text."""

    source: int
    text: str


class Claim(Model):
    """A cited sentence, list item or table row."""

    text: str
    """Its words, without markup or citations. A row's cells are joined by ` | `."""
    sources: list[int] = Field(default_factory=list)
    """The sources that it cites, fetched or not."""
    verdict: Verdict
    passage: str = ""
    """The verbatim, contiguous piece of a cited page that bears most on it; empty if there is none."""
    reason: str = ""
    passage_source: int | None = None
    """The source that `passage` comes from."""
    focus: str | None = None
    """The part of `passage` that is closest to the claim."""
    more_passages: list[Passage] | None = None
    """What else bears on it, from elsewhere on that page and from its other sources."""
    columns: str | None = None
    """For a table row, the table's header."""


class Evidence(Model):
    """evidence.json."""

    version: Literal[1] = 1
    sources: list[Source] = Field(default_factory=list)
    claims: list[Claim] = Field(default_factory=list)
    """In the order of the report."""
    uncited: int = 0
    """How many sentences of prose cite nothing, and so were not checked."""
    trimmed: bool = False
    """Whether passages or claims were cut from this copy to fit a size limit."""
