"""The write stage: a draft in one go or section by section, and then brought to the length asked for."""

from functools import partial

from research_core.api.status import Stage
from research_core.report.writers.escaping import escape
from research_core.text import one_line
from research_runner.agent import failures, problems, question
from research_runner.agent.researching.excerpts import text_of
from research_runner.agent.writing import asked_length, by_sections, fitting, sources
from research_runner.agent.writing.briefing import Piece
from research_runner.agent.writing.drafts import Manuscript, manuscript
from research_runner.agent.writing.writer import Writer
from research_runner.assignment import Assignment
from research_runner.errors import BudgetSpent, Filtered
from research_runner.journal.entries import BudgetStop, Writing
from research_runner.journal.journal import Journal, Record
from research_runner.passages import select
from research_runner.prompts import quoting
from research_runner.prompts import writing as prompts
from research_runner.tools.registry import Toolbox

_QUOTED_TOKENS = 3000


async def write(writer: Writer, tools: Toolbox) -> Stage:
    journal = writer.journal
    if not journal.known.pages:
        raise failures.no_evidence(journal.known, problems.of(writer.task, journal.known))
    await tools.aclose()  # their memory is better spent on writing and checking
    try:
        if not journal.in_step(BudgetStop) and not any(it.is_assembled for it in journal.in_step(Writing)):
            await _draft(writer)
    except BudgetSpent as spent:
        await journal.add_budget_stop(spent)
    except (failures.NoReport, Filtered):
        if not _written(journal):  # otherwise what there is gets published, as cut off
            raise
    if not _written(journal):
        await journal.once("quotations", partial(_quote_the_sources, writer.task, journal))
    return "check"


def whole_report(writer: Writer) -> Piece:
    """The piece that asks for the whole report in one reply."""
    task, plan = writer.task, writer.journal.known.plan
    wanted = asked_length.of(task)
    words = min(wanted.aim, writer.words_per_reply) if wanted else 0
    return Piece(
        instruction=prompts.whole_report(words, is_roomy=writer.model.room >= quoting.ROOMY),
        headings=task.brief.outline or (plan.outline if plan else ()),
        is_fixed=bool(task.brief.outline),
        words=words,
    )


async def _draft(writer: Writer) -> None:
    whole, wanted = whole_report(writer), asked_length.of(writer.task)
    outline = await by_sections.outline(writer, whole, wanted)
    draft = await (by_sections.write(writer, outline, wanted) if outline else writer.compose(whole))
    if wanted and not draft.last_part.cut_off:
        draft = await fitting.fit(
            writer, draft, wanted, first_piece=len(outline.sections) + 1 if outline else 1
        )
    await writer.keep(draft)


def _written(journal: Journal) -> Manuscript | None:
    return manuscript(journal.in_step(Writing), revision=False)


async def _quote_the_sources(task: Assignment, journal: Journal) -> Record[Writing]:
    """Make a report with no model call, from the passages that bear most on the question."""
    lines, topic = [f"# {escape(one_line(task.prompt, 200))}\n"], question.topic(task, journal.known)
    for found in await sources.passages(journal, topic, _QUOTED_TOKENS, without=journal.unquotable()):
        best = text_of(found.text, select(found.text, topic, limit=500))
        quoted = [
            line for line in best.splitlines() if len(line) > 20 and not line.startswith(("#", "`" * 3))
        ]
        lines += [f"- {escape(line)} [{found.source.id}]" for line in quoted or [best]]
    entry = Writing(revision=False, text="\n".join(lines), by_model=False)
    return Record(entry, "quoted the sources, as nothing was left to write with")
