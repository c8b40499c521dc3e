"""Answer a turn's tool calls, for any tool: from the journal where it can, or else by the tool."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from typing import TypedDict

from research_core.document import Document
from research_core.prose.scripts import length_in_words
from research_core.redaction import redact
from research_core.text import counted, one_line
from research_runner.agent.researching.reads import Reads
from research_runner.agent.researching.saving import Saving
from research_runner.concurrency import all_or_none
from research_runner.journal.calls import Call
from research_runner.journal.entries import Finished, Hit, Read, Refused, Searched, ToolResult, Unreadable
from research_runner.journal.journal import Journal, Record
from research_runner.journal.researcher import Researcher
from research_runner.model.meter import Meter
from research_runner.ownership import Ownership
from research_runner.prompts import research as prompts
from research_runner.tools.registry import Toolbox
from research_runner.tools.tool import Documents, Failure, Finish, Hits, Outcome, Refusal, Tool

_MOST_AT_ONCE = 10
_SNIPPET = 200


class _ResultFields(TypedDict):
    researcher: int
    call: str
    server: str


@dataclass(frozen=True)
class _Job:
    researcher: Researcher
    call: Call
    limit: int
    """The most tokens to show of what it reads."""
    held: AsyncExitStack
    """Locks that last until the result is committed."""
    server: str = ""

    @property
    def fields(self) -> _ResultFields:
        return {"researcher": self.researcher.id, "call": self.call.id, "server": self.server}

    def refused(self, why: str) -> Record[ToolResult]:
        asked = " ".join([self.call.name, *self.call.arguments.values()])
        return Record(Refused(**self.fields, why=why), f"refused {one_line(asked, 150)}: {why}")


@dataclass
class ToolCalls:
    journal: Journal
    tools: Toolbox
    meter: Meter
    ownership: Ownership
    reads: Reads
    saving: Saving
    _asking: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """A lock for each query or address, so that researchers who want the same thing share one call."""
    _saving: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def answer(self, researcher: Researcher) -> None:
        """Answer the researcher's open calls.

        Each is committed as it ends, so a crash repeats only the others.
        """
        known, slots = self.journal.known, asyncio.Semaphore(_MOST_AT_ONCE)
        if not known.calls_of(researcher):
            return
        limit = self.reads.limit(researcher)

        async def answer_one(call: Call) -> None:
            async with slots, AsyncExitStack() as held:
                job = _Job(researcher, call, limit, held)
                await self.journal.once(f"call/{call.id}", lambda: self._answer(job))

        await all_or_none(map(answer_one, known.calls_of(researcher)))

    async def _answer(self, job: _Job) -> Record[ToolResult]:
        known, arguments = self.journal.known, job.call.arguments
        # Without the web, what is read first can only be what is saved.
        tool = self.tools.get(job.call.name) or (self.tools.saved if job.researcher is known.shared else None)
        if tool is None:
            return job.refused(
                prompts.UNKNOWN_TOOL.format(names=", ".join(it.name for it in self.tools.specs()))
            )
        if missing := [name for name in tool.spec.required if name not in arguments]:
            return job.refused(prompts.MISSING_ARGUMENT.format(name=missing[0]))
        if _is_repeated(job):
            return job.refused(prompts.REPEATED_CALL)
        job, subject = replace(job, server=tool.server), tool.subject(arguments)
        if tool.server and not self.saving.allows(subject, from_server=True):
            return job.refused(prompts.EXCLUDED)
        folded = subject.casefold()
        if tool.role == "search" and folded in job.researcher.tried and folded in known.answered:
            return job.refused(prompts.REPEATED_SEARCH)
        await job.held.enter_async_context(self._asking[folded])
        match await self._recall(tool, subject) or await self._call(tool, job.call):
            case Hits(hits):
                allowed = [it for it in hits if self.saving.allows(it.url, from_server=bool(job.server))]
                shown = [
                    hit.model_copy(update={"snippet": one_line(hit.snippet, _SNIPPET)}) for hit in allowed
                ]
                return _searched(job, subject, shown)
            case Documents(documents):
                return await self._read(job, subject, list(documents))
            case Failure() as failure if tool.role == "search":
                return _searched(job, subject, [], failure)
            case Failure(why, is_fault):
                is_new, error = subject not in job.researcher.tried, one_line(redact(why), 1000)
                failed = Unreadable(
                    **job.fields, is_new=is_new, is_server_fault=is_fault, requested=subject, error=error
                )
                return Record(failed, f"could not read {one_line(subject, 150)}: {error}")
            case Refusal(why):
                return job.refused(why)
            case Finish(notes) if known.has_read(job.researcher):
                done = f"finished the research, with {counted(length_in_words(notes), 'word')} of notes"
                return Record(Finished(**job.fields, notes=notes), done if notes else "finished the research")
        return job.refused(prompts.NOTHING_READ)

    async def _recall(self, tool: Tool, subject: str) -> Outcome | None:
        """What the same subject gave before, in this step or an earlier one."""
        journal, known = self.journal, self.journal.known
        if tool.role == "search":
            answered = {it.query.casefold(): it for it in journal.in_step(Searched) if not it.outage}
            found = known.answered.get(subject.casefold()) or answered.get(subject.casefold())
            if found or not tool.server:  # a server's search may have given documents
                return Hits(found.hits) if found else None
        if urls := self.saving.leads_to(subject):
            return Documents([await journal.document(url) for url in urls])
        failures = {it.requested: it.error for it in journal.in_step(Unreadable) if not it.is_server_fault}
        error = known.unreadable.get(subject) or failures.get(subject)
        return Failure(error) if error else None

    async def _call(self, tool: Tool, call: Call) -> Outcome:
        if tool.role == "finish":
            return await tool.call(call.arguments)
        await self.ownership.confirm()  # a search may be paid for, so a stale runner stops here too
        if (seconds := self.meter.seconds_left("research")) <= 0:
            return Failure(prompts.OUT_OF_TIME)
        try:
            async with asyncio.timeout(seconds):
                return await tool.call(call.arguments)
        except TimeoutError:
            return Failure(prompts.OUT_OF_TIME)

    async def _read(self, job: _Job, subject: str, documents: list[Document]) -> Record[ToolResult]:
        await job.held.enter_async_context(self._saving)
        new, shown, lines, is_new = [], [], [], False
        for fetched in {document.url: document for document in documents}.values():
            found = await self.saving.identify(fetched, subject, from_server=bool(job.server))
            document = found.document
            if not all(
                self.saving.allows(it.url, from_server=bool(job.server)) for it in (fetched, document)
            ):
                continue
            if found.fingerprint:
                new.append(document)
                verb = "read"
            elif found.is_copy:
                verb = f"found {one_line(fetched.url, 100)} to be a copy of"
            else:
                verb = "read more of" if document.url in job.researcher.shown else "reread the saved"
            excerpt, shows_more = await self.reads.excerpt(
                job.researcher, job.call, document, job.limit // len(documents)
            )
            shown.append(
                excerpt.model_copy(update={"fingerprint": found.fingerprint, "is_copy": found.is_copy})
            )
            is_new |= shows_more
            lines.append(f"{verb} {one_line(document.url, 180)} ({document.title})")
        if documents and not shown:
            return job.refused(prompts.EXCLUDED)
        read = Read(**job.fields, is_new=is_new, requested=subject, excerpts=shown)
        return Record(read, "; ".join(lines) or f"found nothing for {subject}", documents=new)


def _is_repeated(job: _Job) -> bool:
    calls = job.researcher.exchanges[-1].turn.calls if job.researcher.exchanges else [job.call]
    first = next(it for it in calls if (it.name, it.arguments) == (job.call.name, job.call.arguments))
    return first.id != job.call.id


def _searched(job: _Job, query: str, hits: list[Hit], failure: Failure | None = None) -> Record[ToolResult]:
    outage = one_line(redact(failure.why), 1000 if job.server else 300) if failure else None
    is_fault = failure is not None and failure.is_server_fault
    result = Searched(
        **job.fields, is_new=not outage, is_server_fault=is_fault, query=query, hits=hits, outage=outage
    )
    return Record(result, f'searched "{one_line(query, 150)}": {outage or counted(len(hits), "result")}')
