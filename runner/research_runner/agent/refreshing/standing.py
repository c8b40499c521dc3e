"""A claim that stands keeps its verdict, and its passages must be in the text that is saved now."""

from collections.abc import Sequence

from research_core.api.evidence import Claim, Passage
from research_core.report.reader.claims import DraftClaim
from research_runner.agent.refreshing.earlier import passages_of
from research_runner.checks import chain, readings, sentences
from research_runner.checks.checker import Verdict
from research_runner.checks.readings import Documents


async def carried_over(claim: Claim, statement: DraftClaim, documents: Documents) -> Claim:
    """A passage that took in a date or a counter is cut anew, around the same highlight if it can be."""
    earlier = passages_of(claim)
    found = [await _found_again(passage, claim.focus, documents) for passage in earlier]
    more = [it for it in found[bool(claim.passage) :] if it] or None
    if not claim.passage or (main := found[0]):
        location = main.location if claim.passage and main else None
        return claim.model_copy(update={"location": location, "more_passages": more})
    source, highlight = earlier[0].source, None
    if claim.focus and (document := await documents(source)) and (at := document.text.find(claim.focus)) >= 0:
        highlight = await sentences.highlight([(source, at, at + len(claim.focus))], documents)
    (case,) = await readings.gather([statement], documents)
    cut = chain.evidence_of(case, Verdict(statement.id, claim.verdict, "", "", True, highlight=highlight))
    return with_passages(claim, cut).model_copy(update={"more_passages": more or cut.more_passages})


def with_passages(claim: Claim, of: Claim) -> Claim:
    fields: Sequence[str] = ("passage", "passage_source", "location", "focus", "more_passages")
    return claim.model_copy(update={field: getattr(of, field) for field in fields})


async def _found_again(passage: Passage, focus: str | None, documents: Documents) -> Passage | None:
    """With its page, sheet or slide of today. Where a text repeats, the one that it had wins."""
    document = await documents(passage.source)
    if not document or passage.text not in document.text:
        return None
    inner = focus if focus and focus in passage.text else passage.text
    offset, at, locations = passage.text.find(inner), -1, list[str | None]()
    while len(locations) < 50 and (at := document.text.find(passage.text, at + 1)) >= 0:
        locations.append(document.location_of(at + offset, at + offset + len(inner)))
    return passage if passage.location in locations else passage.model_copy(update={"location": locations[0]})
