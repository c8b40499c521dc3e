"""Commit the report and its evidence."""

import logging

from research_core.api.evidence import Evidence, Source
from research_core.api.reasons import Reason
from research_core.api.status import Stage
from research_core.document import Document
from research_core.report import publishing, trimming
from research_core.report.writers.markdown import write
from research_core.store.thread.report import Report
from research_core.text import counted, one_line
from research_runner.agent import problems
from research_runner.agent.check import CheckedDraft, Checks
from research_runner.agent.writing import asked_length, length
from research_runner.agent.writing.notices import notices
from research_runner.assignment import Assignment
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal
from research_runner.ownership import Ownership

log = logging.getLogger(__name__)

_CUT_BY = {
    "length": "The model's output limit cut the report off; raise it.",
    "filter": "The model service's content filter cut the report off.",
    "loop": "The model began to repeat itself, which cut the report off; retry, or raise its temperature.",
    "silence": "The model did not finish every section; retry, or use another model.",
}


async def publish(
    task: Assignment, journal: Journal, checks: Checks, ownership: Ownership, *, has_judge: bool
) -> Stage:
    known, final = journal.known, await checks.final()
    reason, message = _outcome(task, known, final, has_judge=has_judge)
    sources = await sources_of(journal)
    gaps = list(notices(task, known, final, has_judge=has_judge))
    markdown, evidence = publishing.publish(final.draft, final.claims, sources, notices=gaps)
    await save(journal, ownership, markdown, evidence, reason, message)
    log.info("step %d: %s", journal.step, message)
    return "done"


async def save(
    journal: Journal, ownership: Ownership, markdown: str, evidence: Evidence, reason: Reason, message: str
) -> None:
    stored, budget = trimming.stored_form(evidence), ownership.spec.budget
    await journal.save_report(
        Report(markdown=markdown, evidence=stored, reason=reason, message=message, budget=budget)
    )


async def sources_of(journal: Journal) -> list[Source]:
    return [_source(it.id, await journal.document(it.url)) for it in journal.known.sources.values()]


def _source(number: int, document: Document) -> Source:
    return Source(
        id=number,
        url=document.url,
        title=document.title,
        fetched_at=document.fetched_at,
        published_at=document.published_at,
        sha256=document.sha256,
    )


def _outcome(
    task: Assignment, known: Knowledge, final: CheckedDraft, *, has_judge: bool
) -> tuple[Reason, str]:
    cited = counted(
        len(final.claims), "claim" if len(final.claims) > len(final.draft.claims) else "cited claim"
    )
    details = f"{len(final.failed)} of its {cited} {'is' if len(final.failed) == 1 else 'are'} unsupported."
    if not final.claims:
        details = "It cites no source, so nothing in it was checked."
    elif not final.failed:
        details = f"Its {cited} passed the checks."
    if has_judge and final.last_part.by_model and (unjudged := sum(it.is_cited for it in final.unjudged)):
        details += f" The judge gave no verdict on {unjudged} of them."
    words = length.count(write(final.draft.tree()))
    if (wanted := asked_length.of(task)) and not wanted.holds(words, slack=True):
        details += f" It has {counted(words, 'word')}, where about {wanted.aim} were asked for."
    if known.withheld:
        details += (
            f" It leaves out {counted(len(known.withheld), 'page')} that the model's content filter refused."
        )
    found = problems.of(task, known)
    if found.unread:
        details += (
            f" {len(found.unread)} of the task's own sources could not be read whole: see status.unread."
        )
    if found.warnings:
        details += " An MCP server failed: see status.warnings."
    if stop := known.budget_stop:
        cause = f" {stop.cause}." if stop.cause else ""
        partial = f"The {stop.resource} budget ran out, so the report is partial. {details}{cause}"
        return Reason.BUDGET_EXHAUSTED, one_line(partial, 1000)
    if final.last_part.cut_off:
        return Reason.REPORT_TRUNCATED, f"{_CUT_BY[final.last_part.cut_by]} {details}"
    if final.last_part.unfinished:
        return Reason.REPORT_TRUNCATED, f"{_CUT_BY['silence']} {details}"
    return Reason.REPORT_READY, f"The report is ready. {details}"
