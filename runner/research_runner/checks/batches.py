"""One request to the judge: as many claims as fit, after their sources' passages, which they share."""

from collections.abc import Sequence
from dataclasses import dataclass

from research_core.prose.sentences import Span
from research_runner.checks import looks
from research_runner.checks.dispatch import Batch
from research_runner.checks.looks import Wanted
from research_runner.checks.readings import PASSAGE_LIMIT, Case, Documents
from research_runner.checks.rulings import Ruling
from research_runner.checks.sentences import Sentences
from research_runner.journal.entries import Judgement
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.prompts import checking as prompts
from research_runner.prompts.quoting import ROOMY

_MOST_CLAIMS = 20
_TOKENS_PER_VERDICT = 60
_CHARACTERS_PER_TOKEN = 2.5  # of passages with their labels; a first guess at what fits
_NOT_CONFIRMED = "The judge pointed to text that is not in the cited sources."


@dataclass
class ClaimBatch(Batch):
    cases: Sequence[Case]
    shown: Sentences
    is_last_look: bool

    def confirmed(self, position: int, ruling: Ruling) -> Judgement:
        if not ruling.supported:
            return Judgement(supported=False, reason=ruling.reason)
        cited = self.cases[position].claim.sources
        found = [[it for it in self.shown.find(pointer) if it[0] in cited] for pointer in ruling.evidence]
        # A verdict with no evidence is accepted. One whose evidence is not in the cited sources fails.
        if found and not (any(found) if self.is_last_look else all(found)):
            return Judgement(supported=False, reason=_NOT_CONFIRMED)
        places = list(dict.fromkeys(place for places in found for place in places))
        return Judgement(supported=True, reason=ruling.reason, basis=ruling.basis, evidence=places)


async def fitting(
    waiting: Sequence[tuple[Case, Wanted]],
    question: str,
    documents: Documents,
    model: Model,
    room: int,
    *,
    is_last_look: bool,
) -> ClaimBatch:
    """A batch of as many of the first claims as fit. A claim that does not fit alone has its passages cut."""
    cases, wanted = [case for case, _ in waiting], [spans for _, spans in waiting]

    async def batch(size: int, limit: int | None = None) -> ClaimBatch:
        shown = Sentences()
        for source, spans in sorted(looks.together(wanted[:size]).items()):
            if document := await documents(source):
                shown.add(source, document, spans if limit is None else _cut(spans, limit))
        claims = [prompts.claim(n, it.claim, it.doubts) for n, it in enumerate(cases[:size], 1)]
        system = Message("system", prompts.judge(is_roomy=room >= ROOMY // 2))
        text = prompts.judge_now(question, shown.pages, claims, room=room)
        request = Request([system, Message("user", text)], reply_tokens=_TOKENS_PER_VERDICT * size)
        return ClaimBatch(request, size, cases, shown, is_last_look)

    most = min(_MOST_CLAIMS, model.longest_reply // _TOKENS_PER_VERDICT, len(waiting))
    size = next(
        (n for n in range(most, 1, -1) if looks.characters(wanted[:n]) <= _CHARACTERS_PER_TOKEN * room), 1
    )
    while (made := await batch(size)).request.tokens > room and size > 1:
        size = size * 3 // 4
    limit = max(map(looks.size, wanted[0].values()), default=0)
    while made.request.tokens > room and limit > PASSAGE_LIMIT // 3:
        limit = limit * 2 // 3
        made = await batch(1, limit)
    return made


def _cut(spans: Sequence[Span], limit: int) -> list[Span]:
    kept: list[Span] = []
    for start, end in spans:
        if (left := limit - looks.size(kept)) > 0:
            kept.append((start, min(end, start + left)))
    return kept
