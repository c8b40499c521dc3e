"""The report that is being revised."""

from dataclasses import dataclass
from typing import Self

from research_core.api.evidence import Claim, Evidence, Passage, Source
from research_core.report.publication import Publication
from research_core.report.revising.draft import PublishedDraft
from research_runner.journal.refresh_entries import Baseline


@dataclass(frozen=True)
class Earlier:
    publication: Publication
    draft: PublishedDraft
    claims: dict[int, Claim]
    """The claims, by their ids in the draft."""
    sources: dict[int, Source]

    @classmethod
    def of(cls, baseline: Baseline) -> Self:
        evidence = Evidence.model_validate_json(baseline.evidence, extra="ignore")
        publication = Publication("", baseline.markdown, evidence)
        return cls(publication, *PublishedDraft.of(publication), {it.id: it for it in evidence.sources})

    @property
    def cited(self) -> list[int]:
        return sorted(
            {source for claim in self.claims.values() for source in claim.sources} & {*self.sources}
        )

    def citing(self, source: int) -> dict[int, Claim]:
        return {id: claim for id, claim in self.claims.items() if source in claim.sources}


def passages_of(claim: Claim) -> list[Passage]:
    """All the passages of a claim, the main one first."""
    source = claim.passage_source or next(iter(claim.sources), 0)
    main = [Passage(source=source, text=claim.passage, location=claim.location)] if claim.passage else []
    return [*main, *(claim.more_passages or [])]
