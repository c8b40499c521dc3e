"""The format of evidence.json: each cited claim of a report, its verdict and its passage."""

from collections import Counter
from datetime import date, datetime
from typing import Literal

from pydantic import Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from research_core.api.base import Model
from research_core.api.changes import Changes
from research_core.api.status import Citations
from research_core.report.tree import Report

Verdict = Literal["supported", "matched", "unsupported"]
Basis = Literal["stated", "inferred"]

# Follows an unsupported claim in report.md. A model cannot forge it, since its brackets are escaped.
UNSUPPORTED_MARK = "[⚠ unsupported]"
SOURCES_HEADING = "Sources"


class Source(Model):
    """A page or a file that the run read and saved."""

    id: int
    """The n of `[n]` in the report."""
    url: str
    title: str
    fetched_at: datetime
    sha256: str
    """The hash of the saved text."""
    published_at: date | None = None
    """The source's own date, if it is known."""
    lost: Literal["unreachable", "gone"] | None = None
    """Set if the last refresh could not read it again. Its saved text is then an earlier one."""
    lost_since: date | None = None


class Passage(Model):
    """A verbatim, contiguous piece of one source's saved text."""

    source: int
    text: str
    location: str | None = None
    """Its page, sheet or slide."""


class Claim(Model):
    """A cited sentence, list item or table row, or one that cites nothing and needs to."""

    id: int | None = None
    """What the report's tree calls it."""
    text: str
    """Its words, without markup or citations. A row's cells are joined by ` | `."""
    sources: list[int] = Field(default_factory=list)
    """The sources that it cites, fetched or not."""
    verdict: Verdict
    passage: str = ""
    """The verbatim, contiguous piece of a cited page that bears most on it; empty if there is none."""
    reason: str = ""
    basis: Basis | None = None
    """For a supported claim: whether the passages say it, or it follows from them."""
    checked_by: str | None = None
    """The checker that gave the verdict."""
    passage_source: int | None = None
    """The source that `passage` comes from."""
    location: str | None = None
    """Where in that source it stands, such as `page 2`, `sheet Revenue` or `slide 3`."""
    focus: str | None = None
    """The part of `passage` that the judge relied on, or else that is closest to the claim."""
    more_passages: list[Passage] | None = None
    """What else bears on it, from elsewhere on that page and from its other sources."""
    columns: str | None = None
    """For a table row, the table's header."""
    unchecked: str | None = None
    """Why a refresh could not check it again. Its verdict is then an earlier one, or only code's."""
    awaits_judge: bool | None = None
    """Its source has changed and the judge has yet to see it, so the next refresh checks it anyway."""

    def location_in(self, source: int) -> str | None:
        """The page, sheet or slide of this source's main passage for the claim."""
        if source == self.passage_source:
            return self.location
        return next((it.location for it in self.more_passages or [] if it.source == source), None)


class Evidence(Model):
    """evidence.json."""

    version: Literal[1] = 1
    sources: list[Source] = Field(default_factory=list)
    claims: list[Claim] = Field(default_factory=list)
    """In the order of the report."""
    uncited: int = 0
    """How many sentences of prose cite nothing."""
    trimmed: bool = False
    """Whether passages or claims were cut from this copy to fit a size limit."""
    tree: Report | None = None
    """The report itself as a tree, which says where each claim stands."""
    changes: Changes | None = None
    """After a refresh or a reissue, how the report differs from the earlier one."""

    @field_validator("tree", mode="wrap")
    @classmethod
    def _if_readable(cls, value: object, validate: ValidatorFunctionWrapHandler) -> object:
        """A later release's tree may have kinds of block unknown here. report.md then serves instead."""
        try:
            return validate(value)
        except ValidationError:
            return None

    def counts(self) -> Citations:
        return Citations(
            total=len(self.claims),
            inferred=sum(claim.basis == "inferred" for claim in self.claims),
            uncited=self.uncited,
            **Counter(str(claim.verdict) for claim in self.claims),
        )

    def claims_by_id(self) -> dict[int, Claim]:
        """A claim that has no id is known by its position."""
        return {claim.id or position: claim for position, claim in enumerate(self.claims, 1)}
