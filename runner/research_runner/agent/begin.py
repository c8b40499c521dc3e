"""The start of a run, and its new start after a fork or an edit: the question and what to read first."""

import asyncio
from collections.abc import Collection, Sequence

from research_core.api.status import Stage
from research_core.document import is_file
from research_core.report.mending import MendedDraft
from research_core.report.reader.draft import DraftLike
from research_core.report.writers import markdown
from research_core.text import counted
from research_runner.agent import plan
from research_runner.agent.attaching import Attaching
from research_runner.agent.check import Checks
from research_runner.agent.refreshing import start
from research_runner.agent.writing import sources
from research_runner.agent.writing.drafts import Drafts
from research_runner.assignment import Assignment
from research_runner.journal.calls import Call
from research_runner.journal.entries import File, Listed, Question, Reopening
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal, Record
from research_runner.ownership import Ownership
from research_runner.tools.fetch_url import FetchUrl
from research_runner.tools.registry import Toolbox

_MOST_RECALLED = 10


async def begin(
    task: Assignment, journal: Journal, ownership: Ownership, attaching: Attaching, tools: Toolbox
) -> Stage:
    known = journal.known
    baseline = start.baseline_of(task, known)
    if baseline and not baseline.is_refresh:  # a reissue reads nothing again
        files = list(known.library.files.values())
    else:
        await asyncio.gather(*(_list_tools(server, journal, tools) for server in task.sources.servers))
        files = await attaching.read_all()
    if baseline:
        await start.start(task, journal, baseline, files, _forbidden(task, known, files))
        return plan.after(ownership)
    excluded, uses_web = _excluded(task, known, files), task.uses_web(known.library)
    saved = [url for url in _saved(known, files) if url not in excluded]
    # To read first: the task's own files and URLs, and then what earlier tasks saved on the subject.
    urls = [it.url for origin in task.origins for it in files if it.origin == origin and it.url in saved]
    urls += [url for url in task.urls(in_prompt=False) if uses_web or url in known.leads_to]
    is_new = known.prompt != task.prompt
    if is_new or not known.has_begun:
        earlier = await sources.by_relevance(journal, [url for url in saved if url not in urls], task.prompt)
        urls += earlier[:_MOST_RECALLED]
    if is_new:
        question = Question(
            thread=task.thread_id,
            prompt=task.prompt,
            calls=_fetches(journal.step, urls),
            excluded=excluded,
            earlier_report=await _earlier_report(journal, excluded),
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
            earlier_report=_allowed(journal, Drafts(journal).parse(known.earlier_report), excluded)
            if excluded
            else None,
        )
        did = "went back into research" if known.has_begun else "started again, before any research"
        await journal.add("begin", reopening, did)
    if not (saved or uses_web or task.sources.servers):
        return "write"  # the write stage reports why there is nothing to write from
    needs_plan = plan.is_needed(task, None if is_new else known.plan, ownership)
    return "plan" if needs_plan else plan.after(ownership)


async def _list_tools(server: str, journal: Journal, tools: Toolbox) -> None:
    async def work() -> Record[Listed]:
        listed = await tools.listing(server)
        return Record(
            listed, f"asked {server} for its tools: {listed.error or counted(len(listed.tools), 'tool')}"
        )

    await journal.once(f"tools/{server}", work)


def _saved(known: Knowledge, files: Sequence[File]) -> list[str]:
    """Every document's address, with those of the files that this very step has read."""
    return list(dict.fromkeys([*known.titles, *(file.url for file in files if file.url)]))


def _excluded(task: Assignment, known: Knowledge, files: Sequence[File]) -> list[str]:
    """The saved documents that the task's rules forbid, and files' texts that are out of date."""
    current, forbidden = {file.url for file in files}, _forbidden(task, known, files)
    return [url for url in _saved(known, files) if url in forbidden or (is_file(url) and url not in current)]


def _forbidden(task: Assignment, known: Knowledge, files: Sequence[File]) -> set[str]:
    named = {file.url for file in files if task.excludes_file(file)}
    return {
        url
        for url in _saved(known, files)
        if not task.allows(url, is_private=url in known.library.private)
        or task.excludes_saved(url, known)
        or url in named
    }


async def _earlier_report(journal: Journal, excluded: Collection[str]) -> str:
    checks, refreshing = Checks(journal, Drafts(journal)), journal.known.refreshing
    if refreshing:
        text = refreshing.published.text if refreshing.published else ""
        return _allowed(journal, Drafts(journal).parse(text), excluded)
    if not checks.first():
        return ""
    final = await checks.final()
    return _allowed(journal, final.draft, excluded, failed=[claim.id or 0 for claim in final.failed])


def _allowed(
    journal: Journal, report: DraftLike, excluded: Collection[str], failed: Sequence[int] = ()
) -> str:
    """The report as Markdown, without the claims that failed or that cite an excluded page."""
    allowed = {source.id for source in journal.known.sources.values() if source.url not in excluded}
    gone = [*failed, *(claim.id for claim in report.claims if not allowed.issuperset(claim.sources))]
    return markdown.write(MendedDraft(report, dict.fromkeys(gone)).tree())


def _fetches(step: int, urls: list[str]) -> list[Call]:
    return [
        Call(id=f"first-{step}-{n}", name=FetchUrl.spec.name, arguments={"url": url})
        for n, url in enumerate(dict.fromkeys(urls))
    ]
