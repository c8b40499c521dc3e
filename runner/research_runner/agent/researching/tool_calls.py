"""Answer a turn's tool calls, for any tool: from the journal where it can, or else by the tool."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TypedDict

from research_core.document import Document
from research_core.logs import redact
from research_core.prose.scripts import length_in_words
from research_core.text import one_line
from research_runner.agent.researching.reads import Reads
from research_runner.assignment import Assignment
from research_runner.journal.entries import (
    Call,
    Finished,
    Hit,
    Read,
    Refused,
    Searched,
    ToolResult,
    Unreadable,
)
from research_runner.journal.journal import Journal, Record
from research_runner.journal.researcher import Researcher
from research_runner.model.meter import Meter
from research_runner.ownership import Ownership
from research_runner.prompts import research as prompts
from research_runner.tools.registry import Toolbox
from research_runner.tools.tool import Documents, Failure, Finish, Hits, Outcome, Refusal, Tool
from research_runner.wording import counted

_MOST_AT_ONCE = 10
_SNIPPET = 200


class _Whose(TypedDict):
    researcher: int
    call: str


@dataclass(frozen=True)
class _Job:
    researcher: Researcher
    call: Call
    limit: int
    """The most tokens to show of what it reads."""
    held: AsyncExitStack
    """Locks that last until the result is committed."""

    @property
    def whose(self) -> _Whose:
        return {"researcher": self.researcher.id, "call": self.call.id}

    def refused(self, why: str) -> Record[ToolResult]:
        asked = " ".join([self.call.name, *self.call.arguments.values()])
        return Record(Refused(**self.whose, why=why), f"refused {one_line(asked, 150)}: {why}")


@dataclass
class ToolCalls:
    task: Assignment
    journal: Journal
    tools: Toolbox
    meter: Meter
    ownership: Ownership
    reads: Reads
    _asking: defaultdict[str, asyncio.Lock] = field(default_factory=lambda: defaultdict(asyncio.Lock))
    """By subject, so that researchers who want the same thing share a call."""
    _saving: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def answer(self, researcher: Researcher) -> None:
        """Each result is committed as it comes, so a crash repeats only the calls in flight."""
        known, slots = self.journal.known, asyncio.Semaphore(_MOST_AT_ONCE)
        limit = self.reads.limit(researcher)

        async def answer_one(call: Call) -> None:
            async with slots, AsyncExitStack() as held:
                job = _Job(researcher, call, limit, held)
                await self.journal.once(f"call/{call.id}", lambda: self._answer(job))

        calls = [asyncio.create_task(answer_one(call)) for call in known.calls_of(researcher)]
        try:
            await asyncio.gather(*calls)
        finally:
            for call in calls:
                call.cancel()

    async def _answer(self, job: _Job) -> Record[ToolResult]:
        known, arguments = self.journal.known, job.call.arguments
        if (tool := self.tools.get(job.call.name)) is None:
            return job.refused(
                prompts.UNKNOWN_TOOL.format(names=", ".join(it.name for it in self.tools.specs()))
            )
        if missing := [name for name in tool.spec.required if name not in arguments]:
            return job.refused(prompts.MISSING_ARGUMENT.format(name=missing[0]))
        if _is_repeated(job):
            return job.refused(prompts.REPEATED_CALL)
        subject = tool.subject(arguments)
        folded = subject.casefold()
        if tool.role == "search" and folded in job.researcher.tried and folded in known.answered:
            return job.refused(prompts.REPEATED_SEARCH)
        await job.held.enter_async_context(self._asking[folded])
        match await self._recall(tool, subject) or await self._call(tool, job.call):
            case Hits(hits):
                shown = [hit.model_copy(update={"snippet": one_line(hit.snippet, _SNIPPET)}) for hit in hits]
                return _searched(job, subject, shown, None)
            case Documents(documents) if documents and not any(self.task.allows(it.url) for it in documents):
                return job.refused(prompts.EXCLUDED)  # it was saved under an earlier task's rules
            case Documents(documents):
                return await self._read(job, subject, list(documents))
            case Failure(why) if tool.role == "search":
                return _searched(job, subject, [], one_line(redact(why)))
            case Failure(why):
                is_new, error = subject not in job.researcher.tried, one_line(redact(why), 1000)
                failed = Unreadable(**job.whose, is_new=is_new, requested=subject, error=error)
                return Record(failed, f"could not read {one_line(subject, 150)}: {error}")
            case Refusal(why):
                return job.refused(why)
            case Finish(notes) if known.has_read(job.researcher):
                done = f"finished the research, with {counted(length_in_words(notes), 'word')} of notes"
                return Record(Finished(**job.whose, notes=notes), done if notes else "finished the research")
        return job.refused(prompts.NOTHING_READ)

    async def _recall(self, tool: Tool, subject: str) -> Outcome | None:
        """What the same subject gave before, in this step or an earlier one."""
        journal, known = self.journal, self.journal.known
        if tool.role == "search":
            answered = {it.query.casefold(): it for it in journal.in_step(Searched) if not it.outage}
            found = known.answered.get(subject.casefold()) or answered.get(subject.casefold())
            return Hits(found.hits) if found else None
        if urls := self._leads_to(subject):
            return Documents([await journal.document(url) for url in urls])
        failures = {failed.requested: failed.error for failed in journal.in_step(Unreadable)}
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

    def _leads_to(self, subject: str) -> list[str]:
        """The saved documents that a subject or an address has led to."""
        for read in self.journal.in_step(Read):
            urls = [excerpt.url for excerpt in read.excerpts]
            if subject == read.requested or subject in urls:
                return [subject] if subject in urls else urls
        return self.journal.known.leads_to.get(subject, [])

    async def _read(self, job: _Job, subject: str, documents: list[Document]) -> Record[ToolResult]:
        # Two subjects may lead to one address, whose first saved text is the only one that can be cited.
        await job.held.enter_async_context(self._saving)
        new, shown, lines, is_new = [], [], [], False
        for document in {document.url: document for document in documents}.values():
            if self._leads_to(document.url) != [document.url]:
                new.append(document)
                verb = "read"
            else:
                document = await self.journal.document(document.url)
                verb = "read more of" if document.url in job.researcher.shown else "reread the saved"
            excerpt, shows_more = await self.reads.excerpt(
                job.researcher, job.call, document, job.limit // len(documents)
            )
            shown.append(excerpt)
            is_new |= shows_more
            lines.append(f"{verb} {one_line(document.url, 180)} ({document.title})")
        read = Read(**job.whose, is_new=is_new, requested=subject, excerpts=shown)
        return Record(read, "; ".join(lines) or f"found nothing for {subject}", documents=new)


def _is_repeated(job: _Job) -> bool:
    calls = job.researcher.exchanges[-1].turn.calls if job.researcher.exchanges else [job.call]
    first = next(it for it in calls if (it.name, it.arguments) == (job.call.name, job.call.arguments))
    return first.id != job.call.id


def _searched(job: _Job, query: str, hits: list[Hit], outage: str | None) -> Record[ToolResult]:
    result = Searched(**job.whose, is_new=not outage, query=query, hits=hits, outage=outage)
    return Record(result, f'searched "{one_line(query, 150)}": {outage or counted(len(hits), "result")}')
