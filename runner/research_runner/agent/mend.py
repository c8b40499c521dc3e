"""Have the writer replace the claims that failed, once. Status calls this stage `revise`."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from research_core.api.evidence import Claim
from research_core.api.status import Stage
from research_core.report.mending import ClaimTexts
from research_core.text import counted
from research_runner.agent import screening
from research_runner.agent.check import CheckedDraft, Checks
from research_runner.agent.researching.excerpts import text_of
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.agent.write import whole_report
from research_runner.agent.writing import corrections
from research_runner.agent.writing.writer import Writer
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.entries import Mended, Writing
from research_runner.journal.journal import Journal, Record
from research_runner.model.messages import Message
from research_runner.model.size import characters, tokens
from research_runner.passages import sections
from research_runner.prompts import checking as prompts
from research_runner.prompts import quoting, writing

log = logging.getLogger(__name__)

_BATCH = 20
_PASSAGES = 4000  # tokens, for each claim


async def mend(checks: Checks, writer: Writer) -> Stage:
    journal, first = writer.journal, await checks.of_first()
    try:
        # Release 0.1.0 rewrote any report with a failed claim, and may have left that half done.
        if not first.draft.claims or journal.in_step(Writing):
            whole = whole_report(writer)
            reminder = "" if first.draft.claims else f"{writing.NO_CITATIONS} "
            await writer.compose(replace(whole, instruction=reminder + whole.instruction, is_revision=True))
            return "check"
        await replace_claims(checks, writer, first, first.to_mend)
    except (BudgetSpent, RunFailed) as stop:
        log.warning("The first draft stands: %s", stop)
    # The entry tells `check` that mending is over. This adds nothing if a batch was committed.
    await journal.add("mended/0", Mended(), "mended nothing")
    return "check"


async def replace_claims(
    checks: Checks, writer: Writer, first: CheckedDraft, claims: Sequence[Claim], *, preface: str = ""
) -> None:
    """Ask the writer once to replace each claim, and commit its answers. Raises BudgetSpent or RunFailed."""
    journal, mender = writer.journal, _Mender(writer, checks, first, ClaimTexts(first.draft), preface)
    while waiting := not_yet_asked(journal, claims):
        await journal.once(f"mended/{len(journal.in_step(Mended))}", partial(mender.mend, waiting))


def not_yet_asked(journal: Journal, claims: Sequence[Claim]) -> list[Claim]:
    asked = {claim for entry in journal.in_step(Mended) for claim in entry.claims}
    return [claim for claim in claims if claim.id not in asked]


@dataclass(frozen=True)
class _Mender:
    writer: Writer
    checks: Checks
    first: CheckedDraft
    texts: ClaimTexts
    preface: str

    async def mend(self, waiting: Sequence[Claim]) -> Record[Mended]:
        """One call, on as many of the first claims as fit."""
        task, model, batch = self.writer.task, self.writer.model, list[Claim]()

        async def build(room: int, withheld: Collection[str]) -> QuotingRequest:
            def request(shown: list[str]) -> QuotingRequest:
                text = prompts.mend_now(task.prompt, shown, room=room, preface=self.preface)
                return QuotingRequest(
                    [Message("system", prompts.MENDER), Message("user", text)], quotes=quotes
                )

            shown, quotes = list[str](), list[Quote]()
            spare, reply_room = room - request([]).tokens, model.longest_reply
            # The replacements have yet to be judged, so mending must leave some of the budget.
            each = min(_PASSAGES, spare // 2, model.affordable("write") // (3 * len(waiting)))
            batch.clear()
            for claim in waiting[:_BATCH]:
                text, quoted = await self._shown(len(batch) + 1, claim, max(each, 200), withheld)
                spare, reply_room = spare - tokens(text) - 2, reply_room - 2 * tokens(claim.text)
                if batch and min(spare, reply_room) < 0:
                    break
                batch.append(claim)
                shown.append(text)
                quotes += quoted
            return request(shown)

        _, reply = await screening.complete(task, self.writer.journal, model, build, purpose="write")
        found = corrections.in_json(reply.text)
        found = found or corrections.in_prose(self.writer.drafts.parse(reply.text), reply, self.first, batch)
        entry = Mended(claims={claim.id or 0: found.get(n) for n, claim in enumerate(batch, start=1)})
        answered = sum(text is not None for text in entry.claims.values())
        return Record(entry, f"rewrote {answered} of {counted(len(batch), 'failed claim')}", reply.tokens)

    async def _shown(
        self, number: int, claim: Claim, limit: int, withheld: Collection[str]
    ) -> tuple[str, list[Quote]]:
        """A failed claim's part of the request, with passages of its sources and of the closest others."""
        own, around = self.texts.of(claim.id or 0), self.texts.around(claim.id or 0)
        closest = [claim.passage_source, *(it.source for it in claim.more_passages or ())]
        sources, pages, quotes = list(dict.fromkeys(filter(None, [*claim.sources, *closest]))), [], []
        for source in sources:
            if (page := await self.checks.document(source)) and page.url not in withheld:
                size = characters(page.text, limit // len(sources))
                chosen = await asyncio.to_thread(
                    sections.choose, page.text, f"{claim.text} {claim.reason}", limit=size
                )
                quotes.append(Quote(page.url, page.title, text_of(page.text, chosen.spans)))
                pages.append(
                    quoting.page(source, page.url, page.title, quotes[-1].text, published=page.published_at)
                )
        surroundings = around if around != own and tokens(around) < limit else ""
        return prompts.failed_claim(number, own, claim.reason, surroundings, pages), quotes
