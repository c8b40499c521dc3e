"""A report that is being revised, with its verdicts before and after mending."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from research_core.api.evidence import Claim
from research_core.report.mending import MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.reader.draft import DraftLike
from research_core.report.revising.draft import PublishedDraft
from research_runner.agent.check import CheckedDraft
from research_runner.agent.refreshing.withdrawals import Closest
from research_runner.journal.entries import Writing


@dataclass(frozen=True)
class Revision:
    draft: PublishedDraft
    """The earlier report with the additions, and with other sources in place of the excluded."""
    first: dict[int, Claim]
    """The verdicts on that draft, by id."""
    failed: list[Claim]
    """The verdicts in `first` that must be mended."""
    withdrawn: Closest
    """The claims that cited an excluded source, each with the sources that could replace it."""
    mended: MendedDraft
    final: dict[int, Claim]
    """The verdicts on the mended draft, in its order."""

    def successors(self) -> dict[int, list[DraftClaim]]:
        """For each statement of the draft, the statements that stand in its place after mending."""
        found: dict[int, list[DraftClaim]] = {it.id: [] for it in self.draft.statements}
        for statement in self.mended.statements:
            found[self.mended.origins[statement.id]].append(statement)
        return found

    def holding(self) -> list[DraftClaim]:
        """The mended draft's statements that have not failed."""
        return [it for it in self.mended.statements if not has_failed(self.final.get(it.id))]

    def rewordings(self, earlier: DraftLike, *, excluding: Iterable[Claim] = ()) -> list[tuple[str, str]]:
        """The words before and after of each statement that says something else now."""
        old, holding = {it.id: it.text for it in earlier.statements}, set(self.holding())
        skipped, failed = ids_of(excluding), ids_of(self.failed)
        pairs = (
            (old.get(id, ""), " ".join(it.text for it in successors if it in holding))
            for id, successors in self.successors().items()
            if id not in skipped and (id in failed or id not in old or not successors)
        )
        return [(before, after) for before, after in pairs if before != after]


def checked(draft: DraftLike, claims: Iterable[Claim], unjudged: Sequence[DraftClaim] = ()) -> CheckedDraft:
    """Wrap verdicts as a `CheckedDraft`, which the mending stage takes."""
    return CheckedDraft(Writing(revision=False, text=""), draft, list(claims), list(unjudged))


def ids_of(claims: Iterable[Claim]) -> set[int]:
    return {claim.id or 0 for claim in claims}


def has_failed(claim: Claim | None) -> bool:
    return claim is not None and claim.verdict == "unsupported"
