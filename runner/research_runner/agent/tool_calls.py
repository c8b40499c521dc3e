"""Answer one tool call: search, read a page, or end the research."""

import asyncio
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TypeVar

from research_core.api.reasons import Reason
from research_core.logs import redact
from research_core.store.thread.records import PageRow
from research_core.text import one_line
from research_runner.agent import prompts, sources
from research_runner.agent.entries import Call, Finished, Hit, Read, Refused, Searched, ToolResult, Unreadable
from research_runner.agent.notes import Branch
from research_runner.agent.run import Run
from research_runner.agent.state import State
from research_runner.agent.wording import counted
from research_runner.errors import RunFailed
from research_runner.evidence import select
from research_runner.evidence.passages import terms
from research_runner.tools.fetch import FetchError
from research_runner.tools.search import SearchOutage, SearchRefused
from research_runner.tools.urls import canonical

T = TypeVar("T")

_EXCERPT_TOKENS = 800
_LINKS_SHOWN = 6
_OUT_OF_TIME = "The time for research ran out."


async def answer(run: Run, call_id: str, slot: int) -> None:
    if slot in run.transcript.current:
        return
    number, call = run.notes.open_calls[call_id]
    job = _Job(run, run.notes.branch(number), call, slot)
    match call.name, call.arguments:
        case "web_search", {"query": query}:
            await job.search(query)
        case "fetch_url", {"url": url}:
            await job.read(canonical(url.strip("<>")) or url)
        case "web_search" | "fetch_url", _:
            await job.refuse(
                prompts.MISSING_ARGUMENT.format(name="url" if call.name == "fetch_url" else "query")
            )
        case "write_report", _ if run.notes.has_read(job.branch):
            await job.commit(Finished(branch=number, call=call.id), "finished the research")
        case "write_report", _:
            await job.refuse(prompts.NOTHING_READ)
        case _:
            await job.refuse(prompts.UNKNOWN_TOOL)


def counts(run: Run) -> State:
    queries = {found.query for found in _in_this_step(run, Searched) if not found.outage}
    pages = {read.url for read in _in_this_step(run, Read)}
    return {
        "searches": len(run.notes.queries) + len(queries - run.notes.queries),
        "pages": len(run.notes.sources) + sum(url not in run.notes.sources for url in pages),
    }


def _in_this_step(run: Run, kind: type[T]) -> Iterator[T]:
    return (entry for entry in list(run.transcript.current.values()) if isinstance(entry, kind))


