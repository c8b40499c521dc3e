"""Carry an untouched claim's verdict over, with passages that are in the text that is saved now."""

from collections.abc import Mapping, Sequence

from research_core.api.evidence import Claim, Passage
from research_core.report.reader.claims import DraftClaim
from research_runner.agent.refreshing.earlier import passages_of
from research_runner.checks import chain, readings, sentences
from research_runner.checks.checker import Highlight, Verdict
from research_runner.checks.readings import Documents


async def carried_over(claims: Mapping[DraftClaim, Claim], documents: Documents) -> dict[int, Claim]:
    """The claims by id.

    A passage that is no longer on its page, as when a date in it changed, is cut anew.
    """
    kept: dict[int, Claim] = {}
    to_cut: list[DraftClaim] = []
    # By source, so that each is loaded about once.
    for statement, claim in sorted(claims.items(), key=lambda pair: pair[1].passage_source or 0):
        found = [await _found_again(passage, claim.focus, documents) for passage in passages_of(claim)]
        main = found.pop(0) if claim.passage else None
        update = {"location": main and main.location, "more_passages": [it for it in found if it] or None}
        kept[statement.id] = claim.model_copy(update=update)
        if claim.passage and not main:
            to_cut.append(statement)
    for case in await readings.gather(to_cut, documents):
        claim = kept[case.claim.id]
        highlight = await _highlight(claim, documents)
        cut = chain.evidence_of(case, Verdict(case.claim.id, claim.verdict, "", "", highlight=highlight))
        more = claim.more_passages or cut.more_passages
        kept[case.claim.id] = with_passages(claim, cut).model_copy(update={"more_passages": more})
    return kept


async def _highlight(claim: Claim, documents: Documents) -> Highlight | None:
    source = passages_of(claim)[0].source
    if claim.focus and (document := await documents(source)) and (at := document.text.find(claim.focus)) >= 0:
        return await sentences.highlight([(source, at, at + len(claim.focus))], documents)
    return None


def with_passages(claim: Claim, of: Claim) -> Claim:
    """The claim with the passages of another."""
    fields: Sequence[str] = ("passage", "passage_source", "location", "focus", "more_passages")
    return claim.model_copy(update={field: getattr(of, field) for field in fields})


async def _found_again(passage: Passage, focus: str | None, documents: Documents) -> Passage | None:
    """The passage with its current page, sheet or slide, or None if the source no longer has it."""
    document = await documents(passage.source)
    if not document or passage.text not in document.text:
        return None
    inner = focus if focus and focus in passage.text else passage.text
    offset, at, locations = passage.text.find(inner), -1, list[str | None]()
    while len(locations) < 50 and (at := document.text.find(passage.text, at + 1)) >= 0:
        locations.append(document.location_of(at + offset, at + offset + len(inner)))
    return passage if passage.location in locations else passage.model_copy(update={"location": locations[0]})
