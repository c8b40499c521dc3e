"""Read a cited source again, and find which of its claims the new text touches. No model is called."""

import asyncio
from dataclasses import dataclass, replace

from research_core.document import Document, is_file
from research_core.text import counted, one_line
from research_runner.agent.refreshing.earlier import Earlier
from research_runner.agent.refreshing.losses import Lost, state_of
from research_runner.agent.refreshing.touching import touched_claims
from research_runner.assignment import Assignment
from research_runner.fingerprints import fingerprint
from research_runner.journal.calls import Call
from research_runner.journal.journal import Journal, Record
from research_runner.journal.refresh_entries import Reread
from research_runner.model.meter import Meter
from research_runner.tools.errors import MISSING_PAGE, FetchError, Gone, NotModified
from research_runner.tools.fetch import Fetcher
from research_runner.tools.registry import Toolbox
from research_runner.tools.tool import Documents, Failure
from research_runner.tools.validators import Validators

_TOO_LATE = "The time budget ran out."


@dataclass(frozen=True)
class Rereading:
    task: Assignment
    journal: Journal
    fetcher: Fetcher
    tools: Toolbox
    meter: Meter

    async def reread(self, earlier: Earlier, source: int, url: str) -> Record[Reread]:
        old, claims = await self.journal.document(earlier.sources[source].url), earlier.citing(source)
        name, entry = one_line(old.title if is_file(url) else url, 180), Reread(source=source, url=url)
        try:
            new = await self._current(url, old)
            if new.sha256 != old.sha256:
                touched = await asyncio.to_thread(touched_claims, old, new, source, claims)
                entry = entry.model_copy(update={"touched": touched})
        except Lost as lost:
            entry = entry.model_copy(update={"lost": lost.state, "why": lost.why})
            return Record(entry, f"found {name} {lost.state}: {lost.why}")
        did = f"found no change in {name}"
        if entry.touched:
            did = f"read {name} again: {counted(len(entry.touched), 'claim')} to check"
        if is_file(url) or _version(new) == _version(old):  # there is nothing new to save
            return Record(entry, did)
        is_web = url not in self.journal.known.library.private
        digest = await asyncio.to_thread(fingerprint, new.text, ignore_credits=is_web)
        return Record(
            entry.model_copy(update={"fingerprint": digest}),
            did,
            documents=[_in_place_of(old, new, is_touched=bool(entry.touched))],
        )

    async def _current(self, url: str, old: Document) -> Document:
        if is_file(url):
            return await self._file(url)
        if (seconds := self.meter.seconds_left("research")) <= 0:
            raise Lost("unreachable", _TOO_LATE)
        call = self.journal.known.library.server_calls.get(url)
        try:
            async with asyncio.timeout(seconds):
                return await (self._from_server(call) if call else self._page(old))
        except TimeoutError:
            raise Lost("unreachable", _TOO_LATE) from None

    async def _file(self, url: str) -> Document:
        """A file's current text. Changed files were already read when the refresh began."""
        files = self.journal.known.library.files.values()
        mounted = {it.origin for it in self.task.attachments}
        if own := [file for file in files if file.url == url]:
            if all(it.is_kept and it.origin in self.task.origins and it.origin not in mounted for it in own):
                raise Lost("gone", f"The ConfigMap {own[0].origin} was deleted")
            return await self.journal.document(url)
        library = self.journal.known.library
        later = (library.files[key] for key, file in library.last_read.items() if file.url == url)
        if why := next((file.why for file in later if not file.url), ""):
            raise Lost("unreachable", f"Its new version was not read. {why}")
        raise Lost("gone", "Its ConfigMap no longer has the file")

    async def _page(self, old: Document) -> Document:
        if not self.task.uses_web(self.journal.known.library):
            raise Lost("unreachable", "The task does not use the web")
        try:
            return await self.fetcher.fetch(old.url, Validators(old.etag, old.last_modified))
        except NotModified:
            return old
        except FetchError as error:
            is_gone = isinstance(error, Gone) or error.reason == MISSING_PAGE
            raise Lost("gone" if is_gone else "unreachable", error.reason) from None

    async def _from_server(self, call: Call) -> Document:
        tool = self.tools.get(call.name)
        if tool is None:
            raise Lost("unreachable", f"The task no longer has the tool {call.name}")
        # Without one of its arguments, the call would give another answer and so a false change.
        if (arguments := tool.refitted(call.arguments)) is None:
            fault = self.journal.known.library.listings[tool.server].error
            raise Lost("unreachable", fault or f"The tool {call.name} takes other arguments now")
        match await tool.call(arguments):
            case Documents([document, *_]):
                return document
            case Failure(why, True):
                raise Lost("unreachable", why)
            case Failure(why) if state_of(why) == "gone":
                raise Lost("gone", f"The MCP server {tool.server} no longer has it")
        # What a server says is untrusted, and this goes into the report.
        raise Lost("unreachable", f"The MCP server {tool.server} answered with an error")


def _version(document: Document) -> tuple[str, str, str]:
    return document.sha256, document.etag, document.last_modified


def _in_place_of(old: Document, new: Document, *, is_touched: bool) -> Document:
    """The new document under the address that the report cites. A new date or title alone is not kept."""
    if new.url != old.url:  # its validators are of another address
        new = replace(new, url=old.url, etag="", last_modified="")
    if is_touched:
        return replace(new, published_at=new.published_at or old.published_at)
    return replace(new, title=old.title, published_at=old.published_at)