@dataclass
class _Job:
    run: Run
    branch: Branch
    call: Call
    slot: int

    async def commit(self, result: ToolResult, summary: str, page: PageRow | None = None) -> None:
        await self.run.transcript.commit(result, summary, slot=self.slot, page=page)

    async def refuse(self, why: str) -> None:
        asked = " ".join([self.call.name, *self.call.arguments.values()])
        refused = Refused(branch=self.branch.id, call=self.call.id, why=why)
        await self.commit(refused, f"refused {one_line(asked, 150)}: {why}")

    async def search(self, query: str) -> None:
        run, key = self.run, query.casefold()
        if key in self.branch.tried and key in run.notes.answered:
            return await self.refuse(prompts.REPEATED_SEARCH)
        async with run.locks[f"search {key}"]:
            twins = (s for s in _in_this_step(run, Searched) if s.query.casefold() == key and not s.outage)
            known = run.notes.answered.get(key) or next(twins, None)
            hits, outage = (known.hits, None) if known else await self._ask_the_search_service(query)
            result = Searched(
                branch=self.branch.id,
                call=self.call.id,
                news=not outage,
                query=query,
                hits=hits,
                outage=outage,
            )
            outcome = outage or counted(len(hits), "result")
            await self.commit(result, f'searched "{one_line(query, 150)}": {outcome}')
        return None

    async def _ask_the_search_service(self, query: str) -> tuple[list[Hit], str | None]:
        try:
            async with asyncio.timeout(await self._seconds_left()):
                found = await self.run.search.search(query)
        except TimeoutError:
            return [], _OUT_OF_TIME
        except SearchOutage as outage:
            return [], one_line(redact(str(outage)))
        except SearchRefused as refusal:
            raise RunFailed(Reason.SEARCH_REFUSED, str(refusal)) from None
        return [Hit(url=hit.url, title=hit.title, snippet=one_line(hit.snippet, 200)) for hit in found], None

    async def read(self, url: str) -> None:
        run = self.run
        if not await self._was_seen(url):
            return await self.refuse(prompts.UNSEEN_URL)
        async with run.locks[f"fetch {url}"]:
            if saved := self._leads_to(url):
                return await self._show(url, await run.transcript.page(saved), is_new=False)
            failures = (failed.error for failed in _in_this_step(run, Unreadable) if failed.requested == url)
            if error := run.notes.unreadable.get(url) or next(failures, None):
                return await self._unreadable(url, error)
            try:
                page = await self._fetch(url)
            except FetchError as failure:
                return await self._unreadable(url, str(failure))
            except TimeoutError:
                return await self._unreadable(url, _OUT_OF_TIME)
            # Two URLs may lead to one page, whose first saved text is the only one that can be cited.
            async with run.locks[f"save {page.url}"]:
                if saved := self._leads_to(page.url):
                    page = await run.transcript.page(saved)
                return await self._show(url, page, is_new=not saved)

    async def _show(self, requested: str, page: PageRow, *, is_new: bool) -> None:
        read = await asyncio.to_thread(self._excerpt, requested, page)
        verb = "read" if is_new else "read more of" if page.url in self.branch.shown else "reread the saved"
        await self.commit(read, f"{verb} {one_line(page.url, 180)} ({page.title})", page if is_new else None)

    async def _was_seen(self, url: str) -> bool:
        notes = self.run.notes
        return (
            url in notes.offered
            or url in notes.aliases
            or url in sources.task_urls(self.run.brief, in_prompt=True)
            or await self.run.transcript.is_linked(url)
        )

    def _leads_to(self, url: str) -> str | None:
        """The saved page that a URL has led to, in this step or an earlier one."""
        reads = (read.url for read in _in_this_step(self.run, Read) if url in (read.requested, read.url))
        return self.run.notes.aliases.get(url) or next(reads, None)

    async def _fetch(self, url: str) -> PageRow:
        async with asyncio.timeout(await self._seconds_left()):
            page = await self.run.fetcher.fetch(url)
        return PageRow(
            url=page.url,
            step=self.run.transcript.step,
            title=one_line(page.title, 200),
            text=page.text,
            links=list(page.links),
            sha256=hashlib.sha256(page.text.encode()).hexdigest(),
            fetched_at=datetime.now(UTC).replace(microsecond=0),
        )

    async def _unreadable(self, url: str, error: str) -> None:
        result = Unreadable(
            branch=self.branch.id,
            call=self.call.id,
            news=url not in self.branch.tried,
            requested=url,
            error=error,
        )
        await self.commit(result, f"could not read {one_line(url, 150)}: {error}")

    def _excerpt(self, requested: str, page: PageRow) -> Read:
        run = self.run
        shown = [*run.notes.shared.shown.get(page.url, []), *self.branch.shown.get(page.url, [])]
        query = self.call.arguments.get("focus") or self.branch.question or sources.topic(run)
        limit = sources.characters(page.text, min(_EXCERPT_TOKENS, run.profile.model.context_tokens // 8))
        spans = select(page.text, query, limit=limit, skip=shown)
        wanted = terms(query)
        links = [link for link in page.links if link not in run.notes.aliases and len(link) <= 200]
        links.sort(key=lambda link: -len(wanted & terms(link)))
        return Read(
            branch=self.branch.id,
            call=self.call.id,
            # Asking for more of one page for ever is a loop too.
            news=bool(spans) and sum(end - start for start, end in shown) < 3 * limit,
            requested=requested,
            url=page.url,
            title=page.title,
            spans=spans,
            excerpt=sources.excerpt(page.text, spans),
            more=sum(end - start for start, end in [*shown, *spans]) < 0.9 * len(page.text),
            links=[] if shown else links[:_LINKS_SHOWN],
        )

    async def _seconds_left(self) -> float:
        """A search may be paid for, so a stale runner stops here too."""
        await self.run.hold.confirm()
        if (left := self.run.meter.seconds_left("research")) <= 0:
            raise TimeoutError
        return left
