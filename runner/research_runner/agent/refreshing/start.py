"""The start of a refresh, which records what it takes over, and its new start after a fork or an edit."""

import asyncio
from collections.abc import Collection, Iterable, Sequence

from research_core.document import is_file
from research_core.text import counted
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.assignment import Assignment
from research_runner.fingerprints import fingerprint
from research_runner.journal.calls import Call, numbered
from research_runner.journal.entries import File, Reopening
from research_runner.journal.fold import Knowledge
from research_runner.journal.journal import Journal, Record
from research_runner.journal.refresh_entries import Baseline, Leftovers, Refresh, SavedDocument
from research_runner.tools.fetch_url import FetchUrl
from research_runner.tools.web_search import WebSearch

_MOST_SEARCHES = 100  # the latest ones are repeated


def baseline_of(task: Assignment, known: Knowledge) -> Baseline | None:
    """The report that the task revises, if it does. A fork that asks for another report does not."""
    if known.prompt != task.prompt:
        return None
    if known.baseline or not (refreshing := known.refreshing):
        return known.baseline
    is_over = refreshing.published is not None and not known.budget_stop
    return None if is_over or refreshing.start.brief != task.report_fingerprint else refreshing.baseline


async def start(
    task: Assignment, journal: Journal, baseline: Baseline, files: Sequence[File], forbidden: Collection[str]
) -> None:
    """Commit the entry that begins or resumes the refresh.

    `files` has the latest version of each file, and `forbidden` the saved documents that the rules exclude.
    """
    known = journal.known
    earlier = await asyncio.to_thread(Earlier.of, baseline)
    calls = _calls(task, known, journal.step) if baseline.is_refresh else []
    order = _with_new_versions(known, files, forbidden)
    cited = {order[n - 1] for n in earlier.cited if n <= len(order)}
    # A cited file that is gone stays a source, as a page does.
    wanted = {*(file.url for file in files), *cited}
    excluded = [url for url in order if url in forbidden or (is_file(url) and url not in wanted)]

    def worth_considering(urls: Iterable[str]) -> list[str]:
        return [url for url in dict.fromkeys(urls) if url not in cited and url not in excluded]

    new_files = worth_considering(url for url in order if url not in known.titles)
    if not known.baseline:  # this revision has begun before
        again = Reopening(
            thread=task.thread_id,
            calls=calls,
            dropped=[call.id for call in known.calls_of(known.shared)],
            excluded=excluded,
            goes_on_refreshing=True,
            numbered=order,
            new_files=new_files,
        )
        await journal.add("begin", again, f"went on revising the report of {baseline.task}")
        return

    async def work() -> Record[Refresh]:
        last = known.refreshing  # the one that published the baseline, if a refresh or a reissue did
        leftovers = last.published.leftovers if last and last.published else Leftovers()
        waiting = worth_considering(last.unconsidered if last else ())
        titles = known.titles | {file.url: file.title for file in files}
        searches = known.library.searches
        entry = Refresh(
            thread=task.thread_id,
            brief=task.report_fingerprint,
            documents=await _documents(journal, {url: titles[url] for url in order}, files),
            aliases={asked: urls for asked, urls in known.leads_to.items() if urls != [asked]},
            searches=dict(zip(searches, numbered(searches.values(), "search"), strict=True)),
            listed=sorted(last.listed if last else known.offered),
            failed_once=last.failed_once if last else [],
            unconsidered=[*waiting, *(url for url in leftovers.documents if url not in excluded), *new_files],
            leftovers=leftovers,
            calls=calls,
            excluded=excluded,
        )
        verb = "refresh" if baseline.is_refresh else "reissue"
        size = f"{counted(len(earlier.claims), 'claim')} from {counted(len(earlier.cited), 'source')}"
        return Record(entry, f"began to {verb} the report of {baseline.task}: {size}")

    await journal.once("begin", work)


def _calls(task: Assignment, known: Knowledge, step: int) -> list[Call]:
    """The earlier searches of what the task still uses, and its own URLs that were never read."""
    uses_web, of_a_server = task.uses_web(known.library), tuple(f"{it}__" for it in task.sources.servers)
    searches = [
        call
        for call in known.library.searches.values()
        if call.name.startswith(of_a_server) or (uses_web and call.name == WebSearch.spec.name)
    ]
    unread = [url for url in task.urls(in_prompt=False) if uses_web and url not in known.leads_to]
    fetches = [Call(id="", name=FetchUrl.spec.name, arguments={"url": url}) for url in unread]
    return numbered([*searches[-_MOST_SEARCHES:], *fetches], f"again-{step}")


def _with_new_versions(known: Knowledge, files: Sequence[File], forbidden: Collection[str]) -> list[str]:
    """Every document's address, in the order of the source numbers.

    A changed or renamed file is saved under a new address, which trades places with the old one.
    """
    new = {file.url: file for file in files if file.url and file.url not in known.titles}
    order, current = [*known.numbered, *new], {file.url for file in files}
    for old in known.library.last_read.values():
        if old.url in forbidden or old.url in current:
            continue
        by_name = (url for url, it in new.items() if (it.origin, it.name) == (old.origin, old.name))
        by_text = (url for url, it in new.items() if it.fingerprint == old.fingerprint)
        url, was = next(by_name, None) or next(by_text, None), order.index(old.url)
        has_traded = was >= len(known.titles)  # it was also the text of a copy of this file
        if url and not has_traded:
            order[order.index(url)], order[was] = old.url, url
            del new[url]
    return order


async def _documents(journal: Journal, titles: dict[str, str], files: Sequence[File]) -> list[SavedDocument]:
    library, documents = journal.known.library, []
    digests = {url: digest for digest, url in library.by_fingerprint.items()}
    digests |= {file.url: file.fingerprint for file in files}
    for url, title in titles.items():
        if url not in digests:  # release 0.1.0 saved none
            text = (await journal.document(url)).text
            digests[url] = await asyncio.to_thread(fingerprint, text, ignore_credits=True)
        documents.append(
            SavedDocument(
                url=url,
                title=title,
                fingerprint=digests[url],
                is_private=url in library.private,
                truncated=url in library.truncated,
                call=library.server_calls.get(url),
            )
        )
    return documents
