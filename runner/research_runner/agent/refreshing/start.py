"""The start of a refresh, which records what it takes over, and its new start after a fork or an edit."""

import asyncio
from collections.abc import Collection, Iterable, Sequence

from research_core.document import is_file
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.assignment import Assignment
from research_runner.fingerprints import fingerprint
from research_runner.journal.entries import Baseline, Call, File, Refresh, Reopening, SavedDocument
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal, Record
from research_runner.tools.fetch_url import FetchUrl
from research_runner.tools.files import SearchFiles
from research_runner.wording import counted

_MOST_SEARCHES = 100  # the latest


def baseline_of(task: Assignment, known: Knowledge) -> Baseline | None:
    """The report that the task revises, if it does. A fork that asks for another report does not."""
    if known.prompt != task.prompt:
        return None
    if known.baseline or not (refreshing := known.refreshing):
        return known.baseline
    is_over = refreshing.report is not None and not known.budget_stop
    return None if is_over or refreshing.start.brief != task.report_fingerprint else refreshing.baseline


async def start(
    task: Assignment, journal: Journal, baseline: Baseline, files: Sequence[File], forbidden: Collection[str]
) -> None:
    """`files` has the latest version of each, and `forbidden` the saved documents that the rules exclude."""
    known = journal.known
    calls = _calls(task, known, journal.step) if baseline.is_refresh else []
    earlier = await asyncio.to_thread(Earlier.of, baseline)
    titles = known.titles | {file.url: file.title for file in files if file.url}
    order = list(dict.fromkeys([*known.numbered, *titles]))
    if known.baseline:
        order = _with_new_versions(order, known, files, forbidden)
    # A cited file that is gone stays a source, as a page does.
    wanted = {*(file.url for file in files), *(order[n - 1] for n in earlier.cited if n <= len(order))}
    excluded = [url for url in order if url in forbidden or (is_file(url) and url not in wanted)]
    if not known.baseline:
        again = Reopening(
            thread=task.thread_id,
            calls=calls,
            dropped=[call.id for call in known.calls_of(known.shared)],
            excluded=excluded,
            goes_on_refreshing=True,
        )
        await journal.add("begin", again, f"went on revising the report of {baseline.task}")
        return

    async def work() -> Record[Refresh]:
        last, cited = known.refreshing, {order[n - 1] for n in earlier.cited if n <= len(order)}
        new = [*(last.unconsidered if last else ()), *(url for url in titles if url not in known.titles)]
        entry = Refresh(
            thread=task.thread_id,
            brief=task.report_fingerprint,
            documents=await _documents(journal, {url: titles[url] for url in order}, files),
            aliases={asked: urls for asked, urls in known.leads_to.items() if urls != [asked]},
            searches=known.library.searches,
            listed=sorted(last.listed if last else known.offered),
            failed_once=last.failed_once if last else [],
            unconsidered=[url for url in new if url not in cited and url not in excluded],
            calls=calls,
            excluded=excluded,
        )
        verb = "refresh" if baseline.is_refresh else "reissue"
        size = f"{counted(len(earlier.claims), 'claim')} from {counted(len(earlier.cited), 'source')}"
        return Record(entry, f"began to {verb} the report of {baseline.task}: {size}")

    await journal.once("begin", work)


def _calls(task: Assignment, known: Knowledge, step: int) -> list[Call]:
    """The earlier searches, and the task's own URLs that were never read."""
    searches = [it for it in known.library.searches.values() if it.name != SearchFiles.spec.name]
    unread = [url for url in task.urls(in_prompt=False) if url not in known.leads_to]
    fetches = [Call(id="", name=FetchUrl.spec.name, arguments={"url": url}) for url in unread]
    uses_web = task.uses_web(known.library)
    return numbered([*searches[-_MOST_SEARCHES:], *fetches * uses_web], f"again-{step}")


def numbered(calls: Iterable[Call], prefix: str) -> list[Call]:
    return [call.model_copy(update={"id": f"{prefix}-{n}"}) for n, call in enumerate(calls)]


def _with_new_versions(
    order: list[str], known: Knowledge, files: Sequence[File], forbidden: Collection[str]
) -> list[str]:
    """A changed or renamed file is saved under a new address, which takes the old one's source number."""
    order, current = list(order), {file.url for file in files}
    new = {file.url: file for file in files if file.url and file.url not in known.titles}
    for old in known.library.last_read.values():
        if old.url in forbidden:
            continue
        by_name = (url for url, it in new.items() if (it.origin, it.name) == (old.origin, old.name))
        by_text = (url for url, it in new.items() if it.fingerprint == old.fingerprint)
        url = next(by_name, None) or next(by_text, None)
        if url and old.url not in current and order.index(old.url) < len(known.titles):
            was, now = order.index(old.url), order.index(url)
            order[was], order[now] = url, old.url
            del new[url]
    return order


async def _documents(journal: Journal, titles: dict[str, str], files: Sequence[File]) -> list[SavedDocument]:
    library, documents = journal.known.library, []
    marks = {url: mark for mark, url in library.by_fingerprint.items()}
    marks |= {file.url: file.fingerprint for file in files}
    for url, title in titles.items():
        if url not in marks:  # release 0.1.0 saved none
            text = (await journal.document(url)).text
            marks[url] = await asyncio.to_thread(fingerprint, text, ignore_credits=True)
        documents.append(
            SavedDocument(
                url=url,
                title=title,
                fingerprint=marks[url],
                is_private=url in library.private,
                truncated=url in library.truncated,
                call=library.server_calls.get(url),
            )
        )
    return documents
