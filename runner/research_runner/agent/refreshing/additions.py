"""Have the writer say what the new sources add, and put that into the report."""

from collections.abc import Collection, Sequence
from functools import partial

from research_core.prose.scripts import fold
from research_core.report import pruning, tree
from research_core.report.mending import MendedDraft
from research_core.report.reader.claims import DraftClaim
from research_core.report.revising.draft import PublishedDraft
from research_core.report.tree import Block, Section
from research_runner.agent import screening
from research_runner.agent.screening import Quote, QuotingRequest
from research_runner.agent.writing import sources
from research_runner.agent.writing.drafts import Drafts, Manuscript
from research_runner.agent.writing.writer import Writer
from research_runner.journal.entries import Writing
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Record
from research_runner.journal.refresh_entries import Addition
from research_runner.journal.refreshing import Refreshing
from research_runner.model.messages import Message
from research_runner.model.size import shorten, tokens
from research_runner.model.text_calls import without_calls
from research_runner.passages import terms
from research_runner.prompts import quoting
from research_runner.prompts import refreshing as prompts
from research_runner.wording import counted

_BATCH = 8  # documents
# In tokens.
_A_DOCUMENT = 2000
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
        limit = min(room * 2 // 3, _A_DOCUMENT * len(urls))
        found = await sources.passages(journal, task.prompt, limit, without=others, least=_A_DOCUMENT // 2)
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
    """Every heading, the opening, and the statements that the new text is most likely to repeat."""
    wanted, by_id = terms(new_text), {it.id: it for it in report.statements}
    room -= tokens([_heading(section) for section in report.sections])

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
        lines += [f"## {_heading(section)}"] * bool(section.heading)
        lines += [by_id[id].text for id in _claims_in(section) if id in kept]
    return "\n".join(lines)


def with_additions(
    report: PublishedDraft, additions: Sequence[Addition], drafts: Drafts, known: Knowledge
) -> PublishedDraft:
    """Only a claim that cites a new source, and that the report lacks, is an addition."""
    for addition in additions:
        new = {source.id for url, source in known.sources.items() if url in addition.urls}
        draft, said = drafts.parse(addition.text), {terms(it.text) for it in report.statements}
        allowed, unwanted = set(known.citable), []
        for it in draft.statements:
            is_a_heading = not it.is_prose and not it.columns and not it.is_cited
            is_new = (
                new.intersection(it.sources) and allowed.issuperset(it.sources) and terms(it.text) not in said
            )
            unwanted += [] if is_new or is_a_heading else [it.id]
            said.add(terms(it.text))
        wanted = MendedDraft(draft, dict.fromkeys(unwanted))
        cited = {it.id for it in wanted.claims}
        for section in wanted.tree().sections:
            if blocks := [it for it in section.blocks if cited.intersection(pruning.claims_in(it))]:
                report = report.adding(_place(report, section), blocks, wanted.claims)
    return report


def _place(report: PublishedDraft, added: Section) -> int | Block:
    """The section that its heading names, or a new one. Without a heading, the one that is most like it."""
    names = {fold(_heading(section)): at for at, section in reversed([*enumerate(report.sections)])}
    if added.heading and fold(_heading(added)) in names:
        return names[fold(_heading(added))]
    if not report.sections or (added.heading and added.heading.number != 1):
        return tree.heading(_heading(added))
    own = terms(" ".join(block.prose() for block in added.blocks))
    shared = [len(own & terms(" ".join(it.prose() for it in section.blocks))) for section in report.sections]
    return shared.index(max(shared))


def _heading(section: Section) -> str:
    return " ".join("".join(it.text for it in section.heading.inlines).split()) if section.heading else ""


def _claims_in(section: Section) -> list[int]:
    return list(dict.fromkeys(id for block in section.blocks for id in pruning.claims_in(block)))
