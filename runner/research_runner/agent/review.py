"""Read a deep task's notes against its plan, and open another round of research on the gaps."""

from collections.abc import Collection

from research_core.api.status import Stage
from research_core.text import counted, one_line
from research_runner.agent import notes, question, screening
from research_runner.agent.plan import texts_under
from research_runner.agent.researching.allowance import is_late
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, RunFailed
from research_runner.journal.entries import Review
from research_runner.journal.journal import Journal, Record
from research_runner.model.messages import Message
from research_runner.model.meter import Meter
from research_runner.model.model import Model
from research_runner.model.size import tokens, within
from research_runner.prompts import planning as prompts
from research_runner.prompts import quoting

_MOST_ROUNDS = 2  # after the first
_MOST_GAPS = 4
# What a researcher needs to search, read a few pages and hand in notes.
_TOKENS_PER_GAP, _TURNS_PER_GAP = 20_000, 3


async def review(task: Assignment, journal: Journal, model: Model, meter: Meter) -> Stage:
    known = journal.known

    def gaps_paid_for(cost: int) -> int:
        if is_late(meter, times=2):
            return 0
        by_tokens = (model.affordable("review") - cost) // _TOKENS_PER_GAP
        return min(_MOST_GAPS, by_tokens, meter.steps_left() // _TURNS_PER_GAP)

    async def work() -> Record[Review]:
        written = notes.text_of(notes.gather(known, journal.unquotable()))
        if not written:
            return Record(Review(), "had no notes to review")
        if (most := gaps_paid_for(min(tokens(written), model.room))) < 1:
            return Record(Review(), "had no budget for another round")

        async def build(room: int, withheld: Collection[str]) -> QuotingRequest:
            system, asked = prompts.reviewer(task.today, most), question.asked(task, known)
            room -= tokens([system, asked]) + 100
            read = [it for it in known.sources.values() if it.url not in withheld]
            titles = within(
                (f"[{it.id}] {one_line(it.title, 80)} {one_line(it.url, 100)}" for it in read), room // 5
            )
            shown = notes.fitting(notes.gather(known, withheld), asked, room - tokens(titles))
            text = prompts.review_now(asked, quoting.notes(notes.text_of(shown)), quoting.results(titles))
            quotes = [Quote(url, "", note.text) for note in shown for url in note.urls]
            return QuotingRequest([Message("system", system), Message("user", text)], quotes=quotes)

        try:
            _, reply = await screening.complete(task, journal, model, build, purpose="review")
        except (BudgetSpent, RunFailed) as stop:
            return Record(Review(), f"made no review: {stop}")
        asked_before = {researcher.question for researcher in known.researchers}
        gaps = [gap for gap in texts_under(reply.text, "gaps", 500) if gap not in asked_before][:most]
        found = f"{counted(len(gaps), 'gap')}: {' | '.join(gaps)}" if gaps else "no gap"
        return Record(Review(gaps=gaps), f"reviewed the notes, and found {found}", reply.tokens)

    if known.round >= _MOST_ROUNDS:
        return "write"
    return "research" if (await journal.once("review", work)).gaps else "write"
