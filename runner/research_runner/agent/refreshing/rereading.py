"""Read a cited source again, and find which of its claims the new text touches. No model is called."""

import asyncio
import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from research_core.api.evidence import Claim
from research_core.document import Document, is_file
from research_core.logs import redact
from research_core.text import one_line
from research_runner.agent.refreshing.earlier import Earlier, passages_of
from research_runner.assignment import Assignment
from research_runner.comparison import Comparison
from research_runner.fingerprints import fingerprint
from research_runner.journal.entries import Call, Reread
from research_runner.journal.journal import Journal, Record
from research_runner.model.meter import Meter
from research_runner.passages import Index, select, terms
from research_runner.tools.errors import FetchError, Gone, NotModified
from research_runner.tools.fetch import Fetcher
from research_runner.tools.registry import Toolbox
from research_runner.tools.tool import Documents, Failure
from research_runner.tools.validators import Validators
from research_runner.wording import counted

_NOT_FOUND = re.compile(
    r"not[ _]?found|no such|no (?:\w+ )?(?:page|document|record)|unknown (?:id|page|document)|"
    r"does(?: not|n't) exist|no longer exists|deleted|\b(?:404|410)\b",
    re.IGNORECASE,
)
_TOO_LATE = "The time budget ran out."
_PLACEHOLDER = 600  # characters, which a notice of maintenance or of a missing page stays under
_ON_TOPIC = 0.4  # of a claim's words


class _Lost(Exception):
    def __init__(self, state: Literal["unreachable", "gone"], why: str) -> None:
        self.state, self.why = state, one_line(redact(why).rstrip(".") + ".", 400)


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
            touched = (
                []
                if new.sha256 == old.sha256
                else await asyncio.to_thread(_touched, old, new, source, claims)
            )
        except _Lost as lost:
            entry = entry.model_copy(update={"lost": lost.state, "why": lost.why})
            return Record(entry, f"found {name} {lost.state}: {lost.why}")
        entry = entry.model_copy(update={"touched": touched})
        did = (
            f"read {name} again: {counted(len(touched), 'claim')} to check"
            if touched
            else f"found no change in {name}"
        )
        if is_file(url) or (new.sha256, new.etag, new.last_modified) == (
            old.sha256,
            old.etag,
            old.last_modified,
        ):
            return Record(entry, did)
        is_web = url not in self.journal.known.library.private
        mark = await asyncio.to_thread(fingerprint, new.text, ignore_credits=is_web)
        return Record(
            entry.model_copy(update={"fingerprint": mark}), did, documents=[_in_place_of(old, new, touched)]
        )

    async def _current(self, url: str, old: Document) -> Document:
        if is_file(url):
            return await self._file(url)
        if (seconds := self.meter.seconds_left("research")) <= 0:
            raise _Lost("unreachable", _TOO_LATE)
        call = self.journal.known.library.server_calls.get(url)
        try:
            async with asyncio.timeout(seconds):
                return await (self._from_server(call) if call else self._page(old))
        except TimeoutError:
            raise _Lost("unreachable", _TOO_LATE) from None

    async def _file(self, url: str) -> Document:
        """The refresh began by reading the files that had changed."""
        files = self.journal.known.library.files.values()
        mounted = {it.origin for it in self.task.attachments}
        if own := [file for file in files if file.url == url]:
            if all(it.is_kept and it.origin in self.task.origins and it.origin not in mounted for it in own):
                raise _Lost("gone", f"The ConfigMap {own[0].origin} was deleted")
            return await self.journal.document(url)
        title = self.journal.known.titles[url]
        if why := next((file.why for file in files if not file.url and title.startswith(file.name)), ""):
            raise _Lost("unreachable", f"Its new version was not read. {why}")
        raise _Lost("gone", "Its ConfigMap no longer has the file")

    async def _page(self, old: Document) -> Document:
        if not self.task.uses_web(self.journal.known.library):
            raise _Lost("unreachable", "The task does not use the web")
        try:
            return await self.fetcher.fetch(old.url, Validators(old.etag, old.last_modified))
        except NotModified:
            return old
        except FetchError as error:
            raise _Lost("gone" if isinstance(error, Gone) else "unreachable", error.reason) from None

    async def _from_server(self, call: Call) -> Document:
        tool = self.tools.get(call.name)
        if tool is None or not call.arguments.keys() >= {*tool.spec.required}:
            raise _Lost("unreachable", f"The task no longer has the tool {call.name}")
        match await tool.call(call.arguments):
            case Documents([document, *_]):
                return document
            case Failure(why, True):
                raise _Lost("unreachable", why)
            case Failure(why) if _NOT_FOUND.search(why):
                raise _Lost("gone", f"The MCP server {tool.server} no longer has it")
        # What a server says is untrusted, and this goes into the report.
        raise _Lost("unreachable", f"The MCP server {tool.server} answered with an error")


def _touched(old: Document, new: Document, source: int, claims: dict[int, Claim]) -> list[int]:
    comparison, touched = Comparison(old.text, new.text), []
    for id, claim in claims.items():
        own = [it.text for it in passages_of(claim) if it.source == source]
        own = own or [old.text[slice(*span)] for span in select(old.text, claim.text, limit=500)]
        focus = claim.focus if claim.focus and claim.passage_source == source else ""
        if not comparison.stands(claim.text, own, focus):
            touched.append(id)
    if touched:
        _refuse_a_placeholder(old, new, [claims[id] for id in touched], is_all=len(touched) == len(claims))
    return touched


def _refuse_a_placeholder(old: Document, new: Document, touched: list[Claim], *, is_all: bool) -> None:
    """A site may answer 200 with something else than the page, which says nothing about its claims."""
    wanted = [terms(claim.text) for claim in touched]
    index = Index(new.text, frozenset().union(*wanted))
    windows = ((it, index.window(it, limit=_PLACEHOLDER)) for it in wanted)
    is_off_topic = [
        not found or len(index.found(it, found[:1])) < _ON_TOPIC * len(it) for it, found in windows
    ]
    if new.truncated and not old.truncated and any(is_off_topic):
        raise _Lost("unreachable", "It is now too long to be read whole")
    if not (is_all and all(is_off_topic)) or new.title == old.title:
        return
    if new.url != old.url and not is_file(old.url) and urlsplit(new.url).scheme in ("http", "https"):
        is_home = not urlsplit(new.url).path.strip("/")
        raise _Lost(
            "gone" if is_home else "unreachable", f"It redirects to another page, {one_line(new.url, 200)}"
        )
    if len(new.text) < _PLACEHOLDER and not is_file(old.url):
        state: Literal["gone", "unreachable"] = "gone" if _NOT_FOUND.search(new.text) else "unreachable"
        raise _Lost(state, f"Another page stands in its place: {one_line(new.text, 150)}")


def _in_place_of(old: Document, new: Document, touched: list[int]) -> Document:
    """Under the address that the report cites. A new date or title alone is no change."""
    if new.url != old.url:  # its validators are of another address
        new = replace(new, url=old.url, etag="", last_modified="")
    if touched:
        return replace(new, published_at=new.published_at or old.published_at)
    return replace(new, title=old.title, published_at=old.published_at)
