"""Check the statements that cite nothing. Advice and reasoning pass; a fact needs a source."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from research_core.api.evidence import Claim
from research_core.report.reader.claims import DraftClaim
from research_runner.checks import dispatch, facts, numbers, readings
from research_runner.checks.chain import evidence_of
from research_runner.checks.checker import CheckContext, Verdict, listed
from research_runner.checks.dispatch import SECOND_LOOK, TOKENS_PER_PLAIN_VERDICT, Batch, fingerprint
from research_runner.checks.finder import SourceFinder
from research_runner.checks.judge import Judge
from research_runner.model.messages import Message, Request
from research_runner.model.model import Model
from research_runner.model.size import tokens
from research_runner.prompts import checking as prompts

_MOST_CLAIMS = 300


@dataclass(frozen=True)
class Findings:
    failed: list[Claim]
    """Each with the passages of the sources that come closest to it."""
    unjudged: list[DraftClaim]
    """The statements that only code has looked at."""


async def check(
    statements: Sequence[DraftClaim],
    failed: Collection[int | None],
    finder: SourceFinder,
    context: CheckContext,
    *,
    again: Collection[str] = (),
) -> Findings:
    """Check those of a draft's `statements` that cite nothing.

    The cited ones are shown to the judge as premises, except those whose ids are in `failed`.
    A statement whose text is in `again` gets a second verdict.
    """
    uncited = [it for it in statements if not it.is_cited]
    keys = {it: fingerprint(it) + SECOND_LOOK * (it.text in again) for it in uncited}
    if context.model:
        batch_of = partial(_batch, statements, failed, context.question, context.model)
        await dispatch.ask_about(context, [*keys.values()], batch_of, what="uncited sentence")
    known = dispatch.judgements(context.journal)
    judged = {it: known.get(keys[it]) or known.get(fingerprint(it)) for it in uncited}
    unjudged = [it for it in uncited if not judged[it]]
    verdicts = {
        it: Verdict(it.id, "unsupported", f"It cites no source. {said.reason}".strip(), Judge.name)
        for it in uncited
        if (said := judged[it]) and not said.supported
    }
    # A number in words, as in "three reasons", mostly counts the report's own points.
    with_numbers = {
        it: stated for it in unjudged if (stated := [n for n in facts.of(it.text).numbers if not n.spelled])
    }
    await finder.look_up([*verdicts, *with_numbers], context.journal.known.citable)
    for it, stated in with_numbers.items():
        if lacking := numbers.missing(it, stated, finder.terms_found(it), context.question):
            reason = f"It cites no source, and none has its numbers: {listed(n.written for n in lacking)}."
            verdicts[it] = Verdict(it.id, "unsupported", reason, numbers.NumbersAreThere.name)
    cases = await readings.gather(
        [replace(it, sources=finder.closest(it)) for it in verdicts], finder.documents
    )
    flagged = [
        evidence_of(replace(case, claim=it), verdicts[it]) for it, case in zip(verdicts, cases, strict=True)
    ]
    return Findings(flagged, unjudged)


async def _batch(
    statements: Sequence[DraftClaim],
    failed: Collection[int | None],
    question: str,
    model: Model,
    keys: Sequence[str],
    room: int,
) -> Batch:
    """The first claims that fit, amid as much of the rest of the report as fits, the nearest first."""
    places: dict[str, int] = {}
    for at, statement in enumerate(statements):
        if not statement.is_cited:
            places.setdefault(fingerprint(statement), at)

    def messages(lines: Sequence[str]) -> list[Message]:
        text = prompts.judge_uncited_now(question, lines, room=room)
        return [Message("system", prompts.UNCITED), Message("user", text)]

    lines, spare, used = dict[int, str](), room - Request(messages([])).tokens, 0
    for key in keys[: max(min(_MOST_CLAIMS, model.longest_reply // TOKENS_PER_PLAIN_VERDICT), 1)]:
        at = places[key.removesuffix(SECOND_LOOK)]
        line = prompts.uncited_claim(len(lines) + 1, statements[at])
        if lines and used + tokens(line) > spare // 2:
            break
        lines[at], used = line, used + tokens(line)
    asked, others = list(lines), set(range(len(statements))) - set(lines)
    for at in sorted(others, key=lambda at: min(abs(at - it) for it in asked)):
        line = prompts.surrounding_line(statements[at], has_failed=statements[at].id in failed)
        if (used := used + tokens(line)) > spare:
            break
        lines[at] = line
    shown = messages([lines[at] for at in sorted(lines)])
    return Batch(Request(shown, reply_tokens=TOKENS_PER_PLAIN_VERDICT * len(asked)), len(asked))
