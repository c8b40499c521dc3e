"""A model decides whether each claim's sources back it, and code confirms the sentences that it points to.

A claim that fails gets a second look at more of its pages, since most false alarms come from a passage that
was not shown.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from research_core.prose.sentences import Span
from research_runner.checks import numbers, rulings, sentences
from research_runner.checks.checker import Checker, Verdict
from research_runner.checks.readings import PASSAGE_LIMIT, Case, Documents, by_source
from research_runner.checks.rulings import Ruling, fingerprint
from research_runner.checks.sentences import Sentences
from research_runner.journal.entries import Judgement
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.passages import sections
from research_runner.prompts import checking as prompts
from research_runner.prompts.quoting import ROOMY

Wanted = Mapping[int, Sequence[Span]]
"""By source, what to show for one claim, the most needed first."""

_MOST_CLAIMS = 20
# In tokens.
_LARGEST_BATCH = 24_000
_A_VERDICT = 60
_GENEROUS = 1000  # of budget for each claim, with which the judge is shown more than the best pieces
# In characters.
_ALWAYS_SHOWN = 4000
_SECOND_LOOK = 7000
_SECOND = "+"
"""After a claim's fingerprint, the key of its second look."""
_NOT_CONFIRMED = "The judge pointed to text that is not in the cited sources."


