"""Look at what cites nothing. Advice and reasoning stand; a fact about the world needs a source."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from research_core.api.evidence import Claim
from research_core.report.reader.claims import DraftClaim
from research_runner.checks import facts, numbers, readings, rulings
from research_runner.checks.chain import evidence_of
from research_runner.checks.checker import CheckContext, Verdict, listed
from research_runner.checks.judge import Judge
from research_runner.checks.readings import Documents
from research_runner.checks.rulings import Ruling, fingerprint
from research_runner.journal.entries import Judgement
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.model.size import tokens
from research_runner.passages import Index
from research_runner.prompts import checking as prompts

_AGAIN = "+"  # ends the stored key of a second verdict
_MOST_CLAIMS = 300
A_VERDICT = 25  # tokens
_LARGEST_BATCH = 24_000
_NEAR = 800  # characters, within which a source must have a statement's words
_CLOSEST = 3  # sources, whose passages go with a statement that fails


@dataclass(frozen=True)
class Findings:
    failed: list[Claim]
    unjudged: list[DraftClaim]
    """Those that only code has looked at."""


class Uncited:
    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._found: dict[str, dict[int, set[str]]] = {}
        """By a statement's text, the terms of it that each source has."""
        self._together: dict[str, dict[int, set[str]]] = {}
        """Those of them that stand in one passage."""

    async def check(
        self,
        statements: Sequence[DraftClaim],
        failed: Collection[int | None],
        sources: Collection[int],
        context: CheckContext,
        *,
        again: Collection[str] = (),
    ) -> Findings:
        """`statements` are all of a draft's, since the cited ones are what the others reason from,
        unless they have `failed`. Those whose text is in `again` get a second verdict.
        """
        uncited = [it for it in statements if not it.is_cited]
        keys = {it: fingerprint(it) + _AGAIN * (it.text in again) for it in uncited}
        if model := context.model:

            async def batch_of(keys: Sequence[str], room: int) -> PlainBatch:
                return _batch(statements, failed, keys, context.question, model, min(room, _LARGEST_BATCH))

            await rulings.ask_about(context, [*keys.values()], batch_of, what="uncited sentence")
        known = rulings.judgements(context.journal)
        judged = {it: known.get(keys[it]) or known.get(fingerprint(it)) for it in uncited}
        unjudged = [it for it in uncited if not judged[it]]
        verdicts = {
            it: Verdict(it.id, "unsupported", f"It cites no source. {said.reason}".strip(), Judge.name, True)
            for it in uncited
            if (said := judged[it]) and not said.supported
        }
        # A count in words, as in "three reasons", is mostly of the report's own points.
        counting = {
            it: stated
            for it in unjudged
            if (stated := [n for n in facts.of(it.text).numbers if not n.spelled])
        }
        await self._look_up([*verdicts, *counting], sources)
        for statement, stated in counting.items():
            found = set[str]().union(*self._found[statement.text].values())
            if lacking := numbers.missing(statement, stated, found, context.question):
                reason = (
                    f"It cites no source, and none has its numbers: {listed(it.written for it in lacking)}."
                )
                verdicts[statement] = Verdict(
                    statement.id, "unsupported", reason, numbers.NumbersAreThere.name, True
                )
        cases = await readings.gather(
            [replace(it, sources=self._closest(it)) for it in verdicts], self._documents
        )
        flagged = [
            evidence_of(replace(case, claim=it), verdicts[it])
            for it, case in zip(verdicts, cases, strict=True)
        ]
        return Findings(flagged, unjudged)

    async def closest(
        self, statements: Sequence[DraftClaim], sources: Collection[int]
    ) -> list[tuple[int, ...]]:
        """For each, the few sources that come closest to saying it, the best first."""
        await self._look_up(statements, sources)
        return [self._closest(statement) for statement in statements]

    async def _look_up(self, statements: Sequence[DraftClaim], sources: Collection[int]) -> None:
        new = {
            it.text: facts.of(f"{it.context} {it.text}").terms
            for it in statements
            if it.text not in self._found
        }
        found: dict[str, dict[int, set[str]]] = {text: {} for text in new}
        for source in sources if new else ():
            if document := await self._documents(source):
                index = await asyncio.to_thread(Index, document.text, frozenset().union(*new.values()))
                for text, terms in new.items():
                    found[text][source] = index.found(terms)
                    window = index.window(terms, limit=_NEAR)
                    self._together.setdefault(text, {})[source] = index.found(
                        terms, window[:1] if window else []
                    )
        self._found |= found

    def _closest(self, statement: DraftClaim) -> tuple[int, ...]:
        """A term counts for more, the fewer sources have it."""
        found, own = self._together.get(statement.text, {}), facts.of(statement.text).terms
        having = {term: sum(term in terms for terms in found.values()) for term in own}
        scores = {
            source: sum(1 / having[term] for term in sorted(terms & own)) for source, terms in found.items()
        }
        return tuple(sorted(filter(scores.get, scores), key=lambda source: -scores[source])[:_CLOSEST])


@dataclass
class PlainBatch:
    """Its claims come with no passages, so there is nothing for code to confirm."""

    request: Request
    size: int

    def confirmed(self, position: int, ruling: Ruling) -> Judgement:
        return Judgement(supported=ruling.supported, reason="" if ruling.supported else ruling.reason)


def _batch(
    statements: Sequence[DraftClaim],
    failed: Collection[int | None],
    keys: Sequence[str],
    question: str,
    model: Model,
    room: int,
) -> PlainBatch:
    """The first claims that fit, amid as much of the rest of the report as fits, the nearest first."""
    places: dict[str, int] = {}
    for at, statement in enumerate(statements):
        places.setdefault("" if statement.is_cited else fingerprint(statement), at)
    system, lines = Message("system", prompts.UNCITED), dict[int, str]()
    spare = (
        room - Request([system, Message("user", prompts.judge_uncited_now(question, [], room=room))]).tokens
    )
    for key in keys[: max(min(_MOST_CLAIMS, model.longest_reply // A_VERDICT), 1)]:
        line = prompts.uncited_claim(len(lines) + 1, statements[(at := places[key.removesuffix(_AGAIN)])])
        if lines and sum(map(tokens, [*lines.values(), line])) > spare // 2:
            break
        lines[at] = line
    asked, spare = list(lines), spare - sum(map(tokens, lines.values()))
    for at in sorted(
        set(range(len(statements))) - set(asked), key=lambda at: min(abs(at - it) for it in asked)
    ):
        line = prompts.surrounding_line(statements[at], has_failed=statements[at].id in failed)
        if (spare := spare - tokens(line)) < 0:
            break
        lines[at] = line
    text = prompts.judge_uncited_now(question, [lines[at] for at in sorted(lines)], room=room)
    return PlainBatch(
        Request([system, Message("user", text)], reply_tokens=A_VERDICT * len(asked)), len(asked)
    )
