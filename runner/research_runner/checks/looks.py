"""Which parts of its sources the judge is shown for a claim, at the first look and at the second."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from research_core.prose.sentences import Span
from research_runner.checks.readings import PASSAGE_LIMIT, Case, Documents, by_source
from research_runner.journal.fold import Knowledge
from research_runner.model.model import Model
from research_runner.passages import sections
from research_runner.prompts.quoting import ROOMY

Wanted = Mapping[int, Sequence[Span]]
"""The spans to show the judge for one claim, by source, the most needed first."""

# In characters.
_ALWAYS_SHOWN = 4000
_SECOND_LOOK = 7000
# Limits on showing the judge more than it strictly needs.
_ALWAYS_WORTH = 12_000  # tokens
_CHARACTERS_PER_TOKEN = 4  # as servers count English
_OF_THE_RESEARCH = 0.25
_OF_WHAT_IS_LEFT = 0.5


def first(cases: Sequence[Case], known: Knowledge, model: Model) -> list[Wanted]:
    """Each claim's best passages. If the cost allows, add all that was read of a short or much cited page."""
    seen, cited = _seen(known), Counter(source for case in cases for source in case.claim.sources)
    least, more = list[Wanted](), list[Wanted]()
    for case in cases:
        needed, further = {}, {}
        for it in case.readings:
            shown = seen.get(it.source, [])
            is_short = size(shown) <= max(_ALWAYS_SHOWN, PASSAGE_LIMIT * cited[it.source])
            # Across languages, shared words do not find the best passages.
            needed[it.source] = [*it.best_spans, *shown * it.cross_language]
            further[it.source] = [*needed[it.source], it.passage_span, *shown * is_short]
        least.append(needed)
        more.append(further)
    return more if _is_worth_it(more, known, model) else least


async def second(
    cases: Sequence[Case], reasons: Sequence[str], documents: Documents, known: Knowledge, model: Model
) -> list[Wanted]:
    """The whole page, or the sections that bear most on the claim and on the reason why it failed.

    If the cost allows, add all that was read of the page, so that the judge sees as much as the writer did.
    """
    why, seen = {case.claim.id: reason for case, reason in zip(cases, reasons, strict=True)}, _seen(known)
    least: dict[int, dict[int, list[Span]]] = {case.claim.id: {} for case in cases}
    for source, citing in by_source(cases):
        if not (document := await documents(source)):
            continue
        for case in citing:
            claim, best = case.claim, next(it.best_spans for it in case.readings if it.source == source)
            limit = _SECOND_LOOK - size(best) * (len(document.text) > _SECOND_LOOK)
            query = f"{claim.context} {claim.text} {why[claim.id]}"
            chosen = await asyncio.to_thread(sections.choose, document.text, query, limit=limit)
            least[claim.id][source] = [*best, *chosen.spans]
    more: list[Wanted] = [{n: [*spans, *seen.get(n, [])] for n, spans in it.items()} for it in least.values()]
    return more if _is_worth_it(more, known, model) else list(least.values())


def together(wanted: Iterable[Wanted]) -> dict[int, list[Span]]:
    """The spans of several claims, by source."""
    spans = defaultdict[int, list[Span]](list)
    for one in wanted:
        for source, own in one.items():
            spans[source] += own
    return spans


def characters(wanted: Iterable[Wanted]) -> int:
    return sum(map(size, together(wanted).values()))


def size(spans: Iterable[Span]) -> int:
    return sum(end - start for start, end in sections.merged(spans))


def _seen(known: Knowledge) -> dict[int, list[Span]]:
    return {source.id: known.shown(url) for url, source in known.sources.items()}


def _is_worth_it(wanted: Sequence[Wanted], known: Knowledge, model: Model) -> bool:
    """Whether showing this much keeps checking the smaller part of the run, and leaves enough to mend."""
    turns = (exchange.turn for researcher in known.researchers for exchange in researcher.exchanges)
    research = sum(turn.input_tokens + turn.output_tokens for turn in turns)
    most = min(max(research * _OF_THE_RESEARCH, _ALWAYS_WORTH), model.affordable("judge") * _OF_WHAT_IS_LEFT)
    return model.room >= ROOMY and characters(wanted) / _CHARACTERS_PER_TOKEN <= most