class Judge(Checker):
    """A claim that it does not judge keeps its verdict from code, so no failure here loses the report."""

    name = "judge"

    async def check(self, claims: Sequence[Case], documents: Documents) -> list[Verdict]:
        journal, model = self.context.journal, self.context.model
        # Claims on one source go together, so that its passages are sent once.
        cases = {fingerprint(it.claim): it for it in sorted(claims, key=lambda it: it.claim.sources)}
        if model:
            await self._ask(model, cases, self._first_look(model, cases), documents, "claim")
            known = rulings.judgements(journal)
            failed = {
                key + _SECOND: it
                for key, it in cases.items()
                if (said := known.get(key)) and not said.supported
            }
            waiting = {key: case for key, case in failed.items() if key not in known}
            wanted = await _second_look(waiting, known, documents)
            await self._ask(model, waiting, wanted, documents, "doubted claim")
        known, verdicts = rulings.judgements(journal), []
        for case in claims:
            key = fingerprint(case.claim)
            if judgement := known.get(key + _SECOND) or known.get(key):
                verdicts.append(await self._verdict(case, judgement, documents))
        return verdicts

    def _first_look(self, model: Model, cases: Mapping[str, Case]) -> dict[str, Wanted]:
        """Each claim's best passages, and all that was read of a page unless that is much more."""
        known = self.context.journal.known
        waiting = len(cases.keys() - rulings.judgements(self.context.journal).keys())
        is_generous = model.room >= ROOMY and model.affordable("judge") >= _GENEROUS * waiting
        seen = {source.id: known.shown(url) for url, source in known.sources.items()}
        cited = Counter(source for case in cases.values() for source in case.claim.sources)

        def wanted(case: Case) -> Wanted:
            spans = {}
            for reading in case.readings:
                shown, more = seen.get(reading.source, []), [reading.passage_span] * is_generous
                is_short = _size(shown) <= max(_ALWAYS_SHOWN, PASSAGE_LIMIT * cited[reading.source])
                # Across languages, shared words do not find the best passages.
                more += shown if reading.cross_language or (is_generous and is_short) else []
                spans[reading.source] = [*reading.best_spans, *more]
            return spans

        return {key: wanted(case) for key, case in cases.items()}

    async def _ask(
        self,
        model: Model,
        cases: Mapping[str, Case],
        wanted: Mapping[str, Wanted],
        documents: Documents,
        what: str,
    ) -> None:
        async def batch_of(keys: Sequence[str], room: int) -> "_Batch":
            most = max(min(_MOST_CLAIMS, model.longest_reply // _A_VERDICT), 1)
            waiting, room = [(cases[key], wanted[key]) for key in keys[:most]], min(room, _LARGEST_BATCH)
            make = partial(_batch, self.context.question, documents, room, is_last=keys[0].endswith(_SECOND))
            size = next((n for n in range(len(waiting), 1, -1) if _characters(waiting[:n]) <= 2.5 * room), 1)
            while (batch := await make(waiting[:size], None)).request.tokens > room and size > 1:
                size = size * 3 // 4
            limit = _characters(waiting[:1]) // len(waiting[0][1] or [0])
            while batch.request.tokens > room and limit > PASSAGE_LIMIT // 3:
                limit = limit * 2 // 3
                batch = await make(waiting[:1], limit)
            return batch

        await rulings.ask_about(self.context.journal, model, list(cases), batch_of, what=what)

    async def _verdict(self, case: Case, judgement: Judgement, documents: Documents) -> Verdict:
        claim, basis = case.claim, judgement.basis or "stated"
        if not judgement.supported:
            return self.verdict(case, "unsupported", judgement.reason or "The judge found it unsupported.")
        if numbers.missing(claim, case.facts.numbers, case.on_pages, self.context.question):
            basis = "inferred"  # whatever the judge says, no page states that number
        reason = (
            judgement.reason
            or f"The judge found it {'stated in' if basis == 'stated' else 'to follow from'} its sources."
        )
        highlight = await sentences.highlight(judgement.evidence, documents)
        return Verdict(claim.id, "supported", reason, self.name, True, basis, highlight)


async def _second_look(
    cases: Mapping[str, Case], known: Mapping[str, Judgement | None], documents: Documents
) -> dict[str, Wanted]:
    """The whole page, or its best sections, for which the first look's reason says what to look for."""
    wanted: dict[str, dict[int, list[Span]]] = {key: {} for key in cases}
    for source, citing in by_source(cases.values()):
        if not (document := await documents(source)):
            continue
        for case in citing:
            key = fingerprint(case.claim)
            query = f"{case.claim.context} {case.claim.text} {first.reason if (first := known[key]) else ''}"
            best = next(reading.best_spans for reading in case.readings if reading.source == source)
            limit = _SECOND_LOOK - _size(best) * (len(document.text) > _SECOND_LOOK)
            chosen = await asyncio.to_thread(sections.choose, document.text, query, limit=limit)
            wanted[key + _SECOND][source] = [*best, *chosen.spans]
    return dict(wanted)


@dataclass
class _Batch:
    request: Request
    size: int
    cases: Sequence[Case]
    shown: Sentences
    is_last: bool

    def confirmed(self, position: int, ruling: Ruling) -> Judgement:
        if not ruling.supported:
            return Judgement(supported=False, reason=ruling.reason)
        cited = self.cases[position].claim.sources
        found = [[it for it in self.shown.find(pointer) if it[0] in cited] for pointer in ruling.evidence]
        # A judge that gives no evidence is believed. One that leans on other text must look again.
        if found and not (any(found) if self.is_last else all(found)):
            return Judgement(supported=False, reason=_NOT_CONFIRMED)
        places = list(dict.fromkeys(place for places in found for place in places))
        return Judgement(supported=True, reason=ruling.reason, basis=ruling.basis, evidence=places)


async def _batch(
    question: str,
    documents: Documents,
    room: int,
    waiting: Sequence[tuple[Case, Wanted]],
    limit: int | None,
    *,
    is_last: bool,
) -> _Batch:
    """`limit` is the most characters to show of each source."""
    shown, cases = Sentences(), [case for case, _ in waiting]
    for source, spans in sorted(_spans(waiting).items()):
        if document := await documents(source):
            shown.add(source, document, spans if limit is None else _first(spans, limit))
    claims = [prompts.claim(n, it.claim, it.doubts) for n, it in enumerate(cases, 1)]
    text = prompts.judge_now(question, shown.pages, claims, room=room)
    messages = [Message("system", prompts.judge(is_roomy=room >= ROOMY // 2)), Message("user", text)]
    return _Batch(Request(messages, reply_tokens=_A_VERDICT * len(cases)), len(cases), cases, shown, is_last)


def _spans(waiting: Sequence[tuple[Case, Wanted]]) -> dict[int, list[Span]]:
    spans = defaultdict[int, list[Span]](list)
    for _, wanted in waiting:
        for source, own in wanted.items():
            spans[source] += own
    return spans


def _characters(waiting: Sequence[tuple[Case, Wanted]]) -> int:
    return sum(map(_size, _spans(waiting).values()))


def _size(spans: Sequence[Span]) -> int:
    return sum(end - start for start, end in sections.merged(spans))


def _first(spans: Sequence[Span], limit: int) -> list[Span]:
    kept: list[Span] = []
    for start, end in spans:
        if (left := limit - _size(kept)) > 0:
            kept.append((start, min(end, start + left)))
    return kept
