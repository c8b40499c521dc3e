"""The start of a run, and its new start after a fork or an edit: the question and the pages to read first."""

from collections.abc import Sequence

from research_core.api.status import Stage
from research_core.report.mending import MendedDraft
from research_core.report.reader.draft import DraftLike
from research_core.report.writers import markdown
from research_runner.agent import plan
from research_runner.agent.check import Checks
from research_runner.agent.writing import sources
from research_runner.agent.writing.drafts import Drafts
from research_runner.assignment import Assignment
from research_runner.journal.entries import Call, Question, Reopening
from research_runner.journal.journal import Journal
from research_runner.ownership import Ownership
from research_runner.tools.fetch_url import FetchUrl

_MOST_RECALLED = 10


async def begin(task: Assignment, journal: Journal, ownership: Ownership) -> Stage:
    known, urls = journal.known, task.urls(in_prompt=False)
    excluded = [url for url in known.titles if not task.allows(url)]
    is_new = known.prompt != task.prompt
    if is_new or not known.has_begun:
        saved = [url for url in known.titles if url not in excluded]
        urls += (await sources.by_relevance(journal, saved, task.prompt))[:_MOST_RECALLED]
    if is_new:
        question = Question(
            thread=task.thread_id,
            prompt=task.prompt,
            calls=_fetches(journal.step, urls),
            excluded=excluded,
            earlier_report=await _earlier_report(task, journal),
        )
        await journal.add("begin", question, f"question: {task.prompt}")
    else:
        waiting = {call.arguments["url"]: call.id for call in known.calls_of(known.shared)}
        # A run that read nothing tries the task's pages again: the model is not told their URLs.
        asked = {*waiting, *(known.shared.tried if known.pages else ())}
        reopening = Reopening(
            thread=task.thread_id,
            calls=_fetches(journal.step, [url for url in urls if url not in asked]),
            dropped=[] if known.has_begun else [call for url, call in waiting.items() if url not in urls],
            excluded=excluded,
            earlier_report=_allowed(task, journal, Drafts(journal).parse(known.earlier_report))
            if excluded
            else None,
        )
        did = "went back into research" if known.has_begun else "read the task again"
        await journal.add("begin", reopening, did)
    return (
        "plan" if plan.is_needed(task, None if is_new else known.plan, ownership) else plan.after(ownership)
    )


async def _earlier_report(task: Assignment, journal: Journal) -> str:
    checks = Checks(journal, Drafts(journal))
    if not checks.first():
        return ""
    final = await checks.final()
    return _allowed(task, journal, final.draft, failed=[claim.id or 0 for claim in final.failed])


def _allowed(task: Assignment, journal: Journal, report: DraftLike, failed: Sequence[int] = ()) -> str:
    """Without the claims that failed, or that cite a page which this task may not."""
    allowed = {source.id for source in journal.known.sources.values() if task.allows(source.url)}
    gone = [*failed, *(claim.id for claim in report.claims if not allowed.issuperset(claim.sources))]
    return markdown.write(MendedDraft(report, dict.fromkeys(gone)).tree())


def _fetches(step: int, urls: list[str]) -> list[Call]:
    return [
        Call(id=f"first-{step}-{n}", name=FetchUrl.spec.name, arguments={"url": url})
        for n, url in enumerate(dict.fromkeys(urls))
    ]
