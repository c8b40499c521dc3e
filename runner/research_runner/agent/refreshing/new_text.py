"""Show the judge what is new in a claim's sources.

It is otherwise shown the spans that share most words with the claim, and a correction may share none.
"""

from collections.abc import Mapping
from dataclasses import replace

from research_core.api.evidence import Claim
from research_core.prose.sentences import Span
from research_runner.agent.refreshing.earlier import passages_of
from research_runner.checks.readings import Case, Documents, passage_at
from research_runner.journal.refresh_entries import Reread, Touch


async def added_to_case(case: Case, old: Claim, rereads: Mapping[int, Reread], documents: Documents) -> Case:
    """Add the new text to what the judge is shown. `old` is the earlier claim that this is, or replaces."""
    readings = []
    for reading in case.readings:
        touch = _touch(old, reading.source, rereads)
        unjudged = await _still_unjudged(old, reading.source, documents)
        spans = [*touch.new_spans, *unjudged, *reading.best_spans]
        lost = frozenset(touch.lost_numbers)
        readings.append(replace(reading, best_spans=spans, on_page=reading.on_page - lost, lost_numbers=lost))
    return replace(case, readings=readings)


async def added_to_passages(
    claim: Claim, old: Claim, rereads: Mapping[int, Reread], documents: Documents
) -> Claim:
    """Save the new text with a claim that awaits the judge, since the next refresh will not find it new."""
    more = list(claim.more_passages or [])
    for source in claim.sources:
        spans = [*_touch(old, source, rereads).new_spans, *await _still_unjudged(old, source, documents)]
        if spans and (document := await documents(source)):
            for passage in (passage_at(source, document, span) for span in spans):
                if not any(passage.text in it for it in (claim.passage, *(other.text for other in more))):
                    more.append(passage)
    return claim.model_copy(update={"more_passages": more or None})


def _touch(old: Claim, source: int, rereads: Mapping[int, Reread]) -> Touch:
    return rereads[source].touched.get(old.id or 0, Touch()) if source in rereads else Touch()


async def _still_unjudged(old: Claim, source: int, documents: Documents) -> list[Span]:
    """Where the source now has the passages that `added_to_passages` saved in an earlier refresh."""
    if not old.awaits_judge or not (document := await documents(source)):
        return []
    texts = (it.text for it in passages_of(old) if it.source == source)
    return [(at, at + len(text)) for text in texts if (at := document.text.find(text)) >= 0]
