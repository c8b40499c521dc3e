"""Find other support for the claims that cite an excluded source, among the pages that are saved."""

from collections.abc import Collection, Sequence

from research_core.api.evidence import Claim
from research_core.report.reader.claims import DraftClaim
from research_core.report.revising.draft import PublishedDraft
from research_runner.agent.refreshing.earlier import Earlier, passages_of
from research_runner.checks import readings
from research_runner.checks.finder import SourceFinder
from research_runner.checks.readings import Documents
from research_runner.passages import terms

Closest = dict[int, tuple[int, ...]]
"""By each claim that lost a source, the others that it may rest on, the best first."""


async def replace_sources(
    earlier: Earlier, allowed: Collection[int], finder: SourceFinder
) -> tuple[PublishedDraft, Closest]:
    """Make each claim that cites an excluded source cite its other sources, or else the closest one."""
    excluded = earlier.sources.keys() - set(allowed)
    citing = [it for it in earlier.draft.claims if excluded.intersection(it.sources)]
    left = {it.id: tuple(n for n in it.sources if n in allowed) for it in citing}
    await finder.look_up(citing, allowed)
    closest = {it.id: finder.closest(it) for it in citing}
    return earlier.draft.citing({id: own or closest[id][:1] for id, own in left.items()}), closest


def strict_verdict(claim: Claim, old: Claim) -> Claim:
    """With no judge, fail a claim unless the source that code chose for it has all of its words."""
    is_there = terms(claim.text) <= terms(" ".join(it.text for it in passages_of(claim)))
    if claim.verdict != "matched" or is_there or set(claim.sources) <= set(old.sources):
        return claim
    return claim.model_copy(update={"verdict": "unsupported", "reason": "No other source has all its words."})


async def with_closest_passages(
    failed: Sequence[Claim], closest: Closest, documents: Documents
) -> list[Claim]:
    """Add a passage from each of the closest sources to each claim, so that the writer is shown them."""
    claims = {claim.id or 0: claim for claim in failed}
    elsewhere = [
        DraftClaim(id, claim.text, tuple(n for n in closest[id] if n not in claim.sources), (), None)
        for id, claim in claims.items()
        if id in closest
    ]
    for case in await readings.gather(elsewhere, documents):
        claim = claims[case.claim.id]
        more = [*(claim.more_passages or []), *(it for reading in case.readings for it in reading.best[:1])]
        reason = f"A source that it cited is withdrawn. {claim.reason}"
        claims[case.claim.id] = claim.model_copy(update={"more_passages": more, "reason": reason})
    return list(claims.values())
