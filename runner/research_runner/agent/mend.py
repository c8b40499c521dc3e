"""Have the writer replace the claims that failed, once. Status calls this stage `revise`."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.report.mending import ClaimTexts
from research_runner.agent import screening
from research_runner.agent.check import CheckedDraft, Checks
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.agent.write import whole_report
from research_runner.agent.writer import Writer
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.entries import Mended, Writing
from research_runner.journal.journal import Record
from research_runner.model.json_repair import json_in, objects_in
from research_runner.model.messages import Message, Reply
from research_runner.model.size import shorten, tokens
from research_runner.passages import terms
from research_runner.prompts import checking as prompts
from research_runner.prompts import quoting, writing
from research_runner.wording import counted

log = logging.getLogger(__name__)

_BATCH = 20
_ALIKE = 0.5  # of their words, which a claim and its correction share


async def mend(checks: Checks, writer: Writer) -> Stage:
    journal, first = writer.journal, await checks.of_first()
    try:
        # Release 0.1.0 rewrote any report with a failed claim, and may have left that half done.
        if not first.claims or journal.in_step(Writing):
            reminder = "" if first.claims else f"{writing.NO_CITATIONS} "
            whole = whole_report(writer)
            await writer.compose(replace(whole, instruction=reminder + whole.instruction, is_revision=True))
            return "check"
        while waiting := [
            it for it in first.failed if not any(it.id in done.claims for done in journal.in_step(Mended))
        ]:
            await journal.once(
                f"mended/{len(journal.in_step(Mended))}", partial(_mend, writer, first, waiting)
            )
    except (BudgetSpent, RunFailed) as stop:
        log.warning("The first draft stands: %s", stop)
    await journal.add("mended/0", Mended(), "mended nothing")  # unless it has
    return "check"


async def _mend(writer: Writer, first: CheckedDraft, waiting: Sequence[Claim]) -> Record[Mended]:
    """One call, on as many of the first claims as fit."""
    task, texts, batch = writer.task, ClaimTexts(first.draft), list[Claim]()
    sources = {source.id: source for source in writer.journal.known.sources.values()}

    async def build(room: int, withheld: Collection[str]) -> QuotingRequest:
        system, asked = Message("system", prompts.MENDER), quoting.question(task.prompt)
        room -= system.tokens + Message("user", prompts.mend_now(asked, [])).tokens
        reply_room, shown, quotes = writer.model.longest_reply, [], []
        batch.clear()
        for claim in waiting[:_BATCH]:
            own, around = texts.of(claim.id or 0), texts.around(claim.id or 0)
            found = [
                (claim.passage_source, claim.passage),
                *((it.source, it.text) for it in claim.more_passages or ()),
            ]
            most = room if batch else max(room - 2 * tokens(own) - 100, 200) // 2
            pages = {
                source: shorten(
                    "\n…\n".join(text for at, text in found if at == source.id), most // len(claim.sources)
                )
                for source in map(sources.get, claim.sources)
                if source and source.url not in withheld
            }
            quoted = [quoting.page(it.id, it.url, it.title, text) for it, text in pages.items()]
            surroundings = around if around != own and tokens(around) < most else ""
            text = prompts.failed_claim(len(batch) + 1, own, claim.reason, surroundings, quoted)
            room, reply_room = room - tokens(text) - 2, reply_room - 2 * tokens(own)
            if batch and min(room, reply_room) < 0:
                break
            batch.append(claim)
            shown.append(text)
            quotes += [Quote(it.url, it.title, text) for it, text in pages.items()]
        return QuotingRequest([system, Message("user", prompts.mend_now(asked, shown))], quotes=quotes)

    _, reply = await screening.complete(task, writer.journal, writer.model, build, purpose="write")
    found = read_replacements(reply.text) or _in_prose(writer, reply, first, batch)
    entry = Mended(claims={claim.id or 0: found.get(n) for n, claim in enumerate(batch, start=1)})
    answered = sum(text is not None for text in entry.claims.values())
    return Record(entry, f"rewrote {answered} of {counted(len(batch), 'failed claim')}", reply.tokens)


def read_replacements(reply: str) -> dict[int, str]:
    """By claim number."""
    found = {}
    for item in objects_in(list(json_in(reply))):
        number, text = str(item.get("claim")), item.get("text")
        if number.isdecimal() and len(number) < 6 and isinstance(text, str):
            found[int(number)] = text.strip()
    # A model that counts from zero would give each claim its neighbour's text.
    return {} if 0 in found else found


def _in_prose(writer: Writer, reply: Reply, first: CheckedDraft, batch: Sequence[Claim]) -> dict[int, str]:
    """A model may answer with sentences, or a whole report. Each claim then gets the one most like it."""
    draft = writer.drafts.parse(reply.text)
    offered = {claim: terms(claim.text) for claim in draft.claims[: -1 if reply.cut_off else None]}
    standing = {(claim.text, tuple(claim.sources)) for claim in first.claims}
    texts, found = ClaimTexts(draft), {}
    for number, claim in enumerate(batch, start=1):
        own = terms(claim.text)
        alike = {other: len(own & words) / max(len(own | words), 1) for other, words in offered.items()}
        if not alike or alike[best := max(alike, key=alike.__getitem__)] < _ALIKE:
            continue
        if (best.text, best.sources) not in standing:
            found[number] = texts.of(best.id)
            del offered[best]
        elif best.text != claim.text:
            found[number] = ""  # the report has the right version already
    return found
