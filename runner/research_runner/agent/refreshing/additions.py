"""Ask the writer what the new sources add to the report."""

from collections.abc import Collection, Sequence
from functools import partial

from research_core.report import pruning
from research_core.report.reader.claims import DraftClaim
from research_core.report.revising.draft import PublishedDraft
from research_core.report.tree import Section
from research_core.text import counted
from research_runner.agent import screening
from research_runner.agent.refreshing.merging import heading_of, with_additions
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.agent.writing import sources
from research_runner.agent.writing.drafts import Manuscript
from research_runner.agent.writing.writer import Writer
from research_runner.journal.entries import Writing
from research_runner.journal.journal import Record
from research_runner.journal.refresh_entries import Addition
from research_runner.journal.refreshing import Refreshing
from research_runner.model.messages import Message
from research_runner.model.size import shorten, tokens
from research_runner.model.text_calls import without_calls
from research_runner.passages import terms
from research_runner.prompts import quoting
from research_runner.prompts import refreshing as prompts

_BATCH = 8  # documents
# In tokens.
_TOKENS_PER_DOCUMENT = 2000
_LEAST_OF_THE_REPORT = 600
_LEAST_ROOM = 3500
_OPENING = 3  # statements, which hold the report's answer


async def write(writer: Writer, refreshing: Refreshing, report: PublishedDraft) -> None:
    """Commit what each batch of new documents adds. Raises BudgetSpent or RunFailed."""
    journal = writer.journal
    while True:
        done = journal.in_step(Addition)
        passed = {*journal.unquotable(), *(url for addition in done for url in addition.urls)}
        if not (waiting := [url for url in refreshing.unconsidered if url not in passed]):
            return
        so_far = with_additions(report, done, writer.drafts, journal.known)
        await journal.once(f"addition/{len(done)}", partial(_ask, writer, so_far, waiting[:_BATCH]))


async def _ask(writer: Writer, report: PublishedDraft, urls: Sequence[str]) -> Record[Addition]:
    task, journal = writer.task, writer.journal

    async def build(room: int, withheld: Collection[str]) -> QuotingRequest:
        # A document is looked at once, so a budget that is too small must stop the work, not shorten it.
        room = max(room, min(writer.model.room, _LEAST_ROOM))
        system, question = prompts.adder(task.today), quoting.question(shorten(task.prompt, room // 4))
        room -= tokens([system, question]) + 50
        others = {*withheld, *journal.known.sources.keys() - set(urls)}
        limit = min(room * 2 // 3, _TOKENS_PER_DOCUMENT * len(urls))
        found = await sources.passages(
            journal, task.prompt, limit, without=others, least=_TOKENS_PER_DOCUMENT // 2
        )
        pages = [it.quoted for it in found]
        share = min(room - tokens(pages), max(tokens(pages), _LEAST_OF_THE_REPORT))
        text = prompts.add_now(question, _digest(report, " ".join(it.text for it in found), share), pages)
        quotes = [Quote(it.source.url, it.source.title, it.text) for it in found]
        return QuotingRequest([Message("system", system), Message("user", text)], quotes=quotes)

    request, reply = await screening.complete(task, journal, writer.model, build, purpose="write")
    part = Writing(revision=False, text=without_calls(reply.text), cut_off=reply.cut_off)
    entry = Addition(
        urls=[quote.url for quote in request.quotes] or list(urls),
        text=writer.drafts.tidy(Manuscript(part.text, part)),
    )
    claims = counted(len(writer.drafts.parse(entry.text).claims), "claim")
    return Record(entry, f"wrote {claims} from {counted(len(entry.urls), 'new source')}", reply.tokens)


def _digest(report: PublishedDraft, new_text: str, room: int) -> str:
    """The report in brief: its headings, its opening, and the statements that the new text may repeat."""
    wanted, by_id = terms(new_text), {it.id: it for it in report.statements}
    room -= tokens([heading_of(section) for section in report.sections])

    def overlap(statement: DraftClaim) -> float:
        own = terms(statement.text)
        return len(own & wanted) / (len(own) + 1)

    kept = set()
    for it in [
        *report.statements[:_OPENING],
        *sorted(report.statements[_OPENING:], key=overlap, reverse=True),
    ]:
        if (size := tokens(it.text)) <= room:
            kept.add(it.id)
            room -= size
    lines = []
    for section in report.sections:
        lines += [f"## {heading_of(section)}"] * bool(section.heading)
        lines += [by_id[id].text for id in _claims_in(section) if id in kept]
    return "\n".join(lines)


def _claims_in(section: Section) -> list[int]:
    return list(dict.fromkeys(id for block in section.blocks for id in pruning.claims_in(block)))
